"""What linear and generalised linear models share: both end in a weighted least-squares fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of, proportion, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.result import Upward
from islr_py.core.vif import inflation_of
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import PerRow
from islr_py.inference.covariance import Covariance, chosen_covariance, covariance
from islr_py.inference.influence import Influence, ratio
from islr_py.inference.likelihood import LikelihoodFit
from islr_py.numerics.distributions import t_multiplier, t_two_sided
from islr_py.numerics.least_squares import LeastSquares
from islr_py.results.tables import AnovaTable, Table

Parm = str | Sequence[str] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearCore(LikelihoodFit):
    """A fit whose linear predictor is Xb, plus any offset.

    ``working_weights`` and ``working_residuals`` are those of the last least-squares step; for
    ``lm`` they are the user's weights and the plain residuals.
    """

    solution: LeastSquares
    working_weights: Floats | None
    working_residuals: Floats

    _hooks: ClassVar[frozenset[str]] = LikelihoodFit._hooks | {
        "cluster_type",
        "coefficient_table",
        "influence",
        "is_parametric",
        "linear_predictor",
        "nested_table",
        "solution",
        "test_df",
        "working_residuals",
        "working_weights",
    }

    # As in sandwich::vcovCL, only lm corrects clustered errors for its coefficients.
    cluster_type: ClassVar[str] = "HC0"

    sampling_distribution = Upward()
    step = Upward()

    @property
    def rank(self) -> int:
        """The number of coefficients estimated."""
        return self.solution.rank

    @property
    def is_parametric(self) -> bool:
        """Whether the model matrix is the whole model. It is not where there are smooth terms."""
        return True

    @property
    def df_residual(self) -> int:
        """Rows used minus coefficients estimated."""
        return self.nobs() - self.rank

    @property
    def coefficients(self) -> pd.Series:
        """The same as ``coef()``."""
        return self.coef()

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
    def influence(self) -> Influence:
        """Leverage and deletion diagnostics for the rows with positive weight."""
        return Influence(self, self._influence_residuals())

    def deviance(self) -> float:
        """Twice the log-likelihood lost against a perfect fit; for ``lm``, Σ w e²."""
        raise NotImplementedError

    def sigma(self) -> float:
        """√dispersion: for ``lm``, the residual standard error, √(Σ w e² / (n - p))."""
        return float(np.sqrt(self.dispersion))

    def nested_table(self, fits: Sequence["LinearCore"], test: str | None) -> AnovaTable:
        """Tests of each nested fit against the one before, as this kind of model makes them."""
        raise NotImplementedError

    def coef(self) -> pd.Series:
        """The estimates; NaN for a column that earlier ones determine."""
        return pd.Series(self.solution.coefficients, list(self.design.columns), copy=True)

    def vcov(
        self,
        type: str | None = None,
        *,
        cluster: PerRow = None,
        lag: int | None = None,
        prewhite: bool | None = None,
    ) -> pd.DataFrame:
        """The coefficients' covariance: by default dispersion × (X'WX)⁻¹.

        Parameters
        ----------
        type : {"const", "HC0", "HC1", "HC2", "HC3", "NW"}, optional
            HC0 to HC3 allow for non-constant variance. "NW", Newey and West's estimator, also
            allows for correlation between neighbouring rows.
        cluster : column name or array, optional
            Allow for correlation within these groups, as ``sandwich::vcovCL`` does. ``"~ a + b"``,
            or a table of several columns, clusters in each of those ways at once.
        lag, prewhite : optional
            For "NW". As in ``sandwich::NeweyWest``, the lag is chosen from the data and the
            scores are prewhitened, unless you say otherwise.
        """
        return covariance(self, type, cluster, lag, prewhite).table

    def confint(
        self,
        parm: Parm = None,
        level: float = 0.95,
        *,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """Intervals estimate ± t × SE, for all coefficients or those named in ``parm``."""
        errors = chosen_covariance(self, vcov).standard_errors
        margins = t_multiplier(proportion("level", level), self.test_df) * errors
        estimates = self.solution.coefficients
        limits = np.column_stack([estimates - margins, estimates + margins])
        positions = self._positions_of(parm)
        return interval_table(limits[positions], self.coef().index[positions], level)

    def coefficient_table(self, vcov: Covariance = None) -> pd.DataFrame:
        """Estimate, SE, their ratio and its p-value; all NaN for an aliased column."""
        errors = chosen_covariance(self, vcov).standard_errors
        return wald_tests(self.solution.coefficients, errors, self.design.columns, self.test_df)

    def tidy(
        self, *, conf_int: bool = False, conf_level: float = 0.95, vcov: Covariance = None
    ) -> pd.DataFrame:
        """A row for each coefficient, with broom's columns."""
        table = self.coefficient_table(vcov)
        table.columns = pd.Index(["estimate", "std.error", "statistic", "p.value"])
        if flag("conf_int", conf_int):
            table[["conf.low", "conf.high"]] = self.confint(level=conf_level, vcov=vcov).to_numpy()
        return Table.of(table.rename_axis("term").reset_index())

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
        predictor = self.solution.predict(frame.matrix)
        if frame is not self.frame:
            predictor[~self.solution.estimable(frame.matrix)] = np.nan
        return predictor if frame.offset is None else predictor + frame.offset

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

    def _predictor_errors(self, frame: ModelFrame) -> Floats:
        """The linear predictor's standard error: √(dispersion × x'(X'WX)⁻¹x)."""
        return np.sqrt(self.dispersion * self.solution.row_variances(frame.matrix))

    def _term_contributions(self, frame: ModelFrame) -> pd.DataFrame:
        """Each term's part of Xb, centred on the training rows if there is an intercept."""
        centre = self.frame.matrix.mean(axis=0) * self.design.terms.intercept
        estimates = np.nan_to_num(self.solution.coefficients)
        estimable = np.where(np.isnan(self._linear_prediction(frame)), np.nan, 1.0)
        table = frame.table(
            {
                label: (frame.matrix[:, at] - centre[at]) @ estimates[at] * estimable
                for label, at in self.design.term_columns.items()
            }
        )
        table.attrs["constant"] = float(centre @ estimates)
        return table

    def _partial_residuals(self) -> pd.DataFrame:
        """For each term, its contribution plus the working residual."""
        return self._term_contributions(self.frame).add(self.working_residuals, axis=0)

    def _influence_residuals(self) -> Floats:
        """The residuals whose squares sum to the deviance."""
        raise NotImplementedError

    def _positions_of(self, parm: Parm) -> Ints:
        return column_positions(parm, self.design.columns)

    def _against(self, others: Sequence["LinearCore"], type: int, test: str | None) -> AnovaTable:
        """``anova`` of several fits. Only a fit with smooth terms knows how to compare those."""
        if not all(isinstance(other, LinearCore) for other in others):
            raise DataError("anova() compares lm, glm and gam fits. Name type= and test=.")
        one_of("type", type, [1])
        fits = [self, *others]
        return next((fit for fit in fits if not fit.is_parametric), self).nested_table(fits, test)


def column_positions(parm: Parm, columns: Sequence[str]) -> Ints:
    """The columns that ``parm`` asks for, by name or 0-based position; by default, all."""
    if parm is None:
        return np.arange(len(columns))
    if isinstance(parm, float):
        raise DataError(f"The level is given by name: confint(fit, level={parm}).")
    wanted: Any = parm if pd.api.types.is_list_like(parm) else [parm]
    positions = (
        columns.index(one_of("parm", item, columns))
        if isinstance(item, str)
        else whole_number("parm", item, 0, len(columns) - 1)
        for item in wanted
    )
    return np.fromiter(positions, np.intp)


def anova_type(type: int | str) -> int:
    """1, 2 or 3, which car also writes in Roman numerals."""
    types: dict[int | str, int] = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3}
    return types[one_of("type", type, types)]


def wald_tests(estimates: Floats, errors: Floats, names: Sequence[str], df: float) -> pd.DataFrame:
    """Each estimate's t test under R's headers; with infinite ``df``, its z test."""
    statistics, letter = ratio(estimates, errors), "z" if np.isinf(df) else "t"
    return pd.DataFrame(
        np.column_stack([estimates, errors, statistics, t_two_sided(statistics, df)]),
        index=list(names),
        columns=["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"],
    )


def interval_table(limits: Floats, names: pd.Index, level: float) -> pd.DataFrame:
    """Lower and upper limits under R's headers, such as "2.5 %"."""
    tail = 100 * (1 - level) / 2
    return pd.DataFrame(limits, names, [f"{share:.6g} %" for share in (tail, 100 - tail)])
