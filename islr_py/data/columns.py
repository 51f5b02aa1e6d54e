"""A pandas column of any dtype, as numbers or a factor."""

import datetime
import sys
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.arrays import Ints
from islr_py.data.collation import collated
from islr_py.data.text_checks import MOST_TEXT_LEVELS, check_text
from islr_py.data.vectors import Factor, Level, Numeric, Vector, level_label
from islr_py.errors import DataError, listing

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")

# In order: a bool is also a Real, and so is numpy's timedelta.
_KINDS: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "logical values": (bool, np.bool_),
    "durations": (datetime.timedelta, np.timedelta64),
    "numbers": (Real, Decimal),
    "dates": (datetime.date, np.datetime64),
}


def read_column(
    column: pd.Series, name: str, *, as_labels: bool = False, most_levels: int = sys.maxsize
) -> Vector:
    """The column as R would hold it. ``name`` is for messages.

    Dates become days since 1970 (UTC), and durations days. Text becomes a factor, unless it looks
    like numbers, dates or row identifiers: that is an error, which ``as_labels`` waives.
    A column with more than ``most_levels`` labels in use is refused before the slow work on each.
    """
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        values = np.asarray(column.values, dtype=np.float64)
        return Numeric(values, "logical" if dtype.kind == "b" else "number")
    if isinstance(dtype, pd.CategoricalDtype):
        codes = np.asarray(column.cat.codes, dtype=np.intp)
        most = most_levels if as_labels else min(most_levels, MOST_TEXT_LEVELS)
        if len(dtype.categories) > most:
            _check_label_count(int(np.count_nonzero(np.bincount(codes + 1)[1:])), most, name)
        factor = _from_categories(codes, dtype.categories, bool(dtype.ordered))
        return replace(factor, contrast=column.attrs.get("r_contrasts", {}).get(name))
    if isinstance(dtype, pd.StringDtype):
        return _from_text(column, name, as_labels, most_levels)
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return _in_days(column.to_numpy())
    if pd.api.types.is_object_dtype(dtype) or dtype.kind == "c":
        return _from_objects(column.to_numpy(dtype=object), name, as_labels, most_levels)
    return read_column(
        _with_plain_dtype(column), name, as_labels=as_labels, most_levels=most_levels
    )


def _with_plain_dtype(column: pd.Series) -> pd.Series:
    """A column of one of pandas' extension types, as the nearest type that R has."""
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow

        return pd.Series(pyarrow.array(column).to_pandas())
    if isinstance(dtype, pd.SparseDtype):
        return pd.Series(np.asarray(column))
    if isinstance(dtype, pd.PeriodDtype):
        return pd.Series(pd.PeriodIndex(column).to_timestamp())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return pd.Series(pd.DatetimeIndex(column).tz_convert(None))
    if isinstance(dtype, pd.IntervalDtype):
        return column.astype("category")
    if dtype.kind in "fiu":
        return pd.Series(column.to_numpy(dtype=np.float64, na_value=np.nan))
    return pd.Series(column.to_numpy(dtype=object), dtype=object)


def _in_days(times: NDArray[Any]) -> Numeric:
    if times.dtype.kind == "m":
        return Numeric(times / _DAY)
    return Numeric((times - _EPOCH) / _DAY, "date")


def _from_text(
    column: pd.Series | NDArray[Any], name: str, as_labels: bool, most_levels: int
) -> Factor:
    codes, distinct = pd.factorize(column)
    if not as_labels:
        check_text(codes, pd.Index(distinct, dtype=distinct.dtype), name)
    _check_label_count(len(distinct), most_levels, name)
    labels = list(map(str, distinct.tolist()))
    levels = collated(labels)
    return Factor(_recoded(codes, labels, levels), tuple(levels), is_text=True)


def _check_label_count(n_labels: int, most: int, name: str) -> None:
    if n_labels > most:
        raise DataError(
            f"{name!r} has {n_labels:,} different labels; the limit is {most:,}. "
            "If it identifies rows, leave it out."
        )


def _from_categories(codes: Ints, categories: pd.Index, ordered: bool) -> Factor:
    if isinstance(categories, pd.DatetimeIndex):
        categories = categories.astype(str)
    levels = list(map(_as_level, categories.tolist()))
    labels = list(map(level_label, levels))
    if len(set(map(_kind, set(map(type, levels))))) > 1:
        levels = list(labels)
    # Values that R would write alike, such as 0.3 and 0.1 + 0.2, are one level.
    by_label = dict(zip(labels, levels, strict=True))
    if len(by_label) < len(labels):
        codes = _recoded(codes, labels, list(by_label))
    return Factor(codes, tuple(by_label.values()), ordered)


def _recoded(codes: Ints, labels: Sequence[str], order: Sequence[str]) -> Ints:
    position = {label: code for code, label in enumerate(order)}
    return np.array([*map(position.get, labels), -1], dtype=np.intp)[codes]


def _as_level(value: Any) -> Level:
    kind = _kind(type(value))
    if kind == "logical values":
        return bool(value)
    if kind == "numbers":
        return int(value) if float(value).is_integer() else float(value)
    return str(value)


def _kind(value_type: type) -> str | None:
    return next((kind for kind, types in _KINDS.items() if issubclass(value_type, types)), None)


def _from_objects(values: NDArray[Any], name: str, as_labels: bool, most_levels: int) -> Vector:
    if len(values) and pd.api.types.infer_dtype(values) == "string":
        return _from_text(values, name, as_labels, most_levels)
    is_present = ~pd.isna(values)
    present = values[is_present]
    kinds = set(map(_kind, set(map(type, present))))
    if kinds <= {"numbers", "logical values"}:
        numbers = np.where(is_present, values, np.nan).astype(np.float64)
        return Numeric(numbers, "logical" if kinds == {"logical values"} else "number")
    if kinds == {"dates"}:
        times = [pd.Timestamp(value).asm8 for value in np.where(is_present, values, np.nan)]
        return _in_days(np.array(times, "M8[us]"))
    if kinds == {"durations"}:
        return _in_days(pd.TimedeltaIndex(list(np.where(is_present, values, np.nan))).to_numpy())
    if kinds == {"text"} or (as_labels and None not in kinds):
        labels = np.full(len(values), None, dtype=object)
        labels[is_present] = [level_label(_as_level(value)) for value in present]
        return _from_text(labels, name, as_labels, most_levels)
    raise DataError(_unusable_objects(present, name))


def _unusable_objects(present: NDArray[Any], name: str) -> str:
    by_kind: dict[str | None, list[object]] = {}
    for value in present:
        by_kind.setdefault(_kind(type(value)), []).append(value)
    examples = {
        kind: listing(dict.fromkeys(str(value)[:40] for value in values[:1000]), 3)
        for kind, values in by_kind.items()
    }
    if None in by_kind:
        return (
            f"Column {name!r} holds values of type {type(by_kind[None][0]).__name__}: "
            f"{examples[None]}. Convert it to real numbers, text or dates, one to a row."
        )
    mixture = " with ".join(f"{kind} ({shown})" for kind, shown in examples.items())
    return (
        f"Column {name!r} mixes {mixture}. Correct the odd values or make them missing, "
        "or use factor() in the formula if they are all labels."
    )
