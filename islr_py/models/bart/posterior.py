"""Posterior draws of a sum of trees, stored compactly.

Successive draws share most of their splits. Each distinct split is kept once, and cuts its
parent region in two: region 0 is everything, and split s makes regions 2s + 1 and 2s + 2. A draw
is then a sparse row of leaf values over the regions. That takes megabytes where stochtree's own
store takes hundreds, pickles as arrays, and predicts by one matrix product.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints

_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Posterior:
    """The splits, and a sparse matrix of leaf values: draws by regions."""

    parents: Ints
    columns: Ints
    thresholds: Floats
    leaf_values: Any

    @cached_property
    def depths(self) -> Ints:
        """The number of splits above each split."""
        depths: list[int] = []
        for region in self.parents.tolist():
            depths.append(depths[(region - 1) // 2] + 1 if region else 0)
        return np.array(depths)

    def mean(self, x: Floats) -> Floats:
        """The sum of trees at each row, averaged over the draws."""
        values = np.asarray(self.leaf_values.mean(axis=0)).ravel()
        return np.concatenate([np.einsum("r,ri->i", values, block) for block in self._regions(x)])

    def summarised(self, x: Floats, summarise: Callable[[Floats], Floats]) -> Floats:
        """Apply a summary to blocks of draws by rows, which are never all held at once."""
        blocks = [summarise(self.leaf_values @ block) for block in self._regions(x)]
        return np.concatenate(blocks, axis=-1)

    def _regions(self, x: Floats) -> Iterator[Any]:
        """For a block of rows at a time, whether each lies in each region: regions by rows."""
        by_depth = [np.flatnonzero(self.depths == depth) for depth in np.unique(self.depths)]
        size = max(_BLOCK_CELLS // max(self.leaf_values.shape), 1)
        for start in range(0, max(len(x), 1), size):
            block = np.ascontiguousarray(x[start : start + size].T)
            inside = np.ones((self.leaf_values.shape[1], block.shape[1]), dtype=bool)
            for splits in by_depth:
                reached = inside.take(self.parents[splits], axis=0)
                is_low = block.take(self.columns[splits], axis=0) <= self.thresholds[splits, None]
                inside[2 * splits + 1] = reached & is_low
                inside[2 * splits + 2] = reached & ~is_low
            yield inside


class Recorder:
    """Copies draws out of a stochtree Forest as it is sampled.

    A sweep grows or prunes each tree by at most one split, so a tree need only be read again
    when its number of leaves has changed.
    """

    def __init__(self, forest: Any, n_trees: int) -> None:
        self._forest = forest
        self._sizes = [1] * n_trees
        self._stale = set(range(n_trees))
        self._leaves: list[list[tuple[int, int]]] = [[] for _ in range(n_trees)]
        self._splits: dict[tuple[int, int, float], int] = {}
        self._regions: list[Any] = []
        self._values: list[Floats] = []

    def follow(self) -> None:
        """Notice which trees the last sweep changed."""
        sizes = list(map(self._forest.num_leaves, range(len(self._sizes))))
        self._stale.update(np.flatnonzero(np.not_equal(sizes, self._sizes)).tolist())
        self._sizes = sizes

    def keep(self) -> None:
        """Store the forest as it stands."""
        for tree in sorted(self._stale):
            self._leaves[tree] = self._read(tree, node=0, region=0)
        self._stale.clear()
        value_at, trees = self._forest.node_leaf_values, list(enumerate(self._leaves))
        values = [value_at(tree, node) for tree, leaves in trees for node, _ in leaves]
        self._values.append(np.concatenate(values))
        self._regions.append(np.array([r for _, leaves in trees for _, r in leaves], np.int32))

    def posterior(self) -> Posterior:
        """All the draws kept."""
        splits = np.array(list(self._splits), dtype=np.float64).reshape(-1, 3)
        parents, columns = splits.T[:2].astype(np.intp)
        starts = np.cumsum([0, *map(len, self._values)])
        cells = np.concatenate(self._values), np.concatenate(self._regions), starts
        leaf_values = scipy.sparse.csr_array(cells, shape=(len(self._values), 2 * len(splits) + 1))
        return Posterior(parents, columns, splits[:, 2].copy(), leaf_values)

    def _read(self, tree: int, node: int, region: int) -> list[tuple[int, int]]:
        """The leaves beneath a node, each with its region."""
        forest = self._forest
        if forest.is_leaf_node(tree, node):
            return [(node, region)]
        rule = forest.node_split_index(tree, node), forest.node_split_threshold(tree, node)
        split = self._splits.setdefault((region, *rule), len(self._splits))
        low = self._read(tree, forest.left_child_node(tree, node), 2 * split + 1)
        return low + self._read(tree, forest.right_child_node(tree, node), 2 * split + 2)
