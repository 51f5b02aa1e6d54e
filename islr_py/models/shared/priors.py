"""What classifiers by Bayes' theorem share: priors, and the predictors' moments in each class."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from islr_py.arguments import number
from islr_py.arrays import Floats
from islr_py.core.fit import Classifier
from islr_py.data.vectors import Factor, Level, level_label
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.training_error import training_error

Prior = Sequence[float] | Floats | Mapping[Level, float] | pd.Series | None
_PRIOR_ROUNDING = 5e-6
_LARGEST_VALUE = 1e150
_CONSTANT = 1e-13


class BayesClassifier(Classifier):
    """A classifier that applies Bayes' theorem, with ``shares`` as the classes' prior."""

    shares: Floats

    @property
    def prior(self) -> pd.Series:
        """Each class's prior probability: by default, its share of the rows."""
        return pd.Series(self.shares, self._class_index, name="prior", copy=True)

    @cached_property
    def _training_error(self) -> float:
        return training_error(self)

    @property
    def _class_index(self) -> pd.Index:
        return pd.Index(list(self.classes or ()))


def checked_prior(prior: Prior, response: Factor) -> dict[str, float] | None:
    """A user's prior by class label, so that it still fits when a resample lacks a class."""
    if prior is None:
        return None
    labels = response.labels
    if isinstance(prior, Mapping | pd.Series):
        given = {level_label(key): value for key, value in prior.items()}  # type: ignore[arg-type]
        if absent := [label for label in labels if label not in given]:
            raise DataError(f"prior= has no probability for {listing(absent)}.")
    elif np.ndim(prior) == 1 and len(prior) == len(labels):
        given = dict(zip(labels, prior, strict=True))
    else:
        raise DataError(f"prior= needs one probability for each class: {listing(labels)}.")
    checked = {label: number("prior", value, 0, 1) for label, value in given.items()}
    if abs(sum(checked.values()) - 1) > _PRIOR_ROUNDING:
        raise DataError(f"prior= must sum to 1, not {sum(checked.values()):.6g}.")
    if sum(checked[label] > 0 for label in labels) < 2:
        raise DataError("prior= must be above 0 for at least two of the classes present.")
    return checked


def prior_shares(prior: Mapping[str, float] | None, response: Factor) -> Floats:
    """The prior of each class present; by default, its share of the rows."""
    given = response.counts() if prior is None else [prior[label] for label in response.labels]
    return np.asarray(np.divide(given, np.sum(given)))


def posterior(log_densities: Floats, prior: Floats) -> Floats:
    """Bayes' theorem, π f(x) / Σ π f(x), without underflow."""
    with np.errstate(divide="ignore"):
        return np.asarray(softmax(log_densities + np.log(prior), axis=1))


def require_predictors(frame: ModelFrame, model: str) -> None:
    """Refuse a formula with nothing on its right."""
    if not frame.design.terms.terms:
        raise DataError(f"{model}() needs at least one predictor to the right of ~.")


def squarable(x: Floats) -> Floats:
    """The values, if their squares can be summed."""
    if max(x.max(initial=0), -x.min(initial=0)) > _LARGEST_VALUE:
        raise DataError("The predictors' values are too large to square. Rescale the columns.")
    return x


def class_moments(x: Floats, response: Factor) -> tuple[Floats, Floats]:
    """Each class's means and sums of squared deviations: a row a class, a column a column of x.

    A spread that is only the rounding of the mean counts as exactly zero.
    """
    counts = response.counts()
    starts = np.cumsum(counts) - counts
    ordered = squarable(x)[np.argsort(response.codes, kind="stable")]
    # Extended precision, as in R, so that the last printed digit agrees.
    totals = np.add.reduceat(ordered, starts, dtype=np.longdouble)
    means = (totals / counts[:, None]).astype(np.float64)
    squares = np.add.reduceat((ordered - np.repeat(means, counts, axis=0)) ** 2, starts)
    squares[np.sqrt(squares / counts[:, None]) <= _CONSTANT * np.abs(means)] = 0
    return means, squares
