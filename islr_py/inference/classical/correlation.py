"""``cor_test``: Pearson's, Spearman's and Kendall's tests of correlation."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import special

from islr_py.arguments import known_keywords, matched
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.data_charts import scatter
from islr_py.inference.classical.effect_sizes import correlation
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.null import Density, Masses, Null, from_tail, from_zero
from islr_py.inference.classical.ranks import TIES
from islr_py.inference.classical.result import HypothesisTest, Kind, limits
from islr_py.inference.classical.study import Study
from islr_py.numerics import rank_distributions

_MOST_ENUMERATED = 9
_MOST_IN_SERIES = 1290
_MOST_FOR_KENDALL = 400
_PEARSON = Kind(
    "pearson", "correlation", assumes=["linearity", "influence", "extreme_values"], picture=scatter
)
_SPEARMAN = Kind("spearman", claim="monotone", assumes=["monotonicity"], picture=scatter)
_KENDALL = Kind("kendall", claim="monotone", assumes=["monotonicity"], picture=scatter)
# S is small when the correlation is high.
_SIDE_OF_S = {"two.sided": "two.sided", "less": "greater", "greater": "less"}


@known_keywords
def cor_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    method: str = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """Test whether two variables are correlated. For Pearson's r, t = r √(n − 2) / √(1 − r²).

    Parameters
    ----------
    x, y : two vectors, or "~ a + b" and its data
    method : {"pearson", "spearman", "kendall"}
    exact : bool, optional
        Without ties, Kendall's test is exact below 50 pairs. Spearman's is exact below 10, and
        nearly so up to 1,290. ``continuity`` corrects the approximations that are used otherwise.

    Examples
    --------
    >>> from islr_py import load_data
    >>> round(cor_test("~ mpg + weight", load_data("Auto")).estimate, 4)
    -0.8322
    """
    given = Given(cor_test, locals())
    if len(columns := given.columns()) != 2:
        raise given.wrong_formula("~ a + b") if given.is_formula else DataError("Give x and y.")
    study, method = (
        given.pairs(columns),
        matched("method", method, ("pearson", "kendall", "spearman")),
    )
    study.require(3 if method == "pearson" else 2)
    study.require_variation(in_each=True)
    if method == "pearson":
        return _pearson(study)
    n = len(study.values)
    has_ties = any(len(np.unique(sample)) < n for sample in study.samples)
    exact = method == "spearman" or n < 50 if exact is None else exact
    test = _spearman if method == "spearman" else _kendall
    return test(
        study, exact and not has_ties, continuity, [TIES.format("ties")] * (exact and has_ties)
    )


def _t_of(r: float, n: int, side: str) -> Density:
    t = r * math.sqrt((n - 2) / (1 - r**2)) if abs(r) < 1 else math.copysign(math.inf, r)
    return Density("t", t, side, "t", [n - 2])


def _pearson(study: Study) -> HypothesisTest:
    r, n = float(np.corrcoef(study.samples[0], study.samples[1])[0, 1]), len(study.values)
    effect = partial(correlation, "pearson", r, n)
    return HypothesisTest.of(
        "Pearson's product-moment correlation",
        _PEARSON,
        study,
        _t_of(r, n, study.alternative),
        effect,
        parameters={"df": n - 2},
        estimates={"cor": r},
        null_values={"correlation": 0.0},
        conf_int=limits(study, lambda level: effect(level)[2:], -1, 1) if n > 3 else None,
    )


def _spearman(study: Study, exact: bool, continuity: bool, notes: list[str]) -> HypothesisTest:
    n, side = len(study.values), _SIDE_OF_S[study.alternative]
    rho = float(scipy.stats.spearmanr(*study.samples).statistic)
    mean = (n**3 - n) / 6
    s, fields = round(mean * (1 - rho), 7), dict[str, Any]()
    null: Null
    if exact and n <= _MOST_ENUMERATED:
        chances = rank_distributions.squared_rank_differences(n)
        null = Masses("S", round(s), side, partial(from_zero, chances), centre=mean)
    elif exact and n <= _MOST_IN_SERIES:
        upper = partial(rank_distributions.spearman_upper, n=n)
        # S is even, and its distribution is symmetric.
        above, below = upper(np.array([round(s), 2 * mean - round(s)])).tolist()
        p = {"less": below, "greater": above}.get(side, min(1.0, 2 * min(above, below)))
        step = 2 * math.ceil(mean / 20_000)
        grid = np.arange(round(s) % step, 2 * mean + 1, step, dtype=np.float64)
        called, fields = "distribution of S", {"p_value": p}
        null = Masses("S", s, side, partial(from_tail, upper, grid), centre=mean, called=called)
        if p == 0:
            notes = [
                "The p-value is very small, but the series that gives it is not exact so far out."
            ]
    elif n < 3:
        raise DataError("The approximation needs at least 3 complete pairs. Leave out exact=.")
    else:
        null = _t_of(1 - s / (mean + continuity), n, study.alternative)
    return HypothesisTest.of(
        "Spearman's rank correlation rho",
        _SPEARMAN,
        study,
        null,
        partial(correlation, "spearman", rho, n),
        statistic_name="S",
        statistic=s,
        estimates={"rho": rho},
        null_values={"rho": 0.0},
        notes=notes,
        **fields,
    )


def kendall_parts(x: Floats, y: Floats) -> tuple[float, float, float]:
    """τ; concordant less discordant pairs; and the null variance of that, given the ties."""

    def falling(t: Any) -> tuple[float, float, float]:
        pairs = t * (t - 1.0)
        return pairs.sum(), (pairs * (t - 2)).sum(), (pairs * (2 * t + 5)).sum()

    n, u, v = (falling(np.unique(each, return_counts=True)[1]) for each in (0 * x, x, y))
    tau = float(scipy.stats.kendalltau(x, y).statistic)
    variance = (n[2] - u[2] - v[2]) / 18 + u[0] * v[0] / (2 * n[0]) + u[1] * v[1] / (9 * n[1] or 1)
    return tau, round(tau * math.sqrt((n[0] - u[0]) * (n[0] - v[0])) / 2), float(variance)


def _kendall(study: Study, exact: bool, continuity: bool, notes: list[str]) -> HypothesisTest:
    (tau, score, variance), n = kendall_parts(*study.samples), len(study.values)
    z = (score - np.sign(score) * continuity) / math.sqrt(variance)
    null: Null = Density("z", z, study.alternative, "norm")
    if exact:
        if n > _MOST_FOR_KENDALL:
            raise DataError("There are too many pairs for an exact p-value. Pass exact=False.")
        chances, mean = (
            partial(from_zero, rank_distributions.concordant_pairs(n)),
            special.comb(n, 2) / 2,
        )
        null = Masses("T", round(mean + score / 2), study.alternative, chances, centre=mean)
    return HypothesisTest.of(
        "Kendall's rank correlation tau",
        _KENDALL,
        study,
        null,
        partial(correlation, "kendall", tau, n),
        estimates={"tau": tau},
        null_values={"tau": 0.0},
        notes=notes,
    )
