"""The table of counts that a test was given, or that its vectors or its formula make."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.frames import as_frame, is_vector
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, listing
from islr_py.inference.classical.given import Given, as_factor, numbers
from islr_py.inference.classical.study import Study
from islr_py.results.printing import axis_labels, axis_name

_MOST_CELLS = 10**7


def read_table(given: Given) -> Study:
    """A study whose ``counts`` are a two-way table, or one column for a one-way table."""
    x = given.x
    if given.is_formula or given.y is not None or holds_labels(x):
        return _tabulated(given)
    if hasattr(x, "columns") and not isinstance(x, pd.DataFrame):
        x = as_frame(x, "x")
    values = whole_counts("x", list(x.values()) if isinstance(x, dict) else x)
    if values.ndim not in (1, 2) or isinstance(getattr(x, "index", None), pd.MultiIndex):
        raise DataError("x must be a table of one or two variables. Make one with table(a, b).")
    labelled = (pd.Series(x) if values.ndim == 1 else pd.DataFrame(x).T) if type(x) is dict else x
    counts = pd.DataFrame(values).rename(index=lambda k: k + 1, columns=lambda k: k + 1)
    if isinstance(labelled, pd.Series | pd.DataFrame):
        counts = pd.DataFrame(
            values, labelled.index, getattr(labelled, "columns", None) if values.ndim == 2 else None
        )
    _refuse_totals(counts)
    counts = counts.T if len(counts) == 1 and counts.index.name is None else counts
    names = [name for axis in counts.axes if (name := axis_name(axis))]
    return replace(given.study, name=" and ".join(names) or "x", counts=counts)


def is_by_frequency(x: Any) -> bool:
    """Whether ``value_counts`` has put the commonest level first, where R's table would not."""
    is_counts = isinstance(x, pd.Series) and x.name == "count" and x.is_monotonic_decreasing
    return is_counts and not x.index.is_monotonic_increasing


def holds_labels(x: Any) -> bool:
    """Whether this is a vector of outcomes, such as "Yes" and "No", and not of counts."""
    kinds = ("string", "boolean", "categorical")
    return is_vector(x) and pd.api.types.infer_dtype(pd.Series(x).dropna()) in kinds


def whole_counts(name: str, values: Any) -> Floats:
    """The values as an array, if all are whole numbers from 0 up."""
    try:
        counts = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError(
            f"{name} must be counts: numbers, in rows of equal length. To count the labels in "
            "two columns, use table(a, b)."
        ) from None
    if not np.isfinite(counts).all():
        raise DataError(f"{name} has a missing or infinite count. Write 0 for an empty cell.")
    if (counts < 0).any():
        raise DataError(f"{name} has a negative count, {counts.min():g}.")
    if (is_part := np.abs(counts - counts.round()) > 1e-7).any():
        raise DataError(
            f"{name} must be whole counts, but holds {counts[is_part].flat[0]:g}. Pass the numbers "
            "of cases, not proportions, percentages or measurements."
        )
    return counts.round()


def _refuse_totals(counts: pd.DataFrame) -> None:
    for table in (counts, counts.T):
        last = axis_labels(table.index[-1:])
        is_named = len(table) > 2 and last[0].lower() in ("all", "sum", "total")
        if is_named and table.iloc[-1].equals(table.iloc[:-1].sum()):
            raise DataError(f"The table includes its totals, as {last[0]!r}. Leave them out.")


def _tabulated(given: Given) -> Study:
    """Count the rows. "a ~ b" has b's levels as its rows, and "n ~ a + b" adds up n."""
    if not given.is_formula and np.ndim(given.x) == 2:
        raise DataError(f"x is already a table, so leave out {given.second}. Name other arguments.")
    if not (columns := given.columns()):
        raise given.wrong_formula("~ a + b")
    weights, last = None, getattr(columns[-1][1], "values", np.zeros(1))
    if given.y is not None and (last % 1).any() and np.isclose(last.sum(), 1):
        raise DataError("The second argument looks like probabilities. Pass them as p=.")
    first = getattr(columns[0][1], "values", np.zeros(0))
    is_distinct = given.y is not None and len(np.unique(first)) == len(last) > 1
    if is_distinct and first.max() > len(first) and np.isclose(first.sum(), last.sum()):
        raise DataError(
            "x and y look like observed and expected counts, not labels. Pass the expected ones as "
            "chisq_test(x, p=y, rescale_p=True); or for two rows of a table, pass [x, y]."
        )
    # "n ~ a" lists counts if it has one row for each level of a.
    is_listed = len(columns) == 2 and as_factor(*columns[1]).counts().max(initial=0) == 1
    if given.has_response and isinstance(columns[0][1], Numeric) and (columns[2:] or is_listed):
        weights = whole_counts(columns[0][0], numbers(*columns.pop(0)))
    elif given.has_response:
        columns.reverse()
    if len(columns) > 2:
        raise given.wrong_formula("~ a + b", "outcome ~ group", "count ~ a + b")
    factors = [as_factor(*column) for column in columns]
    rows = np.flatnonzero(~np.any([factor.missing() for factor in factors], axis=0))
    n_missing = given.study.n_missing + len(factors[0]) - len(rows)
    # A one-way table keeps an empty level, for which p= may have a probability.
    factors = [
        f.take(rows).without_unused_levels() if factors[1:] else f.take(rows) for f in factors
    ]
    axes = [pd.Index(f.labels, name=name) for f, (name, _) in zip(factors, columns, strict=True)]
    shape = [len(axis) for axis in axes]
    if not len(rows) or np.prod(shape) > _MOST_CELLS:
        cause = "are too many values. Group them first" if len(rows) else "is no complete row"
        raise DataError(f"{listing(dict(columns))} cannot be counted: there {cause}.")
    cells = np.ravel_multi_index([factor.codes for factor in factors], shape)
    counts = np.bincount(cells, None if weights is None else weights[rows], np.prod(shape))
    table = pd.DataFrame(counts.reshape(shape), axes[0], axes[1] if axes[1:] else None, float)
    return replace(given.study, name=" and ".join(dict(columns)), counts=table, n_missing=n_missing)


def require_two_way(study: Study) -> None:
    """Refuse a table with fewer than two rows or columns."""
    if min(study.counts.shape) < 2:
        raise DataError(
            f"{study.call.function}() needs two variables with at least two levels each, but the "
            f"table of {study.name} is {' by '.join(map(str, study.counts.shape))}."
        )


def require_filled(study: Study) -> None:
    """Refuse a row or a column with no cases, whose expected counts would be 0."""
    for side, table in (("row", study.counts), ("column", study.counts.T)):
        if empty := axis_labels(table.index[table.sum(axis=1) == 0]):
            raise DataError(f"The table has no cases in the {side} {listing(empty)}. Leave it out.")
