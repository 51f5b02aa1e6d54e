"""Penalised fits as R prints them."""

import numpy as np
import pandas as pd

from islr_py.core.summaries import with_missingness
from islr_py.formula.design import INTERCEPT
from islr_py.models.glmnet.cv_fit import ValidatedPathFit
from islr_py.models.glmnet.fit import PathFit, PathSummary
from islr_py.numerics.rounding import round_decimals, signif
from islr_py.results.numbers import format_number
from islr_py.results.printing import vector_text
from islr_py.results.summary import wrapped
from islr_py.results.tables import AnovaTable

_DIGITS = 4


def fit_text(fit: PathFit) -> str:
    """What R prints for the fit itself."""
    table = _choices(fit) if isinstance(fit, ValidatedPathFit) else _steps(fit)
    return f"\nCall:  {fit.r_call.without('control')} \n\n{table}\n"


def _steps(fit: PathFit) -> str:
    """The size, percentage of deviance explained and penalty at each step."""
    columns = {
        "Df": fit.df,
        "%Dev": round_decimals(100 * fit.dev_ratio, 2),
        "Lambda": signif(fit.lambda_, _DIGITS),
    }
    return str(AnovaTable.of(pd.DataFrame(columns, range(1, len(fit.df) + 1))))


def _choices(fit: ValidatedPathFit) -> str:
    """The measure, and a row for each of the two chosen penalties."""
    at = np.array(list(fit.curve.positions.values()))
    columns = {
        "Lambda": fit.lambda_[at],
        "Index": at + 1,
        "Measure": fit.cvm[at],
        "SE": fit.cvsd[at],
        "Nonzero": fit.nzero[at],
    }
    table = AnovaTable.of(pd.DataFrame(columns, list(fit.curve.positions)), digits=_DIGITS)
    return f"Measure: {fit.name} \n\n{table}"


def estimates_used(fit: PathFit) -> pd.Series:
    """The intercept and non-zero slopes at ``lambda_used``."""
    names = [INTERCEPT, *fit.frame.predictor_columns]
    estimates = pd.Series(fit.path.coefficients[:, fit.position], names)
    return estimates[(estimates != 0) | (estimates.index == INTERCEPT)]


def summarise(fit: PathFit) -> PathSummary:
    """What R prints, followed by the model that stands for the fit."""
    how, estimates = f", chosen by {fit.chooser}" if fit.chooser else "", estimates_used(fit)
    lead = f"Non-zero coefficients at lambda = {format_number(fit.lambda_used, _DIGITS)}{how}:"
    text = f"{fit}\n{wrapped(lead, hanging='')}\n{vector_text(estimates, _DIGITS, gap=2)}"
    return PathSummary(with_missingness(text, fit.frame), fit.notes, estimates)
