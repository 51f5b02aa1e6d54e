"""Picking out the largest values, with ties going to the first."""

import numpy as np

from islr_py.arrays import Floats, Ints


def largest(values: Floats | Ints, most: int) -> Ints:
    """The positions of the largest values, from the largest down."""
    return np.argsort(-values, kind="stable")[:most]
