"""Ridge regression, the lasso and the elastic net."""

from islr_py.assess.checks.finding import Finding
from islr_py.assess.checks.stand_ins import unshrunk_regression
from islr_py.assess.checks.topics import NO_ERRORS, SHRUNK_CHECKS
from islr_py.assess.checks.working_regression import Regression
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.glmnet import report, saving, summary
from islr_py.models.glmnet.cross_validation import cv_glmnet
from islr_py.models.glmnet.fit import PathFit, glmnet, lasso, ridge
from islr_py.numerics.families import family_named
from islr_py.results.document import Prose
from islr_py.results.wording import say


def unshrunk(fit: PathFit) -> Regression | Prose:
    """The model of the same family, without the penalty."""
    if fit.penalty.is_cox:
        return say("candidates.penalty.cox_unchecked")
    return unshrunk_regression(fit, family_named(fit.penalty.family))


def separation(fit: PathFit) -> Finding | None:
    """For classes and counts, the penalty rules out its harm."""
    if fit.response.kind != "binary" and fit.penalty.family != "poisson":
        return None
    return Finding("ok", say("checks.separation.penalised"))


declare(
    PathFit,
    {
        glmnet: "the elastic net",
        ridge: "ridge regression",
        lasso: "the lasso",
        cv_glmnet: "the lasso, ridge or elastic net, with a cross-validated penalty",
    },
    area="Selection",
    responses=["numeric", "trials", "binary", "survival"],
    r_code=summary.r_code,
    assumptions=Assumptions(
        [*SHRUNK_CHECKS, "scaling"],
        NO_ERRORS,
        unshrunk,
        is_regularised=True,
        own={"separation": separation},
        scaled_by="standardize",
        by_column=["penalty_factor"],
    ),
    views=Views(summary.fit_text, summary.summarise, report.chart_makers, report.describe),
    lessons=report.penalty_lesson,
    saving=saving.SAVING,
)
