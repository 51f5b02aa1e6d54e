"""Effect sizes. Each function takes the level last, and gives a two-sided interval."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy import special

from islr_py.arrays import Floats
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.tables import Table
from islr_py.results.wording import say

_FAR = 1000


class Effect(NamedTuple):
    """``kind`` names its words, in wording/tests.toml."""

    kind: str
    estimate: float
    low: float
    high: float

    @property
    def name(self) -> str:
        """Such as "Cohen's d"."""
        return str(say(f"tests.effect.{self.kind}.name"))


def effect_table(effects: Mapping[str, Effect], level: float) -> pd.DataFrame:
    """A row for each effect, with its limits."""
    sizes = {name: effect[1:] for name, effect in effects.items()}
    table = pd.DataFrame(sizes, ["estimate", "conf.low", "conf.high"], dtype=float).T
    return Table.of(table, f"Effect size, with a {100 * level:g}% confidence interval", 4)


def _root(f: Callable[[float], float], low: float, high: float) -> float:
    """The zero of a falling function, or the end that is nearest to it."""
    if f(low) <= 0 or f(high) >= 0:
        return low if f(low) <= 0 else high
    return float(scipy.optimize.brentq(f, low, high, xtol=1e-13))


def _noncentrality(below: Callable[[float], float], low: float, high: float, tail: float) -> float:
    """The noncentrality at which the chance of a statistic below that observed is ``tail``."""
    # Far out in a tail, SciPy may give NaN.
    return _root(lambda x: np.nan_to_num(below(x), nan=float(2 * x < low + high)) - tail, low, high)


def _far_out(t: float, df: float, level: float) -> list[float]:
    """Limits for a noncentrality too large for SciPy: Z's margin and the SD's, added in squares."""
    z, tails = t_multiplier(level, math.inf), np.array([1 + level, 1 - level]) / 2
    sds = np.sqrt(special.chdtri(df, tails) / df) if math.isfinite(df) else np.ones(2)
    return sorted(math.copysign(1, t) * (abs(t) + np.hypot(z, t * (sds - 1)) * [-1, 1]))


def cohens_d(kind: str, t: float, df: float, per_t: float, level: float) -> Effect:
    """d = t × ``per_t``, with the limits of the noncentral t's parameter in place of t."""
    if abs(t) > _FAR:
        return Effect(kind, *(x * per_t for x in (t, *_far_out(t, df, level))))
    reach, tail = 9 * math.sqrt(1 + t**2 / (2 * df)), (1 - level) / 2
    low, high = (
        _noncentrality(lambda x: scipy.stats.nct.cdf(t, df, x), t - reach, t + reach, chance)
        for chance in (1 - tail, tail)
    )
    return Effect(kind, t * per_t, low * per_t, high * per_t)


def _departure(statistic: float, df: float, error_df: float, level: float) -> tuple[float, float]:
    """Limits for the noncentrality of χ², or of df × F.

    A statistic below its null mean would shrink the upper limit to 0, and claim that there is no
    effect at all. So that limit is found as if the statistic were at least df.
    """
    if statistic > _FAR**2:
        low, high = _far_out(math.sqrt(statistic - df), error_df, level)
        return low**2, high**2

    def limit(seen: float, chance: float) -> float:
        def below(x: float) -> float:
            if math.isinf(error_df):
                return float(scipy.stats.ncx2.cdf(seen, df, x))
            return float(scipy.stats.ncf.cdf(seen / df, df, error_df, x))

        reach = 12 * math.sqrt(4 * seen + 2 * df + 2 * seen**2 / error_df) + 50
        return _noncentrality(below, max(1e-12, seen - df - reach), seen + reach, chance)

    low = limit(statistic, (1 + level) / 2)
    return low * (low > 1e-12), limit(max(statistic, df), (1 - level) / 2)


def association(kind: str, statistic: float, df: float, n: float, level: float) -> Effect:
    """√(X² / n): Cohen's w, or Cramér's V if n includes the factor min(rows, columns) − 1."""
    low, high = _departure(statistic, df, math.inf, level)
    most = math.inf if kind == "w" else n
    return Effect(
        kind, *(math.sqrt(min(x, most) / n) for x in (statistic, low, max(high, statistic)))
    )


def eta_squared(kind: str, f: float, k: int, error_df: float, n: int, level: float) -> Effect:
    """η² = (k − 1) F / ((k − 1) F + n − k). Its limits are λ / (λ + n), from the noncentral F."""
    if math.isinf(f):
        return Effect(kind, 1.0, math.nan, math.nan)
    estimate = (k - 1) * f / ((k - 1) * f + n - k)
    low, high = (x / (x + n) for x in _departure((k - 1) * f, k - 1, error_df, level))
    return Effect(kind, estimate, low, max(high, estimate))


def rank_biserial(share: float, null_variance: float, sizes: Sequence[int], level: float) -> Effect:
    """r = 2θ − 1, where θ is W or V as a share of its largest value. The interval is a score one.

    The variance of θ shrinks from its null value as θ nears 0 or 1: for two samples as in method 5
    of Newcombe (2006), and for one as a proportion's does.
    """
    z, others = t_multiplier(level, math.inf), (sum(sizes) / 2 - 1) * (len(sizes) - 1)

    def shape(x: float) -> float:
        return x * (1 - x) * (1 + others * ((1 - x) / (2 - x) + x / (1 + x)))

    def lower(seen: float) -> float:
        scale = z * math.sqrt(null_variance / shape(0.5))
        return _root(lambda x: seen - x - scale * math.sqrt(shape(x)), 0, max(seen - 1e-14, 0))

    kind = "rank_sum" if len(sizes) == 2 else "signed_rank"
    return Effect(kind, 2 * share - 1, 2 * lower(share) - 1, 1 - 2 * lower(1 - share))


def largest_gap(kind: str, gap: float, n: float, level: float) -> Effect:
    """Kolmogorov's distance ± the half-width of his confidence band. It errs on the wide side."""
    margin = float(special.kolmogi(1 - level)) / math.sqrt(n)
    return Effect(kind, gap, max(gap - margin, 0), min(gap + margin, 1))


def correlation(kind: str, r: float, n: int, level: float) -> Effect:
    """tanh(atanh r ± z SE). For ρ the SE is Bonett and Wright's, and for τ, Fieller's."""
    variance, lost = {"pearson": (1, 3), "spearman": (1 + r**2 / 2, 3), "kendall": (0.437, 4)}[kind]
    if n <= lost or abs(r) > 1 - 1e-15:
        return Effect(kind, r, *[r if kind == "pearson" and n > lost else math.nan] * 2)
    margin = t_multiplier(level, math.inf) * math.sqrt(variance / (n - lost))
    return Effect(kind, r, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin))


def clopper_pearson(x: float, n: float, level: float) -> tuple[float, float]:
    """The exact limits of a proportion, which are quantiles of beta distributions."""
    low = special.betaincinv(x, n - x + 1, (1 - level) / 2) if x else 0
    return float(low), float(special.betaincinv(x + 1, n - x, (1 + level) / 2) if x < n else 1)


def wilson(x: float, n: float, shift: float, level: float) -> tuple[float, float]:
    """Wilson's score limits of a proportion, with x moved outwards by a continuity correction."""
    z = float(special.ndtri((1 + level) / 2))

    def lower(k: float) -> float:
        return (
            (k + z**2 / 2 - z * math.sqrt(k * (n - k) / n + z**2 / 4)) / (n + z**2) if k > 0 else 0
        )

    return float(lower(x - shift)), 1.0 - lower(n - x - shift)


def cohens_h(
    estimate: float, null: float, limits: Callable[[float], tuple[float, float]], level: float
) -> Effect:
    """h = 2 asin √p − 2 asin √p₀, at the estimate and at the proportion's own limits."""
    return Effect("h", *(_angle(p) - _angle(null) for p in (estimate, *limits(level))))


def cohens_h_of_two(x: Floats, n: Floats, level: float) -> Effect:
    """h = 2 asin √p₁ − 2 asin √p₂. Each sample's Wilson limits are joined as Newcombe does."""
    angles = [
        [_angle(p) for p in (k / m, *wilson(k, m, 0, level))] for k, m in zip(x, n, strict=True)
    ]
    (a, a_low, a_high), (b, b_low, b_high) = angles
    down, up = math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)
    return Effect("h", a - b, a - b - down, a - b + up)


def _angle(p: float) -> float:
    return 2 * math.asin(math.sqrt(p))


def discordant_odds(b: float, c: float, level: float) -> Effect:
    """b / c, with exact limits from the binomial distribution of b given b + c."""
    shares = b / (b + c), *clopper_pearson(b, b + c, level)
    return Effect("discordant", *(p / (1 - p) if p < 1 else math.inf for p in shares))


def sd_ratio(samples: Sequence[Floats], level: float) -> Effect:
    """s₁ / s₂, or with more groups the largest ratio of SDs, from the F distribution."""
    sds, df = np.array([(sample.std(ddof=1), len(sample) - 1) for sample in samples]).T
    tail = (1 - level) / (len(sds) * (len(sds) - 1))
    return _ratios("sd", sds, np.sqrt(special.fdtri(df, df[:, None], 1 - tail)))


def spread_ratio(distances: Sequence[Floats], level: float) -> Effect:
    """The same for mean distances from the centre, by the delta method on their logs."""
    means, sds, n = np.array([(d.mean(), d.std(), len(d)) for d in distances]).T
    if not means.all() or n.min() < 3:
        return Effect("spread", math.nan, math.nan, math.nan)
    tail, v = (1 - level) / (len(n) * (len(n) - 1)), (sds / means) ** 2 / (n - 1)
    t = special.stdtrit(np.minimum.outer(n, n) - 1, 1 - tail)
    return _ratios("spread", means, np.exp(t * np.sqrt(np.add.outer(v, v))))


def _ratios(kind: str, spreads: Floats, factors: Floats) -> Effect:
    """``factors[i, j]`` takes spread i over spread j to its upper limit, for all pairs at once."""
    ratios = np.divide.outer(spreads, spreads)
    low, high, is_pair = ratios / factors.T, ratios * factors, ~np.eye(len(spreads), dtype=bool)
    if len(spreads) == 2:
        return Effect(kind, ratios[0, 1], low[0, 1], high[0, 1])
    return Effect(f"largest_{kind}", ratios.max(), max(1, low[is_pair].max()), high[is_pair].max())
