"""Refitting models fold by fold, and gathering what they predict.

Leave-one-out needs no refit of least squares: each residual becomes e / (1 - h). That is
exact only if a refit would span the same columns. Knots and breaks move when a row is left out, so
they rule it out. ``poly`` and ``scale`` are learnt again too, but that only shifts and mixes their
columns, which the intercept and the lower-order terms absorb.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling.fold_errors import family_of, refuse_single_rows
from islr_py.assess.resampling.runner import Failure, failure_notes, replicate_seeds, run_replicates
from islr_py.assess.resampling.splits import Splits
from islr_py.core.fit import Fit
from islr_py.core.predictions import Loss, Predictions
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, listing
from islr_py.formula.design import Design
from islr_py.formula.frame import ModelFrame
from islr_py.formula.functions import canonical_name
from islr_py.formula.inputs import OFFSET_NAME
from islr_py.formula.syntax import FunctionCall
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.capabilities import has_least_squares
from islr_py.numerics.random import RandomStream

_SHIFTING = frozenset({"poly", "scale", "center", "standardize"})
_LABELLING = frozenset({"factor", "as.factor", "ordered", "C", "relevel"})
# Closer than this to a leverage of 1, dividing by 1 - h loses digits that a refit keeps.
_LEAST_SLACK = 1e-5


def _refit_and_predict(
    fits: Sequence[Fit], splits: Splits, probabilities: Sequence[bool], task: tuple[int, int]
) -> Predictions:
    which, fold = task
    fit, left = fits[which], splits.cases_left(fold)
    model = fit.refit(splits.train(fold)) if left is None else fit.recounted(left)
    return predict_rows(fit, model, splits.test(fold), probabilities[which])


def hold_out(
    fits: Sequence[Fit], splits: Splits, source: RandomStream, loss: Loss, n_jobs: int | None
) -> list[tuple[Predictions, list[str]]]:
    """For each fit, its predictions for ``splits.rows`` and notes on any that are missing."""
    refuse_single_rows(loss, splits)
    seeds = replicate_seeds(source, len(splits))
    wanted = [loss.needs_probabilities or fit.has_free_probabilities for fit in fits]
    results = [
        fit.response.blank(fit.frame, probabilities=wants)
        .take(splits.rows)
        .recounted(splits.counts)
        for fit, wants in zip(fits, wanted, strict=True)
    ]
    tasks = [
        (which, fold)
        for which, (fit, held) in enumerate(zip(fits, results, strict=True))
        for fold in _after_shortcut(fit, splits, held)
    ]
    work, due = partial(_refit_and_predict, fits, splits, wanted), [seeds[k] for _, k in tasks]
    outcomes = run_replicates(work, tasks.__getitem__, due, "Cross-validating", n_jobs)
    by_fit: list[list[Predictions | Failure | None]] = [[None] * len(splits) for _ in fits]
    for (which, fold), outcome in zip(tasks, outcomes, strict=True):
        by_fit[which][fold] = outcome
    gathered = []
    for held, folds in zip(results, by_fit, strict=True):
        notes = failure_notes(folds, "fold") + lost_row_notes(fill_folds(held, splits, folds))
        if not held.is_predicted.any():
            raise DataError(" ".join(["No held-out row could be predicted.", *notes]))
        gathered.append((held, notes))
    return gathered


def predict_rows(fit: Fit, model: Fit, rows: Ints, probabilities: bool = False) -> Predictions:
    """What ``model``, a refit, predicts for some of the rows that ``fit`` used."""
    held = fit.response.blank(fit.frame.take(rows), probabilities=probabilities)
    # A response such as scale(y) is on the scale that the refit learnt. Classes keep their places.
    response = model.design.terms.formula.response
    assert response is not None
    is_learnt = any(node.text in fit.design.learnt for node in response.walk())
    is_rescaled = is_learnt and not fit.response.is_discrete
    frame, at, unseen = _seen_rows(model, _as_table(fit, rows), is_rescaled)
    if is_rescaled:
        held.observed[at] = model.observed(frame)
    fit.response.place(held, at, model, frame, None)
    return replace(held, unseen=unseen)


def _as_table(fit: Fit, rows: Ints) -> pd.DataFrame:
    """Some of the rows used, as new data, with what ``env=`` and ``offset=`` hold for them."""
    inputs = fit.inputs.take(fit.frame.positions[rows])
    beside = {
        name: value
        for name, value in inputs.env.items()
        if value is not fit.inputs.env[name] and name not in inputs.data and value.ndim == 1
    }
    if not isinstance(inputs.offset, str | None):
        beside[OFFSET_NAME] = inputs.offset
    if not beside:
        return inputs.data
    return inputs.data.assign(**{name: pd.Series(v).array for name, v in beside.items()})


def _seen_rows(
    model: Fit, table: pd.DataFrame, with_response: bool
) -> tuple[ModelFrame, Ints, tuple[str, ...]]:
    """The frame of the rows that the model can predict, where they stand, and why others cannot."""
    kept = np.arange(len(table))
    unseen: tuple[str, ...] = ()
    while True:
        try:
            frame = model.frame_for(table, with_response=with_response)
        except UnseenLevelError as error:
            kept, table = kept[~error.rows], table[~error.rows]
            unseen += (error.variable,) * int(error.rows.sum())
        else:
            return frame, kept[frame.positions], unseen


def fill_folds(held: Predictions, splits: Splits, folds: Sequence[object]) -> list[Predictions]:
    """Write into ``held`` the outcome of each fold that gave predictions, and return those."""
    parts = {fold: part for fold, part in enumerate(folds) if isinstance(part, Predictions)}
    for fold, part in parts.items():
        held.fill(splits.span(fold), part)
    return list(parts.values())


def lost_row_notes(parts: Sequence[Predictions]) -> list[str]:
    """Notes on the rows that their folds could not predict."""
    unseen = Counter(variable for part in parts for variable in part.unseen)
    n_other = sum(int((~part.is_predicted).sum()) for part in parts) - unseen.total()
    causes = {
        f"with a level of {listing(unseen)} that the fold's training rows lack. Merging rare "
        "levels would bring them in": unseen.total(),
        "for which the fold's model has no prediction, as beyond the breaks of cut() or with an "
        "aliased coefficient": n_other,
    }
    return [f"The error leaves out {count(n, 'row')} {why}." for why, n in causes.items() if n]


def _after_shortcut(fit: Fit, splits: Splits, held: Predictions) -> list[int]:
    """Fill in what the leverages give exactly, and return the folds that still need a refit."""
    n_cases = len(np.unique(fit.frame.positions[splits.rows]))
    is_loo = splits.trains is None and splits.counts is None and len(splits) == n_cases
    is_loo &= splits.sampling.repeats == 1
    if is_loo and (residuals := deleted_residuals(fit)) is not None:
        held.predicted[:] = held.observed - residuals[splits.rows]
    remaining: list[int] = np.unique(splits.fold[~held.is_predicted]).tolist()
    return remaining


def is_least_squares(fit: Fit) -> bool:
    """Whether the fit is one weighted least-squares solve."""
    family = family_of(fit)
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
    slack = 1 - copies * frame.weights_or_ones * fit.solution.row_variances(frame.regressors)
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
