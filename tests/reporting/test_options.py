"""A report's options, and what its layout leaves out."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import stats

import islr_py as islr
from islr_py.assess.checks import charts
from islr_py.plots.figures import draw
from islr_py.results import charts as c
from islr_py.results import document as d
from tests.contract.cases import carseats
from tests.reporting.fits import blocks, content, findings, texts
from tests.support import guide_data

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

AUTO = islr.load_data("Auto")
LINE = islr.lm("mpg ~ horsepower", AUTO)
SOUND = islr.lm("Sales ~ Price + ShelveLoc", carseats())


def with_a_wild_row():
    data = carseats().iloc[:40].copy()
    data.loc["store 7", ["Sales", "Price"]] = [90, 400]
    return islr.lm("Sales ~ Price + cut(Age, c(26, 50, 90))", data)


def ids(description):
    return [section.id for section in description.sections]


def numbers():
    return carseats().iloc[:20][["Price", "Income", "Age"]]


@pytest.mark.parametrize(
    "make",
    [
        with_a_wild_row,
        lambda: islr.check(with_a_wild_row()),
        lambda: islr.explain(SOUND),
        lambda: islr.cv(SOUND, 3),
        lambda: [with_a_wild_row(), SOUND],
        lambda: islr.prcomp(numbers()),
        lambda: islr.kmeans(numbers(), 2, nstart=1),
        lambda: islr.hclust(islr.dist(numbers())),
        lambda: islr.dist(numbers()),
    ],
)
def test_rows_false_leaves_out_every_label_that_is_otherwise_shown(make):
    result = make()
    assert re.search(r"store \d", texts(content(result)))
    assert not re.search(r"store \d", texts(content(result, rows=False)))


def test_labels_leave_code_and_our_own_words_alone():
    data = with_a_wild_row().inputs.data.rename(columns={"Sales": "distance", "Price": "value"})
    labels = {"distance": "distance (mm)", "value": "Worth", ("US", "Yes"): "Home"}
    description = content(islr.lm("distance ~ value + US", data), labels=labels, teach=True)
    shown = texts(description)
    for text in ("Fitted value", "Cook's distance", "Worth | others", "US: Home", "distance (mm)"):
        assert text in shown
    assert not re.search(r"Fitted Worth|Cook's distance \(mm|\(mm\) \(mm", shown)
    assert "Worth" not in description.python_call + texts(blocks(description, d.Verbatim))


def test_a_variable_may_be_named_like_one_of_our_headings():
    data = with_a_wild_row().inputs.data.rename(columns={"Sales": "Error", "Price": "Distance"})
    description = content(islr.lm("Error ~ Distance", data), labels={"Error": "E", "Distance": "D"})
    table = next(t.frame for t in blocks(description, d.Tabular) if "(Intercept)" in t.frame.index)
    assert "Std. Error" in table.columns
    assert list(table.index) == ["(Intercept)", "D"]


@pytest.mark.parametrize(
    ("result", "options", "message"),
    [
        (LINE, {"labels": ["mpg"]}, "labels= must be a dict"),
        (LINE, {"labels": {"mpg": " "}}, "no text for 'mpg'"),
        (LINE, {"labels": {"mgp": "Miles"}}, "Did you mean 'mpg'"),
        (LINE, {"rows": "no"}, "rows="),
        (LINE, {"level": 95}, "level="),
        ([LINE, SOUND], {"focus": "Prize"}, "Did you mean 'Price'"),
        (islr.dist(numbers()), {"vcov": "HC3"}, "vcov= is for a model"),
    ],
)
def test_a_bad_option_is_refused(result, options, message):
    with pytest.raises(islr.DataError, match=message):
        content(result, **options)


def test_the_training_rows_weights_are_never_put_on_as_many_test_rows():
    train, test = AUTO.iloc[::2], AUTO.iloc[1::2]
    fit = islr.lm("mpg ~ weight", train, weights="w", env={"w": np.arange(1.0, 197)})
    errors = blocks(content(fit, test=test), d.Tabular, d.Part.PERFORMANCE)[0].frame
    assert errors["MSE"].iloc[0] == pytest.approx(((test.mpg - fit.predict(test)) ** 2).mean())


def test_a_sound_fit_has_one_panel_and_no_detail():
    description = content(SOUND)
    assert sorted(ids(description)) == ["checks", "estimates", "prediction"]
    (panel,) = blocks(description, d.Panels, d.Part.CHECKS)
    assert len(panel.charts) == 5
    assert (description.advice, blocks(description, d.Verdict)) == (None, [])


def test_a_faulty_fit_has_the_advice_and_detail_on_what_is_wrong():
    fit = with_a_wild_row()
    description, checks = content(fit), islr.check(fit)
    flagged = checks.table.index[checks.table.verdict.isin(["caution", "problem"])]
    assert [verdict.id for verdict in blocks(description, d.Verdict)] == list(flagged)
    assert description.advice.text == checks.advice
    assert "unusual_rows" in ids(description)


def test_several_fits_open_with_their_coefficients_under_errors_that_can_be_trusted():
    fits = {"cars": LINE, "seats": SOUND}
    description = content(fits, focus="Price", labels={"horsepower": "Power"})
    errors = description.opening.frame.iloc[1]
    robust, own = np.sqrt(LINE.vcov("HC3").iloc[0, 0]), np.sqrt(SOUND.vcov().iloc[0, 0])
    assert list(errors) == [f"({robust:.3f})", f"({own:.3f})"]
    assert "Power" in description.opening.frame.index
    assert findings(description).startswith(f"seats: {islr.findings(SOUND, 'Price').sentence[0]}")
    asked = content(fits, vcov="const", level=0.9, teach=True).opening.frame
    assert asked.iloc[2, 0] == "[{:.3f}, {:.3f}]".format(*LINE.confint(level=0.9).iloc[0])


def test_the_qq_band_holds_95_percent_of_each_order_statistic():
    band, line, *_ = islr.lm("mpg ~ weight", AUTO.iloc[:9]).charts("qq")[0].layers
    shares = stats.norm.cdf((np.array([band.lower, band.upper])[:, 0] - line.y) / line.slope)
    # The least of 9 uniform draws is under u with probability 1 - (1 - u)⁹.
    assert 1 - (1 - shares) ** 9 == pytest.approx([0.025, 0.975])


def test_simulated_counts_show_the_zeros_that_a_poisson_lacks():
    data = pd.DataFrame({"y": [0, 4] * 300})
    observed, simulated = charts.response(islr.glm("y ~ 1", data, family="poisson"))[0].layers
    assert observed.height[0] == pytest.approx(0.5)
    assert simulated.estimate[0] == pytest.approx(np.exp(-2), abs=0.01)
    assert len(charts.response(islr.glm("y ~ 1", data, family="quasipoisson"))[0].layers) == 1


def test_groups_are_drawn_in_the_order_of_their_means():
    (chart,) = charts.grouped("g", "abc", np.array([0, 0, 2, 2]), np.array([1.0, 3, -1, -2]))
    assert (list(chart.x.ticks.values()), list(chart.layers[-1].y0)) == (["c", "a"], [-1.5, 2])


@pytest.mark.parametrize(
    "make",
    [
        lambda: LINE.charts(),
        lambda: islr.glm("High ~ Price", carseats(), family="binomial").charts("leverage"),
        lambda: islr.prcomp(islr.load_data("USArrests"), scale=True).charts("biplot"),
        lambda: islr.kmeans(numbers(), 3, nstart=1).charts(),
    ],
)
def test_no_label_covers_a_point_or_another_label(make):
    drawn = make()
    figure = draw(drawn)
    figure.draw_without_rendering()
    for chart, ax in zip(drawn, figure.axes, strict=True):
        scatters = [np.c_[p.x, p.y] for p in chart.layers if isinstance(p, c.Points)]
        points = ax.transData.transform(np.vstack(scatters))
        boxes = [Text.get_window_extent(label) for label in ax.texts]
        assert boxes
        assert [box.count_contains(points) for box in boxes] == [0] * len(boxes)
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_a_variables_label_leaves_alone_a_level_that_has_its_name():
    data = guide_data("nhefs.dta").head(200).assign(copy=lambda d: d.active)
    for name in "active", "copy":
        html = islr.report(islr.lm(f"wt82_71 ~ {name}", data), labels={"active": "activity"}).html
        assert "Very active" in html
        assert "Very activity" not in html
        assert "Moderately activity" not in html
