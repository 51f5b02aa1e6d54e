"""What a formula's functions learn from whole columns, found exactly in passes.

Each call is settled from the inside out. Levels and breaks come from running the function itself on
anchors: real rows with each distinct value, or the least and the greatest. Means, spreads,
quantiles and polynomials are reduced from all the rows. Any other function that learns is refused.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.clocks import to_clock
from islr_py.data.vectors import Factor, Numeric, Vector, is_date
from islr_py.formula import syntax
from islr_py.formula.calling import matched_arguments
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.functions import FUNCTIONS, bases, canonical_name, summaries
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.training import no_rows
from islr_py.formula.values import Site, numbers, scalar
from islr_py.out_of_core.blocks import MOST_LABELS, RowBlock, Schema, stacked
from islr_py.out_of_core.exact_quantiles import exact_quantiles
from islr_py.out_of_core.expressions import Expressions, codes_of, first_of_each, of_other_rows
from islr_py.out_of_core.moments import ColumnMoments, learnt_polynomials
from islr_py.out_of_core.passes import NeedsWholeTableError, PartitionedTable, Pass, Steps

_FIRST_ROWS = 20
_OF_LEVELS = frozenset(
    {"C", "addNA", "as.factor", "as.ordered", "droplevels", "factor", "interaction", "ordered"}
    | {"relevel"}
)
_TO_POSITIONS = ("as.double", "as.integer", "as.numeric")
_OF_MOMENTS: dict[str, Callable[[ColumnMoments], Any]] = {
    "length": lambda m: m.size,
    "mean": lambda m: m.mean,
    "np.std": lambda m: np.sqrt(m.squares / m.n),
    "np.var": lambda m: m.squares / m.n,
    "sd": lambda m: np.sqrt(m.squares / (m.n - 1)),
    "sum": lambda m: m.total,
    "var": lambda m: m.squares / (m.n - 1),
}
_OF_ENDS = ("max", "min", "range")
_OF_QUANTILES = ("IQR", "mad", "median", "quantile")
_SUMMARIES = frozenset({*_OF_MOMENTS, *_OF_ENDS, *_OF_QUANTILES})
_SCALINGS = ("center", "scale", "standardize")
_POLYNOMIALS, _SPLINES = ("poly", "polym"), ("bs", "ns")
# Their arguments after the first are settings, which a block's share of a column must not become.
_OF_ONE_COLUMN = frozenset(
    {*_OF_LEVELS, *_SUMMARIES, *_SCALINGS, *_SPLINES, "cut", "findInterval", "format"}
    - {"interaction", *_OF_ENDS}
)


def learnt_expressions(
    table: PartitionedTable, sources: Mapping[Node, str], env: Mapping[str, Any]
) -> Expressions:
    """Learn all that these expressions need. Each has the text that it was parsed from."""
    known = set(table.empty.columns)
    read = {node: [name for name in node.names() if name in known] for node in sources}
    schema = Schema.of(table, list(dict.fromkeys(k for names in read.values() for k in names)))
    found = Expressions(schema, env)
    calls = {node.text: node for node in sources if read[node] and not isinstance(node, Symbol)}
    if not calls:
        return found
    first = _first_rows(table, schema, [k for node in calls.values() for k in read[node]])
    learners = [
        _Learner(
            found, sources[node], RowBlock({k: first.columns[k] for k in read[node]}, first.index)
        )
        for node in calls.values()
    ]
    table.together([each.settle(node) for each, node in zip(learners, calls.values(), strict=True)])
    found.anchors.update({text: each.anchors for text, each in zip(calls, learners, strict=True)})
    return found


def _first_rows(table: PartitionedTable, schema: Schema, names: Sequence[str]) -> RowBlock:
    """Rows enough that no column can be taken for a single value, or for one of env=."""
    frame, parts = table.with_columns(names), list[RowBlock]()
    for number in range(frame.npartitions):
        head = frame.partitions[number].map_partitions(_head, enforce_metadata=False).compute()
        parts.append(schema.block(head, names))
        if len(parts[-1]):
            return parts[-1].take(np.arange(_FIRST_ROWS) % len(parts[-1]))
    raise no_rows()


def _head(part: pd.DataFrame) -> pd.DataFrame:
    return part.iloc[:_FIRST_ROWS]


@dataclass(frozen=True, eq=False)
class _Reader:
    """The values of some arguments in any rows. This is what goes to the workers."""

    expressions: Expressions
    source: str
    anchors: RowBlock
    nodes: Sequence[Node]

    def block(self, part: pd.DataFrame) -> RowBlock:
        return self.expressions.schema.block(part, self.anchors.columns)

    def vectors(self, block: RowBlock) -> list[Vector]:
        return [self.expressions.after(self.anchors, k, self.source, block)[0] for k in self.nodes]

    def matrix(self, part: pd.DataFrame) -> Floats:
        vectors = self.vectors(self.block(part))
        return np.column_stack(
            [v.positions_from_one() if isinstance(v, Factor) else v.values for v in vectors]
        )

    def finite(self, change: Callable[[Floats], Floats], part: pd.DataFrame) -> Iterator[Floats]:
        values = self.matrix(part).ravel()
        yield change(values[np.isfinite(values)])

    def distinct(self, block: RowBlock) -> RowBlock:
        vectors = self.vectors(block)
        if any(isinstance(vector, Numeric) and vector.values.ndim > 1 for vector in vectors):
            return block.take(slice(0))  # The function will say that it needs one column.
        rows = first_of_each(*map(codes_of, vectors))
        if len(rows) > MOST_LABELS:
            raise NeedsWholeTableError(
                f"{self.nodes[0].text} has more than {MOST_LABELS:,} different values, so a factor "
                "of it needs the whole table in memory."
            )
        return block.take(rows)

    def ends(self, block: RowBlock) -> RowBlock:
        """Rows with the least and greatest values, finite or not, a gap, and a time of day."""
        rows: list[Any] = []
        for vector in self.vectors(block) if len(block) else ():
            if isinstance(vector, Numeric) and vector.integers is not None:
                raise NeedsWholeTableError(
                    f"{self.nodes[0].text} has whole numbers too long to summarise in partitions, "
                    "so the model needs the whole table in memory."
                )
            for x in vector.values.reshape(len(block), -1).T if isinstance(vector, Numeric) else ():
                is_finite = np.isfinite(x)
                finite = np.where(is_finite, x, x[is_finite.argmax()])
                rows += [finite.argmin(), finite.argmax(), is_finite.argmax()]
                rows += [mask.argmax() for mask in (np.isnan(x), x == np.inf, x == -np.inf)]
                if is_date(vector) and vector.has_time:
                    rows.append((to_clock(finite, vector.zone) % 1 > 0).argmax())
        return block.take(np.unique(np.array(rows, np.intp)))

    def picking(self, pick: Callable[[RowBlock], RowBlock]) -> Pass:
        """A pass for the rows that ``pick`` would choose from the whole table."""
        return Pass(
            list(self.anchors.columns),
            lambda part, _: pick(self.block(part)),
            lambda blocks: pick(stacked(blocks)),
        )


class _Learner:
    """Settles the calls within one variable."""

    def __init__(self, expressions: Expressions, source: str, anchors: RowBlock) -> None:
        self.expressions, self.source, self.anchors = expressions, source, anchors
        self.learnt = expressions.learnt

    def settle(self, node: Node) -> Steps[None]:
        """Learn what the expression needs, after all that is inside it."""
        if not self._reads_columns(node) or isinstance(node, Symbol):
            return
        for child in node.children:
            yield from self.settle(child)
        columns = [child for child in node.children if self._is_per_row(child)]
        name = self._built_in(node)
        if not columns:
            self._on_anchors(node)
        elif isinstance(node, FunctionCall) and name:
            yield from self._settle_call(node, name, columns)
        elif isinstance(node, syntax.OperatorChain):
            if any(op == "%in%" and self._is_per_row(right) for op, right in node.rest):
                raise of_other_rows(node.text)
            if any(operator == ":" for operator, _ in node.rest):
                yield from self._anchor_levels(columns)
        if self._is_per_row(node):
            self._require_row_wise(node)

    def _settle_call(self, node: FunctionCall, name: str, columns: list[Node]) -> Steps[None]:
        if name not in (*_OF_ONE_COLUMN, *_OF_ENDS, *_POLYNOMIALS, *_TO_POSITIONS, "interaction"):
            return
        given = self._arguments(node, name)
        if name in _OF_ONE_COLUMN and columns != [next(iter(given.values()))]:
            raise of_other_rows(node.text)
        if name in _TO_POSITIONS:
            vector = self._on_anchors(columns[0])
            if isinstance(vector, Numeric) or vector.is_text:
                return
        if name in (*_OF_LEVELS, *_TO_POSITIONS):
            yield from self._anchor_levels(columns)
            self._on_anchors(node)
            return
        reader = self._reader(columns)
        ends, moments = yield Pass(
            list(self.anchors.columns),
            lambda part, _: (
                reader.ends(reader.block(part)),
                ColumnMoments.of(reader.matrix(part)),
            ),
            lambda both: (
                reader.ends(stacked([block for block, _ in both])),
                ColumnMoments.merged([each for _, each in both]),
            ),
        )
        self.anchors = stacked([self.anchors, ends])
        if name in _POLYNOMIALS:
            yield from self._settle_polynomials(node, given, reader, moments)
        elif name in _SPLINES:
            yield from self._settle_knots(node, name, given, reader, moments)
        elif name in _SCALINGS:
            self._settle_scaling(node, name, given, moments)
        elif name in (*_OF_MOMENTS, *_OF_QUANTILES):
            yield from self._settle_summary(node, name, given, reader, moments.pooled())
        else:
            self._on_anchors(node)

    def _settle_summary(
        self, node: Node, name: str, given: dict[str, Any], reader: _Reader, moments: ColumnMoments
    ) -> Steps[None]:
        # On the anchors it raises what it should, and shows the kind of its result.
        self._on_anchors(node, own := dict(self.learnt))
        if name != "length" and moments.n_infinite:
            raise NeedsWholeTableError(
                f"{node.text} is of infinite values, so the model needs the whole table in memory."
            )
        if name in _OF_MOMENTS:
            with np.errstate(all="ignore"):
                found = np.ravel(_OF_MOMENTS[name](moments))
        else:
            shares = np.array([0.25, 0.75] if name == "IQR" else [0.5])
            if name == "quantile":
                probs = self._setting(given, "probs")
                shares = np.linspace(0, 1, 5) if probs is None else numbers(probs).ravel()
            found = yield from self._quantiles(reader, np.asarray, moments, shares)
            if name == "mad":
                gaps = partial(_distances, float(found[0]))
                found = summaries.MAD_TO_SD * (
                    yield from self._quantiles(reader, gaps, moments, shares)
                )
            found = np.diff(found) if name == "IQR" else found
        self.learnt[node.text] = own[node.text].with_values(found.astype(np.float64))

    def _settle_scaling(
        self, node: Node, name: str, given: dict[str, Any], m: ColumnMoments
    ) -> None:
        self._on_anchors(node, own := dict(self.learnt))
        centres, spreads = own[node.text]
        if summaries.chosen("center", self._setting(given, "center")) is True:
            centres = m.mean
        scale = self._setting(given, "rescale" if name == "standardize" else "scale")
        if name != "center" and summaries.chosen("scale", scale) is True:
            lost = scalar(self._setting(given, "ddof"), "ddof", int(name == "scale"))
            squares = m.squares + m.n * (m.mean - centres) ** 2
            spreads = np.sqrt(squares / np.maximum(m.n - lost, 1))
        self.learnt[node.text] = centres, spreads

    def _settle_knots(
        self, node: Node, name: str, given: dict[str, Any], reader: _Reader, moments: ColumnMoments
    ) -> Steps[None]:
        # An even spread over the same range shows how many knots there are, and between what.
        x, own = self._on_anchors(reader.nodes[0]), dict[str, Any]()
        if isinstance(x, Numeric) and x.values.ndim == 1 and moments.n.all():
            finite = x.values[np.isfinite(x.values)]
            x = Numeric(np.linspace(finite.min(), finite.max(), 10_001))
        settings = {key: self._setting(given, key) for key in given if key != "x"}
        with self._evaluator(own)._blaming(node):
            FUNCTIONS[name](Site(node.text, (), own), x, **settings)
            knots = own[node.text]
        if settings.get("knots") is None and len(knots.interior):
            inside = partial(_within, *knots.boundary)
            count = yield Pass(
                list(self.anchors.columns),
                lambda part, _: sum(map(len, reader.finite(inside, part))),
                sum,
            )
            shares = np.linspace(0, 1, len(knots.interior) + 2)[1:-1]
            found = yield from self._quantiles(reader, inside, replace(moments, n=count), shares)
            with self._evaluator(own)._blaming(node):
                knots = knots._replace(interior=bases.off_the_boundary(found, knots.boundary))
        self.learnt[node.text] = knots

    def _settle_polynomials(
        self, node: FunctionCall, given: dict[str, Any], reader: _Reader, moments: ColumnMoments
    ) -> Steps[None]:
        # Raw powers learn only which argument is the degree, and make the same checks.
        others = [(key, arg) for key, arg in node.arguments if arg is not given.get("raw")]
        raw = replace(node, arguments=(*others, ("raw", syntax.Constant(True))))
        self._on_anchors(raw, own := dict(self.learnt))
        has_degree = self.learnt[node.text + bases.HAS_DEGREE] = own[raw.text + bases.HAS_DEGREE]
        if scalar(self._setting(given, "raw"), "raw", False):
            return
        last = [argument for key, argument in node.arguments if key is None][-1:]
        degree = self._setting({"degree": last[0]} if has_degree else given, "degree")
        values = self._reader(reader.nodes).vectors(self.anchors)
        columns = np.column_stack([numbers(vector) for vector in values])
        with self._evaluator(own)._blaming(node):
            self.learnt[node.text] = yield from learnt_polynomials(
                list(self.anchors.columns),
                reader.matrix,
                moments,
                columns,
                int(scalar(degree, "degree", 1)),
            )

    def _quantiles(
        self,
        reader: _Reader,
        change: Callable[[Floats], Floats],
        moments: ColumnMoments,
        shares: Floats,
    ) -> Steps[Floats]:
        names, n = list(self.anchors.columns), int(np.sum(moments.n))
        return exact_quantiles(names, partial(reader.finite, change), n, shares)

    def _anchor_levels(self, columns: list[Node]) -> Steps[None]:
        reader = self._reader(columns)
        self.anchors = stacked([self.anchors, (yield reader.picking(reader.distinct))])

    def _require_row_wise(self, node: Node) -> None:
        if len(self._on_anchors(node, own := dict(self.learnt))) != len(self.anchors):
            raise of_other_rows(node.text)
        for call in own.keys() - self.learnt.keys():
            inner = next((part for part in node.walk() if call.startswith(part.text)), node)
            if self._is_per_row(inner) and own[call] is not True:
                raise of_other_rows(inner.text)
            self.learnt[call] = own[call]

    def _reader(self, nodes: Sequence[Node]) -> _Reader:
        return _Reader(self.expressions, self.source, self.anchors, nodes)

    def _evaluator(self, learnt: dict[str, Any]) -> Evaluator:
        columns, env = dict(self.anchors.columns), self.expressions.env
        return Evaluator(
            len(self.anchors), env, columns=columns, learnt=learnt, _source=self.source
        )

    def _on_anchors(self, node: Node, learnt: dict[str, Any] | None = None) -> Vector:
        """Its value there. What it learns is kept, unless another place is given for that."""
        return self._evaluator(self.learnt if learnt is None else learnt).constant(
            node, self.source
        )

    def _arguments(self, node: FunctionCall, name: str) -> dict[str, Any]:
        with self._evaluator({})._blaming(node):
            return matched_arguments(FUNCTIONS[name], node.arguments)[0]

    def _setting(self, given: Mapping[str, Any], name: str) -> Vector | None:
        node = given.get(name)
        return None if node is None or node.text in ("NULL", "None") else self._on_anchors(node)

    def _built_in(self, node: Node) -> str:
        if not isinstance(node, FunctionCall) or callable(self.expressions.env.get(node.function)):
            return ""
        return canonical_name(node.function)

    def _reads_columns(self, node: Node) -> bool:
        return any(name in self.anchors.columns for name in node.names())

    def _is_per_row(self, node: Node) -> bool:
        if isinstance(node, Symbol):
            return node.name in self.anchors.columns
        return self._built_in(node) not in _SUMMARIES and any(map(self._is_per_row, node.children))


def _distances(centre: float, values: Floats) -> Floats:
    return np.abs(values - centre)


def _within(low: float, high: float, values: Floats) -> Floats:
    return values[(values >= low) & (values <= high)]
