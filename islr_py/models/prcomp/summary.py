"""How principal components print."""

from islr_py.models.prcomp.fit import PrincipalComponents
from islr_py.models.shared.unsupervised.result import corner_text
from islr_py.results.printing import unnamed_vector_text
from islr_py.results.tables import MOST_PRINTED_CELLS


def fit_text(fit: PrincipalComponents, most_cells: int = MOST_PRINTED_CELLS) -> str:
    """What R prints."""
    return (
        f"Standard deviations (1, .., p={len(fit.sdev)}):\n{unnamed_vector_text(fit.sdev)}\n\n"
        f"Rotation (n x k) = ({len(fit.rotation)} x {fit.rank}):\n"
        f"{corner_text(fit.rotation, most_cells)}"
    )
