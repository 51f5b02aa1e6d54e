"""Excel and OpenDocument workbooks, read as cells of text."""

import datetime
import re
from pathlib import Path

from islr_py.arguments import one_of, whole_number
from islr_py.data.grid import Grid
from islr_py.errors import DataError

_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")


def read_workbook(file: Path, sheet: str | int | None, skip: int) -> Grid:
    """The cells of one sheet, as text, below its first ``skip`` rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(file) as workbook:
            names = workbook.sheet_names
            # On a command line, a position is text too.
            if isinstance(sheet, str) and sheet.isdecimal() and sheet not in names:
                sheet = int(sheet)
            if isinstance(sheet, str):
                names = [one_of("sheet", sheet, names)]
            elif sheet is not None:
                names = [names[whole_number("sheet", sheet, 0, len(names) - 1)]]
            sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            contents = (sheet.to_python(skip_empty_area=False) for sheet in sheets)
            rows = next(filter(None, contents), [])
    except CalamineError as error:
        raise DataError(f"Cannot read {file.name!r} as a workbook: {error}.") from error
    grid = Grid(repr(file.name))
    for line, row in enumerate(rows[skip:], skip + 1):
        grid.add(line, list(map(_cell_text, row)))
    return grid


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal shows that 1.234 is not a thousand and more.
        return text + "0" if _THREE_DECIMALS.fullmatch(text) else text
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).strip()
