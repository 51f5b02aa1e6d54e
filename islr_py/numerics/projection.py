"""The directions along which a cloud of rows is most spread out."""

import numpy as np

from islr_py.arrays import Floats

_TIE = 1e-9


def principal_axes(matrix: Floats) -> tuple[Floats, Floats]:
    """The singular values, and the right singular vectors as columns.

    Nothing larger than the matrix is formed. Each vector's largest entry is positive; among
    entries that tie, as with two scaled variables, the first.
    """
    is_tall = matrix.shape[0] > matrix.shape[1]
    # The triangle has the same axes, and spares the left vectors.
    reduced = _triangle(matrix) if is_tall else matrix
    axes, sizes, _ = np.linalg.svd(reduced.T, full_matrices=False)
    magnitudes = np.abs(axes)
    largest = (magnitudes >= magnitudes.max(axis=0) * (1 - _TIE)).argmax(axis=0)
    return np.asarray(sizes, dtype=np.float64), axes * np.sign(axes[largest, np.arange(len(sizes))])


def compact(matrix: Floats) -> Floats:
    """Centred rows at the same distances from each other, in no more columns than rows."""
    centred: Floats = matrix - matrix.mean(axis=0)
    if centred.shape[1] <= len(centred):
        return centred
    return np.ascontiguousarray(_triangle(centred.T).T)


def _triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition, whose columns have the same inner products as the matrix's."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
