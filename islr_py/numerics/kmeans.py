"""The search for a partition with the least within-cluster sum of squares.

scikit-learn's ``KMeans`` is not used: Lloyd's algorithm stalls above the total that R reaches, most
of all with small clusters or many variables.

Moving a row x from cluster a to cluster b lowers the total if

    n_b / (n_b + 1) ‖x - c_b‖²  <  n_a / (n_a - 1) ‖x - c_a‖²

(Hartigan and Wong, 1979). All the rows that would gain are moved at once. If together they do not
lower the total, the better half is tried, and so on down to one row, which always does. The search
ends where no single row can gain.
"""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.random import RandomStream

MOST_PASSES = 100

_ROUNDING = 1e-12
# Between passes over all rows, only those nearest to changing cluster are watched.
_WATCHED_SHARE, _FEWEST_WATCHED = 0.1, 500
_FEW_ROWS, _MOST_RELOCATIONS_A_START = 1_000, 5


@dataclass(frozen=True, eq=False)
class Partition:
    """Each row's cluster from 0, the clusters' means, and their total sum of squares."""

    codes: Ints
    centres: Floats
    total: float
    passes: int
    is_settled: bool


def best_partition(
    points: Floats, k: int, n_starts: int, most_passes: int, source: RandomStream
) -> Partition:
    """The best of several starts, then some tries at moving one of its centres elsewhere.

    Starts are drawn as in k-means++. ``points`` are centred, with at least k distinct rows.
    """
    starts = (_spread_start(points, k, source) for _ in range(n_starts))
    best = min((settle(points, codes, k, most_passes) for codes in starts), key=lambda p: p.total)
    for trial in range(_relocations(len(points), k, n_starts)):
        centres = best.centres.copy()
        centres[trial % k] = points[_draw(_squares(points - centres[best.codes]), source)]
        codes = nearest(points, centres)
        if np.bincount(codes, minlength=k).all():
            best = min(best, settle(points, codes, k, most_passes), key=lambda p: p.total)
    return best


def settle(points: Floats, codes: Ints, k: int, most_passes: int) -> Partition:
    """Transfer rows between k clusters, none empty, until no row can gain."""
    search = _Search(points, codes, k)
    n_watched = max(_FEWEST_WATCHED, int(len(points) * _WATCHED_SHARE))
    passes, is_settled = 0, False
    while not is_settled and passes < most_passes:
        passes += 1
        if len(points) <= 2 * n_watched:
            search.settle(np.arange(len(points)))
            is_settled = True
        else:
            is_settled = not search.settle(search.nearest_to_moving(n_watched))
    centres = cluster_means(points, search.codes, k)
    total = float(_squares(points - centres[search.codes]).sum())
    return Partition(search.codes, centres, total, passes, is_settled)


def nearest(points: Floats, centres: Floats) -> Ints:
    """The position of each row's nearest centre."""
    distances = [_squares(points - centre) for centre in centres]
    return np.asarray(np.argmin(distances, axis=0))


def cluster_means(points: Floats, codes: Ints, k: int) -> Floats:
    """The mean row of each of k clusters."""
    return _sums(points, codes, k) / np.bincount(codes, minlength=k)[:, None]


class _Search:
    """A partition being improved."""

    def __init__(self, points: Floats, codes: Ints, k: int) -> None:
        self.points, self.codes, self.k = points, codes.copy(), k
        self.lengths = _squares(points)
        self.sizes = np.bincount(codes, minlength=k)
        self.centres = cluster_means(points, codes, k)

    def nearest_to_moving(self, n_rows: int) -> Ints:
        """The rows that would gain most, or lose least, by moving."""
        gains, _ = self._gains(self.points, self.lengths, self.codes)
        return np.argpartition(-gains, n_rows)[:n_rows]

    def settle(self, rows: Ints) -> bool:
        """Transfer these rows until none can gain, and say whether any moved."""
        points, lengths, has_moved = self.points[rows], self.lengths[rows], False
        while True:
            gains, costs = self._gains(points, lengths, self.codes[rows])
            movers = np.flatnonzero(gains > 0)
            movers = movers[np.argsort(-gains[movers], kind="stable")]
            targets, n_moved = costs[:, movers].argmin(axis=0), len(movers)
            while n_moved and not self._move(rows[movers[:n_moved]], targets[:n_moved]):
                n_moved //= 2
            if not n_moved:
                return has_moved
            has_moved = True

    def _gains(self, points: Floats, lengths: Floats, codes: Ints) -> tuple[Floats, Floats]:
        """What each row's best transfer would save, and the cost of joining each cluster."""
        costs = (-2 * self.centres) @ points.T
        costs += lengths
        costs += _squares(self.centres)[:, None]
        own = codes * len(points) + np.arange(len(points))
        # A cluster's last row must stay.
        leaving = self.sizes * (self.sizes > 1) / np.maximum(self.sizes - 1, 1)
        savings = costs.take(own) * leaving[codes]
        costs *= (self.sizes / (self.sizes + 1))[:, None]
        costs.put(own, np.inf)
        return savings - np.maximum(costs.min(axis=0), 0), costs

    def _move(self, rows: Ints, targets: Ints) -> bool:
        """Make the transfers if together they lower the total, judged without cancellation."""
        sources, points, k = self.codes[rows], self.points[rows], self.k
        sizes = self.sizes + np.bincount(targets, minlength=k) - np.bincount(sources, minlength=k)
        if not sizes.all():
            return False
        arriving, leaving = points - self.centres[targets], points - self.centres[sources]
        pulls = _sums(arriving, targets, k) - _sums(leaving, sources, k)
        shifts = pulls / sizes[:, None]
        before = np.vdot(leaving, leaving)
        if np.vdot(arriving, arriving) - np.vdot(pulls, shifts) >= before * (1 - _ROUNDING):
            return False
        self.codes[rows], self.sizes, self.centres = targets, sizes, self.centres + shifts
        return True


def _relocations(n_rows: int, k: int, n_starts: int) -> int:
    """Local optima differ most with few rows and many clusters, where tries are also cheap."""
    if n_rows > _FEW_ROWS:
        return min(k - 1, n_starts - 1)
    return min(k - 1, _MOST_RELOCATIONS_A_START) * (n_starts - 1)


def _spread_start(points: Floats, k: int, source: RandomStream) -> Ints:
    """Clusters round k rows, each drawn in proportion to its squared distance from the others."""
    codes = np.zeros(len(points), dtype=np.intp)
    least = _squares(points - points[_draw(np.ones(len(points)), source)])
    for cluster in range(1, k):
        distances = _squares(points - points[_draw(least, source)])
        codes[distances < least] = cluster
        least = np.minimum(least, distances)
    return codes


def _draw(weights: Floats, source: RandomStream) -> int:
    totals = weights.cumsum()
    return int(totals.searchsorted(totals[-1] * source.uniform(1)[0]))


def _sums(points: Floats, codes: Ints, k: int) -> Floats:
    return np.asarray((np.arange(k)[:, None] == codes) @ points)


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
