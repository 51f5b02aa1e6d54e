"""A text file of any length as a series of grids, in memory that does not grow with it.

Each later grid starts with the file's first rows, so that the table is found in it as in the whole.
"""

import io
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from islr_py.arrays import Mask
from islr_py.data.comments import blank_comments, may_have_comments
from islr_py.data.compressed import open_by_suffix
from islr_py.data.delimited import (
    LINES_AT_EACH_END,
    add_lines,
    check_marks,
    decoding,
    empty_grid,
    lines_of,
    n_filled,
)
from islr_py.data.grid import Block, CellGrid
from islr_py.data.layout import Layout
from islr_py.data.lines import Lines
from islr_py.data.shape import ROWS_EXAMINED
from islr_py.errors import count
from islr_py.progress import progress_bar

CHARACTERS_AT_A_TIME = 2**23
FIRST_ROWS = 2 * ROWS_EXAMINED


def grids_of(
    file: Path, sep: str | None, comment: str | None, encoding: str, layout: Layout
) -> Generator[tuple[CellGrid, bool], None, None]:
    """Each grid, and whether it is the last. Its notes cover all the lines so far."""
    check_marks(sep, comment)
    line, has_header = (layout.skip or 0) + 1, layout.header is not False
    waiting: list[str] = []
    endings: list[str] = []
    opening: list[str] = []
    start, n_comments = None, 0
    for text, is_last in _runs_of_lines(file, encoding, line - 1):
        waiting += lines_of(text, file)[: None if is_last else -1]
        endings += _endings_of(text)
        blank = start or empty_grid(file, waiting[:], sep, comment)
        # The last grid must have the footnotes, and the rows above them.
        end = len(waiting) if is_last else n_filled(waiting, str(blank.sep)) - LINES_AT_EACH_END
        lines = waiting[: max(end, 0)]
        grid = replace(blank if start else empty_grid(file, lines, blank.sep, comment), written={})
        grid.rows, grid.notes, plain = grid.rows[:], grid.notes[:], lines[:]
        if may_have_comments("\n".join(lines), comment):
            together = opening + lines
            noted = replace(grid, notes=[]) if start else grid
            blank_comments(together, line - len(opening), noted, comment, has_header)
            lines = together[len(opening) :]
        n_blanked = lines.count("") - plain.count("")
        n_used = add_lines(grid, Lines.of(lines), line, is_last)
        if start is None:
            if not is_last and len(grid.rows) < FIRST_ROWS:
                continue
            start = CellGrid(grid.source, grid.sep, grid.rows[:FIRST_ROWS], notes=grid.notes[:])
            opening = plain[: start.rows[-1].line - line] if start.rows else []
        elif comment is None and (n_comments := n_comments + n_blanked):
            lines_left = count(n_comments, "line")
            grid.notes.append(f"Left out {lines_left} far down in {grid.source} as comments.")
        _add_for_copying(grid, line, plain[:n_used], lines, endings)
        yield grid, is_last
        line += n_used
        del waiting[:n_used], endings[:n_used]


def _endings_of(text: str) -> list[str]:
    n_lines = text.count("\n")
    if "\r" not in text:
        return ["\n"] * n_lines
    is_windows = text.count("\r") == text.count("\r\n") == n_lines
    return ["\r\n"] * n_lines if is_windows else re.findall(r"\r\n?|\n", text)


def _add_for_copying(
    grid: CellGrid, first: int, plain: list[str], read: list[str], endings: list[str]
) -> None:
    """Give the grid its ``empty`` rows and its ``breaks``. Lines ``read`` have no comments."""

    def marked(lines: Iterable[int], block: Block | None) -> Mask:
        at = np.append(np.array([*lines], np.intp), block.lines if block else np.empty(0, np.intp))
        return np.bincount(at[at >= first] - first, minlength=len(plain) + 1) > 0

    is_start = marked(grid.written or {}, grid.padded)
    is_empty = is_start & ~marked((row.line for row in grid.rows), grid.middle)
    empty = np.flatnonzero(is_empty).tolist()
    grid.empty = {first + at: plain[at] for at in empty if plain[at] == read[at]}
    is_start[-1] = True
    starts = np.flatnonzero(is_start)
    spans = np.column_stack([starts[:-1], starts[1:] - 1])[np.diff(starts) > 1].tolist()
    grid.breaks = {first + a: endings[a:b] for a, b in spans if {*endings[a:b]} != {"\n"}}


def _runs_of_lines(file: Path, encoding: str, skip: int) -> Iterator[tuple[str, bool]]:
    content, size = open_by_suffix(file)
    with content, progress_bar(size // 1000, "Reading, in kB") as bar:
        with decoding(file, encoding):
            stream = io.TextIOWrapper(content, encoding, newline="")
            for _ in islice(stream, skip):
                pass

        def read() -> str:
            with decoding(file, encoding):
                return stream.read(CHARACTERS_AT_A_TIME) + stream.readline()

        text = read()
        while following := read():
            yield text, False
            bar.update(len(text) // 1000)
            text = following
        yield text, True
