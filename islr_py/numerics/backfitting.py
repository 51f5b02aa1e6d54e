"""A weighted additive model, solved directly from its columns' cross-products.

Backfitting stops when each block of coefficients is its smoother applied to what the others
leave: θⱼ = Aⱼ Zⱼ'W (y - Σ Mₖ θₖ), summed over k ≠ j. For a spline, Z is its own columns M, and A
a ridge inverse; for a local regression, Z is its kernels, and A the identity. Those equations are
linear, so they are solved at once, as θ = P Z'Wy. With only splines, P is (M'WM + Λ)⁻¹. As in
Buja, Hastie and Tibshirani's (1989) modified backfitting, the first block fits every linear
part, and each smoother keeps only what is orthogonal to its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.linalg import block_diag

from islr_py.arrays import Floats, Ints
from islr_py.numerics.least_squares import row_blocks
from islr_py.numerics.penalised_splines import weighted_gram
from islr_py.numerics.term_smoothers import LocalSmoother, Smoother, SplineSmoother

_FIRST_DF = 4.0
_TESTED_DF = (4.0, 16.0)
# Kernels that fill more of their matrix than this are quicker to multiply when dense.
_DENSE_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Columns:
    """The linear columns, then each smoother's sparse basis."""

    dense: Floats
    sparse: Sequence[Any]

    @cached_property
    def starts(self) -> Ints:
        """Where each sparse basis begins, then the total width."""
        return np.cumsum([block.shape[1] for block in (self.dense, *self.sparse)])

    def times(self, coefficients: Floats) -> Floats:
        """M c."""
        pairs = zip((self.dense, *self.sparse), np.split(coefficients, self.starts), strict=False)
        return np.asarray(sum(block @ part for block, part in pairs))

    def products(self, values: Any) -> Floats:
        """M'v."""
        return np.concatenate([_dense(block.T @ values) for block in (self.dense, *self.sparse)])

    def gram(self, weights: Floats) -> Floats:
        """M'WM."""
        first = self.products(self.dense * weights[:, None])
        if not self.sparse:
            return first
        rest = weighted_gram(scipy.sparse.hstack(self.sparse, format="csr"), weights)
        return np.hstack([first, np.vstack([first[self.starts[0] :].T, rest])])

    def quadratic(self, symmetric: Floats) -> Floats:
        """m'Vm for each row m, touching only the entries of V that the row uses."""
        n, p = self.dense.shape
        doubled = np.vstack([symmetric[:p, :p], 2 * symmetric[p:, :p]])
        total = np.einsum("ij,ij->i", self.times(doubled), self.dense)
        if not self.sparse or n == 0:
            return np.asarray(total)
        rest = scipy.sparse.hstack(self.sparse, format="csr")
        slots = np.arange(np.diff(rest.indptr).max())
        for rows in row_blocks(n, len(slots) ** 2):
            # Short rows are padded with zeros.
            stored = rest.indptr[:-1][rows, None] + slots
            entries = rest.data.take(stored, mode="clip") * (stored < rest.indptr[1:][rows, None])
            at = p + rest.indices.take(stored, mode="clip")
            needed = symmetric[at[:, :, None], at[:, None, :]]
            total[rows] += (entries[:, None, :] @ needed @ entries[:, :, None]).ravel()
        return np.asarray(total)


class Remainder(NamedTuple):
    """A term's products with the residuals of the model without its curve.

    ``covariance`` is theirs, at dispersion 1, if the term is truly linear. ``misfit`` is that
    model's penalised sum of squares.
    """

    products: Floats
    covariance: Floats
    misfit: float


class Backfit:
    """The equations for one response and its weights. ``penalties`` start the REML terms."""

    def __init__(
        self,
        columns: Columns,
        smoothers: Sequence[Smoother],
        points: Sequence[Floats],
        y: Floats,
        weights: Floats,
        penalties: Sequence[float] | None = None,
    ) -> None:
        self.smoothers, self._points, self._weights = smoothers, points, weights
        raw, width = columns.gram(weights), int(columns.starts[0])
        spans = [slice(*columns.starts[j : j + 2]) for j in range(len(smoothers))]
        shapes = [_curved(s, raw[at, at]) for s, at in zip(smoothers, spans, strict=True)]
        self.to_raw: Floats = block_diag(np.eye(width), *shapes)
        self.gram = self.to_raw.T @ raw @ self.to_raw
        self._moments = columns.products(weights * y) @ self.to_raw
        self._squares, self._residual_df = float(weights @ y**2), np.count_nonzero(weights) - width
        edges = np.cumsum([0, width, *(block.shape[1] for block in shapes)])
        self._linear, *self._blocks = map(slice, edges[:-1], edges[1:])
        self._operator, self._ridge = np.eye(len(self.gram)), np.zeros(len(self.gram))
        self._operator[:width, :width] = np.linalg.pinv(self.gram[:width, :width], hermitian=True)
        self.penalties, self._is_local = [0.0] * len(smoothers), np.zeros(len(self.gram), bool)
        for j, (smoother, own) in enumerate(zip(smoothers, self._blocks, strict=True)):
            if isinstance(smoother, LocalSmoother):
                self._is_local[own] = True
            elif smoother.df is None and penalties:
                self._penalise(j, smoother, penalties[j])
            else:
                df = smoother.df or min(_FIRST_DF, 1 + smoother.size / 2)
                self._penalise(j, smoother, smoother.penalty_at(self.gram[own, own], df))
        # Z'Wy, Z'WM and Z'WZ.
        self._products, self._cross, self._inner = self._moments, self.gram, self.gram
        if self._is_local.any():
            self._use_kernels(columns, y)

    def improve_penalties(self, is_scale_known: bool) -> None:
        """Give each REML term in turn its best λ, with the others held."""
        for j, smoother in enumerate(self.smoothers):
            if isinstance(smoother, SplineSmoother) and smoother.df is None:
                products, covariance, misfit = self._remainder(j)
                strengths, directions = smoother.spectrum(covariance)
                df = None if is_scale_known else int(self._residual_df)
                penalty = _reml_penalty(strengths, (products @ directions) ** 2, misfit, df)
                self._penalise(j, smoother, penalty or self.penalties[j])

    def coefficients(self) -> Floats:
        """θ, for the columns as they were given."""
        return self.to_raw @ self._solve(self._everything, self._products)

    def covariance(self) -> Floats:
        """θ's covariance at dispersion 1, P (Z'WZ + Λ) P', for the columns as they were given.

        Λ allows for the splines' bias (Wahba, 1983).
        """
        return np.asarray(self._solver @ (self._inner + np.diag(self._ridge)) @ self._solver.T)

    def self_influence(self, columns: Columns) -> Floats:
        """m'Pz for each training row: its leverage over its weight."""
        local = self._is_local
        shared = self._solver[:, ~local] @ self.to_raw[:, ~local].T
        total = columns.quadratic((shared + shared.T) / 2)
        if local.any():
            kernels, solver = self._kernels(), self._solver[:, local]
            for rows in row_blocks(len(total), solver.shape[1]):
                some = Columns(columns.dense[rows], [block[rows] for block in columns.sparse])
                total[rows] += (kernels[rows] * some.times(solver)).sum(axis=1)
        return total

    def curve_df(self) -> Floats:
        """Each smoother's trace, less that of its polynomial part."""
        return np.array(
            [np.sum(self._operator[at, at] * self._cross[at, at]) for at in self._blocks]
        )

    def curve_squares(self) -> Floats:
        """The rise in Σ w e² when each curve is removed and only the linear part is refitted."""
        theta = self._solve(self._everything, self._products)
        left, linear, rises = self._moments - self.gram @ theta, self._linear, []
        for own in self._blocks:
            overlap = self.gram[linear, own] @ theta[own]
            regained = overlap @ self._operator[linear, linear] @ overlap
            rises.append(theta[own] @ (self.gram[own, own] @ theta[own] + 2 * left[own]) - regained)
        return np.maximum(rises, 0)

    def linearity_tests(self, j: int) -> list[tuple[float, float]]:
        """Pairs (Q, ν), where Q is about dispersion × χ²(ν) / ν if term j is linear.

        Q is what the smoother would take from the residuals of the fit without the curve, scaled
        by its first two moments. A λ chosen from the response would spoil that distribution, so a
        REML term is tested at two fixed degrees of freedom.
        """
        smoother, own = self.smoothers[j], self._blocks[j]
        gram, operators = self.gram[own, own], [self._operator[own, own]]
        if isinstance(smoother, SplineSmoother) and smoother.df is None:
            levels = sorted({min(df, len(gram) + 1) for df in _TESTED_DF})
            operators = [smoother.operator(gram, smoother.penalty_at(gram, df)) for df in levels]
        products, covariance, _ = self._remainder(j)
        tests = []
        for operator in operators:
            # The fall in Σ w e²; for a local regression, the squared length of its curve.
            form = operator @ gram @ operator
            form = form if isinstance(smoother, LocalSmoother) else 2 * operator - form
            spread = form @ covariance
            if (mean := float(np.trace(spread))) > 1e-6:
                df = mean**2 / float(np.sum(spread * spread.T))
                tests.append((float(products @ form @ products) / mean, df))
        return tests

    @property
    def _everything(self) -> Ints:
        return np.arange(len(self.gram))

    @cached_property
    def _solver(self) -> Floats:
        return self.to_raw @ self._solve(self._everything)

    def _kernels(self) -> Any:
        pairs = zip(self.smoothers, self._points, strict=True)
        each = [s.kernels(p, self._weights) for s, p in pairs if isinstance(s, LocalSmoother)]
        kernels = scipy.sparse.hstack(each, format="csr")
        is_full = kernels.nnz > _DENSE_SHARE * math.prod(kernels.shape)
        return kernels.toarray() if is_full else kernels

    def _use_kernels(self, columns: Columns, y: Floats) -> None:
        """Put the kernels in the place of the local regressions' own columns in Z."""
        local, kernels = self._is_local, self._kernels()
        weighted = kernels * self._weights[:, None]
        self._products, self._cross = self._moments.copy(), self.gram.copy()
        self._products[local] = y @ weighted
        self._cross[local] = columns.products(weighted).T @ self.to_raw
        self._inner = self._cross.copy()
        self._inner[:, local] = self._cross[local].T
        self._inner[np.ix_(local, local)] = _dense(kernels.T @ weighted)

    def _penalise(self, j: int, smoother: SplineSmoother, penalty: float) -> None:
        own = self._blocks[j]
        self.penalties[j], self._ridge[own] = penalty, penalty * smoother.roughness
        self._operator[own, own] = smoother.operator(self.gram[own, own], penalty)

    def _solve(self, among: Ints, right: Floats | None = None) -> Floats:
        """P, or P @ right, in the model that has only the columns ``among``."""
        coupling = np.eye(len(self.gram))
        for own in (self._linear, *self._blocks):
            coupling[own] = self._operator[own, own] @ self._cross[own]
            coupling[own, own] = np.eye(own.stop - own.start)
        cut = np.ix_(among, among)
        smoothed = self._operator[cut] if right is None else self._operator[cut] @ right
        return np.asarray(np.linalg.solve(coupling[cut], smoothed))

    def _remainder(self, j: int) -> Remainder:
        own = self._blocks[j]
        others = np.delete(self._everything, own)
        solver = self._solve(others)
        contrast, ridge = np.eye(len(self.gram))[own], self._ridge.copy()
        contrast[:, others], ridge[own] = -self._cross[own, others] @ solver, 0
        covariance = contrast @ (self._inner + np.diag(ridge)) @ contrast.T
        misfit = self._squares - float(self._moments[others] @ solver @ self._products[others])
        return Remainder(contrast @ self._products, covariance, misfit)


def _reml_penalty(
    strengths: Floats, squares: Floats, misfit: float, df: int | None
) -> float | None:
    """The λ that minimises Σ log(1 + d / λ) + D, where D = misfit - Σ u² / (d + λ).

    If the scale is unknown, D is replaced by ``df`` log D. None if the data cannot see the term.
    """
    seen = strengths > 1e-15 * strengths.max()
    if not seen.any() or misfit <= 0:
        return None
    d, u2 = strengths[seen], squares[seen]

    def left(penalty: float) -> float:
        return max(misfit - float(np.sum(u2 / (d + penalty))), 1e-12 * misfit)

    def criterion(penalty: float) -> float:
        fit = left(penalty) if df is None else df * math.log(left(penalty))
        return float(np.log1p(d / penalty).sum()) + fit

    def slope(penalty: float) -> float:
        precision = 1.0 if df is None else df / left(penalty)
        return float(np.sum((precision * penalty * u2 / (d + penalty) - d) / (d + penalty)))

    trials = np.geomspace(d.min() / 1e3, d.max() * 1e6, 80)
    best = int(np.argmin([criterion(penalty) for penalty in trials]))
    low, high = trials[max(best - 1, 0)], trials[min(best + 1, len(trials) - 1)]
    if slope(low) < 0 < slope(high):
        return float(scipy.optimize.brentq(slope, low, high, xtol=1e-12 * low))
    return float(trials[best])


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def _curved(smoother: Smoother, gram: Floats) -> Floats:
    """The smoother's shapes, less their weighted regression on its polynomial."""
    polynomial, shapes = smoother.polynomial, smoother.shapes
    weighted = polynomial.T @ gram
    inverse = np.linalg.pinv(weighted @ polynomial, hermitian=True)
    return np.asarray(shapes - polynomial @ (inverse @ weighted @ shapes))
