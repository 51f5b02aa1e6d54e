"""The best split of one node of a tree.

Each criterion depends on a group of rows only through its weight and a few sums: one of the
centred response, or one for each class. So running totals score every cut at once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints, Mask

MOST_SEARCHED_LEVELS = 20
LEFT, RIGHT, NEITHER = 0, 1, -1

_THRESHOLD_DIGITS = range(6, 18)
_MOST_MOVES = 200
_TINY = np.finfo(float).tiny

Purity = Callable[[Floats, Floats], Floats]


def squares_purity(sums: Floats, weight: Floats) -> Floats:
    """Σ sums² / weight: minus the residual sum of squares, or Gini's index, up to a constant."""
    purity: Floats = np.square(sums).sum(axis=0) / np.maximum(weight, _TINY)
    return purity


def entropy_purity(sums: Floats, weight: Floats) -> Floats:
    """2 Σ nₖ log(nₖ / n): minus the multinomial deviance."""
    purity: Floats = 2 * (_x_log_x(sums).sum(axis=0) - _x_log_x(weight))
    return purity


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores the splits of a node whose rows add up to ``sums`` and ``weight``.

    Gains within ``tolerance`` of each other are tied, so that rounding never picks the split.
    """

    purity: Purity
    sums: Floats
    weight: float
    mincut: float
    tolerance: float

    def gains(self, sums: Floats, weight: Floats) -> Floats:
        """The gain from sending each candidate group left; -∞ if a child would be too light.

        ``sums`` has the shape of ``weight`` after its first axis.
        """
        whole = self.sums.reshape(-1, *[1] * weight.ndim)
        rest = self.weight - weight
        gains = self.purity(sums, weight) + self.purity(whole - sums, rest)
        gains -= self.purity(self.sums, np.asarray(self.weight))
        return np.where(np.minimum(weight, rest) >= self.mincut, gains, -np.inf)

    def first_best(self, gains: Floats) -> Ints:
        """The first position along the last axis that ties with the largest gain."""
        is_best = gains >= gains.max(axis=-1, keepdims=True) - self.tolerance
        return np.asarray(is_best.argmax(axis=-1))


def best_cuts(judge: Judge, values: Floats, sums: Floats, weights: Floats) -> tuple[Floats, Ints]:
    """For each row of sorted ``values``, the best gain and the last position that goes left."""
    gains = judge.gains(sums[..., :-1].cumsum(axis=-1), weights[:, :-1].cumsum(axis=-1))
    gains[values[:, 1:] == values[:, :-1]] = -np.inf
    best = judge.first_best(gains)
    return gains[np.arange(len(best)), best], best


def threshold_between(below: float, above: float) -> float:
    """The midpoint to six digits, as R keeps it, or to as many more as tell the two apart."""
    middle = below / 2 + above / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in _THRESHOLD_DIGITS)
    return next((value for value in rounded if below < value <= above), above)


def best_subset(judge: Judge, sums: Floats, weights: Floats) -> tuple[float, Ints]:
    """The best gain from dividing a factor's levels, and the side to which each level goes.

    With a numeric response or two classes, the best division is a cut in the order of the levels'
    means (Breiman and others, 1984). With more classes every division is tried, up to a limit.
    """
    present = np.flatnonzero(weights)
    sides = np.full(len(weights), NEITHER, dtype=np.intp)
    if len(present) < 2:
        return -np.inf, sides
    sums, weights = sums[:, present], weights[present]
    if len(sums) <= 2 < len(present):
        gain, goes_left = _cut_in_order(judge, sums, weights, sums[-1] / weights)
    elif len(present) <= MOST_SEARCHED_LEVELS:
        gain, goes_left = _search_all(judge, sums, weights)
    else:
        gain, goes_left = _search_locally(judge, sums, weights)
    sides[present] = np.where(goes_left, LEFT, RIGHT)
    return gain, sides


def _cut_in_order(judge: Judge, sums: Floats, weights: Floats, key: Floats) -> tuple[float, Mask]:
    order = np.argsort(key, kind="stable")
    gains = judge.gains(sums[:, order[:-1]].cumsum(axis=1), weights[order[:-1]].cumsum())
    gains[np.diff(key[order]) == 0] = -np.inf
    best = judge.first_best(gains)
    return float(gains[best]), key <= key[order[best]]


def _search_all(judge: Judge, sums: Floats, weights: Floats) -> tuple[float, Mask]:
    """The first level stays left; bit j of a candidate's number sends level j + 1 with it."""
    levels = np.vstack([sums, weights])
    totals = levels[:, :1]
    for level in levels.T[1:]:
        totals = np.hstack([totals, totals + level[:, None]])
    gains = judge.gains(totals[:-1, :-1], totals[-1, :-1])
    best = int(judge.first_best(gains))
    bits = ((2 * best + 1) >> np.arange(len(weights))) & 1
    return float(gains[best]), bits == 1


def _search_locally(judge: Judge, sums: Floats, weights: Floats) -> tuple[float, Mask]:
    """Cut in the order of each class's share, then move single levels for as long as that gains."""
    starts = (_cut_in_order(judge, sums, weights, share) for share in sums / weights)
    gain, goes_left = max(starts, key=lambda start: start[0])
    for _ in range(min(len(weights), _MOST_MOVES)):
        signs = np.where(goes_left, -1.0, 1.0)
        moved = (sums @ goes_left)[:, None] + signs * sums
        gains = judge.gains(moved, weights @ goes_left + signs * weights)
        best = judge.first_best(gains)
        if gains[best] <= gain + judge.tolerance:
            break
        gain, goes_left[best] = float(gains[best]), not goes_left[best]
    return gain, goes_left == goes_left[0]


def _x_log_x(x: Floats) -> Floats:
    return x * np.log(np.maximum(x, _TINY))
