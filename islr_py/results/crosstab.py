"""R's ``table`` of one variable's values or of two variables' pairs, and its ``summary``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from islr_py.arguments import one_of, within_memory
from islr_py.arrays import ArrayLike, Floats, Ints
from islr_py.data.columns import read_column
from islr_py.data.frames import paired
from islr_py.data.vectors import Factor
from islr_py.errors import DataError
from islr_py.results.layout import grid_text
from islr_py.results.numbers import format_number, format_p_values
from islr_py.results.printing import axis_labels, axis_name, cell_texts, vector_text
from islr_py.results.summary import Printed
from islr_py.results.tables import MOST_PRINTED_CELLS, Table

_MOST_CELLS = 10**8
_MISSING_LABEL = "<NA>"

Values = ArrayLike | Sequence[Any]
_LEAST_EXPECTED = 5


class Counts(pd.Series):
    """A Series that prints as R's one-way table."""

    @property
    def _constructor(self) -> type[Self]:
        return type(self)

    def __repr__(self) -> str:
        if self.empty:
            return "< table of extent 0 >"
        if len(self) > MOST_PRINTED_CELLS:
            return repr(pd.Series(self))
        return f"{axis_name(self.index)}\n{vector_text(self)}"


class CrossTable(Table):
    """A DataFrame that prints as R's two-way table: all its cells have one layout."""

    def _text(self) -> str:
        rows, columns = self.shape
        if self.empty:
            return f"< table of extent {rows} x {columns} >"
        cells = cell_texts(self.to_numpy().ravel(), self._digits)
        return grid_text(
            axis_labels(self.index),
            [[label, *cells[j::columns]] for j, label in enumerate(axis_labels(self.columns))],
            headings=(axis_name(self.index), axis_name(self.columns)),
        )


@within_memory
def table(
    a: Values, b: Values | None = None, *, use_na: str = "no", dnn: Sequence[str] | None = None
) -> Counts | CrossTable:
    """Count each value of ``a``, or each pair of values of ``a`` and ``b``.

    Parameters
    ----------
    a, b : Series, Categorical, array or list
        ``a`` gives the rows and ``b`` the columns. Two Series are paired by their index.
    use_na : {"no", "ifany", "always"}
        Whether missing values are counted, under the label ``<NA>``.
    dnn : list of str, optional
        Names for the variables. The default is each Series' name.

    Returns
    -------
    Series for one variable, DataFrame for two
        Levels are in R's order, and a Categorical's unused levels are kept.

    Examples
    --------
    >>> table(["Up", "Down", "Up"], ["Up", "Up", "Down"], dnn=["predicted", "true"])
             true
    predicted Down Up
         Down    0  1
         Up      1  1
    """
    one_of("use_na", use_na, ("no", "ifany", "always"))
    columns = paired({"a": a} if b is None else {"a": a, "b": b})
    names = [column.name for column in columns] if dnn is None else np.atleast_1d(dnn).tolist()
    if len(names) != len(columns):
        raise DataError(f"dnn= must have one name for each variable: {len(columns)} here.")
    coded = [_coded(column, name, use_na) for column, name in zip(columns, names, strict=True)]
    codes, levels = zip(*coded, strict=True)
    if b is None:
        counts = np.bincount(codes[0][codes[0] >= 0], minlength=len(levels[0]))
        return Counts(counts, levels[0])
    height, width = map(len, levels)
    if height * width > _MOST_CELLS:
        raise DataError(
            f"The table would have {height:,} rows and {width:,} columns. "
            "Group continuous values first, for example with pandas.cut."
        )
    cells = (codes[0] * width + codes[1])[(codes[0] >= 0) & (codes[1] >= 0)]
    counts = np.bincount(cells, minlength=height * width)
    return CrossTable(counts.reshape(height, width), *levels)


def _coded(column: pd.Series, name: Any, use_na: str) -> tuple[Ints, pd.Index]:
    """Each value's position among the levels, -1 if it is not counted; and the levels."""
    vector = read_column(column, str(name), as_labels=True)
    if not isinstance(vector, Factor):
        # As categories, values that R would write alike become one level.
        values = column if vector.is_duration else vector.to_pandas()
        vector = read_column(values.astype("category"), str(name), as_labels=True)
    assert isinstance(vector, Factor)
    codes, levels = vector.codes, list(vector.levels)
    if use_na == "always" or (use_na == "ifany" and vector.missing().any()):
        codes, levels = np.where(codes < 0, len(levels), codes), [*levels, _MISSING_LABEL]
    return codes, pd.Index(levels, name=name)


@dataclass(frozen=True, repr=False)
class TableSummary(Printed):
    """The number of cases and, for two variables, Pearson's test of their independence.

    ``statistic`` is sum((observed - expected)^2 / expected), without a continuity correction, on
    ``parameter`` degrees of freedom. ``approx_ok`` says that no expected count is under 5.
    """

    n_vars: int
    n_cases: float
    statistic: float | None = None
    parameter: int | None = None
    p_value: float | None = None
    approx_ok: bool | None = None

    def __str__(self) -> str:
        cases = self.n_cases if isinstance(self.n_cases, int) else format_number(self.n_cases)
        lines = [f"Number of cases in table: {cases} ", f"Number of factors: {self.n_vars} "]
        if self.statistic is not None and self.p_value is not None:
            rounded = round(self.statistic, 6)
            statistic = "NaN" if np.isnan(rounded) else format_number(rounded, 5)
            p_value = format_p_values([self.p_value], 4, eps=0)[0]
            lines += [
                "Test for independence of all factors:",
                f"\tChisq = {statistic}, df = {self.parameter}, p-value = {p_value}",
                *([] if self.approx_ok else ["\tChi-squared approximation may be incorrect"]),
            ]
        return "\n".join(lines)


def summarise_counts(counts: Floats) -> TableSummary:
    """The summary of a one-way or two-way table."""
    total = counts.sum().item()
    if counts.ndim == 1 or counts.size == 0:
        return TableSummary(counts.ndim, total)
    with np.errstate(invalid="ignore", divide="ignore"):
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / total)
        statistic = float(np.sum((counts - expected) ** 2 / expected))
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    p_value = float(special.chdtrc(df, statistic)) if df or np.isnan(statistic) else 1.0
    is_ok = bool((expected >= _LEAST_EXPECTED - 1e-9).all())
    return TableSummary(2, total, statistic, df, p_value, is_ok)
