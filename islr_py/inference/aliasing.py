"""Columns that the rows cannot determine: too many, aliased, or nearly so."""

from collections.abc import Sequence

from islr_py.errors import DataError, listing
from islr_py.formula.design import INTERCEPT, Design
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.absorbed_least_squares import Solution

# R declares a column aliased when less than this share of it is new.
_NEARLY_DEPENDENT = 1e-7
_PERFECT_FIT = 1e-14
_MOST_COLUMNS_TRIED = 1_000


def dependence_notes(solution: Solution, columns: Sequence[str]) -> list[str]:
    """Notes on the columns that are aliased, or so nearly that R would drop them."""
    notes = []
    if len(solution.aliased):
        parts = [columns[column] for column in solution.determining(0)]
        first, *others = (columns[column] for column in solution.aliased)
        cause = f"an exact combination of {listing(parts)}" if parts else "zero in every row"
        if parts == [INTERCEPT]:
            cause = "constant"
        notes.append(
            f"{first!r} is {cause}, so it is aliased and its coefficient is NA."
            + (f" Also aliased: {listing(others)}." if others else "")
        )
    if len(nearly := solution.kept[solution.independence < _NEARLY_DEPENDENT]):
        notes.append(
            f"Earlier columns almost exactly determine {listing(columns[j] for j in nearly)}, for "
            "which R would report NA. The estimates depend on the data's last digits. Drop a "
            "duplicated column, or use poly() for powers."
        )
    return notes


def least_squares_notes(solution: Solution, design: Design, n: int, varies: bool) -> list[str]:
    """Those, and a note if the fit to n rows is exact. The response ``varies``, or is constant."""
    notes = dependence_notes(solution, design.columns)
    if solution.rank == n:
        notes.append(
            "There are as many coefficients as rows, so the fit is exact and nothing can be tested."
        )
    elif solution.rss <= _PERFECT_FIT**2 * solution.explained():
        cause = "is fitted perfectly" if varies else "is constant"
        notes.append(
            f"{design.response} {cause}, so standard errors and tests only measure rounding."
        )
    return notes


def refuse_too_wide(frame: ModelFrame, rank: int | None = None) -> None:
    """Refuse more columns than rows, unless a ``rank`` below the rows shows many to be empty."""
    design, n = frame.design, frame.n_weighted
    p = design.width
    if p > n and (p > _MOST_COLUMNS_TRIED if rank is None else rank >= n):
        raise DataError(
            f"The model has more columns ({p:,}) than rows ({n:,}), so the data cannot determine "
            f"its coefficients.{design.widest_term()} Use fewer terms, or lasso() or pcr()."
        )
