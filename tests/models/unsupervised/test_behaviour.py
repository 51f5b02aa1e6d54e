"""What is particular to each method, checked against its definition."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

from islr_py import (
    DataError,
    IslrWarning,
    as_dist,
    biplot,
    cutree,
    dist,
    hclust,
    kmeans,
    prcomp,
    runif,
    screeplot,
    set_seed,
)
from islr_py.results.charts import Labels, Segments
from tests.support import dataset

ARRESTS = dataset("USArrests")
SCALED = (ARRESTS - ARRESTS.mean()) / ARRESTS.std()


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_reconstruction_loses_the_variance_of_the_components_left_out():
    fit = prcomp(ARRESTS, scale=True)
    pd.testing.assert_frame_equal(fit.reconstruct(), ARRESTS.astype(float))
    for m in range(4):
        errors = (ARRESTS - fit.reconstruct(m)) / ARRESTS.std()
        assert np.square(errors).sum().sum() / 49 == pytest.approx((fit.sdev[m:] ** 2).sum())


@pytest.mark.parametrize("formula", [(), ("~ .",)])
def test_new_rows_are_matched_by_name_and_may_be_incomplete(formula):
    new = ARRESTS.iloc[:5, ::-1].assign(Rape=[np.nan, *ARRESTS.Rape[1:5]], other="a")
    for fit in prcomp(*formula, ARRESTS, scale=True), kmeans(*formula, ARRESTS, 3, scale=True):
        predicted = fit.predict(new)
        assert predicted.index.equals(new.index)
        assert predicted[:1].isna().to_numpy().all()
        np.testing.assert_allclose(predicted[1:], fit.predict()[1:5])
        assert list(fit.augment(new).columns[:5]) == list(new.columns)
        assert len(fit.predict(new[:0])) == 0
        with pytest.raises(DataError, match="'Murder'"):
            fit.predict(new.drop(columns="Murder"))


def test_an_array_is_matched_by_position():
    fit = prcomp(SCALED)
    np.testing.assert_allclose(fit.predict(SCALED.to_numpy()), fit.x)
    with pytest.raises(DataError, match="3 columns"):
        fit.predict(noise(2, 3))


def test_tidy_tables():
    fit, clusters = prcomp(SCALED), kmeans(SCALED, 3, seed=1)
    assert fit.tidy().iloc[5].tolist() == ["Alaska", 2, fit.x.loc["Alaska", "PC2"]]
    assert fit.tidy("rotation").iloc[-1].tolist() == ["Rape", 4, fit.rotation.loc["Rape", "PC4"]]
    assert fit.tidy("eigenvalues").cumulative.iloc[-1] == pytest.approx(1)
    assert list(clusters.tidy().columns) == [*ARRESTS, "size", "withinss", "cluster"]
    assert clusters.glance().tot_withinss[0] == pytest.approx(
        np.square(SCALED - clusters.fitted()).sum().sum()
    )
    assert hclust(SCALED).tidy()["size"].iloc[-1] == 50
    assert hclust(SCALED).augment(2)[".cluster"].tolist() == hclust(SCALED).cutree(2).tolist()
    assert dist(SCALED).tidy().iloc[49].tolist()[:2] == ["Alaska", "Arizona"]


def test_wide_data_needs_no_square_matrix():
    wide = noise(10, 25_000)
    tracemalloc.start()
    fit = prcomp(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.rotation.shape == (25_000, 10)
    assert peak < 20 * wide.nbytes


def test_a_biplot_labels_every_state_but_only_the_leading_of_many():
    written = {text.get_text() for text in biplot(prcomp(SCALED), scale=0).axes[0].texts}
    assert written == {*ARRESTS.index, *ARRESTS.columns}
    (chart,) = prcomp(noise(300, 40)).charts("biplot", groups=np.arange(300) % 3)
    assert [len(layer.texts) for layer in chart.layers if isinstance(layer, Labels)] == [10, 12]
    assert [layer.label for layer in chart.layers[:3]] == ["0", "1", "2"]


def test_a_scree_plot_shows_percentages():
    heights = screeplot(prcomp(SCALED), 2).axes[0].lines[0].get_ydata()
    assert np.round(heights, 1).tolist() == [62.0, 24.7]


@pytest.mark.parametrize("shape", [(60, 3), (20, 200), (3000, 2)])
def test_no_single_transfer_improves_kmeans(shape):
    points = noise(*shape) + 1e6
    fit = kmeans(points, 5, nstart=1, seed=3)
    own, sizes = fit.cluster.to_numpy() - 1, fit.size.to_numpy()
    squares = cdist(points, fit.centers, "sqeuclidean")
    is_own = own[:, None] == np.arange(5)
    leaving = squares[is_own] * sizes[own] / np.maximum(sizes[own] - 1, 1)
    joining = np.where(is_own, np.inf, squares * sizes / (sizes + 1)).min(axis=1)
    assert (leaving <= joining + 1e-8).all()
    assert fit.cluster.unique().tolist() == [1, 2, 3, 4, 5]
    assert fit.predict(points).equals(fit.cluster)


def test_given_centres_are_in_the_datas_units_and_keep_their_order():
    fit = kmeans(ARRESTS, 3, scale=True, seed=1)
    np.testing.assert_allclose(fit.means, ARRESTS.groupby(fit.cluster).mean())
    assert kmeans(ARRESTS, fit.means[::-1], scale=True).cluster.equals(4 - fit.cluster)


def test_given_centres_are_values_of_a_formulas_terms():
    fit = kmeans("~ log(Murder) + log(Rape)", ARRESTS, 3, seed=1)
    for centres in (fit.means, fit.means.to_numpy()):
        assert kmeans("~ log(Murder) + log(Rape)", ARRESTS, centres).cluster.equals(fit.cluster)


def test_as_many_clusters_as_distinct_rows():
    fit = kmeans([[0, 1], [2, 2], [-0.0, 1], [1, 0]], 3)
    assert fit.cluster.tolist() == [1, 2, 1, 3]
    assert fit.tot_withinss == 0


def test_running_out_of_passes_is_noted():
    with pytest.warns(IslrWarning, match="iter_max"):
        assert kmeans(noise(3000, 2), 5, nstart=1, iter_max=1, seed=1).ifault == 2


def test_kmeans_follows_set_seed_and_its_plots_draw_nothing():
    points, outcomes = noise(2100, 2), []
    for is_plotted in (False, True):
        set_seed(4)
        fit = kmeans(points, 3, nstart=1)
        if is_plotted:
            charts = fit.charts(["elbow", "silhouette", "widths"], k_max=3)
            assert all("2,000 sampled rows" in chart.title for chart in charts)
        outcomes.append((fit.tot_withinss, *runif(1)))
    assert outcomes[0] == outcomes[1]


def test_silhouettes():
    fit = kmeans([0, 1, 10, 12], 2)
    expected = [1 - 1 / 11, 1 - 1 / 10, 1 - 2 / 9.5, 1 - 2 / 11.5]
    np.testing.assert_allclose(fit.silhouette(), expected)
    np.testing.assert_allclose(fit.choose_k().loc[2], [2.5, np.mean(expected)])


def test_a_square_table_of_distances_goes_there_and_back():
    d = dist(dataset("NCI60").iloc[:, :20], scale=True)
    square = d.to_frame()
    for given in (square, np.tril(square)):
        np.testing.assert_array_equal(as_dist(given), d)
    assert as_dist(square).labels.equals(d.labels)
    assert hclust(as_dist(square)).merge.equals(hclust(d).merge)
    assert hclust(as_dist(square)).describe().findings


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
        (lambda: prcomp(np.ones((3, 2))), "constant"),
        (lambda: prcomp(SCALED, rank=1).biplot(), "two components"),
        (lambda: prcomp(SCALED).biplot((1, 5)), "at most 4"),
        (lambda: prcomp(SCALED, rank=2).reconstruct(3), "at most 2"),
        (lambda: prcomp([[1, 2], [3]]), "equally long"),
        (lambda: kmeans([1, 1, 2, 2], 3), "only 2 distinct rows"),
        (lambda: kmeans(SCALED, 2.5), "whole number"),
        (lambda: kmeans(SCALED, SCALED.iloc[[0, 0]]), "cluster 2"),
        (lambda: dist(np.zeros(200_000)), "160.0 GB"),
        (lambda: dist(SCALED, "euclidien"), "Did you mean 'euclidean'"),
        (lambda: dist([[1, 1, 1], [2, 3, 4]], "correlation"), "no correlation"),
        (lambda: as_dist(SCALED), "square"),
        (lambda: as_dist(SCALED.corr()), "1 minus"),
        (lambda: as_dist([[0, 1], [2, 0]]), "not symmetric"),
        (lambda: as_dist([[0, 1], [np.nan, 0]]), "missing"),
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


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize("model", [prcomp, hclust, lambda data: kmeans(data, 2, seed=1)])
def test_check_is_a_method(model):
    assert model(dataset("USArrests")).check().table.verdict["scaling"] != "ok"


def test_the_code_for_kmeans_keeps_its_limit_on_passes():
    described = kmeans(SCALED, 2, nstart=1, iter_max=7, seed=1).describe()
    assert str(described.python) == "fit = kmeans(data, centers=2, nstart=1, iter_max=7, seed=1)"
    assert str(described.r.call) == "kmeans(data, 2, nstart = 1, iter.max = 7)"
