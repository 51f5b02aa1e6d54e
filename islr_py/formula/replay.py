"""Applying a Design to new rows."""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from islr_py.data.clocks import in_days
from islr_py.data.columns import from_numbers, is_matrix, read_column
from islr_py.data.durations import read_durations
from islr_py.data.frames import Data, as_frame, with_row_as_table
from islr_py.data.matrices import conformed_matrix, read_variable
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, count, did_you_mean, listing, warn
from islr_py.formula.design import Coding, Design, FactorCoding
from islr_py.formula.evaluate import Evaluator, unusable
from islr_py.formula.frame import ModelFrame
from islr_py.formula.functions.dates import in_zone
from islr_py.formula.groups import as_groups, naming_groups
from islr_py.formula.inputs import OFFSET_NAME
from islr_py.formula.syntax import Node
from islr_py.formula.training import total_offset
from islr_py.formula.unseen_values import known_only, note_kept, note_outside, unseen_rows
from islr_py.formula.values import as_factor, levels_first

_NEW = "the new data"
_KINDS = {"number": "numbers", "logical": "True or False", "date": "dates"}


def new_frame(design: Design, newdata: Data, *, with_response: bool = False) -> ModelFrame:
    """The rows of a new table that the model can use. Columns are found by name."""
    table = as_frame(with_row_as_table(newdata, design.sources), "newdata")
    sources = {}
    for name in design.sources_of(*_nodes(design, with_response, table.columns)):
        if name == OFFSET_NAME and name not in table.columns:
            raise DataError(
                "The offset was given as an array, so it is unknown for new rows. "
                "Put it in the formula, as offset(column)."
            )
        if name not in table.columns:
            hint = did_you_mean(name, table.columns.difference(list(design.sources)))
            raise DataError(f"The new data has no column {name!r}, which the model needs.{hint}")
        sources[name] = conformed_column(table[name], design.sources[name], name)
    for name in design.sources_of(*_given(design, design.terms.group_variables, table.columns)):
        if name not in sources:
            sources[name] = _group_column(table[name], design.sources[name], name)
    frame = frame_of_columns(design, sources, table.index, with_response=with_response)
    for note in frame.notes:
        warn(note)
    # A column that only makes a factor, as in weekdays(day), has no line to extend.
    variables = design.terms.variables.items()
    numeric = (node for k, node in variables if not isinstance(design.codings[k], FactorCoding))
    ranged = (name for name in design.sources_of(*numeric) if name in design.ranges)
    note_outside({name: design.ranges[name] for name in ranged}, frame.sources)
    return frame


def frame_of_columns(
    design: Design, sources: Mapping[str, Vector], index: pd.Index, *, with_response: bool = False
) -> ModelFrame:
    """As ``new_frame``, from vectors of the same kinds and levels as the training columns."""
    evaluator = Evaluator(
        len(index), design.env, None, design.specials, dict(sources), dict(design.learnt)
    )
    values: dict[str, Vector] = {}
    complete = np.ones(len(index), dtype=bool)
    notes = []
    for node in _nodes(design, with_response, sources):
        if not design.sources_of(node):
            raise DataError(f"{node.text} uses no column, so it has no value for new rows.")
        vector, faults = evaluator.variable(node, design.terms.formula.source)
        gap = unusable(vector) & ~unseen_rows(len(index))
        if design.keeps_incomplete and node.text in design.terms.variables:
            mistakes = [fault.rows for fault in faults if not fault.deliberate]
            gap = gap & np.logical_or.reduce([~vector.missing(), *mistakes])
        notes += [
            f"{fault.cause} in {count(n, 'row')} of the new data; the result there is NaN."
            for fault in faults
            if (n := int((fault.rows & gap).sum()))
        ]
        complete &= ~gap
        values[node.text] = vector
    variables = {k: _coded(design.codings[k], k, values[k]) for k in design.terms.variables}
    effects = {k: _coded(c, k, values[k]) for k, c in design.effect_codings.items() if k in values}
    complete &= ~unseen_rows(len(index))
    note_kept(complete)
    groups = {}
    for node in _given(design, design.terms.group_variables, sources):
        vector = evaluator.variable(naming_groups(node), design.terms.formula.source)[0]
        groups[node.text] = levels_first(as_groups(vector), design.groups[node.text].levels)
    frame = ModelFrame(
        design,
        variables,
        sources,
        index,
        np.arange(len(index)),
        values[design.response] if with_response else None,
        offset=total_offset([values[node.text] for node in design.offsets]),
        n_missing=int((~complete).sum()),
        notes=tuple(dict.fromkeys(notes)),
        groups=groups,
        effects=effects,
    )
    kept = frame if complete.all() else frame.take(np.flatnonzero(complete))
    return replace(kept, table_index=index)


def _nodes(design: Design, with_response: bool, columns: Container[str]) -> list[Node]:
    response = design.terms.formula.response
    outcome = [response] if with_response and response else []
    effects = _given(design, design.terms.effect_variables, columns)
    return [*outcome, *design.terms.variables.values(), *design.offsets, *effects]


def _given(design: Design, variables: Mapping[str, Node], columns: Container[str]) -> list[Node]:
    """Those of a grouping's variables whose columns are all there."""
    return [v for v in variables.values() if all(k in columns for k in design.sources_of(v))]


def _group_column(values: pd.Series, trained: Vector, name: str) -> Vector:
    """A column that only names groups. They match by label, and any label may be new."""
    if isinstance(trained, Numeric) and (trained.kind != "number" or is_numeric_dtype(values)):
        return conformed_column(values, trained, name)
    column = read_column(values, name, as_labels=True)
    return (
        levels_first(as_groups(column), trained.levels) if isinstance(trained, Factor) else column
    )


def _coded(coding: Coding, label: str, vector: Vector) -> Vector:
    if not isinstance(coding, FactorCoding):
        return vector
    return known_only(levels_first(as_factor(vector), coding.levels), len(coding.levels), label)


def conformed_column(values: pd.Series, trained: Vector, name: str, where: str = _NEW) -> Vector:
    """A new column as the same kind of vector as in training, or an error that says why not."""
    if is_matrix(values) or (isinstance(trained, Numeric) and trained.values.ndim > 1):
        return conformed_matrix(read_variable(values, name, as_labels=True), trained, name)
    takes_text = isinstance(trained, Factor) or trained.kind == "date" or trained.is_duration
    column = read_column(values, name, as_labels=takes_text)
    is_empty = bool(column.missing().all())
    if isinstance(trained, Numeric):
        if is_empty:
            return trained.with_values(np.full(len(column), np.nan))
        new = _as_trained_numbers(column, trained, name, where)
        return replace(trained, values=new.values, integers=new.integers)
    if isinstance(column, Numeric) and column.is_duration:
        column = _as_clock_labels(column, trained)
    needs_text = trained.has_text_levels and not is_empty
    if isinstance(column, Numeric) and column.kind == "number" and needs_text:
        held = f"a factor with levels {listing(trained.labels)}" if trained.levels else "text"
        raise DataError(
            f"{name} holds {'durations' if column.is_duration else 'numbers'} in {where}, but "
            f"the model has it as {held}. Give the levels as text."
        )
    factor = levels_first(as_factor(column), trained.levels)
    if trained.ordered:
        factor = known_only(factor, len(trained.levels), name)
    return replace(trained, codes=factor.codes, levels=factor.levels)


def _as_clock_labels(column: Numeric, trained: Factor) -> Vector:
    """Durations under the labels, such as 1:00 PM, that they had in training, if all had one."""
    if (lengths := read_durations(trained.labels)) is None or not lengths.is_unique:
        return column
    codes = pd.Index(in_days(lengths.to_numpy())).get_indexer(pd.Index(column.values))
    return replace(trained, codes=codes) if ((codes >= 0) | column.missing()).all() else column


def _as_trained_numbers(column: Vector, trained: Numeric, name: str, where: str) -> Numeric:
    if isinstance(column, Factor):
        if trained.kind == "date":
            return in_zone(column, trained.zone)
        if trained.is_duration and (lengths := read_durations(column.labels)) is not None:
            return Numeric(np.append(in_days(lengths.to_numpy()), np.nan)[column.codes])
        if any(isinstance(level, str) for level in column.levels):
            raise DataError(
                f"{name} holds text in {where} ({listing(column.labels, 3)}), but the model "
                f"has it as {_KINDS[trained.kind]}."
            )
        column = from_numbers(np.array([*column.levels, np.nan], dtype=object)).take(column.codes)
    is_binary = trained.kind != "logical" or np.isin(column.values[~column.missing()], (0, 1)).all()
    if (column.kind == "date") != (trained.kind == "date") or not is_binary:
        given, wanted = _KINDS[column.kind], _KINDS[trained.kind]
        raise DataError(f"{name} holds {given} in {where}, but the model has it as {wanted}.")
    return in_zone(column, trained.zone) if trained.kind == "date" else column
