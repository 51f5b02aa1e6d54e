"""Projections on a model's weighted columns, without forming a column for each dummy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares, Solution
from islr_py.numerics.factor_matrix import Regressors
from islr_py.numerics.split_matrix import Sparse, SplitMatrix, chunks


@dataclass(frozen=True, eq=False)
class ModelSpan:
    """Q = √w X F, whose columns are orthonormal. With a long factor it is left as a product."""

    solution: Solution
    x: Regressors
    root_weights: Floats

    @cached_property
    def basis(self) -> Floats:
        """Q itself, unless it is too large."""
        return self.solution.whitened(self.x) * self.root_weights[:, None]

    def times(self, values: Floats) -> Floats:
        """Q V."""
        if (parts := self._parts) is None:
            return self.basis @ values
        rows, turn = parts
        first, rest = np.split(values, [turn.sparse.shape[1]])
        return np.asarray(rows @ (turn.sparse @ first + turn.dense @ rest))

    def left_of(self, columns: Floats) -> Floats:
        """V - Q Q'V: what the model leaves of these weighted columns."""
        if (parts := self._parts) is None:
            return columns - self.basis @ (self.basis.T @ columns)
        rows, turn = parts
        sums = rows.T @ columns
        return columns - self.times(np.vstack([turn.sparse.T @ sums, turn.dense.T @ sums]))

    def squares(self, combinations: Sparse) -> float:
        """The sum of the squares of C Q, where each row of C combines some of Q's."""
        if (parts := self._parts) is None:
            return float(np.sum((combinations @ self.basis) ** 2))
        rows, turn = parts
        sums = scipy.sparse.csr_array(combinations) @ rows
        blocks = chunks(sums.shape[0], turn.dense.shape[1] + 16)
        return float(sum(turn.after(sums[some]).row_squares().sum() for some in blocks))

    def hat(self, at: Ints) -> Floats:
        """Q Q', among a few rows."""
        few = ModelSpan(self.solution, self.x[at], self.root_weights[at])
        if (parts := few._parts) is None:
            return few.basis @ few.basis.T
        q = parts[1].after(parts[0])
        return np.asarray((q.sparse @ q.sparse.T).toarray() + q.dense @ q.dense.T)

    def pulls(self, functions: Floats) -> Floats:
        """√w X (X'WX)⁻¹ L': how far each weighted response moves each function L b."""
        return self.times(self.solution.rooted(functions).T)

    def pulls_on(self, columns: Ints) -> Floats:
        """The same for the coefficients of these columns, none of which is aliased."""
        return self.pulls((columns[:, None] == self.solution.kept).astype(np.float64))

    @cached_property
    def slopes(self) -> Floats:
        """The columns of Q that the absorbed dummies and the intercept do not span."""
        solution = self.solution
        assert isinstance(solution, AbsorbedLeastSquares)
        assert self._parts is not None
        rows, turn = self._parts
        has_ones = 0 in solution.within.kept and bool((np.asarray(self.x[:, 0]) == 1).all())
        n_slopes = solution.within.rank - has_ones
        return np.asarray(rows @ turn.dense[:, turn.dense.shape[1] - n_slopes :])

    @cached_property
    def _parts(self) -> tuple[Sparse, SplitMatrix] | None:
        if not isinstance(self.solution, AbsorbedLeastSquares):
            return None
        rows = scipy.sparse.csr_array(self.solution.shifted(self.x))
        rows.data *= np.repeat(self.root_weights, np.diff(rows.indptr))
        return rows, self.solution.whitening
