"""What ``vcov=`` and ``level=`` add to the summary of a model with coefficients."""

import pandas as pd

from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance
from islr_py.results.printing import matrix_text
from islr_py.results.summary import Printed


class CoefficientSummary(Printed):
    """The estimates under the covariance asked for. With a level, ``conf_int`` is ``confint``'s."""

    def __init__(self, fit: CoefficientModel, vcov: Covariance, level: float | None) -> None:
        self._estimates = fit.estimates_under(vcov)
        chosen = None if vcov is None else self._estimates
        self.conf_int: pd.DataFrame | None = None
        if level is not None:
            self.conf_int = fit.confint(level=level, vcov=chosen)

    def _under_coefficients(self) -> str:
        text = f"\n{self._estimates.note}" if self._estimates.method else ""
        if self.conf_int is None or self.conf_int.empty:
            return text
        return f"{text}\n\nConfidence intervals:\n{matrix_text(self.conf_int, 4)}"
