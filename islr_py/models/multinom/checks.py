"""The verdict on separation, which the fit has looked for already."""

from islr_py.assess.checks.finding import Finding
from islr_py.models.multinom.fit import MultinomFit
from islr_py.results.document import Prose
from islr_py.results.wording import say


def separation_finding(fit: MultinomFit) -> Finding:
    """Separation of only some rows is a caution."""
    doubt = fit._doubt
    if doubt is None or not doubt.is_separation:
        return Finding("ok", say("checks.separation.no_class", n=fit.nobs()), "anova(fit)")
    return Finding("caution" if doubt.is_partial else "problem", Prose(doubt.cause), "anova(fit)")
