"""Friedman's stochastic gradient boosting.

LightGBM, with its own regularisation off, grows the trees for complete rows of equal weight.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np
import scipy
from scipy.special import expit, log_softmax, logit

from islr_py.arrays import Floats, Ints
from islr_py.models.gbm.lightgbm_trees import read_trees
from islr_py.models.gbm.three_way_trees import BINS, ThreeWayGrower, as_arrays
from islr_py.models.shared.split_variables import Feature, Positions
from islr_py.numerics.tree_arrays import Trees

_LEAST_CURVATURE = 1e-150
_AS_IN_R = {
    "boost_from_average": False,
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
class BoostSettings:
    """The arguments of ``gbm``, checked. ``n_scores`` is 1 except for a multinomial."""

    distribution: str
    n_scores: int
    n_trees: int
    interaction_depth: int
    n_minobsinnode: int
    shrinkage: float
    bag_fraction: float
    threads: int = 1


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to boost on. ``y`` is class codes, or a standardised response less its offset."""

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

    ``deviances`` has a column for the training rows, and one for any held out.
    """

    settings: BoostSettings
    start: float
    deviances: Floats
    # A tree for each score, round after round.
    trees: Trees
    node_gains: Floats

    def scores(self, x: Floats, n_trees: int) -> Floats:
        """The sum of the first trees, without any offset: a column for each score."""
        return self.start + self._first(n_trees).totals(x, self.settings.n_scores)

    def gains(self, n_trees: int) -> Floats:
        """For each column, the improvement from its splits in the first trees."""
        owners = self._first(n_trees).predictors
        return np.asarray(np.bincount(owners, self.node_gains[: len(owners)], self.trees.n_columns))

    def _first(self, rounds: int) -> Trees:
        return self.trees.part(0, rounds * self.settings.n_scores)


def boost(
    rows: Rows,
    features: Sequence[Feature],
    settings: BoostSettings,
    seed: int,
    on_round: Callable[[], object],
    held_out: Rows | None = None,
) -> BoostedTrees:
    """Add ``n_trees`` trees to the best constant."""
    parts = [rows] if held_out is None else [rows, held_out]
    if any(np.ptp(part.weights) > 0 or np.isnan(part.x).any() for part in parts):
        return _boost_three_way(parts, features, settings, np.random.default_rng(seed), on_round)
    lightgbm = _lightgbm()
    parameters = _parameters(settings, features, seed)
    start = _best_constant(rows, settings.distribution)
    is_gaussian = settings.distribution == "gaussian"

    def dataset(part: Rows, reference: Any = None) -> Any:
        return lightgbm.Dataset(
            part.x,
            part.y - start,
            reference,
            categorical_feature=[j for j, feature in enumerate(features) if feature.is_nominal],
            params=parameters,
        )

    training = dataset(rows)
    booster = lightgbm.Booster(parameters, training)
    if is_gaussian and held_out is not None:
        booster.add_valid(dataset(held_out, training), "held out")
    rounds = (
        _gaussian_rounds(booster)
        if is_gaussian
        else _class_rounds(booster, parts, start, settings, np.random.default_rng(seed))
    )
    kept, deviances = [], []
    for deviance in islice(rounds, settings.n_trees):
        kept.append(booster.current_iteration())
        deviances.append(deviance)
        on_round()
    # LightGBM drops a round that finds no split.
    is_kept = np.repeat(np.diff(kept, prepend=0) > 0, settings.n_scores)
    trees = read_trees(booster.model_to_string(), is_kept, features)
    return BoostedTrees(settings, start, np.array(deviances), *trees)


def _boost_three_way(
    parts: Sequence[Rows],
    features: Sequence[Feature],
    settings: BoostSettings,
    rng: np.random.Generator,
    on_round: Callable[[], object],
) -> BoostedTrees:
    """Fit each tree to y - E(y) by least squares, with a Newton step in each leaf."""
    rows, k, is_gaussian = parts[0], settings.n_scores, settings.distribution == "gaussian"
    n, weights = len(rows.y), rows.weights / rows.weights.mean()
    start = _best_constant(rows, settings.distribution)
    grower = ThreeWayGrower(rows.x, weights, features, settings.n_minobsinnode)
    outcomes = rows.y[:, None] == np.arange(k) if k > 1 else rows.y[:, None]
    scores = [np.tile(start + part.offset[:, None], k) for part in parts]
    judge = _means_and_error if is_gaussian else _chances_and_deviance
    means, _ = judge(scores[0], rows)
    trees, deviances = [], []
    for _ in range(settings.n_trees):
        drawn = rng.choice(n, int(n * settings.bag_fraction), replace=False, shuffle=False)
        residuals = outcomes - means
        curvatures = np.ones((n, k)) if is_gaussian else means * (1 - means)
        for j in range(k):
            members = grower.tree(drawn, residuals[:, j], settings.interaction_depth)
            for node, at in reversed(members.items()):
                if node.branches:
                    n_missing = len(members[node.branches[2]])
                    node.average(has_enough_missing=n_missing >= settings.n_minobsinnode)
                    continue
                w = weights[at]
                node.weight, bend = float(w.sum()), w @ curvatures[at, j]
                if bend > _LEAST_CURVATURE:
                    node.value = float(settings.shrinkage * (w @ residuals[at, j]) / bend)
            trees.append(next(iter(members)))
            for part, part_scores in zip(parts, scores, strict=True):
                part_scores[:, j] += trees[-1].predict(part.x)
        fits = [judge(*pair) for pair in zip(scores, parts, strict=True)]
        means = fits[0][0]
        deviances.append([deviance for _, deviance in fits])
        on_round()
    return BoostedTrees(settings, start, np.array(deviances), *as_arrays(trees, features))


def _means_and_error(scores: Floats, rows: Rows) -> tuple[Floats, float]:
    return scores, float(np.average((rows.y - scores[:, 0]) ** 2, weights=rows.weights))


def _gaussian_rounds(booster: Any) -> Iterator[list[float]]:
    """Add a tree, and yield the mean squared errors."""
    while True:
        booster.update()
        yield [result[2] for result in booster.eval_train() + booster.eval_valid()]


def _class_rounds(
    booster: Any,
    parts: Sequence[Rows],
    start: float,
    settings: BoostSettings,
    rng: np.random.Generator,
) -> Iterator[list[float]]:
    """Add a tree for each score, and yield each part's mean deviance. The first part trains.

    As in Friedman (2001), a tree is fitted to y - p by least squares, and each leaf then takes one
    Newton step. LightGBM's own losses also choose the splits by Newton's method, which isolates
    single rows of a rare class and can diverge.
    """
    rows, k = parts[0], settings.n_scores
    n = len(rows.y)
    outcomes = rows.y[:, None] == (np.arange(k) if k > 1 else 1)
    scores = [np.tile(start + part.offset[:, None], k) for part in parts]
    chances, _ = _chances_and_deviance(scores[0], rows)
    while True:
        drawn = rng.choice(n, int(n * settings.bag_fraction), replace=False, shuffle=False)
        in_bag = np.zeros((n, k))
        in_bag[drawn] = 1
        residuals, curvatures = in_bag * (outcomes - chances), in_bag * chances * (1 - chances)
        round_ = booster.current_iteration()
        derivatives = -residuals.squeeze(), in_bag.squeeze()
        booster.update(fobj=lambda *_, given=derivatives: given)
        if booster.current_iteration() > round_:
            options = {"pred_leaf": True, "num_threads": settings.threads}
            leaves = [booster.predict(p.x, round_, 1, **options).reshape(-1, k) for p in parts]
            for j in range(k):
                steps = _newton_steps(leaves[0][:, j], residuals[:, j], curvatures[:, j])
                steps *= settings.shrinkage
                for leaf, step in enumerate(steps):
                    booster.set_leaf_output(round_ * k + j, leaf, step)
                for part_scores, part_leaves in zip(scores, leaves, strict=True):
                    part_scores[:, j] += steps[part_leaves[:, j]]
        fits = [_chances_and_deviance(*pair) for pair in zip(scores, parts, strict=True)]
        chances = fits[0][0]
        yield [deviance for _, deviance in fits]


def _newton_steps(leaves: Ints, residuals: Floats, curvatures: Floats) -> Floats:
    """Σ w (y - p) / Σ w p (1 - p) in each leaf; zero where every p has reached 0 or 1."""
    slopes, bends = np.bincount(leaves, residuals), np.bincount(leaves, curvatures)
    return np.asarray(slopes / np.where(bends > _LEAST_CURVATURE, bends, np.inf))


def _chances_and_deviance(scores: Floats, rows: Rows) -> tuple[Floats, float]:
    """As in R, the deviance is twice the mean log loss for two classes, but once for more."""
    if scores.shape[1] == 1:
        odds = scores[:, 0]
        losses = 2 * (np.log1p(np.exp(-np.abs(odds))) + np.maximum(odds, 0) - rows.y * odds)
        chances = expit(scores)
    else:
        logs = log_softmax(scores, axis=1)
        chances, losses = np.exp(logs), -logs[np.arange(len(logs)), rows.y.astype(np.intp)]
    return chances, float((rows.weights * losses).sum() / rows.weights.sum())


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


def _parameters(settings: BoostSettings, features: Sequence[Feature], seed: int) -> dict[str, Any]:
    loss: dict[str, Any] = {
        "objective": "regression",
        "min_data_in_leaf": settings.n_minobsinnode,
        "learning_rate": settings.shrinkage,
        "bagging_fraction": settings.bag_fraction,
        "bagging_freq": 1,
    }
    if settings.distribution != "gaussian":
        # A row's second derivative is 1 if it is in the bag, so their sum counts rows.
        loss = {
            "objective": "none",
            "num_class": settings.n_scores,
            "min_data_in_leaf": 1,
            "min_sum_hessian_in_leaf": settings.n_minobsinnode - 0.5,
        }
    return {
        **_AS_IN_R,
        **_REPEATABLE_AND_SILENT,
        **loss,
        "num_leaves": settings.interaction_depth + 1,
        "max_bin": max(BINS, *(len(feature.levels or ()) + 1 for feature in features)),
        "seed": seed,
        "num_threads": settings.threads,
    }


def _best_constant(rows: Rows, distribution: str) -> float:
    """The score that fits best on top of the offset. A multinomial starts from equal chances."""
    if distribution == "multinomial":
        return 0.0
    if distribution == "gaussian":
        return float(np.average(rows.y, weights=rows.weights))
    share = np.average(rows.y, weights=rows.weights)

    def excess(constant: float) -> float:
        return float(np.average(expit(constant + rows.offset), weights=rows.weights) - share)

    low, high = logit(share) - rows.offset.max() - 1, logit(share) - rows.offset.min() + 1
    return float(scipy.optimize.brentq(excess, low, high))
