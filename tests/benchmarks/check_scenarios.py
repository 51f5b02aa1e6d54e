"""Simulated models for measuring ``check``: correct ones, and ones with a single planted defect.

Every draw has its own coefficients, and a design chosen at random from DESIGNS.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from islr_py import glm, lm

FAMILIES = ("gaussian", "binomial", "poisson", "Gamma", "grouped")
DESIGNS = (
    "normal",
    "weights",
    "rare levels",
    "interactions",
    "heavy tails",
    "skewed",
    "correlated",
    "sorted by x",
    "sorted by y",
)


@dataclass
class Draw:
    """A table without its response yet, the true linear predictor, and how to fit it."""

    family: str
    design: str
    data: pd.DataFrame
    eta: np.ndarray
    terms: str
    options: dict = field(default_factory=dict)

    def fit(self):
        """The fit and its data."""
        by = {"sorted by x": "x1", "sorted by y": "y"}.get(self.design)
        data = self.data.sort_values(by) if by else self.data
        if self.family == "gaussian":
            return lm(f"y ~ {self.terms}", data, **self.options), data
        if self.family == "grouped":
            return glm(f"cbind(y, m - y) ~ {self.terms}", data, "binomial", **self.options), data
        link = "log" if self.family == "Gamma" else None
        return glm(f"y ~ {self.terms}", data, self.family, link=link, **self.options), data


def predictors(rng, n, family, design):
    x = rng.normal(size=(n, 3))
    if design == "heavy tails":
        x = rng.standard_t(3, size=(n, 3)) / 3**0.5
    elif design == "skewed":
        x = (np.exp(x) - 1.6) / 2.2
    elif design == "correlated":
        x = 0.4**0.5 * x + 0.6**0.5 * rng.normal(size=(n, 1))
    data = pd.DataFrame(x, columns=["x1", "x2", "x3"])
    shares = [0.5, 0.3, 0.15, 0.03, 0.02] if design == "rare levels" else [0.5, 0.5]
    codes = rng.choice(len(shares), n, p=shares)
    data["g"] = np.array(list("abcde"))[codes]
    # A log or logit link leaves less room than the identity for large effects.
    size = {"gaussian": 1.5, "binomial": 0.8}.get(family, 0.4)
    slopes = size * rng.uniform(0.3, 1, 3) * rng.choice([-1, 1], 3)
    eta = x @ slopes + size * rng.normal(0, 0.5, 5)[codes]
    terms = "x1 + x2 + x3 + g"
    if design == "interactions":
        eta += size * (0.4 * x[:, 0] * x[:, 1] + 0.5 * x[:, 2] * codes)
        terms = "x1 * x2 + x3 * g"
    eta += rng.uniform(-0.5, 2.5) if family == "poisson" else rng.uniform(-0.7, 0.7)
    draw = Draw(family, design, data, eta, terms)
    if design == "weights":
        data["w"] = rng.integers(1, 9, n)
        draw.options["weights"] = "w"
    return draw


def respond(rng, draw, errors=None):
    """Draw the response. Weights are precisions for measurements, and repeats for counts."""
    data, eta, n = draw.data, draw.eta, len(draw.data)
    weights = data["w"].to_numpy() if "w" in data else np.ones(n)
    mean = np.exp(np.minimum(eta, 30))
    if draw.family == "gaussian":
        errors = rng.normal(size=n) if errors is None else errors
        data["y"] = eta + errors / np.sqrt(weights / weights.mean())
    elif draw.family == "poisson":
        data["y"] = rng.poisson(mean)
    elif draw.family == "Gamma":
        shape = rng.choice([1, 2, 5, 20]) * weights
        data["y"] = rng.gamma(shape, mean / shape)
    elif draw.family == "grouped":
        data["m"] = rng.integers(5, 40, n)
        data["y"] = rng.binomial(data["m"], expit(eta))
    else:
        data["y"] = rng.binomial(1, expit(eta))
    return draw


def _correct(family, rng, n):
    return respond(rng, predictors(rng, n, family, rng.choice(DESIGNS))).fit()


CORRECT = {family: partial(_correct, family) for family in FAMILIES}


def _standardised(values):
    return (values - values.mean()) / values.std()


def _bent(shape):
    """A curve whose departure from a straight line has a fixed SD on the link's scale."""

    def plant(rng, draw):
        n = len(draw.data)
        x = rng.uniform(0.1, 10, n) if rng.random() < 0.5 else rng.gamma(3, 1.5, n)
        draw.data["z"] = x
        draw.terms += " + z"
        curve = shape(rng, x)
        bend = (curve - np.polyval(np.polyfit(x, curve, 1), x)).std()
        size = {"gaussian": 0.7, "binomial": 1.3}.get(draw.family, 0.5)
        # Only the curve's own trend is taken off, so that a log stays a log plus a line.
        trend = 0 if draw.family == "gaussian" else np.polyval(np.polyfit(x, curve, 1), x)
        shift = (curve - trend) * size / bend
        draw.eta = draw.eta + shift - shift.mean()
        respond(rng, draw)

    return plant


def _interaction(rng, draw):
    other = draw.data.x3 if rng.random() < 0.5 else draw.data.g == "a"
    draw.eta = draw.eta + 0.8 * _standardised(_standardised(other * 1.0) * draw.data.x1).to_numpy()
    respond(rng, draw)


def _autoregressive(rng, draw):
    n, rho = len(draw.data), rng.uniform(0.5, 0.9)
    draw.data["t"] = np.arange(n)
    draw.terms += " + t" * (rng.random() < 0.5)
    respond(rng, draw, lfilter([(1 - rho**2) ** 0.5], [1, -rho], rng.normal(size=n + 50))[50:])


def _spread(sd):
    def plant(rng, draw):
        respond(rng, draw, rng.normal(size=len(draw.data)) * np.asarray(sd(draw)))

    return plant


def _ranks(values):
    return pd.Series(values).rank(pct=True).to_numpy()


def _outliers(fewest, most):
    def plant(rng, draw):
        errors = rng.normal(size=len(draw.data))
        rows = rng.choice(len(errors), rng.integers(fewest, most + 1), replace=False)
        errors[rows] = rng.uniform(8, 20, len(rows)) * rng.choice([-1, 1], len(rows))
        respond(rng, draw, errors)

    return plant


def _bad_leverage(rng, draw):
    """A mistyped predictor: the response is as it was, but z is far out and has a real effect."""
    z = rng.normal(size=len(draw.data))
    draw.eta = draw.eta + {"gaussian": 1.5, "binomial": 1.5}.get(draw.family, 0.8) * z
    respond(rng, draw)
    row = rng.choice(np.flatnonzero((draw.data.y <= draw.data.y.median()) & (z < 0)))
    draw.data.loc[row, "y"] *= draw.family != "binomial"
    z[row] = rng.uniform(8, 15)
    draw.data["z"] = z
    draw.terms += " + z"


def _near_duplicate(rng, draw):
    noise = rng.uniform(0.02, 0.15) * draw.data.x1.std()
    draw.data["z"] = draw.data.x1 + noise * rng.normal(size=len(draw.data))
    draw.terms += " + z"
    respond(rng, draw)


def _separated(rng, draw):
    respond(rng, draw)
    if rng.random() < 0.5:
        draw.data["y"] = (draw.eta > np.median(draw.eta)) * 1
    else:
        draw.data["z"] = rng.random(len(draw.data)) < 0.15
        draw.data.loc[draw.data.z, "y"] = 1
        draw.terms += " + z"


def _overdispersed(rng, draw):
    n = len(draw.data)
    if draw.family == "poisson":
        theta = rng.uniform(0.7, 3)
        draw.eta = draw.eta - draw.eta.mean() + 1.8 + np.log(rng.gamma(theta, 1 / theta, n))
    else:
        draw.eta = draw.eta + rng.normal(0, 0.7, n)
    respond(rng, draw)


_QUADRATIC = _bent(lambda rng, x: (x - rng.uniform(2, 7)) ** 2)
# The check that should find it, the family, and what plants it.
_DEFECTS = {
    "quadratic": ("nonlinearity", "gaussian", _QUADRATIC),
    "log": ("nonlinearity", "gaussian", _bent(lambda rng, x: np.log(x))),
    "sine": ("nonlinearity", "gaussian", _bent(lambda rng, x: np.sin(rng.uniform(0.7, 2) * x))),
    "threshold": ("nonlinearity", "gaussian", _bent(lambda rng, x: x > rng.uniform(3, 7))),
    "interaction": ("nonlinearity", "gaussian", _interaction),
    "quadratic, logistic": ("nonlinearity", "binomial", _QUADRATIC),
    "quadratic, Poisson": ("nonlinearity", "poisson", _QUADRATIC),
    "AR(1) errors": ("correlated_errors", "gaussian", _autoregressive),
    "variance with the mean": (
        "nonconstant_variance",
        "gaussian",
        _spread(lambda draw: 0.4 + 1.6 * _ranks(draw.eta)),
    ),
    "variance with a predictor": (
        "nonconstant_variance",
        "gaussian",
        _spread(lambda draw: np.exp(1.8 * _ranks(draw.data.x2) - 0.9)),
    ),
    "variance with a group": (
        "nonconstant_variance",
        "gaussian",
        _spread(lambda draw: np.where(draw.data.g == "a", 0.6, 1.8)),
    ),
    "one outlier": ("outliers", "gaussian", _outliers(1, 1)),
    "two to five outliers": ("outliers", "gaussian", _outliers(2, 5)),
    "bad leverage point": ("influence", "gaussian", _bad_leverage),
    "bad leverage point, logistic": ("influence", "binomial", _bad_leverage),
    "near-duplicate predictors": ("collinearity", "gaussian", _near_duplicate),
    "separation": ("separation", "binomial", _separated),
    "overdispersion, Poisson": ("overdispersion", "poisson", _overdispersed),
    "overdispersion, binomial": ("overdispersion", "grouped", _overdispersed),
}


def _defective(family, plant, rng, n):
    # Sorting would undo the order in time.
    design = rng.choice(DESIGNS[:-2] if plant is _autoregressive else DESIGNS)
    draw = predictors(rng, n, family, design)
    plant(rng, draw)
    return draw.fit()


DEFECTIVE = {
    defect: (name, partial(_defective, family, plant))
    for defect, (name, family, plant) in _DEFECTS.items()
}
