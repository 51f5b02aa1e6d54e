"""Fits at the edge of what can be fitted get verdicts, not errors."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import check, glm, lm
from tests.assess.checks.helpers import SIX, sound_table, with_verdict

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(4)
    x, z, errors = rng.normal(size=(3, 60))
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "y": x + errors,
            "g": ["alone", *"ab" * 29, "a"],
            "id": [f"row{k}" for k in range(60)],
            "one": 1.0,
            "zero": 0,
            "yes": np.arange(60) % 2,
            "count": rng.poisson(np.exp(1 + x / 2)),
            "day": pd.date_range("2020-01-01", periods=60),
        }
    )


@pytest.mark.parametrize(
    "formula",
    [
        "{} ~ 1",
        "{} ~ 0",
        "{} ~ 0 + x",
        "{} ~ g",
        "{} ~ x * g",
        "{} ~ x:z",
        "{} ~ id",
        "{} ~ x + I(2 * x)",
        "{} ~ x + z + I(x + z)",
        "{} ~ x + one",
        "{} ~ day + x",
        "{} ~ offset(x)",
        "{} ~ I(x * 1e12) + I(z / 1e12)",
    ],
)
@pytest.mark.parametrize(
    ("response", "family"), [("y", None), ("yes", "binomial"), ("count", "poisson")]
)
def test_odd_designs(data, formula, response, family):
    formula = formula.format(response)
    fit = glm(formula, data, family) if family else lm(formula, data)
    assert list(sound_table(fit, data).index[:6]) == SIX


@pytest.mark.parametrize("response", ["I(1 + 2 * x)", "one", "zero"])
def test_an_exact_fit_has_no_residuals_to_judge(data, response):
    table = sound_table(lm(f"{response} ~ x + z", data), data)
    assert set(table.verdict[:5]) == {"not assessed"}


def test_an_exact_curve_or_a_lone_error_is_still_found(data):
    assert with_verdict(sound_table(lm("I(x^2) ~ x", data), data)) == ["nonlinearity"]
    assert with_verdict(sound_table(lm("I(x + (id == 'row9')) ~ x", data), data)) == ["outliers"]


def test_a_level_with_one_row_is_a_caution(data):
    table = sound_table(lm("y ~ x + g", data), data)
    assert with_verdict(table) == []
    assert table.verdict["influence"] == "caution"
    assert "leverage of 1" in table.finding["influence"]


def test_aliased_columns_are_a_collinearity_problem(data):
    data = data.assign(total=data.x + data.z)
    table = sound_table(lm("y ~ x + z + total", data), data)
    assert with_verdict(table) == ["collinearity"]
    assert "exactly" in table.finding["collinearity"]


@pytest.mark.parametrize("n", [2, 3, 5, 6, 7, 9, 13])
def test_a_few_rows(data, n):
    few = data.iloc[:n]
    fits = [lm("y ~ x", few), glm("count ~ x", few, "poisson")]
    if n > 3:
        fits += [lm("y ~ x + z", few), glm("yes ~ x", few, "binomial"), islr.lda("yes ~ x", few)]
        fits += [islr.knn("y ~ x + z", few, k=1), islr.tree("y ~ x", few)]
    for fit in fits:
        table = sound_table(fit, few)
        for name in ("nonlinearity", "nonconstant_variance"):
            assert table.verdict[name] != "ok" or f"{n} rows" in table.finding[name]


def test_fewer_than_ten_events_are_not_assessed(data):
    table = check(glm("I(z > 1.5) ~ x", data, "binomial")).table
    assert table.verdict["nonlinearity"] == "not assessed"
    assert "fewer than 10 events" in table.finding["nonlinearity"]


def test_nearly_as_many_columns_as_rows():
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 18))).add_prefix("x")
    assert sound_table(lm("x0 ~ .", wide), wide).verdict["dimensionality"] == "problem"
    assert with_verdict(sound_table(islr.lasso("x0 ~ .", wide, lambda_=0.1), wide)) == []


def test_a_multinomial_fit_reports_its_separation(data):
    table = sound_table(islr.multinom("cut(x, 3) ~ x", data), data)
    assert table.verdict["separation"] == "problem"


def test_many_rows_are_searched_by_sample_but_every_row_is_judged():
    rng = np.random.default_rng(1)
    x, errors = rng.normal(size=(2, 60_000))
    errors[54_321] = 500
    table = check(lm("y ~ x", {"x": x, "y": x + x**2 + errors})).table
    assert with_verdict(table) == ["nonlinearity", "outliers"]
    assert "row 54321" in table.finding["outliers"]
