"""Iteratively reweighted least squares, with R's starting values and stopping rule.

Each step regresses the working response η + (y - μ) / μ' on X, with weights w μ'² / V(μ). As in
R, standard errors come from the last step's weights, which are one step behind the estimates.

R shortens a step only when it leaves the possible means, so it can overshoot and settle on
nonsense. Where that happens the fit is repeated, halving each step for as long as that helps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.numerics.absorbed_least_squares import Solution, regression
from islr_py.numerics.factor_matrix import Regressors
from islr_py.numerics.families import Family
from islr_py.numerics.least_squares import row_blocks
from islr_py.numerics.threads import in_threads, one_blas_thread

EPSILON = 1e-8
MAXIT = 25
MOST_HALVINGS = 60
_CAUTIOUS_MAXIT = 4
_RISE = 1e-7
_STRANDED = 1e10
_ROUNDING = 1e-13
_ARRAYS_AT_ONCE = 4


class NoValidFitError(DataError):
    """No coefficients were found that give every row a possible mean."""


@dataclass(frozen=True, eq=False)
class Iterated:
    """Where the iteration stopped. ``predictor`` is η, with any offset.

    ``at_boundary`` says that the last step was cut short to keep the means possible.
    ``has_settled`` says that the last step proves the estimates finite: see ``separation``.
    """

    solution: Solution
    predictor: Floats
    mean: Floats
    working_weights: Floats
    deviance: float
    iterations: int
    converged: bool
    at_boundary: bool
    has_settled: bool


@dataclass(frozen=True, eq=False)
class Problem:
    """A generalised linear model's data. ``intercept`` says that X's first column is all ones.

    ``trials`` matter only to the start, and only where a binomial's weights are not its trials.
    """

    x: Regressors
    y: Floats
    weights: Floats
    family: Family
    offset: Floats | None = None
    intercept: bool = False
    epsilon: float = EPSILON
    maxit: int = MAXIT
    trials: Floats | None = None

    def with_columns(self, columns: np.ndarray) -> "Problem":
        """The same problem on some of the columns, in their order."""
        has_ones = self.intercept and len(columns) > 0 and columns[0] == 0
        return replace(self, x=self.x[:, columns], intercept=bool(has_ones))

    def working(self, eta: Floats, mu: Floats) -> tuple[Floats, Floats]:
        """The working residuals (y - μ) / μ' and the working weights w μ'² / V(μ)."""
        residuals, weights = np.empty(len(eta)), np.empty(len(eta))

        def fill(rows: slice) -> None:
            slope = self.family.link.derivative(eta[rows])
            residuals[rows] = (self.y[rows] - mu[rows]) / slope
            weights[rows] = self.weights[rows] * slope * (slope / self.family.variance(mu[rows]))

        list(in_threads(fill, self.blocks()))
        return residuals, weights

    def evaluate(self, eta: Floats) -> tuple[Floats, float]:
        """The means and the deviance, which is infinite if any mean is impossible."""
        mu, family = np.empty(len(eta)), self.family

        def deviance_of(rows: slice) -> float:
            mu[rows] = mean = family.link.mean(eta[rows])
            is_possible = family.allows(eta[rows], mean)
            return (
                family.deviance(self.y[rows], mean, self.weights[rows]) if is_possible else np.inf
            )

        with np.errstate(all="ignore"):
            deviance = sum(in_threads(deviance_of, self.blocks()))
        return mu, deviance if np.isfinite(deviance) else np.inf

    def blocks(self) -> Iterator[slice]:
        """Rows few enough that the arrays made on the way stay in the processor's cache."""
        return row_blocks(len(self.y), _ARRAYS_AT_ONCE)

    def plus_offset(self, values: Floats, sign: int = 1) -> Floats:
        """The values with any offset added, or with ``sign=-1`` taken away."""
        return values if self.offset is None else values + sign * self.offset

    @cached_property
    def average(self) -> float:
        """The weighted mean of the response."""
        with one_blas_thread():
            return float(self.weights @ self.y / self.weights.sum())

    @cached_property
    def spread(self) -> float:
        """The deviance about the response's mean."""
        with np.errstate(all="ignore"), one_blas_thread():
            mean = np.broadcast_to(self.average, len(self.y))
            return sum(
                self.family.deviance(self.y[r], mean[r], self.weights[r]) for r in self.blocks()
            )

    def tolerance(self, deviance: float) -> float:
        """The change in deviance below which the iteration stops."""
        return tolerance(self.epsilon, deviance, self.spread, bool(np.ptp(self.y)))


@one_blas_thread()
def irls(problem: Problem, start: Floats | None = None, *, cautious: bool = False) -> Iterated:
    """Maximise the likelihood. ``start`` is a first linear predictor, with any offset.

    A ``cautious`` fit never lets the deviance rise, and so does not always take R's steps.
    """
    if start is None:
        sizes = problem.weights if problem.trials is None else problem.trials
        first_mean = problem.family.starting_mean(problem.y, sizes)
        with np.errstate(all="ignore"):
            start = problem.family.link.predictor(first_mean)
    result, lowest = _iterate(problem, start, cautious)
    if not cautious and (result is None or _has_overshot(problem, result, lowest)):
        second, _ = _iterate(problem, start, cautious=True)
        if result is None or (second is not None and is_above(result.deviance, second.deviance)):
            result = second
    if result is None:
        raise no_valid_fit(problem.family)
    return result


def null_deviance(problem: Problem) -> float:
    """The deviance with only the intercept and offset; NaN if that model is impossible."""
    if problem.intercept and problem.offset is None:
        return problem.spread
    try:
        return irls(problem.with_columns(np.arange(int(problem.intercept)))).deviance
    except NoValidFitError:
        return np.nan


def _has_overshot(problem: Problem, result: Iterated, lowest: float) -> bool:
    """Whether the fit lost ground, or left a row far from its response where the link is flat."""
    return is_above(result.deviance, lowest) or is_stranded(problem, result.predictor, result.mean)


def is_stranded(problem: Problem, eta: Floats, mu: Floats) -> bool:
    """Whether a row is far from its response where the link is flat."""
    y, slope = problem.y, problem.family.link.derivative
    return any(
        (np.abs(y[rows] - mu[rows]) > _STRANDED * np.abs(slope(eta[rows]))).any()
        for rows in problem.blocks()
    )


def is_above(deviance: float, other: float) -> bool:
    """Whether one deviance exceeds another by more than the iteration's own error."""
    return deviance > other + _RISE * (other + 0.1)


def tolerance(epsilon: float, deviance: float, spread: float, varies: bool) -> float:
    """R's ε (|D| + 0.1), with the 0.1 reduced where the units make every deviance tiny."""
    return epsilon * (abs(deviance) + (min(0.1, 100 * spread) if spread > 0 and varies else 0.1))


def most_iterations(maxit: int, cautious: bool) -> int:
    """Shorter steps are allowed more."""
    return maxit * (_CAUTIOUS_MAXIT if cautious else 1)


def is_good_enough(deviance: float, to_beat: float) -> bool:
    """Whether a cautious step needs no more halving."""
    return bool(np.isfinite(deviance) and deviance - _ROUNDING * deviance <= to_beat)


def _iterate(problem: Problem, eta: Floats, cautious: bool) -> tuple[Iterated | None, float]:
    """The result, if the steps stayed possible, and the lowest deviance met on the way."""
    mu, deviance = problem.evaluate(eta)
    if np.isinf(deviance):
        raise no_valid_fit(problem.family)
    lowest = np.inf
    for iteration in range(1, most_iterations(problem.maxit, cautious) + 1):
        with np.errstate(all="ignore"):
            residuals, weights = problem.working(eta, mu)
        if not (np.isfinite(residuals @ weights) and weights.any()):
            return None, lowest
        solution = _regression(problem, eta + residuals, weights)
        before, proposed = eta, problem.plus_offset(solution.predict(problem.x))
        # The start is not a fit of the model, so the first step cannot retreat towards it.
        retreat = eta if iteration > 1 else _constant_predictor(problem)
        previous, (eta, mu, deviance) = deviance, _shortened(problem, proposed, retreat, cautious)
        if np.isinf(deviance):
            return None, lowest
        lowest = min(lowest, deviance)
        if converged := abs(deviance - previous) < problem.tolerance(deviance):
            break
    is_short = eta is not proposed
    at_boundary = is_short and np.isinf(problem.evaluate(proposed)[1])
    has_settled = _has_settled(problem, proposed - before, residuals)
    solution = _regression(problem, eta, weights) if is_short else solution
    fit = Iterated(
        solution, eta, mu, weights, deviance, iteration, converged, at_boundary, has_settled
    )
    return fit, lowest


def _has_settled(problem: Problem, step: Floats, residuals: Floats) -> bool:
    """Whether no row used went more than halfway to a response that only η = ±∞ would fit."""
    for rows in problem.blocks():
        moving = problem.family.sides(problem.y[rows]) * (step[rows] - residuals[rows] / 2) > 0
        if (moving & (problem.weights[rows] > 0)).any():
            return False
    return True


def _regression(problem: Problem, target: Floats, weights: Floats) -> Solution:
    target = problem.plus_offset(target, -1)
    return regression(problem.x, target, weights, intercept=problem.intercept)


def _constant_predictor(problem: Problem) -> Floats:
    """The model with no slopes, near the response's mean."""
    level = 0.0
    if problem.intercept:
        with np.errstate(all="ignore"):
            level = float(problem.family.link.predictor(np.array([problem.average]))[0])
        level -= 0.0 if problem.offset is None else float(problem.offset.mean())
    return problem.plus_offset(np.full(len(problem.y), level))


def _shortened(
    problem: Problem, eta: Floats, retreat: Floats, cautious: bool
) -> tuple[Floats, Floats, float]:
    """Halve a step until its means are possible; if cautious, until it is about the best."""
    mu, deviance = problem.evaluate(eta)
    ceiling = problem.evaluate(retreat)[1] if cautious else np.inf
    for _ in range(MOST_HALVINGS):
        if np.isfinite(deviance) and not cautious:
            break
        halfway = (eta + retreat) / 2
        mean_there, deviance_there = problem.evaluate(halfway)
        if is_good_enough(deviance, min(ceiling, deviance_there)):
            break
        eta, mu, deviance = halfway, mean_there, deviance_there
    return eta, mu, deviance


def no_valid_fit(family: Family) -> NoValidFitError:
    """The error for a link that leaves some mean impossible."""
    advice = "" if family.link.name == family.safest_link else f'use link="{family.safest_link}", '
    return NoValidFitError(
        f"No coefficients were found for which the {family.link.name} link gives every row a "
        f"possible {family.name} mean. Check the response and any offset, {advice}or give start=."
    )
