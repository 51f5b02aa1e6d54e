"""The log-rank test and its Gᵖ family (Harrington and Fleming, 1982)."""

from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask

_CELLS_AT_ONCE = 2_000_000


class LogRank(NamedTuple):
    """``observed`` and ``expected`` have a row for each group and a column for each stratum."""

    observed: Floats
    expected: Floats
    variance: Floats
    statistic: float
    df: int


def log_rank(time: Floats, event: Mask, groups: Ints, strata: Ints, rho: float = 0) -> LogRank:
    """(O − E)' V⁻ (O − E), summed over each stratum's event times with the weights S(t−)^ρ.

    With d events among r at risk, of whom a share p is in each group, E = d p and
    V = d (r − d) / (r − 1) × (diag(p) − p p'). S is the stratum's own Kaplan-Meier curve.
    """
    k, n_strata = int(groups.max()) + 1, int(strata.max()) + 1
    distinct, rank = np.unique(time, return_inverse=True)
    # In the order of these keys, a risk set runs from an event to the end of its stratum.
    keys = strata.astype(np.int64) * len(distinct) + rank
    cells, cell_of, d = np.unique(keys[event], return_inverse=True, return_counts=True)
    stratum = cells // len(distinct)
    ends = (stratum + 1) * len(distinct)

    def at_risk(among: Ints, part: slice = slice(None)) -> Floats:
        return np.asarray(among.searchsorted(ends[part]) - among.searchsorted(cells[part]), float)

    r = at_risk(np.sort(keys))
    log_survival = np.append(0, np.cumsum(np.log1p(-d / r * (d < r))))[:-1]
    weight = np.exp(rho * (log_survival - log_survival[np.searchsorted(stratum, stratum)]))
    spread = weight**2 * d * (r - d) / np.maximum(r - 1, 1)
    observed, expected = np.zeros((2, k, n_strata))
    np.add.at(observed, (groups[event], strata[event]), weight[cell_of])
    by_group, variance = [np.sort(keys[groups == g]) for g in range(k)], np.zeros((k, k))
    for first in range(0, len(cells), step := _CELLS_AT_ONCE // k):
        part = slice(first, first + step)
        shares = np.array([at_risk(among, part) for among in by_group]) / r[part]
        expected += [np.bincount(stratum[part], e, n_strata) for e in shares * (weight * d)[part]]
        variance -= shares * spread[part] @ shares.T
    # Each row of V adds up to 0, which gives the diagonal without cancellation.
    np.fill_diagonal(variance, 0)
    np.fill_diagonal(variance, -variance.sum(axis=1))
    gaps = (observed - expected).sum(axis=1)
    solved, _, df, _ = np.linalg.lstsq(variance, gaps, rcond=1e-12)
    return LogRank(observed, expected, variance + 0.0, max(float(gaps @ solved), 0.0), int(df))
