"""Generalised linear models."""

from dataclasses import replace

from islr_py.assess.checks.stand_ins import own_regression
from islr_py.assess.checks.topics import REGRESSION_CHECKS
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.glm.fit import GlmFit, glm
from islr_py.models.glm.report import GlmReport, makers_for
from islr_py.models.glm.saving import SAVING
from islr_py.models.glm.summary import fit_text, r_code

FAMILY_ASSUMPTIONS = Assumptions(
    (*REGRESSION_CHECKS, "separation", "overdispersion"), stand_in=own_regression
)

declare(
    GlmFit,
    {glm: "logistic, Poisson and other generalised linear models"},
    area="Regression",
    responses=["numeric", "trials", "binary"],
    r_code=r_code,
    assumptions=replace(FAMILY_ASSUMPTIONS, by_column=["start"]),
    capabilities=["coefficients", "likelihood", "least_squares", "family"],
    views=Views(fit_text, charts=makers_for, report=lambda fit: GlmReport(fit).description()),
    saving=SAVING,
)
