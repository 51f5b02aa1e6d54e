"""Groups of rows, given as a code from 0 for each row."""

import numpy as np

from islr_py.arrays import Ints

# Up to so many possible codes for each row, marking them in a table beats sorting.
_WORTH_A_TABLE = 10


def distinct_codes(codes: Ints, end: int) -> tuple[Ints, Ints]:
    """The codes below ``end`` that occur, in order, and the position of each row's among them."""
    if end > _WORTH_A_TABLE * codes.size:
        distinct, positions = np.unique(codes, return_inverse=True)
        return distinct, positions.reshape(codes.shape)
    occurs = np.zeros(end, dtype=bool)
    occurs[codes] = True
    return np.flatnonzero(occurs), (occurs.cumsum() - 1).take(codes)


def cell_codes(first: Ints, second: Ints) -> Ints:
    """A code for each combination that occurs."""
    size = int(second.max()) + 1
    return distinct_codes(first * size + second, (int(first.max()) + 1) * size)[1]


def are_same_groups(one: Ints, other: Ints) -> bool:
    """Whether two sets of codes divide the rows alike."""
    return bool(len(np.unique(one)) == len(np.unique(other)) == cell_codes(one, other).max() + 1)


def rows_by_group(codes: Ints) -> list[Ints]:
    """The positions of each group's rows, in order."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
