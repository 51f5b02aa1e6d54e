"""What a file's rows show of its table: its columns, what they hold, and what lies round it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, groupby, islice

import pyarrow as pa

from islr_py.data.dates import looks_like_date
from islr_py.data.durations import looks_like_duration
from islr_py.data.grid import Block, Row, n_filled_cells
from islr_py.data.numerals import MISSING_NUMBER, looks_like_number

ROWS_EXAMINED = 200
_ANNOUNCED = re.compile(
    r"(?:data )?(?:sources?|(?:foot)?notes?|n\.?b\.?|quelle|fuente|fonte|bron)\s?[:：]",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[*†‡©#¹²³].*\s.*|[(\[]?\w[)\]] .*|.*\w: .*|.* .* .*\w{4}\.")
_DIGITS = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_WORDS_IN_A_SENTENCE = 4


def is_value(cell: str) -> bool:
    """Whether the cell is a number, a date or a duration."""
    return looks_like_number(cell) or looks_like_date(cell) or looks_like_duration(cell)


def is_word(cell: str) -> bool:
    """Whether the cell is neither a value nor a mark for a missing one."""
    return not is_value(cell) and cell.casefold() not in MISSING_NUMBER


def runs_of_columns(counts: Sequence[int]) -> list[list[int]]:
    """The positions of the columns that have any cells, split at each empty column."""
    runs = groupby(range(len(counts)), key=lambda at: counts[at] > 0)
    return [list(run) for has_cells, run in runs if has_cells]


@dataclass(frozen=True)
class TableShape:
    """The usual number of cells in a row, the table's columns, and those of them with values.

    Cells typed beside the table are in none of its columns.
    """

    width: int
    used: list[int]
    numeric: list[int]

    @classmethod
    def of(cls, rows: list[list[str]]) -> "TableShape":
        """The shape of the table in these rows, of which there must be some."""
        width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        rows = [row for row in rows if len(row) == width]
        columns = [list(filter(None, column)) for column in zip(*rows, strict=True)]
        run = max(
            runs_of_columns(list(map(len, columns))),
            key=lambda run: (min(len(run), 2) * sum(_fills(row, run) for row in rows), len(run)),
            default=[],
        )
        numeric = [at for at in run if _is_numeric(columns[at])]
        longest = max((len(columns[at]) for at in run), default=0)
        dense = [at for at in run if 2 * len(columns[at]) > longest]
        # A column with few cells is the table's only if it has a heading.
        spanning = [row for row in rows if _fills(row, dense)]
        wordy = [row for row in spanning if all(is_word(row[at]) for at in dense if row[at])]
        headings = [*spanning[:1], *(wordy if set(dense) & set(numeric) else [])]
        used = [at for at in run if at in dense or any(row[at] for row in headings)]
        return cls(width, used, [at for at in numeric if at in used])

    def cells_in(self, row: list[str]) -> list[str]:
        """The row's filled cells, less any that lie beside the table."""
        return list(filter(None, _at(row, self.used) + row[self.width :]))

    def is_spanned_by(self, row: list[str]) -> bool:
        """Whether the row is as wide as the table, which a title is not."""
        filled = len(self.cells_in(row))
        is_under_row_names = self.lacks_first_cell(row) and 0 < filled == len(self.used) - 1
        return is_under_row_names or 2 * filled > len(self.used)

    def lacks_first_cell(self, row: list[str]) -> bool:
        """Whether the row is empty in the table's first column, as a header is above row names."""
        return len(row) == self.width and not any(_at(row, self.used[:1]))

    def values_in(self, row: list[str]) -> list[str]:
        """The row's numbers and dates, where the table has them."""
        return list(filter(is_value, _at(row, self.numeric)))

    def words_in(self, row: list[str]) -> list[str]:
        """The row's words, where the table has numbers and dates."""
        return list(filter(is_word, _at(row, self.numeric)))

    def is_data(self, row: list[str]) -> bool:
        """Whether the row has values, and no words, where the table has values."""
        return len(row) == self.width and bool(self.values_in(row)) and not self.words_in(row)


def _is_numeric(cells: list[str]) -> bool:
    """Whether at most half are words."""
    words = filter(is_word, filterfalse(_DIGITS.fullmatch, cells))
    return next(islice(words, len(cells) // 2, None), None) is None


def _at(row: list[str], positions: list[int]) -> list[str]:
    return [row[at] for at in positions if at < len(row)]


def _fills(row: list[str], positions: list[int]) -> bool:
    if all(row) and positions and positions[-1] < len(row):
        return True
    return 2 * sum(map(bool, _at(row, positions))) > len(positions)


def split_footnotes(rows: list[Row], shape: TableShape, width: int) -> tuple[list[Row], list[Row]]:
    """The rows of the table, and the lines of prose that end the file."""
    first = shape.used[0] if shape.used else 0

    def label(row: Row) -> str:
        return next(filter(None, row.cells[: first + 1]), "")

    end = len(rows)
    while end > 1 and width > 1:
        row = rows[end - 1]
        if not (_ANNOUNCED.match(label(row)) or (row.filled == 1 and is_word(label(row)))):
            break
        end -= 1
    labels = [label(row) for row in rows[:end]] if end < len(rows) else []
    for at in range(end, len(rows)):
        row = rows[at]
        stands_apart = len(row.cells) < width or row.line > rows[at - 1].line + 1
        if row.filled > 1:
            # In "Source: Smith, 2020", the year passes for one value.
            is_case = shape.is_data(row.cells) and len(shape.values_in(row.cells)) > 1
            is_footnote = not is_case and not any(map(_ANNOUNCED.match, labels))
        else:
            is_footnote = stands_apart or first in shape.numeric or not any(labels)
        if is_footnote or (row.filled == 1 and _is_prose(label(row), labels)):
            return rows[:at], rows[at:]
    return rows, []


def _is_prose(text: str, labels: list[str]) -> bool:
    """Whether the text is unlike the labels above it. If not, it is a case with no values."""
    is_unlike = _PROSE.fullmatch(text) and not any(map(_PROSE.fullmatch, labels))
    if is_unlike or _ANNOUNCED.match(text):
        return True
    most_words = max(len(label.split()) for label in labels)
    return len(text.split()) >= max(_WORDS_IN_A_SENTENCE, 2 * most_words + 1)


def columns_beside(
    names: list[str], rows: list[Row], middle: Block, shape: TableShape
) -> list[int]:
    """The columns that an empty one parts from the table, unless they continue it."""
    if all(names) or len(names) != shape.width or not shape.used:
        return []
    counts = [
        sum(1 for _, cells in rows if at < len(cells) and cells[at])
        + n_filled_cells(middle.column(at))
        for at in range(len(names))
    ]
    n_rows = max(counts[at] for at in shape.used)

    def continues_table(run: list[int]) -> bool:
        return any(counts[at] for at in run) and all(
            counts[at] == n_rows or is_word(names[at]) or (names[at] and 2 * counts[at] > n_rows)
            for at in run
        )

    runs = runs_of_columns([n + bool(name) for n, name in zip(counts, names, strict=True)])
    apart = (run for run in runs if not set(run) & set(shape.used))
    return [at for run in apart if not continues_table(run) for at in run]


def without_columns(rows: list[Row], middle: Block, columns: list[int]) -> tuple[list[Row], Block]:
    """The rows with these columns emptied, less those that had nothing else."""
    gone = set(columns)
    rows = [
        Row(line, ["" if at in gone else cell for at, cell in enumerate(cells)])
        for line, cells in rows
    ]
    empty = pa.chunked_array([pa.repeat("", len(middle))])
    kept = [empty if at in gone else column for at, column in enumerate(middle.columns)]
    return [row for row in rows if row.filled], Block(middle.lines, kept).without([""] * len(kept))
