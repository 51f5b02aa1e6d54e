"""The result of ``glm``: its summary, tests, intervals, residuals and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import pandas as pd

from islr_py.arguments import matched
from islr_py.core.call import Code
from islr_py.core.result import ChartMaker
from islr_py.data.vectors import level_label
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.covariance import Covariance
from islr_py.inference.generalised_model import GlmCore
from islr_py.inference.glm_residuals import RESIDUALS, GlmInfluence, deviance_residuals
from islr_py.inference.linear_model import LinearCore, anova_type, interval_table
from islr_py.inference.nesting import Scope
from islr_py.inference.residual_tests import OutlierTest, bonferroni_outliers
from islr_py.inference.wald import WaldTable, hypothesis_table
from islr_py.models.glm import charts, deviance, intervals
from islr_py.models.glm.report import GlmReport
from islr_py.models.glm.summary import GlmSummary, fit_text
from islr_py.results.document import Description
from islr_py.results.tables import AnovaTable, Table

_TITLES = {
    ("binomial", "logit"): "Logistic regression",
    ("binomial", "probit"): "Probit regression",
    ("poisson", "log"): "Poisson regression",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GlmFit(GlmCore):
    """A generalised linear model: g(E y) = Xb, plus any offset."""

    _hooks: ClassVar[frozenset[str]] = GlmCore._hooks | {"headed"}

    @property
    def title(self) -> str:
        name, link = self.family.name, self.family.link.name
        return _TITLES.get((name, link), f"Generalised linear model ({name}, {link} link)")

    @property
    def r_call(self) -> str:
        family, given = self.family, self.call.given()
        link = "" if family.link.name == family.links[0] else f'(link = "{family.link.name}")'
        others = {name: value for name, value in given.items() if name not in ("family", "link")}
        return self.call.r("glm", {"family": Code(family.name + link), **others})

    @cached_property
    def influence(self) -> GlmInfluence:
        return GlmInfluence(self, deviance_residuals(self))

    def __str__(self) -> str:
        return fit_text(self)

    def summary(self, vcov: Covariance = None) -> GlmSummary:
        """R's summary. ``vcov`` is a type such as "HC3", or a matrix from ``vcov()``."""
        return GlmSummary(self, vcov)

    def confint(
        self,
        parm: str | Sequence[str] | None = None,
        level: float = 0.95,
        *,
        method: str | None = None,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """Intervals for all the coefficients, or those named in ``parm``.

        The default "profile" interval holds the values that raise the deviance by less than
        z² × dispersion. With ``method="wald"`` or a ``vcov``, it is estimate ± z × SE.
        """
        positions = self._positions_of(parm)
        limits = intervals.coefficient_limits(self, positions, level, method, vcov)
        return Table.of(interval_table(limits, self.coef().index[positions], level), self.headed())

    def odds_ratios(
        self, level: float = 0.95, *, method: str | None = None, vcov: Covariance = None
    ) -> pd.DataFrame:
        """exp(b) under the logit link, with the limits of ``confint``."""
        return self._ratios("odds_ratios", "logit", level, method, vcov)

    def rate_ratios(
        self, level: float = 0.95, *, method: str | None = None, vcov: Covariance = None
    ) -> pd.DataFrame:
        """exp(b) under the log link, with the limits of ``confint``."""
        return self._ratios("rate_ratios", "log", level, method, vcov)

    def tidy(
        self, *, conf_int: bool = False, conf_level: float = 0.95, vcov: Covariance = None
    ) -> pd.DataFrame:
        """A row for each coefficient, with broom's columns."""
        table = super().tidy(conf_int=conf_int, conf_level=conf_level, vcov=vcov)
        return Table.of(table, self.headed())

    def residuals(self, type: str = "deviance") -> pd.Series | pd.DataFrame:  # type: ignore[override]
        """The "deviance", "pearson", "working", "response", "quantile" or "partial" residuals.

        Quantile residuals are standard normal under a correct model, even for two classes.
        Partial residuals, a column for each term, are its contribution plus the working residual.
        """
        if (type := matched("type", type, [*RESIDUALS, "partial"])) == "partial":
            return self._partial_residuals()
        return self.frame.series(RESIDUALS[type](self))

    def rstandard(self, type: str = "deviance") -> pd.Series:
        """The "deviance" or "pearson" residuals over √(dispersion × (1 - h))."""
        if matched("type", type, ["deviance", "pearson"]) == "pearson":
            return self.influence.series(self.influence.standardised_pearson)
        return super().rstandard()

    def anova(self, *others: LinearCore, type: int = 1, test: str | None = None) -> AnovaTable:
        """Analysis of deviance of the terms, or of this model against other, nested ones.

        Type 1 adds terms in order. Its ``test`` is "Chisq" where the dispersion is fixed and "F"
        where it is estimated, or "Rao" or "none". Types 2 and 3 are ``car::Anova``'s, with
        ``test`` "LR", "F" or "Wald"; type 3 uses sum contrasts.
        """
        if others:
            return self._against(others, type, test)
        if (kind := anova_type(type)) > 1:
            return deviance.marginal_table(self, kind, test)
        return deviance.sequential_table(self, test)

    def nested_table(self, fits: Sequence[LinearCore], test: str | None) -> AnovaTable:
        generalised = [fit for fit in fits if isinstance(fit, GlmFit)]
        if len(generalised) < len(fits):
            raise DataError("anova() cannot compare a glm with an lm. Fit them all with glm().")
        return deviance.comparison_table(generalised, test)

    def drop1(self, scope: Scope = None, *, test: str | None = None, k: float = 2) -> AnovaTable:
        """The fit without each term in turn. ``test`` is "Chisq", "Rao" or "F"."""
        return deviance.deletions_table(self, scope, test, k)

    def add1(
        self, scope: str | Sequence[str], *, test: str | None = None, k: float = 2
    ) -> AnovaTable:
        """The fit with each new term of ``scope``, such as ``"~ . + x + z"``, in turn."""
        return deviance.additions_table(self, scope, test, k)

    def linear_hypothesis(
        self, hypotheses: str | Sequence[str], *, vcov: Covariance = None, test: str = "Chisq"
    ) -> WaldTable:
        """Test ``["a = 0", "b = c"]`` together: X² = (Lb - r)'(LVL')⁻¹(Lb - r)."""
        table = hypothesis_table(self, hypotheses, vcov, test, shows_rss=False)
        return WaldTable.of(table, self.headed(table.heading))

    def outlier_test(self, cutoff: float = 0.05, n_max: int = 10) -> OutlierTest:
        """Bonferroni tests of the largest studentised residuals."""
        return bonferroni_outliers(self, cutoff, n_max)

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom's columns."""
        figures = {
            "null.deviance": self.null_deviance,
            "df.null": self.df_null,
            "logLik": float(self.log_lik()),
            "AIC": self.aic(),
            "BIC": self.bic(),
            "deviance": self.deviance(),
            "df.residual": self.df_residual,
            "nobs": self.nobs(),
        }
        return Table.of(pd.DataFrame([figures]), self.headed())

    def describe(self) -> Description:
        report = self._report()
        settings = {"Family": f"{self.family.name}, {self.family.link.name} link"}
        settings |= {"Modelled": f"P({self.event})"} if self.event else {}
        return self._description(report.headlines(), report.findings(), report.sections(), settings)

    def headed(self, heading: str = "") -> str:
        """A table's heading, under a line that names the class modelled, if there is one."""
        lines = [self.event and f"Modelled: {self._mean_name()}", heading]
        return "\n".join(line for line in lines if line)

    def _report(self) -> GlmReport:
        return GlmReport(self)

    def _chart_makers(self) -> Mapping[str | int, ChartMaker]:
        return {which: partial(maker, self) for which, maker in charts.makers_for(self).items()}

    def _ratios(
        self, verb: str, link: str, level: float, method: str | None, vcov: Covariance
    ) -> pd.DataFrame:
        if self.family.link.name != link:
            raise self.not_applicable(
                verb, f"it needs the {link} link, not {self.family.link.name}"
            )
        return intervals.ratio_table(self, self.confint(level=level, method=method, vcov=vcov))

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        """broom's columns: ``.fitted`` is on the link's scale and ``.resid`` is the deviance's."""
        columns = {".fitted": self.linear_predictor(frame)}
        if self.classes is not None:
            names = (f".prob_{level_label(level)}" for level in self.classes)
            columns |= dict(zip(names, self.predict_probabilities(frame).T, strict=True))
        if frame is self.frame:
            columns |= {".resid": deviance_residuals(self)}
            columns |= self.influence.broom_columns()
        return frame.table(columns)
