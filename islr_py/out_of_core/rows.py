"""Which of a partitioned table's rows a model uses, its Design, and passes over those rows.

``training_frame`` makes the Design from the survey's specimen, so levels, contrasts, ranges and
notes follow the same code as in memory.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from islr_py.data.partitioned import is_dask
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, FormulaError, count, listing
from islr_py.formula.design import Design
from islr_py.formula.evaluate import Evaluator, names_a_scheme
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, Refitted
from islr_py.formula.parser import parse_formula
from islr_py.formula.rows import (
    row_expression,
)
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.terms import Terms, expand
from islr_py.formula.training import (
    no_rows,
    refuse_caught_identifiers,
    training_frame,
)
from islr_py.out_of_core.blocks import changed_table
from islr_py.out_of_core.expressions import Expressions, SpecimenEvaluator
from islr_py.out_of_core.learning import learnt_expressions
from islr_py.out_of_core.passes import (
    NeedsWholeTableError,
    PartitionedTable,
    Pass,
    of_some_rows,
)
from islr_py.out_of_core.row_reader import MOST_COLUMNS, RowReader, Survey, checksum, too_wide

_Result = TypeVar("_Result")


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
            raise too_wide(f"The model has {design.width:,} columns", design.widest_term())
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

    @property
    def absorbing(self) -> "PartitionedRows":
        """The same rows in longer blocks, for work on each frame's ``regressors``."""
        return replace(self, reader=replace(self.reader, absorbs=True))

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
