"""LightGBM's trees as arrays, read from its model text. Its JSON takes as long as the fit."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.models.shared.split_variables import Feature
from islr_py.numerics.tree_arrays import Trees

_BITS_A_WORD = 32


def read_trees(text: str, is_kept: Mask, features: Sequence[Feature]) -> tuple[Trees, Floats]:
    """The trees, and each node's gain. A third branch gives a missing value the split's mean.

    ``is_kept`` says which trees the text has. Each of the others is a leaf that adds nothing.
    """

    def listed(name: str, dtype: type = np.intp) -> Ints:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), dtype)

    n_splits = np.zeros(len(is_kept), np.intp)
    n_splits[is_kept] = listed("num_leaves") - 1
    owners, n = np.repeat(np.arange(len(is_kept)), n_splits), n_splits.sum()
    # The nodes are numbered: every split, then each one's branch for missing values, then leaves.
    splits, first_splits = np.arange(n), n_splits.cumsum() - n_splits
    first_leaves = 2 * n + first_splits + np.arange(len(is_kept))
    left, right = (
        np.where(child < 0, first_leaves[owners] + ~child, first_splits[owners] + child)
        for child in (listed("left_child"), listed("right_child"))
    )
    columns = np.zeros(3 * n + len(is_kept), np.intp)
    thresholds, values, weights, gains = np.zeros((4, len(columns)))
    columns[:n], thresholds[:n] = listed("split_feature"), listed("threshold", float)
    gains[:n] = listed("split_gain", float)
    values[2 * n :][np.repeat(is_kept, n_splits + 1)] = listed("leaf_value", float)
    weights[np.setdiff1d([left, right], splits)] = _leaf_weights(text)
    # A split comes before those beneath it, so the last of every tree can be averaged first.
    for rank in reversed(range(n_splits.max())):
        at = first_splits[n_splits > rank] + rank
        sides = np.array([left[at], right[at]])
        weights[at] = weights[sides].sum(axis=0)
        values[at] = values[n + at] = (weights[sides] * values[sides]).sum(axis=0) / weights[at]
    by_levels = np.flatnonzero(listed("decision_type") & 1)
    scorings = [
        (j, np.array([1.0 - (bits >> k & 1) for k in range(len(features[j].levels or ()))]))
        for j, bits in zip(columns[by_levels], _left_levels(text), strict=True)
    ]
    columns[by_levels], thresholds[by_levels] = len(features) + np.arange(len(scorings)), 0.5
    roots = np.where(n_splits > 0, first_splits, first_leaves)
    order = np.insert(np.transpose([left, right, n + splits]).ravel(), 3 * first_splits, roots)
    starts, nodes = np.cumsum([0, *(1 + 3 * n_splits)]), (columns, thresholds, values)
    trees = Trees.of_splits(len(features), starts, order, splits, left, nodes, scorings)
    return trees, gains[order]


def _leaf_weights(text: str) -> Floats:
    """Those of the trees that have a split."""
    return np.array(" ".join(re.findall("\nleaf_weight=(.* .*)", text)).split(), float)


def _left_levels(text: str) -> Iterator[int]:
    """For each split on a factor, a number with a bit set for each level that goes left."""
    for bounds, listed in re.findall("\ncat_boundaries=(.*)\ncat_threshold=(.*)", text):
        words = list(map(int, listed.split()))
        for start, end in pairwise(map(int, bounds.split())):
            yield sum(word << _BITS_A_WORD * k for k, word in enumerate(words[start:end]))
