"""The two kinds of column that R knows: numbers and factors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from typing import Any, Literal, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.clocks import timestamps
from islr_py.data.pickling import once

Level = str | int | float | bool
# From here on, float64 cannot tell every whole number from the next.
LONG = 2**53


@dataclass(frozen=True, eq=False)
class Numeric:
    """Numbers in float64, NaN where missing: a vector, or a matrix with a row for each case.

    A logical is 0 or 1, and a date is days since 1970. ``names`` end a matrix's column labels.
    A date that ``has_time`` is R's POSIXct. With a ``zone`` it counts from midnight UTC, and is
    read on that zone's clocks. A number that ``is_duration`` counts days.
    ``integers`` holds whole numbers in full, if some are too long for float64.
    """

    values: Floats
    kind: Literal["number", "logical", "date"] = "number"
    names: tuple[str, ...] | None = None
    zone: tzinfo | None = None
    has_time: bool = False
    is_duration: bool = False
    integers: NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "values": once(self.values)}

    def missing(self) -> Mask:
        """Which rows lack a value."""
        missing = np.isnan(self.values)
        return missing if missing.ndim == 1 else np.asarray(missing.any(axis=1))

    def take(self, rows: Ints) -> "Numeric":
        """The given rows."""
        integers = None if self.integers is None else self.integers[rows]
        return replace(self, values=self.values[rows], integers=integers)

    def with_values(self, values: Floats) -> "Numeric":
        """Other values of the same kind, such as a grid across these."""
        return replace(self, values=values, names=None, integers=None)

    def exact(self) -> NDArray[Any]:
        """The values, NaN where missing; as Python's integers if float64 would merge some."""
        if self.integers is None:
            return self.values
        return np.where(self.missing(), np.nan, self.integers.astype(object))

    def to_pandas(self) -> pd.Series:
        """A vector's values as a user would write them: dates, truth values or numbers."""
        if self.kind == "date":
            return pd.Series(timestamps(self.values, self.zone))
        values = pd.Series(self.exact(), dtype=None if self.integers is None else object)
        return values.map({0.0: False, 1.0: True}) if self.kind == "logical" else values


@dataclass(frozen=True, eq=False)
class Factor:
    """Positions in a list of levels, -1 where missing.

    ``is_text`` marks plain text, which R converts and compares differently from a true factor.
    ``contrast`` is the coding asked for with ``C()``: a scheme's name or a matrix. A dict is the
    one that an R file had on the factor.
    """

    codes: Ints
    levels: tuple[Level, ...]
    ordered: bool = False
    is_text: bool = False
    contrast: object = None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The levels as R writes them."""
        return tuple(map(level_label, self.levels))

    def missing(self) -> Mask:
        """Which rows lack a value."""
        return self.codes < 0

    def take(self, rows: Ints) -> "Factor":
        """The given rows, with all the levels."""
        return replace(self, codes=self.codes[rows])

    def counts(self) -> Ints:
        """The number of rows at each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def with_levels(self, levels: Sequence[Level]) -> "Factor":
        """The same values coded by other levels, matched by label; missing where none matches."""
        position = {level_label(level): code for code, level in enumerate(levels)}
        recode = np.array([*(position.get(label, -1) for label in self.labels), -1], dtype=np.intp)
        return replace(self, codes=recode[self.codes], levels=tuple(levels))

    @property
    def has_text_levels(self) -> bool:
        """Whether 007 is a label here. A saved model may know a text column without its levels."""
        return any(isinstance(v, str) for v in self.levels) if self.levels else self.is_text

    def without_unused_levels(self) -> "Factor":
        """The same values, less the levels that no row has."""
        used = np.flatnonzero(self.counts())
        if len(used) == len(self.levels):
            return self
        return self.with_levels([self.levels[code] for code in used])

    def labels_in(self, rows: Mask) -> tuple[str, ...]:
        """The labels that occur in the marked rows."""
        return self.take(np.flatnonzero(rows)).without_unused_levels().labels

    def positions_from_one(self) -> Floats:
        """R's codes for the values: 1, 2, ..., and NaN where missing."""
        return np.where(self.missing(), np.nan, self.codes + 1.0)

    def to_pandas(self) -> pd.Categorical:
        """The values as a Categorical."""
        levels: Any = pd.Index(self.levels)
        if not levels.is_unique:  # Beside a fraction, long integers became floats.
            levels = pd.Index(self.levels, dtype=object)
        return pd.Categorical.from_codes(self.codes, levels, ordered=self.ordered)


Vector = Numeric | Factor


def is_date(vector: Vector) -> TypeGuard[Numeric]:
    """Whether the vector holds dates, with or without times."""
    return isinstance(vector, Numeric) and vector.kind == "date"


def level_label(level: Level) -> str:
    """A level as R writes it: TRUE, 4 (not 4.0), or 15 significant digits."""
    if isinstance(level, str):
        return level
    if isinstance(level, bool):
        return "TRUE" if level else "FALSE"
    if isinstance(level, int) or (level.is_integer() and abs(level) < LONG):
        return str(int(level))
    return number_literal(level)


def number_literal(value: float, scipen: int = 0) -> str:
    """A number as R writes it: 15 digits, scientific only where that saves over ``scipen``."""
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else "Inf" if value > 0 else "-Inf"
    rounded = float(f"{value:.15g}")
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-", exp_digits=2)
    return fixed if len(fixed) <= len(scientific) + scipen else scientific
