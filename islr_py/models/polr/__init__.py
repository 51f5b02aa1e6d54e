"""Ordinal regression."""

from islr_py.interface import Assumptions, Views, declare
from islr_py.models.polr import checks, report
from islr_py.models.polr.fit import PolrFit, polr
from islr_py.models.polr.saving import SAVING
from islr_py.models.polr.summary import fit_text

declare(
    PolrFit,
    {polr: "ordinal regression: proportional odds or ordered probit"},
    area="Classification",
    responses=["ordinal"],
    assumptions=Assumptions(
        ["collinearity"],
        "Ordered classes have no single residual.",
        own={"proportional_odds": checks.proportional_odds, "separation": checks.separation},
    ),
    capabilities=["coefficients", "likelihood"],
    r_package="MASS",
    views=Views(fit_text, charts=report.CHARTS, report=report.describe),
    coefficient_meaning=report.coefficient_meaning,
    saving=SAVING,
)
