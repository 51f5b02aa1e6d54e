"""Checking and naming the model matrix's columns, for models that choose among them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.errors import DataError, did_you_mean
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.training import training_frame


def require_variation(frame: ModelFrame, y: Floats, model: str) -> None:
    """Refuse data in which no predictor, or the response, varies among the rows that count."""
    counted = slice(None) if frame.weights is None else frame.weights > 0
    x = frame.predictor_matrix[counted]
    if not (x != x[0]).any():
        raise DataError(f"{model}() needs at least one predictor that varies in the rows used.")
    if np.ptp(y[counted]) == 0:
        raise DataError(f"{frame.design.response} is constant, so {model}() has nothing to fit.")
    if max(x.max(), -x.min(), np.abs(y).max()) > 1e150:
        raise DataError("The values are too large to square. Rescale the columns.")


def named_columns(frame: ModelFrame, argument: str, names: str | Sequence[str]) -> list[int]:
    """The positions among the predictor columns of these columns, or of these terms' columns."""
    design = frame.design
    known = {t: (at - design.terms.intercept).tolist() for t, at in design.term_columns.items()}
    known |= {column: [at] for at, column in enumerate(frame.predictor_columns)}
    positions: list[int] = []
    for name in names if pd.api.types.is_list_like(names) else [names]:
        if not isinstance(name, str) or name not in known:
            raise DataError(
                f"{argument}= takes the names of terms or columns, and {name!r} is neither."
                + did_you_mean(str(name), known)
            )
        positions += known[name]
    return sorted(set(positions))


def columns_for(inputs: Inputs) -> tuple[str, ...]:
    """The predictor columns that a formula makes from these rows."""
    return training_frame(inputs).predictor_columns
