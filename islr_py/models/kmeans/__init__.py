"""K-means clustering."""

import pandas as pd

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding
from islr_py.core.summaries import TextSummary
from islr_py.errors import count
from islr_py.interface import Assumptions, Views
from islr_py.models.kmeans.fit import KMeans, kmeans
from islr_py.models.kmeans.lessons import cluster_lessons
from islr_py.models.kmeans.report import CHARTS, describe
from islr_py.models.kmeans.saving import SAVING
from islr_py.models.shared.unsupervised import result as unsupervised
from islr_py.results.printing import unnamed_vector_text, vector_text
from islr_py.results.tables import MOST_PRINTED_CELLS

_COMPONENTS = "cluster centers totss withinss tot.withinss betweenss size iter ifault"
_MOST_SUMMARY_CELLS = 400


def fit_text(fit: KMeans, most_cells: int = MOST_PRINTED_CELLS) -> str:
    """What R prints."""
    return (
        f"K-means clustering with {len(fit.size)} clusters of sizes "
        f"{', '.join(map(str, fit.size))}\n\n"
        f"Cluster means:\n{unsupervised.corner_text(fit.centers, most_cells)}\n\n"
        f"{_clusters_text(fit, most_cells) if fit.observations.has_rows else ''}"
        f"Within cluster sum of squares by cluster:\n{unnamed_vector_text(fit.withinss)}\n"
        f"{_share_line(fit)}\n\n"
        f"Available components:\n\n{unnamed_vector_text(_COMPONENTS.split())}"
    )


def _clusters_text(fit: KMeans, most_cells: int) -> str:
    shown = fit.cluster.iloc[:most_cells]
    is_numbered = shown.index.equals(pd.RangeIndex(len(shown)))
    text = unnamed_vector_text(shown) if is_numbered else vector_text(shown)
    return f"Clustering vector:\n{text}{unsupervised.omitted(row=fit.nobs() - len(shown))}\n\n"


def summarise(fit: KMeans) -> TextSummary:
    """Each cluster's size, sum of squares and means in the data's own units."""
    table = pd.concat([fit.size, fit.withinss, fit.means], axis=1)
    return TextSummary(
        f"K-means clustering of {count(fit.nobs(), 'row')}"
        f"{'' if fit.observations.scale is None else ', on scaled variables'}\n\n"
        "Clusters, with their means in the data's units:\n"
        f"{unsupervised.corner_text(table, _MOST_SUMMARY_CELLS)}\n\n"
        f"Total within sum of squares: {fit.tot_withinss:.7g}\n{_share_line(fit)}",
        fit.notes,
    )


def _share_line(fit: KMeans) -> str:
    share = f"{100 * fit.betweenss / fit.totss:5.1f}" if fit.totss else "  NaN"
    return f" (between_SS / total_SS = {share} %)"


def _scaling(fit: KMeans) -> Finding:
    def rescaled(table: str, *carried: str) -> str:
        starts = {name: value for name in ("nstart", "seed") if (value := getattr(fit, name))}
        return remedies.called("kmeans", table, str(len(fit.size)), *carried, **starts, scale=True)

    return unsupervised.unsupervised_scaling(fit.observations, rescaled)


unsupervised.declare_unsupervised(
    KMeans,
    {kmeans: "K-means clustering"},
    assumptions=Assumptions(own={"scaling": _scaling}),
    views=Views(fit_text, summarise, CHARTS, describe),
    lessons=cluster_lessons,
    saving=SAVING,
)
