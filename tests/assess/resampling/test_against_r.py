"""cv_glm, boot and tune give R's numbers, and leave the random stream where R leaves it."""

import warnings

import numpy as np
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("resampling")
COSTS = {
    None: None,
    "mistakes": lambda y, p: np.mean(np.abs(y - p) > 0.5),
    "absolute": lambda y, p: np.mean(np.abs(y - p)),
}


def formula_of(case):
    return case["formula"]


def assert_stream_is_rs(case):
    assert_matches(islr.runif(1), [case["following"]])


@pytest.mark.filterwarnings("ignore:K has been set", "ignore:Overdispersion")
@pytest.mark.parametrize("case", R["cv_glm"], ids=formula_of)
def test_cv_glm(case):
    data = dataset(case["data"])
    fit = islr.glm(case["formula"], data, case["family"], weights=case["weights"])
    islr.set_seed(17)
    result = islr.cv_glm(data, fit, COSTS[case["cost"]], case["K"])
    assert case["used"] == result.K
    assert_matches(result.delta, case["delta"])
    assert_stream_is_rs(case)


def test_the_labs_loop_of_cv_glm_after_one_seed():
    auto = dataset("Auto")
    islr.set_seed(17)
    fits = [islr.lm(f"mpg ~ poly(horsepower, {d})", auto) for d in range(1, 11)]
    assert_matches([islr.cv_glm(auto, fit, K=10).delta[0] for fit in fits], R["lab_loop"])


def assert_bootstrap(result, case, rtol=1e-8):
    assert_stream_is_rs(case)
    for name in ("t0", "t", "se", "bias"):
        assert_matches(getattr(result, name), case[name], rtol)
    for at, level in enumerate(case["levels"]):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A limit is the most extreme")
            limits = islr.boot_ci(result, level)
        assert_matches(limits, np.concatenate([by_level[at] for by_level in case["limits"]]), rtol)


def alpha(data, index):
    (xx, xy), (_, yy) = np.cov(data.to_numpy()[index].T)
    return (yy - xy) / (xx + yy - 2 * xy)


def test_two_bootstraps_in_a_row():
    islr.set_seed(7)
    for case in R["portfolio"]:
        result = islr.boot(dataset("Portfolio"), alpha, 1000)
        assert_bootstrap(result, case)
        assert lines(result)[-3:] == lines(case["text"])


def test_bootstrap_of_a_skewed_vector():
    islr.set_seed(2)
    values = dataset("cpus")["perf"].to_numpy()
    result = islr.boot(values, lambda x, i: [x[i].mean(), np.median(x[i]), x[i].std(ddof=1)], 999)
    assert_bootstrap(result, R["skewed"])
    assert lines(result)[-5:] == lines(R["skewed"]["text"])


@pytest.mark.parametrize("case", R["boot_fit"], ids=formula_of)
def test_bootstrap_of_a_fit(case):
    data, family = dataset(case["data"]), case["family"]
    if family:
        fit = islr.glm(case["formula"], data, family, epsilon=1e-12)
    else:
        fit = islr.lm(case["formula"], data, weights=case["weights"])
    islr.set_seed(1)
    assert_bootstrap(islr.boot(fit, R=case["R"]), case, 1e-6 if family else 1e-8)


@pytest.mark.parametrize("case", R["tune_folds"], ids=lambda case: f"{case['n']}/{case['cross']}")
def test_tune_draws_e1071s_folds(case):
    islr.set_seed(3)
    cars = dataset("cars").iloc[: case["n"]]
    result = islr.tune(islr.lm, "dist ~ speed", cars, cross=case["cross"])
    assert result.folds.tolist() == case["fold"]
    assert lines(result)[0].split(": ")[1] == lines(case["text"])[0].split(": ")[1]
    assert_stream_is_rs(case)


def test_the_svm_lab_prints_as_e1071_does():
    islr.set_seed(1)
    y = np.repeat([-1, 1], 10)
    x = np.reshape(islr.rnorm(40), (2, 20)) + (y == 1)
    islr.set_seed(1)
    costs = {"cost": [0.001, 0.01, 0.1, 1, 5, 10, 100]}
    data = {"a": x[0], "b": x[1], "y": y}
    result = islr.tune(islr.svm, "factor(y) ~ a + b", data, costs, kernel="linear")
    assert lines(result) == lines(R["svm_lab"]["text"])
    assert lines(result.summary()) == lines(R["svm_lab"]["summary"])
    assert_stream_is_rs(R["svm_lab"])


@pytest.mark.parametrize("case", R["tune"], ids=formula_of)
def test_tune(case):
    islr.set_seed(1)
    data, fixed = dataset(case["data"]), case["fixed"] or {}
    result = islr.tune(
        islr.svm, case["formula"], data, case["ranges"], cross=case["cross"], **fixed
    )
    # Support-vector regression agrees only to libsvm's stopping tolerance.
    rtol = 1e-8 if result.best_model.classes else 1e-3
    assert_matches(result.performances["error"], case["error"], rtol)
    assert_matches(result.performances["dispersion"], case["dispersion"], rtol)
    assert_stream_is_rs(case)
