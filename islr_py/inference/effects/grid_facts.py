"""What a reference grid needs to know of the training rows, for a fit that no longer has them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Vector


class Combinations(NamedTuple):
    """The combinations of some predictors that occur: positions among their values, or -1."""

    predictors: Sequence[str]
    codes: Ints
    counts: Floats | None = None

    def positions(self, among: Mapping[str, Ints]) -> dict[str, Ints]:
        """Each cell's place in a grid, given the place there of each predictor's values."""
        pairs = zip(self.predictors, self.codes.T, strict=True)
        return {name: np.append(among[name], -1)[codes] for name, codes in pairs if name in among}


class GridFacts(NamedTuple):
    """Covariates' ``means``, the ``values`` of other predictors, and each number's max - min.

    A predictor is in neither if its values would be those of the rows, as under ``cut``. In
    ``nesting``, a factor comes before those that it lies within. There are no ``cells`` if they
    would give away rows. ``mean_offset`` is that of an ``offset=`` argument.
    """

    means: Mapping[str, Vector]
    values: Mapping[str, Vector]
    spans: Mapping[str, float]
    nesting: Mapping[str, Combinations]
    cells: Combinations | None
    mean_offset: float | None

    def is_sound(self) -> bool:
        """Whether the parts agree with each other."""
        tables = [*self.nesting.values(), *filter(None, [self.cells])]
        columns = (pair for t in tables for pair in zip(t.predictors, t.codes.T, strict=True))
        return (
            all(name in self.values and (c < len(self.values[name])).all() for name, c in columns)
            and all(len(mean) == 1 for mean in self.means.values())
            and all(map(len, self.values.values()))
            and all(name == cells.predictors[0] for name, cells in self.nesting.items())
            and (self.cells is None or {*self.cells.predictors} == {*self.values})
            and (self.cells is None or self.cells.counts is not None)
        )
