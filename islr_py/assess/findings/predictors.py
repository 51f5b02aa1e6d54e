"""Each predictor as a reader thinks of it: a column with levels, or with a range of values."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.survival import period_times, stratifying
from islr_py.data.vectors import Factor, Numeric, Vector, is_date
from islr_py.formula.design import FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor
from islr_py.inference.long_factors import is_constant_within
from islr_py.inference.predictor_grids import is_discrete, thinned
from islr_py.results.display_names import DisplayNames
from islr_py.results.readable import readable


class Value(NamedTuple):
    """One value of a predictor, as ``at=`` takes it and as a sentence shows it."""

    given: Any
    text: str

    def is_in(self, column: pd.Series) -> Mask:
        """Which of a result's labels are this value."""
        return np.asarray((column == self.given) | (column.astype(str) == self.given))


@dataclass(frozen=True, eq=False)
class Covariate:
    """A column of the data. Rows are positions in the ``frame``; ``curves`` are smooth terms."""

    frame: ModelFrame
    name: str
    names: DisplayNames
    curves: Collection[str]

    @property
    def source(self) -> Vector:
        """The column itself."""
        return self.frame.sources[self.name]

    @cached_property
    def variables(self) -> list[str]:
        """The formula's variables that read it, such as ``x`` and ``I(x^2)``."""
        known = self.frame.design.terms.variables
        return [label for label, node in known.items() if self.name in node.names()]

    @cached_property
    def factor(self) -> Factor | None:
        """Its levels, if it has any. They are the classes where it enters only as ``cut(x, 4)``."""
        design, label = self.frame.design, self.variables[0]
        coded = self.frame.variables[label]
        is_alone = len(design.sources_of(design.terms.variables[label])) == len(self.variables) == 1
        if is_alone and isinstance(coded, Factor):
            return coded
        if is_discrete(self.frame, self.name):
            return as_factor(self.source).without_unused_levels()
        return None

    @cached_property
    def n_in_grid(self) -> int:
        """The number of values that ``emmeans`` gives it."""
        codings = [self.frame.design.codings[label] for label in self.variables]
        if isinstance(self.source, Factor):
            return int(np.count_nonzero(self.source.counts()))
        if any(isinstance(coding, FactorCoding) for coding in codings):
            return len(np.unique(self.source.values))
        return 1 if self.factor is None else len(self.factor.levels)

    @property
    def is_recoded(self) -> bool:
        """Whether the formula puts several of its values in one class."""
        return self.n_in_grid > (1 if self.factor is None else len(self.factor.levels))

    @property
    def is_stratum(self) -> bool:
        """Whether each level has its own baseline hazard, so that none can be compared."""
        return self.factor is not None and self.name in stratifying(self.frame.design)

    @property
    def is_smooth(self) -> bool:
        """Whether it has a smooth term."""
        return any(label in self.curves for label in self.variables)

    @cached_property
    def label(self) -> str:
        """What a sentence calls it."""
        if self.factor is not None and self.is_recoded:
            return self.names.variable(self.frame.design.terms.variables[self.variables[0]])
        return self.names.name(self.name)

    @cached_property
    def x(self) -> Floats:
        """The numbers of a predictor without levels."""
        assert isinstance(self.source, Numeric)
        return self.source.values

    @cached_property
    def shape(self) -> Literal["line", "log", "curve"]:
        """Whether each variable that reads it is a straight line in x, or in log(x)."""
        rows = thinned(np.arange(len(self.frame)))
        rows = np.r_[rows, self.x.argmin(), self.x.argmax()]
        x, columns = self.x[rows], [self.frame.variables[k].take(rows) for k in self.variables]
        ys = [c.values.reshape(len(x), -1) for c in columns if isinstance(c, Numeric)]
        if len(ys) == len(columns) and not self.is_smooth and np.isfinite(x).all():
            if _is_straight(x, np.hstack(ys)):
                return "line"
            if x.min() > 0 and _is_straight(np.log(x), np.hstack(ys)):
                return "log"
        return "curve"

    def is_constant_within(self, other: "Covariate") -> bool:
        """Whether it has one value in each level of the other, as a subject has one treatment."""
        assert other.factor is not None
        return all(is_constant_within(self.frame, k, other.factor.codes) for k in self.variables)

    def levels_in(self, rows: Ints) -> list[int]:
        """The codes of the levels that these rows have."""
        assert self.factor is not None
        return [int(code) for code in np.flatnonzero(np.bincount(self.factor.codes[rows]))]

    def rows_at(self, rows: Ints, *codes: int) -> Ints:
        """Those of the rows that have one of these levels."""
        assert self.factor is not None
        is_wanted = np.isin(np.arange(len(self.factor.levels)), codes)
        return rows[is_wanted[self.factor.codes[rows]]]

    def level(self, code: int) -> Value:
        """One level. A class is given by a value that falls in it."""
        assert self.factor is not None
        text = self.names.level(self.name, self.factor.labels[code].removeprefix(f"{self.name}="))
        row = int(np.argmax(self.factor.codes == code))
        if self.is_stratum and (times := period_times(self.frame, self.name)) is not None:
            start, stop = (readable(time, 6) for time in times[row])
            text += f" (time {start} to {stop})"
        return Value(self.given_in(row), text)

    def given_in(self, row: int) -> Any:
        """A row's value, as ``at=`` takes it."""
        if isinstance(source := self.source, Factor):
            return source.labels[source.codes[row]]
        value = float(source.values[row])
        return bool(value) if source.kind == "logical" else self.number(value).given

    def number(self, value: float) -> Value:
        """A number or a date. Four figures go without a comma, since they may be a year."""
        if is_date(source := self.source):
            moment = source.with_values(np.array([value])).to_pandas()[0]
            text = str(moment).removesuffix(" 00:00:00")
            return Value(text, text)
        text = f"{value:,.12g}" if abs(value) >= 10_000 else f"{value:.6g}"
        text = readable(value) if "e" in text else text.replace("-", "−")
        return Value(int(value) if value.is_integer() and abs(value) < 1e15 else value, text)

    def typical(self, rows: Ints, *shares: float) -> list[float]:
        """Round numbers near these quantiles, and within the rows' range. Ties are dropped."""
        x = self.x[thinned(rows)]
        x = x[np.isfinite(x)]
        exact = np.unique(np.quantile(x, shares, method="nearest"))
        found = []
        for value in exact.tolist():
            # A round number must be no further off than a twentieth of the rows.
            share = (np.mean(x < value) + np.mean(x <= value)) / 2
            low, high = np.quantile(x, np.clip([share - 0.05, share + 0.05], 0, 1))
            rounded = (round(value, digits) for digits in range(-15, 16 if (x % 1).any() else 1))
            found.append(next((r + 0.0 for r in rounded if low <= r <= high), value))
        return sorted(set(found))


def _is_straight(x: Floats, ys: Floats) -> bool:
    x, ys = x - x.mean(), ys - ys.mean(axis=0)
    left = ys - np.outer(x, x @ ys) / (x @ x or 1)
    return bool((np.abs(left).max(axis=0) <= 1e-9 * np.abs(ys).max(axis=0)).all())
