"""Predictions for rows that a model has not seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.assess.classification.predictions import ClassPredictions
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor, Level
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import OFFSET_NAME
from islr_py.formula.values import UnseenLevelError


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
    unseen: tuple[str, ...] = ()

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
        taken: dict[str, Any] = {name: values[rows] for name, values in self._arrays().items()}
        return replace(self, **taken)

    def fill(self, rows: slice, part: "HeldOut") -> None:
        """Write one fold's results into their place."""
        for name, values in self._arrays().items():
            values[rows] = getattr(part, name)

    def labelled(self, values: Floats) -> Any:
        """Observed or predicted values as users know them: numbers, or a Categorical."""
        if self.classes is None:
            return values.copy()
        return Factor(np.nan_to_num(values, nan=-1).astype(np.intp), self.classes).to_pandas()

    def class_predictions(self, fit: Fit, source: str) -> ClassPredictions:
        """The rows as a confusion matrix or ROC curve takes them. ``source`` names them."""
        assert self.classes is not None
        return ClassPredictions(
            model=fit.title,
            formula=fit.design.terms.formula.text,
            response=fit.design.response,
            classes=self.classes,
            source=source,
            observed=self.observed.astype(np.intp),
            predicted=np.nan_to_num(self.predicted, nan=-1).astype(np.intp),
            probabilities=self.probabilities,
            scores=self.scores,
            weights=None if (self.weights == 1).all() else self.weights,
        )

    def _arrays(self) -> dict[str, Floats]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def rows_as_table(fit: Fit, rows: Ints) -> pd.DataFrame:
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


def predict_rows(fit: Fit, model: Fit, rows: Ints, probabilities: bool = False) -> HeldOut:
    """What ``model``, a refit, predicts for some of the rows that ``fit`` used."""
    part = fit.frame.take(rows)
    held = HeldOut.blank(
        fit.classes, fit.observed(part), fit.response.case_weights(part), probabilities
    )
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
        held.scores[at] = model.predict_scores(frame)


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
