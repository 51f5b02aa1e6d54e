"""Columns whose units decide the distances."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, Sizes, not_assessed
from islr_py.core.fit import Fit
from islr_py.results.wording import say

_SCALE_RATIOS = Sizes(3.0, 10.0)


def scaling(x: Floats, names: Sequence[str], is_scaled: bool, remedy: str) -> Finding:
    """Whether a few columns' units decide the distances.

    The ratio is of the SD that typically makes up the distance, √(Σv² / Σv), to the lower quartile
    of the columns' SDs. Indicators count only if there are not two other columns.
    """
    spreads = x.std(axis=0, ddof=1) if len(x) > 1 else np.zeros(x.shape[1])
    varies = np.ptp(x, axis=0) > 0
    if varies.sum() < 2:
        return not_assessed(say("checks.scaling.one_variable"))
    if is_scaled:
        return Finding("ok", say("checks.scaling.standardised", n=int(varies.sum())), remedy)
    is_measured = varies & ~((x == 0) | (x == 1)).all(axis=0)
    compared = spreads[is_measured if is_measured.sum() > 1 else varies]
    variances = (spreads / spreads.max()) ** 2
    typical = spreads.max() * np.sqrt(np.sum(variances**2) / variances.sum())
    narrow = np.quantile(compared, 0.25, method="lower")
    widest, narrowest = int(spreads.argmax()), int(np.flatnonzero(spreads == narrow)[-1])
    ends = {"wide": names[widest], "narrow": names[narrowest]}
    sizes = {"share": 1 / variances.sum(), "ratio": spreads.max() / narrow}
    text = say("checks.scaling.finding", **sizes, **ends)
    by_name = {names[int(column)]: float(spreads[column]) for column in np.flatnonzero(varies)}
    chart = partial(charts.ranked_dots, by_name, "Standard deviation")
    return Finding(_SCALE_RATIOS.grade(0.0, float(typical / narrow)), text, remedy, chart)


def predictor_scaling(fit: Fit, argument: str) -> Finding:
    """The same for a model's predictors, given the argument that standardises them."""
    if not argument:
        return not_assessed(say("checks.scaling.undeclared"))
    is_scaled, remedy = bool(fit.call.options[argument]), remedies.updated(None, **{argument: True})
    return scaling(fit.frame.predictor_matrix, fit.frame.predictor_columns, is_scaled, remedy)
