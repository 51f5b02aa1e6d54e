"""Matching a call's arguments to a function's parameters, by R's rules."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from islr_py.data.vectors import Vector
from islr_py.errors import DataError, did_you_mean, listing
from islr_py.formula.functions import Function
from islr_py.formula.values import Site

_Argument = tuple[str | None, Vector | None]


@dataclass(frozen=True)
class _Parameters:
    """What a function takes. ``names`` are the positional ones, then those only for keywords."""

    names: list[str]
    positional: list[str]
    required: list[str]
    takes_site: bool
    takes_more: bool


@cache
def _parameters_of(function: Function) -> _Parameters:
    declared = inspect.signature(function).parameters
    named = [p for p in declared.values() if p.name != "site" and p.kind is not p.VAR_POSITIONAL]
    positional = [p for p in named if p.kind is p.POSITIONAL_OR_KEYWORD]
    return _Parameters(
        names=[p.name for p in named],
        positional=[p.name for p in positional],
        required=[p.name for p in positional if p.default is p.empty],
        takes_site="site" in declared,
        takes_more=any(p.kind is p.VAR_POSITIONAL for p in declared.values()),
    )


def call_with(function: Function, site: Site, arguments: Sequence[_Argument]) -> Vector:
    """Named arguments match first, in full or by a unique start; the rest fill in by position."""
    parameters = _parameters_of(function)
    names, positional = parameters.names, parameters.positional
    bound: dict[str, Vector | None] = {}
    unnamed = []
    for keyword, value in arguments:
        # As in cbind(a = x), a function of nothing but ... takes any name as a label.
        if keyword is None or (parameters.takes_more and not names):
            unnamed.append(value)
        elif (name := _parameter_for(keyword, names)) in bound:
            raise DataError(f"{keyword}= is given twice.")
        else:
            bound[name] = value
    open_names = [name for name in positional if name not in bound]
    bound.update(zip(open_names, unnamed, strict=False))
    more = unnamed[len(open_names) :]
    if (more and not parameters.takes_more) or None in more:
        raise DataError(f"there are too many unnamed arguments. It takes {_written(names)}.")
    if absent := [name for name in parameters.required if bound.get(name) is None]:
        raise DataError(f"it needs {_written(absent)}.")
    leading = [bound.pop(name, None) for name in positional]
    return function(*([site] if parameters.takes_site else []), *leading, *more, **bound)


def _parameter_for(keyword: str, names: list[str]) -> str:
    wanted = keyword.replace(".", "_")
    matches = [wanted] if wanted in names else [name for name in names if name.startswith(wanted)]
    if not matches:
        hint = did_you_mean(keyword, map(_r_name, names)) or f" It takes {_written(names)}."
        raise DataError(f"there is no argument {keyword!r}.{hint}")
    if len(matches) > 1:
        raise DataError(f"{keyword}= could mean {_written(matches)}.")
    return matches[0]


def _r_name(name: str) -> str:
    return name.rstrip("_").replace("_", ".")


def _written(names: list[str]) -> str:
    return listing(map(_r_name, names), 10) or "no arguments"
