"""Awkward and bad input, for all the ensembles."""

import builtins

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, FormulaError, IslrError, IslrWarning, bart, gbm, random_forest
from tests.support import dataset

QUICK = {
    random_forest: {"ntree": 30},
    gbm: {"n_trees": 60, "interaction_depth": 2},
    bart: {"ntree": 15, "ndpost": 50, "nskip": 100, "keepevery": 1},
}
every_model = pytest.mark.parametrize("model", QUICK, ids=lambda model: model.__name__)


def quick(model, formula, data, **options):
    return model(formula, data, **{"seed": 1, **QUICK[model], **options})


def steps(n=200):
    """y jumps by 10 half way along x, and z is idle."""
    rng = np.random.default_rng(1)
    x = np.arange(float(n))
    return pd.DataFrame({"x": x, "z": rng.random(n), "y": 10 * (x >= n / 2) + rng.normal(size=n)})


@every_model
@pytest.mark.parametrize(
    "moved",
    [
        lambda x: 1.7e12 + x,
        lambda x: 1e-40 * x,
        lambda x: 1e60 * x,
        lambda x: pd.Timestamp("2024-01-01") + pd.to_timedelta(x, unit="s"),
    ],
    ids=["offset", "tiny", "huge", "timestamp"],
)
def test_a_predictors_units_lose_no_splits(model, moved):
    data = steps().assign(x=lambda d: moved(d.x))
    predicted = quick(model, "y ~ x + z", data).predict(data)
    assert predicted[100:].mean() - predicted[:100].mean() == pytest.approx(10, abs=1)


@pytest.mark.parametrize("model", [random_forest, gbm])
def test_one_vast_value_does_not_merge_the_rest(model):
    data = steps()
    plain = quick(model, "y ~ x", data).predict(data)
    data.loc[199, "x"] = 1e15
    # Only splits next to the vast value, which lie midway to it, may move.
    np.testing.assert_allclose(quick(model, "y ~ x", data).predict(data)[:190], plain[:190])


@every_model
@pytest.mark.parametrize(("shift", "unit"), [(1e9, 1.0), (0.0, 1e-12)])
def test_the_responses_units_do_not_matter(model, shift, unit):
    data = steps()
    predicted = quick(model, "y ~ x", data.assign(y=shift + unit * data.y)).predict(data)
    assert np.mean(((predicted - shift) / unit - data.y) ** 2) < 1.5


@every_model
@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
def test_text_with_hundreds_of_levels_is_used(model):
    rng = np.random.default_rng(1)
    codes = np.concatenate([np.repeat(np.arange(300), 4), np.full(100, 7), np.full(100, 200)])
    y = 5.0 * np.isin(codes, [7, 200]) + rng.normal(size=len(codes))
    data = pd.DataFrame({"g": [f"id{code}" for code in codes], "z": rng.random(len(y)), "y": y})
    fit = quick(model, "y ~ g + z", data, **({"nskip": 500} if model is bart else {}))
    assert np.mean((fit.predict(data) - y) ** 2) < 0.4 * y.var()
    assert sorted(fit.importance().index) == ["g", "z"]


@every_model
def test_odd_names_and_matrix_variables(model, capfd):
    name = 'a {b}, "c": é'
    fit = quick(model, f"y ~ `{name}` + poly(z, 2)", steps().rename(columns={"x": name}))
    assert list(fit.importance().index) == [f"`{name}`", "poly(z, 2)"]
    assert [chart.title for chart in fit.charts("dependence")] == [name, "z"]
    assert capfd.readouterr().out == ""


@every_model
def test_rows_without_weight_play_no_part(model):
    data = steps().assign(w=np.arange(200) % 2)
    data.loc[data.w == 0, "y"] = -50.0
    fit = quick(model, "y ~ x", data, weights="w")
    assert fit.nobs() == 100
    assert fit.predict(data).min() > -4


@every_model
def test_constant_predictors_are_noted(model):
    with pytest.warns(IslrWarning, match="No tree has a split"):
        fit = quick(model, "y ~ x", steps().assign(x=1.0))
    assert np.ptp(fit.predict(steps())) == 0
    assert fit.title in fit.report().html


@pytest.mark.parametrize("model", [random_forest, bart])
def test_a_zero_one_response_warns_of_regression(model):
    with pytest.warns(IslrWarning, match=r"regression.*factor\(y\)"):
        fit = quick(model, "y ~ x", steps().assign(y=lambda d: (d.y > 5) * 1))
    assert fit.classes is None


@pytest.mark.parametrize("model", [random_forest, gbm])
def test_threads_do_not_change_the_result(model):
    data = dataset("Carseats")
    one, two = (quick(model, "Sales ~ .", data, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.predict(data).equals(two.predict(data))
    assert one.importance().equals(two.importance())


@every_model
def test_using_a_fit_draws_no_random_numbers(model):
    fit = quick(model, "y ~ x + z", steps())
    islr.set_seed(1)
    fit.describe()
    assert islr.sample(392, 1)[0] == 323


@pytest.mark.parametrize(
    ("model", "formula", "options", "message"),
    [
        (random_forest, "mpg ~ wt", {"n_estimators": 5}, "called ntree="),
        (random_forest, "mpg ~ wt", {"max_features": 1}, "called mtry="),
        (random_forest, "mpg ~ wt + factor(cyl)", {"mtry": 3}, "2 variables"),
        (random_forest, "mpg ~ wt", {"ntree": 0}, "ntree="),
        (random_forest, "mpg ~ wt", {"nodesize": 0}, "nodesize="),
        (random_forest, "mpg ~ wt", {"n_jobs": 0}, "n_jobs="),
        (random_forest, "mpg ~ wt + offset(hp)", {}, "offset"),
        (random_forest, "I(0 * mpg) ~ wt", {}, "same in every row"),
        (gbm, "mpg ~ wt", {"n_estimators": 5}, "called n_trees="),
        (gbm, "mpg ~ wt", {"learning_rate": 0.1}, "called shrinkage="),
        (gbm, "mpg ~ wt", {}, "16 of the 32 rows.*n_minobsinnode="),
        (gbm, "mpg ~ wt", {"shrinkage": 0}, "shrinkage="),
        (gbm, "mpg ~ wt", {"bag_fraction": 2}, "bag_fraction="),
        (gbm, "mpg ~ wt", {"cv_folds": 1}, "cv_folds="),
        (gbm, "mpg ~ wt", {"distribution": "bernouli"}, "Did you mean 'bernoulli'"),
        (gbm, "mpg ~ wt", {"distribution": "bernoulli"}, "measurement"),
        (gbm, "factor(cyl) ~ wt", {"distribution": "bernoulli"}, "has 3"),
        (gbm, "factor(cyl) ~ wt", {"distribution": "gaussian"}, "holds classes"),
        (gbm, "factor(cyl) ~ wt + offset(hp)", {}, "offset"),
        (gbm, "am ~ wt", {"weights": "am", "n_minobsinnode": 1}, "nothing to tell apart"),
        (bart, "factor(cyl) ~ wt", {}, "3 classes"),
        (bart, "factor(am) ~ wt", {"weights": "hp"}, "weights="),
        (bart, "mpg ~ wt", {"subset": range(10)}, "at least 11 rows"),
        (bart, "mpg ~ wt", {"ndpost": 10**7}, "at most"),
    ],
)
def test_bad_input_names_the_fix(model, formula, options, message):
    with pytest.raises(IslrError, match=message):
        model(formula, dataset("mtcars"), **options)


@every_model
def test_interactions_are_refused(model):
    with pytest.raises(FormulaError, match="interaction"):
        quick(model, "y ~ x * z", steps())


def test_more_trees_than_were_grown_are_refused():
    with pytest.raises(DataError, match="at most 60"):
        quick(gbm, "y ~ x", steps()).predict(n_trees=61)


def test_a_missing_openmp_runtime_says_how_to_install_it(monkeypatch):
    real_import = builtins.__import__

    def failing(name, *arguments, **keywords):
        if name == "lightgbm":
            raise OSError("Library not loaded: libomp.dylib")
        return real_import(name, *arguments, **keywords)

    monkeypatch.setattr(builtins, "__import__", failing)
    with pytest.raises(ImportError, match="brew install libomp"):
        quick(gbm, "y ~ x", steps())
