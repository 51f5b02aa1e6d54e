"""What a pickle holds of a table: each column once, and only those in use unless all are needed."""

import pickle
import zlib
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

keeps_whole_tables = ContextVar("keeps_whole_tables", default=False)
_written: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()


def once(values: Any) -> Any:
    """The array or index, or an identical one met before. Pickle writes an object only once."""
    if isinstance(values, np.ndarray) and not values.dtype.hasobject:
        content = values.tobytes()
        known = _written.setdefault((values.dtype, values.shape, zlib.crc32(content)), values)
        return known if known is values or known.tobytes() == content else values
    ends = str([*values[:5], *values[-5:]])
    known = _written.setdefault((type(values), repr(values.dtype), len(values), ends), values)
    if known is values:
        return values
    first, second = (
        each if isinstance(each, pd.Index) else pd.Index(each, dtype=each.dtype)
        for each in (known, values)
    )
    # pandas calls unordered factors equal whatever the order of their levels.
    levels = [list(getattr(each, "categories", ())) for each in (first, second)]
    return known if first.identical(second) and levels[0] == levels[1] else values


def taken_apart(table: pd.DataFrame, names: list[str]) -> tuple[Any, ...]:
    """Some of a table's columns, as ``put_together`` takes them."""
    columns = {name: table[name] for name in names}
    arrays = {
        name: once(column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array)
        for name, column in columns.items()
    }
    return arrays, once(table.index), table.attrs


def put_together(arrays: dict[str, Any], index: pd.Index, attrs: dict[Any, Any]) -> pd.DataFrame:
    """The table again, with each column of the type that it had."""
    columns = {name: pd.Series(a, dtype=a.dtype, copy=False) for name, a in arrays.items()}
    table = pd.DataFrame(columns, pd.RangeIndex(len(index))).set_axis(index)
    table.attrs = attrs
    return table


@dataclass(frozen=True)
class WithWholeTables:
    """A function for other processes, in which any fit keeps the columns that it does not use."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        token = keeps_whole_tables.set(True)
        try:
            return pickle.loads, (cloudpickle.dumps(self.function),)
        finally:
            keeps_whole_tables.reset(token)
