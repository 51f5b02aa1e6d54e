"""Column names that a formula can refer to."""

import pandas as pd

from islr_py.errors import DataError, listing

# What pandas and polars call a column of row names, and a second one after another round trip.
ROW_NAME_COLUMNS = ("Unnamed: 0", "Unnamed: 0.1", "")


def with_checked_names(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    """The frame with text for names, if each column has a name of its own."""
    names = frame.columns
    if isinstance(names, pd.MultiIndex):
        raise DataError(
            f"{source} has {names.nlevels} levels of column names. Give each column one name, "
            'as with frame.columns = ["_".join(map(str, name)) for name in frame.columns].'
        )
    if names.inferred_type != "string" or names.hasnans:
        frame = frame.set_axis(list(map(str, names)), axis=1)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise DataError(
            f"{source} has more than one column called {listing(repeated)}. "
            "Rename or remove the repeats."
        )
    return frame
