"""Cells that halve the data, and cubics blended across them (Cleveland and Grosse, 1991).

A function is held as its value and its slopes at the cells' corners. Along an edge it is the
cubic through the nearest corners on that edge, which may be a smaller neighbour's. Inside a
rectangle the edges are blended, as in a Coons patch, so that the surface is continuous.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask

_MARGIN = 0.005
_LEAF = -1


@dataclass(frozen=True, eq=False)
class Cells:
    """A k-d tree in one or two dimensions. Each node has a box, from ``low`` to ``high``.

    A node is cut across its ``axis`` into the nodes ``child`` and ``child + 1``.
    """

    low: Floats
    high: Floats
    axis: Ints
    child: Ints
    corners: Floats

    @classmethod
    def of(cls, points: Floats, most: int) -> "Cells":
        """Cut at the median of the widest axis until a cell has at ``most`` so many points."""
        margin = _MARGIN * np.ptp(points, axis=0)
        boxes = [np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])]
        members, links = {0: points}, []
        # The list grows as it is read.
        for node, box in enumerate(boxes):
            own = members.pop(node)
            links.append((0, _LEAF))
            if len(own) <= most:
                continue
            axis, cut, is_below = _median_cut(own)
            if cut in box[:, axis]:
                continue
            links[node] = axis, len(boxes)
            for side, rows in ((1, is_below), (0, ~is_below)):
                members[len(boxes)] = own[rows]
                boxes.append(box.copy())
                boxes[-1][side, axis] = cut
        corners = [corner for box in boxes for corner in itertools.product(*box.T)]
        low, high = np.transpose(boxes, (1, 0, 2))
        axes, children = np.transpose(links)
        return cls(low, high, axes, children, np.unique(corners, axis=0))

    @property
    def width(self) -> Floats:
        """The whole box's length on each axis. A slope is the rise over this run."""
        return np.asarray(self.high[0] - self.low[0])

    @property
    def size(self) -> int:
        """How many numbers hold a function: corner by corner, its value and then its slopes."""
        return len(self.corners) * (len(self.width) + 1)

    def rows(self, points: Floats) -> Any:
        """The sparse matrix that takes those numbers to points. Beyond the box it is straight."""
        leaves = self._leaves(points)
        low, high = self.low[leaves], self.high[leaves]
        parts: list[tuple[Ints, Floats]]
        if len(self.width) == 1:
            ends = np.searchsorted(self.corners[:, 0], np.array([low[:, 0], high[:, 0]]))
            values, slopes = self._hermite(0, points, low, high)
            parts = [(2 * ends, values), (2 * ends + 1, slopes)]
        else:
            parts = [part for along in (0, 1) for part in self._edges(along, points, low, high)]
        columns, entries = (np.vstack(pieces).T for pieces in zip(*parts, strict=True))
        starts = np.arange(len(points) + 1) * columns.shape[1]
        rows = scipy.sparse.csr_array(
            (entries.ravel(), columns.ravel(), starts), shape=(len(points), self.size)
        )
        rows.sum_duplicates()
        return rows

    def _leaves(self, points: Floats) -> Ints:
        nodes = np.zeros(len(points), dtype=np.intp)
        while len(inner := np.flatnonzero(self.child[nodes] != _LEAF)):
            axis, child = self.axis[nodes[inner]], self.child[nodes[inner]]
            nodes[inner] = child + (points[inner, axis] > self.high[child, axis])
        return nodes

    def _hermite(self, k: int, points: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Along axis k, a cubic's weights on the values at its two ends, and on the slopes."""
        length = high[:, k] - low[:, k]
        share = (points[:, k] - low[:, k]) / length
        u = np.clip(share, 0, 1)
        far = u * u * (3 - 2 * u)
        slopes = np.array([share * (1 - u) ** 2, (share - 1) * u * u])
        return np.array([1 - far, far]), slopes * (length / self.width[k])

    def _edges(self, k: int, points: Floats, low: Floats, high: Floats) -> list[tuple[Ints, Any]]:
        """Columns and entries for the two edges along axis k, less half of the corners' patch."""
        other, corners = 1 - k, self.corners
        # Complex numbers sort by line, and then by position along it.
        keys = corners[:, other] + 1j * corners[:, k]
        order = keys.argsort()
        inside = np.clip(points[:, k], low[:, k], high[:, k])
        across = zip((low, high), *self._hermite(other, points, low, high), strict=True)
        parts = []
        for side, by_value, by_slope in across:
            first, last, after = (
                np.searchsorted(keys[order], side[:, other] + 1j * place)
                for place in (low[:, k], high[:, k], inside)
            )
            after = np.maximum(after, first + 1)
            for ends, share in ((order[[after - 1, after]], 1), (order[[first, last]], -0.5)):
                values, slopes = self._hermite(k, points, corners[ends[0]], corners[ends[1]])
                parts += [
                    (3 * ends, share * by_value * values),
                    (3 * ends + 1 + k, share * by_value * slopes),
                    (3 * ends + 1 + other, share * by_slope * values),
                ]
        return parts


def _median_cut(points: Floats) -> tuple[int, float, Mask]:
    """The widest axis, its median, and the points that go below the cut.

    How R shares out points tied at the median depends on their order. Here half as many go below
    as would balance the cells, evenly spread, which came nearest to R's fits on shuffled rows.
    """
    axis = int(np.ptp(points, axis=0).argmax())
    x, middle = points[:, axis], (len(points) - 1) // 2
    cut = float(np.partition(x, middle)[middle])
    is_below, tied = x < cut, np.flatnonzero(x == cut)
    share = (middle - np.count_nonzero(is_below)) // 2 + 1
    spread = ((np.arange(share) + 0.5) * len(tied) / share).astype(np.intp)
    is_below[tied[np.lexsort(points[tied].T)][spread]] = True
    return axis, cut, is_below
