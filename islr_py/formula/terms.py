"""The term algebra: ``a*b - 1`` to the terms a, b and a:b, without an intercept; and ``update``.

A term is a set of variables, held while expanding as the bits of an integer, so that crossing
two terms is ``|``. Variables are numbered by first appearance, which is also their order within
a term's label. Terms keep the order in which they arise, then sort by their number of variables.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Literal, get_args

from islr_py.errors import FormulaError
from islr_py.formula import syntax
from islr_py.formula.limits import MAX_TERMS
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import Formula, FunctionCall, Node, Symbol

Term = tuple[str, ...]
GroupingKind = Literal["random", "Error", "strata", "cluster"]
ANY_GROUPING: tuple[GroupingKind, ...] = get_args(GroupingKind)

_TERM_OPERATORS = frozenset({"+", "-", "*", "/", ":", "^", "%in%"})
_MAX_PRODUCTS = 2_000_000
_BARS = ("|", "||")
_BELONGS: dict[GroupingKind, str] = {
    "random": (
        "is a random effect. Fit it with lmer(), or with glmer() for a binary response or a "
        "count. For a logical 'or', write I(a | b)."
    ),
    "Error": "goes with aov(). For a random effect, use lmer() with a term such as (1 | g).",
    "strata": "goes with a survival model, such as coxph(). Here, use the factor itself.",
    "cluster": 'goes with coxph(). For clustered errors here, write summary(fit, vcov="~ g").',
}
_IN_SURVIVAL = (
    "does not go in this model. For survival times in groups, coxph() takes cluster(g) for robust "
    "errors, and strata(g) gives each group its own baseline hazard."
)


@dataclass(frozen=True, eq=False)
class Grouping:
    """A term that puts the rows in groups, and makes no column of the model matrix.

    ``by`` has a term for each set of groups: ``(1 | a/b)`` and ``Error(a/b)`` have a and a:b, and
    ``strata(a, b)`` has itself, as a function that the model supplies. ``effects`` are what varies
    between the groups of a random term. They are not correlated if it was written with ``||``.
    """

    kind: GroupingKind
    node: Node
    by: "Terms"
    effects: "Terms | None" = None
    is_correlated: bool = True
    # False for strata that the formula has only within an interaction.
    is_added: bool = True


@dataclass(frozen=True, eq=False)
class Terms:
    """A formula, expanded. A term is a tuple of its variables' labels."""

    formula: Formula
    terms: tuple[Term, ...]
    intercept: bool
    mentioned: Mapping[str, Node]
    offsets: tuple[Node, ...]
    notes: tuple[str, ...] = ()
    groupings: tuple[Grouping, ...] = ()

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each term as R labels it."""
        return tuple(":".join(term) for term in self.terms)

    @cached_property
    def variables(self) -> dict[str, Node]:
        """The variables that some term uses. Those that were removed play no part."""
        used = {label for term in self.terms for label in term}
        return {label: node for label, node in self.mentioned.items() if label in used}

    @cached_property
    def group_variables(self) -> dict[str, Node]:
        """The variables whose values name groups."""
        return {k: node for part in self.groupings for k, node in part.by.variables.items()}

    @cached_property
    def effect_variables(self) -> dict[str, Node]:
        """The variables whose effects vary between groups."""
        effects = (part.effects for part in self.groupings if part.effects)
        return {label: node for terms in effects for label, node in terms.variables.items()}

    @property
    def grouping_kinds(self) -> set[GroupingKind]:
        """The kinds of grouping that the formula has."""
        return {grouping.kind for grouping in self.groupings}

    @property
    def text(self) -> str:
        """The formula with every term written out."""
        others = [*(grouping.node for grouping in self.groupings), *self.offsets]
        right = " + ".join([*self.labels, *(node.text for node in others)]) or "1"
        response = self.formula.response
        left = "~" if response is None else f"{response.text} ~ "
        return left + right + ("" if self.intercept else " - 1")

    def containing(self, term: Term) -> list[Term]:
        """The higher-order terms that contain this one."""
        return [other for other in self.terms if set(term) < set(other)]

    def keeping(self, terms: Iterable[Term]) -> "Terms":
        """The same formula with only some of its terms."""
        kept = set(terms)
        return replace(self, terms=tuple(term for term in self.terms if term in kept))


def expand(
    formula: Formula, columns: Sequence[str] = (), groupings: Collection[GroupingKind] = ()
) -> Terms:
    """Expand a formula. A dot stands for the ``columns`` that the response does not use.

    A term that groups the rows is refused, unless it is of a kind in ``groupings``.
    """
    in_response = formula.response.names() if formula.response else []
    algebra = _Algebra(formula.source, [name for name in columns if name not in in_response])
    response_bit = algebra.variable(formula.response) if formula.response else 0
    masks = algebra.expand(formula.right)

    labels = list(algebra.nodes)
    offsets = {label: node for label, node in algebra.nodes.items() if _is_offset(node)}
    offset_bits = reduce(or_, (algebra.bits[label] for label in offsets), 0)
    for label, node in offsets.items():
        if algebra.bits[label] not in masks.keys() | algebra.removed:
            advice = "Put a sign or a product inside it, as in + offset(-x)."
            raise algebra.error(f"An offset can only be added. {advice}", node)
    if response_bit in masks:
        algebra.notes.append(f"The response {labels[0]} was also a predictor, and was dropped.")
    grouped = algebra.groupings(masks, groupings)
    apart = {response_bit, *(algebra.bits[grouping.node.text] for grouping in grouped)}
    kept = [mask for mask in masks if mask not in apart and not mask & offset_bits]
    terms = tuple(_members(mask, labels) for mask in sorted(kept, key=int.bit_count))
    used = tuple(node for label, node in offsets.items() if algebra.bits[label] in masks)
    notes = tuple(algebra.notes)
    return Terms(formula, terms, algebra.intercept, algebra.nodes, used, notes, grouped)


def _grouping_kind(node: Node) -> GroupingKind | None:
    match node:
        case syntax.Group(syntax.OperatorChain(_, ((operator, _), *_))) if operator in _BARS:
            return "random"
        case FunctionCall(function):
            name = function.removeprefix("survival::")
            return next((kind for kind in ANY_GROUPING[1:] if kind == name), None)
    return None


def _grouping(kind: GroupingKind, node: Node, source: str) -> Grouping:
    def part(right: Node) -> Terms:
        terms = expand(Formula(source, None, right))
        if terms.offsets or terms.formula.has_dot:
            raise FormulaError(f"{node.text} cannot hold a dot or an offset.", source, right.span)
        return terms

    match node:
        case syntax.Group(syntax.OperatorChain(left, ((bar, right),))):
            by, effects = part(right), part(left)
            if by.terms and (effects.terms or effects.intercept):
                return Grouping(kind, node, by, effects, is_correlated=bar == "|")
        case FunctionCall(_, ((None, inner),)) if kind != "strata":
            if (by := part(inner)).terms:
                return Grouping(kind, node, by)
        case FunctionCall() if kind == "strata":
            by = Terms(Formula(source, None, node), ((node.text,),), True, {node.text: node}, ())
            return Grouping(kind, node, by)
    example = "(1 | g) or (x | g)" if kind == "random" else f"{kind}(g)"
    raise FormulaError(f"{node.text} is not understood. Write {example}.", source, node.span)


def _is_offset(node: Node) -> bool:
    return isinstance(node, FunctionCall) and node.function.removeprefix("stats::") == "offset"


def _members(mask: int, labels: list[str]) -> Term:
    members = []
    while mask:
        members.append(labels[mask.bit_length() - 1])
        mask ^= 1 << (mask.bit_length() - 1)
    return tuple(reversed(members))


class _Algebra:
    def __init__(self, source: str, dot_columns: list[str]) -> None:
        self.source = source
        self.dot_columns = dot_columns
        self.nodes: dict[str, Node] = {}
        self.bits: dict[str, int] = {}
        self.intercept = True
        self.notes: list[str] = []
        self.removed: set[int] = set()
        self.products = 0

    def error(self, message: str, node: Node) -> FormulaError:
        return FormulaError(message, self.source, node.span)

    def variable(self, node: Node) -> int:
        if node.text not in self.bits:
            self.bits[node.text] = 1 << len(self.bits)
            self.nodes[node.text] = node
            self.check_count(len(self.bits), node)
        return self.bits[node.text]

    def expand(self, node: Node, adding: bool = True) -> dict[int, None]:
        """The node's terms, as an ordered set. Under a minus, 1 and 0 swap meanings."""
        match node:
            case syntax.Group() if _grouping_kind(node):
                pass
            case syntax.Group(inner) | syntax.Prefix("+", inner):
                return self.expand(inner, adding)
            case syntax.Prefix("-", operand):
                self.expand(operand, not adding)
                return {}
            case syntax.Constant(value) if value in (0, 1):
                self.intercept = bool(value) == adding
                return {}
            case syntax.Constant():
                advice = "Put arithmetic inside I(), and an unusual column name in backticks."
                raise self.error(f"{node.text} cannot be a term. {advice}", node)
            case syntax.Dot():
                self.spend(len(self.dot_columns), node)
                return {self.variable(Symbol(n, span=node.span)): None for n in self.dot_columns}
            case syntax.OperatorChain(_, (("|" | "||", _), *_)):
                raise self.error(
                    'A random effect goes in brackets, as in lmer("y ~ x + (1 | g)", data). '
                    "For a logical 'or', write I(a | b).",
                    node,
                )
            case syntax.OperatorChain(_, rest) if all(
                operator in _TERM_OPERATORS for operator, _ in rest
            ):
                return self.chain(node, adding)
        return {self.variable(node): None}

    def groupings(
        self, masks: dict[int, None], allowed: Collection[GroupingKind]
    ) -> tuple[Grouping, ...]:
        """The terms among these that group the rows. Only strata can be in an interaction."""
        found = []
        for label, node in self.nodes.items():
            bit = self.bits[label]
            if not (kind := _grouping_kind(node)) or not (used := [m for m in masks if m & bit]):
                continue
            if kind not in allowed:
                advice = _IN_SURVIVAL if "strata" in allowed else _BELONGS[kind]
                raise self.error(f"{label} {advice}", node)
            if kind != "strata" and used != [bit]:
                raise self.error(f"{label} can only be added, with +.", node)
            found.append(replace(_grouping(kind, node, self.source), is_added=bit in used))
        return tuple(found)

    def chain(self, node: syntax.OperatorChain, adding: bool) -> dict[int, None]:
        terms = self.expand(node.first, adding)
        for operator, operand in node.rest:
            if operator == "+":
                terms.update(self.expand(operand, adding))
            elif operator == "-":
                for removed in terms.keys() & self.expand(operand, not adding).keys():
                    del terms[removed]
                    self.removed.add(removed)
            elif operator == "^":
                terms = self.power(terms, operand, node)
            else:
                terms = self.combine(operator, terms, self.expand(operand, adding), node)
            self.check_count(len(terms), node)
        return terms

    def combine(
        self, operator: str, left: dict[int, None], right: dict[int, None], node: Node
    ) -> dict[int, None]:
        if not (left and right):
            self.notes.append(
                f"In {node.text[:200]}, one side of {operator} has no term, so it adds none. "
                "Put arithmetic inside I()."
            )
            return {} if operator == ":" else left
        if operator == ":":
            return self.cross(left, right, node)
        if operator == "*":
            return left | right | self.cross(left, right, node)
        if operator == "/":
            return left | self.cross({reduce(or_, left): None}, right, node)
        return self.cross(left, {reduce(or_, right): None}, node)

    def cross(self, left: dict[int, None], right: dict[int, None], node: Node) -> dict[int, None]:
        self.spend(len(left) * len(right), node)
        crossed: dict[int, None] = {}
        for first in left:
            crossed.update((first | second, None) for second in right)
            self.check_count(len(crossed), node)
        return crossed

    def power(
        self, base: dict[int, None], exponent: Node, node: syntax.OperatorChain
    ) -> dict[int, None]:
        value = exponent.value if isinstance(exponent, syntax.Constant) else None
        if not isinstance(value, float) or not value.is_integer() or value < 1:
            message = f"Outside I(), ^ crosses terms and takes a whole number. Try I({node.text})."
            raise self.error(message, exponent)
        if len(base) == 1 and value > 1:
            self.notes.append(
                f"In a formula {node.text} means just {node.first.text}, because ^ crosses terms. "
                f"For a power, write I({node.text})."
            )
        terms = base
        for _ in range(min(int(value), len(base)) - 1):
            terms = self.cross(base, terms, node)
        return terms

    def spend(self, products: int, node: Node) -> None:
        self.products += products
        if self.products > _MAX_PRODUCTS:
            self.check_count(self.products, node)

    def check_count(self, terms: int, node: Node) -> None:
        if terms > MAX_TERMS:
            raise self.error(f"This expands past the limit of {MAX_TERMS:,} terms.", node)


def updated_formula(old: Terms, change: str) -> str:
    """The formula ``change``, with each dot standing for that side of the old one, simplified."""
    new = parse_formula(change)
    left = old.formula.response.text if old.formula.response else ""
    right = parse_formula(old.text).right.text
    if new.response is not None:
        is_chain = isinstance(old.formula.response, syntax.OperatorChain)
        is_plain = isinstance(new.response, syntax.Dot) or not is_chain
        left = _with_dots(change, new.response, left if is_plain else f"({left})")
    whole = parse_formula(f"{left} ~ {_with_dots(change, new.right, f'({right})')}")
    return expand(whole, groupings=ANY_GROUPING).text


def _with_dots(source: str, side: Node, replacement: str) -> str:
    pieces, position = [], side.span[0]
    for node in side.walk():
        if isinstance(node, syntax.Dot):
            pieces += [source[position : node.span[0]], replacement]
            position = node.span[1]
    return "".join([*pieces, source[position : side.span[1]]])
