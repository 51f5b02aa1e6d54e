"""A model's predictions beside the truth, which rows they are for, and the built-in losses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import count
from islr_py.numerics.families import Family
from islr_py.numerics.roc import Ranking

# As in glmnet: one confident mistake should not make a whole fold's loss infinite.
_LEAST_PROBABILITY = 1e-5


@dataclass(frozen=True)
class RowSource:
    """How some rows stand to the model that predicts them. It prints as "training rows".

    ``label`` heads their error, and ``method`` names any cross-validation that held them out.
    """

    noun: str
    label: str
    method: str = ""

    def __str__(self) -> str:
        return f"{self.noun}s"

    def counted(self, n: int, are_cases: bool = False) -> str:
        """Such as "200 new rows", or for a table of counts "200 new cases"."""
        return count(n, self.noun.removesuffix("row") + "case" if are_cases else self.noun)


TRAINING = RowSource("training row", "Training")
NEW = RowSource("new row", "Test")
OUT_OF_BAG = RowSource("out-of-bag row", "Out-of-bag")


def cross_validated(method: str) -> RowSource:
    """Rows held out by a method such as "10-fold cross-validation"."""
    return RowSource("cross-validated row", "CV", method)


class HeldOut(NamedTuple):
    """Predictions, made in fitting, that each row had no part in: means, or probabilities."""

    source: RowSource
    values: Floats


@dataclass(frozen=True, eq=False)
class Predictions:
    """What was observed and predicted in some rows. ``predicted`` is NaN where there is nothing.

    The model's Response makes and fills them. Classes are held as their positions, and ``scores``
    rank the rows of two classes. ``unseen`` names the variable of each row lost to a new level.
    ``counts`` are the cases that each row stands for, if the weights count them. If rows can be
    compared only with those that the same fit predicted, ``batch`` numbers those fits.
    """

    observed: Floats
    predicted: Floats
    weights: Floats
    probabilities: Floats | None = None
    scores: Floats | None = None
    unseen: tuple[str, ...] = ()
    counts: Ints | None = None
    batch: Ints | None = None

    def __len__(self) -> int:
        return len(self.predicted)

    @property
    def is_predicted(self) -> Mask:
        """Which rows have a prediction."""
        return ~np.isnan(self.predicted)

    @property
    def n_cases(self) -> int:
        """The number of rows, or of the cases that they stand for."""
        return len(self) if self.counts is None else int(self.counts.sum())

    def recounted(self, counts: Ints | None) -> "Predictions":
        """The same rows standing for only so many of their cases, if ``counts`` are given."""
        if counts is None:
            return self
        of_one = np.ones(len(self)) if self.counts is None else self.weights / self.counts
        return replace(self, weights=of_one * counts, counts=counts)

    def by_probability(self, probabilities: Floats) -> "Predictions":
        """The same rows, each put in its likeliest class."""
        likeliest = probabilities.argmax(axis=1).astype(np.float64)
        return replace(self, predicted=likeliest, probabilities=probabilities, scores=None)

    def take(self, rows: Ints | Mask) -> "Predictions":
        """Some of the rows."""
        return replace(self, **{name: values[rows] for name, values in self._arrays().items()})

    def spread(self, at: Ints, n: int) -> "Predictions":
        """These rows at their places among n, of which the rest are NaN."""
        arrays = self._arrays().items()
        empty: dict[str, Any] = {name: np.full((n, *v.shape[1:]), np.nan) for name, v in arrays}
        for name, values in arrays:
            empty[name][at] = values
        return replace(self, **empty)

    def fill(self, rows: Ints | slice, part: "Predictions") -> None:
        """Write some rows, such as one fold's, into their place. The weights here stay."""
        for name in self._arrays().keys() - {"weights", "counts", "batch"}:
            getattr(self, name)[rows] = getattr(part, name)
        if self.batch is not None:
            self.batch[rows] = self.batch.max() + 1

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


@dataclass(frozen=True, eq=False)
class Loss:
    """``of_rows`` gives each row's loss.

    One that ``is_pooled`` must see a fold's rows together, and may give them all one value. A
    deviance has the ``family`` on whose scale it is.

    A measure of the rows as a whole, such as AUC, is pooled, and is NaN for rows that lack what it
    ``needs``, such as "both classes". If it ``is_linearised``, each row has the measure plus its
    own influence on it, so that the rows of one table give a standard error.
    """

    name: str
    of_rows: Callable[[Predictions], Floats]
    needs_probabilities: bool = False
    is_root: bool = False
    is_pooled: bool = False
    family: Family | None = None
    higher_is_better: bool = False
    needs: str = ""
    is_linearised: bool = False

    @property
    def sign(self) -> int:
        """What multiplies a value so that lower is better."""
        return -1 if self.higher_is_better else 1

    @property
    def heading(self) -> str:
        """What heads a column of its values."""
        return self.name[0].upper() + self.name[1:] if self.higher_is_better else "Error"

    def over(self, rows: Predictions) -> float:
        """The weighted mean of the rows' losses, or its root."""
        mean = float(np.average(self.of_rows(rows), weights=rows.weights))
        return mean**0.5 if self.is_root else mean


def deviance_of(family: Family) -> Loss:
    """The family's unit deviance: infinite where a predicted mean is one that it cannot have."""
    return Loss("mean deviance", partial(_deviances, family), family=family)


def probabilities_of_truth(rows: Predictions) -> Floats:
    """The probability that each row's own class was given."""
    assert rows.probabilities is not None
    return rows.probabilities[np.arange(len(rows)), rows.observed.astype(np.intp)]


def _squared_errors(rows: Predictions) -> Floats:
    return (rows.observed - rows.predicted) ** 2


def _absolute_errors(rows: Predictions) -> Floats:
    return np.abs(rows.observed - rows.predicted)


def _deviances(family: Family, rows: Predictions) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        deviances = family.unit_deviance(rows.observed, rows.predicted)
    return np.where(np.isnan(deviances), np.inf, deviances)


def _mistakes(rows: Predictions) -> Floats:
    return np.asarray(rows.observed != rows.predicted, dtype=np.float64)


def _log_losses(rows: Predictions) -> Floats:
    return np.asarray(-np.log(np.maximum(probabilities_of_truth(rows), _LEAST_PROBABILITY)))


def _class_deviances(rows: Predictions) -> Floats:
    return 2 * _log_losses(rows)


def _brier_scores(rows: Predictions) -> Floats:
    """(y - p)² for two classes, and half the sum over the classes in general."""
    assert rows.probabilities is not None
    truth = rows.observed[:, None] == np.arange(rows.probabilities.shape[1])
    return np.asarray(((truth - rows.probabilities) ** 2).sum(axis=1) / 2)


def _areas(rows: Predictions) -> Floats:
    """AUC + (the share of the row's pairs that are in order - AUC) / its class's share of rows."""
    assert rows.scores is not None
    is_event = rows.observed == 1
    own = np.bincount(is_event, rows.weights, 2)
    if not own.all():
        return np.full(len(rows), np.nan)
    ranking = Ranking.of(rows.scores, is_event, rows.weights)
    in_order = np.array(ranking.shares)[1 * is_event, np.searchsorted(ranking.scores, rows.scores)]
    # With these divisors, the standard error of the mean is DeLong's.
    sizes = np.bincount(is_event, rows.counts, 2)
    scales = own.sum() / own * np.sqrt((1 - 1 / sizes.sum()) * sizes / np.maximum(sizes - 1, 1))
    return np.asarray(ranking.area + (in_order - ranking.area) * scales[1 * is_event])


AUC = Loss(
    "AUC", _areas, is_pooled=True, higher_is_better=True, needs="both classes", is_linearised=True
)
FOR_NUMBERS = {
    "mse": Loss("mean squared error", _squared_errors),
    "rmse": Loss("root mean squared error", _squared_errors, is_root=True),
    "mae": Loss("mean absolute error", _absolute_errors),
}
FOR_CLASSES = {
    "misclassification": Loss("misclassification rate", _mistakes),
    "log_loss": Loss("log loss", _log_losses, needs_probabilities=True),
    "deviance": Loss("mean deviance", _class_deviances, needs_probabilities=True),
    "brier": Loss("Brier score", _brier_scores, needs_probabilities=True),
}
