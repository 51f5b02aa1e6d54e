"""Hard least-squares problems, against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import islr_py as islr
from islr_py.numerics.durbin_watson import exact_tails
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.threads import one_blas_thread
from tests.support import dataset

exact = np.vectorize(Fraction, otypes=[object])


def exact_inverse(matrix):
    size = len(matrix)
    work = np.hstack([matrix, exact(np.eye(size))])
    for k in range(size):
        work[k] /= work[k, k]
        for row in set(range(size)) - {k}:
            work[row] -= work[row, k] * work[k]
    return work[:, size:]


def correct_digits(actual, expected):
    errors = np.abs(np.asarray(actual) / np.asarray(expected, dtype=float) - 1)
    return -np.log10(errors.max() + 1e-17)


@pytest.mark.filterwarnings("ignore:Earlier columns almost exactly determine")
def test_a_raw_polynomial_of_degree_ten_keeps_seven_digits():
    x = np.linspace(-8.8, -3.1, 82)
    y = 0.85 + 0.08 * np.tanh(2 * (x + 6.2)) + 0.003 * np.sin(40 * x)
    powers = np.column_stack([exact(x) ** k for k in range(11)])
    expected = exact_inverse(powers.T @ powers) @ (powers.T @ exact(y))
    fit = islr.lm("y ~ poly(x, 10, raw = TRUE)", {"x": x, "y": y})
    assert correct_digits(islr.coef(fit), expected) > 7


def test_an_ill_conditioned_fit_with_large_residuals_is_refined():
    """Like NIST's Wampler5, on which QR alone keeps about six digits."""
    x, weights = np.arange(21.0), np.arange(21) % 3 + 1
    powers = exact(np.vander(x, 6, increasing=True))
    projector = exact_inverse(powers.T * weights @ powers) @ powers.T * weights
    noise = exact(np.random.default_rng(7).normal(size=21) * 2e7)
    y = (powers.sum(axis=1) + noise - powers @ (projector @ noise)).astype(float)
    fit = islr.lm("y ~ poly(x, 5, raw = TRUE)", {"x": x, "y": y}, weights=weights)
    has_extended_precision = np.finfo(np.longdouble).eps < 1e-18
    assert correct_digits(fit.coef(), projector @ exact(y)) > (8 if has_extended_precision else 5)


def test_longleys_estimates_and_robust_errors():
    data = dataset("longley")
    x, y = exact(islr.model_matrix("Employed ~ .", data).to_numpy()), exact(data.Employed)
    projector = exact_inverse(x.T @ x) @ x.T
    residuals = y - x @ (projector @ y)
    fit = islr.lm("Employed ~ .", data)
    assert correct_digits(islr.coef(fit), projector @ y) > 12
    assert correct_digits(np.diag(islr.vcov(fit, "HC0")), projector**2 @ residuals**2) > 11


def test_timestamps_are_not_aliased_but_their_difference_is():
    seconds = 1.7e9 + np.arange(60.0)
    assert islr.coef(islr.lm("y ~ t", {"t": seconds, "y": np.sin(seconds) + seconds})).notna().all()
    start = seconds + 0.1
    took = np.cos(seconds) + 2
    data = {"start": start, "end": start + took, "took": took, "y": np.sin(seconds)}
    with pytest.warns(islr.IslrWarning, match="'took' is an exact combination of"):
        assert islr.coef(islr.lm("y ~ start + end + took", data)).isna().tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("scale", [1e-100, 1e-12, 1e12, 1e100])
def test_units_do_not_change_the_tests(scale):
    cars = dataset("mtcars")
    plain, scaled = (islr.lm("mpg ~ wt + hp", d) for d in (cars, cars.assign(wt=cars.wt * scale)))
    np.testing.assert_allclose(islr.tidy(scaled).statistic, islr.tidy(plain).statistic, rtol=1e-11)
    np.testing.assert_allclose(islr.vif(scaled), islr.vif(plain), rtol=1e-11)


def test_many_blocks_of_rows_give_the_one_block_answer():
    generator = np.random.default_rng(1)
    x = np.column_stack([np.ones(30_000), generator.normal(5, 1, (30_000, 6))])
    y, weights = generator.normal(size=30_000), generator.uniform(size=30_000)
    solution = least_squares(x, y, weights, intercept=True)
    for columns in ([0, 1, 2, 3, 4, 5, 6], [0, 4, 2], [3, 1]):
        root = np.sqrt(weights)
        expected, (rss,), *_ = np.linalg.lstsq(x[:, columns] * root[:, None], y * root)
        part = solution.restricted_to(np.array(columns))
        np.testing.assert_allclose([*part.coefficients, part.rss], [*expected, rss], rtol=1e-9)


@pytest.mark.parametrize(("apart", "digits"), [(1, 13), (1e-2, 11), (1e-4, 9), (1e-7, 6)])
@pytest.mark.parametrize("noise", [1, 1e-4])
def test_many_rows_lose_no_more_digits_than_qr_would(apart, digits, noise):
    """Forming X'X would lose twice as many. Repeated rows keep the exact answer cheap."""
    first, second, third, errors = np.random.default_rng(3).normal(size=(4, 50))
    x = np.column_stack([np.ones(50), first, first + apart * second, third])
    y = x.sum(axis=1) + noise * errors
    inverse = exact_inverse(exact(x).T @ exact(x))
    estimates = inverse @ (exact(x).T @ exact(y))
    residuals = exact(y) - exact(x) @ estimates
    solution = least_squares(np.tile(x, (1000, 1)), np.tile(y, 1000), intercept=True)
    variances = (solution.inverse_factor**2).sum(axis=1)
    assert correct_digits(solution.coefficients, estimates) > digits
    assert correct_digits(variances, np.diag(inverse) / 1000) > digits
    assert correct_digits(solution.rss, 1000 * residuals @ residuals) > digits + np.log10(noise) / 2


@pytest.mark.parametrize("scale", [1e-170, 1e-90, 1e140])
def test_units_do_not_change_a_fit_to_many_rows(scale):
    x, y = np.random.default_rng(4).normal(size=(2, 50_000, 1))
    plain, scaled = (least_squares(x * unit, (x + y).ravel()) for unit in (1, scale))
    np.testing.assert_allclose(scaled.coefficients * scale, plain.coefficients, rtol=1e-12)


@pytest.mark.parametrize("family", ["binomial", "binomial(probit)", "poisson"])
def test_a_glm_of_many_rows_equals_that_of_their_counts(family):
    generator = np.random.default_rng(5)
    rows = pd.DataFrame({"x": generator.normal(size=60), "k": generator.integers(1, 1500, 60)})
    rows["y"] = (rows.x + generator.normal(size=60) > 0).astype(float)
    counted = islr.glm("y ~ x", rows, family, weights="k", epsilon=1e-14)
    repeated = islr.glm("y ~ x", rows.loc[rows.index.repeat(rows.k)], family, epsilon=1e-14)
    np.testing.assert_allclose(*(islr.vcov(fit) for fit in (repeated, counted)), rtol=1e-6)
    figures = ([*islr.coef(f), f.deviance(), f.null_deviance] for f in (repeated, counted))
    np.testing.assert_allclose(*figures, rtol=1e-7)


def test_a_large_fit_leaves_the_number_of_threads_as_it_was():
    x = np.random.default_rng(6).normal(size=(50_000, 3))
    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        least_squares(x[:, 1:], x[:, 0]).row_variances(x[:, 1:])
        with one_blas_thread():
            islr.glm("am ~ wt", dataset("mtcars"), "binomial")
            limits = {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"}
        assert limits == {1}
        assert threadpool_info() == before


def test_dependent_dummies_are_found_among_many_rows():
    group = np.arange(200_000) % 7
    data = pd.DataFrame({"g": group, "y": np.sin(np.arange(200_000.0))})
    with pytest.warns(islr.IslrWarning, match="aliased"):
        assert islr.lm("y ~ factor(g) + I(g / 3)", data).rank == 7


def test_durbin_watson_tails_match_a_simulation():
    basis = np.linalg.qr(np.column_stack([np.ones(12), np.arange(12.0)])).Q
    noise = np.random.default_rng(2).normal(size=(200_000, 12))
    residuals = noise - noise @ basis @ basis.T
    d = (np.diff(residuals) ** 2).sum(axis=1) / (residuals**2).sum(axis=1)
    for value in (1.2, 2.9):
        assert exact_tails(value, basis)[0] == pytest.approx((d < value).mean(), abs=0.003)
