"""A function's arguments as command-line options, from its signature and its docstring."""

import argparse
import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import islr_py
from islr_py.core.model_info import MODELS

Function = Callable[..., Any]

# Given by position, set for the whole command, or of no use without Python.
_NOT_OPTIONS = {"formula", "data", "d", "path", "seed", "env", "newdata"}
_R_EXPRESSIONS = {"subset", "weights", "offset", "foldid"}
# Where the docstring speaks of what only Python can pass, or covers the argument in passing.
_HELP = {
    "subset": 'The rows to use, such as "year > 75".',
    "contrasts": "Such as region=sum. The others are treatment, helmert, poly and SAS.",
    "nlambda": "The most penalties on the path.",
    "lambda_min_ratio": "The least penalty on the path, as a share of the greatest.",
    "centers": "The number of clusters.",
    "prior": "Such as 0.9,0.1 or No=0.9,Yes=0.1. The default is each class's share of the rows.",
    "class_weights": "Multipliers of the cost by class, such as Yes=5; or inverse, for 1 / count.",
}
_ENTRY = re.compile(r"^(\w+(?:, \w+)*)(?: : (.*))?$((?:\n    .*)*)", re.MULTILINE)
_REFERENCE = re.compile(r"`(\w+)`")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()]*\))")
# Quoted values and calls are matched only to pass over them.
_KEYWORD = re.compile(r"""(?<!\w)'[^']*'|\w\([^()]*\)|\b(\w+)=("[^"]*"|\[[^\]]*\]|-?\.?\w+)?""")
_READER_CALL = re.compile(r"read_data\(\.\.\., ([^()]*)\)")


def hyphenated(name: str) -> str:
    """The command line's spelling of a name from Python or R: ``n-trees`` for ``n.trees``."""
    return re.sub(r"[_.]", "-", name.removesuffix("_"))


def option_names(function: Function) -> list[str]:
    """The function's arguments that can be given on the command line."""
    model = MODELS.get(function.__name__)
    hidden = _NOT_OPTIONS | ({"weights"} if model and not model.info.takes_weights else set())
    return [name for name in inspect.signature(function).parameters if name not in hidden]


def add_options(
    parser: argparse.ArgumentParser,
    title: str,
    function: Function,
    but: Collection[str] = (),
    helps: Mapping[str, str] | None = None,
) -> None:
    """Add a group with an option for each argument. One that is not given is not passed."""
    group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
    parameters = inspect.signature(function).parameters
    for name in (name for name in option_names(function) if name not in but):
        parameter = parameters[name]
        group.add_argument(
            *([f"-{name}"] if len(name) == 1 else []),
            f"--{hyphenated(name)}",
            dest=name,
            required=parameter.default is parameter.empty,
            help=((helps or {}).get(name) or _help(function, parameter)).replace("%", "%%"),
            **_reading(parameter),
        )


def headline(function: Function) -> str:
    """The first line of the function's docstring."""
    return _without_markup((inspect.getdoc(function) or "").partition("\n")[0])


def with_options(message: str, names: Collection[str]) -> str:
    """The message with its advice on the named keywords put as options.

    >>> with_options('Use read_data(..., header=False) or sep=";".', ["header", "sep"])
    'Use --no-header or --sep ";".'
    """

    def as_option(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in names:
            return match[0]
        if value in (None, "True", "False", "[...]"):
            return f"--{'no-' if value == 'False' else ''}{hyphenated(name)}"
        return f"--{hyphenated(name)} {value}"

    return _KEYWORD.sub(as_option, _READER_CALL.sub(r"\1", message).replace(" in read_data()", ""))


def _reading(parameter: inspect.Parameter) -> dict[str, Any]:
    """How argparse should read the option, by the argument's type."""
    annotation = parameter.annotation
    is_union = get_origin(annotation) in (Union, UnionType)
    types = set(get_args(annotation) if is_union else [annotation]) - {NoneType}
    if parameter.name in _R_EXPRESSIONS:
        return {"metavar": "EXPRESSION"}
    if types == {bool}:
        return {"action": argparse.BooleanOptionalAction}
    if types <= {int, float}:
        return {"type": _number_or_text, "metavar": "NUMBER"}
    if types <= {str, int}:
        return {"metavar": "TEXT"}
    if types <= {str, Sequence[str], Iterable[str]}:
        return NAMES
    return {"type": _values, "metavar": "VALUE"}


def _number_or_text(text: str) -> float | str:
    """The number, if it is one. The function itself refuses a value that it cannot use."""
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _items(text: str) -> list[str]:
    return [item.strip() for item in _COMMA_OUTSIDE_BRACKETS.split(text)]


NAMES: dict[str, Any] = {"type": _items, "action": "extend", "metavar": "A,B"}


def _values(text: str) -> object:
    """One value, a list from ``1,2``, or a dict from ``a=1,b=2``."""
    items = _items(text)
    if all("=" in item for item in items):
        pairs = (item.rpartition("=") for item in items)
        return {name.strip(): _number_or_text(value.strip()) for name, _, value in pairs}
    return list(map(_number_or_text, items)) if len(items) > 1 else _number_or_text(text)


def _docstrings(function: Function) -> list[str]:
    """The function's docstring, then those of the public functions that it refers to."""
    own = inspect.getdoc(function) or ""
    cited = (getattr(islr_py, name, None) for name in _REFERENCE.findall(own))
    return [own, *(inspect.getdoc(other) or "" for other in cited if inspect.isfunction(other))]


def _descriptions(function: Function, name: str) -> Iterator[str]:
    """What the docstrings say of the argument, other than "As for lm"."""
    for docstring in _docstrings(function):
        for names, kind, text in _ENTRY.findall(docstring):
            if name in names.split(", ") and not text.strip().startswith("As "):
                choices = re.match(r"\{(.*)\}", kind)
                yield f"One of {choices[1]}. {text}" if choices else text


def _help(function: Function, parameter: inspect.Parameter) -> str:
    descriptions = (
        text for source in (function, islr_py.lm) for text in _descriptions(source, parameter.name)
    )
    text = _HELP.get(parameter.name) or next(descriptions, "")
    text = re.sub(r" A Series [^.]*\.", "", _without_markup(text))
    if parameter.default is None or parameter.default is parameter.empty:
        return text
    default = parameter.default
    return f"{text} Default: {('off', 'on')[default] if isinstance(default, bool) else default}."


def _without_markup(text: str) -> str:
    return " ".join(re.sub(r":func:|`", "", text).split())
