"""Best subset and stepwise selection among columns."""

from islr_py.assess.checks.stand_ins import unshrunk_regression
from islr_py.assess.checks.topics import REGRESSION_CHECKS
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.regsubsets import report, summary
from islr_py.models.regsubsets.fit import SubsetFit, regsubsets
from islr_py.models.regsubsets.saving import SAVING

declare(
    SubsetFit,
    {regsubsets: "best subset and stepwise selection"},
    area="Selection",
    responses=["numeric"],
    r_code=summary.r_code,
    assumptions=Assumptions(
        REGRESSION_CHECKS,
        stand_in=unshrunk_regression,
        columns_used=lambda fit: fit.found.coefficients[fit.id - 1] != 0,
        by_column=["force_in", "force_out"],
    ),
    views=Views(summary.fit_text, summary.summarise, report.CHARTS, report.describe),
    lessons=report.subset_lesson,
    saving=SAVING,
)
