"""Gradient boosting."""

from typing import Any

from islr_py.assess.checks.topics import FLEXIBLE
from islr_py.interface import NUMBERS_OR_CLASSES, Assumptions, Views, declare
from islr_py.models.gbm.fit import GbmFit, gbm
from islr_py.models.gbm.report import CHARTS, describe
from islr_py.models.gbm.summary import fit_text, r_code

__all__ = ["gbm"]


def _fewer_trees(fit: GbmFit) -> list[dict[str, Any]]:
    return [{"n_trees": max(fit.n_trees // factor, 1)} for factor in (4, 16)]


declare(
    GbmFit,
    {gbm: "boosted trees"},
    area="Trees and SVMs",
    responses=NUMBERS_OR_CLASSES,
    r_code=r_code,
    assumptions=Assumptions(["overfitting"], FLEXIBLE, simpler=_fewer_trees, is_regularised=True),
    views=Views(fit_text, charts=CHARTS, report=describe),
)
