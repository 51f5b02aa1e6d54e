"""All of a mixed model's checks. A symptom that a refit clears takes that refit as its remedy."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from islr_py.assess.checks import remedies
from islr_py.assess.checks.check import variance_weights
from islr_py.assess.checks.finding import Finding, RemedyKind, not_assessed
from islr_py.assess.checks.nonconstant_variance import needed_drivers
from islr_py.assess.checks.residual_checks import obstacle
from islr_py.assess.checks.response_kind import is_skewed, wrong_model
from islr_py.assess.checks.transformations import skewness
from islr_py.data.vectors import Numeric
from islr_py.formula.inputs import PerRow
from islr_py.formula.syntax import Symbol
from islr_py.interface import Assumptions
from islr_py.models.shared.mixed.checks import groups
from islr_py.models.shared.mixed.checks.linearised import Linearised, refitted
from islr_py.models.shared.mixed.checks.mean_form import mean_form
from islr_py.models.shared.mixed.checks.random_terms import other_groups, random_slopes
from islr_py.models.shared.mixed.checks.within import row_column, within_findings
from islr_py.models.shared.mixed.checks.within_between import within_between
from islr_py.models.shared.mixed.fit import MixedFit
from islr_py.results.document import Prose
from islr_py.results.wording import say

_SPREAD = "nonconstant_variance"
_ON_RESIDUALS = ("nonlinearity", "correlated_errors", _SPREAD, "outliers", "random_slopes")
_OF_TERMS = {
    "random_slopes": random_slopes,
    "grouped_rows": other_groups,
    "nonlinearity": mean_form,
    "within_between": within_between,
}
# A curve can pass for slopes that differ, so it is tried as the cause first.
_CAUSES = ("response", "nonlinearity", "overdispersion", "random_slopes", "grouped_rows", _SPREAD)
# The fall in -2 log L for which a log is worth advising.
_CLEARLY_BETTER = 10


def mixed_assumptions(**own: Callable[[Any], Finding]) -> Assumptions:
    """What lmer and glmer declare."""
    shared = {
        "few_groups": groups.few_groups,
        "singular_fit": groups.singular_fit,
        "convergence": groups.convergence,
    }
    return Assumptions(
        ["collinearity"],
        partial(say, "mixed.skipped"),
        stand_in=lambda fit: Linearised(fit).population,
        own=shared | own,
        together=_findings,
        wording="mixed",
    )


def _findings(fit: MixedFit, order: PerRow) -> Mapping[str, Finding]:
    linear = Linearised(fit)
    reason = say("checks.skipped.separated") if fit.unbounded.any() else obstacle(linear.regression)
    if reason:
        return dict.fromkeys([*_ON_RESIDUALS, "grouped_rows"], not_assessed(reason))
    of_terms = {name: run(linear) for name, run in _OF_TERMS.items()}
    found = {name: each for name, (each, _) in of_terms.items()}
    found |= {"group_effects": groups.group_effects(linear), **within_findings(linear, order)}
    if wrong := wrong_model(fit, linear.regression):
        symptoms = {_SPREAD, "normality", "outliers"} if wrong.verdict == "problem" else set()
        return _traced(found | {"response": replace(wrong, charts=None)}, symptoms, "response")
    repairs = {name: formula for name, (_, formula) in of_terms.items() if formula}
    found["response"], repairs["response"] = _response(linear, found)
    if found["response"].is_flagged:
        # Slopes and curves depend on the scale, so a log that the spread demands comes before them.
        kind = (
            RemedyKind.MODEL if found[_SPREAD].verdict == "problem" else RemedyKind.TRANSFORMATION
        )
        found[_SPREAD] = replace(found[_SPREAD], remedy=found["response"].remedy, kind=kind)
    for cause in (name for name in _CAUSES if name in found and found[name].is_flagged):
        suspects = {name for name, each in found.items() if each.is_flagged and not each.cause}
        # A spread that the log would even out is still a fault of this fit's errors.
        suspects -= {cause, "response", "grouped_rows", *[_SPREAD] * (cause == "response")}
        if found[cause].verdict != "problem" and cause != "response":
            suspects = {name for name in suspects if found[name].verdict != "problem"}
        if suspects and not found[cause].cause and (mended := _mended(linear, cause, repairs)):
            again = Linearised(mended)
            after = within_findings(again, order) | {"group_effects": groups.group_effects(again)}
            after |= {k: run(again)[0] for k, run in _OF_TERMS.items() if k in suspects}
            found = _traced(found, {k for k in suspects if after[k].verdict == "ok"}, cause)
    return found


def _mended(linear: Linearised, cause: str, formulas: Mapping[str, str]) -> MixedFit | None:
    """The fit under that check's remedy."""
    fit, data = linear.fit, linear.fit.inputs.data
    if cause == "overdispersion":
        name = row_column(fit)
        return refitted(fit, f". ~ . + (1 | {name})", data=data.assign(**{name: range(len(data))}))
    if cause != _SPREAD:
        return refitted(fit, formulas[cause])
    drivers = not formulas["response"] and needed_drivers(fit.frame, linear.population)
    return refitted(fit, weights=variance_weights(fit, drivers)) if drivers else None


def _response(linear: Linearised, found: Mapping[str, Finding]) -> tuple[Finding, str]:
    """If anything is amiss, whether log y has the higher likelihood, with its Jacobian.

    The formula that would mend it comes second.
    """
    fit = linear.fit
    name, y = fit.design.response, fit.observed(fit.frame)
    is_plain = isinstance(fit.design.terms.formula.response, Symbol) and fit.frame.offset is None
    is_amiss = (
        found[_SPREAD].is_flagged
        or found["nonlinearity"].is_flagged
        or is_skewed(linear.regression)
    )
    is_amiss &= not fit.family.is_discrete
    if is_amiss and is_plain and y.min() > 0 and (best := refitted(fit, REML=False)):
        least, chosen = best.criterion - 2 * fit.nobs() * np.log(y).mean(), ""
        for formula in dict.fromkeys(f"log({name}) ~ .{k}" for k in ("", _logged_predictors(fit))):
            logged = refitted(fit, formula, REML=False)
            if logged and logged.criterion < least - _CLEARLY_BETTER:
                least, chosen = logged.criterion, formula
        if chosen:
            text = say("mixed.response.logged", response=name, is_alone=chosen.endswith("."))
            remedy = remedies.updated(chosen)
            return Finding("caution", text, remedy, kind=RemedyKind.TRANSFORMATION), chosen
    family = fit.family.name if fit.family.is_discrete else None
    text = say("checks.response.ok", response=name, family=family, is_skewed=False)
    return Finding("ok", text), ""


def _logged_predictors(fit: MixedFit) -> str:
    """The change that logs the skewed numbers which stand alone."""
    terms = fit.design.terms
    shared = {label for term in terms.terms if term[1:] for label in term} | {*fit.frame.effects}
    return "".join(
        f" - {label} + log({label})"
        for label, *_ in terms.terms
        if label not in shared and isinstance(terms.variables[label], Symbol)
        if isinstance(x := fit.frame.variables[label], Numeric) and x.values.ndim == 1
        if x.values.min() > 0 and skewness(x.values) > 1
    )


def _traced(found: dict[str, Finding], symptoms: set[str], cause: str) -> dict[str, Finding]:
    source, note = found[cause], say("checks.caused_by", cause=cause)
    remedy: dict[str, Any] = {"remedy": source.remedy, "kind": source.kind, "names_rows": False}
    return found | {
        name: replace(
            each, verdict="caution", text=Prose(each.text, " ", note), cause=cause, **remedy
        )
        for name, each in found.items()
        if name in symptoms and each.is_flagged
    }
