"""What lm's plots and report show."""

import numpy as np
import pytest

import islr_py as islr
from islr_py import lm
from islr_py.results.charts import Band, Points
from tests.support import assert_matches, dataset

CARS = dataset("mtcars")


def layer(chart, kind):
    return next(part for part in chart.layers if isinstance(part, kind))


def test_rs_six_plots_show_rs_quantities():
    fit = lm("mpg ~ wt + hp", CARS, weights="qsec")
    first, _, third, _, fifth, sixth = fit.charts([1, 2, 3, 4, 5, 6])
    h = islr.hatvalues(fit)
    for chart, x, y in [
        (first, islr.fitted(fit), islr.residuals(fit, type="pearson")),
        (third, islr.fitted(fit), np.sqrt(islr.rstandard(fit).abs())),
        (fifth, h, islr.rstandard(fit)),
        (sixth, h / (1 - h), islr.cooks_distance(fit)),
    ]:
        assert_matches([layer(chart, Points).x, layer(chart, Points).y], [x, y])
    assert len(islr.plot(fit).axes) == 4


def test_an_added_variable_plot_is_residuals_against_residuals():
    (chart,) = lm("mpg ~ wt + hp", CARS).charts("added_variable", variables="wt")
    expected = [islr.residuals(lm(f"{name} ~ hp", CARS)) for name in ("wt", "mpg")]
    assert_matches([layer(chart, Points).x, layer(chart, Points).y], expected)


def test_the_fitted_curves_band_is_the_confidence_interval():
    fit = lm("mpg ~ poly(wt, 2)", CARS)
    band = layer(fit.charts("fit")[0], Band)
    expected = islr.predict(fit, {"wt": band.x}, interval="confidence")
    assert_matches([band.lower, band.upper], [expected.lwr, expected.upr])


@pytest.mark.parametrize(
    ("formula", "r"),
    [
        ("np.log(mpg) ~ C(cyl) + I(wt**2)", "log(mpg) ~ factor(cyl) + I(wt^2)"),
        ("mpg ~ C(cyl, Sum) + center(wt)", "mpg ~ C(factor(cyl), sum) + scale(wt, scale = FALSE)"),
        ("mpg ~ poly(wt, 2, raw=True)", "mpg ~ poly(wt, 2, raw = TRUE)"),
    ],
)
def test_the_r_call_is_in_rs_spelling(formula, r):
    assert lm(formula, CARS).describe().r_call == f"lm(formula = {r}, data = data)"


def test_the_python_call_reproduces_the_fit():
    fit = lm("mpg ~ ns(wt, k) + factor(am)", CARS, subset="hp > 60", weights="qsec", env={"k": 2})
    scope = {"lm": lm, "data": CARS}
    exec(fit.describe().python_call, scope)
    assert_matches(islr.coef(scope["fit"]), islr.coef(fit))
    assert fit.describe().r_call.startswith("library(splines)\n")


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize(
    ("formula", "rows"),
    [
        ("mpg ~ 1", 32),
        ("mpg ~ 0", 32),
        ("mpg ~ 0 + factor(cyl)", 32),
        ("mpg ~ am + I(1 - am)", 32),
        ("mpg ~ factor(carb) + offset(wt)", 32),
        ("I(2 * wt) ~ wt", 32),
        ("I(0 * wt) ~ wt", 32),
        ("mpg ~ wt", 2),
        ("mpg ~ wt", 3),
    ],
)
def test_degenerate_fits_still_plot_and_report(formula, rows):
    fit = lm(formula, CARS.iloc[:rows])
    assert len(fit.charts("all")) == 6
    assert "Rows used" in islr.report(fit).html
    assert "Residual standard error" in str(islr.summary(fit))
