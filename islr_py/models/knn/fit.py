"""K-nearest neighbours, for classes and for numbers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.interface import Classifier, Training, refuse_unused
from islr_py.models.shared.priors import require_predictors, squarable
from islr_py.models.shared.split_variables import target_of
from islr_py.models.shared.training_error import training_error
from islr_py.numerics.memory import check_size
from islr_py.numerics.neighbours import Neighbours, Votes
from islr_py.results.readable import percent
from islr_py.results.tables import Table

# As measured, class::knn lets squared distances this close tie, among the nearest 2k - 1 rows.
_VOTING_TOLERANCE = 1e-4
_ROUNDING = 1e-9
_DOMINANT_SHARE = 0.9
_QUICK_ROWS = 20_000


@known_keywords
def knn(
    formula: str,
    data: Data,
    k: int = 1,
    *,
    scale: bool = False,
    subset: PerRow = None,
    weights: PerRow = None,
    contrasts: Contrasts = None,
    env: Env = None,
) -> "KnnFit":
    """K-nearest neighbours: the vote, or the mean, of the k rows nearest in Euclidean distance.

    A factor, text or logical response is classified; a numeric one is averaged.

    Parameters
    ----------
    formula, data, subset, contrasts, env
        As for :func:`lm`. ``weights`` is refused.
    k : int
        The number of neighbours. Every row that ties with the kth also counts.
    scale : bool
        Divide each column of the model matrix by its standard deviation in the training rows.

    Notes
    -----
    Distance is measured in the model matrix without its intercept, so a factor's first level is
    nearer to the others than they are to one another. ``- 1`` in the formula gives the first factor
    a column for every level. Without new data, each row is among its own neighbours.

    As in ``class::knn``, a classifier's squared distances tie within 1 part in 10,000, as far as
    the (2k − 1)th nearest row. A regression's tie only within rounding error.

    Examples
    --------
    >>> from islr_py import confusion, load_data
    >>> smarket = load_data("Smarket")
    >>> fit = knn("Direction ~ Lag1 + Lag2", smarket, k=3, subset="Year < 2005")
    >>> round(confusion(fit, smarket[smarket.Year == 2005]).accuracy, 3)
    0.532
    """
    k, scale = whole_number("k", k), flag("scale", scale)
    training = Training.of(formula, data, subset, weights, env, contrasts=contrasts, copies=4.3)
    frame = training.frame
    refuse_unused(frame, "knn", weights=True)
    require_predictors(frame, "knn")
    if k > len(frame):
        raise DataError(f"k={k} is more than the {count(len(frame), 'training row')}. Lower k.")
    target = target_of(frame, "knn")
    if (classes := target.classes) is not None:
        ties = _VOTING_TOLERANCE, 2 * k - 1
        check_size("The votes", len(frame), len(classes))
        outcomes = (target.codes[:, None] == np.arange(len(classes))).astype(np.float64)
    else:
        ties, outcomes = (_ROUNDING, len(frame)), target.values[:, None]
    metric = Metric.of(frame.predictor_matrix, scale)
    notes = [*target.notes, *_dominance_notes(frame, metric)]
    return KnnFit(
        **training.fields(knn, {"k": k, "scale": scale}, classes, notes),
        _metric=metric,
        _neighbours=Neighbours.of(metric.place(frame.predictor_matrix), outcomes, k, *ties),
    )


@dataclass(frozen=True, eq=False)
class Metric:
    """Each column's centre and SD, and whether distances are in SDs."""

    centres: Floats
    sds: Floats
    scaled: bool

    @classmethod
    def of(cls, x: Floats, scaled: bool) -> "Metric":
        """Learn from the training rows."""
        # Sorted, so that not even the rounding depends on the rows' order.
        ordered = np.sort(squarable(x), axis=0)
        centres = ordered.mean(axis=0, dtype=np.longdouble).astype(np.float64)
        squares = ((ordered - centres) ** 2).sum(axis=0, dtype=np.longdouble).astype(np.float64)
        varies = ordered[0] < ordered[-1]
        return cls(centres, np.sqrt(squares / max(len(x) - 1, 1)) * varies, scaled)

    @property
    def shares(self) -> Floats:
        """Each column's share of the mean squared distance between training rows."""
        variances = (self.sds / self._units) ** 2
        return np.asarray(variances / (variances.sum() or 1))

    def place(self, x: Floats) -> Floats:
        """The rows as points among which distance is Euclidean."""
        return squarable((x - self.centres) / self._units if self.scaled else x)

    @property
    def _units(self) -> Floats:
        return np.where(self.scaled & (self.sds > 0), self.sds, 1.0)


def _dominance_notes(frame: ModelFrame, metric: Metric) -> list[str]:
    shares = metric.shares
    if np.count_nonzero(shares) < 2 or shares.max() < _DOMINANT_SHARE:
        return []
    return [
        f"Because of its units, {frame.predictor_columns[shares.argmax()]!r} makes up "
        f"{percent(shares.max())} of the squared distance between rows, so the other predictors "
        "hardly count. Use scale=True."
    ]


class KnnFit(Classifier):
    """The result of ``knn``."""

    _metric: Metric
    _neighbours: Neighbours
    # Classes, probabilities and scores are asked for in turn, and one search serves them all.
    _searched: WeakKeyDictionary[ModelFrame, Votes] = field(
        default_factory=WeakKeyDictionary, init=False
    )

    is_step_function = True

    simpler_when_larger = ("k",)

    @property
    def title(self) -> str:
        return f"K-nearest neighbours {'classification' if self.classes else 'regression'}"

    @property
    def k(self) -> int:
        """The number of neighbours, before ties."""
        return self._neighbours.k

    @property
    def is_quick(self) -> bool:
        return super().is_quick and len(self.frame) <= _QUICK_ROWS

    def tidy(self) -> pd.DataFrame:
        """Each column's SD, and its share of the mean squared distance between rows."""
        terms, metric = self.design.predictor_columns, self._metric
        columns = {"term": terms, "std.dev": metric.sds, "distance.share": metric.shares}
        return Table.of(pd.DataFrame(columns))

    def glance(self) -> pd.DataFrame:
        """k, and the training error rate or mean squared error."""
        return one_row({"k": self.k, "training.error": self._training_error, "nobs": self.nobs()})

    @cached_property
    def _training_error(self) -> float:
        return training_error(self)

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self.predict_probabilities(frame)[:, 0]

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        votes = self._votes(frame)
        return votes.totals / votes.sizes[:, None]

    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints:
        """A tied vote goes to the class with nearer voters, then the larger, then the first."""
        if threshold is not None:
            return super().predict_codes(frame, threshold)
        votes = self._votes(frame)
        leads = votes.totals == votes.totals.max(axis=1, keepdims=True)
        distances = np.where(leads, votes.distances, np.inf)
        nearest = distances <= distances.min(axis=1, keepdims=True) * (1 + _ROUNDING)
        return np.asarray((nearest * self._neighbours.totals.sum(axis=0)).argmax(axis=1))

    def _votes(self, frame: ModelFrame) -> Votes:
        if frame not in self._searched:
            points = self._metric.place(frame.predictor_matrix)
            self._searched[frame] = self._neighbours.votes(points)
        return self._searched[frame]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_searched"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _searched=WeakKeyDictionary())
