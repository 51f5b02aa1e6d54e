"""From a model's inputs to its training frame.

As in R, variables are evaluated on whole columns first. Only then are rows chosen by ``subset``,
incomplete rows dropped, and unused levels forgotten.
"""

from collections.abc import Collection, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.data.text_checks import level_notes
from islr_py.data.vectors import Factor, Vector
from islr_py.errors import DataError, FormulaError, did_you_mean, warn
from islr_py.formula.contrasts import Contrast, as_contrast, own_contrast
from islr_py.formula.design import Coding, Design, FactorCoding, NumericCoding
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.frame import ModelFrame
from islr_py.formula.functions import Function
from islr_py.formula.groups import as_groups, naming_groups, with_draws_apart
from islr_py.formula.inputs import OFFSET_NAME, Contrasts, Env, Inputs, PerRow, Refitted
from islr_py.formula.parser import parse_formula
from islr_py.formula.ranges import ranges_of
from islr_py.formula.rows import Evaluated, complete_rows, per_row, row_expression, subset_rows
from islr_py.formula.syntax import Node, Symbol, quote_name
from islr_py.formula.terms import ANY_GROUPING, GroupingKind, Terms, expand
from islr_py.formula.values import column_of_numbers, logical_as_factor

_WEIGHTS = "weights="
_NO_ROWS = np.empty(0, dtype=np.intp)
# Auto's name, which the book fits, has 77 different values in every 100 rows.
_UNIQUE_SHARE = 0.9
# A small table may have a row or two for each level of a sound factor.
_FEWEST_LEVELS = 20
# Past this many, the dummies of an identifier cost minutes and gigabytes.
_MOST_DUMMIES = 2_000


def training_frame(
    inputs: Inputs,
    *,
    needs_response: bool = True,
    specials: Mapping[str, Function] | None = None,
    keeps_incomplete: bool = False,
    copies: float = 2,
    groupings: Collection[GroupingKind] = (),
    evaluator: Evaluator | None = None,
) -> ModelFrame:
    """Evaluate a formula on its data. ``specials`` are a model's own functions, such as ``s``.

    With ``keeps_incomplete``, a missing predictor does not drop its row. The model matrix is
    refused unless memory can hold the ``copies`` of it that the fit needs at once. ``groupings``
    are the kinds of term, such as ``(1 | g)``, by which the model can group its rows. An
    ``evaluator`` may bring what was learnt from a larger table, of which the data are a few rows.
    """
    data, source = inputs.data, inputs.formula
    terms = expand(parse_formula(source), list(data.columns), groupings)
    response = terms.formula.response
    if response is None and needs_response:
        raise FormulaError("The formula needs a response to the left of ~.", source)
    if len(data) == 0:
        raise no_rows()
    evaluator = evaluator or Evaluator(len(data), inputs.row_wise_env(), data, specials or {})
    if not inputs.is_trimmed:
        _require_removed_names(terms, evaluator)

    nodes = [*([response] if response else []), *terms.variables.values(), *terms.offsets]
    naming = {label: naming_groups(node) for label, node in terms.group_variables.items()}
    nodes += [*terms.effect_variables.values(), *naming.values()]
    evaluated = {node.text: evaluator.variable(node, source) for node in nodes}
    offsets = (*terms.offsets, *_offset_argument(inputs, evaluator, evaluated))
    sources = dict(evaluator.columns)
    if needs_response:
        refuse_caught_identifiers(terms, sources, source)
    if inputs.weights is not None:
        evaluated[_WEIGHTS] = per_row(inputs.weights, _WEIGHTS, inputs, evaluator)

    chosen, n_undecided = subset_rows(inputs, evaluator)
    required = {node.text for node in (response, *offsets) if node}
    optional = terms.variables.keys() - required if keeps_incomplete else set()
    rows, notes = complete_rows(evaluated, chosen, data.index, optional)

    def used(vector: Vector) -> Vector:
        return vector if rows is None else vector.take(rows)

    values = {label: used(vector) for label, (vector, _) in evaluated.items()}
    variables, effects = (
        {k: logical_as_factor(_without_unused_levels(values[k])) for k in labels}
        for labels in (terms.variables, terms.effect_variables)
    )
    groups = {k: as_groups(values[node.text]).without_unused_levels() for k, node in naming.items()}
    groups = with_draws_apart(groups, data.index, rows)
    codings = _codings({**variables, **effects}, inputs.contrasts or {})
    wide = (k for k, v in variables.items() if isinstance(v, Factor) and _is_too_wide(v, source))
    columns = {k: values.get(Symbol(k).text) or used(column) for k, column in sources.items()}
    weights = _checked_weights(values.get(_WEIGHTS))
    read = dict.fromkeys(name for node in terms.variables.values() for name in node.names())
    design = Design(
        terms,
        {label: codings[label] for label in variables},
        offsets,
        {name: column.take(_NO_ROWS) for name, column in sources.items()},
        evaluator.learnt,
        {name: value for name, value in inputs.env.items() if name not in sources},
        evaluator.specials,
        keeps_incomplete,
        frozenset(wide),
        {label: factor.take(_NO_ROWS) for label, factor in groups.items()},
        {label: codings[label] for label in effects},
        ranges_of({name: columns[name] for name in read if name in columns}, weights),
    )
    outcome = None if response is None else _without_unused_levels(values[response.text])
    for label, vector in [(design.response, outcome), *{**groups, **variables}.items()]:
        notes += level_notes(vector, label) if isinstance(vector, Factor) else []
    positions = np.arange(len(data)) if rows is None else rows
    return ModelFrame(
        design,
        variables,
        columns,
        data.index if rows is None else data.index.take(rows),
        positions,
        outcome,
        weights,
        total_offset([values[node.text] for node in offsets]),
        (len(data) if chosen is None else len(chosen)) - len(positions) + n_undecided,
        (*inputs.notes, *terms.notes, *notes),
        copies=copies,
        groups=groups,
        effects=effects,
    )


def no_rows() -> DataError:
    """The error for an empty table."""
    return DataError("The data has no rows. Check any filter that was applied to it.")


@runtime_checkable
class HasModelMatrix(Protocol):
    """A fit, as far as ``model_matrix`` needs one."""

    def model_matrix(self, newdata: Data | None = None) -> pd.DataFrame:
        """Its columns, in the rows used or in new ones."""


@known_keywords
def model_matrix(
    formula: str | HasModelMatrix,
    data: Data | None = None,
    *,
    subset: PerRow = None,
    contrasts: Contrasts = None,
    env: Env = None,
) -> pd.DataFrame:
    """The columns that a model would be fitted to, as R's ``model.matrix`` labels them.

    Incomplete rows and unused levels are dropped, as they are in a fit. In place of the formula,
    a fit gives its own matrix, or that of new ``data`` under its knots and levels.

    Examples
    --------
    >>> data = {"x": [1.5, 2.5, 4.0], "g": ["a", "b", "b"]}
    >>> model_matrix("~ x * g", data)
       (Intercept)    x   gb  x:gb
    0          1.0  1.5  0.0   0.0
    1          1.0  2.5  1.0   2.5
    2          1.0  4.0  1.0   4.0
    """
    if isinstance(formula, HasModelMatrix):
        if any(given is not None for given in (subset, contrasts, env)):
            raise DataError("subset=, contrasts= and env= go with a formula: a fit has its own.")
        return formula.model_matrix(data)
    if data is None:
        raise DataError("model_matrix() takes a formula and its data, or a fit.")
    inputs = Inputs.of(formula, data, subset, env=env, contrasts=contrasts)
    frame = training_frame(inputs, needs_response=False)
    for note in frame.notes:
        warn(note)
    return frame.table(frame.matrix, frame.design.columns)


def total_offset(offsets: list[Vector]) -> Floats | None:
    """The sum of the offsets, if there are any."""
    return np.sum([column_of_numbers(o, "An offset") for o in offsets], axis=0) if offsets else None


def _require_removed_names(terms: Terms, evaluator: Evaluator) -> None:
    """A misspelt ``. - name`` would otherwise leave the column in the model."""
    for label, node in terms.mentioned.items():
        if label not in terms.variables and isinstance(node, Symbol):
            evaluator.require(node, terms.formula.source)


def _offset_argument(inputs: Inputs, evaluator: Evaluator, evaluated: Evaluated) -> list[Node]:
    if inputs.offset is None:
        return []
    value = per_row(inputs.offset, "offset=", inputs, evaluator)
    if isinstance(inputs.offset, str):
        node = row_expression(inputs.offset, inputs)
    else:
        node = Symbol(OFFSET_NAME)
        evaluator.columns[OFFSET_NAME] = value[0]
    evaluated[node.text] = value
    return [node]


def _without_unused_levels(vector: Vector) -> Vector:
    return vector.without_unused_levels() if isinstance(vector, Factor) else vector


def _codings(variables: Mapping[str, Vector], contrasts: Mapping[str, Any]) -> dict[str, Coding]:
    factors = [label for label, vector in variables.items() if isinstance(vector, Factor)]
    asked = {}
    for name, choice in contrasts.items():
        label = name if name in variables else Symbol(str(name)).text
        if label not in factors:
            raise DataError(
                f"contrasts= names {name!r}, which is not a factor in the formula."
                + did_you_mean(str(name), factors)
            )
        asked[label] = as_contrast(choice)
    return {label: _coding(vector, asked.get(label)) for label, vector in variables.items()}


def _coding(vector: Vector, asked: Contrast | None) -> Coding:
    if isinstance(vector, Factor):
        default = "poly" if vector.ordered else "treatment"
        return FactorCoding(vector.levels, as_contrast(asked or own_contrast(vector) or default))
    if vector.values.ndim == 1:
        return NumericCoding(("",))
    return NumericCoding(vector.names or tuple(map(str, range(1, vector.values.shape[1] + 1))))


def _checked_weights(vector: Vector | None) -> Floats | None:
    if vector is None:
        return None
    weights = column_of_numbers(vector, "weights=")
    if weights.min() < 0:
        raise DataError(f"weights= must not be negative, but the smallest is {weights.min():g}.")
    if weights.max() == 0:
        raise DataError("weights= is zero in every row used.")
    return weights


def refuse_caught_identifiers(terms: Terms, columns: Mapping[str, Vector], formula: str) -> None:
    """Stop if a dot brings in text or categories that differ in nearly every row.

    Whole columns are judged, and a refit is not judged again, so that no choice of rows can turn
    a factor into an identifier.
    """
    found = {
        name: column
        for name, column in columns.items()
        if isinstance(column, Factor) and _identifies_rows(column, _FEWEST_LEVELS)
    }
    if not found or isinstance(formula, Refitted):
        return
    by_dot = terms.variables.keys() - expand(terms.formula, (), ANY_GROUPING).mentioned.keys()
    if caught := [name for name in found if quote_name(name) in by_dot]:
        first, counts = caught[0], found[caught[0]].counts()
        anyway = f' To use it anyway, name it: ". + {quote_name(first)}".'
        raise DataError(
            f"The dot in the formula brings in {first!r}, which has {np.count_nonzero(counts):,} "
            f"different values in {counts.sum():,} rows. A column that identifies rows cannot "
            f'predict new ones. Leave it out with ". - {" - ".join(map(quote_name, caught))}", or '
            f"make it the index.{'' if _is_too_wide(found[first], formula) else anyway}"
        )


def _is_too_wide(factor: Factor, formula: str) -> bool:
    """Whether the factor's dummies would make a vast and nearly square model matrix."""
    return not isinstance(formula, Refitted) and _identifies_rows(factor, _MOST_DUMMIES + 1)


def _identifies_rows(factor: Factor, fewest_levels: int) -> bool:
    if len(factor.levels) < fewest_levels:
        return False
    counts = factor.counts()
    return bool(np.count_nonzero(counts) >= max(fewest_levels, _UNIQUE_SHARE * counts.sum()))
