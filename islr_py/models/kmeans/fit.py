"""K-means clustering, and aids to choosing K, which sample large data by a stream of their own."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.result import VerbAsMethod
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, count
from islr_py.formula.inputs import Env, PerRow
from islr_py.models.shared.unsupervised.observations import Observations, observe
from islr_py.models.shared.unsupervised.reading import formula_first
from islr_py.models.shared.unsupervised.result import Unsupervised
from islr_py.numerics import kmeans as algorithm
from islr_py.numerics.components import compact
from islr_py.numerics.kmeans import MOST_PASSES, best_partition
from islr_py.numerics.memory import check_size
from islr_py.numerics.random import RandomStream, recorded_seed, stream
from islr_py.results.tables import Table

_MOST_STARTS = 100_000
_NOT_CONVERGED = 2
MOST_ROWS = 2_000
_USUAL_K, _MOST_K = 10, 100
_STARTS, _SEED = 6, 1


class KMeans(Unsupervised):
    """The result of :func:`kmeans`. Sums of squares are on the scale that was clustered.

    ``nstart`` is None if the centres were given. ``iter`` counts the passes over all rows, and
    ``ifault`` is 0, or 2 if they ran out, as in R.
    """

    totss: float
    nstart: int | None
    iter_max: int
    iter: int
    ifault: int
    seed: int | None
    _codes: Ints
    _centres: Floats
    _withinss: Floats

    title = "K-means clustering"
    explain = VerbAsMethod()

    @property
    def cluster(self) -> pd.Series:
        """Each row's cluster, from 1 to K."""
        return pd.Series(self._codes + 1, self.observations.index, name="cluster")

    @property
    def centers(self) -> pd.DataFrame:
        """Each cluster's mean, on the scale that was clustered."""
        return pd.DataFrame(self._centres.copy(), self._numbers, self.observations.columns.copy())

    @property
    def means(self) -> pd.DataFrame:
        """Each cluster's mean, in the data's own units."""
        return pd.DataFrame(self._means.copy(), self._numbers, self.observations.columns.copy())

    @property
    def size(self) -> pd.Series:
        """The number of rows in each cluster."""
        return pd.Series(self._sizes, self._numbers, name="size", copy=True)

    @property
    def withinss(self) -> pd.Series:
        """Each cluster's sum of squared distances from its mean."""
        return pd.Series(self._withinss, self._numbers, name="withinss", copy=True)

    @property
    def tot_withinss(self) -> float:
        """The sum of ``withinss``, which K-means minimises."""
        return float(self._withinss.sum())

    @property
    def betweenss(self) -> float:
        """``totss`` less ``tot_withinss``."""
        return max(self.totss - self.tot_withinss, 0.0) if len(self._centres) > 1 else 0.0

    def predict(self, newdata: Data | None = None) -> pd.Series:
        """The cluster with the nearest centre; NaN for an incomplete row."""
        if newdata is None:
            return self.cluster
        matrix, index = self.observations.rows_of(newdata)
        numbers = pd.Series(algorithm.nearest(matrix, self._centres) + 1, index, name="cluster")
        return numbers.mask(np.isnan(matrix[:, 0]))

    def fitted(self, method: str = "centers") -> pd.DataFrame | pd.Series:
        """Each row's centre, or with ``method="classes"`` its cluster."""
        if one_of("method", method, ["centers", "classes"]) == "classes":
            return self.cluster
        return self.centers.take(self._codes).set_axis(self.observations.index)

    def silhouette(self) -> pd.Series:
        """Each row's silhouette width, (b - a) / max(a, b); 0 for a cluster's only row.

        a is its mean distance from the rest of its cluster, and b from the nearest other cluster.
        """
        if len(self._centres) == 1:
            raise self.not_applicable("silhouette", "there is only one cluster")
        widths = silhouette_widths(compact(self.observations.matrix), self._codes)
        return pd.Series(widths, self.observations.index, name="silhouette")

    def choose_k(self, k_max: int | None = None) -> pd.DataFrame:
        """The total within sum of squares and mean silhouette width for K from 1 to ``k_max``.

        Past 2,000 rows both are estimated from a sample. The random stream is left alone.
        """
        sums = self.totss, self.tot_withinss
        return Table.of(k_table(self.observations, self._codes, *sums, k_max))

    def tidy(self) -> pd.DataFrame:
        """A row for each cluster: its centre, size and sum of squares."""
        parts = [self.centers, self.size, self.withinss, self._numbers.to_series()]
        return Table.of(pd.concat(parts, axis=1).reset_index(drop=True))

    def glance(self) -> pd.DataFrame:
        """The sums of squares, in one row."""
        totals = {"totss": self.totss, "tot.withinss": self.tot_withinss}
        return one_row({**totals, "betweenss": self.betweenss, "iter": self.iter})

    def augment(self, newdata: Data | None = None) -> pd.DataFrame:
        """The rows used, or new rows, with their cluster as the factor ``.cluster``."""
        clusters = pd.Categorical(self.predict(newdata), self._numbers.rename(None))
        return self.observations.beside(pd.DataFrame({".cluster": clusters}), newdata)

    @cached_property
    def _means(self) -> Floats:
        return algorithm.cluster_means(self.observations.values, self._codes, len(self._centres))

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self._codes)

    @property
    def _numbers(self) -> pd.Index:
        return pd.RangeIndex(1, len(self._centres) + 1, name="cluster")


@formula_first
@known_keywords
def kmeans(
    data: Data,
    centers: int | Data,
    *,
    nstart: int = 20,
    iter_max: int = algorithm.MOST_PASSES,
    scale: bool = False,
    seed: int | None = None,
    formula: str | None = None,
    subset: PerRow = None,
    env: Env = None,
) -> KMeans:
    """K-means clustering: the partition found with the least Σₖ Σᵢ ‖xᵢ - meanₖ‖².

    Parameters
    ----------
    data
        A table or array of numbers, or a file's path. A one-sided formula may come before it.
    centers
        The number of clusters, which are then numbered in order of their first row. Or a row to
        start each cluster from, in the data's own units; the clusters then keep that order.
    nstart, seed
        The number of random starts, and their seed. Neither is used with given centres.
    iter_max
        The most passes over all rows from one start.
    scale
        Whether to standardise each variable first.
    formula, subset, env
        The variables, the rows to use, and extra values for the formula.

    Returns
    -------
    KMeans
        R's ``.cluster``, ``.size``, ``.centers``, ``.withinss``, ``.tot_withinss``, ``.betweenss``
        and ``.totss``, on the scale that was clustered. ``.means`` has the centres in the data's
        units. ``.silhouette()`` gives each row's width, and ``.choose_k()`` the figures for each K.

    Notes
    -----
    Each start is drawn as in k-means++, and improved until no single row can lower the total by
    changing cluster, which is Hartigan and Wong's criterion. The best of several starts is then
    tried again with one centre at a time moved elsewhere. The result is a local minimum, which need
    not be the global one.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = kmeans(load_data("USArrests"), 4, scale=True, seed=1)
    >>> fit.size.tolist(), round(fit.tot_withinss, 2)
    ([8, 13, 16, 13], 56.4)
    """
    nstart = whole_number("nstart", nstart, most=_MOST_STARTS)
    iter_max, source = whole_number("iter_max", iter_max), stream(seed)
    observations = observe(data, formula, subset, env, center=scale, scale=scale)
    matrix = observations.matrix
    if is_random := pd.api.types.is_scalar(centers):
        k = _checked_count(matrix, centers)
        found = algorithm.best_partition(compact(matrix), k, nstart, iter_max, source)
        codes = pd.factorize(found.codes)[0]
    else:
        start, k = _given_start(observations, centers)
        found = algorithm.settle(compact(matrix), start, k, iter_max)
        codes = found.codes
    centres = algorithm.cluster_means(matrix, codes, k)
    unsettled = f"K-means had not converged after {count(found.passes, 'pass', 'passes')}."
    return KMeans(
        observations=observations,
        totss=float(np.square(matrix - matrix.mean(axis=0)).sum()),
        nstart=nstart if is_random else None,
        iter_max=iter_max,
        iter=found.passes,
        ifault=0 if found.is_settled else _NOT_CONVERGED,
        seed=recorded_seed(seed) if is_random else None,
        _codes=codes,
        _centres=centres,
        _withinss=np.bincount(codes, np.square(matrix - centres[codes]).sum(axis=1)).astype(float),
        notes=observations.notes + (() if found.is_settled else (f"{unsettled} Raise iter_max=.",)),
    )


def _checked_count(matrix: Floats, centers: Any) -> int:
    k = whole_number("centers", centers)
    if (distinct := distinct_rows(matrix - matrix.mean(axis=0), k)) < k:
        raise DataError(
            f"centers= asks for {count(k, 'cluster')}, but the data has only "
            f"{count(distinct, 'distinct row')}. Ask for at most {distinct:,}."
        )
    check_size("The distances from rows to centres", len(matrix), k)
    return k


def _given_start(observations: Observations, centers: Data) -> tuple[Ints, int]:
    """Each row's nearest given centre, and the number of centres."""
    centres = observations.points_of(centers, "centers=")
    if not len(centres) or not np.isfinite(centres).all():
        raise DataError("centers= must have a complete row of numbers for each cluster.")
    k = _checked_count(observations.matrix, len(centres))
    codes = algorithm.nearest(observations.matrix, centres)
    empty = np.flatnonzero(np.bincount(codes, minlength=k) == 0)
    if len(empty):
        raise DataError(
            f"No row is nearest to the centre given for cluster {empty[0] + 1}. Give distinct "
            "centres in the data's own units, or just the number of clusters."
        )
    return codes, k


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
