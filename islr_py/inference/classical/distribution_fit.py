"""Tests of a whole distribution: ``ks_test`` and ``shapiro_test``."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import special

from islr_py.arguments import known_keywords, one_of, whole_number, within_memory
from islr_py.arrays import Floats, Ints
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.data_charts import quantiles
from islr_py.inference.classical.effect_sizes import largest_gap
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.null import (
    Chances,
    Density,
    Masses,
    Null,
    equally_likely,
    from_tail,
)
from islr_py.inference.classical.result import HypothesisTest, Kind
from islr_py.inference.classical.study import Study
from islr_py.numerics import probabilities
from islr_py.numerics.fixed_margins import random_tables
from islr_py.numerics.random import stream
from islr_py.numerics.rank_distributions import directed, smirnov_upper
from islr_py.results.code import Code

MOST_FOR_SHAPIRO = 5000
_MOST_EXACT_STEPS = 1e8
_MOST_DRAWN_EXACTLY = 250_000
_SYMBOLS = {"two.sided": "D", "greater": "D^+", "less": "D^-"}
_ONE = Kind("ks_one", claim="given_distribution", assumes=["ties", "fixed_parameters"])
_TWO = Kind("ks_two", claim="distributions", assumes=["ties"])
_SHAPIRO = Kind("shapiro", claim="not_normal", assumes=["ties"], picture=quantiles)


@within_memory
def ks_test(
    x: Any,
    y: Any = None,
    *parameters: float,
    alternative: str = "two.sided",
    exact: bool | None = None,
    simulate_p_value: bool = False,
    B: int = 2000,
    seed: int | None = None,
    data: Data | None = None,
    subset: PerRow = None,
    **named: float,
) -> HypothesisTest:
    """The Kolmogorov-Smirnov test: D is the largest gap between two distribution functions.

    Parameters
    ----------
    x, y : two vectors; "y ~ group" and its data; or a vector and a distribution function
        The function may be named, as in ``ks_test(x, "pnorm", mean=5, sd=2)``. Its parameters
        follow it, and must not come from the same data.
    alternative : {"two.sided", "less", "greater"}
        "greater" means that the function of x lies above: that x tends to be smaller.
    exact : bool, optional
        By default it is exact for under 100 values without ties, and for two samples whose sizes
        multiply to under 10,000. Otherwise ``simulate_p_value`` can use ``B`` random splits.

    Examples
    --------
    >>> round(ks_test([1, 2, 3, 4], [3.5, 5, 6, 7]).p_value, 4)
    0.2286
    """
    arguments = dict(locals())
    is_function = callable(y) or (isinstance(y, str) and not (isinstance(x, str) and data is None))
    study = Given(ks_test, arguments | {"y": None if is_function else y}).one_or_two()
    study.require(1)
    if len(study.independent) != 2 - is_function or study.is_paired:
        raise DataError('ks_test() compares a sample with another, or with a function: "pnorm".')
    if is_function:
        written = [study.call.leading[0], y if isinstance(y, str) else Code("y"), *parameters]
        keywords = {
            **study.call.keywords,
            **named,
            **({} if data is None else {"data": Code("data")}),
        }
        study = replace(study, call=replace(study.call, leading=written, keywords=keywords))
        return _one_sample(study, _chances_below(study, y, parameters, named), exact)
    if parameters or named:
        extra = f"{next(iter(named))}=" if named else "a third argument without a name"
        raise DataError(f"ks_test() of two samples does not take {extra}.")
    return _two_samples(study, exact, whole_number("B", B) * simulate_p_value, seed)


def _chances_below(study: Study, cdf: Any, parameters: Any, named: Any) -> Floats:
    if isinstance(cdf, str):
        name = one_of("y", cdf, ("pnorm", "pt", "pchisq", "pf", "pexp", "punif"))
        cdf = getattr(probabilities, name)
    below = np.asarray(cdf(np.sort(study.values), *parameters, **named), dtype=np.float64)
    is_cdf = (
        below.shape == study.values.shape and (np.diff(below, prepend=0, append=1) > -1e-12).all()
    )
    if not is_cdf:
        raise DataError(
            "y must be a distribution function, such as pnorm, which rises from 0 to 1."
        )
    return below


def _gap(below: Floats, alternative: str) -> float:
    """The largest gap from the steps of the sorted sample to these values of a function."""
    side = alternative.replace(".", "-")
    return float(scipy.stats.kstest(below, "uniform", alternative=side, method="asymp").statistic)


class _Kolmogorov(Density):
    @property
    def p_value(self) -> float:
        """Below 1, R keeps one term of the series. That moves p by at most 0.00004."""
        if not 0 < (x := self.observed / self.scale) < 1:
            return super().p_value
        return 1 - math.sqrt(2 * math.pi) / x * math.exp(-((math.pi / x) ** 2) / 8)


def _limiting(gap: float, n: float, side: str) -> Density:
    """Kolmogorov's limit, or for one side Smirnov's: P(D ≥ d) = exp(−2nd²)."""
    if side == "two.sided":
        return _Kolmogorov("D", gap, "greater", "kstwobign", scale=1 / math.sqrt(n))
    return Density(_SYMBOLS[side], gap, "greater", "rayleigh", scale=0.5 / math.sqrt(n))


def _alternative(side: str, other: str) -> str:
    place = "above" if side == "greater" else "below"
    return "two-sided" if side == "two.sided" else f"the CDF of x lies {place} {other}"


def _one_sample(study: Study, below: Floats, exact: bool | None) -> HypothesisTest:
    n, side = len(below), study.alternative
    has_ties, gap = len(np.unique(study.values)) < n, _gap(below, side)
    exact = n < 100 and not has_ties if exact is None else exact
    family = "kstwo" if side == "two.sided" else "ksone"
    return HypothesisTest.of(
        f"{'Exact' if exact else 'Asymptotic'} one-sample Kolmogorov-Smirnov test",
        _ONE,
        study,
        Density(_SYMBOLS[side], gap, "greater", family, [n]) if exact else _limiting(gap, n, side),
        partial(largest_gap, "gap", _gap(below, "two.sided"), n),
        alternative=_alternative(side, "the null hypothesis"),
        notes=["The data have ties, which a continuous distribution would not give."] * has_ties,
    )


def _two_samples(study: Study, exact: bool | None, draws: int, seed: int | None) -> HypothesisTest:
    (x, y), side = study.samples, study.alternative
    m, n = len(x), len(y)
    values, runs = np.unique(np.append(x, y), return_counts=True)

    def gap_of(in_x: Ints, side: str = side) -> float:
        return float(directed(in_x.cumsum() / m - (runs - in_x).cumsum() / n, side).max()) + 0.0

    in_x = np.bincount(np.searchsorted(values, x), minlength=len(values))
    gap, size, fields = gap_of(in_x), m * n / (m + n), dict[str, Any]()
    null: Null = _limiting(gap, size, side)
    if m * n < 10_000 if exact is None else exact:
        if min(m, n) * (m + n) > _MOST_EXACT_STEPS:
            raise DataError("There are too many values for an exact p-value. Pass exact=False.")
        upper: Callable[[Floats], Floats]
        upper = partial(smirnov_upper, m=m, n=n, ends=runs.cumsum(), alternative=side)
        step = max(1 / math.lcm(m, n), 0.04 / math.sqrt(size))
        step = round(step * math.lcm(m, n)) / math.lcm(m, n)
        grid = np.arange(gap % step, min(1, 2.5 / math.sqrt(size)) + step, step)
        method, fields = "Exact", {"p_value": float(upper(np.array([gap]))[0])}
        if m * n <= _MOST_DRAWN_EXACTLY:
            null = Masses(null.symbol, gap, "greater", partial(from_tail, upper, grid))
    elif draws:
        turn = -1 if side == "less" else 1  # R then deals to y first.
        tables = random_tables(runs, np.array([m, n])[::turn], draws, stream(seed))
        gaps = np.array([gap_of(table[:, ::turn][:, 0]) for table in tables])
        method, null = "Monte-Carlo", Masses.of_draws(null.symbol, gap, "greater", gaps)
    else:
        note = "The data have ties, so the p-value is approximate, and tends to be too large."
        method, fields = "Asymptotic", {"notes": [note] * (len(values) < m + n)}
    return HypothesisTest.of(
        f"{method} two-sample Kolmogorov-Smirnov test",
        _TWO,
        study,
        null,
        partial(largest_gap, "gap", gap_of(in_x, "two.sided"), size),
        alternative=_alternative(side, "that of y"),
        **fields,
    )


@known_keywords
def shapiro_test(
    x: Any, y: Any = None, *, data: Data | None = None, subset: PerRow = None
) -> HypothesisTest:
    """The Shapiro-Wilk test of normality, for 3 to 5,000 values: a vector, or "y ~ 1" and data.

    Examples
    --------
    >>> round(shapiro_test([1, 2, 3, 4, 20]).p_value, 4)
    0.0071
    """
    study = Given(shapiro_test, locals()).one_or_two()
    if len(study.independent) > 1:
        raise DataError("shapiro_test() takes one sample. Test each group, or a fit's residuals.")
    study.require(3)
    values = np.sort(study.values)
    replace(study, samples=[values]).require_variation()
    if (n := len(values)) > MOST_FOR_SHAPIRO:
        raise DataError(
            f"shapiro_test() takes at most {MOST_FOR_SHAPIRO:,} values, and there are {n:,}. With "
            "so many, judge normality from qqnorm()."
        )
    w, p_value = shapiro(values)
    below = special.ndtr((values - values.mean()) / values.std(ddof=1))
    called = "distribution in 1,000 normal samples"
    return HypothesisTest.of(
        "Shapiro-Wilk normality test",
        _SHAPIRO,
        study,
        Masses("W", w, "less", partial(_simulated_w, n), called=called),
        partial(largest_gap, "normal_gap", _gap(below, "two.sided"), n),
        p_value=p_value,
    )


def shapiro(values: Floats) -> tuple[float, float]:
    """W and its p-value, in whatever units the values are."""
    w, p_value = scipy.stats.shapiro((values - values.mean()) / values.std())
    return float(w), float(p_value)


def _simulated_w(n: int) -> Chances:
    """For the picture only, so from a generator of its own."""
    generator = np.random.default_rng(1)
    return equally_likely(np.array([shapiro(generator.normal(size=n))[0] for _ in range(1000)]))
