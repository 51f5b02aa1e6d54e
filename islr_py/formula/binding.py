"""Matching a call's arguments to a function's parameters, by R's rules."""

import inspect
from collections.abc import Sequence
from functools import cache

from islr_py.data.vectors import Vector
from islr_py.errors import DataError, did_you_mean, listing
from islr_py.formula.functions import Function
from islr_py.formula.values import Site

_Argument = tuple[str | None, Vector | None]


def call_with(function: Function, site: Site, arguments: Sequence[_Argument]) -> Vector:
    """Named arguments match first, in full or by a unique start; the rest fill in by position."""
    takes_site, positional, keyword_only, required, takes_more = _parameters(function)
    names = positional + keyword_only
    bound: dict[str, Vector | None] = {}
    unnamed = []
    for keyword, value in arguments:
        if keyword is None or not names:
            unnamed.append(value)
        elif (name := _parameter_for(keyword, names)) in bound:
            raise DataError(f"{keyword}= is given twice.")
        else:
            bound[name] = value
    open_names = [name for name in positional if name not in bound]
    bound.update(zip(open_names, unnamed, strict=False))
    more = unnamed[len(open_names) :]
    if (more and not takes_more) or None in more:
        raise DataError(f"there are too many unnamed arguments. It takes {_written(names)}.")
    if absent := [name for name in required if bound.get(name) is None]:
        raise DataError(f"it needs {_written(absent)}.")
    leading = [bound.pop(name, None) for name in positional]
    return function(*([site] if takes_site else []), *leading, *more, **bound)


@cache
def _parameters(function: Function) -> tuple[bool, list[str], list[str], list[str], bool]:
    parameters = dict(inspect.signature(function).parameters)
    takes_site = parameters.pop("site", None) is not None
    positional = [p for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    return (
        takes_site,
        [p.name for p in positional],
        [p.name for p in parameters.values() if p.kind is p.KEYWORD_ONLY],
        [p.name for p in positional if p.default is p.empty],
        any(p.kind is p.VAR_POSITIONAL for p in parameters.values()),
    )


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
