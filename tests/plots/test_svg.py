"""A report's SVG, against matplotlib's own drawing of the same figure."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

from islr_py.plots.layout import fill
from islr_py.plots.stamped_axes import stamp_ticks
from islr_py.plots.svg import svg_of
from islr_py.results import charts as c
from tests.plots.gallery import chart, gallery

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


def figure_of(subject):
    figure = Figure()
    fill(figure, [[subject]], (3.25, 2.2))
    return figure


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iterfind(f".//{{*}}{tag}"))


def places(svg):
    """Each text, with its x and y, which matplotlib sometimes writes as a translation."""
    found = []
    for text in elements(svg, "text"):
        moved = text.get("transform", "").removeprefix("translate(").partition(")")[0].split()
        at = (text.get("x"), text.get("y")) if "x" in text.attrib else moved
        found.append((text.text, *map(float, at)))
    return sorted(found, key=lambda each: (each[0], round(each[1] + each[2], 1)))


@pytest.mark.parametrize("subject", gallery())
def test_every_text_stands_where_matplotlib_puts_it(subject):
    theirs, figure = io.StringIO(), figure_of(subject)
    with rc_context({"svg.fonttype": "none"}):
        figure_of(subject).savefig(theirs, format="svg")
    stamp_ticks(figure.axes[0])
    ours, expected = places(svg_of(figure, 100)), places(theirs.getvalue())
    assert [text for text, *_ in ours] == [text for text, *_ in expected]
    assert np.array([at for _, *at in ours]) == pytest.approx(
        np.array([at for _, *at in expected]), abs=0.01
    )


def test_points_stand_at_their_values():
    x, y = [1.0, 2.0, 4.0], [10.0, 30.0, 20.0]
    figure = figure_of(chart(c.Points(x, y)))
    dots = elements(svg_of(figure, 100), "circle")
    spots = [(float(dot.get("cx")), figure.bbox.height - float(dot.get("cy"))) for dot in dots]
    values = figure.axes[0].transData.inverted().transform(spots)
    assert values == pytest.approx(np.column_stack([x, y]), abs=0.01)


def test_faint_marks_share_a_path_unless_they_overlap():
    figure = figure_of(chart(c.Rug([1.0, 2.0, 2.0001, 3.0])))
    faint = [p for p in elements(svg_of(figure, 100), "path") if "stroke-opacity" in p.attrib]
    assert [path.get("d").count("M") for path in faint] == [2, 2]
