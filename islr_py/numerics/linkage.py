"""Agglomeration by the Lance-Williams updates, breaking ties as R does.

scipy's nearest-neighbour chains merge tied pairs in another order, which on whole-number data
gives other heights and other clusters. So this keeps, for each cluster, its nearest among those
that come after it, and merges the first pair at the least distance. A merged cluster stands where
its first row stood.

Nodes are numbered as scipy numbers them: the n rows first, then each merge in turn.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints

# From each other cluster's distances to a and b, the distance between a and b, and the sizes of
# a, b and the others. Rounding decides ties, so the order of the arithmetic matters.
_Update = Callable[[Floats, Floats, float, float, float, Floats], Floats]


def _ward(a: Floats, b: Floats, ab: float, na: float, nb: float, n: Floats) -> Floats:
    return ((na + n) * a + (nb + n) * b - n * ab) / (na + nb + n)


def _centroid(a: Floats, b: Floats, ab: float, na: float, nb: float, n: Floats) -> Floats:
    return (na * a + nb * b - na * nb * ab / (na + nb)) / (na + nb)


UPDATES: dict[str, _Update] = {
    "complete": lambda a, b, ab, na, nb, n: np.maximum(a, b),
    "single": lambda a, b, ab, na, nb, n: np.minimum(a, b),
    "average": lambda a, b, ab, na, nb, n: (na * a + nb * b) / (na + nb),
    "mcquitty": lambda a, b, ab, na, nb, n: (a + b) / 2,
    "median": lambda a, b, ab, na, nb, n: (a + b - ab / 2) / 2,
    "centroid": _centroid,
    "ward.D": _ward,
    "ward.D2": _ward,
}


def agglomerate(distances: Floats, n: int, method: str) -> tuple[Ints, Floats]:
    """The two nodes joined by each merge, the lower-numbered first, and its height."""
    is_squared = method == "ward.D2"
    forest = _Forest(np.square(distances) if is_squared else distances.copy(), n, UPDATES[method])
    nodes, children, heights = list(range(n)), [], []
    for step in range(n - 1):
        first, second, height = forest.merge_closest()
        children.append(sorted((nodes[first], nodes[second])))
        heights.append(height)
        nodes[first] = n + step
    return np.array(children, dtype=np.intp), np.sqrt(heights) if is_squared else np.array(heights)


def leaf_order(children: Ints) -> Ints:
    """The rows from left to right in the dendrogram."""
    pairs, n = children.tolist(), len(children) + 1
    order, waiting = [], [2 * n - 2]
    while waiting:
        node = waiting.pop()
        if node < n:
            order.append(node)
        else:
            waiting += reversed(pairs[node - n])
    return np.array(order, dtype=np.intp)


def node_clusters(children: Ints, k: int) -> Ints:
    """Each node's cluster when only k are left, from 0 in order of first row; -1 above the cut."""
    n = len(children) + 1
    tops = list(range(2 * n - k))
    for step, (left, right) in reversed(list(enumerate(children[: n - k].tolist()))):
        tops[left] = tops[right] = tops[n + step]
    return np.append(pd.factorize(np.array(tops))[0], np.full(k - 1, -1)).astype(np.intp)


class _Forest:
    """The clusters so far. The distance from i to a later j is at ``starts[i] + j``."""

    def __init__(self, distances: Floats, n: int, update: _Update) -> None:
        self.distances, self.n, self.update = distances, n, update
        self.alive = np.arange(n)
        self.starts = self.alive * (2 * n - self.alive - 3) // 2 - 1
        self.sizes = np.ones(n)
        self.neighbours, self.gaps = np.full(n, -1), np.full(n, np.inf)
        for cluster in range(n - 1):
            self._find_neighbour(cluster)

    def merge_closest(self) -> tuple[int, int, float]:
        """Join the closest two clusters; return where they stood and how far apart."""
        distances, sizes = self.distances, self.sizes
        a = int(self.gaps.argmin())
        b, height = int(self.neighbours[a]), float(self.gaps[a])
        self.alive = self.alive[self.alive != b]
        others = self.alive[self.alive != a]
        to_a, to_b = self._places(others, a), self._places(others, b)
        merged = self.update(
            distances[to_a], distances[to_b], height, sizes[a], sizes[b], sizes[others]
        )
        distances[to_a], distances[to_b] = merged, np.inf
        distances[self.starts[a] + b] = self.gaps[b] = np.inf
        sizes[a] += sizes[b]
        self.neighbours[b] = -1
        is_stale = (self.neighbours == a) | (self.neighbours == b)
        earlier = others[: others.searchsorted(a)]
        closer = np.flatnonzero(merged[: len(earlier)] < self.gaps[earlier])
        drawn = earlier[closer]
        self.neighbours[drawn], self.gaps[drawn], is_stale[drawn] = a, merged[closer], False
        for cluster in np.flatnonzero(is_stale).tolist():
            self._find_neighbour(cluster)
        return a, b, height

    def _places(self, others: Ints, cluster: int) -> Ints:
        split = others.searchsorted(cluster)
        before, after = self.starts[others[:split]] + cluster, self.starts[cluster] + others[split:]
        return np.concatenate([before, after])

    def _find_neighbour(self, cluster: int) -> None:
        start = self.starts[cluster]
        later = self.distances[start + cluster + 1 : start + self.n]
        closest = later.argmin()
        self.neighbours[cluster], self.gaps[cluster] = cluster + 1 + closest, later[closest]
