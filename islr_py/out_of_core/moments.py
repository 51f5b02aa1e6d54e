"""Means, sums of squares and orthogonal polynomials of columns that come in blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.formula.functions.bases import Recurrence, require_distinct, require_orthonormal
from islr_py.out_of_core.passes import Pass, Steps


@dataclass(frozen=True, eq=False)
class ColumnMoments:
    """For each column, its finite values' number, total, and squares about their mean."""

    n: Any
    total: Floats
    squares: Floats
    size: int
    n_infinite: int

    @classmethod
    def of(cls, columns: Floats) -> "ColumnMoments":
        """Of one block."""
        columns = np.asfortranarray(columns)
        known = np.isfinite(columns)
        n, total = known.sum(axis=0), np.where(known, columns, 0).sum(axis=0)
        squares = (np.where(known, columns - total / np.maximum(n, 1), 0) ** 2).sum(axis=0)
        return cls(n, total, squares, columns.size, int(np.isinf(columns).sum()))

    @classmethod
    def merged(cls, parts: Sequence["ColumnMoments"]) -> "ColumnMoments":
        """Squares within the blocks, plus those between them."""
        n, total = (np.sum([getattr(part, k) for part in parts], axis=0) for k in ("n", "total"))
        mean = total / np.maximum(n, 1)
        squares = np.sum([p.squares + p.n * (p.mean - mean) ** 2 for p in parts], axis=0)
        return cls(n, total, squares, sum(p.size for p in parts), sum(p.n_infinite for p in parts))

    @property
    def mean(self) -> Floats:
        """0 for a column with no values."""
        return np.asarray(self.total / np.maximum(self.n, 1))

    def pooled(self) -> "ColumnMoments":
        """Of all the columns as one."""
        each = zip(self.n, self.total, self.squares, strict=True)
        whole = ColumnMoments.merged([ColumnMoments(*column, 0, 0) for column in each])
        return ColumnMoments(whole.n, whole.total, whole.squares, self.size, self.n_infinite)


def learnt_polynomials(
    names: Sequence[str],
    matrix_of: Callable[[pd.DataFrame], Floats],
    moments: ColumnMoments,
    ends: Floats,
    degree: int,
) -> Steps[list[Recurrence]]:
    """Stieltjes's recurrence, a pass for each degree: αₖ = Σ z Pₖ² / Σ Pₖ².

    ``ends`` are rows among which each column has its least and greatest values.
    """
    found = []
    for centre, n, column in zip(moments.mean, moments.n, ends.T, strict=True):
        finite = column[np.isfinite(column)]
        require_distinct(len(np.unique(finite)), 1)
        found.append(Recurrence(centre, np.ptp(finite) / 4, np.zeros(1), np.array([float(n)])))
    for k in range(1, degree + 1):
        results = yield Pass(names, partial(_sums, matrix_of, tuple(found), degree), _merged)
        for j, (products, moment, distinct) in enumerate(results):
            require_distinct(len(distinct), degree)
            norms = np.diag(products).copy()
            alpha = np.append(found[j].alpha, [moment / norms[-1]] * (k < degree))
            found[j] = found[j]._replace(alpha=alpha, norms=norms)
            require_orthonormal((products / np.sqrt(np.outer(norms, norms)))[1:, 1:])
    return found


def _sums(
    matrix_of: Callable[[pd.DataFrame], Floats],
    known: Sequence[Recurrence],
    degree: int,
    part: pd.DataFrame,
    number: int,
) -> list[tuple[Floats, float, Floats]]:
    """The polynomials' cross-products, Σ z P² for the newest, and enough distinct values."""
    results = []
    for column, (centre, spread, alpha, norms) in zip(matrix_of(part).T, known, strict=True):
        x = column[np.isfinite(column)]
        z, basis = (x - centre) / spread, np.ones((len(alpha) + 1, len(x)))
        for k, shift in enumerate(alpha):
            basis[k + 1] = (z - shift) * basis[k]
            basis[k + 1] -= norms[k] / norms[k - 1] * basis[k - 1] if k else 0
        distinct = pd.unique(x[:1_000])
        distinct = distinct if len(distinct) > degree else pd.unique(x)
        results.append((basis @ basis.T, float(z @ basis[-1] ** 2), distinct[: degree + 1]))
    return results


def _merged(results: list[list[tuple[Floats, float, Floats]]]) -> list[tuple[Any, float, Floats]]:
    merged = []
    for column in zip(*results, strict=True):
        products, moments, distinct = zip(*column, strict=True)
        merged.append((sum(products), sum(moments), np.unique(np.concatenate(distinct))[:1_000]))
    return merged
