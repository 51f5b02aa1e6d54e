"""``fisher_test``: Fisher's exact test, and the conditional estimate of an odds ratio."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from islr_py.arguments import known_keywords, positive, whole_number
from islr_py.arrays import Ints
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.chi_squared import cramers_v, simulated
from islr_py.inference.classical.counts import read_table, require_two_way
from islr_py.inference.classical.effect_sizes import Effect
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.null import Chances, Masses, equally_likely
from islr_py.inference.classical.result import HypothesisTest, Kind, limits
from islr_py.inference.classical.study import Study
from islr_py.numerics.fixed_margins import fisher_p_value, log_probability, random_tables
from islr_py.numerics.random import RandomStream, stream
from islr_py.numerics.roots import UNIROOT_TOLERANCE, uniroot

_METHOD = "Fisher's Exact Test for Count Data"
_SURPRISE = "−log P(table)"
_MOST_VALUES = 5_000_000
_TWO_BY_TWO = Kind("fisher", "odds_ratio", assumes=["expected_counts"])
_LARGER = Kind("fisher", claim="association", assumes=["expected_counts"])


@known_keywords
def fisher_test(
    x: Any,
    y: Any = None,
    *,
    or_: float = 1,
    alternative: str = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: int = 2000,
    seed: int | None = None,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """Fisher's exact test of independence: the chance of a table no more likely than this one.

    Parameters
    ----------
    x, y : a table of counts; two vectors of labels; or "~ a + b" and its data
    or_, alternative, conf_int : for a 2 by 2 table
        ``or_`` is the odds ratio under the null hypothesis. As in R, the estimate maximises the
        likelihood given the margins, so it is not quite ad / bc.
    simulate_p_value : bool
        For a larger table, take the p-value from ``B`` random tables.

    Examples
    --------
    >>> test = fisher_test([[3, 1], [1, 3]])
    >>> round(test.p_value, 4), round(test.estimate, 3)
    (0.4857, 6.408)
    """
    study = read_table(Given(fisher_test, locals()))
    require_two_way(study)
    table = study.counts.to_numpy().astype(np.intp)
    filled = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(filled.shape) < 2:
        raise study.constant("all the cases are in one row or one column")
    if table.shape == (2, 2):
        return _two_by_two(study, _FirstCell(table), positive("or_", or_), conf_int)
    if or_ != 1 or study.alternative != "two.sided":
        raise DataError("or_= and alternative= are for a 2 by 2 table, which has one odds ratio.")
    surprise, method, fields = -log_probability(filled), _METHOD, {}
    if simulate_p_value:
        draws, _ = _surprises(filled, whole_number("B", B), stream(seed))
        null, method = Masses.of_draws(_SURPRISE, surprise, "greater", draws), method + simulated(B)
    elif (p_value := fisher_p_value(filled)) is None:
        raise DataError(
            "This table has too many arrangements for an exact p-value. Pass "
            "simulate_p_value=True, or use chisq_test() if the expected counts are large."
        )
    else:
        chances, fields = partial(_surprises, filled, 2000), {"p_value": p_value}
        null = Masses(_SURPRISE, surprise, "greater", chances, called="distribution in 2,000 draws")
    effect, shown = cramers_v(filled.astype(np.float64)), dict[str, Any](fields, statistic=math.nan)
    return HypothesisTest.of(
        method, _LARGER, study, null, effect, statistic_name="", alternative="two.sided", **shown
    )


def _surprises(table: Ints, draws: int, source: RandomStream | None = None) -> Chances:
    tables = random_tables(table.sum(axis=1), table.sum(axis=0), draws, source or RandomStream(1))
    return equally_likely(np.array([-log_probability(each) for each in tables]))


class _FirstCell:
    """The top left count given the margins, which is hypergeometric, tilted by the odds ratio."""

    def __init__(self, table: Ints) -> None:
        (a, b), (c, d) = table.tolist()
        if min(a, d) + min(b, c) > _MOST_VALUES:
            raise DataError("These counts are too large for the exact test. Use chisq_test().")
        self.count, self.moves = a, np.arange(-min(a, d), min(b, c) + 1.0)
        cells = (a + self.moves, b - self.moves, c - self.moves, d + self.moves)
        self.log_chances = -sum(special.gammaln(cell + 1) for cell in cells)

    def chances(self, odds_ratio: float) -> Chances:
        tilt = self.moves * math.log(max(odds_ratio, sys.float_info.min))
        return self.count + self.moves, special.softmax(self.log_chances + tilt)

    def ratio_at(self, rising: Any, target: float) -> float:
        """The odds ratio at which a rising function of the count has the mean ``target``."""

        def excess(odds_ratio: float) -> float:
            return float(self.chances(odds_ratio)[1] @ rising) - target

        if excess(1) >= 0:
            return _solved(excess, 0)
        return 1 / _solved(lambda inverse: excess(1 / inverse), sys.float_info.epsilon)

    def limits(self, level: float) -> tuple[float, float]:
        tail, moves = (1 - level) / 2, self.moves
        low = self.ratio_at(1.0 * (moves >= 0), tail) if moves[0] else 0.0
        return low, self.ratio_at(-1.0 * (moves <= 0), -tail) if moves[-1] else math.inf

    def estimate(self) -> float:
        if self.moves[0] and self.moves[-1]:
            return self.ratio_at(self.moves, 0)
        return math.inf if self.moves[0] else 0.0

    def effect(self, level: float) -> Effect:
        return Effect("odds_ratio", self.estimate(), *self.limits(level))


def _solved(f: Callable[[float], float], least: float) -> float:
    """R's root up to 1, unless it is so near 0 that R's tolerance leaves it 5% out."""
    rough = uniroot(f, least, 1, UNIROOT_TOLERANCE)
    fine = rough if rough > 0.01 else uniroot(f, least, 1, 1e-18)
    return rough if abs(rough - fine) <= 0.05 * fine else fine


def _two_by_two(study: Study, cell: _FirstCell, ratio: float, conf_int: bool) -> HypothesisTest:
    side = "rarer" if study.alternative == "two.sided" else study.alternative
    return HypothesisTest.of(
        _METHOD,
        _TWO_BY_TWO,
        study,
        Masses("top left count", cell.count, side, partial(cell.chances, ratio)),
        cell.effect,
        statistic_name="",
        statistic=math.nan,
        estimates={"odds ratio": cell.estimate()},
        null_values={"odds ratio": ratio},
        conf_int=limits(study, cell.limits, 0, math.inf) if conf_int else None,
    )
