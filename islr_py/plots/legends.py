"""A chart's legend, set in rows under the axes, where it cannot hide any data."""

import math
from collections.abc import Mapping

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from islr_py.plots.style import SMALL_SIZE, literal, shortened, width_of

_MOST_ENTRIES = 24
_KEY, _KEY_GAP, _COLUMN_GAP, _ROW_GAP = 1.6, 0.5, 1.3, 0.35


def add_legend(ax: Axes, keys: Mapping[str, Artist], title: str | None, room: float) -> float:
    """Add a legend at most ``room`` points wide, and return its height."""
    entries = list(keys.items())
    if len(entries) > _MOST_ENTRIES:
        rest = f"and {len(entries) - _MOST_ENTRIES + 1:,} more"
        entries[_MOST_ENTRIES - 1 :] = [(rest, Line2D([], [], linestyle="none"))]
    extra = SMALL_SIZE * (_KEY + _KEY_GAP + _COLUMN_GAP)
    labels = [shortened(label, SMALL_SIZE, room - extra) for label, _ in entries]
    widths = [width_of(label, SMALL_SIZE) + extra for label in labels]
    fits_one_row = sum(widths) - SMALL_SIZE * _COLUMN_GAP <= room
    rows = 1 if fits_one_row else math.ceil(len(labels) / max(1, room // max(widths)))
    legend = ax.legend(
        [key for _, key in entries],
        # The text is set below, since matplotlib takes a leading underscore to mean "leave out".
        ["-"] * len(labels),
        loc="best",
        ncols=math.ceil(len(labels) / rows),
        title=shortened(title or "", SMALL_SIZE, room),
        alignment="left",
        fontsize=SMALL_SIZE,
        frameon=False,
        borderpad=0,
        handlelength=_KEY,
        handletextpad=_KEY_GAP,
        columnspacing=_COLUMN_GAP,
        labelspacing=_ROW_GAP,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **literal(label, SMALL_SIZE))
    legend.get_title().set(**literal(title or "", SMALL_SIZE))
    return (rows + bool(title)) * SMALL_SIZE * (1.1 + _ROW_GAP)


def hang_below(ax: Axes, drop: float) -> None:
    """Move the legend, if there is one, to ``drop`` points under the axes."""
    if (legend := ax.get_legend()) is not None:
        legend.set_loc("upper left")
        legend.borderaxespad = 0
        lowered = ax.transAxes + ScaledTranslation(0, -drop / 72, ax.figure.dpi_scale_trans)
        legend.set_bbox_to_anchor((0, 0), lowered)
