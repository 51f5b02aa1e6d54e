"""An ordinal regression and its summary, printed as MASS prints them."""

import pandas as pd

from islr_py.core.summaries import missingness_lines
from islr_py.inference.class_model import ClassModel
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance
from islr_py.models.shared.coefficient_summary import TValueSummary
from islr_py.results.numbers import format_numbers
from islr_py.results.printing import matrix_text, vector_text
from islr_py.results.summary import with_notes

_DIGITS = 4


def fit_text(fit: CoefficientModel) -> str:
    """What R prints for the fit itself."""
    values, first = pd.Series(fit.estimates.values, list(fit.estimates.names)), fit.design.width - 1
    slopes = vector_text(values.iloc[:first]) if first else ""
    return _laid_out(fit, slopes, vector_text(values.iloc[first:]))


class PolrSummary(TValueSummary[ClassModel]):
    """R's ``summary.polr``. ``coefficients`` has the slopes and then the thresholds."""

    def __init__(self, fit: ClassModel, vcov: Covariance, level: float | None) -> None:
        super().__init__(fit, vcov, level)
        self.deviance = fit.deviance()

    def __str__(self) -> str:
        first = self._fit.design.width - 1
        slopes = matrix_text(self.coefficients.iloc[:first], _DIGITS) if first else ""
        cells = self.coefficients.iloc[first:].map(lambda value: f"{value:.{_DIGITS}f}")
        width = cells.map(len).max(axis=None)
        thresholds = matrix_text(cells.map(lambda text: text.rjust(width)))
        errors = self._under_coefficients()
        return with_notes(_laid_out(self._fit, slopes, thresholds + errors), self.notes)


def _laid_out(fit: CoefficientModel, slopes: str, thresholds: str) -> str:
    deviance, aic = (
        format_numbers([value], nsmall=2)[0] for value in (-2 * fit.log_lik(), fit.aic())
    )
    closing = [f"Residual Deviance: {deviance} ", f"AIC: {aic} ", *missingness_lines(fit)]
    blocks = [f"Call:\n{fit.call.r()}", f"Coefficients:\n{slopes}" if slopes else "No coefficients"]
    return "\n\n".join([*blocks, f"Intercepts:\n{thresholds}", "\n".join(closing)])
