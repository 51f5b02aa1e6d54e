"""Arguments written out for an R function that does not take a formula and data."""

from collections.abc import Mapping
from typing import Any

from islr_py.core.call import Call, r_value


def given_settings(call: Call) -> dict[str, Any]:
    """The model's own arguments that are not at their defaults, apart from ``seed``."""
    given = call.given().items()
    return {name: value for name, value in given if name in call.options and name != "seed"}


def r_arguments(arguments: Mapping[str, Any]) -> list[str]:
    """Each as ``name = value``, under R's name: ``lambda_`` loses its end, and _ becomes a dot."""
    dotted = {name.rstrip("_").replace("_", "."): value for name, value in arguments.items()}
    return [f"{name} = {r_value(value, name)}" for name, value in dotted.items()]
