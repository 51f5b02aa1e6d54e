"""A Grid in characters of one width: for a terminal, and as Markdown."""

import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace

from islr_py.reporting.papers.grid import Grid, GridCell, GridRow
from islr_py.results.export import markdown_text
from islr_py.results.layout import LINE_WIDTH, display_width, pad, widest
from islr_py.results.summary import wrapped

_GAP = "  "
_LEAST_STUB = 26


def as_text(grid: Grid) -> str:
    """Ruled as a journal would. Columns that the terminal has no room for follow underneath."""
    line = max(shutil.get_terminal_size().columns, LINE_WIDTH)
    widths = [width + len(_GAP) for width in _widths(grid)]
    grid = replace(grid, rows=list(_folded(grid.rows, max(line - sum(widths), _LEAST_STUB))))
    labels = [_GAP * row.is_indented + row.label for row in grid.rows]
    panels = [_panel(panel, labels) for panel in grid.panels(widths, line - widest(labels))]
    notes = [wrapped(note, hanging="") for note in grid.footnotes]
    return "\n".join(filter(None, [grid.title, "\n\n".join(panels), *notes]))


def as_markdown(grid: Grid) -> str:
    """A pipe table, which has one line of headings and no rules within."""
    names = [markdown_text(": ".join(filter(None, column))) for column in grid.columns]
    labels = ["&emsp;" * row.is_indented + markdown_text(row.label) for row in grid.rows]
    widths = [max(3, *pair) for pair in zip(_widths(grid), map(display_width, names), strict=True)]
    stub = max(widest(labels), 3)
    lines = [
        [" " * stub, *map(_centred, names, widths)],
        [":".ljust(stub, "-"), *(f":{'-' * (width - 2)}:" for width in widths)],
        *([pad(x, stub), *cells] for x, cells in zip(labels, _body(grid, widths), strict=True)),
    ]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    title = grid.title.strip() and f"**{markdown_text(grid.title.strip())}**"
    notes = markdown_text(" ".join(grid.footnotes))
    return "\n\n".join(filter(None, [title, table, notes and f"*Note.* {notes}"]))


def _folded(rows: Sequence[GridRow], width: int) -> Iterator[GridRow]:
    """A label that is too long takes further lines, and its cells go on the last."""
    for row in rows:
        *above, last = wrapped(row.label, width=width - len(_GAP) * row.is_indented).split("\n")
        yield from (GridRow(text, is_indented=row.is_indented) for text in above)
        yield row._replace(label=last)


def _panel(grid: Grid, labels: Sequence[str]) -> str:
    widths, stub = _widths(grid), widest(labels)
    rule = "-" * (stub + sum(widths) + len(_GAP) * len(widths))
    lines = [rule]
    for spans in grid.header():
        headings = []
        for text, start, size in spans:
            width = sum(widths[start : start + size]) + len(_GAP) * (size - 1)
            if text and size > 1 and display_width(text) + 4 <= width:
                text = _centred(f" {text} ", width, "-")
            headings.append(_centred(text, width))
        lines.append(_GAP.join([" " * stub, *headings]))
    lines.append(rule)
    for row, label, cells in zip(grid.rows, labels, _body(grid, widths), strict=True):
        lines += [*[rule] * row.has_rule, _GAP.join([pad(label, stub), *cells])]
    return "\n".join(line.rstrip() for line in [*lines, rule] if line.strip())


def _widths(grid: Grid) -> list[int]:
    return list(map(math.ceil, grid.widths(display_width)))


def _body(grid: Grid, widths: Sequence[int]) -> list[list[str]]:
    extents = grid.extents(display_width)

    def aligned(cell: GridCell, extent: tuple[float, float], width: int) -> str:
        left, right = map(int, extent)
        figures = cell.whole.rjust(left) + (cell.rest + cell.stars).ljust(right)
        return _centred(figures if cell.whole else cell.text, width)

    blank = [GridCell()] * len(widths)
    return [list(map(aligned, row.cells or blank, extents, widths)) for row in grid.rows]


def _centred(text: str, width: int, fill: str = " ") -> str:
    spare = width - display_width(text)
    return fill * (spare // 2) + text + fill * (spare - spare // 2)
