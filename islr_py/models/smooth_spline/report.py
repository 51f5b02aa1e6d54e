"""The charts and report of a smoothing spline."""

from collections.abc import Callable

import numpy as np

from islr_py.core.result import NamedCharts
from islr_py.models.shared.smoother.report import SMOOTHER_CHARTS, smoother_description
from islr_py.models.smooth_spline.fit import SplineFit
from islr_py.models.smooth_spline.summary import CRITERIA, set_by
from islr_py.numerics import penalised_splines as splines
from islr_py.results.charts import Axis, Chart, Guide, Line
from islr_py.results.document import Description, Panels, Section
from islr_py.results.readable import readable
from islr_py.results.wording import say


def describe(fit: SplineFit) -> Description:
    """The whole report."""
    method = say("smoothers.spline", how=set_by(fit))
    settings = {"λ": readable(fit.lambda_), "Knots": f"{len(fit.knots):,}"}
    caption = say("smoothers.captions.criterion")
    section = Section("smoothness", "Smoothness", [Panels(_criterion_charts(fit), caption)])
    return smoother_description(fit, method, settings, section)


def _criterion_charts(fit: SplineFit) -> list[Chart]:
    problem, cv = fit._problem, fit.call.options["cv"]
    criterion: Callable[[float], float] = problem.leave_one_out if cv else problem.gcv
    strengths = problem.spectrum.strengths
    most = max(min(3 * fit.df + 5, 0.7 * np.count_nonzero(strengths) + 2), fit.df)
    df = np.linspace(2, most, 60)
    scores = [criterion(splines.penalty_for(strengths, value - 2)) for value in df]
    name, layers = CRITERIA[cv].capitalize(), [Line(df, scores), Guide(x=fit.df)]
    axes = Axis("Degrees of freedom"), Axis("Mean squared error")
    return [Chart(name, *axes, layers, alt=f"{name} error against degrees of freedom.")]


CHARTS: NamedCharts = {**SMOOTHER_CHARTS, "cv": _criterion_charts}
