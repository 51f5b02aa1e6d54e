"""Columns of text as numbers, logical values, dates, durations or text."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from islr_py.arguments import one_of
from islr_py.arrays import Ints, Mask
from islr_py.data import dates
from islr_py.data.durations import is_clock_format, saved_durations
from islr_py.data.grid import MANY_ROWS, CellGrid, Cells, Runs, bytes_of, in_threads
from islr_py.data.layout import TextTable
from islr_py.data.numerals import (
    FIRST_FEW,
    MISSING,
    MISSING_NUMBER,
    characters_in,
    plain_decimals,
    read_numbers,
)
from islr_py.errors import DataError

_EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_OPENING_CELLS = 10 * FIRST_FEW
# A long column is judged by one cell in so many.
_SPACING, _SELDOM_REPEATED = 50, 0.97
_LAST_ASCII = 127
# pandas warns of a frame in over 100 pieces, so a wider one is copied into fewer.
_MOST_PIECES = 50
_LINE_BREAK = re.compile(r" *[\r\n]+ *")


@dataclass(frozen=True)
class Spelling:
    """What the user said of how values are written. None leaves it to be found."""

    decimal: str | None
    na: frozenset[str] | None
    date_format: str | None

    @classmethod
    def of(
        cls, decimal: str | None, na: str | Iterable[str] | None, date_format: str | None
    ) -> "Spelling":
        """Check the user's arguments."""
        one_of("decimal", decimal, (".", ",", None))
        if date_format is not None and not dates.is_date_format(date_format):
            raise DataError(f'date_format= must be like "%d/%m/%Y", not {date_format!r}.')
        if na is None:
            return cls(decimal, None, date_format)
        marks = na if isinstance(na, Iterable) and not isinstance(na, str) else [na]
        spellings = frozenset({""}).union(*(_spellings(mark, decimal) for mark in marks))
        return cls(decimal, spellings, date_format)

    def is_missing(self, cells: Cells) -> pa.BooleanArray:
        """Which cells would be missing among numbers."""
        if self.na is None:
            return pc.is_in(pc.ascii_lower(cells), pa.array(MISSING_NUMBER))
        return pc.is_in(cells, pa.array(self.na))

    def is_value(self, cells: Cells) -> Mask:
        """The opposite, as NumPy's booleans."""
        content, ends = bytes_of(cells)
        if self.na is not None or not len(content):
            return ~_as_mask(self.is_missing(cells))
        # None of the usual marks ends with a digit, which settles most cells at a glance.
        is_value: Mask = content.take(ends - 1, mode="clip") - np.uint8(ord("0")) < 10
        is_value[0] &= ends[0] > 0
        is_value[1:] &= ends[1:] > ends[:-1]
        if len(others := np.flatnonzero(~is_value)):
            is_value[others] = ~_as_mask(self.is_missing(cells.take(others)))
        return is_value


def _spellings(mark: object, decimal: str | None) -> set[str]:
    """A code such as -99 is written as its column is: perhaps -99.0, or -99,00."""
    text = str(mark)
    if not re.fullmatch(r"-?\d+(\.\d+)?", text):
        return {text}
    whole, _, fraction = text.partition(".")
    fraction = fraction.rstrip("0")
    padded = {f"{whole}{point}{fraction:0<{n}}" for point in ".," for n in range(1, 10)}
    # These could be thousands.
    padded -= {f"{whole}{'.' if decimal == ',' else ','}{fraction:0<3}"}
    return padded if fraction else {whole, *padded}


class CellColumn:
    """A column's values, and the numbers they would be under each decimal mark.

    Numbers are read from every cell, and all else from the distinct ones.
    """

    def __init__(self, name: str, runs: Runs, spelling: Spelling) -> None:
        self.name, self.runs, self.spelling = name, runs, spelling
        self.dates = None
        is_usual = spelling.na is None and not spelling.date_format
        if is_usual and (decimals := plain_decimals(runs)) is not None:
            self.numbers, self.is_value = {".": decimals}, np.ones(len(runs), bool)
            return
        if spelling.date_format and self.texts:
            self.dates = dates.dates_in_format(self.texts, spelling.date_format)
        has_numbers = self.dates is None and self._may_be_numbers() and len(self.values)
        self.numbers = _readings(self.values) if has_numbers else {}

    @cached_property
    def cells(self) -> Cells:
        """The runs, joined."""
        return self.runs.combine_chunks()

    @cached_property
    def is_value(self) -> Mask:
        """Which cells would not be missing among numbers."""
        return self.spelling.is_value(self.cells)

    @cached_property
    def values(self) -> Cells:
        """Those cells."""
        return _kept(self.cells, self.is_value)

    @cached_property
    def _encoded(self) -> tuple[Cells, Ints]:
        """The labels, and each cell's position among them. Identifiers are their own labels."""
        spaced = self.cells.take(np.arange(0, len(self.cells), _SPACING))
        if len(spaced) >= _OPENING_CELLS and len(spaced.unique()) > _SELDOM_REPEATED * len(spaced):
            return self.cells, np.arange(len(self.cells))
        encoded = self.cells.dictionary_encode()
        return encoded.dictionary, encoded.indices.to_numpy()

    @cached_property
    def _is_value_label(self) -> Mask:
        return self.spelling.is_value(self._encoded[0])

    @cached_property
    def labels(self) -> Cells:
        """The values in the order in which they come, less their repeats if those are many."""
        return _kept(self._encoded[0], self._is_value_label)

    @cached_property
    def texts(self) -> list[str]:
        """The distinct values."""
        return list(self._distinct.dictionary.to_numpy(zero_copy_only=False).tolist())

    @cached_property
    def _distinct(self) -> pa.DictionaryArray:
        return self.labels.dictionary_encode()

    def _may_be_numbers(self) -> bool:
        if len(self.cells) <= _OPENING_CELLS:
            return True
        opening = self.cells[:_OPENING_CELLS]
        values = opening.filter(pc.invert(self.spelling.is_missing(opening)))[:FIRST_FEW]
        return len(values) < FIRST_FEW or any(read_numbers(values, m) is not None for m in ".,")

    def with_gaps(self, values: Any) -> Any:
        """One value for each row, from one for each of ``values``."""
        if len(values) == len(self.runs):
            return values
        if values.dtype.kind in "iu" and _has_long_integers(values):
            values = pd.array(values)
        elif values.dtype.kind in "iuf":
            filled = np.full(len(self.cells), np.nan)
            filled[self.is_value] = values
            return filled
        return pd.api.extensions.take(values, _places(self.is_value), allow_fill=True)

    def spread(self, values: Any) -> Any:
        """One value for each row, from an array of pandas' with one for each of ``texts``."""
        return self.by_row(values.take(self._distinct.indices.to_numpy()))

    def by_row(self, values: Any, is_kept: Mask | None = None) -> Any:
        """The same from one for each of ``labels``."""
        labels, codes = self._encoded
        if len(values) < len(labels):
            places = _places(self._is_value_label if is_kept is None else is_kept)
            return values.take(places.take(codes), allow_fill=True)
        return values if len(labels) == len(codes) else values.take(codes)

    def as_text(self) -> Any:
        """The cells, with NaN where missing. A mark such as "-" can be a level here."""
        labels, is_label = self._encoded[0], self._is_value_label.copy()
        marks = pa.array(self.spelling.na or MISSING)
        is_label[~is_label] = ~_as_mask(pc.is_in(labels.filter(~is_label), marks))
        labels = _kept(labels, is_label)
        if bytes_of(labels)[0].max(initial=0) > _LAST_ASCII:
            is_foreign = pc.invert(pc.string_is_ascii(labels))
            retyped = pa.array(map(_as_typed, labels.filter(is_foreign).to_pylist()), labels.type)
            labels = pc.replace_with_mask(labels, is_foreign, retyped)
        return self.by_row(pd.array(labels, dtype=pd.Series([""]).dtype), is_label)


def _kept(cells: Cells, is_kept: Mask) -> Cells:
    return cells if is_kept.all() else cells.filter(is_kept)


def _readings(values: Cells) -> dict[str, NDArray[Any]]:
    with_point = read_numbers(values, ".")
    is_whole = with_point is not None and with_point.dtype.kind == "i"
    is_alike = is_whole and not characters_in(values, ",")
    readings = {".": with_point, ",": with_point if is_alike else read_numbers(values, ",")}
    return {mark: numbers for mark, numbers in readings.items() if numbers is not None}


def _as_mask(truths: pa.BooleanArray) -> Mask:
    return np.asarray(truths.to_numpy(zero_copy_only=False))


def _places(is_kept: Mask) -> Ints:
    """Each item's position among those kept, or -1."""
    return np.where(is_kept, np.cumsum(is_kept) - 1, -1)


def _has_long_integers(values: NDArray[Any]) -> bool:
    """Whether floats, which have NaN for a gap, would lose digits."""
    return max(int(values.max()), -int(values.min())) >= 2**53


def _as_typed(text: str) -> str:
    """The text as a keyboard gives it, so that labels that look the same are the same."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def typed_frame(table: TextTable, spelling: Spelling, grid: CellGrid) -> pd.DataFrame:
    """The table with each column as the type that all its cells share. The grid notes doubts."""
    is_long = any(len(cells) >= MANY_ROWS for cells in table.columns)
    named = list(zip(table.names, table.columns, strict=True))
    columns = in_threads(lambda pair: CellColumn(*pair, spelling), named, is_long)
    marks = decimal_marks(columns)

    def with_notes(column: CellColumn) -> tuple[Any, list[str]]:
        own = replace(grid, notes=[])
        return typed(column, marks, own), own.notes

    found = in_threads(with_notes, columns, is_long)
    grid.notes += [note for _, notes in found for note in notes]
    values = {at: column for at, (column, _) in enumerate(found)}
    frame = pd.DataFrame(values, copy=len(values) > _MOST_PIECES)
    return frame.set_axis(list(map(plain_name, table.names)), axis=1)


def plain_name(name: str) -> str:
    """A column's name as a formula would have it."""
    return _LINE_BREAK.sub(" ", _as_typed(name))


def decimal_marks(columns: Iterable[CellColumn]) -> set[str]:
    """Columns that read one way only show which decimal mark the file uses."""
    return {mark for column in columns if len(column.numbers) == 1 for mark in column.numbers}


def typed(column: CellColumn, file_marks: set[str], grid: CellGrid) -> Any:
    """The column as the type that all its cells share."""
    if column.numbers:
        _check_dashes(column)
        return column.with_gaps(column.numbers[_decimal_mark(column, file_marks, grid.sep)])
    if not len(column.labels):
        return np.full(len(column.cells), np.nan)
    if not column.spelling.date_format and (iso := dates.iso_dates(column.labels)) is not None:
        return column.by_row(iso.array)
    if column.dates is None and grid.times is None and _is_only_text(column.labels[0].as_py()):
        return column.as_text()
    texts = column.texts
    is_lettered = len(texts) == 2 and set(texts) == {"T", "F"}
    if is_lettered or all(text.lower() in ("true", "false") for text in texts):
        truths = column.spread(pd.array([text[0] in "Tt" for text in texts], "boolean"))
        return truths if truths.isna().any() else truths.to_numpy(dtype=bool)
    times = _times(column, grid.times, grid.notes)
    return column.as_text() if times is None else column.spread(times.array)


def _is_only_text(text: str) -> bool:
    """Whether one value shows that its column holds no logical values, dates or times."""
    could_be_time = dates.looks_like_date(text) or ":" in text or text.endswith("days")
    return not could_be_time and text.lower() not in ("t", "f", "true", "false")


def _check_dashes(column: CellColumn) -> None:
    """Excel's accounting and comma styles write zero as a dash, which elsewhere means missing."""
    if column.spelling.na is not None or column.is_value.all():
        return
    if not pc.equal(column.cells, "-").true_count:
        return
    has_zero = not next(iter(column.numbers.values())).all()
    is_styled = pc.match_substring_regex(column.values, r"[.,]\d\d$").false_count == 0
    if is_styled and not has_zero:
        raise DataError(
            f"In column {column.name!r}, '-' could be a missing value or Excel's way of writing "
            'zero. Write 0 in the file, or make it missing with read_data(..., na="-").'
        )


def _decimal_mark(column: CellColumn, file_marks: set[str], sep: str | None) -> str:
    """The column's decimal mark. Only values such as 1.234 and 1,234 leave a doubt."""
    readings = column.numbers
    if len(readings) == 1 or np.array_equal(readings["."], readings[","]):
        return next(iter(readings))
    if column.spelling.decimal:
        return column.spelling.decimal
    example = next(filter(None, map(_EITHER_WAY.search, column.texts)))
    # Semicolons are the custom where the decimal mark is a comma. Elsewhere a point is presumed.
    if file_marks == {"."} or (example[1] == "." and sep != ";" and "," not in file_marks):
        return "."
    if file_marks == {","} and (example[1] == "," or sep == ";"):
        return ","
    whole, fraction = example[0].split(example[1])
    raise DataError(
        f"In column {column.name!r}, {example.string!r} could mean {whole}{fraction} or a little "
        f'over {whole}. Name the decimal mark with read_data(..., decimal=".") or decimal=",".'
    )


def _times(
    column: CellColumn, typed: set[str] | None, notes: list[str]
) -> pd.DatetimeIndex | pd.TimedeltaIndex | None:
    """The distinct values as dates or durations, if they are."""
    texts, name, date_format = column.texts, column.name, column.spelling.date_format
    if (times := column.dates) is None:
        if (times := dates.read_dates(texts, name)) is None:
            return saved_durations(texts, name, typed, notes)
        if date_format:
            dates.check_agreement(texts, times, date_format, name)
        date_format = None
    times, zone_notes = dates.with_written_zone(texts, times, date_format, name)
    notes += zone_notes
    return times - times.normalize() if date_format and is_clock_format(date_format) else times
