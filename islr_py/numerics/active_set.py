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
from scipy.linalg import lapack

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import DataError
from islr_py.numerics.cholesky_updates import UpdatedCholesky, with_room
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
        self._held, self._held_columns = np.arange(len(self._gram)), np.empty((0, len(rows)))
        self._places = np.full(rows.shape[1], -1)
        self._places[self._held] = self._held
        self._factored, self._ridges, self._factor = self._held[:0], np.empty(0), UpdatedCholesky()

    def times(self, vector: Floats) -> Floats:
        """Hv."""
        return self._gram @ vector if self._is_tall else self.along(vector) @ self.rows

    def square(self, vector: Floats) -> float:
        """v'Hv."""
        if self._is_tall:
            return float(vector @ self._gram @ vector)
        return float(np.square(self.along(vector)).sum())

    def along(self, vector: Floats) -> Floats:
        """Av for a wide A, reading only the columns that have been active if those are enough."""
        part = vector[self._held]
        if np.count_nonzero(part != 0) < np.count_nonzero(vector != 0):
            return self.rows @ vector
        return part @ self._held_columns[: len(part)]

    def solve(self, active: Ints, ridge: Floats, right: Floats) -> Floats:
        """(H + diag(ridge))⁻¹ right, within the active columns."""
        if not self._is_tall:
            if np.count_nonzero(ridge) > len(self.rows):
                return self._solve_by_rows(active, ridge, right)
            self._hold(active[self._places[active] < 0])
        if len(active) >= _MANY_COLUMNS and (order := self._refactor(active, ridge)) is not None:
            solution = np.empty(len(active))
            solution[order] = self._factor.solve(right[order])
            return solution
        places = self._places[active]
        return _solve_positive(self._gram.take(places, 0).take(places, 1), ridge, right)

    def _refactor(self, active: Ints, ridge: Floats) -> Ints | None:
        """Update the Cholesky factor, and return its order of ``active``; None if it is singular.

        Columns stand in the order in which they came. It is mostly late ones that leave, so most
        of the last factor still holds.
        """
        positions = np.full(len(self._places), -1)
        positions[active] = np.arange(len(active))
        known = positions[self._factored]
        is_kept = (known >= 0) & (ridge[known] == self._ridges)
        self._factor.keep(is_kept)
        self._factored, self._ridges = self._factored[is_kept], self._ridges[is_kept]
        is_new = np.ones(len(active), dtype=bool)
        is_new[known[is_kept]] = False
        new = np.flatnonzero(is_new)
        order = np.concatenate([known[is_kept], new])
        if len(new):
            border = self._gram.take(self._places[active[new]], 0)
            border = border.take(self._places[active[order]], 1)
            corner = border[:, -len(new) :]
            np.fill_diagonal(corner, (corner.diagonal() + ridge[new]) * (1 + _JITTERS[0]))
            if not self._factor.extend(border):
                return None
        self._factored, self._ridges = active[order], ridge[order]
        return order

    def _hold(self, columns: Ints) -> None:
        if len(columns):
            old, size = len(self._held), len(self._held) + len(columns)
            self._places[columns] = np.arange(old, size)
            self._held = np.concatenate([self._held, columns])
            self._held_columns = held = with_room(self._held_columns, old, size)
            self._gram = with_room(self._gram, old, size, square=True)
            held[old:size] = self.rows.T[columns]
            border = held[:size] @ held[old:size].T
            self._gram[:size, old:size], self._gram[old:size, :old] = border, border[:old].T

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


def excesses(signs: Floats, pull: Floats, lasso: Floats) -> tuple[Ints, Floats]:
    """The zero coefficients that are pulled beyond their penalty, and how far each column is."""
    excess = np.abs(pull) - lasso * (1 + _SLACK)
    return np.flatnonzero((excess > _JITTERS[0]) & (signs == 0) & (lasso > 0)), excess


def _admit(signs: Floats, pull: Floats, lasso: Floats) -> bool:
    """Give a sign to the zero coefficients pulled hardest beyond their penalty, if any are."""
    entrants, excess = excesses(signs, pull, lasso)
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
