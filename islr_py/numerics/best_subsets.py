"""The best subsets of every size, found exactly.

Branch and bound (Furnival and Wilson, 1974) starts from all the columns and drops them one at a
time. A node is a model in which some columns are fixed and the rest are free to go. With the free
ones sorted from most to least useful, child j drops the jth and fixes those before it, so that
every subset is met once. Dropping columns never lowers the RSS, so dropping d of them costs at
least the dth smallest of their separate costs. A branch is cut when that rules out every size
within it. Nodes with equally many free columns are handled together, as arrays.

Few columns out of very many give no useful bounds, and are simply enumerated.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics import subsets

_BATCH_CELLS = 400_000
# A ridge this small makes dependent columns invertible, and leaves other subsets' RSS alone.
_RIDGE = 1e-7
_MOST_BOUNDED_COLUMNS = 50
_MOST_BOUNDED_SUBSETS = 2**45
# With no more rows than columns, large models fit exactly and the bounds cut little.
_MOST_UNBOUNDED_SUBSETS = 2**30
_MOST_ENUMERATED_WORK = 3e8
_WORK_OF_A_CALL = 3_000


class _Nodes(NamedTuple):
    """Models with equally many free columns; the first axis of each field runs over them."""

    members: Mask
    free: Ints
    factor: Floats
    estimates: Floats
    rss: Floats


def is_practical(df: int, p: int, largest: int) -> bool:
    """Whether a search for up to ``largest`` of p columns ends in about a minute, even on noise."""
    if _is_worth_enumerating(p, largest):
        return True
    most = _MOST_BOUNDED_SUBSETS if df > p else _MOST_UNBOUNDED_SUBSETS
    return p <= _MOST_BOUNDED_COLUMNS and sum(math.comb(p, k) for k in range(largest + 1)) <= most


def exhaustive(x: Floats, y: Floats, leaders: subsets.Leaders, *, is_singular: bool) -> None:
    """Find the best subsets. ``is_singular`` says that some columns determine others."""
    p = x.shape[1]
    if _is_worth_enumerating(p, leaders.largest):
        subsets.forward(x, y, leaders)
        _enumerate(np.column_stack([x, y]), [], leaders)
        return
    subsets.sequential_replacement(x, y, leaders)
    if is_singular:
        x, y = np.vstack([x, _RIDGE * np.eye(p)]), np.append(y, np.zeros(p))
    factor, estimates, rss = subsets.inverse_form(x, y)
    leaders.offer(range(p), rss)
    everything = np.ones((1, p), dtype=bool)
    root = _Nodes(everything, np.arange(p)[None], factor[None], estimates[None], np.array([rss]))
    waiting = {p: [root]}
    while waiting:
        # Full batches of small nodes go first, which bounds the memory held.
        full = [m for m, parts in waiting.items() if _cells(parts) >= _BATCH_CELLS]
        parts = waiting.pop(min(full) if full else max(waiting))
        for children in _children(_Nodes(*map(np.concatenate, zip(*parts, strict=True))), leaders):
            waiting.setdefault(children.free.shape[1], []).append(children)


def _cells(parts: list[_Nodes]) -> int:
    return sum(part.factor.size for part in parts)


def _children(nodes: _Nodes, leaders: subsets.Leaders) -> Iterator[_Nodes]:
    """Offer each node's children, and yield those under which a better subset could lie."""
    variances = np.einsum("nij,nij->ni", nodes.factor, nodes.factor)
    after = nodes.rss[:, None] + nodes.estimates**2 / variances
    order = np.argsort(-after, axis=1)
    after = np.take_along_axis(after, order, axis=1)
    m, sizes = after.shape[1], nodes.members.sum(axis=1)
    to_beat = np.append(leaders.to_beat, np.full(nodes.members.shape[1], -np.inf))

    for node, j in np.argwhere(after < to_beat[sizes - 1, None]):
        inside = np.flatnonzero(nodes.members[node])
        leaders.offer(inside[inside != nodes.free[node, order[node, j]]].tolist(), after[node, j])

    # Under child j lie the sizes from (fixed + j) up; it is itself the largest, and was offered.
    bars = to_beat[(sizes - m)[:, None] + np.arange(m - 1)]
    is_open = after[:, :-1] < np.maximum.accumulate(bars[:, ::-1], axis=1)[:, ::-1]
    for j in np.flatnonzero(is_open.any(axis=0)):
        at = np.flatnonzero(is_open[:, j])
        dropped, rest = (at, order[at, j]), (at[:, None], order[at, j + 1 :])
        factor, row = nodes.factor[rest], nodes.factor[dropped]
        slopes = np.einsum("nij,nj->ni", factor, row) / variances[dropped][:, None]
        factor -= slopes[:, :, None] * row[:, None, :]
        members = nodes.members[at]
        members[np.arange(len(at)), nodes.free[dropped]] = False
        estimates = nodes.estimates[rest] - slopes * nodes.estimates[dropped][:, None]
        yield _Nodes(members, nodes.free[rest], factor, estimates, after[at, j])


def _is_worth_enumerating(p: int, largest: int) -> bool:
    if p <= 30 or 4 * largest > p:
        return False
    work = math.comb(p, largest) + _WORK_OF_A_CALL * math.comb(p, max(largest - 2, 0))
    return work <= _MOST_ENUMERATED_WORK


def _enumerate(left: Floats, chosen: list[int], leaders: subsets.Leaders) -> None:
    """Offer ``chosen`` plus each pair of later columns, which are what ``left`` holds beside y."""
    if len(chosen) + 2 > leaders.largest or left.shape[1] < 3:
        return
    start = chosen[-1] + 1 if chosen else 0
    x, y = left[:, :-1], left[:, -1]
    squares = np.einsum("ij,ij->j", x, x)
    units = x / np.sqrt(np.where(squares > subsets.NOTHING_LEFT, squares, np.inf))
    cosines, gains = units.T @ units, y @ units
    new = 1 - cosines**2
    second = (gains - cosines * gains[:, None]) ** 2 / np.where(new > 1e-12, new, np.inf)
    after = np.maximum(y @ y - gains[:, None] ** 2 - second, 0)
    pairs = np.argwhere(np.triu(after < leaders.to_beat[len(chosen) + 2], 1))
    if len(pairs):
        for i, j in pairs[leaders.best_of(after[*pairs.T])]:
            leaders.offer([*chosen, start + i, start + j], after[i, j])
    if len(chosen) + 2 < leaders.largest:
        for j in np.flatnonzero(squares > subsets.NOTHING_LEFT).tolist():
            _enumerate(subsets.without_column(left[:, j:], 0)[:, 1:], [*chosen, start + j], leaders)
