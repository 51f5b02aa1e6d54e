"""Finding the table among a file's rows: under any title, above any footnote."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from islr_py.arguments import flag, whole_number
from islr_py.data.dates import looks_like_date
from islr_py.data.grid import Block, Cells, Grid, Row
from islr_py.data.numerals import MISSING_NUMBER, looks_like_number
from islr_py.errors import DataError, count, listing

ROWS_EXAMINED = 200
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What the user said of where the table lies. None leaves it to be found."""

    header: bool | None
    skip: int | None
    nrows: int | None

    def __post_init__(self) -> None:
        if self.header is not None:
            flag("header", self.header)
        for option in ("skip", "nrows"):
            if (value := getattr(self, option)) is not None:
                object.__setattr__(self, option, whole_number(option, value, least=0))


@dataclass(frozen=True)
class TextTable:
    """Columns of text, each with its name. The row names, if any, have the name ""."""

    names: list[str]
    columns: list[Cells]
    sep: str | None


def find_table(grid: Grid, layout: Layout) -> TextTable:
    """The named columns of the table in a grid."""
    if not grid.rows:
        raise DataError(f"{grid.source} has no data.")
    shape = _Shape.of(grid.rows[:ROWS_EXAMINED])
    start = 0 if layout.skip is not None else _first_row(grid.rows[:ROWS_EXAMINED], shape)
    middle = grid.middle
    if layout.header is False:
        names = [f"V{position + 1}" for position in range(shape.width)]
        rows = grid.rows[start:]
    else:
        header = grid.rows[start]
        if layout.header is None:
            _check_is_header(header, shape, grid.source)
        # Files that were joined end to end repeat their header.
        rows = [row for row in grid.rows[start + 1 :] if row.cells != header.cells]
        middle = middle.without(header.cells)
        rows = rows[1:] if _starts_with_rule(rows) else rows
        names = ["", *header.cells] if _lacks_first_name(header, rows) else header.cells
    if layout.nrows is None:
        rows = _without_footnotes(rows, len(names))
        _check_no_total(rows, len(middle), grid.source)
    cut = bisect(rows, middle.lines[0].as_py(), key=lambda row: row.line) if middle else len(rows)
    wanted = len(rows) + len(middle) if layout.nrows is None else layout.nrows
    above = rows[:cut][:wanted]
    middle = middle.head(wanted - len(above))
    below = rows[cut:][: wanted - len(above) - len(middle)]
    _check_widths([*above, *middle.first_wider_than(len(names)), *below], names, grid)
    return _named(names, _columns(above, middle, below, len(names)), grid.sep)


@dataclass(frozen=True)
class _Shape:
    """The usual number of cells in a row, how many columns are in use, and which hold numbers."""

    width: int
    used: int
    numeric: list[int]

    @classmethod
    def of(cls, rows: list[Row]) -> "_Shape":
        width = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
        full_rows = [row.cells for row in rows if len(row.cells) == width]
        columns = [list(filter(None, column)) for column in zip(*full_rows, strict=True)]
        numeric = [
            position
            for position, column in enumerate(columns)
            if column and 2 * sum(map(_is_word, column)) <= len(column)
        ]
        return cls(width, sum(map(bool, columns)), numeric)

    def is_spanned_by(self, row: Row) -> bool:
        """Whether the row is as wide as the table, which a title is not."""
        if row.cells[0].startswith("# ") and len(row.cells) != self.width:
            return False
        is_under_row_names = not row.cells[0] and row.filled == self.used - 1
        return is_under_row_names or 2 * row.filled > self.used

    def values_in(self, row: Row) -> list[str]:
        """The row's numbers and dates, where the table has them."""
        cells = [row.cells[position] for position in self.numeric if position < len(row.cells)]
        return list(filter(_is_value, cells))


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell)


def _is_word(cell: str) -> bool:
    return not _is_value(cell) and cell.casefold() not in MISSING_NUMBER


def _first_row(rows: list[Row], shape: _Shape) -> int:
    """Where the table starts: at its header, if it has one."""
    spanning = [position for position, row in enumerate(rows) if shape.is_spanned_by(row)]
    if not shape.numeric:
        fitting = (at for at in spanning if len(rows[at].cells) in (shape.width, shape.width - 1))
        return next(fitting, 0)
    headings: list[int] = []
    for position in spanning:
        row = rows[position]
        values = len(shape.values_in(row))
        is_data = len(row.cells) == shape.width and values > 0
        if is_data and (headings or 2 * values > len(shape.numeric)):
            break
        if any(map(_is_word, row.cells)):
            headings.append(position)
    if not headings:
        return spanning[0] if spanning else 0
    # Of a title, a header and a row of units, the header is the first to fit the table best.
    return min(headings, key=lambda at: _misfit(rows[at], shape))


def _misfit(row: Row, shape: _Shape) -> tuple[bool, int]:
    unnamed_first = len(row.cells) == shape.width and not row.cells[0]
    return any(map(_is_value, row.cells)), abs(row.filled + unnamed_first - shape.used)


def _check_is_header(row: Row, shape: _Shape, source: str) -> None:
    values = shape.values_in(row)
    cells = [row.cells[position] for position in shape.numeric if position < len(row.cells)]
    if values and len(row.cells) == shape.width and not any(map(_is_word, cells)):
        raise DataError(
            f"{source} seems to have no header: line {row.line} has values such as "
            f"{listing(values[:3])} where the names should be. Use read_data(..., header=False) "
            "to name the columns V1, V2 and so on, or header=True if those are the names."
        )


def _starts_with_rule(rows: list[Row]) -> bool:
    """Whether the first row is only dashes or signs such as $, above a row with numbers."""
    if len(rows) < 2 or len(rows[0].cells) < 2:
        return False
    first, second = ("".join(row.cells) for row in rows[:2])
    return not any(map(str.isalnum, first)) and any(map(str.isdigit, second))


def _lacks_first_name(header: Row, rows: list[Row]) -> bool:
    """Whether the header is one short, because each row starts with its name."""
    sample = [row.cells for row in rows[:ROWS_EXAMINED]]
    return (
        all(len(cells) == len(header.cells) + 1 for cells in sample)
        and any(cells[-1] for cells in sample)
        and any(cells[0].isdigit() or not looks_like_number(cells[0]) for cells in sample)
        and len({cells[0] for cells in sample}) == len(sample)
    )


def _without_footnotes(rows: list[Row], width: int) -> list[Row]:
    """The rows, less any lines of prose that end the file and stand apart from the table."""
    end = len(rows)
    while end > 1 and width > 1 and rows[end - 1].filled == 1 and _is_word(rows[end - 1].cells[0]):
        end -= 1
    if end == len(rows):
        return rows
    stands_apart = len(rows[end].cells) < width or rows[end].line > rows[end - 1].line + 1
    return rows[:end] if stands_apart or not _is_word(rows[0].cells[0]) else rows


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


def _check_widths(rows: list[Row], names: list[str], grid: Grid) -> None:
    needed = max((position + 1 for position, name in enumerate(names) if name), default=0)
    for line, row in rows:
        if len(row) < needed or any(row[len(names) :]):
            raise DataError(
                f"Line {line:,} of {grid.source} has {count(len(row), 'cell')}, but the header "
                f"has {len(names):,}: {str(grid.sep).join(row)[:80]!r}. Give each row a cell for "
                "each column, and put quotation marks round cells that hold the separator. "
                "If the table was misjudged, set sep= or skip= in read_data()."
            )


def _columns(above: list[Row], middle: Block, below: list[Row], width: int) -> list[Cells]:
    def cells(rows: list[Row], at: int) -> Cells:
        return pa.array([row[at] if at < len(row) else "" for _, row in rows], pa.string())

    return [
        pa.concat_arrays([cells(above, at), middle.column(at), cells(below, at)])
        for at in range(width)
    ]


def _numbers_rows(column: Cells) -> bool:
    return pc.utf8_is_digit(column).false_count == 0 and len(column.unique()) == len(column)


def _named(names: list[str], columns: list[Cells], sep: str | None) -> TextTable:
    kept = [at for at, name in enumerate(names) if name or pc.equal(columns[at], "").false_count]
    unnamed = (at for at in kept if not names[at])
    row_names = next((at for at in unnamed if at == kept[0] or _numbers_rows(columns[at])), None)
    labels = [names[at] or ("" if at == row_names else f"V{at + 1}") for at in kept]
    return TextTable(labels, [columns[at] for at in kept], sep)
