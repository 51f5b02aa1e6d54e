"""Sentences that must hold for the user's own formula, weights and loss."""

import re

import pytest

import islr_py as islr
from tests.support import dataset

_CURVED = "mpg ~ horsepower + I(horsepower^2) + weight * year + acceleration"


def findings(result):
    return " ".join(map(str, result.describe().findings))


@pytest.mark.parametrize(
    "formula", [_CURVED, "mpg ~ poly(horsepower, 2) + ordered(origin) + acceleration"]
)
def test_no_direction_is_given_for_part_of_a_curve_interaction_or_contrast(formula):
    auto = dataset("Auto")
    assert islr.lm(formula, auto).coef()["acceleration"] < 0
    text = findings(islr.ridge(formula, auto, lambda_=0))
    assert "predicted mpg falls with acceleration. No other" in text
    assert "leaving aside curves" in text


def test_an_svm_holds_no_square_fixed_while_its_variable_moves():
    auto = dataset("Auto")
    plain = islr.svm("mpg ~ horsepower + acceleration", auto, kernel="linear")
    assert "higher values predict lower mpg" in findings(plain)
    assert "fixed" not in findings(plain.update(". ~ . + I(horsepower^2)"))


@pytest.mark.parametrize("model", [islr.regsubsets, islr.lasso, islr.tree, islr.loess])
def test_weighted_figures_say_so(model):
    fit = model("mpg ~ horsepower + year", dataset("Auto"))
    said = "weighted variance|their weights"
    assert not re.search(said, findings(fit))
    assert re.search(said, findings(fit.update(weights="cylinders")))


def test_a_baseline_is_quoted_only_on_the_same_loss():
    fit = islr.lm("mpg ~ horsepower", dataset("Auto"))
    assert "with no predictors" in findings(islr.cv(fit, seed=1))
    assert "with no predictors" not in findings(islr.cv(fit, loss="mae", seed=1))
