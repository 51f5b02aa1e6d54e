"""A matrix of many sparse columns followed by a few dense ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.numerics.memory import check_size

# One of SciPy's sparse arrays.
Sparse = Any

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class SplitMatrix:
    """[sparse dense]."""

    sparse: Sparse
    dense: Floats

    def __len__(self) -> int:
        return len(self.dense)

    def after(self, left: Floats | Sparse) -> "SplitMatrix":
        """``left @`` this matrix."""
        return SplitMatrix(scipy.sparse.csr_array(left) @ self.sparse, left @ self.dense)

    def take(self, rows: Ints | slice) -> "SplitMatrix":
        """Some of the rows."""
        return SplitMatrix(self.sparse[rows], self.dense[rows])

    def row_squares(self) -> Floats:
        """Each row's sum of squares."""
        return row_products(self.sparse, self.sparse) + row_products(self.dense, self.dense)

    def to_dense(self, what: str) -> Floats:
        """The whole matrix, unless it is too large. ``what`` names it."""
        check_size(what, len(self), self.sparse.shape[1] + self.dense.shape[1])
        return np.hstack([self.sparse.toarray(), self.dense])


def row_products(left: Floats | Sparse, right: Floats | Sparse) -> Floats:
    """The diagonal of ``left @ right.T``, for two dense or two sparse matrices."""
    if isinstance(left, np.ndarray):
        return np.asarray(np.einsum("ij,ij->i", left, right))
    return np.asarray(left.multiply(right).sum(axis=1), dtype=np.float64)


def chunks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Consecutive rows, few enough that so many columns of them take little memory."""
    step = max(_CELLS_AT_ONCE // max(n_columns, 1), 1)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def sparse_columns(columns: list[tuple[Ints, Floats]], n_rows: int) -> Sparse:
    """A matrix from the positions and values in each of its columns."""
    starts = np.cumsum([0, *(len(at) for at, _ in columns)])
    at = np.concatenate([np.empty(0, np.intp), *(at for at, _ in columns)])
    values = np.concatenate([np.empty(0), *(values for _, values in columns)])
    return scipy.sparse.csc_array((values, at, starts), shape=(n_rows, len(columns)))
