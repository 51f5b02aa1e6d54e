"""Regression that resists outliers: an S-estimate, and M-estimation from a start.

The S-estimate (Rousseeuw and Yohai, 1984) has the least robust scale s, which solves
Σ ρ(r/s) = (n − p)/2 for the bisquare ρ. Up to half of the rows may be wrong. It is found by fast-S
(Salibian-Barrera and Yohai, 2006): many starts take two steps each, and the best few go on. Random
sets of p rows are seldom clean when p is large, so halves of the data are tried too, as in Hubert,
Rousseeuw and Verdonck (2012).

All steps work on orthonormal columns and on residuals, where the normal equations are accurate.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Mask
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.numerics.threads import one_blas_thread

# The bisquare's constant at which s estimates σ for normal errors.
_BREAKDOWN_CONSTANT = 1.548
_NORMAL_MAD = 0.6745
# Residuals below this share of the numbers that they come from are rounding error.
_ROUNDING = 1e-12
# A rejected row keeps this much of a median regression's weight. It settles any coefficient that
# only rejected rows bear on, such as a rare level's.
_TRACE = 1e-9
_RIDGE = 1e-15
_SEARCHED_ROWS, _SEARCHED_PER_COLUMN = 500, 10
_FINALISTS = 8
_MOST_PRODUCTS = 1_000_000


@dataclass(frozen=True)
class Psi:
    """An M-estimator: ``weight`` is ψ(u)/u and ``slope`` is ψ′(u), for a residual of u scales."""

    weight: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]


def _bisquare_room(u: Floats, c: float = 4.685) -> Floats:
    return np.maximum(1 - (u / c) ** 2, 0)


# Huber's and the bisquare are 95% efficient for normal errors. Hampel's bends at 2, 4 and 8.
PSI = {
    "huber": Psi(
        lambda u: 1.345 / np.maximum(np.abs(u), 1.345),
        lambda u: np.where(abs(u) <= 1.345, 1.0, 0.0),
    ),
    "bisquare": Psi(
        lambda u: _bisquare_room(u) ** 2,
        lambda u: _bisquare_room(u) * (5 * _bisquare_room(u) - 4),
    ),
    "hampel": Psi(
        lambda u: np.interp(np.abs(u), [4, 8], [2, 0]) / np.maximum(np.abs(u), 2),
        lambda u: np.select([abs(u) <= 2, abs(u) <= 4, abs(u) <= 8], [1, 0, -0.5], 0),
    ),
}


@dataclass(frozen=True, eq=False)
class RobustFit:
    """``coefficients`` are NaN for aliased columns. ``weights`` are those of the last step.

    ``scale`` is 0 if about half of the rows or more are fitted exactly. Their residuals are then
    exactly 0 and their weights 1, and all other weights are 0.
    """

    coefficients: Floats
    residuals: Floats
    scale: float
    weights: Floats
    steps: int
    converged: bool


def high_breakdown_fit(x: Floats, y: Floats) -> RobustFit:
    """The S-estimate. It is the same in any order of the rows, and draws on no shared stream.

    It is only 29% efficient, so follow it with ``m_steps`` before judging single rows.
    """
    random = np.random.default_rng(0)
    order = np.lexsort((np.einsum("ij,j->i", x, random.random(x.shape[1])), y))
    order = order[random.permutation(len(y))]
    x, y = x[order], y[order]
    with one_blas_thread():
        basis = _Basis.of(x, y)
        (n, p), q, noise = basis.q.shape, basis.q, basis.noise
        moves = np.zeros((1, p))
        if n > p > 0:
            some = slice(max(_SEARCHED_ROWS, _SEARCHED_PER_COLUMN * p))
            few, start = q[some], basis.residuals[some]
            halves = _halves(x[some], y[some], start)
            starts = np.vstack([np.ones((1, len(few))), halves, _elemental(few, random)])
            moves = _weighted_moves(few, np.maximum(starts, _TRACE**1.5), start)
            for steps, kept in ((2, _FINALISTS), (8, 2)):
                moves = _descend(few, start, moves, noise, steps)[0][:kept]
            moves = _descend(q, basis.residuals, moves, noise, 5)[0][:1]
        moves, steps = _descend(q, basis.residuals, moves, noise, 200)
        residuals = basis.cleaned(basis.residuals - q @ moves[0])
    scale = float(_scales(residuals[None], p, noise, 200)[0])
    weights = _bisquare_room(residuals / scale, _BREAKDOWN_CONSTANT) ** 2
    if 2 * np.count_nonzero(residuals) <= n - p:
        scale, weights = 0.0, 1.0 * (residuals == 0)
    back = np.argsort(order)
    coefficients = basis.coefficients(moves[0])
    return RobustFit(coefficients, residuals[back], scale, weights[back], steps, steps < 200)


def m_steps(
    x: Floats,
    y: Floats,
    start: RobustFit | None = None,
    psi: Psi = PSI["bisquare"],
    *,
    maxit: int = 50,
    acc: float = 1e-4,
) -> RobustFit:
    """Solve Σ ψ(r/s) x = 0 by reweighted least squares, until r changes by ``acc`` of its length.

    From a ``start``, s stays at its scale: after ``high_breakdown_fit`` that is the MM-estimate
    (Yohai, 1987). From least squares, s is median |r| / 0.6745 before each step.
    """
    if start is not None and start.scale == 0:
        return start
    basis = _Basis.of(x, y)
    residuals = basis.residuals if start is None else start.residuals
    steps, converged = 0, False
    while steps < maxit and not converged:
        residuals = basis.cleaned(residuals)
        scale = start.scale if start else float(np.median(np.abs(residuals))) / _NORMAL_MAD
        if scale == 0:
            weights, converged = 1.0 * (residuals == 0), True
            break
        weights = psi.weight(residuals / scale)
        move = _weighted_moves(basis.q, _with_trace(weights, residuals / scale)[None], residuals)[0]
        converged = bool(np.linalg.norm(move) <= acc * np.linalg.norm(residuals))
        residuals, steps = residuals - basis.q @ move, steps + 1
    coefficients = basis.coefficients((basis.residuals - residuals) @ basis.q)
    return RobustFit(coefficients, residuals, scale, weights, steps, converged)


@dataclass(frozen=True, eq=False)
class _Basis:
    """Least squares, with orthonormal columns ``q``. Any other fit is a move along them."""

    solution: LeastSquares
    q: Floats
    residuals: Floats
    noise: float

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "_Basis":
        solution = least_squares(x, y, intercept=x.shape[1] > 0 and bool((x[:, 0] == 1).all()))
        residuals = solution.residuals(x, y)
        noise = _ROUNDING * float(np.abs(residuals).mean() + np.abs(y).mean() / 100) or _ROUNDING
        return cls(solution, solution.whitened(x), residuals, noise)

    def cleaned(self, residuals: Floats) -> Floats:
        return np.where(np.abs(residuals) <= 10 * self.noise, 0.0, residuals)

    def coefficients(self, move: Floats) -> Floats:
        coefficients = self.solution.coefficients.copy()
        coefficients[self.solution.kept] += self.solution.inverse_factor @ move
        return coefficients


def _halves(x: Floats, y: Floats, residuals: Floats) -> Mask:
    """The lower, upper and middle half of the rows along each of several directions."""
    columns = np.column_stack([y, residuals, x])
    columns = columns - np.median(columns, axis=0)
    # A dummy is 0 in half of the rows once centred, and a half along it would lose a level.
    spreads = np.median(np.abs(columns), axis=0)
    columns = columns[:, spreads > 0] / spreads[spreads > 0]
    centred = columns - columns.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    along = np.column_stack([columns, columns @ axes[:, -3:], np.linalg.norm(columns, axis=1)]).T
    along = along - np.median(along, axis=1, keepdims=True)
    return np.vstack(
        [along <= 0, along >= 0, abs(along) <= np.median(abs(along), 1, keepdims=True)]
    )


def _elemental(q: Floats, random: np.random.Generator) -> Mask:
    """Random sets of p rows. There are fewer for many columns, where they are seldom clean."""
    n, p = q.shape
    keys = random.random((20 if p > 30 else int(np.clip(10_000 // n, 60, 200)), n))
    return np.asarray(keys <= np.partition(keys, p - 1, axis=1)[:, p - 1 : p])


def _descend(
    q: Floats, start: Floats, moves: Floats, noise: float, most: int
) -> tuple[Floats, int]:
    """Lower each candidate's scale by reweighting. Returns them best first, and the steps taken."""
    n, p = q.shape
    residuals = start - moves @ q.T
    scales, steps = _scales(residuals, p, noise, 1)[:, None], 0
    while steps < most and n > p > 0:
        u = residuals / scales
        room = _bisquare_room(u, _BREAKDOWN_CONSTANT)
        weights = room * room
        step = _weighted_moves(q, _with_trace(weights, u), residuals)
        moves, residuals, steps = moves + step, residuals - step @ q.T, steps + 1
        if (np.abs(step) <= 1e-5 * scales).all():
            break
        scales = _rescaled(residuals, scales, p, noise)
    if len(moves) == 1:
        return moves, steps
    for _ in range(4):
        scales = _rescaled(residuals, scales, p, noise)
    return moves[np.argsort(scales[:, 0], kind="stable")], steps


def _scales(residuals: Floats, p: int, noise: float, most: int) -> Floats:
    """s for each row of residuals, from the quantile that p exact fits leave in the middle."""
    middle = min((residuals.shape[1] + p) // 2, residuals.shape[1] - 1)
    sizes = np.partition(np.abs(residuals), middle, axis=1)[:, middle : middle + 1]
    scales = np.maximum(sizes / _NORMAL_MAD, noise)
    for _ in range(most):
        before, scales = scales, _rescaled(residuals, scales, p, noise)
        if (np.abs(scales - before) <= 1e-10 * scales).all():
            break
    return np.ravel(scales)


def _rescaled(residuals: Floats, scales: Floats, p: int, noise: float) -> Floats:
    """One step towards Σ ρ(r/s) = (n − p)/2, where ρ(u) = 1 − (1 − (u/c)²)³ up to c."""
    n = residuals.shape[1]
    room = _bisquare_room(residuals / scales, _BREAKDOWN_CONSTANT)
    total = np.maximum(n - np.einsum("ij,ij,ij->i", room, room, room), 0)
    return np.asarray(np.maximum(scales * np.sqrt(2 * total[:, None] / max(n - p, 1)), noise))


def _with_trace(weights: Floats, u: Floats) -> Floats:
    return np.asarray(np.maximum(weights, _TRACE / (1 + np.abs(u))))


def _weighted_moves(q: Floats, weights: Floats, residuals: Floats) -> Floats:
    """(Q'WQ)⁻¹ Q'Wr for each row of weights."""
    n, p = q.shape
    if len(weights) > p and n * p * p <= _MOST_PRODUCTS:
        by_row = (q[:, :, None] * q[:, None, :]).reshape(n, p * p)
        products = (weights @ by_row).reshape(len(weights), p, p)
    else:
        products = np.array([(q.T * row) @ q for row in weights])
    right = (weights * residuals) @ q
    return np.asarray(np.linalg.solve(products + _RIDGE * np.eye(p), right[:, :, None])[:, :, 0])
