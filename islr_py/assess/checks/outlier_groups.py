"""Groups of bad rows, which least squares bends to fit and so hides.

A high-breakdown fit follows the majority whatever the rest do. It also finds a "majority" in any
small sample, so a group must stand clear of it, and be significant after Bonferroni's adjustment
for every group of its size.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.masked_outliers import NO_ROWS
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.formula.frame import ModelFrame
from islr_py.inference.long_factors import main_factors
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.factor_matrix import FactorMatrix
from islr_py.numerics.robust_regression import high_breakdown_fit

_MOST_ROWS, _MOST_COLUMNS = 1_000, 30
# In a wider model so many slopes are refitted, and the rest stay as least squares has them.
_WIDE_COLUMNS = 10
_FEWEST_ROWS_PER_COLUMN, _FEWEST_WITH_A_LONG_FACTOR = 3, 1.5
_SUSPECT = 2.5
_GAP, _FAR_FROM_ALL = 1.5, 10
_LARGEST_SHARE, _LARGEST_TWO_SIDED = 0.4, 0.2
_GROUP_P, _FURTHER_P = 0.05, 1e-4


def hidden_group(frame: ModelFrame, model: Regression) -> Ints:
    """Rows of the frame that lie apart from a high-breakdown fit, beyond a gap in its residuals."""
    rank, n = model.solution.rank, len(model)
    if model.family != GAUSSIAN or model.extra_leverage is not None or not rank:
        return NO_ROWS
    if n < rank * (_FEWEST_ROWS_PER_COLUMN if model.levels is None else _FEWEST_WITH_A_LONG_FACTOR):
        return NO_ROWS
    if rank <= _MOST_COLUMNS:
        residuals, scale = _robust_residuals(model, model.y - model.offset, model.solution.kept)
    elif (levels := _levels(frame, model)) is not None:
        residuals, scale = _robust_residuals_within(model, levels)
    else:
        columns = _wildest_columns(model, with_constant=True)
        residuals, scale = _robust_residuals(model, model.y - model.eta, columns)
    if not scale > 1e-8 * np.abs(residuals).max():
        return NO_ROWS
    sizes = np.abs(residuals) / scale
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


def _robust_residuals(model: Regression, y: Floats, columns: Ints) -> tuple[Floats, float]:
    roots, at = np.sqrt(model.weights), model.sample(_MOST_ROWS)
    x = np.asarray(model.x[at][:, columns])
    robust = high_breakdown_fit(x * roots[at, None], (y * roots)[at])
    return (y - _predicted(model, columns, robust.coefficients)) * roots, robust.scale


def _robust_residuals_within(model: Regression, levels: Ints) -> tuple[Floats, float]:
    """The slopes come from differences between two rows of a level, in which its effect cancels."""
    rng = np.random.default_rng(0)
    order = rng.permutation(model.sample(4 * _MOST_ROWS))
    order = order[np.argsort(levels[order], kind="stable")]
    pairs = np.column_stack([order[:-1], order[1:]])[np.diff(levels[order]) == 0]
    first, second = rng.permutation(pairs)[:_MOST_ROWS].T
    columns, y = _wildest_columns(model, with_constant=False), model.y - model.eta
    if len(first) < _FEWEST_ROWS_PER_COLUMN * (len(columns) + 1):
        return y, 0.0
    x = np.asarray(model.x[first][:, columns]) - np.asarray(model.x[second][:, columns])
    roots = (1 / model.weights[first] + 1 / model.weights[second]) ** -0.5
    robust = high_breakdown_fit(x * roots[:, None], (y[first] - y[second]) * roots)
    # Least squares has let the bad rows drag their levels' effects, so those are put back.
    means = pd.Series(model.eta - model.offset).groupby(levels).transform("mean").to_numpy()
    residuals = y + means - _predicted(model, columns, robust.coefficients)
    residuals -= _level_medians(residuals, levels)
    return residuals * np.sqrt(model.weights), robust.scale


def _predicted(model: Regression, columns: Ints, coefficients: Floats) -> Floats:
    every = np.zeros(model.x.shape[1])
    every[columns] = np.nan_to_num(coefficients)
    return np.asarray(model.x @ every)


def _levels(frame: ModelFrame, model: Regression) -> Ints | None:
    if model.levels is not None:
        return model.levels
    return next((factor.codes(frame)[model.rows] for factor in main_factors(frame)), None)


def _wildest_columns(model: Regression, with_constant: bool) -> Ints:
    """The measured columns that reach furthest beyond their quartiles."""
    x, at = model.x[model.searched], np.arange(model.x.shape[1])
    x, at = (x.dense, x.dense_at) if isinstance(x, FactorMatrix) else (x, at)
    lowest, highest = x.min(axis=0), x.max(axis=0)
    is_kept = np.isin(at, model.solution.kept)
    constant = at[is_kept & (lowest == highest)] if with_constant else NO_ROWS
    is_measured = is_kept & ((x > lowest) & (x < highest)).any(axis=0)
    widths = np.ptp(np.quantile(x[:_MOST_ROWS, is_measured], [0.25, 0.75], axis=0), axis=0)
    shares = widths / (highest - lowest)[is_measured]
    wildest = np.argsort(np.where(widths > 0, shares, np.inf))[:_WIDE_COLUMNS]
    return np.concatenate([constant, at[is_measured][wildest]])


def _level_medians(values: Floats, levels: Ints) -> Floats:
    """Without the values that are far from all levels, since those may be most of a small one."""
    column, gaps = pd.Series(values), np.abs(values - np.median(values))
    usual = column.mask(gaps > _FAR_FROM_ALL * np.median(gaps))
    medians = usual.groupby(levels).transform("median")
    return medians.fillna(column.groupby(levels).transform("median")).to_numpy()


def group_p(model: Regression, rows: Ints, among: int) -> float:
    """The F test of giving each row its own mean, times the ways to choose so many ``among``."""
    clean, k = model.without(rows), len(rows)
    if clean.solution.rank < model.solution.rank or clean.df < 1:
        return 1.0
    p = float(f_upper((model.deviance - clean.deviance) / k / clean.dispersion, k, clean.df))
    log_ways = gammaln(among + 1) - gammaln(k + 1) - gammaln(among - k + 1)
    return float(np.exp(min(np.log(p) + log_ways, 0.0))) if p else 0.0
