"""A subset search as package leaps prints it, and its call."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.core.summaries import with_missingness
from islr_py.models.regsubsets.fit import SubsetFit, SubsetSummary
from islr_py.results.code import Code, RCall, RScript
from islr_py.results.printing import matrix_text

_MOST_LISTED = 50
# Above this many columns, leaps must be told that the search is meant.
_REALLY_BIG = 50


def fit_text(fit: SubsetFit, most_listed: int | None = _MOST_LISTED) -> str:
    """The call, the candidates unless there are too many to list, and the method."""
    search, names = fit.search, fit.design.predictor_columns
    positions = np.arange(len(names)) + search.intercept
    inside, free = np.isin(positions, search.forced), np.isin(positions, search.free)
    forced = pd.DataFrame({"Forced in": inside, "Forced out": ~inside & ~free}, list(names))
    method = "'sequential replacement'" if search.method == "seqrep" else search.method
    lines = [
        "Subset selection object",
        f"Call: {fit.r_call}",
        f"{len(names)} Variables {' (and intercept)' if search.intercept else ''}",
        *([matrix_text(forced)] if len(names) <= (most_listed or len(names)) else []),
        f"{search.nbest} subsets of each size up to {fit.sizes[-1]}",
        f"Selection Algorithm: {method}",
    ]
    return "\n".join(lines)


def summarise(fit: SubsetFit) -> SubsetSummary:
    """The same with every candidate, then a row of stars for each model."""
    sizes, criteria = fit.sizes, fit.criteria
    which = pd.DataFrame(fit.found.which, criteria.index, fit.design.columns, copy=True)
    ranks = np.arange(len(sizes)) - np.searchsorted(sizes, sizes) + 1
    labels = [f"{size}  ( {rank} )" for size, rank in zip(sizes, ranks, strict=True)]
    stars = np.where(fit.found.which[:, int(fit.search.intercept) :], "*", " ")
    outmat = pd.DataFrame(stars, labels, fit.design.predictor_columns, dtype=object)
    text = with_missingness(f"{fit_text(fit, None)}\n{matrix_text(outmat, quote=True)}", fit)
    figures = (criteria[name] for name in ("rss", "rsq", "adjr2", "cp", "bic"))
    return SubsetSummary(text, fit.notes, which, outmat, *figures)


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
    is_column = type(fit.call.shared.get("weights")) is str
    return RCall("with", [Code("data"), call]) if is_column else call
