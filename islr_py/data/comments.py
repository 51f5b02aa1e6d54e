"""Telling comments in a text file from data that starts with #, such as #1 or #ff0000."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile

from islr_py.data.grid import CellGrid, Row, quoted_lines
from islr_py.data.numerals import MISSING_NUMBER
from islr_py.data.shape import ROWS_EXAMINED, TableShape
from islr_py.errors import count

_PROSE = re.compile(r"\s*#(?:[\s#]|$)")
_REMARK = re.compile(r'((?:[^"#]|"[^"]*"|#(?=\S))*+)(?<=\s)#\s+\S.*')
_KEEP_THEM = 'If # is part of the data, use read_data(..., comment="").'
_SETTLE_THEM = 'Leave such lines out with read_data(..., comment="#"), or accept with comment="".'


def sample_of(lines: Iterable[str], mark: str | None) -> list[str]:
    """The first lines that are probably no comments, to show how the file is written."""

    def could_be_comment(line: str) -> bool:
        return mark != "" and line.lstrip().startswith(mark or "#")

    filled = filter(str.strip, lines)
    above = list(takewhile(could_be_comment, filter(str.strip, lines)))
    is_comment = _PROSE.match if mark is None else could_be_comment
    rest = (line for line in islice(filled, len(above), None) if not is_comment(line))
    return list(islice(rest, ROWS_EXAMINED)) or above[:ROWS_EXAMINED]


def may_have_comments(text: str, mark: str | None) -> bool:
    """A quick test, which saves looking at each line."""
    return mark != "" and (mark or "#") in text


def blank_comments(
    lines: list[str], first_line: int, grid: CellGrid, mark: str | None, has_header: bool
) -> None:
    """Empty the lines that are comments. Without a ``mark``, tell the user what was decided."""
    sep = str(grid.sep)
    marked = _marked_lines(lines, mark or "#", sep)
    if mark is not None:
        for at in marked:
            lines[at] = ""
    sample = sample_of(lines, mark)
    if not sample:
        return
    shape = TableShape.of([_cells(_without_remark(line, sep), sep) for line in sample])

    def note(action: str, positions: list[int], advice: str = _KEEP_THEM) -> None:
        if positions and mark is None:
            shown = quoted_lines([(at + first_line, lines[at]) for at in positions])
            done = action.format(count(len(positions), "line"), grid.source)
            grid.notes.append(f"{done}: {shown}. {advice}")

    if mark is None:
        header = _header_among(marked, lines, sep, shape) if has_header else None
        if header is not None and sep == " ":
            note("Took the names in {1} from a comment", [header])
            lines[header] = lines[header].lstrip().lstrip("#")
        comments, doubtful = _sorted_out([at for at in marked if at != header], lines, sep, shape)
        note("Left out {} of {} as comments", comments)
        note("Kept {} of {} as data, despite a leading #", doubtful, _SETTLE_THEM)
        for at in comments:
            lines[at] = ""
    if sep == " " and mark in (None, "#"):
        remarks = _lines_with_remarks(lines, shape)
        note("Left out the comments that end {} of {}", remarks)
        for at in remarks:
            lines[at] = _without_remark(lines[at], sep)


def _cells(line: str, sep: str) -> list[str]:
    line = line.replace("\t", " ").strip() if sep == " " else line
    with suppress(csv.Error):
        cells = next(csv.reader([line], delimiter=sep, skipinitialspace=True))
        return list(map(str.strip, cells))
    return [line]


def _marked_lines(lines: list[str], mark: str, sep: str) -> list[int]:
    """The lines that start with the mark, unless in a quoted cell or as an error such as #N/A."""
    candidates = {at for at, line in enumerate(lines) if mark in line and line.lstrip()[:1] == mark}
    found: list[int] = []
    row_start = 0

    def without_them() -> Iterator[str]:
        for at, line in enumerate(lines[: max(candidates, default=-1) + 1]):
            if at == row_start and at in candidates:
                found.append(at)
                line = ""
            yield line.replace("\t", " ") if sep == " " else line

    reader = csv.reader(without_them(), delimiter=sep, skipinitialspace=True)
    # A fault is reported when the cells are read.
    with suppress(csv.Error):
        for _ in reader:
            row_start = reader.line_num
    first_cells = ((at, lines[at].split(None if sep == " " else sep, 1)[0]) for at in found)
    return [at for at, cell in first_cells if cell.strip().casefold() not in MISSING_NUMBER]


def _unmarked_rows(marked: list[int], lines: list[str], sep: str, shape: TableShape) -> list[Row]:
    """The first rows that span the table and have no mark, each with its position."""
    skipped = set(marked)
    others = (at for at, line in enumerate(lines) if at not in skipped and line.strip())
    rows = (Row(at, _cells(_without_remark(lines[at], sep), sep)) for at in others)
    return [row for row in islice(rows, ROWS_EXAMINED) if shape.is_spanned_by(row.cells)]


def _header_among(marked: list[int], lines: list[str], sep: str, shape: TableShape) -> int | None:
    """The marked line that has the names, as NumPy writes them, if the table has no others."""
    start, first = next(iter(_unmarked_rows(marked, lines, sep, shape)), Row(0, []))
    lacks_names = shape.numeric and len(first) == shape.width and not shape.words_in(first)
    for at in reversed([at for at in marked if at < start] if lacks_names else []):
        cells = _cells(lines[at].lstrip().lstrip("#") if sep == " " else lines[at], sep)
        if len(cells) == shape.width and shape.is_spanned_by(cells) and shape.words_in(cells):
            return at
    return None


def _sorted_out(
    marked: list[int], lines: list[str], sep: str, shape: TableShape
) -> tuple[list[int], list[int]]:
    """The marked lines that are comments, and those that are kept although they could be."""
    if not marked:
        return [], []
    unmarked = _unmarked_rows(marked, lines, sep, shape)
    plain = {at: row for at, row in unmarked if row[0].casefold() not in MISSING_NUMBER}
    header = min(plain, default=-1)
    has_cases = any(map(shape.is_data, plain.values())) if shape.numeric else len(plain) > 1
    # Where no case lacks a #, it is part of each row's label.
    if not has_cases and header < marked[-1]:
        prose = (at for at in marked if at < header or _PROSE.match(lines[at]))
        return [at for at in prose if at < header or not _is_row(lines[at], sep, shape)], []
    # As in R, read.table() skips any line that starts with #, and read.csv() none.
    if sep == " ":
        return marked, []
    rows = {at for at in marked if _is_row(lines[at], sep, shape)}
    return [at for at in marked if at not in rows], sorted(rows)


def _is_row(line: str, sep: str, shape: TableShape) -> bool:
    """Whether a line that starts with # would fit in the table."""
    cells = _cells(line, sep)
    if len(cells) != shape.width:
        return False
    if cells[0] == "#" and sep != " ":
        return shape.is_spanned_by(cells)
    cells[0] = cells[0].lstrip("# ")
    return shape.is_data(cells) if _PROSE.match(line) else not shape.words_in(cells)


def _without_remark(line: str, sep: str) -> str:
    match = _REMARK.fullmatch(line) if sep == " " and "#" in line else None
    return match[1] if match and match[1].strip() else line


def _lines_with_remarks(lines: list[str], shape: TableShape) -> list[int]:
    """The lines of a space-separated file in which # and some words follow a whole row."""
    shortened = ((at, _without_remark(line, " ")) for at, line in enumerate(lines) if "#" in line)
    shorter = ((at, line) for at, line in shortened if line != lines[at])
    return [at for at, line in shorter if len(_cells(line, " ")) == shape.width]
