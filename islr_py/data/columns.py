"""A table's columns: names that a formula can use, and any dtype as numbers or a factor."""

import datetime
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from numpy.typing import NDArray

from islr_py.arrays import Ints
from islr_py.data.clocks import SECONDS_A_DAY, in_days, time_labels
from islr_py.data.collation import collated
from islr_py.data.short_floats import widened
from islr_py.data.text_checks import MAX_LABELS, TextError, check_text
from islr_py.data.vectors import LONG, Factor, Level, Numeric, Vector, level_label
from islr_py.errors import DataError, listing

# In order: a bool is also a Real, and so is numpy's timedelta.
_KINDS: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "logical values": (bool, np.bool_),
    "durations": (datetime.timedelta, np.timedelta64),
    "numbers": (Real, Decimal),
    "dates": (datetime.date, np.datetime64),
    "times of day": (datetime.time,),
}
# What pandas, readr and polars call an unnamed first column. Each round trip may add another.
_ROW_NAMES = re.compile(r"Unnamed(?:: |\.\.)0(?:\.\d+)*|\.\.\.1|")


def as_series(values: Any) -> pd.Series:
    """A vector as a Series, without rounding long integers that stand beside a missing value."""
    column: pd.Series = pd.Series(values)
    if column.dtype == np.float64 and not hasattr(values, "__array__"):
        items = list(values)
        if (column.abs() >= LONG).any() or np.float32 in set(map(type, items)):
            return pd.Series(items, dtype=object)
    return column


def read_column(
    column: pd.Series, name: str, *, as_labels: bool = False, most_levels: int = sys.maxsize
) -> Vector:
    """The column as R would hold it. ``name`` is for messages.

    Dates become days since 1970; durations and times of day become days. Text becomes a factor,
    unless it looks like numbers, dates or row identifiers: an error, which ``as_labels`` waives.
    A column with more than ``most_levels`` labels in use is refused before the slow work on each.
    """
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fb":
        return Numeric(widened(column.to_numpy()), "logical" if dtype.kind == "b" else "number")
    if dtype.kind in "iu" and not isinstance(dtype, pd.SparseDtype):
        return _from_integers(column)
    if isinstance(dtype, pd.CategoricalDtype):
        codes = np.asarray(column.cat.codes, dtype=np.intp)
        most = most_levels if as_labels else min(most_levels, MAX_LABELS)
        if len(dtype.categories) > most:
            _check_label_count(int(np.count_nonzero(np.bincount(codes + 1)[1:])), most, name)
        factor = _from_categories(codes, dtype.categories, bool(dtype.ordered))
        return replace(factor, contrast=column.attrs.get("r_contrasts", {}).get(name))
    if isinstance(dtype, pd.StringDtype):
        return _from_text(column, name, as_labels, most_levels)
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return _from_times(column.to_numpy())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_times(pd.DatetimeIndex(column).tz_convert(None).to_numpy(), dtype.tz)
    if pd.api.types.is_object_dtype(dtype) or dtype.kind == "c":
        return _from_objects(column.to_numpy(dtype=object), name, as_labels, most_levels)
    if is_matrix(column):
        raise DataError(
            f"{name!r} is a matrix, which only a formula can use. Give each column its own name."
        )
    plain = _with_plain_dtype(column)
    return read_column(plain, name, as_labels=as_labels, most_levels=most_levels)


def is_matrix(column: pd.Series) -> bool:
    """Whether the column is as ``matrices.packed`` makes them."""
    kind = getattr(column.dtype, "pyarrow_dtype", None)
    is_struct = isinstance(kind, pyarrow.StructType) and kind.num_fields > 1
    return is_struct and all(field.type == pyarrow.float64() for field in kind or ())


def _with_plain_dtype(column: pd.Series) -> pd.Series:
    """A column of one of pandas' extension types, as the nearest type that R has."""
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return pd.Series(pyarrow.array(column).to_pandas(integer_object_nulls=True))
    if isinstance(dtype, pd.SparseDtype):
        return pd.Series(np.asarray(column, dtype=dtype.subtype if dtype.kind == "f" else None))
    if isinstance(dtype, pd.PeriodDtype):
        return pd.Series(pd.PeriodIndex(column).to_timestamp())
    if isinstance(dtype, pd.IntervalDtype):
        return column.astype("category")
    if dtype.kind == "f":
        return pd.Series(column.to_numpy(getattr(dtype, "numpy_dtype", float), na_value=np.nan))
    return pd.Series(column.to_numpy(dtype=object), dtype=object)


def _from_integers(column: pd.Series) -> Numeric:
    # Only pandas' own integer types can hold a missing value, and the search for one is slow.
    plain = column if isinstance(column.dtype, np.dtype) else column.astype(np.float64)
    values = np.asarray(plain.to_numpy(), dtype=np.float64)
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) < LONG:
        return Numeric(values)
    return Numeric(values, integers=column.fillna(0).to_numpy(dtype=f"{column.dtype.kind}8"))


def from_numbers(numbers: NDArray[Any]) -> Numeric:
    """A vector of numbers of any of Python's types, NaN where missing. Long integers are kept."""
    if numbers.dtype != object:
        return Numeric(numbers)
    try:
        values = numbers.astype(np.float64)
    except OverflowError:
        message = "A whole number is too large to hold. If it is a label, use text."
        raise DataError(message) from None
    for short in {np.float16, np.float32} & set(map(type, numbers)):
        rows = np.array([type(number) is short for number in numbers])
        values[rows] = widened(numbers[rows].astype(short))
    finite = np.isfinite(values)
    has_long = any(isinstance(n, Integral | Decimal) for n in numbers[abs(values) >= LONG])
    if not has_long or (values[finite] % 1).any():
        return Numeric(values)
    integers = values.astype(object)
    integers[finite] = list(map(int, numbers[finite]))
    return Numeric(values, integers=integers)


def _from_times(times: NDArray[Any], zone: datetime.tzinfo | None = None) -> Numeric:
    days = in_days(times)
    if times.dtype.kind == "m":
        return Numeric(days, is_duration=True)
    has_time = zone is not None or bool((days > np.floor(days)).any())
    return Numeric(days, "date", zone=zone, has_time=has_time)


def _from_datetimes(values: NDArray[Any], name: str) -> Numeric:
    times: list[Any] = [pd.Timestamp(value) for value in values]
    zones = {str(time.tzinfo or "none"): time.tzinfo for time in times if not pd.isna(time)}
    if len(zones) > 1:
        raise DataError(
            f"Column {name!r} mixes time zones ({listing(zones, 3)}). Give it one, as in "
            'pd.to_datetime(column, utc=True).dt.tz_convert("Europe/Berlin").'
        )
    return _from_times(np.array([time.asm8 for time in times], "M8[us]"), *zones.values())


def _share_of_day(time: datetime.time) -> float:
    seconds = (time.hour * 60 + time.minute) * 60 + time.second
    return (seconds * 10**6 + time.microsecond) / (SECONDS_A_DAY * 10**6)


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
        categories = pd.Index(time_labels(categories))
    elif categories.dtype.kind == "f":
        categories = pd.Index(widened(categories.to_numpy()))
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
    kind = _kind_of(value)
    if kind == "logical values":
        return bool(value)
    if kind == "numbers":
        if isinstance(value, Integral):
            return int(value)
        return int(value) if float(value).is_integer() else float(widened(np.array([value]))[0])
    return str(value)


def _kind_of(value: Any) -> str | None:
    return _kind(value.__class__)


@cache
def _kind(value_type: Any) -> str | None:
    return next((kind for kind, types in _KINDS.items() if issubclass(value_type, types)), None)


def _from_objects(values: NDArray[Any], name: str, as_labels: bool, most_levels: int) -> Vector:
    if len(values) and pd.api.types.infer_dtype(values) == "string":
        return _from_text(values, name, as_labels, most_levels)
    is_present = ~pd.isna(values)
    present = values[is_present]
    kinds = set(map(_kind, set(map(type, present))))
    if kinds <= {"numbers", "logical values"}:
        numbers = from_numbers(np.where(is_present, values, np.nan))
        return Numeric(numbers.values, "logical") if kinds == {"logical values"} else numbers
    if kinds == {"dates"}:
        return _from_datetimes(np.where(is_present, values, np.nan), name)
    if kinds == {"durations"}:
        return _from_times(pd.TimedeltaIndex(list(np.where(is_present, values, np.nan))).to_numpy())
    if kinds == {"times of day"}:
        days = np.full(len(values), np.nan)
        days[is_present] = list(map(_share_of_day, present))
        return Numeric(days, is_duration=True)
    if kinds == {"text"} or (as_labels and None not in kinds):
        labels = np.full(len(values), None, dtype=object)
        labels[is_present] = [level_label(_as_level(value)) for value in present]
        return _from_text(labels, name, as_labels, most_levels)
    raise _unusable_objects(present, name)


def _unusable_objects(present: NDArray[Any], name: str) -> DataError:
    by_kind: dict[str | None, list[object]] = {}
    for value in present:
        by_kind.setdefault(_kind_of(value), []).append(value)
    examples = {
        kind: listing(dict.fromkeys(str(value)[:40] for value in values[:1000]), 3)
        for kind, values in by_kind.items()
    }
    if None in by_kind:
        return DataError(
            f"Column {name!r} holds values of type {type(by_kind[None][0]).__name__}: "
            f"{examples[None]}. Convert it to real numbers, text or dates, one to a row."
        )
    mixture = " with ".join(f"{kind} ({shown})" for kind, shown in examples.items())
    fault = f"Column {name!r} mixes {mixture}. Correct the odd values or make them missing"
    advice = "or use factor() in the formula if they are all labels"
    return TextError(f"{fault}, {advice}.", f"{fault}.")


def split_row_names(frame: pd.DataFrame) -> tuple[pd.Index | None, pd.DataFrame]:
    """The row names, if a column holds them, and the frame without any such columns."""
    names = list(filter(_ROW_NAMES.fullmatch, frame.columns.tolist()))
    if not names or len(names) == frame.shape[1]:
        return None, frame
    # A round trip adds its row numbers to the left of the real names.
    return pd.Index(frame[names[-1]]).rename(None), frame.drop(columns=names)


def with_checked_names(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    """The frame with text for names, if each column has a name of its own."""
    names = frame.columns
    if isinstance(names, pd.MultiIndex):
        raise DataError(
            f"{source} has {names.nlevels} levels of column names. Give each column one name, "
            'as with frame.columns = ["_".join(map(str, name)) for name in frame.columns].'
        )
    if names.inferred_type != "string" or names.hasnans:
        frame = frame.set_axis(list(map(str, names)), axis=1)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise DataError(
            f"{source} has more than one column called {listing(repeated)}. "
            "Rename or remove the repeats."
        )
    return frame
