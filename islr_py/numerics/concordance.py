"""Harrell's concordance of risk scores with censored times, in n log n steps.

An event is compared with each row of its stratum that is at risk then and outlives it. With the
rows in order of time, the concordant pairs are the inversions of their scores. A row that starts
late also stands at its start with a negative weight, which cancels the events that it missed.
"""

from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.risk_sets import stable_order, time_keys

PAIR_KINDS = ("concordant", "discordant", "tied.x", "tied.y", "tied.xy")


class PairCounts(NamedTuple):
    """``counts`` has a row for each stratum and a column for each of ``PAIR_KINDS``.

    ``value`` is (concordant + tied.x / 2) / (concordant + discordant + tied.x), or NaN if no pair
    can be compared. ``influence`` has its derivative by each row's weight.
    """

    value: float
    counts: Floats
    influence: Floats


def count_pairs(observed: Floats, scores: Floats, weights: Floats) -> PairCounts:
    """``observed`` is as for the partial likelihood. A higher score predicts an earlier event."""
    start, stop, event, codes = observed.T
    strata, rows, n = codes.astype(np.intp), np.arange(len(stop)), len(stop)
    opens, closes = time_keys(None if start.max() < 0 else start, stop, strata)
    places, signs, ends = 2 * closes + (event == 0), np.ones(n), event
    if start.max() >= 0:
        places, rows = np.append(places, 2 * opens + 1), np.tile(rows, 2)
        signs, ends = np.append(signs, -signs), np.append(event, np.zeros(n))
    ranks = time_keys(None, scores, strata)[1][rows] - 1
    # Tied events go in order of score, so that they make no inversions among themselves.
    order = np.argsort(places * n + ranks)
    places, ranks, rows = places[order], ranks[order], rows[order]
    signs, ends = signs[order], ends[order]
    dying, living = ends * weights[rows], signs * weights[rows]

    def by_row(earlier: Floats, later: Floats) -> Floats:
        return np.bincount(rows, signs * earlier + ends * later, n).astype(np.float64)

    by_rank = stable_order(ranks)
    every = _partners(strata[rows], places, dying, living)
    level, same = np.zeros_like(every), by_rank[np.bincount(ranks)[ranks[by_rank]] > 1]
    level[2] = dying
    level[:, same] = _partners(ranks[same], places[same], dying[same], living[same])
    concordant = by_row(*_inversions(by_rank, dying, living))
    compared, tied_x = by_row(*every[:2]), by_row(*level[:2])
    tied_y, tied_xy = (np.bincount(rows, ends * (v[2] - dying), n) for v in (every, level))
    kinds = concordant, compared - concordant - tied_x, tied_x, tied_y - tied_xy, tied_xy
    counts = np.column_stack([np.bincount(strata, weights * kind) / 2 for kind in kinds])
    # Fractional weights leave rounding error where a count is zero.
    counts[counts < 1e-13 * weights.sum() * weights.max()] = 0
    if not (total := counts[:, :3].sum()):
        return PairCounts(np.nan, counts, np.full(n, np.nan))
    value = float((counts[:, 0].sum() + counts[:, 2].sum() / 2) / total)
    return PairCounts(value, counts, (concordant + tied_x / 2 - value * compared) / total)


def _partners(groups: Ints, places: Ints, dying: Floats, living: Floats) -> Floats:
    """Within sorted groups: the dying before each place, the living after it, and those tied."""
    is_new = np.diff(groups, prepend=-1) != 0
    (first, last), (low, high) = _spans(is_new), _spans(is_new | (np.diff(places, prepend=-1) != 0))
    died, lived = _from_zero(dying), _from_zero(living)
    return np.array([died[low] - died[first], lived[last] - lived[high], died[high] - died[low]])


def _spans(is_new: np.ndarray) -> tuple[Ints, Ints]:
    edges = np.append(np.flatnonzero(is_new), len(is_new))
    return edges[:-1].repeat(sizes := np.diff(edges)), edges[1:].repeat(sizes)


def _from_zero(values: Floats) -> Floats:
    return np.append(0.0, np.cumsum(values))


def _inversions(by_rank: Ints, dying: Floats, living: Floats) -> tuple[Floats, Floats]:
    """For each place, the dying before it with a higher rank, and the living after with a lower.

    Each pass splits every block of ranks, still in order of place, into its lower and upper half.
    """
    n, bits = len(by_rank), (len(by_rank) - 1).bit_length()
    ranks, half = np.arange(2**bits, dtype=np.int32), 2**bits // 2
    ranks[by_rank] = np.arange(n)
    # Small whole numbers move and add up much faster as integers.
    is_whole = np.abs(living).sum() < 2**31 and (np.rint(living) == living).all()
    state, spare = np.zeros((2, 4, 2**bits), np.int32 if is_whole else np.float64)
    state[0, :n], state[1, :n] = dying, living
    steps, sums = np.arange(half), np.zeros((2, half + 1), state.dtype)
    for bit in reversed(range(bits)):
        is_upper, size = (ranks & 2**bit) > 0, 2**bit
        order = np.append(np.flatnonzero(~is_upper), np.flatnonzero(is_upper))
        ranks, state, spare = ranks.take(order), state.take(order, 1, spare, "clip"), state
        died, lived = sums
        np.cumsum(state[0, half:], dtype=state.dtype, out=died[1:])
        np.cumsum(state[1, :half], dtype=state.dtype, out=lived[1:])
        state[2, :half] += died.take(order[:half] - steps) - died[:-1:size].repeat(size)
        state[3, half:] += lived[size::size].repeat(size) - lived.take(order[half:] - steps)
    final = np.empty_like(ranks)
    final[ranks] = np.arange(len(ranks))
    earlier, later = np.empty((2, n))
    earlier[by_rank], later[by_rank] = state[2:, final[:n]]
    return earlier, later
