"""Checks on the values of users' arguments."""

import math
from collections.abc import Collection
from numbers import Real
from typing import TypeVar

import numpy as np

from islr_py.errors import DataError, did_you_mean, listing

_Option = TypeVar("_Option")


def one_of(name: str, value: _Option, options: Collection[_Option]) -> _Option:
    """The value, if it is one of the options."""
    if not (value is None or np.isscalar(value)) or value not in options:
        hint = did_you_mean(str(value), options)
        raise DataError(f"{name}= must be one of {listing(options, 20)}, not {value!r}.{hint}")
    return value


def number(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    """The value as a float, if it is a finite number from ``least`` to ``most``."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise DataError(f"{name}= must be a finite number, not {value!r}.")
    result = float(value)
    if not least <= result <= most:
        bound = f"at least {least:,.10g}" if result < least else f"at most {most:,.10g}"
        raise DataError(f"{name}= must be {bound}, not {value}.")
    return result


def positive(name: str, value: object) -> float:
    """The value as a float, if it is a finite number above zero."""
    result = number(name, value)
    if result <= 0:
        raise DataError(f"{name}= must be above 0, not {value}.")
    return result


def whole_number(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    """The value as an int, if it is a whole number from ``least`` to ``most``."""
    result = number(name, value, least, most)
    if not result.is_integer():
        raise DataError(f"{name}= must be a whole number, not {value}.")
    return int(result)


def proportion(name: str, value: object) -> float:
    """The value as a float, if it lies strictly between 0 and 1."""
    result = number(name, value)
    if not 0 < result < 1:
        raise DataError(f"{name}= must lie between 0 and 1, not {value}.")
    return result


def flag(name: str, value: object) -> bool:
    """The value, if it is True or False. The text "FALSE" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise DataError(f"{name}= must be True or False, not {value!r}.")
    return bool(value)
