"""Trees grown together against a search of every cut, one node at a time."""

import numpy as np
import pytest
from scipy import stats

from islr_py.numerics.forest_growing import ForestGrower, ranks_of, samples


def squares(y):
    return ((y - y.mean(axis=0)) ** 2).sum()


def best_gain(x, y):
    def gains(column):
        order = column.argsort()
        sums = (y[order] - y.mean(axis=0)).cumsum(axis=0)[:-1]
        lefts = np.arange(1, len(y))
        found = (sums**2).sum(axis=1) * (1 / lefts + 1 / (len(y) - lefts))
        return found[np.diff(column[order]) > 0]

    return np.concatenate([gains(column) for column in x.T]).max(initial=-1)


@pytest.mark.parametrize("kind", ["numbers", "an outlier", "classes", "wide keys", "by columns"])
def test_every_node_takes_its_best_cut(kind, monkeypatch):
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=700), rng.integers(4, size=(700, 2)), np.ones(700)])
    y = (x[:, 0] * x[:, 1] + rng.normal(size=700))[:, None]
    if kind == "an outlier":
        y[:5] = 1e12
    if kind == "classes":
        y = np.eye(3)[np.digitize(y[:, 0], [-1, 1])]
    if kind == "by columns":
        monkeypatch.setattr("islr_py.numerics.forest_splits._CELLS_AT_ONCE", 1)
    bags, n_ranks = rng.poisson(size=(3, 700)), 2**30 if kind == "wide keys" else 700
    grower = ForestGrower(ranks_of(x), n_ranks, np.tile(np.arange(4), (3, 1)), y.T, 4, 5, None)
    nodes = [np.repeat(np.arange(700), times) for times in bags]
    for level in grower.levels(bags, seed=1):
        means = [y[rows].mean(axis=0) for rows in nodes]
        np.testing.assert_allclose(level.means.T, means, rtol=1e-9, atol=1e-12)
        can_split = [len(r) > 5 and squares(y[r]) > 0 and best_gain(x[r], y[r]) >= 0 for r in nodes]
        assert level.splits.tolist() == np.flatnonzero(can_split).tolist()
        children = []
        for node, j, below, above, gain in zip(*level[2:], strict=True):
            rows = nodes[node]
            left, right = rows[x[rows, j] <= x[below, j]], rows[x[rows, j] >= x[above, j]]
            assert len(left) + len(right) == len(rows)
            fall = squares(y[rows]) - squares(y[left]) - squares(y[right])
            assert [gain, best_gain(x[rows], y[rows])] == pytest.approx([fall, fall], 1e-6, 1e-9)
            children += [left, right]
        nodes = children
    assert not nodes


@pytest.mark.parametrize(("p", "size"), [(1, 1), (12, 4), (12, 12), (100, 10), (70, 1)])
def test_each_column_is_as_likely_in_each_place_and_none_repeats(p, size):
    drawn = samples(np.random.default_rng(1), 5_000, p, size)
    assert (np.diff(np.sort(drawn)) > 0).all()
    for place in (0, -1):
        counts = np.bincount(drawn[:, place], minlength=p)
        assert len(counts) == p
        assert p == 1 or stats.chisquare(counts).pvalue > 1e-3
