"""Users' files, read by their extension, and remembered so that no report is written over one."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from islr_py.arguments import within_memory
from islr_py.arrays import Floats
from islr_py.data.arrow_tables import read_parquet
from islr_py.data.bundled import list_data
from islr_py.data.cells import Spelling, typed_frame
from islr_py.data.columns import split_row_names, with_checked_names
from islr_py.data.delimited import read_delimited
from islr_py.data.grid import CellGrid
from islr_py.data.labelled_files import PROGRAMS, read_labelled_file
from islr_py.data.layout import Layout, find_table
from islr_py.data.r_files import read_r_file
from islr_py.data.workbooks import read_workbook
from islr_py.errors import DataError, did_you_mean, warn

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
R_FILES = {".rds", ".rdata", ".rda"}
PARQUET = {".parquet", ".pq"}
_UNREAD = {
    ".feather": "a Feather file",
    ".json": "JSON",
    ".numbers": "a Numbers spreadsheet",
    ".gsheet": "a link to a Google sheet",
    ".zip": "an archive",
}
_FEWEST_SUMMED = 5
_CELL_OPTIONS = {"header", "skip", "skip_after_header", "nrows", "na", "decimal", "date_format"}
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_READ: set[Path] = set()


@within_memory
def read_data(
    path: str | PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    skip_after_header: int | None = None,
    nrows: int | None = None,
    comment: str | None = None,
    na: str | Iterable[str] | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    name: str | None = None,
    value_labels: bool | None = None,
) -> pd.DataFrame:
    """Read a table from a text file, a workbook, Parquet, or a file of R, SPSS, Stata or SAS.

    The separator, the header and the spelling of numbers and dates are found from the file.
    Where it could mean two things, the error names the option that settles it. A warning says
    what was left out, such as titles, footnotes and comments.

    Parameters
    ----------
    path : str or Path
        A local file. Text may be compressed as .gz, .bz2 or .xz.
    sep : str, optional
        The character between cells; ``" "`` stands for any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark.
    header : bool, optional
        Whether the first row holds names. Without them, the columns are V1, V2 and so on.
    skip : int, optional
        The number of lines above the table.
    skip_after_header : int, optional
        The number of rows, such as one of units, between the names and the data.
    nrows : int, optional
        The most rows of data to read.
    comment : str, optional
        The character that starts a line to be left out, such as ``"#"``; or ``""`` for none.
    na : str or list of str, optional
        What marks a missing value, in place of NA, ? and their kin. An empty cell always does.
    date_format : str, optional
        The spelling of dates, such as ``"%d/%m/%Y"``.
    encoding : str, optional
        The encoding of text that is not UTF-8, such as ``"cp1252"``.
    sheet : str or int, optional
        A workbook's sheet, by name or 0-based position. The default is the first visible one
        with any cells.
    name : str, optional
        The data frame to take from an .RData file that holds several.
    value_labels : bool, optional
        Whether SPSS, Stata and SAS columns with labelled values become factors, as they do by
        default, or keep their codes.

    Returns
    -------
    DataFrame
        R's row names are the index and its factors are Categoricals. Text stays text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "cars.csv")
    ...     _ = path.write_text("mpg;horsepower\\n17,5;130\\n25;?\\n")
    ...     read_data(path)
        mpg  horsepower
    0  17.5       130.0
    1  25.0         NaN
    """
    layout = Layout(header, skip, skip_after_header, nrows)
    spelling = Spelling.of(decimal, na, date_format)
    options = {"sep": sep, "comment": comment, "encoding": encoding, "sheet": sheet, "name": name}
    writing = {"value_labels": value_labels, "na": na, "decimal": decimal}
    with reading(path, **options, **writing, **vars(layout), date_format=date_format) as file:
        suffix = file.suffix.lower()
        if suffix in PARQUET:
            frame = read_parquet(file)
        elif suffix in R_FILES:
            frame = read_r_file(file, name, encoding, value_labels is not False)
        elif suffix in PROGRAMS:
            frame = read_labelled_file(file, encoding, value_labels is not False)
        elif suffix in WORKBOOKS:
            frame = _table_in(read_workbook(file, sheet, skip or 0), layout, spelling)
        else:
            grid = read_delimited(file, sep, comment, encoding or "utf-8-sig", layout)
            frame = _table_in(grid, layout, spelling)
    index, frame = split_row_names(with_checked_names(frame, repr(file.name)))
    if nrows is None and suffix not in {*PARQUET, *R_FILES, *PROGRAMS}:
        _check_no_sums(frame, file)
    return frame if index is None else frame.set_axis(index)


@contextmanager
def reading(path: object, **options: object) -> Iterator[Path]:
    """The file, if it can be read with these options of ``read_data``, for reading within."""
    file = _existing_file(path)
    _READ.add(file.resolve())
    _check_options_apply(file, **options)
    if (suffix := file.suffix.lower()) in _UNREAD:
        raise DataError(
            f"{file.name!r} is {_UNREAD[suffix]}, which cannot be read here. "
            "Save its table as CSV, xlsx or Parquet."
        )
    try:
        yield file
    except OSError as error:
        raise DataError(f"Cannot read {str(file)!r}: {error.strerror or error}.") from error


def _table_in(grid: CellGrid, layout: Layout, spelling: Spelling) -> pd.DataFrame:
    frame = typed_frame(find_table(grid, layout), spelling, grid)
    for note in grid.notes:
        warn(note)
    return frame


def _check_no_sums(frame: pd.DataFrame, file: Path) -> None:
    """Refuse a spreadsheet's row of sums, which may have no label or one in any language."""
    columns = (
        column.to_numpy(float, na_value=np.nan)
        for _, column in frame.items()
        if column.dtype.kind in "iuf"
    )
    verdicts = (_ends_with_its_sum(v) for v in columns if len(v) and np.isfinite(v[-1]))
    if next(verdicts, False) and all(verdicts):
        raise DataError(
            f"The last row of {file.name!r} is the sum of the others, so it seems to be a total "
            f"and not a case. Leave it out with read_data(..., nrows={len(frame) - 1}), or keep "
            f"it with nrows={len(frame)}."
        )


def _ends_with_its_sum(values: Floats) -> bool:
    parts = values[:-1][np.isfinite(values[:-1])]
    # Centred or effect-coded values, and a handful of any kind, can add up to the last by chance.
    is_telling = np.count_nonzero(parts) >= _FEWEST_SUMMED and abs(values[-1]) > abs(parts).max()
    return bool(is_telling and np.isclose(values[-1], parts.sum(dtype=float), rtol=1e-6, atol=0))


def _existing_file(path: object) -> Path:
    if not isinstance(path, str | PathLike):
        raise DataError(f"path must be the name of a file, not {type(path).__name__}.")
    if _URL.match(str(path)):
        raise DataError(f"{path!r} is a URL. Download the file, then give its path.")
    file = Path(os.path.expanduser(path))
    if os.path.isdir(file):
        raise DataError(f"{str(path)!r} is a folder. Give the path of a file.")
    if os.path.exists(file):
        return file
    if path in list_data().index:
        raise DataError(f'There is no file {path!r}. For the bundled set, use load_data("{path}").')
    neighbours = glob.glob("*", root_dir=file.parent) if os.path.isdir(file.parent) else []
    raise DataError(f"There is no file {str(path)[:200]!r}.{did_you_mean(file.name, neighbours)}")


def _check_options_apply(file: Path, **options: object) -> None:
    suffix = file.suffix.lower()
    if suffix in WORKBOOKS:
        allowed = _CELL_OPTIONS | {"sheet"}
    elif suffix in PARQUET:
        allowed = set()
    elif suffix in {*R_FILES, *PROGRAMS}:
        allowed = {"encoding", "value_labels", *(["name"] if suffix in R_FILES else [])}
    else:
        allowed = _CELL_OPTIONS | {"sep", "comment", "encoding"}
    for option, value in options.items():
        if value is not None and option not in allowed:
            raise DataError(f"{option}= does not apply to a file such as {file.name!r}.")


def was_read(path: Path) -> bool:
    """Whether the path leads, by any route, to a file that was read as data."""
    if not os.path.exists(path):
        _READ.discard(path.resolve())
        return False
    return any(os.path.exists(file) and path.samefile(file) for file in list(_READ))
