"""An analysis of variance and its summary, printed as R prints them."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.core.summaries import missingness_lines
from islr_py.inference.linear_model import LinearModel
from islr_py.models.lm.summary import LinearSummary
from islr_py.models.shared.regression_summary import DIGITS
from islr_py.results.layout import grid_text, pad
from islr_py.results.numbers import format_number, format_numbers, zap_small
from islr_py.results.printing import axis_labels
from islr_py.results.summary import with_notes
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


def fit_text(fit: LinearModel) -> str:
    """What R prints for the fit itself."""
    terms, kept, width = _terms(fit), fit.solution.kept, fit.design.width
    squares = format_numbers(zap_small(terms["Sum Sq"]))
    columns = zip(axis_labels(terms.index), squares, format_numbers(terms["Df"]), strict=True)
    table = grid_text(["Sum of Squares", "Deg. of Freedom"], list(columns))
    lines = [f"Call:\n   {fit.call.r()}\n\nTerms:\n{table}\n"]
    if fit.df_residual:
        lines.append(f"Residual standard error: {format_number(np.sqrt(fit.dispersion))}")
    if len(kept) < width:
        lines.append(f"{width - len(kept)} out of {width} effects not estimable")
    if len(kept) > fit.design.terms.intercept:
        # Balanced means that the model's columns are orthogonal.
        factor = np.abs(fit.solution.inverse_factor)
        is_balanced = np.triu(factor / np.diag(factor), 1).max() < 1e-8
        lines.append(f"Estimated effects {'are ' if is_balanced else 'may be un'}balanced")
    return "\n".join([*lines, *_dropped(fit)])


def _terms(fit: LinearModel) -> pd.DataFrame:
    table = pd.DataFrame(fit.anova())
    return table if fit.df_residual else table.iloc[:-1, :3]


def _dropped(fit: LinearModel) -> list[str]:
    return [line.strip("()") for line in missingness_lines(fit.frame)]
