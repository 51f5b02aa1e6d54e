"""Gradient boosting with the arguments of R's gbm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from islr_py.arguments import checked_jobs, known_keywords, number, one_of, positive, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling.folds import checked_fold_count
from islr_py.core.copies import case_numbers
from islr_py.core.predictions import HeldOut, cross_validated
from islr_py.core.result import Which
from islr_py.core.summaries import one_row, with_missingness
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, PerRow
from islr_py.formula.rows import row_expression
from islr_py.inference.partial_dependence import partial_dependence
from islr_py.interface import Training, refuse_unused
from islr_py.models.gbm.boosting import BoostedTrees, BoostSettings, Rows, boost
from islr_py.models.shared import split_variables
from islr_py.models.shared.ensemble import MOST_TREES, Ensemble, EnsembleSummary
from islr_py.models.shared.split_variables import Feature, Ruler, Target
from islr_py.numerics.random import RandomStream, recorded_seed, stream
from islr_py.numerics.threads import thread_count
from islr_py.progress import progress_bar
from islr_py.results.charts import Chart
from islr_py.results.printing import frame_text
from islr_py.results.tables import Table

# Work is counted in rows times trees. Each tree costs about as much as this many more rows.
_OVERHEAD_ROWS = 2_000
_QUICK_REFIT = 4_000_000
_DISTRIBUTIONS = ("gaussian", "bernoulli", "multinomial")
_MOST_SPLITS = 49


@dataclass(frozen=True, eq=False)
class Validation:
    """The cross-validated deviance after each tree, and the number of trees with the least."""

    n_folds: int
    deviances: Floats
    best: int


class GbmSummary(EnsembleSummary):
    """R's table of relative influence, whose columns are ``var`` and ``rel_inf``."""

    @property
    def var(self) -> list[str]:
        """The variables, from the most influential down."""
        return list(self.importance.index)

    @property
    def rel_inf(self) -> pd.Series:
        """Each variable's percentage of the influence."""
        return self.importance["rel.inf"].copy()


class GbmFit(Ensemble):
    """The result of ``gbm``."""

    _trees: BoostedTrees
    _validation: Validation | None
    # Each row's scores from the other folds' best number of trees.
    _held_out_scores: Floats | None
    _n_predicting: int | None = None

    predict_choices = ("n_trees",)
    simpler_when_larger = ("n_minobsinnode",)

    @property
    def title(self) -> str:
        return f"Boosted trees for {self._task}"

    @property
    def distribution(self) -> str:
        """One of "gaussian", "bernoulli" and "multinomial"."""
        return self._trees.settings.distribution

    @property
    def n_trees(self) -> int:
        """The number of trees grown."""
        return self._trees.settings.n_trees

    @property
    def best_n_trees(self) -> int | None:
        """The number of trees with the least cross-validated error; None without ``cv_folds``."""
        return None if self._validation is None else self._validation.best

    @property
    def train_error(self) -> pd.Series:
        """The mean deviance of the training rows after each tree: for a gaussian, the MSE."""
        return self._curve(self._trees.deviances[:, 0])

    @property
    def cv_error(self) -> pd.Series | None:
        """As ``train_error``, for the held-out folds; None without ``cv_folds``."""
        return None if self._validation is None else self._curve(self._validation.deviances)

    @property
    def is_quick(self) -> bool:
        fits = 1 + (0 if self._validation is None else self._validation.n_folds)
        trees = fits * self.n_trees * self._trees.settings.n_scores
        return super().is_quick and trees * (len(self.frame) + _OVERHEAD_ROWS) <= _QUICK_REFIT

    def summary(self, n_trees: int | None = None) -> GbmSummary:
        """R's table of relative influence, over the first ``n_trees``; by default, all."""
        table = self.importance(n_trees)
        shown = pd.DataFrame({"var": table.index, "rel.inf": table["rel.inf"]})
        return GbmSummary(with_missingness(frame_text(shown), self), self.notes, table)

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
        n_trees: int | Sequence[int] | None = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict from the first ``n_trees``: by default ``best_n_trees``, or else all.

        A classifier gives the class. ``type="prob"`` gives a column for each class, "response"
        the probability of the second of two, and "link" its log odds. Any offset is included.
        Several numbers of trees give a column for each.
        """
        if n_trees is not None and np.ndim(n_trees):
            sizes: list[int] = np.ravel(n_trees).tolist()
            if not sizes:
                raise DataError("n_trees= is empty.")
            each = {
                n: self.predict(newdata, type=type, threshold=threshold, n_trees=n) for n in sizes
            }
            return pd.concat(each, axis=1)
        kinds = ["link", "response"] + ([] if self.classes is None else ["class", "prob"])
        kind = one_of("type", type or ("response" if self.classes is None else "class"), kinds)
        if threshold is not None and kind != "class":
            raise DataError('threshold= is for classifiers, and goes with type="class".')
        frame = self.frame_for(newdata)
        model = self._changed(_n_predicting=self._count(n_trees, self._n_used))
        if kind in ("class", "prob"):
            return model._prediction(frame, kind, threshold)
        if kind == "response" and self.classes is not None:
            values = model.predict_probabilities(frame)
        else:
            values = model._links(frame)
        if self.distribution == "multinomial":
            return frame.table(values, list(self.classes or ()))
        return frame.series(values[:, -1])

    def importance(self, n_trees: int | None = None) -> pd.DataFrame:
        """Relative influence: each variable's percentage of the improvement made by all splits.

        As in R, it covers all the trees unless ``n_trees`` is given.
        """
        gains = self._by_variable(self._trees.gains(self._count(n_trees, self.n_trees)))
        shares = 100 * gains / (gains.sum() or 1.0)
        return Table.of(shares.sort_values(ascending=False, kind="stable").to_frame("rel.inf"))

    def glance(self) -> pd.DataFrame:
        """One row: the settings, and the mean deviance at the number of trees that predicts."""
        settings, validated = self._trees.settings, self.cv_error
        figures = {
            "distribution": self.distribution,
            "n.trees": self._n_used,
            "interaction.depth": settings.interaction_depth,
            "shrinkage": settings.shrinkage,
            "train.error": self.train_error[self._n_used],
            "cv.error": np.nan if validated is None else validated[self._n_used],
            "nobs": self.nobs(),
        }
        return one_row(figures)

    def charts(self, which: Which = None, **options: Any) -> list[Chart]:
        """As in R, ``i=`` or ``i_var=`` names one or two variables for partial dependence."""
        if which is None and set(options) in ({"i"}, {"i_var"}):
            return partial_dependence(self, *options.values()).charts()
        return super().charts(which, **options)

    def held_out(self) -> HeldOut | None:
        if self._validation is None or self._held_out_scores is None:
            return None
        links = self._as_links(self._held_out_scores, self.frame)
        source = cross_validated(f"{self._validation.n_folds}-fold cross-validation")
        return HeldOut(source, self._means(links))

    @property
    def _n_used(self) -> int:
        return self._n_predicting or self.best_n_trees or self.n_trees

    @cached_property
    def _rows_in_r(self) -> str:
        """R's function has no ``subset`` argument, so its table is cut instead."""
        if (subset := self.inputs.subset) is None:
            return "data"
        rows = row_expression(subset, self.inputs) if isinstance(subset, str) else None
        return "data[subset, ]" if rows is None else f"subset(data, {rows.text})"

    def _count(self, n_trees: object, default: int) -> int:
        return default if n_trees is None else whole_number("n_trees", n_trees, 1, self.n_trees)

    def _predicted(self, frame: ModelFrame) -> Floats:
        return self._means(self._links(frame))

    def _links(self, frame: ModelFrame) -> Floats:
        x = split_variables.feature_matrix(frame)
        return self._as_links(self._trees.scores(x, self._n_used), frame)

    def _as_links(self, scores: Floats, frame: ModelFrame) -> Floats:
        links = self._centre + self._spread * scores
        return links if frame.offset is None else links + frame.offset[:, None]

    def _means(self, links: Floats) -> Floats:
        """The predicted numbers, or a column of probabilities for each class."""
        if self.distribution == "gaussian":
            return links[:, 0]
        if self.distribution == "bernoulli":
            return np.asarray(expit(links * [-1, 1]))
        return np.asarray(softmax(links, axis=1))

    def _curve(self, deviances: Floats) -> pd.Series:
        counts = pd.RangeIndex(1, self.n_trees + 1, name="n_trees")
        return pd.Series(deviances * self._spread**2, counts)

    def _leading_measure(self) -> pd.Series:
        return self.importance(self._n_used)["rel.inf"].rename("Relative influence (%)")


@known_keywords
def gbm(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    distribution: str | None = None,
    n_trees: int = 100,
    interaction_depth: int = 1,
    n_minobsinnode: int = 10,
    shrinkage: float = 0.1,
    bag_fraction: float = 0.5,
    cv_folds: int = 0,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> GbmFit:
    """Boost small trees: f(x) = f₀ + λ Σ treeᵦ(x), each tree fitted to what the rest got wrong.

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``. The formula may have an ``offset()``, on the scale of f. A row with a
        missing predictor is kept: each split has a third branch for it.
    weights : str, array or Series, optional
        Each row's weight in the loss.
    distribution : {"gaussian", "bernoulli", "multinomial"}, optional
        By default, bernoulli for 0/1 or two classes, multinomial for more, and otherwise gaussian.
    n_trees : int
        The number of trees.
    interaction_depth : int
        The number of splits in each tree. With 1, the model is additive.
    n_minobsinnode : int
        The fewest rows in a leaf.
    shrinkage : float
        λ, the learning rate.
    bag_fraction : float
        The share of rows drawn, without replacement, for each tree.
    cv_folds : int
        With 2 or more, cross-validation chooses how many of the trees to predict with.
    seed : int, optional
        By default, draws come from the ``set_seed`` stream.
    n_jobs : int, optional
        The number of threads, or -1 for one on each core. It does not change the result.

    Returns
    -------
    GbmFit
        ``.train_error`` and ``.cv_error`` are the mean deviance after each tree. The second is
        slightly optimistic at ``.best_n_trees``, which it chose; ``cv(fit)`` repeats that choice in
        each fold.

    Notes
    -----
    With missing predictors or unequal weights the trees are grown without LightGBM, which is slower
    and ignores ``n_jobs``. If fewer than ``n_minobsinnode`` rows took the branch for missing
    values, it predicts the mean of the other two.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = gbm("medv ~ .", load_data("Boston"), interaction_depth=4, seed=1)
    >>> sorted(fit.importance().index[:2])
    ['lstat', 'rm']
    """
    training = Training.of(formula, data, subset, weights, env, keeps_incomplete=True)
    size = {"n_trees": n_trees, "interaction_depth": interaction_depth}
    pace = {"n_minobsinnode": n_minobsinnode, "shrinkage": shrinkage, "bag_fraction": bag_fraction}
    running = {"cv_folds": cv_folds, "seed": seed, "n_jobs": n_jobs}
    frame, options = training.frame, {"distribution": distribution, **size, **pace, **running}
    features = split_variables.features_of(frame, "gbm")
    matrix = split_variables.feature_matrix(frame)
    distribution, target = _response(frame, distribution)
    settings = _settings(options, distribution, target.n_classes)
    ruler = Ruler.of(matrix, features)
    y, offset = target.values, frame.offset_or_zeros
    centre, spread = 0.0, 1.0
    if target.classes is None:
        centre, spread = split_variables.centre_and_spread(y - offset, frame.design.response)
        y, offset = (y - offset - centre) / spread, np.zeros(len(frame))
    rows = Rows(ruler.positions(matrix), y, frame.weights_or_ones, offset)
    trees, validation, held_out_scores = _boost_and_validate(
        rows, case_numbers(frame), target, features, settings, cv_folds, stream(seed)
    )
    notes = [*target.notes, *_boosting_notes(trees, validation)]
    return GbmFit(
        **training.fields(gbm, options, target.response, notes),
        seed=recorded_seed(seed),
        _features=features,
        _trees=replace(trees, trees=ruler.undone(trees.trees)),
        _validation=validation,
        _held_out_scores=held_out_scores,
        _centre=centre,
        _spread=spread,
    )


def _response(frame: ModelFrame, asked: str | None) -> tuple[str, Target]:
    """The distribution, guessed if need be, and the response as it reads it."""
    if asked is None:
        target = split_variables.target_of(frame, "gbm")
        if target.classes is None and set(np.unique(target.values)) != {0, 1}:
            return "gaussian", target
    elif one_of("distribution", asked, _DISTRIBUTIONS) == "gaussian":
        if isinstance(frame.response, Factor):
            raise DataError(
                f'distribution="gaussian" needs a numeric response, but {frame.design.response} '
                "holds classes. Leave distribution= out."
            )
        return asked, Target.of_numbers(frame, "gbm")
    target = Target.of_classes(frame, "gbm")
    distribution = asked or ("bernoulli" if target.n_classes == 2 else "multinomial")
    if distribution == "multinomial":
        refuse_unused(frame, "A multinomial gbm")
    elif target.n_classes > 2:
        raise DataError(
            f'distribution="bernoulli" needs two classes, but {frame.design.response} has '
            f'{target.n_classes}. Use "multinomial".'
        )
    return distribution, target


def _settings(options: Mapping[str, Any], distribution: str, n_classes: int) -> BoostSettings:
    def share(name: str) -> float:
        return number(name, positive(name, options[name]), most=1)

    return BoostSettings(
        distribution,
        n_classes if distribution == "multinomial" else 1,
        whole_number("n_trees", options["n_trees"], 1, MOST_TREES),
        whole_number("interaction_depth", options["interaction_depth"], 1, _MOST_SPLITS),
        whole_number("n_minobsinnode", options["n_minobsinnode"]),
        share("shrinkage"),
        share("bag_fraction"),
        thread_count(checked_jobs(options["n_jobs"]) or 1),
    )


def _boost_and_validate(
    rows: Rows,
    cases: Ints,
    target: Target,
    features: Sequence[Feature],
    settings: BoostSettings,
    cv_folds: int,
    source: RandomStream,
) -> tuple[BoostedTrees, Validation | None, Floats | None]:
    used = np.flatnonzero(rows.weights)
    originals = used[np.unique(cases[used], return_index=True)[1]]
    is_validated = whole_number("cv_folds", cv_folds, 0) > 0
    k = checked_fold_count("cv_folds", cv_folds, len(originals)) if is_validated else 0
    with progress_bar(settings.n_trees * (k + 1), "Boosting") as bar:

        def fit(training: Ints, held_out: Ints | None = None) -> BoostedTrees:
            _require_enough(training, target, settings, in_fold=held_out is not None)
            others = None if held_out is None else rows.take(held_out)
            seed = source.seeds(1)[0]
            return boost(rows.take(training), features, settings, seed, bar.update, others)

        trees = fit(used)
        if not is_validated:
            return trees, None, None
        # Dealing out the shuffled rows class by class gives every fold its share of each.
        dealt = originals[source.sample(len(originals))]
        if target.classes is not None:
            dealt = dealt[np.argsort(target.codes[dealt], kind="stable")]
        folds = [used[np.isin(cases[used], cases[dealt[fold::k]])] for fold in range(k)]
        fits = [fit(np.setdiff1d(used, fold), fold) for fold in folds]
    sizes = [rows.weights[fold].sum() for fold in folds]
    deviances = np.average([each.deviances[:, 1] for each in fits], axis=0, weights=sizes)
    best, scores = int(deviances.argmin()) + 1, np.full((len(rows.y), settings.n_scores), np.nan)
    for fold, each in zip(folds, fits, strict=True):
        scores[fold] = each.scores(rows.x[fold].astype(np.float64), best)
    return trees, Validation(k, deviances, best), scores


def _require_enough(rows: Ints, target: Target, settings: BoostSettings, *, in_fold: bool) -> None:
    where = " outside one of the cv_folds" if in_fold else ""
    drawn, leaf = len(rows) * settings.bag_fraction, settings.n_minobsinnode
    if drawn <= 2 * leaf + 1:
        raise DataError(
            f"Each tree would draw {drawn:,.0f} of the {count(len(rows), 'row')}{where}, too few "
            f"to split into leaves of {leaf:,}. Lower n_minobsinnode=, or raise bag_fraction=."
        )
    if target.classes is not None and np.ptp(target.codes[rows]) == 0:
        only = target.response.class_labels[target.codes[rows[0]]]
        raise DataError(
            f"Every row that has weight{where} is of the class {only!r}, so there is nothing to "
            "tell apart."
        )


def _boosting_notes(trees: BoostedTrees, validation: Validation | None) -> list[str]:
    n_trees = trees.settings.n_trees
    if not trees.gains(n_trees).any():
        return [
            "No tree has a split, so the predictors play no part. Lower n_minobsinnode=, or use "
            "predictors that vary."
        ]
    if validation is not None and validation.best == n_trees:
        return [
            f"The cross-validated error is lowest at the last of the {count(n_trees, 'tree')}, so "
            "more may predict better. Raise n_trees=."
        ]
    return []
