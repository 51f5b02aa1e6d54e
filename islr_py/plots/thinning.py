"""Reductions that keep a chart of a million rows quick to draw and small to store."""

import math

import numpy as np
from numpy.typing import ArrayLike

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.lowess import lowess

MOST_POINTS = 20_000
_CELLS = (110, 80)
_SPARSE_CELL = 2
_FINE_CELLS = (500, 400)
_MOST_SPOTS = 3_000
_LINE_STRETCHES = 2_000
_MOST_TICKS = 400
_FEW_POSITIONS = 6


def floats(values: ArrayLike) -> Floats:
    """The values as an array, with NaN for whatever cannot be drawn."""
    array = np.atleast_1d(np.asarray(values, dtype=np.float64))
    return np.where(np.isfinite(array), array, np.nan)


def complete(*columns: ArrayLike) -> list[Floats]:
    """The columns, without the rows that have a missing or infinite value."""
    arrays = np.broadcast_arrays(*map(floats, columns))
    present = ~np.any(np.isnan(arrays), axis=0)
    return [array[present] for array in arrays]


def density(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats, Mask]:
    """Cell edges, counts by (y, x) in the crowded cells, and which points lie outside those."""
    (x_edges, column), (y_edges, row) = _cells(x, _CELLS[0]), _cells(y, _CELLS[1])
    cell = row * _CELLS[0] + column
    counts = np.bincount(cell, minlength=_CELLS[0] * _CELLS[1])
    crowded = np.where(counts > _SPARSE_CELL, counts, np.nan).reshape(_CELLS[::-1])
    return x_edges, y_edges, crowded, counts[cell] <= _SPARSE_CELL


def stand_ins(x: Floats, y: Floats) -> Ints | None:
    """For points that lie along a curve or in a few spots, a sample that marks every such spot.

    Cells of density would draw a Q-Q plot as a staircase. A cloud of points gives None.
    """
    across, up = _FINE_CELLS
    one_in_each = np.full(across * up, -1)
    one_in_each[_cells(y, up)[1] * across + _cells(x, across)[1]] = np.arange(len(x))
    kept = one_in_each[one_in_each >= 0]
    return np.union1d(kept, evenly(len(x), _MOST_SPOTS)) if len(kept) <= _MOST_SPOTS else None


def outline(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A long line as the ends, lowest and highest point of each short stretch."""
    if len(x) <= MOST_POINTS:
        return x, y
    length = math.ceil(len(x) / _LINE_STRETCHES)
    starts = np.arange(0, len(x), length)
    stretches = np.pad(y, (0, -len(y) % length), mode="edge").reshape(-1, length)
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    kept = np.unique(np.concatenate([starts, *extremes, [len(x) - 1]]))
    return x[kept], y[kept]


def spread(x: Floats) -> Floats:
    """Evenly spaced order statistics, which keep both the ends and the shape."""
    return np.unique(np.sort(x)[evenly(len(x), _MOST_TICKS)])


def trend(x: Floats, y: Floats, robust: bool) -> tuple[Floats, Floats]:
    """Lowess with R's defaults: span 2/3, three robustness passes, delta 1% of the range."""
    kept = np.argsort(x, kind="stable")[evenly(len(x), MOST_POINTS)]
    x, y = x[kept], y[kept]
    span = float(np.ptp(x)) if len(x) else 0.0
    if span == 0:
        return x[:0], y[:0]
    # Fitted values that are equal in theory differ in their last digits.
    distinct, group = np.unique(np.round((x - x[0]) / span, 9), return_inverse=True)
    sizes = np.bincount(group)
    if len(distinct) <= _FEW_POSITIONS or sizes.max() > len(x) / 2:
        # A window of tied values has no slope to fit, so join the centres of groups instead.
        group = group if len(distinct) <= _FEW_POSITIONS else _cells(x, _FEW_POSITIONS)[1]
        members = [group == position for position in np.unique(group)]
        return np.array([x[m].mean() for m in members]), np.array([y[m].mean() for m in members])
    with np.errstate(all="ignore"):
        return lowess(x, y, passes=3 if robust else 0)


def evenly(total: int, most: int) -> Ints:
    """At most ``most`` evenly spaced positions among ``total``, with the first and the last."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.intp)


def _cells(values: Floats, number: int) -> tuple[Floats, Ints]:
    low, high = values.min(), values.max()
    if low == high:
        low, high = low - 0.5, high + 0.5
    cell = ((values - low) / (high - low) * number).astype(np.intp)
    return np.linspace(low, high, number + 1), np.minimum(cell, number - 1)
