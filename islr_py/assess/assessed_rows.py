"""Rows on which to assess a fit, how much each counts, and what it predicts there."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from islr_py.arguments import refuse_unknown
from islr_py.core.fit import Fit
from islr_py.data.frames import Data, with_row_as_table
from islr_py.errors import DataError, NotApplicableError, count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.rows import per_row
from islr_py.formula.values import column_of_numbers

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
    newdata = with_row_as_table(newdata, fit.design.sources)
    vector, _ = per_row(weights, "weights=", Inputs.of("~ 1", newdata, env=fit.inputs.whole_env()))
    values = column_of_numbers(vector, "weights=")[frame.positions]
    if not (np.isfinite(values) & (values >= 0)).all():
        raise DataError("weights= must be a number of zero or more in every complete row.")
    return replace(frame, weights=values)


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
