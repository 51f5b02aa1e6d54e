"""Functions that make, reorder and convert factors."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.arguments import flag, whole_number
from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Level, Numeric, Vector, level_label
from islr_py.errors import DataError, listing
from islr_py.formula.limits import MAX_COLUMNS
from islr_py.formula.values import (
    Site,
    as_factor,
    as_text,
    column_of_numbers,
    elements,
    levels_first,
    logical,
    numbers,
    recycled,
    refuse_unseen,
    scalar,
)

# Text passed straight to one of these is meant as labels, however much it looks like numbers.
READ_LABELS = frozenset(
    {"C", "as.Date", "as.character", "as.factor", "as.numeric", "factor", "is.na", "ordered"}
)


def crossed(factors: Sequence[Factor], separator: str, first_varies_fastest: bool) -> Factor:
    """A factor with a level for every combination of levels."""
    sizes = [len(factor.levels) for factor in factors]
    if not 0 < math.prod(sizes) <= MAX_COLUMNS:
        raise DataError(f"it has {math.prod(sizes):,} combinations; the limit is {MAX_COLUMNS:,}.")
    step = -1 if first_varies_fastest else 1
    combinations = itertools.product(*(factor.labels for factor in factors[::step]))
    labels = [separator.join(combination[::step]) for combination in combinations]
    if len(set(labels)) < len(labels):
        raise DataError("two combinations get the same label. Choose another sep=.")
    codes = np.array(recycled(*(factor.codes for factor in factors)))
    cells = np.ravel_multi_index(tuple(codes[::step]), sizes[::step], mode="clip")
    return Factor(np.where((codes < 0).any(axis=0), -1, cells), tuple(labels))


def as_date(x: Vector) -> Numeric:
    """Days since 1970, from numbers or from text such as 2024-01-31."""
    if isinstance(x, Numeric):
        return Numeric(np.floor(x.values), "date")
    moments = pd.to_datetime(list(x.labels), format="ISO8601", errors="coerce", utc=True)
    if moments.hasnans:
        unreadable = np.array(x.labels)[moments.isna()]
        raise DataError(f"{listing(unreadable)} is not a date written as 2024-01-31.")
    days = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return Numeric(np.append(days, np.nan)[x.codes], "date")


def _as_factor(site: Site, x: Vector) -> Factor:
    factor = as_factor(x)
    return levels_first(factor, site.learn(lambda: factor.levels))


def make_factor(
    site: Site,
    x: Vector,
    levels: Vector | None = None,
    labels: Vector | None = None,
    ordered: Vector | None = None,
) -> Factor:
    """R's ``factor``. The levels found in the training rows are kept."""
    factor = as_factor(x)
    wanted = site.learn(
        lambda: factor.without_unused_levels().levels if levels is None else elements(levels)
    )
    if len(set(wanted)) < len(wanted):
        raise DataError("levels= repeats a level.")
    is_ordered = flag("ordered", scalar(ordered, "ordered", factor.ordered))
    factor = replace(levels_first(factor, wanted), ordered=is_ordered, contrast=None)
    if levels is not None:
        factor = factor.with_levels(wanted)
    elif is_ordered or labels is not None:
        refuse_unseen(factor, len(wanted), site.text)
    return factor if labels is None else _relabelled(factor, elements(labels))


def _ordered(
    site: Site, x: Vector, levels: Vector | None = None, labels: Vector | None = None
) -> Factor:
    return make_factor(site, x, levels, labels, logical([True]))


def _relabelled(factor: Factor, labels: list[Level]) -> Factor:
    if len(labels) != len(factor.levels):
        raise DataError(f"labels= has {len(labels)} values for {len(factor.levels)} levels.")
    return replace(factor, levels=tuple(labels)).with_levels(list(dict.fromkeys(labels)))


def _relevel(x: Vector, ref: Vector) -> Factor:
    if isinstance(x, Numeric) or x.ordered:
        raise DataError("it needs an unordered factor. Use factor(x, ordered = FALSE).")
    first = x.levels[_position_of(x, scalar(ref, "ref"))]
    return replace(as_factor(x), contrast=None).with_levels(list(dict.fromkeys([first, *x.levels])))


def _position_of(factor: Factor, reference: Level) -> int:
    """Text names a level. As in R, a number counts levels from 1."""
    if not isinstance(reference, str | bool):
        return whole_number("ref", reference, 1, len(factor.levels)) - 1
    if level_label(reference) not in factor.labels:
        raise DataError(f"{reference!r} is not among the levels {listing(factor.labels, 10)}.")
    return factor.labels.index(level_label(reference))


def _droplevels(site: Site, x: Vector) -> Factor:
    return make_factor(site, x)


def _interaction(
    x: Vector, *more: Vector, drop: Vector | None = None, sep: Vector | None = None
) -> Factor:
    # Unused levels are dropped from every variable, so drop= changes nothing.
    flag("drop", scalar(drop, "drop", False))
    factors = [as_factor(vector) for vector in (x, *more)]
    return crossed(factors, str(scalar(sep, "sep", ".")), first_varies_fastest=True)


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
    edges = site.learn(lambda: _edges(values, column_of_numbers(breaks, "breaks=")))
    closed_right = flag("right", scalar(right, "right", True))
    closed_end = flag("include.lowest", scalar(include_lowest, "include.lowest", False))
    codes = np.searchsorted(edges, values, side="left" if closed_right else "right") - 1
    if closed_end:
        codes[values == edges[0]], codes[values == edges[-1]] = 0, len(edges) - 2
    codes[codes > len(edges) - 2] = -1
    if labels is not None and elements(labels) == [False]:
        return Numeric(np.where(codes < 0, np.nan, codes + 1.0))
    digits = whole_number("dig.lab", scalar(dig_lab, "dig.lab", 3), 1, 22)
    is_ordered = flag("ordered_result", scalar(ordered_result, "ordered_result", False))
    factor = Factor(codes, _interval_labels(edges, digits, closed_right, closed_end), is_ordered)
    return factor if labels is None else _relabelled(factor, elements(labels))


def _edges(values: Floats, breaks: Floats) -> Floats:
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


def _as_numeric(site: Site, x: Vector) -> Numeric:
    """Text is read as numbers; a true factor gives the positions of its levels, as in R."""
    if isinstance(x, Numeric):
        return Numeric(x.values, names=x.names)
    if x.is_text:
        parsed = pd.to_numeric(pd.Series(x.labels, dtype=object), errors="coerce")
        return Numeric(np.append(parsed.to_numpy(dtype=np.float64), np.nan)[x.codes])
    known = site.learn(lambda: x.levels)
    factor = levels_first(x, known)
    refuse_unseen(factor, len(known), site.text)
    return Numeric(np.where(factor.missing(), np.nan, factor.codes + 1.0))


def _as_integer(site: Site, x: Vector) -> Numeric:
    return Numeric(np.trunc(_as_numeric(site, x).values))


def _as_logical(x: Vector) -> Numeric:
    return logical(numbers(x) != 0, np.isnan(numbers(x)))


def _as_character(x: Vector) -> Factor:
    return as_text(x)


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "as.Date": as_date,
    "as.character": _as_character,
    "as.double": _as_numeric,
    "as.factor": _as_factor,
    "as.integer": _as_integer,
    "as.logical": _as_logical,
    "as.numeric": _as_numeric,
    "as.ordered": _ordered,
    "cut": _cut,
    "droplevels": _droplevels,
    "factor": make_factor,
    "interaction": _interaction,
    "ordered": _ordered,
    "relevel": _relevel,
}
