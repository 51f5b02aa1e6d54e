"""The S-estimate on data whose bad rows are known. tests/models/rlm compares it with MASS."""

import numpy as np
import pytest

from islr_py.numerics.robust_regression import high_breakdown_fit, m_steps


def planted(n, p, share, dummies=0):
    """y = Σx + noise, except in a first cluster of rows, far out in x and low in y."""
    random = np.random.default_rng(n + p)
    x = np.column_stack([np.ones(n), random.normal(size=(n, p - 1))])
    odds = 1 / np.arange(1, dummies + 2) ** 2
    levels = random.choice(dummies + 1, n, p=odds / odds.sum())
    x = np.column_stack([x, np.eye(dummies + 1)[levels, 1:]])
    y, bad = x.sum(axis=1) + random.normal(size=n), int(share * n)
    x[:bad, 1] += 10
    y[:bad] = random.normal(-25, size=bad)
    return x, y, bad


@pytest.mark.parametrize("share", [0.2, 0.35])
@pytest.mark.parametrize(("n", "p", "dummies"), [(60, 3, 0), (400, 4, 8), (3000, 20, 0)])
def test_finds_a_cluster_of_bad_leverage_points(n, p, dummies, share):
    x, y, bad = planted(n, p, share, dummies)
    fit = m_steps(x, y, high_breakdown_fit(x, y))
    assert not fit.weights[:bad].any()
    assert fit.weights[bad:].min() > 0
    clean = np.linalg.lstsq(x[bad:], y[bad:])[0]
    np.testing.assert_allclose(fit.coefficients[:p], clean[:p], atol=0.05)


def test_scale_solves_its_equation_in_any_order_of_rows():
    x, y, _ = planted(700, 4, 0.2, 5)
    fit, backwards = high_breakdown_fit(x, y), high_breakdown_fit(x[::-1], y[::-1])
    np.testing.assert_array_equal(fit.residuals, backwards.residuals[::-1])
    rho = 1 - (1 - np.minimum((fit.residuals / fit.scale / 1.548) ** 2, 1)) ** 3
    assert rho.sum() == pytest.approx((700 - 9) / 2)


def test_an_exact_fit_has_no_scale_and_aliased_columns_no_coefficient():
    t = np.arange(20.0)
    fit = high_breakdown_fit(np.column_stack([np.ones(20), t, 2 * t]), 2 + 0.3 * t + 5 * (t > 13))
    assert fit.scale == 0
    np.testing.assert_allclose(fit.coefficients, [2, 0.3, np.nan])
    np.testing.assert_array_equal(fit.weights, t <= 13)
