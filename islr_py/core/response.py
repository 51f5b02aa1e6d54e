"""The kinds of response: how each is read from a frame, predicted, weighted and shown."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats, Ints
from islr_py.core.model_info import ResponseKind
from islr_py.core.response_checks import proportions_and_trials
from islr_py.data.vectors import Factor, Level, level_label
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor, column_of_numbers, levels_first, refuse_unseen

# What nnet, e1071 and MASS call "prob".
_PROBABILITY_TYPES = ("probs", "raw", "posterior")


class Predictor(Protocol):
    """A fit, as far as a Response needs one."""

    def predict_mean(self, frame: ModelFrame) -> Floats: ...
    def predict_probabilities(self, frame: ModelFrame) -> Floats: ...
    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints: ...
    def predict_scores(self, frame: ModelFrame) -> Floats: ...


@dataclass(frozen=True)
class Response:
    """What a model predicts. It holds no rows: it reads them from any frame.

    A weight is a "precision", 1 over the row's variance; a "frequency", the number of cases that
    the row stands for; or the number of "trials" behind a proportion.
    """

    label: str
    classes: tuple[Level, ...] | None = None

    kind: ClassVar[ResponseKind]

    @property
    def weight_means(self) -> Literal["precision", "frequency", "trials"]:
        """What ``weights=`` says of a row."""
        return "precision"

    @property
    def class_labels(self) -> list[str]:
        """The classes as text, if there are any."""
        return [level_label(level) for level in self.classes or ()]

    @property
    def outcome(self) -> str:
        """What ``expected`` measures, for an axis."""
        return self.label

    def observed(self, frame: ModelFrame) -> Any:
        """The response in each row: its value, or its position in ``classes``."""
        raise NotImplementedError

    def case_weights(self, frame: ModelFrame) -> Floats:
        """How much each row counts in an average loss."""
        return frame.weights_or_ones

    def expected(self, fit: Predictor, frame: ModelFrame) -> Floats:
        """A column for the mean, for the second of two classes, or for each of more."""
        return fit.predict_mean(frame)[:, None]

    def predicted(
        self, fit: Predictor, frame: ModelFrame, type: str | None, threshold: float | None
    ) -> pd.Series | pd.DataFrame:
        """What ``predict`` returns."""
        one_of("type", type or "response", ["response"])
        if threshold is not None:
            raise DataError("threshold= is for classifiers, but this model predicts numbers.")
        return frame.series(fit.predict_mean(frame))

    def augmented(self, fit: Predictor, frame: ModelFrame) -> dict[str, Any]:
        """The columns that ``augment`` adds."""
        columns = {".fitted": fit.predict_mean(frame)}
        if frame.response is not None:
            columns[".resid"] = self.observed(frame) - columns[".fitted"]
        return columns


class NumericResponse(Response):
    """A measurement or a count."""

    kind = "numeric"

    def observed(self, frame: ModelFrame) -> Floats:
        assert frame.response is not None
        return column_of_numbers(frame.response, self.label)


@dataclass(frozen=True)
class TrialsResponse(Response):
    """The share of successes in each row's trials: a proportion, or ``cbind(yes, no)``."""

    is_cbind: bool = False

    kind = "trials"

    @property
    def weight_means(self) -> Literal["frequency", "trials"]:
        return "frequency" if self.is_cbind else "trials"

    @property
    def outcome(self) -> str:
        return f"Proportion, {self.label}" if self.is_cbind else self.label

    def observed(self, frame: ModelFrame) -> Floats:
        return proportions_and_trials(frame)[0]

    def case_weights(self, frame: ModelFrame) -> Floats:
        trials = proportions_and_trials(frame)[1]
        return frame.weights_or_ones * (1 if trials is None else trials)


@dataclass(frozen=True)
class NominalResponse(Response):
    """Classes that have no order."""

    classes: tuple[Level, ...] = ()

    kind: ClassVar[ResponseKind] = "nominal"

    @property
    def weight_means(self) -> Literal["frequency"]:
        return "frequency"

    @property
    def outcome(self) -> str:
        return f"Probability of each {self.label}"

    def observed(self, frame: ModelFrame) -> Ints:
        assert frame.response is not None
        factor = levels_first(as_factor(frame.response), self.classes)
        refuse_unseen(factor, len(self.classes), self.label)
        return factor.codes

    def labelled(self, codes: Ints) -> pd.Categorical:
        """Positions in ``classes`` as users know them. -1 is missing."""
        return Factor(codes, self.classes, ordered=self.kind == "ordinal").to_pandas()

    def expected(self, fit: Predictor, frame: ModelFrame) -> Floats:
        return fit.predict_probabilities(frame)

    def predicted(
        self, fit: Predictor, frame: ModelFrame, type: str | None, threshold: float | None
    ) -> pd.Series | pd.DataFrame:
        kind = "prob" if type in _PROBABILITY_TYPES else type or "class"
        if one_of("type", kind, ["class", "prob"]) == "class":
            return frame.series(self.labelled(fit.predict_codes(frame, threshold)))
        if threshold is not None:
            raise DataError('threshold= goes with type="class".')
        return frame.table(fit.predict_probabilities(frame), list(self.classes))

    def augmented(self, fit: Predictor, frame: ModelFrame) -> dict[str, Any]:
        names = (f".prob_{label}" for label in self.class_labels)
        by_class = dict(zip(names, fit.predict_probabilities(frame).T, strict=True))
        return {".fitted": self.labelled(fit.predict_codes(frame)), **by_class}


class OrdinalResponse(NominalResponse):
    """Classes from the lowest to the highest."""

    kind = "ordinal"


class BinaryResponse(NominalResponse):
    """Two classes, of which the second is the event."""

    kind = "binary"

    @property
    def outcome(self) -> str:
        return f"P({self.label} = {self.class_labels[1]})"

    def expected(self, fit: Predictor, frame: ModelFrame) -> Floats:
        return fit.predict_probabilities(frame)[:, 1:]


def response_of(
    frame: ModelFrame, classes: tuple[Level, ...] | None = None, *, is_binomial: bool = False
) -> Response:
    """The Response of a model that predicts these classes, or else proportions or numbers."""
    label = frame.design.response
    if classes is not None:
        return (BinaryResponse if len(classes) == 2 else NominalResponse)(label, classes)
    if is_binomial:
        return TrialsResponse(label, is_cbind=np.ndim(getattr(frame.response, "values", 0)) == 2)
    return NumericResponse(label)
