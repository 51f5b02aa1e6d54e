"""A robust regression and its summary, printed as MASS prints them."""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.core.fit import Fit
from islr_py.core.summaries import missingness_lines
from islr_py.inference.estimates import Covariance
from islr_py.models.shared.coefficient_summary import TValueSummary
from islr_py.numerics.rounding import signif
from islr_py.results.code import Code, RCall
from islr_py.results.numbers import format_number, format_numbers
from islr_py.results.printing import matrix_text, vector_text
from islr_py.results.summary import with_notes

_DIGITS = 4


def r_call(fit: Fit) -> RCall:
    """MASS takes psi as a function, and an offset only within the formula."""
    given = fit.call.given()
    if "psi" in given:
        given["psi"] = Code(f"psi.{given['psi']}")
    call = fit.call.r(arguments=given, package="MASS")
    if offset := fit.call.r_per_row.get("offset"):
        formula = Code(f"{call.keywords['formula']} + offset({offset})")
        return call.without("offset").with_arguments(formula=formula)
    return call


def fit_text(fit: Any) -> str:
    """What R prints for the fit itself."""
    ending = (
        "Converged in {} iterations" if fit.converged else "Ran {} iterations without convergence"
    )
    closing = [
        f"Degrees of freedom: {fit.nobs()} total; {fit.df_residual} residual",
        *missingness_lines(fit, "  "),
        f"Scale estimate: {format_number(float(signif(fit.s, 3)))} ",
    ]
    opening = f"Call:\n{fit.r_call}\n{ending.format(fit.iter)}"
    return "\n\n".join([opening, f"Coefficients:\n{vector_text(fit.coef())}", "\n".join(closing)])


class RlmSummary(TValueSummary[Any]):
    """R's ``summary.rlm``. ``sigma`` is the robust scale, and ``stddev`` scales the errors."""

    def __init__(self, fit: Any, vcov: Covariance = None, level: float | None = None) -> None:
        super().__init__(fit, vcov, level)
        self.sigma, self.stddev = fit.s, float(np.sqrt(fit.dispersion))

    def __str__(self) -> str:
        fit, table = self._fit, self.coefficients
        if fit.df_residual > 5 or fit.training is None:
            residuals = pd.Series(fit.residual_quartiles, ["Min", "1Q", "Median", "3Q", "Max"])
        else:
            labels = fit.frame.index[fit.frame.weights_or_ones > 0]
            residuals = pd.Series(fit.robust.residuals, labels)
        cells = format_numbers(table.to_numpy().round(_DIGITS).ravel() + 0.0)
        width = max(map(len, cells), default=0)
        texts = np.reshape([cell.rjust(width) for cell in cells], table.shape)
        coefficients = matrix_text(pd.DataFrame(texts, table.index, table.columns))
        sigma = format_number(float(signif(self.sigma, _DIGITS)))
        closing = f"Residual standard error: {sigma} on {fit.df_residual} degrees of freedom"
        blocks = [
            f"\nCall: {fit.r_call}\nResiduals:\n{vector_text(residuals, _DIGITS)}",
            f"Coefficients:\n{coefficients}{self._under_coefficients()}",
            "\n".join([closing, *missingness_lines(fit, "  ")]),
        ]
        return with_notes("\n\n".join(blocks), self.notes)
