"""Predictions for rows that a model has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.assess.resampling.leverage import deleted_residuals
from islr_py.assess.resampling.runner import Failure, failure_notes, run_replicates
from islr_py.assess.resampling.splits import Splits
from islr_py.data.vectors import Factor, Level
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import OFFSET_NAME
from islr_py.formula.values import UnseenLevelError
from islr_py.models.fit import Fit


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What was observed and predicted in some test rows. ``predicted`` is NaN where it has to be.

    For a classifier both hold positions in ``classes``. ``scores`` rank the rows if there are two
    classes. ``unseen`` has, for each row lost to a new level, the variable's name.
    """

    classes: tuple[Level, ...] | None
    observed: Floats
    predicted: Floats
    weights: Floats
    probabilities: Floats | None = None
    scores: Floats | None = None
    unseen: tuple[str, ...] = field(default=())

    @classmethod
    def blank(
        cls, classes: tuple[Level, ...] | None, observed: Any, weights: Floats, probabilities: bool
    ) -> "HeldOut":
        """Rows with no predictions yet."""
        n, n_classes = len(observed), len(classes or ())
        return cls(
            classes,
            np.array(observed, dtype=np.float64),
            np.full(n, np.nan),
            weights,
            np.full((n, n_classes), np.nan) if n_classes and probabilities else None,
            np.full(n, np.nan) if n_classes == 2 else None,
        )

    @property
    def is_predicted(self) -> Mask:
        """Which rows have a prediction."""
        return ~np.isnan(self.predicted)

    def take(self, rows: Ints | Mask | slice) -> "HeldOut":
        """Some of the rows."""
        return replace(self, **{name: values[rows] for name, values in self._arrays().items()})

    def fill(self, rows: slice, part: "HeldOut") -> None:
        """Write one fold's results into their place."""
        for name, values in self._arrays().items():
            values[rows] = getattr(part, name)

    def labelled(self, values: Floats) -> Any:
        """Observed or predicted values as users know them: numbers, or a Categorical."""
        if self.classes is None:
            return values.copy()
        return Factor(np.nan_to_num(values, nan=-1).astype(np.intp), self.classes).to_pandas()

    def _arrays(self) -> dict[str, Floats]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def has_free_probabilities(fit: Fit) -> bool:
    """Whether probabilities cost no further fits. A model for which they do has its own scores."""
    return type(fit).predict_scores is Fit.predict_scores


def rows_as_table(fit: Fit, rows: Ints) -> pd.DataFrame:
    """Some of the rows used, as new data, with what ``env=`` and ``offset=`` hold for them."""
    inputs = fit.call.inputs.take(fit.frame.positions[rows])
    beside = {
        name: value
        for name, value in inputs.env.items()
        if value is not fit.call.inputs.env[name] and name not in inputs.data and value.ndim == 1
    }
    if not isinstance(inputs.offset, str | None):
        beside[OFFSET_NAME] = inputs.offset
    if not beside:
        return inputs.data
    return inputs.data.assign(**{name: pd.Series(v).array for name, v in beside.items()})


def predict_rows(fit: Fit, model: Fit, rows: Ints, probabilities: bool = False) -> HeldOut:
    """What ``model``, a refit, predicts for some of the rows that ``fit`` used."""
    part = fit.frame.take(rows)
    held = HeldOut.blank(fit.classes, fit.observed(part), part.weights_or_ones, probabilities)
    # A response such as scale(y) is on the scale that the refit learnt.
    response = model.design.terms.formula.response
    assert response is not None
    is_rescaled = fit.classes is None and any(n.text in fit.design.learnt for n in response.walk())
    frame, at, unseen = _seen_rows(model, rows_as_table(fit, rows), is_rescaled)
    if is_rescaled:
        held.observed[at] = model.observed(frame)
    write_predictions(held, at, model, frame)
    return replace(held, unseen=unseen)


def write_predictions(held: HeldOut, at: Ints, model: Fit, frame: ModelFrame) -> None:
    """Put a model's predictions for a frame at these rows. It may know fewer classes."""
    if held.classes is None:
        held.predicted[at] = model.predict_mean(frame)
        return
    assert model.classes is not None
    columns = Factor(np.arange(len(model.classes)), model.classes).with_levels(held.classes).codes
    if (columns < 0).any():
        raise DataError("The response's classes change with the rows. Make them a column first.")
    held.predicted[at] = np.append(columns, np.nan)[model.predict_codes(frame)]
    if held.probabilities is not None:
        held.probabilities[at] = 0.0
        held.probabilities[np.ix_(at, columns)] = model.predict_probabilities(frame)
        held.probabilities[~held.is_predicted] = np.nan
    if held.scores is not None:
        is_free = held.probabilities is not None and has_free_probabilities(model)
        known = held.probabilities if is_free else None
        held.scores[at] = model.predict_scores(frame) if known is None else known[at, 1]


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
    wanted = [probabilities or has_free_probabilities(fit) for fit in fits]
    results = [blank_for(fit, splits, wants) for fit, wants in zip(fits, wanted, strict=True)]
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
        (held, gather(held, splits, folds)) for held, folds in zip(results, by_fit, strict=True)
    ]


def blank_for(fit: Fit, splits: Splits, probabilities: bool) -> HeldOut:
    """Every fold's test rows, with no predictions yet."""
    observed, weights = fit.observed(fit.frame), fit.frame.weights_or_ones
    return HeldOut.blank(fit.classes, observed[splits.rows], weights[splits.rows], probabilities)


def gather(held: HeldOut, splits: Splits, folds: Sequence[HeldOut | Failure | None]) -> list[str]:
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
