"""Functions that build, choose between and bind vectors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from islr_py.arguments import number
from islr_py.data.columns import from_numbers
from islr_py.data.vectors import LONG, Factor, Numeric, Vector, is_date
from islr_py.errors import DataError
from islr_py.formula import values as read
from islr_py.formula.functions.dates import on_one_clock
from islr_py.formula.limits import MAX_SEQUENCE
from islr_py.formula.values import Site, like, matrix, recycled, with_shared_levels
from islr_py.numerics.memory import check_size


def endpoint(value: Vector | None, name: str) -> float:
    """One end of a sequence, 1 by default: a date in days, or a number with all its digits."""
    end = read.scalar(
        Numeric(value.values) if value is not None and is_date(value) else value, name, 1
    )
    return end if isinstance(end, int) else number(name, end)


def sequence(start: float, end: float, step: float) -> Numeric:
    """start, start + step, ... as far as end."""
    steps = (end - start) / step if step else np.nan
    if not steps >= 0:
        raise DataError(f"steps of {step:g} never get from {start:g} to {end:g}.")
    if steps >= MAX_SEQUENCE:
        raise DataError(f"a sequence of {steps + 1:,.0f} is past the limit of {MAX_SEQUENCE:,}.")
    if isinstance(start, int) and step % 1 == 0 and max(abs(start), abs(end)) >= LONG:
        return from_numbers(start + int(step) * np.arange(int(steps) + 1).astype(object))
    values = start + step * np.arange(int(steps + 1e-10) + 1, dtype=np.float64)
    return Numeric(np.minimum(values, end) if step > 0 else np.maximum(values, end))


def _seq(
    from_: Vector | None = None,
    to: Vector | None = None,
    by: Vector | None = None,
    length_out: Vector | None = None,
) -> Numeric:
    if from_ is not None and is_date(from_):
        if from_.has_time or (by is None and length_out is None):
            raise DataError("a sequence of dates needs by= in days, and dates without times.")
        days = _seq(Numeric(from_.values), to, by, length_out)
        return from_.with_values(days.values)
    start = endpoint(from_, "from")
    if length_out is None:
        end = endpoint(to, "to")
        if to is None and by is None:
            start, end = 1.0, start
        return sequence(start, end, number("by", read.scalar(by, "by", 1 if end >= start else -1)))
    length = read.whole(length_out, "length.out", most=MAX_SEQUENCE)
    if to is None:
        step = number("by", read.scalar(by, "by", 1))
        if isinstance(start, int) and step % 1 == 0 and step:
            return sequence(start, start + int(step) * (length - 1), step)
        return Numeric(start + step * np.arange(float(length)))
    if by is not None or from_ is None:
        raise DataError("with length.out=, give from= and either to= or by=.")
    return Numeric(np.linspace(float(start), float(endpoint(to, "to")), length))


def _combine(*vectors: Vector) -> Vector:
    if sum(map(len, vectors)) > MAX_SEQUENCE:
        raise DataError(f"the result is past the limit of {MAX_SEQUENCE:,} values.")
    if vectors and is_date(vectors[0]):
        vectors = tuple(on_one_clock(vectors))
    if any(isinstance(vector, Factor) for vector in vectors):
        texts = with_shared_levels(vectors)
        return replace(texts[0], codes=np.concatenate([text.codes for text in texts]))
    parts = (read.exact_numbers(vector).ravel("F") for vector in vectors)
    return like(vectors, np.concatenate([np.empty(0), *parts]))


def _ifelse(test: Vector, yes: Vector, no: Vector) -> Vector:
    condition = read.column_of_numbers(test, "the condition")
    if isinstance(yes, Factor) or isinstance(no, Factor):
        texts = with_shared_levels([yes, no])
        condition, if_true, if_false = recycled(condition, *(text.codes for text in texts))
        codes = np.where(np.isnan(condition), -1, np.where(condition != 0, if_true, if_false))
        return replace(texts[0], codes=codes)
    choices = on_one_clock([yes, no])
    condition, if_true, if_false = recycled(condition, *map(read.exact_numbers, choices))
    values = np.where(np.isnan(condition), np.nan, np.where(condition != 0, if_true, if_false))
    return like(choices, values)


def _bind(site: Site, *vectors: Vector) -> Numeric:
    columns: list[np.ndarray] = []
    names: list[str] = []
    for name, vector in zip(site.argument_names, vectors, strict=True):
        values = read.numbers(vector)
        columns += list(values.T) if values.ndim == 2 else [values]
        inner = vector.names if isinstance(vector, Numeric) else None
        names += [name] if values.ndim == 1 else inner or [""] * values.shape[1]
    if not columns:
        raise DataError("it needs at least one argument.")
    check_size("it", max(map(len, columns)), len(columns))
    return matrix(np.column_stack(recycled(*columns)), names if any(names) else None)


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "I": lambda x: x,
    "c": _combine,
    "cbind": _bind,
    "ifelse": _ifelse,
    "offset": lambda x: Numeric(read.column_of_numbers(x, "an offset")),
    "seq": _seq,
}
