"""What smoothing splines and loess share: a curve or surface that is linear in the response."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched, proportion
from islr_py.arrays import Floats, ratio
from islr_py.assess.checks.stand_ins import residual_regression, with_leverage
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.core.summaries import TextSummary, one_row
from islr_py.data.frames import Data
from islr_py.errors import warn
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.training_error import training_r_squared
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.document import Prose


class SmootherSummary(TextSummary):
    """R's printed summary, with the figures as attributes."""

    df: float
    df_residual: float
    sigma: float
    deviance: float
    r_squared: float

    @classmethod
    def of(cls, fit: "SmootherFit", text: str) -> "SmootherSummary":
        """This text, with the fit's notes and figures."""
        figures = fit.df, fit.df_residual, fit.sigma(), fit.deviance(), fit.r_squared
        return cls(text, fit.notes, *figures)


class SmootherFit(Fit):
    """A fit whose values are Ly. ``df`` is the trace of L."""

    df: float

    @property
    def df_residual(self) -> float:
        """The degrees of freedom of the t intervals."""
        raise NotImplementedError

    @cached_property
    def r_squared(self) -> float:
        """1 - RSS / TSS."""
        return training_r_squared(self)

    def summary(self) -> SmootherSummary:
        """R's summary, with the degrees of freedom and the residual standard error."""
        summary: SmootherSummary = super().summary()
        return summary

    def sigma(self) -> float:
        """The residual standard error, at a weight of 1."""
        raise NotImplementedError

    def deviance(self) -> float:
        """The residual sum of squares, Σ w e²."""
        return self._rss

    @cached_property
    def _rss(self) -> float:
        return float(self.frame.weights_or_ones @ self.residuals().to_numpy() ** 2)

    def hatvalues(self) -> pd.Series:
        """Leverage: the diagonal of L."""
        return self.frame.series(self._leverage())

    def rstandard(self) -> pd.Series:
        """Standardised residuals: e √w / (s √(1 - h))."""
        scaled = self.residuals().to_numpy() * np.sqrt(self.frame.weights_or_ones)
        errors = self.sigma() * np.sqrt(np.maximum(1 - self._leverage(), 0))
        return self.frame.series(ratio(scaled, errors))

    def predict(
        self,
        newdata: Data | None = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with the columns ``fit``, ``lwr``, ``upr`` and ``se_fit`` as asked for.

        A "confidence" interval, for the mean, is fit ± t × SE. A "prediction" interval, for a new
        response of weight 1, is fit ± t √(SE² + s²).
        """
        interval = matched("interval", interval or "none", ["none", "confidence", "prediction"])
        level, frame = proportion("level", level), self.frame_for(newdata)
        columns = {"fit": (centre := self.predict_mean(frame))}
        if not flag("se_fit", se_fit) and interval == "none":
            return frame.series(centre)
        errors = spread = self._standard_errors(frame)
        if interval == "prediction":
            spread = np.hypot(errors, self.sigma())
            if self._is_weighted:
                warn("The fit is weighted; this interval is for a weight of 1.")
        if interval != "none":
            margin = t_multiplier(level, self.df_residual) * spread
            columns |= {"lwr": centre - margin, "upr": centre + margin}
        return frame.table(columns | ({"se_fit": errors} if se_fit else {}))

    def predict_band(self, frame: ModelFrame, level: float = 0.95) -> tuple[Floats, Floats]:
        margin = t_multiplier(level, self.df_residual) * self._standard_errors(frame)
        centre = self.predict_mean(frame)
        return centre - margin, centre + margin

    def tidy(self) -> pd.DataFrame:
        """One row, for the smooth and its degrees of freedom."""
        term = ", ".join(self.design.terms.variables)
        return one_row({"term": term, "df": self.df})

    def _leverage(self) -> Floats:
        raise NotImplementedError

    def _standard_errors(self, frame: ModelFrame) -> Floats:
        raise NotImplementedError

    def _smoothed_columns(self) -> tuple[str, ...]:
        return self.design.predictors

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        table = super()._augmented(frame)
        return table.assign(**{".hat": self._leverage()}) if self.is_training(frame) else table


def smoother_regression(fit: SmootherFit) -> Regression | Prose:
    """The curve as an offset, with the smoother's own leverages."""
    model = residual_regression(fit)
    if isinstance(model, Prose):
        return model
    leverage = fit.hatvalues().to_numpy()
    leverage = leverage[model.rows] if len(leverage) == len(fit.frame) else leverage
    return with_leverage(model, leverage, fit.nobs() - fit.df_residual)
