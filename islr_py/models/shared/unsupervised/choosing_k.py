"""Aids to choosing K. They draw from a stream of their own, and sample large data."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError
from islr_py.models.shared.unsupervised.cluster_charts import MOST_COLOURS, MOST_GROUPS
from islr_py.numerics.kmeans import MOST_PASSES, best_partition
from islr_py.numerics.projection import compact
from islr_py.numerics.random import RandomStream
from islr_py.results.charts import Axis, Bars, Chart, Guide, Layer, Line
from islr_py.results.readable import readable

if TYPE_CHECKING:
    from islr_py.models.kmeans.fit import KMeans

MOST_ROWS = 2_000
_USUAL_K, _MOST_K = 10, 100
_STARTS, _SEED = 6, 1


def distinct_rows(matrix: Floats, enough: int) -> int:
    """The number of different rows, counting no further than ``enough``."""
    seen = set()
    for row in matrix:
        # Adding zero turns -0.0 into 0.0.
        seen.add((row + 0.0).tobytes())
        if len(seen) == enough:
            break
    return len(seen)


def silhouette_widths(points: Floats, codes: Ints) -> Floats:
    """Each row's (b - a) / max(a, b), in Euclidean distance; NaN if there is one cluster."""
    from sklearn.metrics import silhouette_samples

    n_clusters = len(np.unique(codes))
    if n_clusters in (1, len(points)):
        return np.full(len(points), np.nan if n_clusters == 1 else 0.0)
    return np.asarray(silhouette_samples(points, codes))


def sampled(fit: "KMeans") -> tuple[Floats, Ints]:
    """The fit's rows and their clusters from 0; past 2,000 rows, always the same sample."""
    n, observations = fit.nobs(), fit.observations
    rows = np.arange(n) if n <= MOST_ROWS else RandomStream(_SEED).sample(n, MOST_ROWS)
    points = compact(observations.standardised(observations.values[rows]))
    return points, fit.cluster.to_numpy()[rows] - 1


def k_table(fit: "KMeans", k_max: int | None) -> pd.DataFrame:
    """The total within sum of squares and the mean silhouette width for each K."""
    points, own_codes = sampled(fit)
    own_k, source = len(fit.size), RandomStream(_SEED)
    usual = min(max(_USUAL_K, own_k + 2), 2 * _USUAL_K)
    most = usual if k_max is None else whole_number("k_max", k_max, 2, _MOST_K)
    is_whole, sample_total = len(points) == fit.nobs(), np.square(points).sum() or 1
    rows = {}
    for k in range(1, distinct_rows(points, most) + 1):
        found = best_partition(points, k, _STARTS if k > 1 else 1, MOST_PASSES, source)
        total, codes = found.total * fit.totss / sample_total, found.codes
        if is_whole and k == own_k and fit.tot_withinss < total:
            total, codes = fit.tot_withinss, own_codes
        rows[k] = total, silhouette_widths(points, codes).mean()
    columns = ["tot.withinss", "silhouette"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="K"), columns)


def elbow(fit: "KMeans", table: pd.DataFrame) -> Chart:
    """The total within sum of squares against K."""
    return _against_k(fit, table["tot.withinss"], "Elbow", "Total within sum of squares")


def mean_widths(fit: "KMeans", table: pd.DataFrame) -> Chart:
    """The mean silhouette width against K."""
    return _against_k(fit, table["silhouette"], "Silhouette", "Mean silhouette width")


def row_widths(fit: "KMeans") -> list[Chart]:
    """Every row's silhouette width, in order within its cluster."""
    if len(fit.size) == 1:
        raise DataError("Silhouette widths need at least 2 clusters.")
    points, codes = sampled(fit)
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


def _against_k(fit: "KMeans", values: pd.Series, title: str, label: str) -> Chart:
    k = len(fit.size)
    own = [Guide(x=k, dash="dashed", label="This fit")] if k in values.index else []
    return Chart(
        title + _sample_remark(fit),
        Axis("Number of clusters, K", integers=True),
        Axis(label),
        [*own, Line(values.index, values, markers=True)],
        alt=f"{label} for up to {len(values)} clusters.",
    )


def _sample_remark(fit: "KMeans") -> str:
    return f", from {MOST_ROWS:,} sampled rows" if fit.nobs() > MOST_ROWS else ""
