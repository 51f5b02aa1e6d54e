"""Any fit's error on new rows, as one number."""

from typing import Any

import numpy as np

from islr_py.arguments import within_memory
from islr_py.assess.assessed_rows import (
    NOTHING_TO_ASSESS,
    assessed_frame,
    check_choices,
    chosen_predictions,
    left_out_note,
)
from islr_py.core.fit import Fit
from islr_py.core.overlap import overlap_notes
from islr_py.data.frames import Data
from islr_py.errors import DataError, warn
from islr_py.formula.inputs import PerRow


@within_memory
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
    counts = fit.response.case_weights(frame)[usable]
    if not counts.any():
        raise DataError(NOTHING_TO_ASSESS)
    if n_left_out := frame.n_missing + int((~usable).sum()):
        warn(left_out_note(n_left_out))
    for note in overlap_notes(fit.training, newdata, frame):
        warn(note)
    return float(np.average(losses[usable], weights=counts))


# Otherwise pytest takes it for a test wherever it has been imported.
test_error.__test__ = False  # type: ignore[attr-defined]
