"""Principal components regression and partial least squares."""

from islr_py.assess.checks.stand_ins import unshrunk_regression
from islr_py.assess.checks.topics import NO_ERRORS, SHRUNK_CHECKS
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.pcr.fit import ComponentFit
from islr_py.models.pcr.pcr_and_plsr import pcr, plsr

__all__ = ["pcr", "plsr"]


declare(
    ComponentFit,
    {pcr: "principal components regression", plsr: "partial least squares"},
    responses=["numeric"],
    assumptions=Assumptions(
        [*SHRUNK_CHECKS, "scaling"], NO_ERRORS, unshrunk_regression, is_regularised=True
    ),
    views=Views(charts=lambda fit: fit._own_charts()),
)
