"""A generalised linear model as R prints, summarises and calls it."""

import numpy as np
import pandas as pd

from islr_py.core.summaries import missingness_lines
from islr_py.inference.estimates import Covariance
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.models.shared.folded_factors import coefficients_text
from islr_py.models.shared.regression_summary import DIGITS, RegressionSummary
from islr_py.numerics.rounding import signif
from islr_py.results.code import Code, RCall
from islr_py.results.numbers import format_number, format_numbers
from islr_py.results.summary import with_notes


class GlmSummary(RegressionSummary[GeneralisedModel]):
    """R's ``summary.glm``, with the diagnostics beside it."""

    def __init__(
        self, fit: GeneralisedModel, vcov: Covariance = None, level: float | None = None
    ) -> None:
        super().__init__(fit, vcov, level)
        self.family = fit.family
        self.null_deviance = fit.null_deviance
        self.df_null = fit.df_null
        self.iter = fit.iter

    @property
    def deviance_resid(self) -> pd.Series:
        """Each row's deviance residual."""
        return self._fit.frame.series(self._fit.family_residuals.deviance)

    def __str__(self) -> str:
        return with_notes("\n\n".join(self._blocks()), self.notes)

    def _blocks(self) -> list[str]:
        deviances = format_numbers([self.null_deviance, self.deviance], DIGITS + 1)
        df = format_numbers(np.array([self.df_null, self.df_residual]))
        closing = [
            f"    Null deviance: {deviances[0]}  on {df[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {df[1]}  degrees of freedom",
            *missingness_lines(self._fit, "  "),
            f"AIC: {format_number(self.aic, DIGITS + 1)}",
        ]
        dispersion = "NaN" if np.isnan(self.dispersion) else format_number(self.dispersion)
        return [
            f"\nCall:\n{_call_lines(self._fit)}",
            self._coefficient_block(),
            f"(Dispersion parameter for {self.family.name} family taken to be {dispersion})",
            "\n".join(closing),
            f"Number of Fisher Scoring iterations: {self.iter}",
        ]


def fit_text(fit: GeneralisedModel) -> str:
    """What R prints for the fit itself."""
    null, residual, aic = (
        format_number(float(signif(value, DIGITS)))
        for value in (fit.null_deviance, fit.deviance(), fit.aic())
    )
    lines = [
        f"\nCall:  {_call_lines(fit)}\n",
        coefficients_text(fit) if fit.design.columns else "No coefficients\n",
        f"\nDegrees of Freedom: {fit.df_null} Total (i.e. Null);  {fit.df_residual} Residual",
        *missingness_lines(fit, "  "),
        f"Null Deviance:\t    {null} ",
        f"Residual Deviance: {residual} \tAIC: {aic}",
    ]
    return "\n".join(lines)


def _call_lines(fit: GeneralisedModel) -> str:
    return f"{fit.r_call}\n{fit.headed()}".rstrip()


def r_code(fit: GeneralisedModel, package: str = "stats") -> RCall:
    """In R the link goes with the family."""
    family, given = fit.family, fit.call.given()
    link = "" if family.link.name == family.links[0] else f'(link = "{family.link.name}")'
    others = {name: value for name, value in given.items() if name not in ("family", "link")}
    return fit.call.r(None, {"family": Code(family.name + link), **others}, package)
