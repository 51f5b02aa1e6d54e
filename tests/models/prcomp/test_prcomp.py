"""Principal components, checked against the definition."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from islr_py import (
    DataError,
    biplot,
    dist,
    hclust,
    kmeans,
    prcomp,
    screeplot,
)
from islr_py.results.charts import Labels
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


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: prcomp(np.ones((3, 2))), "constant"),
        (lambda: prcomp(SCALED, rank=1).biplot(), "two components"),
        (lambda: prcomp(SCALED).biplot((1, 5)), "at most 4"),
        (lambda: prcomp(SCALED, rank=2).reconstruct(3), "at most 2"),
        (lambda: prcomp([[1, 2], [3]]), "equally long"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(DataError, match=message):
        call()
