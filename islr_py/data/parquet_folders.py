"""A folder of Parquet files as a Dask frame.

Dask's own reader gives every file the types of the first, makes a factor of a folder such as
``year=2020``, and numbers each file's rows from 0. Here each is read as ``read_data`` reads it.
"""

import os
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from islr_py.data.arrow_tables import from_parquet, opened_parquet
from islr_py.errors import DataError, listing, quietly

_SUFFIXES = (".parquet", ".parq", ".pq")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_CELLS_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class _Piece:
    """Some of a file's row groups. ``keys`` are the values that its folders' names give.

    ``labels`` number its rows, unless the file has a column of row labels.
    """

    file: Path
    groups: Sequence[int]
    keys: Mapping[str, Any]
    names: Sequence[str]
    labels: range | None


def open_folder(path: str | os.PathLike[str]) -> Any:
    """The files under a folder, in the order of their names. Only their footers are read."""
    if find_spec("dask") is None:
        raise DataError(
            f'{str(path)!r} is a folder, and reading one needs Dask: pip install "islr_py[dask]".'
        )
    import dask
    import dask.dataframe as dd

    folder = Path(os.path.expanduser(path)).resolve()
    if not (files := _files_in(folder)):
        raise DataError(
            f"{str(path)!r} is a folder with no Parquet files. Give the path of a file."
        )
    pieces: list[_Piece] = []
    n_rows, meta = 0, None
    for file, keys in zip(files, _keys_of(files, folder), strict=True):
        with opened_parquet(file) as parquet, quietly():
            empty = from_parquet(parquet.schema_arrow.empty_table(), parquet)
            sizes = [parquet.metadata.row_group(k).num_rows for k in range(parquet.num_row_groups)]
            labels = _labels_of(parquet)
        keys = {name: value for name, value in keys.items() if name not in empty.columns}
        names = [*empty.columns, *keys]
        whole = _Piece(file, (), keys, names, None if labels is None else range(0))
        if meta is None or not n_rows:
            meta, first = _with_keys(empty, whole), whole
        elif any(sizes) and (differing := set(names) ^ set(first.names)):
            raise DataError(
                f"The files in {str(path)!r} must have the same columns, but only one of "
                f"{first.file.name!r} and {file.name!r} has {listing(sorted(differing))}."
            )
        for groups in _runs(sizes, _CELLS_AT_ONCE // max(len(names), 1)):
            start, size = sum(sizes[: groups[0]]), sum(sizes[k] for k in groups)
            own = None if labels is None else labels[start : start + size]
            pieces.append(replace(whole, groups=groups, names=first.names, labels=own))
            n_rows += size
    assert meta is not None
    pieces, divisions = _numbered(pieces, len(files))
    for name, column in meta.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            meta[name] = dd.utils.clear_known_categories(column)  # type: ignore[no-untyped-call]
    # Dask would turn every column of Python objects, such as dates, into text.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(  # type: ignore[no-untyped-call]
            _read,
            pieces or [first],
            meta=meta,
            divisions=divisions,
            enforce_metadata=False,
            opening=uuid.uuid4().hex,
        )


def _labels_of(parquet: Any) -> range | None:
    """None if the file has a column of row labels. pandas saves evenly spaced ones as a range."""
    plain = range(parquet.metadata.num_rows)
    for index in (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, str):
            return None if index in parquet.schema_arrow.names else plain
        saved = range(index["start"], index["stop"], index["step"])
        return saved if len(saved) == len(plain) else plain
    return plain


def _numbered(pieces: list[_Piece], n_files: int) -> tuple[list[_Piece], tuple[int, ...] | None]:
    """With Dask's divisions. As in pandas, the ranges of several files give way to one count."""
    ranges = [piece.labels for piece in pieces if piece.labels is not None]
    if not pieces or len(ranges) < len(pieces):
        return pieces, None
    edges = [0, *accumulate(map(len, ranges))]
    counted = [range(start, stop) for start, stop in pairwise(edges)]
    if n_files == 1 and ranges != counted:
        return pieces, None
    pieces = [replace(piece, labels=own) for piece, own in zip(pieces, counted, strict=True)]
    return pieces, (*edges[:-1], edges[-1] - 1)


def _files_in(folder: Path) -> list[Path]:
    """Writers keep their own records under names that start with _ or a dot."""
    found = []
    for root, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if name[0] not in "._" or "=" in name]
        files = (Path(root, name) for name in names if name[0] not in "._")
        found += [file for file in files if _is_parquet(file)]
    return sorted(found, key=_natural_order)


def _is_parquet(file: Path) -> bool:
    if file.suffix.lower() in _SUFFIXES:
        return True
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(4) == b"PAR1"


def _natural_order(file: Path) -> list[Any]:
    """So that part.2 comes before part.10."""
    return [int(run) if k % 2 else run for k, run in enumerate(re.split("([0-9]+)", str(file)))]


def _keys_of(files: Sequence[Path], folder: Path) -> list[dict[str, Any]]:
    """For each file, the columns that folders such as ``year=2020`` stand for."""
    every: list[dict[str, Any]] = []
    for file in files:
        pairs = (part.split("=", 1) for part in file.relative_to(folder).parts[:-1] if "=" in part)
        every.append({unquote(k): None if v == _NO_VALUE else unquote(v) for k, v in pairs})
    for name in {name for keys in every for name in keys}:
        given = [keys for keys in every if keys.get(name) is not None]
        if all(_PLAIN_NUMBER.fullmatch(keys[name]) for keys in given):
            for keys in given:
                keys[name] = (float if "." in keys[name] else int)(keys[name])
        elif all(keys[name].lower() in ("true", "false") for keys in given):
            for keys in given:
                keys[name] = keys[name].lower() == "true"
    return every


def _runs(sizes: Sequence[int], most_rows: int) -> Iterator[list[int]]:
    """Neighbouring row groups that together have no more rows than this, or else one group."""
    run, n_rows = list[int](), 0
    for group, size in enumerate(sizes):
        if run and n_rows + size > most_rows:
            yield run
            run, n_rows = [], 0
        run, n_rows = run + [group] * bool(size), n_rows + size
    if run:
        yield run


def _read(piece: _Piece, columns: list[str] | None = None, opening: str = "") -> pd.DataFrame:
    """``opening`` keeps a cluster from reusing what it read before the files were rewritten."""
    names = list(piece.names if columns is None else columns)
    stored = [name for name in names if name not in piece.keys]
    with opened_parquet(piece.file) as parquet, quietly():
        table = parquet.read_row_groups(
            piece.groups, stored, use_threads=False, use_pandas_metadata=piece.labels is None
        )
        frame = from_parquet(table, parquet)
    if piece.labels is not None:
        index = pd.RangeIndex.from_range(piece.labels)
        frame = frame.set_axis(index) if stored else pd.DataFrame(index=index)
    return _with_keys(frame, piece)[names]


def _with_keys(frame: pd.DataFrame, piece: _Piece) -> pd.DataFrame:
    return frame.assign(**piece.keys) if piece.keys else frame
