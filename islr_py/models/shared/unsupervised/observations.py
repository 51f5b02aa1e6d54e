"""The rows that an unsupervised method works on, in the data's units and standardised."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag
from islr_py.arrays import Floats, Ints
from islr_py.data.frames import Data, with_row_as_table
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, NeedsRowsError, as_notes, count, listing
from islr_py.formula.design import Design
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.replay import new_frame
from islr_py.formula.unseen_values import note_outside
from islr_py.models.shared.unsupervised import reading
from islr_py.results.code import Code, PythonCall
from islr_py.results.readable import percent, readable

# Sums of squares of larger values would overflow.
_LARGEST_VALUE = 1e140
_ROUNDING = 4 * np.finfo(np.float64).eps
_MOST_NAMES = 6
_DOMINANT_SHARE, _DOMINANT_SPREAD = 0.5, 5.0


@dataclass(frozen=True, eq=False)
class Observations:
    """Complete rows of numbers, and how to read more of them.

    ``values`` are in the data's units. ``positions`` says where each row stood in the data.
    ``design`` is None without a formula. ``center`` and ``scale`` are None where not applied.
    ``ranges`` are as a Design's. Saved without its rows, it lacks the fields that hold them.
    """

    inputs: Inputs
    design: Design | None
    is_unnamed: bool
    positions: Ints
    columns: pd.Index
    values: Floats
    center: Floats | None
    scale: Floats | None
    notes: tuple[str, ...]
    ranges: Mapping[str, tuple[float, float]]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in self.__dataclass_fields__:
                raise NeedsRowsError
            return object.__getattribute__(self, name)

    def __len__(self) -> int:
        return self.n_rows

    @property
    def has_rows(self) -> bool:
        """False if it was saved without them."""
        return "values" in vars(self)

    @cached_property
    def n_rows(self) -> int:
        """The number of rows used."""
        return len(self.values)

    @cached_property
    def r_subset(self) -> str | None:
        """R code for the rows used, unless all were."""
        if isinstance(subset := self.inputs.subset, str):
            return f"with(data, which({subset}))"
        return None if subset is None else "subset"

    @property
    def index(self) -> pd.Index:
        """The rows' labels, as a copy."""
        index = self.inputs.data.index
        return index.copy() if self.inputs.subset is None else index.take(self.positions)

    @property
    def matrix(self) -> Floats:
        """What the method sees: the values after any centring and scaling."""
        return self.standardised(self.values)

    def standardised(self, values: Floats) -> Floats:
        """Rows in the data's units, put on the scale of ``matrix``."""
        centred = values if self.center is None else values - self.center
        return centred if self.scale is None else centred / self.scale

    def in_own_units(self, matrix: Floats) -> Floats:
        """The inverse of ``standardised``."""
        unscaled = matrix if self.scale is None else matrix * self.scale
        return unscaled if self.center is None else unscaled + self.center

    def rows_of(self, newdata: Data | None) -> tuple[Floats, pd.Index]:
        """New rows on the scale of ``matrix``, and their labels. An incomplete row is all NaN."""
        if newdata is None:
            return self.matrix, self.index
        table = self._new_table(newdata)
        if self.design is None:
            values = reading.numbers_in(self._matched(table, reading.is_array(newdata), "newdata"))
            whole = map(Numeric, values[np.isfinite(values).all(axis=1)].T)
            note_outside(self.ranges, dict(zip(self.columns, whole, strict=True)))
        else:
            frame = new_frame(self.design, table)
            values = np.full((len(table), len(self.columns)), np.nan)
            values[frame.positions] = frame.predictor_matrix
        is_complete = np.isfinite(values).all(axis=1, keepdims=True)
        return self.standardised(np.where(is_complete, values, np.nan)), table.index.copy()

    def _new_table(self, newdata: Data) -> pd.DataFrame:
        variables = self.columns if self.design is None else self.design.sources
        return reading.as_table(with_row_as_table(newdata, variables))

    def points_of(self, points: Data, argument: str) -> Floats:
        """As ``rows_of``, for points that give ``columns`` themselves, past any formula."""
        table = self._matched(
            reading.as_table(points, argument), reading.is_array(points), argument
        )
        return self.standardised(reading.numbers_in(table))

    def beside(self, added: pd.DataFrame, newdata: Data | None = None) -> pd.DataFrame:
        """The rows used, or new rows, with more columns, which replace any of the same name."""
        is_own = newdata is None
        table = self.inputs.data.take(self.positions) if is_own else self._new_table(newdata)
        kept = table.drop(columns=added.columns, errors="ignore")
        return pd.concat([kept, added.set_axis(kept.index)], axis=1)

    @property
    def subject(self) -> str:
        """The formula, or the first few columns."""
        if self.design is not None:
            return self.design.terms.formula.text
        more = len(self.columns) - _MOST_NAMES
        return ", ".join(self.columns[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")

    @property
    def facts(self) -> dict[str, str]:
        """For the head of a report."""
        scaling = "none" if self.scale is None else "each variable to standard deviation 1"
        if self.scale is not None and self.center is None:
            scaling = "each variable to root mean square 1"
        facts = {"Rows": f"{len(self):,}", "Variables": f"{len(self.columns):,}"}
        if (subset := self.inputs.subset) is not None:
            facts["Subset"] = subset if isinstance(subset, str) else "given for each row"
        return {**facts, "Scaling": scaling}

    def python(self, function: str, **options: Any) -> PythonCall:
        """The call of a function on these rows, with the table called ``data``."""
        formula = [] if self.design is None else [self.inputs.formula]
        scaling = {} if self.scale is None else {"scale": True}
        keywords = {**options, **scaling, **self.inputs.keywords()}
        return PythonCall(function, [*formula, Code("data")], keywords)

    @property
    def r_values(self) -> str:
        """R code for ``values``."""
        code = "data"
        if self.design is not None:
            formula = self.design.terms.formula.text
            code = f"model.matrix({formula} + 1, data)[, -1, drop = FALSE]"
        return f"{code}[{self.r_subset}, , drop = FALSE]" if self.r_subset else code

    @property
    def r_matrix(self) -> str:
        """R code for ``matrix``, where it is centred only if scaled."""
        return self.r_values if self.scale is None else f"scale({self.r_values})"

    def _matched(self, table: pd.DataFrame, is_unnamed: bool, argument: str) -> pd.DataFrame:
        """The training columns: by name, or by position if either side has no names."""
        absent = self.columns.difference(table.columns, sort=False)
        if not is_unnamed and absent.empty:
            return table[self.columns]
        if not (is_unnamed or self.is_unnamed):
            raise DataError(f"{argument} has no column {listing(absent)}, which the fit needs.")
        if table.shape[1] != len(self.columns):
            raise DataError(
                f"{argument} has {count(table.shape[1], 'column')}, but the fit has "
                f"{len(self.columns):,}."
            )
        return table


def observe(
    data: Data, formula: str | None, subset: PerRow, env: Env, *, center: bool, scale: bool
) -> Observations:
    """Read and check the rows, and learn their means and standard deviations."""
    scale, center = flag("scale", scale), flag("center", center)
    with as_notes() as left_out:
        table = reading.as_table(data)
    inputs = replace(Inputs.of(formula or "~ .", table, subset, env=env), notes=tuple(left_out))
    (positions, notes), design = reading.chosen_rows(inputs), None
    if len(positions) < 2:
        raise DataError(f"The data has {count(len(positions), 'row')}; at least 2 are needed.")
    if formula is None:
        columns, values = inputs.data.columns, reading.numbers_in(inputs.data)[positions]
    else:
        frame = reading.formula_frame(inputs, positions)
        columns, values = pd.Index(frame.predictor_columns), frame.predictor_matrix
        design, notes = frame.design, [*notes, *frame.notes]
    _check_values(values, columns, inputs.data.index.take(positions))
    # R sums in extended precision. The last bit decides which scaled distances tie.
    means = values.mean(axis=0, dtype=np.longdouble).astype(np.float64) if center else None
    spreads = _spreads(values, means, columns) if scale else None
    notes += [] if scale else _dominance_notes(values, columns)
    values.flags.writeable = False
    is_unnamed = reading.is_array(data)
    said = tuple(dict.fromkeys([*left_out, *notes]))
    ends = zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True)
    ranges = design.ranges if design else dict(zip(columns, ends, strict=True))
    return Observations(
        inputs, design, is_unnamed, positions, columns, values, means, spreads, said, ranges
    )


def _check_values(values: Floats, columns: pd.Index, index: pd.Index) -> None:
    if not len(columns):
        raise DataError("There are no variables to work on.")
    if not np.abs(values).max() < _LARGEST_VALUE:
        names = list(columns)
        reading.refuse_gaps(np.isnan(values), names, index, "missing")
        reading.refuse_gaps(np.isinf(values), names, index, "infinite")
        reading.refuse_gaps(np.abs(values) >= _LARGEST_VALUE, names, index, "unusably large")


def _spreads(values: Floats, means: Floats | None, columns: pd.Index) -> Floats:
    """sqrt(Σ (x - centre)² / (n - 1)) for each column."""
    squares = np.square(values if means is None else values - means)
    totals = squares.sum(axis=0, dtype=np.longdouble).astype(np.float64)
    spreads: Floats = np.sqrt(totals / (len(values) - 1))
    constant = columns[spreads <= _ROUNDING * np.abs(values[0])]
    if len(constant):
        verb, them = ("is", "it") if len(constant) == 1 else ("are", "them")
        raise DataError(
            f"{listing(constant)} {verb} constant, and so cannot be scaled to standard deviation "
            f"1. Leave {them} out, or pass scale=False."
        )
    return spreads


def _dominance_notes(values: Floats, columns: pd.Index) -> list[str]:
    """A variable dominates if it has most of the variance, and far more spread than is usual."""
    variances = (values - values[0]).var(axis=0)
    varying = np.sort(variances[variances > 0])
    if len(varying) < 2:
        return []
    share = varying[-1] / varying.sum()
    ratio = np.sqrt(varying[-1]) / np.median(np.sqrt(varying[:-1]))
    if share <= _DOMINANT_SHARE or ratio < _DOMINANT_SPREAD:
        return []
    others = "the other variable's" if len(varying) == 2 else "the median of the others'"
    return [
        f"{columns[variances.argmax()]!r} has {percent(share)} of the total variance, so it "
        f"dominates the result: its standard deviation is {readable(ratio, 2)} times {others}. "
        "Unless the variables share a unit and that is intended, pass scale=True."
    ]
