"""Generalised linear mixed models."""

from functools import partial

from islr_py.interface import Assumptions, declare
from islr_py.models.glm.summary import r_code
from islr_py.models.glmer.fit import GlmerFit, glmer
from islr_py.models.shared.mixed.views import VIEWS

declare(
    GlmerFit,
    {glmer: "logistic or Poisson mixed model"},
    area="Regression",
    responses=["numeric", "trials", "binary"],
    assumptions=Assumptions(["collinearity"], "Rows of one group are not independent."),
    capabilities=["coefficients", "likelihood", "mixed"],
    r_code=partial(r_code, package="lme4"),
    views=VIEWS,
)
