"""Points: smaller and fainter as they grow in number, and at last drawn as their density."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from islr_py.arrays import Floats
from islr_py.plots.style import shade
from islr_py.plots.thinning import MOST_POINTS, complete, density, floats, stand_ins
from islr_py.results.charts import Points

# More shapes than this are stored as pixels: PDF engines are slow on thousands of paths.
MOST_SHAPES = 150
_MARKERS = {"dot": "o", "ring": "o", "cross": "x", "square": "s", "triangle": "^", "diamond": "D"}
_MARKERS |= {"tick": "|"}
_CROWDS = np.log([30, 400, MOST_POINTS])
_DIAMETERS, _OPACITIES = (4.6, 3.2, 2.0), (0.9, 0.55, 0.45)


def add_points(layer: Points, ax: Axes, crowd: int) -> Artist:
    """Draw points, and return their key for a legend.

    ``crowd`` counts all the points on the chart, so that a rare group is not drawn larger.
    """
    x, y = on_scale(ax, layer.x, layer.y)
    colour, is_open = shade(layer.colour), layer.marker in ("ring", "cross", "tick")
    if len(x) > MOST_POINTS:
        kept = stand_ins(x, y)
        x, y = _shade_crowded_cells(ax, x, y, colour) if kept is None else (x[kept], y[kept])
    crowding = np.log(max(crowd, 1))
    style = {
        "linestyle": "none",
        "marker": _MARKERS[layer.marker],
        "color": colour,
        "markeredgewidth": 0.8 if is_open else 0,
        "markerfacecolor": "none" if is_open else colour,
    }
    (dots,) = ax.plot(*off_scale(ax, x, y), rasterized=crowd > MOST_SHAPES)
    dots.set(
        markersize=layer.size * np.interp(crowding, _CROWDS, _DIAMETERS),
        alpha=max(np.interp(crowding, _CROWDS, _OPACITIES), 0.8 * is_open),
        **style,
    )
    key = Line2D([], [], markersize=5)
    key.set(**style)
    return key


def on_scale(ax: Axes, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The points that can be shown, in logarithms along a log axis."""
    with np.errstate(all="ignore"):
        x, y = complete(
            np.log10(floats(x)) if ax.get_xscale() == "log" else x,
            np.log10(floats(y)) if ax.get_yscale() == "log" else y,
        )
    return x, y


def off_scale(ax: Axes, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The inverse of ``on_scale``."""
    return 10**x if ax.get_xscale() == "log" else x, 10**y if ax.get_yscale() == "log" else y


def _shade_crowded_cells(ax: Axes, x: Floats, y: Floats, colour: str) -> tuple[Floats, Floats]:
    """Draw the density where points would hide each other, and return the other points."""
    x_edges, y_edges, counts, is_apart = density(x, y)
    if not is_apart.all():
        tints = ListedColormap(to_rgba_array(colour, np.linspace(0.5, 1, 32)))
        edges = off_scale(ax, x_edges, y_edges)
        norm = LogNorm(1, np.nanmax(counts))
        mesh = ax.pcolormesh(*edges, counts, cmap=tints, norm=norm, rasterized=True)
        # A mesh would otherwise pin the limits to its edges, and cut the extreme points in half.
        for sticky in (mesh.sticky_edges.x, mesh.sticky_edges.y):
            sticky.clear()
    return x[is_apart], y[is_apart]
