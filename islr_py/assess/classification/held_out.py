"""Rows on which to assess a fit, and its error there."""

from dataclasses import replace

import numpy as np

from islr_py.arguments import known_keywords
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError, NotApplicableError, count, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.rows import per_row
from islr_py.formula.values import column_of_numbers
from islr_py.models.fit import Fit
from islr_py.models.generalised.core import GlmCore

NOTHING_TO_ASSESS = "No row has both a response and a prediction, so there is nothing to assess."


def assessed_frame(fit: Fit, newdata: Data | None, weights: PerRow, verb: str) -> ModelFrame:
    """The training rows with their weights, or the complete new rows with any ``weights``."""
    if not isinstance(fit, Fit):
        raise NotApplicableError(
            f"{verb}() takes a model fitted from a formula, not {type(fit).__name__}. To count "
            "two columns of labels against each other, use table()."
        )
    frame = fit.frame_for(newdata, with_response=True)
    if weights is None:
        return frame
    if newdata is None:
        raise DataError("weights= goes with newdata=. The training rows keep the fit's weights.")
    vector, _ = per_row(weights, "weights=", Inputs.of("~ 1", newdata, env=fit.design.env))
    values = column_of_numbers(vector, "weights=")[frame.positions]
    if not (np.isfinite(values) & (values >= 0)).all():
        raise DataError("weights= must be a number of zero or more in every complete row.")
    return replace(frame, weights=values)


def case_weights(fit: Fit, frame: ModelFrame) -> Floats:
    """How much each row counts: its weight, times the trials of cbind(successes, failures)."""
    return frame.weights_or_ones * (fit.trials(frame) if isinstance(fit, GlmCore) else 1)


def left_out_note(n_rows: int) -> str:
    """Says that some rows do not count."""
    return f"Left out: {count(n_rows, 'row')} with a missing value or no prediction."


@known_keywords
def test_error(fit: Fit, newdata: Data, *, weights: PerRow = None) -> float:  # noqa: PT028
    """The error on new rows: the mean of (y - ŷ)², or the share that are misclassified.

    Parameters
    ----------
    fit : a fitted model
    newdata : table or path
        Must hold the response. Incomplete rows are left out, with a warning.
    weights : str, array or Series, optional
        How much each new row counts. By default each counts once. A row of
        cbind(successes, failures) also counts by its trials.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> auto = load_data("Auto")
    >>> fit = lm("mpg ~ horsepower", auto.iloc[::2])
    >>> 20 < test_error(fit, auto.iloc[1::2]) < 30
    True
    """
    if newdata is None:
        raise DataError("test_error() needs new rows. Without a test set, use cv().")
    frame = assessed_frame(fit, newdata, weights, "test_error")
    observed = fit.observed(frame)
    if fit.classes is None:
        losses = (observed - fit.predict_mean(frame)) ** 2
    else:
        predicted = fit.predict_codes(frame)
        losses = np.where(predicted < 0, np.nan, predicted != observed)
    usable = ~np.isnan(losses)
    counts = case_weights(fit, frame)[usable]
    if not counts.any():
        raise DataError(NOTHING_TO_ASSESS)
    if n_left_out := frame.n_missing + int((~usable).sum()):
        warn(left_out_note(n_left_out))
    return float(np.average(losses[usable], weights=counts))


# Otherwise pytest takes it for a test wherever it has been imported.
test_error.__test__ = False  # type: ignore[attr-defined]
