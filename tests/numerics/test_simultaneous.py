import numpy as np
import pytest
from scipy import stats

from islr_py.numerics.simultaneous import (
    largest_t_upper,
    studentized_range_upper,
    tukey_multiplier,
)


@pytest.mark.parametrize("df", [1, 2, 7, 50, 10_000, 1e7, np.inf])
def test_the_range_of_two_means_is_t_far_into_the_tail(df):
    t = np.array([1e-9, 0.01, 1, 3, 10, 30])
    ours = studentized_range_upper(np.sqrt(2) * t, 2, df)
    np.testing.assert_allclose(ours, 2 * stats.t.sf(t, df), rtol=1e-9)


@pytest.mark.parametrize(("means", "df"), [(3, 1), (5, 4), (12, 60), (100, 20), (600, 3000)])
def test_the_range_agrees_with_scipy_where_that_is_accurate(means, df):
    q = np.array([2.0, 5.0, 7.5])
    expected = stats.studentized_range.sf(q, means, df)
    np.testing.assert_allclose(studentized_range_upper(q, means, df), expected, atol=1e-9)


def test_the_far_tail_meets_bonferroni_bound():
    ours = studentized_range_upper(np.array([25 * np.sqrt(2)]), 6, np.inf)
    np.testing.assert_allclose(ours, 15 * 2 * stats.norm.sf(25), rtol=1e-9)


def test_the_ends_of_the_range():
    ours = studentized_range_upper(np.array([0, np.inf, np.nan]), 4, 10)
    np.testing.assert_array_equal(ours, [1, 0, np.nan])


def test_the_multiplier_has_the_level_asked_for():
    q = np.sqrt(2) * tukey_multiplier(0.9, 3, 26)
    assert stats.studentized_range.cdf(q, 3, 26) == pytest.approx(0.9, abs=1e-10)


@pytest.mark.parametrize("means", [3, 5, 10])
def test_the_largest_t_of_all_pairs_is_the_range(means):
    first, second = np.triu_indices(means, 1)
    pairs = (np.eye(means)[first] - np.eye(means)[second]) / np.sqrt(2)
    t = np.array([1.0, 2, 3, 4])
    expected = studentized_range_upper(np.sqrt(2) * t, means, 20)
    np.testing.assert_allclose(largest_t_upper(pairs @ pairs.T, 20)(t), expected, atol=3e-4)
