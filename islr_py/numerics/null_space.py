"""Which columns R would call aliased, given any basis of the null space."""

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.split_matrix import Sparse, sparse_columns

# What a subtraction leaves is rounding if it is less than this share of what went into it.
_CANCELLED = 1e-8

_Vector = tuple[Ints, Floats]


def echelon_from_last(basis: Sparse) -> tuple[Ints, Sparse]:
    """The columns that earlier ones determine, and a null vector for each.

    A null vector shows that its last column depends on those before. So the vectors are combined
    until no two end at the same column. Each is then 1 at its own, and 0 at those of the others.
    """
    basis.sort_indices()
    ending_at: dict[int, _Vector] = {}
    for start, stop in zip(basis.indptr, basis.indptr[1:], strict=False):
        at, values = basis.indices[start:stop], basis.data[start:stop]
        while (last := int(at[-1])) in ending_at:
            at, values = _without((at, values), last, ending_at[last])
        ending_at[last] = at, values / values[-1]
    aliased = np.array(sorted(ending_at), dtype=np.intp)
    is_aliased = np.isin(np.arange(basis.shape[0]), aliased)
    for last in aliased.tolist():
        earlier = ending_at[last][0][:-1]
        for other in earlier[is_aliased[earlier]].tolist():
            ending_at[last] = _without(ending_at[last], other, ending_at[other])
    return aliased, sparse_columns([ending_at[last] for last in aliased.tolist()], basis.shape[0])


def _without(vector: _Vector, column: int, other: _Vector) -> _Vector:
    """The vector, less as much of the other as makes it 0 in this column, where the other is 1."""
    at, values = vector
    taken = -values[np.searchsorted(at, column)] * other[1]
    merged, places = np.unique(np.append(at, other[0]), return_inverse=True)
    both = np.append(values, taken)
    sums = np.bincount(places, both)
    is_left = np.abs(sums) > _CANCELLED * np.bincount(places, np.abs(both))
    return merged[is_left], sums[is_left].astype(np.float64)
