"""Variances, covariances and scaling, with R's divisor of n - 1."""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, ratio
from islr_py.errors import DataError


def variance(x: Floats) -> Any:
    """Σ(x - x̄)² / (n - 1)."""
    # np.var would warn of a single value, which is NA in R.
    return np.sum((x - x.mean()) ** 2) / (x.size - 1)


def is_constant(columns: Floats) -> Any:
    """Whether each column has one value, apart from any that are missing."""
    lowest = np.fmin.reduce(columns, axis=0, initial=np.inf)
    return lowest == np.fmax.reduce(columns, axis=0, initial=-np.inf)


def centres_and_spreads(
    columns: Floats, center: bool | Floats, scale: bool | Floats, lost_df: float = 1
) -> tuple[Floats, Floats]:
    """Each column's mean and √(Σ(x - centre)² / (n - 1)), unless declined or given instead.

    A spread that is only rounding error comes back as 0.
    """
    known = np.isfinite(columns)
    n = known.sum(axis=0)
    centres = _chosen("center", center, ratio(np.sum(columns, axis=0, where=known), n), 0)
    squares = np.sum((columns - centres) ** 2, axis=0, where=known)
    spreads = _chosen("scale", scale, np.sqrt(squares / np.maximum(n - lost_df, 1)), 1)
    is_flat = is_constant(columns) & (center is True) & (scale is True)
    return centres, np.where(is_flat | (np.abs(spreads) <= 2**-50 * np.abs(centres)), 0, spreads)


def _chosen(name: str, choice: bool | Floats, if_true: Floats, if_false: float) -> Floats:
    if isinstance(choice, bool):
        return if_true if choice else np.full_like(if_true, if_false)
    if choice.size not in (1, len(if_true)):
        raise DataError(f"{name}= needs one value for each column.")
    return choice.ravel()


@np.errstate(invalid="ignore")
def association(x: Floats, y: Floats, method: str, *, is_pairwise: bool) -> Floats:
    """Each column of x with each of y: the "covariance", or the correlation by this method.

    A missing value makes the result missing, unless each pair is to use its own complete rows.
    """
    if method == "kendall":
        from scipy.stats import kendalltau

        def tau(a: Floats, b: Floats) -> float:
            kept = ~np.isnan([a, b]).any(axis=0) | (not is_pairwise)
            return float(kendalltau(a[kept], b[kept])[0]) if kept.sum() > 1 else np.nan

        return np.array([[tau(a, b) for b in y.T] for a in x.T])
    if not (is_pairwise and (np.isnan(x).any() or np.isnan(y).any())):
        a, b = _deviations(x, method), _deviations(y, method)
        squares = np.outer(np.sum(a**2, axis=0), np.sum(b**2, axis=0))
        return ratio(a.T @ b, max(len(x) - 1, 0) if method == "covariance" else np.sqrt(squares))
    found = np.empty((x.shape[1], y.shape[1]))
    for j, column in enumerate(y.T):
        known = ~(np.isnan(x) | np.isnan(column)[:, None])
        a, b = (_deviations(np.where(known, v, np.nan), method) for v in (x, column[:, None]))
        ab, aa, bb = (np.sum(v, axis=0, where=known) for v in (a * b, a**2, b**2))
        df = np.maximum(known.sum(axis=0) - 1, 0)
        found[:, j] = ratio(ab, df if method == "covariance" else np.sqrt(aa * bb))
    return found


def _deviations(columns: Floats, method: str) -> Floats:
    """Each value, or for Spearman its rank, less the mean of its column."""
    if method == "spearman":
        columns = pd.DataFrame(columns).rank().to_numpy()
    known = ~np.isnan(columns)
    # Measured from its smallest value, a constant column is exactly zero.
    shifted: Floats = columns - np.fmin.reduce(columns, axis=0, initial=np.inf)
    return shifted - ratio(np.sum(shifted, axis=0, where=known), known.sum(axis=0))
