"""Curves and interactions that the fixed terms miss, by score tests that allow for the groups."""

from functools import partial
from typing import NamedTuple

import numpy as np

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.candidate_terms import CONSTANT, TermShape, changed_terms
from islr_py.assess.checks.curvature import CurveSearch, sizes_for
from islr_py.assess.checks.finding import (
    PROBLEM_P,
    SMALL_SAMPLE,
    Doubt,
    Finding,
    RemedyKind,
    not_assessed,
    predictors_in,
)
from islr_py.models.shared.mixed.checks.linearised import Linearised, refitted
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.wording import say

_NEW_DIRECTION = 1e-8
_MOST_CELLS = 30_000_000
_ROWS_PER_COLUMN, _MOST_COLUMNS = 8, 30
# The checks of a mixed model are many, so each has a smaller share of the false alarms.
STRICTER = 2.5


class _Score(NamedTuple):
    """``share`` is of the variation among the groups, if the shape is constant within them."""

    shape: TermShape
    statistic: float
    df: int
    share: float
    p: float


def mean_form(linear: Linearised) -> tuple[Finding, str | None]:
    """The finding, and the change of formula that would mend it."""
    fit, model = linear.fit, linear.regression
    constant = None if fit.design.terms.intercept else _score(linear, CONSTANT)
    if constant and sizes_for(model).grade(STRICTER * constant.p, constant.share) == "problem":
        text, formula = say("checks.nonlinearity.no_intercept"), ". ~ . + 1"
        doubts: dict[str, Doubt] = dict.fromkeys(fit.design.predictors, "intercept")
        remedy = remedies.updated(formula)
        return Finding("problem", text, remedy, kind=RemedyKind.MODEL, doubts=doubts), formula
    search = CurveSearch.of(fit.frame, model, lambda _: False, True)
    shapes = [*search.curves, *search.products][: max(_MOST_CELLS // (4 * len(fit.frame)), 1)]
    scores = [score for shape in shapes if (score := _score(linear, shape))]
    if not scores:
        return not_assessed(say("checks.nonlinearity.untestable")), None
    clearest = min(scores, key=lambda score: (score.p, -score.statistic))
    verdict = sizes_for(model).grade(STRICTER * len(scores) * clearest.p, clearest.share)
    subject = clearest.shape.subject
    chart = partial(charts.curvature, fit, model, subject)
    if verdict == "ok":
        rows = {"n": len(model), "is_few": len(model) < SMALL_SAMPLE, "is_trimmed": False}
        return Finding("ok", say("checks.nonlinearity.ok", share=None, **rows), "", chart), None
    rivals = [score for score in scores if score.shape.subject == subject]
    best = max(rivals, key=lambda score: score.statistic - np.log(len(model)) * score.df)
    change = changed_terms(fit.design.terms, [best.shape])
    change[1].extend([CONSTANT.term] * bool(constant))  # poly() and ns() need an intercept.
    if fit.family.is_discrete and (larger := refitted(fit, remedies.formula_change(*change))):
        # With few events or groups a score overstates the evidence, so the likelihood must agree.
        p = float(chi_squared_upper(max(fit.criterion - larger.criterion, 0), best.df))
        verdict = verdict if len(scores) * p < PROBLEM_P else "caution"
    names = list(dict.fromkeys(predictors_in(fit, subject)))
    text = say("checks.nonlinearity.finding", variables=names if len(names) <= 2 else subject)
    doubt: Doubt = "interaction" if subject[1:] else "curve"
    is_felt = clearest.share >= sizes_for(model).problem / 2
    kind, remedy = (
        RemedyKind.TERMS if is_felt else RemedyKind.OTHER,
        remedies.with_terms(fit, *change),
    )
    found = Finding(verdict, text, remedy, chart, kind=kind, doubts=dict.fromkeys(names, doubt))
    return found, remedies.formula_change(*change)


def _score(linear: Linearised, shape: TermShape) -> _Score | None:
    """U'I⁻¹U / σ², where U = A'We and I = A'W (what the model would leave of A)."""
    fit, model, weights = linear.fit, linear.regression, linear.weights
    columns = shape.columns(np.arange(len(fit.frame))).T
    lengths = np.sqrt(columns**2 @ weights)
    columns = columns[lengths > 0] / lengths[lengths > 0, None]
    if not 0 < len(columns) <= _MOST_COLUMNS + fit.rank or not np.isfinite(columns).all():
        return None
    squares, axes = np.linalg.eigh(linear.residuals_of(columns) * weights @ columns.T)
    is_new, units = squares > _NEW_DIRECTION, model.df
    for part in fit.components:
        codes = fit.term_of(part).groups(fit.frame).codes
        last = np.zeros((len(columns), len(part.levels)))
        last[:, codes] = columns
        if np.array_equal(last[:, codes], columns):
            units = min(units, len(part.levels))
    if not 0 < (df := int(is_new.sum())) <= max(len(model) / _ROWS_PER_COLUMN, 1):
        return None
    scores = (columns @ (weights * linear.residuals)) @ axes[:, is_new]
    dispersion = model.dispersion if fit.family.is_discrete else fit.residual_sd**2
    statistic = float(scores**2 @ (1 / squares[is_new])) / dispersion
    return _Score(shape, statistic, df, statistic / units, float(chi_squared_upper(statistic, df)))
