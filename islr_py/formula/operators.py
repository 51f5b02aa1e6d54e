"""R's operators, in float64, with its logic for missing values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from islr_py.data.clocks import snapped
from islr_py.data.columns import from_numbers
from islr_py.data.vectors import Factor, Numeric, Vector, is_date
from islr_py.errors import DataError, listing
from islr_py.formula.functions.dates import on_one_clock
from islr_py.formula.functions.factors import crossed
from islr_py.formula.functions.vectors import endpoint, sequence
from islr_py.formula.values import logical, numbers, recycled, with_shared_levels

_Elementwise = Callable[[Any, Any], Any]
_KEEP_WHOLE = (np.add, np.subtract, np.multiply, np.mod, np.floor_divide)


def _arithmetic(operation: _Elementwise, left: Vector, right: Vector) -> Numeric:
    if operation in (np.add, np.subtract) and (is_date(left) or is_date(right)):
        return _date_arithmetic(operation, *on_one_clock([left, right]))
    values = operation(*recycled(numbers(left, "arithmetic"), numbers(right, "arithmetic")))
    assert isinstance(left, Numeric)
    assert isinstance(right, Numeric)
    if operation in _KEEP_WHOLE and _are_long_integers(left, right):
        exact, rows = values.astype(object), np.isfinite(values)
        a, b = (side[rows] for side in recycled(left.exact(), right.exact()))
        whole = np.frompyfunc(int, 1, 1)
        exact[rows] = operation(whole(a), whole(b))
        return from_numbers(exact)
    # As in R, a duration stays one when it is added to or scaled.
    is_duration = left.is_duration != right.is_duration and (
        operation is np.multiply or (operation is np.divide and left.is_duration)
    )
    is_duration |= operation in (np.add, np.subtract) and (left.is_duration or right.is_duration)
    return Numeric(values, names=left.names or right.names, is_duration=is_duration)


def _are_long_integers(*sides: Numeric) -> bool:
    return any(side.integers is not None for side in sides) and all(
        side.values.ndim == 1 and not (np.isinf(side.values) | (side.values % 1 > 0)).any()
        for side in sides
    )


def _date_arithmetic(operation: _Elementwise, left: Vector, right: Vector) -> Numeric:
    """A date plus or minus days is a date, and a date minus a date is a duration."""
    days = snapped(operation(*recycled(numbers(left), numbers(right))))
    date, step = (left, right) if is_date(left) else (right, left)
    assert isinstance(date, Numeric)
    assert isinstance(step, Numeric)
    if step.kind == "date" or (date is right and operation is np.subtract):
        return Numeric(days, is_duration=step.kind == "date" and operation is np.subtract)
    if date.has_time and not step.is_duration:
        raise DataError(
            "a plain number beside a date with a time could mean seconds, as in R, or days. Say "
            'which, as in as.difftime(30, units = "secs"), or drop the time with as.Date().'
        )
    has_time = date.has_time or (step.is_duration and bool((step.values % 1 > 0).any()))
    return replace(date.with_values(days), has_time=has_time)


def _compare(operation: _Elementwise, left: Vector, right: Vector) -> Numeric:
    left, right = on_one_clock([left, right])
    if isinstance(left, Numeric) and isinstance(right, Numeric):
        a, b = recycled(left.values, right.values)
        return logical(operation(*recycled(left.exact(), right.exact())), np.isnan(a) | np.isnan(b))
    is_equality = operation in (np.equal, np.not_equal)
    sides = with_shared_levels([left, right]) if is_equality else _in_common_order(left, right)
    a, b = recycled(*(side.codes for side in sides))
    return logical(operation(a, b), (a < 0) | (b < 0))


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
    left, right = on_one_clock([left, right]) if isinstance(left, Numeric) else (left, right)
    if isinstance(left, Numeric) and isinstance(right, Numeric):
        both_missing = np.isnan(left.values) & right.missing().any()
        found = np.isin(left.values, right.values)
        if left.integers is not None or right.integers is not None:
            wanted = set(right.exact().ravel().tolist())
            found[found] = [value in wanted for value in left.exact()[found].tolist()]
        return logical(found | both_missing)
    values, choices = with_shared_levels([left, right])
    return logical(np.isin(values.codes, choices.codes))


def _colon(left: Vector, right: Vector) -> Vector:
    if isinstance(left, Factor) and isinstance(right, Factor):
        return crossed([left, right], ":", first_varies_fastest=False)
    if len(left) != 1 or len(right) != 1 or isinstance(left, Factor) or isinstance(right, Factor):
        raise DataError("inside a function, a:b counts from a to b. For a product, write a * b.")
    start, end = endpoint(left, "from"), endpoint(right, "to")
    return sequence(start, end, 1 if end >= start else -1)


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
