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

import numpy as np
import scipy

from islr_py.arrays import Floats, Mask
from islr_py.numerics.least_squares import least_squares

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
    cone: Floats
    basis: Floats

    @property
    def is_complete(self) -> bool:
        """Whether every row is fitted exactly; if not, the separation is quasi-complete."""
        return not self.overlap.any()

    def is_unbounded(self, column: int, sign: int) -> bool:
        """Whether this coefficient can go to ``sign`` × ∞ without lowering the likelihood."""
        if not self.undetermined[column]:
            return False
        aim = sign * self.basis[column] / np.linalg.norm(self.basis[column])
        return bool(aim @ _furthest(self.cone, aim) > _MOVED)

    def rows_separated_by(self, x: Floats, sides: Floats) -> Mask:
        """Which rows are still separated when ``x`` has only some of the columns."""
        return _separated_rows(x, sides, self.rows, self.overlap)


def find_separation(
    x: Floats, sides: Floats, weights: Floats | None = None, residuals: Floats | None = None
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


def _settled_rows(x: Floats, sides: Floats, weights: Floats, residuals: Floats) -> Mask:
    """Rows that no separating direction can move, by the argument at the top of this file."""
    pull = weights * sides * residuals
    settled: Mask = (weights > 0) & ((sides == 0) | (pull > _NEGLIGIBLE_PULL * pull.max()))
    for _ in range(_MOST_SCREENS):
        if not settled.any():
            break
        step = least_squares(x, residuals, weights * settled, intercept=_has_ones(x)).predict(x)
        moving = settled & (sides * (step - residuals / 2) > 0)
        if not moving.any():
            return settled
        settled &= ~moving
    return np.zeros(len(x), dtype=bool)


def _separated_rows(x: Floats, sides: Floats, candidates: Mask, pinned: Mask) -> Mask:
    """The candidates that some direction moves while it leaves the pinned rows still."""
    separated = np.zeros(len(x), dtype=bool)
    if not candidates.any() or x.shape[1] == 0:
        return separated
    cone, _, _ = _cone(x, sides, candidates, pinned)
    remaining = np.flatnonzero(candidates)
    # A row that one direction moves constrains no other: add enough of the first to any later one.
    while cone.any():
        moved = cone @ _furthest(cone, cone.sum(axis=0)) > _MOVED
        if not moved.any():
            break
        separated[remaining[moved]] = True
        cone, remaining = cone[~moved], remaining[~moved]
    return separated


def _cone(x: Floats, sides: Floats, free: Mask, pinned: Mask) -> tuple[Floats, Floats, Mask]:
    """The free rows as unit vectors, in a basis of the directions that move no pinned row.

    Also that basis, and the columns that take part in it.
    """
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


def _furthest(cone: Floats, aim: Floats) -> Floats:
    """The u in the unit box with ``cone @ u ≥ 0`` that goes furthest along ``aim``.

    Few rows bind, so the programme starts with a sample and takes in those that it violates.
    """
    batch = _ROWS_AT_A_TIME + 2 * len(aim)
    included = np.zeros(len(cone), dtype=bool)
    included[:: max(len(cone) // batch, 1)] = True
    while True:
        bounds = -cone[included]
        solved = scipy.optimize.linprog(
            -aim,
            bounds,
            np.zeros(len(bounds)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": _FEASIBLE, "presolve": False},
        )
        direction = np.zeros(len(aim)) if solved.x is None else np.asarray(solved.x)
        margins = np.where(included, 0, cone @ direction)
        violated = np.flatnonzero(margins < -_FEASIBLE)
        if len(violated) == 0:
            return direction
        included[violated[np.argsort(margins[violated])[:batch]]] = True


def _has_ones(x: Floats) -> bool:
    return bool((x[:, 0] == 1).all())
