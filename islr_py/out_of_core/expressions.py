"""A formula's variables in one block of rows, with the values that the whole table would give.

Nothing may be learnt from a block. What a function learns is fixed beforehand, and an attempt to
learn more is an error. An expression is also evaluated after its ``anchors``: a few real rows that
have every level and both ends of each range, which a block may lack.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.data.text_checks import check_text
from islr_py.data.vectors import Factor, Vector
from islr_py.formula.evaluate import Evaluator, Fault
from islr_py.formula.functions.bases import HAS_DEGREE
from islr_py.formula.syntax import Node, Symbol
from islr_py.out_of_core.blocks import RowBlock, Schema, end_to_end
from islr_py.out_of_core.passes import NeedsWholeTableError


class _LearningError(Exception):
    """Not a DataError, which the Evaluator would put down to the user's formula."""


class _Fixed(dict[str, Any]):
    """Takes only the verdict, which every block gives anew, that a user's function is row-wise."""

    def __setitem__(self, call: str, state: Any) -> None:
        if not _is_verdict(call, state):
            raise _LearningError(call)
        super().__setitem__(call, state)


def _is_verdict(call: str, state: Any) -> bool:
    return state is True and not call.endswith(HAS_DEGREE)


def of_other_rows(text: str) -> NeedsWholeTableError:
    """The error for an expression whose value in one row depends on the others."""
    return NeedsWholeTableError(
        f"In {text[:200]}, a row's value depends on the other rows, so the model needs the whole "
        "table in memory. To avoid that, make it a column first."
    )


@dataclass(frozen=True, eq=False)
class Expressions:
    """All that is needed to evaluate some expressions. ``anchors`` are keyed by their text."""

    schema: Schema
    env: Mapping[str, Any]
    learnt: dict[str, Any] = field(default_factory=dict)
    anchors: dict[str, RowBlock] = field(default_factory=dict)

    def value(self, node: Node, source: str, block: RowBlock) -> tuple[Vector, list[Fault]]:
        """As ``Evaluator.variable``."""
        return self.after(self.anchors.get(node.text), node, source, block)

    def after(
        self,
        anchors: RowBlock | None,
        node: Node,
        source: str,
        block: RowBlock,
        checked: Any = None,
    ) -> tuple[Vector, list[Fault]]:
        """The same with these anchors. Text is judged unless its column has been ``checked``."""
        first, columns = 0, dict(block.columns)
        if anchors is not None:
            first = len(anchors)
            columns = {k: end_to_end([v, columns[k]]) for k, v in anchors.columns.items()}
        fixed = _Fixed((k, v) for k, v in self.learnt.items() if not _is_verdict(k, v))
        evaluator = _BlockEvaluator(first + len(block), self.env, columns=columns, learnt=fixed)
        evaluator.schema, evaluator.checked = self.schema, checked
        try:
            vector, faults = evaluator.variable(node, source)
        except _LearningError as error:
            raise of_other_rows(error.args[0]) from None
        rows: Any = slice(first, None)
        return vector.take(rows), [replace(fault, rows=fault.rows[rows]) for fault in faults]


class _BlockEvaluator(Evaluator):
    schema: Schema
    checked: set[str] | None

    def _lookup(self, node: Symbol, as_labels: bool) -> Vector:
        name = node.name
        if self.checked is not None and name not in self.checked and name in self.schema.counts:
            self.checked.add(name)
            if not as_labels and (whole := self.schema.whole_factor(name)).is_text:
                check_text(whole.codes, pd.Index(whole.labels, dtype=object), name)
        return super()._lookup(node, as_labels)


class SpecimenEvaluator(Evaluator):
    """What ``training_frame`` is given, to make the whole table's Design from a few of its rows."""

    def __init__(self, expressions: Expressions, block: RowBlock, table: pd.DataFrame) -> None:
        super().__init__(len(block), expressions.env, table, learnt=dict(expressions.learnt))
        self._expressions, self._block, self._checked = expressions, block, set[str]()

    def variable(self, node: Node, source: str) -> tuple[Vector, list[Fault]]:
        columns, anchors = self._block.columns, self._expressions.anchors.get(node.text)
        self.columns |= {name: columns[name] for name in node.names() if name in columns}
        return self._expressions.after(anchors, node, source, self._block, self._checked)


def first_of_each(*codes: Any) -> Any:
    """The first position of each combination of these codes."""
    cells = codes[0]
    for more in codes[1:]:
        cells = pd.factorize(cells)[0] * (len(more) + 1) + pd.factorize(more)[0]
    return np.flatnonzero(~pd.Index(cells).duplicated())


def codes_of(vector: Vector) -> Any:
    """What tells a vector's values apart."""
    return vector.codes if isinstance(vector, Factor) else vector.exact()
