"""A tree of merges as a chart."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError, count
from islr_py.models.shared.unsupervised.cluster_charts import MOST_COLOURS
from islr_py.numerics.linkage import leaf_order, node_clusters
from islr_py.results.charts import Axis, Chart, Guide, Layer, Segments
from islr_py.results.printing import axis_labels

_MOST_LABELS_UNASKED, _MOST_LABELS = 64, 500
_WIDTH, _HEIGHT, _MARGIN, _INCHES_A_LABEL = 6.8, 4.4, 0.7, 0.087


def leaf_labels(index: pd.Index, labels: bool | ArrayLike | None) -> list[str] | None:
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


def dendrogram(
    title: str,
    children: Ints,
    heights: Floats,
    labels: list[str] | None,
    k: int | None,
    cut_height: float | None,
) -> Chart:
    """The tree, with a colour for each of ``k`` clusters if it is cut."""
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
        layers += _cut_line(heights, k, cut_height)
    width = _WIDTH
    leaves = Axis(f"{n:,} rows", ticks={}, limits=(-0.5 - n / 100, n - 0.5 + n / 100))
    if labels is not None:
        leaves = Axis.of_levels("", [labels[row] for row in order])
        width = max(_WIDTH, _MARGIN + n * _INCHES_A_LABEL)
    cut = "" if k is None else f", cut into {count(k, 'cluster')}"
    return Chart(
        title + cut,
        leaves,
        Axis("Height", limits=(min(0, heights.min()), 1.04 * heights.max())),
        layers,
        alt=f"A tree that joins {n:,} rows, the most alike lowest{cut}.",
        size=(width, _HEIGHT),
        legend_title="Cluster",
    )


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
