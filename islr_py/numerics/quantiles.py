"""Sample quantiles, to the last bit as R computes them."""

import numpy as np
from numpy.typing import ArrayLike

from islr_py.arrays import Floats


def quantiles(values: ArrayLike, shares: ArrayLike) -> Floats:
    """Hyndman and Fan's type 7: (1 - h) x₍ⱼ₎ + h x₍ⱼ₊₁₎, where j + h = 1 + (n - 1) share.

    numpy interpolates in another order, and the last bit can move a break or its label.
    """
    x = np.asarray(values, dtype=np.float64)
    place = 1 + (len(x) - 1) * np.atleast_1d(np.asarray(shares, dtype=np.float64))
    below, above = np.floor(place).astype(np.intp) - 1, np.ceil(place).astype(np.intp) - 1
    ordered = np.partition(x, np.union1d(below, above))
    low, high, h = ordered[below], ordered[above], place - np.floor(place)
    return np.where(low == high, low, (1 - h) * low + h * high)
