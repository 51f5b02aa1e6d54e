"""Penalised fits as R prints them, and as R code."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.core.summaries import with_missingness
from islr_py.formula.design import INTERCEPT
from islr_py.numerics.rounding import round_decimals, signif
from islr_py.results.numbers import format_number
from islr_py.results.printing import vector_text
from islr_py.results.summary import Printed, with_notes, wrapped
from islr_py.results.tables import AnovaTable

if TYPE_CHECKING:
    from islr_py.models.glmnet.cv_fit import ValidatedPathFit
    from islr_py.models.glmnet.fit import PathFit

_DIGITS = 4


def printed_path(fit: "PathFit") -> str:
    """The call, then the size, percentage of deviance explained and penalty at each step."""
    columns = {
        "Df": fit.df,
        "%Dev": round_decimals(100 * fit.dev_ratio, 2),
        "Lambda": signif(fit.lambda_, _DIGITS),
    }
    table = pd.DataFrame(columns, range(1, len(fit.df) + 1))
    return f"\nCall:  {fit.r_call.without('control')} \n\n{AnovaTable.of(table)}\n"


def printed_choice(fit: "ValidatedPathFit") -> str:
    """The call, the measure, and a row for each of the two chosen penalties."""
    at = np.array(list(fit.curve.positions.values()))
    columns = {
        "Lambda": fit.lambda_[at],
        "Index": at + 1,
        "Measure": fit.cvm[at],
        "SE": fit.cvsd[at],
        "Nonzero": fit.nzero[at],
    }
    table = AnovaTable.of(pd.DataFrame(columns, list(fit.curve.positions)), digits=_DIGITS)
    return f"\nCall:  {fit.r_call.without('control')} \n\nMeasure: {fit.name} \n\n{table}\n"


def estimates_used(fit: "PathFit") -> pd.Series:
    """The intercept and non-zero slopes at ``lambda_used``."""
    names = [INTERCEPT, *fit.frame.predictor_columns]
    estimates = pd.Series(fit.path.coefficients[:, fit.position], names)
    return estimates[(estimates != 0) | (estimates.index == INTERCEPT)]


@dataclass(frozen=True, eq=False, repr=False)
class PathSummary(Printed):
    """What R prints, followed by the model that stands for the fit."""

    _fit: "PathFit"

    @property
    def coefficients(self) -> pd.Series:
        """The intercept and non-zero slopes at ``lambda_used``."""
        return estimates_used(self._fit)

    def __str__(self) -> str:
        fit = self._fit
        how = f", chosen by {fit.chooser}" if fit.chooser else ""
        lead = f"Non-zero coefficients at lambda = {format_number(fit.lambda_used, _DIGITS)}{how}:"
        estimates = vector_text(self.coefficients, _DIGITS, gap=2)
        text = f"{fit}\n{wrapped(lead, hanging='')}\n{estimates}"
        return with_notes(with_missingness(text, fit.frame), fit.notes)
