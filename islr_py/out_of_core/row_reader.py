"""From a partition to model frames, and the survey of its rows.

The survey counts the rows and keeps a specimen: a few of the rows used, among which every level
occurs, and every least and greatest value.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.evaluate import Fault, unusable
from islr_py.formula.frame import ModelFrame
from islr_py.formula.rows import (
    Evaluated,
    faults_at_stake,
    refuse_infinite,
    report_faults,
    require_condition,
)
from islr_py.formula.syntax import Node, Symbol
from islr_py.formula.training import (
    total_offset,
)
from islr_py.formula.values import as_factor, column_of_numbers
from islr_py.out_of_core.blocks import MOST_LABELS, RowBlock, changed_table, stacked
from islr_py.out_of_core.expressions import Expressions, first_of_each
from islr_py.out_of_core.passes import (
    NeedsWholeTableError,
)

MOST_COLUMNS = 1_000
_CELLS_AT_ONCE = 1_000_000
_WEIGHTS, _SUBSET = "weights=", "subset="
# So that the specimen is never as short as a single value.
_FEWEST_IN_SPECIMEN = 2


@dataclass(frozen=True, eq=False)
class Survey:
    """``totals`` counts rows and adds weights. ``gaps`` counts each variable's missing values, and
    ``faults`` has the cause and the count of any that an expression made.
    """

    totals: Counter[str]
    gaps: Counter[str]
    faults: dict[str, tuple[str, int]]
    specimen: RowBlock
    checksum: int


@dataclass(frozen=True, eq=False)
class RowReader:
    """From a partition to model frames. It holds no table, so it can go to the workers.

    ``nodes`` has each variable and row argument, with the text that it was parsed from. With
    ``has_trials``, a row of ``cbind(0, 0)`` has no weight. The rest is known after the survey.
    One that ``absorbs`` is for work that never forms the dummies of the longest factor.
    """

    expressions: Expressions
    nodes: Mapping[str, tuple[Node, str]]
    response: str
    has_trials: bool
    design: Design | None = None
    classes: Sequence[Any] = ()
    with_gaps: frozenset[str] = frozenset()
    absorbs: bool = False

    @property
    def columns(self) -> list[str]:
        """The columns that are read."""
        return list(self.expressions.schema.kinds)

    @property
    def block_rows(self) -> int:
        """Rows few enough that their model matrix is small."""
        design, cells = self.design, _CELLS_AT_ONCE
        held = width = design.width if design else len(self.nodes)
        if design and design.long_terms and self.absorbs:
            # Each block costs a triangle of the full width, however few its rows.
            held -= max(len(design.term_columns[label]) for label in design.long_terms)
            cells *= 4
        return max(cells // max(held, 10), 4 * width)

    def blocks(self, part: pd.DataFrame) -> Iterator[RowBlock]:
        """A partition's rows, so many at a time."""
        return self.expressions.schema.block(part).split(self.block_rows)

    def frame(self, block: RowBlock) -> ModelFrame:
        """The rows used. ``positions`` are their places in the block."""
        design, values = self.design, {k: self._value(k, block) for k in self.nodes}
        assert design is not None
        masks = [~unusable(values[label]) for label in self.with_gaps]
        masks += [column_of_numbers(values[_SUBSET]) == 1] if _SUBSET in values else []
        positions = np.flatnonzero(np.all(masks, axis=0)) if masks else np.arange(len(block))
        if len(positions) < len(block):
            block, values = block.take(positions), {k: v.take(positions) for k, v in values.items()}
        variables = {
            label: _coded(values[label], c.levels if isinstance(c, FactorCoding) else ())
            for label, c in design.codings.items()
        }
        return ModelFrame(
            design,
            variables,
            {name: block.columns[name] for name in design.sources},
            block.index,
            positions,
            _coded(values[self.response], self.classes),
            self._weights(values),
            total_offset([values[node.text] for node in design.offsets]),
        )

    def chosen(self, block: RowBlock) -> tuple[Mask, Mask]:
        """The rows for which ``subset=`` is true, and those for which it is NA."""
        if _SUBSET not in self.nodes:
            return np.ones(len(block), dtype=bool), np.zeros(len(block), dtype=bool)
        require_condition(choice := self._value(_SUBSET, block), self.nodes[_SUBSET][1])
        return column_of_numbers(choice, _SUBSET) == 1, choice.missing()

    def survey(self, block: RowBlock) -> Survey:
        """Of one block. What would stop a fit in memory stops this."""
        is_chosen, is_undecided = self.chosen(block)
        evaluated = {k: self._with_faults(k, block) for k in self.nodes if k != _SUBSET}
        gaps = {label: gap for label, (v, _) in evaluated.items() if (gap := unusable(v)).any()}
        rows, faults = np.flatnonzero(is_chosen), {}
        if gaps:
            faults = _deliberate_faults(evaluated, gaps, rows, block.index)
            rows = np.flatnonzero(is_chosen & ~np.any(list(gaps.values()), axis=0))
        used, values = block, {label: vector for label, (vector, _) in evaluated.items()}
        if len(rows) < len(block):
            used, values = block.take(rows), {k: v.take(rows) for k, v in values.items()}
        weights = self._weights(values)
        positive = np.ones(0) if weights is None else weights[weights > 0]
        totals: Any = {"rows": len(block), "chosen": int(is_chosen.sum()), "used": len(rows)}
        totals |= {"undecided": int(is_undecided.sum()), "log weights": np.log(positive).sum()}
        totals["weighted"] = len(rows) if weights is None else len(positive)
        totals["weights"] = len(rows) if weights is None else positive.sum()
        missing = Counter({label: int((gap & is_chosen).sum()) for label, gap in gaps.items()})
        specimen = used.take(self._telling_rows(used, values, weights))
        return Survey(Counter(totals), missing, faults, specimen, checksum(block))

    def merged(self, surveys: Sequence[Survey]) -> Survey:
        """Of several blocks. Their specimens have a specimen of their own."""
        totals, gaps, faults = Counter[str](), Counter[str](), dict[str, tuple[str, int]]()
        for survey in surveys:
            totals.update(survey.totals)
            gaps.update(survey.gaps)
            for label, (cause, n) in survey.faults.items():
                first, before = faults.get(label, (cause, 0))
                faults[label] = first, before + n
        specimen = stacked([survey.specimen for survey in surveys])
        specimen = self.survey(specimen).specimen if len(specimen) else specimen
        return Survey(totals, gaps, faults, specimen, sum(survey.checksum for survey in surveys))

    def _value(self, label: str, block: RowBlock) -> Vector:
        node, source = self.nodes[label]
        if isinstance(node, Symbol) and node.name in block.columns:
            return block.columns[node.name]
        return self.expressions.value(node, source, block)[0]

    def _with_faults(self, label: str, block: RowBlock) -> tuple[Vector, list[Fault]]:
        node, source = self.nodes[label]
        column = block.columns.get(node.name) if isinstance(node, Symbol) else None
        if isinstance(column, Factor) or (column is not None and np.isfinite(column.values.sum())):
            return column, []
        return self.expressions.value(node, source, block)

    def _weights(self, values: Mapping[str, Vector]) -> Floats | None:
        weights = column_of_numbers(values[_WEIGHTS], _WEIGHTS) if _WEIGHTS in values else None
        y = values[self.response]
        if not (self.has_trials and isinstance(y, Numeric) and y.values.ndim == 2):
            return weights
        is_tried = y.values.sum(axis=1) > 0
        return (
            weights
            if is_tried.all()
            else np.where(is_tried, 1.0 if weights is None else weights, 0)
        )

    def _telling_rows(
        self, block: RowBlock, values: Mapping[str, Vector], weights: Floats | None
    ) -> Ints:
        """Rows that show all that a Design, a Response and the checks on them look for."""
        if not len(block):
            return np.empty(0, np.intp)
        rows: list[Any] = [*range(min(_FEWEST_IN_SPECIMEN, len(block)))]
        for label, vector in values.items():
            if isinstance(vector, Factor) or (vector.kind == "logical" and vector.values.ndim == 1):
                firsts = first_of_each(as_factor(vector).codes)
                if len(firsts) > MOST_LABELS:
                    raise too_wide(f"{label} has more than {MOST_LABELS:,} levels")
                rows += firsts.tolist()
        y = values[self.response]
        counts = y.codes[:, None] * 1.0 if isinstance(y, Factor) else y.values.reshape(len(y), -1)
        judged = [*counts.T, *([counts.sum(axis=1)] if counts.shape[1] > 1 else [])]
        judged += [] if weights is None else [weights, weights * counts[:, 0]]
        judged += [np.abs(x - np.round(x)) for x in judged]
        rows += _extremes(judged)
        sources = [c.values for c in block.columns.values() if isinstance(c, Numeric)]
        ranged = [*counts.T, *(x for x in sources if x.ndim == 1)]
        if weights is None or (weights > 0).all():
            rows += _extremes(ranged)
        elif len(positive := np.flatnonzero(weights > 0)):
            rows += positive[_extremes([x[positive] for x in ranged])].tolist()
        return np.unique(np.array(rows, np.intp))


def _extremes(columns: Sequence[Floats]) -> list[Any]:
    rows = []
    for x in columns:
        ends = [x.argmin(), x.argmax()]
        if not np.isfinite(x[ends]).all():
            is_finite = np.isfinite(x)
            x = np.where(is_finite, x, x[is_finite.argmax()])
            ends = [x.argmin(), x.argmax(), is_finite.argmax()]
        rows += ends
    return rows


def _coded(vector: Vector, levels: Sequence[Any]) -> Vector:
    if not levels:
        return vector
    factor = as_factor(vector).with_levels(levels)
    if factor.missing().any():
        raise changed_table()
    return factor


def _deliberate_faults(
    evaluated: Evaluated, gaps: Mapping[str, Mask], chosen: Ints, index: pd.Index
) -> dict[str, tuple[str, int]]:
    faults, at_stake = faults_at_stake(evaluated, gaps, chosen)
    report_faults(faults, index)
    found = {}
    for label, gap in gaps.items():
        vector, own = evaluated[label]
        refuse_infinite(label, vector, gap & at_stake)
        for fault in own:
            if n := int((fault.rows & gap & at_stake).sum()):
                found[fault.cause.partition(" has no ")[0]] = fault.cause, n
    return found


def checksum(block: RowBlock) -> int:
    """The same for the same values, however they are split into blocks, modulo 2⁶⁴."""
    arrays = (v.codes if isinstance(v, Factor) else v.values for v in block.columns.values())
    return len(block) + sum(int(array.view(f"u{array.itemsize}").sum()) for array in arrays)


def too_wide(found: str, more: str = "") -> NeedsWholeTableError:
    """The error for a model with too many columns."""
    return NeedsWholeTableError(
        f"{found}, and past {MOST_COLUMNS:,} it needs the whole table in memory.{more}"
    )
