"""A batch of a forest's trees: their bags, their orders of factors' levels, and their arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.models.shared.split_variables import Feature
from islr_py.numerics.forest_growing import ForestGrower, GrownLevel
from islr_py.numerics.forest_splits import Ranks
from islr_py.numerics.tree_arrays import Trees

_TIE_BREAK = 1e-9
# A batch has up to so many trees, rows of all its trees, and cells for classes or factors.
_MOST_TREES, _MOST_ROWS, _MOST_CELLS = 125, 2**16, 2**19


class BaggedTrees(NamedTuple):
    """Trees, each column's gain in them, and each tree's left-out rows and their predictions."""

    trees: Trees
    purity_gains: Floats
    is_left_out: Mask
    predicted: Floats


@dataclass(frozen=True, eq=False)
class Bagger:
    """The training rows and the settings that all the trees share.

    ``ranks`` are those of ``x``. ``y`` is a standardised response, or class codes if ``n_classes``
    is not zero. Copies of a row share a number in ``cases``, and are in or out of a bag as one.
    """

    x: Floats
    ranks: Ranks
    y: Floats | Ints
    n_classes: int
    weights: Floats | None
    cases: Ints
    features: Sequence[Feature]
    mtry: int
    nodesize: int
    maxnodes: int | None

    @property
    def batch_size(self) -> int:
        """How many trees to grow together. They share draws, so the threads must have no say."""
        n_rows = min(_MOST_ROWS, _MOST_CELLS // max(self.n_classes, len(self._factors), 1))
        return min(max(n_rows // len(self.x), 1), _MOST_TREES)

    def grow(self, seeds: Sequence[int]) -> BaggedTrees:
        """Draw a bag from each seed, and grow a tree on it."""
        rngs, p = list(map(np.random.default_rng, seeds)), len(self.features)
        bags = np.array([bag(self.cases, self.weights, rng) for rng in rngs])
        scorings = [(j, self._level_ranks(j, times)) for times in bags for j in self._factors]
        sources, ranks = np.tile(np.arange(p), (len(bags), 1)), self.ranks
        if scorings:
            sources[:, list(self._factors)] = p + np.arange(len(scorings)).reshape(len(bags), -1)
            scored = [scores.astype(ranks.dtype).take(self._factors[j]) for j, scores in scorings]
            ranks = np.concatenate([ranks, scored])
        settings = self.mtry, self.nodesize, self.maxnodes
        grower = ForestGrower(ranks, self._n_ranks, sources, self._outcomes, *settings)
        levels = list(grower.levels(bags, seeds[0]))
        trees = self._as_arrays(levels, ranks, scorings, rngs)
        predictors = np.concatenate([np.arange(p), trees.factors])
        columns = predictors[np.concatenate([level.columns for level in levels])]
        gains = np.bincount(columns, np.concatenate([level.gains for level in levels]), p)
        # Two classes have one indicator, and the Gini index counts both.
        falls = np.asarray(gains * (2 if self.n_classes == 2 else 1), dtype=np.float64)
        return BaggedTrees(trees, falls, bags == 0, trees.chosen_values(self.x, bags == 0))

    @cached_property
    def _outcomes(self) -> Floats:
        if self.n_classes <= 2:
            return self.y[None].astype(np.float64)
        return np.asarray(self.y == np.arange(self.n_classes)[:, None], dtype=np.float64)

    @cached_property
    def _factors(self) -> dict[int, Ints]:
        """The codes of the columns whose levels each tree must put in an order."""
        nominal = ((j, f.levels or ()) for j, f in enumerate(self.features) if f.is_nominal)
        return {j: self.x[:, j].astype(np.intp) for j, levels in nominal if len(levels) > 2}

    @cached_property
    def _n_ranks(self) -> int:
        return max(int(self.ranks.max()) + 1, *(len(f.levels or ()) for f in self.features))

    def _level_ranks(self, column: int, times: Ints) -> Floats:
        """Each level's rank by its mean outcome in the bag. An absent level counts as average.

        With three or more classes, the means are first projected on their leading principal
        component (Coppersmith, Hong and Hosking, 1999).
        """
        codes, n_levels = self._factors[column], len(self.features[column].levels or ())
        counts = np.bincount(codes, times, n_levels)[:, None]
        sums = np.array([np.bincount(codes, times * y, n_levels) for y in self._outcomes]).T
        means = (sums - counts * sums.sum(axis=0) / counts.sum()) / np.maximum(counts, 1)
        scores = means[:, 0]
        if means.shape[1] > 1:
            scores = means @ np.linalg.eigh(means.T @ (counts * means)).eigenvectors[:, -1]
        return np.asarray(scores.argsort(kind="stable").argsort(), dtype=np.float64)

    def _as_arrays(
        self,
        levels: Sequence[GrownLevel],
        ranks: Ranks,
        scorings: Sequence[tuple[int, Floats]],
        rngs: Sequence[np.random.Generator],
    ) -> Trees:
        p, firsts = len(self.features), np.cumsum([0, *(len(level.trees) for level in levels)])
        splits = np.concatenate([level.splits + firsts[k] for k, level in enumerate(levels)])
        owners, means, _, chosen, below, above, _ = (
            np.concatenate(parts, axis=-1) for parts in zip(*levels, strict=True)
        )
        low, high = (
            np.where(chosen < p, self.x[rows, np.minimum(chosen, p - 1)], ranks[chosen, rows])
            for rows in (below, above)
        )
        columns, thresholds = np.zeros(len(owners), np.intp), np.zeros(len(owners))
        # Between neighbouring floats the middle may round up, which would move the upper row.
        middles = low / 2 + high / 2
        columns[splits], thresholds[splits] = chosen, np.where(middles < high, middles, low)
        starts = np.append(0, np.bincount(owners).cumsum())
        children = len(rngs) + 2 * np.arange(len(splits))
        nodes = columns, thresholds, self._answers(means, owners, rngs)
        order = owners.argsort(kind="stable")
        return Trees.of_splits(p, starts, order, splits, children, nodes, scorings)

    def _answers(self, means: Floats, owners: Ints, rngs: Sequence[np.random.Generator]) -> Floats:
        """Each node's mean, or its commonest class, with ties broken at random."""
        if not self.n_classes:
            return np.asarray(means[0])
        shares = means if self.n_classes > 2 else np.concatenate([1 - means, means])
        lots = np.array([rng.random(self.n_classes) for rng in rngs])
        return np.asarray((shares.T + _TIE_BREAK * lots[owners]).argmax(axis=1), dtype=np.float64)


def bag(cases: Ints, weights: Floats | None, rng: np.random.Generator) -> Ints:
    """How often each row is drawn. A tree's first draw, so that its seed can repeat it."""
    n = int(cases.max()) + 1
    if weights is None:
        drawn = rng.integers(n, size=n)
    else:
        weights = np.bincount(cases, weights) / np.bincount(cases)
        drawn = rng.choice(n, np.count_nonzero(weights), p=weights / weights.sum())
    return np.bincount(drawn, minlength=n)[cases]
