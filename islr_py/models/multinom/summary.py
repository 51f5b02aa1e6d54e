"""The summary of a multinomial regression."""

import pandas as pd

from islr_py.core.summaries import with_missingness
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance, noted
from islr_py.models.shared.coefficient_summary import CoefficientSummary
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.coefficient_text import coefficient_text
from islr_py.results.numbers import format_number
from islr_py.results.printing import axis_labels, matrix_text, vector_text
from islr_py.results.summary import with_notes


def fit_text(fit: CoefficientModel, estimates: str | None = None) -> str:
    """What nnet prints: the call, the coefficients or other ``estimates``, and the deviance."""
    if estimates is None:
        table = fit.coef()
        estimates = vector_text(table.iloc[0]) if len(table) == 1 else matrix_text(table)
    text = (
        f"Call:\n{fit.call.r()}\n\nCoefficients:\n{estimates}\n\n"
        f"Residual Deviance: {format_number(-2 * fit.log_lik())}\nAIC: {format_number(fit.aic())}"
    )
    return with_missingness(text, fit)


class MultinomSummary(CoefficientSummary[CoefficientModel]):
    """What nnet prints, then z tests. Each table has a row for each class but the first."""

    def __init__(
        self, fit: CoefficientModel, null_deviance: float, vcov: Covariance, level: float | None
    ) -> None:
        super().__init__(fit, vcov, level)
        self.deviance, self.null_deviance = -2 * fit.log_lik(), null_deviance

    @property
    def coefficients(self) -> pd.DataFrame:
        """The estimates, on the scale of log odds against the first class."""
        return pd.DataFrame(self._fit.coef())

    @property
    def standard_errors(self) -> pd.DataFrame:
        """From the inverse of the information, or from ``vcov``."""
        table = self.coefficients
        errors = self._estimates.standard_errors.reshape(table.shape)
        return noted(pd.DataFrame(errors, table.index, table.columns, copy=True), self._estimates)

    @property
    def z_values(self) -> pd.DataFrame:
        """Estimate over standard error."""
        return self.coefficients / self.standard_errors

    @property
    def p_values(self) -> pd.DataFrame:
        """Two-sided, from the normal distribution."""
        return pd.DataFrame(t_two_sided(self.z_values, float("inf")))

    def __str__(self) -> str:
        fit, estimates, errors = self._fit, self.coefficients, self.standard_errors
        labels = axis_labels(pd.Index(list(fit.classes or ())))
        if len(estimates) == 1:
            tables = matrix_text(
                pd.DataFrame({"Values": estimates.iloc[0], "Std. Err.": errors.iloc[0]})
            )
        else:
            tables = f"{matrix_text(estimates)}\n\nStd. Errors:\n{matrix_text(errors)}"
        modelled = labels[1] if len(estimates) == 1 else "each class"
        heading = f"z tests of the log odds of {modelled} against {labels[0]}:"
        tests = coefficient_text(self._estimates.tests()) + self._under_coefficients()
        return with_notes(f"{fit_text(fit, tables)}\n\n{heading}\n{tests}", fit.notes)
