"""Least squares on grouped columns Z, in which each level of a factor has columns of its own.

Z is never formed. The first factor's part of Z'WZ is a small block for each level, so it is
eliminated for all levels at once. What is left falls into sets of columns that share no level of
the first factor, such as the schools above classes, and each set is factorised densely.

For random effects the system is A = Λ'Z'WZΛ + I, where Λ repeats a small matrix T for each level of
a factor. ``fixed_effects`` has the system without a penalty. Values for the columns of Z are held
as one array for each factor, shaped (sets, effects, levels).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.numerics.group_codes import distinct_codes

ByLevel = Sequence[Floats]

# Up to this many columns, one dense set costs less than several.
_FEW_COLUMNS = 40
# The copies of the remaining columns' cross-products that are held at once.
_SQUARES = 8


class GroupedColumns:
    """For each factor, every row's level and its ``effects`` (effects by rows). Largest first."""

    def __init__(
        self, codes: Sequence[Ints], effects: Sequence[Floats], levels: Sequence[int] = ()
    ) -> None:
        self.codes, self.effects, self.rest = codes, effects, None
        levels = levels or [int(g.max()) + 1 for g in codes]
        self.shapes = [(len(z), m) for z, m in zip(effects, levels, strict=True)]
        if len(codes) > 1:
            places = _places(self.shapes[1:])
            width = sum(at.size for at in places)
            columns = np.vstack([at.take(g, 1) for at, g in zip(places, codes[1:], strict=True)])
            cells, self.cell_of = distinct_codes(codes[0] * width + columns, levels[0] * width)
            self.rest = Rest(self.shapes, *np.divmod(cells, width))
            self.rest_effects = np.vstack(effects[1:])

    def sums(self, values: Sequence[Floats] | Floats) -> ByLevel:
        """Z'v for each v of the values."""
        return [
            np.array([[np.bincount(codes, _product(z, v), m) for z in effects] for v in values])
            for codes, effects, (_, m) in zip(self.codes, self.effects, self.shapes, strict=True)
        ]

    def times(self, values: ByLevel) -> Floats:
        """Zb, for the first set of values."""
        parts = zip(self.codes, self.effects, values, strict=True)
        return np.asarray(sum(np.einsum("an,an->n", z, b[0].take(g, 1)) for g, z, b in parts))

    def cross_products(self, weights: Floats) -> "CrossProducts":
        """Z'WZ."""
        codes, effects, levels = self.codes[0], self.effects[0], self.shapes[0][1]
        weighted = [_product(z, weights) for z in effects]
        blocks = [[np.bincount(codes, _product(b, a), levels) for a in weighted] for b in effects]
        if not (rest := self.rest):
            return CrossProducts(np.array(blocks))
        cells, size = self.cell_of.ravel(), rest.row_starts[-1]
        links = [np.bincount(cells, (a * self.rest_effects).ravel()) for a in weighted]
        own: Any = (
            np.bincount(at, weights * product, size) for at, product in self.row_pairs(rest)
        )
        return CrossProducts(np.array(blocks), rest, np.array(links), reduce(np.add, own))

    def row_pairs(self, rest: "Rest") -> Iterator[tuple[Ints, Floats]]:
        """For each two of a row's other columns: their flat position, and the effects' product."""
        columns = list(zip(rest.column[self.cell_of], self.rest_effects, strict=True))
        return ((rest.at(i, j), a * b) for i, a in columns for j, b in columns)


def unit_effects(n_rows: int) -> Floats:
    """The effects of a factor whose columns only mark its levels."""
    return np.broadcast_to(1.0, (1, n_rows))


def _product(effect: Floats, values: Floats) -> Floats:
    is_unit = effect.strides == (0,) and effect[0] == 1
    return values if is_unit else effect * values


def _places(shapes: Sequence[tuple[int, int]]) -> list[Ints]:
    """Each factor's columns (effects by levels), counted through the factors and their levels."""
    starts = np.cumsum([0, *(k * m for k, m in shapes)])
    return [s + np.arange(k * m).reshape(m, k).T for s, (k, m) in zip(starts, shapes)]  # noqa: B905


class Rest:
    """The other factors' columns, ordered so that each set of them is a run.

    A symmetric matrix over them is one flat array of its sets' squares. A cell is a ``level`` of
    the first factor and one of these columns that has a row in it. The cells are in that order.
    """

    def __init__(self, shapes: Sequence[tuple[int, int]], level: Ints, column: Ints) -> None:
        (effects, levels), places = shapes[0], _places(shapes[1:])
        self.width = width = sum(at.size for at in places)
        self.level, self.counts = level, np.bincount(level, minlength=levels)
        self.first_cells = np.append(0, self.counts.cumsum())
        pairs = int(self.counts @ self.counts)
        # Where most levels meet most columns, dense products beat a list of the pairs that meet.
        self.is_dense = pairs > 4 * levels * width or width <= _FEW_COLUMNS
        sets = np.zeros(width, np.intp) if self.is_dense else self._sets(column)
        sizes = np.bincount(sets)[sets]
        order = np.lexsort([sets, sizes])
        rank, sizes = np.argsort(order), sizes[order]
        self.places, self.column = [rank[at] for at in places], rank[column]
        self.row_starts = np.append(0, sizes.cumsum())
        distinct, firsts, totals = np.unique(sizes, return_index=True, return_counts=True)
        self.runs = [(slice(a, a + n), s) for s, a, n in zip(distinct, firsts, totals, strict=True)]
        self.within_set = np.concatenate([np.arange(r.stop - r.start) % s for r, s in self.runs])
        links = 4 * levels * width if self.is_dense else 3 * pairs
        self.cells_needed = _SQUARES * int(self.row_starts[-1]) + links * effects

    def _sets(self, column: Ints) -> Ints:
        edges = np.ones(len(column)), (column, column[self.first_cells[self.level]])
        graph = scipy.sparse.csr_matrix(edges, shape=(self.width, self.width))
        return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1])

    def at(self, rows: Ints, columns: Ints) -> Ints:
        """Positions in a flat matrix."""
        return np.asarray(self.row_starts[rows] + self.within_set[columns])

    @cached_property
    def pairs(self) -> tuple[Ints, Ints, Ints]:
        """For each cell in turn: the cells of its level, their flat positions, and the starts."""
        repeats = self.counts[self.level]
        starts = np.append(0, repeats.cumsum())
        others = np.arange(starts[-1]) + (self.first_cells[self.level] - starts[:-1]).repeat(
            repeats
        )
        return others, self.at(self.column.repeat(repeats), self.column[others]), starts

    def squares(self, flat: Floats) -> list[Floats]:
        """A flat matrix as a stack of squares for each size of set. They are views."""
        ends = self.row_starts
        return [flat[ends[run.start] : ends[run.stop]].reshape(-1, s, s) for run, s in self.runs]

    def product(self, squares: Sequence[Floats], values: Floats) -> Floats:
        """A symmetric matrix times each row of the values."""
        parts = (
            (square @ values[:, run].T.reshape(-1, size, len(values))).reshape(-1, len(values))
            for (run, size), square in zip(self.runs, squares, strict=True)
        )
        return np.vstack(list(parts)).T

    def joined(self, values: ByLevel) -> Floats:
        """The other factors' values, as rows over these columns."""
        joined = np.empty((len(values[0]), self.width))
        for at, part in zip(self.places, values, strict=True):
            joined[:, at] = part
        return joined

    def split(self, values: Floats) -> list[Floats]:
        """The reverse of ``joined``."""
        return [values[:, at] for at in self.places]


@dataclass(frozen=True, eq=False)
class CrossProducts:
    """Z'WZ, as the first factor's blocks D, its links B to the rest, and the rest's own C."""

    blocks: Floats
    rest: Rest | None = None
    links: Floats = field(default_factory=lambda: np.empty((0, 0)))
    own: Floats = field(default_factory=lambda: np.empty(0))

    def times(self, values: ByLevel) -> ByLevel:
        """Z'WZ b."""
        first = _each_times(self.blocks, values[0])
        if not (rest := self.rest):
            return [first]
        others = rest.joined(values[1:])
        own = rest.product(rest.squares(self.own), others)
        return [first + self.from_rest(others), *rest.split(own + self.to_rest(values[0]))]

    def from_rest(self, values: Floats) -> Floats:
        """B v."""
        return np.stack([(links @ values.T).T for links in self._matrices], axis=1)

    def to_rest(self, values: Floats) -> Floats:
        """B'v."""
        return np.asarray(sum((b.T @ values[:, a].T).T for a, b in enumerate(self._matrices)))

    def remainder(self, rest: Rest, blocks: Floats) -> Floats:
        """C - B'KB, flat, where K has these blocks."""
        scaled = np.einsum("abc,bc->ac", blocks.take(rest.level, 2), self.links)
        if rest.is_dense:
            both = zip(self._matrices, self._by_level(rest, scaled), strict=True)
            return np.asarray(self.own - sum((b.T @ kb).ravel() for b, kb in both))
        removed = sum(pairs.T @ kb for pairs, kb in zip(self._pairs, scaled, strict=True))
        return np.asarray(self.own - removed)

    def at_cells(self, rest: Rest, flat: Floats) -> Floats:
        """BP in each cell, for a flat matrix P."""
        if rest.is_dense:
            square = rest.squares(flat)[0][0]
            return np.array([(b @ square)[rest.level, rest.column] for b in self._matrices])
        return np.array([pairs @ flat for pairs in self._pairs])

    def _by_level(self, rest: Rest, cells: Floats) -> Any:
        shape = len(rest.counts), rest.width
        if not rest.is_dense:
            return [
                scipy.sparse.csr_matrix((b, rest.column, rest.first_cells), shape) for b in cells
            ]
        matrices = np.zeros((len(cells), *shape))
        matrices[:, rest.level, rest.column] = cells
        return matrices

    @cached_property
    def _matrices(self) -> Any:
        assert self.rest
        return self._by_level(self.rest, self.links)

    @cached_property
    def _pairs(self) -> list[Any]:
        assert self.rest
        others, *layout = self.rest.pairs
        shape = self.links.shape[1], len(self.own)
        return [scipy.sparse.csr_matrix((b[others], *layout), shape) for b in self.links]


class Eliminated:
    """A, factorised at a T for each factor. P is ΛA⁻¹Λ', and K is P for the first factor alone."""

    def __init__(self, products: CrossProducts, factors: Sequence[Floats]) -> None:
        self.products, self.factors, first = products, factors, factors[0]
        blocks = _between(first.T, products.blocks) + np.eye(len(first))[:, :, None]
        self._inverse, self.log_determinant = _inverted_blocks(blocks)
        self._k = _between(first, self._inverse)
        if rest := products.rest:
            self._halves = self._by_lambda(rest, rest.squares(products.remainder(rest, self._k)))
            self._inverses = []
            for square in self._by_lambda(rest, [half.mT for half in self._halves]):
                np.einsum("cii->ci", square)[...] += 1
                inverse, log_determinant = _inverted_squares(square)
                self._inverses.append(inverse)
                self.log_determinant += log_determinant

    def solve(self, right: ByLevel) -> ByLevel:
        """u = A⁻¹Λ'r."""
        products, first, others = self.products, right[0], []
        if rest := products.rest:
            left = rest.joined(right[1:]) - products.to_rest(_each_times(self._k, first))
            parts = list(zip(self.factors[1:], rest.places, strict=True))
            turned = rest.joined([t.T @ left[:, at] for t, at in parts])
            others = rest.split(rest.product(self._inverses, turned))
            effects = [t @ u for t, u in zip(self.factors[1:], others, strict=True)]
            first = first - products.from_rest(rest.joined(effects))
        return [_each_times(self._inverse, self.factors[0].T @ first), *others]

    def gradient(self) -> list[Floats]:
        """The derivative of log |A| by each T."""
        blocks = self.products.blocks
        # (I - DK) D T = D T (T'DT + I)⁻¹, without the cancellation.
        first = np.einsum("abm,bcm->ac", self.factors[0].T @ blocks, self._inverse)
        if not (rest := self.products.rest):
            return [2 * first]
        kept = np.eye(len(blocks))[:, :, None] - _blocks_times(blocks, self._k)
        shared = np.einsum("abm,cbm->ac", _blocks_times(kept, self._through_rest[2]), kept)
        bands = np.zeros((2 * max(map(len, self.factors[1:])) - 1, rest.width))
        for (run, size), half, inverse in zip(rest.runs, self._halves, self._inverses, strict=True):
            for offset, rows, columns in self._diagonals(size):
                band = np.einsum("cij,cij->ci", half[:, rows], inverse[:, columns])
                bands[offset, run].reshape(-1, size)[:, columns] = band
        others = [bands[_offsets(len(at)), at[None]].sum(axis=2) for at in rest.places]
        return [2 * part for part in (first - shared @ self.factors[0], *others)]

    def level_covariances(self) -> list[Floats]:
        """For each factor, the blocks on P's diagonal."""
        if not (rest := self.products.rest):
            return [self._k]
        flat, _, linked = self._through_rest
        first = self._k + _blocks_times(_blocks_times(self._k, linked), self._k)
        return [first, *(flat[rest.at(at[:, None], at[None])] for at in rest.places)]

    def row_variances(self, z: GroupedColumns) -> Floats:
        """z'Pz for each row z of Z."""
        codes, effects = z.codes[0], z.effects[0]
        own = self.level_covariances()[0].take(codes, 2)
        variances: Floats = np.einsum("an,abn,bn->n", effects, own, effects)
        if rest := z.rest:
            flat, at_cells, _ = self._through_rest
            across = np.einsum("abc,bc->ac", self._k.take(rest.level, 2), at_cells)
            variances -= 2 * np.einsum(
                "an,abn,bn->n", effects, across[:, z.cell_of], z.rest_effects
            )
            variances += sum(flat[at] * product for at, product in z.row_pairs(rest))
        return variances

    @cached_property
    def _through_rest(self) -> tuple[Floats, Floats, Floats]:
        """The rest's P, flat; BP in each cell; and the blocks on the diagonal of BPB'."""
        rest = self.products.rest
        assert rest
        halves = self._by_lambda(rest, self._inverses, transposed=True)
        squares = self._by_lambda(rest, [half.mT for half in halves], transposed=True)
        # Each square is symmetric, so its order in memory does not matter.
        flat = np.concatenate([square.ravel("K") for square in squares])
        at_cells = self.products.at_cells(rest, flat)
        products = self.products.links[:, None] * at_cells
        return flat, at_cells, np.add.reduceat(products, rest.first_cells[:-1], axis=2)

    def _diagonals(self, size: int) -> Iterator[tuple[int, slice, slice]]:
        """Each diagonal of Λ within a set: its offset below the main one, its rows and columns."""
        reach = min(max(map(len, self.factors[1:])), size)
        for offset in [*range(reach), *range(1 - reach, 0)]:
            below, above = max(offset, 0), max(-offset, 0)
            yield offset, slice(below, size - above), slice(above, size - below)

    def _by_lambda(
        self, rest: Rest, squares: Sequence[Floats], transposed: bool = False
    ) -> list[Floats]:
        """Each square times Λ, which is a few diagonals, or times Λ'."""
        bands = np.zeros((2 * max(map(len, self.factors[1:])) - 1, rest.width))
        for t, at in zip(self.factors[1:], rest.places, strict=True):
            bands[_offsets(len(t)), at[None]] = (t.T if transposed else t)[:, :, None]
        products = []
        for (run, size), square in zip(rest.runs, squares, strict=True):
            band = bands[:, run].reshape(len(bands), -1, 1, size)
            products.append(square * band[0])
            for offset, rows, columns in list(self._diagonals(size))[1:]:
                products[-1][..., columns] += square[..., rows] * band[offset][..., columns]
        return products


def _offsets(size: int) -> Ints:
    return np.subtract.outer(np.arange(size), np.arange(size))[:, :, None]


def _each_times(blocks: Floats, values: Floats) -> Floats:
    return np.asarray(np.einsum("abm,rbm->ram", blocks, values))


def _blocks_times(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("abm,bcm->acm", left, right))


def _between(t: Floats, blocks: Floats) -> Floats:
    """T M T' for each symmetric block M."""
    return t @ (t @ blocks).swapaxes(0, 1)


def _inverted_blocks(blocks: Floats) -> tuple[Floats, float]:
    """Sweeping every level at once is many times faster than LAPACK on each small block."""
    log_determinant = 0.0
    for j in range(len(blocks)):
        column = blocks[j].copy()
        scaled = column / column[j]
        log_determinant += float(np.log(column[j]).sum())
        blocks -= column[:, None] * scaled
        blocks[j] = blocks[:, j] = scaled
        blocks[j, j] = -1 / column[j]
    return -blocks, log_determinant


def _inverted_squares(squares: Floats) -> tuple[Floats, float]:
    if len(squares) > 1:
        return np.asarray(np.linalg.inv(squares), np.float64), float(
            np.linalg.slogdet(squares).logabsdet.sum()
        )
    root, fault = scipy.linalg.lapack.dpotrf(squares[0], overwrite_a=True)
    if fault:
        raise np.linalg.LinAlgError
    log_determinant = 2 * float(np.log(np.diag(root)).sum())
    upper = scipy.linalg.lapack.dpotri(root, overwrite_c=True)[0]
    inverse = upper.T + upper
    np.fill_diagonal(inverse, np.diag(upper))
    return inverse[None], log_determinant
