"""The charts and the report on the variables that forests, boosting and BART share."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.result import NamedCharts
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.effect_plots import on_one_scale
from islr_py.inference.partial_dependence import partial_dependence
from islr_py.inference.predictor_grids import chosen_predictors, predictors_behind
from islr_py.models.shared.ensemble import Ensemble
from islr_py.models.shared.training_error import r_squared, r_squared_headline
from islr_py.results.charts import Chart, Layer, Line
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section
from islr_py.results.wording import say

_MOST_BARS = 20
_MOST_NAMED = 3
# As a share of the greatest importance.
_WORTH_NAMING = 0.1
_DEPENDENCE_PANELS = 6
_DEPENDENCE_ROWS = 60
_DEPENDENCE_POINTS = 25


def description(
    fit: Ensemble,
    headlines: Sequence[Headline],
    measure: Prose,
    course: Section,
    settings: Mapping[str, str] | None = None,
) -> Description:
    """The report: the variables, ranked as ``measure`` explains, then the ``course`` of the fit."""
    ranking, findings = _ranking(fit), []
    counts = {"total": len(ranking), "most": _MOST_BARS}
    caption = say("ensembles.captions.importance", measure=measure, **counts)
    blocks = [Panels(_importance_charts(fit), caption)]
    if charts := _dependence_charts(fit):
        caption = say("ensembles.captions.dependence", n=min(fit.nobs(), _DEPENDENCE_ROWS))
        blocks.append(Panels(charts, caption))
    variables = Section("variables", "What the predictions rest on", blocks, Part.ESTIMATES)
    leading = list(ranking.index[ranking > _WORTH_NAMING * max(ranking.max(), 0)][:_MOST_NAMED])
    if len(ranking) > 1 and leading:
        most = say("ensembles.findings.leading_variables", first=leading[0], others=leading[1:])
        findings = [most, say("ensembles.findings.caution")]
    return fit.description(headlines, findings, [variables, course], settings)


def r_squared_headlines(
    fit: Ensemble, where: str, predicted: Floats, weights: Floats
) -> list[Headline]:
    """The headline for a regression's predictions of the training rows; none for classes."""
    if fit.classes is not None:
        return []
    share = r_squared(fit.observed(fit.frame), predicted, weights)
    return [] if np.isnan(share) else [r_squared_headline(share, where)]


def curve_lines(curves: Mapping[str, Floats]) -> list[Layer]:
    """A line against 1, 2, ... for each curve, with a legend if there are several."""
    return [
        Line(np.arange(1, len(y) + 1), y, label=label if len(curves) > 1 else None, colour=k)
        for k, (label, y) in enumerate(curves.items())
    ]


def _ranking(fit: Ensemble) -> pd.Series:
    return fit._leading_measure().sort_values(ascending=False, kind="stable")


def _importance_charts(fit: Ensemble) -> list[Chart]:
    ranking = _ranking(fit).iloc[:_MOST_BARS]
    alt = f"Importance of each variable. The largest is {ranking.index[0]}."
    return [Chart.of_bars("Variable importance", str(ranking.name), ranking, alt)]


def _dependence_charts(fit: Ensemble, variables: str | Sequence[str] | None = None) -> list[Chart]:
    if variables is None:
        names = predictors_behind(fit.frame, _ranking(fit).index)[:_DEPENDENCE_PANELS]
    else:
        names = chosen_predictors(fit.frame, variables)
    charts = []
    for name in names:
        try:
            curve = partial_dependence(fit, name, points=_DEPENDENCE_POINTS, rows=_DEPENDENCE_ROWS)
        except UnseenLevelError:
            if variables is None:
                continue  # Varying a can form a cell of interaction(a, b) that no row has.
            raise
        charts += curve.charts()
    return on_one_scale(charts)


CHARTS: NamedCharts = {"importance": _importance_charts, "dependence": _dependence_charts}
