"""What plot_predictions draws."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import special, stats

from islr_py import DataError, IslrWarning, glm, lm, plot_predictions, polr, tree
from islr_py.errors import quietly
from islr_py.inference.effects.prediction_plots import prediction_charts
from islr_py.results.charts import Band, Intervals, Line, Points
from tests.support import dataset

TEETH, CARS = dataset("ToothGrowth"), dataset("mtcars")


def layers(chart, kind):
    return [layer for layer in chart.layers if isinstance(layer, kind)]


def test_an_interaction_has_each_cell_s_interval_and_rows():
    fit = lm("len ~ supp * factor(dose)", TEETH)
    (chart,) = prediction_charts(fit, ["dose", "supp"], level=0.8)
    for bars, dots in zip(layers(chart, Intervals), layers(chart, Points), strict=True):
        cells = pd.DataFrame({"dose": [0.5, 1, 2], "supp": bars.label})
        expected = fit.predict(cells, interval="confidence", level=0.8)
        np.testing.assert_allclose(np.transpose([bars.estimate, bars.lower, bars.upper]), expected)
        np.testing.assert_array_equal(dots.y, TEETH.len[TEETH.supp == bars.label])


def test_a_band_is_made_on_the_link_s_scale_under_the_covariance_asked_for():
    fit = glm("am ~ wt", CARS, "binomial")
    (band,) = layers(prediction_charts(fit, "wt", vcov="HC0")[0], Band)
    x = np.column_stack([np.ones(len(band.x)), band.x])
    errors = np.sqrt(np.diag(x @ fit.vcov("HC0").to_numpy() @ x.T))
    expected = special.expit(x @ fit.coef().to_numpy() - stats.norm.ppf(0.975) * errors)
    np.testing.assert_allclose(band.lower, expected)


def test_later_variables_make_panels_that_share_out_the_rows():
    fit = lm("mpg ~ wt * hp + am * vs", CARS)
    charts = prediction_charts(fit, ["wt", "hp", "am", "vs"])
    assert [chart.title for chart in charts] == [f"am = {a}, vs = {v}" for a in "01" for v in "01"]
    counts = [sum(len(dots.x) for dots in layers(chart, Points)) for chart in charts]
    assert counts == list(CARS.groupby(["am", "vs"]).size())
    line = layers(charts[2], Line)[1]
    rows = pd.DataFrame({"wt": line.x, "hp": CARS.hp.median(), "am": 1, "vs": 0})
    np.testing.assert_allclose(line.y, fit.predict(rows))


def test_classes_take_the_colours_or_else_panels():
    fit = polr("Sat ~ Infl + Cont", dataset("housing"), weights="Freq")
    bars = layers(prediction_charts(fit, "Infl")[0], Intervals)
    np.testing.assert_allclose(sum(layer.estimate for layer in bars), 1)
    high = prediction_charts(fit, ["Infl", "Cont"])[2]
    assert high.y.label == "P(Sat = High)"
    rows = {"Infl": ["Low", "Medium", "High"], "Cont": ["High"] * 3}
    np.testing.assert_allclose(
        layers(high, Intervals)[1].estimate, fit.predict(rows, type="prob")["High"]
    )


def test_counts_at_other_exposures_are_not_drawn_beside_the_curve():
    fit = glm("Claims ~ Age + offset(log(Holders))", dataset("Insurance"), "quasipoisson")
    (chart,) = prediction_charts(fit, "Age")
    assert not layers(chart, Points)
    assert chart.title.startswith("At Holders = ")


def test_an_empty_cell_is_left_out():
    with quietly():
        fit = lm("len ~ supp * factor(dose)", TEETH[(TEETH.supp == "OJ") | (TEETH.dose < 2)])
    with pytest.warns(IslrWarning, match="empty cell"):
        (chart,) = prediction_charts(fit, ["dose", "supp"])
    assert list(np.isnan(layers(chart, Intervals)[1].estimate)) == [False, False, True]


def test_a_model_without_errors_draws_on_the_axes_given():
    fit, ax = tree("mpg ~ wt + am + hp", CARS), Figure().subplots()
    assert plot_predictions(fit, ["wt", "am"], ax=ax) is ax.figure
    assert not layers(prediction_charts(fit, "wt")[0], Band)
    with pytest.raises(DataError, match="one panel"):
        plot_predictions(fit, ["wt", "am", "hp"], ax=ax)
    with pytest.raises(DataError, match="1,000 curves"):
        plot_predictions(fit, {"wt": None, "hp": range(1000)})


def test_panels_say_what_is_held_and_name_the_covariance():
    fit = lm("mpg ~ wt + am + vs + factor(gear)", CARS)
    notes = {chart.note for chart in prediction_charts(fit, ["wt", "am", "vs"], "HC3", 0.9)}
    assert notes == {"At gear = 4. Standard errors: robust (HC3). 90% intervals"}
