"""The result of ``glm``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of, proportion
from islr_py.arrays import Floats, Mask
from islr_py.data.frames import Data
from islr_py.data.vectors import level_label
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.models.call import Call, Code
from islr_py.models.generalised import charts, deviance, intervals
from islr_py.models.generalised.description import GlmReport
from islr_py.models.generalised.hazards import hazard_notes, separation_in
from islr_py.models.generalised.influence import RESIDUALS, GlmInfluence, deviance_residuals
from islr_py.models.generalised.outcome import (
    Outcome,
    modelled_event,
    problem_of,
    proportions_and_trials,
)
from islr_py.models.generalised.prediction import mean_at, mean_limits, uncertainty_columns
from islr_py.models.generalised.summary import GlmSummary, fit_text
from islr_py.models.linear.core import LinearCore, LogLikelihood, interval_table, refuse_too_wide
from islr_py.models.linear.covariance import Covariance
from islr_py.models.linear.hypothesis import WaldTable, hypothesis_table
from islr_py.models.linear.nesting import Scope
from islr_py.models.linear.residual_tests import OutlierTest, bonferroni_outliers
from islr_py.models.result import ChartMaker
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.families import Binomial, Family
from islr_py.numerics.irls import Iterated, Problem, null_deviance
from islr_py.numerics.separation import Separation
from islr_py.results.document import Description
from islr_py.results.tables import AnovaTable, Table

# Under separation, a band this wide on the link's scale reflects only where the iteration stopped.
_ENDLESS_MARGIN = 20
_TITLES = {
    ("binomial", "logit"): "Logistic regression",
    ("binomial", "probit"): "Probit regression",
    ("poisson", "log"): "Poisson regression",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GlmFit(LinearCore):
    """A generalised linear model: g(E y) = Xb, plus any offset."""

    family: Family
    outcome: Outcome
    iterated: Iterated
    separation: Separation | None

    _hooks: ClassVar[frozenset[str]] = LinearCore._hooks | {
        "iterated",
        "outcome",
        "problem",
        "trials",
        "unbounded",
        "of",
        "headed",
    }

    @classmethod
    def of(
        cls, call: Call, frame: ModelFrame, outcome: Outcome, problem: Problem, result: Iterated
    ) -> Self:
        """The fit at which the iteration stopped, with a note of each hazard."""
        refuse_too_wide(frame, result.solution.rank)
        separation = separation_in(problem, result)
        return cls(
            call=call,
            frame=frame,
            classes=outcome.classes,
            notes=tuple(hazard_notes(frame, outcome, problem.family, result, separation)),
            solution=result.solution,
            working_weights=result.working_weights,
            working_residuals=problem.working(result.predictor, result.mean)[0],
            family=problem.family,
            outcome=outcome,
            iterated=result,
            separation=separation,
        )

    @property
    def title(self) -> str:
        name, link = self.family.name, self.family.link.name
        return _TITLES.get((name, link), f"Generalised linear model ({name}, {link} link)")

    @property
    def event(self) -> str | None:
        """What a binomial model gives the probability of, such as "default = Yes"."""
        is_binomial = isinstance(self.family, Binomial)
        return modelled_event(self.frame, self.classes) if is_binomial else None

    @property
    def unbounded(self) -> Mask:
        """Which coefficients separation leaves without a finite estimate."""
        columns = np.zeros(self.design.width, dtype=bool)
        if self.separation is not None:
            columns[self.solution.kept] = self.separation.undetermined
        return columns

    @property
    def problem(self) -> Problem:
        """The arrays that were fitted."""
        return problem_of(self.frame, self.outcome, self.family, self.call.options)

    @cached_property
    def dispersion(self) -> float:
        """1 for counts and proportions; otherwise Pearson's X² / (n - p)."""
        if not self.family.estimates_dispersion:
            return 1.0
        pearson = float(self.iterated.working_weights @ self.working_residuals**2)
        return pearson / self.df_residual if self.df_residual else np.nan

    @property
    def test_df(self) -> float:
        return self.df_residual if self.family.estimates_dispersion else np.inf

    @cached_property
    def null_deviance(self) -> float:
        """The deviance with only the intercept and offset, where the model has them."""
        return null_deviance(self.problem)

    @property
    def df_null(self) -> int:
        """The degrees of freedom of ``null_deviance``."""
        return self.nobs() - self.design.terms.intercept

    @property
    def iter(self) -> int:
        """The number of least-squares steps taken."""
        return self.iterated.iterations if self.design.columns else 0

    @property
    def converged(self) -> bool:
        """Whether the deviance stopped changing."""
        return self.iterated.converged

    @property
    def linear_predictors(self) -> pd.Series:
        """Xb, plus any offset, for the rows used."""
        return self.frame.series(self.iterated.predictor)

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

    def coef(self) -> pd.Series:
        """The estimates; NaN for a column that earlier ones determine."""
        return super().coef().rename(self._link_name())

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

    def deviance(self) -> float:
        """Σ w d(y, μ): twice the log-likelihood lost against a perfect fit, at dispersion 1."""
        return self.iterated.deviance

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood; NaN for a quasi family."""
        y, weights, trials = self.outcome.y, self.outcome.weights, self.outcome.trials
        value = self.family.log_likelihood(y, self.iterated.mean, weights, trials)
        return LogLikelihood.of(value, self.rank + (not self.family.is_discrete))

    def fitted(self) -> pd.Series:
        """The mean of each row used; for two classes, the probability of the second."""
        return self.frame.series(self.iterated.mean, self._mean_name())

    def residuals(self, type: str = "deviance") -> pd.Series | pd.DataFrame:  # type: ignore[override]
        """The "deviance", "pearson", "working", "response", "quantile" or "partial" residuals.

        Quantile residuals are standard normal under a correct model, even for two classes.
        Partial residuals, a column for each term, are its contribution plus the working residual.
        """
        if one_of("type", type, [*RESIDUALS, "partial"]) == "partial":
            return self._term_contributions(self.frame).add(self.working_residuals, axis=0)
        return self.frame.series(RESIDUALS[type](self))

    def rstandard(self, type: str = "deviance") -> pd.Series:
        """The "deviance" or "pearson" residuals over √(dispersion × (1 - h))."""
        if one_of("type", type, ["deviance", "pearson"]) == "pearson":
            return self.influence.series(self.influence.standardised_pearson)
        return super().rstandard()

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str = "link",
        threshold: float | None = None,
        se_fit: bool = False,
        interval: str | None = None,
        level: float = 0.95,
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with the columns ``fit``, ``lwr``, ``upr`` and ``se_fit`` as asked for.

        ``type`` is "link" (Xb), "response" (the mean) or "terms"; with two classes, also "prob",
        or "class", which is the second where its probability is above ``threshold``.
        A "confidence" interval is formed on the link's scale, so its limits are possible means.
        """
        by_class = ["class", "prob"] if self.classes is not None else []
        one_of("type", type, ["link", "response", "terms", *by_class])
        has_interval = one_of("interval", interval or "none", ["none", "confidence"]) != "none"
        is_plain = not flag("se_fit", se_fit) and not has_interval
        if not is_plain and type not in ("link", "response"):
            raise DataError('se_fit= and interval= go with type="link" or "response".')
        if threshold is not None and type != "class":
            raise DataError('threshold= goes with type="class", for a response with two classes.')
        frame = self.frame_for(newdata)
        if type == "terms":
            return self._term_contributions(frame)
        eta = self._linear_prediction(frame)
        if type in by_class:
            return self._prediction(frame, type, threshold)
        on_link = type == "link"
        if is_plain and on_link:
            return frame.series(eta, self._link_name())
        if is_plain:
            return frame.series(mean_at(self.family, eta), self._mean_name())
        errors = np.where(np.isnan(eta), np.nan, self._predictor_errors(frame))
        multiplier = t_multiplier(proportion("level", level), self.test_df)
        columns = uncertainty_columns(self.family, eta, errors, multiplier, on_link)
        wanted = ["fit", *["lwr", "upr"] * has_interval, *["se_fit"] * bool(se_fit)]
        return frame.table({name: columns[name] for name in wanted})

    def anova(self, *others: "GlmFit", type: int = 1, test: str | None = None) -> AnovaTable:
        """Analysis of deviance of the terms, or of this model against other, nested ones.

        Type 1 adds terms in order. Its ``test`` is "Chisq" where the dispersion is fixed and "F"
        where it is estimated, or "Rao" or "none". Types 2 and 3 are ``car::Anova``'s, with
        ``test`` "LR", "F" or "Wald"; type 3 uses sum contrasts.
        """
        if not all(isinstance(other, GlmFit) for other in others):
            raise DataError(
                "anova() compares a glm only with other glm fits. Name type= and test=."
            )
        if one_of("type", type, [1] if others else [1, 2, 3]) > 1:
            return deviance.marginal_table(self, type, test)
        if others:
            return deviance.comparison_table([self, *others], test)
        return deviance.sequential_table(self, test)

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
        report = GlmReport(self)
        settings = {"Family": f"{self.family.name}, {self.family.link.name} link"}
        settings |= {"Modelled": f"P({self.event})"} if self.event else {}
        return self._description(report.headlines(), report.findings(), report.sections(), settings)

    def headed(self, heading: str = "") -> str:
        """A table's heading, under a line that names the class modelled, if there is one."""
        lines = [self.event and f"Modelled: {self._mean_name()}", heading]
        return "\n".join(line for line in lines if line)

    def observed(self, frame: ModelFrame) -> Any:
        if self.classes is None and isinstance(self.family, Binomial):
            return proportions_and_trials(frame)[0]
        return super().observed(frame)

    def trials(self, frame: ModelFrame) -> Floats:
        """Each row's successes plus failures under ``cbind``; otherwise 1. Weights are apart."""
        trials = None if self.outcome.trials is None else proportions_and_trials(frame)[1]
        return np.ones(len(frame)) if trials is None else trials

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return mean_at(self.family, self.linear_predictor(frame))

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        second = np.clip(self.predict_mean(frame), 0, 1)
        return np.column_stack([1 - second, second])

    def predict_scores(self, frame: ModelFrame) -> Floats:
        return self.linear_predictor(frame)

    def predict_band(self, frame: ModelFrame) -> tuple[Floats, Floats]:
        margin = t_multiplier(0.95, self.test_df) * self._predictor_errors(frame)
        if self.separation is not None:
            margin[margin > _ENDLESS_MARGIN] = np.nan
        return mean_limits(self.family, self.linear_predictor(frame), margin)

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

    def _mean_name(self) -> str | None:
        return self.event and f"P({self.event})"

    def _link_name(self) -> str | None:
        return self.event and f"{self.family.link.name} P({self.event})"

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
