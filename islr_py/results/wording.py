"""The sentences of findings, verdicts and lessons, by name, from ``templates/wording``.

A sentence is a Jinja template. Its own backticks mark the code face. The values put into it are
never read as markup, so users' names stay text.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from islr_py.errors import DataError, count, did_you_mean, listing
from islr_py.results.document import Name, Prose, RowLabels, joined
from islr_py.results.readable import p_phrase, percent, readable

_FOLDER = files("islr_py.templates") / "wording"
_LINE_BREAK = re.compile(r"\s*\n\s*")
_reworded: dict[str, str] = {}


def say(name: str, /, **values: Any) -> Prose:
    """The sentence of this name, such as "checks.outliers.name", with the values in it."""
    pieces: list[str | Name | Prose] = [""]
    code: str | None = None
    text = _reworded.get(name, built_in(name))
    for chunk in _template(text).generate(values) if "{" in text else [text]:
        for k, part in enumerate([chunk] if isinstance(chunk, Prose) else chunk.split("`")):
            if k:
                pieces += [Name(code)] if code else []
                code = "" if code is None else None
            if code is None:
                pieces.append(part)
            elif isinstance(part, Prose) and any(isinstance(p, RowLabels) for p in part.pieces):
                # As plain code, the labels could not be left out of a report.
                pieces += [Name(code), part] if code else [part]
                code = ""
            else:
                code += str(part)
    return Prose(*pieces)


def set_wording(wording: str | PathLike[str] | Mapping[str, Any] | None) -> None:
    """Reword sentences in the checks, explanations and reports that are made from now on.

    Parameters
    ----------
    wording : path, dict or None
        A TOML file or a dict that gives new sentences by name. None restores the built-in ones.

    Notes
    -----
    Backticks mark the code face. The filters ``readable``, ``percent``, ``p_phrase`` and ``commas``
    write numbers, ``count("row")`` gives "3 rows", and ``joined`` and ``names`` write lists.
    Headline figures, notes, errors, most captions and R's printed output cannot be reworded.

    Examples
    --------
    >>> from islr_py import check, lm, load_data
    >>> set_wording({"checks.nonlinearity.name": "Curvature"})
    >>> check(lm("mpg ~ horsepower", load_data("Auto"))).verdicts()[0].name
    'Curvature'
    >>> set_wording(None)
    """
    if isinstance(wording, str | PathLike):
        try:
            wording = tomllib.loads(Path(wording).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot read the wording in {str(wording)!r}: {error}.") from error
    if not isinstance(wording, Mapping | None):
        raise DataError("set_wording() takes the path of a TOML file, a dict or None.")
    sentences = dict(_flattened(wording or {}))
    for name, text in sentences.items():
        _check_rewording(name, text)
    _reworded.clear()
    _reworded.update(sentences)


def built_in(name: str) -> str:
    """The template that comes with the package. A name begins with that of its file."""
    return _sentences_in(name.partition(".")[0])[name]


def all_names() -> list[str]:
    """The name of every built-in sentence."""
    topics = sorted(file.name.removesuffix(".toml") for file in _FOLDER.iterdir())
    return [name for topic in topics for name in _sentences_in(topic)]


def slots_of(text: str) -> set[str]:
    """The values that a template uses."""
    from jinja2 import meta

    return meta.find_undeclared_variables(_environment().parse(text))


def _check_rewording(name: str, text: str) -> None:
    from jinja2 import TemplateSyntaxError

    if name not in (known := all_names()):
        raise DataError(f"There is no sentence called {name!r}.{did_you_mean(name, known)}")
    try:
        _template(text)
    except TemplateSyntaxError as error:
        raise DataError(f"The wording of {name} has an error: {error.message}") from error
    if text.count("`") % 2:
        raise DataError(f"The wording of {name} has a backtick that is not closed.")
    if unknown := slots_of(text) - (offered := slots_of(built_in(name))):
        raise DataError(
            f"The wording of {name} uses {listing(sorted(unknown))}, but the sentence has "
            f"{listing(sorted(offered), 20) or 'no values'}."
        )


@cache
def _sentences_in(topic: str) -> dict[str, str]:
    return dict(_flattened({topic: tomllib.loads((_FOLDER / f"{topic}.toml").read_text("utf-8"))}))


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield f"{prefix}{key}", _LINE_BREAK.sub(" ", value.strip("\n"))
        else:
            raise DataError(f"The wording of {prefix}{key} must be text, not {value!r}.")


@cache
def _template(text: str) -> Any:
    return _environment().from_string(text)


@cache
def _environment() -> Any:
    """A native environment yields each value as it is, apart from the template's own text."""
    from jinja2 import StrictUndefined, pass_context
    from jinja2.nativetypes import NativeEnvironment

    # Asking for the context keeps Jinja from folding constants into the text around them.
    @pass_context
    def as_prose(context: object, value: object) -> Prose:
        return Prose(value if isinstance(value, Prose | Name) else str(value))

    environment = NativeEnvironment(undefined=StrictUndefined, finalize=as_prose)
    environment.filters.update(
        readable=readable,
        percent=percent,
        p_phrase=p_phrase,
        count=count,
        commas="{:,}".format,
        joined=joined,
        names=lambda names: joined([Name(str(name)) for name in names]),
    )
    return environment
