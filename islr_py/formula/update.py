"""Changing a formula, as R's ``update`` does."""

from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import Dot, Node, OperatorChain
from islr_py.formula.terms import Terms, expand


def updated_formula(old: Terms, change: str) -> str:
    """The formula ``change``, with each dot standing for that side of the old one, simplified."""
    new = parse_formula(change)
    left = old.formula.response.text if old.formula.response else ""
    right = parse_formula(old.text).right.text
    if new.response is not None:
        is_plain = isinstance(new.response, Dot) or not isinstance(
            old.formula.response, OperatorChain
        )
        left = _with_dots(change, new.response, left if is_plain else f"({left})")
    return expand(parse_formula(f"{left} ~ {_with_dots(change, new.right, f'({right})')}")).text


def _with_dots(source: str, side: Node, replacement: str) -> str:
    pieces, position = [], side.span[0]
    for node in side.walk():
        if isinstance(node, Dot):
            pieces += [source[position : node.span[0]], replacement]
            position = node.span[1]
    return "".join([*pieces, source[position : side.span[1]]])
