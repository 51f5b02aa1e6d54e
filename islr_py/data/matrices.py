"""A matrix as one column of a table, as R's data frames allow.

pandas has no such column, so it is held as an Arrow struct with a field for each of its columns.
That can be indexed, resampled and pickled with the rest of the table.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from islr_py.data.columns import is_matrix, read_column
from islr_py.data.vectors import Numeric, Vector
from islr_py.errors import DataError, count, listing


def packed(matrix: Any, label: str) -> Any:
    """An array or a frame of numbers as one column. As in R, unnamed columns count from 1."""
    if not isinstance(matrix, np.ndarray | pd.DataFrame) or matrix.ndim != 2 or not matrix.shape[1]:
        raise DataError(
            f"{label} has shape {matrix.shape}, but a matrix must be a NumPy array or a pandas "
            "DataFrame, with rows and columns."
        )
    table, fields = pd.DataFrame(matrix), []
    is_named = not isinstance(table.columns, pd.RangeIndex)
    names = tuple(map(str, table.columns)) if is_named else _numbered(table.shape[1])
    if len(set(names)) < len(names):
        raise DataError(f"{label} is a matrix with columns that share a name. Rename the repeats.")
    for name, (_, column) in zip(names, table.items(), strict=True):
        vector = read_column(column, name, as_labels=True)
        if not isinstance(vector, Numeric) or vector.kind == "date":
            raise DataError(
                f"{label} is a matrix, which must hold numbers, but its column {name!r} does not. "
                "Give that column its own name in the data."
            )
        fields.append(pyarrow.array(vector.values.copy()))
    column = pd.Series(
        pd.arrays.ArrowExtensionArray(pyarrow.StructArray.from_arrays(fields, names))
    )
    return column.set_axis(table.index) if isinstance(matrix, pd.DataFrame) else column.array


def read_variable(column: pd.Series, name: str, **options: Any) -> Vector:
    """As ``read_column``, for a formula, which can also use a matrix."""
    if not is_matrix(column):
        return read_column(column, name, **options)
    table = pyarrow.Table.from_struct_array(pyarrow.array(column))
    values = np.column_stack([field.to_numpy() for field in table.columns])
    return Numeric(values, names=tuple(table.column_names))


def conformed_matrix(new: Vector, trained: Vector, name: str) -> Numeric:
    """New rows of a matrix. Its columns are matched by name if both have names, else in order."""
    old_names, new_names = _names(trained), _names(new)
    if not isinstance(new, Numeric) or len(old_names) != len(new_names):
        raise DataError(
            f"{name} has {count(len(new_names), 'column')} in the new data, but "
            f"{len(old_names):,} in the model. Give a matrix with a row for each case."
        )
    if _numbered(len(old_names)) in (old_names, new_names):
        return replace(new, names=old_names)
    if absent := [column for column in old_names if column not in new_names]:
        raise DataError(f"{name} has no column {listing(absent)} in the new data.")
    return Numeric(new.values[:, [new_names.index(k) for k in old_names]], names=old_names)


def _names(vector: Vector) -> tuple[str, ...]:
    if isinstance(vector, Numeric) and vector.values.ndim == 2:
        return vector.names or _numbered(vector.values.shape[1])
    return _numbered(1)


def _numbered(n_columns: int) -> tuple[str, ...]:
    return tuple(str(k + 1) for k in range(n_columns))
