"""Charts as SVG images for a report, drawn without pyplot and whatever the user's style.

Each chart is an image of its own, so that a page can set several abreast and a phone one.
"""

import base64
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from matplotlib import style
from matplotlib.figure import Figure

from islr_py.plots.figures import DRAWING
from islr_py.plots.layout import fill, in_rows
from islr_py.plots.stamped_axes import stamp_ticks
from islr_py.plots.svg import svg_of
from islr_py.results.charts import Chart, Surface

# In inches, by the number of charts abreast.
_CELLS = {1: (4.3, 2.65), 2: (3.25, 2.2), 3: (2.17, 2.05)}
_SQUARE_HEIGHT = 2.7
_SMALL, _AXIS_HEIGHT, _ROW_HEIGHT = (3.9, 1.9), 0.85, 0.16
_TALLEST = 7.6
_PHONE_WIDTH = 3.5
_NARROW_LETTERS = 26
_DOTS_PER_INCH = 200
_STYLE = {
    # The first three have the same widths, so text fits on a reader's machine as it did here.
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
}


@dataclass(frozen=True)
class Image:
    """A drawn chart. ``source`` is a data URI, and the size is in inches.

    ``phone_source`` is a narrower drawing, for a wide list of rows whose names would shrink away.
    """

    source: str
    alt: str
    width: float
    height: float
    phone_source: str | None


def image_rows(charts: Sequence[Chart]) -> list[list[Image]]:
    """The charts of one figure, in rows of up to three."""
    abreast = _abreast([chart for chart in charts if chart.size is None])
    charts = [part for chart in charts for part in _cut_to_page(chart)]
    if all(chart.title == chart.x.label for chart in charts):
        charts = [replace(chart, title="") for chart in charts]
    with DRAWING, style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text, so the reader's fonts matter here, and not matplotlib's.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not")
        rows = in_rows(charts, abreast)
        if abreast == 3 and len(charts) == len(rows[0]) + len(rows[-1]) == 5:
            # The two below spread out under the three above.
            sizes = [_CELLS[3], (_CELLS[2][0], _CELLS[3][1])]
        else:
            sizes = [_cell(row, abreast) for row in rows]
        return [[_image(c, size) for c in row] for row, size in zip(rows, sizes, strict=True)]


def made_small(chart: Chart) -> Chart:
    """At the size of an illustration to a verdict. A list of names takes only the room it needs."""
    height = _AXIS_HEIGHT + _ROW_HEIGHT * len(chart.y.ticks) if chart.y.ticks else _SMALL[1]
    return replace(chart, size=(_SMALL[0], height))


def _cell(row: Sequence[Chart], abreast: int) -> tuple[float, float]:
    """A square chart would shrink to the height of a wide one, so its row is taller."""
    width, height = _CELLS[abreast]
    has_square = abreast == 2 and any(chart.equal_scales for chart in row)
    return width, _SQUARE_HEIGHT if has_square else height


def _abreast(charts: Sequence[Chart]) -> int:
    if len(charts) < 2:
        return 1
    return 3 if len(charts) not in (2, 4) and all(map(_suits_a_narrow_cell, charts)) else 2


def _suits_a_narrow_cell(chart: Chart) -> bool:
    levels = list((chart.x.ticks or {}).values())
    keys = [layer.label for layer in chart.layers if layer.label is not None]
    return (
        len(chart.title) <= _NARROW_LETTERS
        and len("".join(levels)) <= _NARROW_LETTERS
        and not (chart.y.ticks or chart.top)
        and len(keys) <= 3
        and not any(isinstance(layer, Surface) for layer in chart.layers)
    )


def _cut_to_page(chart: Chart) -> list[Chart]:
    """A chart too tall for a page, in slices if it is a list of named rows, or else shortened."""
    if chart.size is None or chart.size[1] <= _TALLEST:
        return [chart]
    (width, height), y = chart.size, chart.y
    if not y.ticks or y.limits is None:
        return [replace(chart, size=(width, _TALLEST))]
    rows = sorted(y.ticks)
    number = min(math.ceil(height / _TALLEST), len(rows))
    firsts = [round(i * len(rows) / number) for i in range(1, number)]
    edges = [min(y.limits), *((rows[i - 1] + rows[i]) / 2 for i in firsts), max(y.limits)]
    slices = list(pairwise(edges))[:: 1 if y.reverse else -1]
    size = width, min(height / number, _TALLEST)
    parts = [replace(chart, y=replace(y, limits=cut), size=size) for cut in slices]
    return [replace(p, title=f"{p.title} ({i} of {number})") for i, p in enumerate(parts, 1)]


def _image(chart: Chart, cell: tuple[float, float]) -> Image:
    source, (width, height) = _drawn(chart, cell)
    phone_source = None
    if chart.y.ticks and width > _PHONE_WIDTH:
        phone_source, _ = _drawn(replace(chart, size=(_PHONE_WIDTH, (chart.size or cell)[1])), cell)
    return Image(source, chart.alt, width, height, phone_source)


def _drawn(chart: Chart, cell: tuple[float, float]) -> tuple[str, list[float]]:
    figure = Figure()
    fill(figure, [[chart]], cell)
    stamp_ticks(figure.axes[0])
    svg = svg_of(figure, _DOTS_PER_INCH).encode()
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return source, figure.get_size_inches().tolist()
