from islr_py import loess, smooth_spline
from tests.contract.case import Case

CASES = [
    Case(smooth_spline, "Sales ~ Price", {"df": 4}),
    Case(loess, "Sales ~ Price + Income"),
]
