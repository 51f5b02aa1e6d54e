"""How far a variable differs between the groups of a first table: the SMD, and a test."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np

from islr_py.arrays import Floats
from islr_py.errors import DataError, quietly
from islr_py.inference.classical.chi_squared import chisq_test
from islr_py.inference.classical.fisher import fisher_test
from islr_py.inference.classical.means import oneway_test
from islr_py.inference.classical.ranks import kruskal_test

_FEWEST_EXPECTED = 5
# The exact test is quick up to this many degrees of freedom. Beyond it, tables are simulated.
_MOST_EXACT_DF = 4
_SIMULATED_TABLES = 10_000


def smd_of_means(means: Sequence[float], sds: Sequence[float]) -> float:
    """|m₁ − m₂| / √((s₁² + s₂²) / 2), averaged over the pairs of groups."""
    return _over_pairs(
        [(np.array([m]), np.array([[s**2]])) for m, s in zip(means, sds, strict=True)]
    )


def smd_of_counts(counts: Floats) -> float:
    """The same for a row of counts for each group, with the multinomial covariance of the shares.

    For two levels it is |p₁ − p₂| / √((p₁(1 − p₁) + p₂(1 − p₂)) / 2).
    """
    shares = [row / row.sum() for row in counts if row.any()]
    return _over_pairs([(p, np.diag(p) - np.outer(p, p)) for p in shares])


def _over_pairs(groups: Sequence[tuple[Floats, Floats]]) -> float:
    known = [group for group in groups if np.isfinite(group[1]).all()]
    distances = []
    for (first, spread), (second, other) in combinations(known, 2):
        gap, pooled = first - second, (spread + other) / 2
        solved = np.linalg.pinv(pooled, 1e-12, hermitian=True) @ gap
        # Groups that share no value differ in a direction in which neither varies.
        is_apart = np.abs(pooled @ solved - gap).max() > 1e-6 * np.abs(gap).max()
        distances.append(math.inf if is_apart else math.sqrt(max(float(gap @ solved), 0)))
    return float(np.mean(distances)) if distances else math.nan


def p_of_numbers(samples: Sequence[Floats], by_median: bool) -> tuple[float, str]:
    """The p-value and its test's name; NaN and no name where the values allow no test."""
    samples = [known for x in samples if len(known := x[~np.isnan(x)])]
    try:
        with quietly():
            p = (kruskal_test if by_median else oneway_test)(samples).p_value
    except DataError:
        return math.nan, ""
    return p, "the Kruskal-Wallis test for medians" if by_median else "Welch's test for means"


def p_of_counts(counts: Floats) -> tuple[float, str]:
    """R's ``chisq.test``, or ``fisher.test`` where that would warn of small counts."""
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    if min(counts.shape) < 2:
        return math.nan, ""
    df = math.prod(n - 1 for n in counts.shape)
    if counts.sum(axis=0).min() * counts.sum(axis=1).min() >= _FEWEST_EXPECTED * counts.sum():
        return chisq_test(
            counts
        ).p_value, "the χ² test for counts (corrected for continuity if 2 × 2)"
    name = "Fisher's test if an expected count is under 5"
    if df <= _MOST_EXACT_DF:
        # Very many rows may still give too many arrangements.
        with suppress(DataError):
            return fisher_test(counts, conf_int=False).p_value, name
    test = fisher_test(counts, simulate_p_value=True, B=_SIMULATED_TABLES, seed=1)
    return test.p_value, f"{name} in a large table, by {_SIMULATED_TABLES:,} simulations"
