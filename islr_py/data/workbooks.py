"""Excel and OpenDocument workbooks, read as cells of text."""

import datetime
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from islr_py.arguments import one_of, whole_number
from islr_py.data.compressed import check_expansion
from islr_py.data.grid import CellGrid
from islr_py.errors import DataError, listing

_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")
# The library's own limit, which counts the empty cells between those in use.
_MOST_CELLS = 100_000_000
_DAY_ZERO = datetime.datetime(1899, 12, 31)


def read_workbook(file: Path, sheet: str | int | None, skip: int) -> CellGrid:
    """The cells of one sheet, as text, below its first ``skip`` rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    # A workbook that is no archive is either an .xls or damaged, which the library will say.
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        check_expansion(file, sum(part.file_size for part in archive.infolist()))
    try:
        with CalamineWorkbook.from_path(file) as workbook:
            cells = _chosen_sheet(workbook, sheet, file)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise _too_many_cells(file) from error
        raise DataError(f"Cannot read {file.name!r} as a workbook: {error}.") from error
    grid = CellGrid(repr(file.name))
    if cells is None:
        return grid
    if (cells.end[0] + 1) * (cells.end[1] + 1) > _MOST_CELLS:
        raise _too_many_cells(file)
    rows = {
        line: [""] * (cells.end[1] + 1 - len(row)) + row
        for line, row in enumerate(cells.iter_rows(), 1)
        if line > skip and row.count("") < len(row)
    }
    _mend_long_times(rows.values())
    clocks = (datetime.time, datetime.timedelta)
    grid.times = {str(cell) for row in rows.values() for cell in row if isinstance(cell, clocks)}
    grid.written = rows
    for line, row in rows.items():
        grid.add(line, list(map(_cell_text, row)))
    return grid


def _chosen_sheet(workbook: Any, sheet: str | int | None, file: Path) -> Any:
    """The sheet asked for, or else the first visible one with any cells. None if it is empty."""
    from python_calamine import SheetVisibleEnum

    names = workbook.sheet_names
    hidden = [s.name for s in workbook.sheets_metadata if s.visible != SheetVisibleEnum.Visible]
    # On a command line, a position is text too.
    if isinstance(sheet, str) and sheet.isdecimal() and sheet not in names:
        sheet = int(sheet)
    if isinstance(sheet, str):
        names = [one_of("sheet", sheet, names)]
    elif sheet is not None:
        names = [names[whole_number("sheet", sheet, 0, len(names) - 1)]]
    else:
        names = [name for name in names if name not in hidden]
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    found = next((cells for cells in sheets if cells.height), None)
    if found is None and sheet is None and hidden:
        raise DataError(
            f"The visible sheets of {file.name!r} are empty. To read a hidden one "
            f"({listing(hidden)}), name it with read_data(..., sheet=)."
        )
    return found


def _too_many_cells(file: Path) -> DataError:
    return DataError(
        f"The sheet in {file.name!r} spans more than {_MOST_CELLS:,} cells, which is the limit. "
        "Delete any stray cell far from the table (Ctrl+End goes to the last one), or save the "
        "table as CSV."
    )


def _mend_long_times(rows: Iterable[list[Any]]) -> None:
    """Among times of day, one of 24 hours or more arrives as a date early in 1900."""
    timed = {at for row in rows for at, cell in enumerate(row) if type(cell) is datetime.time}
    for row in rows:
        for at in timed:
            if isinstance(row[at], datetime.date) and (row[at].year, row[at].month) < (1900, 3):
                row[at] = pd.Timestamp(row[at]) - _DAY_ZERO


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal shows that 1.234 is not a thousand and more.
        return text + "0" if _THREE_DECIMALS.fullmatch(text) else text
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).strip()
