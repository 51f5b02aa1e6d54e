"""Cutting numbers and dates into intervals. The breaks are learnt from the training rows."""

import itertools
import re
from collections.abc import Callable

import numpy as np

from islr_py.arguments import one_of, whole_number
from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError
from islr_py.formula.functions.dates import as_date, moments
from islr_py.formula.functions.factors import relabelled
from islr_py.formula.limits import MAX_COLUMNS
from islr_py.formula.values import (
    Site,
    as_level,
    column_of_numbers,
    elements,
    scalar,
    switch,
    whole,
)

# R's periods, as pandas names them. A week starts on Monday.
_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def _cut(
    site: Site,
    x: Vector,
    breaks: Vector,
    labels: Vector | None = None,
    include_lowest: Vector | None = None,
    right: Vector | None = None,
    dig_lab: Vector | None = None,
    ordered_result: Vector | None = None,
) -> Vector:
    values = column_of_numbers(x)
    is_date = isinstance(x, Numeric) and x.kind == "date"
    edges = site.learn(lambda: (_date_edges if is_date else _edges)(values, breaks))
    closed_right = switch(right, "right", not is_date)
    closed_end = switch(include_lowest, "include.lowest")
    codes = np.searchsorted(edges, values, side="left" if closed_right else "right") - 1
    if closed_end:
        codes[values == edges[0]], codes[values == edges[-1]] = 0, len(edges) - 2
    codes[codes > len(edges) - 2] = -1
    if labels is not None and elements(labels) == [False]:
        return Numeric(np.where(codes < 0, np.nan, codes + 1.0))
    digits = whole(dig_lab, "dig.lab", default=3, most=22)
    is_ordered = switch(ordered_result, "ordered_result")
    if is_date:
        levels = _starting_dates(edges)
    else:
        levels = _interval_labels(edges, digits, closed_right, closed_end)
    factor = Factor(codes, levels, is_ordered)
    return factor if labels is None else relabelled(factor, elements(labels))


def _edges(values: Floats, given: Vector) -> Floats:
    breaks = column_of_numbers(given, "breaks=")
    if len(breaks) != 1:
        edges = np.sort(breaks[~np.isnan(breaks)])
        if not 2 <= len(edges) <= MAX_COLUMNS or (edges[1:] == edges[:-1]).any():
            raise DataError(f"breaks= needs from 2 to {MAX_COLUMNS:,} values, none repeated.")
        return edges
    intervals = whole_number("breaks", breaks[0], 2, MAX_COLUMNS)
    finite = values[np.isfinite(values)]
    if len(finite) == 0 or finite.min() == finite.max():
        raise DataError("the values do not vary, so there is no range to cut.")
    edges = np.linspace(finite.min(), finite.max(), intervals + 1)
    margin = (edges[-1] - edges[0]) / 1000
    edges[[0, -1]] += (-margin, margin)
    return edges


def _date_edges(days: Floats, breaks: Vector) -> Floats:
    """Edges from a number of intervals, from dates, or from a period such as "2 months"."""
    if not isinstance(breaks, Factor):
        return _edges(days, breaks)
    if len(breaks) > 1:
        return _edges(days, as_date(breaks))
    period = re.fullmatch(r"(?:([1-9]\d{0,5}) )?(\w+?)s?", str(scalar(breaks, "breaks")))
    unit = _PERIODS[one_of("breaks", period[2] if period else breaks.labels[0], _PERIODS)]
    assert period is not None
    known = moments(Numeric(days, "date")).dropna()
    if known.empty:
        raise DataError("there are no dates to cut.")
    first, last = known.min().to_period(unit), known.max().to_period(unit)
    size = int(period[1] or 1)
    n = whole_number("the number of periods", (last - first).n // size + 1, 1, MAX_COLUMNS)
    starts = (first + k * size for k in range(n + 1))
    return np.array([start.asfreq("D", "start").ordinal for start in starts], dtype=np.float64)


def _starting_dates(edges: Floats) -> tuple[str, ...]:
    """The first whole day of each interval; the time itself if that would repeat a day."""
    days = np.ceil(edges[:-1])
    starts = days if (days < edges[1:]).all() else edges[:-1]
    return tuple(str(as_level(start, "date")) for start in starts.tolist())


def _find_interval(x: Vector, vec: Vector) -> Numeric:
    values, edges = column_of_numbers(x), column_of_numbers(vec, "vec=")
    if np.isnan(edges).any() or (np.diff(edges) < 0).any():
        raise DataError("vec= must be in increasing order, without NA.")
    return Numeric(np.where(np.isnan(values), np.nan, np.searchsorted(edges, values, "right")))


def _interval_labels(
    edges: Floats, digits: int, closed_right: bool, closed_end: bool
) -> tuple[str, ...]:
    for precision in range(digits, max(digits, 17) + 1):
        ends = [f"{edge + 0.0:.{precision}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    if ends[0] == "-Inf" and ends[-1] == "Inf":
        ends[-1] = " Inf"  # R pads the two to one width.
    opening, closing = "(]" if closed_right else "[)"
    labels = [f"{opening}{low},{high}{closing}" for low, high in itertools.pairwise(ends)]
    if closed_end:
        end = 0 if closed_right else -1
        labels[end] = f"[{labels[end][1:-1]}]"
    return tuple(labels)


FUNCTIONS: dict[str, Callable[..., Vector]] = {"cut": _cut, "findInterval": _find_interval}
