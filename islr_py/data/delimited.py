"""A text file as rows of cells.

The csv module reads the ends of a file, where titles and footnotes make the rows ragged. Arrow
reads the middle of a long one, many times faster, wherever the two would find the same cells.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islr_py.data.comments import blank_comments, sample_of
from islr_py.data.compressed import expanded_by_suffix
from islr_py.data.grid import Block, CellGrid
from islr_py.data.layout import Layout
from islr_py.data.shape import ROWS_EXAMINED
from islr_py.errors import DataError

_SPACES = " "
# In order of preference: a comma or a space inside a cell is likelier than a tab or a semicolon.
_SEPARATORS = ("\t", ";", "|", ",", _SPACES)
_LINES_AT_EACH_END = 500
# Under a lone name, the comma in 1,5 and the space in "big car" are no separators.
_LONE_CELL = re.compile(r'[^\s;|,]*|[-+]?[\d.]+,\d+|[^\d\t;|,"]*')
# A line whose quoted cells all start and end at a separator, under each way of writing a mark.
_DOUBLING, _ESCAPING = (
    re.compile(rf'(?:[^"]|(?<![^\s,;|])"(?:{mark}|[^"])*+"(?![^\s,;|]))*+')
    for mark in ('""', r'\\"')
)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


def read_delimited(
    file: Path, sep: str | None, comment: str | None, encoding: str, layout: Layout
) -> CellGrid:
    """The cells of the file, less its comments and the lines that ``layout`` skips."""
    if comment is not None and not (isinstance(comment, str) and len(comment) <= 1):
        raise DataError(f'comment= must be one character, such as "#", or "", not {comment!r}.')
    skip = layout.skip or 0
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n'):
        raise DataError(f'sep= must be one character, such as ";" or " ", not {sep!r}.')
    text = _text_of(file, encoding)
    lines = text.split("\n")[skip:]
    if '\\"' in text:
        lines = list(map(_with_doubled_quotes, lines))
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        sep, lines[0] = sep or hint[1], ""
    sep = sep or _likeliest_separator(sample_of(lines, comment))
    grid = CellGrid(repr(file.name), sep)
    if comment != "" and (comment or "#") in text:
        blank_comments(lines, skip + 1, grid, comment, layout.header is not False)
    # The end that matters is above any empty rows.
    while lines and not lines[-1].replace(sep, "").replace('""', "").strip():
        lines.pop()
    start, stop = _LINES_AT_EACH_END, len(lines) - _LINES_AT_EACH_END
    if start < stop and _is_plainly_written(lines[:stop], sep):
        _add_rows(grid, lines[:start], sep, skip + 1)
        has_enough = len(grid.rows) >= ROWS_EXAMINED
        if has_enough and _add_middle(grid, lines[start:stop], skip + start + 1):
            start = stop
    else:
        start = 0
    _add_rows(grid, lines[start:], sep, skip + start + 1)
    return grid


def _with_doubled_quotes(line: str) -> str:
    """R's write.table puts a backslash before a quotation mark, where CSV doubles the mark."""
    is_escaped = '\\"' in line and _ESCAPING.fullmatch(line) and not _DOUBLING.fullmatch(line)
    return line.replace('\\"', '""') if is_escaped else line


def _add_rows(grid: CellGrid, lines: list[str], sep: str, first_line: int) -> None:
    reader = csv.reader(_unpadded(lines, sep), delimiter=sep, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            grid.add(line, list(map(str.strip, cells)))
            line = first_line + reader.line_num
    except csv.Error as error:
        # An unclosed quotation mark also makes a cell too long, but only by running on.
        if "field limit" in str(error) and first_line + reader.line_num == line + 1:
            raise DataError(
                f"Line {line:,} of {grid.source} has a cell of over {csv.field_size_limit():,} "
                "characters. Shorten or remove that column."
            ) from error
        raise DataError(
            f"Line {line:,} of {grid.source} has a quotation mark out of place ({error}): "
            f"{lines[line - first_line].strip()[:80]!r}. Close it, or double a mark inside a cell."
        ) from error


def _is_plainly_written(lines: list[str], sep: str) -> bool:
    """Whether each line is one row, with no padding that could hide where a cell starts."""
    if not sep.isascii():
        return False
    if sep != _SPACES and not any('"' in line for line in lines):
        return True
    mark = rf"\x{ord(sep):02x}"
    if sep == _SPACES:
        cell = r'(?:"(?:[^"\t]|"")*"|[^"\pZ\pC]+)'
    else:
        cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
    texts, row = pa.array(lines, pa.large_string()), f"^(?:{cell}(?:{mark}{cell})*)?$"
    return bool(pc.match_substring_regex(texts, row).false_count == 0)


def _add_middle(grid: CellGrid, lines: list[str], first_line: int) -> bool:
    """Add the lines as a block, if they are all as wide as the last row."""
    from pyarrow import csv as arrow_csv

    names = list(map(str, range(len(grid.rows[-1].cells))))
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer("\n".join([*lines, ""]).encode()),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(delimiter=grid.sep, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return False
    columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
    numbers = pa.array(np.arange(len(lines)) + first_line)
    grid.middle = Block(numbers, columns).without([""] * len(names))
    return True


def _text_of(file: Path, encoding: str) -> str:
    content = expanded_by_suffix(file)
    advice = (
        'Save it as UTF-8, or name its encoding: read_data(..., encoding="cp1252") for Western '
        'European text from Windows, "gbk" for Chinese, "shift_jis" for Japanese, or "utf-16" for '
        "Excel's Unicode text. A wrong one can garble the letters, so look at the result."
    )
    try:
        text = content.decode(encoding)
    except (LookupError, TypeError) as error:
        raise DataError(f"encoding={encoding!r} is not the name of an encoding.") from error
    except UnicodeError as error:
        expected = encoding.removesuffix("-sig").upper()
        raise DataError(f"{file.name!r} is not {expected} text. {advice}") from error
    if "\0" in text:
        raise DataError(f"{file.name!r} has zero bytes, so it is not plain text. {advice}")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # DOS programs end a file with Ctrl-Z.
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def _unpadded(lines: Iterable[str], sep: str) -> Iterable[str]:
    """The lines without the padding that the csv module would take for content."""
    if sep == _SPACES:
        return (line.replace("\t", " ").strip() + "\n" for line in lines)
    after_quote = re.compile(rf'(?<!")" +(?={re.escape(sep)}|$)')
    return ((after_quote.sub('"', line) if '" ' in line else line) + "\n" for line in lines)


def _likeliest_separator(lines: list[str]) -> str:
    if all(map(_LONE_CELL.fullmatch, lines)) and not (lines and set(lines[0].strip()) & set(" ,")):
        return "\t"
    scores = {sep: _rows_that_agree(lines, sep) for sep in _SEPARATORS}
    return max(scores, key=scores.__getitem__)


def _rows_that_agree(lines: list[str], sep: str) -> float:
    """How many lines the separator splits into the same number of cells."""
    rows: list[list[str]] = []
    # A sample may end inside a quoted cell, and a fault is reported when the whole file is read.
    with suppress(csv.Error):
        rows.extend(csv.reader(_unpadded(lines, sep), delimiter=sep, skipinitialspace=True))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, agreeing = widths.most_common(1)[0]
    # A first line that stays whole, among few that split, heads a single column.
    if len(rows[0]) == 1 and 2 * widths.total() <= len(rows):
        return 0
    if sep == _SPACES and sum(row[0].endswith((",", ";", "|")) for row in rows if row) > 1:
        return 0
    # R's write.table gives the row names no heading.
    return agreeing + (0.5 if len(rows[0]) == width - 1 else 0)
