"""A model's predictions beside the truth, and which rows they are for."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import count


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

    def counted(self, n: int) -> str:
        """Such as "200 new rows"."""
        return count(n, self.noun)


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
    """

    observed: Floats
    predicted: Floats
    weights: Floats
    probabilities: Floats | None = None
    scores: Floats | None = None
    unseen: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.predicted)

    @property
    def is_predicted(self) -> Mask:
        """Which rows have a prediction."""
        return ~np.isnan(self.predicted)

    def take(self, rows: Ints | Mask) -> "Predictions":
        """Some of the rows."""
        return replace(self, **{name: values[rows] for name, values in self._arrays().items()})

    def spread(self, at: Ints, n: int) -> "Predictions":
        """These rows at their places among n, of which the rest are NaN."""
        arrays = self._arrays().items()
        empty: dict[str, Any] = {name: np.full((n, *v.shape[1:]), np.nan) for name, v in arrays}
        whole = replace(self, **empty)
        whole.fill(at, self)
        return whole

    def fill(self, rows: Ints | slice, part: "Predictions") -> None:
        """Write some rows, such as one fold's, into their place."""
        for name, values in self._arrays().items():
            values[rows] = getattr(part, name)

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
