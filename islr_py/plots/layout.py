"""Charts in rows on a figure. Sizes come in inches and are worked in points.

Margins come from measured text, so a figure is drawn once. A long legend or upright tick labels
make the figure taller, not the axes smaller.
"""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from islr_py.plots.panel import Panel
from islr_py.plots.style import PAPER
from islr_py.results.charts import AxisRow, Chart

_INCH = 72.0
# What a one-line title and a plain x axis take from a chart's height.
_USUAL_TRIMMINGS = 52.0
_ROW_GAP = 8.0


def in_rows(charts: Sequence[Chart], columns: int) -> list[list[Chart]]:
    """Fill rows from the left. A chart with a size of its own has a row to itself."""
    rows: list[list[Chart]] = []
    for chart in charts:
        if not rows or len(rows[-1]) == columns or chart.size or rows[-1][-1].size:
            rows.append([])
        rows[-1].append(chart)
    return rows


def fill(figure: Figure, rows: Sequence[Sequence[Chart]], cell: tuple[float, float]) -> None:
    """Draw rows of charts on an empty figure, and size it to hold them."""
    figure.set_layout_engine("none")
    figure.set_facecolor(PAPER)
    grid = [[_panel(figure, chart, chart.size or cell) for chart in row] for row in rows]
    _align_columns([row for row in grid if row[0].chart.size is None])
    for row in grid:
        for panel in row:
            panel.dress(panel.width - panel.left - panel.right)
    depths = [(max(p.above for p in row), max(p.below for p in row)) for row in grid]
    width = max(sum(panel.width for panel in row) for row in grid)
    height = sum(row[0].height for row in grid) + sum(map(sum, depths)) + _ROW_GAP * (len(grid) - 1)
    figure.set_size_inches(width / _INCH, height / _INCH)
    top = height
    for row, (above, below) in zip(grid, depths, strict=True):
        bottom = top - above - row[0].height
        start = (width - row[0].width) / 2 if row[0].chart.size else 0.0
        for column, panel in enumerate(row):
            left, across = column * panel.width + panel.left, panel.width - panel.left - panel.right
            box = (start + left) / width, bottom / height, across / width, panel.height / height
            panel.ax.set_position(box)
            panel.finish(legend_below=True)
        top = bottom - below - _ROW_GAP


def fill_axes(ax: Axes, chart: Chart) -> None:
    """Draw a chart on the user's axes, which stay put and so have no room for a table."""
    chart = replace(chart, layers=[each for each in chart.layers if not isinstance(each, AxisRow)])
    width, height = (pixels * _INCH / ax.figure.dpi for pixels in ax.bbox.size)
    panel = Panel(chart, ax, width, height)
    panel.dress(width)
    panel.finish(legend_below=False)


def _panel(figure: Figure, chart: Chart, size: tuple[float, float]) -> Panel:
    height = max(size[1] * _INCH - _USUAL_TRIMMINGS, _INCH / 3)
    return Panel(chart, figure.add_axes((0, 0, 1, 1)), size[0] * _INCH, height)


def _align_columns(grid: Sequence[Sequence[Panel]]) -> None:
    """Share a left margin down each column, except with charts that have names on the y axis."""
    for column in range(max(map(len, grid), default=0)):
        panels = [p for row in grid for p in row[column : column + 1] if not p.chart.y.ticks]
        left = max((panel.left for panel in panels), default=0.0)
        for panel in panels:
            panel.left = left
