"""Dates and their offsets from UTC as people write them, read where one meaning is possible."""

import datetime
import re
import zoneinfo
from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from islr_py.data.grid import Cells
from islr_py.errors import DataError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:T|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]m)?(?: ?(?:Z|UTC|GMT|[-+][\d:]+))?)?"
_CLEAR_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_WEEKDAY}"
    rf"(?:{_DAY}[-/ ]?{_MONTH}|{_MONTH}[-/ ]{_DAY}),?[-/ ]?\d{{4}}){_TIME}",
    re.IGNORECASE,
)
# Three fields whose order, or century, the text does not state.
_SHORT_DATE = re.compile(
    rf"(\d\d?)([-/. ])(\d\d?|{_MONTH})\2(\d{{4}}|\d\d)({_TIME})", re.IGNORECASE
)
_MONTH_OF_YEAR = re.compile(
    rf"\d{{4}}[-/](?:0[1-9]|1[0-2])|{_MONTH}[- ](?:\d\d){{1,2}}|\d\d?/\d{{4}}", re.IGNORECASE
)
_ISO = r"^[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?$"
_OFFSET = re.compile(r":\d\d(?:\.\d+)?(?:\s?[ap]m)? ?[-+]\d", re.IGNORECASE)
_IN_UTC = ("Z", "UTC", "GMT")
_MONTH_NAME = re.compile(_MONTH, re.IGNORECASE)
# R reads two-digit years up to 68 as this century's, which would put a birth in 1955 in 2055.
_DOUBTFUL_YEARS = range(40, 69)
# Many zones share their offsets. Of those that fit, one of these is the least surprising.
_BEST_KNOWN = (
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney", "Pacific/Auckland"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
)


def looks_like_date(text: str) -> bool:
    """Whether a person would take the text for a date, or for a month of some year."""
    text = text.strip()
    return any(form.fullmatch(text) for form in (_CLEAR_DATE, _SHORT_DATE, _MONTH_OF_YEAR))


def is_date_format(date_format: object) -> bool:
    """Whether the value is a format that strptime knows."""
    if not isinstance(date_format, str) or "%" not in date_format:
        return False
    try:
        dates_in_format([""], date_format)
    except (ValueError, re.error):
        return False
    return True


def dates_in_format(texts: Sequence[str], date_format: str) -> pd.DatetimeIndex | None:
    """The texts as dates in UTC, or None unless all fit the format."""
    dates = _parsed(texts, date_format)
    return None if dates.hasnans else dates


def check_agreement(
    texts: Sequence[str], found: pd.DatetimeIndex, date_format: str, name: str
) -> None:
    """Refuse dates found without the user's format, if it gives some of them another meaning.

    One mistyped 13/02 would otherwise swap the day and month in all the rest of its column.
    """
    stated = _parsed(texts, date_format)
    if (stated.notna() & (stated != found)).any():
        raise DataError(
            f'In column {name!r}, date_format="{date_format}" fits some dates but not '
            f"{texts[int(stated.isna().argmax())]!r}. Correct that date, or the format."
        )


def _parsed(texts: Sequence[str], date_format: str) -> pd.DatetimeIndex:
    dates = pd.to_datetime(list(texts), format=date_format, errors="coerce", utc=True)
    return dates.tz_convert(None)


def with_written_zone(
    texts: Sequence[str], instants: pd.DatetimeIndex, date_format: str | None, name: str
) -> tuple[pd.DatetimeIndex, list[str]]:
    """The texts' instants, found in UTC, in the zone that they were written in; and any note."""
    if all(text.endswith(_IN_UTC) for text in texts):
        return instants.tz_localize("UTC"), []
    if date_format is not None and "%z" in date_format.lower():
        times = [pd.to_datetime(text, format=date_format) for text in texts]
    elif date_format is None and any(map(_OFFSET.search, texts)):
        times = list(map(pd.Timestamp, texts))
    else:
        return instants, []
    offsets = pd.TimedeltaIndex([time.utcoffset() for time in times])
    if offsets.hasnans:
        return pd.DatetimeIndex([time.tz_localize(None) for time in times]), [
            f"Only some times in column {name!r} have an offset from UTC. Each keeps the date and "
            "time on its own clock, so the time between two rows can be out by some hours. Where "
            "that matters, give each its offset."
        ]
    if (local := in_own_zone(instants, offsets)) is not None:
        return local, []
    return instants.tz_localize("UTC"), [
        f"The times in column {name!r} are not all from one time zone. Each keeps its instant, and "
        "its date, weekday and hour are read in UTC. For another zone, use .dt.tz_convert()."
    ]


def iso_dates(cells: Cells) -> pd.DatetimeIndex | None:
    """The cells as dates, if all are like 2024-01-31 or 2024-01-31T09:30:00, with or without Z.

    They are what ``read_dates`` and ``with_written_zone`` give, without any Python for each.
    """
    if not re.match(_ISO, first := cells[0].as_py()):
        return None
    if pc.match_substring_regex(cells, _ISO).false_count:
        return None
    kind = pa.timestamp(_parsed([first], "mixed").unit, "UTC" if first.endswith("Z") else None)
    try:
        dates = pd.DatetimeIndex(cells.cast(kind).to_numpy())
    except pa.ArrowInvalid:
        return None
    return dates.tz_localize(kind.tz)


def read_dates(texts: Sequence[str], name: str) -> pd.DatetimeIndex | None:
    """The texts as dates in UTC, or None unless all are. Two possible meanings are an error."""
    short = {}
    for text in texts:
        if match := _SHORT_DATE.fullmatch(text):
            short[text] = match
        elif not _CLEAR_DATE.fullmatch(text):
            return None
    if not short:
        return dates_in_format(texts, "mixed")
    example = next(iter(short.values()))
    readings = {}
    for order in _possible_orders(example):
        spelt_out = [_year_first(short[text], order) if text in short else text for text in texts]
        if (dates := dates_in_format(spelt_out, "mixed")) is not None:
            readings[order] = dates
    if not readings:
        return None
    order, dates = next(iter(readings.items()))
    if not all(dates.equals(other) for other in readings.values()):
        options = " or ".join(f'date_format="{_format(example, order)}"' for order in readings)
        raise DataError(
            f"The dates in column {name!r}, such as {example[0]!r}, could have the day, month "
            f"and year in more than one order. Say which with read_data(..., {options})."
        )
    _check_centuries(list(short.values()), order, name)
    return dates


def _possible_orders(date: re.Match[str]) -> list[str]:
    if date[2] == "." or _MONTH_NAME.fullmatch(date[3]):
        return ["dmy"]
    return ["dmy", "mdy"] if len(date[4]) == 4 else ["dmy", "mdy", "ymd"]


def _fields(date: re.Match[str], order: str) -> dict[str, str]:
    return dict(zip(order, date.group(1, 3, 4), strict=True))


def _year_first(date: re.Match[str], order: str) -> str:
    """The date as year-month-day, or nothing if it cannot be in this order."""
    fields = _fields(date, order)
    year, month, day = fields["y"], fields["m"], fields["d"]
    # 1.2.10 is a version number, and 1 2 10 a list.
    is_code = date[2] in ". " and month.isdigit() and len(day + month + year) < 6
    if is_code or len(year) == 1 or not day.isdigit() or (month.isdigit() and int(month) > 12):
        return ""
    if len(year) == 2:
        year = ("20" if int(year) < _DOUBTFUL_YEARS.stop else "19") + year
    return f"{year}-{month.zfill(2)}-{day.zfill(2)}{date[5]}"


def _format(date: re.Match[str], order: str) -> str:
    """The strptime format of the date in the given order."""
    year = "%Y" if len(date[4]) == 4 else "%y"
    codes = {"d": "%d", "m": "%m" if date[3].isdigit() else "%b", "y": year}
    time = ":".join(["%H", "%M", "%S"][: re.split("[-+]", date[5])[0].count(":") + 1])
    if date[5].lower().endswith("m"):
        time = time.replace("%H", "%I") + " %p"
    if _OFFSET.search(date[5]):
        time += " %z" if re.search(" [-+]", date[5]) else "%z"
    return date[2].join(codes[field] for field in order) + (f" {time}" if date[5] else "")


def _check_centuries(dates: list[re.Match[str]], order: str, name: str) -> None:
    for date in dates:
        year = _fields(date, order)["y"]
        if int(year) in _DOUBTFUL_YEARS:
            raise DataError(
                f"The date {date[0]!r} in column {name!r} could be in 19{year} or 20{year}. "
                f"Write the years in full, or accept 20{year} with "
                f'read_data(..., date_format="{_format(date, order)}").'
            )


def in_own_zone(instants: pd.DatetimeIndex, offsets: pd.TimedeltaIndex) -> pd.DatetimeIndex | None:
    """The instants, given in UTC, in a zone that has the written offset at each one of them.

    Any such zone keeps both the time between rows and each row's own clock and calendar, so it
    does not matter which is found. None if there is no such zone.
    """
    in_utc, clocks = instants.tz_localize("UTC"), instants + offsets
    if offsets.nunique() == 1:
        return in_utc.tz_convert(datetime.timezone(offsets[0].to_pytimedelta()))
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
