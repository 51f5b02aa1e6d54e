"""Densities, tail areas and quantiles from SciPy's distributions, with R's conventions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from islr_py.arguments import flag
from islr_py.arrays import Floats, Mask
from islr_py.data.numeric_input import floats, probabilities_in, shaped_like
from islr_py.errors import DataError, warn

# R takes a count that is this close to a whole number for that number.
_NEARLY_WHOLE = 1e-7
_SMALLEST_LOG = -700.0

_Rule = tuple[str, Callable[[Floats], Mask]]
_POSITIVE: _Rule = "above 0", lambda v: v > 0
_FINITE_AND_POSITIVE: _Rule = "finite and above 0", lambda v: (v > 0) & (v < np.inf)
_FINITE: _Rule = "finite", np.isfinite
_NOT_NEGATIVE: _Rule = "finite and not negative", lambda v: (v >= 0) & (v < np.inf)
_COUNT: _Rule = "a whole number from 0", lambda v: (v >= 0) & (abs(v - v.round()) <= _NEARLY_WHOLE)


@dataclass(frozen=True)
class Law:
    """A family of distributions: what each parameter must be, and SciPy's name for it.

    ``forms`` takes the parameters and gives, for each special case and then for the rest, where it
    applies, SciPy's name and SciPy's arguments.
    """

    rules: dict[str, _Rule]
    forms: Callable[..., list[tuple[Any, ...]]]
    is_discrete: bool = False

    def check(self, *parameters: Floats) -> None:
        """Refuse any parameter that is neither allowed nor missing."""
        for (name, (rule, holds)), values in zip(self.rules.items(), parameters, strict=True):
            with np.errstate(invalid="ignore"):
                wrong = values[~holds(values) & ~np.isnan(values)]
            if wrong.size:
                raise DataError(f"{name}= must be {rule}, not {wrong[0]:g}.")

    def density(self, x: Any, parameters: tuple[Any, ...], log: bool) -> Any:
        """The density, or the probability of each count."""
        at, *known = self._broadcast(floats("x", x), parameters)
        if self.is_discrete:
            whole = np.round(at)
            is_between = ~np.isclose(at, whole, _NEARLY_WHOLE, _NEARLY_WHOLE, equal_nan=True)
            if is_between.any():
                warn(f"x = {at[is_between][0]:g} is not a whole number, so its probability is 0.")
            at = np.where(is_between, -1, whole)
        method = "pmf" if self.is_discrete else "pdf"
        values = self._apply(f"log{method}" if flag("log", log) else method, at, known)
        return _labelled(np.where(np.isinf(at), -np.inf if log else 0, values), x, *parameters)

    def tail(self, q: Any, parameters: tuple[Any, ...], lower_tail: bool, log_p: bool) -> Any:
        """P(X ≤ q) or P(X > q)."""
        at, *known = self._broadcast(floats("q", q), parameters)
        at = np.floor(at + _NEARLY_WHOLE) if self.is_discrete else at
        area = self._log_area if flag("log_p", log_p) else self._area
        return _labelled(area(at, known, flag("lower_tail", lower_tail)), q, *parameters)

    def quantile(self, p: Any, parameters: tuple[Any, ...], lower_tail: bool, log_p: bool) -> Any:
        """The smallest x with P(X ≤ x) ≥ p, or with P(X > x) ≤ p."""
        is_lower, is_log = flag("lower_tail", lower_tail), flag("log_p", log_p)
        given = floats("p", p) if is_log else probabilities_in("p", p)
        given, *known = self._broadcast(given, parameters)
        if is_log and (given > 0).any():
            raise DataError("With log_p=True, p is the log of a probability, so at most 0.")
        if is_log and self is NORMAL:
            z = special.ndtri_exp(given) * (1 if is_lower else -1)
            return _labelled(known[0] + known[1] * z, p, *parameters)
        if is_log and (np.isfinite(given) & (given < _SMALLEST_LOG)).any():
            raise DataError(f"Only qnorm takes the log of a probability below {_SMALLEST_LOG:g}.")
        share, rest = (np.exp(given), -np.expm1(given)) if is_log else (given, 1 - given)
        if self.is_discrete:
            return _labelled(self._first_count(share, known, is_lower), p, *parameters)
        # The smaller tail has all its digits.
        below, above = (share, rest) if is_lower else (rest, share)
        left, right = self._apply("ppf", below, known), self._apply("isf", above, known)
        if self is T:  # SciPy's older search stops just short of the median.
            left = np.where((below == 0.5) & (known[1] == 0), np.round(left), left)
        return _labelled(np.where(below <= 0.5, left, right), p, *parameters)

    def _broadcast(self, first: Floats, parameters: tuple[Any, ...]) -> list[Floats]:
        known = [floats(f"{name}=", v) for name, v in zip(self.rules, parameters, strict=True)]
        self.check(*known)
        try:
            return list(np.broadcast_arrays(first, *known))
        except ValueError:
            sizes = " and ".join(f"{v.size:,}" for v in (first, *known) if v.size != 1)
            raise DataError(f"The arguments have {sizes} values. Give one, or as many.") from None

    def _apply(self, method: str, at: Floats, known: list[Floats]) -> Floats:
        from scipy import stats

        values, is_left = np.full(at.shape, np.nan), ~np.isnan([at, *known]).any(axis=0)
        for applies, name, *arguments in self.forms(*known):
            if (rows := is_left & applies).any():
                chosen = [np.broadcast_to(v, at.shape)[rows] for v in (at, *arguments)]
                with np.errstate(all="ignore"):
                    values[rows] = getattr(getattr(stats, name), method)(*chosen)
                is_left = is_left & ~rows
        return values

    def _area(self, at: Floats, known: list[Floats], is_lower: bool) -> Floats:
        return self._apply("cdf" if is_lower else "sf", at, known)

    def _log_area(self, at: Floats, known: list[Floats], is_lower: bool) -> Floats:
        other = self._area(at, known, not is_lower)
        small = self._apply("logcdf" if is_lower else "logsf", at, known)
        logs = np.where(other < 0.5, np.log1p(-np.minimum(other, 0.5)), small)
        if self not in (NORMAL, EXPONENTIAL, UNIFORM):
            for place in map(tuple, np.argwhere(np.isfinite(at) & (logs < _SMALLEST_LOG))):
                logs[place] = self._far_log_area(at[place], [v[place] for v in known], is_lower)
        return logs

    def _far_log_area(self, at: float, known: list[Any], is_lower: bool) -> float:
        """The log of a tail too small for a float, added up from the log of the density."""

        def log_density(x: Any) -> Floats:
            x, *each = np.broadcast_arrays(x, *known)
            return self._apply("logpmf" if self.is_discrete else "logpdf", x, each)

        if self.is_discrete:
            steps = np.arange(int(1000 + 2 * math.sqrt(abs(at))))
            return float(special.logsumexp(log_density(at - steps if is_lower else at + 1 + steps)))
        # The trapezium rule in u, where x = at × (1 + eᵘ) outwards, or at / (1 + eᵘ) towards 0.
        u, is_inward = np.arange(-50, 50, 0.1), is_lower and at >= 0
        x = at * (1 + np.exp(u)) ** (-1 if is_inward else 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = log_density(x) + np.log(0.1 * np.abs(x) * special.expit(u))
        return float(special.logsumexp(terms[~np.isnan(terms)])) if at else -np.inf

    def _first_count(self, share: Floats, known: list[Floats], is_lower: bool) -> Floats:
        """By bisection, with room for the rounding in a probability that was itself computed."""
        slack = 8 * np.finfo(float).eps

        def is_short(k: Floats) -> Mask:
            area = self._area(k, known, is_lower)
            return area < share * (1 - slack) if is_lower else area > share * (1 + slack)

        low, high = np.full(share.shape, -1.0), np.zeros(share.shape)
        while (short := is_short(high)).any():
            low, high = np.where(short, high, low), np.where(short, 2 * high + 1, high)
        while (is_open := (low < (middle := np.floor((low + high) / 2))) & (middle < high)).any():
            short = is_short(middle)
            low, high = np.where(short, middle, low), np.where(is_open & ~short, middle, high)
        largest = np.where(known[-1] == 0, 0, known[0] if self is BINOMIAL else np.inf)
        found = np.where(share == (1 if is_lower else 0), largest, high)
        return np.where(np.isnan([share, *known]).any(axis=0), np.nan, found)


def _labelled(values: Floats, *sources: Any) -> Any:
    labelled = (v for v in sources if hasattr(v, "loc") and v.shape == values.shape)
    return shaped_like(next(labelled, None), np.asarray(values + 0.0))


def _uniform(low: Floats, high: Floats) -> list[tuple[Any, ...]]:
    if (low >= high).any():
        raise DataError("min= must be below max=.")
    return [(True, "uniform", low, high - low)]


NORMAL = Law({"mean": _FINITE, "sd": _FINITE_AND_POSITIVE}, lambda m, s: [(True, "norm", m, s)])
T = Law(
    {"df": _POSITIVE, "ncp": _FINITE},
    lambda df, ncp: [(np.isinf(df), "norm", ncp), (ncp == 0, "t", df), (True, "nct", df, ncp)],
)
CHI_SQUARED = Law(
    {"df": _FINITE_AND_POSITIVE, "ncp": _NOT_NEGATIVE},
    lambda df, ncp: [(ncp == 0, "chi2", df), (True, "ncx2", df, ncp)],
)
F = Law(
    {"df1": _FINITE_AND_POSITIVE, "df2": _POSITIVE, "ncp": _NOT_NEGATIVE},
    lambda df1, df2, ncp: [
        (df2 > 1e8, "ncx2", df1, ncp, 0, 1 / df1),
        (ncp == 0, "f", df1, df2),
        (True, "ncf", df1, df2, ncp),
    ],
)
BINOMIAL = Law(
    {"size": _COUNT, "prob": ("a probability, from 0 to 1", lambda v: (v >= 0) & (v <= 1))},
    lambda size, prob: [(True, "binom", np.round(size), prob)],
    is_discrete=True,
)
POISSON = Law({"lambda_": _NOT_NEGATIVE}, lambda m: [(True, "poisson", m)], is_discrete=True)
EXPONENTIAL = Law({"rate": _FINITE_AND_POSITIVE}, lambda rate: [(True, "expon", 0, 1 / rate)])
UNIFORM = Law({"min": _FINITE, "max": _FINITE}, _uniform)
