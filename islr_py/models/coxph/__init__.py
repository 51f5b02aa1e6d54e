"""Cox's proportional hazards regression."""

from islr_py.inference.diagnostic_plots import coefficient_intervals
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.coxph.fit import CoxFit, coxph
from islr_py.models.coxph.report import describe
from islr_py.models.coxph.summary import CoxSummary, fit_text

declare(
    CoxFit,
    {coxph: "Cox proportional hazards regression"},
    area="Survival",
    responses=["survival"],
    assumptions=Assumptions(["collinearity"], "A censored time has no ordinary residual."),
    capabilities=["coefficients", "likelihood"],
    r_package="survival",
    views=Views(fit_text, CoxSummary, {"coefficients": coefficient_intervals}, describe),
)
