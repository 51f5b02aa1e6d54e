"""The plots and report of K-means."""

from functools import partial

import numpy as np
import pandas as pd

from islr_py.core.result import NamedCharts
from islr_py.errors import DataError
from islr_py.models.kmeans.fit import MOST_ROWS, KMeans, sampled, silhouette_widths
from islr_py.models.shared.unsupervised import cluster_profiles
from islr_py.models.shared.unsupervised.cluster_profiles import MOST_COLOURS, MOST_GROUPS, Profiles
from islr_py.models.shared.unsupervised.result import description
from islr_py.numerics.kmeans import MOST_PASSES
from islr_py.results.charts import Axis, Bars, Chart, Guide, Layer, Line
from islr_py.results.code import Code, RCall, Statement
from islr_py.results.document import Description, Headline, Panels, Part, Section
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_CURVES = {
    "tot.withinss": ("Elbow", "Total within sum of squares"),
    "silhouette": ("Silhouette", "Mean silhouette width"),
}


def describe(fit: KMeans) -> Description:
    """The clusters in the data's own units, how distinct they are, and other choices of K."""
    observations, k = fit.observations, len(fit.size)
    profiles = Profiles(observations, fit._codes)
    share = fit.betweenss / fit.totss if fit.totss else 0.0
    table = fit.choose_k()
    headlines = [
        Headline("Clusters", f"{k:,}", cluster_profiles.size_range(profiles.codes)),
        Headline("Between clusters", percent(share), "share of the total sum of squares"),
        Headline("Within sum of squares", readable(fit.tot_withinss), "what K-means minimises"),
    ]
    between = say("clusters.kmeans.between", share=share, is_scaled=observations.scale is not None)
    findings = [between, *profiles.findings()]
    sections = [Section("clusters", "The clusters", profiles.blocks(), Part.ESTIMATES)]
    if k > 1:
        width = silhouette_widths(*sampled(observations, profiles.codes)).mean()
        rows = "mean" if fit.nobs() <= MOST_ROWS else "mean in a sample"
        headlines.append(Headline("Silhouette", readable(width, 2), f"{rows}; 1 is well apart"))
    if len(table) > 1:
        curves = [_curve(fit, table, column) for column in _CURVES]
        blocks = [Panels(curves, say("clusters.captions.choosing_k"))]
        if k > 1:
            blocks.append(Panels(fit.charts("widths"), say("clusters.captions.widths")))
        sections.append(Section("choosing_k", "How many clusters", blocks))
    if len(table) > 2:
        best = table["silhouette"].idxmax()
        findings.append(say("clusters.kmeans.best_k", most=len(table), best=best))
    starts = "the centres given" if fit.nstart is None else f"{fit.nstart:,}, at random"
    content = headlines, [*findings, say("clusters.caution")], sections
    return description(fit, observations, {"Starts": starts}, content, _calls(fit))


def _calls(fit: KMeans) -> tuple[Statement, RCall]:
    observations, k = fit.observations, len(fit.size)
    centers = Code("centers") if fit.nstart is None else k
    options = {} if fit.nstart is None else {"nstart": fit.nstart}
    if fit.iter_max != MOST_PASSES:
        options["iter_max"] = fit.iter_max
    seed = {} if fit.seed is None else {"seed": fit.seed}
    python = observations.python("kmeans", centers=centers, **options, **seed)
    leading, start = ([], {"centers": centers}) if fit.nstart is None else ([k], {})
    in_r = RCall("kmeans", [Code(observations.r_matrix), *leading], {**start, **options})
    return Statement(python, "fit", seed=fit.seed), in_r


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


def _against_k(column: str, fit: KMeans, k_max: int | None = None) -> list[Chart]:
    return [_curve(fit, fit.choose_k(k_max), column)]


def _curve(fit: KMeans, table: pd.DataFrame, column: str) -> Chart:
    k, (title, label) = len(fit.size), _CURVES[column]
    own = [Guide(x=k, dash="dashed", label="This fit")] if k in table.index else []
    return Chart(
        title + _sample_remark(fit),
        Axis("Number of clusters, K", integers=True),
        Axis(label),
        [*own, Line(table.index, table[column], markers=True)],
        alt=f"{label} for up to {len(table)} clusters.",
    )


def _sample_remark(fit: KMeans) -> str:
    return f", from {MOST_ROWS:,} sampled rows" if fit.nobs() > MOST_ROWS else ""


CHARTS: NamedCharts = {
    "clusters": lambda fit: cluster_profiles.scatter(fit.observations, fit._codes),
    "elbow": partial(_against_k, "tot.withinss"),
    "silhouette": partial(_against_k, "silhouette"),
    "widths": row_widths,
}
