"""Negative binomial regression."""

from islr_py.interface import declare
from islr_py.models.glm import FAMILY_ASSUMPTIONS
from islr_py.models.glm.fit import GlmFit
from islr_py.models.glm_nb.fit import NegativeBinomialFit, glm_nb
from islr_py.models.glm_nb.saving import SAVING
from islr_py.results.code import Code, RCall


def _r_code(fit: NegativeBinomialFit) -> RCall:
    given = {k: Code(v) if k == "link" else v for k, v in fit.call.given().items()}
    return fit.call.r("glm.nb", given, "MASS")


declare(
    NegativeBinomialFit,
    {glm_nb: "negative binomial regression"},
    area="Regression",
    responses=["numeric"],
    r_code=_r_code,
    assumptions=FAMILY_ASSUMPTIONS,
    capabilities=["coefficients", "likelihood", "least_squares", "family"],
    views=GlmFit.views,
    saving=SAVING,
)
