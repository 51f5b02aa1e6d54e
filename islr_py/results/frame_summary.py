"""R's ``summary`` of a data frame, a vector or a table of counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.columns import as_series, read_column
from islr_py.data.frames import Data, as_frame, is_vector
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, did_you_mean
from islr_py.numerics.quantiles import quantiles
from islr_py.results.crosstab import Counts, CrossTable, TableSummary, summarise_counts
from islr_py.results.layout import display_width, escaped, grid_text, pad, widest
from islr_py.results.numbers import format_numbers, zap_small
from islr_py.results.printing import axis_labels, vector_text
from islr_py.results.tables import Table

_STATISTICS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
_MISSING = "NA's"
_DIGITS = 4
_ZAP_DIGITS = 8
_MOST_LINES_IN_A_FRAME = 7
_MOST_LINES_ALONE = 100


@dataclass(frozen=True, eq=False, repr=False)
class ColumnSummary:
    """One column's quartiles and mean, or its count at each level. Index it by their labels."""

    kind: Literal["number", "date", "time", "logical", "factor", "text"]
    values: pd.Series
    missing: int
    is_duration: bool = False

    def __getitem__(self, label: str) -> Any:
        return self.missing if label == _MISSING else self.values[label]

    def __repr__(self) -> str:
        labels, texts = zip(*self.entries(_MOST_LINES_ALONE), strict=True)
        cells = pd.Series([text.strip() for text in texts], labels)
        heading = "Time differences in days\n" if self.is_duration else ""
        return heading + vector_text(cells, quote=self.kind in ("date", "time"))

    def entries(self, most: int) -> list[tuple[str, str]]:
        """Each label with its printed value. Rare levels are pooled to keep within ``most``."""
        missing = [(_MISSING, str(self.missing))] if self.missing else []
        if self.kind == "text":
            length = str(int(self.values.sum()) + self.missing)
            return [("Length", length), ("Class", "character"), ("Mode", "character")]
        if self.kind == "factor":
            counts = _commonest(self.values, most - len(missing))
            labels = [*axis_labels(counts.index), *(label for label, _ in missing)]
            texts = format_numbers([*counts, *(self.missing for _ in missing)])
            return list(zip(labels, texts, strict=True)) or [(_MISSING, "0")]
        if self.kind == "logical":
            seen = [(str(label), str(count)) for label, count in self.values.items() if count]
            return [("Mode", "logical"), *seen, *missing]
        return [*zip(_STATISTICS, self._statistic_texts(), strict=True), *missing]

    def _statistic_texts(self) -> list[str]:
        if self.kind != "number":
            layout = "%Y-%m-%d" if self.kind == "date" else "%Y-%m-%d %H:%M:%S"
            return ["NA" if pd.isna(time) else time.strftime(layout) for time in self.values]
        numbers = self.values.to_numpy(copy=True)
        finite = np.isfinite(numbers)
        # R rounds relative to the count of NAs too. Follow it, unless that would erase the values.
        is_harmless = self.missing <= np.abs(numbers[finite]).max(initial=0) * 10**_DIGITS
        with_count = [*numbers[finite], self.missing if is_harmless else 0]
        numbers[finite] = zap_small(with_count, _ZAP_DIGITS)[:-1]
        if np.isnan(numbers).all():
            return ["NaN" if label == "Mean" else " NA" for label in _STATISTICS]
        return format_numbers(numbers, _DIGITS, na="NaN")


@dataclass(frozen=True, eq=False, repr=False)
class FrameSummary:
    """A summary of every column. ``summary(Auto)["mpg"]["Median"]`` picks one value."""

    columns: Mapping[str, ColumnSummary]

    def __getitem__(self, name: str) -> ColumnSummary:
        if name not in self.columns:
            raise DataError(f"There is no column {name!r}.{did_you_mean(str(name), self.columns)}")
        return self.columns[name]

    def __repr__(self) -> str:
        blocks = [_block(escaped(name), column) for name, column in self.columns.items()]
        rows = list(zip_longest(*blocks, fillvalue=""))
        return grid_text([""] * (len(rows) - 1), list(zip(*rows, strict=True)), right=False)

    @property
    def table(self) -> Table:
        """A row for each numeric column: its quartiles, mean and count of missing values."""
        rows = {
            name: [*column.values, column.missing]
            for name, column in self.columns.items()
            if column.kind == "number"
        }
        columns = [*_STATISTICS, _MISSING]
        return Table.of(pd.DataFrame(list(rows.values()), list(rows), columns), digits=_DIGITS)

    def to_frame(self) -> pd.DataFrame:
        """Every value, with no level pooled, in the columns variable, statistic and value."""
        rows = [
            (name, label, value)
            for name, column in self.columns.items()
            for label, value in [*column.values.items(), (_MISSING, column.missing)]
        ]
        return pd.DataFrame(rows, columns=["variable", "statistic", "value"])


def summarise_frame(data: Data) -> FrameSummary | ColumnSummary | TableSummary:
    """Quartiles (R's type 7) and the mean of numbers and dates; counts of anything else.

    Parameters
    ----------
    data : DataFrame, vector, or the result of ``table``
        A frame's text is summarised as a factor, and durations as days. A two-way table of counts
        gets the chi-squared test of independence.

    Examples
    --------
    >>> summarise_frame({"x": [1, 2, 4, None], "g": ["a", "b", "a", "a"]})
           x         g
     Min.   :1.000   a:3
     1st Qu.:1.500   b:1
     Median :2.000
     Mean   :2.333
     3rd Qu.:3.000
     Max.   :4.000
     NA's   :1
    """
    if isinstance(data, Counts | CrossTable) and data.to_numpy().dtype.kind in "iuf":
        if (data.to_numpy() < 0).any():
            raise DataError("A table of counts cannot be tested with negative values in it.")
        return summarise_counts(data.to_array() if isinstance(data, Counts) else data.to_numpy())
    if not is_vector(data) and len(getattr(data, "shape", ())) == 1:  # A polars Series.
        data = as_frame({"x": data})["x"]
    is_records = isinstance(data, np.ndarray) and data.dtype.names is not None
    if is_vector(data) and not is_records:
        column = as_series(data)
        return _summarise(column, "x" if column.name is None else str(column.name), alone=True)
    frame = as_frame(data)
    if frame.columns.empty:
        raise DataError("The table has no columns to summarise.")
    return FrameSummary({str(name): _summarise(x, str(name)) for name, x in frame.items()})


def _summarise(column: pd.Series, name: str, alone: bool = False) -> ColumnSummary:
    vector = read_column(column, name, as_labels=True)
    missing = int(vector.missing().sum())
    if isinstance(vector, Factor):
        counted = ColumnSummary("factor", pd.Series(vector.counts(), vector.labels), missing)
        return replace(counted, kind="text") if alone and vector.is_text else counted
    present = vector.values[~vector.missing()]
    if vector.kind == "logical":
        counts = np.bincount(present.astype(np.intp), minlength=2)
        return ColumnSummary("logical", pd.Series(counts, ["FALSE", "TRUE"]), missing)
    values = pd.Series(_six_numbers(present), _STATISTICS)
    if vector.kind == "number":
        return ColumnSummary("number", values, missing, vector.is_duration)
    # Days held as floats are good to about a microsecond.
    times = pd.Series((values * 86_400_000).round().to_numpy().astype("M8[ms]"), _STATISTICS)
    if vector.zone is not None:
        times = times.dt.tz_localize("UTC").dt.tz_convert(vector.zone)
    return ColumnSummary("time" if vector.has_time else "date", times, missing)


def _six_numbers(values: Floats) -> list[float]:
    if not values.size:
        return [np.nan] * len(_STATISTICS)
    with np.errstate(invalid="ignore"):
        quartiles = quantiles(values, np.linspace(0, 1, 5)).tolist()
        return [*quartiles[:3], float(values.mean(dtype=np.longdouble)), *quartiles[3:]]


def _commonest(counts: pd.Series, most: int) -> pd.Series:
    if len(counts) <= most:
        return counts
    ranked = counts.sort_values(ascending=False, kind="stable")
    kept, pooled = ranked.iloc[: most - 1], ranked.iloc[most - 1 :]
    return pd.Series([*kept, pooled.sum()], [*kept.index, "(Other)"])


def _block(name: str, column: ColumnSummary) -> list[str]:
    """A column's lines, under its name centred on their colons."""
    labels, texts = zip(*column.entries(_MOST_LINES_IN_A_FRAME), strict=True)
    label_width, text_width = widest(labels), widest(texts)
    indent = " " * int(label_width - display_width(name) / 2)
    lines = [
        f"{pad(label, label_width)}:{pad(text, text_width)}  "
        for label, text in zip(labels, texts, strict=True)
    ]
    return [indent + name, *lines]
