"""Aids to choosing K. They draw from a stream of their own, and sample large data."""

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Floats, Ints
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.numerics.components import compact
from islr_py.numerics.kmeans import MOST_PASSES, best_partition
from islr_py.numerics.random import RandomStream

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


def sampled(observations: Observations, codes: Ints) -> tuple[Floats, Ints]:
    """The rows and their clusters from 0; past 2,000 rows, always the same sample."""
    n = len(codes)
    rows = np.arange(n) if n <= MOST_ROWS else RandomStream(_SEED).sample(n, MOST_ROWS)
    return compact(observations.standardised(observations.values[rows])), codes[rows]


def k_table(
    observations: Observations, fitted: Ints, totss: float, withinss: float, k_max: int | None
) -> pd.DataFrame:
    """The total within sum of squares and the mean silhouette width for each K.

    At its own K, the ``fitted`` partition stands if its ``withinss`` is lower than any found here.
    """
    points, own_codes = sampled(observations, fitted)
    own_k, source = int(fitted.max()) + 1, RandomStream(_SEED)
    usual = min(max(_USUAL_K, own_k + 2), 2 * _USUAL_K)
    most = usual if k_max is None else whole_number("k_max", k_max, 2, _MOST_K)
    is_whole, sample_total = len(points) == len(fitted), np.square(points).sum() or 1
    rows = {}
    for k in range(1, distinct_rows(points, most) + 1):
        found = best_partition(points, k, _STARTS if k > 1 else 1, MOST_PASSES, source)
        total, codes = found.total * totss / sample_total, found.codes
        if is_whole and k == own_k and withinss < total:
            total, codes = withinss, own_codes
        rows[k] = total, silhouette_widths(points, codes).mean()
    columns = ["tot.withinss", "silhouette"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="K"), columns)
