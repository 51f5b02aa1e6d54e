"""A frame's response as a family needs it: numbers, prior weights and perhaps two classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from islr_py.arrays import ArrayLike, Floats
from islr_py.core.response_checks import numeric_response, proportions_and_trials, refuse_rows
from islr_py.data.vectors import Factor, Level, Numeric
from islr_py.errors import DataError, listing
from islr_py.formula.design import Design
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor
from islr_py.numerics.families import Binomial, Family, are_whole
from islr_py.numerics.irls import EPSILON, MAXIT, Problem

# A proportion saved to a few digits still stands for a whole number of successes.
_ROUNDED_PROPORTION = 1e-3


@dataclass(frozen=True, eq=False)
class Outcome:
    """``y`` is the response; for the binomial, the proportion in the second class.

    ``weights`` are the user's, times the ``trials`` of a ``cbind(successes, failures)``.
    """

    y: Floats
    weights: Floats
    trials: Floats | None = None
    classes: tuple[Level, ...] | None = None
    notes: tuple[str, ...] = ()


def family_outcome(frame: ModelFrame, family: Family, model: str = "glm") -> Outcome:
    """The training response, checked against what the family allows."""
    if isinstance(family, Binomial):
        return _binomial_outcome(frame, family, model)
    y, label = numeric_response(frame, model), frame.design.response
    weights, notes = frame.weights_or_ones, []
    if family.is_discrete:
        refuse_rows(frame, y < 0, y, "is negative", "A count cannot be below 0.")
        if not y[weights > 0].any():
            raise DataError(f"{label} is 0 in every row used, so there is no rate to model.")
        if not family.is_quasi and not are_whole(y):
            notes.append(
                f"{label} has values that are not whole numbers, so the likelihood, AIC and "
                'standard errors do not apply. Use family="quasipoisson", or model the counts '
                "with offset(log(exposure))."
            )
    elif family.mean_range[0] == 0:
        advice = f'The {family.name} family needs values above 0; "quasipoisson" allows zeros.'
        refuse_rows(frame, y <= 0, y, "is not positive", advice)
    return Outcome(y, weights, notes=tuple(notes))


def without_empty_trials(frame: ModelFrame, outcome: Outcome) -> ModelFrame:
    """The frame, with no weight on any row that has neither successes nor failures."""
    if outcome.trials is None or outcome.trials.all():
        return frame
    return replace(frame, weights=frame.weights_or_ones * (outcome.trials > 0))


def problem_of(
    frame: ModelFrame,
    outcome: Outcome,
    family: Family,
    options: Mapping[str, Any],
    x: Floats | None = None,
) -> Problem:
    """The arrays to fit, under the ``epsilon`` and ``maxit`` among a call's options.

    A model that cannot absorb a long factor passes its dense matrix as ``x``.
    """
    return Problem(
        frame.regressors if x is None else x,
        outcome.y,
        outcome.weights,
        family,
        frame.offset,
        frame.design.terms.intercept,
        options.get("epsilon", EPSILON),
        options.get("maxit", MAXIT),
        outcome.trials,
    )


def starting_values(design: Design, start: ArrayLike) -> Floats:
    """The coefficients that ``start=`` gives."""
    values, columns = np.ravel(start), design.columns
    is_numbers = values.dtype.kind in "iuf" and np.isfinite(values).all()
    if not is_numbers or len(values) != len(columns):
        raise DataError(f"start= must have a number for each of {listing(columns)}.")
    return values.astype(np.float64)


def _binomial_outcome(frame: ModelFrame, family: Family, model: str) -> Outcome:
    response, label = frame.response, frame.design.response
    assert response is not None
    if isinstance(response, Factor):
        if len(response.levels) > 2:
            raise DataError(
                f"The binomial family needs two classes, but {label} has {len(response.levels):,}: "
                f"{listing(response.labels, 4)}. Use multinom(), or give {model}() one class "
                f"against the rest: I({label} == {response.labels[-1]!r})."
            )
        y, trials = response.codes.astype(np.float64), None
    else:
        y, trials = proportions_and_trials(frame)
    weights = frame.weights_or_ones if trials is None else frame.weights_or_ones * trials
    has_classes = trials is None and bool(((y == 0) | (y == 1)).all())
    used = y[weights > 0]
    if not used.any() or (used == 1).all():
        found = "no failures" if used.any() else "no successes"
        if has_classes and used.size:
            only = as_factor(response.take(np.flatnonzero(weights))).without_unused_levels()
            found = f"only one class, {only.labels[0]!r},"
        raise DataError(f"{label} has {found} in the rows used, so there is nothing to tell apart.")
    classes = _classes(response) if has_classes else None
    counts = weights * y if trials is None else np.append(trials * y, trials)
    notes = []
    if not family.is_quasi and not are_whole(counts, _ROUNDED_PROPORTION):
        notes.append(
            f"{label} and its weights do not make whole numbers of successes, so the likelihood, "
            "AIC and standard errors do not apply. Give each row's number of trials as weights=, "
            'or use family="quasibinomial". Sampling weights also need vcov="HC3".'
        )
    return Outcome(y, weights, trials, classes, tuple(notes))


def _classes(response: Factor | Numeric) -> tuple[Level, ...]:
    if isinstance(response, Numeric):
        response = response.take(np.array([response.values.argmin(), response.values.argmax()]))
    return as_factor(response).levels
