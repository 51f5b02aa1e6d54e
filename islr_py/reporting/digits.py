"""How many digits each number in a table's column shows."""

import math
from collections.abc import Sequence
from statistics import median_high

from islr_py.results.readable import fixed, readable

_SIGNIFICANT = 3
_MOST_SIGNIFICANT = 6
_SPARE_DIGITS = 2
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-5, 1e12


def column_texts(values: Sequence[float]) -> list[str]:
    """Each value to at least three significant digits, with shared decimals where that is neat.

    >>> column_texts([23.4459, -120.1377, 2.5]), column_texts([3.0, 12000.0, math.nan])
    (['23.45', '−120.14', '2.50'], ['3', '12,000', ''])
    >>> column_texts([1.2345e-6, 12345.678, 0.5678])
    ['1.23 × 10⁻⁶', '12,345.7', '0.568']
    """
    sizes = [abs(value) for value in values if _SMALLEST_PLAIN <= abs(value) < _LARGEST_PLAIN]
    largest = max(sizes, default=0.0)
    exact = _exact_decimals(sizes)
    shared = min(_shared_decimals(sizes), exact) if sizes else 0
    texts = []
    for value in values:
        if math.isnan(value):
            texts.append("")
        elif value and not _SMALLEST_PLAIN <= abs(value) < _LARGEST_PLAIN:
            texts.append(readable(value))
        else:
            decimals = max(shared, min(exact, _decimals_for(value, _SIGNIFICANT)))
            texts.append(fixed(value, decimals, largest))
    return texts


def _shared_decimals(sizes: Sequence[float]) -> int:
    needs = [_decimals_for(size, _SIGNIFICANT) for size in sizes]
    affordable = _decimals_for(max(sizes), _MOST_SIGNIFICANT)
    is_neat = max(needs) - min(needs) <= _SPARE_DIGITS
    # Values that are close together, such as AICs, need more digits to be told apart.
    spread = max(sizes) - min(sizes)
    to_differ = _decimals_for(spread, 2) if spread > 1e-7 * max(sizes) else 0
    return min(affordable, max(max(needs) if is_neat else median_high(needs), to_differ))


def _exact_decimals(sizes: Sequence[float]) -> int:
    """The decimals that show every value in full, as for counts and recorded data."""
    for decimals in range(8):
        if all(math.isclose(size, round(size, decimals), rel_tol=1e-13) for size in sizes):
            return decimals
    return 8


def _decimals_for(value: float, significant: int) -> int:
    exponent = int(f"{value:.{significant - 1}e}".partition("e")[2])
    return max(0, significant - 1 - exponent) if value else 0
