"""A Cholesky factor that follows its matrix as columns come and go."""

import numpy as np
from scipy.linalg import lapack

from islr_py.arrays import Floats, Mask

_BLOCK = 16


class UpdatedCholesky:
    """Upper triangular R with R'R = H. Each change of k columns in m costs about km², not m³."""

    def __init__(self) -> None:
        self.size = 0
        # R is its top left corner, which LAPACK reads in place.
        self._room = np.zeros((0, 0), order="F")

    def keep(self, is_kept: Mask) -> None:
        """Drop the other columns. Reflections fold their rows into the triangle that remains."""
        if is_kept.all():
            return
        first = int(is_kept.argmin())
        later, dropped = first + np.flatnonzero(is_kept[first:]), np.flatnonzero(~is_kept)
        columns, self.size = self._room.T[later, : self.size], first + len(later)
        if len(later):
            triangle, rows = columns.take(later, 1).T, columns.take(dropped, 1).T
            block = min(_BLOCK, len(later))
            triangle = lapack.dtpqrt(0, block, triangle, rows, overwrite_a=True)[0]
            self._room[:first, first : self.size] = columns[:, :first].T
            self._room[first : self.size, first : self.size] = triangle

    def extend(self, border: Floats) -> bool:
        """Add these last rows of H, unless that makes it singular. They may be written over."""
        old, size = self.size, border.shape[1]
        side = self._solved(border[:, :old].T, transposed=True)
        corner = border[:, old:] - side.T @ side if old else border
        # LAPACK finds the lower triangle sooner than the upper.
        corner, failure = lapack.dpotrf(corner.T, lower=True, overwrite_a=True)
        if failure:
            return False
        self._room = with_room(self._room.T, old, size, square=True).T
        self._room[:old, old:size], self._room[old:size, old:size] = side, corner.T
        self.size = size
        return True

    def solve(self, right: Floats) -> Floats:
        """H⁻¹ right."""
        return self._solved(self._solved(right, transposed=True), transposed=False)

    def _solved(self, right: Floats, transposed: bool) -> Floats:
        if not self.size:
            return right
        return np.asarray(lapack.dtrtrs(self._room[:, : self.size], right, trans=transposed)[0])


def with_room(table: Floats, n_used: int, n_needed: int, *, square: bool = False) -> Floats:
    """The table, or a larger one with its first rows and room to spare, so as to copy seldom."""
    if n_needed <= len(table):
        return table
    n_rows = n_needed + n_used // 2
    larger = np.zeros((n_rows, n_rows if square else table.shape[1]))
    larger[:n_used, : table.shape[1]] = table[:n_used]
    return larger
