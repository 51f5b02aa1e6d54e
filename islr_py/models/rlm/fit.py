"""Robust linear regression: M- and MM-estimates."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import (
    flag,
    known_keywords,
    matched,
    number,
    one_of,
    proportion,
    whole_number,
)
from islr_py.arrays import Floats, ratio
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.inference.aliasing import dependence_notes, refuse_too_wide
from islr_py.inference.covariance import Scores
from islr_py.inference.estimates import Covariance, noted
from islr_py.inference.influence import Influence
from islr_py.inference.linear_model import LinearModel
from islr_py.interface import Training, numeric_response
from islr_py.models.rlm.summary import RlmSummary
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.robust_regression import PSI, RobustFit, high_breakdown_fit, m_steps

# R stops both at 20, which leaves many MM fits just short.
_MAXIT = {"M": 20, "MM": 100}


@known_keywords
def rlm(
    formula: str,
    data: Data,
    *,
    method: str = "M",
    psi: str | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    maxit: int | None = None,
    acc: float = 1e-4,
    env: Env = None,
) -> "RlmFit":
    """Fit a linear model that resists outliers, by solving Σ ψ(r/s) x = 0, as ``MASS::rlm`` does.

    Parameters
    ----------
    formula, data, subset, weights, offset, contrasts, env
        As for ``lm``.
    method : {"M", "MM"}
        "M" starts from least squares, and resists outliers only in the response. "MM" starts from
        a fit that up to half of the rows cannot spoil, even if they have high leverage.
    psi : {"huber", "bisquare", "hampel"}, optional
        How a row's weight falls as its residual grows: "huber" for "M", and "bisquare" for "MM".
    maxit, acc : optional
        Stop after ``maxit`` steps, or once a step changes the residuals by ``acc`` of their length.
        By default ``maxit`` is 20 for "M" and 100 for "MM".

    Returns
    -------
    RlmFit
        ``.w`` is each row's final weight, ``.s`` the robust scale, and ``.converged`` whether the
        steps settled. ``plot(fit, "weights")`` draws the weights.

    Notes
    -----
    With normal errors, the Huber and bisquare fits are 95% as efficient as least squares. A
    predictor that is wrong by more than about a million times its spread can defeat even "MM".

    ``cv`` scores the outliers too, so give it ``loss="mae"``. To check the spread of the errors,
    fit the same model by ``lm``. MASS's tuning constants, ``init``, ``scale.est`` and ``wt.method``
    are not offered.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> coef(rlm("mpg ~ horsepower", load_data("Auto"))).round(3)
    (Intercept)    39.487
    horsepower     -0.156
    dtype: float64
    """
    options = {"method": method, "psi": psi, "maxit": maxit, "acc": acc}
    is_mm = one_of("method", method, ["M", "MM"]) == "MM"
    if psi is not None:
        psi = options["psi"] = one_of("psi", str(psi).removeprefix("psi."), PSI)
    if is_mm and psi not in (None, "bisquare"):
        raise DataError(f'method="MM" always uses the bisquare. Leave out psi="{psi}".')
    psi = psi or ("bisquare" if is_mm else "huber")
    maxit = whole_number("maxit", _MAXIT[method] if maxit is None else maxit, 1)
    acc = number("acc", acc, 0)
    training = Training.of(
        formula, data, subset, weights, env, offset=offset, contrasts=contrasts, copies=5
    )
    frame = training.frame
    y = numeric_response(frame, "rlm") - frame.offset_or_zeros
    refuse_too_wide(frame)
    x, intercept = frame.matrix, frame.design.terms.intercept
    plain = least_squares(x, y, frame.weights, intercept=intercept)
    if plain.rank >= frame.n_weighted:
        raise DataError(
            f"rlm() needs more rows ({frame.n_weighted:,}) than coefficients ({plain.rank:,}), or "
            "no row can stand out from the rest. Use fewer terms."
        )
    used = frame.weights_or_ones > 0
    root = np.sqrt(frame.weights_or_ones[used])
    rows = (
        (x, y)
        if frame.weights is None
        else (plain.whitened(x[used]) * root[:, None], y[used] * root)
    )
    start = high_breakdown_fit(*rows) if is_mm else None
    found = m_steps(*rows, start, PSI[psi], maxit=maxit, acc=acc)
    # Least squares on the fitted values has the same coefficients, and predicts as lm does.
    fitted = y.copy()
    fitted[used] -= found.residuals / root
    solution = least_squares(x, fitted, frame.weights, intercept=intercept)
    notes = dependence_notes(solution, frame.design.columns)
    if found.scale == 0:
        notes.append(
            f"{np.count_nonzero(found.weights):,} of the {len(root):,} rows are fitted exactly, so "
            "the robust scale is 0, any other row has no weight, and there are no standard errors."
        )
    elif 2 * np.count_nonzero(y[used] == np.median(y[used])) > len(root) + plain.rank:
        notes.append(
            f"Most rows have the same {frame.design.response}, so rlm() treats the rest as "
            "outliers, and its standard errors mean little. Consider glm()."
        )
    if not found.converged and found.scale:
        notes.append(f"rlm() did not converge in {maxit:,} steps. Raise maxit=.")
    return RlmFit(
        **training.fields(rlm, options, notes=notes),
        solution=solution,
        working_weights=frame.weights,
        working_residuals=solution.residuals(x, y),
        method=method,
        psi=psi,
        robust=found,
        least_squares_coefficients=plain.coefficients,
    )


class RlmFit(LinearModel):
    """The result of ``rlm``. ``robust`` has the rows of positive weight, each times √weight."""

    method: str
    psi: str
    robust: RobustFit
    least_squares_coefficients: Floats

    @cached_property
    def s(self) -> float:
        """The robust scale of the residuals, which is σ for normal errors."""
        return self.robust.scale

    @property
    def w(self) -> pd.Series:
        """Each row's weight in the last step, ψ(r/s) / (r/s). It is 1 for a residual of 0."""
        weights = np.zeros(len(self.frame))
        weights[self.frame.weights_or_ones > 0] = self.robust.weights
        return self.frame.series(weights)

    @cached_property
    def converged(self) -> bool:
        """Whether the steps stopped before ``maxit``."""
        return self.robust.converged

    @cached_property
    def iter(self) -> int:
        """The number of steps taken."""
        return self.robust.steps

    @property
    def test_df(self) -> float:
        return np.inf

    @cached_property
    def dispersion(self) -> float:
        """K² Σ (s ψ)² / ((n - p) m²), where m = mean ψ′ and K = 1 + p var ψ′ / (n m²) (Huber)."""
        pulls, slopes = self._pulls_and_slopes()
        mean = slopes.mean()
        correction = 1 + ratio(self.rank * slopes.var(ddof=1), len(slopes) * mean**2)
        return float(pulls @ pulls / self.df_residual * ratio(correction, mean) ** 2)

    @property
    def influence(self) -> Influence:
        raise self.not_applicable("influence", "fit.w already says how much each row counts")

    def sigma(self) -> float:
        """The robust scale, ``s``."""
        return self.s

    def deviance(self) -> float:
        """The residual sum of squares, Σ w e², which this fit does not minimise."""
        return self._rss

    @cached_property
    def _rss(self) -> float:
        return float(self.robust.residuals @ self.robust.residuals)

    def _shown_residuals(self) -> Floats:
        return self.robust.residuals

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> RlmSummary:
        """R's summary. ``vcov`` is, say, "HC1" or "~ firm"; ``level`` adds intervals."""
        return RlmSummary(self, vcov, level)

    def predict(
        self,
        newdata: Data | None = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        vcov: Covariance = None,
    ) -> pd.Series | pd.DataFrame:
        """Predictions. ``interval="confidence"`` adds fit ± z × SE, and ``se_fit`` the SE."""
        is_limited = matched("interval", interval or "none", ["none", "confidence"]) != "none"
        is_plain = not flag("se_fit", se_fit) and not is_limited
        frame, other = self.frame_for(newdata), self._covariance_to_predict(vcov, is_plain)
        centre = self._linear_prediction(frame)
        if is_plain:
            return frame.series(centre)
        errors = np.where(np.isnan(centre), np.nan, self._predictor_errors(frame, other))
        margin = t_multiplier(proportion("level", level), self.test_df) * errors
        limits = {"lwr": centre - margin, "upr": centre + margin} if is_limited else {}
        columns = {"fit": centre} | limits | ({"se_fit": errors} if se_fit else {})
        return noted(frame.table(columns), other)

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model."""
        figures = {"sigma": self.s, "converged": self.converged, "deviance": self.deviance()}
        return one_row(figures | {"nobs": self.nobs()})

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        table = super()._augmented(frame)
        return table.assign(**{".weight": self.w.to_numpy()}) if self.is_training(frame) else table

    def _pulls_and_slopes(self) -> tuple[Floats, Floats]:
        """s ψ(r/s) and ψ′(r/s)."""
        psi, residuals = PSI[self.psi], self.robust.residuals
        u = residuals / (self.s or np.nan)
        return residuals * psi.weight(u), psi.slope(u)

    def _scores(self) -> Scores:
        """s ψ x, with Σ ψ′ x x' for the information."""
        frame, solution = self.frame, self.solution
        used, (pulls, slopes) = frame.weights_or_ones > 0, self._pulls_and_slopes()
        q = solution.whitened(frame.matrix[used]) * np.sqrt(frame.weights_or_ones[used, None])
        sizes, axes = np.linalg.eigh((q.T * np.nan_to_num(slopes)) @ q)
        if sizes.min(initial=1) < 1e-10:
            raise DataError(
                "This fit has no robust covariance: some coefficient rests only on rows that are "
                "weighted down. Use boot()."
            )
        root = axes / np.sqrt(sizes)
        is_intercept = (frame.design.assign < 0)[solution.kept]
        factor = solution.inverse_factor @ root
        return Scores(q @ root * pulls[:, None], factor, frame.positions[used], is_intercept)
