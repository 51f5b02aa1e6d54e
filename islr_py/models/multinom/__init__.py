"""Multinomial logistic regression."""

from islr_py.assess.checks.finding import Finding
from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.multinom.fit import MultinomFit, multinom
from islr_py.models.multinom.report import chart_makers, coefficient_meaning, describe
from islr_py.models.multinom.saving import SAVING
from islr_py.models.multinom.summary import fit_text
from islr_py.results.document import Prose
from islr_py.results.wording import say


def separation_finding(fit: MultinomFit) -> Finding:
    """Separation of only some rows is a caution."""
    doubt = fit._doubt
    if doubt is None or not doubt.is_separation:
        return Finding("ok", say("checks.separation.none"))
    return Finding("caution" if doubt.is_partial else "problem", Prose(doubt.cause), "anova(fit)")


declare(
    MultinomFit,
    {multinom: "multinomial logistic regression"},
    area="Classification",
    responses=CLASSES,
    r_package="nnet",
    assumptions=Assumptions(["collinearity"], NO_RESIDUALS, own={"separation": separation_finding}),
    capabilities=["coefficients", "likelihood"],
    views=Views(fit_text, charts=chart_makers, report=describe),
    coefficient_meaning=coefficient_meaning,
    saving=SAVING,
)
