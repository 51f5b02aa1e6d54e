"""The scatterplot matrix of a table, and the columns that any plot of data draws."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from islr_py.data.columns import read_column
from islr_py.data.frames import Data, as_frame
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import Formula, Symbol
from islr_py.formula.terms import expand
from islr_py.plots.parameters import MARKS, Look, renamed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS = 20
# A path can start with a tilde too.
_ONE_SIDED = re.compile(r"\s*~[^/\\]*$")


def scatterplot_matrix(
    x: Data, data: Data | None = None, *, labels: Any = None, **parameters: Any
) -> "Figure":
    """Each column of a table, or each variable of a formula, against each other."""
    from islr_py.plots.matrix import draw_matrix

    if "colour" in parameters:
        parameters["col"] = parameters.pop("colour")
    look = Look.of("pairs()", parameters, ("main", "xlab", "ylab", "log", *MARKS))
    if data is None and isinstance(x, str) and _ONE_SIDED.match(x):
        raise DataError('A formula needs its data too: pairs("~ a + b", data).')
    frame = as_frame(x if data is None else data)
    if len(frame) == 0:
        raise DataError("The data has no rows to plot.")
    groups, key = look.groups(pd.Series(0, frame.index), frame)
    names = [name for name in frame.columns if not isinstance(look.col, str) or name != look.col]
    if data is None:
        _check_number(len(names))
        variables = [(name, read_column(frame[name], name)) for name in names]
    else:
        variables = formula_variables(parse_formula(x), frame, names, _check_number)
    shown = renamed("labels", [label for label, _ in variables], labels)
    numbers = [(name, as_numbers(*v)) for name, v in zip(shown, variables, strict=True)]
    return draw_matrix(numbers, look, groups, key)


def _check_number(columns: int) -> None:
    if not 2 <= columns <= _MOST_COLUMNS:
        raise DataError(
            f"pairs draws from 2 to {_MOST_COLUMNS} columns, not {columns:,}. "
            'Choose them with a formula: pairs("~ a + b + c", data).'
        )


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
