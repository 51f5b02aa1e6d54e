"""The search for separation against one plain linear programme over all the rows."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit

from islr_py.numerics.families import family_named
from islr_py.numerics.irls import Problem, irls
from islr_py.numerics.separation import find_separation


def separated_rows(x, sides):
    """Maximise the sum of t, with t <= side * x.d and 0 <= t <= 1: t is 1 where a row can move."""
    n, p = x.shape
    limits = [(None, None)] * p + [(0, 1)] * n
    rows = np.column_stack([-x * sides[:, None], np.eye(n)])
    return linprog(np.r_[np.zeros(p), -np.ones(n)], rows, np.zeros(n), bounds=limits).x[p:] > 0.5


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_small_samples_with_and_without_a_fit(link):
    generator, kinds = np.random.default_rng(1), set()
    for n in [12, 20, 40] * 6:
        rare = np.arange(n) < 3
        x = np.column_stack([np.ones(n), generator.normal(size=n), np.arange(n) % 4, rare])
        y = (generator.random(n) < expit(3 * x[:, 1] + x[:, 2] - 1.5)).astype(float)
        problem = Problem(x, y, np.ones(n), family_named("binomial", link), intercept=True)
        fit, expected = irls(problem), separated_rows(x, 2 * y - 1)
        residuals, weights = problem.working(fit.predictor, fit.mean)
        assert not (fit.has_settled and expected.any())
        for hints in ((), (weights, residuals)):
            found = find_separation(x, 2 * y - 1, *hints)
            assert (np.zeros(n, bool) if found is None else found.rows).tolist() == list(expected)
        kinds.add((expected.any(), expected.all()))
    assert len(kinds) == 3


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1.7e9, 60), (0, 1e-12), (0, 1e12)])
def test_one_swapped_pair_among_many_rows_is_overlap(origin, unit):
    x = np.column_stack([np.ones(5000), origin + unit * np.arange(5000)])
    sides = np.where(np.arange(5000) < 1234, -1.0, 1.0)
    found = find_separation(x, sides)
    assert found.is_complete
    assert (found.is_unbounded(1, 1), found.is_unbounded(1, -1)) == (True, False)
    sides[[1233, 1234]] = 1, -1
    assert find_separation(x, sides) is None


def test_rows_without_a_side_pin_a_direction_and_rows_without_weight_do_not():
    x, sides = np.array([[1.0, 0], [1, 1], [1, 1]]), np.array([0.0, -1, 0])
    assert find_separation(x, sides) is None
    found = find_separation(x, sides, np.array([1.0, 1, 0]))
    assert found.rows.tolist() == [False, True, False]
    assert found.undetermined.tolist() == [False, True]
