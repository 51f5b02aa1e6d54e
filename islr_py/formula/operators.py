"""R's operators, in float64, with its logic for missing values."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, listing
from islr_py.formula.functions.dates import as_date
from islr_py.formula.functions.factors import crossed
from islr_py.formula.functions.vectors import sequence
from islr_py.formula.values import (
    logical,
    numbers,
    recycled,
    scalar,
    with_shared_levels,
)

_Elementwise = Callable[[Any, Any], Any]


def _arithmetic(operation: _Elementwise, left: Vector, right: Vector) -> Numeric:
    result = operation(*recycled(numbers(left, "arithmetic"), numbers(right, "arithmetic")))
    names = [side.names for side in (left, right) if isinstance(side, Numeric) and side.names]
    return Numeric(result, names=names[0] if names else None)


def _compare(operation: _Elementwise, left: Vector, right: Vector) -> Numeric:
    left, right = _text_as_date(left, right), _text_as_date(right, left)
    if isinstance(left, Numeric) and isinstance(right, Numeric):
        a, b = recycled(left.values, right.values)
        return logical(operation(a, b), np.isnan(a) | np.isnan(b))
    is_equality = operation in (np.equal, np.not_equal)
    sides = with_shared_levels([left, right]) if is_equality else _in_common_order(left, right)
    a, b = recycled(*(side.codes for side in sides))
    return logical(operation(a, b), (a < 0) | (b < 0))


def _text_as_date(side: Vector, other: Vector) -> Vector:
    is_beside_date = isinstance(other, Numeric) and other.kind == "date"
    return as_date(side) if is_beside_date and isinstance(side, Factor) else side


def _in_common_order(left: Vector, right: Vector) -> list[Factor]:
    sides = with_shared_levels([left, right])
    for side in (left, right):
        if isinstance(side, Factor) and side.ordered:
            if unknown := set(sides[0].labels) - set(side.labels):
                raise DataError(f"{listing(unknown)} is not among {listing(side.labels)}.")
            return [text.with_levels(side.levels) for text in sides]
    if not all(isinstance(side, Factor) and side.is_text for side in (left, right)):
        raise DataError(
            "< and > need numbers on both sides, or an ordered factor. Use == or %in% for levels."
        )
    return sides


def _and_or(decisive: bool, left: Vector, right: Vector) -> Numeric:
    """One FALSE decides an 'and', and one TRUE an 'or', even beside NA."""
    a, b = recycled(numbers(left, "& or |"), numbers(right, "& or |"))
    decided = (((a != 0) == decisive) & ~np.isnan(a)) | (((b != 0) == decisive) & ~np.isnan(b))
    return logical(decided == decisive, ~decided & (np.isnan(a) | np.isnan(b)))


def _is_in(left: Vector, right: Vector) -> Numeric:
    right = _text_as_date(right, left)
    if isinstance(left, Numeric) and isinstance(right, Numeric):
        both_missing = np.isnan(left.values) & right.missing().any()
        return logical(np.isin(left.values, right.values) | both_missing)
    values, choices = with_shared_levels([left, right])
    return logical(np.isin(values.codes, choices.codes))


def _colon(left: Vector, right: Vector) -> Vector:
    if isinstance(left, Factor) and isinstance(right, Factor):
        return crossed([left, right], ":", first_varies_fastest=False)
    if len(left) != 1 or len(right) != 1 or isinstance(left, Factor) or isinstance(right, Factor):
        raise DataError("inside a function, a:b counts from a to b. For a product, write a * b.")
    start, end = float(scalar(left, "from")), float(scalar(right, "to"))
    return sequence(start, end, 1.0 if end >= start else -1.0)


def _not(operand: Vector) -> Numeric:
    values = numbers(operand, "!")
    return logical(values == 0, np.isnan(values))


INFIX: dict[str, Callable[[Vector, Vector], Vector]] = {
    "+": partial(_arithmetic, np.add),
    "-": partial(_arithmetic, np.subtract),
    "*": partial(_arithmetic, np.multiply),
    "/": partial(_arithmetic, np.divide),
    "^": partial(_arithmetic, np.power),
    "%%": partial(_arithmetic, np.mod),
    "%/%": partial(_arithmetic, np.floor_divide),
    "==": partial(_compare, np.equal),
    "!=": partial(_compare, np.not_equal),
    "<": partial(_compare, np.less),
    ">": partial(_compare, np.greater),
    "<=": partial(_compare, np.less_equal),
    ">=": partial(_compare, np.greater_equal),
    "&": partial(_and_or, False),
    "|": partial(_and_or, True),
    "%in%": _is_in,
    ":": _colon,
}
PREFIX: dict[str, Callable[[Vector], Vector]] = {
    "-": partial(INFIX["*"], Numeric(np.array([-1.0]))),
    "+": partial(INFIX["*"], Numeric(np.array([1.0]))),
    "!": _not,
}
