"""What the summaries of linear, generalised linear and additive models share."""

from functools import cached_property
from typing import NamedTuple, TypeVar

import pandas as pd

from islr_py.inference.estimates import Covariance, noted
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factors import folded_columns
from islr_py.models.shared.coefficient_summary import CoefficientSummary
from islr_py.models.shared.folded_factors import folded_text
from islr_py.results.coefficient_text import coefficient_text

DIGITS = 4

_Fit = TypeVar("_Fit", bound=LinearModel)


class FStatistic(NamedTuple):
    """The test of all the slopes together."""

    value: float
    numdf: float
    dendf: float
    p_value: float


class RegressionSummary(CoefficientSummary[_Fit]):
    """The coefficients and the diagnostics.

    As in R, ``coefficients`` leaves out aliased columns, which ``aliased`` marks.
    """

    def __init__(self, fit: _Fit, vcov: Covariance = None, level: float | None = None) -> None:
        super().__init__(fit, vcov, level)
        self._method = self._estimates.method
        self._all_coefficients = self._estimates.tests()
        self.dispersion = fit.dispersion
        self.deviance = fit.deviance()
        self.df_residual = fit.df_residual

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimate, standard error, test statistic and p-value."""
        return noted(self._all_coefficients.take(self._fit.solution.kept), self._estimates)

    @property
    def aliased(self) -> pd.Series:
        """Which columns have no estimate."""
        return self._fit.coef().isna()

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """(X'WX)⁻¹, for the coefficients estimated."""
        factor, names = self._fit.solution.inverse_factor, self.coefficients.index
        return pd.DataFrame(factor @ factor.T, names, names)

    @property
    def df(self) -> tuple[int, int, int]:
        """The rank, the residual degrees of freedom and the number of columns."""
        return self._fit.rank, self.df_residual, self._fit.design.width

    @cached_property
    def leverage(self) -> pd.Series:
        """Each row's leverage."""
        return self._fit.hatvalues()

    @cached_property
    def studentized_residuals(self) -> pd.Series:
        """Each row's residual, in standard errors estimated without that row."""
        return self._fit.rstudent()

    @cached_property
    def cooks_distance(self) -> pd.Series:
        """Each row's Cook's distance."""
        return self._fit.cooks_distance()

    def _coefficient_block(self) -> str:
        n_aliased = len(self._fit.solution.aliased)
        if len(self._all_coefficients) == 0:
            return "No Coefficients"
        heading = f" ({n_aliased} not defined because of singularities)" if n_aliased else ""
        shown = self._all_coefficients[~folded_columns(self._fit.design)]
        table = [coefficient_text(shown, DIGITS)] if len(shown) else []
        # A robust test of so many small levels would be far too ready to find a difference.
        folded = folded_text(self._fit, has_tests=self._method is None)
        lines = [f"Coefficients:{heading}", *table, *[folded] * bool(folded)]
        return "\n".join(lines) + self._under_coefficients()

    def _printed_intervals(self, intervals: pd.DataFrame) -> pd.DataFrame:
        return intervals[~folded_columns(self._fit.design)]
