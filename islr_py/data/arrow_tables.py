"""Arrow tables and Parquet files as pandas frames, with factors and long integers intact."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from islr_py.data.collation import collated
from islr_py.data.vectors import LONG
from islr_py.errors import DataError, listing, warn


def from_arrow(table: Any, factors: Mapping[str, bool] | None = None) -> pd.DataFrame:
    """The table as a frame. ``factors`` says which plain columns are factors, and if ordered."""
    frame: pd.DataFrame = _with_signed_codes(table).to_pandas()
    factors = {**_pandas_factors(table.schema), **(factors or {})}
    label_of = {str(label): label for label in frame.columns}
    if len(label_of) < frame.shape[1]:
        return frame
    for field, stored in zip(table.schema, table.columns, strict=True):
        if field.name not in label_of:
            continue
        label = label_of[field.name]
        column = with_long_integers(frame[label], stored)
        # polars marks its two kinds of factor in the field's metadata.
        marks = b" ".join(field.metadata or ())
        if not isinstance(column.dtype, pd.CategoricalDtype):
            if field.name in factors:
                column = _as_factor(column, factors[field.name])
        elif b"_PL_ENUM" in marks or b"_PL_CATEGORICAL" in marks:
            column = polars_factor(column, is_enum=b"_PL_ENUM" in marks)
        if column.dtype is not frame[label].dtype:
            frame[label] = column
    return frame


def with_long_integers(column: pd.Series, stored: Any) -> pd.Series:
    """The column, with the digits that it lost if missing values made floats of its integers."""
    is_rounded = pyarrow.types.is_integer(stored.type) and column.dtype.kind == "f"
    if not is_rounded or not (column.abs() >= LONG).any():
        return column
    exact = pd.arrays.IntegerArray(stored.fill_null(0).to_numpy().copy(), column.isna().to_numpy())
    return pd.Series(exact, column.index)


def polars_factor(column: pd.Series, *, is_enum: bool) -> pd.Series:
    """A polars Enum or Categorical with the coding that it has in polars.

    Every Enum arrives as ordered, which would bring polynomial contrasts. A Categorical's levels
    arrive in order of appearance, though polars sorts it as text.
    """
    if is_enum:
        return column.cat.as_unordered()
    return column.cat.set_categories(collated(column.dropna().unique()), ordered=False)


def _with_signed_codes(table: Any) -> Any:
    """polars numbers its levels with unsigned integers, which older pyarrow cannot convert."""
    for position, field in enumerate(table.schema):
        kind = field.type
        if pyarrow.types.is_dictionary(kind) and pyarrow.types.is_unsigned_integer(kind.index_type):
            signed = pyarrow.dictionary(pyarrow.int64(), kind.value_type, kind.ordered)
            table = table.set_column(position, field.name, table.column(position).cast(signed))
    return table


def _pandas_factors(schema: Any) -> dict[str, bool]:
    return {
        column.get("field_name", column["name"]): bool(column["metadata"]["ordered"])
        for column in (schema.pandas_metadata or {}).get("columns", ())
        if column["pandas_type"] == "categorical"
    }


def _as_factor(column: pd.Series, ordered: bool) -> pd.Series:
    """Parquet keeps a list of levels only for text, so these are in ascending order."""
    levels = pd.Index(column.dropna().unique()).infer_objects().sort_values()
    if levels.inferred_type == "string":
        levels = pd.Index(collated(levels))
    # Among more levels without an order, each coefficient's label says all that it means.
    if len(levels) == 2 or (ordered and len(levels) > 2):
        warn(
            f"Parquet does not keep the order of the levels of {column.name!r}, so ascending order "
            f"is assumed: {listing(levels.tolist())}. It sets the signs for a response or an "
            "ordered factor. For another order, use .cat.reorder_categories(), or save the levels "
            "as text."
        )
    codes = levels.get_indexer(pd.Index(column))
    return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=ordered), column.index)


def read_parquet(file: Path) -> pd.DataFrame:
    """The table in a Parquet file."""
    with opened_parquet(file) as parquet:
        return from_parquet(parquet.read(), parquet)


@contextmanager
def opened_parquet(file: Path, **options: Any) -> Iterator[Any]:
    """The file as Arrow's ParquetFile, for reading within."""
    from pyarrow.parquet import ParquetFile

    with file.open("rb") as content, as_parquet(file):
        yield ParquetFile(content, **options)


@contextmanager
def as_parquet(file: Path) -> Iterator[None]:
    """Put any fault within down to this file. Arrow reports a damaged page as an OSError."""
    try:
        yield
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"Cannot read {file.name!r} as Parquet: {error}") from error


def from_parquet(table: Any, parquet: Any) -> pd.DataFrame:
    """Some or all of a ParquetFile's table as a frame."""
    factors = _saved_factors(parquet.metadata.metadata or {})
    for position, name in enumerate(table.column_names):
        # A factor of times has lost its zone too.
        if name in factors and pyarrow.types.is_timestamp(kind := factors[name].value_type):
            table = table.set_column(position, name, table.column(position).cast(kind))
    return from_arrow(table, {name: kind.ordered for name, kind in factors.items()})


def _saved_factors(metadata: dict[bytes, Any]) -> dict[str, Any]:
    """The type of each factor. Arrow saves this for all, but restores only those of text."""
    if b"ARROW:schema" not in metadata:
        return {}
    saved = pyarrow.py_buffer(base64.b64decode(metadata[b"ARROW:schema"]))
    fields = pyarrow.ipc.read_schema(saved)
    return {f.name: f.type for f in fields if pyarrow.types.is_dictionary(f.type)}
