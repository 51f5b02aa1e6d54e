"""The verdicts on what the rows can bear: their events, finite estimates, and independence."""

from functools import partial

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import (
    CAUTION_P,
    PROBLEM_P,
    CorrectedErrors,
    Finding,
    RemedyKind,
    named,
    not_assessed,
)
from islr_py.assess.checks.grouped_rows import clustered_errors
from islr_py.assess.checks.label_columns import FEWEST_CLUSTERS, groupings
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.formula.syntax import quote_name
from islr_py.models.coxph.checks.diagnosis import USUAL_EVENTS
from islr_py.models.coxph.checks.working import WorkingCox
from islr_py.models.coxph.fit import CoxFit
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

_TOO_FEW_EVENTS = 3
_WIDER, _MUCH_WIDER = 1.1, 1.4


def events_per_coefficient(fit: CoxFit) -> Finding | None:
    """The events, and not the rows, carry the information."""
    if not fit.rank:
        return None
    is_counted = not fit.has_robust_errors
    events = round(fit.likelihood_of(fit.frame).shares.sum()) if is_counted else fit.nevent
    verdict: Grade = "ok" if events >= USUAL_EVENTS * fit.rank else "caution"
    if fit.rank > 2 and events < _TOO_FEW_EVENTS * fit.rank:
        verdict = "problem"
    text = say("coxph.events_per_coefficient.finding", events=events, p=fit.rank)
    return Finding(verdict, text, _ridge(fit) or (_tests(fit) if fit.rank > 1 else ""))


def infinite_estimates(fit: CoxFit) -> Finding | None:
    """A problem if chance would hardly put the events in that order."""
    if not fit.rank:
        return None
    names = [name for name, is_so in zip(fit.estimates.names, fit.unbounded, strict=True) if is_so]
    facts = {"names": named(names) if names else None, "stopped_short": fit.stopped_short}
    text = say("coxph.infinite_estimates.finding", **facts)
    if not names:
        return Finding("problem" if fit.stopped_short else "ok", text, "summary(fit.inputs.data)")
    model, log_lik = WorkingCox.of(fit), fit.solution.log_lik
    rest = WorkingCox(model.likelihood, model.x, [], fit.frame.offset_or_zeros, fit.ties, None)
    gain = 2 * (log_lik - rest.solution.log_lik) / fit.frame.weights_or_ones.mean()
    is_clear = chi_squared_upper(gain, len(names)) < PROBLEM_P
    remedy = _ridge(fit) or _tests(fit)
    return Finding("problem" if is_clear else "caution", text, remedy, kind=RemedyKind.ERRORS)


def _tests(fit: CoxFit) -> str:
    return "summary(fit)" if fit.has_robust_errors else "anova(fit, type=2)"


def _ridge(fit: CoxFit) -> str:
    if fit.rank < 2 or fit.nevent < USUAL_EVENTS or fit.design.terms.groupings:
        return ""
    return remedies.as_model(fit, "cv_glmnet", ["weights"], family="cox", alpha=0, seed=1)


def grouped_rows(fit: CoxFit) -> Finding:
    """The column within whose levels the martingale residuals agree most, or events recur."""
    if "cluster" in fit.design.terms.grouping_kinds:
        return Finding("ok", say("coxph.grouped_rows.clustered"))
    if not fit.rank or fit.stopped_short:
        return not_assessed(say("coxph.untested", has_estimates=False))
    frame, residuals, ones = fit.frame, fit.at_estimates().martingale, np.ones(len(fit.frame))
    arrays = frame.matrix, residuals, ones, ones, 0 * ones, np.arange(len(ones))
    observed, tests = fit.observed(frame), []
    for column in groupings(fit, Regression(*arrays, GAUSSIAN, True)):
        is_subject = _are_in_turn(observed, column.codes)
        # One subject's successive rows are as good as one row, until a second event.
        if not is_subject or np.bincount(column.codes, observed[:, 2]).max() > 1:
            tests.append((not is_subject, _agreement(residuals, column.codes), column))
    if not tests:
        if fit.inputs.is_trimmed:
            return not_assessed(say("checks.grouped_rows.trimmed"))
        return Finding("ok", say("coxph.grouped_rows.none"))
    is_group, p, column = min(tests, key=lambda test: test[:2])
    name, n_groups, p = column.name, len(column.labels), p * len(tests)
    clusters = f"~ {quote_name(name)}"
    is_known = fit.inputs.data[name].take(frame.positions).notna().all()
    errors = clustered_errors(fit, clusters) if is_known and n_groups >= FEWEST_CLUSTERS else None
    widening = pd.Series([1.0]) if errors is None else errors.after / errors.before
    is_sure = column.is_label and column.numbers is None
    if is_group and p >= CAUTION_P and not (is_sure and widening.max() >= _MUCH_WIDER):
        return Finding("ok", say("checks.grouped_rows.ok", name=name, is_unclear=False))
    facts = {"recur": not is_group, "agree": p < CAUTION_P, "n": len(frame), "n_groups": n_groups}
    text = say("coxph.grouped_rows.finding", name=name, **facts)
    chart = partial(charts.grouped, name, column.labels, column.codes, residuals)
    if errors is None or errors.empty:
        remedy = remedies.with_terms(fit, [], [(f"strata({quote_name(name)})",)])
        return Finding("caution", text, remedy * is_group, chart)
    shown = errors.iloc[int(widening.argmax())]
    change = say(
        "checks.grouped_rows.errors", name=shown.name, before=shown.before, after=shown.after
    )
    is_clear = not is_group or (is_sure and p < PROBLEM_P)
    return Finding(
        "problem" if is_clear and widening.max() >= _WIDER else "caution",
        Prose(text, " ", change),
        remedies.with_terms(fit, [], [(f"cluster({quote_name(name)})",)]),
        chart,
        kind=RemedyKind.MODEL if is_clear else RemedyKind.ERRORS,
        errors=CorrectedErrors((), clusters, remedies.literal(clusters)),
    )


def _are_in_turn(observed: Floats, codes: Ints) -> bool:
    """Whether no two rows of a group are at risk together, as when it is one subject."""
    order = np.lexsort((observed[:, 0], codes))
    overlaps = observed[order[1:], 0] < observed[order[:-1], 1]
    return not (overlaps & (np.diff(codes[order]) == 0)).any()


def _agreement(residuals: Floats, codes: Ints) -> float:
    """The p-value of Σ (a group's total)², as the χ² that random signs would give it."""
    squares = np.bincount(codes, residuals**2)
    variance = 2 * (squares @ squares - np.sum(residuals**4))
    if not variance > 0:
        return 1.0
    scale, total = variance / squares.sum() / 2, np.sum(np.bincount(codes, residuals) ** 2)
    return float(chi_squared_upper(total / scale, squares.sum() / scale))
