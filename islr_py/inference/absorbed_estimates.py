"""The estimates of a fit with a long factor, whose covariance is formed only if it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask, ratio
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.inference import covariance as robust
from islr_py.inference.estimates import Estimates, over_all, warn_of_singular
from islr_py.inference.influence import Influence
from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares, regression
from islr_py.numerics.factor_matrix import Regressors, sparse_rows
from islr_py.numerics.least_squares import triangle_of
from islr_py.numerics.memory import check_size
from islr_py.numerics.sandwich import multiway_terms
from islr_py.numerics.sparse_sandwich import SparseMeat, cluster_sums
from islr_py.numerics.split_matrix import Sparse, SplitMatrix, chunks, row_products

# Up to so many coefficients are tested through their own covariance.
_FEW_TESTED = 200
# A squared residual below this share of their mean is that of a row fitted exactly.
_EXACT = 1e-18
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The middle of a robust covariance, and which of the coefficients kept have no variance.

    ``joint`` gives Wald's statistic for many coefficients; None if their covariance must decide.
    """

    meat: SparseMeat
    blank: Mask
    joint: Callable[[Ints], float | None]


class AbsorbedEstimates(Estimates):
    """With the covariance dispersion × F F', or F M F' for a ``sandwich``."""

    solution: AbsorbedLeastSquares
    dispersion: float
    sandwich: Sandwich | None

    def __init__(
        self,
        names: tuple[str, ...],
        solution: AbsorbedLeastSquares,
        dispersion: float,
        df: float,
        sandwich: Sandwich | None = None,
        method: str | None = None,
    ) -> None:
        vars(self).update(names=names, values=solution.coefficients, df=df, method=method)
        vars(self).update(solution=solution, dispersion=dispersion, sandwich=sandwich)

    def __repr__(self) -> str:
        return f"<Estimates of {len(self.names):,} coefficients>"

    @cached_property
    def covariance(self) -> Floats:
        """The whole matrix, unless it is too large."""
        size = len(self.kept)
        check_size("The covariance of the coefficients", size, size, working_cells=4 * size**2)
        of_kept = self.covariance_of(scipy.sparse.eye_array(size, format="csr"))
        return over_all(of_kept, self.kept, len(self.names))

    @cached_property
    def standard_errors(self) -> Floats:
        errors = np.full(len(self.names), np.nan)
        errors[self.kept] = np.sqrt(np.maximum(self._variances(self.solution.root), 0))
        if self.sandwich:
            errors[self.kept[self.sandwich.blank]] = np.nan
        return errors

    def errors_of(self, rows: Regressors) -> Floats:
        root, errors = self.solution.root, np.empty(len(rows))
        spreads = np.nan_to_num(self.standard_errors[self.kept])
        for some in chunks(len(rows), root.dense.shape[1] + 16):
            x = sparse_rows(rows[some])[:, self.kept]
            variances = self._variances(root.after(x))
            is_lost = self._needs_blank(x) | (variances < -_ROUNDING * (abs(x) @ spreads) ** 2)
            errors[some] = np.where(is_lost, np.nan, np.sqrt(np.abs(variances)))
        return errors

    def covariance_of(self, matrix: Floats | Sparse) -> Floats:
        root = self.solution.root.after(matrix)
        if self.sandwich is None:
            products = (root.sparse @ root.sparse.T).toarray() + root.dense @ root.dense.T
            return np.asarray(self.dispersion * products)
        covariance, is_lost = self.sandwich.meat.covariance(root), self._needs_blank(matrix)
        covariance[is_lost] = covariance[:, is_lost] = np.nan
        return covariance

    def joint_statistic(self, positions: Ints) -> float:
        if (
            not np.isin(positions, self.kept).all()
            or np.isnan(self.standard_errors[positions]).any()
        ):
            return np.nan
        if self.sandwich is None:
            gain, _ = self.solution.gain(np.setdiff1d(self.kept, positions), positions)
            return float(ratio(gain, self.dispersion))
        statistic = self.sandwich.joint(positions) if len(positions) > _FEW_TESTED else None
        if statistic is None:
            check_size("The covariance of the coefficients tested", *[len(positions)] * 2)
            each = scipy.sparse.eye_array(len(self.kept), format="csr")
            picks = each[np.searchsorted(self.kept, positions)]
            return self._quadratic_form(self.values[positions], self.covariance_of(picks))
        if np.isnan(statistic):
            warn_of_singular(self.method)
        return statistic

    def under(
        self, influence: Influence, inputs: Inputs, type: str, cluster: PerRow
    ) -> "AbsorbedEstimates":
        """The same values, with robust errors of this type, or clustered ones."""
        rows = _Rows(influence, self.solution)
        if cluster is None:
            sandwich, method = rows.heteroskedastic(type), f"robust ({type})"
        else:
            groupings, method = robust.cluster_groupings(inputs, cluster, rows.positions)
            sandwich = rows.clustered(groupings, type)
        names = tuple(self.names)
        return AbsorbedEstimates(names, self.solution, self.dispersion, self.df, sandwich, method)

    def _variances(self, root: SplitMatrix) -> Floats:
        if self.sandwich is None:
            return self.dispersion * root.row_squares()
        return self.sandwich.meat.variances(root)

    def _needs_blank(self, matrix: Floats | Sparse) -> Mask:
        blank = self.sandwich.blank if self.sandwich else np.zeros(len(self.kept))
        return np.asarray(abs(matrix) @ blank.astype(np.float64) > 0)


class _Rows:
    """The rows of positive weight, from which each sandwich is made as in ``covariance``."""

    def __init__(self, influence: Influence, solution: AbsorbedLeastSquares) -> None:
        self.influence, self.solution = influence, solution
        self.x = influence.frame.regressors[influence.rows]
        self.positions = influence.frame.positions[influence.rows]
        self.shifted = solution.shifted(self.x)
        self.pulls = influence.root_weights * influence.pearson_residuals

    def heteroskedastic(self, type: str) -> Sandwich:
        """HC0 to HC3."""
        influence, n = self.influence, len(self.pulls)
        pulls, blank = self.pulls, np.zeros(self.solution.rank, dtype=bool)
        if type == "HC1":
            pulls = pulls * np.sqrt(robust.over_df(n, influence.df_residual))
        elif type != "HC0":
            pulls = pulls * robust.leverage_inflation(influence, type)
            if (alone := influence.leverage == 1).any():
                moved = self._variances(influence.root_weights * alone)
                blank = moved > _ROUNDING * self.solution.unscaled_errors**2
                robust.warn_of_unjudged(influence, type)
        return Sandwich(self._meat(pulls), blank, partial(self._joint, pulls**2))

    def clustered(self, groupings: list[Ints], type: str) -> Sandwich:
        """In one way or several."""
        n, scores = len(self.pulls), self._scores(self.pulls)
        scale = robust.over_df(n - 1, self.influence.df_residual) if type == "HC1" else 1.0
        terms = [(scale * c, cluster_sums(scores, codes)) for c, codes in multiway_terms(groupings)]
        meat = SparseMeat.of(terms, self.solution.whitening)
        blank = robust.unjudged_by_clusters(
            meat.variances(self.solution.root), self._variances(self.pulls)
        )
        # A grouping's sums add up to zero, so they span one direction fewer than their number.
        most = sum(sums.shape[0] - 1 for multiple, sums in terms if multiple > 0)
        # So do the scores of a level whose rows are all in one cluster.
        by_level = sum(row_products(left.T, right.T) for left, right in meat.pairs)
        n_left = int(np.sum(np.abs(by_level) > _ROUNDING * self._mean_square))
        return Sandwich(meat, blank, partial(_beyond_rank, min(most, n_left + len(meat.dense))))

    @property
    def _mean_square(self) -> float:
        return float(np.mean(self.influence.pearson_residuals**2))

    def _scores(self, pulls: Floats) -> Sparse:
        return scipy.sparse.diags_array(pulls, format="csr") @ self.shifted

    def _meat(self, pulls: Floats) -> SparseMeat:
        return SparseMeat.of([(1.0, self._scores(pulls))], self.solution.whitening)

    def _variances(self, pulls: Floats) -> Floats:
        return self._meat(pulls).variances(self.solution.root)

    def _joint(self, squares: Floats, tested: Ints) -> float:
        """The least d'A M⁻¹A d, over the differences d between b and a fit without those tested.

        A is X'WX and M is X' diag(squares) X, so M⁻¹ comes from one more regression.
        """
        solution, weights = self.solution, self.influence.root_weights**2
        x, zeros = self.x[:, solution.kept], np.zeros(len(squares))
        squares = squares * (squares / weights > _EXACT * np.mean(squares / weights))
        meat = regression(x, zeros, squares, intercept=self.influence.frame.design.terms.intercept)
        if meat.rank < solution.rank:
            return np.nan
        sparse, free = sparse_rows(x), np.flatnonzero(~np.isin(solution.kept, tested))
        check_size("The test", solution.rank, len(free) + 1)
        values = solution.coefficients[solution.kept].copy()
        values[free] = 0
        gap = (weights * (sparse @ values)) @ sparse
        others = (sparse[:, free].T.multiply(weights) @ sparse).toarray()
        turned = meat.rooted(np.vstack([others, gap])).T
        return float(triangle_of(turned)[-1, -1] ** 2)


def _beyond_rank(rank: int, tested: Ints) -> float | None:
    return np.nan if len(tested) > rank else None
