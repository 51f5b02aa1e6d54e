"""Generalised linear mixed models."""

from functools import partial

from islr_py.interface import declare
from islr_py.models.glm.summary import r_code
from islr_py.models.glmer.checks import separation
from islr_py.models.glmer.fit import GlmerFit, glmer
from islr_py.models.glmer.saving import SAVING
from islr_py.models.shared.mixed.checks.diagnosis import mixed_assumptions
from islr_py.models.shared.mixed.lessons import mixed_lessons
from islr_py.models.shared.mixed.report import coefficient_meaning
from islr_py.models.shared.mixed.views import VIEWS

declare(
    GlmerFit,
    {glmer: "logistic or Poisson mixed model"},
    area="Regression",
    responses=["numeric", "trials", "binary"],
    assumptions=mixed_assumptions(separation=separation),
    capabilities=["coefficients", "likelihood", "mixed"],
    r_code=partial(r_code, package="lme4"),
    coefficient_meaning=coefficient_meaning,
    lessons=mixed_lessons,
    views=VIEWS,
    saving=SAVING,
)
