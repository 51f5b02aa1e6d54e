"""Hierarchical clustering."""

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.core.summaries import TextSummary
from islr_py.interface import Assumptions, Views
from islr_py.models.hclust.fit import Hierarchy, hclust
from islr_py.models.hclust.report import CHARTS, describe
from islr_py.models.hclust.saving import SAVING
from islr_py.models.shared.unsupervised.result import declare_unsupervised, unsupervised_scaling
from islr_py.results.printing import frame_text
from islr_py.results.wording import say

_MERGES_IN_A_SUMMARY = 10


def fit_text(fit: Hierarchy) -> str:
    """What R prints."""
    distance = f"Distance         : {fit.dist_method} \n" if fit.dist_method else ""
    return (
        f"\nCall:\n{fit.r_call}\n\nCluster method   : {fit.method} \n{distance}"
        f"Number of objects: {fit.nobs()} \n"
    )


def summarise(fit: Hierarchy) -> TextSummary:
    """The method, and the last few merges."""
    last = fit.tidy().tail(_MERGES_IN_A_SUMMARY)[["clusters", "height", "size"]]
    table = frame_text(last, 4, row_names=False)
    return TextSummary(f"{fit}\nLast merges, and the clusters left:\n{table}", fit.notes)


def _scaling(fit: Hierarchy) -> Finding:
    def rescaled(table: str, *carried: str) -> str:
        method = remedies.literal(fit.dist_method)
        distances = remedies.called("dist", table, method, *carried, scale=True)
        return remedies.called("hclust", distances, remedies.literal(fit.method))

    if fit.observations is not None and fit.dist_method in ("binary", "canberra"):
        return not_assessed(say("checks.scaling.unit_free", method=fit.dist_method))
    return unsupervised_scaling(fit.observations, rescaled)


declare_unsupervised(
    Hierarchy,
    {hclust: "hierarchical clustering"},
    assumptions=Assumptions(own={"scaling": _scaling}),
    views=Views(fit_text, summarise, CHARTS, describe),
    saving=SAVING,
)
