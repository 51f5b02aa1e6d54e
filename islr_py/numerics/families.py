"""The response distributions of generalised linear models (McCullagh and Nelder, 1989).

statsmodels has these too, but importing them takes longer than fitting a million rows, and its
starting values and likelihoods are not R's.
"""

import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.numerics.links import LINKS, Link

_FAMILY_CALL = re.compile(r"""\s*([\w.]+)\s*\(\s*(?:link\s*=\s*)?["']?([^"'()\s]*)["']?\s*\)\s*""")


@dataclass(frozen=True)
class Family:
    """A distribution and its link. A quasi family keeps only the mean and variance.

    Throughout, ``y`` is the response (for the binomial, a proportion), ``mu`` its mean, and
    ``weights`` the prior weights (for the binomial, times the number of trials).
    """

    name: str
    link: Link

    # The links allowed, with the default first.
    links: ClassVar[tuple[str, ...]]
    mean_range: ClassVar[tuple[float, float]] = (0.0, np.inf)
    is_discrete: ClassVar[bool] = False

    @property
    def is_quasi(self) -> bool:
        """Whether there is no likelihood."""
        return self.name.startswith("quasi")

    @property
    def estimates_dispersion(self) -> bool:
        """Whether the dispersion is estimated, and not fixed at 1."""
        return self.is_quasi or not self.is_discrete

    @property
    def safest_link(self) -> str:
        """The link under which every linear predictor gives a possible mean."""
        return next(
            name
            for name in self.links
            if LINKS[name].limits == self.mean_range and LINKS[name].is_increasing
        )

    def variance(self, mu: Floats) -> Floats:
        """V(μ): the variance at dispersion 1 and weight 1."""
        raise NotImplementedError

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        """Each row's deviance at weight 1."""
        raise NotImplementedError

    def deviance(self, y: Floats, mu: Floats, weights: Floats) -> float:
        """Σ w d(y, μ)."""
        return float(weights @ self.unit_deviance(y, mu))

    def starting_mean(self, y: Floats, weights: Floats) -> Floats:
        """The response, moved off any value at which the link is infinite."""
        return y

    def log_likelihood(
        self, y: Floats, mu: Floats, weights: Floats, trials: Floats | None = None
    ) -> float:
        """As R's ``logLik``: any dispersion is taken as deviance / n. NaN for a quasi family."""
        if self.is_quasi:
            return np.nan
        used = slice(None) if weights.all() else weights > 0
        sizes = weights if trials is None or trials.max() <= 1 else trials
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(self._log_likelihood(y[used], mu[used], weights[used], sizes[used]))

    def _log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        raise NotImplementedError

    def cdf(self, y: Floats, mu: Floats, weights: Floats, dispersion: float) -> Floats:
        """P(Y ≤ y). For the binomial, ``y`` counts the successes in ``weights`` trials."""
        raise NotImplementedError

    def allows(self, eta: Floats, mu: Floats) -> bool:
        """Whether every linear predictor and mean is possible."""
        low, high = self.mean_range
        is_inside = low < mu.min() and mu.max() < high
        return bool(is_inside and (not self.link.needs_positive or eta.min() > 0))

    def sides(self, y: Floats) -> Floats:
        """-1 or 1 where only η = -∞ or ∞ would fit a count exactly; otherwise 0."""
        low, high = self.link.limits if self.is_discrete else (np.nan, np.nan)
        is_highest = (y == high) & (high == self.mean_range[1])
        return np.asarray(np.subtract(is_highest, y == low, dtype=np.float64))


class Gaussian(Family):
    """V(μ) = 1."""

    links = ("identity", "log", "inverse", "sqrt")
    mean_range = (-np.inf, np.inf)

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def starting_mean(self, y: Floats, weights: Floats) -> Floats:
        if self.link.name == "identity":
            return y
        return np.where(y != 0 if self.link.name == "inverse" else y > 0, y, np.abs(y).mean())

    def _log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        misfit = len(y) * (np.log(2 * np.pi * self.deviance(y, mu, weights) / len(y)) + 1)
        return float(np.log(weights).sum() - misfit) / 2

    def cdf(self, y: Floats, mu: Floats, weights: Floats, dispersion: float) -> Floats:
        return np.asarray(special.ndtr((y - mu) * np.sqrt(weights / dispersion)))


class Binomial(Family):
    """V(μ) = μ (1 - μ)."""

    links = ("logit", "probit", "cloglog", "cauchit", "log", "identity")
    mean_range = (0.0, 1.0)
    is_discrete = True

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        if ((y == 0) | (y == 1)).all():
            return -2 * np.log(np.abs(1 - y - mu))
        return np.asarray(2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu)))

    def starting_mean(self, y: Floats, weights: Floats) -> Floats:
        return (weights * y + 0.5) / (weights + 1)

    def _log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        n, k = np.round(trials), np.round(trials * y)
        densities = k * np.log(mu) + (n - k) * np.log1p(-mu)
        if n.max() > 1:
            densities -= np.log1p(n) + special.betaln(k + 1, n - k + 1)
        return float(weights / trials @ densities)

    def cdf(self, y: Floats, mu: Floats, weights: Floats, dispersion: float) -> Floats:
        return np.where(y < weights, special.betainc(weights - y, y + 1, 1 - mu), 1.0)


class Poisson(Family):
    """V(μ) = μ."""

    links = ("log", "identity", "sqrt")
    is_discrete = True

    def variance(self, mu: Floats) -> Floats:
        return mu

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return np.asarray(2 * (special.rel_entr(y, mu) - (y - mu)))

    def starting_mean(self, y: Floats, weights: Floats) -> Floats:
        return y + 0.1

    def _log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        if not are_whole(y):
            return -np.inf
        return float(weights @ (y * np.log(mu) - mu - special.gammaln(y + 1)))

    def cdf(self, y: Floats, mu: Floats, weights: Floats, dispersion: float) -> Floats:
        return np.asarray(special.gammaincc(y + 1, mu))


@dataclass(frozen=True)
class NegativeBinomial(Family):
    """V(μ) = μ + μ² / θ."""

    theta: float

    links = Poisson.links
    is_discrete = True

    @classmethod
    def of(cls, theta: float, link: Link) -> "NegativeBinomial":
        """The family with this θ, named as MASS names it."""
        return cls(f"Negative Binomial({round(theta, 4):.15g})", link, theta)

    def variance(self, mu: Floats) -> Floats:
        return np.asarray(mu + mu**2 / self.theta)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        shrunk = (y + self.theta) * np.log1p((y - mu) / (mu + self.theta))
        return np.asarray(2 * (special.rel_entr(y, mu) - shrunk))

    def starting_mean(self, y: Floats, weights: Floats) -> Floats:
        return np.asarray(y + (y == 0) / 6)

    def _log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        theta = self.theta
        ways = -special.betaln(theta, y + 1) - np.log(theta + y)
        return float(weights @ (ways - theta * np.log1p(mu / theta) - y * np.log1p(theta / mu)))

    def cdf(self, y: Floats, mu: Floats, weights: Floats, dispersion: float) -> Floats:
        return np.asarray(special.betainc(self.theta, y + 1, self.theta / (self.theta + mu)))


class Gamma(Family):
    """V(μ) = μ²."""

    links = ("inverse", "identity", "log", "sqrt")

    def variance(self, mu: Floats) -> Floats:
        return mu**2

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    def _log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        shape = weights.sum() / self.deviance(y, mu, weights)
        scaled = shape * y / mu
        return float(
            weights @ (shape * np.log(scaled) - scaled - np.log(y) - special.gammaln(shape))
        )

    def cdf(self, y: Floats, mu: Floats, weights: Floats, dispersion: float) -> Floats:
        shape = weights / dispersion
        return np.asarray(special.gammainc(shape, shape * y / mu))


class InverseGaussian(Family):
    """V(μ) = μ³."""

    links = ("1/mu^2", "inverse", "identity", "log")

    def variance(self, mu: Floats) -> Floats:
        return mu**3

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2 / (y * mu**2)

    def _log_likelihood(self, y: Floats, mu: Floats, weights: Floats, trials: Floats) -> float:
        n = weights.sum()
        misfit = n * (np.log(2 * np.pi * self.deviance(y, mu, weights) / n) + 1)
        return -float(misfit + 3 * weights @ np.log(y)) / 2

    def cdf(self, y: Floats, mu: Floats, weights: Floats, dispersion: float) -> Floats:
        shape = weights / dispersion
        root = np.sqrt(shape / y)
        reflected = np.exp(2 * shape / mu + special.log_ndtr(-root * (y / mu + 1)))
        return np.asarray(special.ndtr(root * (y / mu - 1)) + reflected)


FAMILIES: dict[str, type[Family]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "poisson": Poisson,
    "Gamma": Gamma,
    "inverse.gaussian": InverseGaussian,
    "quasibinomial": Binomial,
    "quasipoisson": Poisson,
}
_OTHER_SPELLINGS = {"gamma": "Gamma", "inverse_gaussian": "inverse.gaussian"}


def family_named(name: str, link: str | None = None) -> Family:
    """The family that R calls by this name, or writes as ``binomial(link = "probit")``.

    >>> family_named("binomial(link=probit)")
    Binomial(name='binomial', link=Link(name='probit'))
    """
    if isinstance(name, str):
        if re.match(r"(?i)neg|nb", name):
            raise DataError("For the negative binomial family, use glm_nb().")
        if call := _FAMILY_CALL.fullmatch(name):
            if link is not None and call[2] not in ("", link):
                raise DataError(f"family= has the link {call[2]!r}, but link= is {link!r}.")
            name, link = call[1], call[2] or link
        name = _OTHER_SPELLINGS.get(name, name)
    kind = FAMILIES[one_of("family", name, FAMILIES)]
    return kind(name, LINKS[one_of("link", kind.links[0] if link is None else link, kind.links)])


def are_whole(values: Floats, tolerance: float = 1e-7) -> bool:
    """Whether all the values are whole numbers, give or take rounding."""
    return bool((np.abs(values - np.round(values)) <= tolerance).all())
