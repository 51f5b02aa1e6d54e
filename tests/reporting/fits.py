"""Real fits for reports, and what a report of one says before it is drawn."""

import dataclasses
import importlib
from unittest import mock

import numpy as np
import pandas as pd

import islr_py as islr
from islr_py.results import document as d

SCRIPT, JINJA, MATHS, HIDDEN, CHINESE = "<script>x</script>", "{{ 7*7 }}", "$a^$", "_id", "价格"
NAMES = [SCRIPT, JINJA, MATHS, HIDDEN, CHINESE]


def awkward_table():
    """Markup in the names of columns, in a factor's levels and in the index."""
    rng = np.random.default_rng(3)
    x, z, level = rng.uniform(1, 5, 90), rng.normal(size=90), np.arange(90) % 3
    columns = {
        CHINESE: x**3 + 4 * z + 9 * level + rng.normal(size=90),
        SCRIPT: x,
        MATHS: z,
        HIDDEN: np.array([SCRIPT, JINJA, MATHS])[level],
    }
    return pd.DataFrame(columns, [f"<b>{row}" for row in range(90)])


def awkward_report():
    return islr.report(islr.lm(f"{CHINESE} ~ .", awkward_table()), title=SCRIPT, teach=True)


def content(result, **options):
    """The Description that ``report`` would set."""
    module = importlib.import_module("islr_py.reporting.report")
    with mock.patch.object(module, "publish", lambda description, *_, **__: description):
        return islr.report(result, **options)


def blocks(description, kind, part=None):
    """The blocks of one kind, from every section or from those of one part."""
    waiting = [s for s in description.sections if part in (None, s.part)]
    found = []
    while waiting:
        block = waiting.pop(0)
        if isinstance(block, d.Section):
            waiting[:0] = block.blocks
        elif isinstance(block, kind):
            found.append(block)
    return found


def texts(part, but=()):
    """All the text in a description, charts and code included, except in some fields or classes."""
    if isinstance(part, str):
        return part
    if isinstance(part, pd.DataFrame):
        return part.to_csv()
    if dataclasses.is_dataclass(part):
        fields = [] if type(part) in but else dataclasses.fields(part)
        part = [getattr(part, field.name) for field in fields if field.name not in but]
    elif isinstance(part, dict):
        part = list(part.items())
    elif not isinstance(part, list | tuple):
        return "" if isinstance(part, np.ndarray) else str(part)
    return "\n".join(texts(each, but) for each in part)


def findings(description):
    return " ".join(map(str, description.findings))
