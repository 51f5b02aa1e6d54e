"""Lessons on a term or a predictor as a whole."""

import math

import numpy as np

from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.predictor_grids import plottable_predictors, typical_frame, value_labels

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
        which, keys, sizes = "levels", source.codes, source.counts()
        chosen = np.sort(np.argsort(-sizes, kind="stable")[:2])
    else:
        which, keys = "quartiles", source.values
        chosen = np.nanquantile(keys, [0.25, 0.75], method="nearest")
        if chosen[0] == chosen[1]:
            which, chosen = "extremes", np.array([np.nanmin(keys), np.nanmax(keys)])
    pair = source.take(np.array([(keys == key).argmax() for key in chosen]))
    try:
        rows = typical_frame(fit.frame, {name: pair})
    except UnseenLevelError:
        return {}  # Typical values can form a cell of interaction(a, b) that no row has.
    if len(rows) < 2:
        return {}
    response, expected = fit.response, fit.response.expected(fit, rows)
    (first, second), outcome = expected[:, -1], response.outcome
    if expected.shape[1] > 1:
        outcome = f"P({response.label} = {response.class_labels[-1]})"
    low, high = value_labels(pair)
    formula = f"difference = ŷ at {high} − ŷ at {low}"
    lines = [line("difference", Number(second) - first, second - first)]
    words = {"outcome": outcome, "pair": which, "has_others": len(fit.design.predictors) > 1}
    return lesson("comparison", "comparison", formula, lines, name=name, **words)


def inflation_lesson(fit: Fit, label: str, factor: float, df: int) -> Lessons:
    """A term's variance inflation factor, from its row of ``fit.vif()``."""
    if math.isinf(factor):
        return lesson("VIF", "infinite_vif", _VIF, ["VIF = ∞"], term=label)
    if len(fit.design.terms.terms) == 1:
        return lesson("VIF", "only_vif", _VIF, [line("VIF", ONE / (ONE - 0), factor)], term=label)
    widening, is_linear = factor ** (1 / (2 * df)), has_least_squares(fit) and not fit.has_curves
    words = {"term": label, "widening": widening, "is_linear": is_linear}
    if df > 1:
        formula = "GVIF = det(R₁₁) det(R₂₂) / det(R)\nwidening = GVIF^(1 / (2 df))"
        lines = [line("widening", Number(factor) ** (ONE / (Number(2) * df)), widening)]
        return lesson("VIF", "generalised_vif", formula, lines, df=df, **words)
    shared = round(1 - 1 / factor, 14)
    unshared = ONE - shared if factor < _HUGE_VIF else Number(1 / factor)
    is_centred = fit.design.terms.intercept or not has_least_squares(fit)
    weights = fit.working_weights if has_least_squares(fit) else fit.frame.weights
    words |= {"shared": shared, "is_centred": is_centred, "is_weighted": weights is not None}
    formula = f"{_VIF}, with R² from regressing the column on the others"
    return lesson("VIF", "vif", formula, [line("VIF", ONE / unshared, factor)], **words)
