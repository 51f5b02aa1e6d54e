"""Layers as matplotlib artists. A function returns its key for the legend."""

from functools import singledispatch

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, to_rgba, to_rgba_array
from matplotlib.lines import AxLine, Line2D
from matplotlib.markers import TICKUP
from matplotlib.patches import FancyArrowPatch, Patch

from islr_py.arrays import Floats
from islr_py.numerics.quantiles import box_statistics
from islr_py.plots import thinning
from islr_py.plots.scatter import MOST_SHAPES, add_points, off_scale, on_scale
from islr_py.plots.style import INK, shade
from islr_py.plots.thinning import complete, floats
from islr_py.results import charts

_MOST_VERTICES = 4_000
_MOST_BINS = 60


@singledispatch
def add(layer: charts.Layer, ax: Axes) -> Artist | None:
    """Draw a layer, and return what stands for it in a legend."""
    raise TypeError(f"{type(layer).__name__} is not a layer that can be drawn.")


@add.register
def _points(layer: charts.Points, ax: Axes) -> Artist:
    return add_points(layer, ax, np.size(layer.x))


@add.register
def _line(layer: charts.Line, ax: Axes) -> Artist:
    x, y = thinning.outline(floats(layer.x), floats(layer.y))
    return ax.plot(
        x,
        y,
        color=shade(layer.colour),
        linestyle=layer.dash,
        linewidth=layer.weight * (0.7 if layer.thin else 1.5),
        marker="o" if len(x) == 1 or (layer.markers and len(x) <= MOST_SHAPES) else "",
        markersize=3.8 if len(x) <= 40 else 2.4,
        markeredgewidth=0,
        rasterized=len(x) > _MOST_VERTICES,
    )[0]


@add.register
def _trend(layer: charts.Trend, ax: Axes) -> Artist:
    x, y = off_scale(ax, *thinning.trend(*on_scale(ax, layer.x, layer.y), layer.robust))
    return ax.plot(x, y, color=shade(layer.colour), linewidth=1.5, linestyle="solid")[0]


@add.register
def _band(layer: charts.Band, ax: Axes) -> Artist:
    x, lower, upper = map(floats, (layer.x, layer.lower, layer.upper))
    kept = thinning.evenly(len(x), _MOST_VERTICES)
    lower, upper = (np.broadcast_to(edge, x.shape)[kept] for edge in (lower, upper))
    tint = to_rgba(shade(layer.colour), 0.18)
    ax.fill_between(x[kept], lower, upper, facecolor=tint, linewidth=0)
    return Patch(facecolor=tint, linewidth=0)


@add.register
def _intervals(layer: charts.Intervals, ax: Axes) -> Artist:
    at, lower, upper = complete(layer.position, layer.lower, layer.upper)
    ends = (lower, at, upper, at) if layer.horizontal else (at, lower, at, upper)
    colour, is_crowded = shade(layer.colour), len(at) > 40 and not layer.horizontal
    _strokes(ax, ends, colour, 0.7 if is_crowded else 1.3)
    dots = complete(layer.position, layer.estimate)[:: -1 if layer.horizontal else 1]
    ax.plot(*dots, "o", color=colour, markersize=2.6 if is_crowded else 4.6, markeredgewidth=0)
    return Line2D([], [], color=colour, marker="o", markersize=4, linewidth=1.3)


@add.register
def _bars(layer: charts.Bars, ax: Axes) -> Artist:
    at, width, base, height = complete(layer.position, layer.width, layer.base, layer.height)
    corners = _corners(at - width / 2, at + width / 2, base, height)
    return _rectangles(ax, corners, to_rgba(shade(layer.colour), 0.9), layer.horizontal)


@add.register
def _histogram(layer: charts.Histogram, ax: Axes) -> Artist | None:
    (values,) = complete(layer.values)
    if not len(values):
        return None
    bins = int(np.clip(np.sqrt(len(values)), 5, _MOST_BINS))
    is_flat = np.ptp(values) <= 1e-12 * np.abs(values).max()
    half = max(0.5, abs(values[0]) / 100)
    limits = (values[0] - half, values[0] + half) if is_flat else None
    heights, edges = np.histogram(values, bins, limits, density=layer.density)
    gap = (edges[1] - edges[0]) * 0.03
    tint = to_rgba(shade(layer.colour), 0.55)
    corners = _corners(edges[:-1] + gap, edges[1:] - gap, np.zeros(bins), floats(heights))
    return _rectangles(ax, corners, tint, False)


@add.register
def _boxes(layer: charts.Boxes, ax: Axes) -> Artist:
    colour, order = shade(layer.colour), -1 if layer.horizontal else 1
    samples = {at: complete(sample)[0] for at, sample in enumerate(layer.samples)}
    boxes = {at: box_statistics(sample) for at, sample in samples.items() if len(sample)}
    at, tint = floats(list(boxes)), to_rgba(colour, 0.2)
    low, q1, median, q3, high = np.reshape([five for five, _ in boxes.values()], (-1, 5)).T
    corners = _corners(at - 0.28, at + 0.28, q1, q3)[..., ::order]
    ax.add_collection(PolyCollection(list(corners), facecolor=tint, edgecolor=colour, lw=0.8))
    _strokes(ax, (at, low, at, q1)[::order], colour, 0.8)
    _strokes(ax, (at, q3, at, high)[::order], colour, 0.8)
    _strokes(ax, (at - 0.28, median, at + 0.28, median)[::order], INK, 1.4)
    far = [(at, y) for at, (_, beyond) in boxes.items() for y in thinning.spread(beyond)]
    x, y = np.reshape(far, (-1, 2)).T[::order]
    add_points(charts.Points(x, y, size=0.7, colour=layer.colour), ax, len(x))
    return Patch(facecolor=tint, edgecolor=colour, linewidth=0.8)


@add.register
def _segments(layer: charts.Segments, ax: Axes) -> Artist:
    x0, y0, x1, y1 = complete(layer.x0, layer.y0, layer.x1, layer.y1)
    colour = shade(layer.colour)
    if layer.arrows and len(x0) <= MOST_SHAPES:
        for start, end in zip(zip(x0, y0, strict=True), zip(x1, y1, strict=True), strict=True):
            arrow = FancyArrowPatch(start, end, arrowstyle="-|>", shrinkA=0, shrinkB=0)
            arrow.set(color=colour, linewidth=0.9, mutation_scale=8, zorder=2)
            ax.add_artist(arrow)
        ax.update_datalim(np.column_stack([np.append(x0, x1), np.append(y0, y1)]))
    else:
        _strokes(ax, (x0, y0, x1, y1), colour, 0.9 if len(x0) < 600 else 0.5)
    return Line2D([], [], color=colour, linewidth=0.9)


@add.register
def _labels(layer: charts.Labels, ax: Axes) -> None:
    """Only make room: the text is placed once the chart's size and limits are known."""
    ax.update_datalim(np.column_stack(complete(layer.x, layer.y)))


@add.register
def _guide(layer: charts.Guide, ax: Axes) -> Artist | None:
    if not np.isfinite([layer.x or 0, layer.y, layer.slope]).all():
        return None
    line: Line2D
    if layer.x is not None:
        line = ax.axvline(layer.x)
        ax.update_datalim([(layer.x, 0)], updatey=False)
    elif layer.slope == 0:
        line = ax.axhline(layer.y)
    else:
        # axline would stretch the chart to take in the intercept.
        line = AxLine((0, layer.y), None, layer.slope)
        ax.add_artist(line)
    line.set(color=shade(layer.colour), linestyle=layer.dash, linewidth=0.9)
    return line


@add.register
def _rug(layer: charts.Rug, ax: Axes) -> Artist:
    x = thinning.spread(complete(layer.x)[0])
    ticks = Line2D(x, np.zeros_like(x), linestyle="none", markersize=4.5)
    ticks.set(marker=TICKUP, color=shade(layer.colour), markeredgewidth=0.5, alpha=0.6)
    ticks.set(transform=ax.get_xaxis_transform(), rasterized=len(x) > MOST_SHAPES)
    ax.add_artist(ticks)
    ax.update_datalim(np.column_stack([x, x]), updatey=False)
    return ticks


@add.register
def _regions(layer: charts.Regions, ax: Axes) -> None:
    codes = np.ma.masked_less(np.nan_to_num(floats(layer.codes), nan=-1), 0)
    if codes.count():
        colours = to_rgba_array([shade(code) for code in range(int(codes.max()) + 1)])
        tints = 1 - 0.18 * (1 - colours)
        mesh = ax.pcolormesh(floats(layer.x), floats(layer.y), codes, shading="nearest")
        mesh.set(cmap=ListedColormap(tints), clim=(-0.5, len(tints) - 0.5), rasterized=True)


@add.register
def _surface(layer: charts.Surface, ax: Axes) -> Artist | None:
    z = np.ma.masked_invalid(floats(layer.z))
    if not z.count():
        return None
    x, y = floats(layer.x), floats(layer.y)
    return ax.pcolormesh(x, y, z, shading="nearest", cmap="viridis", rasterized=True)


@add.register
def _contour(layer: charts.Contour, ax: Axes) -> Artist:
    z, colour = np.ma.masked_invalid(floats(layer.z)), shade(layer.colour)
    crossed = sorted({level for level in layer.levels if z.count() and z.min() < level < z.max()})
    if crossed and min(z.shape) > 1:
        x, y = floats(layer.x), floats(layer.y)
        ax.contour(x, y, z, crossed, colors=colour, linestyles=layer.dash, linewidths=1)
    return Line2D([], [], color=colour, linestyle=layer.dash, linewidth=1)


def _strokes(ax: Axes, ends: tuple[Floats, ...], colour: str, width: float) -> None:
    lines = np.column_stack(ends).reshape(-1, 2, 2)
    strokes = LineCollection(list(lines), colors=colour, linewidths=width, capstyle="round")
    strokes.set_rasterized(len(lines) > 4 * MOST_SHAPES)
    ax.add_collection(strokes, autolim=False)
    ax.update_datalim(lines.reshape(-1, 2))


def _rectangles(
    ax: Axes, corners: Floats, tint: tuple[float, float, float, float], horizontal: bool
) -> Artist:
    corners = corners[..., :: -1 if horizontal else 1]
    seen = corners.reshape(-1, 2)
    if (ax.get_xscale() if horizontal else ax.get_yscale()) == "log":
        # A log axis has no zero, so the bars rise from beyond its edge.
        seen = seen[(seen > 0)[:, 0 if horizontal else 1]]
        seen = np.vstack([seen, seen * ([0.5, 1] if horizontal else [1, 0.5])])
        corners = np.where(corners == 0, 1e-100, corners)
    bars = PolyCollection(list(corners), facecolor=tint, linewidth=0)
    bars.set_rasterized(len(corners) > 4 * MOST_SHAPES)
    (bars.sticky_edges.x if horizontal else bars.sticky_edges.y).append(0)
    ax.add_collection(bars, autolim=False)
    ax.update_datalim(seen)
    return Patch(facecolor=tint, linewidth=0)


def _corners(left: Floats, right: Floats, bottom: Floats, top: Floats) -> Floats:
    return np.column_stack([left, bottom, left, top, right, top, right, bottom]).reshape(-1, 4, 2)
