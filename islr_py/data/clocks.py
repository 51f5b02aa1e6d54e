"""Times held as counts of days or seconds, and what the clocks of a time zone show then."""

from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.arrays import Floats

SECONDS_A_DAY = 86_400
# About 1,900 years either side of 1970, within what strftime can write.
FURTHEST_DAY = 700_000
_MILLISECONDS_A_DAY = SECONDS_A_DAY * 1000
_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")
_MOST_SECONDS = 9e12


def in_days(times: NDArray[Any]) -> Floats:
    """NumPy's durations in days, or its dates in days since 1970."""
    return np.asarray((times if times.dtype.kind == "m" else times - _EPOCH) / _DAY)


def snapped(days: Floats) -> Floats:
    """Days without the rounding error of their arithmetic, so that equal times compare equal."""
    milliseconds = days * _MILLISECONDS_A_DAY
    whole = np.rint(milliseconds)
    with np.errstate(invalid="ignore"):
        return np.where(np.abs(milliseconds - whole) < 9e-4, whole / _MILLISECONDS_A_DAY, days)


def timestamps(days: Floats, zone: tzinfo | None = None) -> pd.DatetimeIndex:
    """Days since 1970 as pandas' times, to the microsecond. NaT beyond ``FURTHEST_DAY``."""
    milliseconds = np.where(np.abs(days) <= FURTHEST_DAY, days, np.nan) * _MILLISECONDS_A_DAY
    whole = np.rint(milliseconds)
    rest = (milliseconds - whole) * 1000
    # Far from 1970, a float's last digit is worth more than a microsecond.
    rest[np.abs(rest) < 1000 * np.spacing(np.abs(milliseconds)) * 2] = 0
    times = pd.DatetimeIndex(whole.astype("M8[ms]") + np.rint(rest).astype("m8[us]"))
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def to_clock(days: Floats, zone: tzinfo | None) -> Floats:
    """Instants, as the days since 1970 that the zone's calendar and clock show."""
    if zone is None:
        return days
    shown = in_days(timestamps(days.ravel(), zone).tz_localize(None).to_numpy())
    return np.where(np.isnan(shown), days.ravel(), shown).reshape(days.shape)


def from_clock(days: Floats, zone: tzinfo | None) -> Floats:
    """The instants at which the zone's clocks first reach these readings."""
    if zone is None:
        return days
    first = np.ones(days.size, dtype=bool)
    times = timestamps(days.ravel()).tz_localize(zone, ambiguous=first, nonexistent="shift_forward")
    instants = in_days(times.tz_convert(None).to_numpy())
    return np.where(np.isnan(instants), days.ravel(), instants).reshape(days.shape)


def time_labels(times: pd.DatetimeIndex) -> list[str]:
    """Times as R labels them: on their own clock, without a midnight or trailing zeros."""
    texts = np.datetime_as_string(times.tz_localize(None).to_numpy(), "us").tolist()
    return [t.rstrip("0").rstrip(".").replace("T", " ").removesuffix(" 00:00:00") for t in texts]


def durations(seconds: Any) -> pd.TimedeltaIndex:
    """To the microsecond. What is infinite, or beyond 280,000 years, is missing."""
    seconds = np.asarray(seconds, dtype=np.float64)
    is_present = np.abs(seconds) < _MOST_SECONDS
    # Apart, because a count of microseconds since 1582 is too long for a float.
    fraction, whole = np.modf(np.where(is_present, seconds, 0))
    ticks = whole.astype(np.int64) * 10**6 + np.round(fraction * 1e6).astype(np.int64)
    missing = np.timedelta64("NaT", "us")
    return pd.TimedeltaIndex(np.where(is_present, ticks.view("m8[us]"), missing))


def times_since(origin: str, seconds: Any) -> pd.DatetimeIndex:
    """The times that many seconds after the midnight that begins the date ``origin``."""
    return pd.DatetimeIndex(np.datetime64(origin, "us") + durations(seconds).to_numpy())
