"""Hierarchical clustering, checked against the definition."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from islr_py import (
    DataError,
    IslrWarning,
    cutree,
    dist,
    hclust,
)
from islr_py.results.charts import Segments
from tests.support import dataset

ARRESTS = dataset("USArrests")
SCALED = (ARRESTS - ARRESTS.mean()) / ARRESTS.std()


def test_centroid_linkage_of_squared_distances_is_the_distance_between_means():
    with pytest.warns(IslrWarning, match="inversions"):
        tree = hclust(dist(SCALED) ** 2, "centroid")
    np.testing.assert_allclose(np.sqrt(tree.height), linkage(SCALED, "centroid")[:, 2])


def test_cuts_at_several_heights_include_a_merge_at_the_height():
    cuts = cutree(hclust(dist([0, 1, 3, 7]), "single"), h=[0.5, 2, 9])
    assert cuts.to_dict("list") == {0.5: [1, 2, 3, 4], 2: [1, 1, 1, 2], 9: [1, 1, 1, 1]}


def test_a_deep_tree_is_drawn_without_recursion():
    tree = hclust(dist(np.arange(1500.0) ** 2), "single")
    (chart,) = tree.charts(k=3)
    strokes = {layer.label: len(layer.x0) for layer in chart.layers if isinstance(layer, Segments)}
    assert strokes == {None: 5, "1": 4 * 1497 + 1, "2": 1, "3": 1}


def test_leaves_are_labelled_in_the_trees_order():
    tree = hclust(SCALED)
    labels = [tick.get_text() for tick in tree.plot(h=3).axes[0].get_xticklabels()]
    assert labels == list(ARRESTS.index[tree.order])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hclust(dist(SCALED).to_frame()), "as_dist"),
        (lambda: hclust(SCALED.corr()), "as_dist"),
        (lambda: hclust(dist(SCALED).values), "squareform"),
        (lambda: hclust(dist(SCALED), scale=True), "already"),
        (lambda: hclust(SCALED).cutree(), "either"),
        (lambda: hclust(SCALED).cutree([2], [1]), "either"),
        (lambda: hclust(SCALED).cutree(51), "at most 50"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(DataError, match=message):
        call()


@pytest.mark.parametrize("from_distances", [False, True])
def test_each_note_is_warned_of_once(from_distances):
    with pytest.warns(IslrWarning) as caught:
        tree = hclust(dist(ARRESTS) if from_distances else ARRESTS, "centroid")
    assert [str(warning.message) for warning in caught] == list(tree.notes)
    assert ["dominates" in tree.notes[0], "inversion" in tree.notes[1]] == [True, True]
