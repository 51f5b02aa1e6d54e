"""The call that made a fit: to make it again, and to show it in Python and in R."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.r_source import in_r, needs_splines
from islr_py.formula.syntax import quote_name
from islr_py.results.code import Code, PythonCall, RCall, abridged, function_name

_PER_ROW = ("subset", "weights", "offset")
_NOT_IN_R = ("env", "seed", "n_jobs", "progress")


@dataclass(frozen=True, eq=False)
class Call:
    """A model function, its formula and its own arguments. The rows are no part of it.

    ``shared`` has the arguments that every model takes, such as ``weights``, as code shows them,
    and ``r_per_row`` has R's code for those with a value in each row.
    """

    function: Callable[..., Any]
    formula: str
    options: Mapping[str, Any]
    shared: Mapping[str, Any]
    r_per_row: Mapping[str, Code]

    @classmethod
    def of(cls, function: Callable[..., Any], inputs: Inputs, **options: Any) -> "Call":
        """Record a call, with its own copy of the options."""
        given, in_r = inputs.keywords(), {}
        for name in filter(given.__contains__, _PER_ROW):
            text = given[name] if isinstance(given[name], str) else None
            is_column = text in inputs.data.columns
            in_r[name] = Code(name if text is None else quote_name(text) if is_column else text)
        shared = {name: abridged(value, name) for name, value in given.items()}
        return cls(function, inputs.formula, deepcopy(options), shared, in_r)

    def again(self, inputs: Inputs, **changes: Any) -> Any:
        """Call the function again, on these inputs and with any other arguments."""
        given = {"formula": inputs.formula, "data": inputs.table_for_refit(), **inputs.keywords()}
        if env := inputs.whole_env():
            given["env"] = env
            if isinstance(changes.get("env"), Mapping):
                changes["env"] = {**env, **changes["env"]}
        with inputs.explaining_lost_names("data" in changes):
            return self.function(**{**given, **self.options, **changes})

    def given(self) -> dict[str, Any]:
        """The arguments, beyond formula and data, that are not at their defaults."""
        parameters = inspect.signature(self.function).parameters
        changed = {
            name: value
            for name, value in self.options.items()
            if not (np.ndim(value) == 0 and value == parameters[name].default)
        }
        return {**changed, **self.shared}

    def settings(self) -> dict[str, Any]:
        """The model's own arguments that are not at their defaults, apart from ``seed``."""
        return {k: v for k, v in self.given().items() if k in self.options and k != "seed"}

    @property
    def python(self) -> PythonCall:
        """As typed in Python, with the table called ``data``."""
        return PythonCall(function_name(self.function), [self.formula, Code("data")], self.given())

    def r(
        self,
        function: str | None = None,
        arguments: Mapping[str, Any] | None = None,
        package: str = "",
    ) -> RCall:
        """As typed in R. By default the function and its arguments keep their names here."""
        formula = parse_formula(self.formula)
        chosen = {**(self.given() if arguments is None else arguments), **self.shared}
        if isinstance(contrasts := chosen.get("contrasts"), dict):
            named = {k: v.removeprefix("contr.") for k, v in contrasts.items() if type(v) is str}
            chosen["contrasts"] = contrasts | {k: f"contr.{v}" for k, v in named.items()}
        keywords = {"formula": Code(in_r(formula)), "data": Code("data"), **chosen}
        packages = ["splines", package] if needs_splines(formula) else [package]
        call = RCall(function or self.function.__name__, [], keywords, packages)
        return call.with_arguments(**self.r_per_row).without(*_NOT_IN_R)
