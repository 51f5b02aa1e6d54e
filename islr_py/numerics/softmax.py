"""Maximum likelihood for the multinomial logit, by Newton's method.

The columns are first made orthonormal, so that neither their units nor their overlap affects the
steps. The first class is the baseline, with a linear predictor of zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve

from islr_py.arrays import Floats, Ints
from islr_py.numerics.least_squares import LeastSquares, least_squares, row_blocks
from islr_py.numerics.threads import one_blas_thread

_DEVIANCE_TOLERANCE = 1e-12
_MOST_HALVINGS = 40
# Near a finite maximum the steps vanish. Under separation they stay near 1 on the logit scale.
_SETTLED_STEP = 0.1
# Keeps the information positive definite where separation has drained it.
_JITTER = 1e-14


@dataclass(frozen=True, eq=False)
class Softmax:
    """A fitted model. ``slopes`` has a row for each orthonormal column of ``basis``.

    ``root`` is the Cholesky factor of the information, ordered class by class.
    """

    basis: LeastSquares
    slopes: Floats
    root: Floats
    deviance: float
    iterations: int
    converged: bool
    settled: bool

    @property
    def coefficients(self) -> Floats:
        """A row for each class but the first; NaN for an aliased column."""
        table = np.full((self.slopes.shape[1], len(self.basis.coefficients)), np.nan)
        table[:, self.basis.kept] = (self.basis.inverse_factor @ self.slopes).T
        return table

    def covariance(self) -> Floats:
        """The covariance of ``coefficients.ravel()``."""
        restore = np.full((len(self.basis.coefficients), self.basis.rank), np.nan)
        restore[self.basis.kept] = self.basis.inverse_factor
        (width, rank), others = restore.shape, self.slopes.shape[1]
        inverse = cho_solve((self.root, True), np.eye(len(self.root)))
        blocks = inverse.reshape(others, rank, others, rank).swapaxes(1, 2)
        return np.asarray(restore @ blocks @ restore.T).swapaxes(1, 2).reshape(others * width, -1)

    def probabilities(self, x: Floats) -> Floats:
        """A row for each row of a model matrix and a column for each class."""
        return np.exp(_log_probabilities(self.basis.whitened(x), self.slopes)).T


@one_blas_thread()
def fit_softmax(
    x: Floats, codes: Ints, n_classes: int, weights: Floats | None, *, intercept: bool, maxit: int
) -> Softmax:
    """Minimise the deviance, -2 Σ w log P(the row's class)."""
    basis = least_squares(x, np.zeros(len(x)), weights, intercept=intercept)
    w = np.ones(len(x)) if weights is None else weights
    problem = _Problem(basis.whitened(x)[w > 0], codes[w > 0], w[w > 0])
    slopes = np.zeros((basis.rank, n_classes - 1))
    if intercept:
        totals = np.bincount(codes, w)
        slopes[0] = np.log(totals[1:] / totals[0]) / problem.z[0, 0]
    deviance, probabilities = problem.assess(slopes)
    iterations, converged, step = 0, not slopes.size, np.zeros_like(slopes)
    root = problem.information_root(probabilities)
    while not converged and iterations < maxit:
        iterations += 1
        score = problem.score(probabilities)
        step = cho_solve((root, True), score.ravel()).reshape(score.shape).T
        slack = _DEVIANCE_TOLERANCE * (deviance + problem.w.sum())
        converged = bool(np.sum(score.T * step) <= slack)
        for halvings in range(_MOST_HALVINGS):
            trial = slopes + step / 2**halvings
            if (outcome := problem.assess(trial))[0] <= deviance + slack:
                slopes, (deviance, probabilities) = trial, outcome
                break
        root = problem.information_root(probabilities)
    settled = converged and bool(np.abs(problem.z @ step).max(initial=0) < _SETTLED_STEP)
    return Softmax(basis, slopes, root, deviance, iterations, converged, settled)


@dataclass(frozen=True, eq=False)
class _Problem:
    """The rows with positive weight. Probabilities here have a row for each class."""

    z: Floats
    codes: Ints
    w: Floats

    def assess(self, slopes: Floats) -> tuple[float, Floats]:
        """The deviance and the probabilities."""
        logs = _log_probabilities(self.z, slopes)
        return -2 * float(self.w @ logs[self.codes, np.arange(len(self.z))]), np.exp(logs)

    def score(self, probabilities: Floats) -> Floats:
        """Σ w (yₖ - pₖ) z, with a row for each class but the first."""
        is_own = self.codes == np.arange(1, len(probabilities))[:, None]
        residuals = np.where(is_own, _complements(probabilities), -probabilities[1:])
        return np.asarray((residuals * self.w) @ self.z)

    def information_root(self, probabilities: Floats) -> Floats:
        """The Cholesky factor of the matrix with blocks Σ w pⱼ (δⱼₖ - pₖ) z z'."""
        p, q, rank = probabilities[1:], _complements(probabilities), self.z.shape[1]
        size = len(p) * rank
        information, own = np.zeros((size, size)), np.zeros((len(p), rank, rank))
        for rows in row_blocks(len(self.z), size):
            z = self.z[rows].T * np.sqrt(self.w[rows])
            scaled = p[:, None, rows] * z
            flat = scaled.reshape(size, z.shape[1])
            information -= flat @ flat.T
            own += (scaled * q[:, None, rows]) @ z.T
        for k, block in enumerate(own):
            information[k * rank : (k + 1) * rank, k * rank : (k + 1) * rank] = block
        jitter = _JITTER * np.trace(information) + np.finfo(np.float64).tiny
        return np.asarray(np.linalg.cholesky(information + jitter * np.eye(size)), dtype=np.float64)


def _complements(probabilities: Floats) -> Floats:
    """1 - p for each class but the first, as the sum of the others, which keeps its digits."""
    return np.asarray((1 - np.eye(len(probabilities)))[1:] @ probabilities)


def _log_probabilities(z: Floats, slopes: Floats) -> Floats:
    logits = np.vstack([np.zeros(len(z)), slopes.T @ z.T])
    logits -= logits.max(axis=0)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=0)))
