"""Random terms that the model lacks: a slope that varies between groups, or other groups.

Each candidate is screened by its variance's score, against responses drawn from the fit. The
clearest are then fitted, and judged by their likelihood ratio and by what they do to the errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import (
    CorrectedErrors,
    Finding,
    RemedyKind,
    Sizes,
    at_most_caution,
    not_assessed,
    predictors_in,
    severity,
)
from islr_py.assess.checks.label_columns import groupings
from islr_py.data.vectors import Factor, Numeric
from islr_py.formula.syntax import quote_name
from islr_py.inference.random_terms import RandomTerm, random_terms
from islr_py.models.shared.mixed.checks.linearised import Linearised, refitted
from islr_py.models.shared.mixed.checks.mean_form import STRICTER
from islr_py.models.shared.mixed.fit import MixedFit
from islr_py.models.shared.mixed.notes import formula_with
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.group_codes import are_same_groups
from islr_py.results.document import Grade
from islr_py.results.wording import say

# The factor by which the term would raise some standard error.
_WIDENINGS = Sizes(1.1, 1.2)
_SCREEN, _MOST_FITTED, _MOST_SCREENED = 0.1, 2, 60


@dataclass(frozen=True, eq=False)
class _Candidate:
    """An effect of ``column`` for each of the ``codes``, which ``formula`` adds to the fit."""

    group: str
    slope: str | None
    codes: Ints
    column: Floats
    formula: str
    is_sure: bool = True


class _Evidence(NamedTuple):
    """The ``covariance`` that the fixed effects would have. Without a refit it is approximate."""

    candidate: _Candidate
    p: float
    covariance: Floats
    is_fitted: bool = False


def random_slopes(linear: Linearised) -> tuple[Finding, str | None]:
    """The finding, and the formula that would mend it."""
    if not (candidates := list(_slopes(linear))):
        return not_assessed(say("mixed.random_slopes.none")), None
    return _judged(linear, candidates, "random_slopes")


def other_groups(linear: Linearised) -> tuple[Finding, str | None]:
    """The same, for a column of the data that marks groups which the model does not have."""
    fit, candidates = linear.fit, []
    for found in groupings(fit, linear.regression):
        codes = np.zeros(len(fit.frame), np.intp)
        codes[linear.regression.rows] = found.codes
        is_whole = not fit.inputs.data[found.name].take(fit.frame.positions).hasnans
        if is_whole and found.name not in fit.design.predictors and _is_new(fit, codes):
            formula, is_sure = f". ~ . + (1 | {quote_name(found.name)})", found.numbers is None
            ones = np.ones(len(codes))
            candidates.append(
                _Candidate(found.name, None, codes, ones, formula, is_sure and found.is_label)
            )
    return _judged(linear, candidates, "other_groups")


def _is_new(fit: MixedFit, codes: Ints) -> bool:
    """Whether no random intercept divides the rows in this way."""
    own = (
        term.groups(fit.frame) for term in random_terms(fit.design.terms) if term.effects.intercept
    )
    return not any(are_same_groups(codes, groups.codes) for groups in own)


def _slopes(linear: Linearised) -> Iterator[_Candidate]:
    """For each predictor that varies within a factor's groups, and has no random effect there."""
    fit, frame, weights = linear.fit, linear.fit.frame, linear.weights
    terms = random_terms(fit.design.terms)
    for group, term in {term.group: term for term in terms[::-1]}.items():
        codes, own = term.groups(frame).codes, [t for t in terms if t.group == group]
        nodes = (node for t in own for node in t.effects.variables.values())
        taken, totals = {*fit.design.sources_of(*nodes)}, np.bincount(codes, weights)
        for label in dict.fromkeys(label for each in fit.design.terms.terms for label in each):
            names, variable = predictors_in(fit, [label]), frame.variables[label]
            if len(names) != 1 or names[0] in taken:
                continue
            taken.add(names[0])
            if isinstance(variable, Numeric) and variable.values.ndim > 1:
                label, variable = quote_name(names[0]), frame.sources[names[0]]
            if isinstance(variable, Factor) and len(variable.levels) > 2:
                cells = np.unique(
                    codes * len(variable.levels) + variable.codes, return_inverse=True
                )
                if len(cells[0]) < len(frame) / 1.5 and _is_new(fit, cells[1]):
                    formula = f". ~ . + (1 | {group}:{label})"
                    yield _Candidate(group, names[0], cells[1], np.ones(len(frame)), formula)
                continue
            x = variable.codes if isinstance(variable, Factor) else variable.values
            if x.ndim == 1 and len(frame) > (len(own) + 1) * len(totals):
                within = x - (np.bincount(codes, weights * x) / np.maximum(totals, 1e-300))[codes]
                if within.std() > 1e-8 * x.std():
                    formula = _with_slope(fit, terms.index(term), term, label)
                    yield _Candidate(group, names[0], codes, within, formula)


def _with_slope(fit: MixedFit, position: int, term: RandomTerm, label: str) -> str:
    left = [*["0"] * (not term.effects.intercept), *term.effects.labels, label]
    return formula_with(fit.design.terms, {position: [f"({' + '.join(left)} | {term.group})"]})


def _judged(
    linear: Linearised, candidates: Sequence[_Candidate], topic: str
) -> tuple[Finding, str | None]:
    fit, own = linear.fit, linear.fit.estimates
    screened = [_screened(linear, each) for each in candidates[:_MOST_SCREENED]]
    suspects = sorted((each for each in screened if each.p < _SCREEN), key=lambda each: each.p)
    if fit.is_quick:
        suspects = [_fitted(fit, each) for each in suspects[:_MOST_FITTED]]
    # The intercept's error matters only where there is nothing else.
    counted = own.kept[(fit.design.assign[own.kept] >= 0) | (fit.design.width == 1)]
    before = own.standard_errors[counted]

    def scaled(covariance: Floats) -> Floats:
        return covariance[np.ix_(counted, counted)] / np.outer(before, before)

    def widening(each: _Evidence) -> float:
        """Of any comparison: beside an interaction, a main effect is no one coefficient."""
        ratios = np.linalg.pinv(scaled(own.covariance)) @ scaled(each.covariance)
        return float(np.sqrt(np.linalg.eigvals(np.nan_to_num(ratios)).real.max(initial=0)))

    def grade(each: _Evidence) -> Grade:
        verdict = _WIDENINGS.grade(STRICTER * len(screened) * each.p, widening(each))
        return verdict if each.candidate.is_sure else at_most_caution(verdict)

    worst = max(suspects, key=lambda each: (severity(grade(each)), -each.p), default=None)
    if worst is None or grade(worst) == "ok":
        return Finding("ok", say(f"mixed.{topic}.ok")), None
    candidate, ratios = worst.candidate, np.sqrt(scaled(worst.covariance).diagonal())
    j, most = int(ratios.argmax()), widening(worst)
    name = fit.design.columns[counted[j]] if ratios[j] - 1 > (most - 1) / 2 else None
    figures = {"name": name, "before": before[j], "after": before[j] * ratios[j], "most": most}
    change = say("mixed.widening", is_fitted=worst.is_fitted, **figures)
    text = say(
        f"mixed.{topic}.finding", group=candidate.group, slope=candidate.slope, change=change
    )
    remedy, errors = remedies.updated(candidate.formula), CorrectedErrors()
    found = Finding(grade(worst), text, remedy, kind=RemedyKind.MODEL, errors=errors)
    return found, candidate.formula


def _screened(linear: Linearised, candidate: _Candidate) -> _Evidence:
    """T = Σ s², with s a group's Σ z w e, as a scaled χ²; and the variance that it implies."""
    fit, codes, pull = linear.fit, candidate.codes, candidate.column * linear.weights

    def sums(rows: Floats) -> Floats:
        each = [np.bincount(codes, pull * row) for row in rows]
        return np.reshape(each, (len(rows), codes.max() + 1))

    observed, null = np.sum(sums(linear.residuals[None]) ** 2), sums(linear.simulated) ** 2
    totals, covariance = null.sum(axis=1), fit.estimates.covariance.copy()
    if not totals.mean() > 1e-12 * fit.residual_sd**2 * (pull @ candidate.column):
        return _Evidence(candidate, 1.0, covariance)
    df = 2 * totals.mean() ** 2 / totals.var(ddof=1)
    variance = max(observed - totals.mean(), 0) / np.sum((null.mean(0) / fit.residual_sd**2) ** 2)
    moves = fit.solution.inverse_factor @ linear.inverse @ sums(linear.left)
    covariance[np.ix_(fit.solution.kept, fit.solution.kept)] += variance * moves @ moves.T
    p = float(chi_squared_upper(df * observed / totals.mean(), df))
    return _Evidence(candidate, p, covariance)


def _fitted(fit: MixedFit, screened: _Evidence) -> _Evidence:
    """A variance cannot be negative, so the ratio is an even mixture of two χ² (Stram and Lee)."""
    larger = refitted(fit, screened.candidate.formula)
    if larger is None or larger.design.columns != fit.design.columns or larger.nobs() < fit.nobs():
        return screened._replace(p=1.0)
    gain, df = max(fit.criterion - larger.criterion, 0), larger.log_lik().df - fit.log_lik().df
    p = (chi_squared_upper(gain, df) + (chi_squared_upper(gain, df - 1) if df > 1 else 0)) / 2
    return _Evidence(screened.candidate, float(p), larger.estimates.covariance, True)
