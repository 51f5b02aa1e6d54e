"""Risk sums, the partial likelihood and concordance, against sums over every pair."""

import numpy as np
import pytest
from scipy.stats import kendalltau

from islr_py.numerics.concordance import count_pairs
from islr_py.numerics.partial_likelihood import PartialLikelihood


@pytest.fixture(params=range(12))
def rows(request):
    """Observed columns, weights, and whether row j is at risk at row i's stop."""
    rng, n = np.random.default_rng(request.param), [3, 40, 150][request.param % 3]
    stop = rng.integers(1, [8, 200][request.param % 2], n).astype(float)
    start = np.floor(stop * rng.random(n)) if request.param > 3 else np.full(n, -1.0)
    event, strata = rng.random(n) < 0.7, rng.integers(0, 1 + request.param % 4, n)
    at_risk = (start < stop[:, None]) & (stop[:, None] <= stop) & (strata[:, None] == strata)
    return np.column_stack([start, stop, event, strata]), rng.random(n) + 0.5, at_risk


def test_risk_sums_keep_their_digits_beside_huge_risks(rows):
    observed, weights, at_risk = rows
    sets = PartialLikelihood.of(observed, weights).sets
    values = np.exp(200 * weights)
    np.testing.assert_allclose(
        sets.at_risk(values)[sets.slot], at_risk[sets.events] @ values, 1e-13
    )
    values = values[sets.events]
    sums = sets.while_at_risk(sets.by_slot(values))
    np.testing.assert_allclose(sums, values @ at_risk[sets.events], 1e-13)


def test_the_derivatives_are_those_of_the_value(rows):
    observed, weights, _ = rows
    likelihood = PartialLikelihood.of(observed, weights)
    eta, x = np.random.default_rng(1).normal(size=(2, len(weights)))
    low, middle, high = (likelihood.at(1000 + eta + step * x) for step in (-1e-4, 0, 1e-4))
    assert middle.gradient @ x == pytest.approx((high.value - low.value) / 2e-4, abs=1e-6)
    curvature = (low.gradient - high.gradient) @ x / 2e-4
    assert middle.information(x[:, None])[0, 0] == pytest.approx(curvature, abs=1e-6)


def test_without_censoring_many_rows_give_kendalls_tau():
    time, noise = np.random.default_rng(1).random((2, 40_000))
    observed = np.column_stack(np.broadcast_arrays(-1, time, 1, 0))
    found = count_pairs(observed, noise - time, np.ones(len(time)))
    assert 2 * found.value - 1 == pytest.approx(kendalltau(time, time - noise).statistic, 1e-12)


def test_pairs_are_counted(rows):
    observed, weights, at_risk = rows
    _, stop, event, _ = observed.T
    scores = np.random.default_rng(2).integers(0, 9, len(stop)).astype(float)
    pairs = at_risk * np.outer(weights * event, weights) * (1 - np.eye(len(stop)))
    is_tied, gap = (stop[:, None] == stop) & (event == 1), scores[:, None] - scores
    kinds = [~is_tied & (gap > 0), ~is_tied & (gap < 0), ~is_tied & (gap == 0)]
    kinds += [is_tied * (gap != 0) / 2, is_tied * (gap == 0) / 2]
    found = count_pairs(observed, scores, weights).counts.sum(axis=0)
    np.testing.assert_allclose(found, [(pairs * kind).sum() for kind in kinds], atol=1e-9)
