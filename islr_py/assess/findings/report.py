"""The findings' part of a report."""

from islr_py.assess.checks.result import Checks
from islr_py.assess.findings.question import Question
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.predictor_grids import chosen_predictors
from islr_py.results.document import Description


def with_findings(
    description: Description, fit: Fit, checks: Checks, question: Question
) -> Description:
    """A fit's own description, with all that a report says about effects."""
    if not has_coefficients(fit):
        for name in ("focus", "vcov"):
            if getattr(question, name) is not None:
                raise DataError(f"{fit.title} has no coefficients, so it takes no {name}=.")
    elif question.focus is not None:
        chosen_predictors(fit.frame, question.focus)
    return description
