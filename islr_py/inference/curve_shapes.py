"""The shape of a fitted curve in words: where it rises, where it falls, and by how much."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.predictor_grids import (
    grid_of,
    is_discrete,
    plottable_predictors,
    typical_frame,
    value_labels,
)
from islr_py.results.document import Name, Prose
from islr_py.results.readable import readable

# The ends of a curve rest on few rows, so they are left to the plot.
_QUANTILES = np.linspace(0.025, 0.975, 96)
# A reversal smaller than this share of the curve's whole range is not worth a clause.
_LEAST_TURN = 0.1
_MOST_STRETCHES = 3


def shape_of(fit: Fit, name: str, subject: Prose, log_base: float | None = None) -> Prose | None:
    """Such as "As x goes from 1 to 9, average y falls from 30 to 12 at 7, then rises to 15".

    The other predictors are at their typical values. A ``log_base`` undoes the log of a response.
    None if the column is neither a plain number nor a factor, or if nothing changes.
    """
    frame = fit.frame
    if name not in plottable_predictors(frame):
        return None
    source, has_levels = frame.sources[name], is_discrete(frame, name)
    if has_levels:
        grid = grid_of(frame, name)
    elif isinstance(source, Numeric) and source.kind != "date":
        values = np.unique(np.nanquantile(source.values, _QUANTILES, method="nearest"))
        grid = source.with_values(values)
    else:
        return None
    try:
        rows = typical_frame(frame, {name: grid})
    except UnseenLevelError:
        return None
    grid = grid.take(rows.positions)
    y = fit.response.expected(fit, rows)[:, -1]
    y = y if log_base is None else log_base**y
    if len(y) < 2 or not np.isfinite(y).all() or np.ptp(y) <= 1e-9 * np.abs(y).max():
        return None
    if has_levels:
        labels = value_labels(grid)
        low, high = (
            Prose(f"{readable(y[at], _digits(y))} for ", Name(labels[at]))
            for at in (y.argmin(), y.argmax())
        )
        return Prose("By ", Name(name), ", ", subject, " runs from ", low, " to ", high)
    assert isinstance(grid, Numeric)
    span = f" goes from {_plain(grid.values[0])} to {_plain(grid.values[-1])}, "
    return Prose("As ", Name(name), span, subject, " ", _course(grid.values, y))


def typical_values(fit: Fit, names: Sequence[str]) -> Prose:
    """Such as ", with age at 42 and sex at F": where ``shape_of`` holds these columns."""
    frame, pieces = fit.frame, list[str | Name]()
    for name in (name for name in names if name in plottable_predictors(frame)):
        value = frame.sources[name].take(np.array([frame.typical_rows[name]]))
        shown: str | Name = Name(value_labels(value)[0])
        if isinstance(value, Numeric) and value.kind not in ("date", "logical"):
            shown = _plain(value.values[0])
        pieces += [" and " if pieces else ", with ", Name(name), " at ", shown]
    return Prose(*pieces)


def turning_points(y: Floats) -> list[int]:
    """The positions of a curve's ends, and between them of each sizeable peak and trough.

    >>> turning_points(np.array([0.0, 5, 4.9, 10, 6]))
    [0, 3, 4]
    """
    least = _LEAST_TURN * np.ptp(y)
    extreme = int(np.argmax(np.abs(y - y[0]) > least))
    turns, direction = [0], np.sign(y[extreme] - y[0])
    for at in range(extreme, len(y)):
        change = direction * (y[at] - y[extreme])
        if change < -least:
            turns.append(extreme)
            direction = -direction
        if change > 0 or change < -least:
            extreme = at
    return [*turns, len(y) - 1]


def _course(x: Floats, y: Floats) -> str:
    turns, digits = turning_points(y), _digits(y)
    if len(turns) - 1 > _MOST_STRETCHES:
        low, high = readable(y.min(), digits), readable(y.max(), digits)
        return f"rises and falls several times, between {low} and {high}"
    clauses = []
    for start, end in pairwise(turns):
        verb = "rises" if y[end] > y[start] else "falls"
        origin = f" from {readable(y[0], digits)}" if start == 0 else ""
        place = f" at about {_plain(x[end])}" if end != turns[-1] else ""
        clauses.append(f"{verb}{origin} to {readable(y[end], digits)}{place}")
    return ", then ".join(clauses)


def _digits(y: Floats) -> int:
    """Enough to tell the ends of a small change in a large number apart."""
    return int(np.clip(2 + np.ceil(np.log10(np.abs(y).max() / np.ptp(y))), 3, 8))


def _plain(value: float) -> str:
    """Without a comma in four digits, which may be a year."""
    text = readable(value)
    return text.replace(",", "") if abs(value) < 10_000 else text
