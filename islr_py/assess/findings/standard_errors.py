"""The standard errors that findings rest on: the reader's, the checks' or the model's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from islr_py.assess.checks.finding import CorrectedErrors
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_family
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance, Estimates
from islr_py.results.code import Code, PythonCall, python_value


@dataclass(frozen=True, eq=False)
class ErrorBasis:
    """A ``fit``, perhaps refitted with a quasi family, and any ``vcov`` other than its own.

    Each has its code. ``method`` names errors that are not those of the user's fit. Without
    ``has_errors`` there are none that can be trusted.
    """

    fit: CoefficientModel
    fit_code: Code = Code("fit")  # noqa: RUF009
    vcov: Estimates | None = None
    vcov_code: str = ""
    method: str | None = None
    has_errors: bool = True

    @classmethod
    def of(
        cls, fit: CoefficientModel, vcov: Covariance, corrected: CorrectedErrors | None
    ) -> "ErrorBasis":
        """The errors that ``vcov`` asks for; without it, those that the checks have corrected."""
        if vcov is not None:
            other = fit.other_covariance(vcov)
            return cls._under(fit, other, _written(vcov, other)) if other else cls(fit)
        if corrected is None:
            return cls(fit)
        try:
            if corrected.family is not None and has_family(fit):
                changes: dict[str, Any] = {"family": corrected.family}
                if fit.link_name != fit.family.links[0]:
                    changes["link"] = fit.link_name
                call = PythonCall("update", [Code("fit")], changes)
                return cls(fit.update(**changes), Code(call), method=corrected.family)
            if other := fit.other_covariance(corrected.vcov):
                return cls._under(fit, other, corrected.vcov_code)
        except DataError:
            pass  # As for a model with curves, which has no robust covariance.
        return cls(fit, has_errors=False)

    @classmethod
    def _under(cls, fit: CoefficientModel, other: Estimates, code: str) -> "ErrorBasis":
        return cls(fit, vcov=other, vcov_code=code, method=other.method)

    def run(self, function: Any, *leading: Any, **keywords: Any) -> tuple[Any, Code]:
        """``function(fit, ...)`` under these errors, and the code that does the same."""
        result = function(self.fit, *leading, **keywords, vcov=self.vcov)
        keywords |= {"vcov": Code(self.vcov_code)} if self.vcov else {}
        arguments = [*map(_in_full, leading), *(f"{k}={_in_full(v)}" for k, v in keywords.items())]
        return result, Code(f"{function.__name__}({', '.join([self.fit_code, *arguments])})")


def _written(vcov: Covariance, other: Estimates) -> str:
    """A matrix or a function has no name that a call could use, so its numbers are written out."""
    kept = np.ix_(other.kept, other.kept)
    return _in_full(vcov if isinstance(vcov, str) else other.covariance[kept].tolist())


def _in_full(value: Any) -> str:
    """As ``python_value``, which would abridge a long list."""
    if isinstance(value, list):
        return f"[{', '.join(map(_in_full, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_in_full(k)}: {_in_full(v)}' for k, v in value.items())}}}"
    return 'float("nan")' if value != value else python_value(value, "value")
