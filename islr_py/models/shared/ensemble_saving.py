"""The stored facts that models made of trees share."""

from typing import Any

import numpy as np

from islr_py.models.shared.ensemble import Ensemble
from islr_py.models.shared.split_variables import features_in
from islr_py.numerics.tree_arrays import Trees
from islr_py.saving.facts import Array, Facts, ListOf, Real, Record, String, Whole, Wholes

FEW_ROWS = 2
SMALL_LEAVES = "leaves that can give away a single row's response and the range of its predictors"

ENSEMBLE: Facts = {
    "ordered_factors": ("_ordered_factors", ListOf(String())),
    "response_centre": ("_centre", Real()),
    "response_spread": ("_spread", Real(0)),
}
_TREES: Facts = {
    "n_predictors": ("n_columns", Whole(1)),
    "tree_starts": ("starts", Wholes("trees+1")),
    "values": Array("nodes"),
    "first_children": Wholes("nodes", below="nodes"),
    "columns": Wholes("nodes"),
    "thresholds": Array("nodes", finite=False),
    "scored_factors": ("factors", Wholes("scorings")),
    "score_starts": Wholes("scorings+1"),
    "level_scores": Array(None),
}


def trees(branches: int) -> Record:
    """Trees whose splits have so many branches. It names the sizes "trees" and "nodes"."""
    rule = "give each node one parent, before it in its tree"
    return Record(Trees, _TREES, {rule: lambda found: len(found) and found.are_trees(branches)})


def with_features(fit: Ensemble) -> dict[str, Any]:
    """The columns to split on follow from the Design."""
    return {"_features": features_in(fit.design, fit._ordered_factors)}


def suit_predictors(found: Trees, fit: Ensemble) -> bool:
    """Whether the trees split on the fit's columns, and score every level of a factor."""
    n_levels = np.array([len(feature.levels or ()) for feature in fit._features])
    p, factors = len(n_levels), found.factors
    return bool(
        found.n_columns == p
        and (found.columns < p + len(factors)).all()
        and np.isin(factors, np.flatnonzero(n_levels)).all()
        and np.array_equal(found.score_starts, np.cumsum([0, *n_levels[factors]]))
        and found.score_starts[-1] == len(found.level_scores)
    )
