"""The breaks and counts of R's histograms."""

import math

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.quantiles import quantiles
from islr_py.numerics.rounding import signif

# From R's help on pretty: how strongly a larger unit is preferred to the one below it.
_BIASES = {2: 1.5, 5: 2.75, 10: 1.5}
_ROUNDING = 1e-10


def suggested_bins(x: Floats, rule: str) -> int:
    """By the rule of "sturges", "scott", or Freedman and Diaconis ("fd")."""
    n = len(x)
    if rule == "sturges" or not np.ptp(x):
        return math.ceil(math.log2(n) + 1) if rule == "sturges" else 1
    width = 3.5 * x.std(ddof=1)
    if rule == "fd":
        # Where the quartiles are tied, ever wider quantiles stand in for them.
        tails = 0.5 ** np.array([2, 3, 4, 5, 6, 7, 8, 9])
        rounded = signif(x, 5)
        spreads = (quantiles(rounded, 1 - tails) - quantiles(rounded, tails)) / (1 - 2 * tails)
        width = next(iter(spreads[spreads > 0]), width)
    return max(1, math.ceil(np.ptp(x) / width * n ** (1 / 3)))


def pretty_breaks(low: float, high: float, bins: int) -> Floats:
    """About this many equal steps of 1, 2 or 5 times a power of ten, covering low to high."""
    size = max(abs(low), abs(high))
    is_point = high - low <= 1e-14 * size * bins
    cell = (high - low) / bins
    if is_point:
        cell = 0.75 * (9 + size / 10 if size > 10 else size or 1)
    unit = base = 10.0 ** math.floor(math.log10(cell))
    for multiple, bias in _BIASES.items():
        if multiple * base - cell < bias * (cell - unit):
            unit = multiple * base
    first, last = math.floor(low / unit + _ROUNDING), math.ceil(high / unit - _ROUNDING)
    if first == last:
        first, last = (first - 1, last) if first >= 0 else (first, last + 1)
    return np.asarray(signif(np.arange(first, last + 1) * unit, 15))


def bin_counts(x: Floats, breaks: Floats, right: bool) -> Ints:
    """The number of values in each (a, b], or each [a, b). The outermost end is closed too."""
    widths = np.diff(breaks)
    # As R does, allow for values that miss a break by a rounding error.
    scale = np.median(widths) if len(breaks) > 5 else widths.min() if len(breaks) > 3 else np.ptp(x)
    edges = breaks + 1e-7 * scale * (1 if right else -1)
    edges[0 if right else -1] -= 2e-7 * scale * (1 if right else -1)
    inside = x[(x >= edges[0]) & (x <= edges[-1])]
    places = np.searchsorted(edges[1:-1], inside, "left" if right else "right")
    return np.bincount(places, minlength=len(widths))
