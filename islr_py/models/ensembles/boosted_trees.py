"""Friedman's stochastic gradient boosting, run by LightGBM with its own regularisation off."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.models.ensembles.scales import Positions
from islr_py.models.features import Feature

_BINS = 1023
_OBJECTIVES = {"gaussian": "regression", "bernoulli": "binary", "multinomial": "multiclass"}
_AS_IN_R = {
    "bagging_freq": 1,
    "min_data_in_bin": 1,
    "min_sum_hessian_in_leaf": 1e-12,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "use_missing": False,
    # Any subset of a factor's levels may go left. Smoothing just above 0 passes over absent ones.
    "cat_l2": 0.0,
    "cat_smooth": 1e-9,
    "max_cat_to_onehot": 2,
    "max_cat_threshold": 100_000,
    "min_data_per_group": 1,
}
_REPEATABLE_AND_SILENT = {"deterministic": True, "force_col_wise": True, "verbosity": -1}


@dataclass(frozen=True)
class Settings:
    """The arguments of ``gbm``, checked. ``n_scores`` is 1 except for a multinomial."""

    distribution: str
    n_scores: int
    n_trees: int
    interaction_depth: int
    n_minobsinnode: int
    shrinkage: float
    bag_fraction: float
    threads: int


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to boost on. ``y`` is a standardised response, or class codes."""

    x: Positions
    y: Floats
    weights: Floats
    offset: Floats

    def take(self, rows: Ints) -> "Rows":
        """Some of the rows."""
        return Rows(self.x[rows], self.y[rows], self.weights[rows], self.offset[rows])


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A constant plus trees, and the mean deviance after each round.

    ``kept`` counts the rounds so far that LightGBM kept: it drops one that finds no split.
    ``deviances`` has a column for the training rows, and one for any held out.
    """

    settings: Settings
    booster: Any
    start: float
    kept: Ints
    deviances: Floats

    def scores(self, x: Positions, n_trees: int) -> Floats:
        """The sum of the first trees, without any offset: a column for each score."""
        scores = np.full((len(x), self.settings.n_scores), self.start)
        if len(x) and (rounds := int(self.kept[n_trees - 1])):
            options = {"raw_score": True, "num_threads": self.settings.threads}
            scores += self.booster.predict(x, num_iteration=rounds, **options).reshape(scores.shape)
        return scores

    def gains(self, n_trees: int) -> Floats:
        """For each column, the improvement from its splits in the first trees."""
        rounds = int(self.kept[n_trees - 1])
        return np.asarray(self.booster.feature_importance("gain", rounds) * (rounds > 0))


def boost(
    rows: Rows,
    features: Sequence[Feature],
    settings: Settings,
    seed: int,
    on_round: Callable[[], object],
    held_out: Rows | None = None,
) -> BoostedTrees:
    """Add ``n_trees`` trees to the best constant."""
    lightgbm = _lightgbm()
    parameters = _parameters(settings, features, seed)
    start = _best_constant(rows, settings.distribution)

    def dataset(part: Rows, reference: Any = None) -> Any:
        return lightgbm.Dataset(
            part.x,
            part.y,
            reference,
            weight=None if np.ptp(part.weights) == 0 else part.weights / part.weights.mean(),
            init_score=np.tile(start + part.offset, settings.n_scores),
            categorical_feature=[j for j, feature in enumerate(features) if feature.is_nominal],
            params=parameters,
        )

    training = dataset(rows)
    booster = lightgbm.Booster(parameters, training)
    if held_out is not None:
        booster.add_valid(dataset(held_out, training), "held out")
    kept, losses = [], []
    for _ in range(settings.n_trees):
        booster.update()
        kept.append(booster.current_iteration())
        losses.append([result[2] for result in booster.eval_train() + booster.eval_valid()])
        on_round()
    # Reloading frees the training rows, and rounds the gains now as pickling would later.
    booster.model_from_string(booster.model_to_string()).free_dataset()
    # R reports twice the mean log loss for two classes, but the mean log loss for more.
    deviances = np.array(losses) * (2 if settings.distribution == "bernoulli" else 1)
    return BoostedTrees(settings, booster, start, np.array(kept), deviances)


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise ImportError(
            "gbm() uses LightGBM, which could not load its OpenMP runtime. Install it with "
            "`brew install libomp` on macOS, `apt install libgomp1` on Debian or Ubuntu, "
            "`dnf install libgomp` on Fedora, or the Visual C++ Redistributable on Windows."
        ) from error
    return lightgbm


def _parameters(settings: Settings, features: Sequence[Feature], seed: int) -> dict[str, Any]:
    k = settings.n_scores
    return {
        **_AS_IN_R,
        **_REPEATABLE_AND_SILENT,
        "objective": _OBJECTIVES[settings.distribution],
        "num_class": k,
        "num_leaves": settings.interaction_depth + 1,
        "min_data_in_leaf": settings.n_minobsinnode,
        # LightGBM shortens a multinomial's steps by (k - 1) / k, and R does not.
        "learning_rate": settings.shrinkage * (k / (k - 1) if k > 1 else 1),
        "bagging_fraction": settings.bag_fraction,
        "max_bin": max(_BINS, *(len(feature.levels or ()) + 1 for feature in features)),
        "seed": seed,
        "num_threads": settings.threads,
    }


def _best_constant(rows: Rows, distribution: str) -> float:
    """The score that fits best on top of the offset. A multinomial starts from equal chances."""
    if distribution == "multinomial":
        return 0.0
    if distribution == "gaussian":
        return float(np.average(rows.y - rows.offset, weights=rows.weights))
    from scipy.optimize import brentq
    from scipy.special import expit, logit

    share = np.average(rows.y, weights=rows.weights)

    def excess(constant: float) -> float:
        return float(np.average(expit(constant + rows.offset), weights=rows.weights) - share)

    odds = logit(share)
    return float(brentq(excess, odds - rows.offset.max() - 1, odds - rows.offset.min() + 1))
