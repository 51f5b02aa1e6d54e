"""Local regression."""

from islr_py.assess.checks import remedies
from islr_py.assess.checks.topics import ONE_SURFACE, REGRESSION_CHECKS
from islr_py.interface import Assumptions, Flexibility, Views, declare
from islr_py.models.loess.fit import LoessFit, loess
from islr_py.models.loess.report import describe
from islr_py.models.loess.saving import SAVING
from islr_py.models.loess.summary import fit_text, summarise
from islr_py.models.shared.smoother.fit import smoother_regression
from islr_py.models.shared.smoother.report import SMOOTHER_CHARTS, trace_lesson
from islr_py.results.code import RCall


def _narrower_span(fit: LoessFit) -> str:
    span, width = fit.call.options["span"], len(fit.design.predictors)
    # Twice the coefficients of a local quadratic, so that each neighbourhood can still be fitted.
    narrowest = ((width + 1) * (width + 2) + 2) / fit.nobs()
    return remedies.updated(None, span=float(f"{max(min(span, 1) / 2.5, narrowest):.2g}"))


def _r_code(fit: LoessFit) -> RCall:
    given = {name: value for name, value in fit.call.given().items() if name != "surface"}
    exact = {} if fit._surface.grid else {"surface": "direct", "statistics": "exact"}
    return fit.call.r("loess", given | exact)


declare(
    LoessFit,
    {loess: "local regression"},
    area="Smoothers",
    responses=["numeric"],
    r_code=_r_code,
    assumptions=Assumptions(
        REGRESSION_CHECKS[:-1], ONE_SURFACE, smoother_regression, more_flexible=_narrower_span
    ),
    views=Views(fit_text, summarise, SMOOTHER_CHARTS, describe),
    lessons=trace_lesson,
    flexibility=Flexibility("span", [0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.75, 1]),
    saving=SAVING,
)
