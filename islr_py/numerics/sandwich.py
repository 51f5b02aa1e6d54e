"""The middle of a sandwich covariance, from each row's score: its residual times its predictors."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.group_codes import cell_codes


def clustered_meat(scores: Floats, clusters: Ints) -> Floats:
    """G / (G - 1) Σ_g s_g s_g', where s_g sums the scores in each of the G clusters."""
    _, codes = np.unique(clusters, return_inverse=True)
    totals = np.column_stack([np.bincount(codes, weights=column) for column in scores.T])
    return np.asarray(totals.T @ totals * len(totals) / (len(totals) - 1))


def multiway_meat(scores: Floats, groupings: Sequence[Ints]) -> Floats:
    """Cameron, Gelbach and Miller's (2011): each grouping, less each pair's cells, and so on."""
    meat = np.zeros((scores.shape[1],) * 2)
    for size in range(1, len(groupings) + 1):
        for chosen in combinations(groupings, size):
            meat -= (-1) ** size * clustered_meat(scores, reduce(cell_codes, chosen))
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
    """Newey and West's (1994) automatic lag: 1.1447 (n (s1 / s0)²)^(1/3), rounded down."""
    pilot = int((3 if is_prewhitened else 4) * (n / 100) ** (2 / 9))
    lags = np.arange(1, pilot + 1)
    autocovariances = np.array([summed_scores[:-j] @ summed_scores[j:] for j in lags])
    s0 = summed_scores @ summed_scores + 2 * autocovariances.sum()
    s1 = 2 * lags @ autocovariances
    return min(int(1.1447 * (n * (s1 / s0) ** 2) ** (1 / 3)), len(summed_scores) - 1) if s0 else 0
