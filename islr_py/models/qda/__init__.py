"""Quadratic discriminant analysis."""

from islr_py.assess.checks.remedies import equal_priors
from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.qda.fit import QdaFit, qda
from islr_py.models.qda.report import describe
from islr_py.models.qda.saving import SAVING
from islr_py.models.shared import classifier_charts
from islr_py.models.shared.discriminant.fit import groups_text, r_code

declare(
    QdaFit,
    {qda: "quadratic discriminant analysis"},
    area="Classification",
    takes_weights=False,
    responses=CLASSES,
    r_code=r_code,
    assumptions=Assumptions(["collinearity"], NO_RESIDUALS, balanced=equal_priors),
    views=Views(groups_text, charts=classifier_charts.prediction_makers, report=describe),
    lessons=classifier_charts.prior_lesson,
    row_lessons=classifier_charts.posterior_lesson,
    saving=SAVING,
)
