"""What lies round a table and is no part of it: footnotes below it, and cells beside it."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from islr_py.data.grid import Block, Row
from islr_py.data.shape import TableShape, is_word, runs_of_columns

_ANNOUNCED = re.compile(
    r"(?:data )?(?:sources?|(?:foot)?notes?|n\.?b\.?|quelle|fuente|fonte|bron)\s?[:：]",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[*†‡©#¹²³].*\s.*|[(\[]?\w[)\]] .*|.*\w: .*|.* .* .*\w{4}\.")
_WORDS_IN_A_SENTENCE = 4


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
    if _ANNOUNCED.match(text) or (
        _PROSE.fullmatch(text) and not any(map(_PROSE.fullmatch, labels))
    ):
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
        + pc.equal(middle.column(at), "").false_count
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
    empty = pa.repeat("", len(middle))
    kept = [empty if at in gone else column for at, column in enumerate(middle.columns)]
    return [row for row in rows if row.filled], Block(middle.lines, kept).without([""] * len(kept))
