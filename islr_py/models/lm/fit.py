"""Linear regression by least squares."""

from functools import cached_property
from typing import ClassVar, Literal, overload

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, proportion
from islr_py.arrays import Floats, ratio
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data, with_row_as_table
from islr_py.data.partitioned import is_partitioned
from islr_py.errors import DataError, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.formula.rows import per_row
from islr_py.formula.values import column_of_numbers
from islr_py.inference import residual_tests
from islr_py.inference.aliasing import least_squares_notes, refuse_too_wide
from islr_py.inference.anova import sums_of_squares
from islr_py.inference.classical.result import HypothesisTest
from islr_py.inference.estimates import Covariance, LogLikelihood, noted
from islr_py.inference.influence import Influence
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factor_hazards import absorbed_notes
from islr_py.inference.submodels import LeastSquaresSubmodels, Submodels
from islr_py.interface import Training, numeric_response
from islr_py.models.lm.summary import LinearSummary
from islr_py.numerics.absorbed_least_squares import Solution, regression
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.least_squares import LeastSquares
from islr_py.out_of_core.least_squares import PartitionedLeastSquares
from islr_py.results.tables import AnovaTable


@known_keywords
def lm(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    env: Env = None,
) -> "LinearFit":
    """Fit a linear model by minimising Σ w (y - Xb)².

    Parameters
    ----------
    formula : str
        An R formula, such as ``"mpg ~ poly(horsepower, 2) + year"``.
    data : table or path
        Rows with a missing value in any variable used are dropped. A Dask frame, or a folder of
        Parquet files, is read a partition at a time.
    subset : str, boolean mask or 0-based positions, optional
        The rows to use, such as ``"year > 75"``.
    weights : str, array or Series, optional
        Inversely proportional to each row's error variance. A Series is aligned by index.
    offset : str, array or Series, optional
        A term whose coefficient is fixed at 1, like ``offset()`` in the formula.
    contrasts : dict, optional
        For each factor named, "treatment", "sum", "helmert", "poly", "SAS" or a matrix.
    env : dict, optional
        Further values and functions that the formula may use.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> fit = lm("mpg ~ horsepower", load_data("Auto"))
    >>> coef(fit).round(4)
    (Intercept)    39.9359
    horsepower     -0.1578
    dtype: float64
    """
    if is_partitioned(data):
        shared = {"subset": subset, "weights": weights, "offset": offset, "contrasts": contrasts}
        return PartitionedLinearFit.of_partitions(lm, formula, data, shared | {"env": env})
    training = Training.of(
        formula, data, subset, weights, env, offset=offset, contrasts=contrasts, copies=1.2
    )
    frame = training.frame
    y = numeric_response(frame, "lm")
    refuse_too_wide(frame)
    solution = _solved(frame)
    refuse_too_wide(frame, solution.rank)
    residuals = solution.residuals(
        frame.regressors, y if frame.offset is None else y - frame.offset
    )
    notes = least_squares_notes(solution, frame.design, frame.n_weighted, bool(np.ptp(y)))
    notes += absorbed_notes(frame, solution)
    return LinearFit(
        **training.fields(lm, notes=notes),
        solution=solution,
        working_weights=frame.weights,
        working_residuals=residuals,
    )


def _solved(frame: ModelFrame) -> Solution:
    """The least-squares fit of a frame's response, less its offset."""
    y = numeric_response(frame, "lm")
    y = y if frame.offset is None else y - frame.offset
    x, weights = frame.regressors, frame.weights
    solution = regression(x, y, weights, intercept=frame.design.terms.intercept)
    return (
        solution.refined(frame.matrix, y, weights)
        if isinstance(solution, LeastSquares)
        else solution
    )


class LinearFit(LinearModel):
    """The result of ``lm``."""

    cluster_type: ClassVar[str] = "HC1"
    _predicts_lazily: ClassVar[bool] = True

    @property
    def dispersion(self) -> float:
        """The error variance, s² = Σ w e² / (n - p)."""
        return self.deviance() / self.df_residual if self.df_residual else np.nan

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> LinearSummary:
        """R's summary. ``vcov`` is, say, "HC1" or "~ firm"; ``level`` adds intervals."""
        return LinearSummary(self, vcov, level)

    def deviance(self) -> float:
        """The residual sum of squares, Σ w e²."""
        return self.solution.rss if self.df_residual else 0.0

    def log_lik(self) -> LogLikelihood:
        """(Σ log w - n (log(2π RSS / n) + 1)) / 2. The error variance counts as a parameter."""
        n = self.nobs()
        with np.errstate(divide="ignore"):
            misfit = n * (np.log(2 * np.pi * self.deviance() / n) + 1)
        return LogLikelihood.of((self._log_weights - misfit) / 2, self.rank + 1)

    @cached_property
    def _log_weights(self) -> float:
        weights = self.frame.weights_or_ones
        return float(np.log(weights[weights > 0]).sum())

    @cached_property
    def has_varying_weights(self) -> bool:
        """Whether the rows' weights differ."""
        return bool(np.ptp(self.frame.weights_or_ones))

    @overload
    def residuals(self, type: Literal["partial"]) -> pd.DataFrame: ...  # type: ignore[overload-overlap]
    @overload
    def residuals(self, type: str = "response") -> pd.Series: ...
    def residuals(self, type: str = "response") -> pd.Series | pd.DataFrame:
        """y minus the fitted value; for ``type="pearson"`` or "deviance", times √w.

        "partial" residuals, a column for each term, are its contribution plus the residual.
        """
        types = ["response", "working", "pearson", "deviance", "partial"]
        if (type := matched("type", type, types)) == "partial":
            return self._partial_residuals()
        is_plain = type in ("response", "working")
        return self.frame.series(
            self.working_residuals if is_plain else self.influence.deviance_residuals
        )

    def predict(
        self,
        newdata: Data | None = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        type: str = "response",
        weights: PerRow | float = None,
        vcov: Covariance = None,
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with the columns ``fit``, ``lwr``, ``upr`` and ``se_fit`` as asked for.

        A "confidence" interval, for the mean, is fit ± t × SE. A "prediction" interval, for a new
        response with these ``weights``, is fit ± t √(SE² + s² / w). ``type="terms"`` gives each
        term's centred contribution instead. ``vcov`` applies to the SE and the confidence interval.
        """
        interval = matched("interval", interval or "none", ["none", "confidence", "prediction"])
        multiplier = t_multiplier(proportion("level", level), self.df_residual)
        is_plain = not flag("se_fit", se_fit) and interval == "none"
        frame = self.frame_for(newdata)
        other = self._covariance_to_predict(vcov, is_plain, interval)
        if matched("type", type, ["response", "terms"]) == "terms":
            if not is_plain:
                raise DataError('se_fit= and interval= go with type="response".')
            return self._term_contributions(frame)
        centre = self._linear_prediction(frame)
        if is_plain:
            return frame.series(centre)
        errors = spread = np.where(np.isnan(centre), np.nan, self._predictor_errors(frame, other))
        if interval == "prediction":
            spread = np.sqrt(errors**2 + self._noise_variances(frame, newdata, weights))
        columns = {"fit": centre}
        if interval != "none":
            columns |= {"lwr": centre - multiplier * spread, "upr": centre + multiplier * spread}
        return noted(frame.table(columns | ({"se_fit": errors} if se_fit else {})), other)

    def bptest(self, varformula: str | None = None, *, studentize: bool = True) -> HypothesisTest:
        """Breusch and Pagan's test that variance depends on the predictors or ``varformula``."""
        return residual_tests.breusch_pagan(self, varformula, studentize)

    def dwtest(self, order_by: PerRow = None, *, alternative: str = "greater") -> HypothesisTest:
        """Durbin and Watson's test that neighbouring rows have correlated errors."""
        return residual_tests.durbin_watson(self, order_by, alternative)

    def outlier_test(self, cutoff: float = 0.05, n_max: int = 10) -> residual_tests.OutlierTest:
        """Bonferroni tests of the largest studentised residuals."""
        return residual_tests.bonferroni_outliers(self, cutoff, n_max)

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom's columns."""
        summary = self.summary()
        value, df, _, p_value = summary.fstatistic or (np.nan,) * 4
        figures = {
            "r.squared": summary.r_squared,
            "adj.r.squared": summary.adj_r_squared,
            "sigma": summary.sigma,
            "statistic": value,
            "p.value": p_value,
            "df": df,
            **self._likelihood_figures(),
        }
        return one_row(figures)

    @cached_property
    def influence(self) -> Influence:
        weights, residuals = self.working_weights, self.working_residuals
        weighted = residuals if weights is None else np.sqrt(weights) * residuals
        step = self.frame, self.solution, weights, residuals
        return Influence(*step, weighted, self.dispersion, self.rank)

    def submodels(self, frame: ModelFrame) -> Submodels:
        solution = self.solution if self.is_training(frame) else _solved(frame)
        return LeastSquaresSubmodels(
            frame, solution, dispersion=self.dispersion, test_df=self.test_df
        )

    def _sequential_table(self, test: str | None) -> AnovaTable:
        matched("test", test or "F", ["F"])
        table = sums_of_squares(self.design, self.solution, self.deviance(), self.df_residual)
        heading = f"Analysis of Variance Table\n\nResponse: {self.design.response}"
        return AnovaTable.of(table, heading)

    @property
    def _residual_squares(self) -> float:
        return self.deviance()

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        table = super()._augmented(frame)
        return table.assign(**self.influence.broom_columns()) if self.is_training(frame) else table

    def _noise_variances(
        self, frame: ModelFrame, newdata: Data | None, weights: PerRow | float
    ) -> Floats:
        """s² / w for the rows predicted."""
        if weights is None:
            if newdata is not None and self._is_weighted:
                warn("The fit is weighted; this interval is for a weight of 1. Pass weights=.")
            values = frame.weights_or_ones
        elif isinstance(weights, int | float | np.integer | np.floating):
            values = np.full(len(frame), float(weights))
        else:
            newdata = with_row_as_table(newdata, self.design.sources)
            env = self.inputs.whole_env() if self.training else None
            inputs = self.inputs if newdata is None else Inputs.of("~ 1", newdata, env=env)
            vector, _ = per_row(weights, "weights=", inputs)
            values = column_of_numbers(vector, "weights=")[frame.positions]
        if (values < 0).any():
            raise DataError("weights= must not be negative.")
        return ratio(self.dispersion, values)


class PartitionedLinearFit(PartitionedLeastSquares, LinearFit):
    """The result of ``lm`` on a Dask frame or a folder."""

    in_memory_class = LinearFit
