"""Whether differences between repeated measures all have one variance, and what to use if not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.core.response_checks import numeric_response
from islr_py.data.vectors import Factor
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.models.aov.error_term import ErrorTerm
from islr_py.models.aov.stratum import ROUNDING, Stratum
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.numerics.group_codes import cell_codes
from islr_py.numerics.least_squares import LeastSquares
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

    @property
    def has_every_term(self) -> bool:
        """Whether every contrast has all the terms between subjects, as a correction needs."""
        return self.stratum.df == self.df * len(self.eigenvalues)

    def corrected(self, tests: pd.DataFrame, epsilon: float) -> pd.Series:
        """The terms' p-values with both df times ε."""
        tests, epsilon = tests.drop("Residuals"), min(epsilon, 1)
        df = self.stratum.df if self.has_every_term else np.nan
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
        basis = _between(frame, subjects)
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
    subjects = error.strata.terms[k - 1]
    return subjects, _measures(error.frame, subjects)


def _between(frame: ModelFrame, subjects: GroupColumns) -> Floats:
    """An orthonormal basis, with a row for each subject, of the terms that vary between them."""
    x = frame.matrix - frame.matrix.mean(axis=0)
    between = subjects.columns.T @ x
    varies = np.linalg.norm(between, axis=0) > ROUNDING * np.linalg.norm(x, axis=0)
    between = np.column_stack([np.ones(len(between)), between[:, varies]])
    return np.asarray(scipy.linalg.orth(between / np.linalg.norm(between, axis=0), ROUNDING))


def _measures(frame: ModelFrame, subjects: GroupColumns) -> Ints:
    """Each row's combination of the predictors that vary within the subjects."""
    cells = np.zeros(len(frame), np.intp)
    for name in frame.design.predictors:
        vector = frame.sources[name]
        values = vector.codes if isinstance(vector, Factor) else vector.values
        codes = np.unique(values, axis=0, return_inverse=True)[1].ravel()
        if not subjects.lies_within(GroupColumns(codes)):
            cells = cell_codes(cells, codes)
    return cells


def unstructured_covariance(error: ErrorTerm, solution: LeastSquares) -> tuple[Floats, int]:
    """(X'X)⁻¹ Σᵢ Zᵢ' S Zᵢ (X'X)⁻¹ over the subjects, and the df of S.

    Zᵢ has the sums of subject i's rows of X in each of its measures. S is the covariance of the
    measures, pooled about the terms between subjects as in a multivariate regression.
    """
    frame, (subjects, *inner) = error.frame, error.strata.terms
    cells = np.unique(_measures(frame, subjects), return_inverse=True)[1]
    n, n_cells = len(subjects.sizes), int(cells.max()) + 1
    places = subjects.codes * n_cells + cells
    sizes = np.unique(places, return_counts=True)[1]
    is_nested = all(groups.lies_within(subjects) for groups in inner)
    if not is_nested or len(sizes) != n * n_cells or np.ptp(sizes) > 0:
        raise DataError(str(say("aov.unstructured.no_grid", subjects=error.names[0])))
    basis = _between(frame, subjects)
    if (df := n - basis.shape[1]) < 1:
        raise DataError(str(say("aov.unstructured.no_df", subjects=error.names[0])))
    y = numeric_response(frame, "aov") - frame.offset_or_zeros
    order, factor = np.argsort(places, kind="stable"), solution.inverse_factor
    measures = y[order].reshape(n, n_cells, -1).mean(axis=2)
    root = np.linalg.qr(measures - basis @ (basis.T @ measures), mode="r") / np.sqrt(df)
    x = frame.matrix[np.ix_(order, solution.kept)] @ factor
    sums = x.reshape(n, n_cells, sizes[0], -1).sum(axis=2)
    scores = (root @ sums).reshape(-1, len(factor))
    return factor @ (scores.T @ scores) @ factor.T, df


def corrected_tests(error: ErrorTerm, strata: Sequence[Stratum], tests: Table) -> pd.DataFrame:
    """``anova``'s table with Greenhouse and Geisser's ε, and p-values on the df times ε.

    ε is 1 between subjects and for two measures, and NaN where it is needed but cannot be found.
    """
    epsilons, found = (
        dict[str, float](),
        {each.stratum: each for each in sphericities(error, strata)},
    )
    n = len(error.strata.terms[0].sizes)
    for stratum in strata:
        is_single = stratum.name == error.names[0] or stratum.dimension == n
        epsilon = 1.0 if is_single else np.nan
        if stratum in found and found[stratum].has_every_term:
            epsilon = found[stratum].epsilon
        epsilons |= dict.fromkeys(stratum.table(error.frame.design).index, epsilon)
    table, scale = pd.DataFrame(tests), tests.index.map(epsilons).to_numpy(np.float64)
    table.insert(table.shape[1] - 1, "GG eps", scale)
    table["Pr(>F)"] = f_upper(table["F value"], scale * table["Df"], scale * table["Error Df"])
    return table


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
