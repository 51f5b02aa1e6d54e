"""Quadratic discriminant analysis."""

from islr_py.assess.checks.remedies import equal_priors
from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.qda.fit import QdaFit, qda
from islr_py.models.qda.report import describe
from islr_py.models.shared.classifier_charts import (
    posterior_lesson,
    prediction_makers,
    prior_lesson,
)
from islr_py.models.shared.discriminant.fit import groups_text, r_code

__all__ = ["qda"]


declare(
    QdaFit,
    {qda: "quadratic discriminant analysis"},
    area="Classification",
    takes_weights=False,
    responses=CLASSES,
    r_code=r_code,
    assumptions=Assumptions(["collinearity"], NO_RESIDUALS, balanced=equal_priors),
    views=Views(groups_text, charts=prediction_makers, report=describe),
    lessons=prior_lesson,
    row_lessons=posterior_lesson,
)
