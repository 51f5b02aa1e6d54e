"""A linear model that is read term by term."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from islr_py.arguments import known_keywords, proportion
from islr_py.data.frames import Data
from islr_py.errors import DataError, FormulaError, quietly
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import FunctionCall
from islr_py.inference.classical.effect_sizes import effect_table, eta_squared
from islr_py.inference.estimates import Covariance
from islr_py.models.aov.summary import AovSummary
from islr_py.models.lm.fit import LinearFit, lm
from islr_py.models.lm.summary import LinearSummary
from islr_py.results.tables import Table

_BROOM = {"Df": "df", "Sum Sq": "sumsq", "Mean Sq": "meansq", "F value": "statistic"}


@known_keywords
def aov(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    env: Env = None,
) -> "AovFit":
    """Fit an analysis of variance: an ``lm`` whose summary tests each term after those before it.

    Parameters
    ----------
    formula : str
        An R formula, such as ``"len ~ supp * factor(dose)"``. Numbered groups need ``factor()``.
    data : table or path
        Rows with a missing value in any variable used are dropped.
    subset : str, boolean mask or 0-based positions, optional
        The rows to use.
    weights : str, array or Series, optional
        Inversely proportional to each row's error variance.
    offset : str, array or Series, optional
        A term whose coefficient is fixed at 1.
    contrasts : dict, optional
        The coding of each factor named, as in ``lm``.
    env : dict, optional
        Further values and functions that the formula may use.

    Examples
    --------
    >>> from islr_py import load_data, summary
    >>> summary(aov("Price ~ ShelveLoc", load_data("Carseats")))["Df"].tolist()
    [2, 397]
    """
    for node in parse_formula(formula).right.walk():
        if isinstance(node, FunctionCall) and node.function == "Error":
            raise FormulaError(
                "aov() has no Error() strata, and leaving the term out would give wrong tests. If "
                'every treatment occurs in every block or subject, fit "y ~ block + treatment". '
                "For a treatment given to whole blocks, analyse the means of the blocks.",
                formula,
                node.span,
            )
    with quietly():
        fit = lm(
            formula,
            data,
            subset=subset,
            weights=weights,
            offset=offset,
            contrasts=contrasts,
            env=env,
        )
    parts = {field.name: getattr(fit, field.name) for field in fields(fit) if field.init}
    parts["call"] = replace(fit.call, function=aov)
    return AovFit(**parts)


class AovFit(LinearFit):
    """The result of ``aov``."""

    @property
    def compared_as(self) -> type:
        return LinearFit

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> AovSummary:
        """R's table of sequential F tests."""
        return AovSummary(self, vcov, level)

    def summary_lm(self, vcov: Covariance = None, *, level: float | None = None) -> LinearSummary:
        """The coefficients, as R's ``summary.lm`` shows them."""
        return super().summary(vcov, level=level)

    def effect_size(self, level: float | None = None) -> pd.DataFrame:
        """Each term's partial η², SS / (SS + RSS), with limits from the noncentral F."""
        level, error_df = 0.95 if level is None else proportion("level", level), self.df_residual
        terms = self.anova()[["Df", "F value"]].dropna().itertuples()
        effects = {
            f"Partial η², {term}": eta_squared(
                "anova", f, df + 1, error_df, df + 1 + error_df, level
            )
            for term, df, f in terms
        }
        return effect_table(effects, level)

    def tidy(self, **options: Any) -> pd.DataFrame:
        """A row for each term, with broom's columns."""
        if given := [name for name, value in options.items() if value is not False]:
            raise DataError(
                f"tidy() of an aov lists terms, so it has no {given[0]}=. For coefficients use "
                "confint(fit) or fit.summary_lm(), and for differences tukey_hsd(fit)."
            )
        table = pd.DataFrame(self.anova()).rename(columns=_BROOM | {"Pr(>F)": "p.value"})
        return Table.of(table.rename_axis("term").reset_index())
