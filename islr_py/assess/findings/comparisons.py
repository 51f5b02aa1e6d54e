"""Which values of a predictor to compare, and where, so that each comparison has data behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.findings.predictors import Covariate, Value
from islr_py.inference.predictor_grids import natural_step, thinned
from islr_py.numerics.ranking import largest

_MOST_SETTINGS = 6
_MOST_LEVELS = 40
_MOST_VARIED = 2
_POINTS = (0.1, 0.5, 0.9)
_FACTORS = (2, 1.1, 1.01, 1.001)


@dataclass(frozen=True, eq=False)
class Setting:
    """The values ``at`` which some predictors stand, and the ``rows`` that are like that."""

    rows: Ints
    at: dict[Covariate, Value] = field(default_factory=dict)

    def where(self, predictor: Covariate, value: Value, rows: Ints) -> "Setting":
        """With one more predictor set."""
        return Setting(rows, self.at | {predictor: value})


@dataclass(frozen=True, eq=False)
class PlannedChange:
    """Some ``values`` of a predictor in one setting.

    They are "levels", with these ``codes``; "points" on a curve; or the ends of a "step" or of a
    "multiple" of this ``size``, which may be taken anywhere. A typical change is ``reach`` of them.
    """

    predictor: Covariate
    setting: Setting
    kind: Literal["levels", "points", "step", "multiple"]
    values: Sequence[Value]
    codes: Sequence[int] = ()
    size: float = 1.0
    reach: float = 1.0

    def apart(self, low: int, high: int, others: Sequence[Covariate]) -> Covariate | None:
        """A number in which the levels at these two positions have no values in common."""
        if not self.codes:
            return None
        rows = self.setting.rows
        groups = [thinned(self.predictor.rows_at(rows, self.codes[k])) for k in (low, high)]
        for other in (p for p in others if p.factor is None and all(map(len, groups))):
            if _overlap([other.x[group] for group in groups]) is None:
                return other
        return None


@dataclass(frozen=True, eq=False)
class Plan:
    """A predictor's comparisons, at each level or at both quartiles of its ``moderators``.

    Its other ``partners`` in interactions are averaged over, or stand where there are data. If it
    ``is_averaged`` over the rows, every other number keeps its own values. If the link
    ``bends`` every line, each number is read as a curve.
    """

    predictor: Covariate
    rows: Ints
    partners: Sequence[Covariate]
    moderators: Sequence[Covariate]
    is_averaged: bool
    bends: bool

    @property
    def comparisons(self) -> list[PlannedChange]:
        """No more than a reader can take in."""
        return self._all[:_MOST_SETTINGS]

    @property
    def is_partial(self) -> bool:
        """Whether some settings are left out."""
        return max(self._cells[1], len(self._all)) > _MOST_SETTINGS

    @cached_property
    def _cells(self) -> tuple[list[Setting], int]:
        factors = [p for p in self.partners if p.factor and not (self.is_averaged and p.is_recoded)]
        factors = [p for p in factors if p in self.moderators or self._confines(p)]
        return cells(self.rows, factors, _MOST_SETTINGS)

    @cached_property
    def _all(self) -> list[PlannedChange]:
        numbers = [p for p in self.partners if p.factor is None and not self.is_averaged]
        varied = [p for p in self.moderators if p in numbers][:_MOST_VARIED]
        found = []
        for cell in self._cells[0]:
            for codes, rows in _level_sets(self.predictor, cell.rows, numbers):
                settings = [replace(cell, rows=rows)]
                for other in [*varied, *(p for p in numbers if p not in varied)]:
                    split = _halves if other in varied else _middle
                    settings = [part for setting in settings for part in split(setting, other)]
                found += [self._comparison(setting, codes) for setting in settings]
        return [comparison for comparison in found if comparison]

    @cached_property
    def _points(self) -> list[float]:
        """Where a curve is read; nothing if the predictor is not read as one."""
        p = self.predictor
        is_curve = p.factor is None and (self.bends or p.shape == "curve") and not self.is_averaged
        return p.typical(self.rows, *_POINTS) if is_curve else []

    def _covers(self, rows: Ints) -> bool:
        x = self.predictor.x[rows]
        return bool(x.min() <= self._points[0] and self._points[-1] <= x.max())

    def _confines(self, factor: Covariate) -> bool:
        """Whether some level has no data at an end of the curve, which rules out an average."""
        groups = (factor.rows_at(self.rows, code) for code in factor.levels_in(self.rows))
        return bool(self._points) and not all(map(self._covers, groups))

    def _comparison(self, setting: Setting, codes: list[int]) -> PlannedChange | None:
        p, rows = self.predictor, setting.rows
        if codes:
            return PlannedChange(p, setting, "levels", [p.level(code) for code in codes], codes)
        x = p.x[rows]
        if (low := float(x.min())) == (high := float(x.max())):
            return None
        if self._points:
            points = self._points if self._covers(rows) else p.typical(rows, *_POINTS)
            points = points if len(points) > 1 else [low, high]
            return PlannedChange(p, setting, "points", [p.number(v) for v in points])
        start = p.typical(rows, 0.25)[0]
        if p.shape == "log" and not self.is_averaged:
            spread = 2 * float(np.log(x).std())
            size = next((f for f in _FACTORS if np.log(f) <= spread), _FACTORS[-1])
            start = start if start * size <= high else low
            ends = [p.number(float(f"{v:.15g}")) for v in (start, start * size)]
            return PlannedChange(p, setting, "multiple", ends, (), size, spread / np.log(size))
        step = _step(p.x[thinned(self.rows)])
        step = step if step <= high - low else min(_step(x), high - low)
        start = start if start + step <= high else low
        ends = [p.number(float(f"{v:.15g}")) for v in (start, start + step)]
        return PlannedChange(p, setting, "step", ends, (), step, 2 * x.std() / step)


def cells(rows: Ints, factors: Sequence[Covariate], most: int) -> tuple[list[Setting], int]:
    """The commonest combinations of these factors' levels, and how many the data have."""
    codes = [predictor.factor.codes[rows] for predictor in factors if predictor.factor]
    if not codes:
        return [Setting(rows)], 1
    cell = np.zeros(len(rows), np.intp)
    for column in codes:
        _, first, cell = np.unique(cell * (column.max() + 1) + column, True, True)
    found = []
    for k in _commonest(np.bincount(cell), most):
        at = {p: p.level(int(c[first[k]])) for p, c in zip(factors, codes, strict=True)}
        found.append(Setting(rows[cell == k], at))
    return found, len(first)


def _commonest(sizes: Ints, most: int) -> Ints:
    """Ties are spread from the first to the last, so that a trial's later visits are seen too."""
    least = sizes[largest(sizes, most)].min()
    above, tied = np.flatnonzero(sizes > least), np.flatnonzero(sizes == least)
    places = np.linspace(0, len(tied) - 1, min(most - len(above), len(tied))).round()
    return np.union1d(above, tied[places.astype(np.intp)])


def _step(x: Floats) -> float:
    """A power of ten near the spread. A long tail must not make it too large for most rows."""
    low, high = np.quantile(x := x[np.isfinite(x)], [0.05, 0.95])
    return min(natural_step(x), natural_step(2 * np.clip(x, low, high) if low < high else x))


def _overlap(groups: Sequence[Floats]) -> tuple[float, float] | None:
    """The range that all the groups cover; None if there is none, or if their ranges only touch."""
    low, high = max(x.min() for x in groups), min(x.max() for x in groups)
    is_touching = low == high and all(np.ptp(x) > 0 for x in groups)
    return None if low > high or is_touching else (low, high)


def _level_sets(
    predictor: Covariate, rows: Ints, numbers: Sequence[Covariate]
) -> list[tuple[list[int], Ints]]:
    """All the levels, if they share a range of the numbers; or else each pair of neighbours."""
    if predictor.factor is None:
        return [([], rows)]
    if not 2 <= len(codes := predictor.levels_in(rows)) <= _MOST_LEVELS:
        return []

    def shared(chosen: Sequence[int]) -> Ints:
        groups = [predictor.rows_at(rows, code) for code in chosen] if numbers else []
        inside = predictor.rows_at(rows, *chosen)
        for other in numbers:
            low, high = _overlap([other.x[group] for group in groups]) or (np.inf, -np.inf)
            inside = inside[(other.x[inside] >= low) & (other.x[inside] <= high)]
        return inside

    if len(inside := shared(codes)):
        return [(codes, inside)]
    codes.sort(key=lambda code: np.median(numbers[0].x[predictor.rows_at(rows, code)]))
    pairs = [sorted(pair) for pair in pairwise(codes)]
    return [(pair, inside) for pair in pairs if len(inside := shared(pair))][:_MOST_SETTINGS]


def _halves(setting: Setting, other: Covariate) -> list[Setting]:
    """At each quartile, with the rows on that side of the middle."""
    rows = setting.rows
    ends = other.typical(rows, 0.25, 0.75)
    ends = ends if len(ends) == 2 else other.typical(rows, 0, 1)
    x, middle = other.x[rows], np.mean(ends)
    sides = [x <= middle, x >= middle] if len(ends) == 2 else [np.ones(len(x), bool)]
    return [
        setting.where(other, other.number(v), rows[s]) for v, s in zip(ends, sides, strict=True)
    ]


def _middle(setting: Setting, other: Covariate) -> list[Setting]:
    """A straight line is averaged by leaving it at its mean, if the rows reach that far."""
    x = other.x[setting.rows]
    if other.shape == "line" and x.min() <= other.x.mean() <= x.max():
        return [setting]
    return [setting.where(other, other.number(other.typical(setting.rows, 0.5)[0]), setting.rows)]
