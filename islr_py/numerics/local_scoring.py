"""Fitting a generalised additive model: IRLS with an additive model at each step.

This is Hastie and Tibshirani's (1990) local scoring, started from the fit of the linear part.
Each step sets the smoothers afresh for its working weights, and improves any λ chosen by REML.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.numerics.backfitting import Backfit, Columns
from islr_py.numerics.irls import Iterated, Problem
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.numerics.term_smoothers import Basis, Smoother, SplineSmoother, basis_rows
from islr_py.numerics.threads import one_blas_thread

# After this many steps only half of each is taken, which settles an oscillation.
_FULL_STEPS = 20
_UNTUNED_STEPS = 2
_MOST_HALVINGS = 30
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class LinearPart(LeastSquares):
    """The linear coefficients, with a covariance that allows for the curves being estimated."""

    covariance_root: Floats

    @cached_property
    def inverse_factor(self) -> Floats:
        """F with F F' the coefficients' covariance at dispersion 1."""
        return self.covariance_root


@dataclass(frozen=True, eq=False)
class Additive:
    """The curves of a fitted model. ``reference`` makes the linear columns orthonormal."""

    reference: LeastSquares
    backfit: Backfit
    curves: Sequence[Floats]

    @cached_property
    def df(self) -> Floats:
        """Each curve's degrees of freedom beyond its linear part."""
        return self.backfit.curve_df()

    @cached_property
    def curve_squares(self) -> Floats:
        """The rise in Σ w e² when each curve is removed."""
        return self.backfit.curve_squares()

    @cached_property
    def linearity_tests(self) -> Sequence[Floats]:
        """For each curve, a row (Q, ν) for each of its tests."""
        each = map(self.backfit.linearity_tests, range(len(self.curves)))
        return [np.reshape(tests, (-1, 2)) for tests in each]

    @cached_property
    def term_bases(self) -> Sequence[Basis]:
        """What each of the ``curves`` has coefficients for."""
        return [smoother.basis for smoother in self.backfit.smoothers]

    def bases(self, points: Sequence[Floats]) -> list[Any]:
        """Each smoother's sparse basis at its points."""
        return [basis_rows(*pair) for pair in zip(self.term_bases, points, strict=True)]

    def curve(self, j: int, points: Floats) -> Floats:
        """What term j adds to its linear part."""
        return np.asarray(basis_rows(self.term_bases[j], points) @ self.curves[j])

    def variances(self, x: Floats, points: Sequence[Floats]) -> Floats:
        """The linear predictor's variance at dispersion 1."""
        columns = Columns(self.reference.whitened(x), self.bases(points))
        return np.maximum(columns.quadratic(self.covariance), 0)

    def averaged_rows(self, x: Floats, points: Sequence[Floats], shares: Any) -> Floats:
        """``shares @`` the rows of all the columns, in the coordinates of ``covariance``."""
        curves = [(shares @ basis).toarray() for basis in self.bases(points)]
        return np.hstack([shares @ self.reference.whitened(x), *curves])

    def part_variances(self, x: Floats, j: int | None, points: Floats | None) -> Floats:
        """The variance of a contrast ``x`` in the linear coefficients, plus any one curve."""
        dense = x[:, self.reference.kept] @ self.reference.inverse_factor
        used, sparse = np.arange(self.reference.rank), []
        if j is not None and points is not None:
            start = len(used) + sum(map(len, self.curves[:j]))
            used = np.append(used, start + np.arange(len(self.curves[j])))
            sparse = [basis_rows(self.term_bases[j], points)]
        return np.maximum(Columns(dense, sparse).quadratic(self.covariance[np.ix_(used, used)]), 0)

    def self_influence(self, backfit: Backfit, x: Floats, points: Sequence[Floats]) -> Floats:
        """Each training row's leverage, over its working weight."""
        return backfit.self_influence(Columns(self.reference.whitened(x), self.bases(points)))

    def linear_part(self, solution: LeastSquares) -> LinearPart:
        """A fit of the linear columns given the curves, with the whole model's covariance."""
        rank = self.reference.rank
        values, vectors = np.linalg.eigh(self.covariance[:rank, :rank])
        root = self.reference.inverse_factor @ (vectors * np.sqrt(np.maximum(values, 0)))
        state = {field.name: getattr(solution, field.name) for field in fields(solution)}
        return LinearPart(
            **state, covariance_root=root[np.isin(self.reference.kept, solution.kept)]
        )

    @cached_property
    def covariance(self) -> Floats:
        """Of the orthonormal linear coefficients and then the curves', at dispersion 1."""
        return self.backfit.covariance()


@one_blas_thread()
def local_scoring(
    problem: Problem, linear: Iterated, smoothers: Sequence[Smoother], points: Sequence[Floats]
) -> tuple[Iterated, Additive]:
    """Add the curves to the ``linear`` fit. The result's solution is its linear part."""
    reference, family, x = (
        cast(LeastSquares, linear.solution),
        problem.family,
        np.asarray(problem.x),
    )
    bases = [basis_rows(smoother.basis, p) for smoother, p in zip(smoothers, points, strict=True)]
    columns = Columns(reference.whitened(x), bases)
    if not smoothers:
        backfit = Backfit(columns, [], [], np.zeros(len(problem.y)), linear.working_weights)
        return linear, Additive(reference, backfit, [])
    has_reml = any(isinstance(s, SplineSmoother) and s.df is None for s in smoothers)
    has_reml &= not is_perfect(problem, linear)
    is_least_squares = (family.name, family.link.name) == ("gaussian", "identity")
    # A straight fit to a curved truth leaves wild working residuals, which would mislead REML.
    first_tuned = 1 + _UNTUNED_STEPS * (has_reml and not is_least_squares)
    eta, deviance, penalties = linear.predictor, linear.deviance, None
    for iteration in range(1, problem.maxit + 1):
        if iteration == 1 or not is_least_squares:
            residuals, weights = problem.working(eta, problem.evaluate(eta)[0])
            # Measured from the linear fit, so that a large mean costs no digits.
            target = (eta - linear.predictor) + residuals
            backfit = Backfit(columns, smoothers, points, target, weights, penalties)
        if has_reml and iteration >= first_tuned:
            backfit.improve_penalties(not family.estimates_dispersion)
            penalties = backfit.penalties
        theta = backfit.coefficients()
        proposed = linear.predictor + columns.times(theta)
        previous, (mean, deviance) = deviance, problem.evaluate(proposed)
        change = abs(deviance - previous)
        is_steady = iteration > first_tuned and change < problem.tolerance(previous)
        if converged := is_steady or (is_least_squares and not has_reml):
            break
        if not is_least_squares:
            eta = _advanced(problem, eta, (proposed - eta) / (1 if iteration < _FULL_STEPS else 2))
    if np.isinf(deviance):
        raise DataError(
            f"No curves were found for which the {family.link.name} link gives every row a "
            f'possible mean. Use link="{family.safest_link}".'
        )
    curves = np.split(theta, columns.starts)[1:-1]
    bent = sum(basis @ curve for basis, curve in zip(bases, curves, strict=True))
    straight = problem.plus_offset(linear.predictor + target - bent, -1)
    result = replace(
        linear,
        solution=least_squares(x, straight, weights, intercept=problem.intercept),
        predictor=proposed,
        mean=mean,
        working_weights=weights,
        deviance=deviance,
        iterations=iteration,
        converged=converged,
        at_boundary=False,
    )
    return result, Additive(reference, backfit, curves)


def is_perfect(problem: Problem, result: Iterated) -> bool:
    """Whether the residuals are only rounding error."""
    gaps = np.abs(problem.y - result.mean)[problem.weights > 0]
    return bool(gaps.max() <= _ROUNDING * np.abs(problem.y).max())


def _advanced(problem: Problem, eta: Floats, step: Floats) -> Floats:
    """η plus the step, halved until the deviance is near the quadratic that proposed it.

    That makes the penalised deviance fall, without needing a penalty for a local regression.
    """
    mu, deviance = problem.evaluate(eta)
    residuals, weights = problem.working(eta, mu)
    for _ in range(_MOST_HALVINGS):
        allowed = weights @ (step * (1.5 * step - 2 * residuals)) + deviance / len(eta)
        if problem.evaluate(eta + step)[1] - deviance <= allowed:
            break
        step = step / 2
    return eta + step
