"""Gradient boosting with the arguments of R's gbm."""

from collections.abc import Sequence

import numpy as np

from islr_py.arguments import checked_jobs, known_keywords, number, one_of, positive, whole_number
from islr_py.arrays import Ints
from islr_py.assess.resampling.folds import checked_fold_count
from islr_py.core.call import Call
from islr_py.core.copies import case_numbers
from islr_py.core.response_checks import refuse_unused
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.models.gbm.boosting import BoostedTrees, BoostSettings, Rows, boost
from islr_py.models.gbm.fit import GbmFit, Validation
from islr_py.models.shared import split_variables
from islr_py.models.shared.ensemble import MOST_TREES
from islr_py.models.shared.single_precision import Ruler, centre_and_spread
from islr_py.models.shared.split_variables import Feature, Target, target_of
from islr_py.numerics.random import RandomStream, recorded_seed, stream
from islr_py.numerics.threads import thread_count
from islr_py.progress import progress_bar

_DISTRIBUTIONS = ("gaussian", "bernoulli", "multinomial")
_MOST_SPLITS = 49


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

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = gbm("medv ~ .", load_data("Boston"), interaction_depth=4, seed=1)
    >>> sorted(fit.importance().index[:2])
    ['lstat', 'rm']
    """
    inputs = Inputs.of(formula, data, subset, weights, env)
    size = {"n_trees": n_trees, "interaction_depth": interaction_depth}
    pace = {"n_minobsinnode": n_minobsinnode, "shrinkage": shrinkage, "bag_fraction": bag_fraction}
    running = {"cv_folds": cv_folds, "seed": seed, "n_jobs": n_jobs}
    call = Call.of(gbm, inputs, distribution=distribution, **size, **pace, **running)
    return _fit_boosted(call, inputs)


def _fit_boosted(call: Call, inputs: Inputs) -> GbmFit:
    frame, seed = training_frame(inputs, keeps_incomplete=True), call.options["seed"]
    features = split_variables.features_of(frame, "gbm")
    matrix = split_variables.feature_matrix(frame)
    distribution, target = _response(frame, call.options["distribution"])
    settings = _settings(call, distribution, target.n_classes)
    ruler = Ruler.of(matrix, features)
    y, offset = target.values, np.zeros(len(frame)) if frame.offset is None else frame.offset
    centre, spread = 0.0, 1.0
    if target.classes is None:
        centre, spread = centre_and_spread(y - offset, frame.design.response)
        y, offset = (y - offset - centre) / spread, np.zeros(len(frame))
    rows = Rows(ruler.positions(matrix), y, frame.weights_or_ones, offset)
    cases, cv_folds = case_numbers(frame), call.options["cv_folds"]
    trees, validation = _boost_and_validate(
        rows, cases, target, features, settings, cv_folds, stream(seed)
    )
    return GbmFit(
        call=call,
        training=Training(inputs, frame),
        response=target.response,
        seed=recorded_seed(seed),
        notes=(*frame.notes, *target.notes, *_boosting_notes(trees, validation)),
        _features=features,
        _ruler=ruler,
        _trees=trees,
        _validation=validation,
        _centre=centre,
        _spread=spread,
    )


def _response(frame: ModelFrame, asked: str | None) -> tuple[str, Target]:
    """The distribution, guessed if need be, and the response as it reads it."""
    if asked is None:
        target = target_of(frame, "gbm")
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


def _settings(call: Call, distribution: str, n_classes: int) -> BoostSettings:
    options = call.options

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
) -> tuple[BoostedTrees, Validation | None]:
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
            return trees, None
        # Dealing out the shuffled rows class by class gives every fold its share of each.
        dealt = originals[source.sample(len(originals))]
        if target.classes is not None:
            dealt = dealt[np.argsort(target.codes[dealt], kind="stable")]
        folds = [used[np.isin(cases[used], cases[dealt[fold::k]])] for fold in range(k)]
        fits = [fit(np.setdiff1d(used, fold), fold) for fold in folds]
    return trees, _validation(rows, folds, fits)


def _validation(rows: Rows, folds: Sequence[Ints], fits: Sequence[BoostedTrees]) -> Validation:
    sizes = [rows.weights[fold].sum() for fold in folds]
    deviances = np.average([fit.deviances[:, 1] for fit in fits], axis=0, weights=sizes)
    best = int(deviances.argmin()) + 1
    scores = np.full((len(rows.y), fits[0].settings.n_scores), np.nan)
    for fold, fit in zip(folds, fits, strict=True):
        scores[fold] = fit.scores(rows.x[fold], best)
    return Validation(len(folds), deviances, best, scores)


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
