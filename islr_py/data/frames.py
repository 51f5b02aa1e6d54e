"""Whatever users pass as ``data``, as a pandas frame that they cannot change afterwards."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import pandas as pd

from islr_py.errors import DataError

# Any covers polars and Arrow tables, which need not be installed.
Data = pd.DataFrame | Mapping[str, Any] | str | PathLike[str] | Any

_COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


def as_frame(data: Data, argument: str = "data") -> pd.DataFrame:
    """A private copy of a table, with text for column names."""
    if isinstance(data, Mapping):
        data = pd.DataFrame(dict(data))
    if not isinstance(data, pd.DataFrame):
        raise DataError(f"{argument} must be a table, not {type(data).__name__}.")
    frame = data.copy(deep=not _COPIES_ON_WRITE)
    frame.columns = frame.columns.map(str)
    return frame
