"""The smoothers behind an additive model's terms, each on a basis of modest size.

A term's curve is its basis times c. The columns of ``polynomial`` are the c of the part that
the model fits as ordinary coefficients, and those of ``shapes`` span the rest. A spline finds the
shapes' coefficients by ridge regression; a local regression, by its kernels.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats
from islr_py.numerics import penalised_splines
from islr_py.numerics.local_regression import group_sums, kernels, pooled, powers_of, radii
from islr_py.numerics.loess_cells import Cells

# A spline passes about (df / k)⁴ of its k-th smoothest shape, so the roughest can be left out.
_FEWEST_SHAPES = 60
_SHAPES_PER_DF = 12
_MOST_REML_SHAPES = 40
# R's cells hold at most this share of a neighbourhood.
_CELL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class SplineSmoother:
    """A smoothing spline whose trace is ``df`` + 1, or is chosen by REML if ``df`` is None."""

    basis: penalised_splines.SplineBasis
    shapes: Floats
    roughness: Floats
    df: float | None

    @classmethod
    def of(cls, x: Floats, weights: Floats, df: float | None) -> "SplineSmoother":
        """The smoothest of Demmler and Reinsch's shapes, on R's knots."""
        distinct, _ = penalised_splines.distinct_values(x)
        n_knots = max(penalised_splines.default_knot_count(len(distinct)), math.ceil(2 * (df or 0)))
        basis = penalised_splines.SplineBasis.at(distinct, min(n_knots, len(distinct)))
        spectrum = penalised_splines.Spectrum.of(
            basis, penalised_splines.weighted_gram(basis.rows(x), weights)
        )
        if df is None:
            size = min(_MOST_REML_SHAPES, max(len(x) // 4, 2))
        else:
            size = max(_FEWEST_SHAPES, math.ceil(_SHAPES_PER_DF * df))
        size = min(size, int(np.count_nonzero(spectrum.strengths)))
        strengths = spectrum.strengths[:size]
        return cls(basis, spectrum.curves[:, :size] / np.sqrt(strengths), 1 / strengths, df)

    @property
    def size(self) -> int:
        """The number of shapes."""
        return len(self.roughness)

    @property
    def polynomial(self) -> Floats:
        """The constant and the straight line."""
        return self.basis.line

    def is_full(self, curve_df: float) -> bool:
        """Whether a curve uses nearly all of the shapes, when rougher ones were left out."""
        return self.size < self.basis.size - 4 and curve_df > max(0.85 * self.size, 8)

    def spectrum(self, gram: Floats) -> tuple[Floats, Floats]:
        """Shapes of roughness 1 that are orthogonal under ``gram``, after their squared lengths."""
        scale = 1 / np.sqrt(self.roughness)
        strengths, directions = np.linalg.eigh(gram * np.outer(scale, scale))
        return np.maximum(strengths, 0), directions * scale[:, None]

    def penalty_at(self, gram: Floats, df: float) -> float:
        """The λ that gives the term ``df`` degrees of freedom, of which its line is one."""
        return penalised_splines.penalty_for(self.spectrum(gram)[0], df - 1)

    def operator(self, gram: Floats, penalty: float) -> Floats:
        """(G + λΩ)⁻¹."""
        penalised = gram + np.diag(penalty * self.roughness)
        scale = np.outer(*[1 / np.sqrt(np.diag(penalised))] * 2)
        return np.asarray(np.linalg.inv(penalised * scale) * scale)


@dataclass(frozen=True, eq=False)
class LocalBasis:
    """Cubics blended across the cells, then a polynomial in the standardised variables."""

    cells: Cells
    centres: Floats
    spreads: Floats
    degree: int

    @property
    def powers(self) -> list[tuple[int, ...]]:
        """The variables in each term of the polynomial."""
        return [(), *powers_of(len(self.centres), self.degree)]

    @property
    def size(self) -> int:
        """The number of columns."""
        return self.cells.size + len(self.powers)

    def rows(self, points: Floats) -> Any:
        """The sparse basis at the points."""
        scaled = (points - self.centres) / self.spreads
        terms = np.column_stack([scaled[:, list(term)].prod(axis=1) for term in self.powers])
        return scipy.sparse.hstack(
            [self.cells.rows(points), scipy.sparse.csr_array(terms)], format="csr"
        )


Basis = penalised_splines.SplineBasis | LocalBasis


def basis_rows(basis: Basis, points: Floats) -> Any:
    """A term's sparse basis at points that have a column for each variable."""
    return basis.rows(points if isinstance(basis, LocalBasis) else points[:, 0])


@dataclass(frozen=True, eq=False)
class LocalSmoother:
    """Local regression at the corners of cells, with cubics between them, as in R's package gam."""

    cells: Cells
    points: Floats
    span: float
    degree: int

    @classmethod
    def of(cls, points: Floats, span: float, degree: int) -> "LocalSmoother":
        """The smoother whose neighbourhoods are found among these points."""
        cells = Cells.of(points, math.floor(len(points) * span * _CELL_SHARE))
        return cls(cells, points, span, degree)

    @property
    def size(self) -> int:
        """The number of shapes."""
        return self.cells.size

    @property
    def shapes(self) -> Floats:
        """Any value and slopes at each corner."""
        return np.eye(self.basis.size, self.size)

    @property
    def polynomial(self) -> Floats:
        """The terms of the local polynomial, which end the basis."""
        return np.eye(self.basis.size, len(self.basis.powers), -self.size)

    @property
    def is_deficient(self) -> bool:
        """Whether some corner's neighbourhood cannot determine the polynomial."""
        sites, groups = pooled(self.points)
        counts = np.bincount(groups).astype(float)
        blocks = kernels(self.cells.corners, self._reach, sites, counts, self.degree)
        return any(block.deficient.any() for block in blocks)

    @cached_property
    def basis(self) -> LocalBasis:
        """The columns of which a curve is made."""
        return LocalBasis(
            self.cells, self.points.mean(axis=0), self.points.std(axis=0), self.degree
        )

    def kernels(self, points: Floats, weights: Floats) -> Any:
        """The sparse K, a row for each training row, for which the shapes' sizes are K'Wy."""
        (sites, groups), width = pooled(points), self.cells.width
        totals, parts = group_sums(groups, weights), []
        for block in kernels(
            self.cells.corners, self._reach, sites, totals, self.degree, len(width)
        ):
            block.values[:, 1:] *= (width / self._reach[block.rows, None])[:, :, None]
            part = scipy.sparse.csr_array(np.concatenate(block.values))
            entries = part.data, part.indices + block.columns.start, part.indptr
            parts.append(scipy.sparse.csr_array(entries, shape=(part.shape[0], len(sites))))
        return scipy.sparse.vstack(parts).T.tocsr()[groups]

    @cached_property
    def _reach(self) -> Floats:
        sites, groups = pooled(self.points)
        return radii(self.cells.corners, sites, np.bincount(groups), self.span)


Smoother = SplineSmoother | LocalSmoother
