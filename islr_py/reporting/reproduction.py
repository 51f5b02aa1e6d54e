"""A report's code, completed so that it runs as shown."""

import importlib
import re
from collections.abc import Sequence
from dataclasses import replace

from islr_py.assess.resampling.origins import fitting_code
from islr_py.models.fit import Fit
from islr_py.results.document import Description

_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_FREE_NAME = re.compile(r"(?<![\w.])[a-z_]\w*\b(?!=| =)")
_TABLES = {"data": "the table that was analysed", "test": "the table of test rows"}
_SEED_ARGUMENT = re.compile(r"\bseed=")


def with_seed(description: Description) -> Description:
    """The seed set in both languages, unless the call gives it."""
    python, r, seed = description.python_call, description.r_call, description.seed
    if seed is None:
        return description
    if r and "set.seed(" not in r:
        lines = r.splitlines()
        n_libraries = sum(line.startswith("library(") for line in lines)
        r = "\n".join([*lines[:n_libraries], f"set.seed({seed})", *lines[n_libraries:]])
    if python and not _gives_seed(python):
        python = f"set_seed({seed})\n{python}"
    return replace(description, python_call=python, r_call=r)


def with_seed_of_each(description: Description, fits: Sequence[Fit]) -> Description:
    """A comparison's Python, with the seed set before each fit that drew from the stream."""
    seeded = {
        fitting_code(fit): fit.seed
        for fit in fits
        if fit.seed is not None and not _gives_seed(fitting_code(fit))
    }
    python = description.python_call
    for code, seed in seeded.items():
        python = python.replace(f"{code}\n", f"set_seed({seed})\n{code}\n")
    return replace(description, python_call=python)


def with_imports(description: Description) -> Description:
    """The Python headed by an import of the package's names that it uses, and what it assumes."""
    python, public = description.python_call, importlib.import_module("islr_py").__all__
    used = set(_FREE_NAME.findall(_STRING.sub("", python)))
    if not (names := sorted(used.intersection(public))):
        return description
    tables = [f"`{name}` is {meaning}" for name, meaning in _TABLES.items() if name in used]
    comment = f"# {', and '.join(tables)}.\n" if tables else ""
    header = f"from islr_py import {', '.join(names)}\n\n{comment}"
    return replace(description, python_call=header + python)


def _gives_seed(python: str) -> bool:
    return bool(_SEED_ARGUMENT.search(_STRING.sub("", python)))
