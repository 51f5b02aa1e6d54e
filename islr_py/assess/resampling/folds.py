"""Folds and the error over them, for ``cv`` and for the models that tune themselves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.copies import case_numbers, with_copies_together
from islr_py.data.columns import as_series
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.numerics.random import RandomStream, stream
from islr_py.progress import progress_bar

DEFAULT_FOLDS = 10


def chosen_folds(
    inputs: Inputs, frame: ModelFrame, nfolds: int | None, foldid: PerRow, seed: int | None
) -> Ints:
    """Each row's fold, from 0: those given, or else those that ``cv.glmnet`` would draw."""
    if foldid is not None:
        return given_folds(inputs, frame, foldid)
    cases = case_numbers(frame)
    n = int(cases.max()) + 1
    return balanced_folds(n, fold_count("nfolds", nfolds, n), stream(seed))[cases]


def whole_row_notes(frequencies: Ints | None) -> list[str]:
    """A note for one of R's procedures, whose folds keep the rows of a table of counts whole."""
    note = (
        "As in R, each fold holds out whole rows with all the cases that their weights count. In a "
        "table of counts, that overstates the error. cv() splits the cases."
    )
    return [] if frequencies is None else [note]


def fold_count(name: str, asked: int | None, n: int) -> int:
    """The number of folds asked for; by default ten, or as many as n rows can fill."""
    return checked_fold_count(name, min(DEFAULT_FOLDS, n) if asked is None else asked, n)


def given_folds(inputs: Inputs, frame: ModelFrame, foldid: Any) -> Ints:
    """Folds from 0, given a column's name or a label for each row of the data or each row used."""
    advice = "needs one label for each row. For a number of folds, omit it."
    labels = fold_labels(inputs, frame, "foldid", foldid, advice)
    folds, names = pd.factorize(np.asarray(labels), sort=True)
    if (folds < 0).any():
        raise DataError(f"foldid= is missing for row {frame.index[folds < 0][0]}.")
    if len(names) < 2:
        raise DataError("foldid= puts every row in one fold. It needs at least two.")
    return folds


def fold_labels(inputs: Inputs, frame: ModelFrame, name: str, given: Any, advice: str) -> pd.Series:
    """A column's name, or a label for each row of the data, as a label for each row used.

    ``advice`` is for an argument that is neither.
    """
    if isinstance(given, str):
        given = inputs.column(given, f"{name}=")
    if np.ndim(given) != 1:
        raise DataError(f"{name}= {advice}")
    is_for_rows_used = (
        given.index.equals(frame.index) and not given.index.equals(inputs.data.index)
        if isinstance(given, pd.Series)
        else len(given) == len(frame) != len(inputs.data)
    )
    if is_for_rows_used:
        return with_copies_together(frame, as_series(given), name)
    return as_series(inputs.aligned(given, f"{name}=")).take(frame.positions)


def each_fold(folds: Ints) -> Iterator[Mask]:
    """Each fold's rows in turn, with a progress bar if the work turns out to be long."""
    labels = np.unique(folds)
    with progress_bar(len(labels), "Cross-validating") as bar:
        for fold in labels:
            yield folds == fold
            bar.update()


def mean_and_error(losses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of the rows of ``losses``, and √(weighted variance / (rows - 1))."""
    losses, weights = losses[weights > 0], weights[weights > 0]
    mean = np.average(losses, axis=0, weights=weights)
    spread = np.average((losses - mean) ** 2, axis=0, weights=weights)
    return mean, np.sqrt(spread / max(len(losses) - 1, 1))


def checked_fold_count(name: str, k: object, n: int, unit: str = "row") -> int:
    """The number of folds, if n rows or groups can fill that many."""
    folds = whole_number(name, k, 2)
    if folds > n:
        raise DataError(f"{name}={folds:,} asks for more folds than the {n:,} {unit}s used.")
    return folds


def balanced_folds(n: int, k: int, source: RandomStream) -> Ints:
    """Each row's fold, from 0: R's ``sample(rep(1:k, length.out = n))`` minus one."""
    return (np.arange(n) % k)[source.sample(n, n)]
