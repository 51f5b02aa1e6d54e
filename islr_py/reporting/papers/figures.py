"""How many digits the numbers in a paper's table get."""

import math
from collections.abc import Callable

from islr_py.results.readable import decimals_for, fixed, readable

_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-7, 1e12
# An error this far below its estimate is the rounding error of an exact fit.
_NEGLIGIBLE = 1e-9


def number_text(value: float, decimals: int, size: float = 0.0, is_year: bool = False) -> str:
    """A value to so many decimals, unless those that it goes with are of an extreme ``size``."""
    size = max(size, abs(value))
    if not math.isfinite(value) or (value and not _SMALLEST_PLAIN <= size < _LARGEST_PLAIN):
        return readable(value)
    return fixed(round(value, decimals), decimals, size if is_year else math.inf) if size else "0"


def estimate_writer(
    estimate: float, error: float, digits: int, is_ratio: bool
) -> Callable[[float], str]:
    """How to write an estimate, its error and its limits, all to the same decimals.

    That is ``digits``, but fewer for large numbers, and enough for two digits of the error.
    A ratio never rounds to 0.
    """
    error = error if _NEGLIGIBLE * abs(estimate) < error < math.inf else 0.0
    size = max(abs(estimate), error)
    decimals = max(min(digits, decimals_for(size, digits + 2)), decimals_for(error or size, 2))

    def write(value: float) -> str:
        if is_ratio and 0 < value < 10.0**-decimals:
            return number_text(value, decimals_for(value, 2))
        return number_text(value, decimals, size)

    return write
