"""The plots and report of hierarchical clustering."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from islr_py.arrays import Floats, Ints
from islr_py.core.result import NamedCharts
from islr_py.errors import DataError, count
from islr_py.models.hclust.fit import Hierarchy
from islr_py.models.shared.unsupervised import cluster_profiles
from islr_py.models.shared.unsupervised.cluster_profiles import MOST_COLOURS, Profiles
from islr_py.models.shared.unsupervised.result import description
from islr_py.numerics.linkage import leaf_order, node_clusters
from islr_py.results.charts import Axis, Chart, Guide, Layer, Segments
from islr_py.results.code import Statement
from islr_py.results.document import Description, Headline, Panels, Part, Section, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_MOST_CUTS = 10
_Labels = bool | ArrayLike | None

_MOST_LABELS_UNASKED, _MOST_LABELS = 64, 500
_WIDTH, _HEIGHT, _MARGIN, _INCHES_A_LABEL = 6.8, 4.4, 0.7, 0.087


def describe(fit: Hierarchy) -> Description:
    """The dendrogram, cut at its widest gap, and the clusters that this gives."""
    observations, heights = fit.observations, fit.height.to_numpy()
    cuts = _cuts(fit)
    k = int(cuts["Gap"].to_numpy().argmax()) + 2
    codes = fit.cutree(k).to_numpy() - 1
    headlines = [
        Headline("Last merge", readable(heights[-1]), "height at which all rows are joined"),
        Headline("Widest gap", count(k, "cluster"), cluster_profiles.size_range(codes)),
        Headline("Largest cluster", percent(np.bincount(codes).max() / len(codes)), "of the rows"),
    ]
    caption = say("clusters.captions.cuts")
    blocks = (Panels(fit.charts(k=k), say("clusters.captions.dendrogram")), Tabular(cuts, caption))
    findings = [say("clusters.hclust.widest_gap", most=len(cuts) + 1, k=k)]
    sections = [Section("tree", "The tree", blocks, Part.ESTIMATES)]
    if observations is not None:
        profiles = Profiles(observations, codes)
        findings += profiles.findings()
        sections.append(Section("clusters", "The clusters", profiles.blocks()))
    settings = {"Distance": fit.dist_method or "as given", "Linkage": fit.method}
    content = headlines, [*findings, say("clusters.caution")], sections
    code = Statement(fit.python_call, "fit"), fit.r_call
    return description(fit, observations or fit.nobs(), settings, content, code)


def _cuts(fit: Hierarchy) -> pd.DataFrame:
    from_top = np.append(0.0, fit.height)[::-1]
    # A cut into single rows says nothing, unless it is the only one.
    counts = np.arange(2, max(min(_MOST_CUTS, fit.nobs() - 1), 2) + 1)
    sizes = [np.bincount(fit.cutree(k).to_numpy())[1:] for k in counts.tolist()]
    columns = {
        "Merge undone at": from_top[counts - 2],
        "Gap": from_top[counts - 2] - from_top[counts - 1],
        "Smallest cluster": [size.min() for size in sizes],
        "Largest cluster": [size.max() for size in sizes],
    }
    return pd.DataFrame(columns, pd.Index(counts, name="Clusters"))


def _clusters(fit: Hierarchy, k: int | None = None, h: float | None = None) -> list[Chart]:
    if fit.observations is None:
        raise DataError("This plot needs the data, but the tree was built from distances alone.")
    return cluster_profiles.scatter(fit.observations, fit._codes(fit._count(k, h)))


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
        leaves = Axis.of_rows("", [texts[row] for row in order])
        width = max(_WIDTH, _MARGIN + n * _INCHES_A_LABEL)
    cut = "" if k is None else f", cut into {count(k, 'cluster')}"
    chart = Chart(
        f"Dendrogram, {fit.method} linkage{cut}",
        leaves,
        Axis("Height of merge", limits=(min(0, heights.min()), 1.04 * heights.max())),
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


CHARTS: NamedCharts = {"dendrogram": _dendrogram, "clusters": _clusters}
