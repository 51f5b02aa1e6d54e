"""An analysis of variance and its summary, printed as R prints them."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.core.fit import Fit
from islr_py.core.summaries import missingness_lines
from islr_py.inference.linear_model import LinearModel
from islr_py.models.aov.multistratum import MultistratumFit
from islr_py.models.lm.summary import LinearSummary
from islr_py.models.shared.regression_summary import DIGITS
from islr_py.numerics.absorbed_least_squares import Solution
from islr_py.results.layout import grid_text, pad
from islr_py.results.numbers import format_number, format_numbers, zap_small
from islr_py.results.printing import axis_labels
from islr_py.results.summary import Printed, with_notes
from islr_py.results.tables import AnovaTable


class AovSummary(LinearSummary):
    """R's ``summary.aov``. Index it by column. It also has all that an ``lm``'s summary has."""

    @cached_property
    def table(self) -> AnovaTable:
        """Each term's F test, given the terms before it."""
        if self._method is not None:
            return self._fit.anova(vcov=self._estimates)
        return AnovaTable.of(_terms(self._fit), digits=DIGITS)

    def to_explain(self) -> AnovaTable:
        return self.table

    def __getitem__(self, column: str) -> pd.Series:
        return self.table[column]

    def __str__(self) -> str:
        # R leaves room for the intercept's name, although it prints no such row.
        width = len("(Intercept)") * self._fit.design.terms.intercept
        shown = self.table.rename(index=lambda label: pad(label, width))
        more = [] if self.conf_int is None else ["", self._coefficient_block()]
        return with_notes("\n".join([repr(shown), *_dropped(self._fit), *more]), self.notes)


class MultistratumSummary(Printed):
    """R's summary of the strata. ``summary["Error: B"]``, or ``summary["B"]``, is one's table."""

    def __init__(self, fit: MultistratumFit) -> None:
        self._fit, self.notes = fit, fit.notes
        self.tables = {
            s.name: AnovaTable.of(s.table(fit.design).iloc[:, : 5 if s.df else 3], digits=DIGITS)
            for s in fit.strata
        }

    def to_explain(self) -> AnovaTable:
        return self._fit.anova()

    def __getitem__(self, stratum: str) -> AnovaTable:
        return self.tables[one_of("stratum", str(stratum).removeprefix("Error: "), self.tables)]

    def __str__(self) -> str:
        text = "\n".join(f"\nError: {name}\n{table!r}" for name, table in self.tables.items())
        return with_notes("\n".join([text, *_dropped(self._fit)]), self.notes)


def fit_text(fit: LinearModel) -> str:
    """What R prints for the fit itself."""
    sigma, intercept = np.sqrt(fit.dispersion), fit.design.terms.intercept
    lines = _terms_lines(_terms(fit), fit.solution, fit.design.width, sigma, intercept)
    return "\n".join([f"Call:\n   {fit.call.r()}\n", *lines, *_dropped(fit)])


def multistratum_text(fit: MultistratumFit) -> str:
    """The same for each stratum in turn."""
    lines = [f"\nCall:\n{fit.call.r()}"]
    if fit.design.terms.intercept:
        lines.append(f"\nGrand Mean: {format_number(fit.coef().iloc[0])}")
    for number, stratum in enumerate(fit.strata, start=1):
        table, width = stratum.table(fit.design), len(stratum.columns)
        lines.append(f"\nStratum {number}: {stratum.name}\n")
        lines += _terms_lines(table, stratum.whole[1], width, np.sqrt(stratum.variance), False)
    return "\n".join([*lines, *_dropped(fit)])


def _terms_lines(
    terms: pd.DataFrame, solution: Solution, width: int, sigma: float, intercept: bool
) -> list[str]:
    squares = format_numbers(zap_small(terms["Sum Sq"]))
    columns = zip(axis_labels(terms.index), squares, format_numbers(terms["Df"]), strict=True)
    lines = [f"Terms:\n{grid_text(['Sum of Squares', 'Deg. of Freedom'], list(columns))}\n"]
    if not np.isnan(sigma):
        lines.append(f"Residual standard error: {format_number(sigma)}")
    if solution.rank < width:
        lines.append(f"{width - solution.rank} out of {width} effects not estimable")
    if solution.rank > intercept:
        is_balanced = solution.is_orthogonal
        lines.append(f"Estimated effects {'are ' if is_balanced else 'may be un'}balanced")
    return lines


def _terms(fit: LinearModel) -> pd.DataFrame:
    table = pd.DataFrame(fit.anova())
    return table if fit.df_residual else table.iloc[:-1, :3]


def _dropped(fit: Fit) -> list[str]:
    return [line.strip("()") for line in missingness_lines(fit)]
