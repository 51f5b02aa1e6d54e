"""Ties that rounding has broken.

A matrix product can round identical rows differently, which would move an AUC or a concordance.
"""

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor
from islr_py.formula.frame import ModelFrame


def with_ties_restored(predictions: Floats, frame: ModelFrame) -> Floats:
    """The predictions, exactly equal in those rows of the frame whose variables are equal."""
    is_suspect = np.zeros(len(predictions), bool)
    for column in np.atleast_2d(predictions.T):
        distinct = np.unique(column)
        if len(at := np.flatnonzero(_are_close(distinct[:-1], distinct[1:]))):
            is_suspect |= np.isin(column, np.append(distinct[at], distinct[at + 1]))
    if not len(rows := np.flatnonzero(is_suspect)):
        return predictions
    restored, own = predictions.copy(), predictions[rows]
    first = own[_first_identical(frame, rows)]
    restored[rows] = np.where(_are_close(own, first), first, own)
    return restored


def _are_close(one: Floats, other: Floats) -> np.ndarray:
    return np.isclose(one, other, rtol=1e-9, atol=1e-12)


def _first_identical(frame: ModelFrame, rows: Ints) -> Ints:
    columns: list[np.ndarray] = [np.zeros(len(rows))]
    for vector in frame.variables.values():
        values = vector.codes if isinstance(vector, Factor) else vector.values
        columns += list(np.atleast_2d(values[rows].T))
    keys = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(firsts[groups])
