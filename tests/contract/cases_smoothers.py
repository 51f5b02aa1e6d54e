from islr_py import gam, loess, smooth_spline
from tests.contract.case import Case

CASES = [
    Case(smooth_spline, "Sales ~ Price", {"df": 4}),
    Case(loess, "Sales ~ Price + Income"),
    Case(gam, "Sales ~ s(Price, 3) + lo(Income) + s(Advertising) + ShelveLoc"),
    Case(gam, "High ~ s(Price, 3) + ShelveLoc", {"family": "binomial"}),
]
