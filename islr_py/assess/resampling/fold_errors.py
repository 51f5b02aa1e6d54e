"""The loss that a user asks for, and its mean and standard error over folds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of
from islr_py.arrays import Floats, Ints, Mask
from islr_py.assess.resampling.folds import mean_and_error
from islr_py.assess.resampling.splits import Splits
from islr_py.core.fit import Fit
from islr_py.core.predictions import Loss, Predictions
from islr_py.core.response import Response
from islr_py.errors import DataError, count
from islr_py.inference.capabilities import has_family
from islr_py.numerics.families import Family

LossChoice = str | Callable[[Any, Any], Any] | None


@dataclass(frozen=True, eq=False)
class FoldErrors:
    """Each fold's mean loss, and its rows' number and total weight. A failed fold has no rows.

    If ``is_by_case``, each stands for as many folds of one case as its size. ``sign`` is -1 if
    higher is better. The folds of several ``repeats`` are end to end. If ``is_by_group``, each
    fold is one group.
    """

    means: Floats
    weights: Floats
    sizes: Ints
    is_root: bool
    is_by_case: bool = False
    sign: int = 1
    repeats: int = 1
    notes: tuple[str, ...] = ()
    is_by_group: bool = False

    @property
    def error(self) -> float:
        """Σ wₖ eₖ / Σ wₖ: the mean loss over all the rows held out."""
        mean = _mean_and_se(self.means, self.weights)[0]
        return mean**0.5 if self.is_root else mean

    @property
    def se(self) -> float:
        """√(Σ wₖ (eₖ - e)² / ((K - 1) Σ wₖ)); for a root, by the delta method.

        Repeats test the same rows again, so theirs is the root mean square of each one's own.
        A large group is no more precise than a small one if its rows are alike, so single groups
        have the clustered √(K / (K - 1) Σ wₖ² (eₖ - e)²) / Σ wₖ.
        """
        return self._se_of(self._linearised)

    @property
    def errors(self) -> Floats:
        """Each fold's error."""
        return np.sqrt(self.means) if self.is_root else self.means

    def se_of_difference(self, other: "FoldErrors") -> float:
        """The standard error of this error minus another's, paired by fold."""
        return self._se_of(self._linearised - other._linearised)

    def _se_of(self, values: Floats) -> float:
        each = zip(*(np.split(v, self.repeats) for v in (values, self.weights)), strict=True)
        found = _clustered_se if self.is_by_group else lambda *of: _mean_and_se(*of)[1]
        errors = [found(own, weights) for own, weights in each if weights.any()]
        se, k = math.hypot(*errors) / math.sqrt(len(errors)), np.count_nonzero(self.weights)
        return se * ((k - 1) / max(self.sizes.sum() - 1, 1)) ** 0.5 if self.is_by_case else se

    @property
    def _linearised(self) -> Floats:
        return self.means / (2 * self.error) if self.is_root and self.error else self.means


def _mean_and_se(values: Floats, weights: Floats) -> tuple[float, float]:
    """One fold, or an infinite loss, has no standard error."""
    with np.errstate(invalid="ignore"):
        mean, se = mean_and_error(values, weights)
    return float(mean), float(se) if np.count_nonzero(weights > 0) > 1 else np.nan


def _clustered_se(values: Floats, weights: Floats) -> float:
    values, weights = values[weights > 0], weights[weights > 0]
    with np.errstate(invalid="ignore"):
        pulls = weights * (values - np.average(values, weights=weights)) / weights.mean()
    return _mean_and_se(pulls, np.ones(len(pulls)))[1]


def fold_errors(loss: Loss, held: Predictions, splits: Splits, counted: Mask) -> FoldErrors:
    """The loss in each fold, over the ``counted`` rows."""
    held, fold, n_folds = held.take(counted), splits.fold[counted], len(splits)
    if loss.is_pooled:
        parts = np.split(np.arange(len(fold)), np.flatnonzero(np.diff(fold)) + 1)
        losses = np.concatenate([loss.of_rows(held.take(rows)) for rows in parts])
    else:
        losses = loss.of_rows(held)
    notes: tuple[str, ...] = ()
    if loss.needs and (lacking := np.isnan(losses)).any():
        if not loss.is_pooled or np.ptp(fold) == 0:
            raise DataError(f"The {loss.name} needs {loss.needs} among the rows tested.")
        notes = (_lacking_note(loss, len(np.unique(fold[lacking])), len(np.unique(fold))),)
        held, fold, losses = held.take(~lacking), fold[~lacking], losses[~lacking]
    weights = np.bincount(fold, held.weights, n_folds).astype(np.float64)
    totals = np.bincount(fold, held.weights * losses, n_folds)
    means = totals / np.where(weights > 0, weights, np.nan)
    sizes = np.bincount(fold, held.counts, n_folds).astype(np.intp)
    is_by_case, sampling = splits.is_one_case_out and held.counts is not None, splits.sampling
    errors = FoldErrors(
        means, weights, sizes, loss.is_root, is_by_case, loss.sign, sampling.repeats
    )
    is_by_group = len(sampling.groups or ()) * sampling.repeats == n_folds
    return replace(errors, notes=notes, is_by_group=is_by_group)


def _lacking_note(loss: Loss, n_lacking: int, n_folds: int) -> str:
    """If no fold has what the measure needs, it is an error."""
    needs = f"The {loss.name} needs {loss.needs} among the rows held out together"
    advice = "Use fewer folds, or balance them with strata=."
    if n_lacking == n_folds:
        raise DataError(f"{needs}, and no fold has that. {advice}")
    return f"{needs}, so it leaves out {n_lacking:,} of the {count(n_folds, 'fold')}. {advice}"


def refuse_single_rows(loss: Loss, splits: Splits) -> None:
    """Predictions from different fits do not rank fairly against each other, so are not pooled."""
    if loss.needs and len(splits.rows) == len(splits):
        raise DataError(
            f"The {loss.name} compares rows within a fold, so it cannot be found by leaving out "
            "one row at a time. Use 5 or 10 folds."
        )


def chosen_loss(fit: Fit, loss: LossChoice, probabilities: bool = False) -> Loss:
    """The loss that the arguments ``loss=`` and ``probabilities=`` ask for."""
    known = fit.response.losses(family_of(fit))
    has_probabilities = any(each.needs_probabilities for each in known.values())
    if flag("probabilities", probabilities) and not has_probabilities:
        raise DataError("probabilities=True is for classifiers, but this model predicts numbers.")
    if callable(loss):
        name = getattr(loss, "__name__", "<lambda>").replace("<lambda>", "loss")
        of_rows = partial(_users_loss, loss, fit.response, probabilities)
        return Loss(name, of_rows, probabilities, is_pooled=True)
    chosen = known[one_of("loss", next(iter(known)) if loss is None else loss, known)]
    return replace(chosen, needs_probabilities=chosen.needs_probabilities or probabilities)


def family_of(fit: Fit) -> Family | None:
    """The distribution that a generalised model gives its response."""
    return fit.family if has_family(fit) else None


def _users_loss(
    function: Callable[[Any, Any], Any], response: Response, probabilities: bool, held: Predictions
) -> Floats:
    observed = np.asarray(response.labelled(held.observed))
    predicted: Any = np.asarray(response.labelled(held.predicted))
    if probabilities:
        predicted = pd.DataFrame(held.probabilities, columns=list(response.classes or ()))
    try:
        losses = np.asarray(function(observed, predicted))
    except TypeError as error:
        given = "class labels, unless probabilities=True" if response.is_discrete else "numbers"
        raise DataError(
            f"loss= failed ({error}). It is called as loss(observed, predicted), with {given}."
        ) from error
    if losses.dtype.kind not in "biuf" or losses.shape not in ((), (len(held),)):
        raise DataError("loss= must return one number, or one for each row that it is given.")
    if np.isnan(losses).any():
        raise DataError(f"loss= returned NaN for a fold of {len(observed):,} rows.")
    if losses.ndim == 0 and np.ptp(held.weights) > 0:
        raise DataError("The fit is weighted, so loss= must return a value for each row.")
    return np.broadcast_to(losses.astype(np.float64), len(held))
