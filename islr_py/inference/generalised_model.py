"""What follows from a family and a link, for glm, glm_nb and gam alike."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched, proportion
from islr_py.arrays import Floats, Mask
from islr_py.data.frames import Data
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.inference.estimates import (
    Covariance,
    Estimates,
    LogLikelihood,
    Parm,
    interval_table,
    noted,
)
from islr_py.inference.family_outcome import Outcome, family_outcome, problem_of
from islr_py.inference.glm_residuals import FamilyResiduals, GlmInfluence
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.mean_intervals import mean_at, mean_limits
from islr_py.inference.profile_intervals import Profiled, profile_limits
from islr_py.inference.residual_tests import OutlierTest, bonferroni_outliers
from islr_py.inference.submodels import FamilySubmodels, Submodels
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.families import Family
from islr_py.numerics.irls import Iterated, Problem, null_deviance
from islr_py.numerics.separation import Separation
from islr_py.results.tables import RatioTable, Table

# Under separation, a band this wide on the link's scale reflects only where the iteration stopped.
_ENDLESS_MARGIN = 20
# Each limit takes several refits.
_MOST_CELLS_PROFILED = 1_000_000


class GeneralisedModel(LinearModel):
    """The capability "family": g(E y) is the linear predictor, as the iteration left it."""

    family: Family
    outcome: Outcome
    iterated: Iterated
    separation: Separation | None

    _types_with_errors: ClassVar[tuple[str, ...]] = ("link", "response")

    @property
    def event(self) -> str | None:
        """What a binomial model gives the probability of, such as "default = Yes"."""
        return self.response.event

    @cached_property
    def unbounded(self) -> Mask:
        """Which coefficients separation leaves without a finite estimate."""
        columns = np.zeros(self.design.width, dtype=bool)
        if self.separation is not None:
            columns[self.solution.kept] = self.separation.undetermined
        return columns

    @property
    def stopped_short(self) -> bool:
        return not self.converged and not self._is_unbounded

    @property
    def link_name(self) -> str:
        return self.family.link.name

    @property
    def problem(self) -> Problem:
        """The arrays that were fitted."""
        return problem_of(self.frame, self.outcome, self.family, self.call.options)

    @cached_property
    def dispersion(self) -> float:
        """1 for counts and proportions; otherwise Pearson's X² / (n - p)."""
        if not self.family.estimates_dispersion:
            return 1.0
        return self.pearson_squares / self.df_residual if self.df_residual else np.nan

    @cached_property
    def pearson_squares(self) -> float:
        """Pearson's X², from the last step's weights and residuals."""
        return float(self.iterated.working_weights @ self.working_residuals**2)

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

    @cached_property
    def iter(self) -> int:
        """The number of least-squares steps taken."""
        return self.iterated.iterations if self.design.columns else 0

    @cached_property
    def converged(self) -> bool:
        """Whether the deviance stopped changing."""
        return self.iterated.converged

    @property
    def linear_predictors(self) -> pd.Series:
        """Xb, plus any offset, for the rows used."""
        return self.frame.series(self.iterated.predictor)

    @property
    def y(self) -> pd.Series:
        """The response as it was fitted: for the binomial, the proportion in the second class."""
        return self.frame.series(self.outcome.y)

    @property
    def prior_weights(self) -> pd.Series:
        """The user's weights, times any numbers of trials."""
        return self.frame.series(self.outcome.weights)

    def coef(self) -> pd.Series:
        """The estimates; NaN for a column that earlier ones determine."""
        return super().coef().rename(self._link_name())

    def deviance(self) -> float:
        """Σ w d(y, μ): twice the log-likelihood lost against a perfect fit, at dispersion 1."""
        return self._deviance

    @cached_property
    def _deviance(self) -> float:
        return self.iterated.deviance

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood; NaN for a quasi family."""
        return LogLikelihood.of(self._log_lik, self.rank + self.family.estimates_dispersion)

    @cached_property
    def _log_lik(self) -> float:
        y, weights, trials = self.outcome.y, self.outcome.weights, self.outcome.trials
        return self.family.log_likelihood(y, self.iterated.mean, weights, trials)

    def fitted(self) -> pd.Series:
        """The mean of each row used; for two classes, the probability of the second."""
        return self.frame.series(self.iterated.mean, self._mean_name())

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str = "link",
        threshold: float | None = None,
        se_fit: bool = False,
        interval: str | None = None,
        level: float = 0.95,
        vcov: Covariance = None,
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with the columns ``fit``, ``lwr``, ``upr`` and ``se_fit`` as asked for.

        ``type`` is "link" (Xb), "response" (the mean) or "terms"; with two classes, also "prob",
        or "class", which is the second where its probability is above ``threshold``.
        A "confidence" interval is formed on the link's scale, so its limits are possible means.
        Errors and intervals are under ``vcov``.

        A gaussian ``gam`` also has "prediction" intervals, for a weight of 1. Any ``gam`` has
        errors for its "terms", whose columns are then grouped under the same four names.
        """
        by_class = ["class", "prob"] if self.classes is not None else []
        type = matched("type", type, ["link", "response", "terms", *by_class])
        interval = matched("interval", interval or "none", self._intervals_of(type))
        is_plain = not flag("se_fit", se_fit) and interval == "none"
        if not is_plain and type not in self._types_with_errors:
            raise DataError('se_fit= and interval= go with type="link" or "response".')
        if threshold is not None and type != "class":
            raise DataError('threshold= goes with type="class", for a response with two classes.')
        other = self._covariance_to_predict(vcov, is_plain, interval)
        frame = self.frame_for(newdata)
        if not is_plain:
            t = t_multiplier(proportion("level", level), self.test_df)
            wanted = ["fit", *["lwr", "upr"] * (interval != "none"), *["se_fit"] * bool(se_fit)]
            return noted(self._with_errors(frame, type, interval, t, other)[wanted], other)
        if type == "terms":
            return self._term_contributions(frame)
        eta = self._linear_prediction(frame)
        if type in by_class:
            return self._prediction(frame, type, threshold)
        if type == "link":
            return frame.series(eta, self._link_name())
        return frame.series(self.mean_at(eta), self._mean_name())

    def _intervals_of(self, type: str) -> list[str]:
        return ["none", "confidence"]

    def _with_errors(
        self, frame: ModelFrame, type: str, interval: str, t: float, other: Estimates | None
    ) -> pd.DataFrame:
        """The prediction, its limits and its standard error; for the mean, by the delta method."""
        fit = self._linear_prediction(frame)
        errors = np.where(np.isnan(fit), np.nan, self._predictor_errors(frame, other))
        lower, upper = fit - t * errors, fit + t * errors
        if type == "response":
            lower, upper = mean_limits(self.family, fit, t * errors)
            fit, errors = self.mean_at(fit), errors * np.abs(self.mean_slope_at(fit))
        return frame.table({"fit": fit, "lwr": lower, "upr": upper, "se_fit": errors})

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        second = np.clip(self.predict_mean(frame), 0, 1)
        return np.column_stack([1 - second, second])

    def _band(self, predictor: Floats, margin: Floats) -> tuple[Floats, Floats]:
        if self._is_unbounded:
            margin[margin > _ENDLESS_MARGIN] = np.nan
        return mean_limits(self.family, predictor, margin)

    @cached_property
    def _is_unbounded(self) -> bool:
        return self.separation is not None

    def mean_at(self, predictor: Floats) -> Floats:
        return mean_at(self.family, predictor)

    def mean_slope_at(self, predictor: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return self.family.link.derivative(predictor)

    @property
    def family_residuals(self) -> FamilyResiduals:
        """The deviance, Pearson and quantile residuals, as arrays."""
        mean, has_df = self.iterated.mean, bool(self.df_residual)
        return FamilyResiduals(self.family, self.outcome, mean, self.dispersion, has_df)

    @cached_property
    def influence(self) -> GlmInfluence:
        return GlmInfluence(*self._influence_parts)

    @property
    def _influence_parts(self) -> tuple[Any, ...]:
        step = self.frame, self.solution, self.working_weights, self.working_residuals
        kinds = self.family_residuals
        return *step, kinds.deviance, self.dispersion, self.rank, kinds

    def residuals(self, type: str = "deviance") -> pd.Series | pd.DataFrame:  # type: ignore[override]
        """The "deviance", "pearson", "working", "response", "quantile" or "partial" residuals.

        Quantile residuals are standard normal under a correct model, even for two classes.
        Partial residuals, a column for each term, are its contribution plus the working residual.
        """
        types = ["deviance", "pearson", "working", "response", "quantile", "partial"]
        if (type := matched("type", type, types)) == "partial":
            return self._partial_residuals()
        plain = {"working": self.working_residuals, "response": self.outcome.y - self.iterated.mean}
        values = plain[type] if type in plain else getattr(self.family_residuals, type)
        return self.frame.series(values)

    def submodels(self, frame: ModelFrame) -> Submodels:
        is_own = self.is_training(frame)
        outcome = self.outcome if is_own else family_outcome(frame, self.family)
        return FamilySubmodels(
            frame,
            problem_of(frame, outcome, self.family, self.call.options),
            self.iterated if is_own else None,
            self.log_lik,
            dispersion=self.dispersion,
            test_df=self.test_df,
        )

    @property
    def profiles_intervals(self) -> bool:
        return True

    def confint(
        self,
        parm: Parm = None,
        level: float = 0.95,
        *,
        method: str | None = None,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """Intervals for all the coefficients, or those named in ``parm``.

        The default "profile" interval holds the values that raise the deviance by less than
        z² × dispersion. With ``method="wald"`` or a ``vcov``, it is estimate ± z × SE. So it
        is for the levels of a long factor in a large table, unless they or the method are named.
        """
        positions, names = self._positions_of(parm), self.design.columns
        level, estimates = proportion("level", level), self.estimates_under(vcov)
        limits, footer = estimates.limits(t_multiplier(level, np.inf))[positions], ""
        if self._asks_for_profile(method, vcov):
            is_level = np.zeros(len(positions), dtype=bool)
            if parm is None and method is None and (terms := self._too_long_to_profile()):
                is_level[np.concatenate([self.design.term_columns[k] for k in terms])] = True
                limits[self.unbounded] = np.nan
                footer = (
                    f"The levels of {listing(terms)} have Wald limits, as they are too many to "
                    "profile. To profile some, name them in parm=."
                )
            fit = Profiled(names, self.problem, self.iterated, self.dispersion, self.separation)
            limits[~is_level] = profile_limits(fit, positions[~is_level], level)
        table = interval_table(limits, pd.Index(names)[positions], level)
        return noted(Table.of(table, self.headed()).with_footer(footer), estimates)

    def _too_long_to_profile(self) -> tuple[str, ...]:
        """The long factors of a large table, and of a very large one the years beside them too."""
        design, most = self.design, _MOST_CELLS_PROFILED / self.nobs()
        return tuple(
            label
            for label, columns in design.term_columns.items()
            if label in design.absorbed_terms
            if (design.width if label in design.long_terms else len(columns)) > most
        )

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

    def rstandard(self, type: str = "deviance") -> pd.Series:
        """The "deviance" or "pearson" residuals over √(dispersion × (1 - h))."""
        if matched("type", type, ["deviance", "pearson"]) == "pearson":
            return self.influence.series(self.influence.standardised_pearson)
        return super().rstandard()

    def outlier_test(self, cutoff: float = 0.05, n_max: int = 10) -> OutlierTest:
        """Bonferroni tests of the largest studentised residuals."""
        return bonferroni_outliers(self, cutoff, n_max)

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom's columns."""
        null = {"null.deviance": self.null_deviance, "df.null": self.df_null}
        return Table.of(pd.DataFrame([null | self._likelihood_figures()]), self.headed())

    def headed(self, heading: str = "") -> str:
        """A table's heading, under a line that names the class modelled, if there is one."""
        lines = [self.event and f"Modelled: {self._mean_name()}", heading]
        return "\n".join(line for line in lines if line)

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        """broom's columns: ``.fitted`` is on the link's scale and ``.resid`` is the deviance's."""
        columns = {".fitted": self.linear_predictor(frame)}
        if self.classes is not None:
            names = (f".prob_{label}" for label in self.response.class_labels)
            columns |= dict(zip(names, self.predict_probabilities(frame).T, strict=True))
        if self.is_training(frame):
            columns |= {".resid": self.family_residuals.deviance}
            columns |= self.influence.broom_columns()
        return frame.table(columns)

    def _ratio_table(self, intervals: pd.DataFrame) -> Table:
        """exp(b) and its limits. An estimate that separation leaves unbounded is NaN."""
        if self.family.link.name == "logit":
            kind = "Odds"
        else:
            kind = "Risk" if self.event else "Rate" if self.family.is_discrete else "Mean"
        table = pd.DataFrame(intervals, copy=True)
        table.insert(0, f"{kind} ratio", np.where(self.unbounded, np.nan, self.estimates.values))
        with np.errstate(over="ignore"):
            ratios = pd.DataFrame(np.exp(table.to_numpy()), table.index, table.columns)
        baseline = "; (Intercept) is the baseline, not a ratio" * self.design.terms.intercept
        heading = f"{kind} ratios for {self.event or self.design.response}{baseline}"
        return RatioTable.of(ratios, heading)

    def _ratios(
        self, verb: str, link: str, level: float, method: str | None, vcov: Covariance
    ) -> pd.DataFrame:
        if self.family.link.name != link:
            reason = f"it needs the {link} link, not {self.family.link.name}"
            raise self.not_applicable(verb, reason)
        chosen = None if vcov is None else self.estimates_under(vcov)
        intervals = self.confint(level=level, method=method, vcov=chosen)
        footer = intervals.footer if isinstance(intervals, Table) else ""
        return self._ratio_table(intervals).with_footer(footer)

    def _require_alike(self, fits: Sequence[Any]) -> None:
        super()._require_alike(fits)
        if len({fit.family for fit in fits}) > 1:
            raise DataError("anova() compares only fits of one family and link. Use compare().")

    @property
    def _sequential_heading(self) -> str:
        return self.headed(
            f"Analysis of Deviance Table\n\nModel: {self.family.name}, link: "
            f"{self.family.link.name}\n\nResponse: {self.design.response}\n\n"
            "Terms added sequentially (first to last)\n\n"
        )

    def _mean_name(self) -> str | None:
        return self.event and f"P({self.event})"

    def _link_name(self) -> str | None:
        return self.event and f"{self.family.link.name} P({self.event})"
