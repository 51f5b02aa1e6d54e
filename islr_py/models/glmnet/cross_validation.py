"""Cross-validated error along a penalised path, as ``cv.glmnet`` measures it."""

from dataclasses import dataclass

import numpy as np

from islr_py.arguments import one_of
from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling.folds import each_fold, mean_and_error
from islr_py.errors import DataError
from islr_py.models.glmnet.penalty import Penalty
from islr_py.numerics.elastic_net import Path, PenalisedProblem

_SQUARED, _ABSOLUTE = "Mean-Squared Error", "Mean Absolute Error"
_MEASURES = {
    "gaussian": {"mse": _SQUARED, "deviance": "Mean-squared Error", "mae": _ABSOLUTE},
    "poisson": {"deviance": "Poisson Deviance", "mse": _SQUARED, "mae": _ABSOLUTE},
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


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean error at each penalty and its standard error. Only AUC is better when higher."""

    name: str
    mean: Floats
    error: Floats

    @property
    def positions(self) -> dict[str, int]:
        """Where the best penalty is, and the largest within one standard error of it."""
        loss = -self.mean if self.name == "AUC" else self.mean
        best = int(loss.argmin())
        return {"min": best, "1se": int((loss <= loss[best] + self.error[best]).argmax())}


def chosen_measure(asked: str, problem: PenalisedProblem, folds: Ints) -> tuple[str, list[str]]:
    """The measure to use, and a note if the folds do not allow the one asked for."""
    known = list(_MEASURES[problem.family.name])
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
) -> tuple[Curve, Floats]:
    """Fit a path without each fold, and score it on the fold at these penalties.

    Also return each row's held-out mean at the penalty that the one-standard-error rule chooses.
    """
    if len(lambdas) < 2:
        raise DataError("cv_glmnet() needs several penalties to choose among. For one, use cv().")
    is_grouped = len(folds) >= _FEWEST_GROUPED_ROWS * (folds.max() + 1)
    losses, weights, outcomes = [], [], []
    for rows in each_fold(folds):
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
            by_row = _row_losses(held, predictor, measure)
            losses.append(
                held.weights[None] @ by_row / held.weights.sum() if is_grouped else by_row
            )
        weights.append(held.weights.sum(keepdims=True) if is_grouped else held.weights)
    name = _MEASURES[problem.family.name][measure]
    curve = Curve(name, *mean_and_error(np.concatenate(losses), np.concatenate(weights)))
    at, links = curve.positions["1se"], np.full(len(folds), np.nan)
    for rows, table in outcomes:
        if len(table) <= problem.x.shape[1]:
            links[rows] = table[:, at]
        else:
            links[rows] = table[0, at] + problem.x[rows] @ table[1:, at] + problem.offset[rows]
    return curve, problem.family.link.mean(links)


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
