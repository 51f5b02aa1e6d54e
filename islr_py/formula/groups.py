"""The groups that a formula's groupings make of the rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.data.vectors import Factor, Vector
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import FunctionCall, Node
from islr_py.formula.values import as_factor

_MAKE_FACTORS = frozenset({"factor", "as.factor"})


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
