"""One tree of a forest: scikit-learn grows it, and it is then cut back to where R would stop.

Every tree is a regression tree. For classes the outcomes are 0/1 indicators, whose summed
variance is the Gini index, so the splits are those of a classification tree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from islr_py.arrays import Floats, Ints, Mask
from islr_py.models.shared.split_variables import Feature, Positions
from islr_py.numerics.tree_arrays import Trees

_LEAF = -1
_TIE_BREAK = 1e-9
# From this many rows, sorting them costs more than the Python around each tree.
_MANY_ROWS = 2_000


class BaggedTree(NamedTuple):
    """A tree, each column's gain in it, the rows left out of its bag, and their predictions."""

    tree: Trees
    purity_gains: Floats
    left_out: Ints
    predicted: Any


@dataclass(frozen=True, eq=False)
class Bagger:
    """The training rows and the settings that all the trees share.

    ``y`` is a standardised response, or class codes if ``n_classes`` is not zero. ``n_tied``
    counts the columns that repeat a value. Copies of a row share a number in ``cases``, and are
    in a bag or out of it together.
    """

    x: Positions
    y: Floats | Ints
    n_classes: int
    weights: Floats | None
    cases: Ints
    features: Sequence[Feature]
    n_tied: int
    mtry: int
    nodesize: int
    maxnodes: int | None

    def grow(self, seed: int) -> BaggedTree:
        """Draw a bag, and grow a tree on it."""
        rng = np.random.default_rng(seed)
        times = bag(self.cases, self.weights, rng)
        rows = np.repeat(np.arange(len(times)), times)
        x, outcomes = self.x.take(rows, axis=0), self._outcomes.take(rows, axis=0)
        ranks = {j: _level_ranks(x[:, j], n, outcomes) for j, n in self._level_counts.items()}
        repeats = None
        if self.nodesize == 1 and len(times) >= _MANY_ROWS:
            # With no rows to count in a node, weights give the same tree as repeats, and sort less.
            rows = np.flatnonzero(times)
            x, outcomes, repeats = self.x[rows], self._outcomes[rows], times[rows]
        x = _with_ranks(x, ranks)
        structure = self._full_tree(x, outcomes, repeats, rng)
        splits, answering = self._cut_back(structure, x, rng)
        outputs = self._node_outputs(structure.value[:, :, 0], rng)[answering]
        left_out = np.flatnonzero(times == 0)
        predicted = outputs[structure.apply(_with_ranks(self.x.take(left_out, axis=0), ranks))]
        tree = _as_arrays(structure, splits, outputs, ranks)
        return BaggedTree(tree, self._purity_gains(structure, splits), left_out, predicted)

    @cached_property
    def _outcomes(self) -> Floats:
        if self.n_classes <= 2:
            return self.y[:, None].astype(np.float64)
        return np.asarray(self.y[:, None] == np.arange(self.n_classes), dtype=np.float64)

    @cached_property
    def _level_counts(self) -> dict[int, int]:
        counts = {j: len(f.levels or ()) for j, f in enumerate(self.features) if f.is_nominal}
        return {j: n for j, n in counts.items() if n > 2}

    @cached_property
    def _stall_chances(self) -> Floats:
        """For c constant columns of p, the chance that all m drawn are so: C(c, m) / C(p, m)."""
        constant = np.arange(len(self.features) + 1)
        log_ways = gammaln(constant + 1) - gammaln(np.maximum(constant - self.mtry + 1, 0))
        return np.asarray(np.exp(log_ways - log_ways[-1]))

    def _full_tree(
        self, x: Positions, outcomes: Floats, repeats: Ints | None, rng: np.random.Generator
    ) -> Any:
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        estimator = DecisionTreeRegressor(
            max_features=self.mtry,
            min_samples_split=self.nodesize + 1,
            max_depth=self.maxnodes,
            random_state=np.random.RandomState(rng.bit_generator),
        )
        with config_context(skip_parameter_validation=True):
            return estimator.fit(x, outcomes, repeats, check_input=False).tree_

    def _cut_back(
        self, structure: Any, x: Positions, rng: np.random.Generator
    ) -> tuple[Ints, Ints]:
        """The nodes that still split, and for each node the one whose answer it gives."""
        is_split = structure.children_left != _LEAF
        nodes = np.arange(len(is_split))
        can_stall = self.mtry <= self.n_tied and self.mtry < len(self.features)
        if not can_stall and self.maxnodes is None:
            return nodes[is_split], nodes
        # Nodes are numbered depth first, so with rows sorted by leaf each node holds a run of them.
        sizes = structure.n_node_samples
        leaf_sizes = sizes * ~is_split
        starts = leaf_sizes.cumsum() - leaf_sizes
        ends = starts + sizes
        stops = np.zeros(len(nodes), dtype=bool)
        if can_stall:
            # Where every variable drawn is constant, R stops, but scikit-learn draws more.
            by_leaf = x.take(structure.apply(x).argsort(), axis=0)
            constant = _count_constant(by_leaf, starts[is_split], ends[is_split])
            stops[is_split] = rng.random(len(constant)) < self._stall_chances[constant]
        if self.maxnodes is not None:
            # R spends its allowance of leaves level by level.
            splits = nodes[is_split & ~_is_stopped(stops, starts, ends)]
            depths = structure.compute_node_depths()[splits]
            stops[splits[depths.argsort(kind="stable")[self.maxnodes - 1 :]]] = True
        is_stopped = _is_stopped(stops, starts, ends)
        reach_before = np.concatenate([[0], np.maximum.accumulate(ends * stops)[:-1]])
        answering = np.maximum.accumulate(nodes * (starts >= reach_before))
        return nodes[is_split & ~is_stopped], answering

    def _node_outputs(self, means: Floats, rng: np.random.Generator) -> Any:
        """Each node's mean, or its commonest class, with ties broken at random."""
        if not self.n_classes:
            return means[:, 0]
        if self.n_classes == 2:
            return (means[:, 0] > 0.5 + _TIE_BREAK * (rng.random() - 0.5)).astype(np.intp)
        return (means + _TIE_BREAK * rng.random(self.n_classes)).argmax(axis=1)

    def _purity_gains(self, structure: Any, splits: Ints) -> Floats:
        """For each column, the fall in RSS, or in rows times Gini index, over its splits."""
        # scikit-learn averages the outcomes' variances, and the Gini index is their sum.
        total = structure.impurity * structure.weighted_n_node_samples * (self.n_classes or 1)
        left, right = structure.children_left[splits], structure.children_right[splits]
        gains = total[splits] - total[left] - total[right]
        return np.bincount(structure.feature[splits], gains, len(self.features)).astype(np.float64)


def bag(cases: Ints, weights: Floats | None, rng: np.random.Generator) -> Ints:
    """How often each row is drawn. A tree's first draw, so that its seed can repeat it."""
    n = int(cases.max()) + 1
    if weights is None:
        drawn = rng.integers(n, size=n)
    else:
        weights = np.bincount(cases, weights) / np.bincount(cases)
        drawn = rng.choice(n, np.count_nonzero(weights), p=weights / weights.sum())
    return np.bincount(drawn, minlength=n)[cases]


def _as_arrays(structure: Any, splits: Ints, outputs: Any, ranks: dict[int, Positions]) -> Trees:
    """The tree that has only these splits."""
    order, p = np.zeros(2 * len(splits) + 1, np.intp), structure.n_features
    order[1::2], order[2::2] = structure.children_left[splits], structure.children_right[splits]
    renamed = np.arange(p)
    renamed[list(ranks)] = p + np.arange(len(ranks))
    nodes = renamed.take(structure.feature, mode="clip"), structure.threshold, outputs
    scorings = [(j, scores.astype(np.float64)) for j, scores in ranks.items()]
    return Trees.of_splits(p, [0, len(order)], order, splits, order[1::2], nodes, scorings)


def _is_stopped(stops: Mask, starts: Ints, ends: Ints) -> Mask:
    """Which nodes stop, or lie beneath one that does."""
    return np.asarray(starts < np.maximum.accumulate(ends * stops))


def _count_constant(x: Positions, starts: Ints, ends: Ints) -> Ints:
    """How many columns are constant within each run of two or more rows."""
    changes = np.zeros(x.shape, dtype=np.int32)
    np.not_equal(x[1:], x[:-1], out=changes[1:])
    changes.cumsum(axis=0, out=changes)
    return np.asarray((changes.take(starts, axis=0) == changes.take(ends - 1, axis=0)).sum(axis=1))


def _with_ranks(x: Positions, level_ranks: dict[int, Positions]) -> Positions:
    ranked = x.copy() if level_ranks else x
    for j, ranks in level_ranks.items():
        ranked[:, j] = ranks[x[:, j].astype(np.intp)]
    return ranked


def _level_ranks(column: Positions, n_levels: int, outcomes: Floats) -> Positions:
    """Each level's rank by its mean outcome in the bag. An absent level counts as average.

    With three or more classes, the means are first projected on their leading principal component
    (Coppersmith, Hong and Hosking, 1999).
    """
    codes = column.astype(np.intp)
    counts = np.maximum(np.bincount(codes, minlength=n_levels), 1)[:, None]
    centred = outcomes - outcomes.mean(axis=0)
    means = np.array([np.bincount(codes, values, n_levels) for values in centred.T]).T / counts
    scores = means[:, 0]
    if means.shape[1] > 1:
        scores = means @ np.linalg.eigh(means.T @ (counts * means)).eigenvectors[:, -1]
    return np.asarray(scores.argsort(kind="stable").argsort(), dtype=np.float32)
