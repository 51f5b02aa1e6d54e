"""Calling a formula's functions: ours, by R's rules for arguments, and those in ``env=``."""

import inspect
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from islr_py.arrays import Ints
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, did_you_mean, listing
from islr_py.formula.functions import Function
from islr_py.formula.values import Site, from_python, scalar, with_shared_levels

_Arguments = Sequence[tuple[str | None, Vector | None]]


_signature = cache(inspect.signature)


def call_with(function: Function, site: Site, arguments: _Arguments) -> Vector:
    """Call one of our functions."""
    declared = _signature(function).parameters
    bound, more = matched_arguments(function, arguments)
    positional = (p.name for p in declared.values() if p.kind is p.POSITIONAL_OR_KEYWORD)
    leading = [bound.pop(name) for name in positional if name != "site"]
    return function(*([site] if "site" in declared else []), *leading, *more, **bound)


def matched_arguments(
    function: Function, arguments: Sequence[tuple[str | None, Any]]
) -> tuple[dict[str, Any], list[Any]]:
    """The arguments by their parameters' names, with None for those left out; and any for ``...``.

    Named arguments match first, in full or by a unique start. The rest fill in by position.
    """
    declared = _signature(function).parameters
    named = [p for p in declared.values() if p.name != "site" and p.kind is not p.VAR_POSITIONAL]
    names = [p.name for p in named]
    positional = [p.name for p in named if p.kind is p.POSITIONAL_OR_KEYWORD]
    takes_more = any(p.kind is p.VAR_POSITIONAL for p in declared.values())
    bound: dict[str, Any] = {}
    unnamed = []
    for keyword, value in arguments:
        # As in cbind(a = x), a function of nothing but ... takes any name as a label.
        if keyword is None or (takes_more and not names):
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
    required = (name for name in positional if declared[name].default is inspect.Parameter.empty)
    if absent := [name for name in required if bound.get(name) is None]:
        raise DataError(f"it needs {_written(absent)}.")
    return dict.fromkeys(positional) | bound, more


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


def call_user_function(function: Any, site: Site, arguments: _Arguments, n_rows: int) -> Vector:
    """Call it on arrays.

    A summary of the column is kept from training. A function that looks across rows, as
    ``x - x.mean()`` does, cannot be replayed: on new rows it would learn again and be wrong.
    """
    if site.text not in site.learnt:
        result = _call(function, arguments, n_rows)
        is_summary = len(result) != n_rows
        site.learn(lambda: result if is_summary else _is_row_wise(function, arguments, result))
        return result
    learnt: Vector | bool = site.learnt[site.text]
    if learnt is False:
        raise DataError(
            "the function's value for a row depends on the other rows, so it cannot be applied to "
            "new data. Write it in the formula, as in I(x - mean(x)), or add it as a column."
        )
    return _call(function, arguments, n_rows) if learnt is True else learnt


def _call(function: Any, arguments: _Arguments, n_rows: int) -> Vector:
    # One new row looks like a constant, so only the first argument is sure to be a column.
    plain = [
        (keyword, _to_python(value, is_column=position == 0 and n_rows == 1))
        for position, (keyword, value) in enumerate(arguments)
    ]
    try:
        result = function(
            *(value for keyword, value in plain if keyword is None),
            **{keyword: value for keyword, value in plain if keyword is not None},
        )
    except Exception as error:
        raise DataError(f"the function raised {type(error).__name__}: {error}") from error
    return from_python(result, "the function's result")


def _to_python(value: Vector | None, is_column: bool) -> Any:
    if value is None or (len(value) == 1 and not is_column and not value.missing()[0]):
        return scalar(value, "the argument")
    if isinstance(value, Factor):
        return np.array([*value.levels, None], dtype=object)[value.codes]
    return value.exact().copy()


def _is_row_wise(function: Any, arguments: _Arguments, result: Vector) -> bool:
    n = len(result)
    trials = (np.array([0, 0]), np.array([n - 1, n - 1]), np.arange(n)[::-2])
    try:
        return all(_same(_on_rows(function, arguments, n, r), result.take(r)) for r in trials)
    except DataError:
        return False


def _on_rows(function: Any, arguments: _Arguments, n: int, rows: Ints) -> Vector:
    taken = [(k, v.take(rows) if v is not None and len(v) == n else v) for k, v in arguments]
    return _call(function, taken, len(rows))


def _same(a: Vector, b: Vector) -> bool:
    if isinstance(a, Numeric) and isinstance(b, Numeric):
        same_shape = a.values.shape == b.values.shape
        return same_shape and np.allclose(a.values, b.values, rtol=1e-12, atol=0, equal_nan=True)
    first, second = with_shared_levels([a, b])
    return np.array_equal(first.codes, second.codes)
