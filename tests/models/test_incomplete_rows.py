"""gbm and naive_bayes keep rows with a missing predictor, and gbm counts rows, not weights."""

import pickle

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from tests.support import assert_matches, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

R = r_results("incomplete")


def table(name):
    return pd.DataFrame(R[name])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("response", ["y", "z"])
@pytest.mark.parametrize("rows", ["whole", "holed"])
def test_gbm_agrees_with_r(rows, response, weighted):
    expected = R[f"gbm {rows} {response} {str(weighted).upper()}"]
    options = {"n_trees": 15, "interaction_depth": 3, "bag_fraction": 1}
    weights = "w" if weighted else None
    fit = islr.gbm(f"{response} ~ a + b + g", table(rows), weights=weights, **options)
    assert fit.nobs() == 160
    assert_matches(fit.train_error, expected["error"], rtol=1e-6)
    assert_matches(fit.importance()["rel.inf"][["a", "b", "g"]], expected["influence"], rtol=1e-5)
    links = fit.predict(table("holed"), type="link")
    # LightGBM may put a threshold elsewhere in the gap between a node's training rows.
    same = slice(None) if weighted or rows == "holed" else table("holed").a.isna()
    assert_matches(links[same], np.array(expected["link"])[same], atol=1e-6)


@pytest.mark.parametrize(("case", "weights"), [("unweighted", None), ("weighted", "w")])
def test_multinomial_gbm_agrees_with_r(case, weights):
    results = r_results("incomplete_multinomial")
    data, expected = pd.DataFrame(results["data"]), results[case]
    options = {"n_trees": 15, "interaction_depth": 3, "bag_fraction": 1}
    fit = islr.gbm("k ~ a + b + g", data, weights=weights, **options)
    assert_matches(fit.predict(data, type="link").to_numpy(), expected["link"], atol=1e-10)
    assert_matches(fit.importance()["rel.inf"][["a", "b", "g"]], expected["influence"])
    # R measures a multinomial's deviance before each tree, not after it.
    assert_matches(fit.train_error.iloc[:-1], expected["error"][1:])


@pytest.mark.parametrize("laplace", [0, 1])
@pytest.mark.parametrize("rows", ["whole", "holed"])
def test_naive_bayes_agrees_with_r(rows, laplace):
    fit = islr.naive_bayes("factor(z) ~ a + b + g", table(rows), laplace=laplace)
    assert_matches(
        fit.predict(table("holed"), type="prob").iloc[:, 1], R[f"bayes {rows} {laplace}"]
    )


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_light_levels_stay_apart(scale):
    data = pd.DataFrame({"g": np.repeat(list("abcd"), 30), "y": np.repeat([0.0, 10, 4, 6], 30)})
    weights = scale * np.repeat([1e-3, 1e-3, 1, 1], 30)
    fit = islr.gbm("y ~ g", data, weights=weights, interaction_depth=3, shrinkage=1, bag_fraction=1)
    assert_matches(fit.predict({"g": list("abcd")}), [0, 10, 4, 6], atol=1e-9)


@pytest.mark.parametrize("model", [islr.gbm, islr.naive_bayes])
def test_bad_values_are_not_taken_for_missing_ones(model):
    data = table("holed")
    with pytest.raises(islr.DataError, match="log"):
        model("z ~ log(a) + b", data)
    with pytest.raises(islr.DataError, match="infinite"):
        model("z ~ a + b", data.assign(b=data.b.mask(data.a.isna(), np.inf)))
    with pytest.raises(islr.DataError, match="b is missing in every row"):
        model("z ~ a + b", data.assign(b=np.nan))
    predicted = model("z ~ log(b)", data).predict({"b": [-1, np.inf, np.nan]})
    assert predicted.isna().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("model", "response", "options"),
    [
        (islr.gbm, "y", {"n_trees": 8, "cv_folds": 3}),
        (islr.gbm, "z", {"n_trees": 8}),
        (islr.gbm, "cut(y, c(-Inf, 1, 3, Inf))", {"n_trees": 4}),
        (islr.naive_bayes, "z", {}),
    ],
)
def test_assessments_use_the_incomplete_rows(model, response, options, tmp_path):
    islr.set_seed(1)
    data = table("holed")
    data["flag"] = (data.b > 0.3).astype("boolean").mask(data.a > 1)
    fit = model(f"{response} ~ a + b + g + flag", data, **options)
    assert islr.augment(fit)[".fitted"].notna().sum() == 160
    assert pickle.loads(pickle.dumps(fit)).predict(data).equals(fit.fitted())
    assert fit.model_matrix()["gb"].isna().equals(data.g.isna())
    assert_matches(fit.vif(), islr.lm("y ~ a + b + g + flag", data).vif())
    for name in ("a", "g", "flag", ["a", "b"]):
        assert islr.partial_dependence(fit, name, points=3).table.notna().all(axis=None)
    grid = {"laplace": [0, 1]} if model is islr.naive_bayes else {"shrinkage": [0.1, 0.2]}
    results = [
        islr.cv(fit, k=3),
        islr.tune(model, fit.formula, data, grid, cross=2, **options),
        islr.compare(fit, fit.update(". ~ . - a"), k=2),
        islr.check(fit),
        islr.test_error(fit, data),
        *([islr.confusion(fit)] if fit.classes else []),
    ]
    assert not any("nan" in str(result).lower().split() for result in results)
    assert fit.charts("effects")
    if response == "y" or model is islr.naive_bayes:
        islr.report(fit, tmp_path / "fit.html")
        assert "nan" not in (tmp_path / "fit.html").read_text(encoding="utf-8").lower().split()


def test_searches_and_cross_validation_count_the_rows_dropped():
    data = table("whole")
    data["noise"] = np.where(np.arange(160) < 4, np.nan, np.arange(160) % 2)
    fit = islr.lm("y ~ a + noise", data)
    chosen = islr.step(fit, k=10, trace=False)
    assert chosen.formula == "y ~ a"
    tuned = islr.tune(islr.knn, fit.formula, data, {"k": [1, 3]}, cross=2, seed=1)
    for result in (chosen, tuned, islr.cv(fit, k=2, seed=1)):
        printed = " ".join(str(islr.summary(result)).split())
        assert "(4 observations deleted due to missingness)" in printed
