"""Link functions: η = g(μ). Means are kept a rounding error away from 0 and 1, as in R."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from islr_py.arrays import Floats

_EPS = float(np.finfo(np.float64).eps)
_TINY = 1e-150
# Beyond this, R's logistic curve is flat. It shows in the errors printed under separation.
_FLAT_LOGIT = 30.0

_Curve = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Link:
    """``predictor`` is g(μ), ``mean`` is its inverse, and ``derivative`` is dμ/dη at η.

    ``limits`` are the means that η only approaches, as it falls and rises without bound.
    """

    name: str
    predictor: _Curve = field(repr=False)
    mean: _Curve = field(repr=False)
    derivative: _Curve = field(repr=False)
    limits: tuple[float, float] = field(default=(-np.inf, np.inf), repr=False)
    is_increasing: bool = field(default=True, repr=False)
    needs_positive: bool = field(default=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return link_named, (self.name,)


def link_named(name: str) -> Link:
    """The link that R calls by this name."""
    return LINKS[name]


def _inside(probabilities: Floats) -> Floats:
    return np.clip(probabilities, _EPS, 1 - _EPS)


def _odds(eta: Floats) -> Floats:
    odds = np.exp(np.minimum(eta, _FLAT_LOGIT))
    odds[eta > _FLAT_LOGIT], odds[eta < -_FLAT_LOGIT] = 1 / _EPS, _EPS
    return odds


def _logistic(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / (1 + odds)


def _logistic_slope(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / (1 + odds) ** 2


def _exp(eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.maximum(np.exp(eta), _TINY)


def _extreme_value_slope(eta: Floats) -> Floats:
    return np.maximum(np.exp(eta - _exp(eta)), _EPS)


def _root(eta: Floats) -> Floats:
    return np.sqrt(np.where(eta >= 0, eta, np.nan))


LINKS = {
    link.name: link
    for link in (
        Link("identity", np.copy, np.copy, np.ones_like),
        Link("log", np.log, _exp, _exp, (0, np.inf)),
        Link("logit", special.logit, _logistic, _logistic_slope, (0, 1)),
        Link(
            "probit",
            special.ndtri,
            lambda eta: _inside(special.ndtr(eta)),
            lambda eta: np.maximum(np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi), _EPS),
            (0, 1),
        ),
        Link(
            "cloglog",
            lambda mu: np.log(-np.log1p(-mu)),
            lambda eta: _inside(-np.expm1(-_exp(eta))),
            _extreme_value_slope,
            (0, 1),
        ),
        Link(
            "cauchit",
            lambda mu: np.tan(np.pi * (mu - 0.5)),
            lambda eta: _inside(np.arctan2(1, -eta) / np.pi),
            lambda eta: np.maximum(1 / (np.pi * (1 + eta**2)), _EPS),
            (0, 1),
        ),
        Link("sqrt", np.sqrt, np.square, lambda eta: 2 * eta, needs_positive=True),
        Link("inverse", np.reciprocal, np.reciprocal, lambda eta: -1 / eta**2, is_increasing=False),
        Link(
            "1/mu^2",
            lambda mu: 1 / mu**2,
            lambda eta: 1 / _root(eta),
            lambda eta: -0.5 / _root(eta) ** 3,
            is_increasing=False,
            needs_positive=True,
        ),
    )
}
