"""Lessons on a term as a whole."""

import math

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.models.fit import Fit
from islr_py.models.linear.core import LinearCore
from islr_py.results.document import Name
from islr_py.results.readable import percent, readable

_ONE = Number(1)


def inflation_lesson(fit: Fit, label: str, factor: float, df: int) -> Lessons:
    """A term's variance inflation factor, from its row of ``fit.vif()``."""
    if math.isinf(factor):
        reason = " is an exact combination of other columns, so it has no estimate of its own."
        return lesson(
            "VIF", f"VIF of {label}", "VIF = 1 / (1 − R²)", ["VIF = ∞"], Name(label), reason
        )
    is_own = isinstance(fit, LinearCore) and fit.is_parametric
    where = "" if is_own else "in a linear model, "
    widening = factor ** (1 / (2 * df))
    if df > 1:
        return lesson(
            "VIF",
            f"Generalised VIF of {label}",
            "GVIF = det(R₁₁) det(R₂₂) / det(R)\nwidening = GVIF^(1 / (2 df))",
            [line("widening", Number(factor) ** (_ONE / (Number(2) * df)), widening)],
            f"R holds the correlations of all the columns, R₁₁ those of the {df} columns of ",
            Name(label),
            f", and R₂₂ the rest. Through their overlap, {where}this term's joint confidence "
            f"region is on average {readable(widening)} times as wide in each direction.",
        )
    shared = round(1 - 1 / factor, 14)
    is_centred = fit.design.terms.intercept or not isinstance(fit, LinearCore)
    weights = fit.working_weights if isinstance(fit, LinearCore) else fit.frame.weights
    return lesson(
        "VIF",
        f"VIF of {label}",
        "VIF = 1 / (1 − R²), with R² from regressing the column on the others",
        [line("VIF", _ONE / (_ONE - shared), factor)],
        f"The other columns account for {percent(shared)} of the ",
        "" if weights is None else "weighted ",
        "variance of " if is_centred else "variation about zero of ",
        Name(label),
        f". So {where}its standard error is √VIF = {readable(widening)} times what it would be "
        "with no overlap. Above 5 or 10 is usually called collinear.",
    )
