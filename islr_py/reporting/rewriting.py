"""A change made to every part of a description."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from islr_py.results import charts
from islr_py.results import document as doc

_CONTAINERS = (
    *(doc.Description, doc.Section, doc.Bullets, doc.Tabular, doc.Panels),
    *(doc.Verdict, doc.SmallPrint, doc.Lesson, charts.Chart),
)


def rewritten(part: Any, change: Callable[[Any], Any]) -> Any:
    """The part with ``change`` made to all that it holds, and then to itself.

    Whatever is changed to None is left out of its list.
    """
    if isinstance(part, list | tuple):
        return [new for item in part if (new := rewritten(item, change)) is not None]
    if isinstance(part, doc.Prose):
        part = doc.Prose(*map(change, part.pieces))
    elif isinstance(part, _CONTAINERS):
        held = {field.name: getattr(part, field.name) for field in fields(part)}
        part = replace(part, **{name: rewritten(value, change) for name, value in held.items()})
    return change(part)
