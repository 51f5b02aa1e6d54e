"""How a subset search is stored: every subset found, with its coefficients."""

from functools import partial
from typing import Any

import numpy as np

from islr_py.models.regsubsets.fit import CRITERIA
from islr_py.models.regsubsets.search import METHODS, Found, SubsetSearch
from islr_py.models.shared.saving import FOLDS
from islr_py.saving.facts import (
    Array,
    Converted,
    Facts,
    Flag,
    Flags,
    Maybe,
    Real,
    Record,
    Saving,
    String,
    Whole,
    Wholes,
)


def _is_consistent(fit: Any) -> bool:
    is_validated = (fit.criterion == "cv") == (fit._validated is not None) == bool(fit._n_folds)
    return bool(is_validated and fit.search.intercept == fit.design.terms.intercept)


_COLUMNS = Wholes(None, below="columns")
_SEARCH: Facts = {
    "method": String(METHODS),
    "intercept": Flag(),
    "forced_columns": ("forced", Converted(_COLUMNS, list, np.ndarray.tolist)),
    "free_columns": ("free", Converted(_COLUMNS, list, np.ndarray.tolist)),
    "largest_size": ("nvmax", Whole(1)),
    "n_of_each_size": ("nbest", Whole(1)),
}
_FOUND: Facts = {
    "which": Flags("subsets", "columns"),
    "coefficients": Array("subsets", "columns"),
    "rss": Array("subsets", least=0),
    "null_rss": Real(0),
    "full_rss": Real(0, finite=False),
    "full_rank": ("rank", Whole()),
    "aliased_columns": ("aliased", _COLUMNS),
}
SAVING = Saving(
    {
        "search": Record(partial(SubsetSearch, really_big=True), _SEARCH),
        "subsets": ("found", Record(Found, _FOUND)),
        "criterion": String(CRITERIA),
        "chosen": ("id", Converted(Whole(0, "subsets"), lambda id: id - 1, lambda at: at + 1)),
        "n_folds": ("_n_folds", Maybe(Whole(2))),
        "cross_validated": ("_validated", Maybe(Array(2, "subsets", least=0, finite=False))),
    },
    rules={"agree with its criterion and its formula": _is_consistent},
    row_facts=FOLDS,
    row_options=["foldid"],
)
