"""A report's code, completed so that it runs as shown."""

import ast
import builtins
import importlib
from collections.abc import Iterator
from dataclasses import replace

from islr_py.core.call import seeded_python, seeded_r
from islr_py.core.subset_code import subset_in_python, subset_in_r
from islr_py.formula.inputs import Inputs
from islr_py.results.document import Description

_MEANINGS = {
    "data": "the table that was analysed",
    "test": "the table of test rows",
    "searched_data": "the table on which the search chose the model",
    "subset": "the positions of the rows used, counted from 0",
    "fit": "the fitted model",
}


def with_seed(description: Description) -> Description:
    """The seed set in both languages, unless the code sets it already."""
    python, r, seed = description.python_call, description.r_call, description.seed
    if python and "set_seed(" not in python:
        python = seeded_python(python, seed)
    if r and "set.seed(" not in r:
        r = seeded_r(r, seed)
    return replace(description, python_call=python, r_call=r)


def with_subset(description: Description, inputs: Inputs) -> Description:
    """Both languages' code headed by the rows that it calls ``subset``."""
    return replace(
        description,
        python_call=subset_in_python(inputs) + description.python_call,
        r_call=subset_in_r(inputs) + description.r_call,
    )


def with_imports(description: Description) -> Description:
    """Each language's code headed by what it imports, and the Python by the names it assumes."""
    return replace(
        description,
        python_call=_with_header(description.python_call),
        r_call=_libraries_first(description.r_call),
    )


def _libraries_first(r: str) -> str:
    lines = r.splitlines()
    libraries = dict.fromkeys(line for line in lines if line.startswith("library("))
    return "\n".join([*libraries, *(line for line in lines if line not in libraries)])


def _with_header(python: str) -> str:
    public = importlib.import_module("islr_py").__all__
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
    return "\n".join([*header, python])


def _nodes(python: str) -> Iterator[ast.AST]:
    """Nothing if it is not Python, as when it names a user's ``<lambda>``."""
    try:
        return ast.walk(ast.parse(python))
    except SyntaxError:
        return iter(())
