"""Leave-one-out predictions from one least-squares fit: the residual becomes e / (1 - h).

That is exact only if a refit would span the same columns. Knots and breaks move when a row is
left out, so they rule it out. ``poly`` and ``scale`` are learnt again too, but that only shifts
and mixes their columns, which the intercept and the lower-order terms absorb.
"""

import numpy as np

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor
from islr_py.formula.design import Design
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import FunctionCall
from islr_py.inference.capabilities import has_family, has_least_squares

_SHIFTING = frozenset({"poly", "scale", "center", "standardize"})
_LABELLING = frozenset({"factor", "as.factor", "ordered", "C", "relevel"})
# Closer than this to a leverage of 1, dividing by 1 - h loses digits that a refit keeps.
_LEAST_SLACK = 1e-5


def is_least_squares(fit: Fit) -> bool:
    """Whether the fit is one weighted least-squares solve."""
    family = fit.family if has_family(fit) else None
    is_gaussian = family is not None and (family.name, family.link.name) == ("gaussian", "identity")
    return has_least_squares(fit) and not fit.has_curves and (is_gaussian or family is None)


def deleted_residuals(fit: Fit) -> Floats | None:
    """Each row's residual from the fit without it and its copies; NaN where that needs a refit.

    None if the shortcut is not exact for this model.
    """
    if fit.procedure or not (is_least_squares(fit) and _keeps_its_span(fit.design)):
        return None
    assert has_least_squares(fit)
    frame = fit.frame
    copies = np.bincount(frame.positions)[frame.positions]
    slack = 1 - copies * frame.weights_or_ones * fit.solution.row_variances(frame.matrix)
    for variable in frame.variables.values():
        if isinstance(variable, Factor):
            slack[variable.counts()[variable.codes] == copies] = 0
    residuals = fit.observed(frame) - fit.predict_mean(frame)
    return np.asarray(residuals / np.where(slack > _LEAST_SLACK, slack, np.nan))


def _keeps_its_span(design: Design) -> bool:
    terms = design.terms
    nested = {
        inner.text
        for node in [*terms.variables.values(), *design.offsets, terms.formula.response]
        if node is not None
        for child in node.children
        for inner in child.walk()
    }
    present = {frozenset(term) for term in terms.terms}
    present |= {frozenset()} if terms.intercept else set()

    def is_harmless(label: str) -> bool:
        node = terms.variables.get(label)
        if not isinstance(node, FunctionCall) or label in nested or node.function in design.env:
            return False
        name = canonical_name(node.function)
        has_margins = all(frozenset(t) - {label} in present for t in terms.terms if label in t)
        return name in _LABELLING or (name in _SHIFTING and has_margins)

    # True is all that is learnt of a user's function that works row by row.
    return all(state is True or is_harmless(label) for label, state in design.learnt.items())
