"""Columns of text as numbers, logical values, dates, durations or text."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from islr_py.arguments import one_of
from islr_py.data import dates
from islr_py.data.durations import is_clock_format, saved_durations
from islr_py.data.grid import CellGrid, Cells
from islr_py.data.layout import TextTable
from islr_py.data.numerals import MISSING, MISSING_NUMBER, characters_in, read_numbers
from islr_py.errors import DataError

_EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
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
    """A column's values, and the numbers they would be under each decimal mark."""

    def __init__(self, name: str, cells: Cells, spelling: Spelling) -> None:
        self.name, self.cells, self.spelling = name, cells, spelling
        is_missing = spelling.is_missing(cells)
        self.is_value = ~is_missing.to_numpy(zero_copy_only=False)
        self.values = cells.filter(self.is_value) if is_missing.true_count else cells
        self.dates = None
        if len(self.values) and spelling.date_format:
            self.dates = dates.dates_in_format(self.texts, spelling.date_format)
        self.numbers = self._readings() if len(self.values) and self.dates is None else {}

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.values.dictionary_encode()

    @cached_property
    def texts(self) -> list[str]:
        """The distinct values."""
        return list(self._encoded.dictionary.to_pylist())

    def _readings(self) -> dict[str, NDArray[Any]]:
        with_point = read_numbers(self.values, ".")
        is_whole = with_point is not None and with_point.dtype.kind == "i"
        is_alike = is_whole and not characters_in(self.values, ",")
        with_comma = with_point if is_alike else read_numbers(self.values, ",")
        readings = {".": with_point, ",": with_comma}
        return {mark: numbers for mark, numbers in readings.items() if numbers is not None}

    def with_gaps(self, values: Any) -> Any:
        """One value for each row, from one for each of ``values``."""
        position = np.where(self.is_value, np.cumsum(self.is_value) - 1, -1)
        if values.dtype.kind in "iu" and not self.is_value.all() and _has_long_integers(values):
            values = pd.array(values)
        return pd.api.extensions.take(values, position, allow_fill=True)

    def spread(self, values: Any) -> Any:
        """One value for each row, from one for each of ``texts``."""
        return self.with_gaps(values.take(self._encoded.indices.to_numpy()))

    def as_text(self) -> Any:
        """The cells, with NaN where missing. A mark such as "-" can be a level here."""
        marks = self.spelling.na or MISSING
        encoded = self.cells.dictionary_encode()
        texts = [np.nan if t in marks else _as_typed(t) for t in encoded.dictionary.to_pylist()]
        return pd.Series(texts).array.take(encoded.indices.to_numpy())


def _has_long_integers(values: NDArray[Any]) -> bool:
    """Whether floats, which have NaN for a gap, would lose digits."""
    return max(int(values.max()), -int(values.min())) >= 2**53


def _as_typed(text: str) -> str:
    """The text as a keyboard gives it, so that labels that look the same are the same."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def typed_frame(table: TextTable, spelling: Spelling, grid: CellGrid) -> pd.DataFrame:
    """The table with each column as the type that all its cells share. The grid notes doubts."""
    named = zip(table.names, table.columns, strict=True)
    columns = [CellColumn(name, cells, spelling) for name, cells in named]
    marks = decimal_marks(columns)
    values = [typed(column, marks, grid) for column in columns]
    return pd.DataFrame(dict(enumerate(values))).set_axis(
        list(map(plain_name, table.names)), axis=1
    )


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
    if not column.texts:
        return np.full(len(column.cells), np.nan)
    if set(column.texts) == {"T", "F"} or all(t.lower() in ("true", "false") for t in column.texts):
        truths = column.spread(pd.array([text[0] in "Tt" for text in column.texts], "boolean"))
        return truths.to_numpy(dtype=bool) if column.is_value.all() else truths
    times = _times(column, grid.times, grid.notes)
    return column.as_text() if times is None else column.spread(times.array)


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
