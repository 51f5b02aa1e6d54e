"""Exact quantiles in bounded memory, by Floyd and Rivest's (1975) selection.

A random sample puts a narrow bracket around each quantile. A pass counts the values below the
bracket, and returns those inside it: all of them if they are few, and otherwise the next sample.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.out_of_core.passes import Pass, Steps

MOST_VALUES = 6_000_000
_SAMPLED = 200_000
# In standard deviations. A bracket that misses costs another pass, and nothing else.
_MARGIN = 4.5
_MOST_PASSES = 20


class _Bracket(NamedTuple):
    """``rate`` is the share of the values strictly inside that a pass returns."""

    low: float
    high: float
    rate: float


class _Found(NamedTuple):
    """How many values lie below ``low``, up to it, below ``high``, and up to that."""

    counts: Any
    inside: Floats


def exact_quantiles(
    columns: Sequence[str],
    values_in: Callable[[pd.DataFrame], Iterable[Floats]],
    n: int,
    shares: Floats,
    pilot: Floats | None = None,
) -> Steps[Floats]:
    """R's type 7 quantiles of n finite values. A random ``pilot`` sample of them saves a pass."""
    places = 1 + (n - 1) * np.asarray(shares, dtype=np.float64)
    below = np.floor(places)
    pairs = [(int(j) - 1, int(j) - (h == 0)) for j, h in zip(below, places - below, strict=True)]
    room, known = MOST_VALUES / max(sum(0 < a < n - 1 for a, _ in pairs), 1), dict[int, float]()
    start = _Bracket(-np.inf, np.inf, 1.0 if n <= MOST_VALUES else min(_SAMPLED / n, 0.5))
    brackets = dict.fromkeys(pairs, start)
    if pilot is not None and n > MOST_VALUES:
        sample = _Found(np.array([0, 0, n, n]), np.sort(pilot))
        brackets = {pair: _narrowed(start, sample, pair, n, room) for pair in pairs}
    for attempt in range(_MOST_PASSES):
        distinct = list(dict.fromkeys(brackets.values()))
        results = yield Pass(columns, partial(_search, values_in, distinct, attempt), _merged)
        found = {
            bracket: _Found(result.counts, np.sort(result.inside))
            for bracket, result in zip(distinct, results, strict=True)
        }
        for pair, bracket in list(brackets.items()):
            known |= {k: v for k in pair if (v := _at(k, bracket, found[bracket])) is not None}
            del brackets[pair]
            if ranks := [rank for rank in pair if rank not in known]:
                brackets[pair] = _narrowed(bracket, found[bracket], ranks, n, room)
        if not brackets:
            low, high = np.array([[known[rank] for rank in pair] for pair in pairs]).T
            h = places - below
            return np.asarray(np.where(low == high, low, (1 - h) * low + h * high))
    raise DataError("The table gives other values each time that it is read. Save it to Parquet.")


def _at(rank: int, bracket: _Bracket, found: _Found) -> float | None:
    """The value of this rank, counted from 0, if the pass has shown it."""
    region = int(np.searchsorted(found.counts, rank, "right"))
    if region == 2 and bracket.rate == 1:
        return float(found.inside[rank - found.counts[1]])
    return {1: bracket.low, 3: bracket.high}.get(region)


def _narrowed(
    bracket: _Bracket, found: _Found, ranks: Sequence[int], n: int, room: float
) -> _Bracket:
    before, first, end, after = found.counts.tolist()
    if ranks[0] < before:
        low, high, size = -np.inf, bracket.low, before
    elif ranks[0] >= after:
        low, high, size = bracket.high, np.inf, n - after
    else:
        m, size = len(found.inside), end - first
        shares = np.clip((np.array([ranks[0], ranks[-1]]) - first) / size, 0, 1)
        margins = _MARGIN * np.sqrt(m * shares * (1 - shares)) + 2 * _MARGIN
        ends = np.clip(shares * m + [-1, 1] * margins + 1, 0, m + 1).astype(np.intp)
        low, high = np.concatenate([[bracket.low], found.inside, [bracket.high]])[ends].tolist()
        size = size * (ends[1] - ends[0]) / (m + 1)
    return _Bracket(low, high, 1.0 if size <= room else min(_SAMPLED, room / 2) / size)


def _search(
    values_in: Callable[[pd.DataFrame], Iterable[Floats]],
    brackets: Sequence[_Bracket],
    attempt: int,
    part: pd.DataFrame,
    number: int,
) -> list[_Found]:
    values, found = np.concatenate([np.empty(0), *values_in(part)]), []
    stream = np.random.default_rng([attempt, number])
    for low, high, rate in brackets:
        masks = values < low, values <= low, values < high, values <= high
        counts = np.maximum.accumulate([np.count_nonzero(mask) for mask in masks])
        inside = values[masks[2] & ~masks[1]]
        found.append(
            _Found(counts, inside if rate == 1 else inside[stream.random(len(inside)) < rate])
        )
    return found


def _merged(results: list[list[_Found]]) -> list[_Found]:
    return [
        _Found(sum(each.counts for each in same), np.concatenate([each.inside for each in same]))
        for same in zip(*results, strict=True)
    ]
