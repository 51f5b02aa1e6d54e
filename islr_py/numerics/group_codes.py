"""Groups of rows, given as a code from 0 for each row."""

import numpy as np

from islr_py.arrays import Ints


def cell_codes(first: Ints, second: Ints) -> Ints:
    """A code for each combination that occurs."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def are_same_groups(one: Ints, other: Ints) -> bool:
    """Whether two sets of codes divide the rows alike."""
    return bool(len(np.unique(one)) == len(np.unique(other)) == cell_codes(one, other).max() + 1)


def rows_by_group(codes: Ints) -> list[Ints]:
    """The positions of each group's rows, in order."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
