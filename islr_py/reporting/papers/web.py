"""A Grid as HTML. Its styles are inline, so that they survive a notebook and a paste."""

from html import escape

from islr_py.reporting.papers.grid import Grid, GridCell, ems

_CELL = "padding:.15em .7em;background:none;font-weight:normal;"
_THIN, _THICK = "1px solid", "2px solid"


def as_page(grid: Grid) -> str:
    """A whole document."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(grid.title or 'Table')}</title>\n</head>\n"
        f'<body style="margin:2em">\n{as_html(grid)}\n</body>\n</html>\n'
    )


def as_html(grid: Grid) -> str:
    """One table. Its classes stop a notebook from reading dollars as mathematics."""
    n_columns, extents = len(grid.columns) + 1, grid.extents(ems)
    lines = [
        '<table class="tex2jax_ignore mathjax_ignore" style="border-collapse:collapse;'
        "table-layout:auto;font:1rem/1.25 'Times New Roman',Times,'Liberation Serif',serif\">"
    ]
    if grid.title:
        style = "caption-side:top;text-align:left;color:inherit;padding:.4em 0"
        lines.append(f'<caption style="{style}">{escape(grid.title)}</caption>')
    lines.append(f'<thead style="border-top:{_THICK};border-bottom:{_THIN}">')
    for spans in grid.header():
        cells = [f'<td style="{_CELL}"></td>']
        for text, _, size in spans:
            rule = f"border-bottom:{_THIN}" if text and size > 1 else ""
            cells.append(
                f'<th scope="col" colspan="{size}" style="{_CELL}text-align:center;'
                f'vertical-align:bottom"><div style="{rule}">{escape(text)}</div></th>'
            )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    lines.append(f'</thead>\n<tbody style="border-bottom:{_THICK}">')
    for row in grid.rows:
        style = _CELL + "text-align:left" + ";padding-left:1.7em" * row.is_indented
        extent = "" if row.cells else f' colspan="{n_columns}"'
        cells = [f'<th scope="row"{extent} style="{style}">{escape(row.label)}</th>']
        cells += map(_cell, row.cells, extents)
        rule = f";border-top:{_THIN}" * row.has_rule
        lines.append(f'<tr style="background:none{rule}">{"".join(cells)}</tr>')
    lines.append("</tbody>")
    if grid.footnotes:
        # With no width of their own, the notes wrap to that of the table.
        lines.append(
            f'<tfoot><tr><td colspan="{n_columns}" style="padding:.4em 0;text-align:left">'
            '<div style="width:24em;min-width:100%;font-size:.85em">'
            f"{'<br>'.join(map(escape, grid.footnotes))}</div></td></tr></tfoot>"
        )
    return "\n".join([*lines, "</table>"])


def _cell(cell: GridCell, extent: tuple[float, float]) -> str:
    """Every figure is padded to the same width on each side of its decimal point."""
    style = f"{_CELL}text-align:center;white-space:nowrap"
    if cell.whole:
        left, right = extent[0] - ems(cell.whole), extent[1] - ems(cell.rest + cell.stars)
        style += f";padding-left:{0.7 + left:.2f}em;padding-right:{0.7 + right:.2f}em"
    return f'<td style="{style}">{escape(cell.text)}</td>'
