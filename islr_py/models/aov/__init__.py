"""Analysis of variance."""

from dataclasses import replace

from islr_py.assess.teaching.anova_tables import anova_lessons
from islr_py.interface import declare
from islr_py.models.aov.fit import AovFit, aov
from islr_py.models.aov.summary import fit_text
from islr_py.models.lm.fit import LinearFit

assert LinearFit.info is not None
declare(
    AovFit,
    {aov: "analysis of variance"},
    area="Regression",
    responses=["numeric"],
    r_package="stats",
    assumptions=LinearFit.info.assumptions,
    capabilities=LinearFit.info.capabilities,
    lessons=lambda fit: anova_lessons(fit.summary().table),
    views=replace(LinearFit.views, text=fit_text),
)
