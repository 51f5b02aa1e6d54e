"""A table under a chart's x axis, such as the numbers at risk. Lengths are in points."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from islr_py.plots.style import INK, SMALL_SIZE, literal, shade, shortened, width_of
from islr_py.plots.thinning import floats
from islr_py.results.charts import AxisRow

_LINE = 1.4 * SMALL_SIZE
_KEY, _GAP = 12.0, 4.0
_MOST_OF_WIDTH = 0.3
_KEYS = {"solid": "━━", "dashed": "╍╍", "dotted": "┉┉"}


class AxisTable:
    """Rows whose labels stand to the ``left`` of the axes, or if long, on lines of their own."""

    def __init__(self, rows: Sequence[AxisRow], width: float) -> None:
        self.rows, self._width = rows, width
        labels = max((width_of(_label(row, width), SMALL_SIZE) for row in rows), default=0)
        overhang = max((width_of(row.texts[0], SMALL_SIZE) / 2 for row in rows), default=0)
        self._is_beside = labels <= _MOST_OF_WIDTH * width
        self.left = _KEY + 2 * _GAP + labels * self._is_beside + overhang

    def add(self, ax: Axes, drop: float) -> float:
        """Write the table from ``drop`` under the axes, and return its height."""

        def write(text: str, x: float, shift: float, colour: str = INK, **look: str) -> None:
            place = {"xycoords": ("axes fraction" if shift else "data", "axes fraction")}
            place |= {"textcoords": "offset points", "va": "top", "annotation_clip": False}  # type: ignore[dict-item]
            properties = {**place, **literal(text, SMALL_SIZE, colour), **look}
            ax.annotate(text, (x, 0), (shift, -depth), **properties)

        depth = drop
        write(self.rows[0].heading, 0, -self.left, weight="bold")
        for row in self.rows:
            depth += _LINE
            write(_KEYS[row.dash], 0, -self.left, shade(row.colour))
            write(_label(row, self._width), 0, _KEY + _GAP - self.left)
            depth += _LINE * (not self._is_beside)
            for x, text in zip(floats(row.x), row.texts, strict=True):
                write(text, x, 0, ha="center")
        return depth + _LINE - drop


def _label(row: AxisRow, width: float) -> str:
    return shortened(row.label or "", SMALL_SIZE, 0.9 * width)
