"""Telling labels from text that should have been numbers or dates.

R makes a dummy for each distinct text, so one "?" in a column of horsepowers gives a model with
93 coefficients and no complaint. Yet "1", "2", "3+" is a sound factor. The difference lies in how
many values there are, how often they repeat, and what else is mixed in.
"""

import re
import unicodedata
from collections import Counter
from itertools import filterfalse

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.data.dates import looks_like_date
from islr_py.data.durations import looks_like_duration
from islr_py.data.numerals import MISSING_NUMBER, is_plain_number, looks_like_number
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, listing

MAX_LABELS = 200_000
_LABELS_EXAMINED = 2_000
_MOST_CLASHES_SHOWN = 3
_SEVERAL = 5
_MANY = 11
# Whole numerals up to this many may well be codes: hours, or days of the month.
_MOST_CODES = 31
_RARE_SHARE = 0.02
_DUMMIES = ", and would get a dummy for each."
_IF_LABELS = "If the values are labels, use factor() in the formula."
_WITH_UNIT = re.compile(r"\s*[-+]?\d[\d.,]*\s*([^\d\s.,+-][^\d]{0,7})")


class TextError(DataError):
    """Text that should be numbers or dates. ``fault`` says so without speaking of formulas."""

    def __init__(self, message: str, fault: str = "") -> None:
        super().__init__(message)
        self.fault = fault


def check_text(codes: Ints, distinct: pd.Index, name: str) -> None:
    """Refuse text that would give a dummy for each number, date or row.

    ``codes`` are each row's position in ``distinct``, or -1.
    """
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    rows = dict(zip(distinct[:_LABELS_EXAMINED].tolist(), counts.tolist(), strict=False))
    labels = [label for label in rows if label.strip().casefold() not in MISSING_NUMBER]
    for kind, looks_like in (("dates", looks_like_date), ("durations", looks_like_duration)):
        times = list(filter(looks_like, labels))
        if 2 * len(times) > len(labels) and (len(times) >= _MANY or _seldom_repeat(times, rows)):
            raise _times_error(kind, times, rows, name)
    numbers = _numbers_among(labels)
    if 2 * len(numbers) > len(labels) and _are_measurements(numbers, rows):
        raise _numbers_error(distinct[:MAX_LABELS].tolist(), name)
    if len(distinct) > MAX_LABELS:
        raise DataError(
            f"Column {name!r} has {len(distinct):,} different texts, and the limit is "
            f"{MAX_LABELS:,}. If it identifies the rows, leave it out or make it the index."
        )


def level_notes(factor: Factor, name: str, *, in_formula: bool = True) -> list[str]:
    """Notes on levels that are probably not meant, such as "Yes" beside "yes "."""
    spellings: dict[str, list[str]] = {}
    for label in factor.labels:
        spellings.setdefault(_gist(label), []).append(label)
    clashes = [listing(labels) for labels in spellings.values() if len(labels) > 1]
    notes, n = [], len(factor.labels)
    # Text that passed for codes could as well be a measurement.
    if in_formula and factor.is_text and n >= _MANY and all(map(is_plain_number, factor.labels)):
        notes.append(
            f"{name!r} holds numbers stored as text, so it is a factor with {n:,} levels. "
            "Convert it with pd.to_numeric() for one slope, or use factor() to keep the levels."
        )
    if clashes:
        notes.append(
            f"{name!r} has levels that differ only in case or spacing, or the like: "
            f"{'; '.join(clashes[:_MOST_CLASHES_SHOWN])}. They count as different groups. "
            "If they mean the same, tidy the column with .str.strip().str.lower()."
        )
    return notes


def _gist(label: str) -> str:
    """The label without its case, spaces, width of letters or final full stop."""
    return "".join(unicodedata.normalize("NFKC", label).split()).casefold().removesuffix(".")


def _numbers_among(labels: list[str]) -> list[str]:
    """The labels that are numbers, however dressed: 1,234, 12%, $5, or with the usual unit."""
    units = {label: match[1] for label in labels if (match := _WITH_UNIT.fullmatch(label))}
    usual = [unit for unit, _ in Counter(units.values()).most_common(1)]
    return [label for label in labels if looks_like_number(label) or units.get(label) in usual]


def _seldom_repeat(labels: list[str], rows: dict[str, int]) -> bool:
    return len(labels) >= _SEVERAL and 2 * len(labels) > sum(rows[label] for label in labels)


def _are_measurements(numbers: list[str], rows: dict[str, int]) -> bool:
    others = rows.keys() - numbers
    if len(numbers) > _MOST_CODES or _seldom_repeat(numbers, rows):
        return True
    if len(numbers) >= _MANY and not all(label.strip().isdigit() for label in numbers):
        return True
    # A label with a digit, such as "3+" or "5more", closes a scale. A word does not.
    words = [label for label in others if not any(map(str.isdigit, label))]
    if not words or not all(map(looks_like_number, numbers)):
        return len(numbers) >= _MANY and len(others) > 1
    if all(word.strip().casefold() in MISSING_NUMBER for word in others):
        return len(numbers) > 1
    are_rare = sum(rows[word] for word in words) <= _RARE_SHARE * sum(rows.values())
    return len(numbers) >= (_SEVERAL if are_rare else _MANY)


def _numbers_error(labels: list[str], name: str) -> TextError:
    faults = sorted(filterfalse(is_plain_number, labels), key=looks_like_number)
    if not faults:
        found = f"Column {name!r} holds numbers stored as text, such as {listing(labels[:3])}"
        fix = "Convert it with pd.to_numeric()."
        return TextError(f"{found}{_DUMMIES} {fix} {_IF_LABELS}", f"{found}. {fix}")
    if any(character.isdigit() for fault in faults for character in fault):
        fix = "Rewrite those values as plain numbers, then convert it with pd.to_numeric()."
    else:
        fix = (
            'If they mean "missing", convert it with pd.to_numeric(..., errors="coerce"), '
            "or name them in read_data(..., na=[...])."
        )
    fault = f"Column {name!r} looks numeric, but is text because of {listing(faults)}. {fix}"
    return TextError(f"{fault} {_IF_LABELS}", fault)


def _times_error(kind: str, times: list[str], rows: dict[str, int], name: str) -> TextError:
    others = sorted(rows.keys() - times)
    beside = f", beside {listing(others)}" if others else ""
    # pd.to_timedelta cannot read AM and PM.
    is_date = kind == "dates" or times[0].strip().lower().endswith("m")
    fix = f"Convert it with {'pd.to_datetime' if is_date else 'pd.to_timedelta'}()"
    found = f"Column {name!r} holds {kind} stored as text, such as {times[0]!r}{beside}"
    message = f"{found}{_DUMMIES} {fix} for one slope per day. {_IF_LABELS}"
    return TextError(message, f"{found}. {fix}.")
