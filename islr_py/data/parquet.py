"""Parquet files."""

import base64
from pathlib import Path
from typing import Any

import pandas as pd

from islr_py.data.arrow_tables import from_arrow
from islr_py.errors import DataError


def read_parquet(file: Path) -> pd.DataFrame:
    """The table in a Parquet file."""
    import pyarrow.parquet

    try:
        with file.open("rb") as content:
            parquet = pyarrow.parquet.ParquetFile(content)
            table, factors = parquet.read(), _saved_factors(parquet.metadata.metadata or {})
        for position, name in enumerate(table.column_names):
            # A factor of times has lost its zone too.
            if name in factors and pyarrow.types.is_timestamp(kind := factors[name].value_type):
                table = table.set_column(position, name, table.column(position).cast(kind))
        return from_arrow(table, {name: kind.ordered for name, kind in factors.items()})
    except pyarrow.ArrowException as error:
        raise DataError(f"Cannot read {file.name!r} as Parquet: {error}") from error


def _saved_factors(metadata: dict[bytes, Any]) -> dict[str, Any]:
    """The type of each factor. Arrow saves this for all, but restores only those of text."""
    import pyarrow

    if b"ARROW:schema" not in metadata:
        return {}
    saved = pyarrow.py_buffer(base64.b64decode(metadata[b"ARROW:schema"]))
    fields = pyarrow.ipc.read_schema(saved)
    return {f.name: f.type for f in fields if pyarrow.types.is_dictionary(f.type)}
