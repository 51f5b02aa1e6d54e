"""What a table for a paper shows, before any format's markup."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from islr_py.results.layout import display_width, escaped

# Beside control characters: line separators, changes of direction, and what XML cannot hold.
_UNWRITABLE = re.compile(r"[\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WHOLE_PART = re.compile(r"\(?(< )?−?[\d,]+(?![\d-])")
_EMS = dict.fromkeys(" ,.", 0.25) | dict.fromkeys("()[]-", 0.333) | {"−": 0.564, "<": 0.564}
_EMS |= {"%": 0.833, "+": 0.564}


def visible(text: str) -> str:
    """Users' text, with every character spelt out that would break a cell or a file."""
    return _UNWRITABLE.sub(lambda found: ascii(found[0])[1:-1], escaped(text))


def ems(text: str) -> float:
    """The width of text in Times: exact for figures, and a guess for words."""
    return sum(_EMS.get(c, 0.7 if c.isupper() else 0.5 * display_width(c)) for c in text)


class GridCell(NamedTuple):
    """Figures, split where the first one's decimal point stands. With no ``whole``, it is centred.

    No cell holds users' text.
    """

    whole: str = ""
    rest: str = ""
    stars: str = ""

    @classmethod
    def of(cls, text: str, stars: str = "") -> "GridCell":
        """Text that aligns with its neighbours if it starts with a number."""
        end = found.end() if (found := _WHOLE_PART.match(text)) else 0
        return cls(text[:end], text[end:], stars)

    @property
    def text(self) -> str:
        return "".join(self)


class GridRow(NamedTuple):
    """A label and its cells, or without cells a heading. ``has_rule`` draws a line above it."""

    label: str
    cells: Sequence[GridCell] = ()
    is_indented: bool = False
    has_rule: bool = False


class Span(NamedTuple):
    """A heading over ``size`` columns, of which the first is ``start``."""

    text: str
    start: int
    size: int


@dataclass(frozen=True)
class Grid:
    """A table's text. Each of the ``columns`` is its headings, from the top down.

    Each of the ``footnotes`` is a paragraph.
    """

    columns: Sequence[tuple[str, ...]]
    rows: Sequence[GridRow]
    footnotes: Sequence[str] = ()
    title: str = ""

    @classmethod
    def of(
        cls,
        columns: Sequence[Sequence[str]],
        rows: Sequence[GridRow],
        footnotes: Sequence[str],
        title: object,
    ) -> "Grid":
        """With users' text made visible, and without lines of headings that are all empty."""
        lines = [map(visible, line) for line in zip(*columns, strict=True) if any(line)]
        return cls(
            list(zip(*lines, strict=True)),
            [row._replace(label=visible(row.label)) for row in rows],
            [visible(note) for note in footnotes if note],
            "" if title is None else visible(str(title)),
        )

    def header(self) -> list[list[Span]]:
        """Each line of headings. Above the last, neighbours that agree so far share one."""
        *upper, last = range(len(self.columns[0]))
        lines = []
        for depth in upper:
            paths = [column[: depth + 1] for column in self.columns]
            runs = [list(run) for _, run in itertools.groupby(range(len(paths)), paths.__getitem__)]
            lines.append([Span(paths[run[0]][-1], run[0], len(run)) for run in runs])
        return [*lines, [Span(column[last], j, 1) for j, column in enumerate(self.columns)]]

    def extents(self, measure: Callable[[str], float]) -> list[tuple[float, float]]:
        """The room that each column's cells need to the left and right of the decimal point."""
        extents = []
        for cells in zip(*(row.cells for row in self.rows if row.cells), strict=True):
            left = max(measure(cell.whole) for cell in cells)
            right = max((measure(c.rest + c.stars) for c in cells if c.whole), default=0)
            extents.append((left, right))
        return extents

    def widths(self, measure: Callable[[str], float], wraps: bool = False) -> list[float]:
        """The room that each column needs. Where a format ``wraps``, headings may take lines."""
        by_column = zip(*(row.cells for row in self.rows if row.cells), strict=True)
        widths = [
            max(sum(extent), *(measure(cell.text) for cell in cells))
            for extent, cells in zip(self.extents(measure), by_column, strict=True)
        ]
        for text, start, size in itertools.chain(*reversed(self.header())):
            need = measure(text)
            if wraps:
                need = max([min(need, 7), need / 3, *map(measure, text.split())])
            shortfall = max(need - sum(widths[start : start + size]), 0)
            widths[start : start + size] = [w + shortfall / size for w in widths[start:][:size]]
        return widths

    def panels(self, widths: Sequence[float], room: float) -> Iterator["Grid"]:
        """The table in as many parts as it takes for the columns of each to fit in the room."""
        start = 0
        for end in range(1, len(widths) + 1):
            if end == len(widths) or sum(widths[start : end + 1]) > room:
                rows = [row._replace(cells=row.cells[start:end]) for row in self.rows]
                yield replace(self, columns=self.columns[start:end], rows=rows)
                start = end

    def label_ems(self) -> float:
        """The width of the longest row label."""
        return max(ems(row.label) + row.is_indented for row in self.rows)
