"""What new rows have that the training rows lacked: new levels, and values outside their range.

Every model reads new rows by the same path, which reports here while ``predict`` is watching.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

from islr_py.arrays import Mask
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.formula.values import UnseenLevelError, refuse_unseen

# As shares of a range's width: what counts as well outside it, and what as mere rounding.
_FAR, _ROUNDING = 0.2, 1e-12


@dataclass(frozen=True)
class Outside:
    """How many rows lie beyond the two ``ends`` of a column's range, and whether any is far out."""

    ends: Numeric
    n_rows: int
    is_far: bool


@dataclass
class Novelty:
    """What was found in the latest table read. A new level is an error unless it ``is_excused``.

    ``kept`` marks the table's rows that are in its frame.
    """

    is_excused: bool = False
    unseen: dict[str, UnseenLevelError] = field(default_factory=dict)
    outside: dict[str, Outside] = field(default_factory=dict)
    kept: Mask | None = None


_watched: ContextVar[Novelty | None] = ContextVar("watched", default=None)


@contextmanager
def watching(is_excused: bool = False) -> Iterator[Novelty]:
    """Record what is new in the rows that are read within."""
    token = _watched.set(novelty := Novelty(is_excused))
    try:
        yield novelty
    finally:
        _watched.reset(token)


def is_watching() -> bool:
    """Whether this is within ``watching()``."""
    return _watched.get() is not None


def known_only(factor: Factor, known: int, name: str) -> Factor:
    """The factor with its first ``known`` levels. Any other is an error or, if excused, missing."""
    try:
        refuse_unseen(factor, known, name)
    except UnseenLevelError as error:
        if (novelty := _watched.get()) is None:
            raise
        if not novelty.is_excused:
            error.advice = ' To get NaN for such rows, use unseen="nan".'
            raise
        if novelty.kept is not None and len(error.rows) < len(novelty.kept):
            # The factor is the frame's, as a model's strata are.
            rows = novelty.kept.copy()
            rows[novelty.kept] = error.rows
            error.rows = rows
        novelty.unseen[name] = error
        return factor.with_levels(factor.levels[:known])
    return factor


def unseen_rows(n_rows: int) -> Mask:
    """The rows that ``known_only`` has excused."""
    rows, novelty = np.zeros(n_rows, dtype=bool), _watched.get()
    for error in novelty.unseen.values() if novelty else ():
        rows |= error.rows
    return rows


def note_kept(rows: Mask) -> None:
    """Record which of the table's rows are in its frame."""
    if (novelty := _watched.get()) is not None:
        novelty.kept = rows


def note_outside(ranges: Mapping[str, tuple[float, float]], columns: Mapping[str, Vector]) -> None:
    """Count the values that lie outside their column's range."""
    if (novelty := _watched.get()) is None:
        return
    for name, (low, high) in ranges.items():
        if isinstance(column := columns[name], Numeric):
            beyond = np.maximum(low - column.values, column.values - high)
            beyond = beyond[beyond > _ROUNDING * (high - low)]
            if len(beyond):
                ends = column.with_values(np.array([low, high]))
                is_far = bool(beyond.max() > _FAR * (high - low))
                novelty.outside[name] = Outside(ends, len(beyond), is_far)
