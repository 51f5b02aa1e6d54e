"""Tests on ranks: ``wilcox_test`` and ``kruskal_test``."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import special

from islr_py.arguments import known_keywords, number, positive, whole_number
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.effect_sizes import Effect, eta_squared, rank_biserial
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.means import anova_f
from islr_py.inference.classical.null import Density, Masses, Null, from_zero
from islr_py.inference.classical.result import HypothesisTest, Kind
from islr_py.inference.classical.study import Study, is_constant
from islr_py.numerics import rank_distributions
from islr_py.numerics.roots import uniroot
from islr_py.numerics.rounding import signif

_EXACT_BELOW = 50
_MOST_EXACT_STEPS = 3e7
_SIGNED = Kind("signed_rank", "pseudomedian", "centre", ["symmetry"])
_RANK_SUM = Kind("rank_sum", "shift", "larger", ["equal_spread", "pairing"])
_KRUSKAL = Kind("kruskal", claim="ranks", assumes=["equal_spread", "group_sizes"])
TIES = "The data have {}, so the p-value is approximate. Pass exact=False to accept that."


def ranked(samples: Sequence[Floats]) -> list[Floats]:
    """Each sample's ranks among all the values. Ties share their mean rank."""
    return np.split(
        scipy.stats.rankdata(np.concatenate(samples)), np.cumsum([len(s) for s in samples])[:-1]
    )


@dataclass(frozen=True)
class RankSum:
    """Wilcoxon's W for two samples or V for one, with its null mean and SD given the ties."""

    statistic: float
    mean: float
    sd: float
    sizes: Sequence[int]
    has_ties: bool

    @classmethod
    def of(cls, samples: Sequence[Floats], mu: float, digits: int | None = None) -> "RankSum":
        """With mu taken from the first sample. One sample loses the values that equal mu."""
        x = samples[0] - mu
        parts = [x, samples[1]] if samples[1:] else [np.abs(x[x != 0])]
        own = ranked([signif(part, digits) for part in parts] if digits else parts)
        ranks, sizes = np.concatenate(own), [len(part) for part in parts]
        if samples[1:]:
            m, n = sizes
            found = own[0].sum() - m * (m + 1) / 2, m * n / 2, m * n * ranks.var() / (m + n - 1)
        else:
            found = ranks[x[x != 0] > 0].sum(), ranks.sum() / 2, ranks @ ranks / 4
        has_ties = len(np.unique(ranks)) < len(ranks)
        return cls(float(found[0]), float(found[1]), math.sqrt(found[2]), sizes, has_ties)

    def z(self, alternative: str, correct: bool) -> float:
        """The standardised statistic. The continuity correction moves it by ½."""
        gap = self.statistic - self.mean
        shift = {"greater": 0.5, "less": -0.5}.get(alternative, math.copysign(0.5 * bool(gap), gap))
        return (gap - shift * correct) / self.sd if self.sd else 0.0

    def effect(self, level: float) -> Effect:
        """The rank-biserial correlation."""
        most = 2 * self.mean
        return rank_biserial(self.statistic / most, (self.sd / most) ** 2, self.sizes, level)


@known_keywords
def wilcox_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    *,
    tol_root: float = 1e-4,
    digits_rank: int | None = None,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """Wilcoxon's rank sum (Mann-Whitney) test of two samples, or his signed rank test of one.

    Parameters
    ----------
    x, y : vectors, or a formula and its data, as for ``t_test``
    exact : bool, optional
        By default the p-value is exact if each sample has under 50 values and there are no ties.
    correct : bool
        Use a continuity correction in the normal approximation.
    conf_int : bool
        Add the Hodges-Lehmann estimate and its interval. With ties they are found to ``tol_root``.
    digits_rank : int, optional
        Round to so many significant digits before ranking, so that rounding error breaks no tie.

    Examples
    --------
    >>> round(wilcox_test([1.1, 2.2, 3.3, 4.4], [3.5, 5.5, 6.6, 7.7]).p_value, 4)
    0.0571
    """
    study, mu = Given(wilcox_test, locals()).one_or_two(paired), number("mu", mu)
    study.require(1)
    digits = None if digits_rank in (None, math.inf) else whole_number("digits_rank", digits_rank)
    samples, side = study.independent, study.alternative
    found, is_two = RankSum.of(samples, mu, digits), len(samples) == 2
    if not found.sd:
        raise study.constant("all the values are tied" if is_two else f"all equal mu, {mu:g}")
    obstacles = ["ties"] * found.has_ties
    obstacles += ["differences of zero"] * (found.sizes[0] < len(samples[0]))
    exact = max(map(len, samples)) < _EXACT_BELOW if exact is None else exact
    notes = [TIES.format(" and ".join(obstacles))] if exact and obstacles else []
    symbol, method = ("W", "Wilcoxon rank sum") if is_two else ("V", "Wilcoxon signed rank")
    null: Null = Density("z", found.z(side, correct), side, "norm")
    chances = _exact_chances(found.sizes) if exact and not obstacles else None
    if chances is not None:
        null = Masses(symbol, found.statistic, side, partial(from_zero, chances), centre=found.mean)
    suffix = " with continuity correction" * correct
    fields: dict[str, Any] = {}
    if conf_int:
        # Taking mu away and putting it back rounds as R does, which decides some ties.
        samples = samples if is_two else [samples[0][samples[0] != mu] - mu + mu]
        if chances is None:
            tolerance = positive("tol_root", tol_root)
            estimate, *ends, level = _normal_interval(study, samples, correct, digits, tolerance)
        else:
            estimate, *ends, level = _exact_interval(study, samples, chances)
        if level != study.level:
            notes.append(f"With so few values the interval's level is only {100 * level:.3g}%.")
        name = (
            "difference in location"
            if is_two
            else "midrange"
            if math.isnan(ends[0])
            else "(pseudo)median"
        )
        interval = (
            -math.inf if side == "less" else ends[0],
            math.inf if side == "greater" else ends[1],
        )
        fields = {"estimates": {name: estimate}, "conf_int": interval, "conf_level": level}
    return HypothesisTest.of(
        f"{method} test{suffix}" if chances is None else f"{method} exact test",
        _RANK_SUM if is_two else _SIGNED,
        study,
        null,
        found.effect,
        statistic_name=symbol,
        statistic=found.statistic,
        null_values={"location shift" if study.samples[1:] else "location": mu},
        notes=notes,
        **fields,
    )


def _exact_chances(sizes: Sequence[int]) -> Floats:
    if (math.prod(sizes) * min(sizes) if sizes[1:] else sizes[0] ** 3 / 60) > _MOST_EXACT_STEPS:
        raise DataError("There are too many values for an exact p-value. Pass exact=False.")
    exact = rank_distributions.rank_sum if sizes[1:] else rank_distributions.signed_rank
    return exact(*sizes)


def _exact_interval(study: Study, samples: Sequence[Floats], chances: Floats) -> list[float]:
    """Bauer's (1972): the median, and two more, of all differences or of all pairs' averages."""
    x, tails, alpha = samples[0], 1 + (study.alternative == "two.sided"), 1 - study.level
    if samples[1:]:
        shifts = np.sort(np.subtract.outer(x, samples[1]), axis=None)
    else:
        shifts = np.sort(np.add.outer(x, x)[np.triu_indices(len(x))]) / 2
    below = chances.cumsum()
    k = max(int(np.searchsorted(below, alpha / tails - 1e-14)), 1)
    missed = float(tails * below[k - 1])
    level = 1 - (missed if samples[1:] else float(f"{missed:.2g}"))
    found = np.median(shifts), shifts[k - 1], shifts[-k]
    return [*map(float, found), level if missed - alpha > alpha / 2 else study.level]


def _normal_interval(
    study: Study, samples: Sequence[Floats], correct: bool, digits: int | None, tolerance: float
) -> list[float]:
    """The shifts at which z is 0 and at its critical values, and the level that was reached."""
    x, y, side = samples[0], samples[1] if samples[1:] else np.zeros(1), study.alternative
    least, most = float(x.min() - y.max()), float(x.max() - y.min())
    if least == most:
        return [least, math.nan, math.nan, 0.0]
    # R's tolerance would swamp values in very small units.
    tolerance = min(tolerance, (most - least) / 1000)

    def z(shift: float, corrected: bool = correct) -> float:
        return RankSum.of(samples, shift, digits).z(side, corrected)

    def where(target: float, corrected: bool = correct) -> float:
        if z(least, corrected) <= target or z(most, corrected) >= target:
            return least if z(least, corrected) <= target else most
        return uniroot(lambda shift: z(shift, corrected) - target, least, most, tolerance)

    alpha, tails = 1 - study.level, 1 + (side == "two.sided")
    reach = min(
        math.inf if side == "less" else z(least), math.inf if side == "greater" else -z(most)
    )
    needed = 1 if side == "greater" else 2
    # One sample may be too small for z to get so far. R then doubles alpha until it does.
    while not samples[1:] and alpha < 1 and -special.ndtri(alpha / needed) > reach:
        alpha *= 2
    level = study.level if alpha == 1 - study.level else max(1 - alpha, 0.0)
    if alpha >= 1:
        return [where(0, False), *[float(np.median(x))] * 2, level]
    critical = -float(special.ndtri(alpha / tails))
    return [where(0, False), where(critical), where(-critical), level]


@known_keywords
def kruskal_test(
    x: Any, g: Any = None, *, data: Data | None = None, subset: PerRow = None
) -> HypothesisTest:
    """The Kruskal-Wallis test: H = (n − 1) × the share of the ranks' variance between groups.

    ``x`` and ``g`` are "y ~ group" and its data; values and their groups; or a list of samples.

    Examples
    --------
    >>> round(kruskal_test([[1, 2, 3], [4, 5, 6], [7, 8, 9]]).statistic, 1)
    7.2
    """
    study = Given(kruskal_test, locals()).groups()
    study.require(1)
    ranks = ranked(study.samples)
    k, n = len(ranks), sum(map(len, ranks))
    if is_constant(np.concatenate(ranks)):
        raise study.constant("all the values are tied")
    return HypothesisTest.of(
        "Kruskal-Wallis rank sum test",
        _KRUSKAL,
        study,
        Density("H", scipy.stats.kruskal(*study.samples).statistic, "greater", "chi2", [k - 1]),
        partial(eta_squared, "kruskal", anova_f(ranks), k, n - k, n),
        statistic_name="Kruskal-Wallis chi-squared",
        parameters={"df": k - 1},
    )
