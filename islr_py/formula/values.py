"""R's conversions between the values that an expression can have."""

import datetime
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.arguments import flag, whole_number
from islr_py.arrays import Floats, Mask
from islr_py.data.clocks import FURTHEST_DAY, time_labels, timestamps
from islr_py.data.collation import collated
from islr_py.data.columns import as_series, from_numbers, read_column
from islr_py.data.text_checks import MAX_LABELS
from islr_py.data.vectors import LONG, Factor, Level, Numeric, Vector
from islr_py.errors import DataError, did_you_mean, listing

_State = TypeVar("_State")
_SCALARS = (int, np.number, np.datetime64, datetime.date, datetime.time, datetime.timedelta)


class UnseenLevelError(DataError):
    """New data has a level that the training rows lacked. ``rows`` marks where."""

    advice = ""

    def __init__(
        self, variable: str, unseen: Sequence[str], known: Sequence[str], rows: Mask
    ) -> None:
        super().__init__(variable, unseen, known, rows)
        self.variable, self.unseen, self.known, self.rows = variable, unseen, known, rows

    def __str__(self) -> str:
        return self.message("the new data") + self.advice

    def message(self, where: str) -> str:
        return (
            f"{self.variable} has {listing(self.unseen)} in {where}, but the model was fitted "
            f"only on {listing(self.known, 10)}.{did_you_mean(self.unseen[0], self.known)}"
        )


@dataclass(frozen=True)
class Site:
    """One call in a formula, as the function called sees it."""

    text: str
    argument_names: tuple[str, ...]
    learnt: dict[str, Any] = field(repr=False)

    def learn(self, compute: Callable[[], _State], part: str = "") -> _State:
        """Compute something from the training rows; on any later rows, recall it.

        A call that learns several things names each further ``part``.
        """
        key = self.text + part
        if key not in self.learnt:
            self.learnt[key] = compute()
        state: _State = self.learnt[key]
        return state


def from_python(value: object, name: str) -> Vector:
    """A Python scalar, sequence or matrix as a vector."""
    if isinstance(value, Numeric | Factor):
        return value
    if isinstance(value, bool | np.bool_):
        return Numeric(np.array([float(value)]), "logical")
    if isinstance(value, float):
        return Numeric(np.array([value]))
    if isinstance(value, str):
        return Factor(np.zeros(1, dtype=np.intp), (value,), is_text=True)
    if isinstance(value, _SCALARS):
        value = np.array([value], dtype=object)
    if not pd.api.types.is_list_like(value) or isinstance(value, set | dict):
        raise DataError(f"{name} must be a number, text or a sequence, not {type(value).__name__}.")
    data: Any = value
    if np.ndim(data) == 2:
        table = pd.DataFrame(data)
        columns = [numbers(read_column(column, name), name) for _, column in table.items()]
        names = tuple(map(str, table.columns)) if isinstance(value, pd.DataFrame) else None
        return matrix(np.column_stack(columns), names)
    return read_column(as_series(data), name, as_labels=True)


def matrix(values: Floats, names: Sequence[str] | None = None) -> Numeric:
    """Columns as one variable. A single column is a plain vector, which R leaves unnumbered."""
    if values.shape[1] == 1:
        return Numeric(values[:, 0])
    return Numeric(values, names=None if names is None else tuple(names))


def like(sources: Sequence[Vector], values: NDArray[Any]) -> Numeric:
    """Values chosen from the sources, as the kind that those share. A plain NA suits any kind.

    Dates must already be on one clock.
    """
    numeric = [source for source in sources if isinstance(source, Numeric)]
    known = [s for s in numeric if s.kind != "logical" or not s.missing().all()] or numeric
    result = from_numbers(values) if values.ndim == 1 else Numeric(values.astype(np.float64))
    if len({source.kind for source in known}) != 1:
        return result
    return replace(
        result,
        kind=known[0].kind,
        zone=known[0].zone,
        has_time=any(source.has_time for source in known),
        is_duration=all(source.is_duration for source in known),
    )


def exact_numbers(value: Vector, what: str = "it") -> NDArray[Any]:
    """As ``numbers``, but with long integers in full, as Python objects."""
    return value.exact() if isinstance(value, Numeric) else numbers(value, what)


def logical(values: Any, missing: Any = False) -> Numeric:
    """TRUE or FALSE, and NA where ``missing``."""
    return Numeric(np.where(missing, np.nan, values).astype(np.float64), "logical")


def numbers(value: Vector, what: str = "it") -> Floats:
    """The values of a numeric vector or matrix."""
    if isinstance(value, Factor):
        kind = "text" if value.is_text else "a factor"
        raise DataError(f"{what} needs numbers, but got {kind}: {listing(value.labels, 3)}.")
    return value.values


def column_of_numbers(value: Vector, what: str = "it") -> Floats:
    """The values of a numeric vector that is not a matrix."""
    values = numbers(value, what)
    if values.ndim != 1:
        raise DataError(f"{what} needs one column, but got {values.shape[1]}.")
    return values


def scalar(value: Vector | None, name: str, default: Any = None) -> Any:
    """An argument that is one number, logical or string, as a Python value."""
    if value is None:
        return default
    if len(value) != 1 or (isinstance(value, Numeric) and value.values.size != 1):
        raise DataError(f"{name}= must be a single value.")
    if value.missing()[0]:
        raise DataError(f"{name}= must not be NA.")
    return elements(value)[0]


def switch(value: Vector | None, name: str, default: bool = False) -> bool:
    """An argument that is TRUE or FALSE."""
    return flag(name, scalar(value, name, default))


def whole(
    value: Vector | None,
    name: str,
    default: int | None = None,
    least: int = 1,
    most: float = math.inf,
) -> int:
    """An argument that is one whole number, from ``least`` to ``most``."""
    return whole_number(name, scalar(value, name, default), least, most)


def elements(value: Vector) -> list[Level]:
    """A short vector's values, as Python objects; missing ones are left out."""
    factor = as_factor(value)
    return [factor.levels[code] for code in factor.codes if code >= 0]


def as_factor(value: Vector, most_levels: int = MAX_LABELS) -> Factor:
    """R's ``as.factor``: the distinct values, sorted, become the levels."""
    if isinstance(value, Factor):
        return replace(value, is_text=False)
    column_of_numbers(value, "a factor")
    codes, distinct = pd.factorize(value.exact(), sort=True)
    if len(distinct) > most_levels:
        raise DataError(
            f"a factor with {len(distinct):,} levels is past the limit of {most_levels:,}."
        )
    factor = Factor(codes, _levels_for(distinct, value))
    # Numbers that agree to 15 digits share a label, and so a level.
    merged = dict(zip(factor.labels, factor.levels, strict=True))
    return factor if len(merged) == len(distinct) else factor.with_levels(list(merged.values()))


def logical_as_factor(value: Vector) -> Vector:
    """A logical predictor enters a model as a factor with levels FALSE and TRUE."""
    is_logical = isinstance(value, Numeric) and value.kind == "logical" and value.values.ndim == 1
    return as_factor(value).with_levels((False, True)) if is_logical else value


def as_text(x: Vector) -> Factor:
    """R's ``as.character``."""
    factor = as_factor(x)
    return Factor(factor.codes, factor.labels, is_text=True).with_levels(collated(factor.labels))


def with_shared_levels(vectors: Sequence[Vector]) -> list[Factor]:
    """The vectors as text, all coded by one list of levels."""
    texts = [as_text(vector) for vector in vectors]
    levels = collated({label for text in texts for label in text.labels})
    return [text.with_levels(levels) for text in texts]


def levels_first(factor: Factor, known: Sequence[Level]) -> Factor:
    """The factor coded by the training levels, with any others after them."""
    unseen = factor.take(np.flatnonzero(factor.with_levels(known).missing()))
    return factor.with_levels([*known, *unseen.without_unused_levels().levels])


def refuse_unseen(factor: Factor, known: int, name: str) -> None:
    """Raise if any row is at a level after the first ``known``."""
    if (rows := factor.codes >= known).any():
        raise UnseenLevelError(name, factor.labels_in(rows), factor.labels[:known], rows)


def recycled(*arrays: Any) -> list[Any]:
    """Arrays lined up by row. Only single values are repeated: R's recycling hides mistakes."""
    lengths = {len(array) for array in arrays} - {1}
    if len(lengths) > 1:
        raise DataError(
            f"the lengths {listing(sorted(lengths))} differ. To match several values, use %in%."
        )
    widths = {array.shape[1] for array in arrays if array.ndim == 2}
    if len(widths) > 1:
        raise DataError("the matrices have different numbers of columns.")
    return list(np.broadcast_arrays(*(a[:, None] if widths and a.ndim == 1 else a for a in arrays)))


def _levels_for(distinct: NDArray[Any], source: Numeric) -> tuple[Level, ...]:
    """Numbers, logicals or dates as the levels that stand for them."""
    if source.integers is not None:
        return tuple(distinct.tolist())
    if source.kind == "logical":
        return tuple(map(bool, distinct))
    if source.kind == "date" and (np.abs(distinct) <= FURTHEST_DAY).all():
        return tuple(time_labels(timestamps(distinct, source.zone)))
    return tuple(int(x) if x.is_integer() and abs(x) < LONG else x for x in distinct.tolist())
