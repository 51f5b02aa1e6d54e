"""Linear mixed models."""

from islr_py.interface import Assumptions, declare
from islr_py.models.lmer.fit import LmerFit, lmer
from islr_py.models.shared.mixed.views import VIEWS

declare(
    LmerFit,
    {lmer: "linear mixed model"},
    area="Regression",
    responses=["numeric"],
    assumptions=Assumptions(["collinearity"], "Rows of one group are not independent."),
    capabilities=["coefficients", "likelihood", "mixed"],
    r_package="lmerTest",
    views=VIEWS,
)
