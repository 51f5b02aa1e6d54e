"""Bagging and random forests."""

import math
from collections.abc import Sequence

import numpy as np

from islr_py.arguments import checked_jobs, flag, known_keywords, whole_number
from islr_py.core.call import Call
from islr_py.core.copies import case_numbers
from islr_py.core.response_checks import refuse_unused
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError, count
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.models.random_forest.bagged_tree import Bagger
from islr_py.models.random_forest.fit import RandomForestFit
from islr_py.models.random_forest.out_of_bag import Forest, grow_forest
from islr_py.models.shared.ensemble import MOST_TREES
from islr_py.models.shared.single_precision import Ruler, centre_and_spread
from islr_py.models.shared.split_variables import Feature, feature_matrix, features_of, target_of
from islr_py.numerics.random import recorded_seed, stream

_MOST_LEVELS_IN_R = 53
_FEW_ROWS_A_LEVEL = 3
_REGRESSION_NODESIZE = 5


@known_keywords
def random_forest(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    ntree: int = 500,
    mtry: int | None = None,
    nodesize: int | None = None,
    maxnodes: int | None = None,
    importance: bool = False,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> RandomForestFit:
    """Average deep trees, each grown on a bootstrap sample and trying a few variables at a split.

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``. A factor, text or logical response is classified, by the trees' votes.
    weights : str, array or Series, optional
        Proportional to each row's chance of being drawn for a tree.
    ntree : int
        The number of trees.
    mtry : int, optional
        How many of the p variables each split may choose from: by default p/3, or √p for classes.
    nodesize : int, optional
        A node with this many rows or fewer is not split: by default 5, or 1 for classes.
    maxnodes : int, optional
        The most leaves that a tree may have.
    importance : bool
        Whether to compute permutation importance now, rather than on its first use.
    seed : int, optional
        By default, draws come from the ``set_seed`` stream.
    n_jobs : int, optional
        The number of threads, or -1 for one on each core. By default it grows with the data.
        It does not change the result.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = random_forest("medv ~ .", load_data("Boston"), ntree=50, seed=1)
    >>> fit.mtry, 8 < fit.oob_error < 13
    (4, True)
    """
    inputs = Inputs.of(formula, data, subset, weights, env)
    settings = {"ntree": ntree, "mtry": mtry, "nodesize": nodesize, "maxnodes": maxnodes}
    running = {"importance": importance, "seed": seed, "n_jobs": n_jobs}
    return _fit_forest(Call.of(random_forest, inputs, **settings, **running), inputs)


@known_keywords
def bagging(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    ntree: int = 500,
    nodesize: int | None = None,
    maxnodes: int | None = None,
    importance: bool = False,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> RandomForestFit:
    """Average deep trees, each grown on a bootstrap sample.

    This is ``random_forest`` with every variable tried at every split, and takes its arguments.

    Examples
    --------
    >>> from islr_py import load_data
    >>> bagging("medv ~ .", load_data("Boston"), ntree=25, seed=1).mtry
    12
    """
    inputs = Inputs.of(formula, data, subset, weights, env)
    settings = {"ntree": ntree, "nodesize": nodesize, "maxnodes": maxnodes}
    running = {"importance": importance, "seed": seed, "n_jobs": n_jobs}
    return _fit_forest(Call.of(bagging, inputs, **settings, **running), inputs)


def _fit_forest(call: Call, inputs: Inputs) -> RandomForestFit:
    model, options = call.function.__name__, call.options
    ntree = whole_number("ntree", options["ntree"], 1, MOST_TREES)
    n_jobs, seed = checked_jobs(options["n_jobs"]), options["seed"]
    permutes_now = flag("importance", options["importance"])
    frame = training_frame(inputs)
    refuse_unused(frame, model)
    features, target = features_of(frame, model), target_of(frame, model)
    matrix, n_classes = feature_matrix(frame), target.n_classes
    ruler = Ruler.of(matrix, features)
    response = frame.design.response
    centre, spread = (0.0, 1.0) if n_classes else centre_and_spread(target.values, response)
    nodesize, maxnodes = options["nodesize"], options["maxnodes"]
    if nodesize is None:
        nodesize = 1 if n_classes else _REGRESSION_NODESIZE
    bagger = Bagger(
        x=ruler.positions(matrix),
        y=target.codes if n_classes else (target.values - centre) / spread,
        n_classes=n_classes,
        weights=frame.weights,
        cases=case_numbers(frame),
        features=features,
        n_tied=ruler.count_tied(len(frame)) + sum(feature.is_nominal for feature in features),
        mtry=_mtry(options.get("mtry", len(features)), len(features), bool(n_classes)),
        nodesize=whole_number("nodesize", nodesize),
        maxnodes=None if maxnodes is None else whole_number("maxnodes", maxnodes, 2),
    )
    forest = grow_forest(bagger, stream(seed).seeds(ntree), n_jobs)
    cautions = [*_forest_notes(forest), *_level_notes(features, len(frame))]
    fit = RandomForestFit(
        call=call,
        training=Training(inputs, frame),
        response=target.response,
        seed=recorded_seed(seed),
        notes=(*frame.notes, *target.notes, *cautions),
        _features=features,
        _ruler=ruler,
        _forest=forest,
        _centre=centre,
        _spread=spread,
    )
    if permutes_now:
        fit.importance()
    return fit


def _mtry(asked: int | None, n_features: int, classifies: bool) -> int:
    if asked is None:
        return math.isqrt(n_features) if classifies else max(n_features // 3, 1)
    mtry = whole_number("mtry", asked)
    if mtry > n_features:
        raise DataError(
            f"mtry={mtry:,} is more than the formula's {count(n_features, 'variable')}. "
            "A factor counts once, however many levels it has."
        )
    return mtry


def _level_notes(features: Sequence[Feature], n_rows: int) -> list[str]:
    return [
        f"{feature.label} has {n:,} levels in {count(n_rows, 'row')}, so the trees can memorise "
        "rows by it and neglect the other predictors. R refuses more than "
        f"{_MOST_LEVELS_IN_R} levels. Compare the out-of-bag error without it."
        for feature in features
        if feature.is_nominal
        and (n := len(feature.levels or ())) > max(_MOST_LEVELS_IN_R, n_rows / _FEW_ROWS_A_LEVEL)
    ]


def _forest_notes(forest: Forest) -> list[str]:
    notes = []
    if unseen := int(np.isnan(forest.out_of_bag[:, 0]).sum()):
        notes.append(
            f"{count(unseen, 'row was', 'rows were')} drawn for every tree, so the out-of-bag "
            "prediction there is NaN. Raise ntree=."
        )
    if all(tree.n_leaves == 1 for tree in forest.trees):
        notes.append(
            "No tree has a split, so every prediction is the same. Lower nodesize=, or use more "
            "rows or predictors that vary."
        )
    return notes
