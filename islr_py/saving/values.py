"""How users' values are stored: levels, vectors, tables, and the arguments of a call."""

import datetime
import math
import zoneinfo
from collections.abc import Mapping
from types import SimpleNamespace as Parts
from typing import Any

import numpy as np
import pandas as pd

from islr_py.data.clocks import SECONDS_A_DAY, durations
from islr_py.data.matrices import packed, read_variable
from islr_py.data.vectors import Factor, Numeric, Vector, level_label
from islr_py.errors import DataError
from islr_py.numerics.random import SharedSeed
from islr_py.results.code import Code
from islr_py.saving.facts import (
    Apart,
    Array,
    ByName,
    Case,
    Converted,
    Facts,
    FactType,
    Flag,
    Flags,
    ListOf,
    Loading,
    Maybe,
    OneOf,
    Real,
    Record,
    String,
    Whole,
    Wholes,
    require,
)

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_FLOATS = ("float16", "float32", "float64")
_INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32")


class _Scalar(FactType):
    """Text, a truth value, an integer of any length or a float, each keeping its type."""

    def write(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        is_odd = isinstance(value, float) and not math.isfinite(value)
        return {"number": Real().write(value)} if is_odd else value

    def read(self, stored: Any, loading: Loading) -> Any:
        if isinstance(stored, dict) and stored.keys() == {"number"}:
            return Real(finite=False).read(stored["number"], loading)
        require(isinstance(stored, str | int | float), "be text, a number, true or false")
        return stored


class _Zone(FactType):
    """A time zone's name, or its fixed seconds east of UTC."""

    def write(self, value: Any) -> str | float:
        if name := getattr(value, "key", None) or getattr(value, "zone", None):
            return str(name)
        if (offset := value.utcoffset(None)) is None:
            raise DataError(
                'A time zone has no name to save. Give it one, as in .dt.tz_convert("Asia/Tokyo").'
            )
        return float(offset.total_seconds())

    def read(self, stored: Any, loading: Loading) -> datetime.tzinfo:
        if isinstance(stored, str):
            return zoneinfo.ZoneInfo(stored)
        return datetime.timezone(datetime.timedelta(seconds=Real().read(stored, loading)))


class _Levels(FactType):
    """Scalars that differ. Their number is the size "levels"."""

    def write(self, value: Any) -> list[Any]:
        return list(map(SCALAR.write, value))

    def read(self, stored: Any, loading: Loading) -> tuple[Any, ...]:
        require(isinstance(stored, list), "be a list")
        levels = tuple(SCALAR.read(level, loading) for level in stored)
        require(len(set(map(level_label, levels))) == len(levels), "not repeat a level")
        loading.sizes["levels"] = len(levels)
        return levels


SCALAR, LEVELS = _Scalar(), _Levels()
_CODES = Wholes(None, least=-1, below="levels")
# Floats, or scalars where some are integers too long for a float.
EXACT = OneOf(
    {
        "numbers": Case(lambda values: values.dtype != object, Array(None, finite=False)),
        "long_integers": Case(
            np.ndarray, Converted(ListOf(SCALAR), list, lambda values: np.array(values, object))
        ),
    }
)
_NUMERIC: Facts = {
    "type": ("kind", String(["number", "logical", "date"])),
    "zone": Maybe(_Zone()),
    "has_time": Flag(),
    "is_duration": Flag(),
}
FACTOR = Record(Factor, {"levels": LEVELS, "codes": _CODES, "ordered": Flag(), "is_text": Flag()})
_VECTOR = OneOf(
    {
        "factor": Case(Factor, FACTOR),
        "matrix": Case(
            lambda vector: vector.values.ndim == 2,
            Record(
                Numeric,
                {
                    "values": Array(None, "width", finite=False),
                    "names": Maybe(ListOf(String(), "width")),
                    **_NUMERIC,
                },
            ),
        ),
        "numeric": Case(
            Numeric,
            Record(
                Numeric,
                {
                    "values": Array("length", finite=False),
                    "long_integers": (
                        "integers",
                        Maybe(
                            Converted(ListOf(SCALAR, "length"), list, lambda v: np.array(v, "O"))
                        ),
                    ),
                    **_NUMERIC,
                },
            ),
        ),
    }
)
VECTOR = Apart(_VECTOR)


def _of_type(types: tuple[str, ...], values: FactType) -> Case:
    """A column of one of NumPy's own types."""
    return Case(
        lambda column: isinstance(column.dtype, np.dtype) and column.dtype.name in types,
        Record(
            lambda dtype, values: pd.Series(values.astype(dtype)),
            {"type": ("dtype", String(types)), "values": values},
        ),
    )


def _time_parts(column: pd.Series) -> Parts:
    times: Any = column.array
    zone, is_duration = getattr(times, "tz", None), column.dtype.kind == "m"
    ticks = (times if zone is None else times.tz_convert(None)).to_numpy().view(np.int64)
    return Parts(ticks=ticks, unit=times.unit, zone=zone, is_duration=is_duration)


def _time_column(parts: Parts) -> pd.Series:
    times = pd.Series(parts.ticks.view(f"{'m' if parts.is_duration else 'M'}8[{parts.unit}]"))
    return times if parts.zone is None else times.dt.tz_localize("UTC").dt.tz_convert(parts.zone)


def _text_parts(column: pd.Series) -> Parts:
    codes, levels = pd.factorize(column)
    return Parts(codes=codes, levels=levels.tolist())


def _text_column(parts: Parts) -> pd.Series:
    return pd.Series(np.array([*parts.levels, None], dtype=object)[parts.codes])


def _vector_column(vector: Vector) -> pd.Series:
    if isinstance(vector, Factor):
        parts = Parts(codes=vector.codes, levels=vector.levels)
        return _text_column(parts) if vector.is_text else pd.Series(vector.to_pandas())
    if vector.values.ndim == 2:
        return pd.Series(packed(pd.DataFrame(vector.values, columns=vector.names), "A column"))
    if vector.is_duration:
        return pd.Series(durations(vector.values * SECONDS_A_DAY))
    return vector.to_pandas()


_TIME = {
    "ticks": Wholes(None, least=-math.inf),
    "unit": String(["s", "ms", "us", "ns"]),
    "zone": Maybe(_Zone()),
    "is_duration": Flag(),
}
# A column of any other type is stored as a formula would read it.
_COLUMN = OneOf(
    {
        "floats": _of_type(_FLOATS, Array(None, finite=False)),
        "integers": _of_type(_INTEGERS, Wholes(None, least=-math.inf)),
        "flags": _of_type(("bool",), Flags(None)),
        "times": Case(
            lambda c: isinstance(c.array, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray),
            Converted(Record(Parts, _TIME), _time_parts, _time_column),
        ),
        "text": Case(
            lambda column: pd.api.types.infer_dtype(column) == "string",
            Converted(
                Record(Parts, {"levels": LEVELS, "codes": _CODES}), _text_parts, _text_column
            ),
        ),
        "vector": Case(
            pd.Series,
            Converted(
                VECTOR, lambda c: read_variable(c, str(c.name), as_labels=True), _vector_column
            ),
        ),
    }
)


def _index_parts(index: pd.Index) -> list[Parts]:
    levels = (index.get_level_values(k) for k in range(index.nlevels))
    return [Parts(name=level.name, labels=pd.Series(level)) for level in levels]


def _index(levels: list[Parts]) -> pd.Index:
    first, *others = each = [pd.Index(level.labels).rename(level.name) for level in levels]
    if others:
        return pd.MultiIndex.from_arrays(each)
    plain = pd.RangeIndex(len(first), name=first.name)
    return plain if first.dtype.kind == "i" and first.equals(plain) else first


ROW_LABELS = Converted(
    ListOf(Record(Parts, {"name": Maybe(SCALAR), "labels": _COLUMN})), _index_parts, _index
)


def _table_parts(table: pd.DataFrame) -> Parts:
    is_named = not isinstance(table.columns, pd.RangeIndex)
    columns = [column for _, column in table.items()]
    return Parts(index=table.index, names=table.columns if is_named else None, columns=columns)


def _table(parts: Parts) -> pd.DataFrame:
    require(all(len(c) == len(parts.index) for c in parts.columns), "have a value in every row")
    table = pd.DataFrame(dict(enumerate(parts.columns)), pd.RangeIndex(len(parts.index)))
    names = pd.RangeIndex(table.shape[1]) if parts.names is None else list(parts.names)
    return table.set_axis(parts.index).set_axis(names, axis=1)


_TABLE_FACTS: Facts = {
    "row_labels": ("index", ROW_LABELS),
    "columns": ListOf(_COLUMN, "width"),
    "names": Maybe(ListOf(SCALAR, "width")),
}
TABLE = Converted(Apart(Record(Parts, _TABLE_FACTS)), _table_parts, _table)


class _Value(FactType):
    """Any argument: None or a scalar as it is, and the rest as one of the ``_VALUES``."""

    def write(self, value: Any) -> Any:
        is_plain = isinstance(value, str | int | float | np.number | np.bool_ | None)
        if is_plain and not isinstance(value, (Code, SharedSeed, *_TIMES)):
            return SCALAR.write(value)
        return _VALUES.write(value)

    def read(self, stored: Any, loading: Loading) -> Any:
        if isinstance(stored, dict) and "number" not in stored:
            return _VALUES.read(stored, loading.apart())
        return Maybe(SCALAR).read(stored, loading)


class _Function(FactType):
    """The name under which ``load_model(env=)`` must supply a function."""

    def write(self, value: Any) -> str:
        return str(value.name)

    def read(self, stored: Any, loading: Loading) -> Any:
        require(String().read(stored, loading) in loading.env, "be among the file's functions")
        return loading.env[stored]


class _Named(Parts):
    """A function, by its name."""


def _shared_seed(real: int, skipped: int) -> SharedSeed:
    seed = SharedSeed(real)
    seed.skipped = skipped
    return seed


VALUE = _Value()
_SEED = {"seed": ("real", Whole(-(2**63))), "draws_before": ("skipped", Whole())}
_VALUES = OneOf(
    {
        "function": Case(_Named, _Function()),
        "left_out": Case(Code, Converted(String(), str, Code)),
        "shared_seed": Case(SharedSeed, Record(_shared_seed, _SEED)),
        "time": Case(
            lambda value: isinstance(value, _TIMES),
            Converted(_COLUMN, lambda time: pd.Series([time]), lambda column: column.iloc[0]),
        ),
        "list": Case(
            lambda value: isinstance(value, list | tuple | range),
            Converted(ListOf(VALUE), list, list),
        ),
        "mapping": Case(Mapping, ByName(VALUE, SCALAR)),
        "table": Case(pd.DataFrame, TABLE),
        "series": Case(pd.Series, Converted(TABLE, pd.DataFrame, lambda table: table.iloc[:, 0])),
        "categorical": Case(pd.Categorical, Converted(_COLUMN, pd.Series, pd.Categorical)),
        "column": Case(lambda v: np.ndim(v) == 1, Converted(_COLUMN, pd.Series, np.array)),
        "matrix": Case(lambda v: np.ndim(v) == 2, Converted(TABLE, pd.DataFrame, np.array)),
    }
)


def _with_functions_named(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {k: _Named(name=k) if callable(value) else value for k, value in arguments.items()}


# Values by name, of which any may be a function.
ARGUMENTS = Converted(ByName(VALUE), _with_functions_named, dict)
