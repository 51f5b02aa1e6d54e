"""The findings on a regression's response and residuals, each in the figures of the fit itself.

A symptom that another check's remedy would probably remove says so, and offers that remedy.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.assess.checks import charts, response_kind, unusual_rows
from islr_py.assess.checks.assumed_variance import wrong_variance
from islr_py.assess.checks.correlated_errors import Sequencing, correlated_errors
from islr_py.assess.checks.diagnosis import Diagnosis, diagnose
from islr_py.assess.checks.family_checks import overdispersion
from islr_py.assess.checks.finding import (
    Doubt,
    Finding,
    RemedyKind,
    at_most_caution,
    not_assessed,
    predictors_in,
    severity,
)
from islr_py.assess.checks.grouped_rows import grouped_rows
from islr_py.assess.checks.label_columns import unit_factors
from islr_py.assess.checks.nonlinearity import nonlinearity
from islr_py.assess.checks.stand_ins import as_it_stands
from islr_py.assess.checks.transformations import Transformation, better_link, better_scale
from islr_py.assess.checks.variance_finding import nonconstant_variance
from islr_py.assess.checks.working_regression import FEWEST_DF, Regression
from islr_py.core.fit import Fit
from islr_py.formula.inputs import PerRow
from islr_py.formula.syntax import quote_name
from islr_py.results.document import Prose
from islr_py.results.wording import say

_FEWEST_EVENTS = 10
_GROSS_CURVE = 0.5
_HEAVY = 2
_OF_ROWS = ("outliers", "influence")
_SPREAD = "nonconstant_variance"


def residual_findings(
    fit: Fit,
    model: Regression | Prose,
    wanted: Collection[str],
    order: PerRow,
    more_flexible: Callable[[Fit], str] | None,
) -> dict[str, Finding]:
    """The ``wanted`` checks on a fit's stand-in; or, given the reason, why there is none."""
    if isinstance(model, Prose):
        return dict.fromkeys(wanted, not_assessed(model))
    if reason := obstacle(model):
        return dict.fromkeys(wanted, not_assessed(reason))
    sequencing, shown = Sequencing.of(fit, order, model), as_it_stands(fit, model)
    seeking = {"seeks_curves": "nonlinearity" in wanted, "takes_terms": more_flexible is None}
    found = diagnose(fit.frame, model, sequencing, **seeking)
    own, curve = found.own, found.curve
    findings = {
        "nonlinearity": nonlinearity(fit, shown, curve, more_flexible and more_flexible(fit))
        if curve
        else not_assessed(say("checks.nonlinearity.untestable")),
        "correlated_errors": correlated_errors(fit, shown, own.serial, sequencing),
        "nonconstant_variance": nonconstant_variance(fit, shown, own, found.drivers),
        "outliers": unusual_rows.outliers(fit, shown, own.rows),
        "influence": unusual_rows.influence(fit, shown, own.rows),
        "overdispersion": overdispersion(fit, shown, own.trimmed, own.dispersion),
    }
    if "grouped_rows" in wanted:
        series = sequencing.within if findings["correlated_errors"].is_flagged else None
        straight = (found.straightened or own).model
        findings["grouped_rows"] = grouped_rows(fit, straight, model, series)
    for name in ("correlated_errors", _SPREAD, "overdispersion", *_OF_ROWS):
        if findings[name].is_flagged and findings[name].cause is None:
            findings[name] = _graded(findings[name], name, found)
    if "response" in wanted:
        findings |= _of_the_response(fit, found, sequencing, findings)
    if wrong := wrong_variance(fit, shown):
        findings |= _of_the_variance(fit, found, wrong, findings)
    if (
        findings["overdispersion"].is_flagged
        and found.curve_verdict == "problem"
        and _is_cross_table(fit)
    ):
        findings["overdispersion"] = replace(findings["overdispersion"], cause="nonlinearity")
    if "grouped_rows" in wanted and findings["grouped_rows"].is_flagged:
        findings |= _of_the_groups(fit, found, findings, order)
    findings = {name: findings[name] for name in wanted}
    for name in findings.keys() & _OF_ROWS:
        cause = findings.get(findings[name].cause or "")
        if findings[name].is_flagged and not (cause and cause.is_flagged):
            rows = getattr(own.rows, name)
            findings[name] = unusual_rows.with_comparison(findings[name], fit, shown, rows)
    return {name: _traced(each, findings) for name, each in findings.items()}


def obstacle(model: Regression) -> Prose | None:
    """Why the residuals cannot be judged, if they cannot."""
    if len(model) <= FEWEST_DF or model.df < FEWEST_DF:
        return say("checks.skipped.few_df", n=FEWEST_DF)
    needed = min(2 * _FEWEST_EVENTS, len(model) + model.is_binary)
    if model.family.is_discrete and model.information < needed:
        return say("checks.skipped.few_events", n=_FEWEST_EVENTS)
    if model.is_binary and model.deviance < 1e-3:
        return say("checks.skipped.separated")
    return say("checks.skipped.exact") if model.is_exact else None


def _graded(finding: Finding, name: str, found: Diagnosis) -> Finding:
    """The verdict on what is left once the earlier faults are repaired."""
    if (left := found.remaining(name)) == "ok":
        return replace(finding, verdict="caution", cause=found.cause_of(name))
    return replace(finding, verdict=left)


def _of_the_response(
    fit: Fit, found: Diagnosis, sequencing: Sequencing, findings: dict[str, Finding]
) -> dict[str, Finding]:
    """The finding on the response, and those that another model or scale would change."""
    model = found.own.model
    if wrong := response_kind.wrong_model(fit, model):
        symptoms = [_SPREAD, *_misfits(found, findings)]
        # Between two limits the mean must bend. A count's curve may well be real.
        symptoms += ["nonlinearity"] * bool(np.ptp(model.y) <= 1)
        flagged = [n for n in symptoms if findings[n].is_flagged and wrong.verdict == "problem"]
        caused = {name: _caused(findings[name], "response") for name in flagged}
        if wrong.kind == RemedyKind.ERRORS and findings[_SPREAD].is_flagged:
            # Weights from fitted probabilities near 0 or 1 would let a few rows decide the slopes.
            caused[_SPREAD] = replace(findings[_SPREAD], remedy=wrong.remedy, errors=wrong.errors)
        return {"response": wrong, **caused}
    is_piled, scale = response_kind.piled_rows(model), None
    if is_piled.mean() < response_kind.PILES.problem:
        scale = better_scale(fit, found, sequencing, response_kind.is_skewed(model))
    changed = {"response": response_kind.response(fit, found.own, scale)}
    if scale:
        changed |= _rescaled(fit, found, scale, findings)
    elif relinked := better_link(fit, found):
        kind = RemedyKind.TRANSFORMATION
        changed["nonlinearity"] = replace(findings["nonlinearity"], remedy=relinked, kind=kind)
    piled = model.rows[is_piled]
    for name in _OF_ROWS:
        rows = getattr(found.own.rows, name).rows
        if findings[name].is_flagged and np.isin(rows, piled).mean() >= 1 / 3:
            changed[name] = _caused(findings[name], "response")
    return changed


def _of_the_variance(
    fit: Fit, found: Diagnosis, wrong: Finding, findings: dict[str, Finding]
) -> dict[str, Finding]:
    """Heavy rows pass for outliers. Robust errors also allow for overdispersion."""
    own = findings[_SPREAD]
    if own.is_flagged and own.kind < RemedyKind.ERRORS:
        wrong = replace(
            own, errors=wrong.errors, verdict=max(own.verdict, wrong.verdict, key=severity)
        )
    changed = {
        _SPREAD: wrong,
        "overdispersion": replace(findings["overdispersion"], errors=wrong.errors),
    }
    weights = fit.frame.weights_or_ones
    for name in _OF_ROWS if not found.own.model.family.is_discrete else ():
        heavy = weights[getattr(found.own.rows, name).rows] >= _HEAVY * np.median(weights)
        if findings[name].is_flagged and 2 * heavy.sum() > len(heavy):
            changed[name] = _caused(findings[name], _SPREAD)
    return changed


def _is_cross_table(fit: Fit) -> bool:
    """Whether the rows are the cells of some factors, where extra variation is an interaction."""
    levels = [len(each) for each in fit.xlevels.values()]
    return len(levels) == len(fit.design.codings) and len(fit.frame) <= math.prod(levels)


def _of_the_groups(
    fit: Fit, found: Diagnosis, findings: dict[str, Finding], order: PerRow
) -> dict[str, Finding]:
    """Groups make neighbours alike, and whole groups stray together."""
    groups, changed = findings["grouped_rows"], {}
    if unit_factors(fit) and groups.kind == RemedyKind.ERRORS and groups.remedy:
        # The levels have their effects, so they cause nothing. But one correction must serve all.
        is_needed = {"correlated_errors": order is None, _SPREAD: groups.verdict == "problem"}
        return {
            name: replace(findings[name], remedy=groups.remedy, kind=groups.kind)
            for name, each in findings.items()
            if is_needed.get(name) and each.is_flagged and each.kind >= RemedyKind.ERRORS
        }
    if findings["correlated_errors"].is_flagged and order is None:
        changed["correlated_errors"] = replace(findings["correlated_errors"], cause="grouped_rows")
    rows = findings["outliers"]
    are_several = rows.is_flagged and len(found.own.rows.outliers.rows) > 2
    if groups.verdict == "problem" and are_several and rows.cause is None:
        changed["outliers"] = _caused(rows, "grouped_rows")
    is_mixed = groups.verdict == "problem" and groups.remedy.startswith("glmer")
    if is_mixed and findings["overdispersion"].is_flagged:
        changed["overdispersion"] = replace(findings["overdispersion"], cause="grouped_rows")
    subject = found.curve.gain.shape.subject if found.curve else ()
    pair = [re.escape(quote_name(name)) for name in predictors_in(fit, subject)]
    if len(pair) == 2 and re.search(r"\| ({0}[:/]{1}|{1}[:/]{0})\)".format(*pair), groups.remedy):
        # A fixed term for the whole plots would leave their factor with the wrong error.
        if (curve := findings["nonlinearity"]).is_flagged:
            return changed | {"nonlinearity": _caused(curve, "grouped_rows")}
        return changed | {"nonlinearity": replace(curve, text=say("checks.nonlinearity.plots"))}
    if found.curve and found.curve.verdict == "problem" and found.curve.gain.share >= _GROSS_CURVE:
        # Clustering mends only the errors, which is of no use about so wrong a mean.
        changed["grouped_rows"] = replace(groups, kind=RemedyKind.ERRORS)
    return changed


def _rescaled(
    fit: Fit, found: Diagnosis, scale: Transformation, findings: dict[str, Finding]
) -> dict[str, Finding]:
    """Whatever the new scale bears on takes it as its remedy, and the rows wait their turn."""
    curve, changed = findings["nonlinearity"], {}
    if scale.logged or curve.is_flagged:
        # On a skewed predictor, a curve passes for a few far rows.
        rows = [findings[name].verdict for name in _OF_ROWS if scale.logged]
        verdict = max(curve.verdict, *rows, "caution", key=severity)
        names = [scale.left] * (scale.power != 1) + [f"log({name})" for name in scale.logged]
        text = say("checks.nonlinearity.rescaled", names=names)
        if found.curve and curve.is_flagged:
            text = Prose(found.curve.sentence(), " ", text)
        chart = curve.charts or partial(charts.curvature, fit, found.own.model, ())
        logged: dict[str, Doubt] = dict.fromkeys(predictors_in(fit, scale.logged), "curve")
        curve = Finding(verdict, text, charts=chart, doubts={**curve.doubts, **logged})
    for name, each in {"nonlinearity": curve, _SPREAD: findings[_SPREAD]}.items():
        if each.is_flagged and each.cause is None and (scale.power != 1 or each is curve):
            changed[name] = replace(each, remedy=scale.remedy, kind=RemedyKind.TRANSFORMATION)
    cause = "nonlinearity" if scale.logged else "response"
    changed |= {n: _caused(findings[n], cause) for n in _misfits(found, findings, scale.logged)}
    is_even = scale.after.own.verdict(_SPREAD) == "ok"
    if findings[_SPREAD].is_flagged and scale.power == 1 and is_even:
        changed[_SPREAD] = _caused(findings[_SPREAD], cause)
    return changed


def _misfits(
    found: Diagnosis, findings: dict[str, Finding], logged: Sequence[str] = ()
) -> list[str]:
    """The checks on rows that another model may clear. Only logs of predictors change leverage."""
    is_of_leverage = found.own.rows.influence.how == "decide" and not logged
    return [name for name in _OF_ROWS[: 2 - is_of_leverage] if findings[name].is_flagged]


def _caused(finding: Finding, cause: str) -> Finding:
    return replace(finding, verdict=at_most_caution(finding.verdict), cause=cause)


def _traced(finding: Finding, findings: dict[str, Finding]) -> Finding:
    """A side effect names its cause, and takes the remedy of the first cause in the chain."""
    source = findings.get(finding.cause or "")
    if source is None or not source.is_flagged:
        return replace(finding, cause=None)
    source = _traced(source, findings)
    cause = source.cause or finding.cause
    text = Prose(finding.text, " ", say("checks.caused_by", cause=cause))
    remedy = {name: getattr(source, name) for name in ("remedy", "kind", "names_rows")}
    return replace(finding, text=text, cause=cause, **remedy)
