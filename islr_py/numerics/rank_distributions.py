"""The null distributions of rank statistics. An array holds P(0), P(1), P(2) and so on."""

import itertools
import math
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from islr_py.arrays import Floats, Ints


def signed_rank(n: int) -> Floats:
    """Wilcoxon's V: each of the ranks 1 to n is added with probability ½."""
    chances = np.ones(1)
    for rank in range(1, n + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return chances


def rank_sum(m: int, n: int) -> Floats:
    """Mann and Whitney's U: the coefficients of Π (1 − qⁿ⁺ⁱ) / (1 − qⁱ), over i from 1 to m."""
    m, n = sorted((m, n))
    # Python's integers, because in floats the subtractions cancel.
    ways = np.zeros(m * n + 1, dtype=object)
    ways[0] = 1
    for i in range(1, m + 1):
        ways[n + i :] = ways[n + i :] - ways[: -(n + i)]
        for start in range(i):
            ways[start::i] = np.cumsum(ways[start::i])
    return np.asarray(ways / math.comb(m + n, m), dtype=np.float64)


def concordant_pairs(n: int) -> Floats:
    """Kendall's T: the ith value lies above 0 to i − 1 of those before it, with equal chances."""
    chances = np.ones(1)
    for i in range(2, n + 1):
        chances = np.convolve(chances, np.full(i, 1 / i))
    return chances


@cache
def squared_rank_differences(n: int) -> Floats:
    """Spearman's S, from all n! orders."""
    orders: Any = np.fromiter(itertools.permutations(range(n)), np.dtype((np.int16, n)))
    return np.bincount(((orders - np.arange(n, dtype=np.int16)) ** 2).sum(axis=1)) / len(orders)


def spearman_upper(s: Floats, n: int) -> Floats:
    """P(S ≥ s), by the Edgeworth series of Best and Roberts (1975), algorithm AS 89."""
    b, z = 1 / n, (6 * (s - 1) / (n**3 - n) - 1) * math.sqrt(n - 1)
    powers_of_z2 = [
        0.2274 + 0.2531 * b + 0.1745 * b**2,
        -0.0758 + 0.1033 * b + 0.3932 * b**2,
        -0.0879 * b - 0.0151 * b**2,
        0.0072 * b - 0.0831 * b**2,
        0.0131 * b**2,
        -0.00046 * b**2,
    ]
    series = z * b * np.polynomial.polynomial.polyval(z**2, powers_of_z2)
    return np.where(s > 0, np.clip(special.ndtr(-z) + series * np.exp(-(z**2) / 2), 0, 1), 1.0)


def smirnov_upper(gaps: Floats, m: int, n: int, ends: Ints, alternative: str) -> Floats:
    """P(D ≥ gap) for two samples, given their ties (Schröer and Trenkler, 1995).

    The pooled values are dealt in order to the two samples. The gap between the two distribution
    functions counts only at ``ends``, the numbers dealt when a run of equal values is finished.
    """
    if m > n:
        other = {"less": "greater", "greater": "less"}.get(alternative, alternative)
        return smirnov_upper(gaps, n, m, ends, other)
    first, is_end = np.arange(m + 1), np.isin(np.arange(m + n + 1), ends)
    inside, crossed = np.tile(np.eye(1, m + 1), (len(gaps), 1)), np.zeros(len(gaps))
    for dealt in range(1, m + n + 1):
        moving = inside * (m - first) / (m + n - dealt + 1)
        inside *= (n - (dealt - 1 - first)) / (m + n - dealt + 1)
        inside[:, 1:] += moving[:, :-1]
        if is_end[dealt]:
            gap = directed(first / m - (dealt - first) / n, alternative)
            is_out = gap >= gaps[:, None] - 0.5 / (m * n)
            crossed += (inside * is_out).sum(axis=1)
            inside[is_out] = 0
    return np.minimum(crossed, 1)


def directed(differences: Floats, alternative: str) -> Floats:
    """The differences, signed so that large ones favour the alternative."""
    if alternative == "two.sided":
        return np.abs(differences)
    return differences if alternative == "greater" else -differences
