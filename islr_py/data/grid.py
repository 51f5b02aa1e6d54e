"""The cells of a text file or a sheet, before anything is known of the table among them."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

# A column of text stays in Arrow's memory: a Python string for each cell would be ten times slower.
Cells: TypeAlias = pa.Array

_LINES_QUOTED = 3
_CHARACTERS_QUOTED = 40


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Block:
    """Rows of equal width, by column."""

    lines: pa.Array
    columns: list[Cells]

    def __len__(self) -> int:
        return len(self.lines)

    def head(self, n_rows: int) -> "Block":
        """The block's first rows."""
        return Block(self.lines[:n_rows], [column[:n_rows] for column in self.columns])

    def without(self, cells: list[str]) -> "Block":
        """The block, less any rows that have just these cells."""
        if not cells or len(cells) != len(self.columns):
            return self
        kept = reduce(pc.or_, map(pc.not_equal, self.columns, cells))
        if kept.false_count == 0:
            return self
        return Block(self.lines.filter(kept), [column.filter(kept) for column in self.columns])

    def first_wider_than(self, width: int) -> list[Row]:
        """The first row, if there is one, with content beyond so many cells."""
        is_filled = (pc.not_equal(column, "") for column in self.columns[width:])
        positions = [pc.index(filled, True).as_py() for filled in is_filled]
        return [
            Row(self.lines[at].as_py(), [column[at].as_py() for column in self.columns])
            for at in sorted(at for at in positions if at >= 0)[:1]
        ]

    def column(self, position: int) -> Cells:
        """The cells at this position, which are empty past the block's width."""
        return self.columns[position] if position < len(self.columns) else pa.repeat("", len(self))


@dataclass
class CellGrid:
    """The rows of a file that have any content. ``sep`` is None for a workbook.

    Only a file's ends show where its table lies, so the ``middle`` of a long one is kept apart
    from ``rows``. It is as wide as the row above it. ``notes`` tell the user what was left out.
    ``times`` has the text of a workbook's cells that hold durations or times of day.

    For those who copy the cells, ``written`` has rows by their lines, with their padding or a
    workbook's own types, and ``padded`` is the middle likewise. ``n_earlier`` counts the table's
    earlier rows that one piece of a file does not have. ``empty`` has the text of rows with no
    content, and ``breaks`` the line endings within a row's cells, if any is not a line feed.
    """

    source: str
    sep: str | None = None
    rows: list[Row] = field(default_factory=list)
    middle: Block = field(default_factory=lambda: Block(pa.array([], pa.int64()), []))
    notes: list[str] = field(default_factory=list)
    times: set[str] | None = None
    written: dict[int, list[Any]] | None = None
    padded: Block | None = None
    n_earlier: int = 0
    empty: dict[int, str] = field(default_factory=dict)
    breaks: dict[int, list[str]] = field(default_factory=dict)

    def add(self, line: int, cells: list[str]) -> None:
        """Keep a row, unless it is empty."""
        if any(cells):
            self.rows.append(Row(line, cells))

    def quoted(self, rows: list[Row]) -> str:
        """The first few of these rows, for a message."""
        sep = self.sep or ", "
        return quoted_lines([(line, sep.join(filter(None, cells))) for line, cells in rows])


def quoted_lines(lines: list[tuple[int, str]]) -> str:
    """The first few of these numbered lines, for a message."""
    shown = [
        f"line {line:,} ({text[:_CHARACTERS_QUOTED] + '...' * (len(text) > _CHARACTERS_QUOTED)!r})"
        for line, text in lines[:_LINES_QUOTED]
    ]
    more = f" and {len(lines) - len(shown):,} more" if len(lines) > len(shown) else ""
    return ", ".join(shown) + more
