"""AUC as a loss: a measure of a whole fold, of which higher is better."""

import numpy as np
import pytest

import islr_py as islr
from islr_py.errors import quietly
from tests.support import assert_matches, dataset, r_results

R = r_results("auc")
WEEKLY = dataset("Weekly").eval("fold = Year % 4")
CARS = dataset("mtcars")


def logistic(formula, data):
    with quietly():
        return islr.glm(formula, data, family="binomial")


def said(result):
    return " ".join(map(str, result.describe().findings))


def test_the_folds_areas_are_those_of_proc():
    result = islr.cv(logistic("Direction ~ Lag1 + Lag2", WEEKLY), folds="fold", loss="auc")
    assert_matches(result.fold_errors["error"], R["by_fold"])
    assert_matches(result.error, R["mean"])
    assert "higher is better" in str(result)
    assert "Higher is better" in said(result)


def test_a_test_table_gives_delongs_errors():
    early, late = WEEKLY.query("Year < 2005"), WEEKLY.query("Year >= 2005")
    fits = [logistic(f"Direction ~ {right}", early) for right in ("Lag1 + Lag2", "I(Lag3 > 0)")]
    table = islr.compare(fits, test=late, loss="auc").table
    assert_matches(table["error"], R["test"])
    assert_matches(table["se"], R["se"])
    assert_matches(table["difference"].max() / table["difference.se"].max(), R["z"])
    with pytest.raises(islr.DataError, match="both classes among the rows tested"):
        islr.compare(fits, test=late.query("Direction == 'Up'"), loss="auc")


def test_compare_and_tune_choose_the_highest():
    poor, good = logistic("am ~ carb", CARS), logistic("am ~ wt", CARS)
    result = islr.compare(poor=poor, good=good, k=3, loss="auc", seed=1)
    assert result.best == "good"
    assert "good has the highest AUC" in said(result)
    ranges = {"k": [1, 5, 15, 40, 150, 250]}
    formula, auto = "I(mpg > 23) ~ weight", dataset("Auto")
    tuned = islr.tune(islr.knn, formula, auto, ranges, cross=4, loss="auc", seed=1)
    areas, errors = tuned.scores.errors, tuned.scores.standard_errors
    assert tuned.best_performance == areas.max()
    within = np.array(ranges["k"])[areas >= areas.max() - errors[areas.argmax()]]
    assert tuned.one_se_parameters["k"] == within.max()
    assert "highest cross-validated AUC" in said(tuned)
    assert "highest AUC − its SE" in str(islr.explain(tuned))


def test_folds_with_one_class_are_never_scored():
    fit = logistic("am ~ hp", CARS)
    folds = np.where((CARS["am"] == 0) & (CARS["cyl"] == 6), 2, np.arange(32) % 2)
    with pytest.warns(UserWarning, match="leaves out 1 of the 3 folds"):
        result = islr.cv(fit, folds=folds, loss="auc")
    table = result.fold_errors
    assert np.isnan(table["error"].iloc[2])
    assert_matches(result.error, np.average(table["error"][:2], weights=table["n"][:2]))
    with pytest.raises(islr.DataError, match="one row at a time"):
        islr.cv(fit, "loo", loss="auc")
    with pytest.raises(islr.DataError, match="no fold has that"):
        islr.cv(fit, folds=2 * CARS["am"] + np.arange(32) % 2, loss="auc")
