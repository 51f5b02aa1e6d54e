"""A fit and a question in; estimates with their covariance out.

Every question is a set of weighted averages of predictions, or a function of such averages. The
covariance is G V G', where V is the parameters' and G has each estimate's derivatives by them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.estimates import Covariance, Estimates


@dataclass(frozen=True, eq=False)
class Quantities:
    """Estimates, each with a row of ``labels`` and a row of the ``gradient`` G.

    ``parameters`` is None for a model without coefficients, whose estimates have no errors.
    ``raw`` takes aliased coefficients as 0, since a contrast can be estimable when its parts are
    not; ``is_estimable`` judges rows of G.
    """

    labels: pd.DataFrame
    raw: Floats
    gradient: Floats
    parameters: Estimates | None = None
    is_estimable: Callable[[Floats], Mask] | None = None

    @property
    def values(self) -> Floats:
        """The estimates; NaN where the data cannot determine one."""
        if self.is_estimable is None:
            return self.raw
        return np.where(self.is_estimable(self.gradient), self.raw, np.nan)

    @property
    def df(self) -> float:
        """The degrees of freedom of tests and intervals; infinite for z."""
        return np.inf if self.parameters is None else self.parameters.df

    @property
    def standard_errors(self) -> Floats:
        """The roots of the covariance's diagonal, without forming the rest of it."""
        if self.parameters is None:
            return np.full(len(self.raw), np.nan)
        return np.where(np.isnan(self.values), np.nan, self.parameters.errors_of(self.gradient))

    def covariance(self) -> Floats:
        """G V G'."""
        left, right = self._factors()
        return left @ right.T

    def take(self, rows: Ints) -> "Quantities":
        """The estimates at these positions, with their labels."""
        labels = self.labels.take(rows).reset_index(drop=True)
        return replace(self, labels=labels, raw=self.raw[rows], gradient=self.gradient[rows])

    def minus(self, other: "Quantities") -> "Quantities":
        """Each estimate less its counterpart."""
        return replace(self, raw=self.raw - other.raw, gradient=self.gradient - other.gradient)

    def combined(self, matrix: Any, labels: pd.DataFrame) -> "Quantities":
        """Linear combinations, a row of the sparse matrix for each, which must store no zeros."""
        return replace(self, labels=labels, raw=matrix @ self.raw, gradient=matrix @ self.gradient)

    def transformed(self, function: Callable[[Floats], tuple[Floats, Floats]]) -> "Quantities":
        """A function of each estimate, by the delta method. It gives its value and its slope."""
        values, slopes = function(self.values)
        return Quantities(self.labels, values, self.gradient * slopes[:, None], self.parameters)

    def _factors(self) -> tuple[Floats, Floats]:
        """A and B with A B' the covariance, NaN in the rows that have none."""
        lost = np.where(np.isnan(self.values), np.nan, 1.0)[:, None]
        if (parameters := self.parameters) is None:
            return lost * np.nan, lost
        kept = parameters.kept
        gradient = self.gradient[:, kept] * lost
        if parameters.root is not None:
            return (rooted := gradient @ parameters.root), rooted
        covariance = parameters.covariance[np.ix_(kept, kept)]
        # A coefficient without a variance spoils only the estimates that depend on it.
        gradient[(gradient[:, np.isnan(np.diag(covariance))] != 0).any(axis=1)] = np.nan
        return gradient @ np.nan_to_num(covariance), gradient


def stacked(parts: Sequence[Quantities]) -> Quantities:
    """The estimates of one fit's several answers, end to end."""
    return replace(
        parts[0],
        labels=pd.concat([part.labels for part in parts], ignore_index=True),
        raw=np.concatenate([part.raw for part in parts]),
        gradient=np.concatenate([part.gradient for part in parts]),
    )


def averaged_predictions(
    fit: Fit,
    rows: ModelFrame,
    shares: Any,
    labels: pd.DataFrame,
    *,
    scale: Literal["response", "link"] = "response",
    vcov: Covariance | Estimates = None,
) -> Quantities:
    """Σᵢ shareᵢ × the prediction for row i, for each row of the sparse matrix ``shares``.

    ``shares`` has a column for each of ``rows``, and ``labels`` a row for each average. With three
    or more classes each average is one of each class's probability, named in a further column.
    ``vcov`` may be an earlier answer's ``parameters``, so that they are not worked out again.
    """
    if not has_coefficients(fit):
        if vcov is not None or scale == "link":
            raise DataError(f"{fit.title} has no coefficients, so no covariance and no link scale.")
        values = shares @ fit.response.expected(fit, rows)
        return Quantities(
            _by_class(fit, labels, values), values.ravel(), np.empty((values.size, 0))
        )
    parameters = vcov if isinstance(vcov, Estimates) else fit.parameters(vcov)
    if scale == "link":
        values, gradient = fit.averaged_link(rows, shares)
        return Quantities(labels, values, gradient, parameters, fit.estimable)
    values, gradient = fit.averaged_response(rows, shares)
    return Quantities(_by_class(fit, labels, values), values.ravel(), gradient, parameters)


def _by_class(fit: Fit, labels: pd.DataFrame, values: Floats) -> pd.DataFrame:
    if (k := values.shape[1]) == 1:
        return labels
    repeated = labels.take(np.repeat(np.arange(len(labels)), k)).reset_index(drop=True)
    classes = fit.response.class_labels
    return repeated.assign(**{fit.response.label: pd.Categorical(classes * len(labels), classes)})
