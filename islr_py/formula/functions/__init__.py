"""The functions that a formula may call.

Each takes vectors and returns one. A function that learns from the data, or needs its arguments'
names, has a first parameter called ``site``. Parameters have R's names, with ``_`` for a dot.
"""

from collections.abc import Callable

from islr_py.data.vectors import Vector
from islr_py.formula.functions import (
    bases,
    dates,
    factors,
    intervals,
    maths,
    summaries,
    text,
    vectors,
)

Function = Callable[..., Vector]

FUNCTIONS: dict[str, Function] = {
    name: function
    for module in (maths, summaries, vectors, factors, intervals, dates, text, bases)
    for name, function in module.FUNCTIONS.items()
}

# Text passed straight to one of these is meant as labels, however much it looks like numbers.
_CONVERSIONS = ("as.Date", "as.POSIXct", "as.character", "as.factor", "as.numeric")
READ_LABELS = frozenset(
    {
        "C",
        "addNA",
        "complete.cases",
        "factor",
        "is.na",
        "ordered",
        "strata",
        *_CONVERSIONS,
        *text.FUNCTIONS,
    }
)

# These return a matrix, which a long sequence would make enormous.
MAKE_COLUMNS = frozenset({"cbind", *bases.FUNCTIONS})

# The numpy spellings that patsy users type, where they differ from R's by more than "np.".
_FROM_NUMPY = {
    "absolute": "abs",
    "arccos": "acos",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctanh": "atanh",
    "ceil": "ceiling",
    "isnan": "is.na",
    "maximum": "pmax",
    "minimum": "pmin",
    "where": "ifelse",
}


def canonical_name(written: str) -> str:
    """The name under which FUNCTIONS would list a function: ``splines::ns`` is ``ns``."""
    name = written.rpartition("::")[2]
    prefix, _, rest = name.partition(".")
    if prefix not in ("np", "numpy"):
        return name
    return f"np.{rest}" if f"np.{rest}" in FUNCTIONS else _FROM_NUMPY.get(rest, rest)
