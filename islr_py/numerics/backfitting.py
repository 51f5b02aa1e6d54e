"""A weighted additive model, solved directly from its columns' cross-products.

Backfitting stops when each block of coefficients is its smoother A applied to what the others
leave: θⱼ = Aⱼ (bⱼ - Σ Gⱼₖ θₖ), summed over k ≠ j. Those equations are linear, so they are solved
at once, as θ = P b. For splines P is (G + Λ)⁻¹, the penalised least-squares solution. As in
Buja, Hastie and Tibshirani's (1989) modified backfitting, the first block fits every linear
part, and each smoother keeps only what is orthogonal to its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from islr_py.arrays import Floats, Ints
from islr_py.numerics.least_squares import row_blocks
from islr_py.numerics.penalised_splines import weighted_gram
from islr_py.numerics.term_smoothers import LocalSmoother, Smoother, SplineSmoother

_FIRST_DF = 4.0
_TESTED_DF = (4.0, 16.0)


@dataclass(frozen=True, eq=False)
class Columns:
    """The linear columns, then each smoother's sparse basis, whose rows are equally full."""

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

    def products(self, values: Floats) -> Floats:
        """M'v."""
        return np.concatenate([block.T @ values for block in (self.dense, *self.sparse)])

    def gram(self, weights: Floats) -> Floats:
        """M'WM."""
        from scipy.sparse import hstack

        first = self.products(self.dense * weights[:, None])
        if not self.sparse:
            return first
        rest = weighted_gram(hstack(self.sparse, format="csr"), weights)
        return np.hstack([first, np.vstack([first[self.starts[0] :].T, rest])])

    def quadratic(self, symmetric: Floats) -> Floats:
        """m'Vm for each row m, touching only the entries of V that the row uses."""
        n, p = self.dense.shape
        doubled = np.vstack([symmetric[:p, :p], 2 * symmetric[p:, :p]])
        total = np.einsum("ij,ij->i", self.times(doubled), self.dense)
        if not self.sparse or n == 0:
            return np.asarray(total)
        entries = np.hstack([block.data.reshape(n, -1) for block in self.sparse])
        offsets = zip(self.sparse, self.starts, strict=False)
        at = np.hstack([block.indices.reshape(n, -1) + start for block, start in offsets])
        for rows in row_blocks(n, at.shape[1] ** 2):
            needed = symmetric[at[rows, :, None], at[rows, None, :]]
            total[rows] += (entries[rows, None, :] @ needed @ entries[rows, :, None]).ravel()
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
        y: Floats,
        weights: Floats,
        penalties: Sequence[float] | None = None,
    ) -> None:
        self.smoothers = smoothers
        raw, width = columns.gram(weights), int(columns.starts[0])
        spans = [slice(*columns.starts[j : j + 2]) for j in range(len(smoothers))]
        shapes = [_curved(s, raw[at, at]) for s, at in zip(smoothers, spans, strict=True)]
        self.to_raw: Floats = block_diag(np.eye(width), *shapes)
        self.gram = self.to_raw.T @ raw @ self.to_raw
        self._products = columns.products(weights * y) @ self.to_raw
        self._squares, self._residual_df = float(weights @ y**2), np.count_nonzero(weights) - width
        edges = np.cumsum([0, width, *(block.shape[1] for block in shapes)])
        self._linear, *self._blocks = map(slice, edges[:-1], edges[1:])
        self._operator, self._ridge = np.zeros_like(self.gram), np.zeros(len(self.gram))
        self._operator[:width, :width] = np.linalg.pinv(self.gram[:width, :width], hermitian=True)
        self.penalties = [0.0] * len(smoothers)
        for j, (smoother, own) in enumerate(zip(smoothers, self._blocks, strict=True)):
            if isinstance(smoother, LocalSmoother):
                self._operator[own, own] = smoother.operator(raw[spans[j], spans[j]].sum(axis=1))
            elif smoother.df is None and penalties:
                self._penalise(j, smoother, penalties[j])
            else:
                df = smoother.df or min(_FIRST_DF, 1 + len(smoother.roughness) / 2)
                self._penalise(j, smoother, smoother.penalty_at(self.gram[own, own], df))

    def improve_penalties(self, is_scale_known: bool) -> None:
        """Give each REML term in turn its best λ, with the others held."""
        for j, smoother in enumerate(self.smoothers):
            if isinstance(smoother, SplineSmoother) and smoother.df is None:
                products, covariance, misfit = self._remainder(j)
                strengths, directions = smoother.spectrum(covariance)
                df = None if is_scale_known else int(self._residual_df)
                penalty = reml_penalty(strengths, (products @ directions) ** 2, misfit, df)
                self._penalise(j, smoother, penalty or self.penalties[j])

    def coefficients(self) -> Floats:
        """θ, for the columns as they were given."""
        return self.to_raw @ self._solve(self._everything, self._products)

    def influence_and_covariance(self) -> tuple[Floats, Floats]:
        """P, made symmetric, and P (G + Λ) P', for the columns as they were given.

        The second is θ's covariance at dispersion 1. Λ allows for the splines' bias (Wahba, 1983).
        """
        solver = self._solve(self._everything, np.eye(len(self.gram)))
        covariance = solver @ (self.gram + np.diag(self._ridge)) @ solver.T
        to_raw = self.to_raw
        return to_raw @ (solver + solver.T) @ to_raw.T / 2, to_raw @ covariance @ to_raw.T

    def curve_df(self) -> Floats:
        """Each smoother's trace, less that of its polynomial part."""
        return np.array([np.sum(self._operator[at, at] * self.gram[at, at]) for at in self._blocks])

    def curve_squares(self) -> Floats:
        """The rise in Σ w e² when each curve is removed and only the linear part is refitted."""
        theta = self._solve(self._everything, self._products)
        left, linear, rises = self._products - self.gram @ theta, self._linear, []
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
            form = operator + operator.T - operator.T @ gram @ operator
            spread = form @ covariance
            if (mean := float(np.trace(spread))) > 1e-6:
                df = mean**2 / float(np.sum(spread * spread.T))
                tests.append((float(products @ form @ products) / mean, df))
        return tests

    @property
    def _everything(self) -> Ints:
        return np.arange(len(self.gram))

    def _penalise(self, j: int, smoother: SplineSmoother, penalty: float) -> None:
        own = self._blocks[j]
        self.penalties[j], self._ridge[own] = penalty, penalty * smoother.roughness
        self._operator[own, own] = smoother.operator(self.gram[own, own], penalty)

    def _solve(self, among: Ints, right: Floats) -> Floats:
        """P @ right, in the model that has only the columns ``among``."""
        coupling = np.eye(len(self.gram))
        for own in (self._linear, *self._blocks):
            coupling[own] = self._operator[own, own] @ self.gram[own]
            coupling[own, own] = np.eye(own.stop - own.start)
        cut = np.ix_(among, among)
        return np.asarray(np.linalg.solve(coupling[cut], self._operator[cut] @ right))

    def _remainder(self, j: int) -> Remainder:
        own = self._blocks[j]
        others = np.delete(self._everything, own)
        cross, products = self.gram[others, own], self._products[others]
        solved = self._solve(others, np.column_stack([cross, products]))
        regression, fit = solved[:, :-1], solved[:, -1]
        # Regressing the term's columns on the others is exact for splines, and close for loess.
        penalised = self.gram[np.ix_(others, others)] + np.diag(self._ridge[others])
        shared = cross.T @ regression
        covariance = self.gram[own, own] - shared - shared.T + regression.T @ penalised @ regression
        remaining = self._products[own] - products @ regression
        return Remainder(remaining, covariance, self._squares - float(products @ fit))


def reml_penalty(strengths: Floats, squares: Floats, misfit: float, df: int | None) -> float | None:
    """The λ that minimises Σ log(1 + d / λ) + D, where D = misfit - Σ u² / (d + λ).

    If the scale is unknown, D is replaced by ``df`` log D. None if the data cannot see the term.
    """
    from scipy.optimize import brentq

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
        return float(brentq(slope, low, high, xtol=1e-12 * low))
    return float(trials[best])


def _curved(smoother: Smoother, gram: Floats) -> Floats:
    """The smoother's shapes, less their weighted regression on its polynomial."""
    polynomial, shapes = smoother.polynomial, smoother.shapes
    weighted = polynomial.T @ gram
    inverse = np.linalg.pinv(weighted @ polynomial, hermitian=True)
    return np.asarray(shapes - polynomial @ (inverse @ weighted @ shapes))
