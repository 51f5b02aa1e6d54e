"""How a Design is stored: the formula as text, and all that evaluating it learnt."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace as Parts
from typing import Any

import numpy as np

from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import IslrError
from islr_py.formula.contrasts import Contrast
from islr_py.formula.design import Design, FactorCoding, NumericCoding
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.functions.bases import HAS_DEGREE, CubicKnots, Knots, Recurrence
from islr_py.formula.groups import naming_groups
from islr_py.formula.inputs import OFFSET_NAME
from islr_py.formula.parser import parse_expression, parse_formula
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.terms import ANY_GROUPING, expand
from islr_py.saving.facts import (
    Array,
    ByName,
    Case,
    Converted,
    Facts,
    FactType,
    Flag,
    ListOf,
    Maybe,
    OneOf,
    Real,
    Record,
    Saving,
    String,
    Whole,
    require,
)
from islr_py.saving.values import ARGUMENTS, EXACT, FACTOR, LEVELS, SCALAR, TABLE, VECTOR

_CONTRAST: Facts = {
    "scheme": String(["treatment", "sum", "helmert", "poly", "SAS", "diff", "custom"]),
    "baseline_position": ("base", Maybe(Whole())),
    "baseline_level": ("reference", Maybe(SCALAR)),
    "numbered": Flag(),
    "columns": Maybe(Whole(1)),
    "matrix": ("custom", Maybe(TABLE)),
}
_CODING = OneOf(
    {
        "numeric": Case(
            NumericCoding, Record(NumericCoding, {"suffixes": ("endings", ListOf(String()))})
        ),
        "factor": Case(
            FactorCoding,
            Record(FactorCoding, {"levels": LEVELS, "contrast": Record(Contrast, _CONTRAST)}),
        ),
    }
)
_RECURRENCE: Facts = {
    "centre": Real(),
    "spread": Real(0),
    "alpha": Array("degree"),
    "norm2": ("norms", Array("degree+1", least=0)),
}
_SCALING = Converted(
    Record(Parts, {"centres": Array(None), "spreads": Array(None)}),
    lambda pair: Parts(centres=pair[0], spreads=pair[1]),
    lambda parts: (parts.centres, parts.spreads),
)


def _is_sorted(values: Any) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _starts_with(kind: type) -> Any:
    return lambda state: isinstance(state, list | tuple) and state and isinstance(state[0], kind)


_LEARNT = {
    "row_wise": Case(bool, Flag()),
    "date_format": Case(str, String()),
    "value": Case(lambda state: isinstance(state, Numeric | Factor), VECTOR),
    "spline": Case(
        Knots,
        Record(
            Knots,
            {"knots": ("interior", Array(None)), "boundary": ListOf(Real(), 2)},
            {"be in order": lambda k: _is_sorted(np.r_[k.boundary[0], k.interior, k.boundary[1]])},
        ),
    ),
    "cubic_spline": Case(
        CubicKnots,
        Record(
            CubicKnots,
            {"knots": Array(None), "constraints": Maybe(Array(None, None))},
            {"be in order": lambda cubic: _is_sorted(cubic.knots)},
        ),
    ),
    "polynomials": Case(_starts_with(Recurrence), ListOf(Record(Recurrence, _RECURRENCE))),
    "scaling": Case(_starts_with(np.ndarray), _SCALING),
    "sorted_values": Case(np.ndarray, EXACT),
    "levels": Case(lambda state: isinstance(state, list | tuple), LEVELS),
}


def design_kind(saving: Saving) -> FactType:
    """The FactType of a pair: a Design, and the text of any ``offset=`` argument."""
    facts = {
        "formula": String(),
        "intercept": Flag(),
        "terms": ListOf(ListOf(String())),
        "offset": Maybe(String()),
        "inputs": ByName(VECTOR),
        "ranges": ByName(ListOf(Real(), 2)),
        "variables": ByName(_CODING),
        "groups": ByName(FACTOR),
        "varying_effects": ByName(_CODING),
        "identifiers": ListOf(String()),
        "keeps_incomplete": Flag(),
        "env": ARGUMENTS,
        "learnt": ByName(OneOf({**saving.learnt, **_LEARNT})),
        "degree_is_last": ByName(Flag()),
        "columns": Maybe(ListOf(String())),
    }
    return Converted(
        Record(Parts, facts), lambda pair: _parts(*pair), lambda parts: _design(parts, saving)
    )


def env_in_use(design: Design) -> dict[str, Any]:
    """The ``env=`` entries that the formula reads, and not only ``subset`` or ``weights``."""
    parts = [part for node in expressions_of(design) for part in node.walk()]
    names = {part.name for part in parts if isinstance(part, Symbol)}
    names |= {part.function for part in parts if isinstance(part, FunctionCall)}
    return {name: value for name, value in design.env.items() if name in names}


def learnt_calls(design: Design) -> Iterator[FunctionCall]:
    """The calls in the formula that learnt something."""
    for node in expressions_of(design):
        yield from (
            p for p in node.walk() if isinstance(p, FunctionCall) and p.text in design.learnt
        )


def expressions_of(design: Design, kinds: Collection[str] = ANY_GROUPING) -> list[Node]:
    """The formula's expressions, with those that name groups of these kinds."""
    terms = design.terms
    nodes = [*terms.variables.values(), *terms.effect_variables.values(), *design.offsets]
    groupings = (part.by for part in terms.groupings if part.kind in kinds)
    nodes += (naming_groups(node) for by in groupings for node in by.variables.values())
    return [*filter(None, [terms.formula.response]), *nodes]


def _parts(design: Design, offset: str | None) -> Parts:
    # subset= and weights= are evaluated beside the formula, and may have learnt something too.
    calls = dict.fromkeys(call.text for call in learnt_calls(design))
    written = (part.text for node in expressions_of(design) for part in node.walk())
    degrees = {k: design.learnt[k + HAS_DEGREE] for k in written if k + HAS_DEGREE in design.learnt}
    return Parts(
        formula=design.terms.formula.source,
        intercept=design.terms.intercept,
        terms=design.terms.terms,
        offset=offset,
        inputs=design.sources,
        ranges=design.ranges,
        variables=design.codings,
        groups=design.groups,
        varying_effects=design.effect_codings,
        identifiers=sorted(design.identifiers),
        keeps_incomplete=design.keeps_incomplete,
        env=env_in_use(design),
        learnt={text: design.learnt[text] for text in calls},
        degree_is_last=degrees,
        columns=_columns(design),
    )


def _columns(design: Design) -> tuple[str, ...] | None:
    """None where there can be no model matrix, which a tree does without."""
    with suppress(IslrError):
        return design.columns
    return None


def _design(parts: Parts, saving: Saving) -> Design:
    written = expand(parse_formula(parts.formula), list(parts.inputs), ANY_GROUPING)
    used = {label for term in parts.terms for label in term}
    is_known = used == parts.variables.keys() <= written.mentioned.keys()
    require(is_known and all(parts.terms), "have the variables of its formula")
    mentioned = {label: written.mentioned[label] for label in parts.variables} | {
        **written.mentioned
    }
    terms = replace(written, terms=parts.terms, intercept=parts.intercept, mentioned=mentioned)
    offsets = terms.offsets
    if (text := OFFSET_NAME if OFFSET_NAME in parts.inputs else parts.offset) is not None:
        offsets += (Symbol(text) if text in parts.inputs else parse_expression(text),)
    design = Design(
        terms,
        parts.variables,
        offsets,
        parts.inputs,
        parts.learnt | {text + HAS_DEGREE: is_so for text, is_so in parts.degree_is_last.items()},
        parts.env,
        saving.specials,
        keeps_incomplete=parts.keeps_incomplete,
        identifiers=frozenset(parts.identifiers),
        groups=parts.groups,
        effect_codings=parts.varying_effects,
        ranges=parts.ranges,
    )
    require(parts.groups.keys() == terms.group_variables.keys(), "have its formula's groups")
    require(parts.varying_effects.keys() == terms.effect_variables.keys(), "code every effect")
    require(_columns(design) == parts.columns, "have the columns that its terms make")
    require(not any(map(len, parts.inputs.values())), "have no rows in its inputs")
    arrays = (state for state in parts.learnt.values() if isinstance(state, np.ndarray))
    require(all(map(_is_sorted, arrays)), "have its breaks in order")
    _try_out(design, saving.groups_needed)
    return design


def _try_out(design: Design, kinds: Collection[str]) -> None:
    """Evaluate the formula on two made-up rows. Lacking a fact, it would learn from new data."""
    columns = {name: _two_rows(v, design.ranges.get(name)) for name, v in design.sources.items()}
    evaluator = Evaluator(2, design.env, None, design.specials, columns, dict(design.learnt))
    for node in expressions_of(design, kinds):
        calls = (part for part in node.walk() if isinstance(part, FunctionCall))
        if users := [call for call in calls if callable(design.env.get(call.function))]:
            require(all(call.text in design.learnt for call in users), f"describe {node.text}")
            continue
        try:
            vector = evaluator.variable(node, design.terms.formula.source)[0]
        except IslrError as error:
            # The made-up rows may be at fault, but not for a name that stands for nothing.
            require(not hasattr(error, "column"), f"have all that {node.text} reads")
            continue
        if isinstance(coding := design.codings.get(node.text), NumericCoding):
            width = vector.values.size // 2 if isinstance(vector, Numeric) else None
            require(width == len(coding.endings), f"have a suffix for each column of {node.text}")
    require(evaluator.learnt.keys() == design.learnt.keys(), "hold all that its formula learnt")


def _two_rows(source: Vector, ends: tuple[float, float] | None) -> Vector:
    if isinstance(source, Factor):
        return replace(source, codes=np.full(2, 0 if source.levels else -1))
    values = np.ones((2, *source.values.shape[1:])) if ends is None else np.array(ends)
    return replace(source, values=values, integers=None)
