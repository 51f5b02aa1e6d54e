"""Splitting and pruning against searches that try everything."""

import itertools

import numpy as np
import pytest

from islr_py.numerics import tree_splits
from islr_py.numerics.tree_growing import Control, Sample, grow
from islr_py.numerics.tree_pruning import training_costs, weakest_links

CRITERIA = [(0, False), (2, False), (2, True), (4, False), (4, True)]


def sample_of(seed, n_classes, n_levels=7, n=120):
    random = np.random.default_rng(seed)
    x, codes = random.normal(size=n).round(1), random.integers(n_levels, size=n)
    y = x + random.normal(size=n_levels)[codes] + random.normal(size=n)
    matrix, weights = np.column_stack([x, codes]), random.uniform(1, 2, n)
    response = np.floor(y) % n_classes if n_classes else y
    return Sample(matrix, np.array([0, n_levels]), response, n_classes, weights)


def impurity(sample, rows, gini):
    y, w = sample.response[rows], sample.weights[rows]
    if not sample.n_classes:
        return w @ (y - np.average(y, weights=w)) ** 2
    shares = np.array([w[y == k].sum() for k in np.unique(y)]) / w.sum()
    return w.sum() * (1 - shares @ shares if gini else -2 * shares @ np.log(shares))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("n_classes", "gini"), CRITERIA)
def test_the_first_split_is_the_best_of_all(seed, n_classes, gini):
    sample = sample_of(seed, n_classes)
    x, codes = sample.matrix.T
    subsets = (s for size in range(1, 4) for s in itertools.combinations(range(7), size))
    groups = [x < cut for cut in np.unique(x)[1:]] + [np.isin(codes, s) for s in subsets]
    least = min(impurity(sample, g, gini) + impurity(sample, ~g, gini) for g in groups)
    split = grow(sample, Control(1, 100, 0, gini)).nodes[0].split
    left = split.sides_of(sample.matrix[:, split.column]) == tree_splits.LEFT
    assert impurity(sample, left, gini) + impurity(sample, ~left, gini) == pytest.approx(least)
    assert split.gain == pytest.approx(impurity(sample, slice(None), gini) - least)


@pytest.mark.parametrize("seed", range(6))
def test_the_local_search_comes_close_to_the_full_one(seed, monkeypatch):
    sample, control = sample_of(seed, 4, n_levels=13, n=300), Control(1, 400, 0)
    sample.matrix[:, 0] = 0
    best = grow(sample, control).nodes[0].split.gain
    monkeypatch.setattr(tree_splits, "MOST_SEARCHED_LEVELS", 2)
    assert 0.95 * best <= grow(sample, control).nodes[0].split.gain <= best + 1e-9


@pytest.mark.parametrize(("n_classes", "misclass"), [(0, False), (2, True), (4, False), (4, True)])
def test_each_subtree_minimises_cost_plus_k_times_size(n_classes, misclass):
    tree = grow(sample_of(1, n_classes), Control(1, 2, 0))
    costs = training_costs(tree, misclass)
    pruning = weakest_links(tree, costs)

    def least(position, k):
        children = np.flatnonzero(tree.parents == position)
        below = sum(least(child, k) for child in children) if len(children) else np.inf
        return min(costs[position] + k, below)

    for k in np.geomspace(0.01, 200, 15):
        step = pruning.steps_at(k)
        subtree = pruning.subtree(step)
        cost = training_costs(subtree, misclass)[subtree.is_leaf].sum()
        assert cost + k * subtree.size == pytest.approx(least(0, k))
        assert (subtree.size, cost) == pytest.approx(
            (pruning.sizes[step], pruning.totals(costs)[step])
        )


@pytest.mark.parametrize(
    ("below", "above", "expected"),
    [
        (0.1, 0.7, 0.4),
        (1 / 3, 2 / 3 + 1e-3, 0.5005),
        (1_700_000_010, 1_700_000_020, 1_700_000_020),
        (1_700_000_001, 1_700_000_003, 1_700_000_002),
        (1.0, np.nextafter(1, 2), np.nextafter(1, 2)),
        (1e308, 1.5e308, 1.25e308),
    ],
)
def test_a_threshold_always_separates_its_neighbours(below, above, expected):
    assert tree_splits.threshold_between(below, above) == expected
