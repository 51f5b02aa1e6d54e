"""Linear mixed models."""

from islr_py.interface import declare
from islr_py.models.lmer.fit import LmerFit, lmer
from islr_py.models.lmer.saving import SAVING
from islr_py.models.shared.mixed.checks.diagnosis import mixed_assumptions
from islr_py.models.shared.mixed.lessons import mixed_lessons
from islr_py.models.shared.mixed.report import coefficient_meaning
from islr_py.models.shared.mixed.views import VIEWS

declare(
    LmerFit,
    {lmer: "linear mixed model"},
    area="Regression",
    responses=["numeric"],
    assumptions=mixed_assumptions(),
    capabilities=["coefficients", "likelihood", "mixed"],
    r_package="lmerTest",
    coefficient_meaning=coefficient_meaning,
    lessons=mixed_lessons,
    views=VIEWS,
    saving=SAVING,
)
