"""A table's cells as text: rounded, aligned on the decimal point, and arranged to fit a page.

Widths are in ``ch``, the width of a digit. They are estimates that follow Arial. For the
characters of a number they are exact, which lines up decimal points.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from statistics import median_high
from typing import Any

import pandas as pd

from islr_py.errors import count
from islr_py.results.document import Figures, Tabular
from islr_py.results.readable import decimals_for, fixed, p_text, readable

MOST_ROWS, MOST_COLUMNS = 1_000, 60
_LONGEST_CELL = 500
_PAGE, _PAGE_IN_SMALL_TYPE = 95, 114
_GUTTER = 2.4
_BOLD = 1.1
# Text gets this much room before it wraps, even where its words are shorter.
_READABLE_LINE = 16
_WHOLE_PART = re.compile(r"\(?[<−∞\s]*[\d,]*")
_SIGNIFICANT = 3
_MOST_SIGNIFICANT = 6
_SPARE_DIGITS = 2
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-5, 1e12
_WIDTHS = {
    **dict.fromkeys("., :;/!fijltI[]", 0.5),
    **dict.fromkeys("()-r", 0.6),
    **dict.fromkeys("*⁻⁰¹²³⁴⁵⁶⁷⁸⁹", 0.7),
    **dict.fromkeys("×−<>=+", 1.05),
    **dict.fromkeys("mwMW%@", 1.6),
}
_CAPITAL, _IDEOGRAPH = 1.3, 1.8
_LONG_WORD = re.compile(r"\S{24,}")
_WORD_PART = re.compile(r".{6,18}[_:.,)/+*]|.{1,18}")


@dataclass(frozen=True)
class Cell:
    """``padding`` is the space on a number's right that lines up its decimal point."""

    text: str
    padding: float = 0.0


@dataclass(frozen=True)
class Column:
    """``kind`` is "name" for the index, and otherwise "number" or "text"."""

    heading: str
    kind: str
    cells: Sequence[Cell]

    @cached_property
    def full_width(self) -> float:
        """The width with no line breaks."""
        cells = [width(cell.text) + cell.padding for cell in self.cells]
        return max([_BOLD * width(self.heading), *cells]) + _GUTTER

    @cached_property
    def least_width(self) -> float:
        """The width with the heading and any text wrapped."""
        if self.kind == "number":
            cells = [width(cell.text) + cell.padding for cell in self.cells]
        else:
            cells = [
                max(least_width(cell.text), min(width(cell.text), _READABLE_LINE))
                for cell in self.cells
            ]
        return max([_BOLD * least_width(self.heading), *cells]) + _GUTTER


@dataclass(frozen=True)
class Sheet:
    """As many of a table's columns as fit across a page."""

    columns: Sequence[Column]

    @property
    def is_dense(self) -> bool:
        """Whether it needs smaller type."""
        return sum(column.least_width for column in self.columns) > _PAGE

    @property
    def share(self) -> int:
        """Its percentage of the page's width. A few columns are not spread across the whole."""
        share = 130 * sum(column.full_width for column in self.columns) / _PAGE
        return 100 if share > 75 else max(40, round(share))

    @property
    def rows(self) -> list[list[tuple[Column, Cell]]]:
        """The cells by row, each with its column."""
        by_row = zip(*(column.cells for column in self.columns), strict=True)
        return [list(zip(self.columns, cells, strict=True)) for cells in by_row]


def sheets_of(table: Tabular) -> list[Sheet]:
    """The table in one sheet, or if it is too wide in several that each repeat the index."""
    frame = table.frame.iloc[:MOST_ROWS, :MOST_COLUMNS]
    levels = range(frame.index.nlevels if table.show_index else 0)
    names = [_names(frame.index.get_level_values(level)) for level in levels]
    columns = [_column(name, values, name in table.p_values) for name, values in frame.items()]
    room = max(_PAGE_IN_SMALL_TYPE - sum(column.least_width for column in names), 1)
    total = sum(column.least_width for column in columns)
    fair = total / max(1, math.ceil(total / room))
    groups: list[list[Column]] = [[]]
    for column in columns:
        used = sum(earlier.least_width for earlier in groups[-1])
        if groups[-1] and (used >= fair or used + column.least_width > room):
            groups.append([])
        groups[-1].append(column)
    return [Sheet([*names, *group]) for group in groups]


def omissions(table: Tabular) -> str:
    """A sentence on the rows and columns that a report has no room for; or nothing."""
    limits = zip((MOST_ROWS, MOST_COLUMNS), table.frame.shape, ("row", "column"), strict=True)
    cut = [f"{most:,} of {count(size, noun)}" for most, size, noun in limits if size > most]
    return f"The first {' and '.join(cut)} are shown." if cut else ""


def _names(index: "pd.Index[Any]") -> Column:
    return Column(_text(index.name), "name", [Cell(_text(label)) for label in index])


def _column(name: object, values: pd.Series, holds_p_values: bool) -> Column:
    items = values.tolist()
    if all(isinstance(item, Figures) for item in items):
        return Column(_text(name), "number", _aligned(items))
    numbers = {row: float(item) for row, item in enumerate(items) if _is_number(item)}
    is_numeric = values.dtype.kind in "iuf"
    if isinstance(values.dtype, pd.CategoricalDtype) or not (
        is_numeric or any(not math.isnan(number) for number in numbers.values())
    ):
        return Column(_text(name), "text", [Cell(_text(item)) for item in items])
    if holds_p_values:
        texts = ["" if math.isnan(p) else p_text(p) for p in numbers.values()]
    elif is_numeric:
        texts = column_texts(list(numbers.values()))
    else:
        # A column of mixed types lists different quantities, which share no precision.
        texts = [column_texts([number])[0] for number in numbers.values()]
    cells = dict(zip(numbers, _aligned(texts), strict=True))
    shown = [cells.get(row) or Cell(_text(item)) for row, item in enumerate(items)]
    return Column(_text(name), "number", shown)


def _aligned(texts: Sequence[str]) -> list[Cell]:
    """Each padded to line up the first decimal point. A pair of numbers stands at the right."""
    tails = [0.0 if t[:1] == "[" else width(_WHOLE_PART.sub("", t, count=1)) for t in texts]
    longest = max(tails, default=0)
    return [
        Cell(text, round(longest - tail, 2) if text and text[0] != "[" else 0)
        for text, tail in zip(texts, tails, strict=True)
    ]


def _is_number(item: object) -> bool:
    is_identifier = isinstance(item, int) and abs(item) >= 10**15
    return isinstance(item, Real) and not isinstance(item, bool) and not is_identifier


def _text(item: Any) -> str:
    if isinstance(item, tuple):
        return " ".join(filter(None, map(_text, item)))
    if pd.isna(item) is True:
        return ""
    if isinstance(item, float):
        return f"{item:.10g}"
    text = str(item).removesuffix(" 00:00:00") if isinstance(item, pd.Timestamp) else str(item)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def column_texts(values: Sequence[float]) -> list[str]:
    """Each value to at least three significant digits, with shared decimals where that is neat.

    >>> column_texts([23.4459, -120.1377, 2.5]), column_texts([3.0, 12000.0, math.nan])
    (['23.45', '−120.14', '2.50'], ['3', '12,000', ''])
    >>> column_texts([1.2345e-6, 12345.678, 0.5678])
    ['1.23 × 10⁻⁶', '12,345.7', '0.568']
    """
    sizes = [abs(value) for value in values if _SMALLEST_PLAIN <= abs(value) < _LARGEST_PLAIN]
    largest = max(sizes, default=0.0)
    exact = _exact_decimals(sizes)
    shared = min(_shared_decimals(sizes), exact) if sizes else 0
    texts = []
    for value in values:
        if math.isnan(value):
            texts.append("")
        elif value and not _SMALLEST_PLAIN <= abs(value) < _LARGEST_PLAIN:
            texts.append(readable(value))
        else:
            decimals = max(shared, min(exact, decimals_for(value, _SIGNIFICANT)))
            texts.append(fixed(value, decimals, largest))
    return texts


def _shared_decimals(sizes: Sequence[float]) -> int:
    needs = [decimals_for(size, _SIGNIFICANT) for size in sizes]
    affordable = decimals_for(max(sizes), _MOST_SIGNIFICANT)
    is_neat = max(needs) - min(needs) <= _SPARE_DIGITS
    # Values that are close together, such as AICs, need more digits to be told apart.
    spread = max(sizes) - min(sizes)
    to_differ = decimals_for(spread, 2) if spread > 1e-7 * max(sizes) else 0
    return min(affordable, max(max(needs) if is_neat else median_high(needs), to_differ))


def _exact_decimals(sizes: Sequence[float]) -> int:
    """The decimals that show every value in full, as for counts and recorded data."""
    for decimals in range(8):
        if all(math.isclose(size, round(size, decimals), rel_tol=1e-13) for size in sizes):
            return decimals
    return 8


def width(text: str) -> float:
    """The width of the text on one line."""
    return sum(_WIDTHS.get(character) or _width_by_class(character) for character in text)


def least_width(text: str) -> float:
    """The width of the text with every possible line break taken."""
    return max((width(word) for piece in pieces(text) for word in piece.split()), default=0)


def pieces(text: str) -> list[str]:
    """The text, cut where a very long word may break: after punctuation if it has any."""
    cuts = [
        word.start() + part.start()
        for word in _LONG_WORD.finditer(text)
        for part in _WORD_PART.finditer(word[0])
        if part.start()
    ]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def _width_by_class(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return _IDEOGRAPH
    return _CAPITAL if character.isupper() else 1
