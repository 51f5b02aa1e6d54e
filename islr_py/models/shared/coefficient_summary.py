"""What ``vcov=`` and ``level=`` add to the summary of a model with coefficients."""

from functools import cached_property
from typing import Generic, TypeVar

import pandas as pd

from islr_py.errors import DataError
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance, noted
from islr_py.results.printing import matrix_text
from islr_py.results.summary import Printed

_Fit = TypeVar("_Fit", bound=CoefficientModel)


class CoefficientSummary(Printed, Generic[_Fit]):
    """The estimates under the covariance asked for. With a level, ``conf_int`` is ``confint``'s."""

    def __init__(self, fit: _Fit, vcov: Covariance, level: float | None) -> None:
        self._fit, self.notes, self._estimates = fit, fit.notes, fit.estimates_under(vcov)
        chosen = None if vcov is None else self._estimates
        self.conf_int: pd.DataFrame | None = None
        if level is not None:
            self.conf_int = fit.confint(level=level, vcov=chosen)

    @property
    def aic(self) -> float:
        """-2 log L + 2 df."""
        return self._fit.aic()

    @cached_property
    def vif(self) -> pd.DataFrame:
        """Each term's generalised variance inflation factor."""
        return self._fit.vif()

    def to_explain(self) -> object:
        if self._estimates.method:
            raise DataError("The lessons work out the usual errors, so leave out vcov=.")
        return self._fit

    def _under_coefficients(self) -> str:
        text = f"\n{self._estimates.note}" if self._estimates.method else ""
        if self.conf_int is None or (shown := self._printed_intervals(self.conf_int)).empty:
            return text
        return f"{text}\n\nConfidence intervals:\n{matrix_text(shown, 4)}"

    def _printed_intervals(self, intervals: pd.DataFrame) -> pd.DataFrame:
        return intervals


class TValueSummary(CoefficientSummary[_Fit]):
    """As MASS prints it: ``coefficients`` stops at the t values, and ``p_values`` is apart."""

    def __init__(self, fit: _Fit, vcov: Covariance, level: float | None) -> None:
        super().__init__(fit, vcov, level)
        tests = self._estimates.tests()
        table = tests.iloc[:, :3].set_axis(["Value", "Std. Error", "t value"], axis=1)
        self.coefficients = noted(table, self._estimates)
        self.p_values = tests.iloc[:, 3].rename(None)
