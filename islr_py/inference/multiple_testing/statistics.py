"""The t statistic of every column at once, and its distribution under permutation."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, ratio
from islr_py.numerics.random import RandomStream

_CELLS_AT_ONCE = 500_000
_TIED = 1e-8


class Moments(NamedTuple):
    """Each column's number of values, mean, and sum of squares about that mean."""

    n: Floats
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        """Of the values that are not missing."""
        n = np.asarray(np.sum(~np.isnan(values), axis=0), np.float64)
        mean = ratio(np.nansum(values, axis=0), n)
        return cls(n, mean, np.nansum((values - mean) ** 2, axis=0))

    @classmethod
    def of_sums(cls, n: Floats, sums: Floats, squares: Floats) -> "Moments":
        """From Σ1, Σx and Σx²."""
        mean = ratio(sums, n)
        with np.errstate(invalid="ignore"):
            return cls(n, mean, np.maximum(squares - sums * mean, 0))


def t_parts(groups: Sequence[Moments], var_equal: bool) -> tuple[Floats, Floats, Floats]:
    """The mean or the difference in means, its standard error, and its degrees of freedom."""
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = groups[0].mean - sum(other.mean for other in groups[1:])
        if var_equal or len(groups) == 1:
            df = np.asarray(sum(g.n - 1 for g in groups))
            variance = sum(g.squares for g in groups) / df * sum(1 / g.n for g in groups)
        else:
            first, second = (np.where(g.n > 1, g.squares / (g.n - 1) / g.n, np.nan) for g in groups)
            variance = first + second
            df = variance**2 / (first**2 / (groups[0].n - 1) + second**2 / (groups[1].n - 1))
        return estimate, np.sqrt(variance), df


def null_statistics(
    samples: Sequence[Floats], var_equal: bool, B: int, source: RandomStream
) -> Iterator[Floats]:
    """t after each of B shuffles of the rows between two groups, or flips of one group's signs.

    Whole rows move, so the columns keep their correlations. The sums are matrix products.
    """
    values = np.vstack(samples)
    known, n = ~np.isnan(values), len(values)
    values = np.where(known, values - (np.nanmean(values, axis=0) if samples[1:] else 0), 0)
    powers = known * 1.0, values, values**2
    totals = [power.sum(axis=0) for power in powers]
    step = max(1, _CELLS_AT_ONCE // max(values.shape))
    for size in (min(step, B - done) for done in range(0, B, step)):
        if len(samples) == 1:
            signs = 2.0 * source.sample(2, size * n, replace=True).reshape(size, n) - 1
            groups = [Moments.of_sums(totals[0], signs @ values, totals[2])]
        else:
            chosen = np.zeros((size, n))
            for row in chosen:
                row[source.sample(n)[: len(samples[0])]] = 1
            first = [chosen @ power for power in powers]
            second = [total - part for total, part in zip(totals, first, strict=True)]
            groups = [Moments.of_sums(*first), Moments.of_sums(*second)]
        yield ratio(*t_parts(groups, var_equal)[:2])


def permutation_rates(
    observed: Floats, nulls: Iterator[Floats], extremity: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Each column's p-value, (1 + its shuffles as extreme) / (1 + B), and its plug-in FDR.

    At a threshold, the FDR is the mean number of shuffled statistics beyond it over the number of
    observed ones. A column gets the least FDR of the thresholds that would reject it.
    """
    size = extremity(observed)
    cuts, B = size - _TIED * (1 + np.abs(size)), 0
    own, pooled = np.zeros(len(size)), np.zeros(len(size))
    for batch in nulls:
        # A shuffle that leaves a group too few values counts against rejecting.
        null = np.where(np.isnan(batch), np.inf, extremity(batch))
        B += len(null)
        own += np.sum(null >= cuts, axis=0)
        pooled += null.size - np.searchsorted(np.sort(null, axis=None), cuts)
    order, fdr = np.argsort(size), np.empty(len(size))
    rejected = len(size) - np.searchsorted(size[order], cuts)
    fdr[order] = np.minimum.accumulate((pooled / B / rejected)[order])
    return (1 + own) / (1 + B), np.minimum(fdr, 1)
