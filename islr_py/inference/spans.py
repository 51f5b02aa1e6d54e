"""A smaller model as linear restrictions on a fit's coefficients, however the two are coded."""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.formula.frame import ModelFrame

_ROUNDING = 1e-10
_WITHIN_SPAN = 1e-7


@dataclass(frozen=True, eq=False)
class ColumnSpan:
    """Another frame's columns and offset, as combinations of the columns that a fit ``kept``.

    The combinations are in units of each kept column's spread, ``sizes``.
    """

    kept: Ints
    width: int
    has_intercept: bool
    sizes: Floats
    columns: Floats
    offset: Floats

    @classmethod
    def of(cls, other: ModelFrame, own: ModelFrame, kept: Ints) -> "ColumnSpan":
        """``other`` must have the same rows as ``own``, and lie within it."""
        used, intercept = own.weights_or_ones > 0, own.design.terms.intercept
        places = {own.design.columns[j]: k for k, j in enumerate(kept)}
        parts, unmatched = np.zeros((len(kept), other.design.width + 1)), []
        for j, name in enumerate(other.design.columns):
            k = places.get(name)
            if k is not None and np.array_equal(other.matrix[:, j], own.matrix[:, kept[k]]):
                parts[k, j] = 1
            else:
                unmatched.append(j)
        gap = other.offset_or_zeros - own.offset_or_zeros
        y = np.column_stack([other.matrix[:, unmatched], gap])[used]
        sizes = np.ones(len(kept))
        if y.any():
            x = own.matrix[np.ix_(used, kept)]
            centre = x.mean(axis=0) * intercept * (kept > 0)
            sizes = np.sqrt(np.mean((x - centre) ** 2, axis=0))
            solved = np.linalg.lstsq((x - centre) / sizes, y)[0]
            solved[0] -= centre / sizes @ solved
            solved[np.abs(solved) < _ROUNDING * np.abs(y).max(axis=0)] = 0
            parts[:, [*unmatched, -1]] = solved
        return cls(kept, own.design.width, intercept, sizes, parts[:, :-1], parts[:, -1])

    def restrictions(self, columns: Ints) -> tuple[Floats, Floats]:
        """L and r, such that L b = r leaves the fit with only these of the other's columns."""
        parts = self.columns[:, columns]
        is_single = np.count_nonzero(parts, axis=0) <= 1
        is_free, mixed = np.asarray(parts[:, is_single].any(axis=1)), parts[:, ~is_single]
        directions = np.eye(int((~is_free).sum()))
        if mixed[~is_free].any():
            lengths = np.linalg.norm(mixed[int(self.has_intercept and is_free[0]) :], axis=0)
            axes, reach, _ = np.linalg.svd(mixed[~is_free] / lengths)
            directions = axes[:, (reach > _WITHIN_SPAN).sum() :].T
        matrix = np.zeros((len(directions), self.width))
        matrix[:, self.kept[~is_free]] = directions * self.sizes[~is_free]
        return matrix, directions @ self.offset[~is_free]
