"""The checks on residuals, in an order that gives one defect one verdict.

Curvature is judged without the discordant rows, and then put into the model. Variance is judged on
that model, and then evened out. Only then are rows called outliers, or errors correlated.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.correlated_errors import Sequencing, correlated_errors
from islr_py.assess.checks.curvature import CurveSearch
from islr_py.assess.checks.finding import Finding, adjusted, not_assessed, reassurance
from islr_py.assess.checks.masked_outliers import discordant_rows
from islr_py.assess.checks.nonconstant_variance import (
    Driver,
    needed_drivers,
    variance_pattern,
    weight_factors,
)
from islr_py.assess.checks.nonlinearity import logged, nonlinearity
from islr_py.assess.checks.overdispersion import allowing_for_overdispersion, overdispersion
from islr_py.assess.checks.unusual_rows import influence, outliers
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.formula.inputs import PerRow
from islr_py.inference.capabilities import has_least_squares
from islr_py.results.document import Name, Prose
from islr_py.results.readable import readable

_FEWEST_DF = 4
_FEWEST_EVENTS = 10
_NEARLY_ONE = 1.5
_EXACT = "The fit is exact, so the residuals are only rounding error."
# By whether the mean was repaired, and whether the variance was.
_ADJUSTMENTS = {
    (False, False): "",
    (True, False): "With the missing terms added",
    (False, True): "With the spread evened out",
    (True, True): "With terms added and the spread evened",
}


def residual_findings(
    fit: Fit,
    model: Regression | str,
    wanted: Collection[str],
    order: PerRow,
    more_flexible: Callable[[Fit], str] | None,
) -> dict[str, Finding]:
    """The ``wanted`` checks on a fit's stand-in; or, given the reason, why there is none."""
    if isinstance(model, str) or (reason := _obstacle(model)):
        return dict.fromkeys(wanted, not_assessed(model if isinstance(model, str) else reason))
    sequencing = Sequencing.of(fit, order, model)
    found, original, search = {}, model, None
    if "nonlinearity" in wanted:
        straightened = nonlinearity(fit, model, sequencing, more_flexible)
        found["nonlinearity"], model = straightened.finding, straightened.model
        search = straightened.search
    if model.is_exact or model.df < _FEWEST_DF:
        reason = "With the missing terms added, no residual variation is left to judge."
        return dict.fromkeys(wanted, not_assessed(reason)) | found
    discordant = discordant_rows(model)
    trimmed = model.without(discordant.rows)
    if "overdispersion" in wanted:
        found["overdispersion"] = overdispersion(fit, trimmed)
    found["nonconstant_variance"], even = _variance(
        fit, original, model, trimmed, search, sequencing
    )
    is_doubtful = False
    if even is not model:
        # An estimated variance may excuse a row, but is too rough to accuse one of much.
        again = discordant_rows(even)
        is_confirmed = np.isin(again.rows, discordant.rows)
        discordant = replace(again, has_leverage=again.has_leverage & is_confirmed)
        is_doubtful = not is_confirmed.any()
        trimmed = even.without(discordant.rows)
    found["correlated_errors"] = (
        not_assessed(_EXACT) if trimmed.is_exact else correlated_errors(fit, trimmed, sequencing)
    )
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
        adjustment = _ADJUSTMENTS[is_curved, is_evened and name != "nonconstant_variance"]
        found[name] = found[name].of_model(adjustment)
    return {name: found[name] for name in wanted}


def _drawn_as(found: Finding, fit: Fit, which: str) -> Finding:
    return replace(found, charts=partial(fit.charts, which)) if found.charts else found


def _obstacle(model: Regression) -> str:
    if len(model) <= _FEWEST_DF or model.df < _FEWEST_DF:
        return f"Fewer than {_FEWEST_DF} residual degrees of freedom are left."
    needed = min(2 * _FEWEST_EVENTS, len(model) + model.is_binary)
    if model.family.is_discrete and model.information < needed:
        return f"There are fewer than {_FEWEST_EVENTS} events."
    if model.is_binary and model.deviance < 1e-3:
        return "Separation leaves no residuals to judge."
    return _EXACT if model.is_exact else ""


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
        reason = "The family ties the variance to the mean"
        advice = "." if model.is_binary else "; see overdispersion."
        is_excessive = allowing_for_overdispersion(trimmed) is not trimmed
        even = allowing_for_overdispersion(model) if is_excessive else model
        return not_assessed(reason + advice), even
    pattern = variance_pattern(fit.frame, trimmed, sequencing)
    if pattern is None:
        return not_assessed("There are no groups of rows whose spreads could be compared."), model
    drivers, even = [pattern.driver], model
    remedy = None
    if pattern.verdict != "ok":
        drivers = needed_drivers(fit.frame, trimmed) or drivers
        even = model.reweighted(weight_factors(fit.frame, model, drivers))
        found = search and logged(fit, search, original)
        # A straight mean needs weights, unless the log also explains the residuals' skew.
        if found and (
            model is not original or _likelihood(found[1]) - found[1].y.sum() > _likelihood(even)
        ):
            remedy, even = found
    driver = Prose("the fitted values") if pattern.driver is None else Name(pattern.driver)
    text = Prose(
        reassurance(pattern.verdict, len(model), "No change of consequence."),
        f"The residuals' spread varies {readable(pattern.ratio, 2)}-fold across ",
        "the levels of " if pattern.is_grouped else "the range of ",
        driver,
        f" ({adjusted(pattern.p)}).",
    )
    chart = partial(charts.spread, fit, model, pattern.driver)
    return Finding(pattern.verdict, text, remedy or _weights_remedy(drivers), chart), even


def _likelihood(model: Regression) -> float:
    """The normal log-likelihood, up to a constant."""
    weights: Floats = model.weights
    return float(np.log(weights).sum() - len(model) * np.log(model.deviance)) / 2


def _weights_remedy(drivers: list[Driver]) -> str:
    by = [] if drivers == [None] else [remedies.literal(drivers if drivers[1:] else drivers[0])]
    return f"update(fit, weights={remedies.called('variance_weights', 'fit', *by)})"
