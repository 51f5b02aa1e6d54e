"""K-means, checked against the definition."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from islr_py import (
    DataError,
    IslrWarning,
    kmeans,
    runif,
    set_seed,
)
from tests.support import dataset

ARRESTS = dataset("USArrests")
SCALED = (ARRESTS - ARRESTS.mean()) / ARRESTS.std()


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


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


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kmeans([1, 1, 2, 2], 3), "only 2 distinct rows"),
        (lambda: kmeans(SCALED, 2.5), "whole number"),
        (lambda: kmeans(SCALED, SCALED.iloc[[0, 0]]), "cluster 2"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(DataError, match=message):
        call()


def test_the_code_for_kmeans_keeps_its_limit_on_passes():
    described = kmeans(SCALED, 2, nstart=1, iter_max=7, seed=1).describe()
    assert str(described.python) == "fit = kmeans(data, centers=2, nstart=1, iter_max=7, seed=1)"
    assert str(described.r.call) == "kmeans(data, 2, nstart = 1, iter.max = 7)"
