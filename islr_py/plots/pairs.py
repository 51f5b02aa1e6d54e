"""The scatterplot matrix of a table."""

import re
from typing import TYPE_CHECKING

import pandas as pd

from islr_py.arguments import within_memory
from islr_py.data.columns import read_column
from islr_py.data.frames import Data, as_frame
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, count, did_you_mean
from islr_py.formula.parser import parse_formula
from islr_py.formula.values import as_factor
from islr_py.plots.columns import as_numbers, formula_variables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS = 20
_MOST_COLOURS = 12
# A path can start with a tilde too.
_ONE_SIDED = re.compile(r"\s*~[^/\\]*$")


@within_memory
def pairs(x: Data, data: Data | None = None, *, colour: str | None = None) -> "Figure":
    """Plot each column of a table against each other column.

    A factor or a column of text is drawn as its codes 1, 2, ..., as in R. A row with a missing
    value is left out of only the panels that need that value.

    Parameters
    ----------
    x : table or str
        A table of 2 to 20 columns besides ``colour``, or a formula such as ``"~ a + log(b)"``.
    data : table, optional
        The data, when ``x`` is a formula.
    colour : str, optional
        A column with at most 12 distinct values, which colour the points.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from islr_py import load_data
    >>> figure = pairs("~ mpg + horsepower + log(weight)", load_data("Auto"), colour="origin")
    >>> len(figure.axes)
    9
    """
    from islr_py.plots.matrix import draw_matrix

    if data is None and isinstance(x, str) and _ONE_SIDED.match(x):
        raise DataError('A formula needs its data too: pairs("~ a + b", data).')
    frame = as_frame(x if data is None else data)
    if len(frame) == 0:
        raise DataError("The data has no rows to plot.")
    groups = None if colour is None else _groups(frame, colour)
    names = [name for name in frame.columns if name != colour]
    if data is None:
        _check_number(len(names))
        variables = [(name, _column(frame, name)) for name in names]
    else:
        variables = formula_variables(parse_formula(x), frame, names, _check_number)
    numbers = [(label, as_numbers(label, values)) for label, values in variables]
    return draw_matrix(numbers, groups, colour)


def _check_number(columns: int) -> None:
    if not 2 <= columns <= _MOST_COLUMNS:
        raise DataError(
            f"pairs draws from 2 to {_MOST_COLUMNS} columns, not {columns:,}. "
            'Choose them with a formula: pairs("~ a + b + c", data).'
        )


def _column(frame: pd.DataFrame, name: object) -> Vector:
    name = str(name)
    if name not in frame.columns:
        raise DataError(f"The data has no column {name!r}.{did_you_mean(name, frame.columns)}")
    return read_column(frame[name], name)


def _groups(frame: pd.DataFrame, colour: str) -> Factor:
    column = _column(frame, colour)
    if isinstance(column, Numeric):
        column = as_factor(column)
    groups = column.without_unused_levels()
    if len(groups.levels) > _MOST_COLOURS:
        raise DataError(
            f"colour= can tell {_MOST_COLOURS} groups apart, but {colour!r} has "
            f"{count(len(groups.levels), 'value')}. Group them first, with pandas.cut for example."
        )
    return groups
