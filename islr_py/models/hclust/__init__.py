"""Hierarchical clustering."""

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.interface import Assumptions, Views
from islr_py.models.hclust.fit import Hierarchy, hclust
from islr_py.models.hclust.report import CHARTS, describe
from islr_py.models.hclust.summary import fit_text, summarise
from islr_py.models.shared.unsupervised.result import declare_unsupervised, unsupervised_scaling
from islr_py.results.wording import say

__all__ = ["hclust"]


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
)
