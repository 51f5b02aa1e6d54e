"""A test of each term, under the errors that the findings use."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from islr_py.assess.findings.standard_errors import ErrorBasis
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.long_factor_tests import factor_test
from islr_py.inference.long_factors import long_factors
from islr_py.numerics.irls import NoValidFitError
from islr_py.results.code import python_value
from islr_py.results.tables import AnovaTable

CLEAR = 0.05
# A profile takes about 14 least-squares steps for each coefficient. This much takes a few seconds.
_MOST_PROFILE_WORK = 5e8


class TermTest(NamedTuple):
    """A p-value, NaN if there is none, and the code of the table that holds it."""

    p: float
    call: str


def can_refit(fit: CoefficientModel) -> bool:
    """Whether a report has time for a few refits for each coefficient."""
    return fit.rank * (fit.nobs() * (fit.rank**2 + 200) + 1e6) <= _MOST_PROFILE_WORK


@dataclass(frozen=True, eq=False)
class TermTests:
    """Type II tests: of each term, given all that do not contain it."""

    basis: ErrorBasis

    @property
    def table(self) -> AnovaTable:
        """As ``anova`` gives it."""
        return self._found[0]

    @cached_property
    def p_values(self) -> pd.Series:
        """By term. Wald's test of a coefficient that has no finite estimate means nothing."""
        fit = self.basis.fit
        p_values = self.table.iloc[:, -1].reindex(fit.design.terms.labels)
        is_wald = self.basis.vcov or ("Chisq" in self.table and not fit.has_curves)
        p_values = p_values.mask(p_values.index.isin(self.separated if is_wald else []))
        for label, test in self.long.items():
            p_values[label] = test.p
        return p_values

    @cached_property
    def long(self) -> dict[str, TermTest]:
        """The long factors for which the table's test is unsound, as it has few rows a level.

        A ``glm`` has the score test instead. Under robust errors there is none.
        """
        basis, fit, found = self.basis, self.basis.fit, {}
        if not has_least_squares(fit) or not (basis.vcov or has_family(fit)):
            return {}
        for factor in long_factors(fit.design):
            test = None if basis.vcov else factor_test(fit, factor)
            call = f'drop1({basis.fit_code}, {python_value(factor.label, "scope")}, test="Rao")'
            found[factor.label] = TermTest(test.p if test else np.nan, call)
        return found

    @cached_property
    def separated(self) -> list[str]:
        """The terms that have a coefficient without a finite estimate."""
        fit = self.basis.fit
        unbounded, columns = fit.unbounded, fit.design.term_columns
        return [k for k, at in columns.items() if unbounded[fit.estimates.of_columns(at)].any()]

    @cached_property
    def aliased(self) -> list[str]:
        """The terms that add nothing to the others."""
        df = self.table["NumDF" if "NumDF" in self.table else "Df"].reindex(
            self.basis.fit.design.terms.labels
        )
        return [k for k in df.index[~(df > 0)] if k not in self.basis.fit.curves]

    def of(self, labels: list[str]) -> TermTest:
        """That some terms, such as x and I(x^2), all add nothing."""
        fit = self.basis.fit
        if any(label in self.long for label in labels):
            return TermTest(np.nan, "") if labels[1:] else self.long[labels[0]]
        if len(labels) == 1:
            return TermTest(float(self.p_values[labels[0]]), self._found[1])
        columns = [j for label in labels for j in fit.design.term_columns[label]]
        at = np.intersect1d(fit.estimates.of_columns(np.array(columns, int)), fit.estimates.kept)
        if len(at) and not fit.unbounded[at].any():
            with suppress(DataError):  # A name that a hypothesis cannot spell.
                zeros = [f"{fit.estimates.names[j]} = 0" for j in at]
                table, call = self.basis.run(type(fit).linear_hypothesis, zeros)
                return TermTest(table.p_value, call)
        return TermTest(np.nan, "")

    def of_curve(self, label: str) -> TermTest:
        """That a smooth term needs only its linear part."""
        return TermTest(float(self._curves[label]), f"summary({self.basis.fit_code}).smooth_terms")

    @cached_property
    def _curves(self) -> pd.Series:
        return pd.Series(self.basis.fit.summary().smooth_terms.iloc[:, -1])

    @cached_property
    def _found(self) -> tuple[AnovaTable, str]:
        basis, fit = self.basis, self.basis.fit
        anova = type(fit).anova
        is_direct = fit.link_name == "identity" and not has_family(fit)
        has_ratios = fit.can("likelihood") and not fit.has_robust_errors
        if is_direct and fit.can("mixed") and not basis.vcov:
            return basis.run(anova, type=2, test="F")
        if basis.vcov or fit.has_curves or is_direct or not has_ratios:
            return basis.run(anova, type=2)
        if can_refit(fit):
            with suppress(NoValidFitError):
                return basis.run(anova, type=2, test="F" if np.isfinite(fit.estimates.df) else "LR")
        return basis.run(anova, type=2, test="Wald")
