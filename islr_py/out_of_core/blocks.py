"""Some of a table's rows as vectors, with the kinds and levels that the whole columns have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.data.collation import collated
from islr_py.data.matrices import read_variable
from islr_py.data.partitioned import shared_order
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, listing
from islr_py.formula.replay import conformed_column
from islr_py.out_of_core.passes import NeedsWholeTableError, PartitionedTable, Pass

MOST_LABELS = 20_000
_NO_ROWS = np.empty(0, np.intp)
# Enough rows to judge, by their counts, whether labels repeat.
_MOST_ROWS_COUNTED = 2_000_000


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Some columns in some rows."""

    columns: Mapping[str, Vector]
    index: pd.Index

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Any) -> "RowBlock":
        """The rows at these positions, or in this slice."""
        return RowBlock({k: v.take(rows) for k, v in self.columns.items()}, self.index[rows])

    def split(self, size: int) -> Iterator["RowBlock"]:
        """Runs of at most so many rows."""
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))


def stacked(blocks: Sequence[RowBlock]) -> RowBlock:
    """The blocks' rows in turn, in the columns of the first."""
    columns = {k: end_to_end([block.columns[k] for block in blocks]) for k in blocks[0].columns}
    first, *others = [block.index for block in blocks if len(block)] or [blocks[0].index]
    return RowBlock(columns, first.append(others))


def end_to_end(vectors: Sequence[Any]) -> Vector:
    """Vectors of one kind, with the same levels, as one."""
    if isinstance(vectors[0], Factor):
        return replace(vectors[0], codes=np.concatenate([vector.codes for vector in vectors]))
    integers = None
    if any(vector.integers is not None for vector in vectors):
        integers = np.concatenate([vector.exact().astype(object) for vector in vectors])
        is_whole = np.array([value % 1 == 0 for value in integers], dtype=bool)
        integers[is_whole] = list(map(int, integers[is_whole]))
    values = np.concatenate([vector.values for vector in vectors])
    joined: Numeric = replace(vectors[0], values=values, integers=integers)
    return joined


@dataclass(frozen=True, eq=False)
class Schema:
    """An empty vector for each column used, and for a factor the rows at each level."""

    kinds: Mapping[str, Vector]
    counts: Mapping[str, Ints]

    @classmethod
    def of(cls, table: PartitionedTable, names: Sequence[str]) -> "Schema":
        """Plain numbers are taken on Dask's word, and checked when read. The rest take a pass."""
        kinds: dict[str, Vector] = dict.fromkeys(names, Numeric(np.empty(0)))
        others = [name for name in names if table.empty[name].dtype.kind not in "iuf"]
        counts = {}
        if others:
            found = table.reduced(Pass(others, partial(_seen_in, others), _merged_columns))
            for name, seen in found.items():
                kinds[name] = kind = _kind_of(name, seen)
                if isinstance(kind, Factor):
                    counts[name] = np.array([seen.counts.get(k, 0) for k in kind.labels], np.intp)
        return cls(kinds, counts)

    def block(self, part: pd.DataFrame, names: Iterable[str] | None = None) -> RowBlock:
        """A partition's columns."""
        columns = {name: self._column(part[name], name) for name in names or self.kinds}
        return RowBlock(columns, part.index)

    def whole_factor(self, name: str) -> Factor:
        """The column's values without their order, thinned if there are millions."""
        counts, kind = self.counts[name], self.kinds[name]
        assert isinstance(kind, Factor)
        rate = min(_MOST_ROWS_COUNTED / max(counts.sum(), 1), 1)
        return replace(
            kind, codes=np.repeat(np.arange(len(counts)), np.ceil(counts * rate).astype(int))
        )

    def _column(self, values: pd.Series, name: str) -> Vector:
        kind = self.kinds[name]
        is_plain = isinstance(kind, Numeric) and kind.kind == "number" and not kind.is_duration
        if is_plain and values.dtype == np.float64:
            return Numeric(values.to_numpy())
        column = conformed_column(values, kind, name, "one of the partitions")
        if isinstance(column, Factor) and (column.codes >= len(self.counts[name])).any():
            raise changed_table()
        return column


def changed_table() -> DataError:
    """The error for a table that no longer gives the rows that it gave."""
    return DataError(
        "The table has changed since the model was fitted, or gives other values each time that "
        "it is read. Fit the model again, to files that stay as they are."
    )


class _Seen(NamedTuple):
    """What some partitions have in one column. ``orders`` are their lists of categories."""

    kinds: dict[str, Vector]
    counts: dict[str, int]
    orders: list[Any]


def _seen_in(names: Sequence[str], part: pd.DataFrame, number: int) -> dict[str, _Seen]:
    found = {}
    for name in names:
        column = part[name]
        if column.dtype.kind == "O" and len(column) > MOST_LABELS:
            is_text = pd.api.types.infer_dtype(column) in ("string", "categorical")
            _refuse_many_labels(name, column.nunique() if is_text else 0)
        vector = read_variable(column, name, as_labels=True)
        kinds = {} if vector.missing().all() else {_kind_name(vector): vector.take(_NO_ROWS)}
        found[name] = _Seen(kinds, {}, [])
        if isinstance(vector, Factor):
            counts = dict(zip(vector.labels, vector.counts().tolist(), strict=True))
            found[name] = _Seen(kinds, counts, [vector.levels] * bool(kinds and not vector.is_text))
    return found


def _kind_name(vector: Vector) -> str:
    if isinstance(vector, Factor):
        return (
            "text" if vector.is_text else "ordered categories" if vector.ordered else "categories"
        )
    if vector.kind == "date":
        return f"times in {vector.zone}" if vector.zone else "times" if vector.has_time else "dates"
    return "durations" if vector.is_duration else f"{vector.kind}s"


def _merged_columns(results: list[dict[str, _Seen]]) -> dict[str, _Seen]:
    merged = {}
    for name in results[0]:
        every, counts = [result[name] for result in results], dict[str, int]()
        for label, n in (item for seen in every for item in seen.counts.items()):
            counts[label] = counts.get(label, 0) + n
        _refuse_many_labels(name, len(counts))
        kinds = {kind: vector for seen in every for kind, vector in seen.kinds.items()}
        orders = dict.fromkeys(order for seen in every for order in seen.orders)
        merged[name] = _Seen(kinds, counts, list(orders))
    return merged


def _refuse_many_labels(name: str, n_labels: int) -> None:
    if n_labels > MOST_LABELS:
        raise NeedsWholeTableError(
            f"{name!r} has more than {MOST_LABELS:,} different labels, so the model needs the "
            "whole table in memory."
        )


def _kind_of(name: str, seen: _Seen) -> Vector:
    kinds = dict(seen.kinds)
    # A partition's times may all be at midnight, and its categories be stored as text.
    for plain, richer in (("dates", "times"), ("text", "categories")):
        if richer in kinds:
            kinds.pop(plain, None)
    if len(kinds) > 1:
        raise DataError(
            f"The partitions disagree about {name!r}, which holds {listing(kinds)}. Give it one "
            "type, as with .astype()."
        )
    kind = next(iter(kinds.values()), Numeric(np.empty(0)))
    if isinstance(kind, Numeric):
        return kind
    if kind.is_text:
        return replace(kind, levels=tuple(collated(seen.counts)))
    orders = seen.orders + [list(seen.counts)] * ("text" in seen.kinds)
    levels = tuple(shared_order(orders))
    if kind.ordered and levels not in seen.orders:
        raise DataError(
            f"The partitions of the ordered factor {name!r} list different levels, so their order "
            "is not known. Give it with .cat.set_categories([...], ordered=True)."
        )
    return replace(kind, levels=levels)
