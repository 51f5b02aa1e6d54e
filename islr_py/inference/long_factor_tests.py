"""The test of all of a long factor's coefficients together."""

from typing import NamedTuple

import numpy as np

from islr_py.errors import DataError
from islr_py.inference.capabilities import has_family
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factors import LongFactor
from islr_py.numerics.distributions import chi_squared_upper, f_upper


class FactorTest(NamedTuple):
    """F on ``df`` and ``error_df``; or, where that is infinite, Rao's score statistic on ``df``."""

    statistic: float
    df: int
    error_df: float
    p: float


def factor_test(fit: LinearModel, factor: LongFactor) -> FactorTest | None:
    """As ``drop1`` gives it, under the model's own errors. None if it would not be of the levels.

    Where levels have few rows, Wald's test of a ``glm`` finds too little and the likelihood ratio
    too much, so the score test is used.
    """
    is_of_zero = factor.n_levels == len(factor.columns)
    if is_of_zero or not factor.is_additive or fit.has_curves or not fit.df_residual:
        return None
    every = np.arange(fit.design.width)
    others = np.delete(every, factor.columns)
    if (df := fit.rank - fit.solution.restricted_to(others).rank) == 0:
        return None
    if not has_family(fit):
        f = fit.solution.gain(others, factor.columns)[0] / df / (fit.dispersion or np.nan)
        return FactorTest(f, df, fit.df_residual, float(f_upper(f, df, fit.df_residual)))
    if fit.training is None:
        return None
    refits = fit.submodels(fit.frame)
    try:
        score = refits.score(others, refits, every) / (fit.dispersion or np.nan)
    except DataError:
        return None
    return FactorTest(score, df, np.inf, float(chi_squared_upper(score, df)))
