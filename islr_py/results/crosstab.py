"""R's ``table``: counts of one variable's values, or of two variables' pairs of values."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from islr_py.arguments import one_of, within_memory
from islr_py.arrays import ArrayLike, Ints
from islr_py.data.columns import read_column
from islr_py.data.pairing import paired
from islr_py.data.vectors import Factor
from islr_py.errors import DataError
from islr_py.results.layout import grid_text
from islr_py.results.printing import axis_labels, axis_name, cell_texts, vector_text
from islr_py.results.tables import MOST_PRINTED_CELLS, Table

_MOST_CELLS = 10**8
_MISSING_LABEL = "<NA>"

Values = ArrayLike | Sequence[Any]


class Counts(pd.Series):
    """A Series that prints as R's one-way table."""

    @property
    def _constructor(self) -> type[Self]:
        return type(self)

    def __repr__(self) -> str:
        if self.empty:
            return "< table of extent 0 >"
        if len(self) > MOST_PRINTED_CELLS:
            return repr(pd.Series(self))
        return f"{axis_name(self.index)}\n{vector_text(self)}"


class CrossTable(Table):
    """A DataFrame that prints as R's two-way table: all its cells have one layout."""

    def _text(self) -> str:
        rows, columns = self.shape
        if self.empty:
            return f"< table of extent {rows} x {columns} >"
        cells = cell_texts(self.to_numpy().ravel(), self._digits)
        return grid_text(
            axis_labels(self.index),
            [[label, *cells[j::columns]] for j, label in enumerate(axis_labels(self.columns))],
            headings=(axis_name(self.index), axis_name(self.columns)),
        )


@within_memory
def table(
    a: Values, b: Values | None = None, *, use_na: str = "no", dnn: Sequence[str] | None = None
) -> Counts | CrossTable:
    """Count each value of ``a``, or each pair of values of ``a`` and ``b``.

    Parameters
    ----------
    a, b : Series, Categorical, array or list
        ``a`` gives the rows and ``b`` the columns. Two Series are paired by their index.
    use_na : {"no", "ifany", "always"}
        Whether missing values are counted, under the label ``<NA>``.
    dnn : list of str, optional
        Names for the variables. The default is each Series' name.

    Returns
    -------
    Series for one variable, DataFrame for two
        Levels are in R's order, and a Categorical's unused levels are kept.

    Examples
    --------
    >>> table(["Up", "Down", "Up"], ["Up", "Up", "Down"], dnn=["predicted", "true"])
             true
    predicted Down Up
         Down    0  1
         Up      1  1
    """
    one_of("use_na", use_na, ("no", "ifany", "always"))
    columns = paired({"a": a} if b is None else {"a": a, "b": b})
    names = [column.name for column in columns] if dnn is None else np.atleast_1d(dnn).tolist()
    if len(names) != len(columns):
        raise DataError(f"dnn= must have one name for each variable: {len(columns)} here.")
    coded = [_coded(column, name, use_na) for column, name in zip(columns, names, strict=True)]
    codes, levels = zip(*coded, strict=True)
    if b is None:
        counts = np.bincount(codes[0][codes[0] >= 0], minlength=len(levels[0]))
        return Counts(counts, levels[0])
    height, width = map(len, levels)
    if height * width > _MOST_CELLS:
        raise DataError(
            f"The table would have {height:,} rows and {width:,} columns. "
            "Group continuous values first, for example with pandas.cut."
        )
    cells = (codes[0] * width + codes[1])[(codes[0] >= 0) & (codes[1] >= 0)]
    counts = np.bincount(cells, minlength=height * width)
    return CrossTable(counts.reshape(height, width), *levels)


def _coded(column: pd.Series, name: Any, use_na: str) -> tuple[Ints, pd.Index]:
    """Each value's position among the levels, -1 if it is not counted; and the levels."""
    vector = read_column(column, str(name), as_labels=True)
    if not isinstance(vector, Factor):
        # As categories, values that R would write alike become one level.
        values = column if vector.is_duration else vector.to_pandas()
        vector = read_column(values.astype("category"), str(name), as_labels=True)
    assert isinstance(vector, Factor)
    codes, levels = vector.codes, list(vector.levels)
    if use_na == "always" or (use_na == "ifany" and vector.missing().any()):
        codes, levels = np.where(codes < 0, len(levels), codes), [*levels, _MISSING_LABEL]
    return codes, pd.Index(levels, name=name)
