"""Finding a fit's training rows in a table that is meant to be new.

Rows are compared on the model's own columns. Equal values alone prove nothing, because discrete
data repeat; nor do equal labels, because separate tables both count from 0.
"""

from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from islr_py.arrays import Floats
from islr_py.core.training import Training
from islr_py.data.vectors import Factor
from islr_py.formula.frame import ModelFrame

_BY_CHANCE = 1e-6
_BY_CHANCE_WITH_LABELS = 1e-3
# As many as float32 keeps.
_DIGITS = 6


class _Tally:
    """The distinct values of an array, and how readily they repeat."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self.first, counts = np.unique(values, return_index=True, return_counts=True)
        n = len(values)
        self.n_twins = int(counts[counts > 1].sum())
        # The shares of rows with a twin, and of pairs that are equal. One pair more keeps them > 0.
        self.twin_rate = (self.n_twins + 2) / (n + 2)
        self.tie_rate = float((counts @ (counts - 1) + 2) / (n * (n - 1) + 2))

    def find(self, values: np.ndarray) -> np.ndarray:
        """Where each value first came in the array, or -1."""
        at = np.searchsorted(self.values[:-1], values)
        return np.where(self.values[at] == values, self.first[at], -1)


class _Rows:
    """A frame's rows as hashes: of the predictors, of the response too, and of the labels."""

    def __init__(self, frame: ModelFrame, with_weights: bool = False) -> None:
        design, response = frame.design, frame.design.terms.formula.response
        outcomes = design.sources_of(response) if response else []
        used = np.unique(frame.positions, return_index=True)[1]
        used = used[frame.weights_or_ones[used] > 0]
        self.columns = {
            name: (v.positions_from_one() if isinstance(v, Factor) else v.values)[used]
            for name in (*outcomes, *design.predictors)
            if (v := frame.sources.get(name)) is not None
        }
        if with_weights:
            self.columns["(weights)"] = frame.weights_or_ones[used]
        ys = [self.columns[name] for name in outcomes if name in self.columns]
        self.y = ys[0] if ys else np.zeros(len(used))
        self.x = _hashed((v for k, v in self.columns.items() if k not in outcomes), len(used))
        self.xy = _hashed(self.columns.values(), len(used))
        self.labels = pd.util.hash_array(np.asarray(frame.index)[used], categorize=False)
        self.keys = self.labels + self.xy

    @cached_property
    def tallies(self) -> list[_Tally]:
        return [_Tally(hashes) for hashes in (self.x, self.xy, self.labels, self.keys)]

    @cached_property
    def twin_rate(self) -> float:
        """The chance that a fresh row equals one of these."""
        xy = self.tallies[1]
        if xy.n_twins:
            return xy.twin_rate
        ties = np.prod([_Tally(column).tie_rate for column in self.columns.values()])
        return min(xy.twin_rate, float(ties) * len(self.xy))


# Kept beside each fit, and not in it, so that no pickle grows.
_trained: WeakKeyDictionary[Training, _Rows] = WeakKeyDictionary()


def overlap_notes(
    training: Training | None, newdata: object, frame: ModelFrame, is_sample: bool = False
) -> tuple[str, ...]:
    """A note if some of the rows of ``frame``, which came from ``newdata``, trained the fit.

    If ``training`` ``is_sample`` of the fit's rows, the count is only a lower bound.
    """
    if training is None or newdata is None or not len(frame):
        return ()
    # Two tables of counts share their cells, and only the counts tell their samples apart.
    if all(w is not None and not (w % 1).any() for w in (training.frame.weights, frame.weights)):
        n, is_exact = _count_shared(_Rows(training.frame, True), _Rows(frame, True))
    else:
        if training not in _trained:
            _trained[training] = _Rows(training.frame)
        n, is_exact = _count_shared(_trained[training], _Rows(frame))
    if not n:
        return ()
    share = f"{n:,} of the {len(frame):,} test rows {'is' if n == 1 else 'are'}"
    share = f"At least {share}" if is_sample and n < len(frame) else share
    what = (
        "among the rows that the model was fitted to"
        if is_exact
        else "identical, in the model's columns, to rows that it was fitted to. That is more than "
        "chance explains"
    )
    return (
        f"{share} {what}, so the result is optimistic. "
        "For the rows outside the positions train, use data.drop(index=data.index[train]): "
        "unlike R's data[-train, ], data.iloc[-train] counts from the end.",
    )


def _count_shared(old: _Rows, new: _Rows) -> tuple[int, bool]:
    """How many new rows are old ones, and whether their labels confirm it."""
    x, xy, labels, keys = old.tallies
    is_match = xy.find(new.xy) >= 0
    if not is_match.any():
        return 0, False
    is_same = keys.find(new.keys) >= 0
    chance = xy.tie_rate ** len(np.unique(new.keys[is_same]))
    if chance < _BY_CHANCE_WITH_LABELS and (is_same == (labels.find(new.labels) >= 0)).all():
        return int(is_same.sum()), True
    # Where other responses come at the old predictors, as on a grid, a gap of zero between two
    # responses is about as likely as two gaps being equal.
    at = x.find(new.x[~is_match])
    gaps = np.abs(new.y[~is_match] - old.y[at])[at >= 0].astype(np.float32)
    on_grid = _Tally(gaps).tie_rate * len(gaps) / max(len(at), 1) * len(old.x) / len(x.values)
    is_telling = _is_beyond_chance(xy, new.xy, max(old.twin_rate, on_grid))
    return int(is_match.sum()) * is_telling, False


def _is_beyond_chance(old: _Tally, new: np.ndarray, rate: float) -> bool:
    """Whether too many of the distinct new values are old ones, if each is so at this rate."""
    is_old = old.find(np.unique(new)) >= 0
    return bool(bdtrc(is_old.sum() - 1, len(is_old), min(rate, 1)) < _BY_CHANCE)


def _hashed(columns: Iterable[Floats], n_rows: int) -> np.ndarray:
    hashes = np.zeros(n_rows, np.uint64)
    for column in columns:
        # Adding zero makes -0.0 into 0.0.
        hashes = pd.util.hash_array(hashes ^ (column.reshape(n_rows, -1)[:, 0] + 0.0).view("u8"))
    return hashes


def may_share_rows(first: Training, second: Training) -> bool:
    """False only if two fits' rows are plainly different cases, allowing for edited columns.

    That takes three things: no row is an old one rounded, neither a column nor the rows have more
    old values than chance gives, and no column keeps its order among the rows with old labels.
    """
    old, new = (t.inputs.data.take(np.unique(t.frame.positions)) for t in (first, second))
    used = {*first.frame.sources, *second.frame.sources}
    both = pd.concat([old, new], join="inner").filter(sorted(used))
    if both.empty:
        return True
    columns, n = [_equally_rounded(both[name], len(old)) for name in both], len(old)
    rows = _hashed(columns, len(both))
    is_tied = len(np.unique(rows[:n])) < n
    # Where rows repeat anyway, labels that are all new outweigh a few equal rows.
    if np.isin(rows[n:], rows[:n]).any() and (not is_tied or new.index.isin(old.index).any()):
        return True
    at_old, at_new = (np.flatnonzero(~table.index.duplicated()) for table in (old, new))
    partner = old.index[at_old].get_indexer(new.index[at_new])
    at_old, at_new = at_old[partner[partner >= 0]], n + at_new[partner >= 0]
    for column in [*columns, rows]:
        seen, paired = _Tally(column[:n]), pd.DataFrame({0: column[at_old], 1: column[at_new]})
        keeps_order = abs(paired.corr("spearman").to_numpy()[0, 1]) > 0.9
        if keeps_order or _is_beyond_chance(seen, column[n:], seen.twin_rate):
            return True
    return False


def _equally_rounded(column: pd.Series, n_old: int) -> Floats:
    """Old values above new ones, with no more decimals than the coarser of them have."""
    if column.dtype.kind not in "biuf":
        return np.asarray(pd.factorize(column)[0], np.float64)
    values = np.nan_to_num(column.to_numpy(np.float64, na_value=np.nan), posinf=0, neginf=0)
    coarsest = -int(np.log10(np.abs(values).max() or 1))
    for decimals in range(coarsest, coarsest + _DIGITS):
        is_kept = np.isclose(rounded := values.round(decimals), values, rtol=1e-7, atol=0)
        if is_kept[:n_old].all() or is_kept[n_old:].all():
            break
    return rounded
