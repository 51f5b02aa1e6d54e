"""The cells of a text file or a sheet, before anything is known of the table among them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# A column of text stays in Arrow's memory: a Python string for each cell would be ten times slower.
Cells: TypeAlias = pa.Array
# The same in the pieces that it was read in. Joining them is a copy, so it is put off.
Runs: TypeAlias = pa.ChunkedArray

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# From so many rows, a column takes longer in compiled code than in the Python round it.
MANY_ROWS = 50_000
_LINES_QUOTED = 3
_CHARACTERS_QUOTED = 40


def bytes_of(cells: Cells) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """All the cells' UTF-8 bytes, not copied, and where each cell ends among them."""
    _, offsets, content = cells.buffers()
    if not len(cells) or content is None:
        return np.empty(0, np.uint8), np.zeros(len(cells), np.int32)
    kind = np.int64 if cells.type == pa.large_string() else np.int32
    edges = np.frombuffer(offsets, kind, len(cells) + 1, cells.offset * np.dtype(kind).itemsize)
    ends = edges[1:] - edges[0] if edges[0] else edges[1:]
    return np.frombuffer(content, np.uint8)[edges[0] : edges[-1]], ends


def trimmed(runs: Runs) -> Runs:
    """The cells without spaces at either end."""
    # As signed numbers, the bytes of every kind of space are at most the ordinary one.
    has_none = all(bytes_of(c)[0].view(np.int8).min(initial=127) > ord(" ") for c in runs.chunks)
    return runs if has_none else pc.utf8_trim_whitespace(runs)


def n_filled_cells(runs: Runs) -> int:
    """How many cells are not empty."""
    return int(pc.sum(pc.not_equal(runs, ""), min_count=0).as_py())


def in_threads(
    work: Callable[[_Item], _Value], items: Sequence[_Item], is_long: bool
) -> list[_Value]:
    """The results in order. If the work on each ``is_long``, threads share it."""
    if not is_long or pa.cpu_count() == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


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
    columns: list[Runs]

    def __len__(self) -> int:
        return len(self.lines)

    def head(self, n_rows: int) -> "Block":
        """The block's first rows."""
        return Block(self.lines[:n_rows], [column[:n_rows] for column in self.columns])

    def without(self, cells: list[str]) -> "Block":
        """The block, less any rows that have just these cells."""
        if not cells or len(cells) != len(self.columns):
            return self
        kept = pa.scalar(False)
        for column, cell in zip(self.columns, cells, strict=True):
            kept = pc.or_(kept, pc.not_equal(column, cell))
            if pc.all(kept, min_count=0).as_py():
                return self
        kept = kept.combine_chunks()
        return Block(self.lines.filter(kept), [column.filter(kept) for column in self.columns])

    def first_wider_than(self, width: int) -> list[Row]:
        """The first row, if there is one, with content beyond so many cells."""
        is_filled = (pc.not_equal(column, "") for column in self.columns[width:])
        positions = [pc.index(filled, True).as_py() for filled in is_filled]
        return [
            Row(self.lines[at].as_py(), [column[at].as_py() for column in self.columns])
            for at in sorted(at for at in positions if at >= 0)[:1]
        ]

    def column(self, position: int) -> Runs:
        """The cells at this position, which are empty past the block's width."""
        if position < len(self.columns):
            return self.columns[position]
        return pa.chunked_array([pa.repeat("", len(self))])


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
