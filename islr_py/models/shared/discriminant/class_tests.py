"""Tests that classes differ in their means, or in their covariances."""

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.models.shared.discriminant.groups import SINGULAR, Groups
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.results.hypothesis import HypothesisTest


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
        "Wilks' test of equal class means",
        name,
        "lambda",
        float(np.exp(log_wilks)),
        float(f_upper(f, df1, df2)),
        {"F": f, "df1": df1, "df2": df2},
    )


def box_test(sphered: Floats, codes: Ints, name: str) -> HypothesisTest | None:
    """Box's M = Σ (nₖ - 1) log(|S| / |Sₖ|), scaled to χ²; None if some Sₖ is singular.

    ``sphered`` are deviations from the class means, with the identity as pooled covariance S.
    """
    df, p = np.bincount(codes) - 1, sphered.shape[1]
    if df.min() < p:
        return None
    roots = [np.linalg.svd(sphered[codes == k], compute_uv=False) for k in range(len(df))]
    spreads = np.array(roots) / np.sqrt(df)[:, None]
    if spreads.min() < SINGULAR:
        return None
    m = -2 * float(df @ np.log(spreads).sum(axis=1))
    excess = (
        (np.sum(1 / df) - 1 / df.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (len(df) - 1))
    )
    statistic, test_df = float(m * (1 - excess)), p * (p + 1) * (len(df) - 1) / 2
    return HypothesisTest(
        "Box's M test of equal covariances",
        name,
        "Chi-squared",
        statistic,
        float(chi_squared_upper(statistic, test_df)),
        {"df": test_df},
    )
