"""The reports on K-means and hierarchical clustering."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.errors import count
from islr_py.models.shared.unsupervised import choosing_k as choosing
from islr_py.models.shared.unsupervised.cluster_profiles import Profiles
from islr_py.models.shared.unsupervised.observations import scripts
from islr_py.numerics.kmeans import MOST_PASSES
from islr_py.results.code import Code, PythonScript, RCall, RScript, Statement
from islr_py.results.document import (
    Block,
    Description,
    Headline,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
)
from islr_py.results.readable import percent, readable

if TYPE_CHECKING:
    from islr_py.models.hclust.fit import Hierarchy
    from islr_py.models.kmeans.fit import KMeans

_ON_THE_FIRST_PAGE = 4
_MOST_CUTS = 10
_CAUTION = Prose(
    "Clustering divides any data, whether or not it has real groups. See whether these clusters "
    "persist under other settings and on other rows."
)


def describe_k_means(fit: "KMeans") -> Description:
    """The clusters in the data's own units, how distinct they are, and other choices of K."""
    observations, k = fit.observations, len(fit.size)
    profiles = Profiles(observations, fit.cluster.to_numpy() - 1)
    share = percent(fit.betweenss / fit.totss if fit.totss else 0.0)
    table = fit.choose_k()
    headlines = [
        Headline("Clusters", f"{k:,}", _size_range(profiles.codes)),
        Headline("Between clusters", share, "share of the total sum of squares"),
        Headline("Within sum of squares", readable(fit.tot_withinss), "what K-means minimises"),
    ]
    findings = [
        Prose(f"Differences between clusters make up {share} of the variation in these rows."),
        *profiles.sentences()[:_ON_THE_FIRST_PAGE],
    ]
    sections = [
        Section("clusters", "The clusters", profiles.blocks(_ON_THE_FIRST_PAGE), Part.ESTIMATES)
    ]
    if k > 1:
        width = choosing.silhouette_widths(*choosing.sampled(fit)).mean()
        rows = "mean" if fit.nobs() <= choosing.MOST_ROWS else "mean in a sample"
        headlines.append(Headline("Silhouette", readable(width, 2), f"{rows}; 1 is well apart"))
    if len(table) > 1:
        sections.append(_choice_of_k(fit, table))
        best = table["silhouette"].idxmax()
        findings.append(Prose(f"For K up to {len(table)}, the silhouette is widest at K = {best}."))
    starts = "the centres given" if fit.nstart is None else f"{fit.nstart:,}, at random"
    return Description(
        fit.title,
        observations.subject,
        {**observations.facts, "Starts": starts},
        headlines,
        [*findings, _CAUTION],
        sections,
        fit.notes,
        *_k_means_calls(fit),
        fit.seed,
    )


def describe_hierarchy(fit: "Hierarchy") -> Description:
    """The dendrogram, cut at its widest gap, and the clusters that this gives."""
    observations, heights = fit.observations, fit.height.to_numpy()
    cuts = _cuts(fit)
    k = int(cuts["Gap"].to_numpy().argmax()) + 2
    codes = fit.cutree(k).to_numpy() - 1
    headlines = [
        Headline("Last merge", readable(heights[-1]), "height at which all rows are joined"),
        Headline("Widest gap", count(k, "cluster"), _size_range(codes)),
        Headline("Largest cluster", percent(np.bincount(codes).max() / len(codes)), "of the rows"),
    ]
    chosen = Prose(
        f"Of the cuts into at most {len(cuts) + 1} clusters, that into {k} crosses the widest gap "
        "between merges. This report describes it; any other cut is as valid."
    )
    reading = Prose(
        "Two rows are alike if their branches join low down. How near they stand from left to "
        "right means nothing."
    )
    caption = Prose(
        "The first few cuts. The gap is between the merge that a cut undoes and the one before."
    )
    blocks: list[Block] = [Panels(fit.charts(k=k), reading), Tabular(cuts, caption)]
    findings, sections = [chosen], [Section("tree", "The tree", blocks, Part.ESTIMATES)]
    if observations is not None:
        profiles = Profiles(observations, codes)
        findings += profiles.sentences()[:_ON_THE_FIRST_PAGE]
        sections.append(Section("clusters", "The clusters", profiles.blocks(_ON_THE_FIRST_PAGE)))
    facts = observations.facts if observations else {"Rows": f"{fit.nobs():,}"}
    return Description(
        fit.title,
        observations.subject if observations else "Distances as given",
        {**facts, "Distance": fit.dist_method or "as given", "Linkage": fit.method},
        headlines,
        [*findings, _CAUTION],
        sections,
        fit.notes,
        *scripts(observations, Statement(fit.python_call, "fit"), fit.r_call),
    )


def _cuts(fit: "Hierarchy") -> pd.DataFrame:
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


def _choice_of_k(fit: "KMeans", table: pd.DataFrame) -> Section:
    curves = Prose(
        "The sum of squares always falls as K grows: look for an elbow, after which it falls "
        "slowly. The silhouette is widest where clusters are tight and far apart."
    )
    blocks = [Panels([choosing.elbow(fit, table), choosing.mean_widths(fit, table)], curves)]
    if len(fit.size) > 1:
        rows = Prose(
            "A row near 1 sits well inside its cluster; near 0 it lies between two; below 0 it is "
            "on average nearer to the rows of another. The dashed line is the mean."
        )
        blocks.append(Panels(fit.charts("widths"), rows))
    return Section("how_many_clusters", "How many clusters", blocks)


def _size_range(codes: Ints) -> str:
    sizes = np.bincount(codes)
    fewest = "" if sizes.min() == sizes.max() else f"{sizes.min():,} to "
    return f"of {fewest}{count(int(sizes.max()), 'row')}"


def _k_means_calls(fit: "KMeans") -> tuple[PythonScript, RScript]:
    observations, k = fit.observations, len(fit.size)
    centers = Code("centers") if fit.nstart is None else k
    options = {} if fit.nstart is None else {"nstart": fit.nstart}
    if fit.iter_max != MOST_PASSES:
        options["iter_max"] = fit.iter_max
    seed = {} if fit.seed is None else {"seed": fit.seed}
    python = observations.python("kmeans", centers=centers, **options, **seed)
    leading, start = ([], {"centers": centers}) if fit.nstart is None else ([k], {})
    in_r = RCall("kmeans", [Code(observations.r_matrix), *leading], {**start, **options})
    return scripts(observations, Statement(python, "fit"), in_r, fit.seed)
