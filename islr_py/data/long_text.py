"""A text file of any length as a series of grids, in memory that does not grow with it.

Each later grid starts with the file's first rows, so that the table is found in it as in the whole.
"""

import io
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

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
from islr_py.data.grid import CellGrid
from islr_py.data.layout import Layout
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
    opening: list[str] = []
    start, n_comments = None, 0
    for more, is_last in _runs_of_lines(file, encoding, line - 1):
        waiting += more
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
        n_used = add_lines(grid, lines, line, is_last)
        if start is None:
            if not is_last and len(grid.rows) < FIRST_ROWS:
                continue
            start = CellGrid(grid.source, grid.sep, grid.rows[:FIRST_ROWS], notes=grid.notes[:])
            opening = plain[: start.rows[-1].line - line] if start.rows else []
        elif comment is None and (n_comments := n_comments + n_blanked):
            lines_left = count(n_comments, "line")
            grid.notes.append(f"Left out {lines_left} far down in {grid.source} as comments.")
        yield grid, is_last
        line += n_used
        del waiting[:n_used]


def _runs_of_lines(file: Path, encoding: str, skip: int) -> Iterator[tuple[list[str], bool]]:
    content, size = open_by_suffix(file)
    with content, progress_bar(size // 1000, "Reading, in kB") as bar:
        with decoding(file, encoding):
            stream = io.TextIOWrapper(content, encoding)
            for _ in islice(stream, skip):
                pass

        def read() -> str:
            with decoding(file, encoding):
                return stream.read(CHARACTERS_AT_A_TIME) + stream.readline()

        text = read()
        while following := read():
            yield lines_of(text.removesuffix("\n"), file), False
            bar.update(len(text) // 1000)
            text = following
        yield lines_of(text, file), True
