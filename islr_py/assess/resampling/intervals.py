"""Bootstrap confidence intervals, as in chapter 5 of Davison and Hinkley (1997)."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from islr_py.arrays import Floats, Ints, Mask
from islr_py.assess.resampling.bootstrap_statistics import Statistic
from islr_py.assess.resampling.resamples import resamples
from islr_py.assess.resampling.runner import Failure, failure_notes, replicate_seeds
from islr_py.errors import warn
from islr_py.numerics.random import RandomStream

_MOST_REGRESSED_ROWS = 5_000
_MOST_JACKKNIFE_GROUPS = 2_000
_BLOCK_REPLICATES = 500


def tail_shares(level: float) -> Floats:
    """The probability below each limit."""
    return np.array([(1 - level) / 2, (1 + level) / 2])


def normal_limits(t0: float, t: Floats, level: float) -> Floats:
    """t0 - bias ± z × SE."""
    return np.asarray(2 * t0 - t.mean() + ndtri(tail_shares(level)) * t.std(ddof=1))


def bca_shares(t0: float, t: Floats, level: float, acceleration: float) -> Floats:
    """Φ(w + z̃ / (1 - a z̃)), where z̃ = w + z and Φ(w) is the share of replicates below t0."""
    w = ndtri(np.mean(t < t0))
    if not np.isfinite(w + acceleration):
        return np.full(2, np.nan)
    z = w + ndtri(tail_shares(level))
    return np.asarray(ndtr(w + z / np.maximum(1 - acceleration * z, np.finfo(np.float64).eps)))


def order_statistics(t: Floats, shares: Floats) -> Floats:
    """The (R + 1)αth smallest values, interpolated on the scale of normal quantiles."""
    places = ndtri(np.arange(1, len(t) + 1) / (len(t) + 1))
    return np.asarray(np.interp(ndtri(shares), places, np.sort(t)))


def reaches_extremes(t: Floats, shares: Floats) -> bool:
    """Whether a limit is the smallest or largest replicate, and so says little."""
    ranks = (len(t) + 1) * shares
    return bool(((ranks <= 1) | (ranks >= len(t))).any())


def accelerations(statistic: Statistic, t: Floats, start: RandomStream) -> Floats:
    """Σ L³ / (6 (Σ L²)^1.5) for each column of ``t``, where L are the rows' influences.

    As in R, L comes from regressing the replicates on how often each row was drawn. That needs
    at least as many replicates as rows; failing that, L comes from the jackknife. With strata,
    L is a row's influence on its own stratum, as in R.
    """
    if statistic.frequencies is not None:
        return _of_cases(statistic, statistic.frequencies, start)
    n, is_finite, strata = statistic.n, np.isfinite(t), statistic.strata
    result = np.full(t.shape[1], np.nan)
    regressed = np.flatnonzero((is_finite.sum(axis=0) >= n) & (n <= _MOST_REGRESSED_ROWS))
    if len(regressed):
        with resamples(n, len(t), deepcopy(start), strata) as rows_of:
            patterns, kinds = np.unique(is_finite[:, regressed], axis=1, return_inverse=True)
            for kind, usable in enumerate(patterns.T):
                columns = regressed[kinds.ravel() == kind]
                result[columns] = _skew(
                    _by_regression(t[:, columns], usable, rows_of, n, strata), strata
                )
    if (lacking := np.isnan(result) & is_finite.any(axis=0)).any():
        result[lacking] = _skew(*_by_jackknife(statistic, start))[lacking]
    return result


def _of_cases(statistic: Statistic, counts: Ints, start: RandomStream) -> Floats:
    """By a jackknife of one case from each row of a table; from a sample, if rows are many."""
    shares, most = counts / statistic.n, _MOST_JACKKNIFE_GROUPS
    if len(counts) > most:
        shares = np.random.default_rng(0).multinomial(most, shares) / most
    rows, every = np.flatnonzero(shares), np.arange(len(counts))
    influences = _without(statistic, lambda k: counts - (every == rows[k]), len(rows), start)
    strata = None if statistic.strata is None else statistic.strata[rows]
    return _skew(influences, strata, statistic.n * shares[rows, None])


def _skew(influences: Floats, strata: Ints | None, cases: Floats | float = 1.0) -> Floats:
    """Rows without which the statistic does not exist are passed over."""
    known = np.isfinite(influences)
    with np.errstate(divide="ignore", invalid="ignore"):
        codes = np.zeros(len(known), np.intp) if strata is None else strata
        sums, sizes = (
            pd.DataFrame(values).groupby(codes).transform("sum").to_numpy(np.float64)
            for values in (np.where(known, cases * influences, 0), cases * known)
        )
        centred = np.where(known, sizes * influences - sums, 0)
        centred /= np.abs(centred).max(axis=0)
        squares, cubes = ((cases * centred**power).sum(axis=0) for power in (2, 3))
        return np.asarray(cubes / (6 * squares**1.5))


def _by_regression(
    t: Floats, usable: Mask, rows_of: Callable[[int], Ints], n: int, strata: Ints | None
) -> Floats:
    """The counts sum to n, so they hold an intercept, which only shifts every influence alike."""
    from scipy.linalg import LinAlgError, cho_factor, cho_solve

    replicates = np.flatnonzero(usable)
    centre = t[replicates].mean(axis=0)
    gram, products = np.zeros((n, n)), np.zeros((n, t.shape[1]))
    for block in np.array_split(replicates, -(-len(replicates) // _BLOCK_REPLICATES)):
        counts = np.array([np.bincount(rows_of(r), minlength=n) for r in block], dtype=np.float64)
        counts -= 1 - 1 / np.sqrt(n)
        gram += counts.T @ counts
        products += counts.T @ (t[block] - centre)
    if strata is not None:
        # Each stratum's counts have a fixed sum too, so its own shift is set to that of the rest.
        gram += (strata[:, None] == strata) / np.bincount(strata)[strata] - 1 / n
    try:
        return np.asarray(cho_solve(cho_factor(gram, overwrite_a=True), products))
    except LinAlgError:
        return np.full_like(products, np.nan)


def _by_jackknife(statistic: Statistic, start: RandomStream) -> tuple[Floats, Ints | None]:
    """Minus the statistic without each row; with very many, without each random group of them.

    A group keeps to one stratum, which is also returned.
    """
    n, strata = statistic.n, statistic.strata
    groups = np.arange(n)
    if n > _MOST_JACKKNIFE_GROUPS:
        groups = deepcopy(start).sample(n)
        if strata is None or strata.max() >= _MOST_JACKKNIFE_GROUPS:
            groups, strata = groups % _MOST_JACKKNIFE_GROUPS, None
        else:
            places = pd.Series(groups).groupby(strata).rank().to_numpy(np.intp) - 1
            keys = strata * n + places // -(-n // _MOST_JACKKNIFE_GROUPS)
            groups = np.unique(keys, return_inverse=True)[1]
    first = np.unique(groups, return_index=True)[1]
    influences = _without(statistic, lambda k: np.flatnonzero(groups != k), len(first), start)
    if strata is None:
        return influences, None
    # Leaving one of m out moves a mean by its influence over m - 1.
    m = np.bincount(strata[first])[strata[first], None]
    return influences * (m - 1) / m, strata[first]


def _without(
    statistic: Statistic, choice: Callable[[int], Ints], n: int, start: RandomStream
) -> Floats:
    """Minus the statistic on each of n choices; NaN where it fails."""
    outcomes = statistic.replicate(choice, replicate_seeds(start, n), "Jackknifing", None)
    for note in failure_notes(outcomes, "jackknife replicate"):
        warn(note)
    nothing = np.full(len(statistic.original), np.nan)
    return -np.array([nothing if isinstance(o, Failure) else o.values for o in outcomes])
