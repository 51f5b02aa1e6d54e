"""Axes for a figure that is drawn once, with one tick stamped at every position.

matplotlib makes five artists for each tick and measures each label twice, which is half the time
of drawing a chart.
"""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.backend_bases import RendererBase
from matplotlib.dates import ConciseDateFormatter
from matplotlib.text import Text

from islr_py.plots.style import width_of


def stamp_ticks(ax: Axes) -> None:
    """Replace the axes' rulers. One of dates stays, since it writes the year in a corner."""
    for ruler in (ax.xaxis, ax.yaxis):
        if ruler.get_visible() and not isinstance(
            ruler.get_major_formatter(), ConciseDateFormatter
        ):
            ruler.set_visible(False)
            ax.add_artist(_StampedRuler(ruler, is_x=ruler is ax.xaxis))


class _StampedRuler(Artist):
    """The grid, ticks, tick labels and name of a bottom or left axis."""

    def __init__(self, ruler: Ruler, *, is_x: bool) -> None:
        super().__init__()
        self._ruler, self._is_x = ruler, is_x
        self.set_zorder(ruler.get_zorder())

    def draw(self, renderer: RendererBase) -> None:
        ruler, order = self._ruler, 1 if self._is_x else -1
        ticks, tick = self._in_view(), ruler.get_major_ticks(1)[0]
        at = np.array([value for value, _ in ticks], dtype=float)
        tick.gridline.set_data(*(np.repeat(at, 3), np.tile([0, 1, np.nan], len(at)))[::order])
        tick.gridline.draw(renderer)
        tick.tick1line.set_data(*(at, np.zeros(len(at)))[::order])
        tick.tick1line.draw(renderer)
        for value, text in ticks:
            self._write(tick.label1, value, text).draw(renderer)
        is_flat = self._is_x and not tick.label1.get_rotation()
        deepest = max(
            ticks or [(ruler.get_view_interval()[0], "")],
            key=lambda each: each[1].count("\n") if is_flat else width_of(each[1], 1),
        )
        box = self._write(tick.label1, *deepest).get_window_extent(renderer)
        edge = (box.y0 if self._is_x else box.x0) - renderer.points_to_pixels(ruler.labelpad)
        ruler.label.set_position((0.5, edge) if self._is_x else (edge, 0.5))
        ruler.label.draw(renderer)

    def _in_view(self) -> list[tuple[float, str]]:
        ruler = self._ruler
        values = ruler.get_majorticklocs()
        labels = ruler.get_major_formatter().format_ticks(list(values))
        scale = ruler.get_transform().transform
        low, high = sorted(scale(ruler.get_view_interval()))
        spare = 1e-10 * (high - low)
        ticks = zip(values, labels, scale(values), strict=True)
        return [(value, text) for value, text, at in ticks if low - spare <= at <= high + spare]

    def _write(self, label: Text, value: float, text: str) -> Text:
        label.set_position((value, 0) if self._is_x else (0, value))
        label.set_text(text)
        return label
