"""Refitting models fold by fold, and gathering what they predict."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Ints
from islr_py.assess.resampling.held_out import HeldOut, predict_rows
from islr_py.assess.resampling.loo_shortcut import deleted_residuals
from islr_py.assess.resampling.runner import Failure, failure_notes, run_replicates
from islr_py.assess.resampling.splits import Splits
from islr_py.core.fit import Fit
from islr_py.errors import DataError, count, listing


@dataclass(frozen=True, eq=False)
class _Folding:
    """Refit one of several models on one fold, and predict the rows held out."""

    fits: Sequence[Fit]
    splits: Splits
    probabilities: Sequence[bool]

    def __call__(self, task: tuple[int, int]) -> HeldOut:
        which, fold = task
        fit, test = self.fits[which], self.splits.test(fold)
        return predict_rows(
            fit, fit.refit(self.splits.train(fold)), test, self.probabilities[which]
        )


def hold_out(
    fits: Sequence[Fit],
    splits: Splits,
    seeds: Sequence[int],
    *,
    probabilities: bool,
    n_jobs: int | None,
) -> list[tuple[HeldOut, list[str]]]:
    """For each fit, its predictions for ``splits.rows`` and notes on any that are missing."""
    wanted = [probabilities or fit.has_free_probabilities for fit in fits]
    results = [blank_for(fit, splits.rows, wants) for fit, wants in zip(fits, wanted, strict=True)]
    tasks = [
        (which, fold)
        for which, (fit, held) in enumerate(zip(fits, results, strict=True))
        for fold in _after_shortcut(fit, splits, held)
    ]
    outcomes = run_replicates(
        _Folding(fits, splits, wanted),
        tasks.__getitem__,
        [seeds[fold] for _, fold in tasks],
        label="Cross-validating",
        n_jobs=n_jobs,
    )
    by_fit: list[list[HeldOut | Failure | None]] = [[None] * len(splits) for _ in fits]
    for (which, fold), outcome in zip(tasks, outcomes, strict=True):
        by_fit[which][fold] = outcome
    return [
        (held, _gather(held, splits, folds)) for held, folds in zip(results, by_fit, strict=True)
    ]


def blank_for(fit: Fit, rows: Ints, probabilities: bool) -> HeldOut:
    """Some of the rows used, with no predictions yet."""
    observed, weights = fit.observed(fit.frame), fit.response.case_weights(fit.frame)
    return HeldOut.blank(fit.classes, observed[rows], weights[rows], probabilities)


def _gather(held: HeldOut, splits: Splits, folds: Sequence[HeldOut | Failure | None]) -> list[str]:
    """Write each fold's outcome into ``held``, and return notes on whatever is missing."""
    notes = failure_notes(folds, "fold")
    parts = {fold: part for fold, part in enumerate(folds) if isinstance(part, HeldOut)}
    for fold, part in parts.items():
        held.fill(splits.span(fold), part)
    lost = lost_row_notes(list(parts.values()))
    if not held.is_predicted.any():
        raise DataError(" ".join(["No held-out row could be predicted.", *notes, *lost]))
    return [*notes, *lost]


def lost_row_notes(parts: Sequence[HeldOut]) -> list[str]:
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


def _after_shortcut(fit: Fit, splits: Splits, held: HeldOut) -> list[int]:
    """Fill in what the leverages give exactly, and return the folds that still need a refit."""
    n_cases = len(np.unique(fit.frame.positions[splits.rows]))
    if splits.trains is None and len(splits) == n_cases:
        residuals = deleted_residuals(fit)
        if residuals is not None:
            held.predicted[:] = held.observed - residuals[splits.rows]
    remaining: list[int] = np.unique(splits.fold[~held.is_predicted]).tolist()
    return remaining
