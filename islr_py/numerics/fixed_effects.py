"""The normal equations of factors' dummies S, by block elimination and without a penalty.

The longest factor's part of S'WS is diagonal. Eliminating it leaves a square for each set of the
other levels, whose Cholesky factor is inverted. Together they give T, with T T' = (S'WS)⁻¹.

Which dummies are dependent follows from where the rows fall, whatever their weights. So it is
decided on the counts, which are exact. Values for the levels run through each factor in turn.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy
from scipy.linalg import lapack

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.block_elimination import ByLevel, CrossProducts, Rest
from islr_py.numerics.memory import check_memory
from islr_py.numerics.split_matrix import Sparse, SplitMatrix, chunks, sparse_columns

# A pivot is a number of rows, or the conductance of a long chain of them; or else it is rounding.
_LEAST_PIVOT = 1e-9
_ROUNDING = 1e-13
_NEGLIGIBLE = 1e-7
# Where the sets' squares fill less than this share of the whole, T is sparse.
_SPARSE_SHARE = 0.05


class FixedEffects:
    """S'WS, factorised over the dummies ``wanted``. Of those, the ones ``used`` are independent.

    ``counted`` is the same with a weight of 1 for each row used. Without it, that is what this is.
    """

    def __init__(
        self, products: CrossProducts, wanted: Mask, counted: "FixedEffects | None" = None
    ) -> None:
        self.products, self.wanted, self._counted = products, wanted, counted
        self.used: Mask = counted.used if counted else wanted & (self.totals > 0)
        self._n_first = n = products.blocks.shape[-1]
        self._k = np.divide(1, self.totals[:n], out=np.zeros(n), where=self.used[:n])
        self.log_determinant = -float(np.log(self._k[self.used[:n]]).sum())
        if rest := products.rest:
            self._rest_root = self._factorised(rest)
        self.rank = int(self.used.sum())

    @property
    def counted(self) -> "FixedEffects":
        """The system of the counts."""
        return self._counted or self

    @cached_property
    def sizes(self) -> list[int]:
        """Each factor's number of levels."""
        rest = self.products.rest
        return [self.products.blocks.shape[-1], *(at.size for at in (rest.places if rest else ()))]

    @cached_property
    def totals(self) -> Floats:
        """The weight at each level."""
        products, rest = self.products, self.products.rest
        others = [products.own[rest.at(at[0], at[0])] for at in rest.places] if rest else []
        return np.concatenate([products.blocks[0, 0], *others])

    def restricted_to(self, wanted: Mask) -> "FixedEffects":
        """The system of other dummies, without going back to the rows."""
        if np.array_equal(wanted, self.wanted):
            return self
        counted = self._counted and self._counted.restricted_to(wanted)
        return FixedEffects(self.products, wanted, counted)

    def times(self, values: Floats) -> Floats:
        """S'WS v for each row v."""
        return joined_levels(self.products.times(self._by_factor(values)))

    def whitened(self, sums: Floats) -> Floats:
        """T's for each row s. If s is S'Wv, its squares sum to what the dummies explain of v."""
        first = sums[:, : self._n_first] * np.sqrt(self._k)
        rest = self.products.rest
        return np.hstack([first, self._left(rest, sums) @ self._rest_root]) if rest else first

    def solve(self, sums: Floats) -> Floats:
        """(S'WS)⁻¹s for each row s, with 0 for the dummies that are not used."""
        first = sums[:, : self._n_first]
        if not (rest := self.products.rest):
            return first * self._k
        others = self._left(rest, sums) @ self._rest_root @ self._rest_root.T
        first = (first - self.products.from_rest(others)[:, 0]) * self._k
        return np.hstack([first, joined_levels(rest.split(others))])

    def inverse_root(self) -> SplitMatrix:
        """T, with a row for every level."""
        used, n = np.flatnonzero(self._k), len(self.used)
        entries = np.sqrt(self._k[used]), (used, np.arange(len(used)))
        first = scipy.sparse.csr_array(entries, shape=(n, len(used)))
        if not (rest := self.products.rest):
            return SplitMatrix(first, np.empty((n, 0)))
        root, order = self._rest_root, _in_factors_order(rest)
        if isinstance(root, np.ndarray):
            check_memory(_crossed(rest), 3 * n * root.shape[1])
            linked = self.products.from_rest(root.T)[:, 0] * -self._k
            return SplitMatrix(first, np.vstack([linked.T, root[order]]))
        entries = self.products.links[0] * -self._k[rest.level], (rest.level, rest.column)
        links = scipy.sparse.csr_array(entries, shape=(self._n_first, rest.width))
        others = scipy.sparse.vstack([links @ root, root[order]])
        return SplitMatrix(scipy.sparse.hstack([first, others], format="csr"), np.empty((n, 0)))

    @cached_property
    def null_space(self) -> Sparse:
        """For each dummy wanted but not used, a column v that has 1 for it, and S v = 0."""
        if self._counted:
            return self._counted.null_space
        spare, n = self.wanted & ~self.used, len(self.used)
        empty = np.flatnonzero(spare & (self.totals == 0))
        columns = [(level, np.ones(1)) for level in empty[:, None]]
        dependent = np.flatnonzero(spare & (self.totals > 0))
        for some in chunks(len(dependent), n):
            units = (dependent[some, None] == np.arange(n)).astype(np.float64)
            for vector in units - self.solve(self.times(units)):
                at = np.flatnonzero(np.abs(vector) > _NEGLIGIBLE)
                # Most are whole numbers, and are worth making exact.
                whole = vector[at].round()
                is_whole = np.abs(vector[at] - whole).max() < _NEGLIGIBLE
                columns.append((at, whole if is_whole else vector[at]))
        return sparse_columns(columns, n)

    def _by_factor(self, values: Floats) -> ByLevel:
        return np.split(values[:, None], np.cumsum(self.sizes[:-1]), axis=2)

    def _left(self, rest: Rest, sums: Floats) -> Floats:
        """The other factors' sums, once the first has been fitted."""
        first, *others = self._by_factor(sums)
        return rest.joined(others) - self.products.to_rest(first * self._k)

    def _factorised(self, rest: Rest) -> Floats | Sparse:
        """The inverse root of what the first factor leaves. On counts, it also settles ``used``."""
        offered = rest.joined(self._by_factor(self.used[None].astype(np.float64))[1:])[0] > 0
        totals = rest.joined(self._by_factor(self.totals[None])[1:])[0]
        columns, roots = [np.empty(0, np.intp)], [np.empty((0, 0))]
        for at, square in self._squares(rest, offered):
            if self._counted:
                order, triangle = np.arange(len(at)), _cholesky(square, totals[at])
            else:
                order, triangle = _pivoted_cholesky(square, totals[at])
            if len(order):
                self.log_determinant += 2 * float(np.log(np.diag(triangle)).sum())
                columns.append(at[order])
                roots.append(lapack.dtrtri(triangle, overwrite_c=True)[0])
        kept = np.concatenate(columns)
        is_kept = np.isin(_in_factors_order(rest), kept)
        self.used = np.append(self.used[: self._n_first], is_kept)
        entries = np.ones(len(kept)), (kept, np.arange(len(kept)))
        placing = scipy.sparse.csr_array(entries, shape=(rest.width, len(kept)))
        if sum(root.size for root in roots) < _SPARSE_SHARE * len(kept) ** 2:
            return placing @ scipy.sparse.block_diag(roots[1:], format="csr")
        return placing @ scipy.linalg.block_diag(*roots)

    def _squares(self, rest: Rest, offered: Mask) -> Iterator[tuple[Ints, Floats]]:
        """Each set's columns that are offered, and their square."""
        if not offered.any():
            return
        remainder = self.products.remainder(rest, self._k[None, None])
        for (run, size), stack in zip(rest.runs, rest.squares(remainder), strict=True):
            for start, square in zip(range(run.start, run.stop, size), stack, strict=True):
                if len(at := np.flatnonzero(offered[start : start + size])):
                    yield start + at, square[np.ix_(at, at)].T


def refuse_too_crossed(rest: Rest | None) -> None:
    """Stop before forming squares that memory cannot hold."""
    if rest:
        check_memory(_crossed(rest), rest.cells_needed)


def level_pairs(products: CrossProducts) -> tuple[Ints, Floats]:
    """S'WS as a list: the pairs of levels that share rows, the lesser first; and their weights."""
    n = products.blocks.shape[-1]
    pairs, totals = [np.tile(np.arange(n), (2, 1))], [products.blocks[0, 0]]
    if rest := products.rest:
        level_of, flat = n + np.argsort(_in_factors_order(rest)), np.flatnonzero(products.own)
        row = np.searchsorted(rest.row_starts, flat, "right") - 1
        column = row - rest.within_set[row] + flat - rest.row_starts[row]
        pairs += [np.array([rest.level, level_of[rest.column]]), level_of[np.array([row, column])]]
        totals += [products.links[0], products.own[flat]]
    levels, weights = np.hstack(pairs), np.concatenate(totals)
    is_listed = (levels[0] <= levels[1]) & (weights > 0)
    return levels[:, is_listed], weights[is_listed]


def products_of_pairs(sizes: list[int], levels: Ints, totals: Floats) -> CrossProducts:
    """The reverse, for factors with so many levels."""
    order, n = np.lexsort(levels[::-1]), sizes[0]
    (low, high), totals = levels[:, order], totals[order]
    blocks = np.bincount(high[high < n], totals[high < n], n).astype(np.float64)[None, None]
    if len(sizes) == 1:
        return CrossProducts(blocks)
    is_link, is_own = (low < n) & (high >= n), low >= n
    rest = Rest([(1, size) for size in sizes], low[is_link], high[is_link] - n)
    refuse_too_crossed(rest)
    i, j = (_in_factors_order(rest)[end[is_own] - n] for end in (low, high))
    own = np.zeros(rest.row_starts[-1])
    own[rest.at(i, j)] = own[rest.at(j, i)] = totals[is_own]
    return CrossProducts(blocks, rest, totals[is_link][None], own)


def joined_levels(values: ByLevel) -> Floats:
    """Each factor's values, side by side."""
    return np.hstack([part[:, 0] for part in values])


def _in_factors_order(rest: Rest) -> Ints:
    """The column of each level, through the other factors in turn."""
    return np.concatenate([at[0] for at in rest.places])


def _crossed(rest: Rest) -> str:
    return f"Beside the longest factor's, {rest.width:,} levels are crossed."


def _pivoted_cholesky(square: Floats, counts: Floats) -> tuple[Ints, Floats]:
    """The independent columns, and their triangle."""
    least = max(_LEAST_PIVOT, _ROUNDING * counts.sum())
    if square.diagonal().max() <= least:
        return np.empty(0, np.intp), np.empty((0, 0))
    triangle, order, rank, _ = lapack.dpstrf(square, tol=least, overwrite_a=True)
    return order[:rank] - 1, np.triu(triangle[:rank, :rank])


def _cholesky(square: Floats, totals: Floats) -> Floats:
    """Where weights of next to nothing leave a pivot to rounding, as much is added back."""
    for ridge in (0, *np.logspace(-15, 0, 16)):
        np.einsum("ii->i", square)[...] += ridge * totals
        triangle, fault = lapack.dpotrf(square)
        if not fault:
            break
    return np.asarray(triangle)
