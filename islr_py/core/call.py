"""The call that made a result: to make it again, and to show it in Python and in R."""

import inspect
import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from islr_py.data.vectors import number_literal
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.r_source import in_r
from islr_py.formula.syntax import quote_name
from islr_py.numerics.random import SharedSeed

_LONGEST_LIST = 12
_EXPRESSIONS = frozenset({"subset", "weights", "offset"})


@dataclass(frozen=True, eq=False)
class Call:
    """A model function, its formula and data, and every other argument by name."""

    function: Callable[..., Any]
    inputs: Inputs
    options: Mapping[str, Any]

    @classmethod
    def of(cls, function: Callable[..., Any], inputs: Inputs, **options: Any) -> "Call":
        """Record a call, with its own copy of the options."""
        return cls(function, inputs, deepcopy(options))

    def again(self, inputs: Inputs | None = None, **changes: Any) -> Any:
        """Call the function again, on other inputs or with other arguments."""
        inputs = inputs or self.inputs
        given = {"formula": inputs.formula, "data": inputs.data, **inputs.keywords()}
        if env := inputs.whole_env():
            given["env"] = env
            if isinstance(changes.get("env"), Mapping):
                changes["env"] = {**env, **changes["env"]}
        with inputs.explaining_lost_names():
            return self.function(**{**given, **self.options, **changes})

    def given(self) -> dict[str, Any]:
        """The arguments, beyond formula and data, that are not at their defaults."""
        parameters = inspect.signature(self.function).parameters
        changed = {
            name: value
            for name, value in self.options.items()
            if not (np.ndim(value) == 0 and value == parameters[name].default)
        }
        return {**changed, **self.inputs.keywords()}

    @property
    def python(self) -> str:
        """As typed in Python, with the table called ``data``."""
        return python_call(self.function.__name__, [self.inputs.formula], self.given(), "data")

    def r(self, function: str | None = None, arguments: Mapping[str, Any] | None = None) -> str:
        """As typed in R. By default the function and its arguments keep their names here."""
        chosen = self.given() if arguments is None else {**arguments, **self.inputs.keywords()}
        written = [f"formula = {in_r(parse_formula(self.inputs.formula))}", "data = data"]
        for name, value in chosen.items():
            if name in _EXPRESSIONS and isinstance(value, str):
                text = quote_name(value) if value in self.inputs.data.columns else value
            elif name in _EXPRESSIONS:
                text = name
            elif name == "contrasts":
                text = r_value({k: _r_contrast(v) for k, v in value.items()}, name)
            else:
                text = r_value(value, name)
            if name not in ("env", "seed", "n_jobs", "progress"):
                written.append(f"{name.rstrip('_').replace('_', '.')} = {text}")
        return f"{function or self.function.__name__}({', '.join(written)})"


class Code(str):
    """Text that a call shows as it is, without quotes."""


def python_call(
    function: str, leading: list[Any], keywords: Mapping[str, Any], table: str | None = None
) -> str:
    """``function(leading, table, name=value)``. A bulky value is shown by its argument's name."""
    written = [python_value(value, "value") for value in leading] + ([table] if table else [])
    written += [
        f"{name}={python_value(value, name)}"
        for name, value in keywords.items()
        if not isinstance(value, SharedSeed)
    ]
    return f"{function}({', '.join(written)})"


def seeded_python(code: str, seed: int | None) -> str:
    """The code, after putting the stream where it was. A call's own ``seed=`` needs nothing."""
    return f"set_seed({seed})\n{_skipping(seed)}{code}" if isinstance(seed, SharedSeed) else code


def seeded_r(code: str, seed: int | None) -> str:
    """The same in R."""
    return code if seed is None else f"set.seed({seed})\n{_skipping(seed)}{code}"


def _skipping(seed: int) -> str:
    """Valid in both languages."""
    skipped = getattr(seed, "skipped", 0)
    return f"earlier_draws = runif({skipped})\n" if skipped else ""


def python_value(value: Any, name: str) -> str:
    """A short value as Python code; otherwise ``name``."""
    value = _plain(value)
    if isinstance(value, str):
        return value if isinstance(value, Code) else json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return f"[{', '.join(python_value(item, name) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{python_value(k, name)}: {python_value(v, str(k))}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    return name if value is NotImplemented else repr(value)


def r_value(value: Any, name: str) -> str:
    """A short value as R code; otherwise ``name``."""
    value = _plain(value)
    if isinstance(value, list):
        return f"c({', '.join(r_value(item, name) for item in value)})"
    if isinstance(value, dict):
        pairs = (f"{quote_name(str(k))} = {r_value(v, str(k))}" for k, v in value.items())
        return f"list({', '.join(pairs)})"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    return number_literal(value) if isinstance(value, float) else python_value(value, name)


def _plain(value: Any) -> Any:
    """A scalar, a short list or a dict; NotImplemented for anything else."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return dict(value) if len(value) <= _LONGEST_LIST else NotImplemented
    is_short = isinstance(value, list | tuple | range | np.ndarray) and len(value) <= _LONGEST_LIST
    return list(value) if is_short else NotImplemented


def _r_contrast(choice: Any) -> Any:
    return f"contr.{choice.removeprefix('contr.')}" if isinstance(choice, str) else choice


def given_settings(call: Call) -> dict[str, Any]:
    """The model's own arguments that are not at their defaults, apart from ``seed``."""
    given = call.given().items()
    return {name: value for name, value in given if name in call.options and name != "seed"}


def r_arguments(arguments: Mapping[str, Any]) -> list[str]:
    """Each as ``name = value``, under R's name: ``lambda_`` loses its end, and _ becomes a dot."""
    dotted = {name.rstrip("_").replace("_", "."): value for name, value in arguments.items()}
    return [f"{name} = {r_value(value, name)}" for name, value in dotted.items()]
