"""A remedy clears its defect, whatever the names, rows and weights of the fit."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from islr_py import (
    DataError,
    check,
    glm,
    lasso,
    lm,
    loess,
    modelsummary,
    ordered_rows,
    regsubsets,
    rlm,
    summary,
    update,
    variance_weights,
)
from tests.assess.checks.helpers import remedied, sound_table, with_verdict
from tests.benchmarks.check_rates import run_remedy

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

N = 260
ODD_NAMES = ["net income ($)", 'say "hi"', "it's", "a\\b", "收入", "class", "x:y", "<b>{{ x }}</b>"]
INDEXES = {
    "text": lambda: [f'row "{k}"' for k in range(N)],
    "repeated": lambda: np.arange(N) // 2,
    "dates": lambda: pd.date_range("2020-01-01", periods=N),
    "two levels": lambda: pd.MultiIndex.from_arrays([np.arange(N) // 2, np.arange(N) % 2]),
}


def planted(check_name):
    """A table in which x, z and y have the defect."""
    rng = np.random.default_rng(5)
    x, (z, errors) = rng.uniform(1, 10, N), rng.normal(size=(2, N))
    if check_name == "nonlinearity":
        errors += (x - 5) ** 2 / 3
    elif check_name == "nonconstant_variance":
        errors *= x
    elif check_name == "outliers":
        errors[[30, 31]] = 15, -12
    elif check_name == "influence":
        x[30], errors[30] = 40, -40
    elif check_name == "collinearity":
        z = x + z / 50
    return pd.DataFrame({"y": x + z + errors, "x": x, "z": z, "w": rng.uniform(0.8, 1.2, N)})


def assert_cleared(fit, data, name):
    assert with_verdict(sound_table(fit, data)) == [name]
    after = remedied(fit, data, name)
    if name in ("outliers", "influence"):
        # The comparison is a robust fit, which finds the true slopes.
        np.testing.assert_allclose(after.coef()[1:], 1, atol=0.15)
    else:
        assert check(after).table.verdict[name] == "ok"
    return after


DEFECTS = ["nonlinearity", "nonconstant_variance", "outliers", "influence", "collinearity"]


@pytest.mark.parametrize("name", ["nonlinearity", "nonconstant_variance", "collinearity"])
@pytest.mark.parametrize("column", ODD_NAMES)
def test_odd_column_names(name, column):
    data = planted(name).rename(columns={"x": column, "y": "the y"})
    assert_cleared(lm("`the y` ~ . - w", data), data, name)


@pytest.mark.parametrize("name", DEFECTS)
@pytest.mark.parametrize(
    "options",
    [
        {"subset": "w > 0.85", "weights": "w"},
        {"subset": np.arange(N) > 20, "weights": np.arange(N) % 9 != 0},
        {"subset": np.arange(N)[::-1][:-10], "weights": "w^2"},
    ],
    ids=["expressions", "arrays", "positions"],
)
def test_subsets_weights_and_missing_values(name, options):
    data = planted(name)
    data.loc[[30, 31], "w"] = 1.0
    data.loc[[2, 50], "x"] = data.loc[[4, 60], "y"] = np.nan
    fit = lm("y ~ x + z", data, **options)
    after = assert_cleared(fit, data, name)
    # A row that lacked only a dropped predictor comes back, as in R.
    before, kept = ({*model.fitted().index} - {2, 50} for model in (fit, after))
    assert kept == before


@pytest.mark.parametrize("index", INDEXES)
def test_a_glm_is_set_beside_itself_without_the_outliers_under_any_index(index):
    data = planted("outliers").set_axis(INDEXES[index]())
    data = data.assign(y=np.exp(data.y / 10))
    fit, others = (
        glm("y ~ x + z", rows, "Gamma", link="log")
        for rows in (data, data.iloc[np.delete(np.arange(N), [30, 31])])
    )
    expected = modelsummary({"All rows": fit, "Without them": others})
    assert str(remedied(fit, data, "outliers")) == str(expected)


def test_the_tails_of_one_wide_group_are_not_bad_rows():
    draws = np.random.default_rng(2).normal(size=120)
    data = pd.DataFrame({"g": np.repeat(list("abcdef"), 20), "y": draws})
    data.loc[100:, "y"] *= 8
    checks = check(lm("y ~ g", data))
    assert with_verdict(checks.table) == ["nonconstant_variance"]
    assert checks.advice == 'update(fit, weights=variance_weights(fit, "g"))'


def test_rows_apart_are_traced_to_a_column_or_to_a_code():
    data = planted(None).assign(site=np.where(np.arange(N) % 5, "old", "new"))
    data["moved"] = data.y + 12 * (data.site == "new")
    assert check(lm("moved ~ x + z", data)).advice == 'update(fit, ". ~ . + site")'
    data.loc[:11, "y"] = 999
    table = check(lm("y ~ x + z", data)).table
    assert with_verdict(table) == ["outliers"]
    assert "all have the value 999" in table.finding["outliers"]


def test_a_new_model_keeps_the_rows_weights_and_offset():
    rng = np.random.default_rng(2)
    data = pd.DataFrame({"x": rng.normal(size=N), "time": rng.uniform(1, 5, N)})
    data["y"] = rng.negative_binomial(1, 1 / (1 + data.time * np.exp(1 + data.x / 2)))
    fit = glm("y ~ x", data, "poisson", subset=np.arange(N) > 9, offset=np.log(data.time))
    after = assert_cleared(fit, data, "overdispersion")
    assert after.nobs() == N - 10
    np.testing.assert_allclose(after.coef(), [1, 0.5], atol=0.2)


@pytest.fixture
def series():
    """AR(1) errors, with the rows shuffled."""
    rng = np.random.default_rng(3)
    x, errors = rng.normal(size=N), lfilter([1], [1, -0.7], rng.normal(size=N))
    days = pd.date_range("2020-01-01", periods=N)
    return pd.DataFrame({"y": x + errors, "x": x, "the day": days}).sample(frac=1, random_state=1)


@pytest.mark.parametrize(
    "order",
    [lambda d: "the day", lambda d: d["the day"], lambda d: d.index, lambda d: d.index * 2.0],
    ids=["name", "Series", "index", "array"],
)
def test_newey_west_errors_follow_the_order_given(series, order):
    fit, order = lm("y ~ x", series), order(series)
    assert check(fit).table.verdict["correlated_errors"] == "ok"
    assert with_verdict(check(fit, order).table) == ["correlated_errors"]
    expected = summary(lm("y ~ x", series.sort_index()), vcov="NW").coefficients
    np.testing.assert_allclose(
        remedied(fit, series, "correlated_errors", order).coefficients, expected
    )


def test_only_a_vouched_order_makes_correlation_a_problem(series):
    in_time, by_response = series.sort_index(), series.sort_values("y")
    assert check(lm("y ~ x", in_time)).table.verdict["correlated_errors"] == "caution"
    assert check(lm("y ~ x", by_response)).table.verdict["correlated_errors"] == "not assessed"


def test_a_bad_order_is_an_error(series):
    fit = lm("y ~ x", series)
    with pytest.raises(ValueError, match="when"):
        check(fit, "when")
    with pytest.raises(DataError, match="order="):
        check(fit, [1, 2, 3])
    with pytest.raises(DataError, match="missing in 1 row"):
        ordered_rows(fit, np.r_[np.nan, 1:N])


def test_variance_weights_recover_the_true_ones():
    data = planted("nonconstant_variance")
    fit = lm("y ~ x + z", data)
    weights = variance_weights(fit, "x")
    assert np.ptp(np.log(weights * data.x**2)) < 1 < np.ptp(np.log(weights)) / 3
    assert update(fit, weights=weights).nobs() == N
    with pytest.raises(ValueError, match="by"):
        variance_weights(fit, "w")
    with pytest.raises(DataError, match="ties the variance"):
        variance_weights(glm("y > 5 ~ x", data, "binomial"))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (regsubsets, {"force_in": ["x"]}),
        (lasso, {"lambda_": 0.01, "penalty_factor": [1, 2]}),
        (glm, {"start": [0, 1, 1]}),
    ],
)
def test_a_new_formula_drops_arguments_that_name_the_old_columns(model, options):
    data = planted("nonlinearity")
    assert_cleared(model("y ~ x + z", data, **options), data, "nonlinearity")


def test_a_narrower_span_still_leaves_enough_neighbours():
    data = planted("nonlinearity").iloc[:22]
    fit = loess("y ~ x + z", data)
    remedy = fit.info.assumptions.more_flexible(fit)
    assert run_remedy(remedy, fit, data).df > fit.df


@pytest.mark.parametrize(("level", "formula"), [(20, ". ~ . + 1"), (0, "+ 1")])
def test_a_fit_through_zero_is_given_an_intercept_and_the_advice_ends(level, formula):
    rng = np.random.default_rng(2)
    x = rng.uniform(0, 3, N)
    data = pd.DataFrame({"x": x, "y": level + x + np.sin(6 * x) + rng.normal(0, 0.2, N)})
    fit = lm("y ~ 0 + x", data)
    assert formula in check(fit).advice
    for _ in range(2):
        fit = run_remedy(check(fit).advice or "fit", fit, data)
    assert "(Intercept)" in fit.coef().index
    assert check(fit).advice is None


def test_another_model_of_a_table_keeps_its_counts():
    table = pd.DataFrame({"x": [0, 0, 1, 1, 2, 2], "y": [0, 1] * 3, "n": [90, 10, 50, 50, 10, 90]})
    logistic = remedied(lm("y ~ x", table, weights="n"), table, "response")
    assert logistic.coef()["x"] == pytest.approx(np.log(9))


@pytest.mark.parametrize("rows", [np.arange(N)[::-1], np.random.default_rng(1).permutation(N)])
@pytest.mark.parametrize("model", [lm, rlm])
def test_years_are_the_order_however_the_rows_are_sorted(model, rows):
    errors = lfilter([1], [1, -0.8], np.random.default_rng(3).normal(size=N))
    data = pd.DataFrame({"year": 1700 + np.arange(N), "y": errors}).iloc[rows]
    assert with_verdict(sound_table(model("y ~ year", data), data)) == ["correlated_errors"]


def test_a_table_ranked_by_its_outcome_still_shows_its_curve():
    rng = np.random.default_rng(4)
    x = rng.lognormal(0, 0.5, 400)
    y = np.log(x) + rng.normal(0, 0.35, 400)
    data = pd.DataFrame({"x": x, "y": y}).iloc[np.argsort(y + rng.normal(0, 0.1, 400))]
    assert check(lm("y ~ x", data)).table.verdict["nonlinearity"] == "problem"


def test_a_predictor_that_drifts_with_time_gets_no_spline():
    rng = np.random.default_rng(6)
    x, y = lfilter([1], [1, -0.7], rng.normal(size=(2, N)).cumsum(axis=1))
    data = pd.DataFrame({"year": np.arange(N), "x": x, "y": y + 30 * np.sin(x / 9)})
    assert "ns(" not in " ".join(sound_table(lm("y ~ x", data), data).remedy)
