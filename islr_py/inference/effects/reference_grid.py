"""The reference grid: every combination of the factors' levels, with covariates at their means."""

import itertools
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import as_list, matched
from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor, Numeric, Vector, level_label
from islr_py.errors import DataError, NeedsRowsError, count, did_you_mean, listing
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.replay import conformed_column, frame_of_columns
from islr_py.formula.values import UnseenLevelError, as_factor
from islr_py.inference.capabilities import absorbs_factors
from islr_py.inference.effects.grid_facts import Combinations, GridFacts
from islr_py.inference.predictor_grids import factor_codings, observed_levels, without_empty_cells
from islr_py.results.printing import label_text
from islr_py.results.readable import readable

_MOST_ROWS = 1_000_000
_MOST_CELLS = 50_000_000
# A count of fewer rows than this says too much about them for a saved model to hold.
SMALLEST_SAVED_CELL = 5
_WEIGHTS = ("equal", "proportional", "outer", "cells", "flat")
Weights = str | Sequence[float]


@dataclass(frozen=True, eq=False)
class GridVariable:
    """A predictor's values in the grid.

    If they are levels, ``observed`` has each training row's position among them, or -1.
    ``levels`` is a factor's whole column, whatever ``at=`` keeps of it.
    """

    values: Vector
    observed: Ints | None = None
    levels: Factor | None = None

    def labels(self, positions: Ints) -> Any:
        """The values at these positions, as a column of a table."""
        if isinstance(self.values, Factor):
            labels = pd.Index([self.values.labels[k] for k in self.values.codes])
            return pd.Categorical.from_codes(positions, labels)
        return self.values.take(positions).to_pandas()


# Each takes a pass over the rows, and findings ask one fit for many grids.
_USUAL_VARIABLES = WeakKeyDictionary[ModelFrame, dict[str, GridVariable]]()


@dataclass(frozen=True, eq=False)
class ReferenceGrid:
    """The variables, in the formula's order. ``offset`` replaces the model's own."""

    fit: Fit
    variables: Mapping[str, GridVariable]
    offset: float | None

    @classmethod
    def of(cls, fit: Fit, at: Mapping[str, Any] | None, offset: float | None) -> "ReferenceGrid":
        """The grid in which ``at`` gives the values of some variables."""
        if not isinstance(at, Mapping | None):
            raise DataError('at= must be a dict, such as {"age": [30, 50]}.')
        terms = fit.design.terms
        names = fit.design.sources_of(*terms.variables.values(), *terms.offsets * (offset is None))
        given = {predictor_named(fit, name, names): values for name, values in (at or {}).items()}
        usual = _USUAL_VARIABLES.setdefault(fit.frame, {}) if fit.training else {}
        usual |= {n: _variable(fit, n, {}) for n in names if n not in usual and n not in given}
        variables = {n: _variable(fit, n, given) if n in given else usual[n] for n in names}
        grid = cls(fit, variables, offset)
        rows = math.prod(grid.shape)
        width = fit.design.dense_width if absorbs_factors(fit) else fit.design.width
        if rows > (most := min(_MOST_ROWS, _MOST_CELLS // max(width, 1))):
            sizes = sorted(zip(grid.shape, names, strict=True), reverse=True)[:4]
            raise DataError(
                f"The reference grid would have {rows:,} rows; the limit is {most:,}. It crosses "
                f"every predictor: {', '.join(f'{name} has {n:,} values' for n, name in sizes)}. "
                "Keep fewer with at=, or average over the data with avg_predictions()."
            )
        return grid

    @property
    def shape(self) -> list[int]:
        """Each variable's number of values."""
        return [len(variable.values) for variable in self.variables.values()]

    @cached_property
    def nesting(self) -> dict[str, list[str]]:
        """The factors that each nested factor lies within, in the data or by the formula."""
        if facts := _facts(self.fit):
            nested = (cells.predictors for cells in facts.nesting.values())
            known = ([name for name in names if name in self.variables] for names in nested)
            return {
                names[0]: names[1:] for names in known if names[1:] and names[0] in facts.nesting
            }
        factors = {name: v.levels for name, v in self.variables.items() if v.levels is not None}
        terms = terms_by_source(self.fit)
        having = {name: [term for term in terms if name in term] for name in factors}

        def is_within(inner: str, outer: str) -> bool:
            a, b = factors[inner], factors[outer]
            known = (a.codes >= 0) & (b.codes >= 0)
            parent = np.zeros(len(a.levels), np.intp)
            parent[a.codes[known]] = b.codes[known]
            in_data = len(b.levels) > 1 and (parent[a.codes] == b.codes)[known].all()
            return bool(in_data) or all(outer in term for term in having[inner])

        within = [pair for pair in itertools.permutations(factors, 2) if is_within(*pair)]
        nesting: dict[str, list[str]] = {}
        for inner, outer in within:
            if (outer, inner) not in within:
                nesting.setdefault(inner, []).append(outer)
        return nesting

    @cached_property
    def positions(self) -> dict[str, Ints]:
        """Each row's position among each variable's values. Nested levels keep to their groups."""
        rows = np.arange(math.prod(self.shape))
        strides = np.cumprod([1, *self.shape])
        positions = {
            name: rows // stride % size
            for name, stride, size in zip(self.variables, strides, self.shape, strict=False)
        }
        for inner, outer in self.nesting.items():
            exists = self._counts([inner, *outer], positions, weighted=False) > 0
            positions = {name: at[exists] for name, at in positions.items()}
            if not exists.any():
                raise DataError(
                    f"No level of {inner} in at= occurs with those of {listing(outer)}."
                )
        return positions

    def __len__(self) -> int:
        return len(next(iter(self.positions.values()), [0]))

    def held_at(self, shown: Sequence[str]) -> str:
        """The predictors not ``shown`` that have one value, as in "age = 42.4, sex = F"."""
        held = {
            name: variable.labels(np.zeros(1, np.intp))[0]
            for name, variable in self.variables.items()
            if name not in shown and len(variable.values) == 1 and not _is_matrix(variable.values)
        } | ({} if self.offset is None else {"offset": self.offset})
        return ", ".join(
            f"{name} = "
            + (readable(value).replace(",", "") if isinstance(value, float) else label_text(value))
            for name, value in held.items()
        )

    def frame(self, shifts: Mapping[str, float] | None = None) -> tuple[ModelFrame, Mask]:
        """The rows, with some covariates moved by ``shifts``, and which are only stand-ins.

        Those are at an empty cell of a term such as ``interaction(a, b)``.
        """
        design = self.fit.design
        sources = {name: v.values.take(self.positions[name]) for name, v in self.variables.items()}
        for name, shift in (shifts or {}).items():
            source = sources[name]
            assert isinstance(source, Numeric)
            sources[name] = source.with_values(source.values + shift)
        offsets = design.terms.offsets if self.offset is None else ()
        own = design if len(offsets) == len(design.offsets) else replace(design, offsets=offsets)
        try:
            frame, kept = without_empty_cells(own, sources, len(self))
        except UnseenLevelError as error:
            raise DataError(error.message("at=")) from None
        if len(frame) < len(kept):
            cause = frame.notes[0].partition(" in ")[0] if frame.notes else "A term has no value"
            raise DataError(f"{cause} in the reference grid. Choose other values with at=.")
        if (is_empty := ~np.isin(np.arange(len(self)), kept)).any():
            frame = frame.take(np.where(is_empty, 0, np.cumsum(~is_empty) - 1))
        constant = self.offset
        if constant is None and own is not design:
            constant = _mean_offset(self.fit)
        if constant is not None:
            frame = replace(frame, design=design, offset=frame.offset_or_zeros + constant)
        return frame, is_empty

    def averages(self, kept: Sequence[str], weights: Weights) -> tuple[Any, pd.DataFrame]:
        """The rows' shares in each mean, as a sparse matrix, and the means' labels.

        There is a mean for each combination of ``kept``, of which the first varies fastest.
        """
        _, first, mean = np.unique(self._cells(kept, self.positions), True, True)
        shares = self._weights([n for n in self.variables if n not in kept], weights)
        totals = np.bincount(mean, shares)[mean]
        # A mean with no data to weight it has no value.
        shares = shares / np.where(totals > 0, totals, np.nan)
        used = np.flatnonzero(shares != 0)
        matrix = scipy.sparse.csr_array((shares[used], (mean[used], used)), (len(first), len(self)))
        labels = {name: self.variables[name].labels(self.positions[name][first]) for name in kept}
        return matrix, pd.DataFrame(labels, pd.RangeIndex(len(first)))

    def _weights(self, averaged: list[str], weights: Weights) -> Floats:
        if not isinstance(weights, str):
            several = [name for name in averaged if len(self.variables[name].values) > 1]
            size = math.prod(len(self.variables[name].values) for name in several)
            given = pd.to_numeric(np.ravel(weights), errors="coerce").astype(np.float64)
            if len(given) != size or not (0 < given.sum() < np.inf and given.min() >= 0):
                raise DataError(
                    f"weights= must be one of {listing(_WEIGHTS)}, or {count(size, 'number')}, "
                    "none negative: one for each combination of the levels averaged over, "
                    f"which are those of {listing(several) or 'no factor'}."
                )
            return np.asarray(given[self._cells(several, self.positions)])
        weights = matched("weights", weights, _WEIGHTS)
        if weights in ("cells", "flat") and averaged:
            cells = self._counts(list(self.variables), self.positions)
            return cells if weights == "cells" else np.sign(cells)
        shares, nested = np.ones(len(self)), [name for name in averaged if name in self.nesting]
        if weights == "equal":
            for name in nested:
                group = self._cells(self.nesting[name], self.positions)
                _, first = np.unique(self._cells([name, *self.nesting[name]], self.positions), True)
                shares /= np.bincount(group[first])[group]
            return shares
        if nested:
            raise DataError(
                f"{nested[0]} is nested in {listing(self.nesting[nested[0]])}, so it has no "
                f'{weights} weights common to all groups. Use weights="equal" or "cells".'
            )
        for names in [averaged] if weights == "proportional" else map(list, zip(averaged)):
            shares *= self._counts(names, self.positions)
        return shares

    def _cells(self, names: Sequence[str], positions: Mapping[str, Ints]) -> Ints:
        """A number for each combination of these variables' positions."""
        cells = np.zeros(len(next(iter(positions.values()), [0])), np.intp)
        for name in reversed(names):
            cells = cells * len(self.variables[name].values) + positions[name]
        return cells

    def _counts(
        self, names: Sequence[str], positions: Mapping[str, Ints], weighted: bool = True
    ) -> Floats:
        """For each row of the grid, the cases in the data that share its levels of these."""
        observed = {n: v.observed for n, v in self.variables.items() if v.observed is not None}
        if not (names := [name for name in names if name in observed]):
            return np.ones(len(self))
        if facts := _facts(self.fit):
            if (cells := facts.cells if weighted else facts.nesting[names[0]]) is None:
                raise NeedsRowsError('Or use weights="equal", which needs no counts of the rows.')
            observed, cases = cells.positions(observed), cells.counts
        else:
            cases = self.fit.response.case_weights(self.fit.frame) if weighted else None
        inside = np.all([observed[name] >= 0 for name in (observed if weighted else names)], axis=0)
        cases = None if cases is None else cases[inside]
        counts = np.bincount(self._cells(names, observed)[inside], cases, math.prod(self.shape))
        return counts[self._cells(names, positions)].astype(np.float64)


def grid_facts_of(fit: Fit, withheld: Sequence[str] = ()) -> GridFacts:
    """All that any grid for this fit needs of its rows, as far as that gives none of them away."""
    if facts := _facts(fit):
        return facts
    design, variables = fit.design, {}
    names = design.sources_of(*design.terms.variables.values(), *design.terms.offsets)
    for name in (name for name in names if name not in withheld):
        with suppress(DataError):
            variable = _variable(fit, name, {})
            sizes = [len(coding.levels) for coding in factor_codings(design, name)]
            if isinstance(variable.values, Factor) or len(variable.values) <= max([2, *sizes]):
                variables[name] = variable
    codes = {name: v.observed for name, v in variables.items() if v.observed is not None}

    def cells(of: Sequence[str]) -> tuple[Combinations, Any]:
        table = pd.DataFrame({name: codes[name] for name in of})
        cell = table.groupby(list(of)).ngroup().to_numpy()
        return Combinations(of, table.to_numpy()[np.unique(cell, return_index=True)[1]]), cell

    counted = None
    if codes and len(variables) == len(names):
        every, cell = cells(list(codes))
        if np.bincount(cell).min() >= SMALLEST_SAVED_CELL:
            cases = np.bincount(cell, fit.response.case_weights(fit.frame))
            counted = every._replace(counts=cases.astype(np.float64))
    nesting = ReferenceGrid(fit, variables, None).nesting
    return GridFacts(
        {name: v.values for name, v in variables.items() if name not in codes},
        {name: _own_levels(variables[name].values) for name in codes},
        {name: span_of(fit, name) for name in names if isinstance(design.sources[name], Numeric)},
        {inner: cells([inner, *outer])[0] for inner, outer in nesting.items()},
        counted,
        _mean_offset(fit),
    )


def _own_levels(values: Vector) -> Vector:
    return values.without_unused_levels() if isinstance(values, Factor) else values


def _facts(fit: Fit) -> GridFacts | None:
    """What stands in for the rows of a fit that was saved without them, or has only a sample."""
    return None if fit.training and not fit.holds_part_of_rows else fit.grid_facts


def span_of(fit: Fit, name: str) -> float:
    """A numeric predictor's greatest value, less its least."""
    if facts := _facts(fit):
        return facts.spans[name]
    values = fit.frame.numbers(name).values
    return float(np.nanmax(values) - np.nanmin(values))


def _mean_offset(fit: Fit) -> float | None:
    """The mean of what ``offset=`` gave to the model, if anything."""
    if facts := _facts(fit):
        return facts.mean_offset
    design, rows = fit.design, fit.frame
    if rows.offset is None or len(design.offsets) == len(design.terms.offsets):
        return None
    written = frame_of_columns(
        replace(design, offsets=design.terms.offsets), rows.sources, rows.index
    )
    return float(np.mean(rows.offset - written.offset_or_zeros))


def terms_by_source(fit: Fit) -> list[list[str]]:
    """The data columns behind each term."""
    design, nodes = fit.design, fit.design.terms.variables
    return [design.sources_of(*(nodes[label] for label in term)) for term in design.terms.terms]


def predictor_named(fit: Fit, name: object, known: Sequence[str]) -> str:
    """One of the ``known`` columns, by its name or by a term's, such as ``factor(dose)``."""
    name = str(name)
    if name in known:
        return name
    node, coding = fit.design.terms.variables.get(name), fit.design.codings.get(name)
    if node and isinstance(coding, FactorCoding) and len(own := fit.design.sources_of(node)) == 1:
        return own[0]
    raise DataError(
        f"{name!r} is not a predictor of the model, which has {listing(known, 12) or 'none'}."
        + did_you_mean(name, known)
    )


def _is_matrix(values: Vector) -> bool:
    return isinstance(values, Numeric) and values.values.ndim > 1


def _variable(fit: Fit, name: str, at: Mapping[str, Any]) -> GridVariable:
    if (facts := _facts(fit)) is None:
        return _variable_from(fit.frame.sources[name], fit.design, name, at)
    kind = fit.design.sources[name]
    if (values := facts.values.get(name)) is not None:
        if isinstance(values, Factor) and isinstance(kind, Factor):
            values = values.with_levels(kind.levels)
        return _variable_from(values, fit.design, name, at)
    if _is_matrix(kind):
        return _variable_from(facts.means[name], fit.design, name, at)
    if name not in at and name not in facts.means:
        raise NeedsRowsError(f"Or give values for {name} with at=.")
    return GridVariable(_given(at[name], kind, name) if name in at else facts.means[name])


def _variable_from(
    source: Vector, design: Design, name: str, at: Mapping[str, Any]
) -> GridVariable:
    if isinstance(source, Numeric) and _is_matrix(source):
        if name in at:
            raise DataError(f"{name} is a matrix, so at= cannot set it.")
        return GridVariable(replace(source, values=source.values.mean(axis=0, keepdims=True)))
    codings = factor_codings(design, name)
    is_factor = isinstance(source, Factor) or any(
        coding.labels != ("FALSE", "TRUE") or source.kind == "logical" for coding in codings
    )
    if isinstance(source, Numeric) and not is_factor:
        finite = source.values[np.isfinite(source.values)]
        if not np.isin(finite, (finite.min(), finite.max())).all():
            mean = source.with_values(finite.mean(keepdims=True))
            return GridVariable(_given(at[name], source, name) if name in at else mean)
    factor = as_factor(source).without_unused_levels()
    values, observed = observed_levels(source), factor.codes
    if name in at:
        values = _given(at[name], source, name, factor)
        chosen = as_factor(values)
        levels = [chosen.levels[code] for code in chosen.codes]
        if unknown := [level for level in map(level_label, levels) if level not in factor.labels]:
            # Numbers that are cut into classes, or that enter as they are, may take any value.
            sizes = [len(coding.levels) for coding in codings]
            if isinstance(source, Numeric) and len(factor.levels) > max(sizes, default=0):
                return GridVariable(values)
            hint = did_you_mean(unknown[0], factor.labels) * isinstance(source, Factor)
            raise DataError(
                f"{name} has no level {listing(unknown)} in the rows used. Its levels are "
                f"{listing(factor.labels, 12)}.{hint}"
            )
        observed = factor.with_levels(levels).codes
    return GridVariable(values, observed, factor if is_factor else None)


def _given(values: Any, source: Vector, name: str, factor: Factor | None = None) -> Vector:
    column = pd.Series(as_list(values))
    if column.empty or column.isna().any() or column.isin([np.inf, -np.inf]).any():
        raise DataError(f"at= needs one or more values for {name}, none missing or infinite.")
    if isinstance(source, Factor):
        column = column.map(lambda v: level_label(v) if isinstance(v, int | float) else v)
        source = replace(source, ordered=False) if set(column) - set(source.labels) else source
    elif factor is not None:
        numbers = dict(zip(factor.labels, factor.levels, strict=True))
        column = column.map(lambda value: numbers.get(value, value))
    return conformed_column(column.drop_duplicates(), source, name, "at=")
