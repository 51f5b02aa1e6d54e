"""Maximising the partial likelihood by Newton's method, and telling when it has no maximum."""

from dataclasses import dataclass

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import DataError
from islr_py.numerics.concordance import count_pairs
from islr_py.numerics.least_squares import row_blocks
from islr_py.numerics.partial_likelihood import CoxPoint, PartialLikelihood

# R's tolerances: for a column's share of new information, and for a change in log L.
_ALIASED = float(np.finfo(np.float64).eps) ** 0.75
_FLAT = 1e-9
# Changes in the linear predictor. Far past the maximum, the information would be lost to rounding.
_NEGLIGIBLE, _STILL_MOVING, _LONGEST = 1e-8, 1e-2, 20
_MOST_HALVINGS = 30


@dataclass(frozen=True, eq=False)
class CoxSolution:
    """Estimates for the columns ``kept``, with the inverse of the information as ``covariance``.

    ``null_log_lik`` and the ``score_test`` are at b = 0.
    """

    kept: Ints
    values: Floats
    covariance: Floats
    unbounded: Mask
    log_lik: float
    null_log_lik: float
    score_test: float
    converged: bool


def stratum_means(x: Floats, strata: Ints, weights: Floats) -> Floats:
    """A row of weighted means for each stratum."""
    totals = np.bincount(strata, weights)
    shares = weights / np.where(totals > 0, totals, 1)[strata]
    return np.asarray(scipy.sparse.csc_array((shares, strata, np.arange(len(x) + 1))) @ x)


def centred(likelihood: PartialLikelihood, x: Floats) -> Floats:
    """x less its stratum's mean: exactly zero for a column that is constant within strata."""
    strata, weights = likelihood.strata, likelihood.weights * likelihood.sets.is_used
    used, sample = np.flatnonzero(weights), np.zeros(strata.max() + 1, dtype=np.intp)
    sample[strata[used]] = used
    own = strata if strata.any() else strata[:1]
    z = np.subtract(x, x[sample].take(own, axis=0), order="C")
    z -= stratum_means(z, strata, weights).take(own, axis=0)
    return np.asarray(z)


def maximise(likelihood: PartialLikelihood, x: Floats, offset: Floats, maxit: int) -> CoxSolution:
    """Start at b = 0, and halve any step that lowers log L."""
    z = centred(likelihood, x)
    z[~likelihood.sets.is_used | (likelihood.weights == 0)] = 0
    scales = np.max([np.abs(z[rows].T, order="C").max(axis=1) for rows in row_blocks(*z.shape)], 0)
    scales[scales == 0] = 1
    z /= scales
    point = null = likelihood.at(offset)
    if np.isinf(null.value):
        raise DataError("The offset spans too wide a range. It is on the scale of the log hazard.")
    information = null.information(z)
    kept = _independent(
        information, np.einsum("i,ij,ij->j", null.expected * likelihood.weights, z, z)
    )
    z, scales = z if len(kept) == len(scales) else z.take(kept, axis=1), scales[kept]
    covariance, values = inverse_of(information[np.ix_(kept, kept)]), np.zeros(len(kept))
    step = covariance @ (score := null.gradient @ z)
    score_test, converged = float(score @ step), not step.any()
    for _ in range(maxit):
        if converged or not (found := _climbed(point, z, offset, values, step)):
            break
        gain, size = found[0].value - point.value, np.abs(step).max()
        point, values, is_whole = found
        if is_whole:
            point, values = _coasted(point, z, offset, values, step, score, covariance)
        covariance = inverse_of(point.information(z))
        step = covariance @ (score := point.gradient @ z)
        # Towards an infinite estimate, log L levels off while the steps stay as long as ever.
        is_level = is_whole and gain <= -_FLAT * point.value and np.abs(step).max() > size / 2
        converged = is_level or np.abs(step).max() < _NEGLIGIBLE
    unbounded = np.abs(step) > _STILL_MOVING
    if converged and not unbounded.any():
        values = values + step
    elif not converged and not _separates(likelihood, z @ step):
        for j in np.flatnonzero(unbounded):
            unbounded[j] = _separates(likelihood, z[:, j] * step[j])
    figures = point.value, null.value, score_test, bool(converged)
    return CoxSolution(
        kept, values / scales, covariance / scales / scales[:, None], unbounded, *figures
    )


def inverse_of(information: Floats) -> Floats:
    """The inverse, with a vast variance wherever rounding has left no information."""
    roots = np.sqrt(np.maximum(np.diag(information), 1e-100))
    sizes, axes = np.linalg.eigh(information / np.outer(roots, roots))
    factor = axes / roots[:, None] / np.sqrt(np.maximum(sizes, 1e-16))
    return np.asarray(factor @ factor.T)


def _independent(information: Floats, squares: Floats) -> Ints:
    """The columns whose information, after the earlier ones, is more than rounding error."""
    left, kept = information.copy(), []
    for j, size in enumerate(squares):
        if left[j, j] > _ALIASED * size:
            kept.append(j)
            left[j:, j:] -= np.outer(left[j:, j], left[j, j:] / left[j, j])
    return np.array(kept, dtype=np.intp)


def _climbed(
    point: CoxPoint, z: Floats, offset: Floats, values: Floats, step: Floats
) -> tuple[CoxPoint, Floats, bool] | None:
    """The next point, its coefficients, and whether it took the whole step."""
    eta, move = z @ values, z @ step
    share = min(1.0, (_LONGEST + np.ptp(eta)) / np.ptp(move))
    for _ in range(_MOST_HALVINGS):
        trial = point.likelihood.at(offset + eta + share * move)
        if trial.value >= point.value - 1e-12 * (1 - point.value):
            return trial, values + share * step, share == 1
        share /= 2
    return None


def _coasted(
    point: CoxPoint,
    z: Floats,
    offset: Floats,
    values: Floats,
    step: Floats,
    score: Floats,
    covariance: Floats,
) -> tuple[CoxPoint, Floats]:
    """Follow a Newton ``step`` with BFGS steps, which need no information, while they shrink fast.

    ``score`` and ``covariance`` are from before that step.
    """
    while (curvature := step @ (fall := score - (score := point.gradient @ z))) > 0:
        turn = np.eye(len(step)) - np.outer(step, fall / curvature)
        covariance = turn @ covariance @ turn.T + np.outer(step, step / curvature)
        size, step = np.abs(step).max(), covariance @ score
        if not _NEGLIGIBLE / 2 < np.abs(step).max() < size / 3:
            break
        if not ((found := _climbed(point, z, offset, values, step)) and found[2]):
            break
        point, values, _ = found
    return point, values


def _separates(likelihood: PartialLikelihood, direction: Floats) -> bool:
    """Whether every event has the highest score at risk, so that log L rises for ever."""
    scores = np.round(direction / np.ptp(direction), 9)
    return not count_pairs(likelihood.observed, scores, likelihood.weights).counts[:, 1].any()
