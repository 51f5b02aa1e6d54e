"""The directions along which a cloud of rows is most spread out."""

import numpy as np

from islr_py.arrays import Floats
from islr_py.numerics.ranking import leading_signs


def principal_axes(matrix: Floats) -> tuple[Floats, Floats]:
    """The singular values, and the right singular vectors as columns.

    Nothing larger than the matrix is formed. Each vector's largest entry is positive.
    """
    is_tall = matrix.shape[0] > matrix.shape[1]
    # The triangle has the same axes, and spares the left vectors.
    reduced = _triangle(matrix) if is_tall else matrix
    axes, sizes, _ = np.linalg.svd(reduced.T, full_matrices=False)
    return np.asarray(sizes, dtype=np.float64), axes * leading_signs(axes)


def compact(matrix: Floats) -> Floats:
    """Centred rows at the same distances from each other, in no more columns than rows."""
    centred: Floats = matrix - matrix.mean(axis=0)
    if centred.shape[1] <= len(centred):
        return centred
    return np.ascontiguousarray(_triangle(centred.T).T)


def _triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition, whose columns have the same inner products as the matrix's."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
