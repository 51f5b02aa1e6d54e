"""Chi-squared tests of counts: ``chisq_test`` and ``mcnemar_test``."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, positive, proportion, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.counts import (
    is_by_frequency,
    read_table,
    require_filled,
    require_two_way,
)
from islr_py.inference.classical.effect_sizes import association, discordant_odds
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.null import Density, Masses, Null
from islr_py.inference.classical.result import HypothesisTest, Kind
from islr_py.inference.classical.study import Study
from islr_py.numerics.fixed_margins import random_tables
from islr_py.numerics.random import RandomStream, stream
from islr_py.results.crosstab import Counts, CrossTable
from islr_py.results.numbers import format_number
from islr_py.results.printing import axis_labels

LEAST_EXPECTED = 5 - 1e-9
_MOST_SIMULATED_CASES = 5e8
_FIT = Kind("chi_squared", claim="probabilities", assumes=["expected_counts"])
_INDEPENDENCE = Kind("chi_squared", claim="association", assumes=["expected_counts"])
_MCNEMAR = Kind("mcnemar", claim="symmetry", assumes=["expected_counts"])


class ChiSquaredTest(HypothesisTest):
    """A test that compares ``observed`` counts with ``expected`` ones."""

    _expected: Floats
    _correction: float = 0.0

    @property
    def observed(self) -> Any:
        """The counts."""
        return self._labelled(self._counts.astype(np.int64))

    @property
    def expected(self) -> Any:
        """The counts to expect if the null hypothesis is true."""
        return self._labelled(self._expected)

    @property
    def residuals(self) -> Any:
        """Pearson's residuals: (observed − expected) / √expected."""
        return self._labelled(self._residuals)

    @property
    def stdres(self) -> Any:
        """The residuals over their standard errors. Beyond about ±2 a cell stands out."""
        if self._kind not in (_FIT, _INDEPENDENCE) or self._estimates:
            raise self.not_applicable("stdres", "only chisq_test() has them")
        shares = self._expected / self._expected.sum()
        rows, columns = 1 - shares.sum(axis=1), 1 - shares.sum(axis=0) * (shares.shape[1] > 1)
        return self._labelled(self._residuals / np.sqrt(np.outer(rows, columns)))

    @property
    def _counts(self) -> Floats:
        return self._declared("observed")[1].counts.to_numpy()

    @property
    def _residuals(self) -> Floats:
        return (self._counts - self._expected) / np.sqrt(
            np.where(self._expected, self._expected, 1)
        )

    def _labelled(self, cells: Any) -> Any:
        rows, columns = self._declared("observed")[1].counts.axes
        cells = cells.copy()
        return CrossTable(cells, rows, columns) if len(columns) > 1 else Counts(cells[:, 0], rows)


def pearson_statistic(observed: Any, expected: Floats, correction: float = 0.0) -> float:
    """Σ (|observed − expected| − correction)² / expected."""
    gaps = np.abs(observed - expected) - correction
    # A correction that closes a gap would leave rounding error.
    return float(((gaps * (np.abs(gaps) > 1e-14 * expected.max())) ** 2 / expected).sum())


def independent_counts(observed: Floats) -> Floats:
    """Row total × column total / n."""
    return np.asarray(np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum())


def cramers_v(observed: Floats) -> Any:
    """The effect size of a two-way table, from its uncorrected statistic."""
    rows, columns = observed.shape
    statistic, n = pearson_statistic(observed, independent_counts(observed)), observed.sum()
    return partial(
        association, "v", statistic, (rows - 1) * (columns - 1), n * (min(rows, columns) - 1)
    )


def small_counts(expected: Floats, exact_test: str) -> list[str]:
    """R's warning, with its cause and the test that needs no approximation."""
    note = (
        "Chi-squared approximation may be incorrect: the smallest expected count is "
        f"{min(expected.min(), 4.99):.3g}, which is under 5. Use {exact_test}."
    )
    return [note] if expected.min() < LEAST_EXPECTED else []


@known_keywords
def chisq_test(
    x: Any,
    y: Any = None,
    correct: bool = True,
    p: Any = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
    *,
    seed: int | None = None,
    data: Data | None = None,
    subset: PerRow = None,
) -> ChiSquaredTest:
    """Pearson's test of independence, or of given probabilities: X² = Σ (O − E)² / E.

    Parameters
    ----------
    x, y : a table of counts; two vectors of labels; or "~ a + b" and its data
    correct : bool
        In a 2 by 2 table, use Yates' correction, which takes ½ from each abs(O − E).
    p : vector, optional
        The probabilities for a one-way table: equal by default. A dict is matched by label.
        With ``rescale_p`` they need not add up to 1.
    simulate_p_value : bool
        Take the p-value from ``B`` random tables: after ``set_seed``, those that R draws.

    Examples
    --------
    >>> round(chisq_test([[30, 10], [20, 20]]).p_value, 4)
    0.0377
    """
    study, fields = read_table(Given(chisq_test, locals())), dict[str, Any]()
    observed, correction = study.counts.to_numpy(), 0.0
    if not observed.any() or observed.size < 2:
        raise DataError("chisq_test() needs at least two cells, and at least one case.")
    if is_two_way := observed.shape[1] > 1 or study.counts.columns.name is not None:
        require_two_way(study)
        require_filled(study)
        if p is not None:
            raise DataError(
                "p= is for a one-way table. A two-way table is tested for independence."
            )
        expected, effect = independent_counts(observed), cramers_v(observed)
        method, exact = "Pearson's Chi-squared test", "fisher_test(), which is exact"
        if correct and observed.shape == (2, 2) and not simulate_p_value:
            correction = min(0.5, np.abs(observed - expected).min())
            method += " with Yates' continuity correction" * bool(correction)
    else:
        if is_by_frequency(x) and not isinstance(p, dict | pd.Series) and len(np.unique(p)) > 1:
            raise DataError(
                f"x is sorted by its counts, as {listing(axis_labels(x.index))}, so p= could meet "
                "the wrong cells. Pass p= as a dict by label, or if it is in that order, "
                "pass x.to_numpy()."
            )
        expected = observed.sum() * _probabilities(p, study, flag("rescale_p", rescale_p))[:, None]
        size = pearson_statistic(observed, expected), len(observed) - 1, observed.sum()
        method, effect = (
            "Chi-squared test for given probabilities",
            partial(association, "w", *size),
        )
        exact = "binom_test(), which is exact" if len(observed) == 2 else "simulate_p_value=True"
    statistic = pearson_statistic(observed, expected, correction)
    df = (len(observed) - 1) * max(observed.shape[1] - 1, 1)
    null: Null = Density("X²", statistic, "greater", "chi2", [df])
    if simulate_p_value:
        tables = _random(observed.astype(np.intp), expected, whole_number("B", B), stream(seed))
        draws = np.array([pearson_statistic(table, expected) for table in tables])
        null = Masses.of_draws("X²", statistic, "greater", draws)
        method += simulated(B)
    else:
        fields["notes"] = small_counts(expected, exact)
    return ChiSquaredTest.of(
        method,
        _INDEPENDENCE if is_two_way else _FIT,
        study,
        null,
        effect,
        statistic_name="X-squared",
        parameters={"df": math.nan if simulate_p_value else df},
        _expected=expected,
        _correction=correction,
        **fields,
    )


def simulated(draws: int) -> str:
    """How R ends the name of a test with a simulated p-value."""
    written = format_number(float(draws), 15)
    return f" with simulated p-value (based on {written} replicates)"


def _random(observed: Ints, expected: Floats, draws: int, source: RandomStream) -> Iterator[Ints]:
    k, n = len(observed), int(observed.sum())
    if observed.shape[1] > 1:
        yield from random_tables(observed.sum(axis=1), observed.sum(axis=0), draws, source)
        return
    if n * draws > _MOST_SIMULATED_CASES:
        raise DataError(f"{n:,} cases are too many to simulate {draws:,} times. Lower B=.")
    for _ in range(draws):
        yield np.bincount(source.sample(k, n, True, expected[:, 0] / n), minlength=k)[:, None]


def _probabilities(p: Any, study: Study, rescale: bool) -> Floats:
    labels = axis_labels(study.counts.index)
    if isinstance(p, dict | pd.Series):
        named = pd.Series(p).set_axis(axis_labels(pd.Series(p).index))
        if sorted(named.index) == sorted(labels):
            p = named[labels]
        elif not isinstance(getattr(p, "index", None), pd.RangeIndex):
            raise DataError(
                f"p= names {listing(named.index)}, but the cells are {listing(labels)}."
            )
    chances = (
        np.full(len(labels), 1 / len(labels))
        if p is None
        else probabilities(p, len(labels), rescale)
    )
    if not rescale and abs(chances.sum() - 1) > 1.5e-8:
        raise DataError(
            f"p= adds up to {chances.sum():.10g}, not 1. Mend it, or pass rescale_p=True."
        )
    return chances / chances.sum() if rescale else chances


def probabilities(p: Any, k: int, any_size: bool = False) -> Floats:
    """k numbers between 0 and 1, or of ``any_size`` above 0."""
    values = np.atleast_1d(p).tolist()
    if len(values) != k:
        raise DataError(f"p= has {count(len(values), 'value')}, but there must be {k:,}.")
    return np.array([(positive if any_size else proportion)("p", value) for value in values])


@known_keywords
def mcnemar_test(
    x: Any, y: Any = None, correct: bool = True, *, data: Data | None = None, subset: PerRow = None
) -> ChiSquaredTest:
    """McNemar's test of paired labels: X² = (abs(b − c) − 1)² / (b + c), from pairs that differ.

    ``x`` and ``y`` are a square table; two vectors of labels; or "~ before + after" and its data.
    Beyond 2 by 2 it is Bowker's test of symmetry, which has no correction.

    Examples
    --------
    >>> round(mcnemar_test([[794, 150], [86, 570]]).statistic, 3)
    16.818
    """
    given = Given(mcnemar_test, locals())
    study = read_table(given)
    rows, columns = study.counts.axes
    # Each level must meet itself on the diagonal, even if one variable never takes it.
    is_counted = given.is_formula or given.y is not None
    if rows.isin(columns).any() if is_counted else set(rows) == set(columns):
        both = pd.Index([*rows, *columns]).unique()
        index, columns = both.rename(rows.name), both.rename(columns.name)
        study = replace(study, counts=study.counts.reindex(index, columns=columns, fill_value=0.0))
    require_two_way(study)
    observed = study.counts.to_numpy()
    if len(observed) != observed.shape[1]:
        raise DataError("mcnemar_test() needs a square table, with the same levels on both sides.")
    upper = np.triu_indices(len(observed), 1)
    b, c = observed[upper], observed.T[upper]
    b, c, notes = b[b + c > 0], c[b + c > 0], []
    if not len(b):
        raise study.constant("the two labels agree in every pair")
    if len(b) < len(upper[0]):
        notes = ["Pairs of levels with no cases either way are left out, and the df are fewer."]
    correction = float(correct and len(observed) == 2 and b[0] != c[0])
    statistic = float(((np.abs(b - c) - correction) ** 2 / (b + c)).sum())
    effect = partial(association, "asymmetry", statistic, len(b), (b + c).sum())
    return ChiSquaredTest.of(
        f"McNemar's Chi-squared test{' with continuity correction' * bool(correction)}",
        _MCNEMAR,
        study,
        Density("X²", statistic, "greater", "chi2", [len(b)]),
        partial(discordant_odds, b[0], c[0]) if len(observed) == 2 else effect,
        statistic_name="McNemar's chi-squared",
        parameters={"df": len(b)},
        notes=notes,
        _expected=(observed + observed.T) / 2,
        _correction=correction / 2,
    )
