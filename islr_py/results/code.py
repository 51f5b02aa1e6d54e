"""The code that repeats an analysis. It stays a structure until ``str`` prints it."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from islr_py.data.vectors import number_literal
from islr_py.formula.syntax import quote_name
from islr_py.numerics.random import SharedSeed

_LONGEST_LIST = 12
_ATTACHED_IN_R = frozenset({"", "base", "stats"})
_MEANINGS = {
    "data": "the table that was analysed",
    "test": "the table of test rows",
    "searched_data": "the table on which the search chose the model",
    "subset": "the positions of the rows used, counted from 0",
    "fit": "the fitted model",
}


class Code(str):
    """Text that a call shows as it is, without quotes."""


class _Imported(Code):
    """The name of one of this package's functions."""


def function_name(function: Callable[..., Any]) -> Code:
    """A function's name, which a script imports if the function is one of this package's."""
    if not hasattr(function, "__name__"):
        return Code("model")  # As for a partial: the reader has to define it.
    is_ours = function.__module__.startswith("islr_py.")
    return (_Imported if is_ours else Code)(function.__name__)


@dataclass(frozen=True)
class _Call:
    """``function(leading, name=value)``, and any ``suffix``, such as a power to raise it to."""

    function: str
    leading: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    suffix: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        given = {k: v for k, v in self.keywords.items() if not isinstance(v, SharedSeed)}
        leading = [abridged(value, "value") for value in self.leading]
        vars(self).update(leading=leading, keywords={k: abridged(v, k) for k, v in given.items()})

    def with_arguments(self, **keywords: Any) -> Self:
        """The call with further arguments, or with other values for some that it has."""
        return replace(self, keywords={**self.keywords, **keywords})

    def without(self, *names: str) -> Self:
        """The call without these arguments."""
        return replace(self, keywords={k: v for k, v in self.keywords.items() if k not in names})


class PythonCall(_Call):
    """A call in Python. The function is this package's, unless it is given as Code."""

    def __str__(self) -> str:
        written = [python_value(value, "value") for value in self.leading]
        written += [f"{name}={python_value(value, name)}" for name, value in self.keywords.items()]
        return f"{self.function}({', '.join(written)}){self.suffix}"


@dataclass(frozen=True)
class RCall(_Call):
    """A call in R, and the packages that it needs. ``lambda_`` loses its end, and _ is a dot."""

    packages: Sequence[str] = ()

    def __str__(self) -> str:
        written = [r_value(value, "value") for value in self.leading]
        for name, value in self.keywords.items():
            written.append(f"{name.rstrip('_').replace('_', '.')} = {r_value(value, name)}")
        return f"{self.function}({', '.join(written)}){self.suffix}"


@dataclass(frozen=True)
class Statement:
    """A call or a line of text, the name for its value, and the seed of the draws from here on.

    ``uses`` lists any names that a line of text takes from the user.
    """

    code: PythonCall | RCall | str
    target: str = ""
    seed: int | None = None
    uses: Sequence[str] = ()


class _Script:
    """Statements in order. A part is a script, a statement, a call, a line of text, or nothing."""

    def __init__(self, *parts: "Self | Statement | PythonCall | RCall | str | None") -> None:
        self.statements: list[Statement] = []
        for part in filter(None, parts):
            if isinstance(part, _Script):
                self.statements += part.statements
            else:
                self.statements.append(part if isinstance(part, Statement) else Statement(part))

    def __bool__(self) -> bool:
        return bool(self.statements)

    def seeded(self, seed: int | None) -> Self:
        """The script, starting from this seed unless its statements have their own."""
        if not self or any(statement.seed is not None for statement in self.statements):
            return self
        return type(self)(replace(self.statements[0], seed=seed), *self.statements[1:])

    def _lines(self, set_seed: str, assign: str) -> Iterator[str]:
        for statement in self.statements:
            if self._sets(statement.seed):
                yield f"{set_seed}({statement.seed})"
                if skipped := getattr(statement.seed, "skipped", 0):
                    yield f"earlier_draws = runif({skipped})"
            target = f"{statement.target} {assign} " if statement.target else ""
            yield f"{target}{statement.code}"

    def _sets(self, seed: int | None) -> bool:
        return seed is not None

    def _parts(self) -> Iterator[Any]:
        return _within([statement.code for statement in self.statements])


class PythonScript(_Script):
    """Python statements."""

    def __str__(self) -> str:
        return "\n".join(self._lines("set_seed", "="))

    def with_header(self) -> str:
        """The code, headed by what it imports and by the names that it assumes."""
        imported: set[str] = set()
        assumed = {name for statement in self.statements for name in statement.uses}
        for part in self._parts():
            if isinstance(part, PythonCall):
                (assumed if type(part.function) is Code else imported).add(part.function)
            elif isinstance(part, Code) and part.isidentifier():
                (imported if isinstance(part, _Imported) else assumed).add(part)
        for seed in (s.seed for s in self.statements if self._sets(s.seed)):
            imported |= {"set_seed", "runif"} if getattr(seed, "skipped", 0) else {"set_seed"}
        header = [f"from islr_py import {', '.join(sorted(imported))}", ""] if imported else []
        for name in sorted(assumed - {statement.target for statement in self.statements}):
            header.append(f"# `{name}` is {_MEANINGS.get(name, 'what you passed')}.")
        return "\n".join([*header, str(self)])

    def _sets(self, seed: int | None) -> bool:
        """Only where the stream was used. A call's own ``seed=`` is among its arguments."""
        return isinstance(seed, SharedSeed)


class RScript(_Script):
    """R statements. The last call among them gives the result."""

    def __str__(self) -> str:
        packages = dict.fromkeys(self.packages)
        libraries = [f"library({name})" for name in packages if name not in _ATTACHED_IN_R]
        return "\n".join([*libraries, *self._lines("set.seed", "<-")])

    @property
    def packages(self) -> list[str]:
        """Those that its calls need, in the order in which they are met."""
        return [name for part in self._parts() if isinstance(part, RCall) for name in part.packages]

    @property
    def call(self) -> RCall:
        """The call that gives the result."""
        return [s.code for s in self.statements if isinstance(s.code, RCall)][-1]

    def followed_by(self, outer: Callable[[RCall], RCall]) -> "RScript":
        """The script, with its result passed to another function. An empty one stays empty."""
        steps = self.statements
        return RScript(
            *(replace(s, code=outer(self.call)) if s.code is self.call else s for s in steps)
        )


def _within(value: Any) -> Iterator[Any]:
    """A value and, at any depth, its arguments or items."""
    yield value
    if isinstance(value, _Call):
        value = [*value.leading, *value.keywords.values()]
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)


def without_none(**arguments: Any) -> dict[str, Any]:
    """The arguments that a call needs to show."""
    return {name: value for name, value in arguments.items() if value is not None}


def abridged(value: Any, name: str) -> Any:
    """A scalar, a call, or a short list or dict of them. Anything else is shown as ``name``."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, float):
        return float(value)  # A ShortFloat would be written with fewer digits.
    if isinstance(value, str | int | _Call | None):
        return value
    if isinstance(value, Mapping) and len(value) <= _LONGEST_LIST:
        return {abridged(key, name): abridged(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray) and len(value) <= _LONGEST_LIST:
        return [abridged(item, name) for item in value]
    return Code(name)


def python_value(value: Any, name: str) -> str:
    """A short value as Python code; otherwise ``name``."""
    value = abridged(value, name)
    if isinstance(value, Code | _Call):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(python_value(item, name) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{python_value(k, name)}: {python_value(v, name)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def r_value(value: Any, name: str) -> str:
    """A short value as R code; otherwise ``name``."""
    value = abridged(value, name)
    if isinstance(value, list):
        function = "rbind" if value and isinstance(value[0], list) else "c"
        return f"{function}({', '.join(r_value(item, name) for item in value)})"
    if isinstance(value, dict):
        pairs = (f"{quote_name(str(k))} = {r_value(v, name)}" for k, v in value.items())
        return f"list({', '.join(pairs)})"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    return number_literal(value) if isinstance(value, float) else python_value(value, name)
