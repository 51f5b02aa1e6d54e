"""Local regression."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, one_of, positive, whole_number
from islr_py.arrays import Floats, ratio
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, PerRow
from islr_py.inference.nesting import require_same_rows
from islr_py.interface import Training, numeric_response, refuse_unused
from islr_py.models.shared.smoother import predictors
from islr_py.models.shared.smoother.fit import SmootherFit
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.loess_surface import Local, LoessSurface
from islr_py.results.numbers import format_number
from islr_py.results.readable import readable
from islr_py.results.tables import AnovaTable

_MOST_PREDICTORS = 4
_TRIM = 0.1
_SHAPES = ("average", "straight line", "quadratic")


@known_keywords
def loess(
    formula: str,
    data: Data,
    *,
    span: float = 0.75,
    degree: int = 2,
    family: str = "gaussian",
    iterations: int = 4,
    normalize: bool = True,
    surface: str = "auto",
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
) -> "LoessFit":
    """Local regression: fit a polynomial to the nearest rows, with weights (1 - (d / max d)³)³.

    Parameters
    ----------
    formula : str
        A response and one to four numeric predictors, which are smoothed together.
    span : float
        The share of the rows in each neighbourhood. Above 1, all, with distances over √span.
    degree : {0, 1, 2}
        Of the local polynomial.
    family, iterations : optional
        "symmetric" resists outliers, by this many fits reweighted with Tukey's biweight.
    normalize : bool
        Divide several predictors by their 10% trimmed standard deviations.
    surface : {"auto", "direct"}
        "auto" interpolates from a grid beyond 3,000 distinct points, or 10,000 of four
        predictors. "direct" never does, and takes time in proportion to their square.
    data, subset, weights, env
        As in ``lm``.

    Returns
    -------
    LoessFit
        R's ``.enp``, ``.s``, ``.trace_hat``, ``.one_delta`` and ``.two_delta``.

    Notes
    -----
    An interpolated fit measures its own error at 50 rows, as ``.interpolation_error``, and gets a
    note if that is over half a typical standard error. Its ``enp`` is then approximate too, and
    ``two_delta`` is taken to equal ``one_delta``.

    Examples
    --------
    >>> from islr_py import load_data, predict
    >>> fit = loess("wage ~ age", load_data("Wage"), span=0.5)
    >>> predict(fit, {"age": [25, 45]}).round(1).tolist()
    [87.2, 120.0]
    """
    span, degree = positive("span", span), whole_number("degree", degree, 0, 2)
    is_robust = one_of("family", family, ["gaussian", "symmetric"]) == "symmetric"
    iterations = whole_number("iterations", iterations, 1, 100)
    normalize = flag("normalize", normalize)
    is_direct = one_of("surface", surface, ["auto", "direct"]) == "direct"
    training = Training.of(formula, data, subset, weights, env)
    frame = training.frame
    refuse_unused(frame, "loess")
    y = numeric_response(frame, "loess")
    points = predictors.smoothed_points(frame, "loess", _MOST_PREDICTORS)
    term, used = " + ".join(frame.design.terms.variables), frame.weights_or_ones > 0
    predictors.refuse_small_span(term, span, points[used], degree)
    divisor = _divisor(points[used], term) if normalize else np.ones(points.shape[1])
    plain = final = LoessSurface.of(
        points[used] / divisor, y[used], frame.weights_or_ones[used], span, degree, is_direct
    )
    predictors.refuse_tied_neighbourhood(term, span, np.bincount(plain.groups))
    for _ in range(iterations - 1 if is_robust else 0):
        final = _checked(final, term).reweighted()
    _checked(final, term)
    residuals = final.pseudo_residuals() if is_robust else final.residuals
    variance = plain.weights @ residuals**2 / plain.one_delta if plain.one_delta > 1e-6 else np.nan
    options = {"span": span, "degree": degree, "family": family, "iterations": iterations}
    options |= {"normalize": normalize, "surface": surface}
    return LoessFit(
        **training.fields(loess, options, notes=_notes(final, term, math.sqrt(variance))),
        df=float(plain.leverage.sum()),
        s=math.sqrt(variance),
        _divisor=divisor,
        _plain=plain,
        _surface=final,
    )


def _divisor(points: Floats, term: str) -> Floats:
    """The trimmed SDs; the plain SD of a column that trimming would make constant."""
    if points.shape[1] == 1:
        return np.ones(1)
    if not np.ptp(points, axis=0).all():
        raise DataError(f"One of {term} is the same in every row used. Remove it.")
    trim = math.ceil(_TRIM * len(points))
    middle = np.sort(points, axis=0)[trim:-trim] if len(points) > 3 else points
    trimmed, plain = middle.std(axis=0, ddof=1), points.std(axis=0, ddof=1)
    return np.asarray(np.where(np.ptp(middle, axis=0), trimmed, plain))


def _checked(surface: LoessSurface, term: str) -> LoessSurface:
    if np.isnan(surface.training.fit).any():
        raise DataError(
            f"The span of {term} is too small: in some neighbourhoods no row has any weight."
        )
    return surface


def _notes(surface: LoessSurface, term: str, sigma: float) -> list[str]:
    notes = []
    if n := int(surface.training.deficient.sum()):
        collinear = ", or is too nearly collinear," * (surface.sites.shape[1] > 1)
        notes.append(
            f"Around {count(n, 'row')}, {term} takes too few distinct values{collinear} for a "
            f"local {_SHAPES[surface.degree]}, so the fit between those values is arbitrary. Use "
            "a larger span or a lower degree."
        )
    typical_error = sigma * math.sqrt(surface.training.variance.mean())
    if surface.grid is not None and surface.interpolation_error > typical_error / 2:
        notes.append(
            "With so many rows the surface is interpolated from a grid, adding an error of about "
            f"{readable(surface.interpolation_error, 2)}, where a typical standard error is "
            f'{readable(typical_error, 2)}. surface="direct" is exact, but slow.'
        )
    if np.isnan(sigma):
        notes.append("The fit passes through every row, so it has no standard errors.")
    return notes


def _require_nested(fits: Sequence["LoessFit"]) -> None:
    for k, pair in enumerate(pairwise(fits), start=1):
        small, large = sorted(pair, key=lambda fit: fit.enp)
        if not set(small.design.predictors) <= set(large.design.predictors):
            raise DataError(
                f"Models {k} and {k + 1} are not nested: the more flexible lacks a predictor of "
                "the other, so the test would mean nothing. Use compare()."
            )


class LoessFit(SmootherFit):
    """The result of ``loess``. ``s`` is the residual standard error, or a robust fit's scale."""

    s: float
    _divisor: Floats
    _plain: LoessSurface
    _surface: LoessSurface

    simpler_when_larger = ("span",)

    @property
    def trace_hat(self) -> float:
        """R's name for ``df``."""
        return self.df

    @cached_property
    def enp(self) -> float:
        """The equivalent number of parameters, tr LL'."""
        return float(self._plain.training.squares.sum())

    @cached_property
    def one_delta(self) -> float:
        """δ₁ = tr M, where M = (I - L)(I - L)'."""
        return self._plain.one_delta

    @cached_property
    def two_delta(self) -> float:
        """δ₂ = tr M²."""
        return self._plain.two_delta

    @property
    def df_residual(self) -> float:
        """δ₁² / δ₂."""
        return np.nan if np.isnan(self.s) else self.one_delta**2 / self.two_delta

    @property
    def robust(self) -> pd.Series:
        """Each row's robustness weight: 1, unless the family is "symmetric"."""
        return self.frame.series(self._by_row(self._surface.robustness))

    @property
    def interpolation_error(self) -> float:
        """The root mean square gap from the direct surface at 50 rows; 0 if it is direct."""
        return 0.0 if self._surface.grid is None else self._surface.interpolation_error

    @property
    def is_quick(self) -> bool:
        return super().is_quick and len(self._surface.sites) <= 1_500

    def sigma(self) -> float:
        """√(Σ w e² / δ₁). A robust fit uses the residuals of its pseudo-values."""
        return self.s

    def anova(self, *others: "LoessFit") -> AnovaTable:
        """Approximate F tests of each fit against the one before (Cleveland and Devlin, 1988)."""
        fits = [self, *others]
        if not others or not all(isinstance(other, LoessFit) for other in others):
            raise DataError("anova() of a loess fit needs other loess fits to compare it with.")
        require_same_rows(fits, "anova")
        _require_nested(fits)
        largest = max(fits, key=lambda fit: fit.enp)
        figures = np.array(
            [[fit.s**2 * fit.one_delta, fit.one_delta, fit.two_delta] for fit in fits]
        )
        gain, first, second = np.diff(figures, axis=0, prepend=np.nan).T
        # If the more flexible fit is the worse, that is no evidence for it.
        f = ratio(np.maximum(ratio(gain * np.sign(first), np.abs(first)), 0), largest.s**2)
        columns = {"ENP": [round(fit.enp, 2) for fit in fits], "RSS": figures[:, 0], "F-value": f}
        columns["Pr(>F)"] = f_upper(f, ratio(first**2, np.abs(second)), largest.df_residual)
        models = "\n".join(f"Model {k}: {fit.r_call}" for k, fit in enumerate(fits, start=1))
        df = format_number(round(largest.df_residual, 2))
        table = pd.DataFrame(columns, [f"[{k + 1},]" for k in range(len(fits))])
        return AnovaTable.of(table, f"{models}\n\nAnalysis of Variance:   denominator df {df}\n")

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model."""
        figures = {"df": self.df, "enp": self.enp, "sigma": self.s, "r.squared": self.r_squared}
        return one_row(figures | {"nobs": self.nobs()})

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self._local(frame).fit

    def _local(self, frame: ModelFrame) -> Local:
        if self.is_training(frame) and len(frame) == self.nobs():
            return self._surface.training
        return self._surface.at(
            predictors.points_of(frame, list(self.design.terms.variables)) / self._divisor
        )

    def _by_row(self, values: Floats) -> Floats:
        """Values for the rows with weight, and zero for the rest."""
        spread = np.zeros(len(self.frame))
        spread[self.frame.weights_or_ones > 0] = values
        return spread

    def _leverage(self) -> Floats:
        return self._by_row(self._surface.leverage)

    def _standard_errors(self, frame: ModelFrame) -> Floats:
        local = self._local(frame)
        return np.where(np.isnan(local.fit), np.nan, self.s * np.sqrt(local.variance))
