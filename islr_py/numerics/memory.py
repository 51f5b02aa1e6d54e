"""The largest dense matrix, and the memory that is free. Work past them is refused beforehand."""

from islr_py.data.free_memory import free_memory
from islr_py.errors import DataError

MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000
# Less than this is taken to be there, which spares ordinary fits the asking.
_TRIFLE = 50_000_000


def check_size(
    what: str,
    rows: int,
    columns: int,
    *,
    working_cells: int | None = None,
    most_columns: int = MAX_COLUMNS,
) -> None:
    """Refuse a matrix with too many columns or cells, or one that memory cannot hold.

    ``working_cells`` is all that the work on it needs: by default, the matrix and one copy.
    """
    if columns > most_columns:
        raise DataError(f"{what} would need {columns:,} columns; the limit is {most_columns:,}.")
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{what} would need {rows:,} rows by {columns:,} columns "
            f"({rows * columns * 8 / 1e9:,.0f} GB); the limit is {MAX_CELLS:,} cells."
        )
    needed = 2 * rows * columns if working_cells is None else working_cells
    check_memory(f"{what} would have {rows:,} rows by {columns:,} columns.", needed)


def check_memory(what: str, cells: int) -> None:
    """Refuse unless this many more numbers fit. ``what`` is a sentence that says why."""
    if cells * 8 > _TRIFLE and cells * 8 > (free := free_memory()):
        raise DataError(
            f"{what} The work needs about {cells * 8 / 1e9:,.2f} GB of memory, and the limit is "
            f"the {free / 1e9:,.2f} GB that is free. Use fewer rows or columns."
        )
