"""The report of K-means."""

import pandas as pd

from islr_py.models.kmeans import charts, choosing_k
from islr_py.models.kmeans.fit import KMeans
from islr_py.models.shared.unsupervised.cluster_profiles import Profiles, size_range
from islr_py.models.shared.unsupervised.result import description
from islr_py.numerics.kmeans import MOST_PASSES
from islr_py.results.code import Code, RCall, Statement
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say


def describe(fit: KMeans) -> Description:
    """The clusters in the data's own units, how distinct they are, and other choices of K."""
    observations, k = fit.observations, len(fit.size)
    profiles = Profiles(observations, fit._codes)
    share = fit.betweenss / fit.totss if fit.totss else 0.0
    table = fit.choose_k()
    headlines = [
        Headline("Clusters", f"{k:,}", size_range(profiles.codes)),
        Headline("Between clusters", percent(share), "share of the total sum of squares"),
        Headline("Within sum of squares", readable(fit.tot_withinss), "what K-means minimises"),
    ]
    findings = [say("clusters.kmeans.between", share=share), *profiles.findings()]
    sections = [Section("clusters", "The clusters", profiles.blocks(), Part.ESTIMATES)]
    if k > 1:
        width = choosing_k.silhouette_widths(
            *choosing_k.sampled(observations, profiles.codes)
        ).mean()
        rows = "mean" if fit.nobs() <= choosing_k.MOST_ROWS else "mean in a sample"
        headlines.append(Headline("Silhouette", readable(width, 2), f"{rows}; 1 is well apart"))
    if len(table) > 1:
        sections.append(_choice_of_k(fit, table))
        best = table["silhouette"].idxmax()
        findings.append(say("clusters.kmeans.best_k", most=len(table), best=best))
    starts = "the centres given" if fit.nstart is None else f"{fit.nstart:,}, at random"
    content = headlines, [*findings, say("clusters.caution")], sections
    return description(fit, observations, {"Starts": starts}, content, _calls(fit))


def _choice_of_k(fit: KMeans, table: pd.DataFrame) -> Section:
    curves = Prose(
        "The sum of squares always falls as K grows: look for an elbow, after which it falls "
        "slowly. The silhouette is widest where clusters are tight and far apart."
    )
    blocks = [Panels([charts.elbow(fit, table), charts.mean_widths(fit, table)], curves)]
    if len(fit.size) > 1:
        rows = Prose(
            "A row near 1 sits well inside its cluster; near 0 it lies between two; below 0 it is "
            "on average nearer to the rows of another. The dashed line is the mean."
        )
        blocks.append(Panels(fit.charts("widths"), rows))
    return Section("choosing_k", "How many clusters", blocks)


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
