"""A classifier's predictions beside the truth, as plain arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess import assessed_rows
from islr_py.core.fit import Fit
from islr_py.core.predictions import NEW, TRAINING, Predictions, RowSource
from islr_py.core.response import Predictor
from islr_py.core.result import Result, VerbAsMethod
from islr_py.core.ties import with_ties_restored
from islr_py.data.frames import Data
from islr_py.data.vectors import Level, level_label
from islr_py.errors import DataError, NotApplicableError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import PerRow
from islr_py.results.code import Code, PythonCall, PythonScript, without_none
from islr_py.results.document import Description, Headline, Prose, Section
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.wording import say


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassPredictions:
    """What a confusion matrix, a ROC curve and a calibration plot are made from.

    ``observed`` and ``predicted`` are positions in ``classes``; a prediction of -1 is none.
    ``scores`` rank the rows of two classes, higher meaning the second; by default they are its
    probabilities. ``probabilities`` may be a function, called only if they are needed: an SVM's
    cost five refits.
    """

    model: str
    formula: str
    response: str
    classes: tuple[Level, ...]
    source: RowSource
    observed: Ints
    predicted: Ints
    probabilities: Floats | Callable[[], Floats] | None = None
    scores: Floats | None = None
    weights: Floats | None = None
    are_counted: bool = False
    n_left_out: int = 0
    python: PythonScript = field(default_factory=PythonScript)
    overlap: tuple[str, ...] = ()

    @classmethod
    def of(cls, fit: Fit, rows: Predictions, source: RowSource) -> "ClassPredictions":
        """A classifier's predictions, however they were made."""
        assert fit.classes is not None
        return cls(
            model=fit.title,
            formula=fit.design.terms.formula.text,
            response=fit.design.response,
            classes=fit.classes,
            source=source,
            observed=rows.observed.astype(np.intp),
            predicted=np.nan_to_num(rows.predicted, nan=-1).astype(np.intp),
            probabilities=rows.probabilities,
            scores=rows.scores,
            weights=None if (rows.weights == 1).all() else rows.weights,
            are_counted=rows.counts is not None,
        )

    def __len__(self) -> int:
        return len(self.observed)

    @cached_property
    def probability_matrix(self) -> Floats:
        """A column of probabilities for each class."""
        if self.probabilities is None:
            raise DataError("This needs predicted probabilities, but there are only classes.")
        return self.probabilities() if callable(self.probabilities) else self.probabilities

    @property
    def labels(self) -> list[str]:
        """The classes as R writes them."""
        return [level_label(level) for level in self.classes]

    @property
    def weights_or_ones(self) -> Floats:
        """How much each row counts."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def rows_phrase(self) -> str:
        """Such as "200 new rows"."""
        if self.are_counted:
            return self.source.counted(int(self.weights_or_ones.sum()), are_cases=True)
        rows = self.source.counted(len(self))
        return rows if self.weights is None else f"{rows}, counted by weight"

    @property
    def notes(self) -> tuple[str, ...]:
        """A note on any rows left out, and on any new rows that are training rows."""
        return self.overlap + assessed_rows.left_out_notes(self.n_left_out)

    @property
    def cautions(self) -> list[Prose]:
        """A reminder, if these are training figures."""
        return [say("classification.training_caution")] if self.source == TRAINING else []

    def scores_for(self, code: int) -> Floats:
        """What ranks the rows, higher meaning this class."""
        if self.scores is not None and code == 1:
            return self.scores
        return self.probability_matrix[:, code]

    def usable(self) -> "ClassPredictions":
        """Only the rows that have a prediction and some weight."""
        has_weight, has_prediction = self.weights_or_ones > 0, self.predicted >= 0
        kept = has_weight & has_prediction
        if not kept.any():
            raise DataError(assessed_rows.NOTHING_TO_ASSESS)
        if kept.all():
            return self
        return replace(
            self,
            observed=self.observed[kept],
            predicted=self.predicted[kept],
            probabilities=None if self.probabilities is None else self.probability_matrix[kept],
            scores=None if self.scores is None else self.scores[kept],
            weights=None if self.weights is None else self.weights[kept],
            n_left_out=self.n_left_out + int((has_weight & ~has_prediction).sum()),
        )


class ClassifierResult(Result):
    """What a confusion matrix and a ROC curve share."""

    predictions: ClassPredictions

    explain = VerbAsMethod()

    def description(
        self, headlines: list[Headline], findings: list[Prose], section: Section
    ) -> Description:
        """A report on these predictions."""
        own = self.predictions
        facts, said = {"Model": own.model, "Assessed on": own.rows_phrase}, findings + own.cautions
        return Description(
            self.title, own.formula, facts, headlines, said, [section], self.notes, own.python
        )


def printed(parts: Sequence[str], cautions: Sequence[Prose], notes: Sequence[str]) -> str:
    """An assessment's text: its parts, then any cautions and notes, each as a paragraph."""
    paragraphs = [*parts, *(wrapped(str(caution), hanging="") for caution in cautions)]
    return with_notes("\n\n".join(paragraphs), notes)


def _probabilities(fit: Predictor, frame: ModelFrame) -> Floats:
    return with_ties_restored(fit.predict_probabilities(frame), frame)


def predictions_of(
    fit: Fit,
    newdata: Data | None,
    weights: PerRow,
    verb: str,
    choices: Mapping[str, Any],
    threshold: float | None = None,
) -> ClassPredictions:
    """A classifier's predictions for new rows, or else for its training rows."""
    frame = assessed_rows.assessed_frame(fit, newdata, weights, verb)
    if fit.classes is None:
        raise NotApplicableError(
            f"{verb}() is for classifiers, but this model ({fit.title}) predicts numbers. "
            "The nearest is test_error()."
        )
    model = assessed_rows.chosen_model(
        fit, newdata, choices, verb, "level" if verb == "roc" else "threshold"
    )
    rows = fit.response.predictions(model, frame, threshold)
    probabilities = partial(_probabilities, model, frame)
    leading = [Code("fit")] if newdata is None else [Code("fit"), Code("newdata")]
    call = PythonCall(verb, leading, without_none(threshold=threshold, weights=weights, **choices))
    return replace(
        ClassPredictions.of(fit, rows, fit.fitted_rows if newdata is None else NEW),
        # A chosen model reads newdata again, which by later may have changed.
        probabilities=probabilities() if choices else probabilities,
        weights=frame.weights,
        n_left_out=0 if newdata is None else frame.n_missing,
        overlap=assessed_rows.leak_notes(fit, newdata, frame),
        python=PythonScript(fit.python_code, call),
    )
