"""Any fit's error on new rows, as one number."""

from typing import Any

from islr_py.arguments import within_memory
from islr_py.assess.assessed_rows import Performance, assessed_frame, chosen_model, left_out_note
from islr_py.core.fit import Fit
from islr_py.core.overlap import overlap_notes
from islr_py.core.predictions import NEW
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
    model = chosen_model(fit, newdata, choices, "test_error", "threshold")
    rows = fit.response.predictions(model, frame, threshold, scores=False)
    error = Performance.of(fit, frame, rows, NEW).error
    if n_left_out := frame.n_missing + int((~rows.is_predicted).sum()):
        warn(left_out_note(n_left_out))
    for note in overlap_notes(fit.training, newdata, frame):
        warn(note)
    return error


# Otherwise pytest takes it for a test wherever it has been imported.
test_error.__test__ = False  # type: ignore[attr-defined]
