"""Two sound analyses whose own standard errors are wrong: sampling weights, and Poisson risks.

Only robust errors mend them. Other weights, or another family, would change what is estimated.
"""

from functools import partial

import numpy as np

from islr_py.assess.checks import charts
from islr_py.assess.checks.finding import Finding, RemedyKind, hc3_errors
from islr_py.assess.checks.nonconstant_variance import rise_with_weights
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_counts
from islr_py.numerics.families import are_whole
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

# Below this mean, the variance of a yes or no is close to a count's.
_COMMON = 0.1


def wrong_variance(fit: Fit, shown: Regression) -> Finding | None:
    """The finding if the weights or the family imply a variance that the rows do not have."""
    if not fit.can("least_squares") or not (errors := hc3_errors(fit)).vcov:
        return None
    if (found := _sampling_weights(fit, shown) or _poisson_risk(fit, shown)) is None:
        return None
    verdict, text = found
    remedy = f"summary(fit, vcov={errors.vcov_code})"
    chart = None if shown.family.is_discrete else partial(charts.spread, fit, shown, None)
    return Finding(verdict, text, remedy, chart, kind=RemedyKind.ERRORS, errors=errors)


def is_poisson_risk(fit: Fit, model: Regression) -> bool:
    """Whether a model for counts is fitted to a yes or no, which gives risk ratios."""
    is_of_counts = has_counts(fit) and fit.response.kind == "numeric" and fit.frame.offset is None
    return is_of_counts and bool(np.isin(model.y, [0, 1]).all())


def _sampling_weights(fit: Fit, model: Regression) -> tuple[Grade, Prose] | None:
    if fit.inputs.weights is None:
        return None
    weights = fit.frame.weights_or_ones[model.rows]
    if model.family.is_discrete:
        # A fraction cannot count trials or cases. Beside a rate or a share it may be an exposure.
        if are_whole(weights) or not are_whole(model.y) or np.ptp(weights) == 0:
            return None
        return "problem", say("checks.nonconstant_variance.fractional_weights")
    if (pattern := rise_with_weights(model)) is None or pattern.verdict == "ok":
        return None
    facts = {"ratio": pattern.ratio, "are_whole": are_whole(weights)}
    return pattern.verdict, say("checks.nonconstant_variance.sampling_weights", **facts)


def _poisson_risk(fit: Fit, model: Regression) -> tuple[Grade, Prose] | None:
    if not is_poisson_risk(fit, model) or model.is_table or model.y.mean() < _COMMON:
        return None
    return "problem", say("checks.nonconstant_variance.poisson_risk", response=fit.design.response)
