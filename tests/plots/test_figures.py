import io
import itertools
import pickle

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text

from islr_py.errors import DataError
from islr_py.plots.figures import draw
from islr_py.results import charts as c
from tests.plots.gallery import AWKWARD, awkward, biplot, chart, gallery

# Whether a font for Chinese is installed is no concern of these tests.
pytestmark = pytest.mark.filterwarnings("ignore:Glyph", "ignore:Matplotlib currently does not")


def drawn(*charts):
    figure = draw(charts)
    figure.draw_without_rendering()
    return figure


def tick_labels(ruler):
    low, high = sorted(ruler.get_view_interval())
    ticks = zip(ruler.get_ticklocs(), ruler.get_ticklabels(), strict=True)
    return [label for value, label in ticks if low <= value <= high]


def texts(artists):
    return [artist.get_text() for artist in artists]


def overlaps(artists):
    boxes = [Text.get_window_extent(artist).padded(-1) for artist in artists]
    return sum(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_every_panel_lies_within_the_figure_and_clear_of_the_others():
    figure = drawn(*gallery())
    boxes = [ax.get_tightbbox().padded(-1) for ax in figure.axes]
    assert len(boxes) == len(gallery())
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    for ax in figure.axes:
        assert ax.get_legend() is None or not ax.get_legend().get_window_extent().overlaps(ax.bbox)


@pytest.mark.parametrize("end", [1e-3, 5e3, 2e5, 1e6])
def test_the_last_tick_label_is_not_cut_off(end):
    figure = drawn(chart(x=c.Axis(limits=(0, end))))
    assert tick_labels(figure.axes[0].xaxis)[-1].get_window_extent().x1 <= figure.bbox.x1 + 1


def test_a_chart_with_its_own_size_takes_a_row():
    figure = draw([chart(), chart(), chart(size=(7, 2)), chart()])
    bottoms = [ax.get_position().y0 for ax in figure.axes]
    assert bottoms[0] == bottoms[1] > bottoms[2] > bottoms[3]


def test_drawing_leaves_the_global_style_alone():
    pyplot.figure()
    before = dict(matplotlib.rcParams)
    drawn(awkward())
    assert dict(matplotlib.rcParams) == before


def test_text_stays_text_when_the_figure_is_saved_later():
    figure = pickle.loads(pickle.dumps(draw([awkward()])))
    figure.savefig(io.BytesIO(), format="png")  # AWKWARD[2] is not valid as maths.
    (ax,) = figure.axes
    assert ax.get_title() == ax.get_xlabel() == AWKWARD[2]
    assert texts(ax.get_legend().get_texts()) == texts(ax.get_yticklabels()) == AWKWARD
    assert sorted(texts(ax.texts)) == sorted(AWKWARD)


def test_the_users_axes_are_used_where_they_stand():
    figure, (left, right) = pyplot.subplots(1, 2)
    position = right.get_position().bounds
    assert draw([chart(c.Line([1, 2], [3, 4], label="Fit"))], right) is figure
    assert right.lines[0].get_xydata().tolist() == [[1, 3], [2, 4]]
    assert right.get_position().bounds == position
    assert not left.lines
    assert pyplot.get_fignums() == [figure.number]


@pytest.mark.parametrize(
    ("charts", "make_ax", "message"),
    [
        ([chart(), chart()], pyplot.gca, "has 2: .* Pick one with which="),
        ([chart()], pyplot.figure, "one matplotlib Axes, not Figure"),
        ([], lambda: None, "nothing to plot"),
        ([chart()] * 101, lambda: None, "101 panels"),
    ],
)
def test_refusals(charts, make_ax, message):
    with pytest.raises(DataError, match=message):
        draw(charts, make_ax())


@pytest.mark.filterwarnings("error:More than 20 figures")
def test_many_plots_close_only_our_oldest_figures():
    users = pyplot.figure()
    figures = [draw([chart()]) for _ in range(24)]
    still_open = [pyplot.figure(number) for number in pyplot.get_fignums()]
    assert len(still_open) < 20
    assert {users, figures[-1]} <= set(still_open)
    png = io.BytesIO()
    figures[0].savefig(png, format="png")
    assert png.getvalue().startswith(b"\x89PNG")


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("v", [[], [np.nan, np.inf], [3.0], [2.0, 2.0, 2.0]], ids=str)
@pytest.mark.filterwarnings("error")
def test_empty_missing_and_constant_layers_are_harmless(v, log):
    layers = [kind(v, v) for kind in (c.Points, c.Line, c.Trend, c.Bars)]
    layers += [c.Band(v, v, v), c.Intervals(v, v, v, v), c.Boxes([v]), c.Histogram(v), c.Rug(v)]
    layers += [c.Segments(v, v, v, v, arrows=arrows) for arrows in (False, True)]
    layers += [c.Labels(v, v, ["a"] * len(v), place) for place in ("beside", "above")]
    grid, z = np.arange(1, len(v) + 1), np.add.outer(v, v)
    layers += [c.Regions(grid, grid, z), c.Surface(grid, grid, z), c.Contour(grid, grid, z, [0])]
    x = c.Axis("x", log=log, limits=(np.nan, 1))
    ax = drawn(chart(*layers, c.Guide(x=np.nan), c.Guide(y=1, slope=1), x=x)).axes[0]
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()


def test_labels_at_the_ends_of_curves_stand_in_order_to_their_right():
    ends = {"low": -5.0, "b": 1.0, "c": 1.01, "d": 1.02, "top": 1.03}
    layers = [c.Line([0, 1], [0, end]) for end in ends.values()]
    layers += [c.Labels([1], [end], [name]) for name, end in ends.items()]
    ax = drawn(chart(*layers, x=c.Axis(limits=(0, 1.3)))).axes[0]
    boxes = {text.get_text(): text.get_window_extent() for text in ax.texts}
    assert sorted(boxes, key=lambda name: boxes[name].y0) == list(ends)
    assert min(box.x0 for box in boxes.values()) > ax.transData.transform((1, 0))[0]
    assert overlaps(ax.texts) == 0


def test_fifty_labels_are_all_placed_without_overlap():
    (ax,) = drawn(biplot(50)).axes
    assert len(ax.texts) == 53
    assert overlaps(ax.texts) == 0
    corners = [corner for text in ax.texts for corner in text.get_window_extent().corners()]
    assert all(ax.bbox.padded(1).contains(*corner) for corner in corners)
    width, height = ax.transData.transform((1, 1)) - ax.transData.transform((0, 0))
    assert width == pytest.approx(height, rel=0.01)


@pytest.mark.parametrize(
    "levels",
    [
        ["Some college or an associate degree", "Advanced degree", "High school"],
        [f"a_long_name_for_level_number_{i}" for i in range(12)],
        [f"level {i}" for i in range(300)],
        list(range(300)),
    ],
    ids=["wrapped", "upright", "thinned", "numerals"],
)
def test_named_ticks_never_overlap_and_stay_distinct(levels):
    axis = c.Axis.of_levels("Level", levels)
    (ax,) = drawn(chart(x=axis, y=axis)).axes
    for labels in (tick_labels(ax.xaxis), tick_labels(ax.yaxis)):
        assert len(set(texts(labels))) == len(labels) >= min(len(levels), 12)
        assert overlaps(labels) == 0


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        (c.Axis(limits=(-1, 1)), ["−1.0", "−0.5", "0.0", "0.5", "1.0"]),
        (c.Axis(limits=(0, 2), integers=True), ["0", "1", "2"]),
        (c.Axis(limits=(0.5, 2e3), log=True), ["1", "10", "100", "1000"]),
        (c.Axis(limits=(1e5, 1e5 + 2), integers=True), ["100,000", "100,001", "100,002"]),
        (c.Axis(limits=(0, 2e-9)), ["0", "5e−10", "1e−9", "1.5e−9", "2e−9"]),
        (c.Axis(limits=(-10, 1100), dates=True), ["1970", "1971", "1972", "1973"]),
        (c.Axis(limits=(0, 2), ticks={1: "in", 5: "out"}), ["in"]),
    ],
)
def test_tick_text(axis, expected):
    assert texts(tick_labels(drawn(chart(y=axis)).axes[0].yaxis)) == expected


def test_a_sloping_guide_and_a_rug_do_not_stretch_the_chart():
    layers = c.Points([10, 20], [110, 120]), c.Guide(y=100, slope=1), c.Rug([10, 20])
    (ax,) = drawn(chart(*layers, y=c.Axis(reverse=True))).axes
    assert ax.get_xlim() == pytest.approx((10, 20), abs=1)
    assert ax.get_ylim() == pytest.approx((120, 110), abs=1)


def test_groups_have_distinct_colours_and_one_point_size():
    sizes = [2000] + [2] * 29
    groups = [c.Points(range(n), range(n), colour=k, label=f"g{k}") for k, n in enumerate(sizes)]
    (ax,) = draw([chart(*groups)]).axes
    assert len({to_hex(line.get_color()) for line in ax.lines}) == 30
    assert len({line.get_markersize() for line in ax.lines}) == 1
    assert texts(ax.get_legend().get_texts())[-2:] == ["g22", "and 7 more"]
