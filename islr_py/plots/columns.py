"""The columns that a plot of data draws."""

from collections.abc import Callable

import pandas as pd

from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.syntax import Formula, Symbol
from islr_py.formula.terms import expand


def formula_variables(
    formula: Formula, frame: pd.DataFrame, names: list[str], check_number: Callable[[int], None]
) -> list[tuple[str, Vector]]:
    """Each variable's label and values, the response first. Their number is checked beforehand."""
    terms, evaluator = expand(formula, names), Evaluator(len(frame), {}, frame)
    for node in terms.mentioned.values():
        if isinstance(node, Symbol):
            evaluator.require(node, formula.source)
    nodes = [*([formula.response] if formula.response else []), *terms.variables.values()]
    check_number(len(nodes))
    labels = [node.name if isinstance(node, Symbol) else node.text for node in nodes]
    values = [evaluator.variable(node, formula.source)[0] for node in nodes]
    return list(zip(labels, values, strict=True))


def as_numbers(label: str, column: Vector) -> Numeric:
    """One column of numbers. A factor becomes its codes, from 1."""
    if isinstance(column, Factor):
        return Numeric(column.positions_from_one())
    if column.values.size != len(column):
        raise DataError(f"{label} has several columns, and a plot needs one for each variable.")
    return column.with_values(column.values.ravel())
