"""The syntax tree of an R expression. A node's ``text`` is how R would write it back."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from islr_py.data.vectors import number_literal

# Any script's letters and marks, but not the typographic dashes, quotes and tildes of pasted text.
_NON_ASCII = r"[^\x00-\xbf\xd7\xf7\u02dc\u2000-\u22ff\u3000\ufeff]"
NAME_PATTERN = rf"(?:[^\W\d]|\.(?!\d)|{_NON_ASCII})(?:[\w.]|{_NON_ASCII})*"
_NAME = re.compile(NAME_PATTERN)
_RESERVED = frozenset(
    "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA".split()  # noqa: SIM905
)
_UNSPACED = frozenset({"^", ":", "/", "%%", "%/%"})


@dataclass(frozen=True, eq=False)
class Node:
    """An expression. ``span`` is where it stands in the text that the user typed."""

    span: tuple[int, int] = field(default=(0, 0), kw_only=True)

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def children(self) -> tuple["Node", ...]:
        return ()

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, left to right."""
        yield self
        for child in self.children:
            yield from child.walk()

    def names(self) -> list[str]:
        """The names that the expression reads, in order of first appearance."""
        return list(dict.fromkeys(node.name for node in self.walk() if isinstance(node, Symbol)))


@dataclass(frozen=True, eq=False)
class Symbol(Node):
    name: str

    @cached_property
    def text(self) -> str:
        return quote_name(self.name)


@dataclass(frozen=True, eq=False)
class Dot(Node):
    """``.``: all the other columns, or in ``update`` what stood there before."""

    @property
    def text(self) -> str:
        return "."


@dataclass(frozen=True, eq=False)
class Constant(Node):
    """A number, a string, TRUE or FALSE; NaN is NA, and None is NULL."""

    value: int | float | str | bool | None

    @cached_property
    def text(self) -> str:
        if isinstance(self.value, str):
            return '"' + self.value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        if self.value is None:
            return "NULL"
        if isinstance(self.value, int):
            return str(self.value).upper()
        return "NA" if math.isnan(self.value) else number_literal(self.value)


@dataclass(frozen=True, eq=False)
class FunctionCall(Node):
    """A function and its arguments, each with its keyword or None."""

    function: str
    arguments: tuple[tuple[str | None, Node], ...]

    @cached_property
    def text(self) -> str:
        written = (
            node.text if keyword is None else f"{quote_name(keyword)} = {node.text}"
            for keyword, node in self.arguments
        )
        return f"{self.function}({', '.join(written)})"

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(node for _, node in self.arguments)


@dataclass(frozen=True, eq=False)
class Group(Node):
    """Parentheses, which R keeps in labels."""

    inner: Node

    @cached_property
    def text(self) -> str:
        return f"({self.inner.text})"

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.inner,)


@dataclass(frozen=True, eq=False)
class Prefix(Node):
    operator: str
    operand: Node

    @cached_property
    def text(self) -> str:
        return self.operator + self.operand.text

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True, eq=False)
class OperatorChain(Node):
    """Operators of equal precedence, applied left to right.

    It is flat so that a sum of thousands of terms is not thousands of levels deep.
    """

    first: Node
    rest: tuple[tuple[str, Node], ...]

    @cached_property
    def text(self) -> str:
        return self.first.text + "".join(
            (operator if operator in _UNSPACED else f" {operator} ") + node.text
            for operator, node in self.rest
        )

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.first, *(node for _, node in self.rest))


@dataclass(frozen=True, eq=False)
class Formula:
    """``response ~ right``, and the text it was read from."""

    source: str
    response: Node | None
    right: Node

    @property
    def text(self) -> str:
        left = "~" if self.response is None else f"{self.response.text} ~ "
        return left + self.right.text

    @property
    def has_dot(self) -> bool:
        """Whether the right side has a dot, for other columns or for a model's terms."""
        return any(node.text == "." for node in self.right.walk())


def quote_name(name: str) -> str:
    """A column's name as a formula writes it: in backticks unless it is a plain R name."""
    if _NAME.fullmatch(name) and name not in _RESERVED and name != "." and name[0] != "_":
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
