"""Ridge regression, the lasso and the elastic net."""

from islr_py.assess.checks.topics import NO_ERRORS, SHRUNK_CHECKS
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.glmnet import report, summary
from islr_py.models.glmnet.checks import separation, unshrunk
from islr_py.models.glmnet.cv_fit import cv_glmnet
from islr_py.models.glmnet.fit import PathFit
from islr_py.models.glmnet.lessons import penalty_lesson
from islr_py.models.glmnet.r_code import r_code
from islr_py.models.glmnet.ridge_and_lasso import glmnet, lasso, ridge

__all__ = ["cv_glmnet", "glmnet", "lasso", "ridge"]


declare(
    PathFit,
    {
        glmnet: "the elastic net",
        ridge: "ridge regression",
        lasso: "the lasso",
        cv_glmnet: "the lasso, ridge or elastic net, with a cross-validated penalty",
    },
    area="Selection",
    responses=["numeric", "trials", "binary"],
    r_code=r_code,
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
    lessons=penalty_lesson,
)
