"""The call of R's ``regsubsets``."""

from dataclasses import replace
from typing import Any

from islr_py.models.regsubsets.fit import SubsetFit
from islr_py.results.code import Code, RCall, RScript

# Above this many columns, leaps must be told that the search is meant.
_REALLY_BIG = 50


def r_code(fit: SubsetFit) -> RCall | RScript:
    """R code that makes the same search."""
    search, names = fit.search, fit.design.columns
    first = int(search.intercept)
    if len(names) - first == 1:
        return RScript("# leaps needs two columns to choose from.", fit.call.r("lm", {}))
    outside = sorted(set(range(first, len(names))) - {*search.forced, *search.free})
    arguments: dict[str, Any] = {"nvmax": int(fit.sizes[-1]), "method": search.method}
    optional = {
        "nbest": search.nbest > 1 and search.nbest,
        "force_in": [names[j] for j in search.forced],
        "force_out": [names[j] for j in outside],
        "really_big": len(names) > _REALLY_BIG,
        "intercept": not search.intercept and Code("FALSE"),
    }
    arguments |= {name: value for name, value in optional.items() if value}
    call = fit.call.r("regsubsets", arguments, "leaps")
    call = replace(call.without("formula"), leading=[call.keywords["formula"]])
    # leaps does not look for weights among the data's columns.
    return RCall("with", [Code("data"), call]) if isinstance(fit.inputs.weights, str) else call
