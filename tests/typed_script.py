"""A user's script, which must pass mypy against the installed package."""

from typing import assert_type

import pandas as pd

from islr_py import *  # noqa: F403

# ruff: noqa: F405


def analyse() -> float:
    train, test = validation_split(load_data("Auto"), 0.5, seed=1)
    assert_type(train, pd.DataFrame)
    fit = lm("mpg ~ horsepower", train)
    assert_type(fit.summary().r_squared, float)
    assert_type(cv(fit, k=5, seed=1).error, float)
    assert_type(check(fit).table, pd.DataFrame)
    assert_type(glm("I(mpg > 25) ~ weight", train, family="binomial").deviance(), float)
    assert_type(prcomp("~ mpg + weight", train, scale=True).rotation, pd.DataFrame)
    assert_type(summary(fit).r_squared, float)
    assert_type(aic(fit), float)
    assert_type(sigma(fit), float)
    assert_type(confint(fit, level=0.9), pd.DataFrame)
    larger = update(fit, ". ~ . + year")
    assert_type(summary(larger).r_squared, float)
    assert_type(aic(fit, larger).heading, str)
    summary(train)
    return test_error(fit, test)


def mistakes() -> None:
    """Strict mypy objects to an ignore that it does not need, so each of these must be caught."""
    lm(load_data("Auto"), "mpg ~ horsepower")  # type: ignore[arg-type]
    lm("mpg ~ horsepower", load_data("Auto")).sumary()  # type: ignore[attr-defined]
    tree("mpg ~ horsepower", load_data("Auto"), min_cut=5)  # type: ignore[call-arg]
    fit = lm("mpg ~ horsepower", load_data("Auto"))
    print(summary(fit).rsquare)  # type: ignore[attr-defined]
    confint(fit, level="high")  # type: ignore[arg-type]
    anova(fit, kind=2)  # type: ignore[call-arg]
