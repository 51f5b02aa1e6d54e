"""Whether the differences between a subject's repeated measures all have one variance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.core.response_checks import numeric_response
from islr_py.data.vectors import Factor
from islr_py.errors import DataError
from islr_py.models.aov.error_term import ErrorTerm
from islr_py.models.aov.stratum import ROUNDING, Stratum
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.numerics.group_codes import cell_codes
from islr_py.numerics.strata import GroupColumns
from islr_py.results.tables import Table
from islr_py.results.wording import say

_HEADERS = ["W", "p-value", "GG eps", "Pr(>F[GG])", "HF eps", "Pr(>F[HF])"]


@dataclass(frozen=True, eq=False)
class Sphericity:
    """The eigenvalues λ of the covariance of a stratum's d contrasts, which has ``df``."""

    stratum: Stratum
    eigenvalues: Floats
    df: int

    @property
    def epsilon(self) -> float:
        """Greenhouse and Geisser's (Σ λ)² / (d Σ λ²)."""
        return float(self.eigenvalues.mean() ** 2 / np.mean(self.eigenvalues**2))

    @property
    def huynh_feldt(self) -> float:
        """((df + 1) d ε - 2) / (d (df - d ε)), which may exceed 1."""
        d = len(self.eigenvalues)
        return ((self.df + 1) * d * self.epsilon - 2) / (d * (self.df - d * self.epsilon))

    @property
    def w(self) -> float:
        """Mauchly's Π (λ / mean λ). It needs as many df as contrasts."""
        shares = self.eigenvalues / self.eigenvalues.mean()
        return float(np.prod(shares)) if self.df >= len(shares) else np.nan

    @property
    def p(self) -> float:
        """Box's series for -df ρ log W, to its second term."""
        d = len(self.eigenvalues)
        scale, f = self.df - (2 * d**2 + d + 2) / (6 * d), d * (d + 1) / 2 - 1
        weight = (d + 2) * (d - 1) * (d - 2) * (2 * d**3 + 6 * d**2 + 3 * d + 2) / 288
        statistic = -scale * np.log(np.maximum(self.w, np.finfo(np.float64).tiny))
        first, second = chi_squared_upper(statistic, np.array([f, f + 4]))
        return float(np.minimum(first + weight / (d * scale) ** 2 * (second - first), 1))

    def corrected(self, tests: pd.DataFrame, epsilon: float) -> pd.Series:
        """The terms' p-values with both df times ε. That needs every contrast to have its terms."""
        tests, epsilon = tests.drop("Residuals"), min(epsilon, 1)
        df = self.stratum.df if self.stratum.df == self.df * len(self.eigenvalues) else np.nan
        return pd.Series(f_upper(tests["F value"], epsilon * tests["Df"], epsilon * df))


def sphericities(error: ErrorTerm, strata: Sequence[Stratum]) -> Iterator[Sphericity]:
    """For each stratum in which every subject has the same three or more measures."""
    frame, terms, by_name = error.frame, error.strata.terms, {s.name: s for s in strata}
    y = numeric_response(frame, "aov") - frame.offset_or_zeros
    for k, (name, part) in enumerate(zip(error.names, error.strata.parts(y), strict=True)):
        if name not in by_name or k == 0 or not by_name[name].variance > 0:
            continue
        stratum = by_name[name]
        subjects, cells = _layout(error, k)
        n, n_cells = len(subjects.sizes), int(cells.max()) + 1
        d, spare = divmod(stratum.dimension, n)
        is_grid = len(np.unique(subjects.codes * n_cells + cells)) == n * n_cells
        if d < 2 or spare or not is_grid or len(terms[k].sizes) != n * n_cells:
            continue
        measures = np.zeros((n, n_cells))
        measures[subjects.codes, cells] = part
        x = frame.matrix - frame.matrix.mean(axis=0)
        between = subjects.columns.T @ x
        varies = np.linalg.norm(between, axis=0) > ROUNDING * np.linalg.norm(x, axis=0)
        between = np.column_stack([np.ones(n), between[:, varies]])
        basis = scipy.linalg.orth(between / np.linalg.norm(between, axis=0), ROUNDING)
        if (df := n - basis.shape[1]) > 1:
            spreads = np.linalg.svd(measures - basis @ (basis.T @ measures), compute_uv=False)
            if spreads[0] > 0:
                yield Sphericity(stratum, np.append(spreads, np.zeros(d))[:d] ** 2, df)


def _layout(error: ErrorTerm, k: int) -> tuple[GroupColumns, Ints]:
    """Each row's subject, and which of the subject's measures it is, for the k-th stratum."""
    terms = error.by.terms
    if k < len(terms):
        within = tuple(name for name in terms[k] if name not in terms[0])
        return error.strata.terms[0], error.cells(within).codes
    subjects, cells = error.strata.terms[k - 1], np.zeros(len(error.frame), np.intp)
    for name in error.frame.design.predictors:
        vector = error.frame.sources[name]
        values = vector.codes if isinstance(vector, Factor) else vector.values
        codes = np.unique(values, axis=0, return_inverse=True)[1].ravel()
        if not subjects.lies_within(GroupColumns(codes)):
            cells = cell_codes(cells, codes)
    return subjects, cells


def sphericity_table(error: ErrorTerm, strata: Sequence[Stratum]) -> Table:
    """A row for each term of the strata that can be tested, or for such a stratum itself."""
    rows = {}
    for found in sphericities(error, strata):
        tests = found.stratum.table(error.frame.design, type=2)
        epsilons = found.epsilon, found.huynh_feldt
        gg, hf = (found.corrected(tests, epsilon) for epsilon in epsilons)
        for term in list(gg.index) or [found.stratum.name]:
            rows[term] = found.w, found.p, epsilons[0], gg.get(term), epsilons[1], hf.get(term)
    if not rows:
        raise DataError(str(say("aov.sphericity.no_grid")))
    table = pd.DataFrame(rows.values(), list(rows), _HEADERS, dtype=np.float64)
    return Table.of(table, "Mauchly's test of sphericity, and corrected p-values", digits=4)
