"""Text to a syntax tree, with R's precedence.

Python's parser cannot do this: there ``^`` is exclusive or, and ``Boundary.knots=``, ``!x`` and
``log(yield)`` are errors. Parsing it ourselves also means that no formula ever runs as Python.
"""

import math
import re
from typing import NamedTuple

from islr_py.errors import FormulaError
from islr_py.formula import syntax
from islr_py.formula.limits import MAX_CHARACTERS, MAX_NESTING
from islr_py.formula.syntax import Constant, Formula, FunctionCall, Node, Symbol

_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)
    |(?P<name>(?:(?:base|stats|survival|splines)::)?{syntax.NAME_PATTERN})
    |(?P<backticked>`(?:[^`\\]|\\.)+`)
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<symbol>%in%|%/%|%%|\*\*|\|\||[<>=!]=|[-+*/^:~()\[\],=<>!&|])
    |(?P<unknown>.)""",
    re.VERBOSE | re.DOTALL,
)
_PRECEDENCE = {
    **dict.fromkeys(("|", "||"), 1),
    "&": 2,
    **dict.fromkeys(("==", "!=", "<", ">", "<=", ">="), 4),
    **dict.fromkeys(("+", "-"), 5),
    **dict.fromkeys(("*", "/"), 6),
    **dict.fromkeys(("%in%", "%%", "%/%"), 7),
    ":": 8,
    "^": 10,
}
_PREFIX_PRECEDENCE = {"!": 3, "+": 9, "-": 9}
_COMPARISON = _PRECEDENCE["=="]
_CONSTANTS: dict[str, float | bool | None] = {
    "TRUE": True,
    "FALSE": False,
    "NA": math.nan,
    "NaN": math.nan,
    "Inf": math.inf,
    "NULL": None,
}
_ADVICE = {
    "$": "Name the column alone, without its table.",
    "[": "Formulas do not index; choose rows with subset=.",
    "%": "The remainder is %% and whole division is %/%.",
    "=": "A formula is written with ~, and a comparison with ==.",
    "~": "A formula has one ~, between the response and the predictors.",
    "&": "Write a single &.",
    "and": "Write &.",
    "or": "Write |.",
    "in": "Write %in%.",
    **dict.fromkeys("`'\"", "It is never closed."),
}


class _Token(NamedTuple):
    kind: str
    text: str
    span: tuple[int, int]


def parse_formula(source: object) -> Formula:
    """Read ``response ~ terms`` or ``~ terms``."""
    if not isinstance(source, str):
        raise FormulaError(
            f'The formula comes first, as text such as "y ~ x"; got {type(source).__name__}.'
        )
    parser = _Parser(source)
    response = None if parser.at("~") else parser.expression()
    if parser.next.kind == "end":
        raise FormulaError('A formula needs a ~, as in "y ~ x".', source, parser.next.span)
    parser.expect("~")
    return Formula(source, response, parser.rest())


def parse_expression(source: str) -> Node:
    """Read one R expression, such as ``Year < 2005``."""
    return _Parser(source).rest()


class _Parser:
    def __init__(self, source: str) -> None:
        if len(source) > MAX_CHARACTERS:
            raise FormulaError(
                f"The formula has {len(source):,} characters; the limit is {MAX_CHARACTERS:,}. "
                "A dot stands for all the other columns."
            )
        self.source = source
        self.tokens = [
            _Token(str(match.lastgroup), "^" if match[0] == "**" else match[0], match.span())
            for match in _TOKEN.finditer(source)
            if match.lastgroup != "space"
        ]
        self.tokens.append(_Token("end", "", (len(source), len(source) + 1)))
        self.position = 0
        self.depth = 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.position]

    def at(self, symbol: str) -> bool:
        return self.next.kind == "symbol" and self.next.text == symbol

    def advance(self) -> _Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def expect(self, symbol: str) -> None:
        if not self.at(symbol):
            raise self.unexpected(repr(symbol))
        self.advance()

    def since(self, start: int) -> tuple[int, int]:
        return start, self.tokens[self.position - 1].span[1]

    def unexpected(self, wanted: str) -> FormulaError:
        token = self.next
        if token.kind == "end":
            message = f"The text ends where {wanted} was expected."
        else:
            advice = _ADVICE.get(token.text, "")
            if token.kind in ("name", "number", "unknown") and not advice:
                advice = "Join terms with +, and put `an unusual name` in backticks."
            message = f"Found {token.text[:40]!r} where {wanted} was expected. {advice}"
        return FormulaError(message.strip(), self.source, token.span)

    def rest(self) -> Node:
        node = self.expression()
        if self.next.kind != "end":
            raise self.unexpected("an operator")
        return node

    def expression(self, least: int = 0) -> Node:
        """Read on while operators bind at least as tightly as ``least``."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            message = f"The formula is nested too deeply; the limit is {MAX_NESTING} levels."
            raise FormulaError(message, self.source, self.next.span)
        node = self.operand()
        while (precedence := self.precedence()) >= least:
            node = self.chain(node, precedence)
        self.depth -= 1
        return node

    def precedence(self) -> int:
        return _PRECEDENCE.get(self.next.text, -1) if self.next.kind == "symbol" else -1

    def chain(self, first: Node, precedence: int) -> Node:
        rest: list[tuple[str, Node]] = []
        while self.precedence() == precedence:
            if rest and precedence == _COMPARISON:
                message = "Comparisons cannot be chained. Write (a < x) & (x < b)."
                raise FormulaError(message, self.source, self.next.span)
            operator = self.advance().text
            rest.append((operator, self.expression(precedence + (operator != "^"))))
        return syntax.OperatorChain(first, tuple(rest), span=self.since(first.span[0]))

    def operand(self) -> Node:
        token = self.next
        start = token.span[0]
        if token.kind == "symbol" and token.text in _PREFIX_PRECEDENCE:
            self.advance()
            operand = self.expression(_PREFIX_PRECEDENCE[token.text])
            return syntax.Prefix(token.text, operand, span=self.since(start))
        if self.at("("):
            self.advance()
            inner = self.expression()
            self.expect(")")
            return syntax.Group(inner, span=self.since(start))
        if self.at("["):
            return FunctionCall("c", self.arguments("]"), span=self.since(start))
        if token.kind in ("symbol", "unknown", "end"):
            raise self.unexpected("a name or a number")
        self.advance()
        if token.kind == "name" and self.at("("):
            return self.call(token)
        return _atom(token)

    def call(self, function: _Token) -> Node:
        node = FunctionCall(function.text, self.arguments(")"), span=self.since(function.span[0]))
        match node:
            case FunctionCall("Q", ((None, Constant(str(name))),)) if name:
                return Symbol(name, span=node.span)
        return node

    def arguments(self, closing: str) -> tuple[tuple[str | None, Node], ...]:
        self.advance()
        arguments = []
        while not self.at(closing):
            keyword = None
            if self.next.kind == "name" and self.tokens[self.position + 1].text == "=":
                keyword = self.advance().text
                self.advance()
            arguments.append((keyword, self.expression()))
            if not self.at(","):
                break
            self.advance()
        self.expect(closing)
        return tuple(arguments)


def _atom(token: _Token) -> Node:
    if token.kind == "number":
        digits = token.text.removesuffix("L")
        # Past 15 digits, a float would change an identifier, or its label would.
        is_long = digits.isdecimal() and len(digits) < 300 and float(digits) >= 1e15
        return Constant(int(digits) if is_long else float(digits), span=token.span)
    if token.kind == "name":
        if token.text in _CONSTANTS:
            return Constant(_CONSTANTS[token.text], span=token.span)
        return (
            syntax.Dot(span=token.span)
            if token.text == "."
            else Symbol(token.text, span=token.span)
        )
    text = re.sub(r"\\([\\`'\"])", r"\1", token.text[1:-1])
    return (
        Constant(text, span=token.span) if token.kind == "string" else Symbol(text, span=token.span)
    )
