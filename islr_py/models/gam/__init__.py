"""Generalised additive models."""

from islr_py.assess.checks.stand_ins import own_regression
from islr_py.assess.checks.topics import REGRESSION_CHECKS
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.gam.charts import chart_makers
from islr_py.models.gam.fit import GamFit
from islr_py.models.gam.fitting import gam
from islr_py.models.gam.lessons import curves_lesson
from islr_py.models.gam.r_code import r_code
from islr_py.models.gam.report import GamReport
from islr_py.models.gam.summary import fit_text

__all__ = ["gam"]


declare(
    GamFit,
    {gam: "a generalised additive model"},
    area="Smoothers",
    responses=["numeric", "trials", "binary"],
    r_code=r_code,
    assumptions=Assumptions(
        (*REGRESSION_CHECKS, "separation", "overdispersion"), stand_in=own_regression
    ),
    capabilities=["coefficients", "likelihood", "least_squares", "family"],
    views=Views(fit_text, charts=chart_makers, report=lambda fit: GamReport(fit).description()),
    lessons=curves_lesson,
)
