"""Writing pieces of a table as CSV, Excel or Parquet, with users' text kept as text."""

import codecs
import datetime
import math
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islr_py.data.grid import Cells
from islr_py.errors import DataError, listing, warn
from islr_py.scoring.columns import FileColumn

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 2**20 - 1, 2**14, 2**15 - 1
# Excel keeps 15 digits of a number.
_EXCEL_LONG = 10**15
_FORMULA = r"(?s)^\s*[=+@-]."
_SIGNED_NUMBER = (
    r"(?i)^\s*[-+](?:\p{Sc}?[.,]?\d(?:[\d.,]|[\pZ'’]\d{3})*(?:e[-+]?\d+)?\pZ?[%\p{Sc}]?|inf|-)\s*$"
)
_EXCEL_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}

Pieces = Iterable[list[FileColumn]]


@dataclass(frozen=True)
class Style:
    """What the output takes over from the input. A byte-order mark tells Excel of UTF-8."""

    sep: str | None
    decimal: str
    has_mark: bool
    schema: pa.Schema | None


def check_size(suffix: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table that is too large for its format."""
    if suffix == ".xlsx" and (n_rows > _EXCEL_ROWS or n_columns > _EXCEL_COLUMNS):
        limit = f"{_EXCEL_ROWS:,} rows" if n_rows > _EXCEL_ROWS else f"{_EXCEL_COLUMNS:,} columns"
        raise DataError(
            f"An Excel sheet holds {limit}, and this table has more. Write a .csv or .parquet file."
        )


def write(path: Path, suffix: str, headings: list[str], pieces: Pieces, style: Style) -> None:
    """Write the table in the format that the suffix names."""
    if suffix == ".xlsx":
        _write_excel(path, headings, pieces)
    elif suffix == ".parquet":
        _write_parquet(path, headings, pieces, style.schema)
    else:
        sep = "\t" if suffix == ".tsv" else ";" if style.sep == ";" else ","
        with path.open("wb") as file:
            file.write(codecs.BOM_UTF8 * style.has_mark)
            texts = ([column.texts(style.decimal) for column in piece] for piece in pieces)
            for columns in chain([[pa.array([heading]) for heading in headings]], texts):
                file.write(_delimited(list(map(_without_formulas, columns)), sep))


def _bytes_of(texts: Cells) -> memoryview:
    """The cells, end to end."""
    _, ends, content = texts.buffers()
    start, stop = np.frombuffer(ends, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return memoryview(content or b"")[start:stop]


def _may_have(texts: Cells, characters: str) -> bool:
    """Many times quicker than a search of each cell."""
    return any(map(bytes(_bytes_of(texts)).__contains__, characters.encode()))


def _without_formulas(texts: Cells) -> Cells:
    """An apostrophe before a cell that a spreadsheet would run. A signed number needs none."""
    if not _may_have(texts, "=+@-"):
        return texts
    is_risky = pc.match_substring_regex(texts, _FORMULA)
    is_unsigned = pc.invert(pc.match_substring_regex(texts.filter(is_risky), _SIGNED_NUMBER))
    if not is_unsigned.true_count:
        return texts
    is_risky = pc.replace_with_mask(is_risky, is_risky, is_unsigned)
    return pc.if_else(is_risky, pc.binary_join_element_wise("'", texts, ""), texts)


def _delimited(columns: list[Cells], sep: str) -> memoryview:
    """Arrow's own writer quotes all text or none, and the csv module is several times slower."""

    def quoted(texts: Cells) -> Cells:
        if not _may_have(texts, marks := f'"\r\n{sep}'):
            return texts
        within = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(texts, f"[{marks}]"), within, texts)

    rows = pc.binary_join_element_wise(*map(quoted, columns), sep)
    return _bytes_of(pc.binary_join_element_wise(rows, "\n", ""))


def _write_parquet(path: Path, headings: list[str], pieces: Pieces, kept: pa.Schema | None) -> None:
    from pyarrow.parquet import ParquetWriter

    arrays = ([column.values() for column in piece] for piece in pieces)
    first = next(arrays)
    fields = [pa.field(n, a.type) for n, a in zip(_distinct(headings), first, strict=True)]
    if kept is not None:
        # Their metadata is how pandas and polars know an index or a factor.
        fields[: len(kept)] = [
            old.with_name(new.name) for old, new in zip(kept, fields, strict=False)
        ]
    schema = pa.schema(fields, None if kept is None else kept.metadata)
    coded = [field.name for field, a in zip(fields, first, strict=True) if not _seldom_repeats(a)]
    with path.open("wb") as file, ParquetWriter(file, schema, use_dictionary=coded) as writer:
        for columns in chain([first], arrays):
            writer.write_table(pa.table(columns, schema=schema))


def _seldom_repeats(values: pa.Array) -> bool:
    """Whether these are measurements, for which a dictionary would be slow and save no space."""
    return bool(values.type == pa.float64() and 2 * len(pc.unique(values)) > len(values))


def _distinct(headings: list[str]) -> list[str]:
    """Few programs can read a Parquet file in which two columns have one name."""
    names, taken = dict[str, None](), set(headings)
    for heading in headings:
        others = (name for k in count(2) if (name := f"{heading}_{k}") not in taken)
        taken.add(name := next(others) if heading in names else heading)
        names[name] = None
    if changed := [new for old, new in zip(headings, names, strict=True) if old != new]:
        warn(f"Parquet needs a name for each column, so repeated ones became {listing(changed)}.")
    return list(names)


def _write_excel(path: Path, headings: list[str], pieces: Pieces) -> None:
    import xlsxwriter

    def rows() -> Iterator[Iterable[Any]]:
        yield headings
        for piece in pieces:
            yield from zip(*(column.cells() for column in piece), strict=True)

    with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options)
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": f}) for kind, f in _EXCEL_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        try:
            for row, cells in enumerate(rows()):
                for at, cell in enumerate(cells):
                    if cell is not None and _write_cell(sheet, row, at, cell, formats):
                        raise DataError(
                            f"Row {row:,} of column {headings[at]!r} has more than the "
                            f"{_EXCEL_CHARACTERS:,} characters that an Excel cell holds. Write a "
                            ".csv or .parquet file."
                        )
                if row == 0:
                    # A date in too narrow a column shows as ####.
                    sheet.set_column(0, len(headings) - 1, 18)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.row_data_fh.close()


def _write_cell(sheet: Any, row: int, at: int, cell: Any, formats: dict[Any, Any]) -> Any:
    """Zero if it fitted. What Excel would round, shift or refuse is written as text."""
    if isinstance(cell, float):
        if math.isfinite(cell):
            return sheet.write_number(row, at, cell)
    elif isinstance(cell, bool):
        return sheet.write_boolean(row, at, cell)
    elif isinstance(cell, int | Decimal) and -_EXCEL_LONG < cell < _EXCEL_LONG:
        return sheet.write_number(row, at, cell)
    elif not isinstance(cell, str):
        kind = next((kind for kind in formats if isinstance(cell, kind)), None)
        if kind and getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1901) > 1900:
            return sheet.write_datetime(row, at, cell, formats[kind])
    # Excel breaks a line with a line feed alone, and other programs show a return as _x000D_.
    text = str(cell).replace("\r\n", "\n")
    if text.startswith("<r>") and text.endswith("</r>"):
        # The library would take this for its own markup.
        return sheet.write_rich_string(row, at, text[0], text[1], text[2:])
    return sheet.write_string(row, at, text)
