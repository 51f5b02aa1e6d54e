"""Finding the table among a file's rows: under any title, above any footnote."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from islr_py.arguments import flag, whole_number
from islr_py.data.grid import Block, CellGrid, Row, Runs, n_filled_cells
from islr_py.data.numerals import MISSING, looks_like_number
from islr_py.data.shape import (
    ROWS_EXAMINED,
    TableShape,
    columns_beside,
    is_value,
    is_word,
    split_footnotes,
    without_columns,
)
from islr_py.errors import DataError, count, listing

_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°$€£²³].*|[^\W\d]{1,4}/\w{1,4}|[kcmµμn]?(?:g|m|s|l|L|mol|Hz|Pa|W|J)"
    r"|lbs?|ft|in|mph|mpg|hp|ppm|min|h|(?:second|minute|hour|day|week|month|year)s|USD|EUR|GBP"
)
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What the user said of where the table lies. None leaves it to be found."""

    header: bool | None
    skip: int | None
    skip_after_header: int | None
    nrows: int | None

    def __post_init__(self) -> None:
        if self.header is not None:
            flag("header", self.header)
        for option in ("skip", "skip_after_header", "nrows"):
            if (value := getattr(self, option)) is not None:
                object.__setattr__(self, option, whole_number(option, value, least=0))
        if self.header is False and self.skip_after_header:
            raise DataError("skip_after_header= needs a header. With header=False, use skip=.")


@dataclass(frozen=True)
class TextTable:
    """Columns of text, each with its name. The row names, if any, have the name ""."""

    names: list[str]
    columns: list[Runs]


class TableRows(NamedTuple):
    """A table's header, if it has one, its columns' names, and its rows in three runs."""

    header: Row | None
    names: list[str]
    above: list[Row]
    middle: Block
    below: list[Row]


def find_table(grid: CellGrid, layout: Layout) -> TextTable:
    """The named columns of the table in a grid. What is left out goes in the grid's notes."""
    _, names, above, middle, below = find_rows(grid, layout)
    return _named(names, columns_of(above, middle, below, len(names)))


def find_rows(grid: CellGrid, layout: Layout) -> TableRows:
    """The rows that ``find_table`` takes."""
    if not grid.rows:
        raise DataError(f"{grid.source} has no data.")
    sample = [row.cells for row in grid.rows[:ROWS_EXAMINED]]
    shape = TableShape.of(sample)
    start = 0 if layout.skip is not None else _first_row(sample, shape)
    left_out = grid.rows[:start]
    if layout.header is False:
        names = [f"V{position + 1}" for position in range(shape.width)]
        rows, middle = grid.rows[start:], grid.middle
    else:
        names, rows, middle = _under_header(grid, start, shape, layout)
    if layout.nrows is None:
        rows, footnotes = split_footnotes(rows, shape, len(names))
        left_out += footnotes
        _check_no_total(rows, len(middle) + grid.n_earlier, grid.source)
    if left_out:
        grid.notes.append(
            f"Left out {count(len(left_out), 'row')} of {grid.source} as titles or footnotes: "
            f"{grid.quoted(left_out)}. To say where the table lies, set skip= and nrows= in "
            "read_data()."
        )
    cut = bisect(rows, middle.lines[0].as_py(), key=lambda row: row.line) if middle else len(rows)
    wanted = len(rows) + len(middle) if layout.nrows is None else layout.nrows
    above = rows[:cut][:wanted]
    middle = middle.head(wanted - len(above))
    below = rows[cut:][: wanted - len(above) - len(middle)]
    _check_widths([*above, *middle.first_wider_than(len(names)), *below], names, grid)
    header = None if layout.header is False else grid.rows[start]
    return TableRows(header, names, above, middle, below)


def _under_header(
    grid: CellGrid, start: int, shape: TableShape, layout: Layout
) -> tuple[list[str], list[Row], Block]:
    """The names, and the rows and the block below them."""
    header, middle = grid.rows[start], grid.middle
    if layout.header is None:
        _check_is_header(header, shape, grid)
    end = start + 1 + (layout.skip_after_header or 0)
    if middle and (end >= len(grid.rows) or grid.rows[end].line > middle.lines[0].as_py()):
        raise DataError(f"skip_after_header= is for a few rows, not {layout.skip_after_header:,}.")
    # Files that were joined end to end repeat their header.
    rows = [row for row in grid.rows[end:] if row.cells != header.cells]
    middle = middle.without(header.cells)
    if layout.skip_after_header is None and _starts_with_rule(rows):
        rule = rows.pop(0)
        grid.notes.append(
            f"Left out 1 row of {grid.source} that has only signs: {grid.quoted([rule])}. "
            "To keep it, use read_data(..., skip_after_header=0)."
        )
    elif layout.skip_after_header is None:
        _check_no_units(rows[:ROWS_EXAMINED], shape, grid)
    names = ["", *header.cells] if _lacks_first_name(header, rows) else header.cells
    if beside := columns_beside(names, rows, middle, shape):
        stray = (
            Row(line, [c for at, c in enumerate(cells) if at in beside])
            for line, cells in [header, *rows]
        )
        shown = grid.quoted([row for row in stray if row.filled])
        grid.notes.append(
            f"Left out the cells beside the table in {grid.source}{shown and ': '}{shown}. "
            "To keep them, give each of their columns a name."
        )
        names = ["" if at in beside else name for at, name in enumerate(names)]
        rows, middle = without_columns(rows, middle, beside)
    return names, rows, middle


def _first_row(rows: list[list[str]], shape: TableShape) -> int:
    """Where the table starts: at its header, if it has one."""
    spanning = [position for position, row in enumerate(rows) if shape.is_spanned_by(row)]
    if not shape.numeric:
        fitting = (at for at in spanning if len(rows[at]) in (shape.width, shape.width - 1))
        return next(fitting, 0)
    headings: list[int] = []
    for position in spanning:
        row = rows[position]
        values = len(shape.values_in(row))
        is_data = len(row) == shape.width and values > 0
        if is_data and (headings or 2 * values > len(shape.numeric)):
            break
        if any(map(is_word, shape.cells_in(row))):
            headings.append(position)
    if not headings:
        return spanning[0] if spanning else 0
    # Of a title, a header and a row of units, the header is the first to fit the table best.
    return min(headings, key=lambda at: _misfit(rows[at], shape))


def _misfit(row: list[str], shape: TableShape) -> tuple[bool, int]:
    cells = shape.cells_in(row)
    filled = len(cells) + shape.lacks_first_cell(row)
    return any(map(is_value, cells)), abs(filled - len(shape.used))


def _check_is_header(row: Row, shape: TableShape, grid: CellGrid) -> None:
    if shape.is_data(row.cells):
        raise DataError(
            f"{grid.source} seems to have no header: line {row.line} has values such as "
            f"{listing(shape.values_in(row.cells)[:3])} where the names should be. Use "
            "read_data(..., header=False) to name the columns V1, V2 and so on, or header=True if "
            "those are the names." + "".join(f" {note}" for note in grid.notes)
        )


def _starts_with_rule(rows: list[Row]) -> bool:
    """Whether the first row is only dashes or signs such as $, above a row with numbers."""
    if len(rows) < 2 or len(rows[0].cells) < 2 or MISSING.issuperset(rows[0].cells):
        return False
    first, second = ("".join(row.cells) for row in rows[:2])
    return not any(map(str.isalnum, first)) and any(map(str.isdigit, second))


def _check_no_units(rows: list[Row], shape: TableShape, grid: CellGrid) -> None:
    """Refuse rows of words under the names, which would turn columns of numbers into text."""

    def is_units(cells: list[str]) -> bool:
        words = shape.words_in(cells)
        if len(words) <= len(shape.values_in(cells)):
            return False
        if any(map(_UNIT.fullmatch, words)):
            return True
        # A word that comes again in the data is an answer, such as "refused".
        if sum(words[0] in row.cells for row in rows) > 1:
            return False
        if len(words) > 1:
            return True
        # One word among a case's labels, or above whole numbers, is likelier a value: grade K.
        at = cells.index(words[0])
        column = (cell for row in rows for cell in row.cells[at : at + 1])
        is_measured = any(is_value(cell) and not cell.isdigit() for cell in column)
        return is_measured and 1 == len(shape.cells_in(cells)) < len(shape.used)

    units = list(takewhile(lambda row: is_units(row.cells), rows))
    below = [row.cells for row in rows[len(units) :]]
    if units and 2 * sum(map(shape.is_data, below)) > len(below):
        raise DataError(
            f"{grid.source} seems to have units or descriptions under its names: "
            f"{grid.quoted(units)}. Leave out {count(len(units), 'row')} with "
            f"read_data(..., skip_after_header={len(units)}), or keep all with "
            f"skip_after_header=0. If the names are on line {units[-1].line:,}, use "
            f"skip={units[-1].line - 1}."
        )


def _lacks_first_name(header: Row, rows: list[Row]) -> bool:
    """Whether the header is one short, because each row starts with its name."""
    sample = [row.cells for row in rows[:ROWS_EXAMINED]]
    return (
        all(len(cells) == len(header.cells) + 1 for cells in sample)
        and any(cells[-1] for cells in sample)
        and any(cells[0].isdigit() or not looks_like_number(cells[0]) for cells in sample)
        and len({cells[0] for cells in sample}) == len(sample)
    )


def _check_no_total(rows: list[Row], n_between: int, source: str) -> None:
    if not rows:
        return
    *others, last = rows
    label = next(filter(None, last.cells))
    is_total = _TOTAL.fullmatch(label) and any(map(looks_like_number, last.cells))
    if is_total and not any(label in row.cells for row in others):
        n_rows = len(rows) + n_between
        raise DataError(
            f"Line {last.line:,} of {source} starts with {label!r}, so it seems to be a total and "
            f"not a case. Leave it out with read_data(..., nrows={n_rows - 1}), or keep it with "
            f"nrows={n_rows}."
        )


def _check_widths(rows: list[Row], names: list[str], grid: CellGrid) -> None:
    needed = max((position + 1 for position, name in enumerate(names) if name), default=0)
    for line, row in rows:
        if len(row) < needed or any(row[len(names) :]):
            raise DataError(
                f"Line {line:,} of {grid.source} has {count(len(row), 'cell')}, but the header "
                f"has {len(names):,}: {str(grid.sep).join(row)[:80]!r}. Give each row a cell for "
                "each column, and put quotation marks round cells that hold the separator. "
                "If the table was misjudged, set sep= or skip= in read_data()."
            )


def columns_of(above: list[Row], middle: Block, below: list[Row], width: int) -> list[Runs]:
    """Three runs of rows, as so many columns."""

    def by_column(rows: list[Row]) -> list[Sequence[str]]:
        columns = list(zip_longest(*(row.cells for row in rows), fillvalue=""))[:width]
        return [*columns, *[[""] * len(rows)] * (width - len(columns))]

    tops, bottoms = by_column(above), by_column(below)

    return [
        pa.chunked_array([tops[at], *middle.column(at).chunks, bottoms[at]], pa.string())
        for at in range(width)
    ]


def _numbers_rows(column: Runs) -> bool:
    are_digits = pc.all(pc.utf8_is_digit(column), min_count=0).as_py()
    return bool(are_digits and len(column.unique()) == len(column))


def _named(names: list[str], columns: list[Runs]) -> TextTable:
    kept = [at for at, name in enumerate(names) if name or n_filled_cells(columns[at])]
    unnamed = (at for at in kept if not names[at])
    row_names = next((at for at in unnamed if at == kept[0] or _numbers_rows(columns[at])), None)
    labels = [names[at] or ("" if at == row_names else f"V{at + 1}") for at in kept]
    return TextTable(labels, [columns[at] for at in kept])
