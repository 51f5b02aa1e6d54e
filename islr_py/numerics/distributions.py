"""Tail areas and quantiles. ``scipy.special`` imports and runs far faster than ``scipy.stats``.

Infinite degrees of freedom turn t into the normal distribution.
"""

import math
from typing import Any, overload

import numpy as np
from scipy import special

from islr_py.arrays import Floats


def t_two_sided(statistic: Any, df: Any) -> Any:
    """P(|T| > |statistic|)."""
    lower = -np.abs(statistic)
    return 2 * (special.ndtr(lower) if np.isinf(df).all() else special.stdtr(df, lower))


@overload
def t_multiplier(level: float, df: float) -> float: ...
@overload
def t_multiplier(level: float, df: float | Floats) -> float | Floats: ...
def t_multiplier(level: float, df: Any) -> Any:
    """The t with P(|T| < t) = level."""
    tail = (1 - level) / 2
    if np.ndim(df):
        return -special.stdtrit(df, tail)
    return -float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def f_upper(statistic: Any, numerator_df: Any, denominator_df: Any) -> Any:
    """P(F > statistic)."""
    return special.fdtrc(numerator_df, denominator_df, np.maximum(statistic, 0))


def chi_squared_upper(statistic: Any, df: Any) -> Any:
    """P(X² > statistic)."""
    # In older SciPy, a statistic of 0 has a tail of 1 even where there are no df.
    return special.chdtrc(df, np.where(np.isnan(df), np.nan, np.maximum(statistic, 0)))


def f_or_chi_squared_upper(f: Any, df: Any, denominator_df: float) -> Any:
    """P(F > f). With a known dispersion the denominator's df are infinite, and df × F is X²."""
    if math.isinf(denominator_df):
        return chi_squared_upper(f * df, df)
    return f_upper(f, df, denominator_df)


def normal_scores(n: int) -> Any:
    """The normal quantiles at R's ``ppoints(n)``, for a Q-Q plot."""
    a = 3 / 8 if n <= 10 else 1 / 2
    return special.ndtri((np.arange(1, n + 1) - a) / (n + 1 - 2 * a))
