"""Times written with an offset from UTC, such as +01:00, which is all that text keeps of a zone."""

import datetime
import zoneinfo
from collections.abc import Iterator

import pandas as pd

# Many zones share their offsets. Of those that fit, one of these is the least surprising.
_BEST_KNOWN = (
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney", "Pacific/Auckland"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
)


def in_own_zone(instants: pd.DatetimeIndex, offsets: pd.TimedeltaIndex) -> pd.DatetimeIndex | None:
    """The instants, given in UTC, in a zone that has the written offset at each one of them.

    Any such zone keeps both the time between rows and each row's own clock and calendar, so it
    does not matter which is found. None if there is no such zone.
    """
    if offsets.hasnans:
        return None
    in_utc, clocks = instants.tz_localize("UTC"), instants + offsets
    if offsets.nunique() == 1:
        offset = offsets[0].to_pytimedelta()
        return in_utc.tz_convert(datetime.timezone(offset)) if offset else instants
    examples = list(zip(in_utc[~offsets.duplicated()], offsets.unique(), strict=True))
    for zone in _zones():
        if all(time.astimezone(zone).utcoffset() == offset for time, offset in examples):
            local = in_utc.tz_convert(zone)
            if (local.tz_localize(None) == clocks).all():
                return local
    return None


def _zones() -> Iterator[zoneinfo.ZoneInfo]:
    names = {name for name in zoneinfo.available_timezones() if "/" in name}
    for name in [*filter(names.__contains__, _BEST_KNOWN), *sorted(names)]:
        yield zoneinfo.ZoneInfo(name)
