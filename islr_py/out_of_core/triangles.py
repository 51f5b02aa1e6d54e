"""Least squares on blocks of rows. Their triangles stack, and reduce to that of all the rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats
from islr_py.numerics.factor_matrix import FactorMatrix, Regressors
from islr_py.numerics.least_squares import LeastSquares, least_squares, solved, triangle_of


def block_solution(
    x: Regressors, y: Floats, weights: Floats | None, intercept: bool
) -> LeastSquares | None:
    """None if no row has any weight."""
    if weights is not None and not weights.any():
        return None
    if isinstance(x, FactorMatrix):
        return _by_levels(x, y, np.ones(len(y)) if weights is None else weights, intercept)
    return least_squares(x, y, weights, intercept=intercept)


def _by_levels(x: FactorMatrix, y: Floats, weights: Floats, intercept: bool) -> LeastSquares:
    """The rows have the cross-products of each level's mean, plus those about the means.

    So the longest factor's dummies take one row for each level, and not for each of the block's.
    """
    codes, at = x.factors[0]
    # Two models side by side may each have the factor.
    alike = [f.at for f in x.factors if len(f.at) == len(at) and np.array_equal(f.codes, codes)]
    levels = np.concatenate([np.flatnonzero(each >= 0) for each in alike])
    dummies = np.concatenate([each[each >= 0] for each in alike])
    others = np.setdiff1d(np.arange(x.width), dummies)
    values = np.column_stack([np.asarray(x[:, others]), y])
    others, sizes = np.append(others, x.width), np.bincount(codes, weights, len(at))
    shift, total = np.zeros(x.width + 1), float(sizes.sum())
    if intercept:
        shift[others], shift[dummies] = weights @ values / total, sizes[levels] / total
        shift[0] = 0
    values = np.asfortranarray(values - shift[others])
    means = np.zeros((len(at), x.width + 1), order="F")
    means[levels, dummies] = 1
    for position, column in zip(others, values.T, strict=True):
        # The second round takes out the first's rounding error, which would hide an aliased column.
        for _ in range(2):
            mean = np.bincount(codes, weights * column, len(at)) / np.where(sizes > 0, sizes, 1)
            column -= mean[codes]
            means[:, position] += mean
    means[:, dummies] -= shift[dummies]
    within = np.zeros((len(others), x.width + 1))
    within[:, others] = triangle_of(values * np.sqrt(weights)[:, None])
    triangle = triangle_of(np.vstack([means * np.sqrt(sizes)[:, None], within]))
    return solved(triangle, shift, len(y), total)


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
