"""The files from which data has been read, so that no report is written over one."""

import os
from pathlib import Path

_READ: set[Path] = set()


def remember_read(file: Path) -> None:
    """Record a file of data, by a path that holds wherever the program moves."""
    _READ.add(file.resolve())


def was_read(path: Path) -> bool:
    """Whether the path leads, by any route, to a file that was read as data."""
    if not os.path.exists(path):
        _READ.discard(path.resolve())
        return False
    return any(os.path.exists(file) and path.samefile(file) for file in list(_READ))
