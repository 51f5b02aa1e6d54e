"""Linear discriminant analysis."""

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of, proportion, whole_number
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.interface import Training, class_response
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.models.shared.discriminant.groups import Groups, Sphering
from islr_py.models.shared.priors import Prior, checked_prior, prior_shares
from islr_py.numerics.ranking import leading_signs

_SAME_MEANS = 1e-12


@known_keywords
def lda(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    prior: Prior = None,
    tol: float = 1e-4,
    contrasts: Contrasts = None,
    env: Env = None,
) -> "LdaFit":
    """Linear discriminant analysis: the classes are normal, with one covariance (divisor n - K).

    Parameters
    ----------
    formula, data, subset, contrasts, env
        As for :func:`lm`. ``weights`` is refused.
    prior : list in the classes' order, or dict by class, optional
        The default is each class's share of the rows.
    tol : float
        A combination of standardised predictors with a smaller within-class SD is ignored.

    Returns
    -------
    LdaFit
        R's ``.prior``, ``.counts``, ``.means``, ``.scaling`` and ``.svd``.
        ``predict(type="scores")`` gives the discriminants, and ``.mahalanobis()`` each row's
        squared distance from its class's mean. The summary has the tests of equal means as
        ``.predictors`` and ``.wilks``, and Box's M test as ``.equal_covariance``.

    Notes
    -----
    Collinear predictors, and more predictors than rows, are fitted in the directions that vary
    within the classes.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = lda("Direction ~ Lag1 + Lag2", load_data("Smarket"), subset="Year < 2005")
    >>> fit.scaling.round(4)
             LD1
    Lag1  0.6420
    Lag2  0.5135
    """
    training = Training.of(formula, data, subset, weights, env, contrasts=contrasts, copies=4.1)
    frame = training.frame
    response = class_response(frame, "lda")
    given = checked_prior(prior, response)
    groups, shares = Groups.of(frame, response, "lda"), prior_shares(given, response)
    tol = proportion("tol", tol)
    sphering = Sphering.of(groups.deviations(frame, response.codes), groups.df, tol)
    directions, ratios = _discriminants(groups, shares, sphering, tol)
    notes = _collinearity_notes(frame, groups, sphering)
    return LdaFit(
        **training.fields(lda, {"prior": given, "tol": tol}, response.levels, notes),
        groups=groups,
        shares=shares,
        _sphering=sphering,
        _directions=directions,
        _ratios=ratios,
    )


def _discriminants(
    groups: Groups, shares: Floats, sphering: Sphering, tolerance: float
) -> tuple[Floats, Floats]:
    """The principal axes of the sphered class means, and their between- to within-class SDs."""
    sphered = (groups.means - shares @ groups.means) @ sphering.matrix
    if np.abs(sphered).max() < _SAME_MEANS:
        raise DataError("The classes have identical means, so no direction tells them apart.")
    weights = np.sqrt(groups.counts.sum() * shares / (len(shares) - 1))
    _, ratios, axes = np.linalg.svd(sphered * weights[:, None], full_matrices=False)
    rank = min(int((ratios > tolerance * ratios[0]).sum()), len(shares) - 1)
    directions = sphering.matrix @ axes[:rank].T
    return directions * leading_signs(directions), ratios[:rank]


def _collinearity_notes(frame: ModelFrame, groups: Groups, sphering: Sphering) -> list[str]:
    columns = frame.predictor_columns
    if sphering.rank == len(columns):
        return []
    cause = (
        f"There are too few rows for {len(columns):,} predictors, which makes them collinear"
        if len(columns) > groups.df
        else f"{listing(columns[j] for j in sphering.involved)} are collinear within the classes"
    )
    return [
        f"{cause}. Only the {sphering.rank:,} directions in which the predictors vary within "
        "classes are used, so the coefficients cannot be read one by one."
    ]


class LdaFit(Discriminant):
    """The result of ``lda``."""

    _sphering: Sphering
    _directions: Floats
    _ratios: Floats

    predict_choices = ("prior", "dimen")

    @property
    def _pooled(self) -> Sphering:
        return self._sphering

    @property
    def scaling(self) -> pd.DataFrame:
        """The discriminants' coefficients. Each score has unit variance within the classes."""
        columns = list(self.groups.columns)
        return pd.DataFrame(self._directions, columns, self._names, copy=True)

    @property
    def svd(self) -> pd.Series:
        """Each discriminant's ratio of between- to within-class SD."""
        return pd.Series(self._ratios, self._names, copy=True)

    @property
    def proportion_of_trace(self) -> pd.Series:
        """Each discriminant's share of the between-class variance."""
        return pd.Series(self._ratios**2 / (self._ratios @ self._ratios), self._names)

    def coef_of_refit(self, refit: "LdaFit") -> pd.DataFrame:
        """A discriminant's sign is arbitrary, so each is turned to order the classes as here."""
        means = self.means - self.means.mean()
        scaling, first = refit.coef(), self.coef()
        agreement = ((means @ scaling) * (means @ first)).sum()
        return scaling * np.where(agreement[scaling.columns] < 0, -1, 1)

    def coef(self) -> pd.DataFrame:
        """The same as ``scaling``."""
        return self.scaling

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
        prior: Prior = None,
        dimen: int | None = None,
    ) -> pd.Series | pd.DataFrame:
        """The class; with ``type="prob"`` the posteriors; with "scores" the discriminants.

        With two classes, ``threshold`` is the posterior above which the second is chosen.
        ``prior`` replaces the fit's, and ``dimen`` uses only the first few discriminants.
        """
        fit = self._under(prior)
        if dimen is not None:
            kept = whole_number("dimen", dimen)
            fit = fit._changed(_directions=fit._directions[:, :kept], _ratios=fit._ratios[:kept])
        frame = self.frame_for(newdata)
        if one_of("type", type or "class", ["class", "prob", "posterior", "scores"]) != "scores":
            return fit._prediction(frame, type, threshold)
        if threshold is not None:
            raise DataError('threshold= goes with type="class".')
        return frame.table(fit._scores(frame.predictor_matrix), fit._names)

    @property
    def _names(self) -> list[str]:
        return [f"LD{k + 1}" for k in range(len(self._ratios))]

    def _scores(self, x: Floats) -> Floats:
        return np.asarray((x - self.shares @ self.groups.means) @ self._directions)

    def _log_densities(self, x: Floats) -> Floats:
        centres = self._scores(self.groups.means)
        return np.asarray(self._scores(x) @ centres.T - (centres**2).sum(axis=1) / 2)

    def _own_distances(self) -> Floats:
        sphered = self._deviations @ self._sphering.matrix
        return np.asarray((sphered**2).sum(axis=1))
