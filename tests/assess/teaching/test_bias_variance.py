import pickle
from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import make_smoothing_spline

import islr_py as ip
from islr_py.numerics.random import RandomStream

X = np.linspace(0, 4, 25)
TRUTH = np.sin(2 * X)


def polynomial(degree):
    basis = np.linalg.qr(np.vander(X, degree + 1))[0]
    return basis @ basis.T


def neighbours(k):
    ranks = abs(X[:, None] - X).argsort(axis=1).argsort(axis=1)
    return (ranks < k) / k


def spline(lambda_):
    unit = X / X.max()
    return np.column_stack([make_smoothing_spline(unit, y, lam=lambda_)(unit) for y in np.eye(25)])


@pytest.mark.parametrize(
    ("model", "name", "values", "hat", "rtol"),
    [
        (ip.lm, "degree", [1, 4], polynomial, 1e-8),
        (ip.knn, "k", [3, 9], neighbours, 1e-8),
        # R's smoothing spline, and so ours, takes a third as 0.333 in its penalty.
        (ip.smooth_spline, "lambda_", [1e-3, 1e-1], spline, 2e-3),
    ],
)
def test_a_linear_smoother_matches_its_hat_matrix(model, name, values, hat, rtol):
    nsim, sigma = 100, 0.4
    result = ip.bias_variance(
        "sin(2*x)", model, {name: values}, x=X, sigma=sigma, nsim=nsim, seed=1
    )
    noise = RandomStream(1).normal(nsim * len(X)).reshape(nsim, -1)
    noise = sigma * stats.zscore(noise - noise.mean(axis=0), axis=None)
    for value, row in result.table.iterrows():
        smoother = hat(value)
        bias, spread = smoother @ TRUTH - TRUTH, sigma**2 * smoother @ smoother.T / len(X)
        assert row.variance == pytest.approx((noise @ smoother.T).var(0).mean(), rtol)
        variance_error = np.sqrt(2 * np.sum(spread**2) / nsim)
        assert abs(row.variance - np.trace(spread)) < 4 * variance_error
        assert row.squared_bias == pytest.approx(np.mean(bias**2), rtol)
        assert row.test_error == pytest.approx(row.squared_bias + row.variance + sigma**2)
        residuals = (TRUTH + noise) @ (np.eye(len(X)) - smoother).T
        assert row.training_error == pytest.approx(np.mean(residuals**2), rtol)


@pytest.mark.parametrize("seed", range(1, 9))
def test_training_error_is_below_the_noise_for_a_true_model_and_below_test_error_for_any(seed):
    table = ip.bias_variance("x^2", ranges={"degree": [1, 2, 3]}, nsim=2, seed=seed).table
    assert (table.training_error < table.test_error).all()
    assert (table.training_error < table.irreducible).loc[2:].all()


@pytest.mark.parametrize(
    ("model", "is_reversed"),
    [(ip.lm, False), (ip.knn, True), (ip.smooth_spline, False), (ip.loess, True)],
)
def test_the_defaults_show_a_u_with_flexibility_to_the_right(model, is_reversed):
    result = ip.bias_variance("sin(2*x)", model, nsim=8, seed=1)
    assert result.best in result.table.index[1:-1]
    assert result.charts()[0].x.reverse is is_reversed


def test_functions_formulas_and_partial_models(tmp_path):
    options = {"ranges": {"d": [2, 5]}, "formula": "y ~ ns(x, d)", "nsim": 3}
    ip.set_seed(5)
    result = ip.bias_variance(np.sqrt, partial(ip.lm, weights="x"), **options)
    same = ip.bias_variance("sqrt(x)", partial(ip.lm, weights="x"), seed=5, **options)
    np.testing.assert_allclose(result.table, same.table)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    result.report(tmp_path / "page.html")
    assert "Squared bias" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("constant", ["3", lambda x: 3])
def test_a_constant_truth_has_unit_noise(constant):
    result = ip.bias_variance(constant, ranges={"degree": [1, 9]}, nsim=5, seed=1)
    assert (result.sigma, result.best) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"true_function": "sin(z)"}, "z"),
        ({"true_function": "1 / x", "x": [0, 1, 2]}, "not finite at x = 0"),
        ({"true_function": lambda x: x[:2]}, "one number for each"),
        ({"true_function": 3}, "R expression"),
        ({"model": "knn"}, "without quotes"),
        ({"model": ip.tree}, "ranges="),
        ({"model": ip.knn, "ranges": {"K": [1]}}, "Did you mean 'k'"),
        ({"ranges": {"degree": 3}}, "list of numbers"),
        ({"formula": "log(y) ~ poly(x, degree)"}, "plain y"),
        ({"x": 10}, "x= must be"),
        ({"sigma": 0}, "sigma="),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ip.IslrError, match=message):
        ip.bias_variance(**{"true_function": "x", **arguments})
