"""The benchmark of real fits tells the kinds of advice apart."""

import pytest

from islr_py import lm, load_data
from tests.benchmarks.real_fits.advice import follow

_KINDS = {
    None: "none",
    "data.head()": "look",
    "update(fit, 'nothing ~ .')": "fails",
    "update(fit, 'log(.) ~ .')": "transform_response",
    "update(fit, 'log(mpg) ~ log(weight) + acceleration')": "transform_both",
    "update(fit, '. ~ log(weight) + acceleration')": "transform_predictors",
    "update(fit, '. ~ . + I(weight^2) + weight:acceleration')": "curve interaction",
    "update(fit, '. ~ . + name')": "add_variable too_many_columns",
    "update(fit, '. ~ . - weight')": "drop_predictor drop_significant",
    "update(fit, weights='1 / weight')": "weights",
    "without_rows(fit, data.index[:1])": "delete_rows",
    "glm('mpg ~ weight + acceleration', data, 'quasipoisson')": "dispersed",
    "summary(fit, vcov='HC3')": "robust_errors",
    "summary(fit, vcov='NW')": "newey_west",
    "summary(fit, vcov='~ name')": "clustered",
}


@pytest.mark.parametrize("advice", _KINDS)
def test_kinds_of_advice(advice):
    data = load_data("Auto")
    kinds, _ = follow(advice, lm("mpg ~ weight + acceleration", data), data)
    assert kinds == set(_KINDS[advice].split())
