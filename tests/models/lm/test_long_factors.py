"""A long factor is absorbed. Every answer must be R's, and that of the same dummies as numbers."""

import pickle
import warnings
from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import islr_py as islr
from islr_py import DataError
from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares
from tests.support import assert_matches, dataset, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")


@cache
def bikes(name):
    data = dataset("Bikeshare")
    if name == "plain":
        return islr.lm("log(bikers) ~ temp + hum + factor(day) + hr", data)
    if name == "nested":
        formula = "log(bikers) ~ workingday + mnth + temp + factor(day) + hr"
        return islr.lm(formula, data, weights="hum + 0.1")
    return islr.glm("bikers ~ temp + hum + factor(day) + hr", data, "quasipoisson")


@pytest.mark.parametrize("name", ["plain", "nested", "counts"])
def test_against_r(name):
    fit, expected = bikes(name), r_results("long_factors")[name]
    assert isinstance(fit.solution, AbsorbedLeastSquares)
    assert list(fit.coef().index[fit.coef().isna()]) == expected["aliased"]
    found = {
        "coefficients": fit.summary().coefficients.iloc[:, :2],
        "leverage": fit.hatvalues(),
        "studentised": fit.rstudent(),
        "hc1": fit.summary("HC1").coefficients.iloc[:, 1],
    }
    for key, values in found.items():
        assert_matches(values, expected[key])
    assert_matches(fit.anova(), expected["anova"], atol=1e-290)


def test_terms_against_r():
    fit, expected = bikes("plain"), r_results("long_factors")["plain"]
    assert_matches(fit.anova(type=3), expected["type_3"], atol=1e-290)
    assert_allclose(fit.vif().iloc[:, 2], expected["vif"], rtol=1e-8)
    assert_allclose(fit.tidy(vcov="~ day")["std.error"][1:3], expected["by_day"], rtol=1e-8)


def panel(n=1_500, firms=220, seed=0):
    rng = np.random.default_rng(seed)
    firm, year = np.arange(n) % firms, rng.integers(9, size=n)
    own = rng.normal(size=firms)[firm]
    x, side = rng.normal(size=n) + own, firm % 2
    eta = x / 2 + own + year / 9
    return pd.DataFrame(
        {
            "firm": [f"f{k:03}" for k in firm],
            "year": pd.Categorical(year),
            "state": pd.Categorical(firm // 10),
            # No firm crosses from one half of the markets to the other.
            "market": pd.Categorical(5 * side + rng.integers(5, size=n)),
            "kind": rng.choice(["a", "b", "c"], n),
            "size": np.cos(firm),
            "x": x,
            "time": 1.7e9 + 1e3 * rng.normal(size=n),
            "w": rng.exponential(size=n) * (rng.random(n) > 0.1),
            "y": eta + rng.normal(size=n) * (1 + side),
            "event": rng.random(n) < 1 / (1 + np.exp(-eta)),
            "count": rng.poisson(np.exp(eta - 1)),
        }
    )


PANEL = panel()
CASES = {
    "one": ("y ~ x + firm", {}),
    "timestamp": ("y ~ x + time + firm", {}),
    "two": ("y ~ firm + year + x * kind", {"weights": "w"}),
    "origin": ("y ~ 0 + x + firm + kind", {"offset": "time / 1e9"}),
    "nested": ("y ~ size + state + x + firm", {}),
    "after": ("y ~ firm + market + size + x", {"contrasts": {"firm": "SAS"}}),
    "cells": ("y ~ x + state:year", {}),
    "logistic": ("event ~ x + firm + year", {"family": "binomial"}),
    "poisson": ("count ~ firm + x", {"family": "poisson"}),
}


def both(work, name):
    """The work on the absorbed fit, and on the one with a dense column for every dummy."""
    formula, options = CASES[name]
    model = islr.glm if "family" in options else islr.lm
    fit = model(formula, PANEL, **options)
    assert isinstance(fit.solution, AbsorbedLeastSquares)
    with mock.patch("islr_py.formula.frame._FEWEST_CELLS", np.inf):
        expected = work(model(formula, PANEL, **options))
    return work(fit), expected


def assert_same(found, expected, rtol=1e-7):
    for one, other in zip(found, expected, strict=True):
        one, other = (pd.DataFrame(table).select_dtypes("number") for table in (one, other))
        pd.testing.assert_frame_equal(one, other, rtol=rtol, atol=1e-9, check_frame_type=False)


@pytest.mark.parametrize("name", [k for k in CASES if "family" not in CASES[k][1]])
def test_least_squares_is_that_of_the_dummies(name):
    def work(fit):
        new = PANEL.assign(year=PANEL.year.to_numpy()[::-1], x=PANEL.x + 0.1)[:50]
        return [
            fit.tidy(),
            fit.glance(),
            fit.augment(),
            fit.anova(),
            fit.anova(type=2),
            fit.drop1(test="F"),
            np.log(fit.vif()),
            fit.predict(new, interval="confidence"),
            fit.predict(new, type="terms"),
            fit.vcov(),
        ]

    assert_same(*both(work, name))
    assert_same(*both(lambda fit: [islr.avg_slopes(fit, "x").tidy()], name), rtol=1e-5)
    assert len(set(both(lambda fit: fit.notes, name))) == 1


@pytest.mark.parametrize("vcov", ["HC1", "HC3", "~ firm", "~ year", "~ firm + year"])
@pytest.mark.parametrize("name", ["one", "two", "nested"])
def test_robust_errors_are_those_of_the_dummies(name, vcov):
    def work(fit):
        chosen = fit.estimates_under(vcov)
        return [
            fit.tidy(vcov=chosen),
            fit.predict(PANEL[:20], se_fit=True, vcov=chosen),
            np.array(fit.summary(chosen).fstatistic),
            fit.anova(type=2, vcov=chosen),
        ]

    assert_same(*both(work, name), rtol=1e-6)


@pytest.mark.parametrize("name", ["logistic", "poisson"])
def test_levels_with_one_outcome_are_separated_as_their_dummies_are(name):
    def work(fit):
        assert fit.separation.rows.any()
        bounded = fit.tidy()[~fit.unbounded]
        return fit.notes, [bounded, fit.glance(), fit.separation.rows * 1, fit.confint("x")]

    (notes, found), (dense_notes, expected) = both(work, name)
    assert notes == dense_notes
    assert_same(found, expected, rtol=1e-6)


def test_separation_by_the_baseline_and_by_a_number():
    data = PANEL.assign(flag=(PANEL.index % 97 == 1) * PANEL.x.abs())
    data["count"] = np.where((data.firm == "f000") | (data.flag > 0), 0, data["count"] + 1)
    fit = islr.glm("count ~ x + flag + firm", data, "poisson")
    assert (fit.separation.rows == (data["count"] == 0)).all()
    assert list(fit.coef().index[~fit.unbounded]) == ["x"]
    assert fit.confint("flag").iloc[0, 0] == -np.inf


def test_residual_tests_and_adjusted_means_are_those_of_the_dummies():
    def work(fit):
        tests = fit.dwtest("time"), fit.bptest()
        return [[(test.statistic, test.p_value) for test in tests], fit.emmeans("~ firm").tidy()]

    assert_same(*both(work, "one"))


def test_nested_fits_are_compared_and_others_refused():
    def work(fit):
        smaller = [fit.update(formula) for formula in ("y ~ x + state", "y ~ x + firm")]
        return [islr.anova(*smaller, fit), islr.anova(smaller[1], fit, vcov="HC1")]

    assert_same(*both(work, "one"))
    with pytest.raises(DataError, match="not nested"):
        islr.anova(islr.lm("y ~ firm", PANEL), islr.lm("y ~ state:year", PANEL))


@pytest.mark.parametrize("name", ["two", "nested", "logistic"])
def test_it_is_saved_and_pickled_without_its_dummies(name, tmp_path):
    formula, options = CASES[name]
    fit = (islr.glm if "family" in options else islr.lm)(formula, PANEL, **options)
    fit.save_model(tmp_path / "fit.islr")
    for other in islr.load_model(tmp_path / "fit.islr"), pickle.loads(pickle.dumps(fit)):
        assert_same(*([f.tidy(), f.vif(), f.predict(PANEL[:9], se_fit=True)] for f in (other, fit)))


def test_saving_says_that_a_lone_row_is_in_the_file(tmp_path):
    data = PANEL.assign(firm=PANEL.firm.mask(PANEL.index == 5, "lone"))
    with warnings.catch_warnings(record=True, action="always") as caught:
        islr.lm("y ~ x + firm", data).save_model(tmp_path / "fit.islr")
    assert "alone at their level" in str(caught[-1].message)


def test_more_levels_than_a_dense_matrix_has_columns():
    rng, firm = np.random.default_rng(1), np.arange(90_000) // 3
    data = pd.DataFrame({"firm": firm, "x": rng.normal(size=len(firm))})
    data["y"] = data.x + np.cos(firm) + rng.normal(size=len(firm))
    fit = islr.lm("y ~ x + factor(firm)", data)
    x, y = (data[k] - data[k].groupby(firm).transform("mean") for k in "xy")
    assert fit.coef()["x"] == pytest.approx(x @ y / (x @ x), rel=1e-12)
    assert_allclose(fit.hatvalues(), 1 / 3 + x**2 / (x @ x), rtol=1e-10)
    assert np.isfinite(fit.summary("HC1").fstatistic.value)
    with pytest.raises(DataError, match="covariance of the coefficients would need 30,001"):
        fit.vcov()


def test_the_levels_of_a_large_glm_are_not_all_profiled():
    fit = bikes("counts")
    limits = fit.confint()
    assert "The levels of 'factor(day)' have Wald limits" in str(limits)
    assert_allclose(limits.iloc[3], fit.confint(method="wald").iloc[3])
    assert_allclose(limits.iloc[[1]], fit.confint("temp"))
