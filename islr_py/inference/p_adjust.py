"""R's ``p.adjust``: p-values that allow for the other tests in a family."""

from typing import Any

import numpy as np

from islr_py.arguments import known_keywords, matched, whole_number
from islr_py.arrays import ArrayLike, Floats
from islr_py.data.numeric_input import probabilities_in, shaped_like

METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")


@known_keywords
def p_adjust(p: ArrayLike, method: str = "holm", n: int | None = None) -> Any:
    """Adjust p-values for multiple testing. Reject where the result is at most your level.

    Parameters
    ----------
    p : list, array, Series or DataFrame
        Missing values stay missing, and do not count as tests.
    method : {"holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"}
        The first four control the family-wise error rate. "BH" (also called "fdr") and "BY"
        control the false discovery rate.
    n : int, optional
        The number of tests, if only the smallest p-values are given.

    Returns
    -------
    ndarray, or a pandas object with the labels of ``p``

    Examples
    --------
    >>> p_adjust([0.01, 0.04, 0.03], "BH").tolist()
    [0.03, 0.04, 0.04]
    """
    method = matched("method", method, METHODS)
    values = np.array(probabilities_in("p", p))
    known = ~np.isnan(values)
    given = int(known.sum())
    tests = given if n is None else whole_number("n", n, given)
    values[known] = adjusted(values[known], method, tests)
    return shaped_like(p, values)


def adjusted(p: Floats, method: str, n: int) -> Floats:
    """Complete p-values from n tests, adjusted. Those not given count as 1.

    The jth smallest is multiplied by n (Bonferroni), n - j + 1 (Holm, Hochberg), n / j (BH) or
    n / j × Σ1/i (BY). Holm's then rise from the smallest, and the others fall from the largest.
    """
    if method == "none" or not len(p):
        return p
    if method == "bonferroni":
        return np.minimum(n * p, 1)
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    result = np.empty(len(p))
    if method == "hommel":
        result[order] = _hommel(p[order], n)
    elif method == "holm":
        result[order] = np.maximum.accumulate((n + 1 - ranks) * p[order])
    else:
        factors = n + 1 - ranks if method == "hochberg" else n / ranks
        harmonic = np.sum(1 / np.arange(1, n + 1)) if method == "BY" else 1
        result[order] = np.minimum.accumulate((harmonic * factors * p[order])[::-1])[::-1]
    return np.minimum(result, 1)


def _hommel(ordered: Floats, n: int) -> Floats:
    """The largest Simes p-value, min(m p₍ₖ₎ / k), of any m tests that include each one.

    For each m the worst companions are the largest p-values.
    """
    result = ordered
    for m in range(2, n + 1):
        largest = ordered[n - m :]
        simes = np.min(m * largest / np.arange(1, len(largest) + 1), initial=1)
        result = np.maximum(result, np.minimum(m * ordered, simes))
    return result
