"""One chart on one matplotlib Axes. Lengths are in points.

The steps run in the order in which each needs the last: the height of the axes fixes the y ticks,
whose width fixes that of the axes, which fixes the x ticks, the title and the legend.
"""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.collections import QuadMesh
from matplotlib.ticker import NullLocator

from islr_py.plots import labels, marks, style, ticks
from islr_py.plots.axis_table import AxisTable
from islr_py.plots.legends import add_legend, hang_below
from islr_py.plots.scatter import add_points
from islr_py.results.charts import Axis, AxisRow, Chart, Labels, Layer, Points, Regions, Surface

_TICK, _TICK_PAD, _LABEL_PAD, _TITLE_PAD, _EDGE = 2.5, 2.5, 4.0, 6.0, 4.0
_USUAL_LEFT = 37.0
_RIGHT, _RIGHT_OF_LONG_NUMBERS = 10.0, 21.0
_COLOUR_BAR = 56.0


class Panel:
    """A chart being drawn in a cell ``width`` wide, on axes ``height`` high."""

    def __init__(self, chart: Chart, ax: Axes, width: float, height: float) -> None:
        self.chart, self.ax, self.width, self.height = chart, ax, width, height
        self._labels = [layer for layer in chart.layers if isinstance(layer, Labels)]
        self._keys: dict[str, Artist] = {}
        self._surface: tuple[QuadMesh, str] | None = None
        self._draw_layers()
        self._set_limits()
        self.right = self._right_margin()
        self._table = AxisTable([row for row in chart.layers if isinstance(row, AxisRow)], width)
        self.left = max(self._dress_left(), self._table.left + _EDGE)
        self.above = self.below = self._legend_drop = 0.0

    def dress(self, width: float) -> None:
        """Add the x axis, title and legend to axes of this width; set ``above`` and ``below``."""
        chart, ax = self.chart, self.ax
        self.below = _EDGE
        if not chart.x.hidden:
            self.below += _TICK + _TICK_PAD + ticks.mark_horizontal(ax.xaxis, chart.x, width)
            self.below += _name(ax.xaxis, chart.x.label, width + 2 * _RIGHT - _EDGE)
        if self._table.rows:
            self.below += self._table.add(ax, self.below) + _EDGE
        elif self._keys:
            self._legend_drop = self.below
            self.below += add_legend(ax, self._keys, chart.legend_title, width + _RIGHT) + _EDGE
        pad = _TITLE_PAD + (0 if chart.top is None else self._dress_top(chart.top, width))
        if chart.note:
            # On a screen, small letters are drawn wider than those measured.
            note = style.wrapped(chart.note, style.SMALL_SIZE * 1.08, width + _RIGHT)
            place = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
            look = {"color": style.MUTED, **place, **style.literal(note, style.SMALL_SIZE)}
            ax.annotate(note, (0, 1), (0, pad / 2 if chart.top is None else pad), **look)
            pad += style.height_of(note, style.SMALL_SIZE)
        # Bold letters are wider than those measured.
        title = style.wrapped(chart.title, style.TITLE_SIZE * 1.1, width + self.right)
        ax.set_title(title, x=0, y=1, ha="left", pad=pad, weight="bold")
        ax.title.set(**style.literal(title, style.TITLE_SIZE))
        self.above = pad + style.height_of(title, style.TITLE_SIZE) + _EDGE / 2

    def finish(self, *, legend_below: bool) -> None:
        """Add what depends on the final position of the axes."""
        chart, ax = self.chart, self.ax
        if chart.equal_scales:
            has_grid = any(isinstance(layer, Regions | Surface) for layer in chart.layers)
            is_fixed = chart.x.limits or chart.y.limits or has_grid
            ax.set_aspect("equal", adjustable="box" if is_fixed else "datalim", anchor="NW")
            ax.apply_aspect()
        if legend_below:
            hang_below(ax, self._legend_drop)
        if self._surface is not None:
            self._add_colour_bar(*self._surface)
        labels.place(ax, chart.layers)

    def _draw_layers(self) -> None:
        chart, ax = self.chart, self.ax
        if chart.x.log:
            ax.set_xscale("log", nonpositive="mask")
        if chart.y.log:
            ax.set_yscale("log", nonpositive="mask")
        for position, layer in enumerate(chart.layers):
            earlier = set(ax.get_children())
            key = self._draw(layer)
            for artist in set(ax.get_children()) - earlier:
                artist.set_zorder(1 + position / len(chart.layers))
            if isinstance(key, QuadMesh):
                self._surface = key, layer.label or ""
            elif key is not None and layer.label:
                self._keys.setdefault(layer.label, key)
        style_frame(ax)
        for ruler, axis, side in ((ax.xaxis, chart.x, "bottom"), (ax.yaxis, chart.y, "left")):
            ruler.set_visible(not axis.hidden)
            ax.spines[side].set_visible(not axis.hidden)
            if axis.ticks is None and not (chart.x.hidden or chart.y.hidden):
                ruler.grid(True, color=style.GRID, linewidth=0.5, linestyle="solid")

    def _draw(self, layer: Layer) -> Artist | None:
        if isinstance(layer, AxisRow):
            return None
        if not isinstance(layer, Points):
            return marks.add(layer, self.ax)
        # Accented points are there to stand out, so the crowd around them does not shrink them.
        peers = [layer] if layer.colour == "accent" else self.chart.layers
        crowd = sum(np.size(peer.x) for peer in peers if isinstance(peer, Points))
        return add_points(layer, self.ax, crowd)

    def _set_limits(self) -> None:
        chart, ax = self.chart, self.ax
        ax.margins(0.04, 0.06)
        for axis, set_limits in ((chart.x, ax.set_xlim), (chart.y, ax.set_ylim)):
            if axis.limits is not None and _is_range(axis):
                set_limits(axis.limits)
        labels.make_room(ax, self._labels, (self.width - _USUAL_LEFT - _RIGHT, self.height))
        for axis, ruler in ((chart.x, ax.xaxis), (chart.y, ax.yaxis)):
            if axis.reverse:
                ruler.set_inverted(True)

    def _right_margin(self) -> float:
        """Room for a colour bar, or for the half of the last tick label that may overhang."""
        if self._surface is not None:
            return _COLOUR_BAR
        axis, largest = self.chart.x, np.abs(self.ax.get_xlim()).max()
        is_short = axis.dates or axis.ticks is not None or 0.01 < largest < 10_000
        return _RIGHT if is_short else _RIGHT_OF_LONG_NUMBERS

    def _dress_left(self) -> float:
        axis, ruler = self.chart.y, self.ax.yaxis
        if axis.hidden:
            return _RIGHT
        labels_width = ticks.mark_vertical(ruler, axis, self.height, self.width * 0.4)
        name_width = _name(ruler, axis.label, self.height + 10)
        return max(_USUAL_LEFT, _EDGE + name_width + labels_width + _TICK + _TICK_PAD)

    def _dress_top(self, axis: Axis, width: float) -> float:
        # The default functions are lambdas, which would stop the figure from pickling.
        top = self.ax.secondary_xaxis("top", functions=(np.asarray, np.asarray))
        top.set_xlim(self.ax.get_xlim())
        top.spines["top"].set(color=style.MUTED, linewidth=0.6)
        top.tick_params(length=_TICK, pad=_TICK_PAD / 2, width=0.6, color=style.MUTED)
        top.tick_params(which="minor", top=False, labeltop=False)
        height = ticks.mark_horizontal(top.xaxis, axis, width)
        return _TICK + height + _name(top.xaxis, axis.label, width)

    def _add_colour_bar(self, mesh: QuadMesh, label: str) -> None:
        unit = self.ax.figure.dpi / 72 / self.ax.bbox.width
        strip = self.ax.inset_axes((1 + 6 * unit, 0, 7 * unit, 1))
        bar = self.ax.figure.colorbar(mesh, strip)
        bar.outline.set_visible(False)
        strip.tick_params(length=_TICK, pad=_TICK_PAD, width=0.6, color=style.MUTED)
        ticks.mark_vertical(strip.yaxis, Axis(), self.height, _COLOUR_BAR)
        _name(strip.yaxis, label, self.height)


def style_frame(ax: Axes) -> None:
    """Give axes the light frame that all charts share."""
    ax.set_facecolor(style.PAPER)
    ax.set_axisbelow(True)
    ax.grid(False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set(color=style.MUTED, linewidth=0.6)
    ax.tick_params(length=_TICK, pad=_TICK_PAD, width=0.6, color=style.MUTED, direction="out")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_minor_locator(NullLocator())


def _name(ruler: Ruler, label: str, room: float) -> float:
    """Write an axis label, and return the depth that it takes."""
    text = style.wrapped(label, style.LABEL_SIZE, room)
    ruler.set_label_text(text, **style.literal(text, style.LABEL_SIZE))
    ruler.labelpad = _LABEL_PAD
    return style.height_of(text, style.LABEL_SIZE) + _LABEL_PAD if text else 0.0


def _is_range(axis: Axis) -> bool:
    low, high = sorted(axis.limits or (0, 0))
    return (0 if axis.log else -np.inf) < low < high < np.inf
