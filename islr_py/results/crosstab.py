"""R's ``table`` of counts by one variable or several, and its ``summary``."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from islr_py.arguments import one_of, refuse_unknown, within_memory
from islr_py.arrays import ArrayLike, Floats, Ints
from islr_py.data.columns import read_column
from islr_py.data.frames import as_frame, is_vector, paired
from islr_py.data.numeric_input import is_table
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
    """A Series that prints as R's table: of one variable, or of several in a MultiIndex."""

    @property
    def _constructor(self) -> type[Self]:
        return type(self)

    def __repr__(self) -> str:
        if self.empty:
            return "< table of extent 0 >"
        levels = self._levels()
        if len(self) > MOST_PRINTED_CELLS or levels is None:
            return repr(pd.Series(self))
        if len(levels) == 1:
            return f"{axis_name(self.index)}\n{vector_text(self)}"
        cells = np.reshape(cell_texts(self.to_numpy(), na=""), [len(level) for level in levels])
        if len(levels) == 2:
            return _two_way_text(cells, *levels)
        slices = []
        # As in R, the third variable changes fastest.
        for place in (backwards[::-1] for backwards in np.ndindex(cells.shape[:1:-1])):
            fixed = zip(levels[2:], place, strict=True)
            heading = ", ".join(f"{axis_name(at)} = {axis_labels(at)[k]}" for at, k in fixed)
            slices.append(f", , {heading}\n\n{_two_way_text(cells[:, :, *place], *levels[:2])}\n")
        return "\n".join(slices)

    def _levels(self) -> list[pd.Index] | None:
        """Each variable's levels, if the rows are still all their combinations in order."""
        if self.index.nlevels == 1:
            return [self.index]
        levels = [self.index.get_level_values(k).unique() for k in range(self.index.nlevels)]
        is_full = math.prod(map(len, levels)) == len(self)
        return levels if is_full and self.index.equals(pd.MultiIndex.from_product(levels)) else None

    def to_array(self) -> Any:
        """The counts, with a dimension for each variable."""
        if (levels := self._levels()) is None:
            raise DataError("This table lacks some cells, or has been sorted. Call table() again.")
        return self.to_numpy().reshape([len(level) for level in levels])


class CrossTable(Table):
    """A DataFrame that prints as R's two-way table: all its cells have one layout."""

    def _text(self) -> str:
        rows, columns = self.shape
        if self.empty:
            return f"< table of extent {rows} x {columns} >"
        cells = np.reshape(cell_texts(self.to_numpy().ravel(), self._digits, na=""), self.shape)
        return _two_way_text(cells, self.index, self.columns)


def _two_way_text(cells: Any, rows: pd.Index, columns: pd.Index) -> str:
    return grid_text(
        axis_labels(rows),
        [[label, *cells[:, j]] for j, label in enumerate(axis_labels(columns))],
        headings=(axis_name(rows), axis_name(columns)),
    )


@within_memory
def table(
    a: Values | None = None,
    b: Values | None = None,
    *more: Values,
    use_na: str = "no",
    dnn: Sequence[str] | None = None,
    **named: Values,
) -> Counts | CrossTable:
    """Count each value of ``a``, or each combination of the values of several variables.

    Parameters
    ----------
    a, b, *more : Series, Categorical, array or list
        ``a`` gives the rows and ``b`` the columns. Series are paired by their index. A table
        stands for all its columns.
    use_na : {"no", "ifany", "always"}
        Whether missing values are counted, under the label ``<NA>``.
    dnn : list of str, optional
        Names for the variables. The default is each Series' name.
    **named
        Further variables with their names, as in ``table(predicted=guess, truth=y)``.

    Returns
    -------
    Series for one variable, DataFrame for two, Series with a MultiIndex for more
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
    refuse_unknown(
        "table()", {k: v for k, v in named.items() if not is_vector(v)}, ["use_na", "dnn"]
    )
    given: list[Any] = [a, *([] if b is None else [b]), *more, *named.values()]
    given = given[1:] if a is None and named else given
    if len(given) == 1 and is_table(a):
        given = [column for _, column in as_frame(a).items()] or given
    columns = _aligned(given)
    own = [column.name for column in columns[: len(columns) - len(named)]]
    names = [*own, *named] if dnn is None else np.atleast_1d(dnn).tolist()
    if len(names) != len(columns):
        raise DataError(f"dnn= must have one name for each variable: {len(columns)} here.")
    coded = [_coded(column, name, use_na) for column, name in zip(columns, names, strict=True)]
    codes, levels = zip(*coded, strict=True)
    shape = [len(level) for level in levels]
    if math.prod(shape) > _MOST_CELLS:
        sizes = [
            f"{shape[0]:,} rows and {shape[1]:,} columns",
            *(f"{n:,} layers" for n in shape[2:]),
        ]
        raise DataError(
            f"The table would have {', by '.join(sizes)}. "
            "Group continuous values first, for example with pandas.cut."
        )
    places = np.array(codes)[:, np.min(codes, axis=0) >= 0]
    cells = np.ravel_multi_index(tuple(places), shape) if places.size else places[0]
    counts = np.bincount(cells, minlength=math.prod(shape))
    if len(shape) == 2:
        return CrossTable(counts.reshape(shape), *levels)
    return Counts(counts, levels[0] if len(shape) == 1 else pd.MultiIndex.from_product(levels))


def _aligned(variables: list[Any]) -> list[pd.Series]:
    """Each variable in the order of the first Series among them."""
    names = ["a", "b", *(f"variable {k + 1}" for k in range(2, len(variables)))]
    first = next((k for k, v in enumerate(variables) if isinstance(v, pd.Series)), 0)
    return [
        paired({names[first]: variables[first], names[k]: v})[-1] for k, v in enumerate(variables)
    ]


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
    """The number of cases and, for several variables, Pearson's test of their independence.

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
    """The summary of a table with a dimension for each variable."""
    total = counts.sum().item()
    if counts.ndim == 1 or counts.size == 0:
        return TableSummary(counts.ndim, total)
    with np.errstate(invalid="ignore", divide="ignore"):
        ways = set(range(counts.ndim))
        shares = [counts.sum(tuple(ways - {k}), keepdims=True) / total for k in ways]
        expected = reduce(np.multiply, shares, total)
        statistic = float(np.sum((counts - expected) ** 2 / expected))
    df = counts.size - 1 - sum(n - 1 for n in counts.shape)
    p_value = float(special.chdtrc(df, statistic)) if df or np.isnan(statistic) else 1.0
    is_ok = bool((expected >= _LEAST_EXPECTED - 1e-9).all())
    return TableSummary(counts.ndim, total, statistic, df, p_value, is_ok)
