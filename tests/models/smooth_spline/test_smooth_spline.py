import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline

from islr_py import DataError, IslrWarning, hatvalues, lm, predict, smooth_spline
from islr_py.numerics.penalised_splines import default_knot_count
from tests.support import assert_matches, dataset, r_results

R = r_results("smoothers")
NAMES = {"lambda": "lambda_", "all.knots": "all_knots"}


def wavy(n, seed=1):
    random = np.random.default_rng(seed)
    x = random.uniform(size=n)
    return pd.DataFrame(
        {"x": x, "mean": np.sin(6 * x), "y": np.sin(6 * x) + random.normal(size=n) / 2}
    )


@pytest.mark.parametrize("case", R["splines"], ids=lambda c: f"{c['formula']} {c['options']}")
def test_agrees_with_r(case):
    options = {NAMES.get(name, name): value for name, value in dict(case["options"]).items()}
    fit = smooth_spline(case["formula"], dataset(case["data"]), **options)
    scale = fit.observed(fit.frame).std()
    figures = case["figures"]
    assert_matches(fit.knots, case["knots"], 1e-9)
    assert_matches(fit.fitted(), case["fitted"], 0, 1e-5 * scale)
    assert_matches(hatvalues(fit), case["leverage"], 1e-4)
    assert_matches([fit.df, fit.cv_crit], [figures["df"], figures["cv.crit"]], 1e-4)
    assert_matches([fit.lambda_, fit.pen_crit], [figures["lambda"], figures["pen.crit"]], 1e-4)
    if case["spar"] is not None:
        assert fit.spar == pytest.approx(case["spar"], abs=2e-4)
    new = {case["x"]: case["new"]}
    with pytest.warns(IslrWarning, match=f"{case['x']} is outside its training range.* 2 rows"):
        assert_matches(predict(fit, new), case["predicted"], 1e-4, 2e-4 * scale)
    with pytest.warns(IslrWarning, match="outside its training range"):
        slopes = predict(fit, new, deriv=1)
    assert_matches(slopes, case["slopes"], 0, 1e-3 * slopes.abs().max())


def test_the_number_of_knots_is_rs():
    counts = R["knot_counts"]
    assert [default_knot_count(n) for n in counts["n"]] == counts["knots"]


def test_with_all_knots_it_is_the_exact_minimiser():
    data = wavy(80).sort_values("x")
    fit = smooth_spline("y ~ x", data, lambda_=1e-3, all_knots=True)
    exact = make_smoothing_spline(data.x, data.y, lam=1e-3 * np.ptp(data.x) ** 3)
    # Like R, we round a third to 0.333 in the penalty.
    assert_matches(fit.fitted(), exact(data.x), 0, 1e-4)


def test_two_degrees_of_freedom_are_least_squares_with_its_intervals():
    cars, new = dataset("cars"), {"speed": [4.5, 12, 25]}
    spline = smooth_spline("dist ~ speed", cars, df=2, weights="speed")
    line = lm("dist ~ speed", cars, weights="speed")
    options = {"interval": "confidence", "se_fit": True, "level": 0.9}
    assert_matches(predict(spline, new, **options), predict(line, new, **options))
    assert_matches(spline.rstandard(), line.rstandard(), 1e-7)


def test_as_many_degrees_of_freedom_as_values_interpolate():
    data = wavy(70)
    fit = smooth_spline("y ~ x", data, df=70)
    assert_matches(fit.fitted(), data.y, 0, 1e-5)
    assert np.isnan(fit.sigma())


def test_press_is_the_error_of_really_leaving_rows_out():
    data = wavy(25)
    fit = smooth_spline("y ~ x", data, cv=True)
    # Weights are scaled to average 1 over the rows that have any, so λ keeps its meaning.
    errors = [
        smooth_spline("y ~ x", data, lambda_=fit.lambda_, weights=data.index != k).residuals()[k]
        for k in data.index
    ]
    assert fit.cv_crit == pytest.approx(np.mean(np.square(errors)))


def test_units_do_not_matter():
    data = wavy(300)
    moved = smooth_spline("I(1e9 + y) ~ I(1.7e9 + 1e3 * x)", data)
    assert_matches(moved.fitted() - 1e9, smooth_spline("y ~ x", data).fitted(), 0, 1e-4)


def test_a_skewed_predictor_does_not_stop_the_search_short_of_a_line():
    random = np.random.default_rng(3)
    x = np.exp(2.5 * random.normal(size=400))
    data = {"x": x, "y": x / 100 + random.normal(size=400)}
    assert smooth_spline("y ~ x", data, df=3).df == pytest.approx(3)
    assert smooth_spline("y ~ x", data).spar > 1.5


def test_bands_cover():
    covered = []
    for seed in range(40):
        data = wavy(120, seed)
        band = predict(smooth_spline("y ~ x", data), interval="confidence")
        covered.append(data["mean"].between(band.lwr, band.upr).mean())
    assert 0.92 < np.mean(covered) < 0.99


def test_a_hundred_thousand_distinct_values():
    data = wavy(100_000)
    fit = smooth_spline("y ~ x", data)
    assert (fit.fitted() - data["mean"]).abs().max() < 0.04
    assert hatvalues(fit).sum() == pytest.approx(fit.df, rel=1e-5)


def test_near_interpolation_is_noted():
    with pytest.warns(IslrWarning, match="nearly interpolates"):
        smooth_spline("mean ~ x", wavy(30))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("wage ~ year", {"df": 8}, "more than the 7 distinct values of year"),
        ("wage ~ age", {"df": 1}, "straight line already has 2"),
        ("wage ~ age", {"df": 5, "spar": 1}, "only one"),
        ("wage ~ age", {"lambda_": -1}, "lambda_= must be above 0"),
        ("wage ~ age", {"df": 20, "nknots": 6}, "more knots"),
        ("wage ~ education", {}, "education has the levels"),
        ("wage ~ age + year", {}, "one predictor.*gam"),
        ("wage ~ 1", {}, "has none"),
        ("wage ~ age - 1", {}, "always fits a level"),
        ("wage ~ I(year %% 3)", {}, "4 distinct values"),
        ("wage ~ age + offset(year)", {}, "offset"),
        ("wage ~ I(age + logwage + year / 7)", {"all_knots": True}, "limit is 2,000"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(DataError, match=message):
        smooth_spline(formula, dataset("Wage"), **options)


def test_there_is_no_r_squared_if_the_rows_with_weight_are_constant():
    data = wavy(40).assign(w=lambda d: 1.0 * (d.x > 0.3), y=lambda d: d.y.where(d.x <= 0.3, 1.0))
    assert np.isnan(smooth_spline("y ~ x", data, weights="w", df=4).r_squared)
