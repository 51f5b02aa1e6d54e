"""Groups of bad rows, which least squares bends to fit and so hides.

A high-breakdown fit follows the majority whatever the rest do. It also finds a "majority" in any
small sample, so a group must stand clear of it, and be significant after Bonferroni's adjustment
for every group of its size.
"""

import numpy as np
from scipy.special import gammaln

from islr_py.arrays import Ints
from islr_py.assess.checks.masked_outliers import NO_ROWS
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.robust_regression import high_breakdown_fit

_MOST_ROWS, _MOST_COLUMNS = 1_000, 30
_FEWEST_ROWS_PER_COLUMN = 3
_SUSPECT = 2.5
_GAP = 1.5
_LARGEST_SHARE, _LARGEST_TWO_SIDED = 0.4, 0.2
_GROUP_P, _FURTHER_P = 0.05, 1e-4


def hidden_group(model: Regression) -> Ints:
    """Rows of the frame that lie apart from a high-breakdown fit, beyond a gap in its residuals."""
    columns, n = model.solution.kept, len(model)
    is_sized = 0 < len(columns) <= min(_MOST_COLUMNS, n / _FEWEST_ROWS_PER_COLUMN)
    if model.family != GAUSSIAN or model.extra_leverage is not None or not is_sized:
        return NO_ROWS
    roots, at = np.sqrt(model.weights), model.sample(_MOST_ROWS)
    y = model.y - model.offset
    x = np.asarray(model.x[at])[:, columns]
    robust = high_breakdown_fit(x * roots[at, None], (y * roots)[at])
    coefficients = np.zeros(model.x.shape[1])
    coefficients[columns] = np.nan_to_num(robust.coefficients)
    residuals = (y - model.x @ coefficients) * roots
    if not robust.scale > 1e-8 * np.abs(residuals).max():
        return NO_ROWS
    sizes = np.abs(residuals) / robust.scale
    suspects = np.flatnonzero(sizes > _SUSPECT)
    suspects = suspects[np.argsort(-sizes[suspects])]
    ladder = np.append(sizes[suspects], sizes.max(where=sizes <= _SUSPECT, initial=1.0))
    gaps = np.flatnonzero(ladder[:-1] >= _GAP * ladder[1:]) + 1
    best = NO_ROWS
    for k in gaps[gaps <= _LARGEST_SHARE * n]:
        is_one_sided = np.ptp(np.sign(residuals[suspects[:k]])) == 0
        rows = np.sort(model.rows[suspects[:k]])
        if (is_one_sided or k <= _LARGEST_TWO_SIDED * n) and group_p(model, rows, n) < _GROUP_P:
            # A larger group must add rows that are outliers in their own right.
            added = np.setdiff1d(rows, best)
            if len(best) == 0 or group_p(model.without(best), added, n) < _FURTHER_P:
                best = rows
    return best if len(best) > 1 else NO_ROWS


def group_p(model: Regression, rows: Ints, among: int) -> float:
    """The F test of giving each row its own mean, times the ways to choose so many ``among``."""
    clean, k = model.without(rows), len(rows)
    if clean.solution.rank < model.solution.rank or clean.df < 1:
        return 1.0
    p = float(f_upper((model.deviance - clean.deviance) / k / clean.dispersion, k, clean.df))
    log_ways = gammaln(among + 1) - gammaln(k + 1) - gammaln(among - k + 1)
    return float(np.exp(min(np.log(p) + log_ways, 0.0)))
