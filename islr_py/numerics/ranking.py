"""Picking out the largest values, with ties going to the first."""

import numpy as np

from islr_py.arrays import Floats, Ints

_TIE = 1e-9


def largest(values: Floats | Ints, most: int) -> Ints:
    """The positions of the largest values, from the largest down."""
    return np.argsort(-values, kind="stable")[:most]


def leading_signs(matrix: Floats) -> Floats:
    """The sign of each column's largest entry, which fixes a direction's arbitrary sign.

    Entries that differ only by rounding tie, as the loadings of two scaled variables do.
    """
    sizes = np.abs(matrix)
    rows = (sizes >= sizes.max(axis=0) * (1 - _TIE)).argmax(axis=0)
    return np.asarray(np.sign(matrix[rows, np.arange(matrix.shape[1])]))
