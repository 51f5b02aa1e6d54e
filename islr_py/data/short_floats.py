"""float32 and float16 values, as the decimals that they stand for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from islr_py.arrays import Floats

_CHUNK = 16_384  # Small enough for the working arrays to stay in the cache.
_LAST_EXACT_POWER = 22

# For each float32 exponent: the decimal places whose unit is just wider than the gap between
# neighbouring floats. At most one such decimal rounds to a float; with one more place, one must.
_PLACES = -np.floor((np.arange(256) - 150) * np.log10(2)).astype(int) - 1
_PLACES[0] = 0


def _powers_of_ten(places: NDArray[Any]) -> tuple[Floats, Floats]:
    """10^places as a numerator and a denominator; NaN where float64 cannot hold them exactly."""
    exact = np.array([*(float(10**k) for k in range(_LAST_EXACT_POWER + 1)), np.nan])
    return exact.take(places, mode="clip"), exact.take(-places, mode="clip")


_COARSE, _FINE = _powers_of_ten(_PLACES), _powers_of_ten(_PLACES + 1)


def widened(values: NDArray[Any]) -> Floats:
    """Numbers as float64. A shorter float becomes the shortest decimal that rounds to it.

    That is how it prints, and what a CSV file would hold: float32's 0.2, not 0.20000000298.
    """
    if values.dtype.kind != "f" or values.itemsize >= 8:
        return np.asarray(values, dtype=np.float64)
    if values.itemsize == 2:
        return _through_text(values)
    result = np.empty(len(values))
    for start in range(0, len(values), _CHUNK):
        chunk = np.ascontiguousarray(values[start : start + _CHUNK], dtype=np.float32)
        result[start : start + _CHUNK] = _by_rounding(chunk)
    return result


def _by_rounding(values: NDArray[np.float32]) -> Floats:
    """What ``_through_text`` gives, many times faster."""
    exponents = ((values.view(np.uint32) >> 23) & 255).astype(np.intp)

    def rounded(powers: tuple[Floats, Floats]) -> Floats:
        up, down = powers[0].take(exponents), powers[1].take(exponents)
        return np.asarray(np.rint(wide * up / down) * down / up)

    with np.errstate(all="ignore"):
        wide = values.astype(np.float64)
        coarse = rounded(_COARSE)
        result = np.where(coarse.astype(np.float32) == values, coarse, rounded(_FINE))
        failed = np.flatnonzero((result.astype(np.float32) != values) | np.isnan(coarse))
    failed = failed[~np.isnan(wide[failed])]
    if len(failed):
        result[failed] = _through_text(values[failed])
    return result


def _through_text(values: NDArray[Any]) -> Floats:
    distinct, positions = np.unique(values, return_inverse=True)
    return np.asarray(distinct.astype(str).astype(np.float64)[positions])
