"""Charts as a matplotlib figure, for a screen or a file."""

from collections.abc import Sequence
from threading import RLock
from typing import TYPE_CHECKING

from islr_py.errors import DataError, listing
from islr_py.results.charts import Chart, Layer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# matplotlib's settings, fonts and list of figures belong to the whole process, and a report
# changes the settings while it draws. So one thread draws at a time.
DRAWING = RLock()

# The axes of the last plot, to which ``abline`` and its kin add.
LAST_DRAWN: list["Axes"] = []

_MOST_CHARTS = 100
_ALONE, _AMONG_OTHERS = (5.8, 4.0), (3.8, 3.0)


def draw(charts: Sequence[Chart], ax: "Axes | None" = None) -> "Figure":
    """Draw charts in a grid on a new figure, or one chart on ``ax``."""
    from islr_py.plots import layout

    if not charts:
        raise DataError("There is nothing to plot.")
    if ax is not None:
        ax = axes_to_add_to(ax)
        if len(charts) > 1:
            raise DataError(
                f"ax= holds one panel, but this plot has {len(charts)}: "
                f"{listing(chart.title for chart in charts)}. Pick one with which=."
            )
        with DRAWING:
            layout.fill_axes(ax, charts[0])
            LAST_DRAWN[:] = [ax]
        return ax.figure.figure
    if len(charts) > _MOST_CHARTS:
        raise DataError(
            f"This plot has {len(charts):,} panels, and a figure holds at most {_MOST_CHARTS}. "
            "Pick some with which=."
        )
    from islr_py.plots.windows import new_figure

    in_grid = sum(chart.size is None for chart in charts)
    rows = layout.in_rows(charts, 2 if in_grid <= 4 else 3 if in_grid <= 12 else 4)
    with DRAWING:
        figure = new_figure()
        layout.fill(figure, rows, _ALONE if in_grid == 1 else _AMONG_OTHERS)
        LAST_DRAWN[:] = figure.axes
    return figure


def axes_to_add_to(ax: "Axes | None") -> "Axes":
    """The user's axes, or else those of the last plot."""
    from matplotlib.axes import Axes

    if isinstance(ax, Axes):
        return ax
    if ax is not None:
        raise DataError(f"ax= must be one matplotlib Axes, not {type(ax).__name__}.")
    if len(LAST_DRAWN) != 1:
        raise DataError(
            "The last plot has several panels. Choose one, as in ax=figure.axes[0]."
            if LAST_DRAWN
            else "There is no plot to add to. Call plot() first, or pass ax=."
        )
    return LAST_DRAWN[0]


def draw_over(layers: Sequence[Layer], ax: "Axes") -> "Figure":
    """Add layers to a finished plot. As in R, its limits stay."""
    from islr_py.plots import marks

    with DRAWING:
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        for layer in layers:
            marks.add(layer, ax)
    return ax.figure.figure
