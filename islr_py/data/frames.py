"""Whatever users pass as a table or a vector, in pandas, where they cannot change it later."""

from collections.abc import Collection, Mapping, Set
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from typing_extensions import TypeAliasType

from islr_py.data.arrow_tables import from_arrow, polars_factor, with_long_integers
from islr_py.data.columns import as_series, split_row_names, with_checked_names
from islr_py.data.files import read_data
from islr_py.data.matrices import packed
from islr_py.data.partitioned import collected, is_partitioned
from islr_py.errors import DataError, count

# Any covers polars and Arrow tables, which need not be installed.
Data = TypeAliasType("Data", pd.DataFrame | Mapping[str, Any] | str | PathLike[str] | Any)

_COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


def as_frame(data: Data, argument: str = "data") -> pd.DataFrame:
    """A private copy of a table, with text for column names. ``argument`` is for messages."""
    if isinstance(data, pd.Series):
        data = data.to_frame("x" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        # Checked before it is copied, because pandas caches what it learns of the names.
        frame = with_checked_names(data, argument)
        return _without_row_names(frame).copy(deep=not _COPIES_ON_WRITE)
    if is_partitioned(data):
        frame = collected(data)
    elif isinstance(data, str | PathLike):
        frame = read_data(data)
    elif isinstance(data, Mapping):
        frame = _from_columns(data, argument)
    elif isinstance(data, np.ndarray) and data.dtype.names:
        frame = _from_columns({name: data[name] for name in data.dtype.names}, argument)
    else:
        frame = _from_other_library(data, argument)
    return _without_row_names(with_checked_names(frame, argument))


def with_row_as_table(data: Data, variables: Collection[Any]) -> Data:
    """One row, such as ``frame.iloc[0]``, as a table. Anything else is returned as it is.

    A Series is a row if its index names any of the model's variables, and otherwise a column.
    """
    # With a response and one predictor, that predictor's column is all that is needed.
    if not isinstance(data, pd.Series) or (len(variables) <= 2 and data.name in list(variables)):
        return data
    if data.index.inferred_type != "string" or not data.index.isin(list(variables)).any():
        return data
    cells = [pd.Series([value]) for value in data.tolist()]
    row = pd.concat(cells, axis=1).set_axis(data.index, axis=1)
    return row if data.name is None else row.set_axis(pd.Index([data.name]))


def _without_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame without a column of row names, which ``.`` would take for a predictor.

    Row numbers never replace the index of a table that the user read: results would then align
    with that table one row out.
    """
    labels, frame = split_row_names(frame)
    if labels is None or not isinstance(frame.index, pd.RangeIndex):
        return frame
    are_names = labels.inferred_type == "string" and labels.is_unique
    return frame.set_axis(labels) if are_names else frame


def _from_columns(columns: Mapping[Any, Any], argument: str) -> pd.DataFrame:
    """A frame from a dict. A single value is repeated down its column, as in R."""
    vectors = {
        name: _as_vector(values, f"Column {name!r} of {argument}")
        for name, values in columns.items()
        if pd.api.types.is_list_like(values)
    }
    by_length = {len(values): name for name, values in vectors.items()}
    if len(by_length) > 1:
        lengths = ", ".join(f"{name!r} has {count(n, 'value')}" for n, name in by_length.items())
        raise DataError(f"The columns of {argument} must be equally long, but {lengths}.")
    indexes = {name: v.index for name, v in vectors.items() if isinstance(v, pd.Series)}
    n_rows = next(iter(by_length), 1 if columns else 0)
    index = next(iter(indexes.values()), pd.RangeIndex(n_rows))
    for name, other in indexes.items():
        if not (other.equals(index) or (other.is_unique and other.isin(index).all())):
            raise DataError(
                f"The Series {next(iter(indexes))!r} and {name!r} in {argument} have different "
                "indexes. To pair them by position, pass .to_numpy() of each."
            )
    return pd.DataFrame({**columns, **vectors}, index=index, copy=True)


def _as_vector(values: Any, label: str) -> Any:
    if isinstance(values, Set | Mapping):
        raise DataError(f"{label} must be a list or an array, not a {type(values).__name__}.")
    if getattr(values, "ndim", 1) > 1:
        return np.asarray(values)[:, 0] if values.shape[1:] == (1,) else packed(values, label)
    library = type(values).__module__.partition(".")[0]
    if library == "polars" and hasattr(values, "to_frame"):
        return _from_other_library(values.to_frame("x"), label)["x"].array
    if library == "pyarrow":
        return from_arrow(pyarrow.table({"x": values}))["x"].array
    values = values if hasattr(values, "__len__") else list(values)
    return as_series(values).array if isinstance(values, list | tuple) else values


def _from_other_library(data: Any, argument: str) -> pd.DataFrame:
    import narwhals as nw
    from narwhals.exceptions import DuplicateError

    try:
        table = nw.from_native(data, pass_through=True)
    except DuplicateError as error:
        raise DataError(f"{argument} has columns that share a name. {error}") from error
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if not isinstance(table, nw.DataFrame):
        raise DataError(
            f"{argument} must be a table with named columns, not {type(data).__name__}: a pandas, "
            "polars or Arrow table, a dict of columns, or the path of a file."
        )
    if table.implementation.is_pyarrow():
        return from_arrow(data)
    if not table.implementation.is_polars():
        return table.to_pandas()
    # Arrow has no integers of 128 bits, which polars infers for the longest identifiers.
    widest = [name for name, dtype in table.schema.items() if dtype in (nw.Int128, nw.UInt128)]
    frame = table.with_columns(nw.col(name).cast(nw.String) for name in widest).to_pandas()
    for name, dtype in table.schema.items():
        if dtype in (nw.Enum, nw.Categorical):
            frame[name] = polars_factor(frame[name], is_enum=dtype == nw.Enum)
        elif name in widest:
            frame[name] = pd.Series(table[name].to_list(), dtype=object)
        elif dtype.is_integer():
            frame[name] = with_long_integers(frame[name], table[name].to_arrow())
    return frame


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
