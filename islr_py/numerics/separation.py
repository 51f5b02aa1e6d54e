"""Separation: data for which the likelihood keeps rising as some coefficients grow without bound.

Each row has a side: 1 if only η = ∞ would fit it exactly, -1 if only η = -∞ would, and otherwise
0. The data are separated if some direction d moves every row's x·d towards its side or not at all,
and moves at least one (Albert and Anderson, 1984). Finding d is a linear programme.

It is rarely needed. A weighted regression leaves residuals e with Σ w e x = 0, so Σ w e (x·d) = 0.
If each e has the sign of its row's side, no d can move any of those rows. The last step of a fit
with finite estimates is just such a regression; and under separation, one on the rows that have
settled leaves the programme only the few directions that those rows do not pin down.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Mask
from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares, regression
from islr_py.numerics.factor_matrix import FactorMatrix, Regressors
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.split_matrix import Sparse, row_products

_MOST_SCREENS = 8
_NEGLIGIBLE_PULL = 1e-10
_FEASIBLE = 1e-10
_MOVED = 1e-8
_ROWS_AT_A_TIME = 200


@dataclass(frozen=True, eq=False)
class Separation:
    """``rows`` are fitted exactly in the limit, and ``overlap`` marks the other rows used.

    ``undetermined`` marks the columns whose coefficients the overlap cannot fix. The separating
    directions are ``basis @ u`` for every u with ``cone @ u ≥ 0``.
    """

    rows: Mask
    overlap: Mask
    undetermined: Mask
    cone: Floats | Sparse
    basis: Floats | Sparse

    @property
    def is_complete(self) -> bool:
        """Whether every row is fitted exactly; if not, the separation is quasi-complete."""
        return not self.overlap.any()

    def is_unbounded(self, column: int, sign: int) -> bool:
        """Whether this coefficient can go to ``sign`` × ∞ without lowering the likelihood."""
        if not self.undetermined[column]:
            return False
        aim = sign * (np.arange(len(self.undetermined)) == column) @ self.basis
        aim /= np.linalg.norm(aim)
        return bool(aim @ _furthest(self.cone, aim) > _MOVED)

    def rows_separated_by(self, x: Regressors, sides: Floats) -> Mask:
        """Which rows are still separated when ``x`` has only some of the columns."""
        return _separated_rows(x, sides, self.rows, self.overlap)


def find_separation(
    x: Regressors, sides: Floats, weights: Floats | None = None, residuals: Floats | None = None
) -> Separation | None:
    """The separation in these rows, if there is any. X's columns must be independent.

    Rows with zero weight are ignored. A fit's working ``weights`` and ``residuals`` make the
    search faster; the answer does not depend on them.

    >>> x = np.array([[1.0, 0], [1, 1], [1, 1], [1, 2]])
    >>> find_separation(x, np.array([-1.0, -1, 1, 1])).rows.tolist()
    [True, False, False, True]
    >>> find_separation(x, np.array([-1.0, 1, 1, -1])) is None
    True
    """
    used = np.ones(len(x), dtype=bool) if weights is None else weights > 0
    pinned = used & (sides == 0)
    if weights is not None and residuals is not None:
        pinned |= _settled_rows(x, sides, weights, residuals)
    rows = _separated_rows(x, sides, used & ~pinned, pinned)
    if not rows.any():
        return None
    overlap = used & ~rows
    cone, basis, undetermined = _cone(x, sides, rows, overlap)
    return Separation(rows, overlap, undetermined, cone, basis)


def _settled_rows(x: Regressors, sides: Floats, weights: Floats, residuals: Floats) -> Mask:
    """Rows that no separating direction can move, by the argument at the top of this file."""
    pull = weights * sides * residuals
    settled: Mask = (weights > 0) & ((sides == 0) | (pull > _NEGLIGIBLE_PULL * pull.max()))
    for _ in range(_MOST_SCREENS):
        if not settled.any():
            break
        step = regression(x, residuals, weights * settled, intercept=_has_ones(x)).predict(x)
        moving = settled & (sides * (step - residuals / 2) > 0)
        if not moving.any():
            return settled
        settled &= ~moving
    return np.zeros(len(x), dtype=bool)


def _separated_rows(x: Regressors, sides: Floats, candidates: Mask, pinned: Mask) -> Mask:
    """The candidates that some direction moves while it leaves the pinned rows still."""
    separated = np.zeros(len(x), dtype=bool)
    if not candidates.any() or x.shape[1] == 0:
        return separated
    cone, _, _ = _cone(x, sides, candidates, pinned)
    remaining = np.flatnonzero(candidates)
    # A row that one direction moves constrains no other: add enough of the first to any later one.
    while (moved := _moved_rows(cone)).any():
        separated[remaining[moved]] = True
        cone, remaining = cone[~moved], remaining[~moved]
    return separated


def _moved_rows(cone: Floats | Sparse) -> Mask:
    """Some of the rows that a direction can move, if there are any."""
    up, down = ((sign * cone > _MOVED).sum(axis=0) > 0 for sign in (1, -1))
    if not isinstance(cone, np.ndarray) and (up != down).any():
        # A level whose rows all lie on one side needs no programme, and there may be thousands.
        return np.asarray((abs(cone) > _MOVED) @ (up != down))
    if not (up | down).any():
        return np.zeros(cone.shape[0], dtype=bool)
    return np.asarray(cone @ _furthest(cone, cone.sum(axis=0)) > _MOVED)


def _cone(x: Regressors, sides: Floats, free: Mask, pinned: Mask) -> tuple[Any, Any, Mask]:
    """The free rows as unit vectors, in a basis of the directions that move no pinned row.

    Also that basis, and the columns that take part in it.
    """
    if isinstance(x, FactorMatrix):
        return _sparse_cone(x, sides, free, pinned)
    rows, basis, involved = x[free], np.eye(x.shape[1]), np.ones(x.shape[1], dtype=bool)
    if pinned.any():
        held = least_squares(x, sides, pinned.astype(np.float64), intercept=_has_ones(x))
        basis, involved = basis[:, held.aliased], held.in_dependence()
        basis[held.kept] = -held.dependence
        rows = (rows @ basis) * ~held.estimable(rows)[:, None]
    if rows.any():
        spread = least_squares(rows, sides[free], intercept=_has_ones(rows))
        rows, basis = spread.whitened(rows), basis[:, spread.kept] @ spread.inverse_factor
        lengths = np.linalg.norm(rows, axis=1)
        rows *= (sides[free] / np.where(lengths > 0, lengths, 1))[:, None]
    return rows, basis, involved


def _sparse_cone(x: FactorMatrix, sides: Floats, free: Mask, pinned: Mask) -> tuple[Any, Any, Mask]:
    """The same for a long factor. The directions are only scaled, so that they stay sparse."""
    basis, involved = scipy.sparse.eye_array(x.width, format="csc"), np.ones(x.width, dtype=bool)
    if pinned.any():
        held = regression(x, sides, pinned.astype(np.float64), intercept=_has_ones(x))
        assert isinstance(held, AbsorbedLeastSquares)
        basis, involved = held.null_space, held.in_dependence()
    chosen = x[free].sparse()
    rows = chosen @ basis
    rows = rows.multiply(abs(rows) > _MOVED * (abs(chosen) @ abs(basis)))
    sizes = np.sqrt(row_products(rows.T, rows.T))
    scales = scipy.sparse.diags_array(1 / np.where(sizes > 0, sizes, 1), shape=(len(sizes),) * 2)
    rows, basis = rows @ scales, basis @ scales
    lengths = np.sqrt(row_products(rows, rows))
    signs = scipy.sparse.diags_array(sides[free] / np.where(lengths > 0, lengths, 1), format="csr")
    return signs @ rows, basis, involved


def _furthest(cone: Floats | Sparse, aim: Floats) -> Floats:
    """The u in the unit box with ``cone @ u ≥ 0`` that goes furthest along ``aim``.

    Few rows bind, so the programme starts with a sample and takes in those that it violates.
    """
    batch = _ROWS_AT_A_TIME + 2 * len(aim)
    included = np.zeros(cone.shape[0], dtype=bool)
    included[:: max(len(included) // batch, 1)] = True
    while True:
        bounds = -cone[included]
        solved = scipy.optimize.linprog(
            -aim,
            bounds,
            np.zeros(bounds.shape[0]),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": _FEASIBLE, "presolve": False},
        )
        direction = np.zeros(len(aim)) if solved.x is None else np.asarray(solved.x)
        margins = np.where(included, 0, cone @ direction)
        violated = np.flatnonzero(margins < -_FEASIBLE)
        if len(violated) == 0:
            return direction
        included[violated[np.argsort(margins[violated])[:batch]]] = True


def _has_ones(x: Regressors) -> bool:
    return bool((x[:, 0] == 1).all())
