"""Partial dependence against its definition."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import islr_py as islr
from islr_py import IslrError, IslrWarning, partial_dependence
from tests.support import assert_matches, dataset


def by_definition(fit, data, table, names):
    kind = {} if fit.classes is None else {"type": "prob"}
    settings = table[names].to_dict("records")
    return np.array([fit.predict(data.assign(**values), **kind).mean() for values in settings])


@pytest.mark.parametrize(
    "names", [["Price"], ["ShelveLoc"], ["Price", "Age"], ["US", "Price"], ["US", "ShelveLoc"]]
)
def test_it_is_the_mean_prediction(names):
    data = dataset("Carseats")
    fit = islr.lm("Sales ~ poly(Price, 2) * Age + ShelveLoc * US + offset(Income / 50)", data)
    result = fit.partial_dependence(names, points=3)
    assert_matches(result.table.yhat, by_definition(fit, data, result.table, names))
    assert isinstance(result.plot(), Figure)


def test_classifiers_give_probabilities():
    data = dataset("iris")
    fit = islr.random_forest("Species ~ .", data, ntree=30, seed=1)
    table = partial_dependence(fit, "Petal.Width", points=4).table
    assert list(table) == ["Petal.Width", "yhat.setosa", "yhat.versicolor", "yhat.virginica"]
    assert_matches(table.iloc[:, 1:], by_definition(fit, data, table, ["Petal.Width"]))
    assert len(partial_dependence(fit, ["Petal.Width", "Sepal.Width"], points=3).charts()) == 3

    data = dataset("Pima.tr")
    fit = islr.gbm("type ~ .", data, seed=1)
    table = partial_dependence(fit, "glu", points=4).table
    assert_matches(table.yhat, by_definition(fit, data, table, ["glu"])[:, 1])


def test_dates_and_logicals_keep_their_type():
    days = pd.date_range("2024-01-01", periods=9)
    data = pd.DataFrame({"day": days, "on": np.arange(9) % 2 == 0, "y": np.arange(9.0) ** 2})
    table = partial_dependence(islr.lm("y ~ day + on", data), ["day", "on"], points=2).table
    assert table.day.tolist() == [days[0], days[0], days[-1], days[-1]]
    assert table.on.tolist() == [False, True, False, True]


def test_a_sample_of_rows_is_declared_and_repeatable():
    fit = islr.lm("medv ~ lstat * rm", dataset("Boston"))
    result = partial_dependence(fit, "lstat", rows=50)
    assert "a sample of 50 of the 506 rows" in result.report().html
    assert str(result) == str(partial_dependence(fit, "lstat", rows=50))


def test_levels_left_out_are_noted():
    data = pd.DataFrame({"g": [f"g{k % 40}" for k in range(400)], "y": np.arange(400.0) ** 2})
    fit = islr.lm("y ~ g", data)
    with pytest.warns(IslrWarning, match="40 levels"):
        assert len(partial_dependence(fit, "g").table) == 30


@pytest.mark.parametrize(
    ("variables", "message"),
    [("lstatt", "Did you mean 'lstat'"), (["rm", "rm"], "two different"), ([], "one predictor")],
)
def test_bad_variables_are_refused(variables, message):
    with pytest.raises(IslrError, match=message):
        partial_dependence(islr.lm("medv ~ lstat + rm", dataset("Boston")), variables)
