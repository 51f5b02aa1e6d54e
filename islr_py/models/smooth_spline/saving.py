"""How a smoothing spline is stored: its basis, its coefficients and their covariance."""

from islr_py.models.shared.saving import SMOOTHER, SPLINE, STATISTIC
from islr_py.saving.facts import Array, Real, Saving

SAVING = Saving(
    {
        **SMOOTHER,
        "sigma": ("_sigma", STATISTIC),
        "lambda": ("lambda_", Real(0, finite=False)),
        "spar": STATISTIC,
        "pen_crit": STATISTIC,
        "cv_crit": STATISTIC,
        "spline": ("_basis", SPLINE),
        "coefficients": ("_coefficients", Array("splines")),
        "covariance_root": ("_root", Array("splines", "splines", finite=False)),
        "mean_weight": ("_mean_weight", Real(0)),
    },
    rules={"have a coefficient for each B-spline": lambda fit: len(fit._root) == fit._basis.size},
    keeps_rows="its knots, which are values of the predictor, and figures that give away the mean "
    "response near each",
)
