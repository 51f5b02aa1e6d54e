"""Functions of one value at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import special

from islr_py.arrays import Floats
from islr_py.data.clocks import from_clock, to_clock
from islr_py.data.columns import from_numbers
from islr_py.data.vectors import Numeric, Vector, is_date
from islr_py.errors import DataError
from islr_py.formula.functions.dates import on_one_clock
from islr_py.formula.values import exact_numbers, like, logical, numbers, recycled, switch, whole
from islr_py.numerics.rounding import round_decimals, signif

_ELEMENTWISE: dict[str, Callable[[Any], Any]] = {
    "abs": np.abs,
    "acos": np.arccos,
    "acosh": np.arccosh,
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "atanh": np.arctanh,
    "ceiling": np.ceil,
    "cos": np.cos,
    "cosh": np.cosh,
    "exp": np.exp,
    "expm1": np.expm1,
    "floor": np.floor,
    "gamma": special.gamma,
    "lgamma": special.gammaln,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "np.square": np.square,
    "plogis": special.expit,
    "pnorm": special.ndtr,
    "qlogis": special.logit,
    "qnorm": special.ndtri,
    "sign": np.sign,
    "sin": np.sin,
    "sinh": np.sinh,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
    "trunc": np.trunc,
}


def _like(x: Vector, values: Floats) -> Numeric:
    """The values, under the column names that x has if it is a matrix."""
    return Numeric(values, names=x.names if isinstance(x, Numeric) else None)


def _apply(operation: Callable[[Any], Any], x: Vector) -> Numeric:
    if isinstance(x, Numeric) and x.integers is not None and operation is np.abs:
        return from_numbers(np.abs(x.exact()))
    if isinstance(x, Numeric) and operation in (np.floor, np.ceil, np.trunc):
        return _rounded(operation, x)
    is_duration = operation is np.abs and isinstance(x, Numeric) and x.is_duration
    return replace(_like(x, operation(numbers(x))), is_duration=is_duration)


def _rounded(operation: Callable[[Floats], Floats], x: Numeric) -> Numeric:
    """Whole numbers stay as they are, and a time goes to a midnight of its own zone."""
    if x.integers is not None:
        return x
    if x.kind != "date":
        return replace(x, values=operation(x.values), kind="number")
    to_day = np.floor if operation is np.trunc else operation
    return x.with_values(from_clock(to_day(to_clock(x.values, x.zone)), x.zone))


def _log(x: Vector, base: Vector | None = None) -> Numeric:
    if base is None:
        return _apply(np.log, x)
    values, bases = recycled(numbers(x), numbers(base))
    # Exact at whole powers of the usual bases, as a plain ratio of logs is not.
    exact = np.where(bases == 10, np.log10(values), np.log2(values))
    return _like(x, np.where(np.isin(bases, (2, 10)), exact, np.log(values) / np.log(bases)))


def _round(x: Vector, digits: Vector | None = None) -> Numeric:
    decimals = whole(digits, "digits", default=0, least=-300, most=300)
    if is_date(x) and x.has_time:
        raise DataError("R would round a time to seconds. For its day, use as.Date() or trunc().")
    if isinstance(x, Numeric) and decimals >= 0:
        return _rounded(lambda values: round_decimals(values, decimals), x)
    return _like(x, round_decimals(numbers(x), decimals))


def _signif(x: Vector, digits: Vector | None = None) -> Numeric:
    kept = whole(digits, "digits", default=6, most=22)
    return _like(x, signif(numbers(x), kept))


def _parallel(
    keeping_na: np.ufunc, ignoring_na: np.ufunc, *vectors: Vector, na_rm: Vector | None = None
) -> Numeric:
    if not vectors:
        raise DataError("it needs at least one argument.")
    operation = ignoring_na if switch(na_rm, "na.rm") else keeping_na
    sources = on_one_clock(vectors)
    values = reduce(operation, recycled(*map(numbers, sources)))
    exact = recycled(*map(exact_numbers, sources))
    if any(side.dtype == object for side in exact):
        # Python's comparisons pass over NaN, so a missing value stands in as one that never wins.
        loser = -np.inf if keeping_na is np.maximum else np.inf
        best = reduce(keeping_na, (np.where(side == side, side, loser) for side in exact))
        values = np.where(np.isnan(values), np.nan, best)
    result = like(sources, values)
    kind = "number" if result.kind == "logical" else result.kind
    return replace(result, kind=kind, names=_like(vectors[0], result.values).names)


def _xor(x: Vector, y: Vector) -> Numeric:
    a, b = recycled(numbers(x), numbers(y))
    return logical((a != 0) != (b != 0), np.isnan(a) | np.isnan(b))


def _complete_cases(x: Vector, *more: Vector) -> Numeric:
    gaps = recycled(*(vector.missing().astype(np.float64) for vector in (x, *more)))
    return logical(sum(gaps) == 0)


def _is_na(x: Vector) -> Numeric:
    if isinstance(x, Numeric):
        return replace(logical(np.isnan(x.values)), names=x.names)
    return logical(x.missing())


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    **{name: partial(_apply, operation) for name, operation in _ELEMENTWISE.items()},
    "atan2": lambda y, x: Numeric(np.arctan2(*recycled(numbers(y), numbers(x)))),
    "complete.cases": _complete_cases,
    "is.finite": lambda x: logical(np.isfinite(numbers(x))),
    "is.na": _is_na,
    "log": _log,
    "logb": _log,
    "np.power": lambda x, y: Numeric(np.power(*recycled(numbers(x), numbers(y)))),
    "pmax": partial(_parallel, np.maximum, np.fmax),
    "pmin": partial(_parallel, np.minimum, np.fmin),
    "round": _round,
    "signif": _signif,
    "xor": _xor,
}
