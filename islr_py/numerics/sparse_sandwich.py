"""A sandwich covariance F M F' whose F is mostly sparse, and too large to multiply out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.numerics.split_matrix import Sparse, SplitMatrix, chunks, row_products

# Rows of up to so many values are always worth multiplying out.
_SHORT_ROWS = 50


@dataclass(frozen=True, eq=False)
class SparseMeat:
    """M in the blocks of F's columns. The sparse one is Σ L'R over the ``pairs``."""

    pairs: Sequence[tuple[Sparse, Sparse]]
    across: Floats
    dense: Floats

    @classmethod
    def of(cls, terms: Sequence[tuple[float, Sparse]], whitening: SplitMatrix) -> "SparseMeat":
        """Σ c (S T)'(S T), over each multiple c and scores S, where T is the ``whitening``."""
        pairs, pulled = [], np.zeros(whitening.dense.shape)
        for multiple, scores in terms:
            left, right = _as_product(scores, whitening.dense.shape[1])
            pulled += multiple * (left.T @ (right @ whitening.dense))
            left, right = _as_product(scores @ whitening.sparse)
            pairs.append((multiple * left, right))
        return cls(pairs, whitening.sparse.T @ pulled, whitening.dense.T @ pulled)

    def variances(self, root: SplitMatrix) -> Floats:
        """The diagonal of F M F'."""
        variances = np.empty(len(root))
        for rows in chunks(len(root), len(self.dense) + _SHORT_ROWS):
            sparse, dense = root.sparse[rows], root.dense[rows]
            variances[rows] = row_products(2 * sparse @ self.across + dense @ self.dense, dense)
            for left, right in self.pairs:
                variances[rows] += row_products(sparse @ left.T, sparse @ right.T)
        return variances

    def covariance(self, root: SplitMatrix) -> Floats:
        """F M F'."""
        sparse, dense = root.sparse, root.dense
        half = (sparse @ self.across + dense @ self.dense / 2) @ dense.T
        for left, right in self.pairs:
            half += (sparse @ left.T @ (sparse @ right.T).T).toarray() / 2
        return np.asarray(half + half.T)


def cluster_sums(scores: Sparse, clusters: Ints) -> Sparse:
    """A row for each cluster: the sum of its rows."""
    members = np.ones(len(clusters)), (clusters, np.arange(len(clusters)))
    return scipy.sparse.csr_array(members) @ scores


def _as_product(matrix: Sparse, width: int = 0) -> tuple[Sparse, Sparse]:
    """L and R with L'R = S'S, whichever way is quicker to apply to so many columns."""
    lengths = np.diff(matrix.indptr).astype(np.float64)
    if lengths @ lengths > matrix.nnz * max(width, _SHORT_ROWS):
        return matrix, matrix
    return scipy.sparse.eye_array(matrix.shape[1], format="csr"), (matrix.T @ matrix).tocsr()
