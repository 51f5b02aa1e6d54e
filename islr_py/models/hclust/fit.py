"""Hierarchical clustering."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, matched, number, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.result import Result, VerbAsMethod
from islr_py.data.frames import Data
from islr_py.errors import DataError, count
from islr_py.formula.inputs import Env, PerRow
from islr_py.models.dist.distances import (
    Distances,
    dist,
    distances_in_python,
    distances_in_r,
    looks_like_distances,
)
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.models.shared.unsupervised.reading import formula_first
from islr_py.numerics import linkage
from islr_py.results.code import PythonCall, RCall
from islr_py.results.tables import Table

_ROUNDING = 1e-12


class Hierarchy(Result):
    """The result of :func:`hclust`. It does not keep the distances."""

    method: str
    dist_method: str | None
    observations: Observations | None
    _power: float
    _labels: pd.Index
    _children: Ints
    _heights: Floats

    check = VerbAsMethod()

    @property
    def subject(self) -> str:
        return "distances" if self.observations is None else self.observations.subject

    title = "Hierarchical clustering"

    @property
    def python_call(self) -> PythonCall:
        """The call that grows this tree from ``data``."""
        d = distances_in_python(self.observations, self.dist_method, self._power)
        return PythonCall("hclust", [d] if self.method == "complete" else [d, self.method])

    @property
    def r_call(self) -> RCall:
        """The same in R."""
        d = distances_in_r(self.observations, self.dist_method, self._power)
        given = {} if self.method == "complete" else {"method": self.method}
        return RCall("hclust", [], {"d": d, **given})

    @property
    def labels(self) -> pd.Index:
        """The rows' labels."""
        return self._labels.copy()

    @property
    def height(self) -> pd.Series:
        """The dissimilarity at each merge."""
        return pd.Series(self._heights, name="height", copy=True)

    @property
    def merge(self) -> pd.DataFrame:
        """What each merge joins, in R's code: -i is the ith row and j the jth merge, from 1."""
        n, nodes = self.nobs(), self._children
        return pd.DataFrame(np.where(nodes < n, -nodes - 1, nodes - n + 1), None, ["left", "right"])

    @property
    def order(self) -> pd.Series:
        """The rows' positions, from 0, as they stand from left to right in the dendrogram."""
        return pd.Series(linkage.leaf_order(self._children), name="order")

    def nobs(self) -> int:
        """The number of rows used."""
        return len(self._labels)

    def cutree(
        self, k: int | Sequence[int] | None = None, h: float | Sequence[float] | None = None
    ) -> pd.Series | pd.DataFrame:
        """Each row's cluster when the tree is cut into ``k`` clusters, or at height ``h``.

        Clusters are numbered from 1 in order of their first row. Several cuts give a column each.
        """
        asked: Any = k if h is None else h
        if not pd.api.types.is_list_like(asked):
            return pd.Series(self._codes(self._count(k, h)) + 1, self.labels, name="cluster")
        cuts = list(asked)
        counts = [self._count(cut, None) if h is None else self._count(k, cut) for cut in cuts]
        if not counts:
            raise DataError("There is no cut to make: k= or h= is empty.")
        return pd.DataFrame(np.column_stack(list(map(self._codes, counts))) + 1, self.labels, cuts)

    def tidy(self) -> pd.DataFrame:
        """A row for each merge: what it joins, its height and size, and the clusters left."""
        n = self.nobs()
        sizes = [1] * n
        for left, right in self._children.tolist():
            sizes.append(sizes[left] + sizes[right])
        left_over = np.arange(n - 1, 0, -1)
        return Table.of(self.merge.assign(height=self.height, size=sizes[n:], clusters=left_over))

    def augment(self, k: int | None = None, h: float | None = None) -> pd.DataFrame:
        """The rows used, with their cluster at one cut as the factor ``.cluster``."""
        clusters = pd.Categorical(self._codes(self._count(k, h)) + 1)
        added = pd.DataFrame({".cluster": clusters}, self.labels)
        return self.observations.beside(added) if self.observations else added

    def _codes(self, k: int) -> Ints:
        return linkage.node_clusters(self._children, k)[: self.nobs()]

    def _count(self, k: object, h: object) -> int:
        """The number of clusters at one cut."""
        if (k is None) == (h is None):
            raise DataError("Give either k=, a number of clusters, or h=, a height to cut at.")
        if h is None:
            return whole_number("k", k, 1, self.nobs())
        if _inversions(self._heights):
            raise DataError(
                f"This {self.method} tree has inversions, so a height does not define a cut. "
                "Give k= instead."
            )
        return self.nobs() - int((np.maximum.accumulate(self._heights) <= number("h", h)).sum())


@formula_first
@known_keywords
def hclust(
    d: Distances | Data,
    method: str = "complete",
    *,
    scale: bool = False,
    formula: str | None = None,
    subset: PerRow = None,
    env: Env = None,
) -> Hierarchy:
    """Hierarchical clustering: join the two closest clusters, until one is left.

    Parameters
    ----------
    d
        Distances from :func:`dist` or :func:`as_dist`. Or data, which a one-sided formula may come
        before: the distances between its rows are then Euclidean.
    method
        The linkage: "complete", "single", "average", "mcquitty", "median", "centroid", "ward.D" or
        "ward.D2". As in R, "median", "centroid" and "ward.D" are meant for ``d ** 2``.
        "mcquitty" is "average", and "median" is "centroid", with the two halves of a cluster
        counting equally whatever their sizes.
    scale, formula, subset, env
        With data, as for :func:`dist`.

    Returns
    -------
    Hierarchy
        R's ``.height``, ``.merge`` and ``.order`` (from 0). The report describes the cut into 2 to
        10 clusters that crosses the widest gap between merges.

    Notes
    -----
    Centroid and median linkage can make a merge lower than the one before it. A note counts these
    inversions, and such a tree can be cut only by ``k=``.

    Examples
    --------
    >>> from islr_py import load_data
    >>> tree = hclust(dist(load_data("USArrests"), scale=True))
    >>> tree.cutree(4).value_counts(sort=False).tolist()
    [8, 11, 21, 10]
    """
    method = matched("method", method, linkage.UPDATES)
    if not isinstance(d, Distances):
        if formula is None:
            _refuse_bare_distances(d)
        d = dist(d, scale=scale, formula=formula, subset=subset, env=env)
    elif scale or any(option is not None for option in (formula, subset, env)):
        raise DataError(
            "The distances are already worked out. Pass scale=, subset= or a formula to dist()."
        )
    children, heights = linkage.agglomerate(d.values, d.size, method)
    notes = d.notes
    if n_inversions := _inversions(heights):
        notes += (
            f"The tree has {count(n_inversions, 'inversion')}: with {method} linkage a merge can "
            "be lower than the one before it. Branches then double back, and the tree can be cut "
            "by k= but not by h=. Complete, average and Ward linkage have none.",
        )
    return Hierarchy(
        method=method,
        dist_method=d.method,
        observations=d.observations,
        _power=d._power,
        _labels=d.labels,
        _children=children,
        _heights=heights,
        notes=notes,
        _quiet_notes=d.notes,
    )


def _refuse_bare_distances(data: Data) -> None:
    """Distances taken for data would give a plausible tree that is wrong."""
    if isinstance(data, np.ndarray | list | tuple) and len(data) and np.ndim(data[0]) == 0:
        raise DataError(
            "A flat array could be distances or one variable. For scipy's distances, pass "
            "as_dist(squareform(d)); for one variable, pass dist(x)."
        )
    if looks_like_distances(data):
        raise DataError(
            "This square table looks like distances or similarities. If it holds distances, pass "
            "as_dist(table); if its rows are observations, pass dist(table)."
        )


def _inversions(heights: Floats) -> int:
    return int((heights[1:] < heights[:-1] - _ROUNDING * np.abs(heights[:-1])).sum())
