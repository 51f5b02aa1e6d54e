"""Least squares with long factors, whose dummies S are absorbed and never formed.

The other columns Z and the response are regressed on S, and their residuals on each other (Frisch,
Waugh and Lovell). That gives the coefficients of Z, and from them those of S. (X'WX)⁻¹ is held as
a root with a sparse column for each level of the longest factor, and dense ones for the rest.

The solver drops dependent columns in its own order. R drops each column that those before it
determine, so the solution is then moved along the null space until those are the ones at 0.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics import least_squares as dense
from islr_py.numerics.factor_matrix import FactorMatrix, Regressors, moved_columns, sparse_rows
from islr_py.numerics.fixed_effects import FixedEffects, joined_levels
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.numerics.null_space import echelon_from_last
from islr_py.numerics.split_matrix import Sparse, SplitMatrix, chunks, sparse_columns

# Crossed factors are solved by their normal equations, which leave residuals fewer digits.
_CROSSED_ROUNDING = 1e-9
_ESTIMABLE = 1e-8


@dataclass(frozen=True, eq=False)
class AbsorbedLeastSquares:
    """The solution of min Σ w (y - Xb)², with the members of ``LeastSquares`` but its triangle.

    ``level_at`` and ``dense_at`` are the positions in X of the dummies and of Z. With [Z y] less
    ``shift``, ``sums`` is [Z y]'WS, and ``within_triangle`` is R of what the dummies leave.
    """

    fixed: FixedEffects
    level_at: Ints
    dense_at: Ints
    sums: Floats
    within_triangle: Floats
    shift: Floats
    n_rows: int
    total_weight: float

    @cached_property
    def width(self) -> int:
        """The number of columns of X."""
        return len(self.dense_at) + int(self.fixed.wanted.sum())

    @cached_property
    def within(self) -> LeastSquares:
        """The regression of y on Z, both within the factors' levels."""
        lengths = self._dense_lengths[:-1]
        return dense.solved(
            self.within_triangle,
            np.zeros_like(self.shift),
            self.n_rows,
            self.total_weight,
            self._noise + _CROSSED_ROUNDING * lengths * bool(self.fixed.products.rest),
        )

    @property
    def rank(self) -> int:
        """The number of coefficients that can be estimated."""
        return self.fixed.rank + self.within.rank

    @property
    def rss(self) -> float:
        """Σ w (y - Xb)²."""
        return self.within.rss

    @property
    def aliased(self) -> Ints:
        """The positions of the columns that earlier ones determine."""
        return self._echelon[0]

    @cached_property
    def kept(self) -> Ints:
        """The positions of the others."""
        return np.delete(np.arange(self.width), self.aliased)

    @cached_property
    def coefficients(self) -> Floats:
        """b, with NaN for aliased columns."""
        coefficients = self._shifted_coefficients.copy()
        coefficients[0] += self.shift[-1] - self.shift[:-1] @ coefficients[self.dense_at]
        coefficients[self.aliased] = np.nan
        return coefficients

    @cached_property
    def root(self) -> SplitMatrix:
        """F with F F' = (X'WX)⁻¹, over the kept columns."""
        aliased, null = self._echelon
        identity = scipy.sparse.eye_array(self.width, format="csr")
        return self.whitening.after(
            self._unshifting[self.kept] @ (identity - null @ identity[aliased])
        )

    @property
    def inverse_factor(self) -> Floats:
        """``root`` as a dense matrix, unless that is too large."""
        return self.root.to_dense("The covariance of the coefficients")

    @cached_property
    def unscaled_errors(self) -> Floats:
        """√ of the diagonal of (X'WX)⁻¹, over the kept columns."""
        return np.sqrt(self.root.row_squares())

    def rooted(self, rows: Floats) -> Floats:
        """L F, where L has a column for each one kept. So L (X'WX)⁻¹ L' is its cross-product."""
        return np.hstack([rows @ self.root.sparse, rows @ self.root.dense])

    @cached_property
    def independence(self) -> Floats:
        """For each kept column, the share of it that the factors and earlier columns leave."""
        within, shares = self.within, np.ones(self.width)
        left = np.abs(np.diag(within.triangle)[:-1])
        shares[self.dense_at[within.kept]] = left / self._dense_lengths[within.kept]
        shares[0] = 1
        return np.asarray(shares[self.kept])

    @property
    def log_determinant(self) -> float:
        """log |X'WX|, if no column is aliased."""
        return self.fixed.log_determinant + self.within.log_determinant

    @property
    def is_orthogonal(self) -> bool:
        """Whether the kept columns are. A dummy is not, to the intercept or to another factor."""
        return self.within.rank == 0 and self.fixed.products.rest is None

    def predict(self, x: Regressors) -> Floats:
        """Xb."""
        return self._centred_fit(x) + float(self.shift[-1])

    def residuals(self, x: Regressors, y: Floats) -> Floats:
        """y - Xb, without the cancellation of a large mean."""
        return (y - float(self.shift[-1])) - self._centred_fit(x)

    def whitened(self, x: Regressors) -> Floats:
        """X F, whose columns are orthonormal under the weights when X is the training matrix."""
        whitened = self.whitening.after(self.shifted(x))
        return whitened.to_dense("With a dummy for every level, the model matrix")

    def shifted(self, x: Regressors) -> Sparse:
        """The rows as ``whitening`` takes them."""
        if isinstance(x, FactorMatrix) and np.array_equal(x.dense_at, self.dense_at):
            return FactorMatrix(x.dense - self.shift[:-1], x.dense_at, x.factors, x.width).sparse()
        return sparse_rows(x) @ self._unshifting

    def row_variances(self, x: Regressors) -> Floats:
        """x'(X'WX)⁻¹x for each row. Times the weights, these are the leverages."""
        variances, whitening = np.empty(len(x)), self.whitening
        for rows in chunks(len(x), whitening.dense.shape[1] + 16):
            variances[rows] = whitening.after(self.shifted(x[rows])).row_squares()
        return variances

    def estimable(self, x: Regressors) -> Mask:
        """Which rows obey the dependence among the training columns, and so have a prediction."""
        aliased, null = self._echelon
        is_estimable = np.ones(len(x), dtype=bool)
        spreads = self._lengths / np.sqrt(self.total_weight)
        for rows in chunks(len(x) * bool(len(aliased)), len(aliased) + 16):
            block = self.shifted(x[rows])
            gaps = abs(block @ null) - _ESTIMABLE * (abs(block) @ abs(null))
            is_estimable[rows] = (
                gaps.toarray() <= _ESTIMABLE * spreads[aliased] + self._all_noise[aliased]
            ).all(axis=1)
        return is_estimable

    @cached_property
    def null_space(self) -> Sparse:
        """For each aliased column, the v with X v = 0 that is 1 there, and 0 at the others."""
        aliased, null = self._echelon
        spreads = self._lengths / np.sqrt(self.total_weight)
        first = (self._unshifting[[0]] @ null).toarray()[0]
        slack = (
            _ESTIMABLE * spreads[aliased]
            + 1e-13 * (abs(self._unshifting[[0]]) @ abs(null)).toarray()[0]
        )
        first[np.abs(first) * spreads[0] <= slack] = 0
        first[aliased == 0] = 1
        return scipy.sparse.vstack([scipy.sparse.csr_array(first[None]), null[1:]], format="csc")

    def determining(self, position: int) -> Ints:
        """The kept columns that make up the aliased column at this position in ``aliased``."""
        return np.setdiff1d(self.null_space[:, [position]].indices, self.aliased).astype(np.intp)

    def in_dependence(self) -> Mask:
        """Which columns are aliased, or help to make up one that is."""
        return np.isin(np.arange(self.width), self.null_space.indices)

    def restricted_to(self, columns: Ints) -> "Solution":
        """The fit to these columns alone, in this order, without going back to the rows."""
        moved, picked = moved_columns(self.width, self.dense_at, columns)
        level_at, both = moved[self.level_at], np.append(picked, len(self.dense_at))
        sums, triangle, shift = self.sums[both], self.within_triangle[:, both], self.shift[both]
        if len(columns) == 0 or columns[0] != 0:
            sums = sums + np.outer(shift, self.sums[0])
            triangle = triangle + np.outer(self.within_triangle[:, 0], shift)
            shift = np.zeros_like(shift)
        fixed = self.fixed.restricted_to(level_at >= 0)
        if fixed is not self.fixed:
            released = self.fixed.whitened(sums - self.fixed.times(fixed.solve(sums)))
            triangle = np.vstack([triangle, released.T])
        parts = dense.triangle_of(triangle), shift, self.n_rows, self.total_weight
        if not fixed.wanted.any():
            return dense.solved(*parts)
        return AbsorbedLeastSquares(fixed, level_at, moved[self.dense_at[picked]], sums, *parts)

    def explained(self, n_first: int = 0) -> float:
        """The sum of squares that the columns remove, after the first so many."""
        return self.gain(np.arange(n_first), np.arange(n_first, self.width))[0]

    def log_inflation(self, columns: Ints, n_first: int) -> float:
        """log det(A_jj) + log det((A⁻¹)_jj) for these columns j; A is X'WX, given the first few."""
        whole, at = self._of_kept, np.searchsorted(self.kept, columns)
        first, others = np.arange(n_first), np.delete(np.arange(self.rank), at)
        own, rest, given = (
            whole.restricted_to(part).log_determinant
            for part in (np.append(first, at), others, first)
        )
        return own - given + rest - whole.log_determinant

    def gain(self, base: Ints, added: Ints) -> tuple[float, int]:
        """The sum of squares that some columns remove after others, and how many of them count."""
        small, large = self._refit(np.sort(base)), self._refit(np.union1d(base, added))
        return self._gain(small, large), large[1] - small[1]

    def sequential_squares(self, runs: Ints, n_runs: int) -> Floats:
        """The sum of squares that each run of columns removes. ``runs`` has each column's."""
        fits = [self._refit(np.flatnonzero(runs < end)) for end in range(n_runs + 1)]
        return np.array([self._gain(*pair) for pair in pairwise(fits)])

    def _refit(self, columns: Ints) -> tuple[Floats, int]:
        """The coefficients of some columns, for the shifted y on the shifted X; and their rank."""
        fit = self if len(columns) == self.width else self.restricted_to(columns)
        values = np.zeros(self.width)
        if len(columns) and columns[0] == 0:
            values[columns] = fit.shifted_solution
        else:
            values[columns] = np.nan_to_num(fit.coefficients)
            values[0] += self.shift[:-1] @ values[self.dense_at] - self.shift[-1]
        return values, fit.rank

    def _gain(self, small: tuple[Floats, int], large: tuple[Floats, int]) -> float:
        """Σ w (X d)² for their difference d, which loses no digits where subtracting RSS would."""
        if small[1] == large[1]:
            return 0.0
        change = np.append(large[0] - small[0], 0.0)
        slopes = change[self.dense_at]
        sums = self.fixed.times(change[self.level_at][None]) + slopes @ self.sums[:-1]
        parts = self.fixed.whitened(sums), self.within_triangle[:, :-1] @ slopes
        return float(sum(np.sum(part**2) for part in parts))

    @cached_property
    def _of_kept(self) -> "Solution":
        return self.restricted_to(self.kept)

    @cached_property
    def _by_level(self) -> Floats:
        """The coefficients of each of [Z y] on the dummies."""
        return self.fixed.solve(self.sums)

    @cached_property
    def _dense_lengths(self) -> Floats:
        return dense.lengths(np.vstack([self.within_triangle, self.fixed.whitened(self.sums).T]))

    @cached_property
    def _lengths(self) -> Floats:
        return self._placed(np.sqrt(self.fixed.totals), self._dense_lengths[:-1])

    @cached_property
    def _noise(self) -> Floats:
        """The rounding error in each column of Z."""
        from_origin = np.hypot(self._dense_lengths, self.shift * np.sqrt(self.total_weight))
        return np.asarray(dense.rounding_share(self.n_rows) * from_origin[:-1])

    @cached_property
    def _all_noise(self) -> Floats:
        return self._placed(0 * self.fixed.totals, 100 * self._noise / np.sqrt(self.total_weight))

    def _placed(self, for_levels: Floats, for_dense: Floats) -> Floats:
        """Values for the dummies and for Z, in X's order."""
        values = np.zeros((self.width + 1, *for_levels.shape[1:]))
        values[self.level_at], values[self.dense_at] = for_levels, for_dense
        return np.asarray(values[:-1])

    @cached_property
    def _placing(self) -> Sparse:
        """What puts a sparse row for each level in X's order."""
        levels = np.flatnonzero(self.fixed.wanted)
        entries = np.ones(len(levels)), (self.level_at[levels], levels)
        return scipy.sparse.csr_array(entries, shape=(self.width, len(self.level_at)))

    @cached_property
    def _unshifting(self) -> Sparse:
        """U, such that X U is the shifted X, and U b turns its coefficients into those of X."""
        entries = self.shift[:-1], (np.zeros_like(self.dense_at), self.dense_at)
        moves = scipy.sparse.csr_array(entries, shape=(self.width, self.width))
        return scipy.sparse.eye_array(self.width, format="csr") - moves

    @cached_property
    def shifted_solution(self) -> Floats:
        """One solution for the shifted y on the shifted X."""
        slopes = np.nan_to_num(self.within.coefficients)
        return self._placed(self._by_level[-1] - slopes @ self._by_level[:-1], slopes)

    @cached_property
    def _shifted_coefficients(self) -> Floats:
        """The one with 0 for the aliased columns."""
        if self.rank == self.width:
            return self.shifted_solution
        aliased, null = self._echelon
        return np.asarray(self.shifted_solution - null @ self.shifted_solution[aliased])

    @cached_property
    def whitening(self) -> SplitMatrix:
        """What takes ``shifted`` rows to X F."""
        within, levels = self.within, self.fixed.inverse_root()
        slopes = np.zeros((len(self.dense_at), within.rank))
        slopes[within.kept] = within.inverse_factor
        own = self._placed(-self._by_level[:-1].T @ slopes, slopes)
        placed = levels.after(self._placing)
        return SplitMatrix(placed.sparse, np.hstack([placed.dense, own]))

    @cached_property
    def _echelon(self) -> tuple[Ints, Sparse]:
        """The aliased columns, and the null space of the shifted X as ``null_space`` has it."""
        within, lengths, vectors = self.within, self._lengths, []
        for j, dependence in zip(within.aliased, within.dependence.T, strict=True):
            slopes = np.zeros(len(self.dense_at))
            slopes[j], slopes[within.kept] = 1, -dependence
            vector = self._placed(-slopes @ self._by_level[:-1], slopes)
            is_part = (
                np.abs(vector) * lengths > _ESTIMABLE * self._dense_lengths[j] + self._noise[j]
            )
            at = np.union1d(np.flatnonzero(is_part), self.dense_at[[j]])
            vectors.append((at, vector[at]))
        parts = [self._placing @ self.fixed.null_space, sparse_columns(vectors, self.width)]
        return echelon_from_last(scipy.sparse.hstack(parts, format="csc"))

    def _centred_fit(self, x: Regressors) -> Floats:
        coefficients = self._shifted_coefficients
        if not isinstance(x, FactorMatrix):
            shift = self._placed(np.zeros(len(self.level_at)), self.shift[:-1])
            return np.asarray((x - shift) @ coefficients)
        slopes, shift = coefficients[self.dense_at], self.shift[:-1]
        with dense.threads_for(x.dense):
            fit = dense.by_rows(lambda rows: (x.dense[rows] - shift) @ slopes, x.dense.shape)
        return fit + x.dummies_times(coefficients)


Solution = LeastSquares | AbsorbedLeastSquares


def regression(
    x: Regressors, y: Floats, weights: Floats | None = None, *, intercept: bool = False
) -> Solution:
    """Solve min Σ w (y - Xb)² for either kind of X. ``intercept`` says that it starts with ones."""
    if not isinstance(x, FactorMatrix):
        return least_squares(x, y, weights, intercept=intercept)
    fixed = x.fixed_effects(weights)
    total_weight = float(len(x) if weights is None else weights.sum())
    with np.errstate(over="ignore", invalid="ignore"), dense.threads_for(x.dense):
        shift = dense.column_shifts(x.dense, y, weights, intercept)
        sums = np.empty((len(shift), len(fixed.totals)))
        sums[: int(intercept)] = fixed.totals
        for j, column in list(enumerate([*x.dense.T, y]))[intercept:]:
            values = column - shift[j]
            if weights is not None:
                values *= weights
            sums[j] = joined_levels(x.grouped.sums([values]))[0]
        ends = np.cumsum(fixed.sizes[:-1])
        by_level = [
            np.ascontiguousarray(part) for part in np.split(fixed.solve(sums), ends, axis=1)
        ]
        triangle = dense.reduced(partial(_residuals, x, y, shift, by_level), len(x), shift, weights)
    parts = x.level_at, x.dense_at, sums, triangle, shift, len(x), total_weight
    return AbsorbedLeastSquares(fixed, *parts)


def _residuals(
    x: FactorMatrix, y: Floats, shift: Floats, by_level: list[Floats], rows: slice
) -> Floats:
    """What each factor's coefficients leave of some rows of the shifted [Z y]."""
    block = dense.shifted_block(x.dense, y, shift, rows)
    for table, factor in zip(by_level, x.factors, strict=True):
        block -= table.take(factor.codes[rows], axis=1).T
    return block
