"""``permutation_test``: a p-value from shuffling the groups, or the signs of differences."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy

from islr_py.arguments import known_keywords, number, one_of, whole_number
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError, quietly
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.given import Given, centre_name
from islr_py.inference.classical.means import t_test_of
from islr_py.inference.classical.null import Masses, equally_likely
from islr_py.inference.classical.ranks import RankSum
from islr_py.inference.classical.result import HypothesisTest, Kind
from islr_py.inference.classical.study import is_constant
from islr_py.numerics.random import stream

_VALUES_AT_ONCE = 2_000_000


def _t(*samples: Floats, axis: int) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        se = np.sqrt(sum(s.var(axis=axis, ddof=1) / s.shape[axis] for s in samples))
        return np.nan_to_num(
            _contrast(np.mean, *samples, axis=axis) / se, posinf=np.inf, neginf=-np.inf
        )


def _contrast(centre: Callable[..., Any], *samples: Floats, axis: int) -> Any:
    return centre(samples[0], axis=axis) - sum(centre(other, axis=axis) for other in samples[1:])


_STATISTICS: dict[str, Callable[..., Any]] = {
    "mean": partial(_contrast, np.mean),
    "median": partial(_contrast, np.median),
    "t": _t,
}


@known_keywords
def permutation_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    *,
    statistic: str | Callable[..., float] = "mean",
    mu: float = 0,
    paired: bool = False,
    B: int = 9999,
    seed: int | None = None,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """Compare two samples by shuffling their values, or test one by flipping its signs about mu.

    If there are at most ``B`` arrangements, all are used and the p-value is exact. Otherwise it is
    (1 + the number at least as extreme) / (1 + B).

    Parameters
    ----------
    x, y : vectors, or a formula and its data, as for ``t_test``
    statistic : {"mean", "median", "t"} or a function of the samples
        "t" is Welch's, which bears unequal variances. A two-sided test compares absolute values;
        for a function of your own, it doubles the smaller tail.

    Examples
    --------
    >>> round(permutation_test([1, 2, 3, 4], [3.5, 5, 6, 7]).p_value, 4)
    0.0571
    """
    statistic = centre_name(statistic)
    study, mu = Given(permutation_test, locals()).one_or_two(paired), number("mu", mu)
    study.require(2)
    first, *others = study.independent
    samples, draws, side = [first - mu, *others], whole_number("B", B), study.alternative
    if is_constant(np.concatenate([*samples, *([] if others else [np.zeros(1)])])):
        raise study.constant("all the values are equal")
    if isinstance(statistic, str) or not callable(statistic):
        name = one_of("statistic", statistic, _STATISTICS)
        function = _STATISTICS[name]
        # Differences of large numbers would lose the digits that tell ties apart.
        samples = [sample - others[0].mean() for sample in samples] if others else samples
        symbol = f"difference in {name}s" if others and name != "t" else name
    else:
        function, name, symbol = statistic, "own", "statistic"
        side = "doubled" if side == "two.sided" else side
        try:
            own = function(*samples)
        except TypeError as error:
            raise DataError(
                "statistic= is called with each sample as an argument, as in "
                f"lambda a, b: sd(a) / sd(b). That failed: {error}"
            ) from error
        if np.ndim(own) or not np.isfinite(own):
            raise DataError("statistic= must give one finite number.")
    if name == "t":
        replace(study, samples=samples).require_variation()
    n = sum(map(len, samples))
    found = scipy.stats.permutation_test(
        samples,
        function,
        permutation_type="independent" if others else "samples",
        vectorized=name != "own",
        n_resamples=draws,
        batch=max(1, _VALUES_AT_ONCE // n),
        random_state=np.random.default_rng(stream(seed).seeds(1)),
    )
    if np.isnan(found.null_distribution).any():
        raise DataError("statistic= gave NaN for some arrangements. It must always give a number.")
    null = Masses.of_draws(symbol, float(found.statistic), side, found.null_distribution)
    method = f"Permutation test (based on {draws} replicates)"
    if n < 1e5 and (ways := math.comb(n, len(first)) if others else 2**n) <= draws:
        chances = partial(equally_likely, found.null_distribution)
        called = f"distribution in all {ways:,} arrangements"
        null = replace(null, chances=chances, called=called, is_random=False)
        method = "Exact permutation test"
    effect: Any = RankSum.of(study.independent, mu).effect
    if name in ("mean", "t") and not all(map(is_constant, samples)):
        with quietly():
            effect = t_test_of(study, mu, None)._effect
    assumes = ["equal_variance"] * (name in ("mean", "median")) if others else ["symmetry"]
    kind = Kind("permutation", "", "larger" if others else "centre", [*assumes, "draws"])
    estimates = {}
    if name == "own":
        kind = kind._replace(claim="own_statistic")
    elif name != "median":
        quantity = "difference" if others else "mean_difference" if study.is_paired else "mean"
        kind = kind._replace(quantity=quantity, claim="quantity")
        estimate = _contrast(np.mean, first, *others, axis=0)
        estimates["difference in means" if others else "mean"] = estimate
    target = "location shift" if study.samples[1:] else "location"
    return HypothesisTest.of(
        method,
        kind,
        study,
        null,
        effect,
        estimates=estimates,
        null_values=None if name == "own" else {target: mu},
        alternative=study.alternative,
    )
