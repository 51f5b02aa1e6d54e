"""Bagging and random forests: their predictions, out-of-bag error and importance."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import checked_jobs, flag, known_keywords, one_of, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.assess.assessed_rows import NOTHING_TO_ASSESS, left_out_notes
from islr_py.core.copies import case_numbers
from islr_py.core.overlap import overlap_notes
from islr_py.core.predictions import OUT_OF_BAG, HeldOut
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, PerRow
from islr_py.interface import Training, refuse_unused
from islr_py.models.random_forest.bagged_trees import Bagger
from islr_py.models.random_forest.out_of_bag import Forest, grow_forest
from islr_py.models.shared import split_variables
from islr_py.models.shared.ensemble import MOST_TREES, Ensemble
from islr_py.models.shared.split_variables import Feature
from islr_py.numerics.forest_growing import ranks_of
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.tables import Table

_R_TYPES = {"response": "class", "vote": "prob"}
# Work is counted in rows times trees. Each call costs about as much as this many more rows.
_OVERHEAD_ROWS = 500
_QUICK_REFIT = 200_000
_QUICK_PERMUTATION = 30_000_000
_MOST_LEVELS_IN_R = 53
_FEW_ROWS_A_LEVEL = 3
_REGRESSION_NODESIZE = 5


class RandomForestFit(Ensemble):
    """The result of ``random_forest`` or ``bagging``."""

    fitted_rows = OUT_OF_BAG

    _forest: Forest
    _out_of_bag: Floats
    _tree_seeds: Ints

    simpler_when_larger = ("nodesize",)

    @property
    def title(self) -> str:
        method = "Bagged trees" if self.mtry == len(self._features) > 1 else "Random forest"
        return f"{method} for {self.type}"

    @property
    def type(self) -> str:
        """Either "regression" or "classification"."""
        return self._task

    @property
    def ntree(self) -> int:
        """The number of trees."""
        return len(self._forest.trees)

    @property
    def mtry(self) -> int:
        """The number of variables tried at each split."""
        return self._forest.mtry

    @property
    def treesize(self) -> pd.Series:
        """Each tree's number of leaves."""
        return pd.Series(self._forest.n_leaves, self._tree_counts)

    @property
    def oob_error(self) -> float:
        """The mean squared error, or error rate, with each row predicted by trees that lack it."""
        return float(self._forest.errors[-1, 0] * self._spread**2)

    @property
    def oob_curve(self) -> pd.DataFrame:
        """The out-of-bag error of the first 1, 2, ... trees: overall, then within each class."""
        errors = self._forest.errors * self._spread**2
        return pd.DataFrame(errors, self._tree_counts, ["OOB", *self.response.class_labels])

    def test_curve(self, newdata: Data) -> pd.DataFrame:
        """As ``oob_curve``, on new rows. It ends at ``test_error(fit, newdata)``."""
        if newdata is None:
            raise DataError("test_curve() needs new rows. Without a test set, use .oob_curve.")
        frame = self.frame_for(newdata, with_response=True)
        if not len(frame):
            raise DataError(NOTHING_TO_ASSESS)
        for note in left_out_notes(frame.n_missing) + overlap_notes(self.training, newdata, frame):
            warn(note)
        errors = self._forest.test_errors(*self._arrays(frame)) * self._spread**2
        return pd.DataFrame(errors, self._tree_counts, ["Test", *self.response.class_labels])

    @property
    def mse(self) -> pd.Series | None:
        """R's name for a regression's ``oob_curve``."""
        return self.oob_curve["OOB"].rename("mse") if self.classes is None else None

    @property
    def err_rate(self) -> pd.DataFrame | None:
        """R's name for a classifier's ``oob_curve``."""
        return None if self.classes is None else self.oob_curve

    @property
    def predicted(self) -> pd.Series | pd.DataFrame:
        """R's name for the out-of-bag predictions."""
        return self.fitted()

    @property
    def is_quick(self) -> bool:
        return super().is_quick and self._work <= _QUICK_REFIT

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
    ) -> pd.Series | pd.DataFrame:
        """The trees' mean, their majority vote, or with ``type="prob"`` their shares of the vote.

        Without new data the predictions are out-of-bag, as in R: each row's comes from the trees
        grown without it, and is NaN if there are none. Pass the data to use every tree.
        """
        if self.classes is not None and type in _R_TYPES:
            type = _R_TYPES[type]
        return super().predict(newdata, type=type, threshold=threshold)

    def importance(self, type: int | None = None, *, scale: bool = True) -> pd.DataFrame:
        """Each variable's permutation importance (``type=1``), impurity importance (2), or both.

        The first is the mean rise in a tree's out-of-bag error when the variable is shuffled,
        divided by its standard error unless ``scale=False``. The second is the fall in RSS or
        Gini index over the variable's splits, averaged over the trees.
        """
        one_of("type", type, [None, 1, 2])
        name = "IncNodePurity" if self.classes is None else "MeanDecreaseGini"
        impurity = self._by_variable(self._forest.purity_gains * self._spread**2).to_frame(name)
        if type == 2:
            return Table.of(impurity)
        mean, error = self._permutation_mean_and_error
        if flag("scale", scale):
            mean = mean / np.where(error > 0, error, 1.0)
        overall = "%IncMSE" if self.classes is None else "MeanDecreaseAccuracy"
        columns = [*self.response.class_labels, overall]
        permutation = pd.DataFrame(np.roll(mean, -1, axis=1), impurity.index, columns)
        parts = [permutation.iloc[:, -1:]] if type == 1 else [permutation, impurity]
        return Table.of(pd.concat(parts, axis=1))

    def glance(self) -> pd.DataFrame:
        """One row: the settings and the out-of-bag error."""
        figures = {"ntree": self.ntree, "mtry": self.mtry, "oob.error": self.oob_error}
        explained = {"r.squared": self._explained} if self.classes is None else {}
        return one_row({**figures, **explained, "nobs": self.nobs()})

    def held_out(self) -> HeldOut:
        return HeldOut(OUT_OF_BAG, self._predicted(self.frame))

    def _predicted(self, frame: ModelFrame) -> Floats:
        if self.is_training(frame):
            means = self._out_of_bag.copy()
        else:
            means = self._forest.predict(split_variables.feature_matrix(frame))
        return means if self.classes else self._centre + self._spread * means[:, 0]

    def _arrays(self, frame: ModelFrame) -> tuple[Floats, Any]:
        """The predictors, and the classes or the standardised response."""
        x, y = split_variables.feature_matrix(frame), self.observed(frame)
        return x, y if self.classes else (y - self._centre) / self._spread

    @property
    def _tree_counts(self) -> pd.Index:
        return pd.RangeIndex(1, self.ntree + 1, name="ntree")

    @cached_property
    def _confusion(self) -> Floats | None:
        """Out-of-bag counts of true classes by predicted ones, as R's randomForest has them."""
        if self.classes is None:
            return None
        predicted = self.predict_codes(self.frame)
        is_scored = (predicted >= 0) & (self.frame.weights_or_ones > 0)
        counts = np.zeros((len(self.classes), len(self.classes)))
        np.add.at(counts, (self.observed(self.frame)[is_scored], predicted[is_scored]), 1)
        return counts

    @cached_property
    def _response_is_factor(self) -> bool:
        return isinstance(self.frame.response, Factor) and not self.frame.response.is_text

    @cached_property
    def _explained(self) -> float:
        if self.classes is not None:
            return np.nan
        variance = self.observed(self.frame)[self.frame.weights_or_ones > 0].var()
        return float(1 - self.oob_error / variance) if variance else np.nan

    @property
    def _work(self) -> int:
        return (self._nobs + _OVERHEAD_ROWS) * self.ntree

    @property
    def _permutes_quickly(self) -> bool:
        is_done = self.call.options["importance"]
        return bool(is_done) or self._work * len(self._features) <= _QUICK_PERMUTATION

    @cached_property
    def _permutation_mean_and_error(self) -> Floats:
        owners, variables = pd.factorize(pd.Series([f.variable for f in self._features]))
        groups = [np.flatnonzero(owners == k) for k in range(len(variables))]
        frame, n_jobs = self.frame, self.call.options["n_jobs"]
        rows = *self._arrays(frame), case_numbers(frame), frame.weights
        rises = self._forest.permutation_losses(rows, self._tree_seeds, groups, n_jobs)
        unit = self._spread**2
        return np.array([unit * rises.mean(axis=0), unit * rises.std(axis=0) / np.sqrt(self.ntree)])

    def _leading_measure(self) -> pd.Series:
        is_numeric = self.classes is None
        if self._permutes_quickly:
            name = f"Rise in {'mean squared error' if is_numeric else 'error rate'} when shuffled"
            return self.importance(1, scale=False).iloc[:, 0].rename(name)
        name = f"Fall in {'RSS' if is_numeric else 'Gini index'} from its splits"
        return self.importance(2).iloc[:, 0].rename(name)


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

    Returns
    -------
    RandomForestFit
        ``.oob_error`` is the unweighted out-of-bag mean squared error or error rate, and
        ``.oob_curve`` has it after each tree. ``.test_curve(test)`` is the same for new rows, and
        ``plot(fit, test=test)`` draws both. Where shuffling would be slow, plots and reports rank
        the variables by impurity.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = random_forest("medv ~ .", load_data("Boston"), ntree=50, seed=1)
    >>> fit.mtry, 8 < fit.oob_error < 13
    (4, True)
    """
    training = Training.of(formula, data, subset, weights, env)
    settings = {"ntree": ntree, "mtry": mtry, "nodesize": nodesize, "maxnodes": maxnodes}
    running = {"importance": importance, "seed": seed, "n_jobs": n_jobs}
    return _fit_forest(random_forest, training, {**settings, **running})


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
    training = Training.of(formula, data, subset, weights, env)
    settings = {"ntree": ntree, "nodesize": nodesize, "maxnodes": maxnodes}
    running = {"importance": importance, "seed": seed, "n_jobs": n_jobs}
    return _fit_forest(bagging, training, {**settings, **running})


def _fit_forest(
    function: Callable[..., Any], training: Training, options: Mapping[str, Any]
) -> RandomForestFit:
    model, frame = function.__name__, training.frame
    ntree = whole_number("ntree", options["ntree"], 1, MOST_TREES)
    n_jobs, seed = checked_jobs(options["n_jobs"]), options["seed"]
    permutes_now = flag("importance", options["importance"])
    refuse_unused(frame, model)
    features = split_variables.features_of(frame, model)
    target = split_variables.target_of(frame, model)
    matrix, n_classes = split_variables.feature_matrix(frame), target.n_classes
    response = frame.design.response
    centre, spread = (
        (0.0, 1.0) if n_classes else split_variables.centre_and_spread(target.values, response)
    )
    nodesize, maxnodes = options["nodesize"], options["maxnodes"]
    if nodesize is None:
        nodesize = 1 if n_classes else _REGRESSION_NODESIZE
    bagger = Bagger(
        x=matrix,
        ranks=ranks_of(matrix),
        y=target.codes if n_classes else (target.values - centre) / spread,
        n_classes=n_classes,
        weights=frame.weights,
        cases=case_numbers(frame),
        features=features,
        mtry=_mtry(options.get("mtry", len(features)), len(features), bool(n_classes)),
        nodesize=whole_number("nodesize", nodesize),
        maxnodes=None if maxnodes is None else whole_number("maxnodes", maxnodes, 2),
    )
    seeds = stream(seed).seeds(ntree)
    forest, out_of_bag = grow_forest(bagger, seeds, n_jobs)
    cautions = [*_forest_notes(forest, out_of_bag), *_level_notes(features, len(frame))]
    fit = RandomForestFit(
        **training.fields(function, options, target.response, [*target.notes, *cautions]),
        seed=recorded_seed(seed),
        _features=features,
        _forest=forest,
        _out_of_bag=out_of_bag,
        _tree_seeds=np.array(seeds),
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


def _forest_notes(forest: Forest, out_of_bag: Floats) -> list[str]:
    notes = []
    if unseen := int(np.isnan(out_of_bag[:, 0]).sum()):
        notes.append(
            f"{count(unseen, 'row was', 'rows were')} drawn for every tree, so the out-of-bag "
            "prediction there is NaN. Raise ntree=."
        )
    if (forest.n_leaves == 1).all():
        notes.append(
            "No tree has a split, so every prediction is the same. Lower nodesize=, or use more "
            "rows or predictors that vary."
        )
    return notes
