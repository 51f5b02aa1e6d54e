"""Least squares on blocks of rows. Their triangles stack, and reduce to that of all the rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats
from islr_py.numerics.factor_matrix import Regressors
from islr_py.numerics.least_squares import LeastSquares, least_squares


def block_solution(
    x: Regressors, y: Floats, weights: Floats | None, intercept: bool
) -> LeastSquares | None:
    """None if no row has any weight."""
    if weights is not None and not weights.any():
        return None
    return least_squares(np.asarray(x), y, weights, intercept=intercept)


def pooled(solutions: Sequence[LeastSquares | None]) -> LeastSquares | None:
    """The solution on all the blocks' rows.

    Each block was shifted by its own means. Moving it to the common ones changes only the row of
    its triangle that belongs to the intercept.
    """
    parts = [part for part in solutions if part is not None]
    if len(parts) < 2:
        return parts[0] if parts else None
    weights = np.array([part.total_weight for part in parts])
    shift = weights / weights.sum() @ np.array([part.shift for part in parts])
    triangles = [part.compressed.copy() for part in parts]
    for triangle, part in zip(triangles, parts, strict=True):
        triangle[0] += (part.shift - shift) * triangle[0, 0]
    stack = replace(
        parts[0],
        compressed=np.vstack(triangles),
        shift=shift,
        n_rows=sum(part.n_rows for part in parts),
        total_weight=float(weights.sum()),
    )
    return stack.restricted_to(np.arange(len(shift) - 1))


def equivalent_rows(solution: LeastSquares, intercept: bool) -> Floats:
    """A few rows of [X y] with the means, the covariances and so the dependences of them all."""
    size = len(solution.shift)
    if not intercept:
        return np.asarray(solution.compressed * np.sqrt(size / solution.total_weight))
    spread = solution.compressed[1:] * np.sqrt((size - 1) / solution.total_weight)
    centre = solution.shift + solution.compressed[0] / solution.compressed[0, 0]
    return np.asarray(centre + np.vstack([spread, -spread]))
