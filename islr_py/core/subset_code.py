"""Code that defines ``subset``, and in R the ``env=`` entries, for a call that only names them."""

import textwrap

import numpy as np

from islr_py.arrays import Ints
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.inputs import Inputs
from islr_py.formula.rows import subset_rows
from islr_py.formula.syntax import quote_name
from islr_py.results.code import Code, RScript, Statement, abridged, r_value

_MOST_LISTED = 5_000
_WIDTH = 88


def subset_in_python(inputs: Inputs) -> Statement | None:
    """A line to go before the call; nothing if the call shows the subset, or it is too long."""
    rows = _positions(inputs)
    if rows is None or not isinstance(abridged(inputs.subset, "subset"), Code):
        return None
    n = len(inputs.data)
    if (others := _fewer_left_out(rows, n)) is not None:
        code, size = f"sorted(set(range({n})) - set({others.tolist()}))", len(others)
    elif step := _even_step(rows):
        code, size = f"range({rows[0]}, {rows[-1] + 1}, {step})", 0
    else:
        code, size = str(rows.tolist()), len(rows)
    return _assigned(code, "=") if size <= _MOST_LISTED else None


def names_in_r(inputs: Inputs) -> RScript:
    """The lines to go before R's call, which has no ``env=`` and counts rows from 1."""
    return RScript(env_in_r(inputs), _subset_in_r(inputs))


def env_in_r(inputs: Inputs) -> RScript:
    """An assignment for each ``env=`` entry that is short enough to show."""
    short = {k: v for k, v in inputs.env.items() if not isinstance(abridged(v, k), Code)}
    return RScript(*(Statement(r_value(v, k), quote_name(k)) for k, v in short.items()))


def _subset_in_r(inputs: Inputs) -> Statement | None:
    rows = _positions(inputs)
    if rows is None:
        return None
    n = len(inputs.data)
    if (others := _fewer_left_out(rows, n)) is not None:
        code, size = f"setdiff(1:{n}, {_r_vector(others)})", len(others)
    elif step := _even_step(rows):
        code, size = f"seq({rows[0] + 1}, {rows[-1] + 1}, by = {step})", 0
    else:
        code, size = _r_vector(rows), len(rows)
    if size > _MOST_LISTED:
        return Statement("# subset holds the positions of the rows used, counted from 1.")
    return _assigned(code, "<-")


def _positions(inputs: Inputs) -> Ints | None:
    if isinstance(inputs.subset, str | None):
        return None
    return subset_rows(inputs, Evaluator(len(inputs.data), {}, inputs.data))[0]


def _fewer_left_out(rows: Ints, n: int) -> Ints | None:
    """The other rows, if they are fewer and are all that it takes to describe these."""
    is_plain = 2 * len(rows) > n and (np.diff(rows) > 0).all() and not _even_step(rows)
    return np.setdiff1d(np.arange(n), rows) if is_plain else None


def _even_step(rows: Ints) -> int:
    steps = np.unique(np.diff(rows))
    return int(steps[0]) if len(steps) == 1 and steps[0] > 0 else 0


def _r_vector(rows: Ints) -> str:
    return f"c({', '.join(map(str, rows + 1))})"


def _assigned(code: str, operator: str) -> Statement:
    before = " " * len(f"subset {operator} ")
    wrapped = textwrap.fill(code, _WIDTH, initial_indent=before, subsequent_indent="    ")
    return Statement(wrapped.lstrip(), "subset")
