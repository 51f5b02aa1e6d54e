"""How boosted trees are stored."""

from islr_py.models.gbm.boosting import BoostedTrees, BoostSettings
from islr_py.models.gbm.fit import GbmFit, Validation
from islr_py.models.shared.ensemble_saving import (
    ENSEMBLE,
    FEW_ROWS,
    SMALL_LEAVES,
    suit_predictors,
    trees,
    with_features,
)
from islr_py.saving.facts import Array, Facts, Maybe, Real, Record, Saving, String, Whole

_SETTINGS: Facts = {
    "distribution": String(["gaussian", "bernoulli", "multinomial"]),
    "trees_per_round": ("n_scores", Whole(1)),
    "n_trees": Whole(1),
    "interaction_depth": Whole(1),
    "n_minobsinnode": Whole(1),
    "shrinkage": Real(0),
    "bag_fraction": Real(0),
}
_BOOSTED: Facts = {
    "settings": Record(BoostSettings, _SETTINGS),
    "initial_score": ("start", Real()),
    "training_deviances": ("deviances", Array("rounds", 1, finite=False)),
    "trees": trees(branches=3),
    "gains": ("node_gains", Array("nodes")),
}
_VALIDATION: Facts = {
    "n_folds": Whole(2),
    "deviances": Array("rounds", finite=False),
    "best_n_trees": ("best", Whole(1, below="rounds+1")),
}


def _has_every_round(found: BoostedTrees) -> bool:
    rounds = found.settings.n_trees
    return len(found.deviances) == rounds and len(found.trees) == rounds * found.settings.n_scores


def _suits_response(fit: GbmFit) -> bool:
    k, n_scores = len(fit.classes or ()), fit._trees.settings.n_scores
    wanted = {"gaussian": (0, 1), "bernoulli": (2, 1), "multinomial": (k, k)}
    return (k, n_scores) == wanted[fit.distribution]


SAVING = Saving(
    {
        **ENSEMBLE,
        "boosted": (
            "_trees",
            Record(BoostedTrees, _BOOSTED, {"have every round": _has_every_round}),
        ),
        "cross_validation": ("_validation", Maybe(Record(Validation, _VALIDATION))),
        "data_in_r": ("_rows_in_r", String()),
    },
    with_features,
    {
        "split on its predictors": lambda fit: suit_predictors(fit._trees.trees, fit),
        "have a distribution that suits its response": _suits_response,
    },
    row_facts={"held_out_scores": ("_held_out_scores", Maybe(Array("rows", None, finite=False)))},
    keeps_rows=lambda fit: SMALL_LEAVES * (fit._trees.settings.n_minobsinnode <= FEW_ROWS),
)
