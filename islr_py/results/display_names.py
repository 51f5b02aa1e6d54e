"""The words that readers see for variables and their levels."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from islr_py.data.vectors import level_label
from islr_py.errors import DataError
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import NAME_PATTERN, FunctionCall, Node, Symbol

_TO_FACTOR = frozenset({"factor", "as.factor", "ordered", "as.ordered", "relevel", "C"})
_TOKEN = re.compile(
    rf'"(?:\\.|[^"\\])*"|`(?P<quoted>(?:\\.|[^`\\])+)`|(?P<name>(?>{NAME_PATTERN}))(\(| = )?'
)


class DisplayNames:
    """A user's ``labels=``. Unused keys are ignored, so that one dict serves every table."""

    def __init__(self, labels: Mapping[Any, str] | None) -> None:
        given = {} if labels is None else labels
        if not isinstance(given, Mapping) or not all(isinstance(x, str) for x in given.values()):
            raise DataError(
                "labels= must be a dict of text, keyed by a variable or by a variable and a level, "
                'as in {"supp": "Supplement", ("supp", "OJ"): "Orange juice"}.'
            )
        self._given = {_key(key): text for key, text in given.items()}

    def __bool__(self) -> bool:
        return bool(self._given)

    def name(self, name: str, otherwise: str | None = None) -> str:
        """The label of a column or a coefficient."""
        return self._given.get(name, name if otherwise is None else otherwise)

    def level(self, variable: str, level: str) -> str:
        """The label of one of a variable's levels."""
        return self._given.get((variable, level), level if level.strip() else "(blank)")

    def condition(self, text: str) -> str:
        """Text such as "status = 1" with its variable and level labelled."""
        column, sign, value = text.partition(" = ")
        return self.name(
            text, f"{self.name(column)} = {self.level(column, value)}" if sign else text
        )

    def variable(self, node: Node) -> str:
        """The label of a formula's variable, or else the variable with its columns labelled."""

        def labelled(token: re.Match[str]) -> str:
            name = re.sub(r"\\(.)", r"\1", token["quoted"]) if token["quoted"] else token["name"]
            return self.name(name) if name and not token[3] else token[0]

        bare = _uncoded(node)
        text = bare.name if isinstance(bare, Symbol) else _TOKEN.sub(labelled, bare.text)
        return self.name(node.text, self.name(bare_name(node), text))


def bare_name(node: Node) -> str:
    """A variable's text, without the backticks or calls such as factor() that only code it."""
    bare = _uncoded(node)
    return bare.name if isinstance(bare, Symbol) else bare.text


def _uncoded(node: Node) -> Node:
    while isinstance(node, FunctionCall) and canonical_name(node.function) in _TO_FACTOR:
        keyword, first = node.arguments[0]
        if keyword not in (None, "x"):
            break
        node = first
    return node


def _key(key: Any) -> str | tuple[str, ...]:
    if isinstance(key, tuple):
        return tuple(str(_key(part)) for part in key)
    key = key.item() if isinstance(key, np.generic) else key
    return level_label(key) if isinstance(key, int | float) else str(key)
