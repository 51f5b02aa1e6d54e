"""Deep trees, grown together a level at a time, each split among a few columns drawn at random.

The Python is then paid for each level, and not for each node or tree.

Every tree is a regression tree. For classes the outcomes are 0/1 indicators, whose summed variance
is the Gini index, so the splits are those of a classification tree.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.forest_splits import OpenNodes, Ranks, best_cuts

# With these, the chance that too few tries are distinct is under 1e-12.
_SPARE_TRIES, _FEW_OF_MANY = 12, 3


class GrownLevel(NamedTuple):
    """The nodes at one depth, tree by tree, with the mean of each outcome in each.

    The children of the k-th of the ``splits`` are nodes 2k and 2k + 1 of the next level. A split
    falls between two rows, ``below`` and ``above``, and lowers the sum of squares by its gain.
    """

    trees: Ints
    means: Floats
    splits: Ints
    columns: Ints
    below: Ints
    above: Ints
    gains: Floats


@dataclass(frozen=True, eq=False)
class ForestGrower:
    """``outcomes`` and ``ranks`` have a row for each of their columns. Ranks are below ``n_ranks``.

    Tree t reads its j-th predictor from row ``sources[t, j]`` of ``ranks``. A node with
    ``nodesize`` rows or fewer is not split, and nor is one in which all the columns drawn are
    constant, as in R's randomForest.
    """

    ranks: Ranks
    n_ranks: int
    sources: Ints
    outcomes: Floats
    mtry: int
    nodesize: int
    maxnodes: int | None

    def levels(self, bags: Ints, seed: int) -> Iterator[GrownLevel]:
        """Grow a tree on each row of ``bags``, which counts how often each row was drawn."""
        trees, sizes = np.arange(len(bags)), np.count_nonzero(bags, axis=1)
        places = np.flatnonzero(bags > 0)
        rows, repeats = places % bags.shape[1], bags.take(places)
        allowed, depth = np.full(len(bags), (self.maxnodes or bags.shape[1]) - 1), 0
        while len(trees):
            means, opened, nodes = self._open_nodes(sizes, rows, repeats)
            if not len(opened):
                yield GrownLevel(trees, means, opened, opened, opened, opened, np.empty(0))
                return
            # Each level has its own stream, so that a tree is the same whatever trees follow it.
            rng, p = np.random.default_rng([seed, depth]), self.sources.shape[1]
            drawn = self.sources.take(samples(rng, len(opened), p, self.mtry).T + trees[opened] * p)
            cuts = best_cuts(nodes, self.ranks, self.n_ranks, drawn)
            is_split = cuts.gains > 0
            if self.maxnodes is not None:
                is_split &= _is_allowed(trees[opened], is_split, allowed)
            cut = np.flatnonzero(is_split)
            splits, lasts = opened[cut], cuts.lasts[cut]
            between = nodes.rows[cuts.order[lasts]], nodes.rows[cuts.order[lasts + 1]]
            yield GrownLevel(trees, means, splits, cuts.columns[cut], *between, cuts.gains[cut])
            lefts = lasts + 1 - nodes.starts[cut]
            sizes = np.column_stack([lefts, nodes.sizes[cut] - lefts]).ravel()
            order = cuts.order if is_split.all() else cuts.order[nodes.by_row(is_split)]
            rows, repeats = nodes.rows.take(order), nodes.repeats.take(order)
            trees, depth = trees[splits].repeat(2), depth + 1

    def _open_nodes(self, sizes: Ints, rows: Ints, repeats: Ints) -> tuple[Floats, Ints, OpenNodes]:
        """Every node's means, which nodes may split, and those nodes."""
        starts, gaps = sizes.cumsum() - sizes, self.outcomes.take(rows, axis=1)
        # Measured from its first row, a node's outcomes are exactly 0 if they are all alike.
        firsts, counts = gaps[:, starts], np.add.reduceat(repeats, starts)
        gaps -= firsts.repeat(sizes, axis=1)
        gaps *= repeats
        shifts = np.add.reduceat(gaps, starts, axis=1) / counts
        spreads = 2 * np.add.reduceat(np.abs(gaps).sum(axis=0), starts)
        is_open = (counts > self.nodesize) & (spreads > 0)
        opened, kept = np.flatnonzero(is_open), np.flatnonzero(is_open.repeat(sizes))
        sizes, rows, repeats = sizes[opened], rows.take(kept), repeats.take(kept)
        residuals = gaps.take(kept, axis=1) - shifts[:, opened].repeat(sizes, axis=1) * repeats
        nodes = OpenNodes(sizes, counts[opened], spreads[opened], rows, repeats, residuals)
        return firsts + shifts, opened, nodes


def samples(rng: np.random.Generator, n_samples: int, p: int, size: int) -> Ints:
    """Rows of ``size`` numbers below p, without repeats. Their random order breaks ties fairly.

    Each number rides in the low bits of a key, since sorting is several times quicker than argsort.
    """
    bits, n_tries = (p - 1).bit_length(), 2 * size + _SPARE_TRIES
    if p <= _FEW_OF_MANY * n_tries:
        keys = rng.bit_generator.random_raw((n_samples, p)).view(np.int64)
        keys <<= bits
        keys |= np.arange(p)
    else:
        # Draw with replacement, and move the repeats to the end, where they are not needed.
        tries = rng.integers(p, size=(n_samples, n_tries))
        numbers, turns = np.divmod(np.sort(tries * n_tries + np.arange(n_tries)), n_tries)
        turns[:, 1:] += n_tries * (numbers[:, 1:] == numbers[:, :-1])
        keys = turns << bits | numbers
    keys.sort()
    return np.asarray(keys[:, :size] & (2**bits - 1))


def _is_allowed(trees: Ints, is_split: Mask, allowed: Ints) -> Mask:
    """Which splits each tree can still afford. R too spends its leaves level by level."""
    earlier = is_split.cumsum() - is_split
    is_allowed = is_split & (earlier - earlier[trees.searchsorted(trees)] < allowed[trees])
    allowed -= np.bincount(trees[is_allowed], minlength=len(allowed))
    return np.asarray(is_allowed)


def ranks_of(x: Floats) -> Ranks:
    """A row for each column, with each value's position among the column's distinct ones."""
    return np.array([np.unique(column, return_inverse=True)[1] for column in x.T], np.uint32)
