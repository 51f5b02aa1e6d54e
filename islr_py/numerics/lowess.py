"""Robust locally weighted regression on one predictor (Cleveland, 1979), as R's ``lowess``.

statsmodels has this too, but importing it takes as long as drawing a report's plots.
"""

import numpy as np

from islr_py.arrays import Floats, Ints

_SPAN = 2 / 3
# Shares of the range of x: the step between fits, and the least spread that can give a slope.
_STEP, _LEAST_SPREAD = 0.01, 0.001


def lowess(x: Floats, y: Floats, passes: int) -> tuple[Floats, Floats]:
    """The corners of the curve. x is sorted, and no more than half of its values are the same.

    At each corner a line is fitted with weights (1 − (d / h)³)³, where h is the distance within
    which two thirds of the rows lie. Each of the ``passes`` multiplies those by (1 − (e / 6m)²)²,
    where e is the row's last residual and m the median of |e|.
    """
    corners = _corners(x)
    z = (x - x[0]) / (x[-1] - x[0])
    rank = int(_SPAN * len(x) + 1e-7) - 1
    kernels = np.empty((len(corners), len(x)))
    for kernel, at in zip(kernels, z[corners], strict=True):
        distances = np.abs(z - at)
        near = np.minimum(distances / np.partition(distances, rank)[rank], 1)
        kernel[:] = 1 - near * near * near
        kernel *= kernel * kernel
    products = np.column_stack([np.ones(len(z)), z, z * z, y, z * y])
    heights = _heights(kernels @ products, z[corners], y[corners])
    for _ in range(passes):
        misses = np.abs(y - np.interp(z, z[corners], heights))
        if (limit := 6 * np.median(misses)) <= 1e-7 * misses.mean():
            break
        weights = (1 - np.minimum(misses / limit, 1) ** 2) ** 2
        heights = _heights(kernels @ (products * weights[:, None]), z[corners], y[corners])
    return x[corners], heights


def _corners(x: Floats) -> Ints:
    """The first row, then each time the last within a step, or else the next larger."""
    step, corners = _STEP * (x[-1] - x[0]), [0]
    while (last := x[corners[-1]]) < x[-1]:
        after_ties, after_step = np.searchsorted(x, [last, last + step], "right")
        corners.append(max(after_ties, after_step - 1))
    return np.array(corners)


def _heights(sums: Floats, at: Floats, otherwise: Floats) -> Floats:
    """Lines from their weighted sums of 1, z, z², y and zy; ``otherwise`` if no row has weight."""
    with np.errstate(divide="ignore", invalid="ignore"):
        mean, square, level, product = sums.T[1:] / sums.T[0]
        variance = square - mean**2
        slope = np.where(variance > _LEAST_SPREAD**2, (product - mean * level) / variance, 0)
    return np.where(sums.T[0] > 0, level + slope * (at - mean), otherwise)
