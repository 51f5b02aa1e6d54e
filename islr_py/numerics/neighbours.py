"""Finding the k nearest training rows, and every row that ties with the kth.

Identical training rows are merged and sorted first. That keeps discrete data quick, where
thousands of rows can tie, and makes every result independent of the rows' order. A library search
proposes a few more than k points. Their distances are then computed exactly, and the search is
widened for any row whose furthest proposal might still be a tie.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask

_MOST_TREE_COLUMNS = 8
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Votes:
    """For each row: its number of neighbours, and their total of each outcome column.

    ``distances`` are the same totals, with each neighbour's outcome times its squared distance.
    """

    sizes: Floats
    totals: Floats
    distances: Floats


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The distinct training points, with the number of rows and total outcomes at each.

    A squared distance ties with the kth if it is larger by no more than the share ``tolerance``,
    and no larger than that of the row ranked ``last_rank``.
    """

    points: Floats
    sizes: Floats
    totals: Floats
    k: int
    tolerance: float
    last_rank: int

    @classmethod
    def of(
        cls, x: Floats, outcomes: Floats, k: int, tolerance: float, last_rank: int
    ) -> "Neighbours":
        """Merge identical rows of ``x``. ``outcomes`` has a row for each."""
        order = np.lexsort(x.T)
        x = x[order]
        starts = np.flatnonzero(np.append(True, (x[1:] != x[:-1]).any(axis=1)))
        sizes = np.diff(starts, append=len(x)).astype(np.float64)
        totals = np.add.reduceat(outcomes[order], starts)
        return cls(x[starts], sizes, totals, k, tolerance, last_rank)

    def votes(self, x: Floats) -> Votes:
        """Total the outcomes of each row's neighbours."""
        votes = Votes(np.empty(len(x)), *np.empty((2, len(x), self.totals.shape[1])))
        pending, width = np.arange(len(x)), self.k + 2
        while len(pending):
            width = min(width, len(self.points))
            step = max(_BLOCK_CELLS // (width * (x.shape[1] + self.totals.shape[1])), 1)
            blocks = np.split(pending, range(step, len(pending), step))
            pending = np.concatenate([rows[~self._tally(x, rows, width, votes)] for rows in blocks])
            width *= 4
        return votes

    def _tally(self, x: Floats, rows: Ints, width: int, votes: Votes) -> Mask:
        """Fill in these rows from ``width`` proposals each, and say which cannot have more ties."""
        x = x[rows]
        nearby = np.reshape(self._search(x, width), (len(x), width))
        squares = ((self.points[nearby] - x[:, None]) ** 2).sum(axis=2)
        order = np.argsort(squares, axis=1)
        nearby, squares = (np.take_along_axis(a, order, axis=1) for a in (nearby, squares))
        ranks = self.sizes[nearby].cumsum(axis=1)
        kth, last = (
            squares.min(axis=1, where=ranks >= rank, initial=np.inf)
            for rank in (self.k, self.last_rank)
        )
        reach = np.minimum(kth * (1 + self.tolerance), last)
        voting, outcomes = squares <= reach[:, None], self.totals[nearby]
        votes.sizes[rows] = (voting * self.sizes[nearby]).sum(axis=1)
        votes.totals[rows] = np.einsum("ij,ijk->ik", voting, outcomes)
        votes.distances[rows] = np.einsum("ij,ijk->ik", voting * squares, outcomes)
        is_clear = squares[:, -1] > reach + self._search_error(x, reach)
        return np.asarray(is_clear | (width == len(self.points)))

    @cached_property
    def _search(self) -> Callable[[Floats, int], Any]:
        """The positions of the nearest points: by a tree in few dimensions, else by brute force."""
        if self.points.shape[1] <= _MOST_TREE_COLUMNS:
            tree = scipy.spatial.KDTree(self.points)
            return lambda x, width: tree.query(x, width)[1]
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(algorithm="brute").fit(self.points - self._centre)
        return lambda x, width: index.kneighbors(x - self._centre, width, return_distance=False)

    @cached_property
    def _centre(self) -> Floats:
        return np.asarray(self.points.mean(axis=0))

    def _search_error(self, x: Floats, reach: Floats) -> Floats:
        """How far rounding can mislead the search. Brute force computes |x|² + |p|² - 2 x·p."""
        size = reach
        if x.shape[1] > _MOST_TREE_COLUMNS:
            size = reach + ((x - self._centre) ** 2).sum(axis=1)
        return np.asarray(16 * x.shape[1] * np.finfo(np.float64).eps * size)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_search"}
