"""Parquet files."""

from pathlib import Path

import pandas as pd

from islr_py.errors import DataError


def read_parquet(file: Path) -> pd.DataFrame:
    """The table in a Parquet file."""
    import pyarrow

    try:
        with file.open("rb") as content:
            return pd.read_parquet(content)
    except pyarrow.ArrowException as error:
        raise DataError(f"Cannot read {file.name!r} as Parquet: {error}") from error
