"""Principal components."""

from functools import partial

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding
from islr_py.interface import Assumptions, Views
from islr_py.models.prcomp.completion import complete_matrix
from islr_py.models.prcomp.fit import PrincipalComponents, prcomp
from islr_py.models.prcomp.lessons import component_lessons
from islr_py.models.prcomp.report import CHARTS, describe
from islr_py.models.prcomp.summary import fit_text
from islr_py.models.shared.unsupervised.result import declare_unsupervised, unsupervised_scaling

__all__ = ["complete_matrix", "prcomp"]


def _scaling(fit: PrincipalComponents) -> Finding:
    centring = {} if fit.observations.center is not None else {"center": False}
    rescaled = partial(remedies.called, "prcomp", **centring, scale=True)
    return unsupervised_scaling(fit.observations, rescaled)


declare_unsupervised(
    PrincipalComponents,
    {prcomp: "principal components"},
    assumptions=Assumptions(own={"scaling": _scaling}),
    views=Views(fit_text, charts=CHARTS, report=describe),
    lessons=component_lessons,
)
