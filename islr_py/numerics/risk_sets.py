"""Sums over the rows at risk at each event time, and over the times at which each row is at risk.

The distinct event times, by stratum and then in order, are the *slots*. A row is at risk in a range
of them. Adding rows as they enter and subtracting them as they leave would lose every digit once a
row of high risk had left, so nothing is subtracted. Each range is cut into at most two runs, going
left and right from an anchor that many rows share: the stratum's first slot, or else the roundest
binary number in the range. Sums along the runs from one anchor are then cumulative sums.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class RiskSets:
    """``events`` are the rows that have one, by slot, and ``slot`` is where each of them falls.

    ``is_used`` marks the rows that are ever at risk. ``ends`` marks the last cell of each row's
    runs, and ``places`` the slot of each cell. The cells lie in blocks of these ``shapes``, with a
    line for each anchor and direction.
    """

    events: Ints
    slot: Ints
    is_used: Mask
    ends: Any
    places: Any
    shapes: list[tuple[int, int]]

    @classmethod
    def of(cls, start: Floats | None, stop: Floats, event: Mask, strata: Ints) -> "RiskSets":
        """A row is at risk after its start, up to and including its stop."""
        opens, closes = time_keys(start, stop, strata)
        events = np.flatnonzero(event)
        events = events[stable_order(closes[events])]
        passed = np.cumsum(np.bincount(closes[events], minlength=closes.max() + 1) > 0)
        first, last, n_slots = passed[opens], passed[closes], int(passed[-1])
        earliest = np.full(strata.max() + 1, n_slots)
        np.minimum.at(earliest, strata, first)
        is_late = first > earliest[strata]
        # Of first + 1 to last, the number that ends in the most binary zeros.
        low_bits = np.maximum(np.frexp(first ^ last)[1] - 1, 0)
        anchor = np.where(is_late & (last > first), last >> low_bits << low_bits, first)
        right, left = np.flatnonzero(last > anchor), np.flatnonzero(anchor > first)
        lengths = np.append((last - anchor)[right], (anchor - first)[left])
        lines = np.append(2 * anchor[right], 2 * anchor[left] + 1)
        offsets, places, shapes = _laid_out(lines, lengths, n_slots)
        ends = _marks(offsets + lengths - 1, np.append(right, left), (places.shape[1], len(stop)))
        return cls(events, last[events] - 1, last > first, ends, places, shapes)

    def at_risk(self, values: Floats, weights: Floats | None = None) -> Floats:
        """For each slot, the sum of these values, or rows of values, over the rows at risk."""
        ends = self.ends if weights is None else _weighted(self.ends, weights)
        cells = self._cumulated(ends @ values, -1)
        # With one line, the cells are the slots.
        return cells if self.shapes == [(1, self.places.shape[0])] else self.places @ cells

    def among_ties(self, values: Floats, weights: Floats) -> Floats:
        """The same over the events, for the slots that have several."""
        return np.asarray(_weighted(self._tied_rows, weights) @ values)

    def while_at_risk(self, by_slot: Floats) -> Floats:
        """For each row, the sum of these values over the slots in which it is at risk."""
        return np.asarray(self.ends.T @ self._cumulated(self.places.T @ by_slot, 1))

    def by_slot(self, by_event: Floats) -> Floats:
        """For each slot, the sum of these values over its events."""
        if self.places.shape[0] == len(self.slot):
            return by_event
        return np.asarray(self._members @ by_event)

    @cached_property
    def tied(self) -> Ints:
        """The slots that have several events."""
        return np.flatnonzero(np.bincount(self.slot) > 1)

    @cached_property
    def _tied_rows(self) -> Any:
        sizes = np.bincount(self.slot)
        rows = np.arange(len(self.tied)).repeat(sizes[self.tied])
        return _marks(rows, self.events[sizes[self.slot] > 1], (len(self.tied), len(self.is_used)))

    @cached_property
    def _members(self) -> Any:
        return _one_each(self.slot, self.places.shape[0])

    def _cumulated(self, cells: Floats, direction: int) -> Floats:
        at = 0
        for count, width in self.shapes:
            block = cells[at : at + count * width].reshape(count, width, *cells.shape[1:])
            np.cumsum(block[:, ::direction], axis=1, out=block[:, ::direction])
            at += count * width
        return cells


def stable_order(keys: Ints) -> Ints:
    """A stable ``argsort`` of small whole numbers. Sorting values is several times as quick."""
    bits = len(keys).bit_length()
    return np.asarray(np.sort(keys << bits | np.arange(len(keys))) & (2**bits - 1))


def time_keys(start: Floats | None, stop: Floats, strata: Ints) -> tuple[Ints, Ints]:
    """The starts and stops as small whole numbers that sort by stratum and then by time."""
    n = len(stop)
    ranks = np.unique(stop if start is None else np.append(start, stop), return_inverse=True)[1]
    if strata.any():
        keys = np.resize(strata, len(ranks)) * len(ranks) + ranks
        ranks = np.unique(keys, return_inverse=True)[1]
    if start is not None:
        return ranks[:n], ranks[n:]
    opens = np.full(strata.max() + 1, n)
    np.minimum.at(opens, strata, ranks)
    return opens[strata], ranks + 1


def _laid_out(lines: Ints, lengths: Ints, n_slots: int) -> tuple[Ints, Any, list[tuple[int, int]]]:
    """Each run's first cell, each cell's slot, and blocks in which lines are of similar length."""
    longest = np.zeros(2 * n_slots + 2, dtype=np.intp)
    np.maximum.at(longest, lines, lengths)
    sizes, offsets = np.frexp(longest)[1], np.zeros_like(longest)
    slots, shapes, at = [np.empty(0, dtype=np.intp)], [], 0
    for size in np.unique(sizes[sizes > 0]):
        own = np.flatnonzero(sizes == size)
        steps = np.arange(width := int(longest[own].max()))
        offsets[own] = at + width * np.arange(len(own))
        slots.append((own[:, None] // 2 + np.where(own[:, None] % 2, -1 - steps, steps)).ravel())
        shapes.append((len(own), width))
        at += len(own) * width
    # Cells past the end of their line hold zero, and are never read.
    places = np.concatenate(slots).clip(0, n_slots - 1)
    return offsets[lines], _one_each(places, n_slots), shapes


def _marks(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    return scipy.sparse.csc_array((np.ones(len(rows)), (rows, columns)), shape)


def _one_each(rows: Ints, n_rows: int) -> Any:
    """A column for each of ``rows``, with a mark in that row."""
    parts = np.ones(len(rows)), rows, np.arange(len(rows) + 1)
    return scipy.sparse.csc_array(parts, (n_rows, len(rows)))


def _weighted(marks: Any, weights: Floats) -> Any:
    """With each column times its weight: far quicker than weighting a matrix of values."""
    data = weights.repeat(np.diff(marks.indptr))
    return scipy.sparse.csc_array((data, marks.indices, marks.indptr), marks.shape)
