"""A linear model and its summary, printed as R prints them."""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import ratio
from islr_py.core.summaries import missingness_lines
from islr_py.inference.estimates import Covariance
from islr_py.inference.linear_model import LinearModel
from islr_py.models.shared.folded_factors import coefficients_text
from islr_py.models.shared.regression_summary import DIGITS, FStatistic, RegressionSummary
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.rounding import signif
from islr_py.results.numbers import format_number, format_p_values, format_significant, zap_small
from islr_py.results.printing import vector_text
from islr_py.results.summary import with_notes


class LinearSummary(RegressionSummary[LinearModel]):
    """R's ``summary.lm``, with the diagnostics beside it.

    R² is 1 - RSS / TSS, where TSS is about the mean if there is an intercept and about zero if not.
    With ``vcov``, the F statistic is the Wald test under that covariance.
    """

    def __init__(
        self, fit: LinearModel, vcov: Covariance = None, level: float | None = None
    ) -> None:
        super().__init__(fit, vcov, level)
        intercept = int(fit.design.terms.intercept)
        slopes = fit.rank - intercept
        explained = fit.solution.explained(intercept)
        self.sigma = float(np.sqrt(self.dispersion))
        self.null_deviance = explained + self.deviance
        self.r_squared = float(ratio(explained, self.null_deviance)) if slopes else 0.0
        lost = (1 - self.r_squared) * (fit.nobs() - intercept)
        self.adj_r_squared = 1 - float(ratio(lost, self.df_residual)) if slopes else 0.0
        self.fstatistic: FStatistic | None = None
        if slopes:
            wald = float(ratio(explained, self.dispersion))
            if self._method is not None:
                wald = self._estimates.joint_statistic(fit.solution.kept[intercept:])
            p_value = float(f_upper(wald / slopes, slopes, self.df_residual))
            self.fstatistic = FStatistic(wald / slopes, slopes, self.df_residual, p_value)

    @property
    def residuals(self) -> pd.Series:
        """The weighted residuals, √w e."""
        return self._fit.frame.series(self._fit.influence.deviance_residuals)

    def __str__(self) -> str:
        sigma = "NaN" if np.isnan(self.sigma) else format_number(float(signif(self.sigma, DIGITS)))
        closing = [
            f"Residual standard error: {sigma} on {self.df_residual} degrees of freedom",
            *missingness_lines(self._fit, "  "),
            *self._fit_lines(),
        ]
        blocks = [self._residual_block(), self._coefficient_block(), "\n".join(closing)]
        return with_notes("\n\n".join([f"\nCall:\n{self._fit.call.r()}", *blocks]), self.notes)

    def _residual_block(self) -> str:
        fit: Any = self._fit
        heading = "Weighted Residuals:" if fit.has_varying_weights else "Residuals:"
        if self.df_residual == 0:
            return f"{heading}\nALL {fit.rank} residuals are 0: no residual degrees of freedom!"
        if self.df_residual > 5 or fit.training is None:
            quartiles = zap_small(fit.residual_quartiles, DIGITS + 1)
            shown = pd.Series(quartiles, ["Min", "1Q", "Median", "3Q", "Max"])
        else:
            shown = self.residuals
        return f"{heading}\n{vector_text(shown, DIGITS)}"

    def _fit_lines(self) -> list[str]:
        if (f := self.fstatistic) is None:
            return []
        r_squared, adjusted, value = (
            format_significant(x, DIGITS) for x in (self.r_squared, self.adj_r_squared, f.value)
        )
        p_value = format_p_values([f.p_value], DIGITS)[0]
        return [
            f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} ",
            f"F-statistic: {value} on {f.numdf} and {f.dendf} DF,  p-value: {p_value}",
        ]


def fit_text(fit: LinearModel) -> str:
    """What R prints for the fit itself."""
    shown = coefficients_text(fit)
    return f"\nCall:\n{fit.call.r()}\n\n{shown if fit.design.columns else 'No coefficients'}\n"
