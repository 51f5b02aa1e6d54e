"""How a robust regression is stored."""

from islr_py.models.shared.saving import HAS_DF, LINEAR, QUARTILES, STATISTIC
from islr_py.numerics.robust_regression import PSI
from islr_py.saving.facts import Flag, Real, Saving, String, Whole

SAVING = Saving(
    {
        **LINEAR,
        "method": String(["M", "MM"]),
        "psi": String(PSI),
        "scale": ("s", Real(0)),
        "dispersion": STATISTIC,
        "rss": ("_rss", STATISTIC),
        "residual_quartiles": QUARTILES,
        "iterations": ("iter", Whole()),
        "converged": Flag(),
    },
    rules=HAS_DF,
)
