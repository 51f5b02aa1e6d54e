"""The groups that a formula's groupings make of the rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.data.vectors import Factor, Vector
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import FunctionCall, Node
from islr_py.formula.values import as_factor

_MAKE_FACTORS = frozenset({"factor", "as.factor"})
_drawn: ContextVar[tuple[Collection[str], bool]] = ContextVar("drawn", default=((), False))


def naming_groups(node: Node) -> Node:
    """``factor(id)`` as plain ``id``, which has no limit on its levels and may gain new ones."""
    match node:
        case FunctionCall(name, ((None, inner),)) if canonical_name(name) in _MAKE_FACTORS:
            return inner
    return node


def as_groups(vector: Vector) -> Factor:
    """Each distinct value is a group. There may be as many as there are rows."""
    factor = as_factor(vector, most_levels=len(vector))
    return Factor(factor.codes, factor.levels)


def crossed(factors: Sequence[Factor], separator: str = ":") -> Factor:
    """A level for each combination that occurs, with the first factor changing slowest."""
    first, *others = factors
    for other in others:
        size, is_known = len(other.levels), ~(first.missing() | other.missing())
        codes = np.full(len(first), -1, dtype=np.intp)
        pairs = first.codes[is_known] * size + other.codes[is_known]
        codes[is_known], cells = pd.factorize(pairs, sort=True)
        labels = (first.labels[k // size] + separator + other.labels[k % size] for k in cells)
        first = Factor(codes, tuple(labels))
    return first


@contextmanager
def drawn_whole(names: Collection[str], *, by_label: bool = False) -> Iterator[None]:
    """Take a further copy of a row to be in a further group of each of these variables.

    A bootstrap that draws a subject twice has two subjects. Copies share a position in the data,
    or with ``by_label`` an index label.
    """
    token = _drawn.set((names, by_label))
    try:
        yield
    finally:
        _drawn.reset(token)


def with_draws_apart(
    groups: Mapping[str, Factor], index: pd.Index, rows: Ints | None
) -> dict[str, Factor]:
    """The groups of these rows of a table. The second draw of the group a is "a (2)"."""
    (names, by_label), apart = _drawn.get(), dict(groups)
    for name in groups.keys() & set(names):
        keys = pd.factorize(index)[0] if by_label else np.arange(len(index))
        own, factor = keys if rows is None else keys[rows], groups[name]
        size, earlier = len(factor.levels), pd.Series(own).groupby(own).cumcount().to_numpy()
        cells, codes = np.unique(earlier * size + factor.codes, return_inverse=True)
        further = (f"{factor.labels[k % size]} ({k // size + 1})" for k in cells[size:])
        apart[name] = Factor(codes, (*factor.levels, *further))
    return apart
