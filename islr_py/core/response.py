"""The kinds of response: how each is read from a frame, weighted, predicted and scored.

Resampling and reports ask the Response, so a new kind is a new class here. It may observe several
columns, predict something other than a mean, and be scored by a pooled Loss.
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats, Ints
from islr_py.core.model_info import ResponseKind
from islr_py.core.predictions import AUC, FOR_CLASSES, FOR_NUMBERS, Loss, Predictions, deviance_of
from islr_py.core.response_checks import proportions_and_trials
from islr_py.core.ties import with_ties_restored
from islr_py.data.vectors import Factor, Level, Numeric, level_label
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor, column_of_numbers, levels_first, refuse_unseen
from islr_py.numerics.families import Binomial, Family, are_whole, family_named
from islr_py.numerics.irls import Problem, irls
from islr_py.results.readable import percent, readable

# What nnet, e1071 and MASS call "prob".
_PROBABILITY_TYPES = ("probs", "raw", "posterior")
# Every float above this is a whole number.
_MOST_CASES = 2**53
# In so many rows, no table of counts has the same count throughout each class.
_FEWEST_ROWS_OF_CLASS_WEIGHTS = 20

_Threshold = float | None


class Predictor(Protocol):
    """A fit, as far as a Response needs one."""

    @property
    def classes(self) -> tuple[Level, ...] | None: ...
    def predict_mean(self, frame: ModelFrame) -> Floats: ...
    def predict_probabilities(self, frame: ModelFrame) -> Floats: ...
    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints: ...
    def predict_scores(self, frame: ModelFrame) -> Floats: ...


@dataclass(frozen=True)
class Response:
    """What a model predicts. It holds no rows: it reads them from any frame.

    A weight is a "precision", 1 over the row's variance; a "frequency", the number of cases that
    the row stands for; or the number of "trials" behind a proportion. A ``family`` says on
    what scale an offset is.
    """

    label: str
    classes: tuple[Level, ...] | None = None
    family: Family | None = field(default=None, kw_only=True, compare=False, repr=False)

    kind: ClassVar[ResponseKind]
    # Whether it is one of a few values, which no rescaling moves.
    is_discrete: ClassVar[bool] = False
    # The ``type`` of prediction that a scored file gets. None leaves it to the model.
    scored_type: ClassVar[str | None] = None

    @property
    def error_name(self) -> str:
        """The default loss, as a sentence names it."""
        return "error rate" if self.is_discrete else self.default_loss.name

    @property
    def weight_means(self) -> Literal["precision", "frequency", "trials"]:
        """What ``weights=`` says of a row."""
        return "precision"

    @property
    def class_labels(self) -> list[str]:
        """The classes as text, if there are any."""
        return [level_label(level) for level in self.classes or ()]

    @property
    def event(self) -> str | None:
        """What a probability or a proportion is of, such as "default = Yes"."""
        return None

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

    def frequencies(self, frame: ModelFrame) -> Ints | None:
        """How many cases each row stands for, if the weights are counts and some exceed 1."""
        weights = frame.weights
        if weights is None or self.weight_means != "frequency" or (weights % 1).any():
            return None
        return (
            weights.astype(np.intp)
            if weights.max(initial=0) > 1 and weights.sum() < _MOST_CASES
            else None
        )

    def require_enough(self, frame: ModelFrame, rows: Ints) -> None:
        """Refuse a refit to these rows, if on their own they would be misread."""

    def subjects(self, frame: ModelFrame) -> Ints | None:
        """A code for each row, if the response itself shows that some are of one subject."""
        return None

    def labelled(self, values: Any) -> Any:
        """Observed or predicted values as users know them."""
        return values.copy()

    def losses(self, family: Family | None = None) -> dict[str, Loss]:
        """What ``loss=`` may name for a model with this family, or none. The default is first."""
        raise NotImplementedError

    @property
    def default_loss(self) -> Loss:
        """The measure of error where no other is asked for."""
        return next(iter(self.losses().values()))

    def error_text(self, error: float) -> str:
        """A value of the default loss, for a sentence."""
        return percent(error) if self.is_discrete else readable(error)

    def error_scale(self, rows: Predictions) -> float:
        """What divides the default loss in these rows to put it on a scale of 0 to 1."""
        return 1.0 if self.is_discrete else float(np.var(rows.observed)) or np.inf

    def blank(
        self, frame: ModelFrame, *, probabilities: bool = False, scores: bool = True
    ) -> Predictions:
        """A frame's rows, with room for predictions and for what else the response has."""
        observed = np.array(self.observed(frame), dtype=np.float64)
        nothing, weights = np.full(len(frame), np.nan), self.case_weights(frame)
        return Predictions(observed, nothing, weights, counts=self.frequencies(frame))

    def place(
        self, rows: Predictions, at: Ints, fit: Predictor, frame: ModelFrame, threshold: _Threshold
    ) -> None:
        """Write a fit's predictions for a frame at these of the rows."""
        raise NotImplementedError

    def predictions(
        self, fit: Predictor, frame: ModelFrame, threshold: float | None = None, **room: bool
    ) -> Predictions:
        """A fit's predictions beside the truth. ``room`` is as for ``blank``."""
        rows = self.blank(frame, **room)
        self.place(rows, np.arange(len(frame)), fit, frame, threshold)
        return rows

    def baseline(
        self, rows: Predictions, training: ModelFrame, offset: Floats | None = None
    ) -> Predictions:
        """The same rows, as predicted from the training rows' response and any offset alone."""
        raise NotImplementedError

    def _means_at(self, offset: Floats, training: ModelFrame, usual_family: str) -> Floats:
        """The means at these offsets, by the model with an intercept and no predictors."""
        family, ones = self.family or family_named(usual_family), np.ones((len(training), 1))
        y, weights = self.observed(training).astype(np.float64), self.case_weights(training)
        found = irls(Problem(ones, y, weights, family, training.offset, intercept=True))
        return family.link.mean(found.solution.coefficients[0] + offset)

    def expected(self, fit: Predictor, frame: ModelFrame) -> Floats:
        """A column for the mean, for the second of two classes, or for each of more."""
        raise NotImplementedError

    def predicted(
        self, fit: Predictor, frame: ModelFrame, type: str | None, threshold: float | None
    ) -> pd.Series | pd.DataFrame:
        """What ``predict`` returns."""
        raise NotImplementedError

    def augmented(self, fit: Predictor, frame: ModelFrame) -> dict[str, Any]:
        """The columns that ``augment`` adds."""
        raise NotImplementedError


class NumericResponse(Response):
    """A measurement or a count, of which a model predicts the mean."""

    kind: ClassVar[ResponseKind] = "numeric"
    scored_type = "response"

    def observed(self, frame: ModelFrame) -> Floats:
        assert frame.response is not None
        return column_of_numbers(frame.response, self.label)

    def losses(self, family: Family | None = None) -> dict[str, Loss]:
        return FOR_NUMBERS | ({"deviance": deviance_of(family)} if family else {})

    def place(
        self, rows: Predictions, at: Ints, fit: Predictor, frame: ModelFrame, threshold: _Threshold
    ) -> None:
        rows.predicted[at] = _means(fit, frame, threshold)

    def baseline(
        self, rows: Predictions, training: ModelFrame, offset: Floats | None = None
    ) -> Predictions:
        if offset is not None:
            return replace(rows, predicted=self._means_at(offset, training, "gaussian"))
        mean = np.average(self.observed(training), weights=self.case_weights(training))
        return replace(rows, predicted=np.full(len(rows), mean))

    def expected(self, fit: Predictor, frame: ModelFrame) -> Floats:
        return fit.predict_mean(frame)[:, None]

    def predicted(
        self, fit: Predictor, frame: ModelFrame, type: str | None, threshold: float | None
    ) -> pd.Series | pd.DataFrame:
        one_of("type", type or "response", ["response"])
        return frame.series(_means(fit, frame, threshold))

    def augmented(self, fit: Predictor, frame: ModelFrame) -> dict[str, Any]:
        columns = {".fitted": fit.predict_mean(frame)}
        if frame.response is not None:
            columns[".resid"] = self.observed(frame) - columns[".fitted"]
        return columns


class CountResponse(NumericResponse):
    """Whole counts with whole weights, which in a likelihood for counts repeat the rows."""

    @property
    def weight_means(self) -> Literal["frequency"]:
        return "frequency"


def _means(fit: Predictor, frame: ModelFrame, threshold: float | None) -> Floats:
    if threshold is not None:
        raise DataError("threshold= is for classifiers, but this model predicts numbers.")
    return fit.predict_mean(frame)


@dataclass(frozen=True)
class TrialsResponse(NumericResponse):
    """The share of successes in each row's trials: a proportion, or ``cbind(yes, no)``.

    ``successes`` names what is counted.
    """

    is_cbind: bool = False
    successes: str = ""

    kind = "trials"

    @property
    def weight_means(self) -> Literal["frequency", "trials"]:
        return "frequency" if self.is_cbind else "trials"

    @property
    def event(self) -> str:
        return self.successes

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
    is_discrete = True
    scored_type = "class"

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

    def frequencies(self, frame: ModelFrame) -> Ints | None:
        """Weights that differ only between the classes balance them, and count nothing."""
        counts = super().frequencies(frame)
        if counts is None or len(frame) < _FEWEST_ROWS_OF_CLASS_WEIGHTS or np.ptp(counts) == 0:
            return counts
        by_class = pd.Series(counts).groupby(self.observed(frame))
        return None if (by_class.min() == by_class.max()).all() else counts

    def labelled(self, values: Any) -> pd.Categorical:
        """From positions in ``classes``. NaN and -1 are missing."""
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
        return Factor(codes, self.classes, ordered=self.kind == "ordinal").to_pandas()

    def losses(self, family: Family | None = None) -> dict[str, Loss]:
        return dict(FOR_CLASSES)

    def blank(
        self, frame: ModelFrame, *, probabilities: bool = False, scores: bool = True
    ) -> Predictions:
        n, n_classes = len(frame), len(self.classes)
        return replace(
            super().blank(frame),
            probabilities=np.full((n, n_classes), np.nan) if probabilities else None,
            scores=np.full(n, np.nan) if scores and n_classes == 2 else None,
        )

    def place(
        self, rows: Predictions, at: Ints, fit: Predictor, frame: ModelFrame, threshold: _Threshold
    ) -> None:
        """A refit may know fewer of the classes."""
        known = fit.classes or ()
        columns = Factor(np.arange(len(known)), known).with_levels(self.classes).codes
        if (columns < 0).any():
            raise DataError(
                "The response's classes change with the rows. Make them a column first."
            )
        rows.predicted[at] = np.append(columns, np.nan)[fit.predict_codes(frame, threshold)]
        if rows.probabilities is not None:
            rows.probabilities[at] = 0.0
            chances = with_ties_restored(fit.predict_probabilities(frame), frame)
            rows.probabilities[np.ix_(at, columns)] = chances
            rows.probabilities[~rows.is_predicted] = np.nan
        if rows.scores is not None:
            rows.scores[at] = with_ties_restored(fit.predict_scores(frame), frame)

    def baseline(
        self, rows: Predictions, training: ModelFrame, offset: Floats | None = None
    ) -> Predictions:
        if offset is not None and len(self.classes) == 2:
            second = self._means_at(offset, training, "binomial")
            return rows.by_probability(np.column_stack([1 - second, second]))
        weights, n = self.case_weights(training), len(rows)
        shares = np.bincount(self.observed(training), weights, len(self.classes)) / weights.sum()
        commonest = np.full(n, float(shares.argmax()))
        every = np.broadcast_to(shares, (n, len(shares)))
        return replace(rows, predicted=commonest, probabilities=every, scores=None)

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
    def event(self) -> str:
        return f"{self.label} = {self.class_labels[1]}"

    @property
    def outcome(self) -> str:
        return f"P({self.event})"

    def losses(self, family: Family | None = None) -> dict[str, Loss]:
        return FOR_CLASSES | {"auc": AUC}

    def expected(self, fit: Predictor, frame: ModelFrame) -> Floats:
        return fit.predict_probabilities(frame)[:, 1:]


def response_of(
    frame: ModelFrame, classes: tuple[Level, ...] | None = None, *, family: Family | None = None
) -> Response:
    """The Response of a model that predicts these classes, or else proportions or numbers."""
    label = frame.design.response
    if classes is not None:
        return (BinaryResponse if len(classes) == 2 else NominalResponse)(
            label, classes, family=family
        )
    if isinstance(family, Binomial):
        counts = frame.response
        if not isinstance(counts, Numeric) or counts.values.ndim == 1:
            return TrialsResponse(label, successes=label, family=family)
        first = (counts.names and counts.names[0]) or f"the first column of {label}"
        return TrialsResponse(label, is_cbind=True, successes=first, family=family)
    if family and family.is_discrete and not family.is_quasi:
        table = CountResponse(label, family=family)
        if table.frequencies(frame) is not None and are_whole(table.observed(frame)):
            return table
    return NumericResponse(label, family=family)
