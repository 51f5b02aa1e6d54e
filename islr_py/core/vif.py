"""Generalised variance inflation factors (Fox and Monette, 1992)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.absorbed_least_squares import Solution, regression


def variance_inflation(frame: ModelFrame) -> pd.DataFrame:
    """The VIF of each term, for a model that has no least-squares solution of its own."""
    frame = frame.complete()
    if not frame.design.terms.intercept:
        frame = frame.with_design(frame.design.with_intercept(True))
    groups = frame.design.term_columns
    if frame.design.width > len(frame):
        return _table(groups, np.full(len(groups), np.inf))
    solution = regression(frame.regressors, np.zeros(len(frame)), frame.weights, intercept=True)
    return inflation_of(solution, groups, intercept=True)


def inflation_of(solution: Solution, groups: Mapping[str, Ints], intercept: bool) -> pd.DataFrame:
    """det(A_jj) det((A⁻¹)_jj) for each group j of columns, where A is the centred X'WX.

    For one column this is 1 / (1 - R²) of its regression on the others. A group that is exactly
    dependent on other columns gets infinity.
    """
    dependent, factors = solution.in_dependence(), np.full(len(groups), np.inf)
    for position, columns in enumerate(groups.values()):
        if not dependent[columns].any():
            factors[position] = max(np.exp(solution.log_inflation(columns, int(intercept))), 1.0)
    return _table(groups, factors)


def inflation_of_estimates(covariance: Floats, groups: Mapping[str, Ints]) -> pd.DataFrame:
    """det(V_jj) det((V⁻¹)_jj), from a covariance V that is NaN where a column is aliased."""
    kept = np.flatnonzero(np.diag(covariance) > 0)
    errors = np.sqrt(np.diag(covariance)[kept])
    correlations = covariance[np.ix_(kept, kept)] / np.outer(errors, errors)
    both = np.array([correlations, np.linalg.pinv(correlations, hermitian=True)])
    factors = np.full(len(groups), np.inf)
    for position, columns in enumerate(groups.values()):
        if len(at := np.flatnonzero(np.isin(kept, columns))) == len(columns):
            factors[position] = max(np.exp(np.linalg.slogdet(both[:, at][..., at])[1].sum()), 1.0)
    return _table(groups, factors)


def _table(groups: Mapping[str, Ints], factors: Floats) -> pd.DataFrame:
    df = np.array([len(columns) for columns in groups.values()], dtype=np.int64)
    return pd.DataFrame(
        {"VIF": factors, "Df": df, "VIF^(1/(2*Df))": factors ** (1 / (2 * df))}, index=list(groups)
    )
