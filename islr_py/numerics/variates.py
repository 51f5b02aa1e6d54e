"""Draws from a distribution, by the published method that R's help page cites.

The methods take uniform numbers in the papers' order, which is what makes the draws R's. Where a
paper approximates a density to save time, the density itself is used.
"""

import math
from collections.abc import Callable
from itertools import accumulate

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.random import RandomStream

_LOG_2 = math.log(2)
_LOG_ROOT_2_PI = math.log(2 * math.pi) / 2
_EXPONENTIAL_STEPS = [*accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 16)), 1.0]
_LARGEST_INVERTED_POISSON_MEAN = 10
_LARGEST_INVERTED_BINOMIAL_MEAN = 30
# Arrays pay only for this many draws, and this many keep their tables small.
_FEW, _AT_ONCE = 25, 8192


def each(draw: Callable[..., float], source: RandomStream, *parameters: Floats) -> Floats:
    """A draw for each set of parameters in turn, since each takes an unknown number of words."""
    rows = zip(*(values.data for values in parameters), strict=True)
    return np.fromiter((draw(source, *row) for row in rows), np.float64, len(parameters[0]))


def exponentials(source: RandomStream, n: int) -> Floats:
    """As ``exponential``, n times. A draw is begun at every uniform, and those reached are kept."""
    if n < _FEW:
        return np.array([exponential(source) for _ in range(n)])
    drawn, filled = np.empty(n), 0
    while filled < n:
        wanted = min(n - filled, _AT_ONCE)
        u = source.peek(2 * wanted + len(_EXPONENTIAL_STEPS))
        power = np.frexp(np.nextafter(u, 0))[1]
        rest = np.ldexp(u, 1 - power) - 1
        used = np.where(rest > _LOG_2, 2 + np.searchsorted(_EXPONENTIAL_STEPS, rest), 1)
        starts: list[int] = []
        at, steps = 0, used.tolist()
        while at < 2 * wanted and len(starts) < wanted:
            starts.append(at)
            at += steps[at]
        first = np.array(starts)
        u[first] = 1
        least = np.minimum.reduceat(u[:at], first)
        part = np.where(used[first] > 1, _LOG_2 * least, rest[first])
        drawn[filled : filled + len(first)] = part - _LOG_2 * power[first]
        filled += len(first)
        source.uniform(at)
    return drawn


def poissons(source: RandomStream, means: Floats) -> Ints:
    """As ``poisson``, for each mean."""
    if len(means) < _FEW or means.max() >= _LARGEST_INVERTED_POISSON_MEAN:
        return each(poisson, source, means).astype(np.intp)
    return _inverted(source, means, math.inf, lambda k, m: (np.exp(-m), m / k), means)


def binomials(source: RandomStream, sizes: Floats, probs: Floats) -> Ints:
    """As ``binomial``, for each size and probability."""
    rarer = np.minimum(probs, 1 - probs)
    means = sizes * rarer
    if len(means) < _FEW or means.max() >= _LARGEST_INVERTED_BINOMIAL_MEAN:
        return each(binomial, source, sizes, probs).astype(np.intp)

    def masses(k: Floats, n: Floats, p: Floats) -> tuple[Floats, Floats]:
        return np.exp(n * np.log1p(-p)), (n - k + 1) / k * (p / (1 - p))

    counts = _inverted(source, means, sizes.max(), masses, sizes, rarer)
    return np.where(probs > 0.5, sizes - counts, counts).astype(np.intp)


def _inverted(
    source: RandomStream,
    means: Floats,
    most: float,
    masses: Callable[..., tuple[Floats, Floats]],
    *parameters: Floats,
) -> Ints:
    """How many of P(X ≤ 0), P(X ≤ 1), ... a uniform reaches. A mean of 0 spends no uniform.

    ``masses(k, *parameters)`` gives P(X = 0), and P(X = k) / P(X = k - 1).
    """
    counts, varying = np.zeros(len(means), np.intp), np.flatnonzero(means)
    # Beyond this many, the tail is thinner than the gap between two uniforms.
    k = np.arange(1.0, min(most, 2 * means.max() + 30))[:, None]
    is_shared = all((values == values[:1]).all() for values in parameters)
    for start in range(0, len(varying), _AT_ONCE):
        rows = varying[start : start + _AT_ONCE]
        none, ratios = masses(
            k, *(values[:1] if is_shared else values[rows] for values in parameters)
        )
        cumulative = np.vstack([none, ratios]).cumprod(axis=0).cumsum(axis=0)
        counts[rows] = (source.uniform(len(rows)) >= cumulative).sum(axis=0)
    return counts


def exponential(source: RandomStream) -> float:
    """Mean 1, by algorithm SA of Ahrens and Dieter (1972)."""
    whole, u = 0.0, 2 * source.next_uniform()
    while u <= 1:
        whole, u = whole + _LOG_2, 2 * u
    u -= 1
    if u <= _LOG_2:
        return whole + u
    draws = 1 + sum(u > step for step in _EXPONENTIAL_STEPS)
    return whole + _LOG_2 * min(source.next_uniform() for _ in range(draws))


def chi_squared(source: RandomStream, df: float, ncp: float = 0.0) -> float:
    """Twice a gamma draw. With ``ncp``, a Poisson number of pairs of degrees of freedom join in."""
    shapes = poisson(source, ncp / 2), df / 2
    return sum(2 * (_gamma if a >= 1 else _small_gamma)(source, a) for a in shapes if a)


def mean_square(source: RandomStream, df: float) -> float:
    """Chi-squared over its degrees of freedom, which is 1 if they are infinite. It is never 0."""
    return (chi_squared(source, df) / df or math.ulp(0)) if df < math.inf else 1.0


def _small_gamma(source: RandomStream, shape: float) -> float:
    """Algorithm GS of Ahrens and Dieter (1974), for a shape below 1."""
    b = 1 + shape / math.e
    while True:
        p = b * source.next_uniform()
        x = p ** (1 / shape) if p < 1 else -math.log((b - p) / shape)
        if exponential(source) >= (x if p < 1 else (1 - shape) * math.log(x)):
            return float(x)


def _gamma(source: RandomStream, shape: float) -> float:
    """Algorithm GD of Ahrens and Dieter (1982): (s + t / 2)², for a nearly normal t."""
    s, t = math.sqrt(shape - 0.5), source.next_normal()
    if t >= 0:
        return (s + t / 2) ** 2
    u = source.next_uniform()
    if (4 * math.sqrt(2) - 12 * s) * u <= t**3:
        return (s + t / 2) ** 2
    if shape < 1000:
        at_zero = _LOG_ROOT_2_PI - math.lgamma(shape) + s * s * (2 * math.log(s) - 1)
    else:
        at_zero = (1 + 0.5 / shape) / (24 * shape)

    def log_ratio(t: float) -> float:
        """Of t's density to the normal density."""
        return at_zero - s * t + t * t / 4 + 2 * s * s * math.log1p(t / (2 * s))

    if t > -2 * s and math.log1p(-u) <= log_ratio(t):
        return (s + t / 2) ** 2
    if shape <= 3.686:
        centre, spread, height = 0.463 + s + 0.178 * s * s, 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, spread, height = 1.654 + 0.0076 * s * s, 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, spread, height = 1.77, 0.75, 0.1515 / s
    while True:
        e, u = exponential(source), 2 * source.next_uniform() - 1
        t = centre + math.copysign(spread * e, u)
        if t > -0.71874484 and height * abs(u) <= math.expm1(log_ratio(t)) * math.exp(
            e - t * t / 2
        ):
            return (s + t / 2) ** 2


def poisson(source: RandomStream, mean: float) -> int:
    """By inversion for a small mean, and otherwise by algorithm PD of Ahrens and Dieter (1982)."""
    if mean < _LARGEST_INVERTED_POISSON_MEAN:
        k, mass, u = 0, math.exp(-mean), source.next_uniform() if mean else 0.0
        while u > mass:
            k, u, mass = k + 1, u - mass, mass * mean / (k + 1)
        return k
    s = math.sqrt(mean)
    k = math.floor(mean + s * source.next_normal())
    if k >= math.floor(mean - 1.1484):
        return k
    if k >= 0:
        u = source.next_uniform()
        if 6 * mean**2 * u >= (mean - k) ** 3:
            return k
        wanted, proposed = _poisson_and_normal_mass(k, mean)
        if proposed * (1 - u) <= wanted:
            return k
    while True:
        e, u = exponential(source), 2 * source.next_uniform() - 1
        if (t := 1.8 + math.copysign(e, u)) > -0.6744:
            k = math.floor(mean + s * t)
            wanted, proposed = _poisson_and_normal_mass(k, mean)
            if 0.1069 / mean * abs(u) <= (wanted - proposed) * math.exp(e):
                return k


def _poisson_and_normal_mass(k: int, mean: float) -> tuple[float, float]:
    """P(X = k), and the area from k to k + 1 of the normal curve with that mean and variance."""
    low, high = ((edge - mean) / math.sqrt(2 * mean) for edge in (k, k + 1))
    if k < 1000:
        log_mass = k * math.log(mean) - mean - math.lgamma(k + 1)
    else:  # Stirling's series, since the terms above would cancel.
        log_mass = k * math.log1p((mean - k) / k) - (mean - k) - 1 / (12 * k)
        log_mass -= _LOG_ROOT_2_PI + math.log(k) / 2
    return math.exp(log_mass), (math.erf(high) - math.erf(low)) / 2


def binomial(source: RandomStream, size: float, prob: float) -> int:
    """By inversion for a small mean, and otherwise by Kachitvichyanukul and Schmeiser (1988)."""
    n, p, k = int(size), min(prob, 1 - prob), 0
    if n * p >= _LARGEST_INVERTED_BINOMIAL_MEAN:
        k = _btpe(source, n, p)
    elif n * p > 0:
        mass, u = math.exp(n * math.log1p(-p)), source.next_uniform()
        while u >= mass and k < n:
            k, u, mass = k + 1, u - mass, mass * (n - k) / (k + 1) * p / (1 - p)
    return n - k if prob > 0.5 else k


def _btpe(source: RandomStream, n: int, p: float) -> int:
    """Rejection from under a triangle, two parallelograms and two exponential tails."""
    q, peak = 1 - p, n * p + p
    mode = int(peak)
    half = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    middle = mode + 0.5
    left, right, c = middle - half, middle + half, 0.134 + 20.5 / (15.3 + mode)
    slopes = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = (a * (1 + a / 2) for a in slopes)
    body = half * (1 + 2 * c)
    with_left = body + c / left_rate
    while True:
        u, v = (with_left + c / right_rate) * source.next_uniform(), source.next_uniform()
        if u <= half:
            return int(middle - half * v + u)
        if u <= body:
            x = left + (u - half) / c
            v = v * c + 1 - abs(middle - x) / half
        elif u <= with_left:
            x, v = left + math.log(v) / left_rate, v * (u - body) * left_rate
        else:
            x, v = right - math.log(v) / right_rate, v * (u - with_left) * right_rate
        if 0 <= (k := int(x)) <= n and 0 < v <= 1 and math.log(v) <= _log_bound(k, mode, n, p):
            return k


def _log_bound(k: int, mode: int, n: int, p: float) -> float:
    """log P(X = k) - log P(X = mode)."""
    ways = [math.lgamma(j + 1) + math.lgamma(n - j + 1) for j in (mode, k)]
    exact = ways[0] - ways[1] + (k - mode) * math.log(p / (1 - p))
    variance, gap = n * p * (1 - p), abs(k - mode)
    if not 20 < gap < variance / 2 - 1:
        return exact
    # Far from the mode the paper adds two of Stirling's corrections that should be subtracted.
    # The error is tiny, and R's draws have it too.
    normal = -gap * gap / (2 * variance)
    margin = gap / variance * ((gap * (gap / 3 + 0.625) + 1 / 6) / variance + 0.5)
    return min(max(exact + (1 / (k + 1) + 1 / (n - k + 1)) / 6, normal - margin), normal + margin)
