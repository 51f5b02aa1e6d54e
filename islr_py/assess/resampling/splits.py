"""Which rows each fold trains on and tests, as positions among the rows that a fit used.

A row with zero weight is never tested. Copies of one row, as ``subset=`` can make, stay together:
otherwise a model would be tested on a row that it had seen. Where the weights count cases, random
folds share out the cases, as they would the rows of the expanded table.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import ArrayLike, Ints, Mask
from islr_py.assess.resampling.folds import balanced_folds, checked_fold_count, fold_labels
from islr_py.assess.resampling.sampling import GroupChoice, Sampling
from islr_py.core.copies import case_numbers
from islr_py.core.fit import Fit
from islr_py.errors import DataError, count
from islr_py.formula.frame import ByRow, ModelFrame
from islr_py.formula.inputs import PerRow
from islr_py.numerics.random import RandomStream

Folds = str | ArrayLike | Iterable[tuple[ArrayLike, ArrayLike]] | None
_Deal = Callable[[int, int, RandomStream], Ints]

DEFAULT_K = 10
# With more cases than this, a row's shares are drawn at once and not case by case.
MOST_CASES_DRAWN = 100_000


@dataclass(frozen=True, eq=False)
class Splits:
    """Every fold's test rows end to end, in ``rows``, and the fold of each, in ``fold``.

    Unless ``trains`` says otherwise, a fold trains on all the rows that it does not test, in
    their own order or in the order ``shuffled``. With ``counts``, it tests only so many of each
    row's ``frequencies`` and trains on the rest; if it ``is_one_case_out``, one case at a time.
    With repeats in ``sampling``, the folds of each repeat follow those of the one before.
    """

    method: str
    n_rows: int
    rows: Ints
    fold: Ints
    labels: pd.Index
    trains: Sequence[Ints] | None = None
    shuffled: Ints | None = None
    counts: Ints | None = None
    frequencies: Ints | None = None
    is_one_case_out: bool = False
    sampling: Sampling = field(default_factory=Sampling)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def in_first_repeat(self) -> Mask:
        """Which of ``rows`` make one cross-validation, for whatever counts each row once."""
        return self.fold < len(self) // self.sampling.repeats

    @property
    def group_codes(self) -> Ints | None:
        """The group of each row used, if groups are kept whole."""
        return self.sampling.groups.codes if self.sampling.groups else None

    @property
    def notes(self) -> list[str]:
        """What a reader must know of the groups. It is no hazard."""
        return self.sampling.crossing_notes("so the error is not for new ones of those")

    def span(self, fold: int) -> slice:
        """Where a fold's test rows stand in ``rows``."""
        return slice(*np.searchsorted(self.fold, [fold, fold + 1]))

    def test(self, fold: int) -> Ints:
        """The rows that a fold predicts."""
        return self.rows[self.span(fold)]

    def train(self, fold: int) -> Ints:
        """The rows that a fold learns from."""
        if self.trains is not None:
            return self.trains[fold]
        rows = np.arange(self.n_rows) if self.shuffled is None else self.shuffled
        return rows[~np.isin(rows, self.test(fold))]

    def cases_left(self, fold: int) -> Ints | None:
        """How many of each row's cases a fold learns from, or None if it takes whole rows."""
        if self.counts is None or self.frequencies is None:
            return None
        left = self.frequencies.copy()
        left[self.test(fold)] -= 1 if self.is_one_case_out else self.counts[self.span(fold)]
        return left

    def within(self, rows: Ints) -> "Splits":
        """What remains of the folds among these rows, as positions among them."""
        pairs = [
            tuple(np.flatnonzero(np.isin(rows, part)) for part in (self.train(k), self.test(k)))
            for k in range(len(self))
        ]
        kept = [k for k, (train, test) in enumerate(pairs) if len(train) and len(test)]
        if not kept:
            raise DataError("Too few of the given folds remain to tune again within this one.")
        trains, tests = zip(*(pairs[k] for k in kept), strict=True)
        return _of_pairs(self.method, len(rows), trains, tests, self.labels[kept])

    def by_row(self, values: ByRow, index: pd.Index) -> ByRow:
        """Values that follow ``rows``, in the order and with the index of the rows used.

        A row that is never tested has NaN, unless others are tested twice and so appear twice.
        """
        values = values.set_axis(self.rows).sort_index(kind="stable")
        if values.index.is_unique:
            values = values.reindex(range(len(index)))
        return values.set_axis(index.take(values.index.to_numpy())).copy()

    def labels_by_row(self, index: pd.Index) -> pd.Series:
        """The fold that tests each row."""
        return self.by_row(pd.Series(self.labels.take(self.fold)), index)


def sampling_for(
    fits: Sequence[Fit], folds: Folds, groups: GroupChoice, strata: PerRow, repeats: int
) -> Sampling:
    """How random folds are to be drawn. Folds that are given overrule a formula's groups."""
    groups = False if groups is None and folds is not None else groups
    sampling = Sampling.of(fits, groups, strata, repeats)
    if folds is not None and not sampling.is_plain:
        raise DataError("folds= fixes the folds. Leave out groups=, strata= and repeats=.")
    return sampling


def make_splits(
    fit: Fit, k: int | str, folds: Folds, sampling: Sampling, source: RandomStream
) -> Splits:
    """The splits that the arguments ``k=`` and ``folds=`` ask for."""
    frame, counts = fit.frame, fit.frequencies
    if folds is not None:
        if not np.isscalar(k) or k != DEFAULT_K:
            raise DataError("Give k= or folds=, not both.")
        return given_splits(fit, folds)
    if not isinstance(k, str):
        return random_splits(frame, counts, "k", k, sampling, source)
    one_of("k", k.lower(), ["loo"])
    if sampling.strata or sampling.repeats > 1:
        raise DataError("Leave-one-out has nothing random. Leave out strata= and repeats=.")
    rows, units = _units(frame, sampling)
    n, method = int(units.max()) + 1, "one-group" if sampling.groups else "one"
    checked_fold_count("k", max(n, 2), n)
    method = f"leave-{method}-out cross-validation{sampling.manner}"
    splits = replace(splits_by_label(frame, rows, units + 1, method), sampling=sampling)
    if counts is None or sampling.groups:
        return splits
    return replace(splits, counts=counts[splits.rows], frequencies=counts, is_one_case_out=True)


def random_splits(
    frame: ModelFrame,
    counts: Ints | None,
    name: str,
    k: int,
    sampling: Sampling,
    source: RandomStream,
) -> Splits:
    """k folds for each repeat. With fewer than ten groups, the default is a fold for each."""
    rows, units = _units(frame, sampling)
    n, strata = int(units.max()) + 1, sampling.strata_of(rows, units)
    if sampling.groups:
        k = checked_fold_count(name, max(min(k, n), 2) if k == DEFAULT_K else k, n, "group")

    def once() -> Splits:
        if counts is not None and not sampling.groups:
            return _of_cases(frame, counts, name, k, balanced_folds, source, strata)
        labels = _dealt(balanced_folds, n, checked_fold_count(name, k, n), source, strata)
        return splits_by_label(frame, rows, labels[units] + 1, "")

    parts = [once() for _ in range(sampling.repeats)]
    return replace(
        parts[0],
        method=f"{k}-fold cross-validation{sampling.manner}",
        rows=np.concatenate([part.rows for part in parts]),
        fold=np.concatenate([part.fold + repeat * k for repeat, part in enumerate(parts)]),
        labels=pd.RangeIndex(1, k * len(parts) + 1, name="fold"),
        counts=None if parts[0].counts is None else np.concatenate([p.counts for p in parts]),
        sampling=sampling,
    )


def _units(frame: ModelFrame, sampling: Sampling) -> tuple[Ints, Ints]:
    """The rows with positive weight, and for each the number of its group, or else of its case."""
    rows, cases = distinct_cases(frame)
    return rows, sampling.groups.take(rows).codes if sampling.groups else cases


def _dealt(deal: _Deal, n: int, k: int, source: RandomStream, strata: Ints | None) -> Ints:
    """With strata, each is shuffled and dealt round the folds, going on where the last stopped."""
    if strata is None:
        return deal(n, k, source)
    return np.argsort(np.lexsort((source.sample(n, n), strata))) % k


def _of_cases(
    frame: ModelFrame,
    counts: Ints,
    name: str,
    k: int,
    deal: _Deal,
    source: RandomStream,
    strata: Ints | None = None,
) -> Splits:
    """Share each row's cases among k folds. ``deal`` gives the fold of each of n cases."""
    rows, cases = distinct_cases(frame)
    own = counts[rows[np.unique(cases, return_index=True)[1]]]
    k = checked_fold_count(name, k, n := int(own.sum()))
    if n <= MOST_CASES_DRAWN:
        owners = np.repeat(np.arange(len(own)), own)
        folds = _dealt(deal, n, k, source, None if strata is None else strata[owners])
        cells = folds * len(own) + owners
        shares = np.bincount(cells, minlength=k * len(own)).reshape(k, -1)
    else:
        random = np.random.default_rng(source.sample(2**31 - 1, 1))
        shares = random.multinomial(own, np.full(k, 1 / k)).T
    shares, labels = shares[:, cases], pd.RangeIndex(1, k + 1, name="fold")
    fold, at = np.nonzero(shares)
    method = f"{k}-fold cross-validation"
    splits = Splits(method, len(frame), rows[at], fold, labels)
    return replace(splits, counts=shares[fold, at], frequencies=counts)


def distinct_cases(frame: ModelFrame) -> tuple[Ints, Ints]:
    """The rows with positive weight, and for each a number from 0 that only its copies share."""
    rows = np.flatnonzero(frame.weights_or_ones)
    return rows, pd.factorize(case_numbers(frame)[rows])[0]


def splits_by_label(frame: ModelFrame, rows: Ints, labels: Any, method: str) -> Splits:
    """A fold for each distinct label. ``labels`` has one for each of ``rows``."""
    codes, distinct = pd.factorize(labels, sort=True)
    order = np.argsort(codes, kind="stable")
    return Splits(method, len(frame), rows[order], codes[order], pd.Index(distinct, name="fold"))


def consecutive_splits(
    frame: ModelFrame, counts: Ints | None, k: int, source: RandomStream
) -> Splits:
    """e1071's folds: shuffle the rows, and cut the range 1 to n into k equal intervals.

    A fold trains on the rows as shuffled, because an SVM's solver stops where their order leads it.
    """
    if counts is not None:
        return _of_cases(frame, counts, "cross", k, _consecutive_folds, source)
    rows, cases = distinct_cases(frame)
    n = int(cases.max()) + 1
    k = checked_fold_count("cross", k, n)
    places = np.argsort(source.sample(n))[cases]
    labels = _intervals(places, n, k) + 1
    splits = splits_by_label(frame, rows, labels, f"{k}-fold cross-validation")
    return replace(splits, shuffled=rows[np.argsort(places, kind="stable")])


def _consecutive_folds(n: int, k: int, source: RandomStream) -> Ints:
    return _intervals(np.argsort(source.sample(n)), n, k)


def _intervals(places: Ints, n: int, k: int) -> Ints:
    return np.searchsorted(np.linspace(1, n, k + 1)[1:-1], places + 1)


def given_splits(fit: Fit, folds: Any) -> Splits:
    """The splits that ``folds=`` describes, by labels or by (train, test) pairs."""
    if isinstance(folds, Iterable) and not hasattr(folds, "shape") and not isinstance(folds, str):
        folds = list(folds)
    if isinstance(folds, list) and any(map(pd.api.types.is_list_like, folds[:1])):
        return _from_pairs(fit.frame, folds, len(fit.inputs.data))
    rows, _ = distinct_cases(fit.frame)
    advice = (
        "must be a column's name, a label for each row, or a list of (train, test) positions. "
        "For a number of folds, use k=."
    )
    labels = fold_labels(fit.inputs, fit.frame, "folds", folds, advice).take(rows)
    if n_missing := int(labels.isna().sum()):
        raise DataError(f"folds= has no label for {count(n_missing, 'row')} that the fit uses.")
    k = labels.nunique()
    if k < 2:
        raise DataError("folds= puts every row used in one fold, which leaves none to train on.")
    return splits_by_label(fit.frame, rows, labels, f"cross-validation on {k:,} given folds")


def _from_pairs(frame: ModelFrame, pairs: list[Any], n_data: int) -> Splits:
    trains, tests = [], []
    for number, pair in enumerate(pairs, start=1):
        if not pd.api.types.is_list_like(pair) or len(pair) != 2:
            raise DataError(f"Item {number} of folds= is not a (train, test) pair of positions.")
        train, test = (_times_chosen(part, n_data, number)[frame.positions] for part in pair)
        if n_shared := int(np.count_nonzero(train * test)):
            raise DataError(
                f"Pair {number} of folds= tests {count(n_shared, 'row')} that it also trains on."
            )
        trains.append(np.repeat(np.arange(len(frame)), train))
        tests.append(np.flatnonzero(test * frame.weights_or_ones))
        if not (len(trains[-1]) and len(tests[-1])):
            raise DataError(f"Pair {number} of folds= needs rows that the fit uses on both sides.")
    labels = pd.RangeIndex(1, len(tests) + 1, name="fold")
    method = f"validation on {count(len(tests), 'given split')}"
    return _of_pairs(method, len(frame), trains, tests, labels)


def _of_pairs(
    method: str, n_rows: int, trains: Sequence[Ints], tests: Sequence[Ints], labels: pd.Index
) -> Splits:
    fold = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    return Splits(method, n_rows, np.concatenate(tests), fold, labels, trains)


def _times_chosen(part: Any, n_data: int, number: int) -> Ints:
    chosen = np.asarray(part)
    if chosen.dtype.kind == "b" and chosen.shape == (n_data,):
        return chosen.astype(np.intp)
    is_whole = chosen.ndim == 1 and (chosen.dtype.kind in "iu" or chosen.size == 0)
    if not is_whole or ((chosen < 0) | (chosen >= n_data)).any():
        raise DataError(
            f"Pair {number} of folds= must hold positions in the data, from 0 to {n_data - 1:,}."
        )
    return np.bincount(chosen.astype(np.intp), minlength=n_data)
