"""A few cells that stand for a long column, so that every piece of it is read as the whole is.

Whether cells are numbers or dates, and how they are spelt, depends on their shapes and not on their
digits. So a piece that is read beside one cell of each shape gets the whole column's type.
"""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from islr_py.arrays import Ints
from islr_py.data.cells import CellColumn, Spelling, typed
from islr_py.data.dates import looks_like_date
from islr_py.data.grid import CellGrid, Cells
from islr_py.errors import DataError

_DIGITS_AS_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_CLOCK = r"\d+:\d\d(?::\d\d(?:\.\d+)?)?"
# Only words come in more shapes than this.
_MOST_SHAPES = 1_000
# A number would lose its plus, leading zeros, last digits or currency.
_MORE_THAN_A_NUMBER = r"^\+|^-?0\d|^-?\d{16}|\p{Sc}"


@dataclass
class Specimens:
    """One cell of each shape in a column, with its line.

    In a column that ``is_read`` by the model, each day is a shape, since any one may settle the
    order of day and month. ``marks`` are the decimal marks that the whole file shows.
    """

    name: str
    is_read: bool
    spelling: Spelling
    grid: CellGrid
    marks: set[str]
    cells: Cells = field(default_factory=lambda: pa.array([], pa.string()))
    lines: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    _is_text: bool = False

    def add(self, cells: Cells, lines: Ints) -> None:
        """Take in another piece of the column."""
        if self._is_text:
            return
        cells, lines = pa.concat_arrays([self.cells, cells]), np.append(self.lines, lines)
        is_missing = self.spelling.is_missing(cells)
        first = cells[max(pc.index(is_missing, False).as_py(), 0) :][:1].to_pylist()
        has_dates = self.is_read and any(map(looks_like_date, first))
        if has_dates:
            shapes = pc.replace_substring_regex(cells, _CLOCK, ":", max_replacements=1)
        else:
            gaps, ends, text = cells.buffers()
            nines = pa.py_buffer(text.to_pybytes().translate(_DIGITS_AS_NINES))
            shapes = pa.Array.from_buffers(cells.type, len(cells), [gaps, ends, nines])
        # 0.123 cannot be thousands, as 1.123 can; 007 is a code; and 0.00 shows what a dash is.
        past_zeros = np.asarray(pc.binary_length(pc.ascii_ltrim(cells, "0.,+-$ "))) % 64
        codes = np.asarray(shapes.dictionary_encode().indices, dtype=np.int64)
        keys = (codes * 64 + past_zeros * (not has_dates)) * 2 + np.asarray(is_missing)
        kept = np.flatnonzero(~pd.Index(keys).duplicated())
        self.cells, self.lines = cells.take(kept), lines[kept]
        self._is_text = len(kept) > _MOST_SHAPES and not has_dates and not self.column().numbers

    def column(self) -> CellColumn:
        """The specimens alone."""
        return CellColumn(self.name, pa.chunked_array([self.cells]), self.spelling)

    def read(self, cells: Cells) -> Any:
        """A piece of the column, as ``read_data`` would give those rows."""
        together = pa.concat_arrays([self.cells, cells])
        return self._typed(together, replace(self.grid, notes=[]))[len(self.cells) :]

    def settle(self, has_text_levels: bool) -> list[str]:
        """Raise if the column could mean two things, and give any notes on its times.

        Under a model that ``has_text_levels`` for it, 007 is a label and not a number.
        """
        if has_text_levels and self.column().numbers:
            self.add(pa.array(["a word"]), np.zeros(1, np.intp))
        grid = replace(self.grid, notes=[])
        return grid.notes if self._typed(self.cells, grid).dtype.kind == "M" else []

    def number_type(self) -> pa.DataType | None:
        """The column's type, if it can be stored as numbers with nothing lost."""
        column = self.column()
        # Among plain digits, 12E3 is a code.
        has_no_marks = not pc.ascii_is_alnum(column.values).false_count
        lossy = _MORE_THAN_A_NUMBER + r"|\d[eE]\d" * has_no_marks
        if column.numbers and not pc.match_substring_regex(column.values, lossy).true_count:
            with suppress(DataError):
                is_whole = next(iter(column.numbers.values())).dtype.kind == "i"
                self._typed(self.cells, self.grid)
                return pa.int64() if is_whole else pa.float64()
        return None

    def first_text(self) -> tuple[int, str] | None:
        """The line and the cell that make the column text, if it is."""

        def is_text(last: int) -> bool:
            with suppress(DataError):
                values = self._typed(self.cells[: last + 1], replace(self.grid, notes=[]))
                return bool(values.dtype.kind == "O")
            return False

        at = bisect_left(range(len(self.cells)), True, key=is_text)
        return (int(self.lines[at]), self.cells[at].as_py()) if at < len(self.cells) else None

    def _typed(self, cells: Cells, grid: CellGrid) -> Any:
        return typed(
            CellColumn(self.name, pa.chunked_array([cells]), self.spelling), self.marks, grid
        )
