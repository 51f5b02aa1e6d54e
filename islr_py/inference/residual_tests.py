"""Tests on a fit's residuals: Breusch-Pagan, Durbin-Watson and the Bonferroni outlier test."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from islr_py.arguments import flag, number, one_of, whole_number
from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.formula.rows import listed_variables, per_row
from islr_py.formula.training import training_frame
from islr_py.formula.values import column_of_numbers
from islr_py.inference.classical.null import Density
from islr_py.inference.classical.result import HypothesisTest
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.absorbed_least_squares import regression
from islr_py.numerics.distributions import chi_squared_upper, t_two_sided
from islr_py.numerics.durbin_watson import approximate_tails, exact_tails
from islr_py.numerics.factor_matrix import column_stack
from islr_py.numerics.ranking import largest
from islr_py.numerics.rounding import signif
from islr_py.results.printing import frame_text
from islr_py.results.summary import Printed

_EXACT_BELOW = 100
_ALTERNATIVES = {"greater": "greater than 0", "less": "less than 0", "two.sided": "not 0"}


def breusch_pagan(fit: LinearModel, varformula: str | None, studentize: bool) -> HypothesisTest:
    """n R² of the squared residuals on the predictors (Koenker), or half the scaled ESS."""
    squares = _residuals(fit, "bptest") ** 2
    frame = fit.frame
    if varformula is not None:
        inputs = fit.inputs.using(varformula).take(frame.positions)
        inputs = replace(inputs, formula=varformula, offset=None, contrasts=None)
        frame = training_frame(inputs, needs_response=False)
        if len(frame) < len(fit.frame):
            raise DataError("varformula= has missing values in rows that the fit uses.")
    intercept, x = frame.design.terms.intercept, frame.regressors[fit.influence.rows]
    if not intercept:
        x = column_stack(x, np.ones(len(x)))[:, np.roll(np.arange(x.shape[1] + 1), 1)]
    auxiliary = regression(x, squares / squares.mean(), intercept=True)
    df, explained = auxiliary.rank - 1, auxiliary.explained(1)
    if df == 0:
        raise DataError("bptest() needs a predictor on which the variance might depend.")
    if flag("studentize", studentize):
        method, statistic = "studentized ", len(squares) * explained / (explained + auxiliary.rss)
    else:
        method, statistic = "", explained / 2
    p_value = float(chi_squared_upper(statistic, df))
    return HypothesisTest(
        method=f"{method}Breusch-Pagan test",
        data_name="fit",
        statistic_name="BP",
        statistic=statistic,
        p_value=p_value,
        parameters={"df": df},
        _null=Density("BP", statistic, "greater", "chi2", [df]),
    )


def durbin_watson(fit: LinearModel, order_by: PerRow, alternative: str) -> HypothesisTest:
    """d = Σ (eₜ - eₜ₋₁)² / Σ eₜ². As in lmtest, the p-value is exact below 100 rows."""
    one_of("alternative", alternative, _ALTERNATIVES)
    residuals = _residuals(fit, "dwtest")
    order = np.arange(len(residuals))
    if order_by is not None:
        order = np.argsort(ordering_key(fit, order_by)[fit.influence.rows], kind="stable")
        residuals = residuals[order]
    d = float(np.sum(np.diff(residuals) ** 2) / (residuals @ residuals))
    if len(residuals) < _EXACT_BELOW:
        lower, upper = exact_tails(d, fit.influence.whitened_rows()[order])
    else:
        lower, upper = approximate_tails(d, *(b[order] for b in fit.influence.whitened_blocks()))
    p_value = {"greater": lower, "less": upper, "two.sided": 2 * min(lower, upper)}[alternative]
    claim = f"true autocorrelation is {_ALTERNATIVES[alternative]}"
    return HypothesisTest(
        method="Durbin-Watson test",
        data_name="fit",
        statistic_name="DW",
        statistic=d,
        p_value=p_value,
        alternative=claim,
    )


def ordering_key(fit: Fit, order: PerRow) -> Floats:
    """For each row used, the number or date that puts the rows in order."""
    if isinstance(order, str) and order.lstrip().startswith("~"):
        variables = listed_variables(order, fit.inputs)
        if len(variables) != 1:
            raise DataError(f"The ordering {order!r} must name one column. Put arithmetic in I().")
        order = variables[0]
    vector, _ = per_row(order, "The ordering", fit.inputs)
    key = column_of_numbers(vector, "The ordering")[fit.frame.positions]
    if np.isnan(key).any():
        raise DataError("The ordering is missing in some rows that the fit uses.")
    return key


@dataclass(frozen=True, eq=False, repr=False)
class OutlierTest(Printed):
    """The rows whose Bonferroni p-value is below the cutoff, or else the most extreme row."""

    table: pd.DataFrame
    cutoff: float

    @property
    def statistic(self) -> float:
        """The most extreme studentised residual."""
        return float(self.table["rstudent"].iloc[0])

    @property
    def p_value(self) -> float:
        """Its Bonferroni p-value."""
        return float(self.table["Bonferroni p"].iloc[0])

    def __str__(self) -> str:
        shown, adjusted = self.table.copy(), self.table["Bonferroni p"]
        shown["Bonferroni p"] = adjusted.where(adjusted < 1)
        heading = (
            f"No Studentized residuals with Bonferroni p < {self.cutoff:g}\nLargest |rstudent|:\n"
        )
        for name in shown.columns[1:]:
            shown[name] = signif(shown[name], 5)
        return (heading if self.p_value > self.cutoff else "") + frame_text(shown)


def bonferroni_outliers(fit: LinearModel, cutoff: float, n_max: int) -> OutlierTest:
    """Each studentised residual's two-sided p-value, times the number of rows."""
    _residuals(fit, "outlier_test")
    studentised = fit.rstudent().dropna()
    extreme = studentised.iloc[
        largest(np.abs(studentised.to_numpy()), whole_number("n_max", n_max))
    ]
    p_values = t_two_sided(extreme.to_numpy(), fit.influence.studentised_df)
    adjusted = np.minimum(p_values * len(studentised), 1)
    columns = {"rstudent": extreme.array, "unadjusted p-value": p_values, "Bonferroni p": adjusted}
    shown = max(int((adjusted <= number("cutoff", cutoff, 0)).sum()), 1)
    return OutlierTest(pd.DataFrame(columns, index=extreme.index).iloc[:shown], cutoff)


def _residuals(fit: LinearModel, verb: str) -> Floats:
    if fit.df_residual < 2 or not fit.influence.pearson_residuals.any():
        raise DataError(
            f"{verb}() needs residuals, but this model fits (almost) every row exactly."
        )
    return fit.influence.pearson_residuals
