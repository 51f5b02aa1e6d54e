"""``multiple_t_tests`` and its result."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from islr_py.arguments import flag, known_keywords, matched, number, proportion, whole_number
from islr_py.arrays import Floats, Ints, ratio
from islr_py.core.result import Result
from islr_py.data.columns import read_column
from islr_py.data.frames import Data, as_frame, paired
from islr_py.data.numeric_input import floats
from islr_py.errors import DataError, count, did_you_mean, listing
from islr_py.formula.values import as_factor
from islr_py.inference.multiple_testing.statistics import (
    Moments,
    null_statistics,
    permutation_rates,
    t_parts,
)
from islr_py.inference.p_adjust import METHODS, p_adjust
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.code import Code, PythonCall
from islr_py.results.tables import Table

_EXTREMITY: dict[str, Any] = {"two.sided": np.abs, "less": np.negative, "greater": np.positive}
_MOST_PERMUTATIONS = 1_000_000


class MultipleTests(Result):
    """A t test of each column. ``table`` has a row for each, in the data's order."""

    table: pd.DataFrame
    level: float
    alternative: str
    mu: float
    groups: dict[str, int]
    by: str | None
    var_equal: bool
    B: int
    seed: int | None
    _call: PythonCall

    @property
    def title(self) -> str:
        """The kind of test."""
        kind = "Two-sample" if self.var_equal else "Welch two-sample"
        return f"{kind if self.by else 'One-sample'} t tests of {count(self.m, 'column')}"

    @property
    def m(self) -> int:
        """The number of tests."""
        return int(self.p_value.count())

    @property
    def p_value(self) -> pd.Series:
        """Each column's p-value, before any adjustment."""
        return self.table["p.value"]

    def rejected(self, method: str = "BH", level: float | None = None) -> list[str]:
        """The columns that a method of ``p_adjust``, or "permutation", rejects: clearest first."""
        method = matched("method", method, (*METHODS, "permutation"))
        if method == "permutation" and not self.B:
            raise DataError("No permutations were drawn. Call multiple_t_tests with B=1000.")
        is_plain = method != "permutation"
        adjusted = p_adjust(self.p_value, method) if is_plain else self.table["fdr.permutation"]
        is_rejected = adjusted <= (self.level if level is None else proportion("level", level))
        return self.p_value[is_rejected].sort_values(kind="stable").index.tolist()

    def tidy(self) -> pd.DataFrame:
        """A row for each column tested, with broom's names."""
        return Table.of(self.table.rename_axis("term").reset_index())


@known_keywords
def multiple_t_tests(
    data: Data,
    by: Any = None,
    *,
    mu: float = 0,
    alternative: str = "two.sided",
    var_equal: bool = False,
    level: float = 0.05,
    B: int = 0,
    seed: int | None = None,
) -> MultipleTests:
    """Test the mean of every column, and allow for the number of tests.

    Parameters
    ----------
    data : table or matrix
        Columns of numbers. A missing value is left out of its own column's test.
    by : str or vector, optional
        Two groups to compare, the first level minus the second. By default there is one sample.
    mu : float
        The mean, or the difference in means, under each null hypothesis.
    alternative : {"two.sided", "less", "greater"}
    var_equal : bool
        Whether to pool the two groups' variances. The default is Welch's test.
    level : float
        The family-wise error rate or false discovery rate to keep to.
    B : int
        How many times to shuffle the groups, or flip one sample's signs, for permutation p-values
        and the plug-in false discovery rate.
    seed : int, optional
        Shuffle as if after ``set_seed(seed)``, and leave the shared stream alone.

    Returns
    -------
    MultipleTests
        ``.table`` has each column's estimate, t and p-values, and ``.rejected("holm")`` the columns
        that a method rejects. ``plot`` draws the ordered p-values, or their "histogram".

    Notes
    -----
    A shuffle moves or flips whole rows, so the columns keep their correlations. Its p-value is (1 +
    the number at least as extreme) / (1 + B).

    Examples
    --------
    >>> from islr_py import load_data
    >>> tests = multiple_t_tests(load_data("Fund"), level=0.1)
    >>> len(tests.rejected("BH")), len(tests.rejected("bonferroni"))
    (146, 0)
    """
    options = {"mu": mu, "alternative": alternative, "var_equal": var_equal, "level": level, "B": B}
    defaults = {"mu": 0, "alternative": "two.sided", "var_equal": False, "level": 0.05, "B": 0}
    alternative, level = matched("alternative", alternative, _EXTREMITY), proportion("level", level)
    B, var_equal = whole_number("B", B, 0, _MOST_PERMUTATIONS), flag("var_equal", var_equal)
    frame = as_frame(
        pd.DataFrame(data) if isinstance(data, np.ndarray) and data.ndim == 2 else data
    )
    name, groups = (None, {"": np.arange(len(frame))}) if by is None else _groups(frame, by)
    frame = frame.drop(columns=[name], errors="ignore")
    values = floats("data", frame)
    if (endless := np.flatnonzero(np.isinf(values).any(axis=0))).size:
        raise DataError(f"There are infinite values in {listing(frame.columns[endless])}.")
    samples = [values[rows] for rows in groups.values()]
    samples[0] = samples[0] - number("mu", mu)
    table, is_tested = _tests(samples, var_equal, alternative)
    table["estimate"] += mu
    if B:
        nulls = null_statistics([s[:, is_tested] for s in samples], var_equal, B, stream(seed))
        observed = table["statistic"].to_numpy()[is_tested]
        rates = permutation_rates(observed, nulls, _EXTREMITY[alternative])
        for label, rate in zip(("p.permutation", "fdr.permutation"), rates, strict=True):
            table[label] = pd.Series(rate, np.flatnonzero(is_tested))
    notes = []
    if not is_tested.all():
        notes.append(
            "A column that is constant or has too few values is not tested, and does not count as "
            f"a test: {listing(frame.columns[~is_tested])}."
        )
    if lost := len(frame) - sum(map(len, samples)):
        notes.append(f"Left out for lack of a group: {count(lost, 'row')}.")
    used = recorded_seed(seed) if B else None
    given = {"by": by, **{k: v for k, v in options.items() if v != defaults[k]}, "seed": used}
    keywords = {k: v for k, v in given.items() if v is not None}
    return MultipleTests(
        table=Table.of(table.set_axis(frame.columns), digits=4),
        level=level,
        alternative=alternative,
        mu=mu,
        groups={label: len(rows) for label, rows in groups.items()},
        by=name if name or by is None else "group",
        var_equal=var_equal,
        B=B,
        seed=used,
        notes=tuple(notes),
        _call=PythonCall("multiple_t_tests", [Code("data")], keywords),
    )


def _groups(frame: pd.DataFrame, by: Any) -> tuple[str | None, dict[str, Ints]]:
    """The name of the groups' column, and each group's rows."""
    if isinstance(by, str) and by not in frame.columns:
        raise DataError(f"The data has no column {by!r}.{did_you_mean(by, frame.columns)}")
    given = frame[by] if isinstance(by, str) else by
    column = paired({"data": pd.Series(0, frame.index), "by": given})[1]
    factor = as_factor(read_column(column, "by=", as_labels=True)).without_unused_levels()
    if len(factor.levels) != 2:
        raise DataError(
            f"by= must have 2 groups, but has {len(factor.levels):,}: {listing(factor.labels)}. "
            "Keep the rows of two of them."
        )
    rows = {label: np.flatnonzero(factor.codes == k) for k, label in enumerate(factor.labels)}
    return None if column.name is None else str(column.name), rows


def _tests(samples: list[Floats], var_equal: bool, alternative: str) -> tuple[pd.DataFrame, Any]:
    """The table of tests, and which columns could be tested."""
    moments = [Moments.of(sample) for sample in samples]
    estimate, error, df = t_parts(moments, var_equal)
    is_tested = error > 10 * np.finfo(float).eps * np.max([np.abs(m.mean) for m in moments], axis=0)
    if not is_tested.any():
        raise DataError("No column can be tested. Each needs values that vary, 2 or more a group.")
    error, df = (np.where(is_tested, values, np.nan) for values in (error, df))
    t = ratio(estimate, error)
    p = special.stdtr(df, -_EXTREMITY[alternative](t)) * (2 if alternative == "two.sided" else 1)
    columns = {"estimate": estimate, "std.error": error, "statistic": t, "df": df, "p.value": p}
    adjusted = {f"p.{method}": p_adjust(p, method) for method in ("bonferroni", "holm", "BH")}
    return pd.DataFrame(columns | adjusted), is_tested
