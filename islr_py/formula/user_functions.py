"""Calling a function that the user passed in ``env=``."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from islr_py.arrays import Ints
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError
from islr_py.formula.values import Site, from_python, scalar, with_shared_levels

_Arguments = Sequence[tuple[str | None, Vector | None]]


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
