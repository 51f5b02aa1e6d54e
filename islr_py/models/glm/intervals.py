"""Intervals for the coefficients of a generalised linear model, and for their exponentials."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import one_of, proportion
from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError
from islr_py.inference.covariance import Covariance, chosen_covariance
from islr_py.models.glm.profile import profile_limits
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.tables import Table

if TYPE_CHECKING:
    from islr_py.models.glm.fit import GlmFit


def coefficient_limits(
    fit: "GlmFit", positions: Ints, level: float, method: str | None, vcov: Covariance
) -> Floats:
    """Profile or Wald limits for these columns. A covariance asks for Wald's."""
    level = proportion("level", level)
    default = "profile" if vcov is None else "wald"
    if one_of("method", method or default, ["profile", "wald"]) == "profile":
        if vcov is not None:
            raise DataError('vcov= goes with method="wald": a profile uses only the likelihood.')
        return profile_limits(fit, positions, level)
    margins = t_multiplier(level, np.inf) * chosen_covariance(fit, vcov).standard_errors
    estimates = fit.solution.coefficients
    return np.column_stack([estimates - margins, estimates + margins])[positions]


def ratio_table(fit: "GlmFit", intervals: pd.DataFrame, steps: Floats | float = 1.0) -> Table:
    """exp(b × step) and its limits. An estimate that separation leaves unbounded is NaN."""
    if fit.family.link.name == "logit":
        kind = "Odds"
    else:
        kind = "Risk" if fit.event else "Rate" if fit.family.is_discrete else "Mean"
    table = pd.DataFrame(intervals, copy=True)
    table.insert(0, f"{kind} ratio", np.where(fit.unbounded, np.nan, fit.solution.coefficients))
    with np.errstate(over="ignore"):
        ratios = pd.DataFrame(np.exp(table.to_numpy().T * steps).T, table.index, table.columns)
    baseline = "; (Intercept) is the baseline, not a ratio" if fit.design.terms.intercept else ""
    return Table.of(ratios, f"{kind} ratios for {fit.event or fit.design.response}{baseline}")
