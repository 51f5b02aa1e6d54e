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
# How pandas, polars and R save a column of durations or times. 9:00 AM is as likely a label.
_SAVED = re.compile(r"-?\d+ days|(?:-?\d+ days?,? \+?|-?\d)\d+:\d\d:\d\d(?:[.,]\d+)?")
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


def saved_durations(
    texts: Sequence[str], name: str, typed: set[str] | None, notes: list[str]
) -> pd.TimedeltaIndex | None:
    """A column's distinct texts as durations, if it was saved as such. Doubts go in ``notes``.

    A workbook knows: ``typed`` has the texts of its cells that hold times.
    """
    is_saved = all(map(_SAVED.fullmatch, texts)) if typed is None else typed.issuperset(texts)
    lengths = read_durations(texts) if is_saved else None
    if lengths is not None and typed is None and len(texts) <= _MOST_GROUPS:
        notes.append(
            f"Column {name!r} has values such as {texts[0]!r}, so it is read as durations, which "
            "get one slope per day. If they are groups, use factor() in the formula."
        )
    are_clocks = (_TWO_FIELDS.fullmatch(text) or looks_like_duration(text) for text in texts)
    if lengths is None and len(texts) >= _SEVERAL and all(are_clocks):
        notes.append(
            f"Column {name!r} stays text, because values such as {texts[0]!r} could be labels. "
            'If they are times, give their format, as in read_data(..., date_format="%H:%M"), '
            '"%M:%S", "%H:%M:%S" or "%I:%M %p".'
        )
    return lengths
