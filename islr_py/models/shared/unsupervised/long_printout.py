"""Results whose printout grows with the data: in full from ``print``, shortened at the prompt."""

import pandas as pd

from islr_py.core.result import Result
from islr_py.errors import count
from islr_py.results.printing import matrix_text
from islr_py.results.tables import MOST_PRINTED_CELLS

_MOST_CELLS_AT_THE_PROMPT = 400
_FEWEST_ROWS = 20


class Listing(Result):
    """A result that prints a value for each row or variable."""

    def _text(self, most_cells: int) -> str:
        """R's print, with no table larger than this."""
        raise NotImplementedError

    def __str__(self) -> str:
        return self._text(MOST_PRINTED_CELLS)

    def __repr__(self) -> str:
        return self._text(_MOST_CELLS_AT_THE_PROMPT)


def corner_text(table: pd.DataFrame, most_cells: int) -> str:
    """A matrix as R prints it; past ``most_cells``, its first rows and columns."""
    n_rows, n_columns = table.shape
    width = min(n_columns, most_cells // min(n_rows, _FEWEST_ROWS))
    height = min(n_rows, most_cells // width)
    text = matrix_text(table.iloc[:height, :width].rename_axis(index=None, columns=None))
    return text + omitted(row=n_rows - height, column=n_columns - width)


def omitted(**numbers: int) -> str:
    """A last line that counts what was not printed, by its noun; nothing if all was."""
    parts = [count(number, noun) for noun, number in numbers.items() if number > 0]
    return f"\n [ omitted {' and '.join(parts)} ]" if parts else ""
