"""Which models may be compared: nested fits, and terms that can be dropped or added."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from islr_py.arguments import as_list
from islr_py.arrays import Ints
from islr_py.core.fit import Fit
from islr_py.errors import DataError, did_you_mean, warn
from islr_py.formula.design import Design
from islr_py.formula.frame import ModelFrame
from islr_py.formula.parser import parse_formula
from islr_py.formula.r_source import broken_as_r
from islr_py.formula.terms import Term, Terms, expand, updated_formula
from islr_py.numerics.absorbed_least_squares import regression
from islr_py.numerics.factor_matrix import FactorMatrix, column_stack, sparse_rows

Scope = str | Sequence[str] | None

_WITHIN_SPAN = 1e-7


def require_same_rows(fits: Sequence[Fit], verb: str) -> None:
    """Refuse fits that differ in their rows, response or weights."""
    first = fits[0]
    for number, other in enumerate(fits[1:], start=2):
        pair = f"{verb}() cannot compare models 1 and {number}"
        if len(other.frame) != len(first.frame) or not other.frame.index.equals(first.frame.index):
            raise DataError(
                f"{pair}: they use different rows ({len(first.frame):,} and {len(other.frame):,}). "
                "Drop the rows with missing values first, and fit each model to the same data."
            )
        if other.classes != first.classes or not np.allclose(
            other.observed(other.frame), first.observed(first.frame), rtol=1e-12, atol=0
        ):
            names = f"{first.design.response} and {other.design.response}"
            if first.design.response == other.design.response and any(
                "strata" in fit.design.terms.grouping_kinds for fit in (first, other)
            ):
                raise DataError(f"{pair}: their strata differ, so they compare different rows.")
            raise DataError(f"{pair}: their responses differ ({names}).")
        if not np.allclose(other.frame.weights_or_ones, first.frame.weights_or_ones, atol=0):
            raise DataError(f"{pair}: their weights differ.")


def require_nested(fits: Sequence[Fit], ranks: Sequence[float]) -> None:
    """Refuse fits unless each is a special case of its neighbour, and of the largest."""
    require_same_rows(fits, "anova")
    largest = ranks.index(max(ranks))
    pairs = {*pairwise(range(len(fits))), *((k, largest) for k in range(len(fits)) if k != largest)}
    for first, second in sorted({tuple(sorted(pair)) for pair in pairs}):
        small, large = sorted((first, second), key=ranks.__getitem__)
        if not lies_within(fits[small].frame, fits[large].frame):
            raise DataError(
                f"Models {first + 1} and {second + 1} are not nested: neither is a special case of "
                "the other, so the test would mean nothing. Use compare() or aic()."
            )


def lies_within(small: ModelFrame, large: ModelFrame) -> bool:
    """Whether the larger frame's columns can make the smaller's, and any change of offset."""
    gap, intercept = small.offset_or_zeros - large.offset_or_zeros, large.design.terms.intercept
    x = small.regressors
    if isinstance(x, FactorMatrix):
        # If a mixture of the dummies with unrelated weights lies within, so does each of them.
        x = np.column_stack([x.dense, x.dummies_times(np.cos(np.arange(x.width) ** 2))])
    both = column_stack(large.regressors, np.column_stack([x, gap]))
    solution = regression(both, small.offset_or_zeros, large.weights, intercept=intercept)
    is_extra = solution.kept >= large.design.width
    return bool((solution.independence[is_extra] < _WITHIN_SPAN).all())


def matching_columns(small: ModelFrame, large: ModelFrame) -> Ints | None:
    """Where each of the smaller frame's columns stands in the larger, if all are there."""
    if small is large:
        return np.arange(small.design.width)
    places = {name: j for j, name in enumerate(large.design.columns)}
    at = np.array([places.get(name, -1) for name in small.design.columns], dtype=np.intp)
    if (at < 0).any() or not np.array_equal(small.offset_or_zeros, large.offset_or_zeros):
        return None
    unlike = sparse_rows(small.regressors) != sparse_rows(large.regressors)[:, at]
    return None if unlike.nnz else at


def columns_of(design: Design, terms: Sequence[Term]) -> Ints:
    """The positions of the intercept and of these terms' columns, in the model's order."""
    wanted = {frozenset(term) for term in terms}
    positions = [k for k, term in enumerate(design.terms.terms) if frozenset(term) in wanted]
    return np.flatnonzero(np.isin(design.assign, [-1, *positions]))


def columns_without(design: Design, terms: Sequence[Term]) -> Ints:
    """The positions of the columns that do not belong to these terms."""
    return columns_of(design, [term for term in design.terms.terms if term not in terms])


def droppable_terms(terms: Terms, scope: Scope = None) -> list[Term]:
    """The terms in ``scope``; by default, those that no higher-order term contains."""
    if scope is None:
        return [term for term in terms.terms if not terms.containing(term)]
    by_variables = {frozenset(term): term for term in terms.terms}
    wanted = scope_terms(terms, scope)
    for term, label in zip(wanted.terms, wanted.labels, strict=True):
        if frozenset(term) not in by_variables:
            raise DataError(f"{label} is not in the model.{did_you_mean(label, terms.labels)}")
    return [by_variables[frozenset(term)] for term in wanted.terms]


def scope_terms(terms: Terms, scope: str | Sequence[str]) -> Terms:
    """A scope, given as a formula in which a dot is the model, or as a list of terms."""
    labels = as_list(scope)
    if not all(isinstance(label, str) for label in labels):
        raise DataError(
            f'scope= is a formula such as "~ . + x", or a list of terms; not {scope!r}.'
        )
    text = " + ".join(map(str, labels))
    formula = parse_formula(updated_formula(terms, text if "~" in text else f"~ {text}"))
    return expand(formula, groupings=terms.grouping_kinds)


def addable_terms(present: Sequence[Term], upper: Sequence[Term]) -> list[Term]:
    """The absent terms of ``upper`` that contain no other absent term."""
    inside = {frozenset(term) for term in present}
    absent = [term for term in upper if frozenset(term) not in inside]
    return [term for term in absent if not any(set(other) < set(term) for other in absent)]


def widened_frame(fit: Fit, scope: str | Sequence[str]) -> tuple[ModelFrame, list[Term]]:
    """A frame with the terms of ``scope`` that can be added to the fit, and those terms."""
    terms = fit.design.terms
    wanted = scope_terms(terms, scope).terms
    added = addable_terms(terms.terms, wanted)
    if not isinstance(scope, str):
        # As in R, a list keeps its order and its spelling, where a formula is put in order.
        spelt: dict[frozenset[str], Term] = {}
        for term in (term for label in scope for term in scope_terms(terms, label).terms):
            spelt.setdefault(frozenset(term), term)
        addable = set(map(frozenset, added))
        added = [term for variables, term in spelt.items() if variables in addable]
    if not added:
        raise DataError('scope= has no term to add. Write one such as "~ . + x".')
    formula = " + ".join([terms.text, *(":".join(term) for term in added)])
    with fit.inputs.explaining_lost_names():
        frame = fit.frame_with(formula)
    if len(frame) < len(fit.frame):
        warn(
            f"The added terms have missing values, so every model here uses {len(frame):,} of the "
            f"fit's {len(fit.frame):,} rows."
        )
    return frame, added


def numbered_models(fits: Sequence[Fit]) -> str:
    """A line for each fit's formula, such as "Model 1: y ~ x", broken where R breaks it."""
    return "\n".join(f"Model {k}: {broken_as_r(fit.formula)}" for k, fit in enumerate(fits, 1))
