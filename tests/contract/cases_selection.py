from islr_py import pcr, plsr, regsubsets
from tests.contract.case import Case

FORMULA = "Sales ~ Price + Income + CompPrice + ShelveLoc"

CASES = [
    Case(regsubsets, FORMULA),
    Case(pcr, FORMULA, {"scale": True, "validation": "CV"}),
    Case(plsr, FORMULA, {"ncomp": 2}),
]
