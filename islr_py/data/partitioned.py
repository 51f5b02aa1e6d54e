"""Tables that come in partitions: Dask frames and folders of Parquet files."""

import os
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from islr_py.data.free_memory import free_memory
from islr_py.data.parquet_folders import open_folder
from islr_py.errors import DataError, count, warn

# The peak memory of collecting a table and fitting a model to it, as a multiple of the table.
_COPIES = 4
_ONLY_LM = "This needs the whole table in memory: only lm() and glm() work a partition at a time."


@dataclass(frozen=True, eq=False)
class Job:
    """A function as Dask is given it: one task, which need not be pickled just to be named."""

    function: Callable[..., Any]
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __dask_tokenize__(self) -> str:
        return self.token


def is_partitioned(data: object) -> bool:
    """Whether the data is a Dask frame or the path of a folder."""
    if isinstance(data, str | os.PathLike):
        return os.path.isdir(os.path.expanduser(data))
    return is_dask(data, "DataFrame")


def is_dask(value: object, kind: str) -> bool:
    """Whether the value is Dask's "DataFrame" or "Series". Dask need not be installed."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(value, getattr(module, kind, ()))


def as_dask(data: Any) -> Any:
    """A Dask frame that later assignments to the user's cannot reach. No rows are read."""
    return open_folder(data) if isinstance(data, str | os.PathLike) else data.copy()


def by_partition(table: Any, function: Callable[[pd.DataFrame], Any], example: Any) -> Any:
    """A lazy result for each row. ``example`` has its columns, and the table gives its index."""
    meta = example.iloc[:0].set_axis(table._meta.index)
    return table.map_partitions(Job(function), meta=meta, enforce_metadata=False)


def collected(data: Any, cause: str = _ONLY_LM) -> pd.DataFrame:
    """The whole table, with a warning; or an error if it would not fit. ``cause`` is a sentence."""
    import dask

    table, free = as_dask(data), free_memory()
    n_rows, size, n_read = 0, 0, 0
    # In ever larger batches, so that a vast table is refused after reading little of it.
    while n_read < table.npartitions and size * _COPIES <= free:
        batch = table.partitions[n_read : 2 * n_read + 1].to_delayed()
        sizes = dask.compute(*map(dask.delayed(_size_of), batch))  # type: ignore[attr-defined, no-untyped-call]
        n_rows, size = n_rows + sum(n for n, _ in sizes), size + sum(b for _, b in sizes)
        n_read += len(batch)
    scale = table.npartitions / n_read
    rows = count(round(n_rows * scale), "row")
    found = f"{'about ' * (scale > 1)}{rows} and takes {_in_units(size * scale)}"
    if size * _COPIES > free:
        raise DataError(
            f"{cause} The table has {found}. Working on it would need about {_COPIES} times that, "
            f"and {_in_units(free)} is free. Choose fewer columns, or a sample of a Dask frame, "
            "as in data.sample(frac=0.01, random_state=1)."
        )
    warn(f"{cause} The table was collected: it has {found}.")
    return gathered(table)


def gathered(table: Any) -> pd.DataFrame:
    """A Dask frame that is known to be small, in pandas."""
    frame: pd.DataFrame = table.compute()
    # Dask lists a factor's levels as its partitions happen to meet them.
    for name, column in table._meta.items():
        is_factor = all(isinstance(c.dtype, pd.CategoricalDtype) for c in (column, frame[name]))
        if is_factor and not (table[name].cat.known or column.cat.ordered):
            lists = table[name].map_partitions(_categories_of, meta=(name, object)).compute()
            frame[name] = frame[name].cat.set_categories(shared_order(list(lists)))
    return frame


def shared_order(lists: list[Any]) -> list[Any]:
    """One order for the categories of all partitions: one's own if it serves all, else sorted."""
    longest, every = max(lists, key=len), {level for levels in lists for level in levels}
    place = {level: position for position, level in enumerate(longest)}
    places = ([place[level] for level in levels] for levels in lists)
    if len(place) == len(every) and all(each == sorted(each) for each in places):
        return list(longest)
    return sorted(every, key=lambda level: (isinstance(level, str), level))


def _categories_of(column: pd.Series) -> pd.Series:
    return pd.Series([tuple(column.astype("category").cat.categories)], dtype=object)


def _size_of(part: pd.DataFrame) -> tuple[int, int]:
    return len(part), int(part.memory_usage(deep=True).sum())


def _in_units(size: float) -> str:
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
