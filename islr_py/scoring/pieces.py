"""Any file that ``read_data`` reads, as pieces to predict from and to copy."""

import pickle
import re
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from islr_py.arrays import Ints
from islr_py.data.arrow_tables import as_parquet, from_parquet, opened_parquet
from islr_py.data.cells import Spelling, decimal_marks, plain_name
from islr_py.data.columns import with_checked_names
from islr_py.data.files import PARQUET, R_FILES, WORKBOOKS, read_data
from islr_py.data.grid import CellGrid, Cells, Row
from islr_py.data.labelled_files import PROGRAMS
from islr_py.data.layout import Layout, TableRows, columns_of, find_rows
from islr_py.data.long_text import FIRST_ROWS, grids_of
from islr_py.data.workbooks import read_workbook
from islr_py.errors import as_notes, warn
from islr_py.reporting.output import writing
from islr_py.scoring.columns import FileColumn, SheetColumn, TypedColumn, WrittenColumn
from islr_py.scoring.specimens import Specimens

CELLS_AT_A_TIME = 2**19
_MOST_ROWS_AT_A_TIME = 2**16


class Piece(NamedTuple):
    """Some rows: where each is in the file, the columns that the model reads, and all of them."""

    places: Ints
    table: pd.DataFrame
    columns: list[FileColumn]


@dataclass(frozen=True)
class Request:
    """What scoring needs of a file.

    ``is_read`` says by name which columns the model reads, and those ``with_text_levels`` hold
    labels. ``check_size`` may refuse a number of rows and of columns. Drafts go beside ``output``.
    """

    is_read: Callable[[str], bool]
    with_text_levels: Collection[str]
    check_size: Callable[[int, int], None]
    output: Path


@dataclass(frozen=True)
class Source:
    """A file's headings as written, their ``names`` for a model, and its rows.

    There is always a piece, if an empty one. Its places count each ``unit``, from 1.
    """

    headings: list[str]
    names: list[str]
    n_rows: int
    pieces: Iterable[Piece]
    unit: str = "Row"
    sep: str | None = None
    decimal: str = "."
    schema: pa.Schema | None = None
    specimens: Mapping[str, Specimens] = field(default_factory=dict)


def source_of(file: Path, options: Mapping[str, Any], request: Request, stack: ExitStack) -> Source:
    """The file under these options of ``read_data``. It stays open for as long as the stack."""
    suffix = file.suffix.lower()
    if suffix in PARQUET:
        parquet = stack.enter_context(opened_parquet(file, buffer_size=2**20, pre_buffer=False))
        return _from_parquet(file, parquet, request)
    if suffix in {*R_FILES, *PROGRAMS}:
        return _from_frame(read_data(file, **options), request)
    layout = Layout(*(options.get(part.name) for part in fields(Layout)))
    spelling = Spelling.of(*(options.get(part.name) for part in fields(Spelling)))
    if suffix in WORKBOOKS:
        grid = read_workbook(file, options.get("sheet"), layout.skip or 0)
        return _from_sheet(grid, layout, spelling, request)
    encoding = options.get("encoding") or "utf-8-sig"
    grids = grids_of(file, options.get("sep"), options.get("comment"), encoding, layout)
    with writing(request.output):
        draft = stack.enter_context(tempfile.TemporaryFile(dir=request.output.parent))  # noqa: SIM115
    return _from_text(stack.enter_context(closing(grids)), layout, spelling, request, draft)


def _from_frame(frame: pd.DataFrame, request: Request) -> Source:
    names = list(frame.columns)
    columns: list[FileColumn] = [TypedColumn.of(column) for _, column in frame.items()]
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        names, columns = ["", *names], [TypedColumn.of(frame.index), *columns]
    request.check_size(len(frame), len(names))
    table = frame[[name for name in frame.columns if request.is_read(name)]].reset_index(drop=True)
    return Source(names, names, len(frame), [Piece(np.arange(len(frame)) + 1, table, columns)])


def _from_parquet(file: Path, parquet: Any, request: Request) -> Source:
    schema, n_rows = parquet.schema_arrow, parquet.metadata.num_rows
    request.check_size(n_rows, len(schema))
    read = [at for at, name in enumerate(schema.names) if request.is_read(name)]
    size = min(CELLS_AT_A_TIME // max(len(schema), 1) + 1, _MOST_ROWS_AT_A_TIME)

    def batches() -> Iterator[Any]:
        with as_parquet(file):
            yield from parquet.iter_batches(size, use_threads=False)

    def pieces() -> Iterator[Piece]:
        first = 1
        for batch in batches() if n_rows else [pa.RecordBatch.from_pylist([], schema)]:
            # The order of the levels is the model's, so a doubt about it is of no interest.
            with as_notes():
                table = from_parquet(pa.table(batch).select(read), parquet)
            table = table.reset_index(drop=None in table.index.names)
            places, first = np.arange(len(batch)) + first, first + len(batch)
            yield Piece(places, table, list(map(TypedColumn, batch.columns)))

    return Source(schema.names, schema.names, n_rows, pieces(), schema=schema)


class _Cells:
    """A table of text. Once it has taken in every piece, it can give any as the model's table."""

    def __init__(self, rows: TableRows, grid: CellGrid, spelling: Spelling, request: Request):
        header, width = rows.header, len(rows.names)
        written = (grid.written or {})[header.line] if header else rows.names
        lacking = [""] * (width - len(written))
        pairs = zip(written, header.cells if header else written, strict=True)
        self.headings = lacking + [cell if isinstance(cell, str) else text for cell, text in pairs]
        self.names = [plain_name(h.strip()) or f"V{at + 1}" for at, h in enumerate(self.headings)]
        self.request, self.spelling, self.marks, self.n_rows = request, spelling, set[str](), 0
        self.grid = CellGrid(grid.source, grid.sep, times=grid.times)
        self.all = [
            Specimens(name, request.is_read(name), spelling, self.grid, self.marks)
            for name in self.names
        ]
        self.read = {at: column for at, column in enumerate(self.all) if column.is_read}
        with_checked_names(pd.DataFrame(columns=[c.name for c in self.read.values()]), grid.source)

    def add(self, lines: Ints, columns: list[Cells]) -> None:
        self.n_rows += len(lines)
        self.request.check_size(self.n_rows, len(columns))
        for specimens, cells in zip(self.all, columns, strict=True):
            specimens.add(pc.utf8_trim_whitespace(cells), lines)

    def source(self, pieces: Iterable[Piece], notes: list[str], unit: str) -> Source:
        self.marks |= decimal_marks(specimens.column() for specimens in self.all)
        for specimens in self.read.values():
            notes = notes + specimens.settle(specimens.name in self.request.with_text_levels)
        for note in notes:
            warn(note)
        sep = self.grid.sep
        has_commas = self.marks == {","} or (sep == ";" and not self.marks)
        decimal = self.spelling.decimal or ("," if has_commas else ".")
        by_name = {specimens.name: specimens for specimens in self.read.values()}
        content = self.headings, self.names, self.n_rows, pieces
        return Source(*content, unit, sep, decimal if sep else ".", specimens=by_name)

    def table(self, lines: Ints, columns: list[Cells]) -> pd.DataFrame:
        read = {s.name: s.read(pc.utf8_trim_whitespace(columns[at])) for at, s in self.read.items()}
        return pd.DataFrame(read, pd.RangeIndex(len(lines)))


def _lines(rows: TableRows) -> Ints:
    above, below = ([row.line for row in run] for run in (rows.above, rows.below))
    return np.concatenate([above, rows.middle.lines, below]).astype(np.intp)


def _joined(rows: TableRows, width: int) -> list[Cells]:
    columns = columns_of(rows.above, rows.middle, rows.below, width)
    return [column.combine_chunks() for column in columns]


def _with_empty_rows(
    rows: TableRows, lines: Ints, columns: list[Cells], empty: list[int]
) -> tuple[Ints, list[Cells]]:
    """Some of a table's rows, with those of the ``empty`` lines that lie in it above their last."""
    if not (len(lines) and empty):
        return lines, columns
    top = rows.header.line if rows.header else _lines(rows)[0]
    added = np.array([line for line in empty if top < line < lines[-1]], np.intp)
    order = np.argsort(lines := np.append(lines, added), kind="stable")
    blanks = pa.repeat("", len(added))
    return lines[order], [pa.concat_arrays([column, blanks]).take(order) for column in columns]


def _from_sheet(grid: CellGrid, layout: Layout, spelling: Spelling, request: Request) -> Source:
    rows = find_rows(grid, layout)
    cells, lines = _Cells(rows, grid, spelling, request), _lines(rows)
    texts = _joined(rows, len(rows.names))
    filled = {row.line for row in grid.rows}
    empty = [line for line in range(max(lines, default=0)) if line not in filled]
    lines, texts = _with_empty_rows(rows, lines, texts, empty)
    cells.add(lines, texts)
    held = [(grid.written or {}).get(line) or [""] * len(texts) for line in lines.tolist()]
    columns: list[FileColumn] = [SheetColumn([row[at] for row in held]) for at in range(len(texts))]
    pieces = (Piece(lines, cells.table(lines, texts), columns) for _ in range(1))
    return cells.source(pieces, grid.notes, "Row")


def _from_text(
    grids: Iterable[tuple[CellGrid, bool]],
    layout: Layout,
    spelling: Spelling,
    request: Request,
    draft: Any,
) -> Source:
    """The cells wait in a nameless file until the last has had its say in its column's type."""
    cells, n_pieces, n_repeated, n_filled = None, 0, 0, 0
    empty: list[int] = []
    most = np.iinfo(np.int32).max ** 2 if layout.nrows is None else layout.nrows
    for grid, is_last in grids:
        grid.n_earlier = n_filled - n_repeated
        # Only the end of the file can have footnotes or a total, and nrows= says that it has none.
        is_open = is_last and layout.nrows is None
        rows = find_rows(grid, replace(layout, nrows=None if is_open else most - grid.n_earlier))
        lines = _lines(rows)[n_repeated:]
        if cells is None:
            cells = _Cells(rows, grid, spelling, request)
            if rows.header and (breaks := grid.breaks.get(rows.header.line)):
                cells.headings = _with_breaks(cells.headings, breaks)
            n_repeated = int((lines <= grid.rows[:FIRST_ROWS][-1].line).sum())
        columns = _as_written(grid, lines, len(cells.names))
        n_filled += len(lines)
        # A blank line is a row only where a row has one cell.
        empty += [line for line, text in grid.empty.items() if text.strip(" ") or len(columns) == 1]
        lines, columns = _with_empty_rows(rows, lines, columns, empty)
        empty = [line for line in empty if not len(lines) or line > lines[-1]]
        cells.add(lines, columns)
        for start in range(0, len(lines) or int(not n_pieces), _MOST_ROWS_AT_A_TIME):
            at = slice(start, start + _MOST_ROWS_AT_A_TIME)
            # A slice would take its whole column with it.
            read = [pa.concat_arrays([column[at]]) for column in columns]
            with writing(request.output):
                pickle.dump((lines[at], read, _with_own_breaks(grid, lines[at], read)), draft)
            n_pieces += 1
        if n_filled == most:
            break
    assert cells is not None

    def pieces() -> Iterator[Piece]:
        draft.seek(0)
        for _ in range(n_pieces):
            lines, read, written = pickle.load(draft)
            yield Piece(
                lines, cells.table(lines, read), list(map(WrittenColumn, written, cells.all))
            )

    return cells.source(pieces(), grid.notes, "Line")


def _as_written(grid: CellGrid, lines: Ints, width: int) -> list[Cells]:
    """The cells on these lines, with their padding, and with any that lie beside the table."""
    ends = [Row(*row) for row in (grid.written or {}).items()]
    middle = grid.padded or grid.middle
    cut = bisect_left(ends, middle.lines[0].as_py(), key=lambda row: row.line) if middle else 0
    every = _lines(rows := TableRows(None, [], ends[:cut], middle, ends[cut:]))
    at = np.searchsorted(every, lines)
    columns = _joined(rows, width)
    is_one_run = len(at) and at[-1] - at[0] == len(at) - 1
    return [column[at[0] : at[-1] + 1] if is_one_run else column.take(at) for column in columns]


def _with_own_breaks(grid: CellGrid, lines: Ints, columns: list[Cells]) -> list[Cells]:
    """The cells with the file's own line endings in them, each of which was read as a line feed."""
    if not grid.breaks:
        return columns
    is_broken = pa.array(np.isin(lines, list(grid.breaks)))
    rows = zip(*(c.filter(is_broken).to_pylist() for c in [pa.array(lines), *columns]), strict=True)
    mended = zip(*(_with_breaks(cells, grid.breaks[line]) for line, *cells in rows), strict=True)
    pairs = zip(columns, mended, strict=False)
    return [pc.replace_with_mask(old, is_broken, pa.array(new)) for old, new in pairs] or columns


def _with_breaks(cells: list[str], breaks: list[str]) -> list[str]:
    endings = iter(breaks)
    return [re.sub("\n", lambda _: next(endings), cell) for cell in cells]
