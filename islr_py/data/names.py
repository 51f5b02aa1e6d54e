"""Column names that a formula can refer to."""

import re

import pandas as pd

from islr_py.errors import DataError, listing

# What pandas, readr and polars call an unnamed first column. Each round trip may add another.
_ROW_NAMES = re.compile(r"Unnamed(?:: |\.\.)0(?:\.\d+)*|\.\.\.1|")


def split_row_names(frame: pd.DataFrame) -> tuple[pd.Index | None, pd.DataFrame]:
    """The row names, if a column holds them, and the frame without any such columns."""
    names = list(filter(_ROW_NAMES.fullmatch, frame.columns.tolist()))
    if not names or len(names) == frame.shape[1]:
        return None, frame
    # A round trip adds its row numbers to the left of the real names.
    return pd.Index(frame[names[-1]]).rename(None), frame.drop(columns=names)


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
