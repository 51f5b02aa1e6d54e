"""Cox's partial likelihood, with Efron's or Breslow's handling of ties.

With risks r = exp(η), log L = Σ w η - Σ w̄ log(S - f T) over the events. S is Σ w r over the rows at
risk, T is the same over the d events tied at that time, and w̄ is their mean weight. For Efron, f
runs through 0, 1/d, ..., (d - 1)/d among them; for Breslow it is 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.least_squares import row_blocks
from islr_py.numerics.risk_sets import RiskSets


@dataclass(frozen=True, eq=False)
class PartialLikelihood:
    """All that does not depend on η. ``fractions`` (f) and ``shares`` (w̄) are by event."""

    observed: Floats
    sets: RiskSets
    strata: Ints
    weights: Floats
    fractions: Floats
    shares: Floats

    @classmethod
    def of(cls, observed: Floats, weights: Floats, ties: str = "efron") -> "PartialLikelihood":
        """``observed`` has the columns start (negative if there is none), stop, event, stratum."""
        start, stop, event, codes = observed.T
        strata, counted = codes.astype(np.intp), (event == 1) & (weights > 0)
        sets = RiskSets.of(None if start.max() < 0 else start, stop, counted, strata)
        tied = np.bincount(sets.slot)
        before = np.arange(len(sets.slot)) - (np.cumsum(tied) - tied)[sets.slot]
        shares = (sets.by_slot(weights[sets.events]) / tied)[sets.slot]
        fractions = before / tied[sets.slot] * (ties == "efron")
        return cls(observed, sets, strata, weights, fractions, shares)

    def at(self, eta: Floats) -> "CoxPoint":
        """The likelihood at this linear predictor."""
        eta = np.where(self.sets.is_used & (self.weights > 0), eta, -np.inf)
        # Only ratios within a stratum matter, so its highest risk is made 1: none can overflow.
        highest = np.full(self.strata.max() + 1, -np.inf)
        if len(highest) == 1 and np.isfinite(top := eta.max(keepdims=True)):
            return CoxPoint(self, eta - top, top)
        np.maximum.at(highest, self.strata, eta)
        highest[np.isinf(highest)] = 0
        return CoxPoint(self, eta - highest[self.strata], highest)

    def remaining(self, values: Floats) -> Floats:
        """S - f T for each event, where S and T are sums of these values or rows of values."""
        sets = self.sets
        sums = sets.at_risk(values)
        if len(sums) == len(sets.slot):
            return sums
        tied = sets.by_slot(values.take(sets.events, axis=0)).take(sets.slot, axis=0)
        return np.asarray(sums.take(sets.slot, axis=0) - (self.fractions * tied.T).T)

    def exposed(self, by_event: Floats) -> Floats:
        """Each row's sum over the events at which it is at risk; times 1 - f if tied with it."""
        sets = self.sets
        sums = sets.while_at_risk(sets.by_slot(by_event))
        if self.fractions.any():
            sums[sets.events] -= sets.by_slot((self.fractions * by_event.T).T)[sets.slot]
        return sums


@dataclass(frozen=True, eq=False)
class CoxPoint:
    """The likelihood at one linear predictor: ``eta``, plus its stratum's ``highest``.

    Arrays by event are in the order of ``likelihood.sets.events``.
    """

    likelihood: PartialLikelihood
    eta: Floats
    highest: Floats

    @cached_property
    def risks(self) -> Floats:
        """exp(η) for each row."""
        return np.exp(self.eta)

    @cached_property
    def totals(self) -> Floats:
        """S - f T for each event."""
        return self.likelihood.remaining(self.likelihood.weights * self.risks)

    @cached_property
    def value(self) -> float:
        """log L; or -∞ if the risks span more than floating point can hold."""
        own, events = self.likelihood, self.likelihood.sets.events
        if not self.totals.min(initial=1) > 1e-290:
            return -np.inf
        return float(own.weights[events] @ self.eta[events] - own.shares @ np.log(self.totals))

    @cached_property
    def hazards(self) -> Floats:
        """Each event's step in the cumulative hazard of a row whose risk is 1."""
        return self.likelihood.shares / self.totals

    @cached_property
    def expected(self) -> Floats:
        """Each row's expected number of events."""
        return self.risks * self.likelihood.exposed(self.hazards)

    @cached_property
    def martingale(self) -> Floats:
        """Each row's events, less those expected."""
        residuals = -self.expected
        residuals[self.likelihood.sets.events] += 1
        return residuals

    @property
    def gradient(self) -> Floats:
        """The derivatives of log L by η."""
        return self.likelihood.weights * self.martingale

    def means(self, x: Floats) -> Floats:
        """For each event, the mean of x over the rows at risk, weighted by their risks."""
        weighted = x * (self.likelihood.weights * self.risks)[:, None]
        return self.likelihood.remaining(weighted) / self.totals[:, None]

    def information(self, x: Floats, by_event: Floats | None = None) -> Floats:
        """X'HX, where -H has the second derivatives by η: Σ w̄ Var(x at risk), over the events.

        ``by_event`` multiplies each event's part. Centre x first, or digits are lost.
        """
        own, sets = self.likelihood, self.likelihood.sets
        shares, expected = own.shares, self.expected
        if by_event is not None:
            shares, expected = shares * by_event, self.risks * own.exposed(self.hazards * by_event)
        # Each mean is (S - f T) / total, so the sum of their squares needs only S and T by slot.
        scale, tied, risks = sets.by_slot(self.totals), sets.tied, own.weights * self.risks
        shares = shares * (scale[sets.slot] / self.totals) ** 2
        a, b, c = (sets.by_slot(shares * own.fractions**k) for k in range(3))
        s, t = sets.at_risk(x, risks), sets.among_ties(x, risks) / scale[tied, None]
        s /= scale[:, None]
        mixed = (s[tied].T * b[tied]) @ t
        squares = _products(s, a) - mixed - mixed.T + _products(t, c[tied])
        return np.asarray(_products(x, own.weights * expected) - squares)

    def schoenfeld(self, x: Floats) -> Floats:
        """Each event's x, less the mean at risk, which is averaged over the events tied with it."""
        sets = self.likelihood.sets
        means = sets.by_slot(self.means(x)) / np.bincount(sets.slot)[:, None]
        return np.asarray(x[sets.events] - means[sets.slot])

    def scores(self, x: Floats, by_event: Floats | float = 1.0) -> Floats:
        """For one case of each row, its part in the derivatives of log L by the coefficients.

        ``by_event`` multiplies each event's part.
        """
        own, hazards = self.likelihood, self.hazards * by_event
        passed = own.exposed(hazards[:, None] * self.means(x))
        scores = self.risks[:, None] * passed - (self.risks * own.exposed(hazards))[:, None] * x
        scores[own.sets.events] += (self.schoenfeld(x).T * by_event).T
        return scores


def _products(x: Floats, weights: Floats) -> Floats:
    """X'WX, in blocks that fit the processor's cache."""
    parts = ((x[rows].T * weights[rows]) @ x[rows] for rows in row_blocks(*x.shape))
    return sum(parts, np.zeros((x.shape[1],) * 2))
