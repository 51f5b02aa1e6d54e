"""What the first rows of a file show of its table: which columns it has, and what they hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from islr_py.data.dates import looks_like_date
from islr_py.data.durations import looks_like_duration
from islr_py.data.numerals import MISSING_NUMBER, looks_like_number

ROWS_EXAMINED = 200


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
        numeric = [at for at in run if 2 * sum(map(is_word, columns[at])) <= len(columns[at])]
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


def _at(row: list[str], positions: list[int]) -> list[str]:
    return [row[at] for at in positions if at < len(row)]


def _fills(row: list[str], positions: list[int]) -> bool:
    return 2 * sum(map(bool, _at(row, positions))) > len(positions)
