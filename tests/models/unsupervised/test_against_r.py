"""prcomp, dist, hclust, cutree and kmeans against R's saved output."""

from functools import cache

import numpy as np
import pytest

from islr_py import DataError, cutree, dist, hclust, kmeans, prcomp
from islr_py.errors import quietly
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("unsupervised")
SETTINGS = ("data", "scale", "center", "metric", "method", "k")


@pytest.fixture(autouse=True)
def _notes_are_tested_elsewhere():
    with quietly():
        yield


@cache
def numbers(name):
    return dataset(name).select_dtypes("number")


@cache
def distances(name, metric, scale):
    return dist(numbers(name), metric, scale=scale)


def each(topic):
    ids = ["-".join(str(case[key]) for key in SETTINGS if key in case) for case in R[topic]]
    return pytest.mark.parametrize("case", R[topic], ids=ids)


@each("components")
def test_principal_components(case):
    fit = prcomp(numbers(case["data"]), center=case["center"], scale=case["scale"])
    assert_matches(fit.sdev, case["sdev"], atol=1e-11)
    assert_matches(fit.rotation.iloc[:, :5], case["rotation"], atol=1e-12)
    assert_matches(fit.x.iloc[:, :5], case["x"], atol=1e-11)
    if case["print"]:
        assert lines(fit) == lines(case["print"])
        assert lines(str(fit.summary()).split("\nNote:")[0]) == lines(case["summary"])


def test_components_from_a_formula():
    iris, formula = dataset("iris"), "~ log(Sepal.Length) + Petal.Length * Petal.Width"
    fit = prcomp(formula, iris[:100], scale=True, rank=2)
    assert lines(fit) == lines(R["formula"]["print"])
    assert lines(fit.summary()) == lines(R["formula"]["summary"])
    assert_matches(fit.predict(iris[100:]), R["formula"]["predicted"])


@each("dists")
def test_distances(case):
    d = distances(case["data"], case["method"], case["scale"])
    assert_matches(d.values, case["values"], atol=1e-14)


@each("trees")
def test_trees(case):
    tree = hclust(distances(case["data"], case["metric"], case["scale"]), case["method"])
    assert tree.merge.to_numpy().tolist() == case["merge"]
    assert (tree.order + 1).tolist() == case["order"]
    assert_matches(tree.height, case["height"])
    assert cutree(tree, [3, 7]).to_numpy().T.tolist() == case["by_k"]
    if case["by_h"]:
        assert cutree(tree, h=case["h"]).tolist() == case["by_h"]
        assert not any("inversion" in note for note in tree.notes)
    elif case["method"] in ("median", "centroid"):
        assert "inversion" in tree.notes[-1]
        with pytest.raises(DataError, match="inversions"):
            cutree(tree, h=case["h"])


@each("totals")
def test_kmeans_gets_at_least_as_low_as_hartigan_wong(case):
    fit = kmeans(numbers(case["data"]), case["k"], scale=case["scale"], seed=1)
    assert fit.tot_withinss <= case["total"] * (1 + 1e-12)
    assert_matches(fit.totss, case["totss"])


@each("partitions")
def test_kmeans_partitions(case):
    fit = kmeans(numbers(case["data"]), case["k"], scale=True, seed=2)
    assert lines(fit) == lines(case["print"])
    for name in ("centers", "withinss", "betweenss"):
        assert_matches(getattr(fit, name), case[name])


def test_printing():
    arrests = numbers("USArrests")
    assert lines(dist(arrests[:12])) == lines(R["printed"]["dist"])
    assert lines(hclust(dist(arrests, scale=True), "average")) == lines(R["printed"]["hclust"])


def test_the_books_figures():
    fit = prcomp(numbers("USArrests"), scale=True)
    assert np.round(fit.pve[:2], 3).tolist() == [0.620, 0.247]
    assert np.round(fit.rotation.loc["Rape"][:2], 2).tolist() == [0.54, 0.17]
