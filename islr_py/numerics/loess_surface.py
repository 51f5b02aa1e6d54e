"""A loess surface: computed at every point, or for large inputs on a grid and interpolated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.least_squares import row_blocks
from islr_py.numerics.local_regression import group_sums, kernels, pooled, radii

# A grid in four dimensions is coarse, so it is put off for longer.
_MOST_DIRECT_SITES = {1: 3_000, 2: 3_000, 3: 3_000, 4: 10_000}
_MOST_SQUARED_SITES = 3_000
_GRID_NODES = {2: 625, 3: 1_000, 4: 1_296}
_PROBES = 50
_BIWEIGHT_REACH = 6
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
        n, size = len(points), math.prod(map(len, self.axes))
        columns, entries = np.zeros((n, 1), dtype=np.intp), np.ones((n, 1))
        for axis, x in zip(self.axes, points.T, strict=True):
            near, shares = _lagrange(axis, x, min(_CUBIC_NODES, len(axis)))
            shape = n, columns.shape[1] * near.shape[1]
            columns = (columns[:, :, None] * len(axis) + near[:, None, :]).reshape(shape)
            entries = (entries[:, :, None] * shares[:, None, :]).reshape(shape)
        starts = np.arange(n + 1) * columns.shape[1]
        return scipy.sparse.csr_array((entries.ravel(), columns.ravel(), starts), shape=(n, size))


class Local(NamedTuple):
    """At each target, with l its row of the smoother: l'y, Σ l² / w, Σ l², and its own kernel."""

    fit: Floats
    variance: Floats
    squares: Floats
    own: Floats
    deficient: Mask


@dataclass(frozen=True, eq=False)
class LoessSurface:
    """The local regression of y on the rows' sites. ``robustness`` multiplies the weights."""

    sites: Floats
    groups: Ints
    y: Floats
    weights: Floats
    robustness: Floats
    span: float
    degree: int
    grid: Lattice | None

    @classmethod
    def of(
        cls, points: Floats, y: Floats, weights: Floats, span: float, degree: int, direct: bool
    ) -> "LoessSurface":
        """The surface without robustness. Unless ``direct``, many sites call for a grid."""
        sites, groups = pooled(points)
        grid = None
        if not direct and len(sites) > _MOST_DIRECT_SITES[points.shape[1]]:
            on_line = int(np.clip(40 / span, 150, 2_000))
            grid = Lattice.covering(points, _GRID_NODES.get(points.shape[1], on_line))
        return cls(sites, groups, y, weights, np.ones(len(y)), span, degree, grid)

    def at(self, points: Floats) -> Local:
        """The surface at any points. Beyond the grid it is computed directly."""
        targets, groups = pooled(points)
        found = np.empty((len(Local._fields), len(targets)))
        inside = self.grid.contains(targets) if self.grid else np.zeros(len(targets), dtype=bool)
        found[:, ~inside] = self._direct(targets[~inside])
        if self.grid is not None:
            found[:, inside] = self._interpolated(self.grid, targets[inside])
        fit, variance, squares, own, deficient = found[:, groups]
        return Local(fit, variance, squares, own, deficient > 0.5)

    @cached_property
    def training(self) -> Local:
        """The surface at each row."""
        return self.at(self.sites[self.groups])

    @property
    def residuals(self) -> Floats:
        """y minus the surface."""
        return self.y - self.training.fit

    @property
    def leverage(self) -> Floats:
        """The smoother matrix's diagonal."""
        return self.training.own * self.weights * self.robustness

    @cached_property
    def one_delta(self) -> float:
        """tr M, where M = (I - L)(I - L)' and L is the smoother matrix."""
        return float(len(self.y) - 2 * self.leverage.sum() + self.training.squares.sum())

    @cached_property
    def two_delta(self) -> float:
        """tr M². With many sites it is taken to be tr M, from which it differs by a few units."""
        if len(self.sites) > _MOST_SQUARED_SITES:
            return self.one_delta
        weights = self.weights * self.robustness
        totals, squares = group_sums(self.groups, weights), group_sums(self.groups, weights**2)
        reach = radii(self.sites, self.sites, self._counts, self.span)
        kernel = np.zeros((len(reach), len(reach)))
        for block in kernels(self.sites, reach, self.sites, totals, self.degree):
            kernel[block.rows, block.columns] = block.values[:, 0]
        # Within a site, L sees the weights only along the ones vector and one direction across it.
        root = np.sqrt(self._counts)
        along = np.eye(len(root)) - root[:, None] * kernel * (totals / root)
        gram = along @ along.T
        uneven = np.flatnonzero(squares * self._counts > totals**2 * (1 + 1e-12))
        across = root[:, None] * kernel[:, uneven]
        across *= np.sqrt((squares - totals**2 / self._counts)[uneven])
        if len(uneven):
            gram += across @ across.T
        return float(np.vdot(gram, gram) + 2 * np.vdot(across, across) + len(self.y) - len(root))

    @cached_property
    def interpolation_error(self) -> float:
        """The root mean square gap from the direct surface, at a spread of the rows."""
        rows = np.argsort(self.groups)[np.linspace(0, len(self.y) - 1, _PROBES).astype(np.intp)]
        gaps = self._direct(self.sites[self.groups[rows]])[0] - self.training.fit[rows]
        return float(np.sqrt(np.mean(gaps**2)))

    def reweighted(self) -> "LoessSurface":
        """The next robust fit: Tukey's biweight of each residual over six times their median."""
        sizes = np.abs(self.residuals)
        # Where most rows are fitted exactly, the median is rounding error.
        limit = max(_BIWEIGHT_REACH * float(np.median(sizes)), 1e-9 * float(np.ptp(self.y)))
        if limit == 0:
            return self
        return replace(self, robustness=np.maximum(1 - (sizes / limit) ** 2, 0) ** 2)

    def pseudo_residuals(self) -> Floats:
        """Residuals of the plain fit to a robust fit's pseudo-values, which give its scale."""
        sizes = np.abs(self.residuals) * np.sqrt(self.weights)
        limit = _BIWEIGHT_REACH * np.median(sizes)
        if limit <= 1e-9 * np.ptp(self.y):
            return np.zeros(len(sizes))
        slope = np.mean(np.sqrt(self.robustness) * (1 - 5 * (sizes / limit) ** 2))
        pseudo = self.training.fit + self.robustness * self.residuals / slope
        return replace(self, y=pseudo, robustness=np.ones(len(sizes))).residuals

    @cached_property
    def _counts(self) -> Ints:
        return np.bincount(self.groups)

    @cached_property
    def _at_nodes(self) -> Floats:
        """The direct surface at the nodes. What must stay positive is held as its logarithm."""
        assert self.grid is not None
        values = self._direct(self.grid.nodes)
        values[1:4] = np.log(np.maximum(values[1:4], 1e-300))
        return values

    def _interpolated(self, grid: Lattice, targets: Floats) -> Floats:
        values = np.empty((len(Local._fields), len(targets)))
        for rows in row_blocks(len(targets), targets.shape[1]):
            values[:, rows] = (grid.rows(targets[rows]) @ self._at_nodes.T).T
        values[1:4] = np.exp(values[1:4])
        return values

    def _direct(self, targets: Floats) -> Floats:
        """A row for each field of Local."""
        weights, level = self.weights * self.robustness, self.y.mean()
        totals = group_sums(self.groups, weights)
        sums = group_sums(self.groups, weights * (self.y - level))
        spreads = np.array(
            [group_sums(self.groups, weights * by) for by in (self.robustness, weights)]
        )
        reach = radii(targets, self.sites, self._counts, self.span)
        found = np.empty((len(Local._fields), len(targets)))
        for block in kernels(targets, reach, self.sites, totals, self.degree):
            rows, columns, values = block.rows, block.columns, block.values[:, 0]
            # A deficient neighbourhood may not reproduce a constant, so the level is smoothed too.
            share = np.where(block.deficient, values @ totals[columns], 1)
            found[0, rows] = np.where(
                values.any(axis=1), values @ sums[columns] + level * share, np.nan
            )
            found[1:3, rows] = spreads[:, columns] @ (values * values).T
            found[3:, rows] = block.own, block.deficient
        return found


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
