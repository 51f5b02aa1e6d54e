"""K-means clustering."""

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding
from islr_py.interface import Assumptions, Views
from islr_py.models.kmeans.fit import KMeans, kmeans
from islr_py.models.kmeans.lessons import cluster_lessons
from islr_py.models.kmeans.report import CHARTS, describe
from islr_py.models.kmeans.summary import fit_text, summarise
from islr_py.models.shared.unsupervised.result import declare_unsupervised, unsupervised_scaling

__all__ = ["kmeans"]


def _scaling(fit: KMeans) -> Finding:
    def rescaled(table: str, *carried: str) -> str:
        starts = {name: value for name in ("nstart", "seed") if (value := getattr(fit, name))}
        return remedies.called("kmeans", table, str(len(fit.size)), *carried, **starts, scale=True)

    return unsupervised_scaling(fit.observations, rescaled)


declare_unsupervised(
    KMeans,
    {kmeans: "K-means clustering"},
    assumptions=Assumptions(own={"scaling": _scaling}),
    views=Views(fit_text, summarise, CHARTS, describe),
    lessons=cluster_lessons,
)
