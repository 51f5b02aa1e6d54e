"""Functions of text. Each works on the distinct labels, and keeps a missing value missing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.formula.functions.factors import crossed
from islr_py.formula.values import as_text, from_python, logical, scalar, whole


def _changed(change: Callable[[str], str], x: Vector) -> Factor:
    text = as_text(x)
    changed = as_text(from_python(np.array([*map(change, text.labels), None], dtype=object), "it"))
    return changed.take(text.codes)


def _substr(x: Vector, start: Vector, stop: Vector) -> Factor:
    first = whole(start, "start", least=0)
    last = whole(stop, "stop", least=0)
    return _changed(lambda label: label[max(first - 1, 0) : last], x)


def _nchar(x: Vector) -> Numeric:
    text = as_text(x)
    return Numeric(np.array([*map(len, text.labels), np.nan])[text.codes])


def _has_affix(test: Callable[[str, str], bool], x: Vector, affix: Vector) -> Numeric:
    text, wanted = as_text(x), str(scalar(affix, "affix"))
    found = np.array([*(test(label, wanted) for label in text.labels), False])
    return logical(found[text.codes], text.missing())


def _paste(x: Vector, *more: Vector, sep: Vector | None = None) -> Factor:
    parts = [as_text(vector) for vector in (x, *more)]
    joined = crossed(parts, str(scalar(sep, "sep", " ")), first_varies_fastest=False)
    return as_text(joined.without_unused_levels())


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "endsWith": partial(_has_affix, str.endswith),
    "nchar": _nchar,
    "paste": _paste,
    "paste0": lambda x, *more: _paste(x, *more, sep=from_python("", "sep")),
    "startsWith": partial(_has_affix, str.startswith),
    "substr": _substr,
    "tolower": partial(_changed, str.lower),
    "toupper": partial(_changed, str.upper),
}
