"""From a model matrix to its best subsets, their coefficients and their criteria."""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.assess.resampling.folds import each_fold, mean_and_error
from islr_py.errors import DataError, count
from islr_py.numerics import best_subsets, subsets
from islr_py.numerics.least_squares import least_squares

METHODS = ("exhaustive", "forward", "backward", "seqrep")


@dataclass(frozen=True, eq=False)
class Found:
    """A row for each subset and a column for each column of the model matrix.

    ``rank``, ``aliased`` and ``full_rss`` describe the model with every column. They are found
    only if there are more rows than columns.
    """

    which: Mask
    coefficients: Floats
    rss: Floats
    null_rss: float
    full_rss: float
    rank: int
    aliased: Ints


@dataclass(frozen=True, eq=False)
class SubsetSearch:
    """How to search. ``forced`` and ``free`` are positions in the model matrix."""

    method: str
    intercept: bool
    forced: list[int]
    free: list[int]
    nvmax: int
    nbest: int
    really_big: bool

    def run(self, x: Floats, y: Floats, weights: Floats) -> Found:
        """Search, then fit each subset found by least squares."""
        n, first = int(np.count_nonzero(weights)), int(self.intercept)
        self._refuse_impractical(n)
        shift = weights @ np.column_stack([x, y]) / weights.sum() * first
        if n > x.shape[1]:
            full = least_squares(x, y, weights, intercept=self.intercept)
            both = full.compressed[first:]
            summary = full.rss, full.rank, full.aliased
        else:
            both = (np.column_stack([x, y]) - shift) * np.sqrt(weights)[:, None]
            summary = np.nan, n, np.empty(0, dtype=np.intp)
        # Lengths about zero are what rounding errors in a nearly constant column scale with.
        lengths = np.sqrt((both**2).sum(axis=0) + 1e-4 * weights.sum() * shift**2)
        both = both / np.where(lengths > 0, lengths, 1)

        fits = []
        for columns in self._subsets(both, n - first):
            triangle = np.asarray(np.linalg.qr(both[:, [*columns, -1]], mode="r"))
            k = len(columns)
            if (np.diag(triangle)[:k] ** 2 > subsets.NOTHING_LEFT).all():
                slopes = np.linalg.solve(triangle[:k, :k], triangle[:k, k])
                fits.append((columns, slopes, (triangle[k:, k] ** 2).sum()))
        if not fits:
            raise DataError("No subset can be fitted: the columns allowed are constant or aliased.")
        which = np.zeros((len(fits), x.shape[1]), dtype=bool)
        coefficients = np.zeros(which.shape)
        for row, (columns, slopes, _) in enumerate(fits):
            which[row, [*range(first), *columns]] = True
            coefficients[row, columns] = slopes * lengths[-1] / lengths[columns]
        coefficients[:, 0] += shift[-1] - coefficients @ shift[:-1]
        rss = np.array([rss for *_, rss in fits]) * lengths[-1] ** 2
        return Found(which, coefficients, rss, float(weights @ (y - shift[-1]) ** 2), *summary)

    def cross_validate(
        self, x: Floats, y: Floats, weights: Floats, folds: Ints, sizes: Ints
    ) -> tuple[Floats, Floats]:
        """Each size's mean squared error, and its standard error, searching again in each fold."""
        losses, totals = [], []
        for held in each_fold(folds):
            if total := weights[held].sum():
                found = self.run(x[~held], y[~held], weights[~held])
                reached = found.which.sum(axis=1) - self.intercept
                # A fold that cannot reach a size stands in its largest model.
                rows = np.searchsorted(reached, np.minimum(sizes, reached[-1]))
                errors = y[held, None] - x[held] @ found.coefficients[rows].T
                losses.append(weights[held] @ errors**2 / total)
                totals.append(total)
        return mean_and_error(np.array(losses), np.array(totals))

    def _refuse_impractical(self, n: int) -> None:
        p, spare = len(self.free), n - self.intercept - len(self.forced)
        largest = min(self.nvmax - len(self.forced), p, spare - 1)
        if spare < 2:
            raise DataError(f"regsubsets() cannot choose among models with {count(n, 'row')}.")
        if self.method == "backward" and p >= spare:
            raise DataError(
                f"Backward selection starts from all {p + len(self.forced):,} columns, which "
                f'{n:,} rows cannot support. Use method="forward".'
            )
        is_allowed = self.really_big or best_subsets.is_practical(spare, p, largest)
        if self.method == "exhaustive" and not is_allowed:
            raise DataError(
                f"An exhaustive search for up to {largest:,} of {p:,} columns is too large to be "
                'sure of finishing. Lower nvmax=, or use method="forward" or lasso(). To wait for '
                "it anyway, pass really_big=True."
            )

    def _subsets(self, both: Floats, df: int) -> list[list[int]]:
        """The subsets that the method finds, each with the forced columns."""
        for column in self.forced:
            if both[:, column] @ both[:, column] <= subsets.NOTHING_LEFT:
                raise DataError("The columns in force_in= are constant or determine each other.")
            both = subsets.without_column(both, column)
        free = np.array(self.free, dtype=np.intp)
        free = free[(both[:, free] ** 2).sum(axis=0) > subsets.NOTHING_LEFT]
        spare = df - len(self.forced)
        independent = free[: spare - 1]
        if 0 < len(free) < spare:
            independent = free[least_squares(both[:, free], both[:, -1]).kept]
        largest = min(self.nvmax - len(self.forced), len(independent))
        if largest == 0:
            return [self.forced] if self.forced else []
        if self.method == "backward":
            free = independent
        x, y, leaders = both[:, free], both[:, -1], subsets.Leaders(largest, self.nbest)
        if self.method == "exhaustive":
            best_subsets.exhaustive(x, y, leaders, is_singular=len(independent) < len(free))
        elif self.method == "seqrep":
            subsets.sequential_replacement(x, y, leaders)
        else:
            (subsets.forward if self.method == "forward" else subsets.backward)(x, y, leaders)
        return [[*self.forced, *free[list(found)].tolist()] for found in leaders.subsets()]
