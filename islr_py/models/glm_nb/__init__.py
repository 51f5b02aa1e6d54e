"""Negative binomial regression."""

from islr_py.assess.checks.stand_ins import own_regression
from islr_py.assess.checks.topics import REGRESSION_CHECKS
from islr_py.interface import Assumptions, declare
from islr_py.models.glm.fit import GlmFit
from islr_py.models.glm_nb.fit import NegativeBinomialFit, glm_nb

__all__ = ["glm_nb"]


declare(
    NegativeBinomialFit,
    {glm_nb: "negative binomial regression"},
    responses=["numeric"],
    assumptions=Assumptions(
        (*REGRESSION_CHECKS, "separation", "overdispersion"), stand_in=own_regression
    ),
    capabilities=["coefficients", "likelihood", "least_squares", "family"],
    views=GlmFit.views,
)
