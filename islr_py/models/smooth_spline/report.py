"""A smoothing spline as R prints it, and its charts and report."""

from collections.abc import Callable
from functools import partial

import numpy as np

from islr_py.core.result import ChartMakers
from islr_py.core.summaries import with_missingness
from islr_py.models.shared.smoother import charts
from islr_py.models.shared.smoother.fit import SmootherSummary
from islr_py.models.shared.smoother.report import smoother_description
from islr_py.models.smooth_spline.fit import SplineFit
from islr_py.numerics import penalised_splines as splines
from islr_py.results.charts import Axis, Chart, Guide, Line
from islr_py.results.document import Description, Panels, Prose, Section
from islr_py.results.numbers import format_number
from islr_py.results.readable import readable
from islr_py.results.wording import say

_CRITERIA = {False: "generalised cross-validation", True: "leave-one-out cross-validation"}


def fit_text(fit: SplineFit) -> str:
    """What R prints for the fit itself."""
    spar, penalty = format_number(fit.spar), format_number(fit.lambda_)
    criterion = "PRESS(l.o.o. CV)" if fit.call.options["cv"] else "GCV"
    text = (
        f"Call:\n{fit.r_call}\n\nSmoothing Parameter  spar= {spar}  lambda= {penalty}\n"
        f"Equivalent Degrees of Freedom (Df): {format_number(fit.df)}\n"
        f"Penalized Criterion (RSS): {format_number(fit.pen_crit)}\n"
        f"{criterion}: {format_number(fit.cv_crit)}"
    )
    return with_missingness(text, fit.frame)


def summarise(fit: SplineFit) -> SmootherSummary:
    """What R prints for the fit, and the residual standard error."""
    sigma, df = format_number(fit.sigma(), 4), format_number(fit.df_residual, 5)
    text = f"{fit}\nResidual standard error: {sigma} on {df} degrees of freedom"
    return SmootherSummary.of(fit, f"{text}\nSmoothness: {_set_by(fit)}")


def describe(fit: SplineFit) -> Description:
    """The whole report."""
    method = say("smoothers.spline", how=_set_by(fit))
    settings = {"λ": readable(fit.lambda_), "Knots": f"{len(fit.knots):,}"}
    caption = Prose(
        "Estimated test error against flexibility. Where the curve is flat, the data cannot "
        "tell the choices apart. The dotted line marks this fit."
    )
    section = Section("smoothness", "Smoothness", [Panels(_criterion_charts(fit), caption)])
    return smoother_description(fit, method, settings, section)


def _set_by(fit: SplineFit) -> str:
    options = fit.call.options
    given = [name for name in ("df", "lambda_", "spar") if options[name] is not None]
    return f"set by {given[0]}=" if given else f"chosen by {_CRITERIA[options['cv']]}"


def chart_makers(fit: SplineFit) -> ChartMakers:
    """What ``which=`` may name."""
    return {**charts.chart_makers(fit), "cv": partial(_criterion_charts, fit)}


def _criterion_charts(fit: SplineFit) -> list[Chart]:
    problem, cv = fit._problem, fit.call.options["cv"]
    criterion: Callable[[float], float] = problem.leave_one_out if cv else problem.gcv
    strengths = problem.spectrum.strengths
    most = max(min(3 * fit.df + 5, 0.7 * np.count_nonzero(strengths) + 2), fit.df)
    df = np.linspace(2, most, 60)
    scores = [criterion(splines.penalty_for(strengths, value - 2)) for value in df]
    name, layers = _CRITERIA[cv].capitalize(), [Line(df, scores), Guide(x=fit.df)]
    axes = Axis("Degrees of freedom"), Axis("Mean squared error")
    return [Chart(name, *axes, layers, alt=f"{name} error against degrees of freedom.")]
