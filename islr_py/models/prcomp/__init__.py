"""Principal components."""

from functools import partial

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding
from islr_py.interface import Assumptions, Views
from islr_py.models.prcomp.fit import PrincipalComponents, prcomp
from islr_py.models.prcomp.lessons import component_lessons
from islr_py.models.prcomp.report import CHARTS, describe
from islr_py.models.prcomp.saving import SAVING
from islr_py.models.shared.unsupervised import result as unsupervised
from islr_py.results.printing import unnamed_vector_text
from islr_py.results.tables import MOST_PRINTED_CELLS


def fit_text(fit: PrincipalComponents, most_cells: int = MOST_PRINTED_CELLS) -> str:
    """What R prints."""
    return (
        f"Standard deviations (1, .., p={len(fit.sdev)}):\n{unnamed_vector_text(fit.sdev)}\n\n"
        f"Rotation (n x k) = ({len(fit.rotation)} x {fit.rank}):\n"
        f"{unsupervised.corner_text(fit.rotation, most_cells)}"
    )


def _scaling(fit: PrincipalComponents) -> Finding:
    centring = {} if fit.observations.center is not None else {"center": False}
    rescaled = partial(remedies.called, "prcomp", **centring, scale=True)
    return unsupervised.unsupervised_scaling(fit.observations, rescaled)


unsupervised.declare_unsupervised(
    PrincipalComponents,
    {prcomp: "principal components"},
    assumptions=Assumptions(own={"scaling": _scaling}),
    views=Views(fit_text, charts=CHARTS, report=describe),
    lessons=component_lessons,
    saving=SAVING,
)
