"""A text file as rows of cells.

The csv module reads the ends of a file, where titles and footnotes make the rows ragged. Arrow
reads the middle of a long one, many times faster, wherever the two would find the same cells.
"""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from islr_py.arrays import Ints
from islr_py.data.comments import blank_comments, sample_of
from islr_py.data.compressed import expanded_by_suffix
from islr_py.data.grid import MANY_ROWS, Block, CellGrid, in_threads, trimmed
from islr_py.data.layout import Layout
from islr_py.data.lines import Lines, with_line_feeds
from islr_py.data.shape import ROWS_EXAMINED
from islr_py.errors import DataError

_SPACES = " "
# In order of preference: a comma or a space inside a cell is likelier than a tab or a semicolon.
_SEPARATORS = ("\t", ";", "|", ",", _SPACES)
LINES_AT_EACH_END = 500
# Under a lone name, the comma in 1,5 and the space in "big car" are no separators.
_LONE_CELL = re.compile(r'[^\s;|,]*|[-+]?[\d.]+,\d+|[^\d\t;|,"]*')
# A line whose quoted cells all start and end at a separator, under each way of writing a mark.
_DOUBLING, _ESCAPING = (
    re.compile(rf'(?:[^"]|(?<![^\s,;|])"(?:{mark}|[^"])*+"(?![^\s,;|]))*+')
    for mark in ('""', r'\\"')
)
_NAME_THE_ENCODING = (
    'Save it as UTF-8, or name its encoding: read_data(..., encoding="cp1252") for Western '
    'European text from Windows, "gbk" for Chinese, "shift_jis" for Japanese, or "utf-16" for '
    "Excel's Unicode text. A wrong one can garble the letters, so look at the result."
)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


def read_delimited(
    file: Path, sep: str | None, comment: str | None, encoding: str, layout: Layout
) -> CellGrid:
    """The cells of the file, less its comments and the lines that ``layout`` skips."""
    check_marks(sep, comment)
    skip = layout.skip or 0
    content = expanded_by_suffix(file)
    with decoding(file, encoding):
        lines = Lines(content, skip)
        if not (_is_utf8(encoding) and lines.is_regular):
            lines = Lines(_regular(_in_utf8(bytes(content), encoding), file), skip)
    del content
    grid = empty_grid(file, lines, sep, comment)
    mark = comment or "#"
    has_mark = comment != "" and lines.may_have(mark)
    # Only between spaces can a comment follow a row.
    if has_mark and (grid.sep == _SPACES or lines.any_starts_with(mark)):
        texts = lines.texts(0, len(lines))
        blank_comments(texts, skip + 1, grid, comment, layout.header is not False)
        lines = Lines.of(texts)
    add_lines(grid, lines, skip + 1)
    return grid


def check_marks(sep: str | None, comment: str | None) -> None:
    """Refuse a separator or a comment mark that is not one character."""
    if comment is not None and not (isinstance(comment, str) and len(comment) <= 1):
        raise DataError(f'comment= must be one character, such as "#", or "", not {comment!r}.')
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n'):
        raise DataError(f'sep= must be one character, such as ";" or " ", not {sep!r}.')


def empty_grid(
    file: Path, lines: list[str] | Lines, sep: str | None, comment: str | None
) -> CellGrid:
    """A grid with the separator of the file's first lines. Excel's hint of it is emptied."""
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        sep, lines[0] = sep or hint[1], ""
    return CellGrid(repr(file.name), sep or _likeliest_separator(sample_of(lines, comment)))


def n_filled(lines: list[str] | Lines, sep: str) -> int:
    """The number of lines above any empty rows at the end."""
    end = len(lines)
    while end and not lines[end - 1].replace(sep, "").replace('""', "").strip():
        end -= 1
    return end


def add_lines(grid: CellGrid, lines: Lines, first_line: int, is_last: bool = True) -> int:
    """Add the lines' rows, and count the lines used. Unless ``is_last``, a row may be left open."""
    sep = str(grid.sep)
    start, end = 0, n_filled(lines, sep)
    if sep.isascii() and len(starts := lines.middle_rows(end, sep, LINES_AT_EACH_END)):
        start = int(starts[0])
        _add_rows(grid, lines.texts(0, start), sep, first_line)
        if len(grid.rows) >= ROWS_EXAMINED and _add_middle(grid, lines, starts, first_line):
            start = int(starts[-1])
    return start + _add_rows(grid, lines.texts(start, end), sep, first_line + start, is_last)


def _with_doubled_quotes(line: str) -> str:
    """R's write.table puts a backslash before a quotation mark, where CSV doubles the mark."""
    is_escaped = '\\"' in line and _ESCAPING.fullmatch(line) and not _DOUBLING.fullmatch(line)
    return line.replace('\\"', '""') if is_escaped else line


def _add_rows(
    grid: CellGrid, lines: list[str], sep: str, first_line: int, is_last: bool = True
) -> int:
    reader = csv.reader(_unpadded(lines, sep), delimiter=sep, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            grid.add(line, list(map(str.strip, cells)))
            if grid.written is not None:
                text = lines[line - first_line]
                grid.written[line] = cells if '"' in text or sep == _SPACES else text.split(sep)
            line = first_line + reader.line_num
    except csv.Error as error:
        if "end of data" in str(error) and not is_last:
            return line - first_line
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
    return len(lines)


def _add_middle(grid: CellGrid, lines: Lines, starts: Ints, first_line: int) -> bool:
    """Add the rows between these starts as a block, if they are all as wide as the last row."""
    from pyarrow import csv as arrow_csv

    names = list(map(str, range(len(grid.rows[-1].cells))))
    # Each column of each block has a cost of its own, so wide rows go in larger blocks.
    block_size = min(2**20 + 2**14 * len(names), 2**26)
    try:
        table = arrow_csv.read_csv(
            lines.buffer(starts[0], starts[-1]),
            arrow_csv.ReadOptions(column_names=names, block_size=block_size),
            arrow_csv.ParseOptions(
                delimiter=grid.sep,
                ignore_empty_lines=False,
                newlines_in_values=bool(starts[-1] - starts[0] >= len(starts)),
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return False
    numbers = pa.array(starts[:-1] + first_line)
    grid.padded = None if grid.written is None else Block(numbers, table.columns)
    is_long = len(numbers) >= MANY_ROWS
    columns = table.columns if lines.is_bare else in_threads(trimmed, table.columns, is_long)
    grid.middle = Block(numbers, columns).without([""] * len(names))
    return True


@contextmanager
def decoding(file: Path, encoding: str) -> Iterator[None]:
    """Say what to do if the file's text cannot be decoded within."""
    try:
        yield
    except (LookupError, TypeError) as error:
        raise DataError(f"encoding={encoding!r} is not the name of an encoding.") from error
    except UnicodeError as error:
        expected = encoding.removesuffix("-sig").upper()
        raise DataError(f"{file.name!r} is not {expected} text. {_NAME_THE_ENCODING}") from error


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _in_utf8(content: bytes, encoding: str) -> bytes:
    if not _is_utf8(encoding):
        return content.decode(encoding).encode()
    if not content.isascii():
        # Arrow checks the bytes without making a second copy of the file.
        offsets = pa.py_buffer(np.array([0, len(content)], np.int64))
        text = pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(content))
        try:
            text.validate(full=True)
        except pa.ArrowInvalid as error:
            raise UnicodeError(error) from error
    return content.removeprefix(codecs.BOM_UTF8)


def lines_of(text: str, file: Path) -> list[str]:
    """The lines of a file's text, with its quotation marks as CSV writes them."""
    return _regular(text.encode(), file).decode().split("\n")


def _regular(content: bytes, file: Path) -> bytes:
    """UTF-8 text with line feeds, and with its quotation marks as CSV writes them."""
    if b"\0" in content:
        raise DataError(
            f"{file.name!r} has zero bytes, so it is not plain text. {_NAME_THE_ENCODING}"
        )
    # DOS programs end a file with Ctrl-Z.
    content = with_line_feeds(content).removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if b"\\" in content and b'\\"' in content:
        return "\n".join(map(_with_doubled_quotes, content.decode().split("\n"))).encode()
    return content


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
