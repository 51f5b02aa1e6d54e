"""The means, levels and counts that adjusted means need, from one pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.core.response import Response
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.formula.design import Design
from islr_py.formula.frame import ModelFrame
from islr_py.formula.replay import frame_of_columns
from islr_py.formula.values import as_factor
from islr_py.inference.effects.grid_facts import Combinations, GridFacts
from islr_py.inference.effects.reference_grid import (
    SMALLEST_SAVED_CELL,
    GridVariable,
    ReferenceGrid,
    terms_by_source,
)
from islr_py.inference.predictor_grids import factor_codings, observed_levels
from islr_py.out_of_core.blocks import RowBlock, stacked
from islr_py.out_of_core.expressions import codes_of, first_of_each
from islr_py.out_of_core.rows import PartitionedRows
from islr_py.saving.withheld_levels import withheld_columns

_MOST_CELLS = 200_000
# Of a number that the formula cuts into classes.
_MOST_VALUES = 10_000


@dataclass(frozen=True, eq=False)
class _Tally:
    """A row for each of the ``cells`` of the columns that have few values, and its ``sizes``.

    Those are its rows and its cases; None if there were too many cells to keep. ``sums`` has the
    number, total, least and greatest of each number's finite values.
    """

    cells: RowBlock
    sizes: Floats | None
    sums: dict[str, Floats]
    offset: float


@dataclass(frozen=True, eq=False)
class GridSummary:
    """The facts ``in_full``, and as they may be ``saved``; and columns with each level's rarity."""

    in_full: GridFacts
    saved: GridFacts
    columns: dict[str, Vector]

    @classmethod
    def of(cls, fit: Fit, rows: PartitionedRows) -> "GridSummary":
        """As ``grid_facts_of`` would find them in memory."""
        design = fit.design
        names = design.sources_of(*design.terms.variables.values(), *design.terms.offsets)
        most = {name: _most_values(design, name) for name in names}
        together = [*combinations(names, 2), *terms_by_source(fit), *zip(names)]
        merge = partial(_merged, most, together)
        tally = rows.reduced(partial(_tallied, fit.response, most, together), merge)
        sources, means, spans = tally.cells.columns, {}, {}
        for name, (n, total, low, high) in tally.sums.items():
            kind: Any = design.sources[name]
            spans[name] = float(high.max() - low.min())
            if most[name] <= 2 and name not in sources:
                mean = (total / n).reshape(1, *kind.values.shape[1:])
                means[name] = replace(kind, values=mean, integers=None)
        factors = {name: as_factor(v).without_unused_levels() for name, v in sources.items()}
        variables = {
            name: GridVariable(
                observed_levels(sources[name]), f.codes, f if most[name] > 2 else None
            )
            for name, f in factors.items()
        }

        def cells(of: Sequence[str]) -> Combinations:
            codes = np.column_stack([factors[name].codes for name in of])
            return Combinations(list(of), np.unique(codes, axis=0))

        def facts(kept: Sequence[str], smallest: int) -> GridFacts:
            unseen: Any = SimpleNamespace(training=True, holds_part_of_rows=False, design=design)
            nesting = ReferenceGrid(unseen, {k: variables[k] for k in kept}, None).nesting
            counted, sizes = None, tally.sizes
            is_whole = kept and len(kept) + len(means) == len(names)
            if is_whole and sizes is not None and sizes[:, 0].min() >= smallest:
                codes = np.column_stack([factors[name].codes for name in kept])
                order = np.lexsort(codes.T[::-1])
                counted = Combinations(list(kept), codes[order], sizes[order, 1])
            values = {name: _own_levels(variables[name].values) for name in kept}
            has_argument = len(design.offsets) > len(design.terms.offsets)
            offset = tally.offset / rows.survey.totals["used"] if has_argument else None
            inner = {name: cells([name, *outer]) for name, outer in nesting.items()}
            return GridFacts(means, values, spans, inner, counted, offset)

        columns = {k: _with_rarity(v, tally.sizes) for k, v in sources.items()}
        columns = {**rows.specimen.sources, **columns}
        withheld = withheld_columns(design, columns)
        plain = [k for k in sources if k not in withheld and _is_no_secret(design, k, factors[k])]
        return cls(facts(list(sources), 0), facts(plain, SMALLEST_SAVED_CELL), columns)


def _most_values(design: Design, name: str) -> float:
    """With more values than this, a column is held at its mean or must be given in ``at=``."""
    source = design.sources[name]
    if isinstance(source, Factor):
        return np.inf
    if source.values.ndim > 1:
        return 0
    labels = (coding.labels for coding in factor_codings(design, name))
    is_factor = any(each != ("FALSE", "TRUE") or source.kind == "logical" for each in labels)
    return _MOST_VALUES if is_factor else 2


def _is_no_secret(design: Design, name: str, factor: Factor) -> bool:
    sizes = [len(coding.levels) for coding in factor_codings(design, name)]
    return isinstance(design.sources[name], Factor) or len(factor.levels) <= max([2, *sizes])


def _own_levels(values: Vector) -> Vector:
    return values.without_unused_levels() if isinstance(values, Factor) else values


def _with_rarity(column: Vector, sizes: Floats | None) -> Vector:
    """A level occurs twice here unless only one row may have it."""
    repeats = 1 if sizes is None else np.minimum(sizes[:, 0], 2).astype(np.intp)
    return column.take(np.repeat(np.arange(len(column)), repeats))


def _tallied(
    response: Response, most: dict[str, float], together: Sequence[Any], frame: ModelFrame
) -> _Tally:
    sums, design = {}, frame.design
    for name in most:
        if isinstance(source := frame.sources[name], Numeric):
            x = source.values.reshape(len(frame), -1)
            known = np.isfinite(x)
            ends = x.min(0, where=known, initial=np.inf), x.max(0, where=known, initial=-np.inf)
            sums[name] = np.array([known.sum(0), np.where(known, x, 0).sum(0), *ends])
    offset = 0.0
    if len(design.offsets) > len(design.terms.offsets) and frame.offset is not None:
        written = replace(design, offsets=design.terms.offsets)
        others = frame_of_columns(written, frame.sources, frame.index).offset_or_zeros
        offset = float(np.sum(frame.offset - others))
    rows = RowBlock({name: frame.sources[name] for name in most}, pd.RangeIndex(len(frame)))
    sizes = np.column_stack([np.ones(len(frame)), response.case_weights(frame)])
    return _merged(most, together, [_Tally(rows, sizes, sums, offset)])


def _merged(most: dict[str, float], together: Sequence[Any], tallies: list[_Tally]) -> _Tally:
    shared = [name for name in most if all(name in each.cells.columns for each in tallies)]
    parts = [
        RowBlock({k: each.cells.columns[k] for k in shared}, each.cells.index) for each in tallies
    ]
    rows = stacked(parts) if len(parts) > 1 else parts[0]
    columns = {name: v for name, v in rows.columns.items() if _has_few_values(v, most[name])}
    codes = {name: pd.factorize(codes_of(vector))[0] + 1 for name, vector in columns.items()}
    cell = np.zeros(len(rows), np.intp)
    for each in codes.values():
        cell = pd.factorize(cell * (each.max() + 1) + each)[0]
    kept = first_of_each(cell)
    sizes: Any = None
    known = [each.sizes for each in tallies if each.sizes is not None]
    if len(known) == len(tallies) and len(kept) <= _MOST_CELLS:
        sizes = np.column_stack([np.bincount(cell, each) for each in np.vstack(known).T])
    else:
        # Nesting can still be seen from the combinations in each pair of columns, and in each term.
        groups = ([codes[name] for name in names if name in codes] for names in together)
        kept = np.unique(np.concatenate([first_of_each(*group) for group in groups if group]))
    sums = {}
    for name in tallies[0].sums:
        n, total, low, high = np.stack([each.sums[name] for each in tallies], axis=1)
        sums[name] = np.array([n.sum(0), total.sum(0), low.min(0), high.max(0)])
    cells = RowBlock(columns, pd.RangeIndex(len(rows))).take(kept)
    return _Tally(cells, sizes, sums, sum(each.offset for each in tallies))


def _has_few_values(column: Vector, most: float) -> bool:
    if isinstance(column, Factor) or not most:
        return bool(most)
    # The first rows usually settle it.
    parts = (column.values[: int(10 * most)], column.values)
    return all(np.isfinite(pd.unique(part)).sum() <= most for part in parts)
