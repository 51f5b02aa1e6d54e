"""Dates, which are held as days since 1970, and their parts as text."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, listing
from islr_py.formula.values import as_text, from_python, scalar

_SECONDS_A_DAY = 86_400
# About 1,900 years either side of 1970, within what strftime can write.
_FURTHEST_DAY = 700_000


def as_date(x: Vector) -> Numeric:
    """Days since 1970, from numbers or from text such as 2024-01-31."""
    if isinstance(x, Numeric):
        return Numeric(np.floor(x.values), "date")
    parsed = pd.to_datetime(list(x.labels), format="ISO8601", errors="coerce", utc=True)
    if parsed.hasnans:
        unreadable = np.array(x.labels)[parsed.isna()]
        raise DataError(f"{listing(unreadable)} is not a date written as 2024-01-31.")
    days = (parsed - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return Numeric(np.append(days, np.nan)[x.codes], "date")


def moments(x: Vector) -> pd.DatetimeIndex:
    """Dates as pandas holds them, to the second."""
    if not isinstance(x, Numeric) or x.kind != "date":
        raise DataError("it needs dates. Convert the column with as.Date().")
    if (np.abs(x.values) > _FURTHEST_DAY).any():
        raise DataError("a date is too far from the present to be written.")
    return pd.DatetimeIndex(np.round(x.values * _SECONDS_A_DAY).astype("datetime64[s]"))


def _written(write: Callable[[pd.DatetimeIndex], pd.Index], x: Vector) -> Factor:
    codes, distinct = moments(x).factorize()
    text = as_text(from_python(write(pd.DatetimeIndex(distinct)), "it"))
    return Factor(np.append(text.codes, -1)[codes], text.levels, is_text=True)


def _format(x: Vector, format: Vector | None = None) -> Factor:
    pattern = str(scalar(format, "format", "%Y-%m-%d"))
    return _written(lambda dates: dates.strftime(pattern), x)


def _quarter_names(dates: pd.DatetimeIndex) -> pd.Index:
    return pd.Index([f"Q{quarter}" for quarter in dates.quarter])


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "as.Date": as_date,
    "format": _format,
    "months": partial(_written, pd.DatetimeIndex.month_name),
    "quarters": partial(_written, _quarter_names),
    "weekdays": partial(_written, pd.DatetimeIndex.day_name),
}
