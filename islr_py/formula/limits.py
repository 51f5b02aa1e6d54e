"""Limits far above real use. Past them a formula is refused before anything is allocated."""

from islr_py.errors import DataError
from islr_py.formula.memory import check_memory

MAX_CHARACTERS = 200_000
MAX_NESTING = 50
MAX_TERMS = 20_000
MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000
MAX_LABELS = 200_000
MAX_DEGREE = 100
MAX_SEQUENCE = 10_000_000
# For a whole formula: the values in its sequences, and in all that it computes from them.
MAX_SEQUENCE_TOTAL = 30_000_000


def check_size(what: str, rows: int, columns: int, *, working_cells: int | None = None) -> None:
    """Refuse a matrix with too many columns or cells, or one that memory cannot hold.

    ``working_cells`` is all that the work on it needs: by default, the matrix and one copy.
    """
    if columns > MAX_COLUMNS:
        raise DataError(f"{what} would need {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{what} would need {rows:,} rows by {columns:,} columns "
            f"({rows * columns * 8 / 1e9:,.0f} GB); the limit is {MAX_CELLS:,} cells."
        )
    needed = 2 * rows * columns if working_cells is None else working_cells
    check_memory(f"{what} would have {rows:,} rows by {columns:,} columns.", needed)
