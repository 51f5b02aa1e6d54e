"""R's ``round`` and ``signif``, which differ from numpy's at ties and at the ends of float64."""

import sys

import numpy as np
from numpy.typing import ArrayLike

from islr_py.arrays import Floats

_LARGEST_POWER = sys.float_info.max_10_exp


def round_decimals(values: ArrayLike, decimals: int) -> Floats:
    """R's ``round``: the nearer of the two candidates as doubles, and the even one in a tie."""
    numbers = np.asarray(values, dtype=np.float64)
    if abs(decimals) > _LARGEST_POWER:
        return np.reshape([round(x, decimals) for x in numbers.ravel().tolist()], numbers.shape)
    sizes, scale = np.abs(numbers), 10.0**decimals
    with np.errstate(all="ignore"):
        units = np.floor(sizes * scale)
        down, up = units / scale, np.ceil(sizes * scale) / scale
        below, above = sizes - down, up - sizes
        goes_up = (above < below) | ((above == below) & (units % 2 == 1))
        has_digits_to_lose = decimals + np.log10(sizes) <= sys.float_info.dig
    return np.where(has_digits_to_lose, np.copysign(np.where(goes_up, up, down), numbers), numbers)


def signif(values: ArrayLike, digits: int) -> Floats:
    """Values rounded to ``digits`` significant digits, in the same shape.

    >>> signif([1234.5, 0.012345], 2).tolist()
    [1200.0, 0.012]
    """
    numbers, digits = np.asarray(values, dtype=np.float64), max(1, digits)
    with np.errstate(all="ignore"):
        shift = digits - 1 - np.floor(np.log10(np.abs(numbers)))
        scale = 10.0 ** np.abs(shift)
        rounded: Floats = np.where(
            shift > 0, np.rint(numbers * scale) / scale, np.rint(numbers / scale) * scale
        )
    # Zero, infinity and the tiniest values have no scale that float64 can hold.
    unscaled = ~np.isfinite(rounded)
    rounded[unscaled] = [float(f"{x:.{digits - 1}e}") for x in numbers[unscaled].tolist()]
    return rounded
