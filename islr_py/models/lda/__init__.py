"""Linear discriminant analysis."""

import pandas as pd

from islr_py.assess.checks.remedies import equal_priors
from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.lda.checks import equal_covariance
from islr_py.models.lda.fit import LdaFit, lda
from islr_py.models.lda.lessons import discriminant_lessons
from islr_py.models.lda.report import chart_makers, describe
from islr_py.models.lda.saving import SAVING
from islr_py.models.shared.classifier_charts import posterior_lesson
from islr_py.models.shared.discriminant.fit import groups_text, r_code
from islr_py.numerics.rounding import round_decimals
from islr_py.results.printing import matrix_text, vector_text


def fit_text(fit: LdaFit) -> str:
    """What MASS prints."""
    parts = [groups_text(fit), f"Coefficients of linear discriminants:\n{matrix_text(fit.scaling)}"]
    if len(trace := fit.proportion_of_trace) > 1:
        rounded = pd.Series(round_decimals(trace, 4), trace.index)
        parts.append(f"Proportion of trace:\n{vector_text(rounded)}")
    return "\n\n".join(parts)


declare(
    LdaFit,
    {lda: "linear discriminant analysis"},
    area="Classification",
    takes_weights=False,
    responses=CLASSES,
    r_code=r_code,
    assumptions=Assumptions(
        ["collinearity"],
        NO_RESIDUALS,
        balanced=equal_priors,
        own={"equal_covariance": equal_covariance},
    ),
    views=Views(fit_text, charts=chart_makers, report=describe),
    lessons=discriminant_lessons,
    row_lessons=posterior_lesson,
    saving=SAVING,
)
