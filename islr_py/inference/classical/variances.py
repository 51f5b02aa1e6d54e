"""Tests of equal spread: ``var_test``, ``bartlett_test`` and ``levene_test``."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import known_keywords, one_of, positive
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.effect_sizes import sd_ratio, spread_ratio
from islr_py.inference.classical.given import Given, centre_name
from islr_py.inference.classical.means import anova_f
from islr_py.inference.classical.null import Density
from islr_py.inference.classical.result import HypothesisTest, Kind, limits
from islr_py.inference.classical.study import is_constant
from islr_py.results.tables import AnovaTable

_RATIO = Kind("variance_ratio", "variance_ratio", assumes=["normal_tails"])
_BARTLETT = Kind("bartlett", claim="variances", assumes=["normal_tails"])
_LEVENE = Kind("levene", claim="spreads", assumes=["centre"])


@known_keywords
def var_test(
    x: Any,
    y: Any = None,
    ratio: float = 1,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    *,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """The F test of two variances: F = s₁² / s₂² / ratio. It needs normal data at any size.

    ``x`` and ``y`` are two vectors, or "y ~ group" and its data.

    Examples
    --------
    >>> var_test([1, 3, 5, 7], [1, 2, 3, 4]).estimate
    4.0
    """
    study = Given(var_test, locals()).one_or_two()
    if len(study.independent) != 2:
        raise DataError('var_test() compares two samples: var_test(x, y), or ("y ~ group", data).')
    study.require(2)
    study.require_variation(in_each=True)
    a, b = study.samples
    estimate, df = a.var(ddof=1) / b.var(ddof=1), [len(a) - 1, len(b) - 1]
    null = Density("F", estimate / positive("ratio", ratio), study.alternative, "f", df)

    def interval(level: float) -> list[float]:
        return [estimate / null.at(end, (1 - level) / 2) for end in ("isf", "ppf")]

    return HypothesisTest.of(
        "F test to compare two variances",
        _RATIO,
        study,
        null,
        partial(sd_ratio, study.samples),
        parameters={"num df": df[0], "denom df": df[1]},
        estimates={"ratio of variances": estimate},
        null_values={"ratio of variances": float(ratio)},
        conf_int=limits(study, interval, 0, math.inf),
    )


@known_keywords
def bartlett_test(
    x: Any, g: Any = None, *, data: Data | None = None, subset: PerRow = None
) -> HypothesisTest:
    """Bartlett's test that several groups have the same variance. It needs normal data.

    ``x`` and ``g`` are "y ~ group" and its data; values and their groups; or a list of samples.

    Examples
    --------
    >>> round(bartlett_test([[1, 3, 5, 7], [1, 2, 3, 4]]).p_value, 3)
    0.284
    """
    study = Given(bartlett_test, locals()).groups()
    study.require(2)
    study.require_variation(in_each=True)
    statistic, df = max(scipy.stats.bartlett(*study.samples).statistic, 0), len(study.samples) - 1
    return HypothesisTest.of(
        "Bartlett test of homogeneity of variances",
        _BARTLETT,
        study,
        Density("K²", statistic, "greater", "chi2", [df]),
        partial(sd_ratio, study.samples),
        statistic_name="Bartlett's K-squared",
        parameters={"df": df},
    )


class LeveneTest(HypothesisTest):
    """It prints as car's ``leveneTest`` does: as a ``table`` of the analysis of variance."""

    @property
    def table(self) -> pd.DataFrame:
        """The degrees of freedom, F and its p-value."""
        df, error_df = self.parameters.values()
        rows = [[df, self.statistic, self.p_value], [error_df, np.nan, np.nan]]
        frame = pd.DataFrame(rows, ["group", " "], ["Df", "F value", "Pr(>F)"])
        return AnovaTable.of(frame, self.method)

    def __str__(self) -> str:
        return repr(self.table)

    def _tidy(self, conf_int: bool | None) -> pd.DataFrame:
        row = [self.statistic, self.p_value, *self.parameters.values()]
        return pd.DataFrame([row], columns=["statistic", "p.value", "df", "df.residual"])


@known_keywords
def levene_test(
    x: Any,
    g: Any = None,
    center: str | Callable[..., Any] = "median",
    *,
    data: Data | None = None,
    subset: PerRow = None,
) -> LeveneTest:
    """Levene's test of equal spread: the analysis of variance of abs(value − its group's centre).

    ``x`` and ``g`` are "y ~ group" and its data; values and their groups; or a list of samples.
    ``center`` is "median", as in car, or "mean".

    Examples
    --------
    >>> round(levene_test([[1, 3, 5, 7], [1, 2, 3, 4]]).statistic, 1)
    2.4
    """
    center = one_of("center", centre_name(center), ("median", "mean"))
    study = Given(levene_test, locals()).groups()
    study.require(1)
    study.require_variation()
    away = distances(study.samples, center)
    if all(is_constant(d, np.abs(s).max()) for d, s in zip(away, study.samples, strict=True)):
        raise study.constant("in each group all lie equally far from the centre, as any two do")
    df = [len(away) - 1, sum(map(len, away)) - len(away)]
    return LeveneTest.of(
        f"Levene's Test for Homogeneity of Variance (center = {center})",
        _LEVENE,
        study,
        Density("F", anova_f(away), "greater", "f", df),
        partial(spread_ratio, away),
        parameters={"num df": df[0], "denom df": df[1]},
    )


def distances(samples: Sequence[Floats], center: str = "median") -> list[Floats]:
    """How far each value lies from the median, or the mean, of its sample."""
    return [np.abs(sample - getattr(np, center)(sample)) for sample in samples]
