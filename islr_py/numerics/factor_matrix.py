"""A model matrix whose long factors are held as each row's level, and not as dummies."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.numerics.block_elimination import GroupedColumns, unit_effects
from islr_py.numerics.fixed_effects import FixedEffects, refuse_too_crossed
from islr_py.numerics.memory import check_size
from islr_py.numerics.split_matrix import Sparse


class Dummies(NamedTuple):
    """Each row's level, and the position of each level's column; -1 if it has none."""

    codes: Ints
    at: Ints


@dataclass(frozen=True, eq=False)
class FactorMatrix:
    """The ``dense`` columns, which stand at the positions ``dense_at``, among ``factors``' dummies.

    Like an array it can be indexed, by rows or by distinct columns, and multiplied. NumPy makes it
    dense, unless it is too large.
    """

    dense: Floats
    dense_at: Ints
    factors: tuple[Dummies, ...]
    width: int

    @classmethod
    def of(cls, dense: Floats, dense_at: Ints, factors: list[Dummies], width: int) -> "Regressors":
        """With the longest factor first; or a plain array, if no factor has a column."""
        present = [factor for factor in factors if (factor.at >= 0).any()]
        longest_first = sorted(present, key=lambda factor: -np.count_nonzero(factor.at >= 0))
        return cls(dense, dense_at, tuple(longest_first), width) if present else dense

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns, were it dense."""
        return len(self), self.width

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        check_size("With a dummy for every level, the model matrix", *self.shape)
        matrix = np.zeros((len(self), self.width + 1), order="F")
        matrix[:, self.dense_at] = self.dense
        for codes, at in self.factors:
            matrix[np.arange(len(self)), at[codes]] = 1.0
        return matrix[:, :-1]

    def __getitem__(self, index: Any) -> Any:
        rows, columns = index if isinstance(index, tuple) else (index, None)
        chosen = self
        if not (isinstance(rows, slice) and rows == slice(None)):
            factors = tuple(Dummies(codes[rows], at) for codes, at in self.factors)
            chosen = replace(self, dense=self.dense[rows], factors=factors)
        if columns is None:
            return chosen
        positions = np.arange(self.width)[columns]
        taken = chosen._columns(np.atleast_1d(positions))
        return taken if np.ndim(positions) else np.asarray(taken)[:, 0]

    def __matmul__(self, values: Floats) -> Floats:
        return self.dense @ values[self.dense_at] + self.dummies_times(values)

    def dummies_times(self, values: Floats) -> Floats:
        """The dummies' part of ``self @ values``."""
        if values.ndim > 1:
            return np.asarray(self.sparse(with_dense=False) @ values)
        padded = np.append(values, 0.0)
        return np.asarray(sum(padded[at].take(codes) for codes, at in self.factors))

    def summed(self, shares: Sparse) -> Floats:
        """``shares @`` this matrix."""
        check_size("The derivatives", shares.shape[0], self.width, most_columns=self.width)
        sums = np.asarray((shares @ self.sparse(with_dense=False)).toarray())
        sums[:, self.dense_at] = shares @ self.dense
        return sums

    def sparse(self, with_dense: bool = True) -> Sparse:
        """The same values, or only the dummies, as a sparse array of the same shape."""
        n, q = len(self), len(self.dense_at) * with_dense
        columns = np.empty((n, q + len(self.factors)), np.intp)
        values = np.ones(columns.shape)
        columns[:, :q], values[:, :q] = self.dense_at[:q], self.dense[:, :q]
        for j, (codes, at) in enumerate(self.factors, q):
            columns[:, j] = np.maximum(at, 0).take(codes)
            values[:, j] = (at >= 0).take(codes)
        starts = np.arange(n + 1) * columns.shape[1]
        matrix = scipy.sparse.csr_array((values.ravel(), columns.ravel(), starts), self.shape)
        matrix.eliminate_zeros()
        return matrix

    def with_columns(self, added: Floats) -> "FactorMatrix":
        """The same, followed by more dense columns."""
        at = np.append(self.dense_at, self.width + np.arange(added.shape[1]))
        dense = np.hstack([self.dense, added])
        wider = FactorMatrix(dense, at, self.factors, self.width + added.shape[1])
        # These depend on the factors alone, and take as long as a fit.
        vars(wider).update({k: vars(self)[k] for k in ("grouped", "_counted") if k in vars(self)})
        return wider

    @property
    def level_at(self) -> Ints:
        """The position of each level's column, through each factor in turn."""
        return np.concatenate([factor.at for factor in self.factors])

    @cached_property
    def grouped(self) -> GroupedColumns:
        """A dummy for every level, those without a column too."""
        codes, at = zip(*self.factors, strict=True)
        grouped = GroupedColumns(codes, [unit_effects(len(self))] * len(at), list(map(len, at)))
        refuse_too_crossed(grouped.rest)
        return grouped

    def fixed_effects(self, weights: Floats | None) -> FixedEffects:
        """The dummies' normal equations under these weights."""
        if weights is None:
            return self._counted
        counted = self._counted if weights.all() else self._counted_in(weights > 0)
        return FixedEffects(self.grouped.cross_products(weights), counted.wanted, counted)

    @cached_property
    def _counted(self) -> FixedEffects:
        return self._counted_in(np.ones(len(self), dtype=bool))

    def _counted_in(self, rows: np.ndarray) -> FixedEffects:
        counts = self.grouped.cross_products(rows.astype(np.float64))
        return FixedEffects(counts, self.level_at >= 0)

    def _columns(self, columns: Ints) -> "Regressors":
        moved, picked = moved_columns(self.width, self.dense_at, columns)
        factors = [Dummies(codes, moved[at]) for codes, at in self.factors]
        return self.of(self.dense[:, picked], moved[self.dense_at[picked]], factors, len(columns))


Regressors = Floats | FactorMatrix


def moved_columns(width: int, dense_at: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """When only ``columns`` are taken: each position's new one or -1, and the dense ones taken."""
    moved = np.full(width + 1, -1)
    moved[columns] = np.arange(len(columns))
    picked = np.flatnonzero(moved[dense_at] >= 0)
    return moved, picked[np.argsort(moved[dense_at[picked]])]


def column_stack(x: Regressors, added: Floats) -> Regressors:
    """X followed by more dense columns."""
    added = added.reshape(len(x), -1)
    return x.with_columns(added) if isinstance(x, FactorMatrix) else np.hstack([x, added])


def column_means(x: Regressors) -> Floats:
    """The mean of each column."""
    if not isinstance(x, FactorMatrix):
        return np.asarray(x.mean(axis=0))
    means = np.empty(x.width + 1)
    means[x.dense_at] = x.dense.mean(axis=0)
    for codes, at in x.factors:
        means[at] = np.bincount(codes, minlength=len(at)) / len(x)
    return means[:-1]


def summed_rows(shares: Sparse, x: Regressors) -> Floats:
    """``shares @ x``."""
    return x.summed(shares) if isinstance(x, FactorMatrix) else np.asarray(shares @ x)


def sparse_rows(x: Regressors) -> Sparse:
    """X as a sparse array."""
    return x.sparse() if isinstance(x, FactorMatrix) else scipy.sparse.csr_array(x)
