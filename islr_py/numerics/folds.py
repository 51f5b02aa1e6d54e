"""Assigning rows to cross-validation folds."""

import numpy as np

from islr_py.arguments import whole_number
from islr_py.arrays import Ints
from islr_py.errors import DataError
from islr_py.numerics.random import RandomStream


def checked_fold_count(name: str, k: object, n: int) -> int:
    """The number of folds, if n rows can fill that many."""
    folds = whole_number(name, k, 2)
    if folds > n:
        raise DataError(f"{name}={folds:,} asks for more folds than the {n:,} rows used.")
    return folds


def balanced_folds(n: int, k: int, source: RandomStream) -> Ints:
    """Each row's fold, from 0: R's ``sample(rep(1:k, length.out = n))`` minus one."""
    return (np.arange(n) % k)[source.sample(n, n)]
