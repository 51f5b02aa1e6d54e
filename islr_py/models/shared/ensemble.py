"""What forests, boosting and BART share as fits."""

from dataclasses import replace
from functools import cached_property

import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.summaries import TextSummary
from islr_py.formula.frame import ModelFrame
from islr_py.interface import Call, Classifier
from islr_py.models.shared.split_variables import Feature
from islr_py.results.tables import Table

MOST_TREES = 1_000_000


class EnsembleSummary(TextSummary):
    """Printed text, and the table of ``importance`` that it shows."""

    importance: pd.DataFrame


class Ensemble(Classifier):
    """Many trees whose predictions are combined.

    A numeric response is fitted as (y − centre) / spread.
    """

    _features: tuple[Feature, ...]
    _centre: float
    _spread: float

    is_step_function = True

    def importance(self) -> pd.DataFrame:
        """A row for each variable, saying how much the trees rely on it."""
        raise NotImplementedError

    def tidy(self) -> pd.DataFrame:
        """The importance of each variable."""
        table = pd.DataFrame(self.importance())
        table.insert(0, "term", table.index, allow_duplicates=True)
        return Table.of(table.reset_index(drop=True))

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self._predicted(frame)

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        return self._predicted(frame)

    def _predicted(self, frame: ModelFrame) -> Floats:
        """The predicted numbers, or a column of probabilities for each class."""
        raise NotImplementedError

    @property
    def _task(self) -> str:
        return "regression" if self.classes is None else "classification"

    @cached_property
    def _ordered_factors(self) -> tuple[str, ...]:
        return tuple(feature.variable for feature in self._features if feature.ordered)

    def _leading_measure(self) -> pd.Series:
        """The importance by which charts rank the variables, named for a reader."""
        raise NotImplementedError

    def _by_variable(self, values: Floats | Ints) -> pd.Series:
        """A value for each feature, summed over those that belong to one variable."""
        variables = [feature.variable for feature in self._features]
        return pd.Series(values).groupby(variables, sort=False).sum()

    def _call_with(self, response: str) -> Call:
        """The call with its response written as R needs it."""
        formula = f"{response} ~ {self.design.terms.formula.right.text}"
        return replace(self.call, formula=formula)
