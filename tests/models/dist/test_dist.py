"""Distances, checked against the definition."""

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


def test_a_square_table_of_distances_goes_there_and_back():
    d = dist(dataset("NCI60").iloc[:, :20], scale=True)
    square = d.to_frame()
    for given in (square, np.tril(square)):
        np.testing.assert_array_equal(as_dist(given), d)
    assert as_dist(square).labels.equals(d.labels)
    assert hclust(as_dist(square)).merge.equals(hclust(d).merge)
    assert hclust(as_dist(square)).describe().findings


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dist(np.zeros(200_000)), "160.0 GB"),
        (lambda: dist(SCALED, "euclidien"), "Did you mean 'euclidean'"),
        (lambda: dist([[1, 1, 1], [2, 3, 4]], "correlation"), "no correlation"),
        (lambda: as_dist(SCALED), "square"),
        (lambda: as_dist(SCALED.corr()), "1 minus"),
        (lambda: as_dist([[0, 1], [2, 0]]), "not symmetric"),
        (lambda: as_dist([[0, 1], [np.nan, 0]]), "missing"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(DataError, match=message):
        call()
