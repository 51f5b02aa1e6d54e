"""Quadratic discriminant analysis."""

import numpy as np
import pandas as pd
from scipy.linalg import rq

from islr_py.arguments import known_keywords
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor, Level
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.interface import Training, class_response
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.models.shared.discriminant.groups import Groups, Sphering
from islr_py.models.shared.priors import Prior, checked_prior, prior_shares


@known_keywords
def qda(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    prior: Prior = None,
    contrasts: Contrasts = None,
    env: Env = None,
) -> "QdaFit":
    """Quadratic discriminant analysis: each class has its own covariance (divisor nₖ - 1).

    Parameters
    ----------
    formula, data, subset, contrasts, env
        As for :func:`lm`. ``weights`` is refused.
    prior : list in the classes' order, or dict by class, optional
        The default is each class's share of the rows.

    Examples
    --------
    >>> from islr_py import confusion, load_data
    >>> smarket = load_data("Smarket")
    >>> fit = qda("Direction ~ Lag1 + Lag2", smarket, subset="Year < 2005")
    >>> round(confusion(fit, smarket[smarket.Year == 2005]).accuracy, 3)
    0.599
    """
    training = Training.of(formula, data, subset, weights, env, contrasts=contrasts, copies=4.1)
    frame = training.frame
    response = class_response(frame, "qda")
    given = checked_prior(prior, response)
    groups, shares = Groups.of(frame, response, "qda"), prior_shares(given, response)
    return QdaFit(
        **training.fields(qda, {"prior": given}, response.levels),
        groups=groups,
        shares=shares,
        _spherings=tuple(_class_sphering(frame, groups, response, k) for k in range(len(shares))),
    )


def _class_sphering(frame: ModelFrame, groups: Groups, response: Factor, code: int) -> Sphering:
    columns, size, label = frame.predictor_columns, int(groups.counts[code]), response.labels[code]
    if size <= len(columns):
        raise DataError(
            f"Class {label!r} is too small for qda(): it has {count(size, 'row')}, and a "
            f"covariance of {count(len(columns), 'predictor')} needs {len(columns) + 1:,}. Use "
            "fewer predictors, lda() or naive_bayes()."
        )
    faulty, fault = np.flatnonzero(groups.squares[code] == 0), "constant"
    if not len(faulty):
        deviations = frame.predictor_matrix[response.codes == code] - groups.means[code]
        sphering = Sphering.of(deviations, size - 1)
        if sphering.rank == len(columns):
            return sphering
        faulty, fault = sphering.involved, "collinear"
    raise DataError(
        f"{listing(columns[j] for j in faulty)} {'is' if len(faulty) == 1 else 'are'} {fault} "
        f"within class {label!r}, so its covariance is singular. Remove a predictor, or use lda()."
    )


class QdaFit(Discriminant):
    """The result of ``qda``."""

    _spherings: tuple[Sphering, ...]

    predict_choices = ("prior",)

    @property
    def scaling(self) -> dict[Level, pd.DataFrame]:
        """For each class, the upper triangular S, with a positive diagonal, for which SS' = Σ⁻¹."""
        columns = list(self.groups.columns)
        triangles = (rq(sphering.matrix, mode="r") for sphering in self._spherings)
        return {
            level: pd.DataFrame(r * np.sign(np.diag(r)) + 0.0, columns, range(1, len(r) + 1))
            for level, r in zip(self._class_index, triangles, strict=True)
        }

    @property
    def ldet(self) -> pd.Series:
        """The log determinant of each class's covariance."""
        return pd.Series([s.log_determinant for s in self._spherings], self._class_index)

    def _distances(self, x: Floats) -> Floats:
        """The squared Mahalanobis distance of each row from each class."""
        classes = zip(self.groups.means, self._spherings, strict=True)
        sphered = ((x - mean) @ sphering.matrix for mean, sphering in classes)
        return np.column_stack([np.einsum("ij,ij->i", z, z) for z in sphered])

    def _log_densities(self, x: Floats) -> Floats:
        return np.asarray(-(self._distances(x) + self.ldet.to_numpy()) / 2)

    def _own_distances(self) -> Floats:
        codes = self._codes
        return self._distances(self.frame.predictor_matrix)[np.arange(len(codes)), codes]
