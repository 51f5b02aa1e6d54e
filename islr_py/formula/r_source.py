"""A formula as R itself would show it, or would need it typed."""

import re
from collections.abc import Mapping
from dataclasses import replace

from islr_py.formula import syntax
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import Formula, FunctionCall, Node, Symbol

_R_NAMES = {
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    "np.pi": "pi",
    "np.e": "exp(1)",
    "np.inf": "Inf",
    "np.nan": "NA",
}
# What R needs for the patsy spellings that it lacks: {0} is the first argument.
_R_TEMPLATES = {
    "center": "scale({0}, scale = FALSE)",
    "np.power": "I(({0})^({1}))",
    "np.square": "I(({0})^2)",
}
_BREAK_AFTER = re.compile(r"(?<= [-+*] )|(?<=, )")
_DEPARSE_WIDTH = 60


def in_r(formula: Formula, added: Mapping[str, tuple[str, str]] | None = None) -> str:
    """The formula with numpy's and patsy's spellings turned into R's, where R has one.

    ``added`` gives the calls that it names one more argument each: a keyword and its code.
    """
    response = None if formula.response is None else _translated(formula.response, {})
    return Formula(formula.source, response, _translated(formula.right, added or {})).text


def needs_splines(formula: Formula) -> bool:
    """Whether R must load its splines package."""
    calls = (node for node in formula.right.walk() if isinstance(node, FunctionCall))
    return any(call.function in ("ns", "bs") for call in calls)


def broken_as_r(text: str) -> str:
    """Long code on several lines: R breaks at the first operator or comma past 60 bytes.

    A line's indent counts towards them.
    """
    lines = [""]
    for piece in _BREAK_AFTER.split(text):
        if len(lines[-1].encode()) > _DEPARSE_WIDTH + lines[-1].endswith(", "):
            lines.append("    ")
        lines[-1] += piece
    return "\n".join(lines)


class _Typed(Symbol):
    """R code that stands in the tree as it is."""

    @property
    def text(self) -> str:
        return self.name


def _translated(node: Node, added: Mapping[str, tuple[str, str]]) -> Node:
    match node:
        case Symbol(name) if name in _R_NAMES:
            return _Typed(_R_NAMES[name])
        case syntax.Group(inner):
            return syntax.Group(_translated(inner, added))
        case syntax.Prefix(operator, operand):
            return syntax.Prefix(operator, _translated(operand, added))
        case syntax.OperatorChain(first, rest):
            others = tuple((operator, _translated(part, added)) for operator, part in rest)
            return syntax.OperatorChain(_translated(first, added), others)
        case FunctionCall(function, arguments):
            name = function if "::" in function else canonical_name(function)
            written = [(keyword, _translated(value, added)) for keyword, value in arguments]
            if more := added.get(node.text):
                written.append((more[0], _Typed(more[1])))
            return _r_call(FunctionCall(name, tuple(written)))
    return node


def _r_call(call: FunctionCall) -> Node:
    written = [argument.text for argument in call.children]
    template = _R_TEMPLATES.get(call.function, "")
    if template and template.count("{") == len(written):
        return _Typed(template.format(*written))
    match call.function, call.children:
        case "C", (_,):
            return replace(call, function="factor")
        case "C", (_, FunctionCall("Treatment", ((_, syntax.Constant(str()) as baseline),))):
            return _Typed(f"relevel(factor({written[0]}), {baseline.text})")
        case "C", (_, Symbol(scheme) | FunctionCall(scheme, ())) if scheme.istitle():
            return _Typed(f"C(factor({written[0]}), {scheme.lower()})")
    return call
