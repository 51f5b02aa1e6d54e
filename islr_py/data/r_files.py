"""R's own files: .rds and .RData."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.errors import DataError, listing


def read_r_file(file: Path, name: str | None) -> pd.DataFrame:
    """The data frame in an .rds file, or the only one or the named one in an .RData file."""
    content = _r_objects(file)
    objects = content if isinstance(content, dict) else {file.stem: content}
    frames = {str(key): value for key, value in objects.items() if isinstance(value, pd.DataFrame)}
    if not frames:
        raise DataError(f"{file.name!r} has no data frame. In R, save as.data.frame() of the data.")
    if name is None and len(frames) > 1:
        raise DataError(
            f"{file.name!r} holds the data frames {listing(frames, 20)}. "
            "Choose one with read_data(..., name=)."
        )
    return frames[next(iter(frames)) if name is None else one_of("name", name, frames)]


def _r_objects(file: Path) -> object:
    import rdata

    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": _r_frame,
        "Date": lambda days, _: pd.to_datetime(_r_floats(days) * 86_400, unit="s"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_r_floats(seconds), unit="s"),
    }
    try:
        with warnings.catch_warnings():
            # Classes such as tibble have no constructor, and rightly fall back on their parent's.
            warnings.simplefilter("ignore", UserWarning)
            return rdata.read_rds(file, constructor_dict=constructors, default_encoding="utf-8")
    # The reader has no error class of its own: damaged input raises a dozen built-in ones.
    except Exception as error:
        raise DataError(
            f"Cannot read {file.name!r} as R data ({error or type(error).__name__}). "
            "In R, save the data frame alone, with saveRDS()."
        ) from error


def _r_floats(vector: Any) -> Any:
    values = np.ma.filled(np.ma.asarray(vector).astype(np.float64), np.nan)
    # R's NA is a signalling NaN, which makes numpy warn in arithmetic.
    return np.where(np.isnan(values), np.nan, values)


def _r_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {label: _r_column(vector) for item in columns.items() for label, vector in _spread(*item)}
    )
    row_names = attributes["row.names"]
    # R stores the automatic names 1 to n as a missing value and a count.
    return frame if np.ma.is_masked(row_names) else frame.set_axis(np.asarray(row_names).tolist())


def _spread(name: str, column: Any) -> list[tuple[str, Any]]:
    """A column as named vectors: several if it is a matrix, or one for what scale() returns."""
    if getattr(column, "ndim", 1) != 2:
        return [(str(name), column)]
    matrix = pd.DataFrame(column.to_pandas() if hasattr(column, "to_pandas") else column)
    if matrix.shape[1] == 1:
        return [(str(name), matrix.iloc[:, 0].to_numpy())]
    return [
        (f"{name}.{label if isinstance(label, str) else position}", vector.to_numpy())
        for position, (label, vector) in enumerate(matrix.items(), 1)
    ]


def _r_column(column: Any) -> Any:
    if isinstance(column, pd.Categorical | pd.DatetimeIndex):
        return column
    if isinstance(column, list):
        return pd.Series(column, dtype=object)
    if np.ma.is_masked(column):
        return pd.array(column.tolist(), "boolean") if column.dtype == bool else _r_floats(column)
    values = np.asarray(column)
    if values.dtype.kind == "f":
        return _r_floats(values)
    return values.astype(np.int64) if values.dtype.kind == "i" else values
