"""Small models of the kind that a course sets: a few predictors, on their own scales.

They complement check_scenarios.py, whose models all share one layout.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from islr_py import glm, lda, lm


def _made(model, formula, columns, **options):
    data = pd.DataFrame(columns)
    return model(formula, data, **options), data


def _line(rng, n, errors, x=None, **more):
    x = rng.uniform(0, 10, n) if x is None else x
    return _made(lm, "y ~ x", {"x": x, "y": 2 + rng.uniform(0.5, 3) * x + errors, **more})


def _eight_predictors(rng, n):
    x = pd.DataFrame(rng.normal(size=(n, 8))).add_prefix("x")
    return _made(lm, "y ~ .", x.assign(y=x @ rng.normal(size=8) + rng.normal(size=n)))


def _curves_in_the_formula(rng, n):
    x, z = rng.uniform(-2, 2, n), rng.lognormal(3, 1, n)
    y = x - x**2 + np.log(z) + rng.normal(size=n)
    return _made(lm, "y ~ poly(x, 2) + log(z)", {"x": x, "z": z, "y": y})


def _two_factors(rng, n):
    a, b = rng.integers(3, size=n), rng.integers(2, size=n)
    y = a + a * b + rng.normal(size=n)
    return _made(lm, "y ~ factor(a) * factor(b)", {"a": a, "b": b, "y": y})


def _known_variances(rng, n):
    x = rng.uniform(1, 10, n)
    return _made(lm, "y ~ x", {"x": x, "y": x + rng.normal(0, x)}, weights="1 / x^2")


def _rare_events(rng, n):
    x, z = rng.normal(size=n), rng.lognormal(size=n)
    y = rng.binomial(1, expit(-2.5 + 1.5 * x + 0.3 * z))
    return _made(glm, "y ~ x + z", {"x": x, "z": z, "y": y}, family="binomial")


def _proportions(rng, n):
    x, m = rng.standard_t(3, n), rng.integers(1, 30, n)
    columns = {"x": x, "m": m, "y": rng.binomial(m, expit(x - 1)) / m}
    return _made(glm, "y ~ x", columns, family="binomial", weights="m")


def _rates(rng, n):
    x, time = rng.normal(size=n), rng.lognormal(size=n)
    columns = {"x": x, "time": time, "y": rng.poisson(time * np.exp(0.5 * x))}
    return _made(glm, "y ~ x + offset(log(time))", columns, family="poisson")


def _idle_columns(rng, n):
    """Labels that mark no real groups, and a tenth of the rows lost at random."""
    x = np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n))
    labels = {"id": rng.integers(n // 5, size=n), "site": rng.choice(list("abcdef"), n)}
    return _line(rng, n, rng.normal(size=n), x, age=rng.integers(20, 60, n), **labels)


def _whole_numbers(rng, n):
    """A positive measurement, rounded, on a skewed predictor."""
    x = rng.lognormal(2, 0.6, n)
    return _made(lm, "y ~ x", {"x": x, "y": np.round(30 + 2 * x + rng.normal(0, 7, n))})


def _counted_cases(rng, n, interaction=0.0):
    """A table of counts, with ten cases for each row asked for."""
    a, b = rng.integers(3, size=10 * n), rng.integers(2, size=10 * n)
    y = rng.binomial(1, expit(0.4 * a - 0.5 * b + interaction * (a - 1) * b))
    table = pd.DataFrame({"a": a, "b": b, "y": y}).value_counts().reset_index(name="n")
    return _made(glm, "y ~ factor(a) + b", table, family="binomial", weights="n")


CORRECT = {
    "idle columns": _idle_columns,
    "whole numbers": _whole_numbers,
    "table of counts": _counted_cases,
    "line": lambda rng, n: _line(rng, n, rng.normal(size=n), np.linspace(0, 10, n)),
    "Cauchy predictor": lambda rng, n: _line(rng, n, rng.normal(size=n), rng.standard_cauchy(n)),
    "eight predictors": _eight_predictors,
    "curves in the formula": _curves_in_the_formula,
    "two factors": _two_factors,
    "known variances": _known_variances,
    "rare events": _rare_events,
    "proportions": _proportions,
    "rates": _rates,
}


def _curve(rng, n):
    x = rng.uniform(-2, 2, n)
    curve = [0.6 * x**2, 0.5 * x**3, np.exp(x), 1.3 * np.abs(x), 2 * np.sin(2 * x)][rng.integers(5)]
    return _line(rng, n, curve + rng.normal(size=n), x)


def _multiplicative(rng, n):
    x, z = rng.normal(size=(2, n))
    y = np.exp(1 + 0.6 * x + 0.4 * z + rng.normal(0, 0.25, n))
    return _made(lm, "y ~ x + z", {"x": x, "z": z, "y": y})


def _logistic_curve(rng, n):
    x = rng.normal(size=n)
    y = rng.binomial(1, expit(-1 + 0.5 * x + 1.2 * x**2))
    return _made(glm, "y ~ x", {"x": x, "y": y}, family="binomial")


def _time_series(rng, n):
    """A trend or a random predictor, with the rows out of order."""
    t, errors = np.arange(n), lfilter([1], [1, -rng.uniform(0.5, 0.95)], rng.normal(size=n))
    x = t / 20 if rng.random() < 0.5 else rng.normal(size=n)
    shuffled = rng.permutation(n)
    return _line(rng, n, errors[shuffled], x[shuffled], t=shuffled)


def _fan(rng, n):
    x = rng.uniform(1, 10, n)
    sd = [x, 0.2 * x**2, 1 + 0.5 * x, np.exp(x / 4)][rng.integers(4)]
    return _line(rng, n, rng.normal(0, sd * rng.uniform(0.2, 1)), x)


def _gross_errors(rng, n):
    errors, k = rng.normal(size=n), rng.integers(1, 7)
    errors[rng.choice(n, k, replace=False)] += rng.choice([8, 10, 15, 50])
    return _line(rng, n, errors, rng.normal(size=n))


def _far_points(rng, n):
    """Up to three rows together, far out and off the line."""
    x, errors, k = rng.normal(size=n), rng.normal(size=n), rng.integers(1, 4)
    x[:k] = rng.choice([6, 10, 20]) + rng.normal(0, 0.2, k)
    errors[:k] -= rng.choice([10, 20, 40])
    return _line(rng, n, errors, x)


def _redundant(rng, n):
    """A copy of one predictor, or the sum of two, with a little noise."""
    x, z, noise = rng.normal(size=(3, n))
    w = x + z * rng.integers(2) + rng.choice([0.01, 0.05, 0.1]) * noise
    y = rng.uniform(1, 3) * x + z + rng.uniform(0, 2) * w + rng.normal(size=n)
    return _made(lm, "y ~ x + z + w", {"x": x, "z": z, "w": w, "y": y})


def _negative_binomial(rng, n):
    x, theta = rng.normal(size=n), rng.choice([0.5, 1, 2])
    mean = np.exp(rng.uniform(1, 2.5) + 0.5 * x)
    y = rng.negative_binomial(theta, theta / (theta + mean))
    return _made(glm, "y ~ x", {"x": x, "y": y}, family="poisson")


def _threshold(rng, n):
    x, z = rng.normal(size=(2, n))
    columns = {"x": x, "z": z, "y": (x > rng.uniform(-1, 1)) * 1}
    return _made(glm, "y ~ x + z", columns, family="binomial")


def _unequal_covariances(rng, n):
    """One class is wider, or its correlation has the other sign."""
    y, (x, z) = rng.integers(rng.integers(2, 4), size=n), rng.normal(size=(2, n))
    if rng.random() < 0.5:
        x, z = np.array([x, z]) * np.where(y == 1, rng.uniform(2, 3), 1)
    else:
        z = np.where(y == 1, 0.7, -0.7) * x + 0.7 * z
    return _made(lda, "y ~ x + z", {"x": x + y, "z": z + y, "y": y})


def _shifted_block(rng, n):
    """A tenth to a third of the rows, recorded with the same error."""
    errors = rng.normal(size=n)
    errors[rng.choice(n, int(n * rng.uniform(0.1, 0.33)), replace=False)] += rng.uniform(9, 30)
    return _line(rng, n, errors)


def _far_cluster(rng, n):
    """A tenth to a quarter of the rows, far out and off the line."""
    x, errors, k = rng.normal(size=n), rng.normal(size=n), int(n * rng.uniform(0.1, 0.25))
    x[:k] += rng.uniform(8, 15)
    errors[:k] -= rng.uniform(20, 50)
    return _line(rng, n, errors, x)


def _groups(rng, n):
    """Groups of unequal size in any order, under a name that may give no hint."""
    codes = rng.integers(rng.integers(12, n // 4), size=n)
    name, labels = [("subject", codes), ("g", [f"g{k}" for k in codes]), ("k", codes)][
        rng.integers(3)
    ]
    errors = rng.normal(0, rng.uniform(1, 2), n)[codes] + rng.normal(size=n)
    return _line(rng, n, errors, **{name: labels})


def _wrong_kind(rng, n):
    """Least squares on a yes or no, a count, or a measurement that stops at a limit."""
    x = rng.normal(size=n)
    responses = (
        rng.binomial(1, expit(x - 1)),
        rng.poisson(np.exp(0.5 + 0.8 * x)),
        np.minimum(2 * x + rng.normal(size=n), 1.5),
    )
    return _made(lm, "y ~ x", {"x": x, "y": responses[rng.integers(3)]})


def _lost_rows(rng, n):
    """A predictor is missing in about four rows in ten, mostly where the other is high."""
    x, z, errors = rng.normal(size=(3, n))
    seen = np.where(rng.random(n) < expit(1.5 * x - 0.5), np.nan, z)
    return _made(lm, "y ~ x + z", {"x": x, "z": seen, "y": x + z + errors})


# The check that should find it, and what makes the fit.
DEFECTIVE = {
    "one of five curves": ("nonlinearity", _curve),
    "multiplicative response": ("nonlinearity", _multiplicative),
    "logistic curve": ("nonlinearity", _logistic_curve),
    "shuffled time series": ("correlated_errors", _time_series),
    "one of four fans": ("nonconstant_variance", _fan),
    "one to six gross errors": ("outliers", _gross_errors),
    "one to three far points": ("influence", _far_points),
    "shifted block": ("outliers", _shifted_block),
    "far cluster": ("influence", _far_cluster),
    "random intercepts": ("grouped_rows", _groups),
    "wrong kind of response": ("response", _wrong_kind),
    "rows lost unevenly": ("missing_data", _lost_rows),
    "interaction in a table": ("nonlinearity", partial(_counted_cases, interaction=1.5)),
    "redundant predictor": ("collinearity", _redundant),
    "negative binomial counts": ("overdispersion", _negative_binomial),
    "class set by a threshold": ("separation", _threshold),
    "unequal covariances": ("equal_covariance", _unequal_covariances),
}
