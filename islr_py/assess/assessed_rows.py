"""Rows on which to assess a fit, how much each counts, and what it predicts there."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import refuse_unknown
from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.core.overlap import overlap_notes
from islr_py.core.predictions import Predictions, RowSource
from islr_py.core.response import Predictor
from islr_py.data.frames import Data, as_frame, with_row_as_table
from islr_py.data.vectors import Level
from islr_py.errors import DataError, NotApplicableError, UnknownNameError, count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.rows import per_row
from islr_py.formula.unseen_values import watching
from islr_py.formula.values import column_of_numbers
from islr_py.results.code import PythonCall

NOTHING_TO_ASSESS = "No row has both a response and a prediction, so there is nothing to assess."


@dataclass(frozen=True, eq=False)
class Performance:
    """A fit's predictions beside the truth, for the rows that have a prediction and some weight.

    ``positions`` places them in ``frame``. ``code`` gives the same error. ``groups`` has the code
    of each row of the frame, if whole groups were held out.
    """

    fit: Fit
    frame: ModelFrame
    rows: Predictions
    positions: Ints
    source: RowSource
    code: PythonCall | None = None
    notes: tuple[str, ...] = ()
    groups: Ints | None = None

    @classmethod
    def of(
        cls,
        fit: Fit,
        frame: ModelFrame,
        rows: Predictions,
        source: RowSource,
        at: Ints | None = None,
    ) -> "Performance":
        """From predictions for every row of the frame, or for those ``at`` some positions."""
        kept = np.flatnonzero(rows.is_predicted & (rows.weights > 0))
        if not len(kept):
            raise DataError(NOTHING_TO_ASSESS)
        rows = rows if len(kept) == len(rows) else rows.take(kept)
        return cls(fit, frame, rows, kept if at is None else at[kept], source)

    @property
    def method(self) -> str:
        """The cross-validation that kept these rows from the model, if one did."""
        return self.source.method

    @property
    def error(self) -> float:
        """The response's default loss, such as the mean squared error."""
        return self.fit.response.default_loss.over(self.rows)

    def mean(self, values: Floats) -> float:
        """The weighted mean of a value for each row."""
        return float(np.average(values, weights=self.rows.weights))

    def baseline(self) -> "Performance":
        """The same rows, predicted without the predictors, but with any offset."""
        offset = None if self.frame.offset is None else self.frame.offset[self.positions]
        return replace(self, rows=self.fit.baseline(self.rows, offset))


def performance_on(fit: Fit, frame: ModelFrame, source: RowSource) -> Performance:
    """The fit's own predictions for a frame that has the response."""
    rows = fit.response.predictions(fit, frame, probabilities=fit.has_free_probabilities)
    return Performance.of(fit, frame, rows, source)


def assessed_frame(fit: Fit, newdata: Data | None, weights: PerRow, verb: str) -> ModelFrame:
    """The training rows with their weights, or the complete new rows with any ``weights``."""
    if not isinstance(fit, Fit):
        raise NotApplicableError(
            f"{verb}() takes a model fitted from a formula, not {type(fit).__name__}. To count "
            "two columns of labels against each other, use table()."
        )
    frame = fit.frame_for(newdata, with_response=True)
    if weights is None:
        return frame if newdata is None else _with_own_counts(fit, frame, newdata, verb)
    if newdata is None:
        raise DataError("weights= goes with newdata=. The training rows keep the fit's weights.")
    newdata = with_row_as_table(newdata, fit.design.sources)
    vector, _ = per_row(weights, "weights=", Inputs.of("~ 1", newdata, env=fit.inputs.whole_env()))
    values = column_of_numbers(vector, "weights=")[frame.positions]
    if not (np.isfinite(values) & (values >= 0)).all():
        raise DataError("weights= must be a number of zero or more in every complete row.")
    return replace(frame, weights=values)


def _with_own_counts(fit: Fit, frame: ModelFrame, newdata: Data, verb: str) -> ModelFrame:
    """New rows, counted by the column that counted the fit's cases if they have it too."""
    if not fit.training or fit.frequencies is None or not isinstance(fit.inputs.weights, str):
        return frame
    try:
        counted = assessed_frame(fit, newdata, fit.inputs.weights, verb)
    except UnknownNameError:
        return frame
    # A table that was expanded still has its counts, but each of its rows is one case.
    table = as_frame(with_row_as_table(newdata, fit.design.sources))
    several = table.take(frame.positions[counted.weights_or_ones > 1])
    keys = pd.util.hash_pandas_object(several, index=False, categorize=False)
    return frame if 2 * keys.duplicated(keep=False).sum() > len(keys) else counted


def chosen_model(
    fit: Fit, newdata: Data | None, choices: Mapping[str, Any], verb: str, *own: str
) -> Predictor:
    """The fit, or the one of its models that ``choices`` picks. ``own`` are the verb's keywords."""
    refuse_unknown(f"{verb}()", choices, ["fit", "newdata", "weights", *own, *fit.predict_choices])
    return _ChosenModel(fit, newdata, choices) if choices else fit


@dataclass(frozen=True, eq=False)
class _ChosenModel:
    """Predicts through the fit's public ``predict``, for frames that were made from ``newdata``."""

    fit: Fit
    newdata: Data | None
    choices: Mapping[str, Any]

    @property
    def classes(self) -> tuple[Level, ...] | None:
        return self.fit.classes

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return np.asarray(self._predicted(frame, "response"))

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        return np.asarray(self._predicted(frame, "prob"))

    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints:
        return np.asarray(self._predicted(frame, "class", threshold=threshold).cat.codes)

    def predict_scores(self, frame: ModelFrame) -> Floats:
        return self.predict_probabilities(frame)[:, 1]

    def _predicted(self, frame: ModelFrame, kind: str, **more: Any) -> Any:
        if "type" in inspect.signature(self.fit.predict).parameters:
            more["type"] = kind
        # The user asked for no prediction, so gets no warning of extrapolation.
        with watching():
            values = self.fit.predict(self.newdata, **self.choices, **more)
        if values.ndim == 2 and kind != "prob":
            name = next(iter(self.choices))
            raise DataError(f"{name}= must be one value here. Assess each in turn.")
        return values if self.newdata is None else values.iloc[frame.positions]


def leak_notes(fit: Fit, newdata: Data | None, frame: ModelFrame) -> tuple[str, ...]:
    """A note if test rows are training rows, or are from the groups that tuning kept whole."""
    notes = overlap_notes(fit.training, newdata, frame, fit.holds_part_of_rows)
    sampling = getattr(fit.procedure, "sampling", None)
    if notes or sampling is None or newdata is None:
        return notes
    return tuple(sampling.shared_group_notes(fit, newdata, frame))


def left_out_notes(n_rows: int) -> tuple[str, ...]:
    """A note that some rows do not count, if there are any."""
    note = f"Left out: {count(n_rows, 'row')} with a missing value or no prediction."
    return (note,) if n_rows else ()
