"""A linear model that is read term by term."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from islr_py.arguments import known_keywords
from islr_py.data.frames import Data
from islr_py.data.partitioned import is_partitioned
from islr_py.errors import quietly
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import FunctionCall
from islr_py.inference.estimates import Covariance
from islr_py.interface import Training
from islr_py.models.aov.multistratum import MultistratumFit, multistratum_fit
from islr_py.models.aov.summary import AovSummary
from islr_py.models.aov.terms import partial_eta_squared, refuse_tidy_options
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
) -> "AovFit | MultistratumFit":
    """Fit an analysis of variance: an ``lm`` whose summary tests each term after those before it.

    Parameters
    ----------
    formula : str
        An R formula, such as ``"len ~ supp * factor(dose)"``. Numbered groups need ``factor()``.
        ``Error(block/plot)`` or ``Error(subject/(a*b))`` tests each term in its own stratum.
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

    Notes
    -----
    With ``Error()``, ``summary(fit)["Within"]`` and ``coef(fit)["Within"]`` give one stratum, and
    ``anova(fit, type=2)`` sets every term beside its own error. An estimate that spans several
    strata has Satterthwaite's degrees of freedom. ``predict`` gives the mean over all groups, and
    ``cv`` and ``boot`` keep each group whole. Weights are refused. Where groupings cross, as in
    ``Error(subject + item)``, the smaller may have 3,000 levels.

    A numeric variable inside ``Error(subject/time)`` gives each subject a slope, and means and
    intervals are then refused. For its levels, write ``factor(time)`` throughout.

    Examples
    --------
    >>> from islr_py import load_data, summary
    >>> summary(aov("Price ~ ShelveLoc", load_data("Carseats")))["Df"].tolist()
    [2, 397]
    """
    nodes = parse_formula(formula).right.walk()
    if any(isinstance(node, FunctionCall) and node.function == "Error" for node in nodes):
        given: dict[str, Any] = {"offset": offset, "contrasts": contrasts, "groupings": ["Error"]}
        training = Training.of(formula, data, subset, weights, env, copies=8, **given)
        return multistratum_fit(training, aov)
    table = Inputs.of(formula, data).table_for_refit() if is_partitioned(data) else data
    with quietly():
        fit = lm(
            formula,
            table,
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
        tests = self.anova().assign(error=self.df_residual)
        return partial_eta_squared(tests[["Df", "error", "F value"]], level)

    def tidy(self, **options: Any) -> pd.DataFrame:
        """A row for each term, with broom's columns."""
        refuse_tidy_options(options, "confint(fit) or fit.summary_lm()")
        table = pd.DataFrame(self.anova()).rename(columns=_BROOM | {"Pr(>F)": "p.value"})
        return Table.of(table.rename_axis("term").reset_index())
