"""Lessons on a term or a predictor as a whole."""

import math

import numpy as np

from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor, level_label
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.predictor_grids import plottable_predictors, typical_frame, value_labels
from islr_py.results.document import Name
from islr_py.results.readable import percent, readable

_VIF = "VIF = 1 / (1 − R²)"
# Beyond this, R² is too near 1 to write out, so 1 − R² is shown in its place.
_HUGE_VIF = 1e5


def comparison_lesson(fit: Fit, name: str) -> Lessons:
    """The predictions at two values of a predictor, which any model and any term can give."""
    if name not in plottable_predictors(fit.frame):
        return {}
    source = fit.frame.sources[name]
    keys: np.ndarray
    chosen: np.ndarray
    if isinstance(source, Factor):
        which, keys, sizes = "its two commonest levels", source.codes, source.counts()
        chosen = np.sort(np.argsort(-sizes, kind="stable")[:2])
    else:
        which, keys = "its quartiles", source.values
        chosen = np.nanquantile(keys, [0.25, 0.75], method="nearest")
        if chosen[0] == chosen[1]:
            which, chosen = "its extremes", np.array([np.nanmin(keys), np.nanmax(keys)])
    pair = source.take(np.array([(keys == key).argmax() for key in chosen]))
    try:
        rows = typical_frame(fit.frame, {name: pair})
    except UnseenLevelError:
        return {}  # Typical values can form a cell of interaction(a, b) that no row has.
    if len(rows) < 2:
        return {}
    if fit.classes is None:
        (first, second), outcome = fit.predict_mean(rows), fit.response.outcome
    else:
        first, second = fit.predict_probabilities(rows)[:, -1]
        outcome = f"P({fit.design.response} = {level_label(fit.classes[-1])})"
    low, high = value_labels(pair)
    others = (
        ", with the other predictors at their median or commonest level. It may be different at "
        "other values of those."
    )
    return lesson(
        "comparison",
        f"Predictions at two values of {name}",
        f"difference = ŷ at {high} − ŷ at {low}",
        [line("difference", Number(second) - first, second - first)],
        "How the model's ", Name(outcome), " differs with ", Name(name), f" between {which}",
        others if len(fit.design.predictors) > 1 else ".",
        " It compares rows, and does not show a cause.",
    )  # fmt: skip


def inflation_lesson(fit: Fit, label: str, factor: float, df: int) -> Lessons:
    """A term's variance inflation factor, from its row of ``fit.vif()``."""
    name = f"VIF of {label}"
    if math.isinf(factor):
        reason = " is an exact combination of other columns, so it has no estimate of its own."
        return lesson("VIF", name, _VIF, ["VIF = ∞"], Name(label), reason)
    if len(fit.design.terms.terms) == 1:
        reason = " is the only term, so no other overlaps with it or widens its standard errors."
        working = [line("VIF", ONE / (ONE - 0), factor)]
        return lesson("VIF", name, _VIF, working, Name(label), reason)
    is_own = has_least_squares(fit) and not fit.has_curves
    where = "" if is_own else "in a linear model, "
    widening = factor ** (1 / (2 * df))
    if df > 1:
        return lesson(
            "VIF",
            f"Generalised VIF of {label}",
            "GVIF = det(R₁₁) det(R₂₂) / det(R)\nwidening = GVIF^(1 / (2 df))",
            [line("widening", Number(factor) ** (ONE / (Number(2) * df)), widening)],
            f"R holds the correlations of all the columns, R₁₁ those of the {df} columns of ",
            Name(label),
            f", and R₂₂ the rest. Through their overlap, {where}this term's joint confidence "
            f"region is on average {readable(widening)} times as wide in each direction.",
        )
    shared = round(1 - 1 / factor, 14)
    unshared = ONE - shared if factor < _HUGE_VIF else Number(1 / factor)
    is_centred = fit.design.terms.intercept or not has_least_squares(fit)
    weights = fit.working_weights if has_least_squares(fit) else fit.frame.weights
    return lesson(
        "VIF",
        name,
        f"{_VIF}, with R² from regressing the column on the others",
        [line("VIF", ONE / unshared, factor)],
        f"The other columns account for {percent(shared)} of the ",
        "" if weights is None else "weighted ",
        "variance of " if is_centred else "variation about zero of ",
        Name(label),
        f". So {where}its standard error is √VIF = {readable(widening)} times what it would be "
        "with no overlap. Above 5 or 10 is usually called collinear.",
    )
