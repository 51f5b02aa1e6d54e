"""Where the data are: the values of each numeric predictor that go with each level of a factor."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.vectors import Factor, Vector
from islr_py.formula.frame import ModelFrame
from islr_py.inference.predictor_grids import is_discrete, plottable_predictors, thinned

# A smaller group misses the median too often by chance.
_LEAST_GROUP = 8
# The share of the rows, on each side of a number, that count as near it.
_NEAR = 0.2


@dataclass(frozen=True, eq=False)
class DataRanges:
    """A factor confines a number if some level has no rows on one side of the number's median."""

    frame: ModelFrame

    @cached_property
    def numbers(self) -> list[str]:
        """The predictors that have no levels."""
        return [n for n in plottable_predictors(self.frame) if not is_discrete(self.frame, n)]

    @cached_property
    def confining(self) -> dict[str, list[str]]:
        """For each number, the factors that confine it."""
        rows, found = self._rows, {name: list[str]() for name in self.numbers}
        table = pd.DataFrame({name: self.column(name)[rows] for name in self.numbers})
        middle = table.median()
        for factor in (n for n in plottable_predictors(self.frame) if found and n not in found):
            groups = table.groupby(self.column(factor)[rows])
            is_aside = (groups.min() > middle) | (groups.max() < middle)
            for name in table.columns[is_aside[groups.size() >= _LEAST_GROUP].any()]:
                found[name].append(factor)
        return found

    def column(self, name: str) -> Floats:
        """A predictor's values, or its levels' codes."""
        return as_numbers(self.frame.sources[name])

    def span(self, name: str, given: Mapping[str, float]) -> tuple[float, float]:
        """A number's range in the rows at each given value of another predictor.

        A range that shares nothing with those before it is passed over.
        """
        x, low, high = self.column(name), -np.inf, np.inf
        for other, value in given.items():
            found = x[self._near(other, value) & np.isfinite(x)]
            if len(found) and found.min() <= high and found.max() >= low:
                low, high = max(low, found.min()), min(high, found.max())
        return low, high

    def _near(self, name: str, value: float) -> Mask:
        x = self.column(name)
        if name not in self.numbers:
            return np.asarray(x == value)
        some = x[self._rows]
        share = np.mean(some <= value) + np.array([-_NEAR, _NEAR])
        low, high = np.nanquantile(some, np.clip(share, 0, 1))
        return (x >= min(low, value)) & (x <= max(high, value))

    @cached_property
    def _rows(self) -> Ints:
        return thinned(np.arange(len(self.frame)))


def as_numbers(vector: Vector) -> Floats:
    """Values, or codes, with NaN for what is missing."""
    if isinstance(vector, Factor):
        return np.where(vector.codes < 0, np.nan, vector.codes)
    return vector.values
