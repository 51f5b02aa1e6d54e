"""The scatterplot matrix of a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.data.columns import read_column
from islr_py.data.frames import Data, as_frame
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, count, did_you_mean

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_COLUMNS = 20
MOST_COLOURS = 12


def pairs(
    data: Data, columns: Sequence[str] | None = None, *, colour: str | None = None
) -> "Figure":
    """Plot each column of a table against each other column.

    A factor or a column of text is drawn as its codes 1, 2, ..., as in R. A row with a missing
    value is left out of only the panels that need that value.

    Parameters
    ----------
    data : table
    columns : list of str, optional
        The columns to show, from 2 to 20. By default, all but ``colour``.
    colour : str, optional
        A column with at most 12 distinct values, which colour the points.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from islr_py.data.bundled import load_data
    >>> figure = pairs(load_data("Auto"), ["mpg", "horsepower", "weight"], colour="origin")
    >>> len(figure.axes)
    9
    """
    from islr_py.plots.matrix import draw_matrix

    frame = as_frame(data)
    if columns is not None and (isinstance(columns, str) or not np.iterable(columns)):
        raise DataError(f"columns= must be a list of column names, not {columns!r}.")
    names = [name for name in frame.columns if name != colour] if columns is None else columns
    if not 2 <= len(names) <= MOST_COLUMNS:
        raise DataError(
            f"pairs draws from 2 to {MOST_COLUMNS} columns, not {len(names):,}. "
            "Choose them with columns=[...]."
        )
    if frame.empty:
        raise DataError("The data have no rows to plot.")
    variables = [(str(name), _as_numbers(_column(frame, name))) for name in names]
    return draw_matrix(variables, None if colour is None else _groups(frame, colour), colour)


def _column(frame: pd.DataFrame, name: object) -> Vector:
    name = str(name)
    if name not in frame.columns:
        raise DataError(f"The data have no column {name!r}.{did_you_mean(name, frame.columns)}")
    return read_column(frame[name], name)


def _as_numbers(column: Vector) -> Numeric:
    if isinstance(column, Factor):
        return Numeric(np.where(column.missing(), np.nan, column.codes + 1.0))
    return column


def _groups(frame: pd.DataFrame, colour: str) -> Factor:
    column = _column(frame, colour)
    if isinstance(column, Numeric):
        codes, levels = pd.factorize(frame[str(colour)], sort=True)
        labels = levels.astype(str) if column.kind == "date" else levels
        column = Factor(codes, tuple(labels.tolist()))
    groups = column.without_unused_levels()
    if len(groups.levels) > MOST_COLOURS:
        raise DataError(
            f"colour= can tell {MOST_COLOURS} groups apart, but {colour!r} has "
            f"{count(len(groups.levels), 'value')}. Group them first, with pandas.cut for example."
        )
    return groups
