"""Vectors given outside a table, and how their rows are matched."""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.data.columns import as_series
from islr_py.errors import DataError


def is_vector(values: object) -> bool:
    """Whether the value is one column: a list, a Series or an array of one dimension."""
    return isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1


def paired(vectors: dict[str, Any]) -> list[pd.Series]:
    """One or two arguments as Series. Two Series are matched by index, and others by position."""
    for name, values in vectors.items():
        if not (is_vector(values) or np.ndim(values) == 1):
            raise DataError(
                f"{name} must be a vector, but is a {type(values).__name__} of "
                f"{np.ndim(values)} dimensions. Pass one column, such as data['x']."
            )
    columns = [as_series(values) for values in vectors.values()]
    if len(columns) == 1:
        return columns
    (a, b), (first, second) = vectors, columns
    if len(first) != len(second):
        raise DataError(
            f"{a} has {len(first):,} values and {b} has {len(second):,}. Both must describe the "
            f"same rows; if a fit dropped some, select the rest with {b}.loc[{a}.index]."
        )
    are_labelled = all(isinstance(values, pd.Series) for values in vectors.values())
    if not are_labelled or first.index.equals(second.index):
        return columns
    if first.index.is_unique and first.index.isin(second.index).all():
        return [first, second.reindex(first.index)]
    raise DataError(
        f"{a} and {b} have different index labels, so their rows cannot be paired. "
        f"To pair them by position, pass {b}.to_numpy()."
    )
