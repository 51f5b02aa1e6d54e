"""``cv_glmnet``: the error along a penalised path as R measures it, and the penalty chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of
from islr_py.arrays import ArrayLike, Floats, Ints
from islr_py.assess.resampling import folds as folding
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.interface import Call, Training
from islr_py.models.glmnet.fit import PathFit, glmnet
from islr_py.models.glmnet.penalty import Factors, Penalty
from islr_py.numerics.concordance import count_pairs
from islr_py.numerics.cox_net import CoxProblem
from islr_py.numerics.elastic_net import Path, PenalisedProblem
from islr_py.numerics.random import recorded_seed
from islr_py.results.tables import Table

_SQUARED, _ABSOLUTE = "Mean-Squared Error", "Mean Absolute Error"
_MEASURES = {
    "gaussian": {"mse": _SQUARED, "deviance": "Mean-squared Error", "mae": _ABSOLUTE},
    "poisson": {"deviance": "Poisson Deviance", "mse": _SQUARED, "mae": _ABSOLUTE},
    "cox": {"deviance": "Partial Likelihood Deviance", "C": "C-index"},
    "binomial": {
        "deviance": "Binomial Deviance",
        "class": "Misclassification Error",
        "auc": "AUC",
        "mse": _SQUARED,
        "mae": _ABSOLUTE,
    },
}
_FEWEST_GROUPED_ROWS = 3
_FEWEST_AUC_ROWS = 10
_LEAST_PROBABILITY = 1e-5
_NAMED_PENALTIES = {
    f"{prefix}{rule}": rule for prefix in ("lambda_", "lambda.", "") for rule in ("min", "1se")
}


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """The mean error at each penalty and its standard error."""

    name: str
    mean: Floats
    error: Floats

    @property
    def is_score(self) -> bool:
        """Whether higher is better."""
        return self.name in ("AUC", "C-index")

    @property
    def positions(self) -> dict[str, int]:
        """Where the best penalty is, and the largest within one standard error of it."""
        loss = -self.mean if self.is_score else self.mean
        best = int(loss.argmin())
        return {"min": best, "1se": int((loss <= loss[best] + self.error[best]).argmax())}


@known_keywords
def cv_glmnet(
    formula: str,
    data: Data,
    *,
    alpha: float = 1.0,
    family: str = "gaussian",
    lambda_: ArrayLike | None = None,
    nfolds: int = folding.DEFAULT_FOLDS,
    foldid: PerRow = None,
    type_measure: str = "default",
    seed: int | None = None,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    penalty_factor: Factors = None,
    cox_ties: str = "breslow",
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    env: Env = None,
) -> "ValidatedPathFit":
    """Fit ``glmnet`` and choose its penalty by cross-validation.

    ``lambda_min`` has the least error. ``lambda_1se``, which ``coef`` and ``predict`` use by
    default, is the largest penalty within one standard error of that.

    Parameters
    ----------
    nfolds : int
        The folds are those that R draws after the same seed.
    foldid : column name or array, optional
        Each row's fold, instead.
    type_measure : {"default", "deviance", "mse", "mae", "class", "auc", "C"}
        The error to minimise; by default, the deviance. "class" and "auc" are for two classes,
        and "C", the concordance, for a Cox model.
    seed : int, optional
        Draw the folds from this seed, and not from the ``set_seed`` stream.

    The other arguments are those of ``glmnet``.

    Returns
    -------
    ValidatedPathFit
        R's ``.lambda_min``, ``.lambda_1se``, ``.cvm``, ``.cvsd``, ``.cvlo``, ``.cvup``, ``.nzero``
        and ``.glmnet_fit``. ``.index`` counts from 0.

    Notes
    -----
    As in R, a Cox model's cross-validated deviance always has Breslow's ties, and "C" compares rows
    across strata too.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = cv_glmnet("Salary ~ .", load_data("Hitters").dropna(), seed=1)
    >>> round(fit.lambda_1se, 1)
    69.4
    """
    penalty = Penalty(
        alpha, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor, cox_ties
    )
    training = Training.of(formula, data, subset, weights, env, offset=offset, **penalty.reading)
    folds = folding.chosen_folds(training.inputs, training.frame, nfolds, foldid, seed)
    problem, response = penalty.problem(training.frame, "cv_glmnet")
    measure, notes = chosen_measure(type_measure, family, problem, folds)
    path = penalty.path(problem)
    curve, fold_means = validated_curve(penalty, problem, path.lambdas, folds, measure)
    settings = {"nfolds": nfolds, "foldid": foldid, "type_measure": type_measure, "seed": seed}
    options = {"alpha": alpha, **penalty.options(), **settings}
    notes = [*penalty.notes(training.frame, problem), *notes]
    if foldid is None:
        notes += folding.whole_row_notes(response.frequencies(training.frame))
    return ValidatedPathFit(
        **training.fields(cv_glmnet, options, response, notes),
        seed=None if foldid is not None else recorded_seed(seed),
        penalty=penalty,
        path=path,
        curve=curve,
        _folds=folds,
        _fold_means=fold_means,
    )


class ValidatedPathFit(PathFit):
    """The result of ``cv_glmnet``. ``s=`` may be "lambda_min" or, by default, "lambda_1se"."""

    curve: ErrorCurve

    @property
    def name(self) -> str:
        """The measure of error."""
        return self.curve.name

    @property
    def cvm(self) -> Floats:
        """The mean cross-validated error at each penalty."""
        return self.curve.mean.copy()

    @property
    def cvsd(self) -> Floats:
        """The standard error of ``cvm``."""
        return self.curve.error.copy()

    @property
    def cvup(self) -> Floats:
        """``cvm + cvsd``."""
        return self.curve.mean + self.curve.error

    @property
    def cvlo(self) -> Floats:
        """``cvm - cvsd``."""
        return self.curve.mean - self.curve.error

    @property
    def nzero(self) -> Ints:
        """The number of non-zero slopes at each penalty."""
        return self.df

    @property
    def lambda_min(self) -> float:
        """The penalty with the best ``cvm``."""
        return float(self.path.lambdas[self.curve.positions["min"]])

    @property
    def lambda_1se(self) -> float:
        """The largest penalty whose ``cvm`` is within one standard error of the best."""
        return self.lambda_used

    @property
    def index(self) -> dict[str, int]:
        """The positions, from 0, of ``lambda_min`` and ``lambda_1se`` in ``lambda_``."""
        return self.curve.positions

    @property
    def glmnet_fit(self) -> PathFit:
        """The path on all the rows, as ``glmnet`` returns it."""
        call = Call.of(glmnet, self.inputs, alpha=self.penalty.alpha, **self.penalty.options())
        shared = {name: getattr(self, name) for name in ("training", "response", "penalty", "path")}
        return PathFit(call=call, notes=self.notes, _quiet_notes=self.notes, **shared)

    @property
    def chooser(self) -> str:
        return "cross-validation and the one-standard-error rule"

    @cached_property
    def position(self) -> int:
        """Where ``lambda_1se`` is."""
        return self.curve.positions["1se"]

    @property
    def is_quick(self) -> bool:
        return False

    def tidy(self) -> pd.DataFrame:
        """A row for each penalty, with broom's columns."""
        headers = ["lambda", "estimate", "std.error", "conf.low", "conf.high", "nzero"]
        columns = [self.lambda_, self.cvm, self.cvsd, self.cvlo, self.cvup, self.nzero]
        return Table.of(pd.DataFrame(dict(zip(headers, columns, strict=True))))

    def glance(self) -> pd.DataFrame:
        """The two chosen penalties, with broom's columns."""
        chosen = {"lambda.min": self.lambda_min, "lambda.1se": self.lambda_1se}
        return one_row({**chosen, "nobs": self.nobs()})

    def _coefficients(self, s: Any) -> tuple[Floats, list[Any] | None]:
        if isinstance(s, list | tuple) and any(isinstance(each, str) for each in s):
            return np.hstack([self._coefficients(each)[0] for each in s]), list(s)
        if s is not None and not isinstance(s, str):
            return super()._coefficients(s)
        rule = "1se" if s is None else _NAMED_PENALTIES[one_of("s", s, _NAMED_PENALTIES)]
        return self.path.coefficients[:, [self.curve.positions[rule]]], None

    def _arguments_for(self, rows: Ints, inputs: Inputs) -> dict[str, Any]:
        nfolds = min(self.call.options["nfolds"], len(inputs.data))
        return {**super()._arguments_for(rows, inputs), "nfolds": nfolds}


def chosen_measure(
    asked: str, family: str, problem: PenalisedProblem, folds: Ints
) -> tuple[str, list[str]]:
    """The measure to use, and a note if the folds do not allow the one asked for."""
    known = list(_MEASURES[family])
    measure = known[0] if asked == "default" else one_of("type_measure", asked, known)
    if measure != "auc":
        return measure, []
    classes = [np.bincount(folds, problem.weights * y) for y in (problem.y, 1 - problem.y)]
    if len(folds) >= _FEWEST_AUC_ROWS * (folds.max() + 1) and np.all(classes):
        return measure, []
    return "deviance", [
        f"AUC needs {_FEWEST_AUC_ROWS} rows and both classes in each fold, so the deviance chose "
        "the penalty instead. Use fewer folds."
    ]


def validated_curve(
    penalty: Penalty, problem: PenalisedProblem, lambdas: Floats, folds: Ints, measure: str
) -> tuple[ErrorCurve, Floats]:
    """Fit a path without each fold, and score it on the fold at these penalties.

    Also return each row's held-out mean at the penalty that the one-standard-error rule chooses.
    """
    if len(lambdas) < 2:
        raise DataError("cv_glmnet() needs several penalties to choose among. For one, use cv().")
    if isinstance(problem, CoxProblem):
        return _cox_curve(penalty, problem, lambdas, folds, measure)
    is_grouped = len(folds) >= _FEWEST_GROUPED_ROWS * (folds.max() + 1)
    losses, weights, outcomes = [], [], []
    for rows in folding.each_fold(folds):
        held = problem.take(rows)
        if not held.weights.any():
            continue
        if not problem.weights[~rows].any():
            raise DataError("One fold holds every row with any weight. Use other folds.")
        b = _aligned(penalty.path(problem.take(~rows)), lambdas)
        predictor = b[0] + held.x @ b[1:] + held.offset[:, None]
        # The penalty is not chosen yet, so keep the smaller of the two tables that answer for all.
        outcomes.append((rows, min(b, predictor, key=len)))
        if measure == "auc":
            losses.append(np.array([[_area(held, scores) for scores in predictor.T]]))
        else:
            by_row, w = _row_losses(held, predictor, measure), held.weights
            losses.append(w[None] @ by_row / w.sum() if is_grouped else by_row)
        weights.append(held.weights.sum(keepdims=True) if is_grouped else held.weights)
    name = _MEASURES[penalty.family][measure]
    curve = ErrorCurve(
        name, *folding.mean_and_error(np.concatenate(losses), np.concatenate(weights))
    )
    at, links = curve.positions["1se"], np.full(len(folds), np.nan)
    for rows, table in outcomes:
        if len(table) <= problem.x.shape[1]:
            links[rows] = table[:, at]
        else:
            links[rows] = table[0, at] + problem.x[rows] @ table[1:, at] + problem.offset[rows]
    return curve, problem.family.link.mean(links)


def _cox_curve(
    penalty: Penalty, problem: CoxProblem, lambdas: Floats, folds: Ints, measure: str
) -> tuple[ErrorCurve, Floats]:
    """A fold's deviance is that of all the rows, less that of the rest, under the fit to the rest.

    As in R, that deviance has Breslow's ties whatever the fit's, and C compares rows across strata.
    Each fold's log hazards are centred alike, so that the held-out ones can be compared.
    """
    judge = replace(problem, ties="breslow")
    scores, sizes, links = [], [], np.full((len(folds), len(lambdas)), np.nan)
    centre = np.average(problem.x, axis=0, weights=problem.weights)
    for rows in folding.each_fold(folds):
        held, rest = problem.take(rows), problem.take(~rows)
        if not (size := held.weights.sum()):
            continue
        if not rest.weights @ rest.y[:, 2]:
            raise DataError("One fold holds every event. Use other folds.")
        b = _aligned(penalty.path(rest), lambdas)[1:]
        links[rows] = (held.x - centre) @ b + held.offset[:, None]
        if measure == "C":
            pooled = held.y * [1, 1, 1, 0]
            scores.append([count_pairs(pooled, eta, held.weights).value for eta in links[rows].T])
        else:
            scores.append(list((judge.deviances(b) - judge.take(~rows).deviances(b)) / size))
        sizes.append(size)
    table = np.array(scores)
    if not (is_scored := ~np.isnan(table[:, 0])).any():
        raise DataError(
            "No fold has an event that another row outlives, as C needs. Use fewer folds."
        )
    mean, error = folding.mean_and_error(table[is_scored], np.array(sizes)[is_scored])
    # R's standard error counts the folds that have no C.
    error *= np.sqrt(max(is_scored.sum() - 1, 1) / max(len(table) - 1, 1))
    curve = ErrorCurve(_MEASURES["cox"][measure], mean, error)
    return curve, links[:, curve.positions["1se"]].copy()


def _aligned(path: Path, lambdas: Floats) -> Floats:
    """As in R, a fold follows its own path, which is read at the whole fit's penalties linearly."""
    place = np.interp(-lambdas, -path.lambdas, np.arange(len(path.lambdas)))
    above, below = np.floor(place).astype(np.intp), np.ceil(place).astype(np.intp)
    start = path.coefficients[:, above]
    return np.asarray(start + (place - above) * (path.coefficients[:, below] - start))


def _row_losses(held: PenalisedProblem, predictor: Floats, measure: str) -> Floats:
    y, mean = held.y[:, None], held.family.link.mean(predictor)
    is_binomial = held.family.name == "binomial"
    if measure == "class":
        return np.where(mean > 0.5, 1 - y, y)
    if measure == "deviance":
        if is_binomial:
            mean = np.clip(mean, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        return held.family.unit_deviance(y, mean)
    # R adds the errors in both classes' probabilities.
    return np.asarray((1 + is_binomial) * np.abs(y - mean) ** (2 if measure == "mse" else 1))


def _area(held: PenalisedProblem, scores: Floats) -> float:
    """The weighted share of (event, non-event) pairs that are in order; ties count half."""
    _, ranks = np.unique(scores, return_inverse=True)
    events, others = (np.bincount(ranks, held.weights * y) for y in (held.y, 1 - held.y))
    return float(events @ (np.cumsum(others) - others / 2) / (events.sum() * others.sum()))
