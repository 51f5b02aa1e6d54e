"""Profile-likelihood intervals: the values of a coefficient that a likelihood-ratio test accepts.

With bⱼ held at a value and the rest refitted, r = √((D - D_min) / φ) is nearly linear in that
value, and its slope is the score of the refit. So Newton's method finds r = z in about three fits.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import listing, warn
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.irls import NoValidFitError, irls

if TYPE_CHECKING:
    from islr_py.models.generalised.fit import GlmFit

_EPSILON = 1e-10
_MAXIT = 25
_MOST_STEPS = 40
# Newton's last step squares this error.
_CLOSE = 1e-4
_FURTHEST = 1e4


def profile_limits(fit: "GlmFit", positions: Ints, level: float) -> Floats:
    """The lower and upper limit for each of these columns; NaN for one that is aliased."""
    z, kept = t_multiplier(level, np.inf), fit.solution.kept.tolist()
    limits = np.full((len(positions), 2), np.nan)
    if not fit.dispersion > 0:
        return limits
    failed = []
    for row, column in enumerate(positions):
        if column in kept:
            profile = _Profile(fit, kept.index(column))
            limits[row] = profile.limit(-1, z), profile.limit(1, z)
            failed += [fit.design.columns[column]] if np.isnan(limits[row]).any() else []
    if failed:
        warn(
            f"A limit is NaN for {listing(failed)}, where the model could not be refitted along "
            'the whole profile. Use method="wald" or boot().'
        )
    return limits


class _Profile:
    """The best fits with one coefficient held fixed. ``place`` counts the estimated columns."""

    def __init__(self, fit: "GlmFit", place: int) -> None:
        solution = fit.solution
        self.fit, self.place = fit, place
        self.column = fit.frame.matrix[:, solution.kept[place]]
        self.estimate = float(solution.coefficients[solution.kept[place]])
        self.error = float(np.linalg.norm(solution.inverse_factor[place]) * fit.dispersion**0.5)
        others = fit.problem.with_columns(np.delete(solution.kept, place))
        self.others = replace(others, epsilon=_EPSILON, maxit=_MAXIT)
        self.start = fit.iterated.predictor

    def limit(self, sign: int, z: float) -> float:
        """Where r reaches z, below or above the estimate."""
        separation, first = self.fit.separation, z * self.error
        if separation is not None and separation.undetermined[self.place]:
            if separation.is_unbounded(self.place, sign):
                return sign * np.inf
            # The estimate and its error mean nothing here. Refits are safest near a value of 0.
            first = max(-sign * self.estimate, 1 / float(np.abs(self.column).max()))
        self.start = self.fit.iterated.predictor
        return self.estimate + sign * _crossing(lambda t: self._root(sign, t), z, first)

    def _root(self, sign: int, distance: float) -> tuple[float, float]:
        """r at this distance from the estimate, and its slope; infinite where nothing fits."""
        held = self.others.plus_offset((self.estimate + sign * distance) * self.column)
        problem = replace(self.others, offset=held)
        try:
            # Separated rows have no weight left to steer with, so those refits start afresh.
            start = self.start if self.fit.separation is None else None
            result = irls(problem, start, cautious=True)
        except NoValidFitError:
            return np.inf, np.nan
        if not result.converged or result.at_boundary:
            return np.inf, np.nan
        self.start, dispersion = result.predictor, self.fit.dispersion
        root = float(np.sqrt(max(result.deviance - self.fit.deviance(), 0) / dispersion))
        residuals, weights = problem.working(result.predictor, result.mean)
        score = float(self.column @ (weights * residuals))
        return root, -sign * score / (dispersion * root) if root else np.nan


def _crossing(curve: Callable[[float], tuple[float, float]], height: float, first: float) -> float:
    """Where a rising curve from the origin reaches a height: Newton's steps, kept in a bracket."""
    low, high, at = 0.0, np.inf, first
    for _ in range(_MOST_STEPS):
        value, slope = curve(at)
        step = at + (height - value) / slope if slope > 0 else np.nan
        if abs(value - height) < _CLOSE:
            return step if abs(step - at) < 100 * _CLOSE * at else at
        low, high = (at, high) if value < height else (low, at)
        if low > _FURTHEST * first:
            return np.inf
        if high - low < 1e-6 * low:
            break
        at = step if low < step < min(high, 2 * at) else min((low + high) / 2, 2 * at)
    return np.nan
