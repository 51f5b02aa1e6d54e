"""Cubic smoothing splines."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, number, positive, whole_number
from islr_py.arrays import Floats, ratio
from islr_py.core.copies import copy_counts
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, PerRow
from islr_py.interface import Training, numeric_response, refuse_unused
from islr_py.models.shared.smoother.fit import SmootherFit
from islr_py.models.shared.smoother.predictors import points_of, smoothed_points
from islr_py.numerics import penalised_splines as splines
from islr_py.numerics.spline_smoothing import SplineProblem
from islr_py.results.readable import readable

_MOST_KNOTS = 2_000
_FEWEST_VALUES = 4


@known_keywords
def smooth_spline(
    formula: str,
    data: Data,
    *,
    df: float | None = None,
    lambda_: float | None = None,
    spar: float | None = None,
    cv: bool = False,
    all_knots: bool = False,
    nknots: int | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
) -> "SplineFit":
    """Fit a smoothing spline: the cubic spline f that minimises Σ w (y - f(x))² + λ ∫ f″².

    Parameters
    ----------
    formula : str
        One response and one numeric predictor, such as ``"wage ~ age"``.
    df, lambda_, spar : float, optional
        At most one sets the smoothness: the smoother's trace; λ, for x scaled to run from 0 to 1
        and weights that average 1; or R's scale-free form of λ.
    cv : bool
        Without those, minimise the leave-one-out error and not generalised cross-validation.
    all_knots, nknots : optional
        A knot at every distinct x, or this many. By default, as many as R would use.
    data, subset, weights, env
        As in ``lm``.

    Returns
    -------
    SplineFit
        R's ``.df``, ``.lambda_``, ``.spar``, ``.cv_crit`` and ``.pen_crit``. ``predict`` takes
        ``deriv=`` for a derivative, and continues straight beyond the training range.

    Notes
    -----
    Standard errors are Wahba's Bayesian ones, which allow for the bias of smoothing. Leave-one-out
    leaves tied rows out together. There must be four distinct values, and may be 2,000 knots.

    Examples
    --------
    >>> from islr_py import load_data
    >>> round(smooth_spline("wage ~ age", load_data("Wage"), cv=True).df, 1)
    6.8
    """
    settings = {"df": df, "lambda_": lambda_, "spar": spar}
    if len(given := [f"{name}=" for name, value in settings.items() if value is not None]) > 1:
        raise DataError(f"{listing(given)} each set the smoothness. Give only one.")
    cv, all_knots = flag("cv", cv), flag("all_knots", all_knots)
    training = Training.of(formula, data, subset, weights, env)
    frame = training.frame
    refuse_unused(frame, "smooth_spline")
    y = numeric_response(frame, "smooth_spline")
    x = smoothed_points(frame, "smooth_spline", 1)[:, 0]
    label = next(iter(frame.design.terms.variables))
    scaled = frame.weights_or_ones * (frame.n_weighted / frame.weights_or_ones.sum())
    distinct, groups = splines.distinct_values(x)
    n_values = np.count_nonzero(np.bincount(groups, scaled))
    if n_values < _FEWEST_VALUES:
        raise DataError(
            f"A smoothing spline needs {_FEWEST_VALUES} distinct values, but {label} has "
            f"{n_values}. Use lm()."
        )
    df = df if df is None else _checked_df(df, int(n_values), label)
    basis = splines.SplineBasis.at(distinct, _knot_count(len(distinct), df, all_knots, nknots))
    problem = SplineProblem(basis, distinct, groups, y, scaled, copy_counts(frame))
    penalty = _penalty(problem, df, lambda_, spar, cv)
    reached, notes = problem.spectrum.df(penalty), []
    if not given and reached > min(max(0.5 * problem.n, 10), problem.n - 1):
        notes.append(
            f"Cross-validation chose {readable(reached)} degrees of freedom for "
            f"{count(problem.n, 'row')}, so the curve nearly interpolates them. Unless the data "
            "have almost no noise, set df=."
        )
    options = {**settings, "cv": cv, "all_knots": all_knots, "nknots": nknots}
    return SplineFit(
        **training.fields(smooth_spline, options, notes=notes),
        df=reached,
        lambda_=penalty,
        _basis=basis,
        _problem=problem,
    )


def _checked_df(df: float, n_values: int, label: str) -> float:
    if number("df", df) > n_values:
        raise DataError(f"df={df} is more than the {n_values:,} distinct values of {label}.")
    if df < 2:
        raise DataError(f"df={df} is too few for {label}: a straight line already has 2.")
    return float(df)


def _knot_count(n_distinct: int, df: float | None, all_knots: bool, nknots: int | None) -> int:
    if all_knots and nknots is not None:
        raise DataError("all_knots= and nknots= each set the knots. Give only one.")
    wanted = n_distinct if all_knots else splines.default_knot_count(n_distinct)
    if nknots is not None:
        wanted = whole_number("nknots", nknots, _FEWEST_VALUES, n_distinct)
        if df is not None and df > wanted + 2:
            raise DataError(f"df={df:g} needs more knots than nknots={wanted}.")
    elif df is not None and df > wanted:
        wanted = min(n_distinct, int(2 * df))
    if wanted > _MOST_KNOTS:
        raise DataError(
            f"The spline would have {wanted:,} knots; the limit is {_MOST_KNOTS:,}. Set nknots=; "
            "a few times df is plenty."
        )
    return wanted


def _penalty(
    problem: SplineProblem, df: float | None, lambda_: float | None, spar: float | None, cv: bool
) -> float:
    if df is not None:
        return splines.penalty_for(problem.spectrum.strengths, df - 2)
    if lambda_ is not None:
        return positive("lambda_", lambda_)
    if spar is not None:
        return problem.penalty_at(number("spar", spar, -3, 5))
    return problem.best_penalty(problem.leave_one_out if cv else problem.gcv)


class SplineFit(SmootherFit):
    """The result of ``smooth_spline``."""

    lambda_: float
    _basis: splines.SplineBasis
    _problem: SplineProblem

    simpler_when_larger = ("lambda_", "spar")
    _learnt = (*SmootherFit._learnt, "_sigma", "_mean_weight")

    title = "Smoothing spline"

    @cached_property
    def spar(self) -> float:
        """R's scale-free form of ``lambda_``."""
        return self._problem.spar_at(self.lambda_)

    @property
    def df_residual(self) -> float:
        """Rows used minus ``df``."""
        left = self.nobs() - self.df
        return left if left > 1e-6 else np.nan

    @property
    def knots(self) -> Floats:
        """The knots, on the predictor's scale."""
        return self._basis.start + self._basis.width * np.unique(self._basis.knots)

    @cached_property
    def pen_crit(self) -> float:
        """Σ w (ȳ - f)² over the distinct values."""
        return self._problem.between_squares(self.lambda_)

    @cached_property
    def cv_crit(self) -> float:
        """The GCV score; with ``cv=True``, the mean of (e / (1 - h))²."""
        if not self.call.options["cv"]:
            return self._problem.gcv(self.lambda_)
        errors = ratio(self.residuals().to_numpy(), 1 - copy_counts(self.frame) * self._leverage())
        return float(np.average(errors**2, weights=self.frame.weights))

    def sigma(self) -> float:
        """The residual standard error, √(Σ w e² / (n - df))."""
        return self._sigma

    def predict(
        self,
        newdata: Data | None = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        deriv: int = 0,
    ) -> pd.Series | pd.DataFrame:
        """The curve, with intervals and errors as for ``lm``; or its ``deriv``-th derivative.

        Standard errors are Wahba's, s √(b'(B'WB + λΩ)⁻¹b), which allow for the smoother's bias.
        """
        if not (order := whole_number("deriv", deriv, 0, 3)):
            return super().predict(newdata, interval=interval, level=level, se_fit=se_fit)
        if interval is not None or se_fit:
            raise DataError("interval= and se_fit= are for the curve itself, not for deriv=.")
        frame = self.frame_for(newdata)
        return frame.series(self._basis.derivative(self._coefficients, self._x(frame), order))

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom's columns."""
        figures = {
            "df": self.df,
            "lambda": self.lambda_,
            "cv.crit": self.cv_crit,
            "pen.crit": self.pen_crit,
            "spar": self.spar,
            "sigma": self.sigma(),
            "nobs": self.nobs(),
        }
        return one_row(figures)

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return np.asarray(self._basis.rows(self._x(frame)) @ self._coefficients)

    @cached_property
    def _coefficients(self) -> Floats:
        return self._problem.coefficients(self.lambda_)

    @cached_property
    def _root(self) -> Floats:
        return self._problem.spectrum.inverse_root(self.lambda_)

    @cached_property
    def _sigma(self) -> float:
        return float(np.sqrt(self.deviance() / self.df_residual))

    @cached_property
    def _mean_weight(self) -> float:
        return float(self.frame.weights_or_ones.sum()) / self.nobs()

    def _x(self, frame: ModelFrame) -> Floats:
        return points_of(frame, list(self.design.terms.variables))[:, 0]

    def _variances(self, frame: ModelFrame) -> Floats:
        """The curve's variance, where the error's is 1 at a weight of 1."""
        rows = self._basis.rows(self._x(frame))
        return splines.row_variances(rows, self._root) / self._mean_weight

    def _leverage(self) -> Floats:
        return self.frame.weights_or_ones * self._variances(self.frame)

    def _standard_errors(self, frame: ModelFrame) -> Floats:
        return self.sigma() * np.sqrt(self._variances(frame))
