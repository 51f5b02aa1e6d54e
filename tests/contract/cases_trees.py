from islr_py import svm, tree
from tests.contract.case import Case

CASES = [
    Case(tree, "Sales ~ Price + Income + ShelveLoc"),
    Case(tree, "High ~ Price + Income + ShelveLoc"),
    Case(svm, "Sales ~ Price + Income + ShelveLoc", {"kernel": "linear"}),
    Case(svm, "High ~ Price + Income + ShelveLoc"),
    Case(svm, "ShelveLoc ~ Price + Sales"),
]
