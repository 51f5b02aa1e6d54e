"""Tests of means: ``t_test`` and ``oneway_test``."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from islr_py.arguments import known_keywords, number
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.effect_sizes import cohens_d, eta_squared
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.null import Density
from islr_py.inference.classical.result import HypothesisTest, Kind, limits
from islr_py.inference.classical.study import Study, is_constant
from islr_py.numerics.distributions import t_multiplier

_ONE = Kind("t_one", "mean", assumes=["normality"])
_PAIRED = Kind("t_paired", "mean_difference", assumes=["normality"])
_WELCH = Kind("t_welch", "difference", assumes=["normality", "pairing"])
_POOLED = Kind("t_pooled", "difference", assumes=["normality", "equal_variance", "pairing"])
_ANOVA = Kind("anova", claim="means", assumes=["normality", "equal_variance"])
_WELCH_ANOVA = Kind("welch_anova", claim="means", assumes=["normality"])


@known_keywords
def t_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """The t test of a mean, or of a difference in means: t = (estimate − mu) / SE.

    Parameters
    ----------
    x, y : vectors, or a formula and its data
        The formula is "y ~ group", "y ~ 1" or "Pair(a, b) ~ 1". Missing values are left out.
    alternative : {"two.sided", "less", "greater"}
        "greater" means that x, or the first group, has the larger mean.
    var_equal : bool
        Pool the two variances. The default is Welch's test, as in R.

    Examples
    --------
    >>> from islr_py import load_data
    >>> round(t_test("Sales ~ US", load_data("Carseats")).p_value, 6)
    0.000258
    """
    study = Given(t_test, locals()).one_or_two(paired)
    study.require(1 if var_equal and len(study.independent) == 2 else 2)
    return t_test_of(study, number("mu", mu), pooled(study.samples) if var_equal else None)


def t_test_of(study: Study, mu: float, pool: tuple[float, float] | None) -> HypothesisTest:
    """``pool`` is a variance that two samples share, and its degrees of freedom."""
    if study.is_paired and is_constant(study.values, np.abs(study.samples).max()):
        raise study.constant("every pair has the same difference")
    if not (pool and pool[0]):
        study.require_variation()
    n, means, variances = moments(study.independent)
    if len(n) == 1:
        kind, method = (_PAIRED, "Paired") if study.is_paired else (_ONE, "One Sample")
        target = "mean difference" if study.is_paired else "mean"
        names = [target if study.is_paired else "mean of x"]
    else:
        kind, method = (_POOLED, "Two Sample") if pool else (_WELCH, "Welch Two Sample")
        target, names = "difference in means", ["mean of x", "mean of y"]
        if study.group:
            target += " between group {} and group {}".format(*study.labels)
            names = [f"mean in group {label}" for label in study.labels]
    if pool and len(n) == 2:
        variances, df = np.full(2, pool[0]), pool[1]
    else:
        shares = variances / n / (variances / n).sum()
        df = float(n[0] - 1 if len(n) == 1 else 1 / (shares**2 / (n - 1)).sum())
    estimate, se = float(means[0] - means[1:].sum()), math.sqrt((variances / n).sum())
    t = (estimate - mu) / se

    def interval(level: float) -> list[float]:
        return [estimate + sign * t_multiplier(level, df) * se for sign in (-1, 1)]

    return HypothesisTest.of(
        f"{method} t-test",
        kind,
        study,
        Density("t", t, study.alternative, "t", [df]),
        partial(cohens_d, kind.statistic, t, df, se / math.sqrt(variances.mean())),
        parameters={"df": df},
        estimates=dict(zip(names, means, strict=True)),
        null_values={target: mu},
        conf_int=limits(study, interval, -math.inf, math.inf),
        stderr=se,
    )


@known_keywords
def oneway_test(
    x: Any,
    g: Any = None,
    *,
    var_equal: bool = False,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """Test whether several groups have the same mean, by Welch's F or by the analysis of variance.

    Parameters
    ----------
    x, g : "y ~ group" and its data; values and their groups; or a list or dict of samples
    var_equal : bool
        Pool the variances: F = (between SS / (k − 1)) / (within SS / (n − k)).

    Examples
    --------
    >>> from islr_py import load_data
    >>> round(oneway_test("Sales ~ ShelveLoc", load_data("Carseats")).statistic, 1)
    84.1
    """
    study = Given(oneway_test, locals()).groups()
    study = replace(study, name=study.name.replace(f" by {study.group}", f" and {study.group}"))
    study.require(1 if var_equal else 2)
    study.require_variation(in_each=not var_equal)
    k, n = len(study.samples), sum(map(len, study.samples))
    f, df = (anova_f(study.samples), float(n - k)) if var_equal else _welch_f(study.samples)
    kind = _ANOVA if var_equal else _WELCH_ANOVA
    return HypothesisTest.of(
        f"One-way analysis of means{' (not assuming equal variances)' * (not var_equal)}",
        kind,
        study,
        Density("F", f, "greater", "f", [k - 1, df]),
        partial(eta_squared, kind.statistic, f, k, df, n),
        parameters={"num df": k - 1, "denom df": df},
    )


def moments(samples: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
    """Each sample's size, mean and variance. A single value has a variance of 0."""
    n, means, variances = np.array([(len(s), s.mean(), s.var()) for s in samples]).T
    return n, means, variances * n / np.maximum(n - 1, 1)


def sums_of_squares(samples: Sequence[Floats]) -> tuple[float, float]:
    """Between the groups, and within them."""
    n, means, variances = moments(samples)
    return float(n @ (means - n @ means / n.sum()) ** 2), float((n - 1) @ variances)


def pooled(samples: Sequence[Floats]) -> tuple[float, float]:
    """The pooled variance and its degrees of freedom."""
    if (df := sum(map(len, samples)) - len(samples)) == 0:
        raise DataError("Each group has only one value, so there is no variance to estimate.")
    return sums_of_squares(samples)[1] / df, float(df)


def anova_f(samples: Sequence[Floats]) -> float:
    """The mean square between the groups over that within them."""
    between, within = sums_of_squares(samples)
    return between / (len(samples) - 1) / pooled(samples)[0] if within else math.inf


def _welch_f(samples: Sequence[Floats]) -> tuple[float, float]:
    """Welch's (1951) F and its denominator's df, 1 / (3 h). Each mean has the weight w = n / s².

    F = Σ w (x̄ − m)² / ((k − 1) (1 + 2 (k − 2) h)), where m is the weighted mean of the means and
    h = Σ (1 − w / Σ w)² / (n − 1) / (k² − 1).
    """
    n, means, variances = moments(samples)
    k, weights = len(n), n / variances
    shares = weights / weights.sum()
    h = float(((1 - shares) ** 2 / (n - 1)).sum()) / (k**2 - 1)
    between = float(weights @ (means - shares @ means) ** 2) / (k - 1)
    return between / (1 + 2 * (k - 2) * h), 1 / (3 * h)
