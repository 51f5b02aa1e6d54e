"""Compressed files, and the limit on what they may expand to."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow

from islr_py.errors import DataError

# Takes a path, and gives a binary stream of what the file expands to.
Opener = Callable[[Path], Any]

_OPENERS: dict[str, Opener] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_MARKS: dict[bytes, Opener] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": partial(pyarrow.input_stream, compression="zstd"),
}
# Real tables shrink 3 to 30 times. Only a small one, or one of nearly all zeros, shrinks more.
ALWAYS_ALLOWED = 250_000_000
MOST_TIMES_ITS_SIZE = 100
_CHUNK = 2**22


def expanded_by_suffix(file: Path) -> bytes | memoryview:
    """The file's bytes, decompressed if its name says that they are compressed."""
    opener = _OPENERS.get(file.suffix.lower())
    # NumPy asks the system for large pages, which fill five times as fast. It cannot read a pipe.
    if opener is None and file.is_file():
        return np.fromfile(file, np.uint8).data
    return _expanded(file, opener)


def open_by_suffix(file: Path) -> tuple[Any, int]:
    """The same bytes as a stream, and their number. Damage and the limit are met first."""
    if (opener := _OPENERS.get(file.suffix.lower())) is None:
        return file.open("rb"), file.stat().st_size
    size = 0
    for chunk in _chunks(file, opener):
        size += len(chunk)
        check_expansion(file, size)
    return opener(file), size


def expanded_by_content(file: Path) -> bytes:
    """The same if its first bytes say so, as in R's files."""
    with file.open("rb") as stream:
        start = stream.read(8)
    return _expanded(file, next((_MARKS[mark] for mark in _MARKS if start.startswith(mark)), None))


def _expanded(file: Path, opener: Opener | None) -> bytes:
    """A file that is past the limit is refused without being held."""
    if opener is None:
        return file.read_bytes()
    kept: list[bytes] = []
    size = 0
    for chunk in _chunks(file, opener):
        size += len(chunk)
        check_expansion(file, size)
        if size <= ALWAYS_ALLOWED:
            kept.append(chunk)
        else:
            kept.clear()
    return b"".join(kept if size <= ALWAYS_ALLOWED else _chunks(file, opener))


def check_expansion(file: Path, size: int) -> None:
    """Refuse a file that expands to this many bytes, if that is past the limit."""
    if size > ALWAYS_ALLOWED and size > MOST_TIMES_ITS_SIZE * file.stat().st_size:
        raise DataError(
            f"{file.name!r} expands to more than {ALWAYS_ALLOWED // 10**6:,} MB and to more than "
            f"{MOST_TIMES_ITS_SIZE} times its own size, which is the limit for a compressed file. "
            "If it really holds so large a table, save that uncompressed or as Parquet."
        )


def _chunks(file: Path, opener: Opener) -> Iterator[bytes]:
    with opener(file) as stream:
        try:
            yield from iter(partial(stream.read, _CHUNK), b"")
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise DataError(f"Cannot decompress {file.name!r}: {error}.") from error
