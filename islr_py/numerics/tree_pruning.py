"""Cost-complexity pruning: the subtree that minimises cost + k × leaves, for every k at once.

A split survives while k is below the best average gain per split among the branches that start
from it, and while its parent survives. Working upwards, each split absorbs the groups of splits
below it whose average gain is above its own, which finds that best branch.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.tree_growing import Sample
from islr_py.numerics.tree_nodes import Tree

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Pruning:
    """The nested subtrees of a tree. Subtree 0 is the whole tree, and the last is the root alone.

    Subtree i is the best from ``k[i]`` on. ``gone_at`` is the first that lacks each node's split.
    """

    tree: Tree
    k: Floats
    gone_at: Ints

    @property
    def sizes(self) -> Ints:
        """The number of leaves in each subtree."""
        removed = np.bincount(self.gone_at[~self.tree.is_leaf], minlength=len(self.k))
        return np.asarray(self.tree.size - removed.cumsum())

    def steps_at(self, k: Floats) -> Ints:
        """Which subtree is best at each k. The smaller wins a tie."""
        return np.searchsorted(self.k, k, side="right") - 1

    def subtree(self, step: int) -> Tree:
        """One of the subtrees."""
        return self.tree.keeping(self.gone_at > step)

    def totals(self, costs: Floats, stranded: Floats | float = 0.0) -> Floats:
        """Each subtree's cost: that of its leaves, and of the rows ``stranded`` at its splits."""
        changes = np.where(self.tree.is_leaf, 0, _gains(self.tree, costs) - stranded)
        whole = np.where(self.tree.is_leaf, costs, stranded).sum()
        totals: Floats = whole + np.bincount(self.gone_at, changes, len(self.k)).cumsum()
        return totals


def weakest_links(tree: Tree, costs: Floats) -> Pruning:
    """The pruning sequence, given the cost that each node would have as a leaf."""
    gains = _gains(tree, costs)
    strengths = _strengths(tree, np.where(gains > _ROUNDING * costs, gains, 0.0))
    distinct = np.unique(strengths[~tree.is_leaf])
    k = np.append(-np.inf, distinct[np.diff(distinct, prepend=-np.inf) > _ROUNDING * distinct])
    return Pruning(tree, k, np.searchsorted(k, strengths, side="right") - 1)


def training_costs(tree: Tree, misclass: bool) -> Floats:
    """Each node's deviance, or its weighted number of errors."""
    if not misclass:
        return tree.deviances
    errors: Floats = tree.weights * (1 - tree.means.max(axis=1))
    return np.where(np.abs(errors - errors.round()) < _ROUNDING, errors.round(), errors)


def held_out_costs(pruning: Pruning, sample: Sample, misclass: bool, eps: float) -> Floats:
    """Each subtree's cost on new rows. A class predicted to be impossible has probability eps."""
    tree = pruning.tree
    reached = tree.reached(sample.matrix)
    if sample.n_classes:
        counts = np.zeros(tree.means.shape)
        np.add.at(counts, (reached, sample.codes), sample.weights)
        if misclass:
            losses = 1.0 * (np.arange(sample.n_classes) != tree.labels[:, None])
        else:
            losses = -2 * np.log(np.where(tree.means > 0, tree.means, eps))
        passing = (tree.branch_totals(counts) * losses).sum(axis=1)
        return pruning.totals(passing, (counts * losses).sum(axis=1))
    return pruning.totals(*_squared_errors(tree, sample, reached))


def _squared_errors(tree: Tree, sample: Sample, reached: Ints) -> tuple[Floats, Floats]:
    """About each node's mean: of all the rows that reach it, and of those that stop there."""
    rows = np.arange(len(reached))
    by_height: list[Floats] = []
    while not by_height or len(rows):
        errors = sample.weights[rows] * (sample.response[rows] - tree.means[reached, 0]) ** 2
        by_height.append(np.bincount(reached, errors, len(tree)).astype(float))
        rows, reached = rows[reached > 0], tree.parents[reached[reached > 0]]
    return np.sum(by_height, axis=0), by_height[0]


def _gains(tree: Tree, costs: Floats) -> Floats:
    """Each node's cost less its children's."""
    return costs - np.bincount(tree.parents[1:], costs[1:], len(tree))


def _strengths(tree: Tree, gains: Floats) -> Floats:
    """The k at which each split goes; -∞ for a leaf."""
    strengths = np.full(len(tree), -np.inf)
    positions = np.flatnonzero(~tree.is_leaf).tolist()
    # Under each node, a heap of (minus the average gain, the gain, the number of splits).
    below: dict[int, list[tuple[float, float, int]]] = {}
    for position in reversed(positions):
        groups, gain, count = below.pop(position, []), float(gains[position]), 1
        while groups and -groups[0][0] > gain / count:
            _, more_gain, more = heapq.heappop(groups)
            gain, count = gain + more_gain, count + more
        strengths[position] = gain / count
        heapq.heappush(groups, (-gain / count, gain, count))
        parent = int(tree.parents[position])
        fewer, below[parent] = sorted([groups, below.get(parent, [])], key=len)
        for group in fewer:
            heapq.heappush(below[parent], group)
    for position in positions[1:]:
        strengths[position] = min(strengths[position], strengths[tree.parents[position]])
    return strengths
