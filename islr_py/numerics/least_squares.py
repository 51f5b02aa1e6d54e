"""The least-squares core under every linear model.

[X y] is reduced to one small triangle R, a cache-sized block of rows at a time, so that X is never
copied and nothing n by n is formed. R has the same cross-products as the data, so any sub-model
can be solved from it without another pass over the rows.

R comes from Householder QR or, for many rows, from the Cholesky factor of the cross-products, which
is several times faster. That factor is accurate only if the columns, y among them, are nearly
orthogonal. If they are not, it serves to make them so, and a second pass corrects it. Columns too
nearly dependent for that go to Householder QR.

With an intercept, each column is first shifted by about its mean. That changes only the intercept,
but it removes the ill-conditioning of raw powers and timestamps.

A column is aliased only when what remains of it, after projecting out the earlier columns, is no
more than the rounding error in that very combination of columns.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack, solve_triangular

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import DataError
from islr_py.numerics.factor_matrix import FactorMatrix, Regressors
from islr_py.numerics.threads import in_threads, one_blas_thread

_EPS = float(np.finfo(np.float64).eps)
# Values saved to 15 digits, as spreadsheets and R save them, carry errors of about 1e-14.
_ROUNDING = 1e-13
_ESTIMABLE = 1e-8
_BLOCK_CELLS = 80_000
_VERY_MANY_BLOCKS = 50
_NARROW = 64
_BLOCKS_AVERAGED = 16
# Below this independence, a column costs the coefficients digits that refining can win back.
_WORTH_REFINING = 0.05
# Condition numbers of the cross-products of columns scaled to length 1.
_NEARLY_ORTHOGONAL = 1e2
_CORRECTABLE = 1e10
# Smaller sums of squares may have lost terms to underflow.
_SMALLEST_SQUARES = 1e-200


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The solution of min Σ w (y - Xb)².

    ``triangle`` is R of the shifted, weighted [X[:, kept] y]. Each aliased column is
    ``X[:, kept] @ dependence[:, j]``. ``compressed`` has the cross-products of all the shifted
    columns and y. ``correction`` is what ``refined`` adds to the kept coefficients.
    """

    triangle: Floats
    kept: Ints
    dependence: Floats
    compressed: Floats
    shift: Floats
    n_rows: int
    total_weight: float
    correction: Floats | float = field(default=0.0, kw_only=True)

    @property
    def rank(self) -> int:
        """The number of coefficients that can be estimated."""
        return len(self.kept)

    @cached_property
    def aliased(self) -> Ints:
        """The positions of the columns that earlier ones determine."""
        return np.delete(np.arange(len(self.shift) - 1), self.kept)

    @property
    def rss(self) -> float:
        """Σ w (y - Xb)²."""
        return float(self.triangle[-1, -1] ** 2)

    @property
    def effects(self) -> Floats:
        """Q'y for the kept columns, whose squares are the sequential sums of squares."""
        effects = self.triangle[:-1, -1].copy()
        effects[:1] += self.shift[-1] * self.triangle[0, 0]
        return effects

    @cached_property
    def coefficients(self) -> Floats:
        """b, with NaN for aliased columns."""
        slopes = self._shifted_coefficients.copy()
        slopes[:1] += self.shift[-1] - self.shift[self.kept] @ slopes
        coefficients = np.full(len(self.shift) - 1, np.nan)
        coefficients[self.kept] = slopes + self.correction
        return coefficients

    @cached_property
    def inverse_factor(self) -> Floats:
        """F with F F' = (X'WX)⁻¹, over the kept columns."""
        factor = self._shifted_inverse.copy()
        factor[:1] -= self.shift[self.kept] @ factor
        return factor

    @cached_property
    def unscaled_errors(self) -> Floats:
        """√ of the diagonal of (X'WX)⁻¹, over the kept columns."""
        return np.asarray(np.linalg.norm(self.inverse_factor, axis=1))

    @property
    def log_determinant(self) -> float:
        """log |X'WX|, over the kept columns."""
        return 2 * float(np.log(np.abs(np.diag(self.triangle)[:-1])).sum())

    @property
    def shifted_solution(self) -> Floats:
        """b for the shifted y on the shifted X, with 0 for aliased columns."""
        values = np.zeros(len(self.shift) - 1)
        values[self.kept] = self._shifted_coefficients
        return values

    @property
    def is_orthogonal(self) -> bool:
        """Whether the kept columns are."""
        factor = np.abs(self.inverse_factor)
        return bool(np.triu(factor / np.diag(factor), 1).max() < 1e-8)

    def rooted(self, rows: Floats) -> Floats:
        """L F, where L has a column for each one kept. So L (X'WX)⁻¹ L' is its cross-product."""
        return rows @ self.inverse_factor

    def explained(self, n_first: int = 0) -> float:
        """The sum of squares that the columns remove, after the first so many."""
        return float(np.sum(self.effects[n_first:] ** 2))

    def log_inflation(self, columns: Ints, n_first: int) -> float:
        """log det(A_jj) + log det((A⁻¹)_jj) for these columns j; A is X'WX, given the first few."""
        at = np.searchsorted(self.kept, columns)
        roots = self.triangle[n_first:-1, at], self.inverse_factor[at, n_first:].T
        diagonals = (np.diag(np.linalg.qr(root, mode="r")) for root in roots)
        return sum(2 * float(np.log(np.abs(diagonal)).sum()) for diagonal in diagonals)

    def gain(self, base: Ints, added: Ints) -> tuple[float, int]:
        """The sum of squares that some columns remove after others, and how many of them count."""
        # Summing the squared effects loses no digits, where subtracting two fits would.
        both = self.restricted_to(np.concatenate([base, added]))
        effects = both.effects[both.kept >= len(base)]
        return float(effects @ effects), len(effects)

    def sequential_squares(self, runs: Ints, n_runs: int) -> Floats:
        """The sum of squares that each run of columns removes. ``runs`` has each column's."""
        return np.bincount(runs[self.kept], self.effects**2, n_runs).astype(np.float64)

    @cached_property
    def independence(self) -> Floats:
        """For each kept column, the share of its length that earlier columns do not explain."""
        r = self.triangle[:-1, :-1]
        return np.asarray(np.abs(np.diag(r)) / lengths(r))

    def refined(self, x: Floats, y: Floats, weights: Floats | None) -> "LeastSquares":
        """With b + (X'WX)⁻¹ X'W (y - Xb) for b, the sums taken in extended precision.

        That has no BLAS, and not every platform has it, so it is for small, ill-conditioned fits.
        """
        is_worthwhile = self.independence.min(initial=1) < _WORTH_REFINING
        if not is_worthwhile or x.size > _BLOCK_CELLS or np.finfo(np.longdouble).eps >= _EPS:
            return self
        wide = x[:, self.kept].astype(np.longdouble)
        residuals = y - wide @ self.coefficients[self.kept]
        residuals *= 1 if weights is None else weights
        gradient = (wide - self.shift[self.kept]).T @ residuals
        step = self.inverse_factor @ (self._shifted_inverse.T @ gradient.astype(np.float64))
        return replace(self, correction=step)

    def predict(self, x: Regressors) -> Floats:
        """Xb. Many rows are not shifted first, unless that would save over two digits."""
        slopes = self.shifted_solution
        at_means, spread = np.abs(slopes) @ np.c_[np.abs(self.shift[:-1]), self._spreads]
        if isinstance(x, np.ndarray) and x.size > _BLOCK_CELLS and at_means < 100 * spread:
            level = float(self.shift[-1] - self.shift[:-1] @ slopes)
            with threads_for(x):
                return by_rows(lambda rows: x[rows] @ slopes + level, (len(x), 4))
        return self._centred_fit(x) + float(self.shift[-1])

    def residuals(self, x: Regressors, y: Floats) -> Floats:
        """y - Xb, without the cancellation of a large mean."""
        return (y - float(self.shift[-1])) - self._centred_fit(x)

    def whitened(self, x: Regressors) -> Floats:
        """X F, whose columns are orthonormal under the weights when X is the training matrix."""
        inverse = self._shifted_inverse
        if isinstance(x, FactorMatrix):
            return self._product_with(x, inverse)(slice(None))
        return self._by_blocks(x, lambda block: block @ inverse, self.rank)

    def row_variances(self, x: Regressors) -> Floats:
        """x'(X'WX)⁻¹x for each row. Times the weights, these are the leverages."""
        if isinstance(x, FactorMatrix):
            whiten = self._product_with(x, self._shifted_inverse)
            return by_rows(lambda rows: np.sum(whiten(rows) ** 2, axis=1), x.shape)
        inverse = self._shifted_inverse.T

        def of_block(block: Floats) -> Floats:
            whitened = inverse @ block.T
            return np.asarray(np.einsum("ij,ij->j", whitened, whitened))

        return self._by_blocks(x, of_block)

    def estimable(self, x: Regressors) -> Mask:
        """Which rows obey the dependence among the training columns, and so have a prediction."""
        if len(self.aliased) == 0:
            return np.ones(len(x), dtype=bool)
        x = np.asarray(x)
        kept, aliased = x[:, self.kept], x[:, self.aliased]
        spreads = self._spreads
        sizes = (np.abs(kept) + spreads[self.kept]) @ np.abs(self.dependence) + np.abs(aliased)
        slack = _ESTIMABLE * spreads[self.aliased] + 100 * _ROUNDING * sizes
        return np.asarray((np.abs(aliased - kept @ self.dependence) <= slack).all(axis=1))

    def determining(self, position: int) -> Ints:
        """The kept columns that make up the aliased column at this position in ``aliased``."""
        column = self.aliased[position]
        shares = np.abs(self.dependence[:, position]) * self._spreads[self.kept]
        rounding = _ROUNDING * abs(self.shift[column])
        return np.compress(shares > _ESTIMABLE * self._spreads[column] + rounding, self.kept)

    def in_dependence(self) -> Mask:
        """Which columns are aliased, or help to make up one that is."""
        involved = np.zeros(len(self.shift) - 1, dtype=bool)
        for position, column in enumerate(self.aliased):
            involved[[column, *self.determining(position)]] = True
        return involved

    def restricted_to(self, columns: Ints) -> "LeastSquares":
        """The fit to these columns alone, in this order, without going back to the rows."""
        picked = np.append(columns, len(self.shift) - 1).astype(np.intp)
        compressed, shift = self.compressed[:, picked], self.shift[picked]
        if len(columns) == 0 or columns[0] != 0:
            compressed[0] += shift * self.compressed[0, 0]
            shift = np.zeros_like(shift)
        return solved(triangle_of(compressed), shift, self.n_rows, self.total_weight)

    @cached_property
    def _spreads(self) -> Floats:
        return lengths(self.compressed[:, :-1]) / float(np.sqrt(self.total_weight))

    @cached_property
    def _shifted_coefficients(self) -> Floats:
        return _back_substitute(self.triangle[:-1, :-1], self.triangle[:-1, -1])

    @cached_property
    def _shifted_inverse(self) -> Floats:
        return _back_substitute(self.triangle[:-1, :-1], np.eye(self.rank))

    def _centred_fit(self, x: Regressors) -> Floats:
        slopes = self._shifted_coefficients
        if isinstance(x, FactorMatrix):
            return self._product_with(x, slopes)(slice(None))
        return self._by_blocks(x, lambda block: block @ slopes)

    def _product_with(self, x: FactorMatrix, values: Floats) -> Callable[[slice], Floats]:
        """What gives some of the shifted rows times these values, without forming any dummies."""
        every = np.zeros((x.width + 1, *values.shape[1:]))
        every[self.kept] = values
        of_dummies = self.shift[:-1].copy()
        of_dummies[x.dense_at] = 0
        constant = of_dummies @ every[:-1]

        def product(rows: slice) -> Floats:
            total = (x.dense[rows] - self.shift[x.dense_at]) @ every[x.dense_at] - constant
            for codes, at in x.factors:
                total += every[at[codes[rows]]]
            return np.asarray(total)

        return product

    def _by_blocks(
        self, x: Regressors, function: Callable[[Floats], Floats], *shape: int
    ) -> Floats:
        """A function of the shifted rows, which gives each a value of this shape."""
        columns = self.kept if len(self.aliased) else slice(None)
        shift = self.shift[self.kept]
        with threads_for(x):
            return by_rows(
                lambda rows: function(np.asarray(x[rows])[:, columns] - shift), x.shape, shape
            )


def least_squares(
    x: Floats, y: Floats, weights: Floats | None = None, *, intercept: bool = False
) -> LeastSquares:
    """Solve min Σ w (y - Xb)². ``intercept`` says that X's first column is all ones."""
    n = len(x)
    total_weight = float(n if weights is None else weights.sum())
    with np.errstate(over="ignore", invalid="ignore"), threads_for(x):
        shift = column_shifts(x, y, weights, intercept)
        triangle = reduced(partial(shifted_block, x, y, shift), n, shift, weights)
    return solved(triangle, shift, n, total_weight)


def column_shifts(x: Floats, y: Floats, weights: Floats | None, intercept: bool) -> Floats:
    """With an intercept, about the mean of each other column of [X y]; otherwise 0."""
    shift = np.zeros(x.shape[1] + 1)
    if intercept:
        # Any shift gives the same solution, so of very many rows a part will do.
        blocks = list(row_blocks(*x.shape))
        some = blocks[:: max(len(blocks) // _BLOCKS_AVERAGED, 1)]
        shares = [np.ones(r.stop - r.start) if weights is None else weights[r] for r in some]
        total = sum(part.sum() for part in shares)
        if weights is not None and total * len(blocks) < weights.sum() * len(some) / 2:
            some, shares, total = [slice(None)], [weights], weights.sum()
        for rows, part in zip(some, shares, strict=True):
            shift[1:] += np.append(part / total @ x[rows, 1:], part / total @ y[rows])
    return shift


def shifted_block(x: Floats, y: Floats, shift: Floats, rows: slice) -> Floats:
    """Some rows of [X y] - shift."""
    block = np.empty((rows.stop - rows.start, len(shift)), order="F")
    np.subtract(x[rows], shift[:-1], out=block[:, :-1])
    np.subtract(y[rows], shift[-1], out=block[:, -1])
    return block


def reduced(
    block_of: Callable[[slice], Floats], n_rows: int, shift: Floats, weights: Floats | None
) -> Floats:
    """R of √w times the rows that ``block_of`` gives, which it has shifted by so much."""

    def weighted(rows: slice) -> Floats:
        block = block_of(rows)
        if weights is not None:
            block *= np.sqrt(weights[rows])[:, None]
        return block

    blocks = list(row_blocks(n_rows, len(shift) - 1))
    triangle = _by_cholesky(weighted, blocks) if blocks[1:] else None
    if triangle is None:
        triangle = _by_householder(map(weighted, blocks), len(shift))
    if not (np.abs(np.append(triangle, shift)) < 1e150).all():
        raise DataError("The values are too large to square. Rescale the columns.")
    return triangle


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Consecutive rows, in blocks that fit the processor's cache."""
    step = _block_rows(n_columns)
    # Threads share very many blocks, and lose time each time that they pass on Python's lock.
    step *= 2 if n_rows > _VERY_MANY_BLOCKS * step else 1
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def by_rows(
    function: Callable[[slice], Floats], size: tuple[int, ...], shape: tuple[int, ...] = ()
) -> Floats:
    """A value of this shape for each row of a matrix of this size, a block at a time."""
    values = np.empty((size[0], *shape))

    def fill(rows: slice) -> None:
        values[rows] = function(rows)

    list(in_threads(fill, row_blocks(*size)))
    return values


def _block_rows(n_columns: int) -> int:
    return max(_BLOCK_CELLS // (n_columns + 1), 8 * n_columns)


def threads_for(x: Regressors) -> AbstractContextManager[None]:
    """One BLAS thread for many narrow blocks, on which more would mostly wait for each other."""
    n, p = x.shape
    return one_blas_thread() if n * p > _BLOCK_CELLS and p < _NARROW else nullcontext()


def _by_householder(blocks: Iterator[Floats], width: int) -> Floats:
    triangles = map(triangle_of, blocks)
    triangle = next(triangles, np.zeros((width, width)))
    for other in triangles:
        triangle = triangle_of(np.vstack([triangle, other]))
    return triangle


def _by_cholesky(block_of: Callable[[slice], Floats], blocks: list[slice]) -> Floats | None:
    """R, unless the columns are too nearly dependent, or too large or small to square."""
    products = _cross_products(block_of, blocks)
    squares = np.diag(products)
    if not (np.isfinite(products).all() and squares.min() > _SMALLEST_SQUARES):
        return None
    sizes = np.sqrt(squares)
    spectrum = np.linalg.eigvalsh(products / np.outer(sizes, sizes))
    if spectrum[-1] > _CORRECTABLE * spectrum[0]:
        return None
    triangle = np.asarray(np.linalg.cholesky(products, upper=True), dtype=np.float64)
    if spectrum[-1] < _NEARLY_ORTHOGONAL * spectrum[0]:
        return triangle
    inverse = _back_substitute(triangle, np.eye(len(triangle)))
    products = _cross_products(lambda rows: (inverse.T @ block_of(rows).T).T, blocks)
    return np.linalg.cholesky(products, upper=True) @ triangle


def _cross_products(block_of: Callable[[slice], Floats], blocks: list[slice]) -> Floats:
    def of_rows(rows: slice) -> Floats:
        block = block_of(rows)
        # For so small a result, the operator @ would keep Python's lock.
        return np.asarray(np.dot(block.T, block))

    return np.asarray(sum(in_threads(of_rows, blocks)))


def triangle_of(matrix: Floats) -> Floats:
    """The square R of a QR factorisation. The matrix is overwritten."""
    n, p = matrix.shape
    triangle = np.zeros((p, p), order="F")
    factored, _, _ = lapack.dgeqrt(min(n, p, 8 if p < _NARROW else 32), matrix, overwrite_a=True)
    triangle[:n] = np.triu(factored[:p])
    return triangle


def rounding_share(n_rows: int) -> float:
    """The share of a column's length that may be rounding error."""
    return float(max(_ROUNDING, _EPS * n_rows**0.5))


def solved(
    compressed: Floats, shift: Floats, n_rows: int, total_weight: float, noise: Floats | None = None
) -> LeastSquares:
    """From R of the shifted [X y]. ``noise`` is each column's rounding error, if R cannot tell."""
    if noise is None:
        from_origin = compressed.copy()
        from_origin[0] += shift * compressed[0, 0]
        noise = rounding_share(n_rows) * lengths(from_origin[:, :-1])
    kept, triangle = _drop_aliased(compressed, noise)
    aliased = np.delete(np.arange(len(noise)), kept)
    dependence = np.zeros((len(kept), len(aliased)))
    if dependence.size:
        both = triangle_of(compressed[:, np.concatenate([kept, aliased])])[: len(kept)]
        dependence = _back_substitute(both[:, : len(kept)], both[:, len(kept) :])
        dependence[0] += shift[aliased] - shift[kept] @ dependence
    return LeastSquares(triangle, kept, dependence, compressed, shift, n_rows, total_weight)


def _drop_aliased(triangle: Floats, noise: Floats) -> tuple[Ints, Floats]:
    """Remove, from the left, each column that is within rounding of those before it."""
    if _all_independent(triangle[:-1, :-1], noise):
        return np.arange(len(noise)), triangle
    basis = np.zeros((len(triangle), len(noise)), order="F")
    inverse = np.zeros((len(noise), len(noise)), order="F")
    kept: list[int] = []
    for position, column in enumerate(triangle.T[:-1]):
        k = len(kept)
        # Gram-Schmidt twice over is as accurate as Householder, and can skip a column.
        within = basis[:, :k].T @ column
        remainder = column - basis[:, :k] @ within
        remainder -= basis[:, :k] @ (basis[:, :k].T @ remainder)
        combination = inverse[:k, :k] @ within
        length = float(lengths(remainder[:, None])[0])
        if length > noise[position] + np.abs(combination) @ noise[kept]:
            basis[:, k] = remainder / length
            inverse[:k, k], inverse[k, k] = -combination / length, 1 / length
            kept.append(position)
    return np.array(kept, dtype=np.intp), triangle_of(triangle[:, [*kept, -1]])


def _all_independent(r: Floats, noise: Floats) -> bool:
    if not (np.abs(np.diag(r)) > noise).all():
        return False
    # Column j of R⁻¹ is (-combination, 1) / remainder, so this is the test above for all j at once.
    with np.errstate(over="ignore", invalid="ignore"):
        return bool((noise @ np.abs(_back_substitute(r, np.eye(len(r)))) < 1).all())


def _back_substitute(r: Floats, right: Floats) -> Floats:
    return np.asarray(solve_triangular(r, right, check_finite=False)) if len(r) else right.copy()


def lengths(matrix: Floats) -> Floats:
    """The length of each column, without overflow."""
    largest = np.abs(matrix).max(axis=0, initial=np.finfo(np.float64).tiny)
    return np.asarray(largest * np.sqrt(((matrix / largest) ** 2).sum(axis=0)))
