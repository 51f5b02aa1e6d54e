"""Which columns count as naming the rows."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")


def table(n, levels):
    x, noise = np.random.default_rng(1).normal(size=(2, n))
    return pd.DataFrame({"y": x + noise, "x": x, "id": [f"c{k % levels}" for k in range(n)]})


@pytest.mark.parametrize(("n", "levels"), [(12, 11), (19, 19), (60, 30), (100, 89)])
def test_factors_that_are_short_or_repeat_are_kept(n, levels):
    assert len(islr.ridge("y ~ .", table(n, levels), lambda_=1).xlevels["id"]) == levels


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ .^2", "y ~ . + nchar(id)"])
def test_any_dot_is_stopped(formula):
    with pytest.raises(islr.DataError, match="'id', which has 90 different values in 100 rows"):
        islr.lm(formula, table(100, 90))


def test_an_identifier_can_be_left_out_or_named():
    data = table(60, 60)
    assert islr.lm("y ~ . - id", data).formula == "y ~ x"
    for formula in ("y ~ . + id", "y ~ x + id"):
        assert len(islr.gbm(formula, data, n_trees=2).xlevels["id"]) == 60


@pytest.mark.parametrize(("n", "is_advised"), [(60, True), (2100, False)])
def test_naming_an_identifier_is_advised_only_where_it_would_be_fitted(n, is_advised):
    with pytest.raises(islr.DataError) as error:
        islr.lm("y ~ .", table(n, n))
    assert ('". + id"' in str(error.value)) == is_advised


def test_fewer_rows_do_not_make_an_identifier():
    fit = islr.ridge("y ~ .", table(100, 80), lambda_=1)
    for smaller in (fit.refit(np.arange(50)), fit.update(subset=np.arange(50))):
        assert len(smaller.xlevels["id"]) == 50


@pytest.mark.parametrize(
    "model", [islr.lda, islr.qda, islr.svm, islr.knn, islr.multinom, islr.bart]
)
def test_thousands_of_named_identifiers_get_no_dummies(model):
    with pytest.raises(islr.DataError, match="id "):
        model("I(y > 0) ~ x + id", table(2100, 2100))


def test_a_forest_warns_of_a_factor_that_it_can_memorise():
    with pytest.warns(islr.IslrWarning, match="name has 301 levels in 392 rows"):
        islr.bagging("mpg ~ .", islr.load_data("Auto"), ntree=5, seed=1)
