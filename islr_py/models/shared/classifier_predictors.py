"""Checks on a classifier's predictors, and their means and spreads in each class."""

import numpy as np

from islr_py.arrays import Floats
from islr_py.data.vectors import Factor
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame

_LARGEST_VALUE = 1e150
_CONSTANT = 1e-13


def require_predictors(frame: ModelFrame, model: str) -> None:
    """Refuse a formula with nothing on its right."""
    if not frame.design.terms.terms:
        raise DataError(f"{model}() needs at least one predictor to the right of ~.")


def squarable(x: Floats) -> Floats:
    """The values, if their squares can be summed."""
    if max(x.max(initial=0), -x.min(initial=0)) > _LARGEST_VALUE:
        raise DataError("The predictors' values are too large to square. Rescale the columns.")
    return x


def class_moments(x: Floats, response: Factor) -> tuple[Floats, Floats]:
    """Each class's means and sums of squared deviations: a row a class, a column a column of x.

    A spread that is only the rounding of the mean counts as exactly zero.
    """
    counts = response.counts()
    starts = np.cumsum(counts) - counts
    ordered = squarable(x)[np.argsort(response.codes, kind="stable")]
    # Extended precision, as in R, so that the last printed digit agrees.
    totals = np.add.reduceat(ordered, starts, dtype=np.longdouble)
    means = (totals / counts[:, None]).astype(np.float64)
    squares = np.add.reduceat((ordered - np.repeat(means, counts, axis=0)) ** 2, starts)
    squares[np.sqrt(squares / counts[:, None]) <= _CONSTANT * np.abs(means)] = 0
    return means, squares
