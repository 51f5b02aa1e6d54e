"""Profile-likelihood intervals: the values of a coefficient that a likelihood-ratio test accepts.

With bⱼ held at a value and the rest refitted, r = √((D - D_min) / φ) is nearly linear in that
value, and its slope is the score of the refit. So Newton's method finds r = z in about three fits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import listing, warn
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.irls import Iterated, NoValidFitError, Problem, irls
from islr_py.numerics.separation import Separation

_EPSILON = 1e-10
_MAXIT = 25
_MOST_STEPS = 60
# Newton's last step squares this error.
_CLOSE = 1e-4
_FURTHEST = 1e4
_FINEST = 1e-6


@dataclass(frozen=True, eq=False)
class Profiled:
    """The fit whose coefficients are profiled. ``names`` label its columns."""

    names: Sequence[str]
    problem: Problem
    iterated: Iterated
    dispersion: float
    separation: Separation | None


def profile_limits(fit: Profiled, positions: Ints, level: float) -> Floats:
    """The lower and upper limit for each of these columns; NaN for one that is aliased."""
    z, kept = t_multiplier(level, np.inf), fit.iterated.solution.kept.tolist()
    limits = np.full((len(positions), 2), np.nan)
    if not fit.dispersion > 0:
        return limits
    failed = []
    for row, column in enumerate(positions):
        if column in kept:
            profile = _Profile(fit, kept.index(column))
            limits[row] = profile.limit(-1, z), profile.limit(1, z)
            failed += [fit.names[column]] if np.isnan(limits[row]).any() else []
    if failed:
        warn(
            f"A limit is NaN for {listing(failed)}, where the model could not be refitted along "
            'the whole profile. Use method="wald" or boot().'
        )
    return limits


class _Profile:
    """The best fits with one coefficient held fixed. ``place`` counts the estimated columns."""

    def __init__(self, fit: Profiled, place: int) -> None:
        solution = fit.iterated.solution
        self.fit, self.place = fit, place
        self.column = fit.problem.x[:, solution.kept[place]]
        self.estimate = float(solution.coefficients[solution.kept[place]])
        self.error = float(solution.unscaled_errors[place] * fit.dispersion**0.5)
        others = fit.problem.with_columns(np.delete(solution.kept, place))
        self.others = replace(others, epsilon=_EPSILON, maxit=_MAXIT)

    def limit(self, sign: int, z: float) -> float:
        """Where r reaches z, below or above the estimate."""
        separation, first = self.fit.separation, z * self.error
        unit = 1 / float(np.abs(self.column).max())
        if separation is not None and separation.undetermined[self.place]:
            if separation.is_unbounded(self.place, sign):
                return sign * np.inf
            # The estimate and its error mean nothing here. Refits are safest near a value of 0.
            first = max(-sign * self.estimate, unit)
        self.start = self.fit.iterated.predictor
        self.far = self.fit.iterated.deviance + (2 * z) ** 2 * self.fit.dispersion
        self.start_deviance = self.fit.iterated.deviance if separation is None else np.inf
        curve = partial(self._root, sign)
        return self.estimate + sign * crossing(curve, z, first, _FINEST * min(first, unit))

    def _root(self, sign: int, distance: float) -> tuple[float, float]:
        """r at this distance from the estimate, and its slope; infinite where nothing fits."""
        held = self.others.plus_offset((self.estimate + sign * distance) * self.column)
        problem, dispersion = replace(self.others, offset=held), self.fit.dispersion
        if (result := self._best_refit(problem)) is None:
            return np.inf, np.nan
        # A refit far up the profile may have lost its way, and would mislead the next.
        if result.deviance < max(self.far, self.start_deviance):
            self.start, self.start_deviance = result.predictor, result.deviance
        root = float(np.sqrt(max(result.deviance - self.fit.iterated.deviance, 0) / dispersion))
        residuals, weights = problem.working(result.predictor, result.mean)
        score = float(self.column @ (weights * residuals))
        return root, -sign * score / (dispersion * root) if root else np.nan

    def _best_refit(self, problem: Problem) -> Iterated | None:
        """From the last refit or afresh, and both ways if the first ends far up the profile."""
        # Separated rows have no weight left to steer with, so those refits first start afresh.
        starts = [self.start, None] if self.fit.separation is None else [None, self.start]
        # Cauchy tails give the deviance several minima, so every start is tried.
        if has_several_minima := problem.family.link.name == "cauchit":
            starts.append(self.fit.iterated.predictor)
        refits = []
        for refit in filter(None, map(partial(_refit, problem), starts)):
            refits.append(refit)
            if refit.deviance < self.far and not has_several_minima:
                break
        return min(refits, key=lambda refit: refit.deviance, default=None)


def _refit(problem: Problem, start: Floats | None) -> Iterated | None:
    try:
        result = irls(problem, start, cautious=True)
    except NoValidFitError:
        return None
    return result if result.converged and not result.at_boundary else None


def crossing(
    curve: Callable[[float], tuple[float, float]], height: float, first: float, finest: float
) -> float:
    """Where a rising curve from the origin reaches a height: Newton's steps, kept in a bracket.

    A refit from a distant start can stop too high, but never too low. So the bracket's far end is
    tried again whenever a step from nearer to it points beyond it.
    """
    low, high, at = 0.0, np.inf, first
    for _ in range(_MOST_STEPS):
        value, slope = curve(at)
        step = at + (height - value) / slope if slope > 0 else np.nan
        if abs(value - height) < _CLOSE:
            return step if abs(step - at) < 100 * _CLOSE * at else at
        low, high = (at, high if at < high else np.inf) if value < height else (low, at)
        if low > _FURTHEST * first:
            return np.inf
        if high - low < finest:
            break
        if at < high <= min(step, 2 * at):
            at = high
        else:
            at = step if low < step < min(high, 2 * at) else min((low + high) / 2, 2 * at)
    return np.nan
