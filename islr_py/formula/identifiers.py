"""Columns that name the rows, and so cannot predict new ones."""

from collections.abc import Mapping

import numpy as np

from islr_py.data.vectors import Factor, Vector
from islr_py.errors import DataError
from islr_py.formula.inputs import Refitted
from islr_py.formula.syntax import quote_name
from islr_py.formula.terms import Terms, expand

# Auto's name, which the book fits, has 77 different values in every 100 rows.
_UNIQUE_SHARE = 0.9
# A small table may have a row or two for each level of a sound factor.
_FEWEST_LEVELS = 20
# Past this many, the dummies of an identifier cost minutes and gigabytes.
_MOST_DUMMIES = 2_000


def refuse_caught_identifiers(terms: Terms, columns: Mapping[str, Vector], formula: str) -> None:
    """Stop if a dot brings in text or categories that differ in nearly every row.

    Whole columns are judged, and a refit is not judged again, so that no choice of rows can turn
    a factor into an identifier.
    """
    found = {
        name: column
        for name, column in columns.items()
        if isinstance(column, Factor) and _identifies_rows(column, _FEWEST_LEVELS)
    }
    if not found or isinstance(formula, Refitted):
        return
    by_dot = terms.variables.keys() - expand(terms.formula).mentioned.keys()
    if caught := [name for name in found if quote_name(name) in by_dot]:
        first, counts = caught[0], found[caught[0]].counts()
        raise DataError(
            f"The dot in the formula brings in {first!r}, which has {np.count_nonzero(counts):,} "
            f"different values in {counts.sum():,} rows. A column that identifies rows cannot "
            f'predict new ones. Leave it out with ". - {" - ".join(map(quote_name, caught))}", or '
            f'make it the index. To use it anyway, name it: ". + {quote_name(first)}".'
        )


def too_wide_for_dummies(factor: Factor, formula: str) -> bool:
    """Whether the factor's dummies would make a vast and nearly square model matrix."""
    return not isinstance(formula, Refitted) and _identifies_rows(factor, _MOST_DUMMIES + 1)


def _identifies_rows(factor: Factor, fewest_levels: int) -> bool:
    if len(factor.levels) < fewest_levels:
        return False
    counts = factor.counts()
    return bool(np.count_nonzero(counts) >= max(fewest_levels, _UNIQUE_SHARE * counts.sum()))
