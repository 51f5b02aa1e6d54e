"""The summary of a discriminant analysis, with its tests of equal means and covariances."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.errors import NeedsRowsError
from islr_py.inference.classical.result import HypothesisTest
from islr_py.models.shared.discriminant.groups import SINGULAR, Groups
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.results.numbers import format_number, format_p_values
from islr_py.results.printing import vector_text
from islr_py.results.summary import Printed, with_notes, wrapped
from islr_py.results.tables import AnovaTable

_DIGITS = 4
_FURTHEST_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantSummary(Printed):
    """The fit as R prints it, and the tests that MASS leaves out.

    ``wilks`` tests that the classes have the same means, and is None if there are too few rows.
    ``equal_covariance`` is Box's M test, and is None if a class's covariance is singular.
    """

    _fit: Fit
    _groups: Groups
    _vifs: Floats
    _distances: pd.Series | None
    wilks: HypothesisTest | None
    equal_covariance: HypothesisTest | None

    @property
    def mahalanobis(self) -> pd.Series:
        """Each row's squared Mahalanobis distance from its class's mean."""
        if self._distances is None:
            raise NeedsRowsError
        return self._distances

    @property
    def predictors(self) -> AnovaTable:
        """For each column, its term's VIF, and Wilks' lambda and the F test of it alone."""
        groups = self._groups
        table = mean_tests(groups)
        table.insert(0, "VIF", self._vifs)
        df = f"{len(groups.counts) - 1} and {groups.df} DF"
        return AnovaTable.of(table, f"Equality of class means, each predictor alone (F on {df}):")

    @property
    def vif(self) -> pd.DataFrame:
        """Each term's generalised variance inflation factor."""
        return self._fit.vif()

    def __str__(self) -> str:
        tests = [
            _test_line("All predictors, Wilks'", self.wilks, "too few rows"),
            _test_line("Equal covariances, Box's M", self.equal_covariance, "a class is singular"),
        ]
        parts = [str(self._fit), repr(self.predictors), "\n".join(tests)]
        if self._distances is not None:
            furthest = vector_text(self.mahalanobis.nlargest(_FURTHEST_ROWS), _DIGITS)
            heading = "Rows furthest from their class mean (squared Mahalanobis distance):"
            parts.append(f"{heading}\n{furthest}")
        return with_notes("\n\n".join(parts), self._fit.notes)


def _test_line(name: str, test: HypothesisTest | None, obstacle: str) -> str:
    if test is None:
        return f"{name} test: not possible, {obstacle}"
    figures = {test.statistic_name: test.statistic, **test.parameters}
    shown = ", ".join(f"{key} = {format_number(value, _DIGITS)}" for key, value in figures.items())
    (p_value,) = format_p_values([test.p_value], _DIGITS)
    return f"{name} test:\n{wrapped(f'{shown}, p-value: {p_value}', '  ')}"


def mean_tests(groups: Groups) -> pd.DataFrame:
    """For each column alone, Wilks' lambda (within over total sum of squares) and the F test."""
    means, counts = groups.means, groups.counts
    n, k = counts.sum(), len(counts)
    within, between = groups.squares.sum(axis=0), counts @ (means - counts @ means / n) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        wilks, f = within / (within + between), (between / (k - 1)) / (within / (n - k))
    tests = {"Wilks": wilks, "F value": f, "Pr(>F)": f_upper(f, k - 1, n - k)}
    return pd.DataFrame(tests, list(groups.columns))


def wilks_test(sphered_means: Floats, counts: Ints, name: str) -> HypothesisTest | None:
    """Λ = |W| / |W + B|, with Rao's F; None if there are too few rows."""
    n, (k, p) = int(counts.sum()), sphered_means.shape
    if p >= n - k:
        return None
    between = (sphered_means - counts @ sphered_means / n) * np.sqrt(counts / (n - k))[:, None]
    log_wilks = -float(np.log1p(np.linalg.svd(between, compute_uv=False) ** 2).sum())
    df1, size = p * (k - 1), p**2 + (k - 1) ** 2 - 5
    power = np.sqrt((df1**2 - 4) / size) if size > 0 else 1.0
    df2 = float((n - 1 - (p + k) / 2) * power - df1 / 2 + 1)
    f = float(np.expm1(-log_wilks / power) * df2 / df1)
    return HypothesisTest(
        method="Wilks' test of equal class means",
        data_name=name,
        statistic_name="lambda",
        statistic=float(np.exp(log_wilks)),
        p_value=float(f_upper(f, df1, df2)),
        parameters={"F": f, "df1": df1, "df2": df2},
    )


def box_m(sphered: Floats, codes: Ints) -> float | None:
    """Box's M = Σ (nₖ - 1) log(|S| / |Sₖ|); None if some Sₖ is singular.

    ``sphered`` are deviations from the class means, with the identity as pooled covariance S.
    """
    df, p = np.bincount(codes) - 1, sphered.shape[1]
    if df.min() < p:
        return None
    roots = [np.linalg.svd(sphered[codes == k], compute_uv=False) for k in range(len(df))]
    spreads = np.array(roots) / np.sqrt(df)[:, None]
    if spreads.min() < SINGULAR:
        return None
    return -2 * float(df @ np.log(spreads).sum(axis=1))


def box_test(m: float, df: Ints, p: int, name: str) -> HypothesisTest:
    """M scaled to χ², for p variables in classes with these degrees of freedom."""
    excess = (
        (np.sum(1 / df) - 1 / df.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (len(df) - 1))
    )
    statistic, test_df = float(m * (1 - excess)), p * (p + 1) * (len(df) - 1) / 2
    return HypothesisTest(
        method="Box's M test of equal covariances",
        data_name=name,
        statistic_name="Chi-squared",
        statistic=statistic,
        p_value=float(chi_squared_upper(statistic, test_df)),
        parameters={"df": test_df},
    )
