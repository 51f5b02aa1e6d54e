"""Sample quantiles, to the last bit as R computes them."""

import numpy as np
from numpy.typing import ArrayLike

from islr_py.arrays import Floats

# Hyndman and Fan's a and b for each type. The first three then step instead of interpolating.
_PLACES = {
    3: (-0.5, 1.5),
    5: (0.5, 0.5),
    6: (0, 0),
    7: (1, 1),
    8: (1 / 3, 1 / 3),
    9: (3 / 8, 3 / 8),
}
_FUZZ = 4 * np.finfo(float).eps


def quantiles(values: ArrayLike, shares: ArrayLike, type: int = 7) -> Floats:
    """(1 - h) x₍ⱼ₎ + h x₍ⱼ₊₁₎, where j + h = a + (n + 1 - a - b) share. In type 7, a = b = 1.

    numpy interpolates in another order, and the last bit can move a break or its label.
    """
    x = np.asarray(values, dtype=np.float64)
    a, b = _PLACES.get(type, (0, 1))
    place = a + (len(x) + 1 - a - b) * np.atleast_1d(np.asarray(shares, dtype=np.float64))
    j = np.floor(place if type == 7 else place * (1 + _FUZZ))
    h = np.maximum(place - j, 0)
    if type <= 3:
        h = np.where(h > 0, 1, j % 2 if type == 3 else (type - 1) / 2)
    below, above = (np.clip(k, 1, len(x)).astype(np.intp) - 1 for k in (j + (h == 1), j + (h > 0)))
    ordered = np.partition(x, np.union1d(below, above))
    low, high = ordered[below], ordered[above]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(low == high, low, (1 - h) * low + h * high))


def box_statistics(values: Floats) -> tuple[Floats, Floats]:
    """Tukey's whiskers, hinges and median, from low to high; and the values beyond the whiskers.

    A hinge is the median of one half, with the middle value in both. A whisker reaches the last
    value within 1.5 times the distance between the hinges.
    """
    x = np.sort(values)
    halves = x[: (len(x) + 1) // 2], x, x[len(x) // 2 :]
    lower, median, upper = map(np.median, halves)
    is_out = (values < lower - 1.5 * (upper - lower)) | (values > upper + 1.5 * (upper - lower))
    inside = values[~is_out]
    return np.array([inside.min(), lower, median, upper, inside.max()]), values[is_out]
