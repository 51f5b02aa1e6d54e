"""A report's code, completed so that it runs as shown."""

import ast
import builtins
import importlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from islr_py.assess.resampling.origins import fitting_code
from islr_py.models.fit import Fit
from islr_py.results.document import Description

_EARLIER_DRAWS = "# Repeat here any draws that came first, such as a random split."
_MEANINGS = {
    "data": "the table that was analysed",
    "test": "the table of test rows",
    "fit": "the fitted model",
}


def with_seed(description: Description) -> Description:
    """The seed set in both languages, unless the call gives it."""
    python, r, seed = description.python_call, description.r_call, description.seed
    if seed is None:
        return description
    if r and "set.seed(" not in r:
        r = f"set.seed({seed})\n{r}"
    if python and not _gives_seed(python):
        python = f"set_seed({seed})\n{_EARLIER_DRAWS}\n{python}"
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
    """Each language's code headed by what it imports, and the Python by the names it assumes."""
    lines = description.r_call.splitlines()
    libraries = dict.fromkeys(line for line in lines if line.startswith("library("))
    r = "\n".join([*libraries, *(line for line in lines if line not in libraries)])
    python, public = description.python_call, importlib.import_module("islr_py").__all__
    names = [node for node in _nodes(python) if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    free = sorted({name.id for name in names} - assigned - set(vars(builtins)))
    given = {
        node.arg
        for node in _nodes(python)
        if isinstance(node, ast.keyword) and getattr(node.value, "id", None) == node.arg
    }
    imported = [name for name in free if name in public and name not in given]
    header = [f"from islr_py import {', '.join(imported)}", ""] if imported else []
    header += [
        f"# `{name}` is {_MEANINGS.get(name, 'what you passed')}."
        for name in free
        if name not in imported
    ]
    return replace(description, python_call="\n".join([*header, python]), r_call=r)


def _gives_seed(python: str) -> bool:
    return any(isinstance(node, ast.keyword) and node.arg == "seed" for node in _nodes(python))


def _nodes(python: str) -> Iterator[ast.AST]:
    """Nothing if it is not Python, as when it names a user's ``<lambda>``."""
    try:
        return ast.walk(ast.parse(python))
    except SyntaxError:
        return iter(())
