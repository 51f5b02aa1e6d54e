"""A scatterplot matrix on a figure: names on the diagonal, scales along the left and bottom."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric
from islr_py.plots import marks, ticks
from islr_py.plots.figures import LAST_DRAWN
from islr_py.plots.legends import add_legend, hang_below
from islr_py.plots.panel import style_frame
from islr_py.plots.parameters import Group, Look
from islr_py.plots.scatter import add_points
from islr_py.plots.style import PAPER, TITLE_SIZE, height_of, literal, wrapped
from islr_py.plots.thinning import complete
from islr_py.plots.windows import new_figure
from islr_py.results.charts import Axis, Points

# In points.
_GAP, _EDGE = 5.0, 10.0
_USUAL_SIDE, _SMALLEST_CELL, _LARGEST_CELL = 640.0, 62.0, 170.0


def draw_matrix(
    variables: Sequence[tuple[str, Numeric]],
    look: Look,
    groups: Sequence[Group],
    legend_title: str | None,
) -> Figure:
    """Draw row i, column j as variable i against variable j."""
    number = len(variables)
    cell = float(np.clip(_USUAL_SIDE / number, _SMALLEST_CELL, _LARGEST_CELL))
    across, up = ([look.shown(side, column.values) for _, column in variables] for side in "xy")
    look = replace(look, cex=look.cex * (cell / 260) ** 0.4)
    figure = new_figure()
    figure.set(facecolor=PAPER, layout_engine="none")
    grid = [[figure.add_axes((0, 0, 1, 1)) for _ in variables] for _ in variables]
    LAST_DRAWN[:] = figure.axes
    keys: dict[str, Artist] = {}
    for row, column in np.ndindex(number, number):
        ax, x, y = grid[row][column], across[column], up[row]
        _frame(ax, x, y, look.log)
        if row == column:
            _write_name(ax, variables[row][0], cell)
            continue
        for layer in look.marks(x, y, groups):
            key = (
                add_points(layer, ax, len(x)) if isinstance(layer, Points) else marks.add(layer, ax)
            )
            if layer.label is not None and key is not None:
                keys[layer.label] = key
    left, scale_height = _add_scales(grid, [column for _, column in variables], cell, look.log)
    xlab, ylab = (wrapped(str(v or ""), TITLE_SIZE, number * cell) for v in (look.xlab, look.ylab))
    left, below = (
        left + height_of(ylab, 1.2 * TITLE_SIZE),
        scale_height + height_of(xlab, TITLE_SIZE),
    )
    if keys:
        legend_height = add_legend(grid[-1][0], keys, legend_title, number * cell)
        hang_below(grid[-1][0], below)
        below += legend_height + _EDGE
    title = wrapped("" if look.main is None else str(look.main), 1.4 * TITLE_SIZE, number * cell)
    _arrange(figure, grid, cell, left, below, height_of(title, 2 * TITLE_SIZE))
    across_middle, up_middle = (margin + (number * cell - _GAP) / 2 for margin in (left, below))
    for text, place, rotation in [
        (xlab, (across_middle, below - scale_height + _EDGE / 2), 0),
        (ylab, (_EDGE / 2, up_middle), 90),
    ]:
        if text:
            at = np.divide(place, 72 * figure.get_size_inches())
            label = figure.text(at[0], at[1], text, **literal(text, TITLE_SIZE))
            label.set(ha="center", va="top", rotation=rotation, rotation_mode="anchor")
    if title:
        grid[0][0].set_title(title, loc="left", weight="bold", **literal(title, 1.2 * TITLE_SIZE))
    return figure


def _limits(values: Floats, is_log: bool) -> tuple[float, float]:
    if is_log:
        low, high = _limits(np.log10(values), False)
        return 10**low, 10**high
    (present,) = complete(values)
    low, high = (present.min(), present.max()) if len(present) else (0.0, 0.0)
    margin = 0.07 * ((high - low) or max(abs(high), 1))
    return low - margin, high + margin


def _frame(ax: Axes, x: Floats, y: Floats, log: str) -> None:
    ax.set(**{f"{side}scale": "log" for side in log})
    style_frame(ax)
    ax.spines[:].set_visible(True)
    ax.set(xlim=_limits(x, "x" in log), ylim=_limits(y, "y" in log))
    for ruler in (ax.xaxis, ax.yaxis):
        ruler.set_major_locator(NullLocator())
        ruler.set_visible(False)


def _write_name(ax: Axes, name: str, cell: float) -> None:
    size = min(TITLE_SIZE, cell / 8.5)
    text = wrapped(name, size, cell - 2 * _GAP, 3)
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", **literal(text, size))


def _add_scales(
    grid: Sequence[Sequence[Axes]], columns: Sequence[Numeric], cell: float, log: str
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
        widths.append(ticks.mark_vertical(vertical, replace(axis, log="y" in log), cell, cell))
        heights.append(
            ticks.mark_horizontal(horizontal, replace(axis, log="x" in log), cell - _GAP)
        )
    return max(widths) + _EDGE, max(heights) + _EDGE


def _arrange(
    figure: Figure,
    grid: Sequence[Sequence[Axes]],
    cell: float,
    left: float,
    below: float,
    above: float,
) -> None:
    side = len(grid) * cell
    width, height = left + side + _EDGE, below + side + _GAP + above
    figure.set_size_inches(width / 72, height / 72)
    for row, column in np.ndindex(len(grid), len(grid)):
        x, y = left + column * cell, below + side - (row + 1) * cell
        box = x / width, y / height, (cell - _GAP) / width, (cell - _GAP) / height
        grid[row][column].set_position(box)
