"""Putting data on scales that single precision can hold.

scikit-learn's trees and LightGBM keep some of their input in float32, and treat very small
differences as none. Timestamps, large offsets and tiny units would lose their splits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.models.shared.split_variables import Feature

Positions = NDArray[np.float32]

# float32 holds every whole number to 2²⁴, which leaves room for the gaps that are widened.
_SPAN_BITS = 22


@dataclass(frozen=True, eq=False)
class Ruler:
    """An increasing map of each numeric column, under which distinct values stay distinct.

    It is linear, so that a split lies midway between two values as in R, except that any gap
    narrower than about a millionth of the range is widened. A factor keeps its codes.
    """

    marks: dict[int, tuple[Floats, Floats]]

    @classmethod
    def of(cls, matrix: Floats, features: Sequence[Feature]) -> "Ruler":
        """Learn the map from the training rows."""
        numeric = (j for j, feature in enumerate(features) if not feature.is_nominal)
        return cls({j: _marks(matrix[:, j]) for j in numeric})

    def positions(self, matrix: Floats) -> Positions:
        """The mapped rows. A value beyond the training range counts as the nearer end."""
        positions = np.empty(matrix.shape, dtype=np.float32)
        for j, column in enumerate(matrix.T):
            positions[:, j] = np.interp(column, *self.marks[j]) if j in self.marks else column
        return positions

    def count_tied(self, n_rows: int) -> int:
        """How many of the numeric columns repeat a value in the training rows."""
        return sum(len(values) < n_rows for values, _ in self.marks.values())


def centre_and_spread(values: Floats, label: str) -> tuple[float, float]:
    """The mean and standard deviation by which a numeric response is standardised."""
    if np.ptp(values) == 0:
        raise DataError(f"{label} is the same in every row used, so there is nothing to predict.")
    return float(values.mean()), float(values.std())


def _marks(column: Floats) -> tuple[Floats, Floats]:
    values = np.unique(column[~np.isnan(column)])
    # Scaling by a power of two is exact, so evenly spaced values stay evenly spaced.
    _, exponent = np.frexp(values[-1] - values[0])
    gaps = np.maximum(np.ldexp(np.diff(values), _SPAN_BITS - exponent), 1.0)
    # LightGBM always puts a bin's edge at zero, so start above it.
    return values, np.cumsum(np.concatenate([[1.0], gaps]))
