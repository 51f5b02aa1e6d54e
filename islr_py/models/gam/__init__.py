"""Generalised additive models."""

from islr_py.formula.r_source import in_r
from islr_py.interface import Views, declare
from islr_py.models.gam.fit import GamFit, gam
from islr_py.models.gam.report import GamReport, chart_makers, curves_lesson
from islr_py.models.gam.saving import SAVING
from islr_py.models.gam.summary import fit_text
from islr_py.models.glm import FAMILY_ASSUMPTIONS
from islr_py.models.glm.summary import r_code as glm_call
from islr_py.results.code import Code, RCall


def r_code(fit: GamFit) -> RCall:
    """R's function cannot choose a term's smoothness, so it is given what REML chose."""
    chosen = [label for label, term in fit.smooths.items() if term.set_by == "REML"]
    added = {label: ("df", f"{fit.df[label]:.3f}") for label in chosen}
    return glm_call(fit, "gam").with_arguments(formula=Code(in_r(fit.design.terms.formula, added)))


declare(
    GamFit,
    {gam: "a generalised additive model"},
    area="Smoothers",
    responses=["numeric", "trials", "binary"],
    r_code=r_code,
    assumptions=FAMILY_ASSUMPTIONS,
    capabilities=["coefficients", "likelihood", "least_squares", "family"],
    views=Views(fit_text, charts=chart_makers, report=lambda fit: GamReport(fit).description()),
    lessons=curves_lesson,
    saving=SAVING,
)
