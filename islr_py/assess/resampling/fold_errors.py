"""Losses, and their mean and standard error over folds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of
from islr_py.arrays import Floats, Ints, Mask
from islr_py.assess.resampling.folds import mean_and_error
from islr_py.assess.resampling.held_out import HeldOut
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.numerics.families import Family

LossChoice = str | Callable[[Any, Any], Any] | None

# As in glmnet: one confident mistake should not make a whole fold's loss infinite.
_LEAST_PROBABILITY = 1e-5


@dataclass(frozen=True, eq=False)
class Loss:
    """``of_rows`` gives each row's loss; a user's function may give one value for them all."""

    name: str
    of_rows: Callable[[HeldOut], Floats]
    needs_probabilities: bool = False
    is_root: bool = False
    is_users: bool = False


@dataclass(frozen=True, eq=False)
class FoldErrors:
    """Each fold's mean loss, and its rows' number and total weight. A failed fold has no rows."""

    means: Floats
    weights: Floats
    sizes: Ints
    is_root: bool

    @property
    def error(self) -> float:
        """Σ wₖ eₖ / Σ wₖ: the mean loss over all the rows held out."""
        mean = _mean_and_se(self.means, self.weights)[0]
        return mean**0.5 if self.is_root else mean

    @property
    def se(self) -> float:
        """√(Σ wₖ (eₖ - e)² / ((K - 1) Σ wₖ)); for a root, by the delta method."""
        return _mean_and_se(self._linearised, self.weights)[1]

    @property
    def errors(self) -> Floats:
        """Each fold's error."""
        return np.sqrt(self.means) if self.is_root else self.means

    def se_of_difference(self, other: "FoldErrors") -> float:
        """The standard error of this error minus another's, paired by fold."""
        return _mean_and_se(self._linearised - other._linearised, self.weights)[1]

    @property
    def _linearised(self) -> Floats:
        return self.means / (2 * self.error) if self.is_root and self.error else self.means


def _mean_and_se(values: Floats, weights: Floats) -> tuple[float, float]:
    """One fold, or an infinite loss, has no standard error."""
    with np.errstate(invalid="ignore"):
        mean, se = mean_and_error(values, weights)
    return float(mean), float(se) if np.count_nonzero(weights > 0) > 1 else np.nan


def fold_errors(loss: Loss, held: HeldOut, fold: Ints, n_folds: int, counted: Mask) -> FoldErrors:
    """The loss in each fold, over the ``counted`` rows. ``fold`` is in ascending order."""
    held, fold = held.take(counted), fold[counted]
    if loss.is_users:
        parts = np.split(np.arange(len(fold)), np.flatnonzero(np.diff(fold)) + 1)
        losses = np.concatenate([loss.of_rows(held.take(rows)) for rows in parts])
    else:
        losses = loss.of_rows(held)
    weights = np.bincount(fold, held.weights, n_folds).astype(np.float64)
    totals = np.bincount(fold, held.weights * losses, n_folds)
    means = totals / np.where(weights > 0, weights, np.nan)
    return FoldErrors(means, weights, np.bincount(fold, minlength=n_folds), loss.is_root)


def chosen_loss(fit: Fit, loss: LossChoice, probabilities: bool = False) -> Loss:
    """The loss that the arguments ``loss=`` and ``probabilities=`` ask for."""
    if flag("probabilities", probabilities) and fit.classes is None:
        raise DataError("probabilities=True is for classifiers, but this model predicts numbers.")
    if callable(loss):
        name = getattr(loss, "__name__", "<lambda>").replace("<lambda>", "loss")
        return Loss(name, partial(_users_loss, loss, probabilities), probabilities, is_users=True)
    known = dict(_FOR_NUMBERS if fit.classes is None else _FOR_CLASSES)
    if fit.classes is None and (family := family_of(fit)):
        known["deviance"] = Loss("mean deviance", partial(_deviances, family))
    chosen = known[one_of("loss", next(iter(known)) if loss is None else loss, known)]
    return replace(chosen, needs_probabilities=chosen.needs_probabilities or probabilities)


def family_of(fit: Fit) -> Family | None:
    """The distribution that a generalised model gives its response."""
    family = getattr(fit, "family", None)
    return family if isinstance(family, Family) else None


def _users_loss(function: Callable[[Any, Any], Any], probabilities: bool, held: HeldOut) -> Floats:
    observed = np.asarray(held.labelled(held.observed))
    predicted: Any = np.asarray(held.labelled(held.predicted))
    if probabilities:
        predicted = pd.DataFrame(held.probabilities, columns=list(held.classes or ()))
    try:
        losses = np.asarray(function(observed, predicted))
    except TypeError as error:
        given = "numbers" if held.classes is None else "class labels, unless probabilities=True"
        raise DataError(
            f"loss= failed ({error}). It is called as loss(observed, predicted), with {given}."
        ) from error
    if losses.dtype.kind not in "biuf" or losses.shape not in ((), observed.shape):
        raise DataError("loss= must return one number, or one for each row that it is given.")
    if np.isnan(losses).any():
        raise DataError(f"loss= returned NaN for a fold of {len(observed):,} rows.")
    if losses.ndim == 0 and np.ptp(held.weights) > 0:
        raise DataError("The fit is weighted, so loss= must return a value for each row.")
    return np.broadcast_to(losses.astype(np.float64), observed.shape)


def _squared_errors(held: HeldOut) -> Floats:
    return (held.observed - held.predicted) ** 2


def _absolute_errors(held: HeldOut) -> Floats:
    return np.abs(held.observed - held.predicted)


def _deviances(family: Family, held: HeldOut) -> Floats:
    """Infinite where a predicted mean is one that the family cannot have."""
    with np.errstate(divide="ignore", invalid="ignore"):
        deviances = family.unit_deviance(held.observed, held.predicted)
    return np.where(np.isnan(deviances), np.inf, deviances)


def _mistakes(held: HeldOut) -> Floats:
    return np.asarray(held.observed != held.predicted, dtype=np.float64)


def _log_losses(held: HeldOut) -> Floats:
    assert held.probabilities is not None
    own = held.probabilities[np.arange(len(held.observed)), held.observed.astype(np.intp)]
    return np.asarray(-np.log(np.maximum(own, _LEAST_PROBABILITY)))


def _class_deviances(held: HeldOut) -> Floats:
    return 2 * _log_losses(held)


def _brier_scores(held: HeldOut) -> Floats:
    """(y - p)² for two classes, and half the sum over the classes in general."""
    assert held.probabilities is not None
    truth = held.observed[:, None] == np.arange(held.probabilities.shape[1])
    return np.asarray(((truth - held.probabilities) ** 2).sum(axis=1) / 2)


_FOR_NUMBERS = {
    "mse": Loss("mean squared error", _squared_errors),
    "rmse": Loss("root mean squared error", _squared_errors, is_root=True),
    "mae": Loss("mean absolute error", _absolute_errors),
}
_FOR_CLASSES = {
    "misclassification": Loss("misclassification rate", _mistakes),
    "log_loss": Loss("log loss", _log_losses, needs_probabilities=True),
    "deviance": Loss("mean deviance", _class_deviances, needs_probabilities=True),
    "brier": Loss("Brier score", _brier_scores, needs_probabilities=True),
}
