"""A binary tree as a list of nodes: each node, then its left branch, then its right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.tree_splits import LEFT, RIGHT


@dataclass(frozen=True, eq=False)
class TreeSplit:
    """A question about one column: below a ``threshold``, or the side of each factor level.

    ``gain`` is the fall in the criterion that chose it.
    """

    column: int
    gain: float
    threshold: float = np.nan
    sides: Ints | None = None

    def sides_of(self, values: Floats) -> Ints:
        """LEFT or RIGHT for each value; NEITHER for a level that never reached this node."""
        if self.sides is None:
            return (values >= self.threshold).astype(np.intp)
        return self.sides[values.astype(np.intp)]


@dataclass(frozen=True, eq=False)
class TreeNode:
    """A group of training rows. The root's ``number`` is 1, and m's children are 2m and 2m + 1.

    ``means`` holds the mean response, or each class's share. ``winner`` is the class predicted,
    the first of any that tie. ``label`` is the class that R lists, which in a tie may be another.
    """

    number: int
    weight: float
    deviance: float
    means: Floats
    winner: int = 0
    label: int = 0
    split: TreeSplit | None = None

    @property
    def depth(self) -> int:
        """The number of splits above it."""
        return self.number.bit_length() - 1


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes, and their fields as arrays."""

    nodes: Sequence[TreeNode]

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def parents(self) -> Ints:
        """The position of each node's parent; -1 for the root."""
        position = {node.number: at for at, node in enumerate(self.nodes)}
        return np.array([position.get(node.number // 2, -1) for node in self.nodes])

    @cached_property
    def is_leaf(self) -> Mask:
        """Which nodes are not split."""
        return np.array([node.split is None for node in self.nodes])

    @property
    def size(self) -> int:
        """The number of leaves."""
        return (len(self) + 1) // 2

    @cached_property
    def weights(self) -> Floats:
        """The weighted number of rows in each node."""
        return np.array([node.weight for node in self.nodes])

    @cached_property
    def deviances(self) -> Floats:
        """Each node's deviance, were it a leaf."""
        return np.array([node.deviance for node in self.nodes])

    @cached_property
    def means(self) -> Floats:
        """A row for each node: its mean, or its classes' shares."""
        return np.array([node.means for node in self.nodes])

    @cached_property
    def winners(self) -> Ints:
        """The class that each node predicts."""
        return np.array([node.winner for node in self.nodes])

    @cached_property
    def labels(self) -> Ints:
        """The class that R lists for each node, and scores held-out rows by."""
        return np.array([node.label for node in self.nodes])

    def reached(self, matrix: Floats) -> Ints:
        """The position of the deepest node to which each row can go."""
        reached = np.zeros(len(matrix), dtype=np.intp)
        waiting = {1: np.arange(len(matrix))}
        for position, node in enumerate(self.nodes):
            rows = waiting.pop(node.number, None)
            if rows is None or not len(rows):
                continue
            reached[rows] = position
            if node.split is not None:
                sides = node.split.sides_of(matrix[:, node.split.column][rows])
                for side in (LEFT, RIGHT):
                    waiting[2 * node.number + side] = rows[sides == side]
        return reached

    def branch_totals(self, values: Floats) -> Floats:
        """For each node, the sum of the values of it and of all the nodes below it."""
        totals = values.copy()
        for position in range(len(self) - 1, 0, -1):
            totals[self.parents[position]] += totals[position]
        return totals

    def keeping(self, splits: Mask) -> "Tree":
        """The subtree with only these splits, which must include the parent of each."""
        return Tree(
            [
                node if splits[position] else replace(node, split=None)
                for position, node in enumerate(self.nodes)
                if position == 0 or splits[self.parents[position]]
            ]
        )
