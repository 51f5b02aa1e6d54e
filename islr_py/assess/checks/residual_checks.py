"""The checks on residuals, in an order that gives one defect one verdict.

Curvature is judged without the discordant rows, and then put into the model. Variance is judged on
that model, and then evened out. Only then are rows called outliers, or errors correlated.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks import nonconstant_variance as variance
from islr_py.assess.checks.correlated_errors import Sequencing, correlated_errors
from islr_py.assess.checks.curvature import CurveSearch
from islr_py.assess.checks.family_checks import allowing_for_overdispersion, overdispersion
from islr_py.assess.checks.finding import CorrectedErrors, Finding, not_assessed, reassurance
from islr_py.assess.checks.masked_outliers import discordant_rows
from islr_py.assess.checks.nonlinearity import logged, nonlinearity
from islr_py.assess.checks.unusual_rows import influence, outliers
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.formula.inputs import PerRow
from islr_py.inference.capabilities import has_least_squares
from islr_py.results.document import Prose
from islr_py.results.wording import say

_FEWEST_DF = 4
_FEWEST_EVENTS = 10
_NEARLY_ONE = 1.5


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
    if reason := _obstacle(model):
        return dict.fromkeys(wanted, not_assessed(reason))
    sequencing = Sequencing.of(fit, order, model)
    found, original, search = {}, model, None
    if "nonlinearity" in wanted:
        straightened = nonlinearity(fit, model, sequencing, more_flexible)
        found["nonlinearity"] = _qualified(straightened.finding, model)
        model, search = straightened.model, straightened.search
    if model.is_exact or model.df < _FEWEST_DF:
        reason = say("checks.skipped.exact_when_curved")
        return dict.fromkeys(wanted, not_assessed(reason)) | found
    discordant = discordant_rows(model)
    trimmed = model.without(discordant.rows)
    if "overdispersion" in wanted:
        found["overdispersion"] = _qualified(overdispersion(fit, trimmed), model)
    spread, even = _variance(fit, original, model, trimmed, search, sequencing)
    found["nonconstant_variance"] = spread
    is_doubtful = False
    if even is not model:
        # An estimated variance may excuse a row, but is too rough to accuse one of much.
        again = discordant_rows(even)
        is_confirmed = np.isin(again.rows, discordant.rows)
        discordant = replace(again, has_leverage=again.has_leverage & is_confirmed)
        is_doubtful = not is_confirmed.any()
        trimmed = even.without(discordant.rows)
    found["correlated_errors"] = correlated_errors(fit, trimmed, sequencing)
    found["influence"] = influence(fit, even, discordant)
    is_reported = "influence" in wanted and found["influence"].verdict == "problem"
    influential = discordant.rows[discordant.has_leverage & is_reported]
    found["outliers"] = outliers(fit, even, discordant, influential, is_doubtful)
    is_curved, is_evened = model is not original, even is not model
    if has_least_squares(fit) and even is original:
        # The fit's own plots are richer, and here they show the model that was judged.
        found["influence"] = _drawn_as(found["influence"], fit, "leverage")
        if model.family.is_discrete and model.dispersion < _NEARLY_ONE:
            found["outliers"] = _drawn_as(found["outliers"], fit, "qq")
    for name in ("correlated_errors", "nonconstant_variance", "outliers", "influence"):
        is_even = is_evened and name != "nonconstant_variance"
        found[name] = _qualified(found[name], model, is_curved, is_even)
    return {name: found[name] for name in wanted}


def _qualified(
    found: Finding, model: Regression, is_curved: bool = False, is_evened: bool = False
) -> Finding:
    """The finding, saying first if its figures are not those of the fit as it stands."""
    changes = {"is_unshrunk": model.is_unshrunk, "is_curved": is_curved, "is_evened": is_evened}
    if found.verdict == "not assessed" or not any(changes.values()):
        return found
    return replace(found, text=say("checks.adjusted", finding=found.text, **changes))


def _drawn_as(found: Finding, fit: Fit, which: str) -> Finding:
    return replace(found, charts=partial(fit.charts, which)) if found.charts else found


def _obstacle(model: Regression) -> Prose | None:
    if len(model) <= _FEWEST_DF or model.df < _FEWEST_DF:
        return say("checks.skipped.few_df", n=_FEWEST_DF)
    needed = min(2 * _FEWEST_EVENTS, len(model) + model.is_binary)
    if model.family.is_discrete and model.information < needed:
        return say("checks.skipped.few_events", n=_FEWEST_EVENTS)
    if model.is_binary and model.deviance < 1e-3:
        return say("checks.skipped.separated")
    return say("checks.skipped.exact") if model.is_exact else None


def _variance(
    fit: Fit,
    original: Regression,
    model: Regression,
    trimmed: Regression,
    search: CurveSearch | None,
    sequencing: Sequencing,
) -> tuple[Finding, Regression]:
    """The finding, and the model with its variance evened out."""
    if model.family.is_discrete:
        reason = say("checks.nonconstant_variance.tied_to_mean", is_binary=model.is_binary)
        is_excessive = allowing_for_overdispersion(trimmed) is not trimmed
        even = allowing_for_overdispersion(model) if is_excessive else model
        return not_assessed(reason), even
    pattern = variance.variance_pattern(fit.frame, trimmed, sequencing)
    if pattern is None:
        return not_assessed(say("checks.nonconstant_variance.no_groups")), model
    drivers, even = [pattern.driver], model
    remedy = None
    if pattern.verdict != "ok":
        drivers = variance.needed_drivers(fit.frame, trimmed) or drivers
        even = model.reweighted(variance.weight_factors(fit.frame, model, drivers))
        found = search and logged(fit, search, original)
        # A straight mean needs weights, unless the log also explains the residuals' skew.
        if found and (
            model is not original or _likelihood(found[1]) - found[1].y.sum() > _likelihood(even)
        ):
            remedy, even = found
    sentence = say("checks.nonconstant_variance.reassurance")
    opening = reassurance(pattern.verdict, len(model), sentence)
    text = Prose(opening, say("checks.nonconstant_variance.finding", **vars(pattern)))
    chart = partial(charts.spread, fit, model, pattern.driver)
    remedy, errors = remedy or _weighted(fit, drivers), CorrectedErrors((), "HC3", '"HC3"')
    return Finding(pattern.verdict, text, remedy, chart, errors=errors), even


def _likelihood(model: Regression) -> float:
    """The normal log-likelihood, up to a constant."""
    return float(np.log(model.weights).sum() - len(model) * np.log(model.deviance)) / 2


def _weighted(fit: Fit, drivers: list[variance.Driver]) -> str:
    by = [] if drivers == [None] else [remedies.literal(drivers if drivers[1:] else drivers[0])]
    weights = f"weights={remedies.called('variance_weights', 'fit', *by)}"
    if remedies.takes(fit, "weights") and fit.info and fit.info.takes_weights:
        return f"update(fit, {weights})"
    return f"update({remedies.as_model(fit, 'lm', ('offset', 'contrasts'))}, {weights})"
