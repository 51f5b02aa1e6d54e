"""Tests of proportions: ``prop_test`` and ``binom_test``."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import known_keywords, number
from islr_py.arrays import Floats
from islr_py.data.frames import Data, paired
from islr_py.errors import DataError, count, listing
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical import chi_squared, effect_sizes
from islr_py.inference.classical.chi_squared import ChiSquaredTest, pearson_statistic
from islr_py.inference.classical.counts import (
    holds_labels,
    is_by_frequency,
    read_table,
    whole_counts,
)
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.null import Chances, Density, Masses
from islr_py.inference.classical.result import HypothesisTest, Kind, limits
from islr_py.inference.classical.study import Study
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.code import r_value
from islr_py.results.printing import axis_labels

_COUNTS = ["expected_counts"]
_ONE = Kind("chi_squared", "proportion", assumes=_COUNTS)
_TWO = Kind("chi_squared", "proportions", assumes=_COUNTS)
_SEVERAL = Kind("chi_squared", claim="proportions", assumes=_COUNTS)
_GIVEN = Kind("chi_squared", claim="probabilities", assumes=_COUNTS)
_BINOMIAL = Kind("binomial", "proportion", assumes=_COUNTS)


def _read_trials(given: Given, between: str) -> Study:
    """A study whose counts have a row for each sample: its successes, then its failures."""
    if given.y is not None and not given.is_formula and not holds_labels(given.x):
        x, n = (np.atleast_1d(whole_counts(*each)) for each in (("x", given.x), ("n", given.y)))
        if x.ndim > 1 or x.shape != n.shape:
            raise DataError(
                f"x has {count(x.size, 'count')} and n has {n.size}. Give an n for each x."
            )
        if isinstance(given.x, pd.Series) and isinstance(given.y, pd.Series):
            n = paired({"x": given.x, "n": given.y})[1].to_numpy(np.float64)
        if (x > n).any():
            raise DataError("x counts the successes in n trials, so it cannot be above n.")
        written = (
            r_value(v.tolist() if v[1:].size else v[0], k) for k, v in {"x": x, "n": n}.items()
        )
        rows = given.x.index if isinstance(given.x, pd.Series) else range(1, len(x) + 1)
        counts = pd.DataFrame({"success": x, "failure": n - x}, rows)
        study = replace(given.study, name=f" {between} ".join(written), counts=counts)
    elif np.ndim(given.x) == 0 and not given.is_formula:
        raise DataError(f"Give the number of trials too: {given.function}(x, n).")
    else:
        study = _of_outcomes(given)
    if not study.counts.sum(axis=1).all() or study.counts.empty:
        raise DataError("Each sample needs at least one trial.")
    return study


def _of_outcomes(given: Given) -> Study:
    """From a table, whose first column is the successes; or from labels, as ``glm`` reads them."""
    if given.y is not None and not given.is_formula:
        raise DataError('To compare outcomes between groups, use ("outcome ~ group", data).')
    study = read_table(given)
    is_one_way = study.counts.shape[1] == 1 and study.counts.columns.name is None
    counts = study.counts.T if is_one_way else study.counts
    outcome, labels = str(counts.columns.name or "x"), axis_labels(counts.columns)
    is_counted = given.is_formula or holds_labels(given.x)
    if is_counted and labels in (["FALSE"], ["TRUE"]):
        both = pd.Index(["FALSE", "TRUE"], name=counts.columns.name)
        counts, labels = counts.reindex(columns=both, fill_value=0.0), list(both)
    if len(labels) == 2 and is_by_frequency(given.x):
        raise DataError(
            f"x is sorted by its counts, so {labels[0]!r} would be the success only because it is "
            f"commoner. Pass the successes and the trials: {given.function}(x[level], x.sum())."
        )
    if len(labels) != 2:
        found = f"{outcome} has {listing(labels)}" if is_counted else f"x has {len(labels)} counts"
        raise DataError(
            f"{given.function}() needs two outcomes, success and failure, but {found}. Pass the "
            "successes and the trials as x and n, or use chisq_test()."
        )
    counts = counts.iloc[:, ::-1] if is_counted else counts
    if not counts.columns.name:
        return replace(study, counts=counts)
    success = f"{outcome} = {labels[is_counted]}"
    by = f" by {counts.index.name}" if len(counts) > 1 and counts.index.name else ""
    return replace(study, counts=counts, response=success, name=success + by)


@known_keywords
def prop_test(
    x: Any,
    n: Any = None,
    p: Any = None,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
    *,
    data: Data | None = None,
    subset: PerRow = None,
) -> ChiSquaredTest:
    """The chi-squared test that proportions are equal, or equal to ``p``.

    Parameters
    ----------
    x, n : successes and trials; a table of successes and failures; or a formula and its data
        A table's first column is the successes, as in R. In "outcome ~ group" or "~ outcome", the
        second level is, as in ``glm``.
    p : float or vector, optional
        The probabilities under the null hypothesis. For one sample the default is ½.
    correct : bool
        Use Yates' correction for one or two samples. One sample has Wilson's interval.

    Examples
    --------
    >>> [round(limit, 3) for limit in prop_test(42, 100).conf_int]
    [0.323, 0.523]
    """
    study = _read_trials(Given(prop_test, locals()), "out of")
    observed, k = study.counts.to_numpy(), len(study.counts)
    x, n = observed[:, 0], observed.sum(axis=1)
    is_given = p is not None or k == 1
    chances: Any = x.sum() / n.sum()
    if is_given:
        chances = chi_squared.probabilities(0.5 if p is None else p, k)
    if not is_given and chances in (0, 1):
        raise study.constant("every trial has the same outcome")
    if k > 1 + (not is_given) and study.alternative != "two.sided":
        raise DataError("A one-sided alternative is for one proportion, or the difference of two.")
    expected = np.column_stack([n * chances, n * (1 - chances)])
    # With two given probabilities, R takes the whole ½ even from a smaller gap.
    gap = 0.5 if k == 2 and is_given else abs(x[0] - expected[0, 0])
    if not is_given and x[0] / n[0] == x[1] / n[1]:
        gap = 0
    correction = min(0.5, gap) if correct and k <= 2 else 0.0
    statistic, df = pearson_statistic(observed, expected, correction), k - (not is_given)
    null = Density("X²", statistic, "greater", "chi2", [df])
    if study.alternative != "two.sided":
        z = math.copysign(math.sqrt(statistic), x[0] - expected[0, 0])
        null = Density("z", z, study.alternative, "norm")
    names = ["p"] if k == 1 else [f"prop {j + 1}" for j in range(k)]
    fields: dict[str, Any] = {"estimates": dict(zip(names, x / n, strict=True))}
    if is_given:
        fields["null_values"] = dict(zip(names, chances.tolist(), strict=True))
        written = r_value(chances.tolist() if k > 1 else chances[0], "p")
        fields["data_name"] = f"{study.name}, null probabilit{'ies' if k > 1 else 'y'} {written}"
    if k == 1:
        kind, method = _ONE, "proportions test"
        interval = partial(effect_sizes.wilson, x[0], n[0], correction)
        effect = partial(effect_sizes.cohens_h, x[0] / n[0], chances[0], interval)
        fields["conf_int"] = limits(study, interval, 0, 1)
    elif is_given:
        kind, method = _GIVEN, "test for given proportions"
        uncorrected = pearson_statistic(observed, expected)
        effect = partial(effect_sizes.association, "w", uncorrected, k, n.sum())
    else:
        kind, method = _SEVERAL, "test for equality of proportions"
        effect = chi_squared.cramers_v(observed)
        if k == 2:
            kind, effect = _TWO, partial(effect_sizes.cohens_h_of_two, x, n)
            fields["conf_int"] = limits(study, partial(_difference, x, n, correction), -1, 1)
    return ChiSquaredTest.of(
        f"{k}-sample {method} with{'' if correction else 'out'} continuity correction",
        kind,
        study,
        null,
        effect,
        statistic_name="X-squared",
        statistic=statistic,
        parameters={"df": df},
        alternative=study.alternative,
        notes=chi_squared.small_counts(
            expected, f"{'binom' if is_given else 'fisher'}_test(), which is exact"
        ),
        _expected=expected,
        _correction=correction,
        **fields,
    )


def _difference(x: Floats, n: Floats, correction: float, level: float) -> list[float]:
    """p₁ − p₂ ± (z SE + correction × (1/n₁ + 1/n₂)), within ±1."""
    p = x / n
    se = math.sqrt((p * (1 - p) / n).sum())
    margin = t_multiplier(level, math.inf) * se + correction * (1 / n).sum()
    return [max(p[0] - p[1] - margin, -1), min(p[0] - p[1] + margin, 1)]


@known_keywords
def binom_test(
    x: Any,
    n: Any = None,
    p: float = 0.5,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    *,
    data: Data | None = None,
    subset: PerRow = None,
) -> HypothesisTest:
    """The exact test of one proportion, with Clopper and Pearson's interval.

    ``x`` and ``n`` are the successes and the trials; or ``x`` is [successes, failures]; or they are
    "~ outcome" and its data, whose second level is the success.

    Examples
    --------
    >>> round(binom_test(9, 10).p_value, 4)
    0.0215
    """
    study, p = _read_trials(Given(binom_test, locals()), "and"), number("p", p, 0, 1)
    if len(study.counts) > 1:
        raise DataError(
            "binom_test() takes one sample. For several, use prop_test() or fisher_test()."
        )
    x, failures = map(int, study.counts.iloc[0])
    n, side = x + failures, study.alternative
    interval = partial(effect_sizes.clopper_pearson, x, n)
    chances = partial(_binomial, n, p)
    return HypothesisTest.of(
        "Exact binomial test",
        _BINOMIAL,
        study,
        Masses("number of successes", x, "rarer" if side == "two.sided" else side, chances),
        partial(effect_sizes.cohens_h, x / n, p, interval),
        p_value=float(scipy.stats.binomtest(x, n, p, side.replace(".", "-")).pvalue),
        parameters={"number of trials": float(n)},
        estimates={"probability of success": x / n},
        null_values={"probability of success": p},
        conf_int=limits(study, interval, 0, 1),
    )


def _binomial(n: int, p: float) -> Chances:
    values = np.arange(
        max(scipy.stats.binom.ppf(1e-9, n, p), 0), scipy.stats.binom.isf(1e-9, n, p) + 1
    )
    return values, scipy.stats.binom.pmf(values, n, p)
