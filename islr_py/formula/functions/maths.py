"""Functions of one value at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import special

from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric, Vector
from islr_py.errors import DataError
from islr_py.formula.values import logical, numbers, recycled, switch, whole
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
    return _like(x, operation(numbers(x)))


def _log(x: Vector, base: Vector | None = None) -> Numeric:
    if base is None:
        return _apply(np.log, x)
    values, bases = recycled(numbers(x), numbers(base))
    # Exact at whole powers of the usual bases, as a plain ratio of logs is not.
    exact = np.where(bases == 10, np.log10(values), np.log2(values))
    return _like(x, np.where(np.isin(bases, (2, 10)), exact, np.log(values) / np.log(bases)))


def _round(x: Vector, digits: Vector | None = None) -> Numeric:
    decimals = whole(digits, "digits", default=0, least=-300, most=300)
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
    return _like(vectors[0], reduce(operation, recycled(*map(numbers, vectors))))


def _power(x: Vector, y: Vector) -> Numeric:
    return Numeric(np.power(*recycled(numbers(x), numbers(y))))


def _atan2(y: Vector, x: Vector) -> Numeric:
    return Numeric(np.arctan2(*recycled(numbers(y), numbers(x))))


def _xor(x: Vector, y: Vector) -> Numeric:
    a, b = recycled(numbers(x), numbers(y))
    return logical((a != 0) != (b != 0), np.isnan(a) | np.isnan(b))


def _is_na(x: Vector) -> Numeric:
    if isinstance(x, Numeric):
        return replace(logical(np.isnan(x.values)), names=x.names)
    return logical(x.missing())


def _is_finite(x: Vector) -> Numeric:
    return logical(np.isfinite(numbers(x)))


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    **{name: partial(_apply, operation) for name, operation in _ELEMENTWISE.items()},
    "atan2": _atan2,
    "is.finite": _is_finite,
    "is.na": _is_na,
    "log": _log,
    "logb": _log,
    "np.power": _power,
    "pmax": partial(_parallel, np.maximum, np.fmax),
    "pmin": partial(_parallel, np.minimum, np.fmin),
    "round": _round,
    "signif": _signif,
    "xor": _xor,
}
