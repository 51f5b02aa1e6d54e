"""The middle of a sandwich covariance, from each row's score: its residual times its predictors."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.group_codes import cell_codes, distinct_codes


def multiway_terms(groupings: Sequence[Ints]) -> Iterator[tuple[float, Ints]]:
    """Cameron, Gelbach and Miller's (2011): each grouping, less each pair's cells, and so on.

    Each comes as its multiple, ± G / (G - 1) for G clusters, and every row's cluster from 0.
    """
    for size in range(1, len(groupings) + 1):
        for chosen in combinations(groupings, size):
            cells = reduce(cell_codes, chosen)
            clusters, codes = distinct_codes(cells, int(cells.max()) + 1)
            yield -((-1) ** size) * len(clusters) / (len(clusters) - 1), codes


def multiway_meat(scores: Floats, groupings: Sequence[Ints]) -> Floats:
    """Σ_g s_g s_g' for each of those terms, where s_g sums the scores in a cluster."""
    meat = np.zeros((scores.shape[1],) * 2)
    for multiple, codes in multiway_terms(groupings):
        totals = np.column_stack([np.bincount(codes, weights=column) for column in scores.T])
        meat += totals.T @ totals * multiple
    return meat


def newey_west_meat(scores: Floats, lag: int) -> Floats:
    """Σ_j (1 - |j| / (lag + 1)) Σ_t s_t s_(t+j)', over j from -lag to lag."""
    meat = scores.T @ scores
    for distance in range(1, lag + 1):
        products = scores[:-distance].T @ scores[distance:]
        meat += (1 - distance / (lag + 1)) * (products + products.T)
    return meat


def prewhitened(scores: Floats) -> tuple[Floats, Floats]:
    """The residuals of the autoregression s_t = A s_(t-1), and (I - A)⁻¹, which undoes it."""
    transition = np.linalg.lstsq(scores[:-1], scores[1:])[0]
    recolouring = np.linalg.inv(np.eye(len(transition)) - transition.T)
    return scores[1:] - scores[:-1] @ transition, np.asarray(recolouring, dtype=np.float64)


def newey_west_lag(summed_scores: Floats, n: int, is_prewhitened: bool) -> int:
    """Newey and West's (1994) automatic lag."""
    lags = range(1, pilot_lag(n, is_prewhitened) + 1)
    products = [summed_scores[:-j] @ summed_scores[j:] for j in lags]
    autocovariances = np.array([summed_scores @ summed_scores, *products])
    return min(lag_from(autocovariances, n), len(summed_scores) - 1)


def pilot_lag(n: int, is_prewhitened: bool) -> int:
    """How many autocovariances that lag is chosen from."""
    return int((3 if is_prewhitened else 4) * (n / 100) ** (2 / 9))


def lag_from(autocovariances: Floats, n: int) -> int:
    """1.1447 (n (s1 / s0)²)^(1/3), rounded down. The autocovariances start at lag 0."""
    s0 = autocovariances[0] + 2 * autocovariances[1:].sum()
    s1 = 2 * np.arange(len(autocovariances)) @ autocovariances
    return int(1.1447 * (n * (s1 / s0) ** 2) ** (1 / 3)) if s0 else 0
