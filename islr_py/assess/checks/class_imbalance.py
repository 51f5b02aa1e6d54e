"""A rare class that is seldom found."""

from collections.abc import Callable
from functools import partial

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.assess.checks.overfitting import how_measured
from islr_py.assess.performance import performance
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_likelihood
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

_RARE_OF_TWO = 0.1
_NEGLECTED, _IGNORED = 0.75, 0.1
_FEWEST_TO_IGNORE = 10


def class_imbalance(fit: Fit, balanced: Callable[[Fit], str] | None) -> Finding:
    """Whether the rarest class is both rare and found less often than the others."""
    if not (labels := fit.response.class_labels):
        return not_assessed(say("checks.class_imbalance.no_classes"))
    y, weights = fit.observed(fit.frame), fit.frame.weights_or_ones
    totals = np.bincount(y, weights, len(labels))
    shares, rare = totals / totals.sum(), int(np.where(totals > 0, totals, np.inf).argmin())
    n_rare = int(np.count_nonzero(weights[y == rare]))
    text = say("checks.class_imbalance.rarest", label=labels[rare], n=n_rare, share=shares[rare])
    verdict: Grade = "ok"
    found = performance(fit)
    rows, is_rare = found.rows, found.rows.observed == rare
    if shares[rare] < _RARE_OF_TWO * 2 / len(labels) and 0 < is_rare.sum() < len(is_rare):
        own, others = (
            np.average(rows.predicted == rows.observed, weights=rows.weights * side)
            for side in (is_rare, ~is_rare)
        )
        rates = say("checks.class_imbalance.found", own=own, others=others, how=how_measured(found))
        text, verdict = Prose(text, " ", rates), "caution" if own < _NEGLECTED * others else "ok"
        # A likelihood's probabilities are right as they are: only the threshold is in question.
        if own < _IGNORED * others and n_rare >= _FEWEST_TO_IGNORE and not has_likelihood(fit):
            verdict = "problem"
    ascending = dict(sorted(zip(labels, shares.tolist(), strict=True), key=lambda item: item[1]))
    chart = partial(charts.bars, ascending, "Share of the rows") if verdict != "ok" else None
    return Finding(verdict, text, balanced(fit) if balanced else _at_threshold(shares), chart)


def _at_threshold(shares: Floats) -> str:
    if len(shares) > 2:
        return "confusion(fit)"
    digits = 1 - int(np.floor(np.log10(max(shares.min(), 1e-9))))
    return remedies.called("confusion", "fit", threshold=round(float(shares[1]), digits))
