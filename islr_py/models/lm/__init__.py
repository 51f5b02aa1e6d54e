"""Linear regression."""

from islr_py.assess.checks.stand_ins import own_regression
from islr_py.assess.checks.topics import REGRESSION_CHECKS
from islr_py.inference.diagnostic_plots import MAKERS
from islr_py.interface import Assumptions, Flexibility, Views, declare
from islr_py.models.lm.fit import LinearFit, lm
from islr_py.models.lm.report import describe
from islr_py.models.lm.saving import SAVING
from islr_py.models.lm.summary import fit_text

declare(
    LinearFit,
    {lm: "linear regression"},
    area="Regression",
    responses=["numeric"],
    r_package="stats",
    assumptions=Assumptions(REGRESSION_CHECKS, stand_in=own_regression),
    capabilities=["coefficients", "likelihood", "least_squares"],
    views=Views(fit_text, charts=MAKERS, report=describe),
    flexibility=Flexibility("degree", [1, 2, 3, 4, 5, 6, 8, 11, 15, 20], "y ~ poly(x, degree)"),
    saving=SAVING,
)
