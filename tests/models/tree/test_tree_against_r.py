"""Trees, pruning and cross-validation against R's package tree."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("trees")
CASES = [name for name, case in R.items() if "formula" in case]
PRUNINGS = [(name, method) for name in CASES for method in R[name].get("pruning", {})]


@cache
def complete(name):
    return dataset(name).dropna()


@cache
def fit_of(name):
    case = R[name]
    return islr.tree(case["formula"], complete(case["data"]), **dict(case["options"]))


def after_call(summary):
    """R wraps a long call, and names the data as the script did."""
    text = lines(summary)
    start = next(k for k, line in enumerate(text) if line.startswith(("Variables", "Number")))
    return [text[0], *text[start:]]


def assert_same_steps(sequence, expected):
    assert sequence.size.tolist() == expected["size"]
    assert_matches(sequence.dev, expected["dev"])
    assert_matches(sequence.k[1:], expected["k"], atol=1e-10)


@pytest.mark.parametrize("name", CASES)
def test_the_tree_prints_and_predicts_as_in_r(name):
    fit = fit_of(name)
    assert lines(fit) == lines(R[name]["print"])
    assert after_call(islr.summary(fit)) == after_call(R[name]["summary"])
    assert_matches(fit.predict(complete(R[name]["data"]), type="vector"), R[name]["predict"])


@pytest.mark.parametrize(("name", "method"), PRUNINGS)
def test_pruning_agrees_with_r(name, method):
    fit, expected = fit_of(name), R[name]["pruning"][method]
    assert_same_steps(islr.prune_tree(fit, method=method), expected["sequence"])
    assert_same_steps(fit.prune_tree(k=[0, 2, 10, 50], method=method), expected["at_k"])
    assert lines(fit.prune_tree(best=4, method=method)) == lines(expected["best_4"])
    if "newdata" in expected:
        new = complete(R[name]["data"]).iloc[::3]
        assert_same_steps(fit.prune_tree(newdata=new, method=method), expected["newdata"])


@pytest.mark.parametrize(
    ("name", "method"), [(n, m) for n, m in PRUNINGS if "cv" in R[n]["pruning"][m]]
)
def test_cross_validation_has_rs_draws_and_numbers(name, method):
    islr.set_seed(7)
    assert_same_steps(islr.cv_tree(fit_of(name), method=method), R[name]["pruning"][method]["cv"])


def test_a_level_that_never_reached_a_node_stops_there():
    data = pd.DataFrame(R["absent_level"]["training"])
    predicted = islr.tree("y ~ x + g", data).predict(data.assign(x=0))
    assert_matches(predicted, R["absent_level"]["predict"])


@pytest.mark.parametrize("formula", R["repeated"])
def test_a_weight_counts_as_repeated_rows(formula):
    fit = islr.tree(formula, dataset("Carseats"), weights=np.arange(1, 401) % 3 + 1)
    assert lines(fit) == lines(R["repeated"][formula])


def test_fractional_weights_print_as_in_r():
    fit = islr.tree("Sat ~ Infl + Type + Cont", dataset("housing"), weights="Freq/7", mindev=0.002)
    assert lines(fit) == lines(R["fractional"]["print"])
    assert after_call(fit.summary()) == after_call(R["fractional"]["summary"])


def test_the_books_answers():
    carseats = dataset("Carseats")
    summary = islr.tree("High ~ . - Sales", carseats.assign(High=carseats.Sales > 8)).summary()
    assert (summary.size, round(summary.dev, 1), summary.misclass) == (27, 170.7, (36, 400))
    rules = fit_of("hitters").prune_tree(best=3).rules()
    assert dict(zip(rules.rule, rules.yval.round(3), strict=True)) == {
        "Years < 4.5": 5.107,
        "Years ≥ 4.5 and Hits < 117.5": 5.998,
        "Years ≥ 4.5 and Hits ≥ 117.5": 6.740,
    }
