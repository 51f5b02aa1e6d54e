"""Analysis of variance."""

from dataclasses import replace
from functools import partial

from islr_py.assess.teaching.anova_tables import anova_lessons
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.aov import checks, report, saving
from islr_py.models.aov.fit import AovFit, aov
from islr_py.models.aov.multistratum import MultistratumFit
from islr_py.models.aov.summary import MultistratumSummary, fit_text, multistratum_text
from islr_py.models.lm.fit import LinearFit
from islr_py.results.wording import say

declare(
    MultistratumFit,
    {aov: "analysis of variance"},
    responses=["numeric"],
    r_code=lambda fit: replace(fit.call, formula=fit._formula_in_r).r(package="stats"),
    coefficient_meaning=report.coefficient_meaning,
    assumptions=Assumptions(["collinearity"], partial(say, "aov.skipped"), own=checks.CHECKS),
    capabilities=["coefficients"],
    lessons=lambda fit: anova_lessons(fit.anova()),
    views=Views(multistratum_text, MultistratumSummary, report.CHARTS, report.describe),
)
# Declared last, this is the one that the list of models has.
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
    saving=saving.SAVING,
)
