"""What each ensemble reports, against independent derivations."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import islr_py as islr
from islr_py import DataError, IslrWarning, bagging, bart, gbm, random_forest
from tests.support import assert_matches, dataset


def test_a_forests_own_predictions_are_out_of_bag():
    data = dataset("Boston")
    fit = random_forest("medv ~ .", data, ntree=40, seed=1)
    assert fit.oob_error == pytest.approx(np.mean((data.medv - fit.predict()) ** 2))
    assert np.mean((data.medv - fit.predict(data)) ** 2) < fit.oob_error / 2
    assert_matches(fit.held_out()[1], fit.fitted())
    assert fit.oob_curve.OOB[30] == pytest.approx(fit.update(ntree=30).oob_error)


def test_a_forests_error_rates_are_those_of_its_votes():
    data = dataset("fgl")
    fit = random_forest("type ~ .", data, ntree=40, seed=1)
    is_wrong = fit.predict() != data.type
    expected = [is_wrong.mean(), *is_wrong.groupby(data.type, observed=True).mean()]
    assert_matches(fit.oob_curve.iloc[-1], expected)
    votes = 40 * fit.predict(data, type="prob")
    assert_matches(votes, votes.round())
    assert list(fit.importance())[-3:] == ["Head", "MeanDecreaseAccuracy", "MeanDecreaseGini"]


def test_a_row_in_every_bag_has_no_prediction():
    with pytest.warns(IslrWarning, match="drawn for every tree"):
        fit = random_forest("Species ~ .", dataset("iris"), ntree=1, seed=1)
    assert fit.predict().isna().mean() == pytest.approx(1 - np.exp(-1), abs=0.1)
    assert "Error rate" in fit.report().html


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
def test_ordering_a_factors_levels_does_not_leak_into_the_oob_error():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"g": rng.integers(200, size=400), "y": rng.normal(size=400)})
    assert bagging("y ~ factor(g)", data, ntree=40, seed=1).oob_error > data.y.var()


def test_one_split_separates_any_subset_of_levels():
    data = pd.DataFrame({"g": list("abcdef") * 30, "y": [2.0, 9, 2, 9, 9, 2.1] * 30})
    fit = bagging("y ~ g", data, ntree=30, maxnodes=2, seed=1)
    assert set(fit.treesize) == {2}
    assert_matches(fit.predict(data), data.y, atol=0.1)


def test_maxnodes_limits_the_leaves():
    fit = random_forest("medv ~ .", dataset("Boston"), ntree=30, maxnodes=7, seed=1)
    assert set(fit.treesize) == {7}
    with pytest.warns(IslrWarning):
        assert fit.update(ntree=1).predict(dataset("Boston")).nunique() == 7


def test_the_first_boosted_trees_are_a_shorter_fit():
    data = dataset("Boston")
    fit = gbm("medv ~ .", data, n_trees=40, seed=1)
    first = fit.predict(data, n_trees=15)
    assert_matches(first, fit.update(n_trees=15).predict(data))
    assert fit.train_error[15] == pytest.approx(np.mean((data.medv - first) ** 2))


def test_rounds_without_a_split_still_count_as_trees():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": np.arange(100) < 18, "y": rng.normal(size=100)})
    fit = gbm("y ~ x", data, n_trees=30, seed=1)
    errors = [np.mean((data.y - fit.predict(n_trees=k)) ** 2) for k in range(1, 31)]
    assert len(set(errors)) < 25
    assert_matches(fit.train_error, errors, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "name", "factor"),
    [("type ~ . + offset(bmi / 30)", "Pima.tr", 2), ("Species ~ .", "iris", 1)],
)
def test_cross_validation_chooses_the_trees_that_predict(formula, name, factor):
    data = dataset(name)
    fit = gbm(formula, data, shrinkage=0.3, cv_folds=3, seed=1)
    best, rows = fit.best_n_trees, (np.arange(len(data)), fit.observed(fit.frame))
    assert best == fit.cv_error.idxmin() < 100
    assert fit.predict(type="prob").equals(fit.predict(type="prob", n_trees=best))
    label, held_out = fit.held_out()
    assert label.method == "3-fold cross-validation"
    assert fit.cv_error[best] == pytest.approx(-factor * np.log(held_out[rows]).mean())
    fitted = fit.predict(type="prob").to_numpy()
    assert fit.train_error[best] == pytest.approx(-factor * np.log(fitted[rows]).mean())
    assert f"The best cross-validation iteration was {best}." in str(fit)


def test_too_few_boosted_trees_are_noted():
    with pytest.warns(IslrWarning, match="Raise n_trees="):
        gbm("medv ~ .", dataset("Boston"), n_trees=5, cv_folds=2, seed=1)


@pytest.mark.parametrize("response", ["I(type == 'Yes')", "as.numeric(type == 'Yes')"])
def test_every_binary_response_is_bernoulli(response):
    data = dataset("Pima.tr")
    fit, by_factor = (gbm(f"{y} ~ glu + bmi", data, seed=1) for y in (response, "type"))
    assert fit.distribution == "bernoulli"
    assert_matches(fit.predict(type="response"), by_factor.predict(type="prob").Yes)
    assert_matches(expit(fit.predict(type="link")), fit.predict(type="response"))


def noisy_steps(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.random(n)
    return pd.DataFrame({"x": x, "z": rng.random(n), "y": 6 * (x > 0.5) + rng.normal(size=n)})


def test_barts_intervals_cover_new_rows():
    fit = bart("y ~ x + z", noisy_steps(300, 1), ntree=10, ndpost=200, seed=1)
    new = noisy_steps(1000, 2)
    wide, narrow = (fit.predict(new, interval=k, level=0.8) for k in ("prediction", "confidence"))
    assert new.y.between(wide.lwr, wide.upr).mean() == pytest.approx(0.8, abs=0.06)
    assert (narrow.upr - narrow.lwr).mean() < (wide.upr - wide.lwr).mean() / 2
    assert fit.sigma() == pytest.approx(1, abs=0.15)
    assert fit.importance().index[0] == "x"
    assert len(fit.trace) == 300
    assert len(pickle.dumps(fit)) < 300_000
    with pytest.raises(DataError, match="level="):
        fit.predict(new, interval="confidence", level=95)


def test_barts_weights_are_inverse_variances():
    rng = np.random.default_rng(1)
    weights = np.tile([1.0, 25.0], 200)
    data = pd.DataFrame({"x": rng.random(400), "y": 2 * rng.normal(size=400) / np.sqrt(weights)})
    fit = bart("y ~ x", data, weights=weights, ntree=10, ndpost=100, seed=1)
    assert fit.sigma() == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize(
    ("model", "options"),
    [(random_forest, {"ntree": 30}), (gbm, {}), (bart, {"ntree": 10, "ndpost": 50})],
)
def test_cross_validation_beats_the_mean(model, options):
    data = noisy_steps(150, 1)
    islr.set_seed(1)
    assert islr.cv(model("y ~ x + z", data, **options), k=3).error < data.y.var() / 3


def test_bart_cuts_midway_between_few_values_and_as_often_in_narrow_gaps():
    x = np.repeat([0, 1, 1000], 20)
    data = {"x": x, "y": np.random.default_rng(1).normal(size=60) / 10 + (x > 0)}
    fit = islr.bart("y ~ x", data, ntree=5, ndpost=50, nskip=50, seed=1)
    assert_matches(fit.predict({"x": [0, 0.49, 0.51, 1]}), [0, 0, 1, 1], atol=0.1)


@pytest.mark.filterwarnings("ignore:.*drawn for every tree")
@pytest.mark.parametrize("response", ["Sales", "ShelveLoc"])
def test_a_seed_gives_the_same_first_trees_whatever_the_threads_and_ntree(response):
    data = dataset("Carseats")
    few = random_forest(f"{response} ~ .", data, ntree=140, seed=1, n_jobs=1)
    more = random_forest(f"{response} ~ .", data, ntree=260, seed=1, n_jobs=3)
    assert few.treesize.tolist() == more.treesize.tolist()[:140]
    assert_matches(few.oob_curve, more.oob_curve[:140], rtol=1e-12)


def test_the_books_plot_of_a_boosted_fit_is_partial_dependence():
    fit = gbm("medv ~ lstat + rm", dataset("Boston"), n_trees=5, seed=1)
    curve = fit.plot(i="rm").axes[0].lines[0]
    assert_matches(curve.get_ydata(), fit.partial_dependence("rm").table.yhat)


def test_several_numbers_of_trees_give_a_column_each():
    data = dataset("Boston")
    fit = gbm("medv ~ lstat + rm", data, n_trees=20, seed=1)
    both = fit.predict(data, n_trees=range(5, 21, 15))
    assert list(both) == [5, 20]
    assert_matches(both.sub(data.medv, axis=0).pow(2).mean(), fit.train_error[[5, 20]], rtol=1e-5)


def test_a_forest_answers_to_rs_names():
    iris, cars = dataset("iris"), dataset("mtcars")
    fit = random_forest("Species ~ .", iris, ntree=40, seed=1)
    assert fit.err_rate.OOB[40] == pytest.approx(np.mean(fit.predicted != iris.Species))
    votes = fit.predict(iris, type="vote")
    assert votes.idxmax(axis=1).tolist() == fit.predict(iris, type="response").tolist()
    fit = random_forest("mpg ~ .", cars, ntree=40, seed=1)
    assert fit.mse[40] == pytest.approx(np.mean((fit.predicted - cars.mpg) ** 2))
