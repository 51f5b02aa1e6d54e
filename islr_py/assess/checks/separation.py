"""Outcomes that the predictors determine exactly, so that some estimates do not exist."""

from functools import partial

import numpy as np

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, named, not_assessed
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_family
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.separation import separating_terms
from islr_py.numerics.families import Binomial
from islr_py.results.wording import say

_FEWEST_ROWS = 12
_BEYOND_CHANCE = 0.001


def separation(fit: Fit) -> Finding:
    """A rare level whose few rows happen to agree is a caution; anything more is a problem."""
    if not has_family(fit):
        return not_assessed(say("checks.skipped.no_family"))
    found, remedy, chart = fit.separation, _remedy(fit), partial(charts.separation, fit)
    if found is None:
        text = say("checks.separation.none", n=fit.nobs())
        return Finding("ok", text, remedy, chart if fit.response.kind == "binary" else None)
    n_rows, sides = int(found.rows.sum()), fit.family.sides(fit.outcome.y)
    terms = separating_terms(fit.frame, fit.solution.kept, found, sides)
    is_extensive = n_rows >= _FEWEST_ROWS and _chance(fit, found.rows) < _BEYOND_CHANCE
    is_problem = is_extensive or 2 * n_rows > fit.nobs()
    text = say(
        "checks.separation.finding",
        terms=named(terms),
        n_terms=len(terms),
        n_separated=n_rows,
        n=fit.nobs(),
        n_undetermined=int(found.undetermined.sum()),
        is_problem=is_problem,
    )
    return Finding("problem" if is_problem else "caution", text, remedy, chart)


def _chance(fit: GeneralisedModel, rows: np.ndarray) -> float:
    """The probability of these rows' responses at the overall rate."""
    y, weights, rate = fit.outcome.y[rows], fit.outcome.weights[rows], fit.problem.average
    if isinstance(fit.family, Binomial):
        sizes = np.ones(len(y)) if fit.response.kind == "binary" else weights
        return float(np.exp(sizes @ np.log(np.where(y > 0, rate, 1 - rate))))
    return float(np.exp(-rate * len(y)))


def _remedy(fit: GeneralisedModel) -> str:
    """A light ridge penalty where one can be fitted; otherwise likelihood ratio tests."""
    family = fit.family
    is_logistic = fit.response.kind == "binary" and family.link.name == "logit"
    is_poisson = (family.name, family.link.name) == ("poisson", "log")
    has_slopes = fit.design.terms.intercept and fit.solution.rank > 1
    if not (not fit.has_curves and has_slopes and (is_logistic or is_poisson)):
        return "anova(fit)"
    penalty = float(f"{1 / fit.nobs():.1g}")
    name = "binomial" if is_logistic else "poisson"
    return remedies.as_model(fit, "ridge", ("weights", "offset"), family=name, lambda_=penalty)
