"""The book's counts: n rows, and p predictors, which are the columns besides the intercept."""

from islr_py.assess.teaching.arithmetic import Arithmetic, Number
from islr_py.inference.linear_model import LinearModel


def n_predictors(fit: LinearModel) -> float:
    """p."""
    return fit.rank - fit.design.terms.intercept


def n_coefficients(fit: LinearModel) -> tuple[str, Arithmetic]:
    """p + 1, or p without an intercept: as a factor in a formula, and in numbers."""
    p = Number(n_predictors(fit))
    return ("(p + 1)", p + 1) if fit.design.terms.intercept else ("p", p)


def residual_df(fit: LinearModel, left_out: int = 0) -> tuple[str, Arithmetic]:
    """n − p − 1, less any rows left out, in the same two ways."""
    df, more = Number(fit.nobs()) - n_predictors(fit), fit.design.terms.intercept + left_out
    return (f"(n − p − {more})", df - more) if more else ("(n − p)", df)
