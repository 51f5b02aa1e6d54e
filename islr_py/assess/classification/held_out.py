"""Rows on which to assess a fit, and its error there."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from islr_py.arguments import refuse_unknown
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
# The arguments of predict that choose among the models which one fit holds.
_CHOICES = ("s", "id", "ncomp", "n_trees", "prior", "dimen")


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


def check_choices(fit: Fit, choices: Mapping[str, Any], verb: str, *own: str) -> None:
    """Refuse a keyword that neither the verb nor this fit's ``predict`` takes."""
    takes = inspect.signature(fit.predict).parameters
    known = ["fit", "newdata", "weights", *own, *(name for name in _CHOICES if name in takes)]
    refuse_unknown(f"{verb}()", choices, known)


def chosen_predictions(
    fit: Fit, newdata: Data | None, frame: ModelFrame, kind: str, choices: Mapping[str, Any]
) -> Any:
    """What ``predict`` gives for the frame's rows: means, probabilities, or classes as codes."""
    has_types = "type" in inspect.signature(fit.predict).parameters
    values = fit.predict(newdata, **({"type": kind} if has_types else {}), **choices)
    if values.ndim == 2 and kind != "prob":
        raise DataError(f"{next(iter(choices))}= must be one value here. Assess each in turn.")
    values = values if newdata is None else values.iloc[frame.positions]
    return (values.cat.codes if kind == "class" else values).to_numpy()


def left_out_note(n_rows: int) -> str:
    """Says that some rows do not count."""
    return f"Left out: {count(n_rows, 'row')} with a missing value or no prediction."


def test_error(
    fit: Fit,
    newdata: Data,
    *,
    weights: PerRow = None,  # noqa: PT028
    threshold: float | None = None,  # noqa: PT028
    **choices: Any,
) -> float:
    """The error on new rows: the mean of (y - ŷ)², or the share that are misclassified.

    Parameters
    ----------
    fit : a fitted model
    newdata : table or path
        Must hold the response. Incomplete rows are left out, with a warning.
    weights : str, array or Series, optional
        How much each new row counts. By default each counts once. A row of
        cbind(successes, failures) also counts by its trials.
    threshold : float, optional
        With two classes, the probability above which the second is predicted.
    **choices
        What the fit's ``predict`` takes to choose one model, such as ``s=``, ``id=`` or ``ncomp=``.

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
    check_choices(fit, choices, "test_error", "threshold")
    observed = fit.observed(frame)
    if fit.classes is None:
        if threshold is not None:
            raise DataError("threshold= is for classifiers, but this model predicts numbers.")
        means = (
            chosen_predictions(fit, newdata, frame, "response", choices)
            if choices
            else fit.predict_mean(frame)
        )
        losses = (observed - means) ** 2
    else:
        predicted = (
            chosen_predictions(fit, newdata, frame, "class", {**choices, "threshold": threshold})
            if choices
            else fit.predict_codes(frame, threshold)
        )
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
