"""A column to be written, in the three forms that CSV, Parquet and Excel take."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from islr_py.data.grid import Cells
from islr_py.scoring.specimens import Specimens


class FileColumn:
    """One piece of a column."""

    def texts(self, decimal: str) -> Cells:
        """As text, empty where missing."""
        raise NotImplementedError

    def values(self) -> pa.Array:
        """As one type, the same in every piece."""
        raise NotImplementedError

    def cells(self) -> list[Any]:
        """As a type for each cell; None where empty."""
        return list(self.values().to_pylist())


@dataclass(frozen=True)
class TypedColumn(FileColumn):
    """Values that have a type already: a Parquet file's, R's, or a model's."""

    stored: pa.Array

    @classmethod
    def of(cls, values: pd.Series | pd.Index) -> "TypedColumn":
        """From pandas. Values of several types become text."""
        try:
            stored = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            stored = _spelt_out(values)
        return cls(stored.combine_chunks() if isinstance(stored, pa.ChunkedArray) else stored)

    def texts(self, decimal: str) -> Cells:
        values = self.stored
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        kind = values.type
        if pa.types.is_boolean(kind):
            return pc.if_else(values, "TRUE", "FALSE").fill_null("")
        is_compound = pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)
        if is_compound or pa.types.is_duration(kind) or "binary" in str(kind):
            return _spelt_out(values.to_pandas()).fill_null("")
        texts = values.cast(pa.string()).fill_null("")
        if pa.types.is_timestamp(kind):
            return pc.replace_substring_regex(
                texts, r"(?: 00:00:00(?:\.0+)?$)|\.0+($|[Z+-])", r"\1"
            )
        is_changed = decimal != "." and pa.types.is_floating(kind)
        return pc.replace_substring(texts, ".", decimal) if is_changed else texts

    def values(self) -> pa.Array:
        return self.stored

    def cells(self) -> list[Any]:
        # A period of pandas is stored as a count, which would mean nothing.
        is_coded = isinstance(self.stored.type, pa.BaseExtensionType)
        return list((_spelt_out(self.stored.to_pandas()) if is_coded else self.stored).to_pylist())


@dataclass(frozen=True)
class WrittenColumn(FileColumn):
    """A text file's cells. They are stored as numbers only if that loses nothing."""

    written: Cells
    specimens: Specimens

    def texts(self, decimal: str) -> Cells:
        return self.written

    def values(self) -> pa.Array:
        if (kind := self.specimens.number_type()) is None:
            return pc.if_else(pc.equal(self.written, ""), None, self.written)
        numbers = self.specimens.read(pc.utf8_trim_whitespace(self.written))
        return pa.array(numbers, from_pandas=True).cast(kind)

    def cells(self) -> list[Any]:
        pairs = zip(super().cells(), self.written.to_pylist(), strict=True)
        return [text or None if value is None else value for value, text in pairs]


@dataclass(frozen=True)
class SheetColumn(FileColumn):
    """A whole column of a workbook, in which each cell has its own type."""

    held: list[Any]

    def texts(self, decimal: str) -> Cells:
        return pa.array([_as_shown(cell) for cell in self.held], pa.string())

    def values(self) -> pa.Array:
        cells = self.cells()
        if len({float if type(cell) is int else type(cell) for cell in cells} - {type(None)}) > 1:
            cells = [cell if cell is None else _as_shown(cell) for cell in cells]
        return pa.array(cells)

    def cells(self) -> list[Any]:
        return [None if cell == "" else cell for cell in self.held]


def _spelt_out(values: pd.Series | pd.Index) -> Cells:
    pairs = zip(values, np.asarray(values.isna()), strict=True)
    plain = (v.tolist() if isinstance(v, np.ndarray) else None if gap else v for v, gap in pairs)
    return pa.array([None if value is None else str(value) for value in plain], pa.string())


def _as_shown(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
