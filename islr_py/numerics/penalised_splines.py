"""Cubic smoothing splines, as ridge regressions.

A cubic spline is a straight line plus the double integral of its second derivative, which is
piecewise linear. In those terms the roughness ∫ f″² is a well-conditioned tridiagonal form,
however uneven the knots, and can be made a plain sum of squares. One singular value decomposition
then gives Demmler and Reinsch's basis, in which smoothing multiplies each coordinate by
d / (d + λ). After a single pass over the rows, trying a λ costs almost nothing.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy
from scipy.linalg import cholesky, eigh, solve_triangular

from islr_py.arrays import Floats, Ints

_ORDER = 4
# R's results show that it integrates t² as 0.333. Doing the same keeps its scale for λ and spar.
_THIRD = 0.333
_EPS = float(np.finfo(np.float64).eps)
# Numbers of distinct values, and the knots that R's smooth.spline gives them.
_KNOT_SCHEDULE = ((50, 50), (200, 100), (800, 140), (3200, 200))


def default_knot_count(n_distinct: int) -> int:
    """R's ``.nknots.smspl``: every value below 50, then a count that grows ever more slowly."""
    if n_distinct < _KNOT_SCHEDULE[0][0]:
        return n_distinct
    for (start, low), (stop, high) in pairwise(_KNOT_SCHEDULE):
        if n_distinct < stop:
            rise = (math.log2(high) - math.log2(low)) * (n_distinct - start) / (stop - start)
            return int(2 ** (math.log2(low) + rise))
    last, most = _KNOT_SCHEDULE[-1]
    return int(most + (n_distinct - last) ** 0.2)


def distinct_values(x: Floats) -> tuple[Floats, Ints]:
    """The sorted values, pooling those within a millionth of the IQR, and each row's position."""
    lower, upper = np.quantile(x, [0.25, 0.75])
    tolerance = 1e-6 * (upper - lower or np.ptp(x) or 1.0)
    _, first, groups = np.unique(
        np.round((x - x.mean()) / tolerance), return_index=True, return_inverse=True
    )
    return x[first], groups


@dataclass(frozen=True, eq=False)
class SplineBasis:
    """Cubic B-splines in t = (x - start) / width, straight beyond the end knots."""

    knots: Floats
    start: float
    width: float

    @classmethod
    def at(cls, distinct: Floats, n_knots: int) -> "SplineBasis":
        """With knots at evenly spaced ranks among the sorted, distinct values."""
        chosen = distinct[np.linspace(1, len(distinct), n_knots).astype(np.intp) - 1]
        start, width = float(chosen[0]), float(chosen[-1] - chosen[0])
        return cls(np.pad((chosen - start) / width, _ORDER - 1, mode="edge"), start, width)

    @property
    def size(self) -> int:
        """The number of B-splines."""
        return len(self.knots) - _ORDER

    def rows(self, x: Floats) -> Any:
        """The B-splines at x: a sparse matrix that stores four neighbouring entries a row."""
        if len(x) == 0:
            return scipy.sparse.csr_array((0, self.size))
        t = (x - self.start) / self.width
        inside = np.clip(t, 0, 1)
        # Extrapolation is only allowed to skip a slow check of the range.
        rows = scipy.interpolate.BSpline.design_matrix(
            inside, self.knots, _ORDER - 1, extrapolate=True
        )
        entries, steps = rows.data.reshape(-1, _ORDER), np.diff(self.line[:, 1])
        entries[t < 0, :2] += np.outer(t[t < 0] / steps[0], [-1, 1])
        entries[t > 1, 2:] += np.outer((t[t > 1] - 1) / steps[-1], [-1, 1])
        return rows

    def derivative(self, coefficients: Floats, x: Floats, order: int) -> Floats:
        """A spline's first, second or third derivative with respect to x."""
        t = (x - self.start) / self.width
        inside = np.clip(t, 0, 1)
        values = scipy.interpolate.BSpline(self.knots, coefficients, _ORDER - 1)(inside, nu=order)
        return np.asarray(np.where((t == inside) | (order == 1), values, 0) / self.width**order)

    @cached_property
    def line(self) -> Floats:
        """The coefficients of the functions 1 and t."""
        t = self.knots
        return np.column_stack([np.ones(self.size), (t[1:-3] + t[2:-2] + t[3:-1]) / 3])

    @cached_property
    def bends(self) -> Floats:
        """Coefficients of curves for which the roughness of ``bends @ g`` is Σ g²."""
        areas = self._curvature_gram.sum(axis=0)
        slopes = np.tri(self.size - 1, self.size - 2, -1) * areas
        rises = np.diff(self.line[:, 1])[:, None] * slopes
        integrals = np.vstack([np.zeros(self.size - 2), rises.cumsum(axis=0)])
        root = cholesky(self._curvature_gram, lower=True)
        return np.asarray(solve_triangular(root, integrals.T, lower=True).T)

    @cached_property
    def roughness(self) -> Floats:
        """∫ B″² for each B-spline."""
        slopes = np.diff(np.eye(self.size), axis=0) / np.diff(self.line[:, 1])[:, None]
        curvatures = np.diff(slopes, axis=0) / self._curvature_gram.sum(axis=0)[:, None]
        return np.asarray((curvatures * (self._curvature_gram @ curvatures)).sum(axis=0))

    @cached_property
    def _curvature_gram(self) -> Floats:
        """Integrals of products of the hat functions that peak at the knots."""
        gaps = np.diff(self.knots[2:-2])
        beside = np.diag(gaps[1:-1] * (0.5 - _THIRD), 1)
        return np.asarray(np.diag((gaps[:-1] + gaps[1:]) * _THIRD) + beside + beside.T)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Curves that are orthogonal under the weights, smoothest first, as B-spline coefficients.

    The two columns of ``line`` have Σ w f² = 1. Each column of ``curves`` has roughness 1 and
    Σ w f² equal to its entry in ``strengths``, which is zero for a curve that no row can see.
    """

    line: Floats
    curves: Floats
    strengths: Floats

    @classmethod
    def of(cls, basis: SplineBasis, gram: Floats) -> "Spectrum":
        """From the B-splines' weighted cross-products."""
        values, vectors = eigh(gram, driver="evd")
        seen = values > len(gram) * _EPS * values[-1]
        root = (vectors[:, seen] * np.sqrt(values[seen])).T
        orthonormal, triangle = np.linalg.qr(root @ basis.line)
        line = basis.line @ np.linalg.inv(triangle)
        bends = basis.bends - line @ (orthonormal.T @ root @ basis.bends)
        _, singular, directions = np.linalg.svd(root @ bends)
        strengths = np.zeros(len(directions))
        strengths[: len(root) - 2] = singular[: len(root) - 2] ** 2
        return cls(line, bends @ directions.T, strengths)

    def df(self, penalty: float) -> float:
        """The smoother's trace, 2 + Σ d / (d + λ)."""
        return 2 + float(np.sum(self.strengths / (self.strengths + penalty)))

    def inverse_root(self, penalty: float) -> Floats:
        """F with F F' = (B'WB + λΩ)⁻¹."""
        return np.hstack([self.line, self.curves / np.sqrt(self.strengths + penalty)])


def penalty_for(strengths: Floats, df: float) -> float:
    """The λ at which Σ d / (d + λ) is ``df``; as near as can be, if ``df`` is at either end."""
    seen = strengths[strengths > 0]
    low, high = math.log(seen.min()) - 20, math.log(seen.max()) + 25

    def excess(log_penalty: float) -> float:
        return float(np.sum(seen / (seen + math.exp(log_penalty)))) - df

    if excess(low) <= 0 or excess(high) >= 0:
        return math.exp(low if excess(low) <= 0 else high)
    return math.exp(scipy.optimize.brentq(excess, low, high, xtol=1e-11))


def weighted_gram(rows: Any, weights: Floats) -> Floats:
    """B'WB for a sparse B."""
    return np.asarray((rows.T @ (scipy.sparse.diags_array(weights) @ rows)).toarray())


def row_variances(rows: Any, root: Floats) -> Floats:
    """b'F F'b for each row b of ``SplineBasis.rows``. Only a band of F F' is needed."""
    entries, first = rows.data.reshape(-1, _ORDER).T, rows.indices[::_ORDER]
    variances = np.zeros(len(first))
    for lag in range(_ORDER):
        band = np.einsum("ij,ij->i", root[: len(root) - lag], root[lag:]) * (2 if lag else 1)
        for k in range(_ORDER - lag):
            variances += entries[k] * entries[k + lag] * band[k:].take(first)
    return np.maximum(variances, 0)
