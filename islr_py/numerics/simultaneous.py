"""The largest of several t statistics: the studentized range, and the multivariate t.

SciPy's studentized range takes milliseconds for each value and loses the far tail.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import scipy
from scipy import special

from islr_py.arrays import Floats, Mask
from islr_py.numerics.distributions import f_or_chi_squared_upper, t_multiplier, t_two_sided

_Z_STEP = 0.125
_Z = np.arange(-9, 9, _Z_STEP)
_BLOCK = 500
# Integrands are followed until they have fallen by e to this power.
_FALL = 50
_DIRECTIONS_LOG2 = 16
_BINS = 2_000


def by_df(df: Floats, function: Callable[[float, Mask], Floats | float]) -> Floats:
    """``function(df, rows)`` for the rows of each distinct df, since these laws take only one."""
    values = np.full(len(df), np.nan)
    for each in np.unique(df[~np.isnan(df)]):
        values[df == each] = function(float(each), df == each)
    return values


def studentized_range_upper(q: Floats, means: float, df: float) -> Floats:
    """P(Q > q) = E P(range of ``means`` standard normals > q s), where df s² is χ² on ``df``."""
    upper = np.where(np.isnan(q) | (not df > 0), np.nan, q <= 0)
    inside = np.flatnonzero((q > 0) & np.isfinite(q) & (df > 0))
    inside = inside[np.argsort(q[inside])]
    for start in range(0, len(inside), _BLOCK):
        at = inside[start : start + _BLOCK]
        upper[at] = _range_upper(q[at], means) if math.isinf(df) else _mixed(q[at], means, df)
    return np.minimum(upper, 1.0)


@lru_cache(maxsize=256)
def tukey_multiplier(level: float, means: float, df: float) -> float:
    """The c for which all differences of ``means`` means lie within c standard errors."""
    return multiplier_of(
        lambda t: studentized_range_upper(math.sqrt(2) * t, means, df), level, means**2, df
    )


def multiplier_of(
    upper: Callable[[Floats], Floats], level: float, tests: float, df: float
) -> float:
    """Where the tail of the largest of ``tests`` |t| is 1 - level: between t and Bonferroni's."""
    if not df > 0:
        return math.nan
    least, most = t_multiplier(level, df), t_multiplier(1 - (1 - level) / tests, df)
    return float(
        scipy.optimize.brentq(
            lambda t: upper(np.array([t]))[0] - (1 - level), least * 0.99, most * 1.01
        )
    )


def largest_t_upper(correlation: Floats, df: float) -> Callable[[Floats], Floats]:
    """The function P(max |Tᵢ| > t) of a multivariate t, to about four decimals.

    Along a direction u of the r independent normals, the largest |Tᵢ| is m(u) √(r F), so the tail
    is an average of F tails. The directions are quasi-random, and the same at every call.
    """
    sizes, axes = np.linalg.eigh(correlation)
    root = (axes * np.sqrt(np.abs(sizes)))[:, sizes > 1e-9 * sizes[-1]][:, ::-1]
    rank = root.shape[1]
    points = scipy.stats.qmc.Sobol(rank, scramble=False).random_base2(_DIRECTIONS_LOG2)
    normals = special.ndtri(points + 0.5 / len(points))
    reach = np.concatenate([np.abs(part @ root.T).max(axis=1) for part in np.split(normals, 16)])
    reach /= np.linalg.norm(normals, axis=1)
    bins = (reach * _BINS).astype(np.intp)
    counts = np.bincount(bins)
    reach, shares = np.bincount(bins, reach)[counts > 0] / counts[counts > 0], counts[counts > 0]

    def upper(t: Floats) -> Floats:
        tails = f_or_chi_squared_upper((t[:, None] / reach) ** 2 / rank, rank, df)
        single = t_two_sided(t, df)
        return np.asarray(np.clip(tails @ shares / len(points), single, sidak(single, len(root))))

    return upper


def sidak(p: Floats, tests: int) -> Floats:
    """1 - (1 - p)ᵏ, exact in the far tail."""
    with np.errstate(divide="ignore"):
        return np.asarray(-np.expm1(tests * np.log1p(-p)))


def _range_upper(w: Floats, means: float) -> Floats:
    """k ∫ φ(z) [Φ(z)ᵏ⁻¹ - (Φ(z) - Φ(z - w))ᵏ⁻¹] dz, written so that nothing cancels."""
    z = w[:, None] / 2 + _Z
    below = special.ndtr(z)
    share = np.minimum(special.ndtr(z - w[:, None]) / below, 1)
    with np.errstate(divide="ignore", over="ignore"):
        density = np.exp(-(z**2) / 2) * below ** (means - 1)
        outside = -np.expm1((means - 1) * np.log1p(-share))
    return np.asarray((density * outside).sum(axis=1) * means * _Z_STEP / math.sqrt(2 * math.pi))


def _mixed(q: Floats, means: float, df: float) -> Floats:
    """The trapezoid rule in log(q s), on one lattice so that all q share the inner integrals."""
    step, spread = min(0.04, 0.4 / math.sqrt(df)), math.sqrt(_FALL / df)
    window = np.arange(-math.ceil((spread + spread**2) / step), math.ceil(spread / step) + 1)
    peaks = -np.log(np.hypot(1 / q, 1 / math.sqrt(2 * df)))
    nodes = np.rint(peaks / step).astype(np.intp)[:, None] + window
    distinct, positions = np.unique(nodes, return_inverse=True)
    tails = _range_upper(np.exp(distinct * step), means)[positions.reshape(nodes.shape)]

    def density(log_s: Floats) -> Floats:
        return np.asarray(np.exp(df * (log_s - np.expm1(2 * log_s) / 2)))

    weighted = tails * density(nodes * step - np.log(q)[:, None])
    return np.asarray(weighted.sum(axis=1) / density(window.astype(np.float64) * step).sum())
