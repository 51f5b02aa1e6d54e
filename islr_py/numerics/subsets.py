"""Greedy searches for the columns that leave the least residual sum of squares.

Every search takes columns of at most unit length from which the intercept has been removed, and
offers what it finds to a ``Leaders`` board.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from islr_py.arrays import Floats

Subset = tuple[int, ...]

# A column with no more than this squared length left is determined by those already chosen.
NOTHING_LEFT = 1e-22
# Subsets this close are tied, and the first one found keeps its place.
_TIED = 1e-11


class Leaders:
    """The ``keep`` best subsets found so far of each size up to ``largest``."""

    def __init__(self, largest: int, keep: int) -> None:
        self.largest, self.keep = largest, keep
        self.by_size: list[dict[Subset, float]] = [{} for _ in range(largest + 1)]
        self.to_beat = np.append(-np.inf, np.full(largest, np.inf))

    def offer(self, columns: Sequence[int], rss: float) -> None:
        """Record the subset if it is among the best of its size."""
        size = len(columns)
        if size > self.largest or not rss < self.to_beat[size]:
            return
        found = self.by_size[size]
        found.setdefault(tuple(sorted(map(int, columns))), rss)
        if len(found) > self.keep:
            del found[max(found, key=found.__getitem__)]
        if len(found) == self.keep:
            self.to_beat[size] = max(found.values()) * (1 - _TIED)

    def best_of(self, rss: Floats) -> list[int]:
        """The positions of as many of the smallest values as could be recorded; ties in order."""
        ranked = np.where(rss <= rss.min() * (1 + _TIED), rss.min(), rss)
        return list(map(int, np.argsort(ranked, kind="stable")[: self.keep]))

    def subsets(self) -> list[Subset]:
        """All that were recorded, by size and then from best to worst."""
        return [subset for found in self.by_size for subset in sorted(found, key=found.__getitem__)]


def forward(x: Floats, y: Floats, leaders: Leaders) -> None:
    """Add the column that helps most, again and again."""
    chosen: list[int] = []
    left = np.column_stack([x, y])
    while len(chosen) < leaders.largest and (best := _offer_additions(left, chosen, leaders)) >= 0:
        chosen.append(best)
        left = without_column(left, best)


def backward(x: Floats, y: Floats, leaders: Leaders) -> None:
    """Remove the column that helps least, again and again. The columns must be independent."""
    factor, estimates, rss = inverse_form(x, y)
    chosen = list(range(x.shape[1]))
    leaders.offer(chosen, rss)
    while len(chosen) > 1:
        variances = np.einsum("ij,ij->i", factor, factor)
        after = rss + estimates**2 / variances
        ranked = leaders.best_of(after)
        for position in ranked:
            leaders.offer(chosen[:position] + chosen[position + 1 :], after[position])
        worst = ranked[0]
        slopes = factor @ factor[worst] / variances[worst]
        factor = np.delete(factor - np.outer(slopes, factor[worst]), worst, axis=0)
        estimates = np.delete(estimates - slopes * estimates[worst], worst)
        rss = after[worst]
        del chosen[worst]


def sequential_replacement(x: Floats, y: Floats, leaders: Leaders) -> None:
    """Improve each size by swaps, starting from the size before and from forward selection."""
    both = np.column_stack([x, y])
    greedy = Leaders(leaders.largest, 1)
    forward(x, y, greedy)
    chosen: list[int] = []
    for start in greedy.subsets():
        if (best := _offer_additions(_without_columns(both, chosen), chosen, leaders)) < 0:
            return
        starts = {frozenset(columns): list(columns) for columns in (start, [*chosen, best])}
        _, chosen = min(_swapped(both, columns, leaders) for columns in starts.values())


def _swapped(both: Floats, chosen: list[int], leaders: Leaders) -> tuple[float, list[int]]:
    """Replace each column in turn by the best outsider, until a whole round changes nothing."""
    rss, unchanged = np.inf, 0
    while unchanged < len(chosen):
        first, *chosen = chosen
        left = _without_columns(both, chosen)
        best = _offer_additions(left, chosen, leaders)
        kept, replaced = _rss_after_adding(left[:, [first, best, -1]])
        is_better = replaced < min(rss, kept) * (1 - _TIED)
        chosen.append(best if is_better else first)
        rss, unchanged = (replaced, 1) if is_better else (min(rss, kept), unchanged + 1)
    return rss, chosen


def _without_columns(both: Floats, columns: list[int]) -> Floats:
    basis = np.linalg.qr(both[:, columns])[0]
    return np.asarray(both - basis @ (basis.T @ both))


def inverse_form(x: Floats, y: Floats) -> tuple[Floats, Floats, float]:
    """F with F F' = (X'X)⁻¹, the estimates b, and the RSS. Dropping j adds b²ⱼ / ‖Fⱼ‖² to it."""
    p = x.shape[1]
    triangle = np.asarray(np.linalg.qr(np.column_stack([x, y]), mode="r"))
    factor = solve_triangular(triangle[:p, :p], np.eye(p))
    return factor, factor @ triangle[:p, p], float(triangle[p:, p] @ triangle[p:, p])


def without_column(left: Floats, position: int) -> Floats:
    """What remains of every column after projecting one out."""
    column = left[:, position]
    return np.asarray(left - np.outer(column, column @ left / (column @ column)))


def _offer_additions(left: Floats, chosen: Sequence[int], leaders: Leaders) -> int:
    """Offer the best one-column extensions, and return the best column; -1 if none is new.

    ``left`` is [X y] with the chosen columns projected out.
    """
    after = _rss_after_adding(left)
    after[list(chosen)] = np.inf
    ranked = leaders.best_of(after)
    for column in ranked:
        leaders.offer([*chosen, column], after[column])
    return ranked[0] if np.isfinite(after[ranked[0]]) else -1


def _rss_after_adding(left: Floats) -> Floats:
    x, y = left[:, :-1], left[:, -1]
    squares = np.einsum("ij,ij->j", x, x)
    after = np.maximum(y @ y - (y @ x) ** 2 / np.maximum(squares, NOTHING_LEFT), 0)
    return np.where(squares > NOTHING_LEFT, after, np.inf)
