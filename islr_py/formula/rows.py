"""Which rows a model uses: ``subset``, per-row arguments, and missing or infinite values."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Ints, Mask
from islr_py.data.vectors import Numeric, Vector
from islr_py.errors import DataError, RowNote, count, listing
from islr_py.formula.evaluate import Evaluator, Fault, unusable
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_expression, parse_formula
from islr_py.formula.syntax import Node, Symbol
from islr_py.formula.terms import expand
from islr_py.formula.values import column_of_numbers, from_python

Evaluated = dict[str, tuple[Vector, list[Fault]]]


def row_expression(text: str, inputs: Inputs) -> Node:
    """An argument given as text: a column's name, however unusual, or an R expression."""
    return Symbol(text) if text in inputs.data.columns else parse_expression(text)


def per_row(
    value: Any, name: str, inputs: Inputs, evaluator: Evaluator | None = None
) -> tuple[Vector, list[Fault]]:
    """An argument with a value for each row of the data: a column, an expression or an array."""
    if not isinstance(value, str):
        return from_python(inputs.aligned(value, name), name), []
    inputs = inputs.using(value)
    evaluator = evaluator or Evaluator(len(inputs.data), inputs.row_wise_env(), inputs.data)
    with inputs.explaining_lost_names():
        return evaluator.variable(row_expression(value, inputs), value)


def listed_variables(text: str, inputs: Inputs) -> list[str]:
    """The variables in a column's name or a one-sided formula: "~ a + b" is two, not their sum."""
    if text in inputs.data.columns:
        return [text]
    terms = expand(parse_formula(text if text.lstrip().startswith("~") else f"~ {text}"))
    return [n.name if isinstance(n, Symbol) else n.text for n in terms.variables.values()]


def subset_rows(inputs: Inputs, evaluator: Evaluator) -> tuple[Ints | None, int]:
    """The positions chosen, and the number of rows for which the condition is NA."""
    subset: Any = inputs.subset
    if subset is None:
        return None, 0
    if isinstance(subset, str):
        choice = evaluator.constant(row_expression(subset, inputs), subset)
        require_condition(choice, subset)
    else:
        choice = from_python(subset, "subset=")
    values = column_of_numbers(choice, "subset=") if len(choice) else np.empty(0)
    n = len(inputs.data)
    if isinstance(choice, Numeric) and choice.kind == "logical":
        mask = subset if isinstance(subset, pd.Series) else values
        values = column_of_numbers(from_python(inputs.aligned(mask, "subset="), "subset="))
        rows, n_undecided = np.flatnonzero(values == 1), int(np.isnan(values).sum())
    elif ((values >= 0) & (values < n) & (np.floor(values) == values)).all():
        rows, n_undecided = values.astype(np.intp), 0
    else:
        raise DataError(
            f"Positions in subset= must be whole numbers from 0 to {n - 1:,}. "
            "To leave rows out, pass a boolean mask."
        )
    if len(rows) == 0:
        raise DataError("subset= selects no rows.")
    if len(values) == n > 2 and n_undecided == 0 and len(rows) == n and rows.max() <= 1:
        raise DataError("subset= holds only 0 and 1. For a mask, use True and False.")
    return rows, n_undecided


def require_condition(choice: Vector, subset: str) -> None:
    """Refuse a ``subset`` whose value is not TRUE or FALSE."""
    if not (isinstance(choice, Numeric) and choice.kind == "logical"):
        raise DataError(
            f'subset={subset!r} is not a condition. Write one such as "x > 0", '
            "or pass 0-based positions as a list."
        )


def complete_rows(
    evaluated: Evaluated, chosen: Ints | None, index: pd.Index, optional: Container[str] = ()
) -> tuple[Ints | None, list[str]]:
    """The chosen rows that have every value but the ``optional``; None for the whole table."""
    gaps = {label: unusable(vector) for label, (vector, _) in evaluated.items()}
    gaps = {label: gap for label, gap in gaps.items() if gap.any()}
    if not gaps:
        return chosen, []
    chosen = np.arange(len(index)) if chosen is None else chosen
    faults, at_stake = faults_at_stake(evaluated, gaps, chosen, optional)
    dropping = {label: gap for label, gap in gaps.items() if label not in optional}
    notes = report_faults(faults, index)
    for label, gap in gaps.items():
        refuse_infinite(label, evaluated[label][0], gap & at_stake)
        if gap[chosen].all():
            advice = notes[0] if evaluated[label][1] and notes else "Remove it from the model."
            raise DataError(f"{label} is missing in every row used. {advice}")
    rows = chosen[~_any_of(list(dropping.values()), len(index))[chosen]]
    if len(rows) == 0:
        raise DataError(f"No row is complete: each lacks a value for one of {listing(dropping)}.")
    for label, gap in gaps.items():
        if gap[rows].all():
            raise DataError(f"{label} is missing in every row used. Remove it from the model.")
    return rows, notes


def faults_at_stake(
    evaluated: Evaluated, gaps: Mapping[str, Mask], chosen: Ints, optional: Container[str] = ()
) -> tuple[list[Fault], Mask]:
    """The faults in the rows where they matter, and those rows.

    A fault is harmless in a row that is not chosen, or that a plainly missing value drops anyway.
    """
    n = len(next(iter(gaps.values())))
    at_stake = np.zeros(n, dtype=bool)
    at_stake[chosen] = True
    for label in (label for label in gaps if label not in optional):
        vector, own_faults = evaluated[label]
        at_stake &= ~(gaps[label] & vector.missing()) | _any_of([f.rows for f in own_faults], n)
    faults = [
        replace(fault, rows=fault.rows & gap & at_stake)
        for label, gap in gaps.items()
        for fault in evaluated[label][1]
        if not (fault.deliberate and label in optional)
    ]
    return faults, at_stake


def refuse_infinite(label: str, vector: Vector, rows: Mask) -> None:
    """Raise if any of these unusable rows is not simply missing."""
    if (rows & ~vector.missing()).any():
        raise DataError(f"{label} has infinite values. Correct or remove those rows.")


def _any_of(masks: list[Mask], n: int) -> Mask:
    return np.asarray(np.logical_or.reduce([np.zeros(n, dtype=bool), *masks]))


def report_faults(faults: list[Fault], index: pd.Index) -> list[str]:
    """A note for each deliberate fault. Any other is an error."""
    notes: list[str] = []
    for fault in faults:
        if fault.rows.any():
            where = f"{count(int(fault.rows.sum()), 'row')} ({listing(index[fault.rows], 3)})"
            if not fault.deliberate:
                raise DataError(
                    f"{fault.cause} in {where}. Correct the values, change the term, or leave "
                    "those rows out with subset=."
                )
            notes.append(note := RowNote(f"{fault.cause}, which drops {where}."))
            note.unnamed = f"{fault.cause}, which drops {count(int(fault.rows.sum()), 'row')}."
    return list(dict.fromkeys(notes))
