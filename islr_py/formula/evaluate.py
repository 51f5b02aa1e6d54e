"""Evaluating expressions by walking their trees. Nothing here runs the user's text as Python."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from islr_py import wrong_names
from islr_py.arrays import Mask
from islr_py.data.matrices import read_variable
from islr_py.data.text_checks import MAX_LABELS
from islr_py.data.vectors import Factor, Numeric, Vector, level_label
from islr_py.errors import DataError, FormulaError, UnknownNameError, did_you_mean, listing
from islr_py.formula import syntax
from islr_py.formula.calling import call_user_function, call_with
from islr_py.formula.contrasts import scheme_named
from islr_py.formula.functions import FUNCTIONS, MAKE_COLUMNS, READ_LABELS, Function, canonical_name
from islr_py.formula.limits import MAX_SEQUENCE_TOTAL
from islr_py.formula.operators import INFIX, PREFIX
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.values import Site, UnseenLevelError, from_python, logical
from islr_py.numerics.memory import MAX_COLUMNS, check_memory

_CONSTANTS = {
    "T": True,
    "F": False,
    "True": True,
    "False": False,
    "pi": math.pi,
    "np.pi": math.pi,
    "np.e": math.e,
    "np.inf": math.inf,
    "np.nan": math.nan,
}
_LABEL_OPERATORS = frozenset({"==", "!=", "%in%"})
_OWN_FUNCTIONS = " For one that formulas lack, add a column to the data or pass your own in env=."


class EvaluationError(FormulaError, DataError):
    """A formula and its data do not fit together, so either may be at fault."""


@dataclass(frozen=True, eq=False)
class Fault:
    """Rows where an expression made a missing or infinite value out of sound ones.

    A ``deliberate`` one, such as a value outside ``cut``'s breaks, merely drops its rows.
    """

    rows: Mask
    cause: str
    deliberate: bool = False


@dataclass(eq=False)
class Evaluator:
    """Evaluates expressions on one table.

    ``columns`` holds the columns read so far, and ``learnt`` what functions learnt from the
    training rows, by the text of their calls. To replay a formula on new rows, pass both in and
    no ``table``.
    """

    n_rows: int
    env: Mapping[str, Any]
    table: pd.DataFrame | None = None
    specials: Mapping[str, Function] = field(default_factory=dict)
    columns: dict[str, Vector] = field(default_factory=dict)
    learnt: dict[str, Any] = field(default_factory=dict)
    _source: str = ""
    _faults: list[Fault] = field(default_factory=list)
    _sequence_values: int = 0
    _cells_held: int = 0

    def variable(self, node: Node, source: str) -> tuple[Vector, list[Fault]]:
        """An expression's value in every row, and what went wrong on the way."""
        self._source, self._faults = source, []
        with np.errstate(all="ignore"):
            value = self._value(node)
        if len(value) != self.n_rows:
            message = f"{node.text} has length {len(value):,}, but there are {self.n_rows:,} rows."
            raise EvaluationError(message, source, node.span)
        if not isinstance(node, Symbol):
            # The model matrix will need at least as much again.
            self._cells_held += _size(value)
            check_memory("The formula computes too many columns.", self._cells_held)
        return value, self._faults

    def constant(self, node: Node, source: str) -> Vector:
        """An expression's value, of any length."""
        self._source = source
        with np.errstate(all="ignore"):
            return self._value(node)

    def require(self, node: Symbol, source: str) -> None:
        """Raise unless the name stands for something."""
        columns = () if self.table is None else self.table.columns
        if not any(node.name in known for known in (columns, self.columns, self.env, _CONSTANTS)):
            hint = did_you_mean(node.name, [*columns, *self.env]) or (
                f" The columns are {listing(columns, 12)}; other values go in env=."
            )
            message = f"There is no column {node.name!r}.{hint}"
            raise UnknownNameError(message, source, node.span, column=node.name)

    def _value(self, node: Node, as_labels: bool = False) -> Vector:
        match node:
            case Symbol():
                return self._lookup(node, as_labels)
            case syntax.Constant(float(value)) if math.isnan(value):
                return logical([False], missing=True)
            case syntax.Constant(value) if value is not None:
                return from_python(value, node.text)
            case syntax.Group(inner):
                return self._value(inner, as_labels)
            case syntax.Prefix(operator, operand):
                return self._apply(node, PREFIX[operator], self._value(operand))
            case syntax.OperatorChain(_, rest) if any(operator == "||" for operator, _ in rest):
                raise FormulaError("For 'or', write a single |.", self._source, node.span)
            case syntax.OperatorChain(first, rest):
                result = self._value(first, rest[0][0] in _LABEL_OPERATORS)
                for operator, operand in rest:
                    result = self._apply(node, INFIX[operator], result, self._value(operand))
                return result
            case FunctionCall():
                return self._call(node)
        raise FormulaError(f"{node.text} has no meaning here.", self._source, node.span)

    def _lookup(self, node: Symbol, as_labels: bool) -> Vector:
        name = node.name
        if name not in self.columns:
            self.require(node, self._source)
            if self.table is not None and name in self.table.columns:
                self.columns[name] = read_variable(
                    self.table[name], name, as_labels=as_labels, most_levels=MAX_LABELS
                )
            else:
                value = from_python(self.env.get(name, _CONSTANTS.get(name)), f"env[{name!r}]")
                is_per_row = len(value) == self.n_rows and self.n_rows > 1
                if self.table is None or not is_per_row:
                    return value
                self.columns[name] = value
        column = self.columns[name]
        if isinstance(column, Numeric) and np.isinf(column.values).any():
            self._faults.append(Fault(unusable(column) & ~column.missing(), f"{name} is infinite"))
        return column

    def _call(self, node: FunctionCall) -> Vector:
        name = canonical_name(node.function)
        users = self.env.get(node.function)
        function = self.specials.get(name) or FUNCTIONS.get(name)
        keywords = [keyword for keyword, _ in node.arguments]
        if not callable(users) and (message := wrong_names.on_arguments(name, keywords)):
            raise EvaluationError(message, self._source, node.span)
        if function is None and not callable(users):
            hint = wrong_names.on_function(name) or did_you_mean(name, FUNCTIONS) + _OWN_FUNCTIONS
            message = f"There is no function {node.function!r}.{hint}"
            raise UnknownNameError(message, self._source, node.span)
        arguments = [
            (keyword, self._argument(argument, name, position))
            for position, (keyword, argument) in enumerate(node.arguments)
        ]
        written = (k or (a.name if isinstance(a, Symbol) else "") for k, a in node.arguments)
        site = Site(node.text, tuple(written), self.learnt)
        with self._blaming(node):
            longest = max((len(value) for _, value in arguments if value is not None), default=0)
            if name in MAKE_COLUMNS and longest > max(self.n_rows, MAX_COLUMNS):
                message = f"an argument has {longest:,} values; the limit is one for each row."
                raise DataError(message)
            if function is None or callable(users):
                result = call_user_function(users, site, arguments, self.n_rows)
            else:
                result = call_with(function, site, arguments)
            self._count_sequence(result)
        self._look_for_fault(node, result, [value for _, value in arguments if value is not None])
        return result

    def _argument(self, node: Node, function: str, position: int) -> Vector | None:
        if node.text in ("NULL", "None") and (self.table is None or node.text not in self.table):
            return self.columns.get(node.text)
        if names_a_scheme(node, function, position):
            return from_python(node.text.strip("`"), node.text)
        return self._value(node, as_labels=function in READ_LABELS)

    def _apply(self, node: Node, operation: Callable[..., Vector], *operands: Vector) -> Vector:
        with self._blaming(node):
            result = operation(*operands)
            self._count_sequence(result)
        self._look_for_fault(node, result, operands)
        return result

    def _count_sequence(self, result: Vector) -> None:
        """Whatever is not a value for each row draws on one budget for the whole formula."""
        self._sequence_values += 0 if len(result) == self.n_rows else _size(result)
        if self._sequence_values > MAX_SEQUENCE_TOTAL:
            raise DataError(
                "the formula's sequences, and what it computes from them, pass the limit of "
                f"{MAX_SEQUENCE_TOTAL:,} values in all. To test for a range, use >= and <=."
            )

    @contextmanager
    def _blaming(self, node: Node) -> Iterator[None]:
        try:
            yield
        except UnseenLevelError:
            raise
        except DataError as error:
            message = f"In {node.text[:200]}, {str(error)[:1].lower()}{str(error)[1:]}"
            raise EvaluationError(message, self._source, node.span) from error.__cause__

    def _look_for_fault(self, node: Node, result: Vector, inputs: Sequence[Vector]) -> None:
        if len(result) != self.n_rows or not (rows := unusable(result)).any():
            return
        for value in inputs:
            if len(value) in (1, self.n_rows):
                rows = rows & ~value.missing()
        if rows.any():
            deliberate = any(isinstance(value, Factor) for value in (result, *inputs[:1]))
            deliberate |= isinstance(node, FunctionCall) and node.function == "cut"
            self._faults.append(Fault(rows, _cause(node, inputs, rows), deliberate))


def names_a_scheme(node: Node, function: str, position: int) -> bool:
    """Whether an argument is a contrast's bare name, which is not looked up."""
    is_name = function == "C" and position > 0 and isinstance(node, Symbol)
    return is_name and scheme_named(node.text.strip("`")) is not None


def _size(vector: Vector) -> int:
    return vector.values.size if isinstance(vector, Numeric) else len(vector)


def unusable(vector: Vector) -> Mask:
    """Which rows are missing or infinite."""
    if isinstance(vector, Factor):
        return vector.missing()
    finite = np.isfinite(vector.values)
    return np.asarray(~(finite if finite.ndim == 1 else finite.all(axis=1)))


def _cause(node: Node, inputs: Sequence[Vector], rows: Mask) -> str:
    first = inputs[0] if inputs else None
    if not isinstance(node, FunctionCall) or first is None or len(first) != len(rows):
        return f"{node.text} is infinite or undefined"
    if isinstance(first, Factor):
        return f"{node.text} has no value for {listing(first.labels_in(rows), 3)}"
    values, argument = first.values[rows].ravel(), node.children[0].text
    if not canonical_name(node.function).startswith(("log", "sqrt")) or not values.max() <= 0:
        example = level_label(float(values[0]))
        return f"{node.text} has no finite value where {argument} is {example}"
    sign = "zero" if values.min() == 0 else "negative" if values.max() < 0 else "zero or negative"
    return f"{node.text} is undefined because {argument} is {sign}"
