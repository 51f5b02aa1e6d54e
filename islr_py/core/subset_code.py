"""Code that defines ``subset``, and in R the ``env=`` entries, for a call that only names them."""

import textwrap

import numpy as np

from islr_py.formula.evaluate import Evaluator
from islr_py.formula.inputs import Inputs
from islr_py.formula.rows import subset_rows
from islr_py.formula.syntax import quote_name
from islr_py.results.code import Code, RScript, Statement, abridged, r_value

_MOST_LISTED = 5_000
_WIDTH = 88


def subset_in_python(inputs: Inputs) -> Statement | None:
    """A line to go before the call; nothing if the call shows the subset, or it is too long."""
    is_only_named = isinstance(abridged(inputs.subset, "subset"), Code)
    return _subset(inputs, in_r=False) if is_only_named else None


def names_in_r(inputs: Inputs) -> RScript:
    """The lines to go before R's call, which has no ``env=`` and counts rows from 1."""
    return RScript(env_in_r(inputs), _subset(inputs, in_r=True))


def env_in_r(inputs: Inputs) -> RScript:
    """An assignment for each ``env=`` entry that is short enough to show."""
    short = {k: v for k, v in inputs.env.items() if not isinstance(abridged(v, k), Code)}
    return RScript(*(Statement(r_value(v, k), quote_name(k)) for k, v in short.items()))


def _subset(inputs: Inputs, *, in_r: bool) -> Statement | None:
    """The rows by the shortest of a range, a list, and a list of the others."""
    if isinstance(inputs.subset, str | None):
        return None
    n = len(inputs.data)
    rows = np.asarray(subset_rows(inputs, Evaluator(n, {}, inputs.data))[0])
    steps = np.unique(np.diff(rows))
    if len(steps) == 1 and steps[0] > 0:
        first, end, step = rows[0], rows[-1] + 1, steps[0]
        code = f"seq({first + 1}, {end}, by = {step})" if in_r else f"range({first}, {end}, {step})"
    else:
        by_others = 2 * len(rows) > n and (steps > 0).all()
        listed = np.setdiff1d(np.arange(n), rows) if by_others else rows
        if len(listed) > _MOST_LISTED:
            hint = "# subset holds the positions of the rows used, counted from 1."
            return Statement(hint) if in_r else None
        code = f"c({', '.join(map(str, listed + 1))})" if in_r else str(listed.tolist())
        if by_others:
            code = f"setdiff(1:{n}, {code})" if in_r else f"sorted(set(range({n})) - set({code}))"
    before = " " * len("subset <- " if in_r else "subset = ")
    wrapped = textwrap.fill(code, _WIDTH, initial_indent=before, subsequent_indent="    ")
    return Statement(wrapped.lstrip(), "subset")
