"""Error strata: what each set of groups adds to the span of those before it.

No matrix of rows by groups is formed. The finest groups are projected out by their means. What the
others add is solved block by block: in a repeated-measures design, a block is one subject.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError

_MOST_LINKED = 3_000
_MOST_BLOCK_CELLS = 50_000_000
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class GroupColumns:
    """A column for each group, which holds 1 in its rows, or else the ``values`` of a slope."""

    codes: Ints
    values: Floats | None = None

    @cached_property
    def sizes(self) -> Ints:
        """The rows in each group. None may be empty."""
        return np.bincount(self.codes)

    @cached_property
    def columns(self) -> Any:
        """A sparse matrix, with columns of length 1 or 0."""
        values = np.ones(len(self.codes)) if self.values is None else self.values
        lengths = np.sqrt(np.bincount(self.codes, values**2))
        scaled = values / np.where(lengths > 0, lengths, 1)[self.codes]
        return scipy.sparse.csr_array((scaled, (np.arange(len(values)), self.codes)))

    def projected(self, x: Floats) -> Floats:
        """Each row's group mean, or its point on the group's line."""
        return np.asarray(self.columns @ (self.columns.T @ x))

    def lies_within(self, other: "GroupColumns") -> bool:
        """Whether each of these groups is a part of one of the other's."""
        owners = np.empty(len(self.sizes), np.intp)
        owners[self.codes] = other.codes
        return bool((owners[self.codes] == other.codes).all())


class ErrorStrata:
    """The strata of an intercept, if there is one, then of each of ``terms``, then of the rows.

    ``dimensions`` has the degrees of freedom of each but the intercept.
    """

    def __init__(self, terms: Sequence[GroupColumns], intercept: bool) -> None:
        n = len(terms[0].codes)
        self.terms, self.intercept = [*terms, GroupColumns(np.arange(n))], intercept
        self._spans = [_Span(self.terms[: k + 1]) for k in range(len(self.terms))]
        self.dimensions = np.diff([int(intercept), *(span.rank for span in self._spans)])

    def parts(self, x: Floats) -> Iterator[Floats]:
        """The projection of x on each stratum in turn. With the mean, they add up to x."""
        rest = x - x.mean(axis=0) if self.intercept else x
        for span in self._spans:
            part = span.projected(rest)
            rest = rest - part
            yield part

    def shares_of_mean(self) -> Floats | None:
        """The c for which Σ c E(mean square) is n Var(grand mean); None if there is no balance.

        In balance, each term's ZZ' is a multiple of the identity on every stratum, so that a
        stratum has one variance. A vector in general position shows whether it is.
        """
        if any(term.values is not None or np.ptp(term.sizes) for term in self.terms):
            return None
        probe = np.random.default_rng(0).normal(size=len(self.terms[0].codes))
        multiples = np.zeros((len(self.terms), len(self.terms)))
        for k, part in enumerate(self.parts(probe)):
            for j, term in enumerate(self.terms if self.dimensions[k] else ()):
                share = float(part @ term.projected(part) / (part @ part))
                if _ROUNDING < share < 1 - _ROUNDING:
                    return None
                multiples[j, k] = round(share)
        return np.asarray(np.linalg.pinv(multiples).sum(axis=1).round(9))


class _Span:
    """The space that some groups' columns span."""

    def __init__(self, terms: Sequence[GroupColumns]) -> None:
        needed: list[GroupColumns] = []
        for term in sorted(terms, key=lambda term: (term.values is not None, -len(term.sizes))):
            if term.values is not None or not any(kept.lies_within(term) for kept in needed):
                needed.append(term)
        self.finest, *others = needed
        self.rank, self.others = len(self.finest.sizes), None
        if others and self.rank < len(self.finest.codes):
            self.others = scipy.sparse.hstack([term.columns for term in others], format="csr")
            self.root = _inverse_root(self.others, self.finest.columns)
            self.rank += self.root.shape[1]

    def projected(self, x: Floats) -> Floats:
        means = self.finest.projected(x)
        if self.others is None:
            return means
        added = self.others @ (self.root @ (self.root.T @ (self.others.T @ (x - means))))
        return np.asarray(means + added - self.finest.projected(added))


def _inverse_root(z: Any, finest: Any) -> Any:
    """F of full rank, with FF' the pseudo-inverse of Z'(I - P)Z; P is that of ``finest``."""
    m, both = z.shape[1], abs(scipy.sparse.hstack([z, finest], format="csr"))
    blocks = scipy.sparse.csgraph.connected_components(both.T @ both, directed=False)[1][:m]
    sizes = np.bincount(blocks)
    if sizes.max() > _MOST_LINKED or sizes @ sizes > _MOST_BLOCK_CELLS:
        raise DataError(
            f"The terms in Error() cross {m:,} groups with others, up to {sizes.max():,} at once, "
            "which is too many for aov(). Use lmer(), with a term such as (1 | g) for each."
        )
    shared = finest.T @ z
    gram, pieces = (z.T @ z - shared.T @ shared).tocsr(), []
    order = np.argsort(blocks, kind="stable")
    for size in np.unique(sizes[blocks]):
        members = order[sizes[blocks[order]] == size].reshape(-1, size)
        cells = gram[members.ravel()][:, members.ravel()].tocoo()
        stack = np.zeros((len(members), size, size))
        stack[cells.row // size, cells.row % size, cells.col % size] = cells.data
        values, vectors = np.linalg.eigh(stack)
        block, k = np.nonzero(values > _ROUNDING)
        entries = vectors[block, :, k] / np.sqrt(values[block, k, None])
        at = members[block].ravel(), np.repeat(np.arange(len(k)), size)
        pieces.append(scipy.sparse.csr_array((entries.ravel(), at), (m, len(k))))
    return scipy.sparse.hstack(pieces, format="csr")
