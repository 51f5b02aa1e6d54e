"""Cutting numbers and dates into intervals. The breaks are learnt from the training rows."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from islr_py.arguments import one_of, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.data.clocks import from_clock, time_labels, timestamps, to_clock
from islr_py.data.vectors import Factor, Numeric, Vector, is_date
from islr_py.errors import DataError
from islr_py.formula import values as read
from islr_py.formula.functions.dates import moments, on_one_clock
from islr_py.formula.functions.factors import relabelled
from islr_py.formula.values import Site
from islr_py.numerics.memory import MAX_COLUMNS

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
    read.column_of_numbers(x)
    values = read.exact_numbers(x)
    edges = site.learn(
        lambda: _date_edges(x, breaks) if is_date(x) else _edges(read.numbers(x), breaks)
    )
    closed_right = read.switch(right, "right", not is_date(x))
    closed_end = read.switch(include_lowest, "include.lowest")
    codes = _edges_below(edges, x, or_equal=not closed_right) - 1
    if closed_end:
        codes[values == edges[0]], codes[values == edges[-1]] = 0, len(edges) - 2
    codes[codes > len(edges) - 2] = -1
    if labels is not None and read.elements(labels) == [False]:
        return Numeric(np.where(codes < 0, np.nan, codes + 1.0))
    digits = read.whole(dig_lab, "dig.lab", default=3, most=22)
    is_ordered = read.switch(ordered_result, "ordered_result")
    if is_date(x):
        levels = _starting_dates(to_clock(edges, x.zone))
    else:
        levels = _interval_labels(edges, digits, closed_right, closed_end)
    factor = Factor(codes, levels, is_ordered)
    return factor if labels is None else relabelled(factor, read.elements(labels))


def _edges_below(edges: NDArray[Any], x: Vector, or_equal: bool) -> Ints:
    """How many edges lie below each value; all of them for a missing one."""
    values = read.exact_numbers(x)
    if values.dtype == object or edges.dtype == object:
        values, edges = np.where(x.missing(), 0, values), edges.astype(object)
    below = edges.searchsorted(values, "right" if or_equal else "left")
    return np.where(x.missing(), len(edges), below)


def _edges(values: Floats, given: Vector) -> NDArray[Any]:
    breaks = read.column_of_numbers(given, "breaks=")
    if len(breaks) != 1:
        edges = np.sort(read.exact_numbers(given)[~np.isnan(breaks)])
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


def _date_edges(x: Numeric, breaks: Vector) -> Floats:
    """Edges from a number of intervals, from dates, or from a period such as "2 months"."""
    if not isinstance(breaks, Factor) or len(breaks) > 1:
        return _edges(x.values, on_one_clock([x, breaks])[1])
    period = re.fullmatch(r"(?:([1-9]\d{0,5}) )?(\w+?)s?", str(read.scalar(breaks, "breaks")))
    unit = _PERIODS[one_of("breaks", period[2] if period else breaks.labels[0], _PERIODS)]
    assert period is not None
    known = moments(x).dropna().tz_localize(None)
    if known.empty:
        raise DataError("there are no dates to cut.")
    first, last = known.min().to_period(unit), known.max().to_period(unit)
    size = int(period[1] or 1)
    n = whole_number("the number of periods", (last - first).n // size + 1, 1, MAX_COLUMNS)
    starts = (first + k * size for k in range(n + 1))
    days = [start.asfreq("D", "start").ordinal for start in starts]
    return from_clock(np.array(days, dtype=np.float64), x.zone)


def _starting_dates(edges: Floats) -> tuple[str, ...]:
    """The first whole day of each interval; the time itself if that would repeat a day."""
    days = np.ceil(edges[:-1])
    starts = days if (days < edges[1:]).all() else edges[:-1]
    return tuple(time_labels(timestamps(starts).round("s")))


def _find_interval(x: Vector, vec: Vector) -> Numeric:
    x, vec = on_one_clock([x, vec])
    values, edges = read.column_of_numbers(x), read.exact_numbers(vec, "vec=")
    if np.isnan(read.column_of_numbers(vec, "vec=")).any() or (edges[1:] < edges[:-1]).any():
        raise DataError("vec= must be in increasing order, without NA.")
    return Numeric(np.where(np.isnan(values), np.nan, _edges_below(edges, x, or_equal=True)))


def _interval_labels(
    edges: Floats, digits: int, closed_right: bool, closed_end: bool
) -> tuple[str, ...]:
    for precision in range(digits, max(digits, 17) + 1):
        ends = [f"{edge + 0.0:.{precision}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    if edges.dtype == object:
        ends = list(map(str, edges))
    if ends[0] == "-Inf" and ends[-1] == "Inf":
        ends[-1] = " Inf"  # R pads the two to one width.
    opening, closing = "(]" if closed_right else "[)"
    labels = [f"{opening}{low},{high}{closing}" for low, high in itertools.pairwise(ends)]
    if closed_end:
        end = 0 if closed_right else -1
        labels[end] = f"[{labels[end][1:-1]}]"
    return tuple(labels)


FUNCTIONS: dict[str, Callable[..., Vector]] = {"cut": _cut, "findInterval": _find_interval}
