"""What each row does to a least-squares fit, in closed form: nothing is refitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from islr_py.arrays import Floats, Ints, ratio
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares, Solution
from islr_py.numerics.memory import check_size
from islr_py.numerics.model_span import ModelSpan
from islr_py.numerics.split_matrix import Sparse

# A row that alone determines a coefficient has leverage 1, give or take rounding.
_FULL_LEVERAGE = 1 - 1e-12


class Plotted(NamedTuple):
    """Residuals for a chart, and their axis label."""

    label: str
    values: Floats


@dataclass(frozen=True, eq=False)
class Influence:
    """Diagnostics as arrays over ``rows``: those with positive weight, as in R.

    The squares of the ``deviance_residuals`` sum to the deviance. A row with leverage 1
    has no residual to judge, and gets NaN.
    """

    frame: ModelFrame
    solution: Solution
    working_weights: Floats | None
    working_residuals: Floats
    deviance_residuals: Floats
    dispersion: float
    rank: float

    predictor_label = "Fitted value"
    # A robust trend follows the median, which is not zero where the residuals are skewed.
    has_symmetric_errors = True

    @cached_property
    def rows(self) -> Ints | slice:
        """Where the rows with positive weight stand in the frame."""
        weights = self.frame.weights
        return slice(None) if weights is None or weights.all() else np.flatnonzero(weights)

    @cached_property
    def index(self) -> pd.Index:
        """Their labels."""
        return self.frame.index[self.rows]

    @cached_property
    def residuals(self) -> Floats:
        """Their deviance residuals."""
        return self.deviance_residuals[self.rows]

    @property
    def df_residual(self) -> float:
        """n - p."""
        return len(self.index) - self.rank

    def series(self, values: Floats) -> pd.Series:
        """The values under the data's index."""
        return pd.Series(values, self.index.copy(), copy=True)

    @cached_property
    def root_weights(self) -> Floats:
        """√w."""
        weights = self.working_weights
        return np.ones(len(self.index)) if weights is None else np.sqrt(weights[self.rows])

    @cached_property
    def pearson_residuals(self) -> Floats:
        """√w times the working residual."""
        return self.root_weights * self.working_residuals[self.rows]

    @cached_property
    def leverage(self) -> Floats:
        """h = w x'(X'WX)⁻¹x."""
        variances = self.solution.row_variances(self.frame.regressors)[self.rows]
        leverage = variances * self.root_weights**2
        leverage[leverage > _FULL_LEVERAGE] = 1.0
        return leverage

    @cached_property
    def remainder(self) -> Floats:
        """1 - h, or NaN where h is 1."""
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @cached_property
    def deleted_sigma(self) -> Floats:
        """s₍ᵢ₎ = √((Σe² - e² / (1 - h)) / (n - p - 1))."""
        own_share = np.nan_to_num(self.residuals**2 / self.remainder)
        rest = np.maximum(self.residuals @ self.residuals - own_share, 0)
        df = self.df_residual - 1
        return np.asarray(np.sqrt(rest / (df if df > 0 else np.nan)))

    @cached_property
    def standardised(self) -> Floats:
        """e / (s √(1 - h))."""
        return ratio(self.residuals, np.sqrt(self.dispersion * self.remainder))

    @cached_property
    def studentised(self) -> Floats:
        """e / (s₍ᵢ₎ √(1 - h))."""
        return ratio(self.residuals, self.deleted_sigma * np.sqrt(self.remainder))

    @property
    def studentised_df(self) -> float:
        """The degrees of freedom of the t distribution that ``studentised`` is referred to."""
        return self.df_residual - 1

    @cached_property
    def cooks_distance(self) -> Floats:
        """e² h / (p s² (1 - h)²), with Pearson's e."""
        shift = (self.pearson_residuals / self.remainder) ** 2 * self.leverage
        return ratio(shift, self.dispersion * self.rank)

    @cached_property
    def dffits(self) -> Floats:
        """e √h / (s₍ᵢ₎ (1 - h))."""
        return ratio(self.residuals * np.sqrt(self.leverage), self.deleted_sigma * self.remainder)

    @property
    def level_residuals(self) -> Plotted:
        """Residuals that should show no trend."""
        label = "Residual" if self.working_weights is None else "Pearson residual"
        return Plotted(label, self.pearson_residuals)

    @property
    def normal_residuals(self) -> Plotted:
        """Residuals that should be standard normal."""
        return Plotted("Standardised residual", self.standardised)

    @property
    def cooks_residuals(self) -> Plotted:
        """The residuals that, with the leverage, make up Cook's distance."""
        return Plotted("Standardised residual", self.standardised)

    def broom_columns(self) -> dict[str, Floats]:
        """The diagnostics that ``augment`` adds, for every row; NaN at zero weight."""
        diagnostics = (self.leverage, self.deleted_sigma, self.cooks_distance, self.standardised)
        columns = np.full((len(diagnostics), len(self.frame)), np.nan)
        columns[:, self.rows] = diagnostics
        return dict(zip((".hat", ".sigma", ".cooksd", ".std.resid"), columns, strict=True))

    @property
    def span(self) -> ModelSpan:
        """The model's weighted columns."""
        return ModelSpan(self.solution, self.frame.regressors[self.rows], self.root_weights)

    def whitened_rows(self) -> Floats:
        """√w X F: orthonormal columns that span the model."""
        whitened = self.solution.whitened(self.frame.regressors)[self.rows]
        whitened *= self.root_weights[:, None]
        return whitened

    def whitened_blocks(self) -> list[Floats | Sparse]:
        """The same columns: in one block or, with a long factor, a sparse one and a dense one."""
        if not isinstance(solution := self.solution, AbsorbedLeastSquares):
            return [self.whitened_rows()]
        check_size("The test", len(self.index), solution.whitening.dense.shape[1])
        weighting = scipy.sparse.diags_array(self.root_weights, format="csr")
        rows = solution.whitening.after(
            weighting @ solution.shifted(self.frame.regressors[self.rows])
        )
        return [rows.sparse, rows.dense]

    def dfbetas(self) -> pd.DataFrame:
        """(b - b₍ᵢ₎) / (s₍ᵢ₎ √(X'WX)⁻¹ⱼⱼ), where b - b₍ᵢ₎ = (X'WX)⁻¹ x √w e / (1 - h)."""
        solution = self.solution
        directions = solution.inverse_factor.T / np.linalg.norm(solution.inverse_factor, axis=1)
        sizes = ratio(self.residuals, self.deleted_sigma * self.remainder)
        names = [self.frame.design.columns[column] for column in solution.kept]
        changes = self.whitened_rows() @ directions * sizes[:, None]
        return pd.DataFrame(changes, self.index.copy(), names)
