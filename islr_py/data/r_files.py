"""The data frames in R's .rds and .RData files."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.data.compressed import check_expansion, expanded_by_content
from islr_py.data.r_columns import attribute, r_column, r_values, saved_contrast
from islr_py.data.r_objects import INTEGER_NA, RObject, named, unserialize
from islr_py.errors import DataError, listing

# What a damaged file makes the reader raise.
_DAMAGE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    StopIteration,
    TypeError,
    ValueError,
    struct.error,
)


def read_r_file(
    file: Path, name: str | None, encoding: str | None, value_labels: bool
) -> pd.DataFrame:
    """The data frame in an .rds file, or the only one or the named one in an .RData file."""
    try:
        table = _chosen(unserialize(expanded_by_content(file), encoding), file, name)
        index = _row_names(table, file)
        columns = _columns(table, len(index), value_labels)
        frame = pd.DataFrame(dict(enumerate(values for _, values in columns)), range(len(index)))
        # By position, so that two columns with one name are both seen.
        frame = frame.set_axis([label for label, _ in columns], axis=1).set_axis(index)
        members = zip(attribute(table, "names"), table.values, strict=True)
        if contrasts := {label: c for label, member in members if (c := saved_contrast(member))}:
            frame.attrs["r_contrasts"] = contrasts
    except DataError:
        raise
    except _DAMAGE as error:
        raise DataError(
            f"Cannot read {file.name!r} as R data ({str(error) or 'it ends too soon'}). "
            "In R, save the data frame again, with saveRDS()."
        ) from error
    return frame


def _chosen(content: RObject, file: Path, name: str | None) -> RObject:
    objects = {file.stem: content} if _is_table(content) else named(content)
    tables = {key: value for key, value in objects.items() if _is_table(value)}
    if not tables:
        raise DataError(f"{file.name!r} has no data frame. In R, save as.data.frame() of the data.")
    if name is None and len(tables) > 1:
        raise DataError(
            f"{file.name!r} holds the data frames {listing(tables, 20)}. "
            "Choose one with read_data(..., name=)."
        )
    return tables[next(iter(tables)) if name is None else one_of("name", name, tables)]


def _is_table(item: RObject) -> bool:
    return item.kind == "list" and "data.frame" in attribute(item, "class")


def _row_names(table: RObject, file: Path) -> pd.Index:
    stored = table.attributes["row.names"]
    # R stores the automatic names 1 to n as a missing value and a count.
    if stored.kind == "integer" and len(stored.values) == 2 and stored.values[0] == INTEGER_NA:
        index: pd.Index = pd.RangeIndex(abs(int(stored.values[1])))
    else:
        index = pd.Index(r_values(stored))
    # A column such as 1:n takes a few bytes in the file, however long it is.
    check_expansion(file, 4 * len(index) * max(1, len(table.values)))
    return index


def _columns(table: RObject, n_rows: int, value_labels: bool) -> list[tuple[str, Any]]:
    """The named columns. A matrix or a data frame among them is spread out, as R prints it."""
    columns: list[tuple[str, Any]] = []
    for name, member in zip(attribute(table, "names"), table.values, strict=True):
        name = "NA" if name is None else name
        if _is_table(member):
            inner = _columns(member, n_rows, value_labels)
            columns += [(f"{name}.{label}", values) for label, values in inner]
            continue
        values, shape = r_column(member, name, value_labels), attribute(member, "dim")
        width = shape[1] if len(shape) == 2 else 1
        if len(values) != n_rows * width:
            # No model accepts these, and the other columns can still be used.
            columns.append((name, np.full(n_rows, UnreadValue())))
        elif width == 1:
            columns.append((name, values))
        else:
            dimnames = member.attributes.get("dimnames")
            labels = list(r_values(dimnames.values[1]) if dimnames else ()) or range(1, width + 1)
            columns += [
                (f"{name}.{label}", values[j * n_rows : (j + 1) * n_rows])
                for j, label in enumerate(labels)
            ]
    return columns


class UnreadValue:
    """Stands for the values of a column that does not have one to a row."""

    def __repr__(self) -> str:
        return "<R object>"
