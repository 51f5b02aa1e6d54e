"""The classes' means and spreads, and the sphering of a covariance."""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.core.response_checks import refuse_unused
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.priors import class_moments, require_predictors

SINGULAR = 1e-7


@dataclass(frozen=True, eq=False)
class Groups:
    """The training rows by class: a row of ``means`` and of ``squares`` about them for each."""

    columns: tuple[str, ...]
    counts: Ints
    means: Floats
    squares: Floats

    @classmethod
    def of(cls, frame: ModelFrame, response: Factor, model: str) -> "Groups":
        """Summarise the classes, refusing what no discriminant analysis can use."""
        refuse_unused(frame, model, weights=True)
        require_predictors(frame, model)
        if len(response) == len(response.levels):
            raise DataError(
                f"Each class of {frame.design.response} has only one row, so the spread within "
                "classes is unknown."
            )
        means, squares = class_moments(frame.predictor_matrix, response)
        if len(constant := np.flatnonzero(~squares.any(axis=0))):
            names = listing(frame.predictor_columns[column] for column in constant)
            raise DataError(
                f"{model}() cannot use {names}: constant within each class of "
                f"{frame.design.response}. Such a predictor gives the class away or says nothing. "
                "Remove it from the formula."
            )
        return cls(frame.predictor_columns, response.counts(), means, squares)

    @property
    def df(self) -> int:
        """The pooled covariance's divisor, n - K."""
        return int(self.counts.sum()) - len(self.counts)

    def deviations(self, frame: ModelFrame, codes: Ints) -> Floats:
        """The rows, less the means of their classes."""
        return frame.predictor_matrix - self.means[codes]


@dataclass(frozen=True, eq=False)
class Sphering:
    """``matrix`` turns deviations into uncorrelated ones of unit variance.

    It has a column for each direction in which they vary. ``involved`` are the positions of the
    columns that take part in an exact or nearly exact dependence.
    """

    matrix: Floats
    log_determinant: float
    involved: Ints

    @classmethod
    def of(cls, deviations: Floats, df: int, tolerance: float = SINGULAR) -> "Sphering":
        """Drop directions whose SD is below ``tolerance``, once each column's SD is 1."""
        triangle = np.linalg.qr(deviations, mode="r") / np.sqrt(df)
        spreads = np.linalg.norm(triangle, axis=0)
        spreads[spreads == 0] = 1
        _, values, directions = np.linalg.svd(triangle / spreads, full_matrices=False)
        rank = min(int((values > tolerance).sum()), df)
        values, directions = values[:rank], directions[:rank]
        return cls(
            directions.T / values / spreads[:, None],
            2 * float(np.log(values).sum() + np.log(spreads).sum()),
            np.flatnonzero((directions**2).sum(axis=0) < 1 - 1e-8),
        )

    @property
    def rank(self) -> int:
        """The number of directions kept."""
        return int(self.matrix.shape[1])
