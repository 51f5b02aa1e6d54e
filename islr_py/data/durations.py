"""Durations and times of day, as pandas, Python and spreadsheets write them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

_DURATION = re.compile(
    r"(?:(?P<days>-?\d{1,5}) days?,? \+?|(?P<minus>-))?"
    r"(?P<hours>\d{1,5}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d{1,9})?))?"
    r"(?:\s?(?P<half>[ap])m)?",
    re.IGNORECASE,
)
# pandas leaves out the clock if every duration is a whole number of days.
_WHOLE_DAYS = re.compile(r"(-?\d{1,5}) days")
_TWO_FIELDS = re.compile(r"\d\d?:[0-5]\d")
_DATE_CODE = re.compile(r"%[^HIMSfpXzZ]")
_SECOND = 10**9
_DAY = 86_400 * _SECOND
# Up to so many different values could well be the labels of groups.
_MOST_GROUPS = 10
_SEVERAL = 5


def looks_like_duration(text: str) -> bool:
    """Whether the text is a duration or a time of day, such as 1:30:00, with one meaning."""
    return ":" in text and _nanoseconds(text.strip()) is not None


def read_durations(texts: Sequence[str]) -> pd.TimedeltaIndex | None:
    """The texts as durations, or None unless all are. A time of day counts from midnight."""
    lengths = []
    for text in texts:
        length = _nanoseconds(text)
        if length is None or abs(length) >= 2**63:
            return None
        lengths.append(length)
    return pd.TimedeltaIndex(np.array(lengths, "m8[ns]"))


def _nanoseconds(text: str) -> int | None:
    if days := _WHOLE_DAYS.fullmatch(text):
        return int(days[1]) * _DAY
    match = _DURATION.fullmatch(text)
    # 1:30 could be hours and minutes, minutes and seconds, or a ratio.
    if match is None or not (match["seconds"] or match["half"]):
        return None
    hours = int(match["hours"])
    if match["half"]:
        if hours > 12:
            return None
        hours = hours % 12 + (12 if match["half"] in "pP" else 0)
    seconds = round(float((match["seconds"] or "0").replace(",", ".")) * _SECOND)
    clock = (hours * 60 + int(match["minutes"])) * 60 * _SECOND + seconds
    return int(match["days"] or 0) * _DAY + (-clock if match["minus"] else clock)


def is_clock_format(date_format: str) -> bool:
    """Whether the format has only a time of day, as "%H:%M" does."""
    return _DATE_CODE.search(date_format) is None


def duration_notes(texts: Sequence[str], name: str) -> list[str]:
    """A note if a column with these distinct values could be either labels or durations."""
    if len(texts) >= _SEVERAL and all(map(_TWO_FIELDS.fullmatch, texts)):
        return [
            f"Column {name!r} stays text, because {texts[0]!r} could be hours and minutes or "
            'minutes and seconds. If it holds times, say which with read_data(..., date_format="'
            '%H:%M") or date_format="%M:%S".'
        ]
    could_be_labels = len(texts) <= _MOST_GROUPS and "1 days" not in texts
    if could_be_labels and all(map(_WHOLE_DAYS.fullmatch, texts)):
        return [
            f"Column {name!r} has values such as {texts[0]!r}, so it is read as durations and "
            "gets one slope per day. If they are groups, use factor() in the formula."
        ]
    return []
