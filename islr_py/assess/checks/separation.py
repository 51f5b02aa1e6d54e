"""Outcomes that the predictors determine exactly, so that some estimates do not exist."""

from functools import partial

import numpy as np

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, named
from islr_py.core.fit import Fit
from islr_py.errors import count
from islr_py.inference.capabilities import has_family
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.separation import separating_terms
from islr_py.numerics.families import Binomial
from islr_py.results.document import Grade, Prose

_FEWEST_ROWS = 12
_BEYOND_CHANCE = 0.001
_FINITE = "Every coefficient has a finite estimate"


def separation(fit: Fit) -> Finding:
    """A rare level whose few rows happen to agree is a caution; anything more is a problem."""
    if not has_family(fit):
        return _from_notes(fit)
    found, remedy, chart = fit.separation, _remedy(fit), partial(charts.separation, fit)
    if found is None:
        text = Prose(f"{_FINITE}: none of the {count(fit.nobs(), 'row')} is predicted perfectly.")
        return Finding("ok", text, remedy, chart if fit.classes else None)
    n_rows, sides = int(found.rows.sum()), fit.family.sides(fit.outcome.y)
    terms = separating_terms(fit.frame, fit.solution.kept, found, sides)
    is_extensive = n_rows >= _FEWEST_ROWS and _chance(fit, found.rows) < _BEYOND_CHANCE
    is_problem = is_extensive or 2 * n_rows > fit.nobs()
    text = Prose(
        named(terms),
        f" predict{'s' * (len(terms) == 1)} the response perfectly in {n_rows:,} of "
        f"{count(fit.nobs(), 'row')}, which leaves "
        f"{count(int(found.undetermined.sum()), 'coefficient')} without a finite estimate.",
        "" if is_problem else " So few rows could agree by chance.",
    )
    return Finding("problem" if is_problem else "caution", text, remedy, chart)


def _chance(fit: GeneralisedModel, rows: np.ndarray) -> float:
    """The probability of these rows' responses at the overall rate."""
    y, weights, rate = fit.outcome.y[rows], fit.outcome.weights[rows], fit.problem.average
    if isinstance(fit.family, Binomial):
        sizes = np.ones(len(y)) if fit.classes else weights
        return float(np.exp(sizes @ np.log(np.where(y > 0, rate, 1 - rate))))
    return float(np.exp(-rate * len(y)))


def _remedy(fit: GeneralisedModel) -> str:
    """A light ridge penalty where one can be fitted; otherwise likelihood ratio tests."""
    family = fit.family
    is_logistic = fit.classes is not None and family.link.name == "logit"
    is_poisson = (family.name, family.link.name) == ("poisson", "log")
    has_slopes = fit.design.terms.intercept and fit.solution.rank > 1
    if not (not fit.has_curves and has_slopes and (is_logistic or is_poisson)):
        return "anova(fit)"
    penalty = float(f"{1 / fit.nobs():.1g}")
    name = "binomial" if is_logistic else "poisson"
    return remedies.as_model(fit, "ridge", ("weights", "offset"), family=name, lambda_=penalty)


def _from_notes(fit: Fit) -> Finding:
    """A multinomial fit has looked for separation already. A penalty rules out its harm."""
    if "lambda_" in fit.call.options:
        return Finding("ok", Prose(f"{_FINITE}, because of the penalty."), "coef(fit)")
    note = next((note for note in fit.notes if "separation" in note), None)
    if note is None:
        text = Prose(f"{_FINITE}: no class is ruled out in any of {count(fit.nobs(), 'row')}.")
        return Finding("ok", text, "anova(fit)")
    verdict: Grade = "caution" if note.startswith("Quasi") else "problem"
    return Finding(verdict, Prose(note.partition(". Some coefficients")[0] + "."), "anova(fit)")
