"""A scatterplot matrix on a figure: names on the diagonal, scales along the left and bottom."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from islr_py.arrays import Floats, Mask
from islr_py.data.vectors import Factor, Numeric
from islr_py.plots import ticks
from islr_py.plots.legends import add_legend, hang_below
from islr_py.plots.panel import style_frame
from islr_py.plots.scatter import add_points
from islr_py.plots.style import PAPER, TITLE_SIZE, literal, wrapped
from islr_py.plots.thinning import complete
from islr_py.plots.windows import new_figure
from islr_py.results.charts import Axis, Colour, Points

# In points.
_GAP, _EDGE = 5.0, 10.0
_USUAL_SIDE, _SMALLEST_CELL, _LARGEST_CELL = 640.0, 62.0, 170.0


def draw_matrix(
    variables: Sequence[tuple[str, Numeric]], groups: Factor | None, legend_title: str | None
) -> Figure:
    """Draw row i, column j as variable i against variable j."""
    number = len(variables)
    cell = float(np.clip(_USUAL_SIDE / number, _SMALLEST_CELL, _LARGEST_CELL))
    figure = new_figure()
    figure.set(facecolor=PAPER, layout_engine="none")
    grid = [[figure.add_axes((0, 0, 1, 1)) for _ in variables] for _ in variables]
    limits = [_limits(column.values) for _, column in variables]
    subsets = _subsets(groups, len(variables[0][1]))
    keys: dict[str, Artist] = {}
    for row, column in np.ndindex(number, number):
        ax, (name, x), (_, y) = grid[row][column], variables[column], variables[row]
        _frame(ax, limits[column], limits[row])
        if row == column:
            _write_name(ax, name, cell)
            continue
        for label, colour, rows in subsets:
            points = Points(x.values[rows], y.values[rows], size=(cell / 260) ** 0.4, colour=colour)
            key = add_points(points, ax, len(x))
            if label is not None:
                keys[label] = key
    left, below = _add_scales(grid, [column for _, column in variables], cell)
    if keys:
        legend_height = add_legend(grid[-1][0], keys, legend_title, number * cell)
        hang_below(grid[-1][0], below)
        below += legend_height + _EDGE
    _arrange(figure, grid, cell, left, below)
    return figure


def _subsets(groups: Factor | None, rows: int) -> list[tuple[str | None, Colour, Mask]]:
    if groups is None:
        return [(None, 0, np.ones(rows, dtype=bool))]
    subsets: list[tuple[str | None, Colour, Mask]] = [
        (label, code, groups.codes == code) for code, label in enumerate(groups.labels)
    ]
    return [*subsets, ("missing", "muted", groups.missing())] if groups.missing().any() else subsets


def _limits(values: Floats) -> tuple[float, float]:
    (present,) = complete(values)
    low, high = (present.min(), present.max()) if len(present) else (0.0, 0.0)
    margin = 0.07 * ((high - low) or max(abs(high), 1))
    return low - margin, high + margin


def _frame(ax: Axes, x_limits: tuple[float, float], y_limits: tuple[float, float]) -> None:
    style_frame(ax)
    ax.spines[:].set_visible(True)
    ax.set(xlim=x_limits, ylim=y_limits)
    for ruler in (ax.xaxis, ax.yaxis):
        ruler.set_major_locator(NullLocator())
        ruler.set_visible(False)


def _write_name(ax: Axes, name: str, cell: float) -> None:
    size = min(TITLE_SIZE, cell / 8.5)
    text = wrapped(name, size, cell - 2 * _GAP, 3)
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", **literal(text, size))


def _add_scales(
    grid: Sequence[Sequence[Axes]], columns: Sequence[Numeric], cell: float
) -> tuple[float, float]:
    """Mark the outer axes, and return the margins that they need on the left and below."""
    widths, heights = [], []
    for position, column in enumerate(columns):
        (values,) = complete(column.values)
        is_whole = bool(np.all(values % 1 == 0))
        axis = Axis(dates=column.kind == "date", zone=column.zone, integers=is_whole)
        vertical, horizontal = grid[position][0].yaxis, grid[-1][position].xaxis
        vertical.set_visible(True)
        horizontal.set_visible(True)
        widths.append(ticks.mark_vertical(vertical, axis, cell, cell))
        heights.append(ticks.mark_horizontal(horizontal, axis, cell - _GAP))
    return max(widths) + _EDGE, max(heights) + _EDGE


def _arrange(
    figure: Figure, grid: Sequence[Sequence[Axes]], cell: float, left: float, below: float
) -> None:
    side = len(grid) * cell
    width, height = left + side + _EDGE, below + side + _GAP
    figure.set_size_inches(width / 72, height / 72)
    for row, column in np.ndindex(len(grid), len(grid)):
        x, y = left + column * cell, below + side - (row + 1) * cell
        box = x / width, y / height, (cell - _GAP) / width, (cell - _GAP) / height
        grid[row][column].set_position(box)
