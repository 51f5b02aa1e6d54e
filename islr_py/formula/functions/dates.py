"""Dates and times, which are held as days since 1970: reading them, and their parts as text."""

import re
import zoneinfo
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.data import clocks
from islr_py.data.vectors import Factor, Numeric, Vector, is_date
from islr_py.errors import DataError, listing
from islr_py.formula.values import Site, as_text, from_python, numbers, recycled, scalar

_SECONDS_IN = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_CLOCK_TIME = re.compile(r"[0-9]{1,2}:[0-5][0-9](:[0-5][0-9](\.[0-9]{1,6})?)?")
_UTC_OFFSET = re.compile(r"(?<=\d)([T ][\d:.]+) ?(?:Z|[+-]\d\d(?::?\d\d)?)\s*$")


def in_zone(x: Vector, zone: tzinfo | None) -> Numeric:
    """Dates, or text such as 2024-01-31 09:30, as times of this zone.

    A time that has a zone or an offset keeps its instant, and any other its clock reading.
    Without ``zone``, every time keeps its clock reading.
    """
    if isinstance(x, Factor):
        readings = [_UTC_OFFSET.sub(r"\1", label) for label in x.labels]
        days = clocks.from_clock(_parsed(readings), zone)
        if zone is not None:
            has_offset = [a != b for a, b in zip(readings, x.labels, strict=True)]
            days[has_offset] = _parsed(np.array(x.labels)[has_offset].tolist())
        has_time = zone is not None or bool((days % 1).any())
        return Numeric(np.append(days, np.nan)[x.codes], "date", zone=zone, has_time=has_time)
    if zone is None:
        return replace(x, values=clocks.to_clock(x.values, x.zone), zone=None)
    values = clocks.from_clock(x.values, zone) if x.zone is None else x.values
    return replace(x, values=values, zone=zone, has_time=True)


def _parsed(texts: list[str]) -> Floats:
    parsed = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    if parsed.hasnans:
        unreadable = np.array(texts)[parsed.isna()]
        raise DataError(f"{listing(unreadable)} is not a date written as 2024-01-31.")
    return clocks.in_days(parsed.tz_convert(None).to_numpy())


def on_one_clock(vectors: Sequence[Vector]) -> list[Vector]:
    """If there are dates among the vectors, those and any text as times of the first zone.

    Beside a duration or a time of day, text such as 09:30 is one too.
    """
    if any(isinstance(vector, Numeric) and vector.is_duration for vector in vectors):
        vectors = list(map(_clock_text_in_days, vectors))
    dates = [vector for vector in vectors if is_date(vector)]
    zone = next((date.zone for date in dates if date.zone is not None), None)
    if not dates:
        return list(vectors)
    return [in_zone(x, zone) if is_date(x) or isinstance(x, Factor) else x for x in vectors]


def _clock_text_in_days(x: Vector) -> Vector:
    if isinstance(x, Numeric) or not all(map(_CLOCK_TIME.fullmatch, x.labels)):
        return x
    texts = [label if label.count(":") == 2 else f"{label}:00" for label in x.labels]
    days = clocks.in_days(pd.to_timedelta(texts).to_numpy())
    return Numeric(np.append(days, np.nan)[x.codes], is_duration=True)


def _zone_named(tz: Vector | None) -> tzinfo | None:
    name = str(scalar(tz, "tz", ""))
    try:
        return zoneinfo.ZoneInfo(name) if name else None
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise DataError(f'{name!r} is not a time zone, such as "Europe/Berlin".') from None


def _as_date(x: Vector, *, tz: Vector | None = None) -> Numeric:
    """The day on the calendar of ``tz``, or else of the time's own zone."""
    times = in_zone(x, _zone_named(tz)) if isinstance(x, Factor) or is_date(x) else x
    assert isinstance(times, Numeric)
    return Numeric(np.floor(clocks.to_clock(times.values, times.zone)), "date")


def _as_time(x: Vector, tz: Vector | None = None) -> Numeric:
    if isinstance(x, Numeric) and x.kind != "date":
        raise DataError("it needs dates, or text such as 2024-01-31 09:30.")
    zone = _zone_named(tz) or (x.zone if isinstance(x, Numeric) else None)
    return replace(in_zone(x, zone), has_time=True)


def _seconds_in(units: Vector) -> int:
    return _SECONDS_IN[one_of("units", scalar(units, "units"), _SECONDS_IN)]


def _as_difftime(tim: Vector, *, units: Vector | None = None) -> Numeric:
    if units is None:
        raise DataError(f"it needs units=, one of {listing(_SECONDS_IN)}.")
    return Numeric(numbers(tim) * _seconds_in(units) / clocks.SECONDS_A_DAY, is_duration=True)


def _difftime(time1: Vector, time2: Vector, *, units: Vector | None = None) -> Numeric:
    """time1 - time2, in days unless ``units`` says otherwise."""
    times = on_one_clock([time1, time2])
    if not all(map(is_date, times)):
        raise DataError("it needs two dates. Convert text with as.Date().")
    days = clocks.snapped(np.subtract(*recycled(*map(numbers, times))))
    if units is None or _seconds_in(units) == clocks.SECONDS_A_DAY:
        return Numeric(days, is_duration=True)
    return Numeric(np.round(days * clocks.SECONDS_A_DAY, 6) / _seconds_in(units))


def moments(x: Vector) -> pd.DatetimeIndex:
    """Dates as pandas holds them, in their own zone."""
    if not is_date(x):
        raise DataError("it needs dates. Convert the column with as.Date().")
    if (np.abs(x.values) > clocks.FURTHEST_DAY).any():
        raise DataError("a date is too far from the present to be written.")
    return clocks.timestamps(x.values, x.zone)


def _written(write: Callable[[pd.DatetimeIndex], pd.Index], x: Vector) -> Factor:
    codes, distinct = moments(x).factorize()
    text = as_text(from_python(write(pd.DatetimeIndex(distinct)), "it"))
    return Factor(np.append(text.codes, -1)[codes], text.levels, is_text=True)


def _format(
    site: Site, x: Vector, format: Vector | None = None, tz: Vector | None = None
) -> Factor:
    times = _as_time(x, tz) if tz is not None and is_date(x) else x

    def usual_pattern() -> str:
        if not (is_date(times) and times.has_time):
            return "%Y-%m-%d"
        is_past_midnight = clocks.to_clock(times.values, times.zone) % 1 > 0
        return "%Y-%m-%d %H:%M:%S" if is_past_midnight.any() else "%Y-%m-%d"

    pattern = site.learn(usual_pattern) if format is None else str(scalar(format, "format"))
    return _written(lambda dates: dates.strftime(pattern), times)


def _quarter_names(dates: pd.DatetimeIndex) -> pd.Index:
    return pd.Index([f"Q{quarter}" for quarter in dates.quarter])


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "as.Date": _as_date,
    "as.POSIXct": _as_time,
    "as.difftime": _as_difftime,
    "difftime": _difftime,
    "format": _format,
    "months": partial(_written, pd.DatetimeIndex.month_name),
    "quarters": partial(_written, _quarter_names),
    "weekdays": partial(_written, pd.DatetimeIndex.day_name),
}
