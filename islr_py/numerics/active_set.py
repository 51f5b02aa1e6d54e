"""The exact minimum of a quadratic with an elastic-net penalty.

scikit-learn's ``enet_path`` is not used: it takes no penalty factors, is slower at the accuracy
needed to match glmnet, and on a raw polynomial is still 0.5% off after 100,000 sweeps.

Once the non-zero coefficients and their signs are known, the minimum is one linear solve. So
guess them from a nearby solution, solve, and move towards the answer only as far as the signs hold
(Osborne, Presnell and Turlach, 2000). Then let in any column whose gradient exceeds its penalty,
and repeat. Along a path this takes two or three solves for each penalty, however correlated the
columns are.
"""

import numpy as np
from scipy.linalg import blas, lapack

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import DataError
from islr_py.numerics.ranking import largest

_SLACK = 1e-9
_JITTERS = (1e-13, 1e-11, 1e-8, 1e-4)
_FEWEST_ENTRANTS = 8
_MOST_SOLVES = 20_000
_MANY_COLUMNS = 100


class Curvature:
    """H = A'A. If A is wide, H is formed only for the columns that have been active."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        self._is_tall = len(rows) >= rows.shape[1]
        self._gram = rows.T @ rows if self._is_tall else np.empty((0, 0))
        self._held = np.arange(len(self._gram))
        self._places = np.full(rows.shape[1], -1)
        self._places[self._held] = self._held
        self._factored, self._ridges, self._factor = self._held[:0], np.empty(0), np.empty((0, 0))

    def times(self, vector: Floats) -> Floats:
        """Hv."""
        return self._gram @ vector if self._is_tall else self._along(vector) @ self.rows

    def square(self, vector: Floats) -> float:
        """v'Hv."""
        if self._is_tall:
            return float(vector @ self._gram @ vector)
        return float(np.square(self._along(vector)).sum())

    def solve(self, active: Ints, ridge: Floats, right: Floats) -> Floats:
        """(H + diag(ridge))⁻¹ right, within the active columns."""
        if not self._is_tall:
            if np.count_nonzero(ridge) > len(self.rows):
                return self._solve_by_rows(active, ridge, right)
            self._hold(active[self._places[active] < 0])
        if len(active) >= _MANY_COLUMNS and (order := self._refactor(active, ridge)) is not None:
            solution = np.empty(len(active))
            solution[order] = lapack.dpotrs(self._factor, right[order], lower=True)[0]
            return solution
        places = self._places[active]
        return _solve_positive(self._gram.take(places, 0).take(places, 1), ridge, right)

    def _along(self, vector: Floats) -> Floats:
        """Av, reading only the columns that it needs if they are few."""
        used = np.flatnonzero(vector)
        return (
            self.rows[:, used] @ vector[used] if 4 * len(used) < len(vector) else self.rows @ vector
        )

    def _refactor(self, active: Ints, ridge: Floats) -> Ints | None:
        """Update the Cholesky factor, and return its order of ``active``; None if it is singular.

        Columns stand in the order in which they came. It is mostly late ones that leave, so most
        of the last factor still holds.
        """
        positions = np.full(len(self._places), -1)
        positions[active] = np.arange(len(active))
        known = positions[self._factored]
        m = int(np.append((known >= 0) & (ridge[known] == self._ridges), False).argmin())
        positions[self._factored] = -1
        order = np.append(known[known >= 0], positions[positions >= 0])
        places = self._places[active[order]]
        factor = np.zeros((len(order), len(order)), order="F")
        factor[:m, :m] = self._factor[:m, :m]
        if m < len(order):
            new = self._gram.take(places[m:], 0).take(places, 1)
            side = blas.dtrsm(1.0, factor[:m, :m], new[:, :m].T, lower=True).T if m else new[:, :0]
            corner = new[:, m:]
            np.fill_diagonal(corner, (corner.diagonal() + ridge[order[m:]]) * (1 + _JITTERS[0]))
            factor[m:, :m] = side
            factor[m:, m:], failure = lapack.dpotrf((corner - side @ side.T).T, lower=True)
            if failure:
                return None
        self._factored, self._ridges, self._factor = active[order], ridge[order], factor
        return order

    def _hold(self, columns: Ints) -> None:
        if len(columns):
            known = len(self._held)
            self._places[columns] = known + np.arange(len(columns))
            self._held = np.append(self._held, columns)
            border = self.rows[:, columns].T @ self.rows[:, self._held]
            self._gram = np.block([[self._gram, border[:, :known].T], [border]])

    def _solve_by_rows(self, active: Ints, ridge: Floats, right: Floats) -> Floats:
        """Woodbury's identity trades many ridged columns for a system as large as the rows."""
        a, is_ridged = self.rows[:, active], ridge > 0
        spread = np.divide(1, np.sqrt(ridge), out=np.zeros(len(ridge)), where=is_ridged)
        scaled, free = a * spread, a[:, ~is_ridged]
        both = np.column_stack([scaled @ (spread * right), free])
        solved = _solve_positive(scaled @ scaled.T, 1.0, both)
        unridged = _solve_positive(
            free.T @ solved[:, 1:], 0.0, right[~is_ridged] - solved[:, 0] @ free
        )
        solution = spread * (spread * right - (solved[:, 0] + solved[:, 1:] @ unridged) @ scaled)
        solution[~is_ridged] = unridged
        return solution


def minimise(
    curvature: Curvature, start: Floats, descent: Floats, lasso: Floats, ridge: Floats
) -> Floats:
    """The b with the least ½ d'Hd - descent'd + Σ (lasso abs(b) + ½ ridge b²); d = b - start."""
    b, is_signed = start.copy(), lasso > 0
    signs, pull = np.sign(b), descent - ridge * b
    is_settled = False
    _admit(signs, pull, lasso)
    for _ in range(_MOST_SOLVES):
        if is_settled and not _admit(signs, pull, lasso):
            return b
        active = np.flatnonzero((signs != 0) | ~is_signed)
        step = np.zeros(len(b))
        step[active] = curvature.solve(active, ridge[active], (pull - lasso * signs)[active])
        flips = is_signed & ((b + step) * signs < 0)
        is_settled = not flips.any()
        if not is_settled:
            if (turned_back := flips & (b == 0)).any():
                signs[turned_back] = 0
                continue
            step = _shortened(curvature, b, step, flips, pull, lasso, ridge)
        b += step
        signs = np.sign(b)
        pull = descent - curvature.times(b - start) - ridge * b
        if is_settled and not step.any():
            return b
    raise DataError("The penalised fit did not converge. Use a larger lambda_, or alpha below 1.")


def _admit(signs: Floats, pull: Floats, lasso: Floats) -> bool:
    """Give a sign to the zero coefficients pulled hardest beyond their penalty, if any are."""
    excess = np.abs(pull) - lasso * (1 + _SLACK)
    entrants = np.flatnonzero((excess > _JITTERS[0]) & (signs == 0) & (lasso > 0))
    most = max(_FEWEST_ENTRANTS, int(np.count_nonzero(signs)) // 4)
    if len(entrants) > most:
        entrants = entrants[largest(excess[entrants], most)]
    signs[entrants] = np.sign(pull[entrants])
    return len(entrants) > 0


def _shortened(
    curvature: Curvature,
    b: Floats,
    step: Floats,
    flips: Mask,
    pull: Floats,
    lasso: Floats,
    ridge: Floats,
) -> Floats:
    """Stop every coefficient that would change sign at 0, or stop at the first: the better."""
    reach = np.divide(-b, step, out=np.full(len(b), np.inf), where=flips)
    first = np.where(reach == reach.min(), -b, reach.min() * step)

    def change(d: Floats) -> float:
        smooth = curvature.square(d) / 2 + d @ (ridge * d / 2 - pull)
        return float(smooth + lasso @ (np.abs(b + d) - np.abs(b)))

    return min(first, np.where(flips, -b, step), key=change)


def _solve_positive(matrix: Floats, ridge: Floats | float, right: Floats) -> Floats:
    """Solve by Cholesky. A trace of extra ridge lets dependent columns share their coefficient."""
    if len(right) == 0:
        return right
    diagonal = matrix.diagonal() + ridge
    for jitter in _JITTERS:
        np.fill_diagonal(matrix, diagonal * (1 + jitter))
        _, solution, failure = lapack.dposv(matrix.T, right, lower=True)
        if not failure:
            return np.asarray(solution)
    raise DataError("The penalised fit has no solution. Use a larger lambda_.")
