"""Plots of K-means: the clusters, their silhouettes, and other choices of K."""

from functools import partial

import numpy as np
import pandas as pd

from islr_py.core.result import ChartMakers
from islr_py.errors import DataError
from islr_py.models.kmeans.choosing_k import MOST_ROWS, sampled, silhouette_widths
from islr_py.models.kmeans.fit import KMeans
from islr_py.models.shared.unsupervised.cluster_charts import MOST_COLOURS, MOST_GROUPS, scatter
from islr_py.results.charts import Axis, Bars, Chart, Guide, Layer, Line
from islr_py.results.readable import readable


def chart_makers(fit: KMeans) -> ChartMakers:
    """What ``which=`` may name."""
    return {
        "clusters": partial(scatter, fit.observations, fit._codes),
        "elbow": lambda k_max=None: [elbow(fit, fit.choose_k(k_max))],
        "silhouette": lambda k_max=None: [mean_widths(fit, fit.choose_k(k_max))],
        "widths": partial(row_widths, fit),
    }


def elbow(fit: KMeans, table: pd.DataFrame) -> Chart:
    """The total within sum of squares against K."""
    return _against_k(fit, table["tot.withinss"], "Elbow", "Total within sum of squares")


def mean_widths(fit: KMeans, table: pd.DataFrame) -> Chart:
    """The mean silhouette width against K."""
    return _against_k(fit, table["silhouette"], "Silhouette", "Mean silhouette width")


def row_widths(fit: KMeans) -> list[Chart]:
    """Every row's silhouette width, in order within its cluster."""
    if len(fit.size) == 1:
        raise DataError("Silhouette widths need at least 2 clusters.")
    points, codes = sampled(fit.observations, fit._codes)
    widths = silhouette_widths(points, codes)
    order = np.lexsort((-widths, codes))
    widths, codes = widths[order], codes[order]
    at = np.arange(len(codes)) + codes * len(codes) / 100
    colours = codes % MOST_COLOURS
    layers: list[Layer] = [
        Bars(at[colours == colour], widths[colours == colour], width=1, colour=colour)
        for colour in np.unique(colours).tolist()
    ]
    ticks = {float(at[codes == c].mean()): str(c + 1) for c in np.unique(codes)[:MOST_GROUPS]}
    chart = Chart(
        f"Silhouette of each row{_sample_remark(fit)}",
        Axis("Cluster", ticks),
        Axis("Silhouette width"),
        [*layers, Guide(y=widths.mean(), dash="dashed", colour="ink")],
        alt=f"A bar for each row, by cluster. The mean width is {readable(widths.mean(), 2)}.",
    )
    return [chart]


def _against_k(fit: KMeans, values: pd.Series, title: str, label: str) -> Chart:
    k = len(fit.size)
    own = [Guide(x=k, dash="dashed", label="This fit")] if k in values.index else []
    return Chart(
        title + _sample_remark(fit),
        Axis("Number of clusters, K", integers=True),
        Axis(label),
        [*own, Line(values.index, values, markers=True)],
        alt=f"{label} for up to {len(values)} clusters.",
    )


def _sample_remark(fit: KMeans) -> str:
    return f", from {MOST_ROWS:,} sampled rows" if fit.nobs() > MOST_ROWS else ""
