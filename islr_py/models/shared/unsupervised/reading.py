"""A frame, an array, a path or a one-sided formula, as a complete matrix of numbers."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.summaries import missingness_text
from islr_py.data.columns import read_column
from islr_py.data.frames import Data, as_frame
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, FormulaError, count, listing
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.rows import subset_rows
from islr_py.formula.syntax import quote_name
from islr_py.formula.training import training_frame
from islr_py.results.printing import label_text

_Result = TypeVar("_Result")

_MOST_NAMES_IN_A_FIX = 4


def formula_first(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """Let ``f(formula, data, ...)`` stand for ``f(data, ..., formula=formula)``."""

    @functools.wraps(function)
    def arranged(*arguments: Any, **keywords: Any) -> _Result:
        if not arguments or not _is_formula(arguments[0]):
            return function(*arguments, **keywords)
        formula, *others = arguments
        if "data" in keywords:
            others.insert(0, keywords.pop("data"))
        if not others or isinstance(others[0], int):
            raise DataError(
                f'A formula needs its data next: {function.__name__}("{formula}", data).'
            )
        return function(*others, formula=formula, **keywords)

    return arranged


def is_array(data: object) -> bool:
    """Whether the data has no column names."""
    return isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and not data.dtype.names)


def as_table(data: Data, argument: str = "data") -> pd.DataFrame:
    """As ``as_frame``, but an array is welcome too. Its columns are V1, V2, ..., as in R."""
    if not is_array(data):
        return as_frame(data, argument)
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise DataError(f"The rows of {argument} must be equally long.") from error
    if array.ndim not in (1, 2):
        raise DataError(f"{argument} must have rows and columns, but its shape is {array.shape}.")
    table = pd.DataFrame(array, copy=True)
    return table.set_axis([f"V{j + 1}" for j in range(table.shape[1])], axis=1)


def numbers_in(table: pd.DataFrame) -> Floats:
    """Every column as numbers, NaN where missing. True and False are 1 and 0."""
    if all(isinstance(t, np.dtype) and (t.kind in "iub" or t == "f8") for t in set(table.dtypes)):
        return table.to_numpy(dtype=np.float64)
    columns = {str(name): read_column(c, str(name), as_labels=True) for name, c in table.items()}
    _require_numbers(columns)
    return np.column_stack([c.values for c in columns.values() if isinstance(c, Numeric)])


def chosen_rows(inputs: Inputs) -> tuple[Ints, list[str]]:
    """The positions that ``subset`` picks, and a note on any rows for which it is missing."""
    if inputs.subset is None:
        return np.arange(len(inputs.data)), []
    evaluator = Evaluator(len(inputs.data), inputs.row_wise_env(), inputs.data, {})
    rows, n_undecided = subset_rows(inputs, evaluator)
    assert rows is not None
    note = f"The condition in subset= is missing in some rows {missingness_text(n_undecided)}."
    return rows, [note] if n_undecided else []


def formula_frame(inputs: Inputs, rows: Ints) -> ModelFrame:
    """The formula's variables on the chosen rows, none of which may be incomplete."""
    if parse_formula(inputs.formula).response is not None:
        raise FormulaError("There is no response here: start the formula with ~.", inputs.formula)
    frame = training_frame(inputs, needs_response=False, copies=4.1)
    if frame.design.offsets:
        raise FormulaError("An offset has no meaning without a response.", inputs.formula)
    _require_numbers(dict(frame.variables))
    if len(frame) < len(rows):
        used = inputs.data[[name for name in frame.design.predictors if name in inputs.data]]
        gaps = used.take(rows).isna().to_numpy()
        refuse_gaps(gaps, list(used.columns), used.index.take(rows), "missing")
        first = label_text(inputs.data.index[np.setdiff1d(rows, frame.positions)[0]])
        raise DataError(
            f"The formula has no value in {count(len(rows) - len(frame), 'row')}, first in row "
            f"{first}. {' '.join(frame.notes)} Change the formula, or leave out those rows."
        )
    return frame.with_design(frame.design.with_intercept(True))


def refuse_gaps(gaps: np.ndarray, columns: Sequence[str], index: pd.Index, kind: str) -> None:
    """Name the columns that have values of an unusable ``kind``, if any do."""
    if not gaps.any():
        return
    names = [columns[j] for j in np.flatnonzero(gaps.any(axis=0)).tolist()]
    rows = np.flatnonzero(gaps.any(axis=1))
    how = ", as with data.dropna()," if kind == "missing" else ""
    raise DataError(
        f"{listing(names)} {'has' if len(names) == 1 else 'have'} {kind} values in "
        f"{count(len(rows), 'row')}, first in row {label_text(index[rows[0]])}. "
        f"Remove those rows{how} or replace the values."
    )


def _is_formula(value: object) -> bool:
    """A path may have a tilde too."""
    if not isinstance(value, str) or "~" not in value:
        return False
    return not (value.startswith(("~/", "~\\")) or os.path.exists(value))


def _require_numbers(vectors: dict[str, Vector]) -> None:
    names = [name for name, vector in vectors.items() if not _holds_numbers(vector)]
    if names:
        removed = " - ".join(map(quote_name, names))
        example = f', as with the formula "~ . - {removed}"'
        holds, them = ("holds", "it") if len(names) == 1 else ("hold", "them")
        raise DataError(
            f"{listing(names)} {holds} text, categories or dates, but this method needs numbers. "
            f"Leave {them} out{example if len(names) <= _MOST_NAMES_IN_A_FIX else ''}, or make "
            "dummy columns with model_matrix()."
        )


def _holds_numbers(vector: Vector) -> bool:
    if isinstance(vector, Factor):
        return all(isinstance(level, bool) for level in vector.levels) and bool(vector.levels)
    return vector.kind != "date"
