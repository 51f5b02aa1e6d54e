"""Least-squares trees whose splits have a third branch, for missing values.

LightGBM has only two branches, and estimates the rows in a leaf or level from their weights. So
``gbm`` grows these trees when a predictor is missing or the weights differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.models.shared.split_variables import Feature, Positions
from islr_py.numerics.tree_arrays import Trees

BINS = 1023
# A gain below this share of the node's sum of squares is rounding.
_ROUNDING = 1e-20


@dataclass(frozen=True, eq=False)
class ThreeWaySplit:
    """Values below ``threshold`` go left; of a nominal factor, those among ``levels``."""

    column: int
    gain: float
    threshold: float = np.nan
    levels: Ints | None = None

    def parts(self, x: Positions, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """The rows that go left, right, and down the branch for missing values."""
        values = x[rows, self.column].astype(np.float64)
        missing = np.isnan(values)
        left = values < self.threshold if self.levels is None else np.isin(values, self.levels)
        return rows[left], rows[~(left | missing)], rows[missing]


@dataclass(eq=False)
class ThreeWayNode:
    """A leaf, or a split and its three branches. ``weight`` is that of the rows it was grown on."""

    value: float = 0.0
    weight: float = 0.0
    split: ThreeWaySplit | None = None
    branches: tuple["ThreeWayNode", ...] = ()

    def average(self, *, has_enough_missing: bool) -> None:
        """Take the branches' weighted mean. Too few missing rows get that of the other two."""
        counted = self.branches if has_enough_missing else self.branches[:2]
        total = sum(branch.weight for branch in counted)
        self.value = sum(branch.weight * branch.value for branch in counted) / total
        self.weight = sum(branch.weight for branch in self.branches)
        if not has_enough_missing:
            self.branches[2].value = self.value

    def predict(self, x: Positions) -> Floats:
        """The value of each row's leaf."""
        values, waiting = np.empty(len(x)), [(self, np.arange(len(x)))]
        while waiting:
            node, rows = waiting.pop()
            if node.split is None:
                values[rows] = node.value
            elif len(rows):
                waiting += zip(node.branches, node.split.parts(x, rows), strict=True)
        return values


def as_arrays(roots: Sequence[ThreeWayNode], features: Sequence[Feature]) -> tuple[Trees, Floats]:
    """The trees, and each node's gain."""
    nodes: list[ThreeWayNode] = []
    scorings: list[tuple[int, Floats]] = []
    starts, firsts = [0], {}
    for root in roots:
        at = len(nodes)
        nodes.append(root)
        while at < len(nodes):
            if nodes[at].branches:
                firsts[at] = len(nodes)
                nodes += nodes[at].branches
            at += 1
        starts.append(at)
    columns, (thresholds, gains) = np.zeros(len(nodes), np.intp), np.zeros((2, len(nodes)))
    for at, node in enumerate(nodes):
        if split := node.split:
            columns[at], thresholds[at] = split.column, np.nextafter(split.threshold, -np.inf)
            gains[at] = split.gain
            if split.levels is not None:
                columns[at], thresholds[at] = len(features) + len(scorings), 0.5
                codes = np.arange(len(features[split.column].levels or ()))
                scorings.append((split.column, np.where(np.isin(codes, split.levels), 0.0, 1.0)))
    splits, children = np.array([list(firsts), list(firsts.values())], np.intp)
    parts, order = (columns, thresholds, np.array([n.value for n in nodes])), np.arange(len(nodes))
    return Trees.of_splits(len(features), starts, order, splits, children, parts, scorings), gains


class ThreeWayGrower:
    """Grows trees on one table, whose columns are sorted into bins once."""

    def __init__(
        self, x: Positions, weights: Floats, features: Sequence[Feature], least_rows: int
    ) -> None:
        self.x, self.weights, self.least_rows = x, weights, least_rows
        self.nominal = [j for j, feature in enumerate(features) if feature.is_nominal]
        self.ranges = [_bin_ranges(x[:, j], feature) for j, feature in enumerate(features)]
        # Each column has a row of bins, the last of which takes its missing values.
        self.width = max(len(lows) for lows, _ in self.ranges) + 2
        self.cells = np.empty(x.shape, dtype=np.intp)
        for j, (_, highs) in enumerate(self.ranges):
            bins = np.where(np.isnan(x[:, j]), self.width - 1, np.searchsorted(highs, x[:, j]))
            self.cells[:, j] = j * self.width + bins

    def tree(self, rows: Ints, residuals: Floats, n_splits: int) -> dict[ThreeWayNode, Ints]:
        """Split the leaf that gains most, again and again. Each node's rows, the root first."""
        root = ThreeWayNode()
        members, offers, fresh = {root: rows}, {}, [root]
        for _ in range(n_splits):
            for node in fresh:
                if split := self._best_split(members[node], residuals):
                    offers[node] = split
            if not offers:
                break
            node = max(offers, key=lambda leaf: offers[leaf].gain)
            node.split, fresh = offers.pop(node), [ThreeWayNode(), ThreeWayNode(), ThreeWayNode()]
            node.branches = tuple(fresh)
            members.update(zip(fresh, node.split.parts(self.x, members[node]), strict=True))
        return members

    def _best_split(self, rows: Ints, residuals: Floats) -> ThreeWaySplit | None:
        """The split with the greatest Σ wᵦ (r̄ᵦ - r̄)² over its three branches b."""
        if len(rows) < 2 * self.least_rows:
            return None
        w, r, p = self.weights[rows], residuals[rows], self.x.shape[1]
        cells, centred = self.cells[rows].ravel(), w * (r - w @ r / w.sum())
        amounts = (None, np.repeat(w, p), np.repeat(centred, p))
        totals = np.array([np.bincount(cells, a, p * self.width) for a in amounts])
        totals = totals.reshape(3, p, self.width)
        known, (_, missing_weight, missing_sum) = totals[..., :-1], totals[..., -1:]
        orders = {}
        with np.errstate(divide="ignore", invalid="ignore"):
            for j in self.nominal:
                orders[j] = np.argsort(known[2, j] / known[1, j], kind="stable")
                known[:, j] = known[:, j][:, orders[j]]
            # Summing from each end keeps a light branch from being lost in a subtraction.
            left = known.cumsum(axis=2)[..., :-1]
            right = known[..., ::-1].cumsum(axis=2)[..., -2::-1]
            gains = left[2] ** 2 / left[1] + right[2] ** 2 / right[1]
            gains += np.where(missing_weight > 0, missing_sum**2 / missing_weight, 0)
        gains[np.minimum(left[0], right[0]) < self.least_rows] = 0
        j, last = divmod(int(gains.argmax()), gains.shape[1])
        gain = float(gains[j, last])
        if gain <= _ROUNDING * (w @ r**2):
            return None
        if j in orders:
            return ThreeWaySplit(j, gain, levels=orders[j][: last + 1])
        lows, highs = self.ranges[j]
        following = last + 1 + int((known[0, j, last + 1 :] > 0).argmax())
        return ThreeWaySplit(j, gain, (highs[last] + lows[following]) / 2)


def _bin_ranges(column: Positions, feature: Feature) -> tuple[Floats, Floats]:
    """Each bin's least and greatest value. Up to ``BINS`` values get a bin each."""
    if feature.is_nominal:
        codes = np.arange(float(len(feature.levels or ())))
        return codes, codes
    values = np.unique(column[~np.isnan(column)]).astype(np.float64)
    n_bins = min(len(values), BINS)
    edges = np.arange(n_bins + 1) * len(values) // max(n_bins, 1)
    return values[edges[:-1]], values[edges[1:] - 1]
