"""How well any fit predicts, from the best predictions that can be had without a long wait."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.assessed_rows import NOTHING_TO_ASSESS, left_out_note
from islr_py.assess.classification.predictions import NEW, TRAINING
from islr_py.assess.resampling.cross_validation import CrossValidation, cv
from islr_py.assess.resampling.held_out import HeldOut, write_predictions
from islr_py.assess.resampling.splits import Splits
from islr_py.core.fit import Fit
from islr_py.core.overlap import overlap_notes
from islr_py.data.frames import Data
from islr_py.errors import DataError, IslrError
from islr_py.formula.frame import ModelFrame
from islr_py.results.code import Code, PythonCall

SEED = 1
CROSS_VALIDATED = "cross-validated rows"
_FOLDS = 10
# A fit never changes, so its checks and its report share one cross-validation. Each entry wants
# only the fit, which it must not hold, to make the Performance.
_VALIDATED: "WeakKeyDictionary[Fit, partial[Performance]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Performance:
    """A fit's predictions beside the truth, for the rows that have a prediction and some weight.

    ``positions`` places them in ``frame``, and ``source`` names them. ``method`` says how
    they were kept from the model, if they are among its own. ``code`` gives the same error.
    """

    fit: Fit
    frame: ModelFrame
    rows: HeldOut
    positions: Ints
    source: str
    method: str = ""
    code: PythonCall | None = None
    notes: tuple[str, ...] = ()

    @property
    def error(self) -> float:
        """The mean squared error, or the share misclassified."""
        gaps = self.rows.observed - self.rows.predicted
        return self.mean(gaps**2 if self.fit.classes is None else gaps != 0)

    def mean(self, values: Floats) -> float:
        """The weighted mean of a value for each row."""
        return float(np.average(values, weights=self.rows.weights))

    def baseline(self) -> "Performance":
        """The same rows, each given the training rows' mean or commonest class."""
        fit, n = self.fit, len(self.rows.observed)
        y, weights = fit.observed(fit.frame), fit.response.case_weights(fit.frame)
        if fit.classes is None:
            guess, probabilities = np.average(y, weights=weights), None
        else:
            shares = np.bincount(y, weights, len(fit.classes)) / weights.sum()
            guess, probabilities = shares.argmax(), np.broadcast_to(shares, (n, len(shares)))
        guessed = np.full(n, float(guess))
        rows = replace(self.rows, predicted=guessed, probabilities=probabilities, scores=None)
        return replace(self, rows=rows)


def performance(fit: Fit, test: Data | None = None) -> Performance:
    """On ``test``; else as held out in fitting; else by cross-validation; else in training."""
    if test is not None:
        return _on_test(fit, test)
    if (held := fit.held_out()) is not None:
        with suppress(DataError):
            return _from_fitting(fit, *held)
    if not fit.is_quick:
        return on_training(fit)
    try:
        return _cross_validated(fit)
    except IslrError as error:
        return replace(on_training(fit), notes=(f"Cross-validation failed. {error}",))


def fold_count(fit: Fit) -> int | str:
    """The ``k`` of a report's cross-validation: ten, if there are rows enough."""
    return _FOLDS if fit.nobs() >= _FOLDS else "loo"


def remember(fit: Fit, held: HeldOut, splits: Splits, notes: tuple[str, ...] = ()) -> None:
    """Keep the predictions of ``cv(fit, fold_count(fit), seed=SEED)``, however they were made."""
    rows, kept = _usable(held)
    k = [] if fold_count(fit) == _FOLDS else ["loo"]
    _VALIDATED[fit] = partial(
        Performance,
        rows=rows,
        positions=splits.rows[kept],
        source=CROSS_VALIDATED,
        method=splits.method,
        code=PythonCall("cv", [Code("fit"), *k], {"seed": SEED}),
        notes=notes,
    )


def of_validation(result: CrossValidation) -> Performance:
    """The predictions of a user's own cross-validation."""
    fit, (rows, kept) = result.fit, _usable(result.held_out)
    positions = result.splits.rows[kept]
    return Performance(fit, fit.frame, rows, positions, CROSS_VALIDATED, result.method)


def on_training(fit: Fit) -> Performance:
    """On the rows that the model was fitted to."""
    rows = _predicted(fit, fit.frame)
    return Performance(fit, fit.frame, *_usable(rows), TRAINING)


def _on_test(fit: Fit, test: Data) -> Performance:
    frame = fit.frame_for(test, with_response=True)
    rows, positions = _usable(_predicted(fit, frame))
    n_left_out = frame.n_missing + len(frame) - len(rows.observed)
    notes = overlap_notes(fit.training, test, frame) + (
        (left_out_note(n_left_out),) if n_left_out else ()
    )
    code = PythonCall("test_error", [Code("fit"), Code("test")])
    return Performance(fit, frame, rows, positions, NEW, code=code, notes=notes)


def _from_fitting(fit: Fit, method: str, values: Floats) -> Performance:
    observed = fit.observed(fit.frame).astype(np.float64)
    rows = HeldOut(fit.classes, observed, values, fit.response.case_weights(fit.frame))
    if fit.classes is not None:
        is_own = fit.fitted_rows != TRAINING
        codes = fit.predict_codes(fit.frame) if is_own else values.argmax(axis=1)
        predicted = np.where(np.isnan(values[:, 0]), np.nan, codes)
        rows = replace(rows, predicted=predicted, probabilities=values)
    if "cross-validation" in method:
        return Performance(
            fit, fit.frame, *_usable(rows), CROSS_VALIDATED, f"the model's own {method}"
        )
    return Performance(fit, fit.frame, *_usable(rows), f"{method} rows")


def _cross_validated(fit: Fit) -> Performance:
    if fit not in _VALIDATED:
        result = cv(fit, fold_count(fit), seed=SEED, n_jobs=1)
        remember(fit, result.held_out, result.splits, result.notes)
    return _VALIDATED[fit](fit, fit.frame)


def _predicted(fit: Fit, frame: ModelFrame) -> HeldOut:
    weights = fit.response.case_weights(frame)
    rows = HeldOut.blank(fit.classes, fit.observed(frame), weights, fit.has_free_probabilities)
    write_predictions(rows, np.arange(len(frame)), fit, frame)
    return rows


def _usable(rows: HeldOut) -> tuple[HeldOut, Ints]:
    kept = rows.is_predicted & (rows.weights > 0)
    if not kept.any():
        raise DataError(NOTHING_TO_ASSESS)
    return rows if kept.all() else rows.take(kept), np.flatnonzero(kept)
