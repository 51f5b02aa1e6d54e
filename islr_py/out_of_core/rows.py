"""Which of a partitioned table's rows a model uses, its Design, and passes over those rows.

One pass, the survey, counts the rows and keeps a specimen: a few of the rows used, among which
every level occurs, and every least and greatest value. ``training_frame`` makes the Design from the
specimen, so levels, contrasts, ranges and notes follow the same code as in memory.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.partitioned import is_dask
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, FormulaError, count, listing
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.evaluate import Evaluator, Fault, names_a_scheme, unusable
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, Refitted
from islr_py.formula.parser import parse_formula
from islr_py.formula.rows import (
    Evaluated,
    faults_at_stake,
    refuse_infinite,
    report_faults,
    require_condition,
    row_expression,
)
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.terms import Terms, expand
from islr_py.formula.training import (
    no_rows,
    refuse_caught_identifiers,
    total_offset,
    training_frame,
)
from islr_py.formula.values import as_factor, column_of_numbers
from islr_py.out_of_core.blocks import MOST_LABELS, RowBlock, changed_table, stacked
from islr_py.out_of_core.expressions import Expressions, SpecimenEvaluator, first_of_each
from islr_py.out_of_core.learning import learnt_expressions
from islr_py.out_of_core.passes import (
    NeedsWholeTableError,
    PartitionedTable,
    Pass,
    of_some_rows,
)

_Result = TypeVar("_Result")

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
    """

    expressions: Expressions
    nodes: Mapping[str, tuple[Node, str]]
    response: str
    has_trials: bool
    design: Design | None = None
    classes: Sequence[Any] = ()
    with_gaps: frozenset[str] = frozenset()

    @property
    def columns(self) -> list[str]:
        """The columns that are read."""
        return list(self.expressions.schema.kinds)

    @property
    def block_rows(self) -> int:
        """Rows few enough that their model matrix is small."""
        width = self.design.width if self.design else len(self.nodes)
        return max(_CELLS_AT_ONCE // max(width, 10), 4 * width)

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
                    raise _too_wide(f"{label} has more than {MOST_LABELS:,} levels")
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


@dataclass(frozen=True, eq=False)
class PartitionedRows:
    """What ``Training`` is to a table in memory. ``inputs`` have the columns but no rows."""

    table: PartitionedTable = field(repr=False)
    inputs: Inputs
    reader: RowReader
    survey: Survey
    specimen: ModelFrame

    @classmethod
    def of(cls, table: PartitionedTable, inputs: Inputs, has_trials: bool) -> "PartitionedRows":
        """Learn the Design."""
        _refuse_values_by_row(table, inputs)
        terms = expand(parse_formula(inputs.formula), list(inputs.data.columns))
        nodes = _nodes_of(terms, inputs)
        expressions = learnt_expressions(table, dict(nodes.values()), inputs.env)
        schema = expressions.schema
        factors = {name: schema.whole_factor(name) for name in schema.counts}
        refuse_caught_identifiers(terms, factors, inputs.formula)
        reader = RowReader(expressions, nodes, next(iter(nodes)), has_trials)
        work = partial(_surveyed, reader)
        survey: Survey = table.reduced(Pass(reader.columns, work, reader.merged))
        _require_rows(survey)
        specimen = _specimen_frame(inputs, expressions, survey)
        design, y = specimen.design, specimen.response
        if design.width > MOST_COLUMNS:
            raise _too_wide(f"The model has {design.width:,} columns", design.widest_term())
        classes = y.levels if isinstance(y, Factor) else ()
        reader = replace(reader, design=design, classes=classes, with_gaps=frozenset(+survey.gaps))
        return cls(table, inputs, reader, survey, specimen)

    @property
    def design(self) -> Design:
        """The whole table's."""
        return self.specimen.design

    @property
    def n_weighted(self) -> int:
        """The number of rows used, not counting any with zero weight."""
        return self.survey.totals["weighted"]

    @property
    def n_missing(self) -> int:
        """The number of rows dropped for missing values."""
        totals = self.survey.totals
        return totals["chosen"] - totals["used"] + totals["undecided"]

    def with_design(self, design: Design) -> "PartitionedRows":
        """The same rows under a variant of the Design."""
        reader, specimen = replace(self.reader, design=design), self.specimen.with_design(design)
        return replace(self, reader=reader, specimen=specimen)

    def reduced(
        self, work: Callable[[ModelFrame], _Result], merge: Callable[[list[_Result]], _Result]
    ) -> _Result:
        """One pass over the rows used, which also makes sure that they are still the same."""
        each = partial(_worked_on, self.reader, work, merge)
        request = Pass(self.reader.columns, each, partial(_merged_with_checksums, merge))
        results, total = self.table.reduced(request)
        self.require_unchanged(total)
        result: _Result = results[0]
        return result

    def require_unchanged(self, total: int) -> None:
        """Refuse to go on unless the blocks' checksums add up as they did in the survey."""
        if not self.has_checksum(total):
            raise changed_table()

    def has_checksum(self, total: int) -> bool:
        """Whether the blocks' checksums add up as they did in the survey."""
        return (total - self.survey.checksum) % 2**64 == 0


def _nodes_of(terms: Terms, inputs: Inputs) -> dict[str, tuple[Node, str]]:
    """The response comes first. A name that stands for nothing is refused before any pass."""
    formula, response = inputs.formula, terms.formula.response
    if response is None:
        raise FormulaError("The formula needs a response to the left of ~.", formula)
    nodes = {n.text: (n, formula) for n in (response, *terms.variables.values(), *terms.offsets)}
    for name in ("offset", "weights", "subset"):
        if (text := getattr(inputs, name)) is not None:
            node = row_expression(text, inputs)
            nodes[node.text if name == "offset" else f"{name}="] = node, text
    evaluator = Evaluator(0, inputs.env, inputs.data)
    for top, source in nodes.values():
        unread = {
            child
            for call in top.walk()
            if isinstance(call, FunctionCall)
            for position, child in enumerate(call.children)
            if names_a_scheme(child, call.function, position) or child.text == "None"
        }
        for node in top.walk():
            if isinstance(node, Symbol) and node not in unread:
                evaluator.require(node, source)
    return nodes


def _refuse_values_by_row(table: PartitionedTable, inputs: Inputs) -> None:
    advice = "To avoid that, make it a column of the data and give its name."
    for name in ("subset", "weights", "offset"):
        if not isinstance(getattr(inputs, name), str | None):
            raise NeedsWholeTableError(
                f"{name}= is not a column or an expression, so the model needs the whole table in "
                f"memory. {advice}"
            )
    lengths = {k: len(v) for k, v in inputs.env.items() if np.ndim(v) and len(v) > 1}
    n_rows = len(table.with_columns([])) if lengths else 0
    for name in (name for name, length in lengths.items() if length == n_rows):
        raise NeedsWholeTableError(
            f"env[{name!r}] has a value for each row, so the model needs the whole table in "
            f"memory. {advice}"
        )


def refuse_dask_columns(arguments: Mapping[str, Any]) -> None:
    """Nothing shows that a Dask column outside the frame has its rows, in its order."""
    for name, value in arguments.items():
        if is_dask(value, "Series"):
            raise DataError(
                f"{name}= is a Dask column. Put it in the table and give its name, as in "
                f'data.assign(w=...) with {name}="w".'
            )


def _too_wide(found: str, more: str = "") -> NeedsWholeTableError:
    return NeedsWholeTableError(
        f"{found}, and past {MOST_COLUMNS:,} it needs the whole table in memory.{more}"
    )


def _surveyed(reader: RowReader, part: pd.DataFrame, number: int) -> Survey:
    surveys = [reader.survey(block) for block in reader.blocks(part)]
    nothing = reader.expressions.schema.block(part.iloc[:0]) if not surveys else None
    return (
        reader.merged(surveys) if nothing is None else Survey(Counter(), Counter(), {}, nothing, 0)
    )


def _require_rows(survey: Survey) -> None:
    if not survey.totals["rows"]:
        raise no_rows()
    if not survey.totals["chosen"]:
        raise DataError("subset= selects no rows.")
    for label in (k for k, n in survey.gaps.items() if n == survey.totals["chosen"]):
        raise DataError(f"{label} is missing in every row used. Remove it from the model.")
    if not survey.totals["used"]:
        raise DataError(
            f"No row is complete: each lacks a value for one of {listing(+survey.gaps)}."
        )


def _specimen_frame(inputs: Inputs, expressions: Expressions, survey: Survey) -> ModelFrame:
    block = survey.specimen
    table = pd.DataFrame(index=block.index, columns=inputs.data.columns)
    # So few rows would make any factor look like an identifier.
    own = replace(inputs, formula=Refitted(inputs.formula), data=table, subset=None)
    try:
        frame = training_frame(own, evaluator=SpecimenEvaluator(expressions, block, table))
    except DataError as error:
        raise of_some_rows(error) from None
    terms = frame.design.terms
    terms = replace(terms, formula=replace(terms.formula, source=inputs.formula))
    faults = [f"{cause}, which drops {count(n, 'row')}." for cause, n in survey.faults.values()]
    return replace(frame, design=frame.design.with_terms(terms), notes=(*faults, *frame.notes))


def _worked_on(
    reader: RowReader,
    work: Callable[[ModelFrame], Any],
    merge: Callable[[list[Any]], Any],
    part: pd.DataFrame,
    number: int,
) -> tuple[list[Any], int]:
    """A list of one result, or of none if no row is used; and the checksum."""
    results, total = list[Any](), 0
    for block in reader.blocks(part):
        total += checksum(block)
        if len(frame := reader.frame(block)):
            results.append(work(frame))
        results = [merge(results)] if len(results) > 7 else results
    return [merge(results)] if len(results) > 1 else results, total


def _merged_with_checksums(
    merge: Callable[[list[Any]], Any], parts: list[tuple[list[Any], int]]
) -> tuple[list[Any], int]:
    results = [result for found, _ in parts for result in found]
    return [merge(results)] if len(results) > 1 else results, sum(total for _, total in parts)
