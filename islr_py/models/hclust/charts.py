"""Plots of hierarchical clustering: the dendrogram, and the clusters at a cut."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from islr_py.arrays import Floats, Ints
from islr_py.core.result import ChartMakers
from islr_py.errors import DataError, count
from islr_py.models.hclust.fit import Hierarchy
from islr_py.models.shared.unsupervised.cluster_charts import MOST_COLOURS, scatter
from islr_py.numerics.linkage import leaf_order, node_clusters
from islr_py.results.charts import Axis, Chart, Guide, Layer, Segments
from islr_py.results.printing import axis_labels

_Labels = bool | ArrayLike | None

_MOST_LABELS_UNASKED, _MOST_LABELS = 64, 500
_WIDTH, _HEIGHT, _MARGIN, _INCHES_A_LABEL = 6.8, 4.4, 0.7, 0.087


def chart_makers(fit: Hierarchy) -> ChartMakers:
    """What ``which=`` may name."""
    return {"dendrogram": partial(_dendrogram, fit), "clusters": partial(_clusters, fit)}


def _clusters(fit: Hierarchy, k: int | None = None, h: float | None = None) -> list[Chart]:
    if fit.observations is None:
        raise DataError("This plot needs the data, but the tree was built from distances alone.")
    return scatter(fit.observations, fit._codes(fit._count(k, h)))


def _leaf_labels(index: pd.Index, labels: _Labels) -> list[str] | None:
    """The text under each row: by default its label, if all of them fit."""
    if labels is False or (labels is None and len(index) > _MOST_LABELS_UNASKED):
        return None
    if len(index) > _MOST_LABELS:
        raise DataError(f"At most {_MOST_LABELS} leaves can be labelled, not {len(index):,}.")
    if labels is None or labels is True:
        return axis_labels(index)
    if isinstance(labels, pd.Series) and index.is_unique and index.isin(labels.index).all():
        labels = labels.loc[index]
    if np.shape(labels) != (len(index),):
        raise DataError(f"labels= must be True, False or a label for each of {len(index)} rows.")
    return axis_labels(pd.Index(np.asarray(labels)))


def _dendrogram(
    fit: Hierarchy, k: int | None = None, h: float | None = None, labels: _Labels = None
) -> list[Chart]:
    """The tree, with a colour for each cluster if it is cut."""
    k = None if k is None and h is None else fit._count(k, h)
    children, heights, texts = fit._children, fit._heights, _leaf_labels(fit.labels, labels)
    n, order = len(children) + 1, leaf_order(children)
    x = np.argsort(order).astype(float).tolist()
    for left, right in children.tolist():
        x.append((x[left] + x[right]) / 2)
    # Each node has a stem up to its parent's height, and an arm across to its parent.
    nodes, parents = children.ravel(), np.repeat(np.arange(n, 2 * n - 1), 2)
    across, up = np.array(x), np.append(np.zeros(n), heights)
    stems = np.stack([across[nodes], up[nodes], across[nodes], up[parents]])
    arms = np.stack([across[nodes], up[parents], across[parents], up[parents]])
    if k is None:
        layers: list[Layer] = [Segments(*np.hstack([stems, arms]), colour="ink")]
    else:
        clusters = node_clusters(children, k)
        owners = np.append(clusters[nodes], clusters[parents])
        layers = _coloured(np.hstack([stems, arms]), owners, clusters[order])
        layers += _cut_line(heights, k, h)
    width = _WIDTH
    leaves = Axis(f"{n:,} rows", ticks={}, limits=(-0.5 - n / 100, n - 0.5 + n / 100))
    if texts is not None:
        leaves = Axis.of_levels("", [texts[row] for row in order])
        width = max(_WIDTH, _MARGIN + n * _INCHES_A_LABEL)
    cut = "" if k is None else f", cut into {count(k, 'cluster')}"
    chart = Chart(
        f"Dendrogram, {fit.method} linkage{cut}",
        leaves,
        Axis("Height", limits=(min(0, heights.min()), 1.04 * heights.max())),
        layers,
        alt=f"A tree that joins {n:,} rows, the most alike lowest{cut}.",
        size=(width, _HEIGHT),
        legend_title="Cluster",
    )
    return [chart]


def _coloured(ends: Floats, owners: Ints, leaves: Ints) -> list[Layer]:
    """With too many clusters for a legend, colours repeat, but never side by side."""
    from_left = pd.unique(leaves)
    has_legend = len(from_left) <= MOST_COLOURS
    palette = np.arange(len(from_left)) if has_legend else np.argsort(from_left) % MOST_COLOURS
    colours = np.append(palette, -1)[owners]
    layers: list[Layer] = [Segments(*ends[:, colours < 0], colour="muted")]
    return layers + [
        Segments(*ends[:, colours == c], colour=c, label=str(c + 1) if has_legend else None)
        for c in range(palette.max() + 1)
    ]


def _cut_line(heights: Floats, k: int, cut_height: float | None) -> list[Layer]:
    """A line at the cut, unless ties or inversions leave no height that makes it."""
    below, above = np.split(heights, [len(heights) + 1 - k])
    if cut_height is None and len(above) and below.max(initial=0) < above.min():
        cut_height = (below.max(initial=0) + above.min()) / 2
    return [] if cut_height is None else [Guide(y=cut_height, dash="dashed")]
