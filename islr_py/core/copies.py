"""Copies of one row, which no estimate of error may put on both sides of a split."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.data.vectors import Factor
from islr_py.errors import count, warn
from islr_py.formula.frame import ModelFrame

_labels_mark_copies = ContextVar("labels_mark_copies", default=False)


@contextmanager
def copies_by_label(is_so: bool) -> Iterator[None]:
    """Take rows with one index label for copies, as they are in a bootstrap's ``data.iloc[rows]``.

    Elsewhere they may be separate cases, as in a table of counts that was expanded.
    """
    token = _labels_mark_copies.set(is_so)
    try:
        yield
    finally:
        _labels_mark_copies.reset(token)


def case_numbers(frame: ModelFrame) -> Ints:
    """For each row, a number that only its copies share: from 0, in order of appearance."""
    keys = frame.index if _labels_mark_copies.get() else frame.positions
    return np.asarray(pd.factorize(keys, use_na_sentinel=False)[0])


def copy_counts(frame: ModelFrame) -> Ints:
    """How many times each row occurs."""
    cases = case_numbers(frame)
    return np.bincount(cases)[cases]


def looks_tabulated(frame: ModelFrame) -> bool:
    """Whether most of the weight is in rows that share their predictors, or that weigh 1.

    If a heavy row had predictors all its own, its many cases would all have had the same response.
    """
    columns = [v.codes if isinstance(v, Factor) else v.values for v in frame.variables.values()]
    predictors = pd.DataFrame(np.column_stack([np.zeros(len(frame)), *columns]))
    weights = frame.weights_or_ones
    is_plausible = predictors.duplicated(keep=False).to_numpy() | (weights == 1)
    return bool(weights[is_plausible].sum() > weights.sum() / 2)


def with_copies_together(frame: ModelFrame, labels: pd.Series, name: str) -> pd.Series:
    """The folds that a user gave, with each copy of a row moved to the fold of the first."""
    cases = case_numbers(frame)
    first = np.unique(cases, return_index=True)[1][cases]
    codes = pd.factorize(labels)[0]
    if n_moved := int((codes != codes[first]).sum()):
        warn(
            f"{name}= puts copies of one row in different folds, where each would predict the "
            f"other. Every copy now goes with the first, which moves {count(n_moved, 'row')}."
        )
    return labels.take(first)
