"""Vectors, matrices and data frames as R prints them. No text ends with a newline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from islr_py.results.layout import LINE_WIDTH, aligned, escaped, grid_text, pad, widest
from islr_py.results.numbers import format_number, format_numbers

_LABEL_DIGITS = 15


def vector_text(series: pd.Series, digits: int = 7, gap: int = 1, *, quote: bool = False) -> str:
    """A named vector: names above values, in columns of one width.

    >>> print(vector_text(pd.Series({"(Intercept)": 39.93586, "horsepower": -0.157845}), 4))
    (Intercept)  horsepower
        39.9359     -0.1578
    """
    if series.empty:
        return "named numeric(0)"
    names, cells = axis_labels(series.index), cell_texts(_array(series), digits, quote=quote)
    width = widest([*names, *cells])
    per_line = max(1, LINE_WIDTH // (width + gap))
    return "\n".join(
        "".join(pad(text, width, right=True) + " " * gap for text in row[start : start + per_line])
        for start in range(0, len(cells), per_line)
        for row in (names, cells)
    )


def unnamed_vector_text(values: ArrayLike, digits: int = 7, *, quote: bool = True) -> str:
    """A vector without names. Each line starts with R's 1-based position of its first value.

    >>> print(unnamed_vector_text([1.5, 22.25]))
    [1]  1.50 22.25
    """
    array = _array(values).ravel()
    if not array.size:
        return "numeric(0)"
    cells = aligned(cell_texts(array, digits, quote=quote), right=not is_text(array))
    width, prefix_width = widest(cells), len(f"[{len(cells)}]")
    per_line = max(1, (LINE_WIDTH - prefix_width) // (width + 1))
    return "\n".join(
        " ".join([f"[{start + 1}]".rjust(prefix_width), *cells[start : start + per_line]])
        for start in range(0, len(cells), per_line)
    )


def matrix_text(
    frame: pd.DataFrame,
    digits: int = 7,
    na: str = "NA",
    gap: int = 1,
    right: bool | None = None,
    quote: bool = False,
) -> str:
    """A matrix: each column has its own layout, and the axes' names are headings.

    As in R, numbers align right, and a matrix of text aligns left unless ``right`` is true.

    >>> print(matrix_text(pd.DataFrame({"2.5 %": [38.525, -0.17]}, index=["a", "b"])))
       2.5 %
    a 38.525
    b -0.170
    """
    columns = _labelled_cells(frame, digits, na, quote)
    headings = axis_name(frame.index), axis_name(frame.columns)
    right = bool(right) or not all(map(is_text, column_arrays(frame)))
    named = headings if any(headings) else None
    return grid_text(axis_labels(frame.index), columns, gap=gap, right=right, headings=named)


def frame_text(frame: pd.DataFrame, digits: int = 7, row_names: bool = True) -> str:
    """A data frame: columns of any kind, all aligned right.

    >>> print(frame_text(pd.DataFrame({"x": [1.5, 10], "g": ["a", None]}, index=[1, 2])))
         x    g
    1  1.5    a
    2 10.0 <NA>
    """
    labels = axis_labels(frame.columns)
    if not labels:
        return f"data frame with 0 columns and {len(frame)} rows"
    if frame.empty:
        names = unnamed_vector_text(labels, quote=False)
        return f"{names}\n<0 rows> (or 0-length row.names)"
    columns = _labelled_cells(frame, digits, "NA", False)
    return grid_text(axis_labels(frame.index) if row_names else [""] * len(frame), columns)


def _labelled_cells(frame: pd.DataFrame, digits: int, na: str, quote: bool) -> list[list[str]]:
    columns = zip(axis_labels(frame.columns), column_arrays(frame), strict=True)
    return [[label, *cell_texts(values, digits, na, quote)] for label, values in columns]


def cell_texts(
    values: NDArray[Any], digits: int = 7, na: str = "NA", quote: bool = False
) -> list[str]:
    """One column's cells, of any type. Numbers share a layout."""
    if values.dtype.kind in "iuf":
        return format_numbers(values, digits, na=na)
    missing, no_text = pd.isna(values), "<NA>" if na == "NA" and not quote else na
    if values.dtype.kind in "mM":
        return list(map(str, np.where(missing, no_text, pd.Index(values).astype(str))))
    present = values[~missing].tolist()
    texts: Sequence[str]
    if is_text(values):
        texts = [_quoted(label_text(value)) if quote else label_text(value) for value in present]
        na = no_text
    elif pd.api.types.infer_dtype(present) == "boolean":
        texts = [label_text(value) for value in present]
    else:
        texts = format_numbers(present, digits)
    remaining = iter(texts)
    return [na if is_missing else next(remaining) for is_missing in missing]


def column_arrays(frame: pd.DataFrame) -> list[NDArray[Any]]:
    """Each column as an array of its own type, whether or not the labels repeat."""
    return [_array(column) for _, column in frame.items()]


def axis_labels(axis: pd.Index) -> list[str]:
    """Row or column labels as text."""
    return [label_text(label) for label in axis.tolist()]


def axis_name(axis: pd.Index) -> str:
    """What the rows or columns are called, or nothing."""
    return " ".join(label_text(name) for name in axis.names if name is not None)


def label_text(label: object) -> str:
    """A label as R would write it: TRUE, 4 (not 4.0), a date without its midnight."""
    if isinstance(label, str):
        return escaped(label)
    if isinstance(label, bool | np.bool_):
        return "TRUE" if label else "FALSE"
    if isinstance(label, float):
        return str(int(label)) if label.is_integer() else format_number(label, _LABEL_DIGITS)
    if isinstance(label, tuple):
        return " ".join(map(label_text, label))
    if isinstance(label, pd.Timestamp):
        return str(label).removesuffix(" 00:00:00")
    return escaped(str(label))


def is_text(values: NDArray[Any]) -> bool:
    """Whether a column holds anything but numbers or truth values."""
    kind = pd.api.types.infer_dtype(values)
    return kind not in ("boolean", "integer", "floating", "mixed-integer-float", "integer-na")


def _array(values: ArrayLike) -> NDArray[Any]:
    # Left to pandas, whole numbers with a gap among them would become floats.
    is_nullable = isinstance(getattr(values, "dtype", None), pd.api.extensions.ExtensionDtype)
    return np.asarray(values, dtype=object if is_nullable else None)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'
