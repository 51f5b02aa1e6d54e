"""A number, vector or table that a user passes, as floats; and results in the same shape."""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.columns import read_column
from islr_py.data.frames import as_frame, is_vector, paired
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError


def is_table(values: object) -> bool:
    """Whether the value has named columns: a frame of any library, or a dict."""
    return isinstance(values, dict) or hasattr(type(values), "columns")


def floats(name: str, values: Any) -> Floats:
    """Numbers of any shape, NaN where missing. True is 1. Text, factors and dates are refused."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iufb":
        return np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
    if is_table(values):
        frame = values if isinstance(values, pd.DataFrame) else as_frame(values, name)
        if all(isinstance(kind, np.dtype) and kind.kind in "iufb" for kind in frame.dtypes):
            return frame.to_numpy(np.float64)
        columns = [floats(f"Column {label!r} of {name}", column) for label, column in frame.items()]
        return np.column_stack(columns)
    if _is_flat(values):
        return _numbers_in(paired({name: values})[0], name)
    cells = np.asarray(values, dtype=object)
    return _numbers_in(pd.Series(cells.ravel(), dtype=object), name).reshape(cells.shape)


def numbers_or_times(name: str, values: Any) -> Numeric:
    """As ``floats``, made flat. Dates and durations are taken too, and count days."""
    values = values if is_vector(values) or is_table(values) else np.atleast_1d(values)
    if _is_flat(values) and not (isinstance(values, np.ndarray) and values.dtype.kind in "iufb"):
        vector = read_column(paired({name: values})[0], name, as_labels=True)
        if isinstance(vector, Numeric):
            return vector
    return Numeric(floats(name, values).ravel())


def _is_flat(values: Any) -> bool:
    return is_vector(values) and not (len(values) and is_vector(next(iter(values))))


def _numbers_in(column: pd.Series, name: str) -> Floats:
    vector = read_column(column, name, as_labels=True)
    if isinstance(vector, Numeric) and vector.kind != "date" and not vector.is_duration:
        return vector.values
    if vector.missing().all():
        return np.full(len(vector), np.nan)
    raise DataError(
        f"{name} must hold numbers, but holds {str(column.dropna().iloc[0])!r} as "
        f"{'a date or a duration' if isinstance(vector, Numeric) else 'text or a category'}. "
        "Leave it out, or convert it first, as with pandas.to_numeric."
    )


def probabilities_in(name: str, values: Any) -> Floats:
    """As ``floats``, if none lies outside 0 to 1."""
    shares = floats(name, values)
    if (outside := shares[(shares < 0) | (shares > 1)]).size:
        raise DataError(f"{name} is a probability and must lie from 0 to 1, not {outside[0]:g}.")
    return shares


def shaped_like(source: Any, values: Floats) -> Any:
    """The values as one number, or with the labels of a pandas source that has their shape."""
    if values.ndim == 0:
        return float(values)
    if isinstance(source, pd.Series) and source.shape == values.shape:
        return pd.Series(values, source.index, name=source.name)
    if isinstance(source, pd.DataFrame) and source.shape == values.shape:
        return pd.DataFrame(values, source.index, source.columns)
    return values
