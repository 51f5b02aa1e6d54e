"""Cubic interpolation on a grid that follows the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Ints, Mask

_CUBIC_NODES = 4


@dataclass(frozen=True, eq=False)
class Lattice:
    """All combinations of the values on each axis; the last axis varies fastest."""

    axes: Sequence[Floats]

    @classmethod
    def covering(cls, points: Floats, most_nodes: int) -> "Lattice":
        """A grid over the points' range. An axis with few distinct values uses just those."""
        distinct = [np.unique(column) for column in points.T]
        axes: dict[int, Floats] = {}
        for k in sorted(range(len(distinct)), key=lambda k: len(distinct[k])):
            room = most_nodes / math.prod(map(len, axes.values()))
            size = round(room ** (1 / (len(distinct) - len(axes))))
            axes[k] = distinct[k] if len(distinct[k]) <= size else _spread_over(points[:, k], size)
        return cls([axes[k] for k in range(len(axes))])

    @property
    def nodes(self) -> Floats:
        """A row for each node."""
        return np.column_stack([axis.ravel() for axis in np.meshgrid(*self.axes, indexing="ij")])

    def contains(self, points: Floats) -> Mask:
        """Which points lie within the grid's range."""
        low, high = np.array([axis[[0, -1]] for axis in self.axes]).T
        return np.asarray(((points >= low) & (points <= high)).all(axis=1))

    def rows(self, points: Floats) -> Any:
        """The sparse matrix that takes values at the nodes to piecewise cubics at points."""
        from scipy.sparse import csr_array

        n, size = len(points), math.prod(map(len, self.axes))
        columns, entries = np.zeros((n, 1), dtype=np.intp), np.ones((n, 1))
        for axis, x in zip(self.axes, points.T, strict=True):
            near, shares = _lagrange(axis, x, min(_CUBIC_NODES, len(axis)))
            shape = n, columns.shape[1] * near.shape[1]
            columns = (columns[:, :, None] * len(axis) + near[:, None, :]).reshape(shape)
            entries = (entries[:, :, None] * shares[:, None, :]).reshape(shape)
        starts = np.arange(n + 1) * columns.shape[1]
        return csr_array((entries.ravel(), columns.ravel(), starts), shape=(n, size))


def _spread_over(x: Floats, size: int) -> Floats:
    """Values across x's range, at a density midway between even and that of x itself."""
    ordered = np.sort(x)
    marks = np.unique(ordered[np.linspace(0, len(x) - 1, 4 * size).astype(np.intp)])
    progress = np.linspace(0, 1, len(marks)) + (marks - marks[0]) / np.ptp(marks)
    return np.asarray(np.interp(np.linspace(0, 2, size), progress, marks))


def _lagrange(axis: Floats, x: Floats, size: int) -> tuple[Ints, Floats]:
    """The ``size`` nodes around each x, and their weights in the polynomial through them."""
    first = np.clip(np.searchsorted(axis, x) - size // 2, 0, len(axis) - size)
    near = first[:, None] + np.arange(size)
    values, shares = axis[near].T, np.ones((size, len(x)))
    for own in range(size):
        for other in set(range(size)) - {own}:
            shares[own] *= (x - values[other]) / (values[own] - values[other])
    return near, shares.T
