"""The report and the plots of a Cox model."""

import numpy as np

from islr_py.arguments import one_of, proportion
from islr_py.arrays import Mask
from islr_py.assess.checks.check import check
from islr_py.assess.findings.account import Account
from islr_py.assess.findings.predictors import Covariate
from islr_py.assess.findings.question import Question
from islr_py.assess.findings.survival_figure import forest_charts
from islr_py.core.result import NamedCharts
from islr_py.core.survival import clusters_of
from islr_py.errors import DataError, quietly
from islr_py.formula.survival import EVERY_ROW
from islr_py.inference.diagnostic_plots import coefficient_intervals
from islr_py.inference.estimates import Covariance
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.models.coxph.fit import CoxFit
from islr_py.models.shared.curves.charts import survival_chart
from islr_py.models.shared.curves.result import time_name
from islr_py.numerics.kaplan_meier import kaplan_meier
from islr_py.results.charts import Chart
from islr_py.results.display_names import DisplayNames
from islr_py.results.document import Description, Headline
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_CURVES = 6


def describe(fit: CoxFit) -> Description:
    """All but the findings, which a report adds with their tables and plots."""
    headlines = [Headline("Events", f"{fit.nevent:,}", f"in {fit.n:,} rows")]
    if fit.rank and not fit.stopped_short:
        row, name = ("wald", "Wald") if fit.has_robust_errors else ("log", "Likelihood ratio")
        statistic, _, p = fit.global_tests().loc[[row]].to_numpy()[0]
        if row == "log" or not fit.unbounded.any():
            headlines.append(Headline(f"{name} test", readable(statistic), f"{fit.rank} df", p))
    strata = [part.node.text for part in fit.design.terms.groupings if part.kind == "strata"]
    event = None if fit.response.event == EVERY_ROW else fit.response.event
    model = say("coxph.model", event=event, strata=strata)
    settings = {"Event": fit.response.event, "Ties": fit.ties.capitalize()}
    settings |= {"Standard errors": "robust"} if fit.has_robust_errors else {}
    return fit.description(headlines, [model], [], settings)


def hazard_ratio_charts(fit: CoxFit, level: float = 0.95, vcov: Covariance = None) -> list[Chart]:
    """The forest plot of the comparisons that ``findings`` makes."""
    with quietly():
        charts = forest_charts(Account(fit, check(fit), Question(vcov=vcov, level=level)))
    if not charts:
        raise DataError('There is no finite hazard ratio to draw. Try plot(fit, "curves").')
    return charts


def observed_curves(
    fit: CoxFit, by: str | None = None, level: float = 0.95, labels: DisplayNames | None = None
) -> list[Chart]:
    """Kaplan-Meier curves of the rows used: by a predictor's levels, or its halves."""
    frame, names = fit.frame, labels or DisplayNames(None)
    (start, stop, event), w = fit.response.times(frame), frame.weights_or_ones
    groups = {"": w > 0}
    if by is not None:
        predictor = Covariate(frame, one_of("by", by, plottable_predictors(frame)), names, ())
        groups = _groups(predictor, w > 0) or groups
    clusters = clusters_of(frame) if fit.has_robust_errors else None
    curves = {
        label: kaplan_meier(
            None if start is None else start[at],
            stop[at],
            event[at],
            w[at],
            None if clusters is None else clusters[at],
        )
        for label, at in groups.items()
    }
    interval = "log" if len(curves) < 3 else "none", proportion("level", level)
    words = "Observed survival (Kaplan-Meier)", time_name(fit.design), fit.response.event
    return [
        survival_chart(curves, *words, interval=interval, has_marks=start is None and len(w) < 1000)
    ]


def _groups(predictor: Covariate, is_used: Mask) -> dict[str, Mask]:
    name, factor = predictor.label, predictor.factor
    if factor is None:
        middle = float(f"{np.median(predictor.x[is_used]):.3g}")
        is_low, text = predictor.x <= middle, readable(middle)
        groups = {f"{name} ≤ {text}": is_low, f"{name} > {text}": ~is_low}
    else:
        codes = predictor.levels_in(np.flatnonzero(is_used))
        codes = codes if len(codes) <= _MOST_CURVES else []
        groups = {f"{name} = {predictor.level(k).text}": factor.codes == k for k in codes}
    return {label: at & is_used for label, at in groups.items() if (at & is_used).any()}


CHARTS: NamedCharts = {
    "hazard_ratios": hazard_ratio_charts,
    "curves": observed_curves,
    "coefficients": coefficient_intervals,
}
