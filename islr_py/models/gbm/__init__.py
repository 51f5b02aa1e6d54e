"""Gradient boosting."""

from typing import Any

from islr_py.assess.checks.topics import FLEXIBLE
from islr_py.core.summaries import with_missingness
from islr_py.interface import NUMBERS_OR_CLASSES, Assumptions, Views, declare
from islr_py.models.gbm.fit import GbmFit, gbm
from islr_py.models.gbm.report import CHARTS, describe
from islr_py.models.gbm.saving import SAVING
from islr_py.results.code import Code, RCall, r_value


def _fewer_trees(fit: GbmFit) -> list[dict[str, Any]]:
    return [{"n_trees": max(fit.n_trees // factor, 1)} for factor in (4, 16)]


def fit_text(fit: GbmFit) -> str:
    """What R's gbm prints: the call, the loss and the numbers of trees and predictors."""
    influence = fit._leading_measure()
    best = f"The best cross-validation iteration was {fit.best_n_trees}.\n"
    text = (
        f"{fit.r_call}\n"
        f"A gradient boosted model with {fit.distribution} loss function.\n"
        f"{fit.n_trees} iterations were performed.\n{best if fit.best_n_trees else ''}"
        f"There were {len(influence)} predictors of which {(influence > 0).sum()} had "
        "non-zero influence."
    )
    return with_missingness(text, fit)


def r_code(fit: GbmFit) -> RCall:
    """R's function needs two classes as 0 and 1."""
    call, classes = fit.call, fit.classes or ()
    if fit.distribution == "bernoulli" and fit.response.class_labels != ["0", "1"]:
        test = "" if classes[1] is True else f" == {r_value(classes[1], 'level')}"
        call = fit._call_with(f"as.numeric({fit.design.response}{test})")
    return call.r(package="gbm").with_arguments(data=Code(fit._rows_in_r)).without("subset")


declare(
    GbmFit,
    {gbm: "boosted trees"},
    area="Trees and SVMs",
    responses=NUMBERS_OR_CLASSES,
    r_code=r_code,
    assumptions=Assumptions(["overfitting"], FLEXIBLE, simpler=_fewer_trees, is_regularised=True),
    views=Views(fit_text, charts=CHARTS, report=describe),
    saving=SAVING,
)
