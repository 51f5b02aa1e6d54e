"""A Grid as LaTeX that needs no package but booktabs."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from islr_py.reporting.papers.grid import Grid, GridCell, GridRow, Span, ems
from islr_py.results.export import latex_number, latex_text

# At each size, the ems across a plain article's page and the lines down it. The smallest may
# spread into the wide margins, as far as a page with margins of an inch allows.
_SIZES = {r"\normalsize": (32, 45), r"\small": (35, 49), r"\footnotesize": (51, 57)}
_PADDING = 1.0
_NARROWEST_LABEL, _WIDEST_LABEL = 10, 15
_POWER = re.compile(r" × 10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LAST_LATIN = 0x17F


def as_latex(grid: Grid) -> str:
    """A ``table``; or several, where one would run off the page."""
    stub = min(grid.label_ems(), _WIDEST_LABEL)
    widths = [width + _PADDING for width in grid.widths(ems, wraps=True)]
    if (spare := max(_SIZES.values())[0] - sum(widths)) >= _NARROWEST_LABEL:
        stub = min(stub, int(spare))
    width = stub + sum(widths)
    # The lines that are not rows: rules, headings, the caption and the notes.
    others = 4 + 1.5 * len(grid.columns[0]) + ems(grid.title) / 30
    others += sum(1 + ems(note) // max(min(width, 45), 20) for note in grid.footnotes)
    height = others + sum(_heights(grid.rows, stub))
    fitting = [size for size, (x, y) in _SIZES.items() if width <= x and height <= y]
    across, down = _SIZES[size := (fitting or [r"\footnotesize"])[0]]
    panels = grid.panels(widths, across - stub)
    parts = [page for panel in panels for page in _pages(panel, stub, max(down - others, 20))]
    tables = []
    for k, part in enumerate(parts):
        lines = [r"\begin{table}[htbp]", r"\centering"]
        if k:
            lines.append(r"\textit{Continued}\par\smallskip")
        elif grid.title:
            lines += [rf"\caption{{{latex_text(grid.title)}}}", r"\smallskip"]
        lines += [
            rf"{size}\setlength{{\tabcolsep}}{{0.5em}}",
            r"\sbox0{%",
            *_tabular(part, stub),
            "}",
        ]
        lines.append(r"\makebox[\linewidth]{\usebox0}")
        if k == len(parts) - 1 and grid.footnotes:
            lines.append(r"\par\smallskip\makebox[\linewidth]{%")
            lines.append(r"\parbox{\ifdim\wd0<20em 20em\else\wd0\fi}{\footnotesize\raggedright")
            lines += [*(rf"{latex_text(note)}\par" for note in grid.footnotes), "}}"]
        tables.append("\n".join([*lines, r"\end{table}"]))
    body = "\n\n".join(tables)
    return "\n".join([*_needs(body), body])


def _needs(body: str) -> Iterator[str]:
    yield r"% Needs \usepackage{booktabs}."
    highest = max(set(re.sub(r"[–—‘’“”…\N{EURO SIGN}]", "", body)))
    if ord(highest) > _LAST_LATIN:
        yield "% Some text is not Latin: use XeLaTeX or LuaLaTeX, with a font that has its letters."
    elif not highest.isascii():
        yield r"% Some characters may need \usepackage[T1]{fontenc}."


def _heights(rows: Sequence[GridRow], stub: float) -> list[float]:
    return [1 + ems(row.label) // (stub + 0.1) for row in rows]


def _pages(grid: Grid, stub: float, room: float) -> Iterator[Grid]:
    """Runs of rows that fit on a page, parted between variables if possible."""
    rows = list(grid.rows)
    while (n := bisect(list(accumulate(_heights(rows, stub))), room)) + 1 < len(rows):
        # The figures under the last rule stay together.
        n = min([n, *(k for k, row in enumerate(rows) if k and row.has_rule)])
        ends = [k for k in range(n // 2 + 1, n + 1) if rows[k].label] or [max(n, 1)]
        end = max(ends, key=lambda k: (not rows[k].is_indented, k))
        yield replace(grid, rows=rows[:end])
        rows = [row._replace(has_rule=row.has_rule and k > 0) for k, row in enumerate(rows[end:])]
    yield replace(grid, rows=rows)


def _tabular(grid: Grid, stub: float) -> Iterator[str]:
    """Each column is two, which meet at the decimal point."""
    widths, wraps = grid.widths(ems, wraps=True), grid.label_ems() > stub
    first = f"p{{{stub:g}em}}" if wraps else "l"
    yield rf"\begin{{tabular}}{{{first}{' r@{}l' * len(widths)}}}"
    yield r"\toprule"
    for spans in grid.header():
        yield " & ".join(["", *(_heading(span, widths) for span in spans)]) + r" \\"
        yield from (
            rf"\cmidrule(lr){{{2 * start + 2}-{2 * (start + size) + 1}}}"
            for text, start, size in spans
            if text and size > 1
        )
    yield r"\midrule"
    # TeX gives all of a wide heading's spare room to the right half, unless the left claims some.
    claims = [
        (w + left - right) / 2 for w, (left, right) in zip(widths, grid.extents(ems), strict=True)
    ]
    for row in grid.rows:
        label = r"\quad " * row.is_indented + latex_text(row.label)
        if wraps:
            label = rf"\rightskip0pt plus 1fil\hangindent{1 + row.is_indented}em {label}"
        if row.has_rule:
            yield r"\midrule"
        yield " & ".join([label, *map(_cell, row.cells)]) + r" \\"
    struts = "".join(rf" & \hspace{{{claim:.1f}em}} &" for claim in claims)
    yield struts + r" \\[-\normalbaselineskip]"
    yield from (r"\bottomrule", r"\end{tabular}%")


def _heading(span: Span, widths: Sequence[float]) -> str:
    text, room = latex_text(span.text), sum(widths[span.start :][: span.size])
    if ems(span.text) > room + 0.01:
        text = rf"\parbox[b]{{{room + 0.5:.1f}em}}{{\centering {text}\strut}}"
    return rf"\multicolumn{{{2 * span.size}}}{{c}}{{{text}}}"


def _cell(cell: GridCell) -> str:
    stars = cell.stars and rf"\textsuperscript{{{latex_text(cell.stars)}}}"
    if cell.whole:
        return f"{_figures(cell.whole)} & {_figures(cell.rest)}{stars}"
    return rf"\multicolumn{{2}}{{c}}{{{_figures(cell.rest)}{stars}}}" if cell.text else "&"


def _figures(text: str) -> str:
    text = re.sub("−?∞|<", lambda found: latex_number(found[0]), text.replace("%", r"\%"))
    text = re.sub("^ (?!×)", r"\\ ", text)
    return _POWER.sub(lambda found: latex_number(found[0]), text).replace("−", "$-$")
