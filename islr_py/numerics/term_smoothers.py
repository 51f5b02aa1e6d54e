"""The smoothers behind an additive model's terms, each on a basis of modest size.

A term's curve is ``rows(points) @ c``. The columns of ``polynomial`` are the c of the part that
the model fits as ordinary coefficients, and those of ``shapes`` span the rest. Given the shapes'
weighted cross-products, a smoother is the matrix that takes their products with the partial
residuals to their coefficients.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from islr_py.arrays import Floats
from islr_py.numerics.grids import Grid, Mesh, spread_over
from islr_py.numerics.local_regression import kernel_matrix, kernels, pooled, powers_of, radii
from islr_py.numerics.penalised_splines import (
    Spectrum,
    SplineBasis,
    default_knot_count,
    distinct_values,
    penalty_for,
    weighted_gram,
)

# A spline passes about (df / k)⁴ of its k-th smoothest shape, so the roughest can be left out.
_FEWEST_SHAPES = 60
_SHAPES_PER_DF = 12
_MOST_REML_SHAPES = 40
_NODES_ON_LINE = 300
_NODES_BETWEEN = 100
_NODES_ON_PLANE = 600
_PROBES = 30
_MOST_CANDIDATES = 2_500


@dataclass(frozen=True, eq=False)
class SplineSmoother:
    """A smoothing spline whose trace is ``df`` + 1, or is chosen by REML if ``df`` is None."""

    basis: SplineBasis
    shapes: Floats
    roughness: Floats
    df: float | None

    @classmethod
    def of(cls, x: Floats, weights: Floats, df: float | None) -> "SplineSmoother":
        """The smoothest of Demmler and Reinsch's shapes, on R's knots."""
        distinct, _ = distinct_values(x)
        n_knots = max(default_knot_count(len(distinct)), math.ceil(2 * (df or 0)))
        basis = SplineBasis.at(distinct, min(n_knots, len(distinct)))
        spectrum = Spectrum.of(basis, weighted_gram(basis.rows(x), weights))
        if df is None:
            size = min(_MOST_REML_SHAPES, max(len(x) // 4, 2))
        else:
            size = max(_FEWEST_SHAPES, math.ceil(_SHAPES_PER_DF * df))
        size = min(size, int(np.count_nonzero(spectrum.strengths)))
        strengths = spectrum.strengths[:size]
        return cls(basis, spectrum.curves[:, :size] / np.sqrt(strengths), 1 / strengths, df)

    @property
    def polynomial(self) -> Floats:
        """The constant and the straight line."""
        return self.basis.line

    def rows(self, points: Floats) -> Any:
        """The sparse basis at the points."""
        return self.basis.rows(points[:, 0])

    def is_full(self, curve_df: float) -> bool:
        """Whether a curve uses nearly all of the shapes, when rougher ones were left out."""
        size = len(self.roughness)
        return size < self.basis.size - 4 and curve_df > max(0.85 * size, 8)

    def spectrum(self, gram: Floats) -> tuple[Floats, Floats]:
        """Shapes of roughness 1 that are orthogonal under ``gram``, after their squared lengths."""
        scale = 1 / np.sqrt(self.roughness)
        strengths, directions = np.linalg.eigh(gram * np.outer(scale, scale))
        return np.maximum(strengths, 0), directions * scale[:, None]

    def penalty_at(self, gram: Floats, df: float) -> float:
        """The λ that gives the term ``df`` degrees of freedom, of which its line is one."""
        return penalty_for(self.spectrum(gram)[0], df - 1)

    def operator(self, gram: Floats, penalty: float) -> Floats:
        """(G + λΩ)⁻¹."""
        penalised = gram + np.diag(penalty * self.roughness)
        scale = np.outer(*[1 / np.sqrt(np.diag(penalised))] * 2)
        return np.asarray(np.linalg.inv(penalised * scale) * scale)


@dataclass(frozen=True, eq=False)
class LocalSmoother:
    """Local regression at a set of nodes, among which each row is shared linearly.

    Where every distinct point is a node, this is exactly the direct loess fit.
    ``is_deficient`` says that some neighbourhood tried could not determine the polynomial.
    """

    grid: Grid | Mesh
    reach: Floats
    degree: int
    is_deficient: bool

    @classmethod
    def of(cls, points: Floats, span: float, degree: int) -> "LocalSmoother":
        """The nodes, with each one's neighbourhood found among the points themselves."""
        sites, groups = pooled(points)
        grid: Grid | Mesh
        if points.shape[1] > 1:
            grid = Mesh.covering(sites, _well_spread(sites, span))
        elif len(sites) > _NODES_ON_LINE:
            grid = Grid.covering(points, _NODES_ON_LINE)
        else:
            grid = Grid([np.union1d(sites, spread_over(points[:, 0], _NODES_BETWEEN))])
        counts, probes = np.bincount(groups), sites[:: math.ceil(len(sites) / _PROBES)]
        blocks = kernels(
            probes, radii(probes, sites, counts, span), sites, counts.astype(float), degree
        )
        is_deficient = any(block.deficient.any() for block in blocks)
        return cls(grid, radii(grid.nodes, sites, counts, span), degree, is_deficient)

    @property
    def shapes(self) -> Floats:
        """Any value at each node."""
        return np.eye(len(self.reach))

    @property
    def polynomial(self) -> Floats:
        """The terms of the local polynomial, at the nodes."""
        nodes = self.grid.nodes
        nodes = (nodes - nodes.mean(axis=0)) / nodes.std(axis=0)
        powers = [(), *powers_of(nodes.shape[1], self.degree)]
        return np.column_stack([nodes[:, list(term)].prod(axis=1) for term in powers])

    def rows(self, points: Floats) -> Any:
        """The sparse basis at the points."""
        return self.grid.rows(points)

    def operator(self, node_weights: Floats) -> Floats:
        """Each node's kernel."""
        nodes = self.grid.nodes
        return kernel_matrix(nodes, self.reach, nodes, node_weights, self.degree)[0]


Smoother = SplineSmoother | LocalSmoother


def _well_spread(sites: Floats, span: float) -> Floats:
    """Sites picked in turn as the farthest from those before, for their neighbourhood's size."""
    if len(sites) <= _NODES_ON_PLANE:
        return sites
    candidates = sites[:: math.ceil(len(sites) / _MOST_CANDIDATES)]
    ones = np.ones(len(candidates), dtype=np.intp)
    reach = radii(candidates, candidates, ones, max(span, 3 / len(candidates)))
    gaps, chosen = np.full(len(candidates), np.inf), []
    for _ in range(_NODES_ON_PLANE):
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.hypot(*(candidates - candidates[chosen[-1]]).T) / reach)
    return candidates[chosen]
