"""Recursive binary splitting.

Each numeric column is sorted once. A split then divides the sorted lists of rows without
disturbing their order, so every level of the tree costs time in proportion to rows × columns.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics import tree_splits as splits
from islr_py.numerics.tree_nodes import Tree, TreeNode, TreeSplit

MAX_DEPTH = 500

_ROUNDING = 1e-11
_CELLS_AT_ONCE = 60_000
_TWO_SIDES = np.array([splits.LEFT, splits.RIGHT])


@dataclass(frozen=True)
class Control:
    """When a node is split.

    It must weigh ``minsize``, each child must weigh ``mincut``, and the criterion must fall by
    more than ``mindev`` times its value at the root.
    """

    mincut: float
    minsize: float
    mindev: float
    gini: bool = False


@dataclass(frozen=True, eq=False)
class Sample:
    """Training rows. ``n_levels`` is 0 for a numeric column, and ``n_classes`` 0 in regression."""

    matrix: Floats
    n_levels: Ints
    response: Floats
    n_classes: int
    weights: Floats

    @cached_property
    def codes(self) -> Ints:
        """Each row's class."""
        return self.response.astype(np.intp)

    def take(self, rows: Ints) -> "Sample":
        """Some of the rows."""
        matrix = self.matrix.T.take(rows, axis=1).T
        return replace(
            self, matrix=matrix, response=self.response[rows], weights=self.weights[rows]
        )


def grow(sample: Sample, control: Control) -> Tree:
    """Split greedily until no node may be split. Ties go to the first column and the lowest cut."""
    if not sample.weights.all():
        sample = sample.take(np.flatnonzero(sample.weights))
    return _Grower(sample, control).tree()


class _Grower:
    def __init__(self, sample: Sample, control: Control) -> None:
        self.sample, self.control = sample, control
        self.columns = np.ascontiguousarray(sample.matrix.T)
        # A factor with two levels divides in only one way, so it is searched with the numbers.
        self.numeric = np.flatnonzero(sample.n_levels <= 2)
        factors = np.flatnonzero(sample.n_levels > 2).tolist()
        self.codes = {column: self.columns[column].astype(np.intp) for column in factors}
        uses_entropy = sample.n_classes and not control.gini
        self.purity = splits.entropy_purity if uses_entropy else splits.squares_purity
        # What each row adds to the sums. In regression it is centred afresh in every node.
        classes = np.arange(max(sample.n_classes, 1))[:, None]
        self.addends: Floats = (sample.response == classes) * sample.weights
        self.goes_left = np.zeros(len(sample.weights), dtype=bool)

    def tree(self) -> Tree:
        nodes: list[TreeNode] = []
        least_gain = 0.0
        waiting = [(1, -1, np.arange(len(self.goes_left)), self.columns[self.numeric].argsort())]
        while waiting:
            number, parent, rows, orders = waiting.pop()
            node = self._node(number, rows, self._favourite(parent))
            impurity = self._impurity(node)
            if number == 1:
                least_gain = self.control.mindev * impurity
            is_heavy = node.weight >= self.control.minsize * (1 - _ROUNDING) and len(rows) > 1
            if is_heavy and impurity > least_gain and node.depth < MAX_DEPTH:
                node = replace(node, split=self._best_split(node, rows, orders, least_gain))
            nodes.append(node)
            if node.split is not None:
                left, right = self._divided(node.split, rows, orders)
                waiting.append((2 * number + 1, len(nodes) - 1, *right))
                waiting.append((2 * number, len(nodes) - 1, *left))
        return Tree(nodes)

    def _favourite(self, parent: int) -> int:
        """The label in a tie: the class of the row at the parent's position among the nodes.

        This gives R's listing and its cross-validated errors. Since it depends on the order of
        the rows, predictions do not use it.
        """
        if parent < 0 or not self.sample.n_classes:
            return 0
        return int(self.sample.codes[parent % len(self.goes_left)])

    def _node(self, number: int, rows: Ints, favourite: int) -> TreeNode:
        """Totals run row by row, to round as R's do. That decides a tie in k between two trees."""
        weights = self.sample.weights[rows]
        weight = float(weights.sum())
        if self.sample.n_classes:
            counts = self.addends.take(rows, axis=1).sum(axis=1)
            shares = counts / counts.sum()
            is_top = shares >= shares.max() - _ROUNDING
            logs = np.log(np.where(shares > 0, shares, 1))[self.sample.codes[rows]]
            deviance = 0.0 - 2 * float((weights * logs).cumsum()[-1])
            winner = int(is_top.argmax())
            label = favourite if is_top[favourite] else winner
            return TreeNode(number, weight, deviance, shares, winner, label)
        values = self.sample.response[rows]
        # The bounds give a constant response a deviance of exactly 0.
        mean = min(max((weights * values).cumsum()[-1] / weight, values.min()), values.max())
        values -= mean
        self.addends[0, rows] = weighted = weights * values
        return TreeNode(number, weight, float((weighted * values).sum()), np.array([mean]))

    def _impurity(self, node: TreeNode) -> float:
        if self.control.gini:
            return node.weight * float(node.means @ (1 - node.means))
        return node.deviance

    def _best_split(
        self, node: TreeNode, rows: Ints, orders: Ints, least_gain: float
    ) -> TreeSplit | None:
        addends, weights = self.addends.take(rows, axis=1), self.sample.weights[rows]
        tolerance = _ROUNDING * (node.weight if self.sample.n_classes else node.deviance)
        mincut = self.control.mincut * (1 - _ROUNDING)
        judge = splits.Judge(self.purity, addends.sum(axis=1), node.weight, mincut, tolerance)
        gains, sides = np.empty(len(self.columns)), {}
        gains[self.numeric], cuts = self._best_cuts(judge, orders)
        for column, all_codes in self.codes.items():
            codes, n_levels = all_codes[rows], self.sample.n_levels[column]
            by_level = [np.bincount(codes, row, n_levels) for row in (*addends, weights)]
            totals: Floats = np.array(by_level, dtype=float)
            gains[column], sides[column] = splits.best_subset(judge, totals[:-1], totals[-1])
        column = int(judge.first_best(gains))
        gain = float(gains[column])
        if gain <= least_gain + tolerance:
            return None
        if self.sample.n_levels[column]:
            return TreeSplit(column, gain, sides=sides.get(column, _TWO_SIDES))
        at = np.searchsorted(self.numeric, column)
        below, above = self.columns[column, orders[at, cuts[at] : cuts[at] + 2]]
        return TreeSplit(column, gain, splits.threshold_between(below, above))

    def _best_cuts(self, judge: splits.Judge, orders: Ints) -> tuple[Floats, Ints]:
        """Work through the numeric columns in blocks small enough to stay in the cache."""
        gains, cuts = np.empty(len(orders)), np.empty(len(orders), dtype=np.intp)
        step = max(1, _CELLS_AT_ONCE // (orders.shape[1] * len(self.addends)))
        for start in range(0, len(orders), step):
            block = slice(start, start + step)
            order = orders[block]
            values = self.columns.take(order + self.numeric[block, None] * len(self.goes_left))
            gains[block], cuts[block] = splits.best_cuts(
                judge, values, self.addends.take(order, axis=1), self.sample.weights.take(order)
            )
        return gains, cuts

    def _divided(self, split: TreeSplit, rows: Ints, orders: Ints) -> list[tuple[Ints, Ints]]:
        """The rows, and their sorted lists, for the left child and for the right."""
        left = split.sides_of(self.columns[split.column, rows]) == splits.LEFT
        self.goes_left[rows] = left
        in_order = self.goes_left.take(orders).ravel()
        return [
            (rows[side], orders.compress(chosen).reshape(len(orders), np.count_nonzero(side)))
            for side, chosen in ((left, in_order), (~left, ~in_order))
        ]
