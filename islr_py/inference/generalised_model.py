"""A generalised linear model's estimates, and what it predicts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched, proportion
from islr_py.arrays import Floats, Mask
from islr_py.core.call import Call
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.family_outcome import (
    Outcome,
    modelled_event,
    problem_of,
    proportions_and_trials,
)
from islr_py.inference.likelihood import LogLikelihood
from islr_py.inference.linear_model import LinearCore
from islr_py.inference.mean_intervals import mean_at, mean_limits, uncertainty_columns
from islr_py.models.glm.notes import hazard_notes, separation_in
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.families import Binomial, Family
from islr_py.numerics.irls import Iterated, Problem, null_deviance
from islr_py.numerics.separation import Separation

# Under separation, a band this wide on the link's scale reflects only where the iteration stopped.
_ENDLESS_MARGIN = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GlmCore(LinearCore):
    """The state in which the iteration stopped. ``GlmFit`` adds inference to it."""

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
        return self.iterated.deviance

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood; NaN for a quasi family."""
        y, weights, trials = self.outcome.y, self.outcome.weights, self.outcome.trials
        value = self.family.log_likelihood(y, self.iterated.mean, weights, trials)
        return LogLikelihood.of(value, self.rank + self.family.estimates_dispersion)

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
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with the columns ``fit``, ``lwr``, ``upr`` and ``se_fit`` as asked for.

        ``type`` is "link" (Xb), "response" (the mean) or "terms"; with two classes, also "prob",
        or "class", which is the second where its probability is above ``threshold``.
        A "confidence" interval is formed on the link's scale, so its limits are possible means.
        """
        by_class = ["class", "prob"] if self.classes is not None else []
        type = matched("type", type, ["link", "response", "terms", *by_class])
        has_interval = matched("interval", interval or "none", ["none", "confidence"]) != "none"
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

    def predict_band(self, frame: ModelFrame) -> tuple[Floats, Floats]:
        margin = t_multiplier(0.95, self.test_df) * self._predictor_errors(frame)
        if self.separation is not None:
            margin[margin > _ENDLESS_MARGIN] = np.nan
        return mean_limits(self.family, self.linear_predictor(frame), margin)

    def _mean_name(self) -> str | None:
        return self.event and f"P({self.event})"

    def _link_name(self) -> str | None:
        return self.event and f"{self.family.link.name} P({self.event})"
