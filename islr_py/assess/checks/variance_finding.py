"""What the check of constant variance says: the fit's own residual SD in two parts of the data."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.diagnosis import Symptoms
from islr_py.assess.checks.finding import (
    SMALL_SAMPLE,
    Finding,
    RemedyKind,
    hc3_errors,
    not_assessed,
)
from islr_py.assess.checks.nonconstant_variance import (
    RATIOS,
    SMALLEST_GROUP,
    Driver,
    driver_values,
    group_codes,
)
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor, is_date
from islr_py.inference.long_factors import long_sources
from islr_py.results.document import Prose
from islr_py.results.wording import say

_SWAYED = 0.55


def nonconstant_variance(
    fit: Fit, shown: Regression, own: Symptoms, drivers: Sequence[Driver]
) -> Finding:
    """``drivers`` are what weights would have to depend on."""
    if shown.family.is_discrete:
        reason = say("checks.nonconstant_variance.tied_to_mean", is_binary=shown.is_binary)
        return not_assessed(reason)
    if (pattern := own.spread) is None:
        return not_assessed(say("checks.nonconstant_variance.no_groups"))
    chart = partial(charts.spread, fit, shown, pattern.driver)
    if pattern.verdict == "ok":
        text = say(
            "checks.nonconstant_variance.ok",
            n=len(shown),
            is_few=len(shown) < SMALL_SAMPLE,
            is_unclear=pattern.ratio >= RATIOS.problem,
            is_trimmed=own.rows.verdict != "ok" and len(own.trimmed) < len(own.model),
        )
        return Finding("ok", text, "", chart)
    long = long_sources(fit.design)
    if pattern.driver in long:
        text = say("checks.nonconstant_variance.by_level", driver=pattern.driver)
    else:
        text = _extremes(fit, shown, pattern.driver)
    if own.trimmed.dispersion < _SWAYED * own.model.dispersion:
        # The fit's own SDs would mostly show where the unusual rows lie.
        text = say("checks.nonconstant_variance.apart_from_rows", driver=pattern.driver)
    remedy, errors = _weighted(fit, drivers or [pattern.driver]), hc3_errors(fit)
    if errors.vcov and any(driver in long for driver in [pattern.driver, *drivers]):
        # Weights from each level's few residuals would make the usual errors too small.
        remedy = remedies.called("summary", "fit", vcov=errors.vcov)
    return Finding(pattern.verdict, text, remedy, chart, kind=RemedyKind.ERRORS, errors=errors)


def _extremes(fit: Fit, shown: Regression, driver: Driver) -> Prose:
    """The SD of the residuals in the level or fifth where it is largest, and where smallest."""
    values, is_grouped = driver_values(fit.frame, shown, driver)
    parts = pd.DataFrame({"e": shown.pearson, "x": values}).groupby(group_codes(values, is_grouped))
    spreads = parts.e.std()[parts.size() >= SMALLEST_GROUP]
    source = None if driver is None else fit.frame.sources[driver]

    def where(code: int) -> Prose:
        low, high = parts.x.min()[code], parts.x.max()[code]
        text = None
        if isinstance(source, Factor):
            text = source.labels[int(low)]
        elif source is not None and is_date(source):
            ends = source.with_values(np.array([low, high])).to_pandas().dt.date
            text = " to ".join(map(str, ends.unique()))
        elif 1000 <= values.min() <= values.max() < 3000 and (values % 1 == 0).all():
            text = " to ".join(dict.fromkeys([f"{low:.0f}", f"{high:.0f}"]))  # They may be years.
        return say(
            "checks.nonconstant_variance.where", driver=driver, low=low, high=high, text=text
        )

    return say(
        "checks.nonconstant_variance.finding",
        is_pearson=shown.family != GAUSSIAN or fit.frame.weights is not None,
        widest=spreads.max(),
        narrowest=spreads.min(),
        where_widest=where(spreads.index[int(spreads.argmax())]),
        where_narrowest=where(spreads.index[int(spreads.argmin())]),
    )


def _weighted(fit: Fit, drivers: Sequence[Driver]) -> str:
    names = list(drivers)
    by = [] if names == [None] else [remedies.literal(names if names[1:] else names[0])]
    weights = f"weights={remedies.called('variance_weights', 'fit', *by)}"
    if remedies.takes(fit, "weights") and fit.info and fit.info.takes_weights:
        return f"update(fit, {weights})"
    return f"update({remedies.as_model(fit, 'lm', ('offset', 'contrasts'))}, {weights})"
