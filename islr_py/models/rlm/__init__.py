"""Robust regression."""

from functools import partial

from islr_py.interface import Assumptions, Views, declare
from islr_py.models.rlm import report
from islr_py.models.rlm.fit import RlmFit, rlm
from islr_py.models.rlm.saving import SAVING
from islr_py.models.rlm.summary import fit_text, r_call
from islr_py.results.wording import say

__all__ = ["rlm"]

declare(
    RlmFit,
    {rlm: "robust regression"},
    area="Regression",
    responses=["numeric"],
    assumptions=Assumptions(
        ["nonlinearity", "correlated_errors", "collinearity"],
        partial(say, "rlm.unchecked"),
        own={"weighted_down": report.weighted_down},
    ),
    capabilities=["coefficients"],
    r_code=r_call,
    views=Views(fit_text, charts=report.CHARTS, report=report.describe),
    lessons=report.weight_lesson,
    coefficient_meaning=report.coefficient_meaning,
    saving=SAVING,
)
