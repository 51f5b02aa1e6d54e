"""Lessons on variance inflation factors, which judge collinearity as ``check`` does."""

import math

import numpy as np

from islr_py.assess.checks.collinearity import MainEffects
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_least_squares
from islr_py.numerics.absorbed_least_squares import regression
from islr_py.results.document import Prose
from islr_py.results.wording import say

_VIF = "VIF = 1 / (1 − R²)"
# Beyond this, R² is too near 1 to write out, so 1 − R² is shown in its place.
_HUGE_VIF = 1e5


def inflation_lesson(fit: Fit, label: str, factor: float, df: int) -> Lessons:
    """A term's variance inflation factor, from its row of ``fit.vif()``."""
    if math.isinf(factor):
        return lesson("VIF", "infinite_vif", _VIF, ["VIF = ∞"], term=label)
    if len(fit.design.terms.terms) == 1:
        return lesson("VIF", "only_vif", _VIF, [line("VIF", ONE / (ONE - 0), factor)], term=label)
    widening, is_linear = factor ** (1 / (2 * df)), has_least_squares(fit) and not fit.has_curves
    weights = fit.working_weights if has_least_squares(fit) else fit.frame.weights
    verdict = _verdict(fit, label, weights)
    words = {"term": label, "widening": widening, "is_linear": is_linear, "verdict": verdict}
    if df > 1:
        formula = "GVIF = det(R₁₁) det(R₂₂) / det(R)\nwidening = GVIF^(1 / (2 df))"
        lines = [line("widening", Number(factor) ** (ONE / (Number(2) * df)), widening)]
        return lesson("VIF", "generalised_vif", formula, lines, df=df, **words)
    shared = round(1 - 1 / factor, 14)
    unshared = ONE - shared if factor < _HUGE_VIF else Number(1 / factor)
    is_centred = fit.design.terms.intercept or not has_least_squares(fit)
    words |= {"shared": shared, "is_centred": is_centred, "is_weighted": weights is not None}
    formula = f"{_VIF}, with R² from regressing this column on the others"
    return lesson("VIF", "vif", formula, [line("VIF", ONE / unshared, factor)], **words)


def _verdict(fit: Fit, label: str, weights: np.ndarray | None) -> Prose:
    """A term that is built from the same predictor as another overlaps with it harmlessly."""
    design, mains = fit.design, MainEffects.of(fit)
    if design.long_terms:
        return say("lessons.overlap.long_factor", term=design.long_terms[0])
    reads = {
        name: set(design.sources_of(*(design.terms.variables[part] for part in term)))
        for name, term in zip(design.terms.labels, design.terms.terms, strict=True)
    }
    group = {term: name for name, terms in mains.labels.items() for term in terms}
    kin = [other for other in reads if other != label and reads[other] & reads[label]]
    interactions = {name for name in reads if len(reads[name]) > 1} - group.keys()
    products = [other for other in kin if interactions & {other, label}]
    powers = [other for other in kin if len(reads[other] | reads[label]) == 1]
    own = {group[term] for term in (label, *(() if label in group else kin)) if term in group}
    if not own or not (products or powers) or mains.frame.design.width >= fit.nobs():
        return say("lessons.overlap.usual")
    x = mains.frame.regressors
    solution = regression(x, np.zeros(len(x)), weights, intercept=True)
    factors = mains.factors(solution, list(mains.labels))
    name = max(sorted(own), key=factors.__getitem__)
    words = {"other": (products or powers)[0], "is_interaction": bool(products)}
    return say("lessons.overlap.built_in", term=label, name=name, vif=factors[name], **words)
