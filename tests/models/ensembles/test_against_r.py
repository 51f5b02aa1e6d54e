"""Seeded fits against R's figures over ten seeds, and unsampled boosting against R exactly."""

import re

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("ensembles")
PROBLEMS = [name for name, problem in R.items() if "train" in problem]


def split(name):
    data = dataset(name).dropna()
    train = R[name]["train"]
    return R[name]["formula"], data.iloc[train], data.iloc[np.setdiff1d(range(len(data)), train)]


def loss(fit, test):
    """The mean squared error; for classes, Brier's score."""
    observed = fit.observed(fit.frame_for(test, with_response=True))
    if fit.classes is None:
        return np.mean((observed - fit.predict(test)) ** 2)
    errors = np.eye(len(fit.classes))[observed] - fit.predict(test, type="prob").to_numpy()
    return np.mean(np.sum(errors**2, axis=1))


def assert_within_spread(value, r_values):
    """Inside the 99.5% prediction interval for an eleventh seed, t(9) √1.1 = 3.87 SDs."""
    assert abs(value - np.mean(r_values)) <= 3.87 * np.std(r_values, ddof=1)


def assert_alike(ours, r_means, share):
    """Every variable is within this share of the largest of R's means."""
    expected = pd.Series(r_means["values"], r_means["index"])
    assert (ours[expected.index] - expected).abs().max() <= share * expected.max()


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("model", ["random_forest", "bagging"])
def test_forests(model, name):
    formula, train, test = split(name)
    fit, expected = getattr(islr, model)(formula, train, ntree=200, seed=1), R[name][model]
    assert_within_spread(loss(fit, test), expected["test"])
    assert_within_spread(fit.oob_error, expected["oob"])
    assert fit.treesize.mean() == pytest.approx(np.mean(expected["leaves"]), rel=0.05)
    assert_alike(fit.importance(type=2).iloc[:, 0], expected["impurity"], 0.15)
    if model == "random_forest" and name in ("Boston", "Carseats", "fgl"):
        # In R too, one seed's importance of crim has an SD of 1.5, which is 8% of the largest.
        second = islr.random_forest(formula, train, ntree=200, seed=2)
        mean = (fit.importance(type=1) + second.importance(type=1)).iloc[:, 0] / 2
        assert_alike(mean, expected["permutation"], 0.2)


@pytest.mark.parametrize("name", PROBLEMS)
def test_boosting(name):
    formula, train, test = split(name)
    fit = islr.gbm(formula, train, interaction_depth=3, shrinkage=0.05, seed=1)
    assert_within_spread(loss(fit, test), R[name]["gbm"]["test"])
    assert_alike(fit.importance()["rel.inf"], R[name]["gbm"]["influence"], 0.25)


@pytest.mark.parametrize("name", ["Boston", "quine", "Pima.te"])
def test_bart(name):
    formula, train, test = split(name)
    fit, expected = islr.bart(formula, train, seed=1), R[name]["bart"]
    assert_within_spread(loss(fit, test), expected["test"])
    limits = fit.predict(test, interval="confidence")
    assert (limits.upr - limits.lwr).mean() == pytest.approx(np.mean(expected["width"]), rel=0.1)
    if fit.classes is None:
        assert fit.sigma() == pytest.approx(np.mean(expected["sigma"]), rel=0.1)


@pytest.mark.parametrize("name", R["exact"])
def test_boosting_without_subsampling_is_the_same_as_in_r(name):
    expected, data = R["exact"][name], dataset(name)
    options = {key.replace(".", "_"): value for key, value in dict(expected["options"]).items()}
    weights = 1 + np.arange(1, len(data) + 1) % 3 if expected["weighted"] else None
    fit = islr.gbm(
        expected["formula"], data, weights=weights, n_trees=20, bag_fraction=1, **options
    )
    offset = data.Age / 20 if "offset" in expected["formula"] else 0
    assert_matches(fit.fitted() - offset, expected["fitted"], rtol=1e-5)
    assert_matches(fit.train_error, expected["train"], rtol=1e-5)
    assert_matches(fit.summary().rel_inf, expected["influence"], rtol=1e-5)
    assert lines(fit.summary())[0].split() == lines(expected["printed"])[0].split()


@pytest.mark.parametrize("name", R["exact_classes"])
def test_boosting_classes_without_subsampling_is_the_same_as_in_r(name):
    expected, data = R["exact_classes"][name], dataset(name)
    fit = islr.gbm(expected["formula"], data, n_trees=20, bag_fraction=1, interaction_depth=2)
    offset = data.age / 20 if "offset" in expected["formula"] else 0
    assert_matches(fit.predict(type="link") - offset, expected["link"], rtol=1e-6)
    assert_alike(fit.importance()["rel.inf"], expected["influence"], 1e-5)


def test_boosting_a_rare_class_stays_stable():
    data = dataset("Default")
    for seed in range(3):
        fit = islr.gbm("default ~ .", data[:5000], n_trees=300, interaction_depth=4, seed=seed)
        assert_within_spread(loss(fit, data[5000:]), R["rare_class"]["test"])


@pytest.mark.parametrize(
    ("kind", "formula", "name"),
    [("regression", "mpg ~ .", "mtcars"), ("classification", "Species ~ .", "iris")],
)
def test_a_forest_prints_as_in_r_but_for_its_random_figures(kind, formula, name):
    def without_figures(text):
        """Lines that end in a count of trees or variables are kept whole."""
        is_random = re.compile(r"residuals|explained|error rate|^setosa|^versicolor|^virginica")
        return [re.sub(r" +[\d.]+", " #", s) if is_random.search(s) else s for s in lines(text)]

    fit = islr.random_forest(formula, dataset(name), seed=1)
    assert without_figures(fit) == without_figures(R["printed"][kind].replace(name, "data"))
