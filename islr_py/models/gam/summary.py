"""An additive model and its summary, printed as R's package gam prints them."""

from collections.abc import Callable
from functools import cached_property

import pandas as pd

from islr_py.arrays import ratio
from islr_py.core.summaries import missingness_lines
from islr_py.inference.estimates import Covariance
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.models.gam.anova import GamTests
from islr_py.models.glm.summary import GlmSummary
from islr_py.models.shared.regression_summary import DIGITS, FStatistic
from islr_py.numerics.distributions import f_upper
from islr_py.results.numbers import format_number, format_p_values
from islr_py.results.printing import frame_text, vector_text
from islr_py.results.summary import wrapped
from islr_py.results.tables import AnovaTable

CURVATURE = "Pr(non-linear)"


class GamSummary(GlmSummary):
    """R's ``summary.Gam``, with the coefficients and ``smooth_terms``.

    ``r_squared`` is the share of the null deviance explained.
    """

    def __init__(
        self,
        tests: GamTests,
        vcov: Covariance,
        level: float | None,
        df: pd.Series,
        concurvity: Callable[[], pd.Series],
    ) -> None:
        fit, self._tests, self._df, self._concurvity = tests.fit, tests, df, concurvity
        super().__init__(fit, vcov, level)
        self.sigma = fit.sigma()
        self.r_squared = 1 - float(ratio(self.deviance, self.null_deviance))
        self.adj_r_squared = 1 - float(ratio((1 - self.r_squared) * self.df_null, self.df_residual))
        self.fstatistic: FStatistic | None = None
        if (slopes := self.df_null - self.df_residual) and fit.family.estimates_dispersion:
            f = float(ratio((self.null_deviance - self.deviance) / slopes, self.dispersion))
            p_value = float(f_upper(f, slopes, self.df_residual))
            self.fstatistic = FStatistic(f, slopes, self.df_residual, p_value)

    @cached_property
    def parametric_anova(self) -> AnovaTable:
        """R's sequential tests of the linear parts."""
        return self._tests.parametric_table()

    @cached_property
    def anova(self) -> AnovaTable:
        """R's approximate tests of the curves."""
        return self._tests.nonparametric_table()

    @cached_property
    def smooth_terms(self) -> pd.DataFrame:
        """How each smooth was set, its df and concurvity, and a calibrated test of its curve."""
        smooths = self._tests.smooths
        columns = {
            "Set by": [term.set_by for term in smooths.values()],
            "Df": self._df,
            "Concurvity": self._concurvity(),
            CURVATURE: self._tests.curvature_tests(),
        }
        return AnovaTable.of(pd.DataFrame(columns, list(smooths)))

    def _blocks(self) -> list[str]:
        fit = self._fit
        quartiles = fit.residual_quartiles
        spread = vector_text(pd.Series(quartiles, ["Min", "1Q", "Median", "3Q", "Max"]), DIGITS)
        null, residual, aic, dispersion = (
            format_number(round(value, 4))
            for value in (self.null_deviance, self.deviance, self.aic, self.dispersion)
        )
        df = format_number(round(self.df_residual, 4))
        totals = [
            f"    Null Deviance: {null} on {self.df_null} degrees of freedom",
            f"Residual Deviance: {residual} on {df} degrees of freedom",
            f"AIC: {aic} ",
            *missingness_lines(self._fit, "  "),
        ]
        own = "These F tests use the model's own covariance." if self._method else ""
        blocks = [
            f"\nCall: {_call_text(fit)}\nDeviance Residuals:\n{spread}",
            f"(Dispersion Parameter for {self.family.name} family taken to be {dispersion})",
            "\n".join(totals),
            f"Number of Local Scoring Iterations: {self.iter} ",
            str(self.parametric_anova.with_footer(own)),
        ]
        if not fit.has_curves:
            return [*blocks, self._coefficient_block()]
        return [*blocks, str(self.anova), self._coefficient_block(), self._smooth_block()]

    def _smooth_block(self) -> str:
        table = pd.DataFrame(self.smooth_terms).round({"Df": 2, "Concurvity": 2})
        table[CURVATURE] = format_p_values(table[CURVATURE], DIGITS - 1)
        advice = wrapped(
            "A smooth term's coefficient is its linear part. Prefer this test of its curve to the "
            "nonparametric table's, which is R's approximation unless REML set the term."
        )
        return f"Smooth terms:\n{frame_text(table)}\n{advice}"


def fit_text(fit: GeneralisedModel) -> str:
    """What R prints for the fit itself."""
    df, deviance = format_number(round(fit.df_residual, 5)), format_number(round(fit.deviance(), 5))
    return (
        f"Call:\n{_call_text(fit)}\n\nDegrees of Freedom: {fit.df_null} total; {df} Residual\n"
        f"Residual Deviance: {deviance} "
    )


def _call_text(fit: GeneralisedModel) -> str:
    call = str(fit.call.r())
    return call if fit.event is None else f"{call}\nModelled: P({fit.event})"
