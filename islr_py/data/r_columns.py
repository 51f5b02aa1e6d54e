"""R's vectors as pandas columns, each with the meaning that its class gives it."""

import os
import time
import zoneinfo
from typing import Any

import numpy as np
import pandas as pd

from islr_py.data.clocks import durations, times_since
from islr_py.data.labelled_files import labelled_column
from islr_py.data.r_objects import INTEGER_NA, NA_BITS, RObject
from islr_py.data.vectors import number_literal
from islr_py.errors import DataError, warn

_LONGEST_SEQUENCE = 100_000_000
_SECONDS_IN = {"minute": 60, "hour": 3600, "day": 86_400, "month": 2_629_800, "year": 31_557_600}


def r_column(vector: RObject, name: str, value_labels: bool) -> Any:
    """The vector as an array that a frame can hold. ``name`` is for messages."""
    classes = set(attribute(vector, "class"))
    if "POSIXlt" in classes:
        return _from_clock_fields(vector, name)
    values = r_values(vector)
    if "factor" in classes:
        return _factor(values, attribute(vector, "levels"), "ordered" in classes)
    if "integer64" in classes:
        bits = _expanded(vector).values.view(np.int64)
        is_missing = bits == np.iinfo(np.int64).min
        return pd.arrays.IntegerArray(bits, is_missing) if is_missing.any() else bits
    if "Date" in classes:
        return times_since("1970-01-01", values * 86_400.0)
    if "POSIXct" in classes:
        return _in_zone(values, _zone(vector, name))
    if classes & {"hms", "ITime", "Period"}:
        # lubridate's Period keeps all but its seconds in attributes.
        larger = (np.dot(attribute(vector, unit) or 0, n) for unit, n in _SECONDS_IN.items())
        return durations(values + sum(larger))
    # Before version 2, haven called its class "labelled", as Hmisc does one that has no codes.
    if "haven_labelled" in classes or ("labelled" in classes and "labels" in vector.attributes):
        return _labelled(values, vector, value_labels)
    return values


def r_values(vector: RObject) -> Any:
    """The values without regard to their class, with NA as pandas writes it."""
    vector = _expanded(vector)
    values = vector.values
    if vector.kind == "character":
        if bytes in set(map(type, values)):
            example = next(value for value in values if isinstance(value, bytes))
            raise DataError(
                f"The text {example[:40]!r} is not in the encoding that the R file gives for it. "
                'Name the right one, as with read_data(..., encoding="cp1252").'
            )
        return np.array(values, dtype=object)
    if vector.kind == "double":
        # R's NA is a signalling NaN, which makes numpy warn in arithmetic.
        return np.where(np.isnan(values), np.nan, values)
    if vector.kind in ("integer", "logical"):
        is_missing = values == INTEGER_NA
        if vector.kind == "logical":
            truths = values != 0
            return pd.arrays.BooleanArray(truths, is_missing) if is_missing.any() else truths
        return np.where(is_missing, np.nan, values) if is_missing.any() else values.astype(np.int64)
    if vector.kind == "list":
        return np.fromiter(map(r_values, values), dtype=object, count=len(values))
    return values if vector.kind in ("complex", "raw") else np.empty(0)


def attribute(vector: RObject, name: str) -> list[Any]:
    """The values of an attribute; none if it is absent."""
    return list(r_values(vector.attributes[name]).tolist()) if name in vector.attributes else []


def saved_contrast(vector: RObject) -> dict[str, Any] | None:
    """What ``contrasts(x) <-`` put on a factor: the name of a scheme, or a matrix by columns."""
    saved, levels = vector.attributes.get("contrasts"), attribute(vector, "levels")
    values = attribute(vector, "contrasts")
    if saved is None or not levels or not values:
        return None
    if isinstance(values[0], str):
        return {"levels": _level_names(levels), "scheme": values[0]}
    dimnames = saved.attributes.get("dimnames")
    return {
        "levels": _level_names(levels),
        "columns": np.reshape(values, (-1, len(levels))).tolist(),
        "names": r_values(dimnames.values[1]).tolist() if dimnames else [],
    }


def _expanded(vector: RObject) -> RObject:
    """A vector in one of R's compact forms, written out."""
    state = vector.values
    if vector.kind in ("compact_intseq", "compact_realseq"):
        length, start, step = state.values
        if length > _LONGEST_SEQUENCE:
            raise ValueError(f"it has a sequence of more than {_LONGEST_SEQUENCE:,} numbers")
        kind = "integer" if vector.kind == "compact_intseq" else "double"
        return RObject(kind, start + step * np.arange(int(length)))
    if vector.kind.startswith("wrap_"):
        return _expanded(state.values[0])
    if vector.kind == "deferred_string":
        numbers, penalty = _expanded(state.values[0]), int(r_values(state.values[1])[0])
        if numbers.kind == "integer":
            text = [None if n == INTEGER_NA else str(int(n)) for n in numbers.values.tolist()]
        else:
            is_na = np.isnan(numbers.values) & (numbers.values.view(np.uint64) % 2**32 == NA_BITS)
            pairs = zip(is_na, numbers.values.tolist(), strict=True)
            text = [None if na else number_literal(number, penalty) for na, number in pairs]
        return RObject("character", text)
    return vector


def _factor(positions: Any, levels: list[str | None], ordered: bool) -> pd.Categorical:
    level_codes, names = pd.factorize(pd.Index(_level_names(levels)))
    codes = np.append(-1, level_codes)[np.nan_to_num(positions).astype(np.intp)]
    return pd.Categorical.from_codes(codes, names, ordered=ordered)


def _level_names(levels: list[str | None]) -> list[str]:
    """The level that addNA() makes is called NA, as in the name of R's coefficient."""
    for_missing = "<NA>" if "NA" in levels else "NA"
    return [for_missing if level is None else level for level in levels]


def _labelled(values: Any, vector: RObject, value_labels: bool) -> Any:
    labels = vector.attributes.get("labels")
    names = attribute(labels, "names") if labels and value_labels else []
    missing = [(code, code) for code in attribute(vector, "na_values")]
    if bounds := attribute(vector, "na_range"):
        missing.append((bounds[0], bounds[1]))
    by_code = dict(zip(attribute(vector, "labels"), names, strict=False))
    return labelled_column(pd.Series(values), by_code, missing).array


def _zone(vector: RObject, name: str) -> zoneinfo.ZoneInfo | None:
    """The column's time zone, if it names one. If not, R shows it in the computer's own."""
    key = next(iter(attribute(vector, "tzone")), "")
    try:
        return zoneinfo.ZoneInfo(key) if key else None
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        warn(f"Column {name!r} has the unknown time zone {key!r}, so its times are read in UTC.")
        return zoneinfo.ZoneInfo("UTC")


def _in_zone(seconds: Any, zone: zoneinfo.ZoneInfo | None) -> pd.DatetimeIndex:
    if zone is not None:
        return times_since("1970-01-01", seconds).tz_localize("UTC").tz_convert(zone)
    # Clocks change on a quarter of an hour. Windows knows them only from 1970 to 3000.
    known = np.clip(np.nan_to_num(seconds), 86_400 if os.name == "nt" else -3e10, 3e10)
    positions, quarters = pd.factorize(known // 900)
    offsets = np.array([time.localtime(900 * quarter).tm_gmtoff for quarter in quarters])
    return times_since("1970-01-01", seconds + offsets[positions])


def _from_clock_fields(vector: RObject, name: str) -> pd.DatetimeIndex:
    """A POSIXlt, whose fields may be of unequal length, and out of their usual range."""
    given = dict(zip(attribute(vector, "names"), map(r_values, vector.values), strict=True))
    n_rows = max(map(len, given.values()))
    part = {field: np.resize(values, n_rows) for field, values in given.items()}
    months = (part["year"] - 70) * 12 + part["mon"]
    first_days = np.nan_to_num(months).astype(np.int64).astype("M8[M]").astype("M8[D]")
    days = np.where(np.isnan(months), np.nan, first_days.astype(np.int64)) + part["mday"] - 1
    seconds = days * 86_400 + part["hour"] * 3600 + part["min"] * 60 + part["sec"]
    clock = times_since("1970-01-01", seconds)
    is_summer = part["isdst"] > 0
    return clock.tz_localize(_zone(vector, name), ambiguous=is_summer, nonexistent="shift_forward")
