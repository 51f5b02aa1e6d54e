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

# A steeper slope, such as an odds ratio's under separation, would overflow a variance.
_STEEPEST = 1e140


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
    def df(self) -> float | Floats:
        """The degrees of freedom of tests and intervals, for all or for each; infinite for z."""
        return np.inf if self.parameters is None else self.parameters.df_of(self.gradient)

    @property
    def note(self) -> str:
        """The line that names a covariance other than the model's own."""
        return self.parameters.note if self.parameters else ""

    @property
    def standard_errors(self) -> Floats:
        """The roots of the covariance's diagonal, without forming the rest of it."""
        if self.parameters is None:
            return np.full(len(self.raw), np.nan)
        return np.where(np.isnan(self.values), np.nan, self.parameters.errors_of(self.gradient))

    def covariance(self) -> Floats:
        """G V G', with NaN for the estimates that have no variance."""
        if (parameters := self.parameters) is None:
            return np.full((len(self.raw), len(self.raw)), np.nan)
        covariance = parameters.covariance_of(np.nan_to_num(self.gradient[:, parameters.kept]))
        is_lost = np.isnan(self.values) | np.isnan(self.gradient[:, parameters.kept]).any(axis=1)
        covariance[is_lost] = covariance[:, is_lost] = np.nan
        return covariance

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
        slopes = np.where(np.abs(slopes) < _STEEPEST, slopes, np.nan)
        return Quantities(self.labels, values, self.gradient * slopes[:, None], self.parameters)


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
    vcov: Covariance = None,
) -> Quantities:
    """Σᵢ shareᵢ × the prediction for row i, for each row of the sparse matrix ``shares``.

    ``shares`` has a column for each of ``rows``, and ``labels`` a row for each average. With three
    or more classes each average is one of each class's probability, named in a further column.
    ``vcov`` may be an earlier answer's ``parameters``, so that they are not worked out again.
    """
    if has_coefficients(fit):
        parameters = vcov if isinstance(vcov, Estimates) else fit.parameters(vcov)
        if scale == "link":
            return Quantities(labels, *fit.averaged_link(rows, shares), parameters, fit.estimable)
        values, gradient = fit.averaged_response(rows, shares)
    elif vcov is not None or scale == "link":
        raise DataError(f"{fit.title} has no coefficients, so no covariance and no link scale.")
    else:
        values = shares @ fit.response.expected(fit, rows)
        parameters, gradient = None, np.empty((values.size, 0))
    if classes := fit.several_classes:
        column = pd.Categorical(classes * len(labels), classes)
        labels = labels.take(np.repeat(range(len(labels)), len(classes))).reset_index(drop=True)
        labels[fit.response.label] = column
    return Quantities(labels, values.ravel(), gradient, parameters)
