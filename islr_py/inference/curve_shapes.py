"""The shape of a fitted curve in words: where it rises, where it falls, and by how much."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.formula.values import UnseenLevelError
from islr_py.inference import predictor_grids as grids
from islr_py.results.document import Name, Prose
from islr_py.results.readable import readable
from islr_py.results.wording import say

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
    if name not in grids.plottable_predictors(frame):
        return None
    source, has_levels = frame.sources[name], grids.is_discrete(frame, name)
    if has_levels:
        grid = grids.grid_of(frame, name)
    elif isinstance(source, Numeric) and source.kind != "date":
        values = np.unique(np.nanquantile(source.values, _QUANTILES, method="nearest"))
        grid = source.with_values(values)
    else:
        return None
    try:
        rows = grids.typical_frame(frame, {name: grid})
    except UnseenLevelError:
        return None
    grid = grid.take(rows.positions)
    y = fit.response.expected(fit, rows)[:, -1]
    y = y if log_base is None else log_base**y
    if len(y) < 2 or not np.isfinite(y).all() or np.ptp(y) <= 1e-9 * np.abs(y).max():
        return None
    facts = {"column": name, "subject": subject, "digits": _digits(y)}
    extremes = {"low": y.min(), "high": y.max()}
    if has_levels:
        lowest, highest = (grids.value_labels(grid)[at] for at in (y.argmin(), y.argmax()))
        return say("terms.shape.levels", lowest=lowest, highest=highest, **extremes, **facts)
    assert isinstance(grid, Numeric)
    x, turns = grid.values, turning_points(y)
    facts |= {"start": _plain(x[0]), "end": _plain(x[-1])}
    if len(turns) - 1 > _MOST_STRETCHES:
        return say("terms.shape.wavy", **extremes, **facts)
    stretches = [(y[end] > y[start], y[end], _plain(x[end])) for start, end in pairwise(turns)]
    return say("terms.shape.curve", origin=y[0], stretches=stretches, **facts)


def typical_values(fit: Fit, names: Sequence[str]) -> list[tuple[str, str | Name]]:
    """Each of these columns, with the value at which ``shape_of`` holds it."""
    frame, held = fit.frame, list[tuple[str, str | Name]]()
    for name in (name for name in names if name in grids.plottable_predictors(frame)):
        value = frame.sources[name].take(np.array([frame.typical_rows[name]]))
        if isinstance(value, Numeric) and value.kind not in ("date", "logical"):
            held.append((name, _plain(value.values[0])))
        else:
            held.append((name, Name(grids.value_labels(value)[0])))
    return held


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


def _digits(y: Floats) -> int:
    """Enough to tell the ends of a small change in a large number apart."""
    return int(np.clip(2 + np.ceil(np.log10(np.abs(y).max() / np.ptp(y))), 3, 8))


def _plain(value: float) -> str:
    """Without a comma in four digits, which may be a year."""
    text = readable(value)
    return text.replace(",", "") if abs(value) < 10_000 else text
