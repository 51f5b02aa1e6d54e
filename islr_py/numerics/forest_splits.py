"""The best cut of many nodes at once, each among a few columns of its own.

The nodes' rows lie in one array, node after node. One sort then orders every node by its own
column, and one running sum scores every cut. A cut with l of the node's n rows on its left, whose
residuals sum to s, lowers the sum of squares by n s² / (l (n - l)).
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from islr_py.arrays import Floats, Ints, Mask

Ranks = NDArray[np.uint32]

# So many pairs of a row and a column keep a search within the processor's cache.
_CELLS_AT_ONCE = 2**17
# NumPy sorts so many bytes within the processor's registers, up to twenty times as fast for each.
_BLOCK_BYTES = 2_048


@dataclass(frozen=True, eq=False)
class OpenNodes:
    """Runs of ``sizes`` rows, whose ``repeats`` add up to ``counts``.

    ``residuals`` are each outcome less its mean in the node, times the repeats. Their absolute
    values add up to at most the node's ``spreads``.
    """

    sizes: Ints
    counts: Ints
    spreads: Floats
    rows: Ints
    repeats: Ints
    residuals: Floats

    @cached_property
    def starts(self) -> Ints:
        """Where each run starts."""
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @cached_property
    def _owners(self) -> Ints:
        # To take by these releases Python's lock, which repeating would keep.
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def by_row(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each node's value, for each of its rows."""
        return values.take(self._owners, axis=-1, mode="clip")


class Cuts(NamedTuple):
    """Each node's gain, which is positive if it can be cut at all, and its column.

    With the rows put in that column's ``order``, ``lasts`` has the last place on the left.
    """

    gains: Floats
    columns: Ints
    lasts: Ints
    order: Ints


def best_cuts(nodes: OpenNodes, ranks: Ranks, n_ranks: int, columns: Ints) -> Cuts:
    """``columns`` has a few rows of ``ranks`` for each node. The earlier wins a tie."""
    sorter, scorer = _Sorter(nodes, ranks, n_ranks), _Scorer(nodes)
    each, places = np.arange(len(nodes.sizes)), np.arange(len(nodes.rows))

    def best_of(some: Ints) -> Cuts:
        order, can_cut = sorter(some)
        scores = scorer(order)
        scores *= can_cut
        by_column = np.maximum.reduceat(scores, nodes.starts, axis=1)
        winners = by_column.argmax(axis=0)
        best, chosen = by_column[winners, each], nodes.by_row(winners * len(places)) + places
        hits = np.flatnonzero(scores.take(chosen) == nodes.by_row(best))
        lasts = hits[hits.searchsorted(nodes.starts)]
        return Cuts(best * scorer.units, some[winners, each], lasts, order.take(chosen))

    def better(first: Cuts, second: Cuts) -> Cuts:
        wins = second.gains > first.gains
        masks = wins, wins, wins, nodes.by_row(wins)
        return Cuts(*(np.where(*parts) for parts in zip(masks, second, first, strict=True)))

    step = max(_CELLS_AT_ONCE // len(places), 1)
    return reduce(better, (best_of(columns[at : at + step]) for at in range(0, len(columns), step)))


class _Sorter:
    """A key adds the node's floor, the row's rank and, in the low bits, its place in the node."""

    def __init__(self, nodes: OpenNodes, ranks: Ranks, n_ranks: int) -> None:
        self._nodes, self._ranks = nodes, ranks
        bits = np.frexp(nodes.sizes - 1)[1].astype(np.int64)
        spans = n_ranks << bits
        kind = np.uint32 if spans.sum() < 2**32 else np.uint64
        of_nodes = np.array([bits, (1 << bits) - 1, spans.cumsum() - spans, nodes.starts], kind)
        self._bits, self._masks, self._floors, self._starts = nodes.by_row(of_nodes)
        self._bases = self._floors + (np.arange(len(nodes.rows), dtype=kind) - self._starts)

    def __call__(self, columns: Ints) -> tuple[Ints, Mask]:
        """The places in each column's order within each node, and where a cut can follow."""
        nodes = self._nodes
        cells = nodes.by_row(columns * self._ranks.shape[1])
        cells += nodes.rows
        keys = self._ranks.take(cells, mode="clip").astype(self._bits.dtype, copy=False)
        keys <<= self._bits
        keys += self._bases
        self._sort(keys)
        keys -= self._floors
        np.add(keys & self._masks, self._starts, out=cells, casting="unsafe")
        keys >>= self._bits
        can_cut = np.empty(keys.shape, dtype=bool)
        np.not_equal(keys[:, :-1], keys[:, 1:], out=can_cut[:, :-1])
        can_cut[:, nodes.starts + nodes.sizes - 1] = False
        return cells, can_cut

    def _sort(self, keys: NDArray[Any]) -> None:
        """No key can leave its node, so any stretch that holds a whole node will sort it."""
        nodes, block = self._nodes, _BLOCK_BYTES // keys.itemsize
        is_long = nodes.sizes > block // 2
        for start, size in zip(nodes.starts[is_long], nodes.sizes[is_long], strict=True):
            keys[:, start : start + size].sort()
        # A short node that two blocks share lies within one when the blocks are moved by half.
        for moved in () if is_long.all() else (keys, keys[:, block // 2 :]):
            n_blocks = moved.shape[1] // block
            moved[:, : n_blocks * block].reshape(len(keys), n_blocks, block).sort()
            moved[:, n_blocks * block :].sort()


class _Scorer:
    """Running sums of whole numbers are exact, and several times quicker than those of floats.

    So each node's residuals are scaled to fill 62 bits, and the lowest bits carry the repeats.
    """

    def __init__(self, nodes: OpenNodes) -> None:
        self._mask = 2 ** int(nodes.counts.max()).bit_length() - 1
        self._terms = (nodes.residuals / nodes.by_row(nodes.spreads) * 2.0**62).astype(np.int64)
        self._terms &= ~self._mask
        self._terms += nodes.repeats
        totals = np.add.reduceat(self._terms, nodes.starts, axis=1)
        self._before = nodes.by_row(totals.cumsum(axis=1) - totals)
        self._counts = nodes.by_row(nodes.counts.astype(np.float32))
        self.units = nodes.counts * (nodes.spreads / 2.0**62) ** 2

    def __call__(self, order: Ints) -> NDArray[np.float32]:
        """The gain of a cut after each place, in the node's ``units``. It is never quite 0."""
        scores = np.zeros(order.shape, np.float32)
        for terms, before in zip(self._terms, self._before, strict=True):
            sums = terms.take(order, mode="clip")
            sums.cumsum(axis=1, out=sums)
            sums -= before
            squares = sums.astype(np.float32)
            scores += np.square(squares, out=squares)
        sums &= self._mask
        lefts = sums.astype(np.float32)
        lefts *= self._counts - lefts
        scores /= np.maximum(lefts, 1, out=lefts)
        return scores
