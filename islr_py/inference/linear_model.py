"""What linear and generalised linear models share: both end in a weighted least-squares fit."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Mask
from islr_py.core.result import VerbAsMethod
from islr_py.core.vif import inflation_of
from islr_py.errors import count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import PerRow
from islr_py.inference.absorbed_estimates import AbsorbedEstimates
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.covariance import Scores
from islr_py.inference.estimates import Covariance, Estimates, over_all
from islr_py.inference.influence import Influence
from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares, Solution
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.factor_matrix import FactorMatrix, column_means, summed_rows


class LinearModel(CoefficientModel):
    """The capability "least_squares": a fit whose linear predictor is Xb, plus any offset.

    ``working_weights`` and ``working_residuals`` are those of the last least-squares step; for
    ``lm`` they are the user's weights and the plain residuals.
    """

    solution: Solution
    working_weights: Floats | None
    working_residuals: Floats

    _learnt: ClassVar[tuple[str, ...]] = ("_centre",)

    knots = VerbAsMethod()
    sampling_distribution = VerbAsMethod()
    step = VerbAsMethod()

    @property
    def rank(self) -> int:
        """The number of coefficients estimated."""
        return self.solution.rank

    @property
    def link_name(self) -> str:
        return "identity"

    @property
    def fitted_values(self) -> pd.Series | pd.DataFrame:
        """The same as ``fitted()``."""
        return self.fitted()

    @property
    def weights(self) -> pd.Series | None:
        """The weights of the last least-squares step: for ``lm``, the user's, if any."""
        return None if self.working_weights is None else self.frame.series(self.working_weights)

    @property
    def dispersion(self) -> float:
        """What scales (X'WX)⁻¹ to the coefficients' covariance."""
        raise NotImplementedError

    @property
    def test_df(self) -> float:
        """The degrees of freedom of the t tests; infinite where they are z tests."""
        return self.df_residual

    @cached_property
    def estimates(self) -> Estimates:
        """With the covariance dispersion × (X'WX)⁻¹."""
        solution, names = self.solution, self.design.columns
        if isinstance(solution, AbsorbedLeastSquares):
            return AbsorbedEstimates(names, solution, self.dispersion, self.test_df)
        factor = solution.inverse_factor
        covariance = over_all(self.dispersion * factor @ factor.T, solution.kept, len(names))
        root = factor * np.sqrt(self.dispersion)
        return Estimates(names, solution.coefficients, covariance, self.test_df, root=root)

    @property
    def influence(self) -> Influence:
        """Leverage and deletion diagnostics for the rows with positive weight."""
        raise NotImplementedError

    @cached_property
    def residual_quartiles(self) -> Floats:
        """The least, the quartiles and the greatest of the residuals that a summary shows."""
        return np.asarray(np.quantile(self._shown_residuals(), np.linspace(0, 1, 5)))

    def _shown_residuals(self) -> Floats:
        return self.influence.deviance_residuals

    def _likelihood_figures(self) -> dict[str, float]:
        """The columns with which ``glance`` ends."""
        return {
            "logLik": float(self.log_lik()),
            "AIC": self.aic(),
            "BIC": self.bic(),
            "deviance": self.deviance(),
            "df.residual": self.df_residual,
            "nobs": self.nobs(),
        }

    def deviance(self) -> float:
        """Twice the log-likelihood lost against a perfect fit; for ``lm``, Σ w e²."""
        raise NotImplementedError

    def sigma(self) -> float:
        """√dispersion: for ``lm``, the residual standard error, √(Σ w e² / (n - p))."""
        return float(np.sqrt(self.dispersion))

    def coef(self) -> pd.Series:
        """The estimates; NaN for a column that earlier ones determine."""
        return pd.Series(self.solution.coefficients, list(self.design.columns), copy=True)

    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors of the terms, det(R₁₁) det(R₂₂) / det(R)."""
        return inflation_of(self.solution, self.design.term_columns, self.design.terms.intercept)

    def hatvalues(self) -> pd.Series:
        """Leverage: h = w x'(X'WX)⁻¹x."""
        return self.influence.series(self.influence.leverage)

    def rstandard(self) -> pd.Series:
        """Standardised residuals: e / (s √(1 - h))."""
        return self.influence.series(self.influence.standardised)

    def rstudent(self) -> pd.Series:
        """Studentised residuals: e / (s₍ᵢ₎ √(1 - h)), where s₍ᵢ₎ leaves the row out."""
        return self.influence.series(self.influence.studentised)

    def cooks_distance(self) -> pd.Series:
        """Cook's distance: e² h / (p s² (1 - h)²)."""
        return self.influence.series(self.influence.cooks_distance)

    def dffits(self) -> pd.Series:
        """How far each row moves its own fitted value: e √h / (s₍ᵢ₎ (1 - h))."""
        return self.influence.series(self.influence.dffits)

    def dfbetas(self) -> pd.DataFrame:
        """How far each row moves each coefficient, in standard errors."""
        return self.influence.dfbetas()

    def linear_predictor(self, frame: ModelFrame) -> Floats:
        """Xb plus any offset; NaN for new rows that a rank-deficient fit cannot estimate."""
        predictor = self.solution.predict(frame.regressors)
        if not self.is_training(frame):
            predictor[~self.solution.estimable(frame.regressors)] = np.nan
        return predictor if frame.offset is None else predictor + frame.offset

    def predict_at(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        change = np.nan_to_num(coefficients - self.solution.coefficients)
        return self.mean_at(self.linear_predictor(frame) + frame.regressors @ change)[:, None]

    def averaged_response(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        predictor = self.linear_predictor(frame)
        weights = shares.multiply(self.mean_slope_at(predictor)).tocsr()
        return (shares @ self.mean_at(predictor))[:, None], self._averaged_rows(frame, weights)

    def averaged_link(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        predictor = self.solution.predict(frame.regressors) + frame.offset_or_zeros
        return shares @ predictor, self._averaged_rows(frame, shares)

    def estimable(self, gradient: Floats) -> Mask:
        return self.solution.estimable(gradient)

    def _averaged_rows(self, frame: ModelFrame, shares: Any) -> Floats:
        """``shares @`` each row's derivatives of the linear predictor by ``parameters``."""
        return summed_rows(shares, frame.regressors)

    def mean_slope_at(self, predictor: Floats) -> Floats:
        """The derivative of ``mean_at``."""
        return np.ones(len(predictor))

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self.mean_at(self.linear_predictor(frame))

    def mean_at(self, predictor: Floats) -> Floats:
        """The mean that goes with each value of the linear predictor."""
        return predictor

    def _scores(self) -> Scores:
        return Scores.of_least_squares(self.influence)

    def _sandwich(self, type: str, cluster: PerRow, lag: int | None, prewhite: bool) -> Estimates:
        if (
            isinstance(own := self.estimates, AbsorbedEstimates)
            and type != "NW"
            and self.df_residual
        ):
            return own.under(self.influence, self.inputs, type, cluster)
        return super()._sandwich(type, cluster, lag, prewhite)

    def _linear_prediction(self, frame: ModelFrame) -> Floats:
        """``linear_predictor``, for a user, who is told of any row that has no estimate."""
        predictor = self.linear_predictor(frame)
        if (lost := np.isnan(predictor)).any():
            aliased = [self.design.columns[column] for column in self.solution.aliased]
            warn(
                f"The prediction is NaN for {count(int(lost.sum()), 'row')} that the fit cannot "
                f"estimate: it would need the aliased {listing(aliased)}."
            )
        return predictor

    def predict_band(
        self, frame: ModelFrame, level: float = 0.95, vcov: Covariance = None
    ) -> tuple[Floats, Floats]:
        errors = self._predictor_errors(frame, self.other_covariance(vcov))
        return self._band(self.linear_predictor(frame), t_multiplier(level, self.test_df) * errors)

    def expected_limits(
        self, frame: ModelFrame, level: float, vcov: Covariance
    ) -> tuple[Floats, Floats]:
        lower, upper = self.predict_band(frame, level, vcov)
        return lower[:, None], upper[:, None]

    def _band(self, predictor: Floats, margin: Floats) -> tuple[Floats, Floats]:
        return predictor - margin, predictor + margin

    def _predictor_errors(self, frame: ModelFrame, other: Estimates | None = None) -> Floats:
        """The linear predictor's standard error, √(x'Vx)."""
        if other is not None:
            return other.errors_of(frame.regressors)
        return np.sqrt(self.dispersion * self.solution.row_variances(frame.regressors))

    @cached_property
    def _centre(self) -> Floats:
        return column_means(self.frame.regressors) * self.design.terms.intercept

    def term_effect(self, frame: ModelFrame, label: str) -> Floats:
        """One term's contribution, centred on the training rows if there is an intercept."""
        at = self.design.term_columns[label]
        slopes = np.nan_to_num(self.solution.coefficients[at])
        if isinstance(x := frame.regressors[:, at], FactorMatrix):
            return x @ slopes - self._centre[at] @ slopes
        return np.asarray((x - self._centre[at]) @ slopes)

    def _term_contributions(self, frame: ModelFrame) -> pd.DataFrame:
        known = np.where(np.isnan(self._linear_prediction(frame)), np.nan, 1.0)
        table = frame.table(
            {k: self.term_effect(frame, k) * known for k in self.design.term_columns}
        )
        table.attrs["constant"] = float(self._centre @ np.nan_to_num(self.solution.coefficients))
        return table

    def _partial_residuals(self) -> pd.DataFrame:
        """For each term, its contribution plus the working residual."""
        return self._term_contributions(self.frame).add(self.working_residuals, axis=0)
