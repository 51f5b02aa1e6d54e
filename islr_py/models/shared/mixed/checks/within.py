"""The checks on the residuals within the groups."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.correlated_errors import TIMES, Sequencing
from islr_py.assess.checks.family_checks import dispersion_grade
from islr_py.assess.checks.finding import (
    CAUTION_P,
    PROBLEM_P,
    CorrectedErrors,
    Finding,
    RemedyKind,
    not_assessed,
    row_labels,
)
from islr_py.assess.checks.residual_checks import residual_findings
from islr_py.assess.checks.transformations import skewness
from islr_py.formula.inputs import PerRow
from islr_py.models.shared.mixed.checks.linearised import Linearised, shifts, swayed, without
from islr_py.models.shared.mixed.fit import MixedFit
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

_GROSS_T, _GROSS_CUT, _SLIGHT_CUT = 6, 0.15, 0.02
_WIDER, _FEWEST_DF = 1.25, 40
_SKEWED, _LONG_TAILED = 1.0, 3.0
_CORRELATED, _UNORDERED, _FEWEST_PAIRS = 0.2, 0.3, 20


def within_findings(linear: Linearised, order: PerRow) -> dict[str, Finding]:
    """Those that a fault in the terms can also set off."""
    fit, model = linear.fit, linear.regression
    if fit.family.is_discrete:
        reason = say("checks.nonconstant_variance.tied_to_mean", is_binary=model.is_binary)
        found = {"nonconstant_variance": not_assessed(reason)}
        found["correlated_errors"] = not_assessed(say("mixed.correlated_errors.discrete"))
        found["overdispersion"] = _overdispersion(linear)
    else:
        found = {"nonconstant_variance": _spread(linear, order)}
        found["correlated_errors"] = _correlated_errors(linear, order)
        found["normality"] = _normality(linear)
    return found | {"outliers": _outliers(linear)}


def _spread(linear: Linearised, order: PerRow) -> Finding:
    """Only a spread that follows the predictors spoils the errors, or can be weighted for."""
    fit, name = linear.fit, "nonconstant_variance"
    found = residual_findings(fit, linear.regression, [name], order, None)[name]
    if not found.is_flagged:
        return found
    felt = residual_findings(fit, linear.population, [name], order, None)[name]
    if not felt.is_flagged:
        text = Prose(found.text, " ", say("mixed.spread_of_groups"))
        return replace(found, verdict="caution", text=text, remedy="")
    # In small groups the residuals repeat each other, which overstates the evidence.
    is_problem = found.verdict == felt.verdict == "problem" and linear.regression.df >= _FEWEST_DF
    return replace(found, verdict="problem" if is_problem else "caution", remedy=felt.remedy)


def _outliers(linear: Linearised) -> Finding:
    """A residual's variance is σ² (1 - h). The σ is that of the fit without its row."""
    fit, model = linear.fit, linear.regression
    if model.is_binary:
        return not_assessed(say("checks.outliers.binary"))
    df, scores = fit.nobs() - fit.rank, model.standardised
    left = np.ones(len(model))
    if not fit.family.is_discrete:
        scores = model.pearson / np.sqrt(model.remainder) / fit.residual_sd
        left = np.maximum(df - scores**2, 0.01 * df) / (df - 1)
    t = np.abs(scores) / np.sqrt(left)
    p, worst = t_two_sided(t, model.df - 1) * len(t), int(t.argmax())
    far = np.flatnonzero(p < CAUTION_P)
    cut = 1 - np.sqrt(max(1 - np.sum(scores[far] ** 2) / df, 0))
    is_far = t[worst] >= _GROSS_T and cut >= _GROSS_CUT and p[worst] < PROBLEM_P / 5
    verdict: Grade = "caution" if cut >= _SLIGHT_CUT else "ok"
    rows = np.unique(model.rows[far if verdict != "ok" else [worst]])
    facts = {"rows": row_labels(fit.frame.index[rows]), "n": len(rows), "is_far": len(far) > 0}
    text = say("mixed.outliers.finding", residual=scores[worst], is_ok=verdict == "ok", **facts)
    remedy, chart = remedies.with_and_without(fit, rows), partial(charts.quantiles, fit, model)
    found = Finding(verdict, text, remedy, chart, names_rows=True)
    after = None if verdict == "ok" else without(fit, rows)
    if after is None:
        return found
    before, errors = fit.estimates.standard_errors, after.estimates.standard_errors
    felt = np.maximum(shifts(fit, after), np.nan_to_num(before / errors) / _WIDER)
    if felt[j := int(felt.argmax())] < 1:
        return replace(found, text=Prose(text, " ", say("mixed.outliers.unfelt", n=len(rows))))
    figures = {"before": fit.fixed[j], "after": after.fixed[j], "name": fit.design.columns[j]}
    change = say(
        "mixed.outliers.felt", n=len(rows), before_error=before[j], after_error=errors[j], **figures
    )
    found = replace(found, text=Prose(text, " ", change), doubts=swayed(fit, after))
    return replace(found, verdict="problem" if is_far else verdict, kind=RemedyKind.ROWS)


def _normality(linear: Linearised) -> Finding:
    """At most a caution, since the fixed effects' tests hardly depend on it."""
    scores, df = linear.regression.standardised, linear.regression.df
    skew, kurtosis = skewness(scores), np.mean(scores**4) / np.mean(scores**2) ** 2 - 3
    is_skewed = abs(skew) >= max(_SKEWED, 3 * np.sqrt(6 / df))
    is_long = kurtosis >= max(_LONG_TAILED, 4 * np.sqrt(24 / df))
    facts = {"skew": skew, "kurtosis": kurtosis, "is_skewed": is_skewed, "is_long": is_long}
    return Finding(
        "caution" if is_skewed or is_long else "ok", say("mixed.normality.finding", **facts)
    )


def _correlated_errors(linear: Linearised, order: PerRow) -> Finding:
    """Neighbours within the smallest groups. Taking off a group's effects correlates them too.

    It is at most a caution: the groups' effects take up most of such a correlation.
    """
    fit, model = linear.fit, linear.regression
    part = fit.components[0]
    codes, used = fit.term_of(part).groups(fit.frame).codes, np.flatnonzero(linear.weights)
    columns = (
        name
        for name in fit.design.predictors
        if name.lower() in (*TIMES, "days", "age")
        if pd.Series(fit.frame.sources[name].to_pandas()).groupby(codes).nunique().max() > 1
    )
    order = next(columns, None) if order is None else order
    rank = Sequencing.of(fit, order, model).rank
    rows = used[np.lexsort((rank[used], codes[used]))]
    is_pair = np.diff(codes[rows]) == 0
    before, after = rows[:-1][is_pair], rows[1:][is_pair]
    rises = np.diff(fit.observed(fit.frame)[rows])[is_pair]
    if len(before) < max(_FEWEST_PAIRS, 1.5 * len(part.levels)):
        return not_assessed(say("mixed.correlated_errors.too_few"))
    if order is None and max((rises >= 0).mean(), (rises <= 0).mean()) > 0.9:
        return not_assessed(say("checks.correlated_errors.sorted"))
    scores = np.vstack([linear.residuals, linear.simulated]) * np.sqrt(linear.weights)
    r, *null = np.sum(scores[:, before] * scores[:, after], axis=1) / np.sum(scores**2, axis=1)
    excess = r - np.mean(null)
    p = t_two_sided(excess / np.std(null, ddof=1), len(null) - 1)
    is_flagged = excess >= (_UNORDERED if order is None else _CORRELATED) and p < PROBLEM_P
    facts = {"r": r, "expected": np.mean(null), "is_flagged": is_flagged, "group": part.group}
    column = order if isinstance(order, str) else None
    text = say(
        "mixed.correlated_errors.finding", column=column, has_order=order is not None, **facts
    )
    return Finding("caution" if is_flagged else "ok", text)


def _overdispersion(linear: Linearised) -> Finding:
    """Pearson's X² within the groups, over the df that the fixed and the random effects leave."""
    fit, model = linear.fit, linear.regression
    if model.is_binary:
        return not_assessed(say("checks.overdispersion.binary"))
    if max(fit.n_groups.values()) == len(fit.frame):
        return Finding("ok", say("mixed.overdispersion.allowed"))
    verdict, size = dispersion_grade(model), float(model.pearson @ model.pearson / model.df)
    facts = {"is_repeated": model.is_table, "is_ok": verdict == "ok", "is_large": size >= 1.5}
    text = say("checks.overdispersion.finding", ratio=size, family=fit.family.name, **facts)
    name = row_column(fit)
    numbered = f"fit.inputs.data.assign({name}=range({len(fit.inputs.data)}))"
    remedy = f'update(fit, ". ~ . + (1 | {name})", data={numbered})'
    chart, errors = partial(charts.dispersion, model), CorrectedErrors()
    return Finding(verdict, text, remedy, chart, kind=RemedyKind.MODEL, errors=errors)


def row_column(fit: MixedFit) -> str:
    """A name that the data lack, for a column that numbers the rows."""
    name = "row"
    while name in fit.inputs.data:
        name += "_"
    return name
