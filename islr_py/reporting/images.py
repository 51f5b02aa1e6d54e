"""Charts as SVG images for a report, drawn without pyplot and whatever the user's style.

Each chart is an image of its own, so that a page can set two abreast and a phone one.
"""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib import style
from matplotlib.figure import Figure

from islr_py.plots.layout import fill, in_rows
from islr_py.results.charts import Chart

_ALONE, _PAIRED = (4.9, 3.1), (3.25, 2.5)
_DOTS_PER_INCH = 200
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "islr_py",
    # The first three have the same widths, so text fits on a reader's machine as it did here.
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
}


@dataclass(frozen=True)
class Image:
    """A drawn chart. ``source`` is a data URI, and the size is in inches."""

    source: str
    alt: str
    width: float
    height: float


def image_rows(charts: Sequence[Chart]) -> list[list[Image]]:
    """The charts of one figure, in rows of one or two."""
    cell = _ALONE if sum(chart.size is None for chart in charts) == 1 else _PAIRED
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text, so the reader's fonts matter here, and not matplotlib's.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not")
        return [[_image(chart, cell) for chart in row] for row in in_rows(charts, 2)]


def _image(chart: Chart, cell: tuple[float, float]) -> Image:
    figure, svg = Figure(), io.BytesIO()
    fill(figure, [[chart]], cell)
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(svg, format="svg", dpi=_DOTS_PER_INCH, metadata=no_metadata)
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    width, height = figure.get_size_inches()
    return Image(source, chart.alt, float(width), float(height))
