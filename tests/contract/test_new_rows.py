"""New levels, and values outside the training range, in every model's predictions."""

import warnings

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError
from tests.contract.cases import CASES, carseats

SEATS = carseats()
pytestmark = pytest.mark.filterwarnings("error::islr_py.IslrWarning")


def said(action, *arguments, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = action(*arguments, **keywords)
    return result, [str(warning.message) for warning in caught]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_model_passes_over_a_new_level_and_warns_once_far_outside(case):
    fit = case.fit(SEATS)
    new = SEATS.iloc[:6].astype({"ShelveLoc": str, "US": str, "Urban": str})
    expected = fit.predict(new)
    if fit.xlevels:
        odd = new.copy()
        odd.loc[odd.index[[1, 4]], ["ShelveLoc", "US", "Urban"]] = "Odd"
        with pytest.raises(DataError, match=r"'Odd' in the new data.*unseen=\"nan\""):
            islr.predict(fit, odd)
        found, [note] = said(islr.predict, fit, odd, unseen="nan")
        assert "NaN for 2 rows" in note
        assert "has 'Odd' in 2 rows" in note
        pd.testing.assert_series_equal(found.iloc[[0, 2, 3, 5]], expected.iloc[[0, 2, 3, 5]])
        assert found.iloc[[1, 4]].isna().all()
        table, _ = said(islr.augment, fit, odd, unseen="nan")
        assert table[".fitted"].isna().tolist() == found.isna().tolist()
    low, high = SEATS.Price.min(), SEATS.Price.max()
    _, [note] = said(fit.predict, new.assign(Price=[high + 1, low - 1, 2 * high, high, low, 100]))
    assert f"Price is outside its training range ({low} to {high}) in 3 rows" in note


@pytest.mark.parametrize(
    "term",
    [
        *("factor(k)", "C(k, sum)", "as.factor(k)", "ordered(k)", "relevel(factor(k), 2)"),
        *("factor(k, labels = c('u', 'v', 'w'))", "interaction(k, x > 0)", "x:factor(k)"),
        *("interaction(k, x > 0, drop = TRUE)", "as.numeric(factor(k))", "grade", "addNA(grade)"),
    ],
)
def test_a_new_level_inside_a_function(term):
    x, k = np.random.default_rng(1).normal(size=60), np.tile([1, 2, 3], 20)
    grade = pd.Categorical(np.tile(list("abc"), 20), ordered=True)
    fit = islr.lm(f"y ~ {term}", {"y": x + k + np.cos(9 * x), "x": x, "k": k, "grade": grade})
    new = pd.DataFrame({"x": [0.5, 0.5, -0.5], "k": [2, 0, 3], "grade": ["b", "z", "c"]})
    with pytest.raises(DataError, match='unseen="nan"'):
        fit.predict(new)
    found, notes = said(fit.predict, new, unseen="nan")
    assert "NaN for 1 row with a level" in notes[0]
    assert len(notes) == 1
    pd.testing.assert_series_equal(found, fit.predict(new.drop(index=1)).reindex(new.index))


def test_a_model_that_takes_missing_values_does_not_take_a_new_level_for_one():
    fit = islr.naive_bayes("High ~ Price + ShelveLoc + US", SEATS)
    new = {"Price": 100, "ShelveLoc": ["Odd", None, "Worse", "Bad"], "US": ["?", "No", "No", "?"]}
    found, [note] = said(fit.predict, new, unseen="nan")
    assert found.isna().tolist() == [True, False, True, True]
    assert note.endswith("ShelveLoc has 'Odd' and 'Worse' in 2 rows; US has '?' in 2 rows.")
    assert "NaN for 3 rows" in note
    with pytest.raises(DataError, match="unseen= must be one of"):
        fit.predict(new, unseen="drop")


def test_only_a_value_well_outside_warns_and_then_all_are_counted():
    days = pd.date_range("2024-01-01", periods=11)
    x = np.array([0, 10, 1, 9, 2, 8, 3, 7, 4, 6, 5.0])
    fit = islr.lm("y ~ x + day", {"y": np.cos(x), "x": x, "day": days})
    near = pd.DataFrame({"x": [-1.9, 11.9, 5], "day": days[-1] + pd.Timedelta(days=1)})
    assert said(fit.predict, near)[1] == []
    for model in (fit, fit.without_training()):
        [note] = said(model.predict, near.assign(x=[-1.9, 12.1, 5]))[1]
        assert note.startswith(
            "day is outside its training range (2024-01-01 to 2024-01-11) in 3 rows of the new "
            "data; so is x (0 to 10) in 2 rows."
        )


def test_factors_offsets_and_assessments_give_no_warning():
    far = SEATS.assign(Price=SEATS.Price * 9, Income=SEATS.Income * 9)
    assert said(islr.lm("Sales ~ I(Price > 99) + offset(Income)", SEATS).predict, far)[1] == []
    fit = islr.pcr("Sales ~ Price + Income", SEATS)
    assert said(islr.test_error, fit, far, ncomp=1)[1] == []


@pytest.mark.parametrize("formula", [None, "~ Price + I(as.numeric(factor(Education)))"])
@pytest.mark.parametrize("method", [islr.prcomp, islr.kmeans])
def test_unsupervised_fits(method, formula):
    options = {"centers": 2, "seed": 1} if method is islr.kmeans else {}
    fit = method(SEATS[["Price", "Education"]], formula=formula, scale=True, **options)
    new = {"Price": [900, 100], "Education": [12, 12.5]}
    table, notes = said(fit.augment, new, unseen="nan")
    assert table.iloc[:, 2].isna().tolist() == [False, formula is not None]
    assert len(notes) == 1 + (formula is not None)
    assert "Price is outside" in notes[-1]


def test_a_new_stratum_is_counted_with_other_new_levels():
    fit = islr.coxph("Surv(Sales, Age > 40) ~ Urban + strata(US)", SEATS)
    new = {"Urban": ["Odd", "No", "No", None], "US": ["No", "Odd", "No", "No"]}
    found, [note] = said(fit.predict, new, unseen="nan")
    assert found.isna().tolist() == [True, True, False, True]
    assert "NaN for 2 rows" in note
