"""Fitting one smoothing spline, and choosing its penalty as R's ``smooth.spline`` does."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.numerics.local_regression import group_sums
from islr_py.numerics.penalised_splines import Spectrum, SplineBasis, row_variances, weighted_gram
from islr_py.numerics.threads import one_blas_thread

_SPAR_LIMIT = 1.5
_NEARLY_STRAIGHT = 2.05


class SplineProblem:
    """min Σ w (y - f(x))² + λ ∫ f″², with tied rows pooled and the weights averaging 1."""

    def __init__(
        self, basis: SplineBasis, x: Floats, groups: Ints, y: Floats, weights: Floats, copies: Ints
    ) -> None:
        """``x`` has the distinct values, and ``groups`` each row's position among them."""
        self._with_copies = group_sums(groups, weights * copies) if copies.max() > 1 else None
        self.n = int(np.count_nonzero(weights))
        self._level = float(np.average(y, weights=weights))
        self._weights = group_sums(groups, weights)
        sums = group_sums(groups, weights * (y - self._level))
        self._means = sums / np.where(self._weights > 0, self._weights, 1)
        self._within = float(weights @ (y - self._level - self._means[groups]) ** 2)
        self._rows = basis.rows(x)
        self._moments = self._rows.T @ sums
        gram = weighted_gram(self._rows, self._weights)
        self.spectrum = Spectrum.of(basis, gram)
        # R's scale for spar leaves out the B-splines at the ends.
        self._scale = float(np.diag(gram)[2:-3].sum() / basis.roughness[2:-3].sum())

    def penalty_at(self, spar: float) -> float:
        """λ = r 256^(3 spar - 1), where r = tr(B'WB) / tr(Ω)."""
        return self._scale * math.pow(256, 3 * spar - 1)

    def spar_at(self, penalty: float) -> float:
        """The inverse of ``penalty_at``."""
        return (math.log(penalty / self._scale, 256) + 1) / 3

    def coefficients(self, penalty: float) -> Floats:
        """The fit's B-spline coefficients."""
        return self._centred_coefficients(penalty) + self._level

    def between_squares(self, penalty: float) -> float:
        """Σ w (ȳ - f)² over the distinct values."""
        return float(self._weights @ self._residuals(penalty) ** 2)

    def gcv(self, penalty: float) -> float:
        """(RSS / n) / (1 - df / n)². In df, a row's leverage includes that of its copies."""
        if self._with_copies is None:
            df = self.spectrum.df(penalty)
        else:
            variances = row_variances(self._rows, self.spectrum.inverse_root(penalty))
            df = float(self._with_copies @ variances)
        left = max(1 - df / self.n, 1e-12)
        return (self._within + self.between_squares(penalty)) / self.n / left**2

    def leave_one_out(self, penalty: float) -> float:
        """The mean squared error when each distinct value is left out in turn."""
        leverage = self._weights * row_variances(self._rows, self.spectrum.inverse_root(penalty))
        errors = self._residuals(penalty) / np.maximum(1 - leverage, 1e-12)
        return (self._within + float(self._weights @ errors**2)) / self.n

    @one_blas_thread()
    def best_penalty(self, criterion: Callable[[float], float]) -> float:
        """Brent's search over R's range of spar, carried on if that range stops it short."""
        low, high = -_SPAR_LIMIT, _SPAR_LIMIT
        while True:
            spar = scipy.optimize.minimize_scalar(
                lambda spar: criterion(self.penalty_at(spar)),
                bounds=(low, high),
                options={"xatol": 1e-6},
            ).x
            penalty = self.penalty_at(spar)
            if spar < high - 1e-3 or self.spectrum.df(penalty) < _NEARLY_STRAIGHT:
                return penalty
            low, high = high - 0.01, high + 0.5

    def _centred_coefficients(self, penalty: float) -> Floats:
        line, curves, strengths = self.spectrum.line, self.spectrum.curves, self.spectrum.strengths
        sizes = np.where(strengths > 0, self._moments @ curves / (strengths + penalty), 0)
        return np.asarray(line @ (self._moments @ line) + curves @ sizes)

    def _residuals(self, penalty: float) -> Floats:
        return np.asarray(self._means - self._rows @ self._centred_coefficients(penalty))
