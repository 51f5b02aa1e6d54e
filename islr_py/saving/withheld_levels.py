"""The labels that a saved model leaves out: any that could identify rows, or are not needed."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from islr_py.data.vectors import Factor, Vector, level_label
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.evaluate import names_a_scheme
from islr_py.formula.functions import canonical_name
from islr_py.formula.functions.text import FUNCTIONS as TEXT_FUNCTIONS
from islr_py.formula.syntax import Constant, FunctionCall, Node, OperatorChain, Symbol
from islr_py.saving.design import expressions_of

_MAKE_FACTORS = frozenset({"factor", "as.factor", "ordered", "droplevels", "interaction", "C"})
_KEEP_LEVELS = _MAKE_FACTORS | {"I", "c", "relevel", "addNA", "strata"}
_READ_LABELS = frozenset({"is.na", "as.character", "as.Date", "as.POSIXct", *TEXT_FUNCTIONS})
_MOST_CATEGORIES = 20


def _factors(design: Design) -> Iterator[tuple[str, Factor, list[Node]]]:
    """Each column of labels, and the expressions that read it."""
    readers: dict[str, list[Node]] = {name: [] for name in design.sources}
    for node in expressions_of(design):
        for name in design.sources_of(node):
            readers[name].append(node)
    return ((k, v, readers[k]) for k, v in design.sources.items() if isinstance(v, Factor))


def withheld_columns(design: Design, columns: Mapping[str, Vector]) -> list[str]:
    """Text that is only worked on, as in ``nchar(name)``, and whose values could identify rows."""
    names = []
    for name, _, readers in _factors(design):
        if any(_has_levels_of(node, name) for node in readers):
            continue
        sizes = cast(Factor, columns[name]).without_unused_levels().counts()
        codings = (design.codings.get(node.text) for node in readers)
        is_coded = any(isinstance(c, FactorCoding) and len(c.levels) >= len(sizes) for c in codings)
        is_telling = not is_coded and (len(sizes) > _MOST_CATEGORIES or 1 in sizes)
        if is_telling and all(_is_by_label(node, name, design) for node in readers):
            names.append(name)
    return names


def without_unused_levels(design: Design, columns: Mapping[str, Vector]) -> Design:
    """The Design, less levels that these rows lack or that are withheld, unless positions count."""
    sources, learnt, nodes = dict(design.sources), dict(design.learnt), expressions_of(design)
    withheld = withheld_columns(design, columns)
    for name, source, readers in _factors(design):
        if all(_is_by_label(node, name, design) for node in readers):
            parts = [part for node in readers for part in node.walk()]
            named = [p.value for p in parts if isinstance(p, Constant)]
            given = (design.env.get(p.name) for p in parts if isinstance(p, Symbol))
            named += [value for values in given for value in np.ravel(cast(Any, values))]
            kept = {level_label(value) for value in named if isinstance(value, str | int | float)}
            if name in withheld:
                source = replace(source, is_text=source.has_text_levels)
            else:
                kept |= set(cast(Factor, columns[name]).without_unused_levels().labels)
            sources[name] = source.with_levels([v for v in source.levels if level_label(v) in kept])
    for node in nodes:
        coding = design.codings.get(node.text)
        while _function(node) == "relevel":
            node = node.children[0]
        maker = _function(node)
        if maker in _MAKE_FACTORS and isinstance(coding, FactorCoding) and node.text in learnt:
            known = learnt[node.text]
            # With labels=, the levels are counted off against the labels.
            if len(node.children) == 1 or maker in ("C", "interaction"):
                learnt[node.text] = [v for v in known if level_label(v) in coding.labels]
    return replace(design, sources=sources, learnt=learnt)


def without_group_labels(design: Design, kinds: Collection[str]) -> Design:
    """The Design, less the labels of all but these kinds of group. New rows bring their own."""
    needed, groupings = expressions_of(design, kinds), design.terms.groupings
    read, written = {*design.sources_of(*needed)}, {p.text for n in needed for p in n.walk()}
    kept = {label for part in groupings if part.kind in kinds for label in part.by.variables}
    return replace(
        design,
        groups={k: v if k in kept else v.with_levels([]) for k, v in design.groups.items()},
        sources={
            k: v.with_levels([]) if isinstance(v, Factor) and k not in read else v
            for k, v in design.sources.items()
        },
        learnt={
            text: state
            for text, state in design.learnt.items()
            if text in written or type(state) not in (list, tuple)
        },
    )


def _function(node: Node) -> str:
    return canonical_name(node.function) if isinstance(node, FunctionCall) else ""


def _has_levels_of(node: Node, name: str) -> bool:
    """Whether an expression is the column, or a factor with the column's levels."""
    if isinstance(node, Symbol):
        return node.name == name
    return _function(node) in _KEEP_LEVELS and any(_has_levels_of(a, name) for a in node.children)


def _is_by_label(node: Node, name: str, design: Design) -> bool:
    """Whether an expression would be the same, whichever other levels the column had."""
    source, parts = cast(Factor, design.sources[name]), list(node.children)
    if isinstance(node, FunctionCall) and _has_levels_of(node, name):
        parts = [a for k, a in enumerate(parts) if not names_a_scheme(a, node.function, k)]
        # A number among the arguments is a position.
        if not all(_is_text(part) for part in parts if not {*part.names()} & {*design.sources}):
            return False
    elif source.ordered:
        return isinstance(node, Symbol)
    elif not _reads_labels(node):
        factors = (part for part in parts if not (source.is_text and isinstance(part, Symbol)))
        if any(_has_levels_of(part, name) for part in factors):
            return False
    return all(_is_by_label(part, name, design) for part in parts if name in part.names())


def _reads_labels(node: Node) -> bool:
    if isinstance(node, OperatorChain):
        return all(operator in ("==", "!=", "%in%") for operator, _ in node.rest)
    return _function(node) in _READ_LABELS


def _is_text(node: Node) -> bool:
    if _function(node) == "c":
        return all(map(_is_text, node.children))
    return isinstance(node, Constant) and isinstance(node.value, str | bool)
