"""Fits that have a likelihood, and the information criteria that come from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from islr_py.arguments import number
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.inference.labelling import numbered_models, numbered_rows
from islr_py.inference.nesting import require_same_rows
from islr_py.results.numbers import format_number
from islr_py.results.tables import Table


class LogLikelihood(float):
    """A log-likelihood that knows its number of parameters, ``df``."""

    df: float

    @classmethod
    def of(cls, value: float, df: float) -> "LogLikelihood":
        """The value, with its number of parameters."""
        result = cls(value)
        result.df = df
        return result

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(self)} (df={self.df:g})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LikelihoodFit(Fit):
    """A model fitted by maximum likelihood."""

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood."""
        raise NotImplementedError

    @overload
    def aic(self, *, k: float = 2) -> float: ...
    @overload
    def aic(self, other: "LikelihoodFit", /, *more: "LikelihoodFit", k: float = 2) -> Table: ...
    def aic(self, *others: "LikelihoodFit", k: float = 2) -> float | Table:
        """-2 log L + k df, where df counts any estimated variance. Several fits give a table."""
        if others:
            fits = _comparable([self, *others], "aic")
            return _criterion_table(fits, "AIC", [fit.aic(k=k) for fit in fits])
        likelihood = self.log_lik()
        return -2 * likelihood + number("k", k) * likelihood.df

    @overload
    def bic(self) -> float: ...
    @overload
    def bic(self, other: "LikelihoodFit", /, *more: "LikelihoodFit") -> Table: ...
    def bic(self, *others: "LikelihoodFit") -> float | Table:
        """-2 log L + log(n) df. Several fits give a table."""
        if others:
            fits = _comparable([self, *others], "bic")
            return _criterion_table(fits, "BIC", [fit.bic() for fit in fits])
        return self.aic(k=float(np.log(self._n_cases())))

    def _n_cases(self) -> float:
        """The n in BIC."""
        return self.nobs()


def _comparable(fits: Sequence[LikelihoodFit], verb: str) -> Sequence[LikelihoodFit]:
    if not all(isinstance(fit, LikelihoodFit) for fit in fits):
        raise DataError(f"{verb}() takes fits that have a likelihood. For others, use compare().")
    require_same_rows(fits, verb)
    return fits


def _criterion_table(fits: Sequence[LikelihoodFit], name: str, values: list[float]) -> Table:
    columns = {"df": [fit.log_lik().df for fit in fits], name: values}
    return Table.of(numbered_rows(columns), numbered_models(fits))
