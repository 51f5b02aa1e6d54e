"""Times and durations from the counts of seconds that other programs store."""

from typing import Any

import numpy as np
import pandas as pd

_MOST_SECONDS = 9e12


def durations(seconds: Any) -> pd.TimedeltaIndex:
    """To the microsecond. What is infinite, or beyond 280,000 years, is missing."""
    seconds = np.asarray(seconds, dtype=np.float64)
    is_present = np.abs(seconds) < _MOST_SECONDS
    # Apart, because a count of microseconds since 1582 is too long for a float.
    fraction, whole = np.modf(np.where(is_present, seconds, 0))
    ticks = whole.astype(np.int64) * 10**6 + np.round(fraction * 1e6).astype(np.int64)
    return pd.TimedeltaIndex(np.where(is_present, ticks.view("m8[us]"), np.timedelta64("NaT")))


def times_since(origin: str, seconds: Any) -> pd.DatetimeIndex:
    """The times that many seconds after the midnight that begins the date ``origin``."""
    return pd.DatetimeIndex(np.datetime64(origin, "us") + durations(seconds).to_numpy())
