"""Checks on the names and values of users' arguments."""

import functools
import inspect
import math
import sys
from collections.abc import Callable, Collection, Iterable
from numbers import Real
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from islr_py import wrong_names
from islr_py.errors import DataError, FormulaError, UnknownArgumentError, did_you_mean, listing

_Option = TypeVar("_Option")
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def one_of(name: str, value: _Option, options: Collection[_Option]) -> _Option:
    """The value, if it is one of the options."""
    is_single = value is None or np.isscalar(value)
    if is_single and value in options:
        return value
    shown = repr(value) if is_single else f"a {type(value).__name__}"
    hint = did_you_mean(str(value), options) if is_single else ""
    raise DataError(f"{name}= must be one of {listing(options, 20)}, not {shown}.{hint}")


def matched(name: str, value: str, options: Collection[str]) -> str:
    """The option that the value names, in full or by a unique start, as R's ``match.arg``."""
    started = [option for option in options if isinstance(value, str) and option.startswith(value)]
    return one_of(name, started[0] if len(started) == 1 else value, options)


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


def as_list(value: Any) -> list[Any]:
    """The items of an argument that takes one value or several."""
    return list(value) if pd.api.types.is_list_like(value) else [value]


def checked_jobs(n_jobs: int | None) -> int | None:
    """``n_jobs``, if joblib can take it."""
    if n_jobs is not None and whole_number("n_jobs", n_jobs, -sys.maxsize) == 0:
        raise DataError("n_jobs= cannot be 0. Use 1 for one core, or -1 for all of them.")
    return None if n_jobs is None else int(n_jobs)


def refuse_unknown(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    """Raise for the first keyword that is not known, offering the one that was probably meant."""
    for name in given:
        if name not in known:
            raise UnknownArgumentError(wrong_names.on_keyword(owner, name, known))


def known_keywords(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Make an unknown keyword an error that offers the right one. Includes ``within_memory``."""
    parameters = inspect.signature(function).parameters.values()
    known = [p.name for p in parameters if p.name != "self" and p.kind is not p.VAR_POSITIONAL]
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    takes_any_number = any(p.kind is p.VAR_POSITIONAL for p in parameters)
    guarded = within_memory(function)

    @functools.wraps(function)
    def checked(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        if arguments and (message := wrong_names.on_matrix(function.__name__, arguments[0])):
            raise FormulaError(message)
        refuse_unknown(f"{function.__name__}()", keywords, known)
        if not takes_any_number and (
            message := wrong_names.on_positions(function.__name__, positional, arguments, keywords)
        ):
            raise UnknownArgumentError(message)
        return guarded(*arguments, **keywords)

    return checked


def within_memory(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Make a MemoryError, which says nothing of what to do, a DataError."""

    @functools.wraps(function)
    def guarded(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        try:
            return function(*arguments, **keywords)
        except MemoryError as error:
            cause = f" {str(error).rstrip('.')}." if str(error) else ""
        # Raised out here, so that no traceback keeps the large arrays alive.
        raise DataError(f"There is not enough memory.{cause} Use fewer rows or columns.")

    return guarded
