"""How a forest is stored: its trees, and what the rows left out of each said about it."""

import numpy as np

from islr_py.models.random_forest.fit import RandomForestFit
from islr_py.models.random_forest.out_of_bag import Forest
from islr_py.models.shared.ensemble_saving import (
    ENSEMBLE,
    SMALL_LEAVES,
    suit_predictors,
    trees,
    with_features,
)
from islr_py.saving.facts import Array, Flag, Maybe, Real, Record, Saving, Whole, Wholes

_FOREST = Record(
    Forest,
    {
        "trees": trees(branches=2),
        "mtry": Whole(1),
        "impurity_importance": ("purity_gains", Array(None)),
        "oob_errors": ("errors", Array("trees", "errors", finite=False)),
    },
)


def _has_its_classes(fit: RandomForestFit) -> bool:
    k, forest = len(fit.classes or ()), fit._forest
    are_votes = not k or np.isin(forest.trees.values, np.arange(k)).all()
    return bool(are_votes and forest.n_classes == k and (fit._confusion is None) == (not k))


def _rates_each_predictor(fit: RandomForestFit) -> bool:
    found = len(fit._forest.purity_gains), fit._permutation_mean_and_error.shape[1]
    return found == (len(fit._features), len(fit.design.terms.terms))


SAVING = Saving(
    {
        **ENSEMBLE,
        "forest": ("_forest", _FOREST),
        "permutation_importance": ("_permutation_mean_and_error", Array(2, None, "errors")),
        "oob_confusion": ("_confusion", Maybe(Array("classes", "classes", least=0))),
        "oob_r_squared": ("_explained", Real(finite=False)),
        "response_is_factor": ("_response_is_factor", Flag()),
    },
    with_features,
    {
        "split on its predictors": lambda fit: suit_predictors(fit._forest.trees, fit),
        "have the classes of its response": _has_its_classes,
        "have an importance for each predictor": _rates_each_predictor,
    },
    row_facts={
        "oob_predictions": ("_out_of_bag", Array("rows", "classes", finite=False)),
        "tree_seeds": ("_tree_seeds", Wholes(None)),
    },
    keeps_rows=SMALL_LEAVES,
)
