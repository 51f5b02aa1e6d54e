"""Local polynomial regression with tricube weights (Cleveland, Grosse and Shyu, 1992).

Tied rows are pooled into sites. The fit at a target is Σ k w y over the rows, where the kernel k
depends on the target, the row's site and the weights, but not on y.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints, Mask

_BLOCK_CELLS = 30_000
_SINGULAR = 1e-13
_MOST_REPEATS = 4


def pooled(points: Floats) -> tuple[Floats, Ints]:
    """The distinct rows, and each row's position among them."""
    groups = np.zeros(len(points), dtype=np.intp)
    for column in points.T:
        values, codes = np.unique(column, return_inverse=True)
        _, first, groups = np.unique(
            groups * len(values) + codes, return_index=True, return_inverse=True
        )
    return points[first], groups


def group_sums(groups: Ints, values: Floats) -> Floats:
    """The total of the values in each group."""
    return np.asarray(np.bincount(groups, values), dtype=np.float64)


def powers_of(n_predictors: int, degree: int) -> list[tuple[int, ...]]:
    """The predictors multiplied in each term of a polynomial, after the constant."""
    return [
        term
        for size in range(1, degree + 1)
        for term in itertools.combinations_with_replacement(range(n_predictors), size)
    ]


def neighbour_count(span: float, n: int) -> int:
    """The rows in a neighbourhood: span × n, rounded down."""
    return min(n, math.floor(n * span + 1e-5))


def radii(targets: Floats, sites: Floats, counts: Ints, span: float) -> Floats:
    """The distance from each target to the farthest row of its neighbourhood."""
    n = int(counts.sum())
    rank = neighbour_count(span, n) - 1
    stretch = math.sqrt(max(span, 1))
    if sites.shape[1] == 1:
        return stretch * _radii_on_line(targets[:, 0], np.repeat(sites[:, 0], counts), rank)
    has_few_ties = n <= _MOST_REPEATS * len(sites)
    points = np.repeat(sites, counts, axis=0) if has_few_ties else sites
    squares = np.empty(len(targets))
    for rows in _blocks(len(targets), len(points)):
        distances = scipy.spatial.distance.cdist(targets[rows], points, "sqeuclidean")
        if has_few_ties:
            squares[rows] = np.partition(distances, rank, axis=1)[:, rank]
        else:
            order, each = distances.argsort(axis=1), np.arange(len(distances))
            reached = (counts[order].cumsum(axis=1) > rank).argmax(axis=1)
            squares[rows] = distances[each, order[each, reached]]
    return stretch * np.sqrt(squares)


@dataclass(frozen=True, eq=False)
class Kernels:
    """The kernels of the targets at ``rows``, over the sites at ``columns``; elsewhere zero.

    ``values`` has, for each target, the kernel of its fit and then those of any slopes. ``own`` is
    the first at the target itself. ``deficient`` marks a neighbourhood that cannot determine the
    polynomial, for which the solution of least norm is used.
    """

    rows: slice
    columns: slice
    values: Floats
    own: Floats
    deficient: Mask


def kernels(
    targets: Floats, reach: Floats, sites: Floats, weights: Floats, degree: int, slopes: int = 0
) -> Iterator[Kernels]:
    """Kernels for a block of targets at a time, with those of so many ``slopes`` times the reach.

    The sites are sorted by their first column.
    """
    powers = powers_of(sites.shape[1], degree)
    by_axis = np.ascontiguousarray(sites.T)
    starts = np.searchsorted(by_axis[0], targets[:, 0] - reach)
    stops = np.searchsorted(by_axis[0], targets[:, 0] + reach, side="right")
    for rows in _blocks(len(targets), len(sites)):
        columns = slice(starts[rows].min(), stops[rows].max())
        offsets = by_axis[:, None, columns] - targets[rows].T[:, :, None]
        offsets *= 1 / np.maximum(reach[rows, None], 1e-100)
        closeness = _tricube(np.einsum("kij,kij->ij", offsets, offsets))
        terms = np.empty((len(closeness), len(powers) + 1, closeness.shape[1]))
        terms[:, 0] = 1
        for k, (first, *second) in enumerate(powers, start=1):
            np.multiply(offsets[first], offsets[second[0]] if second else 1, out=terms[:, k])
        weighted = terms * (closeness * weights[columns])[:, None, :]
        inverse, deficient = _inverses(weighted @ terms.mT)
        values = inverse[:, : 1 + slopes] @ terms * closeness[:, None, :]
        yield Kernels(rows, columns, values, inverse[:, 0, 0], deficient)


def _radii_on_line(targets: Floats, ordered: Floats, rank: int) -> Floats:
    """On a line, a neighbourhood is a run of rows: the one most nearly centred on the target."""
    left, right = ordered[: len(ordered) - rank], ordered[rank:]
    after = np.searchsorted((left + right) / 2, targets)
    runs = np.clip([after - 1, after], 0, len(left) - 1)
    return np.asarray(np.maximum(targets - left[runs], right[runs] - targets).min(axis=0))


def _tricube(squares: Floats) -> Floats:
    """(1 - d³)³ from d², and zero from the edge outwards."""
    squares = np.minimum(squares, 1)
    remainder = 1 - squares * np.sqrt(squares)
    # A row on the edge may fall a rounding error inside it.
    remainder[remainder < 1e-12] = 0
    return np.asarray(remainder * remainder * remainder)


def _inverses(grams: Floats) -> tuple[Floats, Mask]:
    lengths = np.sqrt(np.einsum("ikk->ik", grams))
    lengths[lengths == 0] = 1
    scale = lengths[:, :, None] * lengths[:, None, :]
    values, vectors = np.linalg.eigh(grams / scale)
    kept = values > _SINGULAR
    reciprocals = kept / np.where(kept, values, 1)
    return vectors * reciprocals[:, None, :] @ vectors.mT / scale, ~kept[:, 0]


def _blocks(n_targets: int, n_sites: int) -> Iterator[slice]:
    step = max(_BLOCK_CELLS // n_sites, 1)
    return (slice(start, start + step) for start in range(0, n_targets, step))
