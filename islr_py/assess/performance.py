"""How well any fit predicts, from the best predictions that can be had without a long wait."""

from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.assessed_rows import (
    Performance,
    assessed_frame,
    leak_notes,
    left_out_notes,
    performance_on,
)
from islr_py.assess.resampling.cross_validation import cv
from islr_py.assess.resampling.splits import DEFAULT_K, Splits
from islr_py.core.fit import Fit
from islr_py.core.predictions import NEW, TRAINING, HeldOut, Predictions, cross_validated
from islr_py.data.frames import Data
from islr_py.data.vectors import Level
from islr_py.errors import DataError, IslrError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.rows import per_row
from islr_py.results.code import Code, PythonCall

__all__ = ["SEED", "Performance", "fold_count", "performance", "remember"]

SEED = 1
# A fit never changes, so its checks and its report share one cross-validation. No entry may hold
# its fit.
_VALIDATED: WeakKeyDictionary[Fit, tuple[Predictions, Splits, tuple[str, ...]]] = (
    WeakKeyDictionary()
)


def performance(fit: Fit, test: Data | None = None) -> Performance:
    """On ``test``; else as held out in fitting; else by cross-validation; else in training."""
    if test is not None:
        return _on_test(fit, test)
    # What fitting held out were whole rows, which in a table of counts takes a class from its cell.
    if fit.frequencies is None and (held := fit.held_out()) is not None:
        with suppress(DataError):
            return _from_fitting(fit, held)
    notes: tuple[str, ...] = ()
    if fit.is_quick:
        try:
            return _cross_validated(fit)
        except IslrError as error:
            notes = (f"Cross-validation failed. {error}",)
    return replace(performance_on(fit, fit.frame, TRAINING), notes=notes)


def fold_count(fit: Fit) -> int | str:
    """The ``k`` of a report's cross-validation: ten, if there are rows enough."""
    return DEFAULT_K if fit.sample_size >= DEFAULT_K else "loo"


def remember(fit: Fit, rows: Predictions, splits: Splits, notes: tuple[str, ...] = ()) -> None:
    """Keep the predictions of ``cv(fit, fold_count(fit), seed=SEED)``, however they were made."""
    _VALIDATED[fit] = rows, splits, notes


def _on_test(fit: Fit, test: Data) -> Performance:
    """Test rows count by the fit's weights, if those are an expression that they can supply."""
    frame = assessed_frame(fit, test, None, "test_error")
    weights = fit.inputs.weights if fit.frequencies is None else None  # Counts come unasked.
    notes: tuple[str, ...] = ()
    if isinstance(weights, str):
        try:
            # Without env=, whose values belong to the training rows.
            per_row(weights, "weights=", Inputs.of("~ 1", test))
            frame = assessed_frame(fit, test, weights, "test_error")
        except IslrError as error:
            weights, notes = None, (f"Each test row counts once, without weights. {error}",)
    found = performance_on(fit, frame, NEW)
    n_left_out = frame.n_missing + frame.n_weighted - len(found.rows)
    notes += leak_notes(fit, test, frame) + left_out_notes(n_left_out)
    keywords = {"weights": weights} if isinstance(weights, str) else {}
    code = PythonCall("test_error", [Code("fit"), Code("test")], keywords)
    return replace(found, code=code, notes=notes)


def _cross_validated(fit: Fit) -> Performance:
    if fit not in _VALIDATED:
        result = cv(fit, fold_count(fit), seed=SEED, n_jobs=1)
        remember(fit, result.held_out, result.splits, result.notes)
    rows, splits, notes = _VALIDATED[fit]
    found = Performance.of(fit, fit.frame, rows, cross_validated(splits.method), splits.rows)
    k = [] if fold_count(fit) == DEFAULT_K else ["loo"]
    code = PythonCall("cv", [Code("fit"), *k], {"seed": SEED})
    return replace(found, code=code, notes=notes, groups=splits.group_codes)


def _from_fitting(fit: Fit, held: HeldOut) -> Performance:
    # A forest's own predictions for its rows are the held-out ones, and it breaks their ties.
    model = fit if held.source == fit.fitted_rows else _Recorded(fit.classes, held.values)
    rows = fit.response.predictions(model, fit.frame, probabilities=True, scores=False)
    method = held.source.method and f"the model's own {held.source.method}"
    return Performance.of(fit, fit.frame, rows, replace(held.source, method=method))


@dataclass(frozen=True, eq=False)
class _Recorded:
    """Predicts the training rows from values that fitting kept."""

    classes: tuple[Level, ...] | None
    values: Floats

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self.values

    predict_probabilities = predict_mean

    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints:
        return np.where(np.isnan(self.values[:, 0]), -1, self.values.argmax(axis=1))

    def predict_scores(self, frame: ModelFrame) -> Floats:
        return self.values[:, 1]
