"""A pandas column of any dtype, as numbers or a factor."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import listing


def read_column(column: pd.Series, name: str, *, as_labels: bool = False) -> Vector:
    """The column as R would hold it. ``name`` is for messages."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy(dtype=np.intp)
        return Factor(codes, tuple(column.cat.categories.tolist()), bool(column.cat.ordered))
    if pd.api.types.is_numeric_dtype(column.dtype):
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        return Numeric(values, "logical" if pd.api.types.is_bool_dtype(column.dtype) else "number")
    codes, distinct = pd.factorize(column)
    text = Factor(codes, tuple(map(str, distinct)), is_text=True)
    return text.with_levels(collated(text.labels))


def collated(labels: Iterable[str]) -> list[str]:
    """Labels in the order of an English locale: a A b B."""
    return sorted(labels, key=lambda label: (label.casefold(), label.swapcase()))


def level_notes(factor: Factor, name: str) -> list[str]:
    """A note if some levels differ only in case or spacing, as "Yes" and "yes " do."""
    spellings: dict[str, list[str]] = {}
    for label in factor.labels:
        spellings.setdefault("".join(label.split()).casefold(), []).append(label)
    alike = [listing(labels) for labels in spellings.values() if len(labels) > 1]
    if not alike:
        return []
    return [f"{name!r} has levels that differ only in case or spacing: {alike[0]}."]
