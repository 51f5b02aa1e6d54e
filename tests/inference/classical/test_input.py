"""The forms that the data may take, and what is said of bad input."""

import pickle

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from tests.inference.classical.examples import CALLS, NAMES, run

DATA = NAMES["data"]
MORE = {
    "pd": pd,
    "np": np,
    "doses": {dose: rows.len for dose, rows in DATA.groupby("dose")},
    "cells": DATA.groupby(["supp", "long"], observed=True).size().reset_index(name="n"),
}


@pytest.mark.parametrize(
    "calls",
    [
        [
            'oneway_test("len ~ dose", data=data)',
            "oneway_test(data.len, data.dose)",
            "oneway_test(data.len, data.dose[::-1])",
            "oneway_test(doses)",
            "oneway_test(pd.DataFrame(doses))",
            "oneway_test([list(each) for each in doses.values()])",
        ],
        [
            'chisq_test("~ supp + long", data)',
            'chisq_test("n ~ supp + long", cells)',
            "chisq_test(data.supp, data.long)",
            "chisq_test(table(data.supp, data.long))",
            "chisq_test(pd.crosstab(data.supp, data.long))",
            "chisq_test(np.array([[12, 18], [20, 10]]))",
            'prop_test("long ~ supp", data)',
            "prop_test([18, 10], [30, 30])",
        ],
        [
            'binom_test("~ long", data, p=0.3)',
            "binom_test(data.long, p=0.3)",
            "binom_test(28, 60, 0.3)",
            "binom_test([28, 32], p=0.3)",
        ],
        [
            'chisq_test(data.long, p={"TRUE": 0.3, "FALSE": 0.7})',
            "chisq_test(table(data.long), p={True: 0.3, False: 0.7})",
            "chisq_test([32, 28], p=[0.7, 0.3])",
            'chisq_test("n ~ a", {"a": ["u", "v"], "n": [32, 28]}, p=[0.7, 0.3])',
        ],
        [
            'mcnemar_test(list("aabbbb"), list("aaaaaa"))',
            'mcnemar_test(pd.DataFrame([[0, 2], [0, 4]], ["a", "b"], ["b", "a"]))',
            "mcnemar_test([[2, 0], [4, 0]])",
        ],
        [
            "t_test(data.len[:30].to_numpy(), data.len[30:].to_numpy(), paired=True)",
            "t_test(data.len[:30], data.len[30:], paired=True)",
        ],
        [
            "binom_test(4, 4, 0.3)",
            "binom_test([True] * 4, p=0.3)",
            "binom_test([False] * 4, p=0.7)",
        ],
        ["levene_test(doses, center='mean')", "levene_test(doses, center=mean)"],
        [f"permutation_test(x[:5], y[:5], statistic={f})" for f in ("'median'", "np.median")],
        ["shapiro_test(x)", "shapiro_test(x * 1e-25)", "shapiro_test([*x, None])"],
    ],
)
def test_every_form_of_the_same_data_gives_the_same_p_value(calls):
    first, *others = (run(call, **MORE).p_value for call in calls)
    assert others == pytest.approx([first] * len(others), rel=1e-10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("t_test([1])", "at least 2 values, but x has 1"),
        ("t_test([], [1, 2])", "x has 0"),
        ("t_test([1, None, None])", "once missing values are left out"),
        ("t_test([0.3, 0.1 + 0.2, 0.3])", "x is constant"),
        ("t_test(x, x + 0.1, paired=True)", "every pair has the same difference"),
        ("t_test(x, y[1:], paired=True)", "x has 24 values and y has 23"),
        ('t_test("len ~ dose", data)', "two groups, but dose has 3.*oneway_test"),
        ('t_test("len ~ supp", data, paired=True)', r"Pair\(before, after\)"),
        ('t_test("supp ~ len", data)', "supp must be numbers"),
        ('t_test("len ~ supp + dose", data)', "takes a formula such as"),
        ('t_test("len ~ sup", data)', "Did you mean 'supp'"),
        ('t_test("len ~ supp")', "needs its data"),
        ("t_test(data.len, data.supp)", "y ~ group"),
        ("t_test(x, subset=x > 0)", "go with a formula"),
        ("t_test([1, 2, np.inf])", "infinite"),
        ("t_test(x, conf_level=95)", "between 0 and 1"),
        ('t_test(x, alternative="two-sided")', "Did you mean 'two.sided'"),
        ('t_test(x, y, paired="FALSE")', "True or False"),
        ("var_test(x, [2, 2])", "y is constant"),
        ("wilcox_test([2, 2], [2, 2])", "all the values are tied"),
        ("cor_test(x, y[1:])", "24 values and y has 23"),
        ("cor_test([1, 2], [1, 3])", "at least 3 complete pairs"),
        ("shapiro_test(np.arange(5001))", "at most 5,000"),
        ("ks_test(x, np.sqrt)", "distribution function"),
        ('oneway_test("len ~ dose", data, subset="dose == 1")', "only '1'"),
        ("oneway_test([[1, 1], [2, 3]])", "the group '1' is constant"),
        ("levene_test([[1, 2], [3, 5]])", "equally far"),
        ("chisq_test([[3, -1], [2, 2]])", "negative count"),
        ("chisq_test([[0.3, 0.2], [0.1, 0.4]])", "whole counts, but holds 0.3"),
        ("chisq_test([[3, None], [2, 2]])", "missing"),
        ("chisq_test([[3, 1], [2]])", "rows of equal length"),
        ("chisq_test([[3, 0], [2, 0]])", "no cases in the column '2'"),
        ("chisq_test([3, 4], p=[0.5, 0.6])", "adds up to 1.1"),
        ("chisq_test([3, 4], [0.4, 0.6])", "Pass them as p="),
        ("chisq_test(pd.crosstab(data.supp, data.long, margins=True))", "includes its totals"),
        ('chisq_test("~ supp + long", data, subset="long")', "is 2 by 1"),
        ("fisher_test(np.full((6, 6), 300) + np.eye(6))", "simulate_p_value=True"),
        ('fisher_test("long ~ dose", data, alternative="less")', "2 by 2"),
        ("mcnemar_test([[3, 0], [0, 4]])", "agree in every pair"),
        ("prop_test(12, 10)", "cannot be above n"),
        ("prop_test(0.4, 10)", "whole counts"),
        ("prop_test(4, 10, p=1.5)", "between 0 and 1"),
        ('prop_test("dose ~ supp", data)', "two outcomes"),
        ('prop_test("long ~ supp", data, subset="long")', "every trial has the same outcome"),
        ("t_test(x, 5)", "mu=5"),
        ("t_test(v for v in x)", "must be a vector"),
        ("t_test(data.len[:30], data.len[1:31], paired=True)", "different index labels"),
        ("kruskal_test(x, y)", "looks like a second sample"),
        ("chisq_test([10, 20, 30], [15, 15, 30])", "observed and expected"),
        ("chisq_test(pd.Series(list('abb')).value_counts(), p=[0.3, 0.7])", "sorted by its counts"),
        ("binom_test(pd.Series(list('abb')).value_counts())", "only because it is commoner"),
        ("permutation_test(x, y, statistic=np.std)", "lambda a, b"),
        ("binom_test(4, 10, p=-0.1)", "at least 0"),
        ("binom_test(4)", "number of trials"),
        ("permutation_test(x, y, statistic=lambda a, b: a)", "one finite number"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(islr.IslrError, match=message):
        run(call, **MORE)


def test_small_expected_counts_warn_and_name_the_exact_test():
    with pytest.warns(islr.IslrWarning, match="approximation may be incorrect.* 2,.*fisher_test"):
        islr.chisq_test([[3, 1], [1, 3]])
    with pytest.warns(islr.IslrWarning, match="binom_test"):
        islr.prop_test(1, 8)


def test_confint_gives_the_tests_own_interval():
    test = run("t_test(x, conf_level=0.9)")
    assert tuple(islr.confint(test).iloc[0]) == test.conf_int
    with pytest.raises(islr.IslrError, match="effect_size"):
        islr.confint(run("shapiro_test(x)"))


def test_a_result_keeps_a_copy_of_its_data():
    x = NAMES["x"].copy()
    test = islr.t_test(x)
    before = str(test.explain())
    x[0] = 1000
    test.given.x[1] = 1000
    assert str(test.explain()) == before
    assert test.given.x.max() < 1000


@pytest.mark.parametrize("call", CALLS)
def test_a_result_survives_a_pickle(call):
    test = run(call)
    assert str(pickle.loads(pickle.dumps(test)).summary()) == str(test.summary())


def test_extreme_roots_are_not_left_to_rs_tolerance():
    from scipy.stats.contingency import odds_ratio

    table = [[900, 2], [3, 800]]
    exact, test = odds_ratio(table), islr.fisher_test(table)
    expected = [exact.statistic, *exact.confidence_interval()]
    assert [test.estimate, *test.conf_int] == pytest.approx(expected, rel=0.05)
    usual, tiny = (
        islr.wilcox_test(NAMES["x"] * unit, exact=False, conf_int=True) for unit in (1, 1e-8)
    )
    assert np.array(tiny.conf_int) * 1e8 == pytest.approx(usual.conf_int, rel=1e-3)


@pytest.mark.parametrize("alternative", ["two.sided", "less", "greater"])
def test_permuting_ranks_is_wilcoxons_exact_test(alternative):
    x, y, signed = [1, 2, 5, 7], [3, 4, 6, 8, 9, 10], [-1, 2, 3, -4, 5, 6, 7]
    for samples in ([x, y], [signed]):
        exact = islr.wilcox_test(*samples, alternative=alternative).p_value
        found = islr.permutation_test(*samples, alternative=alternative)
        assert (found.method, found.p_value) == ("Exact permutation test", pytest.approx(exact))
    exact = islr.wilcox_test(x, y, alternative).p_value
    own = islr.permutation_test(x, y, alternative, statistic=lambda a, b: a.sum() / b.sum())
    assert own.p_value == pytest.approx(exact)


def test_random_permutations_follow_the_seed_and_approach_the_exact_p_value():
    x, y = np.arange(0, 30, 2.0), np.arange(1, 30, 2.0)
    x[:3], y[-3:] = y[-3:], x[:3].copy()
    islr.set_seed(3)
    found = islr.permutation_test(x, y).p_value
    assert found == islr.permutation_test(x, y, seed=3).p_value
    assert found == pytest.approx(islr.wilcox_test(x, y).p_value, abs=0.005)
