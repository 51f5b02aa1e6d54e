"""Cox's proportional hazards regression."""

from islr_py.interface import Assumptions, Views, declare
from islr_py.models.coxph import lessons, report
from islr_py.models.coxph.checks import sample, verdicts
from islr_py.models.coxph.fit import CoxFit, coxph
from islr_py.models.coxph.saving import SAVING
from islr_py.models.coxph.summary import CoxSummary, fit_text

declare(
    CoxFit,
    {coxph: "Cox proportional hazards regression"},
    area="Survival",
    responses=["survival"],
    assumptions=Assumptions(
        ["collinearity"],
        "A censored time has no ordinary residual.",
        own={
            "nonlinearity": verdicts.nonlinearity,
            "influence": verdicts.influence,
            "proportional_hazards": verdicts.proportional_hazards,
            "infinite_estimates": sample.infinite_estimates,
            "events_per_coefficient": sample.events_per_coefficient,
            "grouped_rows": sample.grouped_rows,
        },
    ),
    capabilities=["coefficients", "likelihood"],
    r_package="survival",
    saving=SAVING,
    views=Views(fit_text, CoxSummary, report.CHARTS, report.describe),
    lessons=lessons.cox_lessons,
    coefficient_meaning=lessons.coefficient_meaning,
)
