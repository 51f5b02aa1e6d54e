"""Lessons on a Kaplan-Meier curve and on the log-rank test."""

import operator
from functools import reduce

import numpy as np

from islr_py.assess.teaching import arithmetic as sums
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.models.survfit.fit import KaplanMeier
from islr_py.models.survfit.survdiff import LogRankTest
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.readable import readable

_STEPS = 3


def curve_lessons(fit: KaplanMeier) -> Lessons:
    """The first steps of the first curve that has any, their standard error, and the median."""
    label, curve = next(item for item in fit._curves.items() if item[1].n_event.any())
    at = np.flatnonzero(curve.n_event)[:_STEPS]
    counts = [(Number(curve.n_event[k]), Number(curve.n_risk[k])) for k in at]
    factors = [ONE - d / r for d, r in counts]
    lines = [
        line(f"S({readable(curve.time[k])})", reduce(operator.mul, factors[:i]), curve.surv[k])
        for i, k in enumerate(at, 1)
    ]
    formula = "S(t) = Π (1 − events / at risk), over the event times up to t"
    lessons = lesson("survival", "kaplan_meier", formula, lines, label=label, event=fit.event)
    if not curve.is_robust:
        root = sums.root(sums.total([d / (r * (r - d)) for d, r in counts]))
        name, last = f"SE of S({readable(curve.time[at[-1]])})", at[-1]
        lines = [line(name, Number(curve.surv[last]) * root, curve.surv_error[last])]
        formula = "SE = S(t) × √Σ events / (at risk × (at risk − events))"
        lessons |= lesson("SE", "greenwood", formula, lines)
    median = curve.crossing(curve.surv, 0.5)
    k = int(np.searchsorted(curve.time, np.nan_to_num(median, nan=np.inf), side="right")) - 1
    before = np.append(1, curve.surv)[k]
    step = Number(before) * (ONE - Number(curve.n_event[k]) / Number(curve.n_risk[k]))
    lines = [line(f"S({readable(curve.time[k])})", step, curve.surv[k])]
    lines.append(f"median = {'not reached' if np.isnan(median) else readable(median, 4)}")
    formula = "median = the first time at which S(t) is 0.5 or less"
    return lessons | lesson("median", "median_survival", formula, lines)


def log_rank_lessons(test: LogRankTest) -> Lessons:
    """One group's excess of events, the statistic and its p-value."""
    table, variances = test.table, np.diag(test.var)
    k = int(np.flatnonzero(variances)[0])
    observed, expected = table["Observed"].iloc[k], table["Expected"].iloc[k]
    gap = Number(observed) - expected
    lines = [line("O − E", gap, observed - expected)]
    formula = "E = Σ events × the group's share of those at risk, over the event times"
    words = {"label": table.index[k], "event": test.event, "rho": test.rho}
    lessons = lesson("expected", "expected_events", formula, lines, **words)
    formula, lines = "χ² = (O − E)' V⁻ (O − E)", [f"χ² = {readable(test.chisq, 4)}"]
    if test.df == 1:
        formula = "χ² = (O − E)² / V"
        lines = [line("χ²", sums.squared(gap) / variances[k], test.chisq)]
    tail = sums.function(
        f"P(χ² on {test.df} df > {{}})", lambda x: chi_squared_upper(x, test.df), test.chisq
    )
    return lessons | lesson("chisq", "log_rank", formula, [*lines, sums.p_line(tail, test.p_value)])
