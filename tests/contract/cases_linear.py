from islr_py import lm
from tests.contract.case import Case

CASES = [Case(lm, "Sales ~ poly(Price, 2) + Income + ShelveLoc")]
