"""The confusion matrix, and the rates that come from it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import number, positive, within_memory
from islr_py.arrays import Floats
from islr_py.assess.classification import charts
from islr_py.assess.classification.predictions import (
    ClassifierResult,
    ClassPredictions,
    predictions_of,
    printed,
)
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMakers
from islr_py.data.frames import Data
from islr_py.data.vectors import Level
from islr_py.formula.inputs import PerRow
from islr_py.results import document as doc
from islr_py.results.crosstab import CrossTable
from islr_py.results.printing import vector_text
from islr_py.results.readable import percent, readable
from islr_py.results.tables import Table
from islr_py.results.wording import say

_DIGITS = 4
_USUAL_THRESHOLD = 0.5


@within_memory
def confusion(
    fit: Fit,
    newdata: Data | None = None,
    threshold: float | None = _USUAL_THRESHOLD,
    *,
    weights: PerRow = None,
    **choices: Any,
) -> "Confusion":
    """Count a classifier's predictions against the true classes.

    Parameters
    ----------
    fit : a fitted classifier
    newdata : table or path, optional
        Must hold the response. The default is the training rows, counted by the fit's weights.
    threshold : float
        With two classes, the probability above which the second, positive, class is predicted.
        At 0.5 the classes are those of ``predict(type="class")``.
    weights : str, array or Series, optional
        How much each new row counts. The default is as for :func:`test_error`.
    **choices
        As for :func:`test_error`.

    Returns
    -------
    Confusion
        ``.table`` has the predicted class down and the true class across, and each printed rate is
        an attribute. ``.f_score(beta)`` is (1 + β²) TP / ((1 + β²) TP + β² FN + FP), and
        ``.n_left_out`` counts the rows with a missing value or no prediction.

    Examples
    --------
    >>> from islr_py import lda, load_data
    >>> fit = lda("default ~ balance + student", load_data("Default"))
    >>> confusion(fit, threshold=0.2).table
             true
    predicted   No  Yes
          No  9432  138
          Yes  235  195
    """
    is_usual = threshold is None or number("threshold", threshold, 0, 1) == _USUAL_THRESHOLD
    moved = None if is_usual else threshold
    return Confusion.of(predictions_of(fit, newdata, weights, "confusion", choices, moved), moved)


class Confusion(ClassifierResult):
    """The result of ``confusion``.

    With two classes, each rate is a number for the ``positive`` class. With more, it is a Series
    that takes each class against the rest. A rate of nothing out of nothing is NaN.
    """

    threshold: float | None = None

    @classmethod
    def of(cls, predictions: ClassPredictions, threshold: float | None = None) -> "Confusion":
        """From any predictions. ``threshold`` is the one that made them, if it was moved."""
        usable = predictions.usable()
        return cls(predictions=usable, threshold=threshold, notes=usable.notes)

    title = "Confusion matrix"

    @property
    def table(self) -> CrossTable:
        """The rows with each predicted class (down) and true class (across)."""
        counts, classes = self._counts, list(self.predictions.classes)
        cells = counts.copy() if (counts % 1).any() else counts.astype(np.int64)
        return CrossTable(
            cells, pd.Index(classes, name="predicted"), pd.Index(classes, name="true")
        )

    @property
    def positive(self) -> Level | None:
        """The second of two classes, which the rates describe."""
        classes = self.predictions.classes
        return classes[1] if len(classes) == 2 else None

    @property
    def n_left_out(self) -> int:
        """The number of rows with a missing value or no prediction."""
        return self.predictions.n_left_out

    @property
    def accuracy(self) -> float:
        """The share classified correctly."""
        return float(np.trace(self._counts) / self._counts.sum())

    @property
    def error(self) -> float:
        """The share misclassified."""
        return float(self._mistakes.sum() / self._counts.sum())

    @property
    def baseline_error(self) -> float:
        """The error of always predicting the class that is commonest in these rows."""
        return float(1 - self._counts.sum(axis=0).max() / self._counts.sum())

    @property
    def sensitivity(self) -> float | pd.Series:
        """TP / (TP + FN), also called recall."""
        return self._rate(self.by_class["sensitivity"])

    @property
    def specificity(self) -> float | pd.Series:
        """TN / (TN + FP)."""
        return self._rate(self.by_class["specificity"])

    @property
    def precision(self) -> float | pd.Series:
        """TP / (TP + FP), the positive predictive value."""
        return self._rate(self.by_class["precision"])

    @property
    def npv(self) -> float | pd.Series:
        """TN / (TN + FN), the negative predictive value."""
        return self._rate(self.by_class["npv"])

    @property
    def f1(self) -> float | pd.Series:
        """The harmonic mean of precision and sensitivity."""
        return self._rate(self.by_class["f1"])

    def f_score(self, beta: float = 1.0) -> float | pd.Series:
        """(1 + β²) TP / ((1 + β²) TP + β² FN + FP). A larger β favours sensitivity."""
        scores = self._f_scores(positive("beta", beta))
        return self._rate(pd.Series(scores, list(self.predictions.classes), name="f_score"))

    @property
    def by_class(self) -> Table:
        """Every rate, with each class in turn as the positive one."""
        counts = self._counts
        hits, missed, false = np.diag(counts), self._mistakes.sum(0), self._mistakes.sum(1)
        others = 1 - np.eye(len(counts))
        rejected = (others @ counts * others).sum(axis=1)
        rates = {
            "sensitivity": _share(hits, missed),
            "specificity": _share(rejected, false),
            "precision": _share(hits, false),
            "npv": _share(rejected, missed),
            "f1": self._f_scores(1.0),
        }
        return Table.of(pd.DataFrame(rates, list(self.predictions.classes)), digits=_DIGITS)

    def __str__(self) -> str:
        predictions = self.predictions
        heading = f"Confusion matrix for {predictions.response}, on {predictions.rows_phrase}"
        rates = vector_text(self._figures(), _DIGITS)
        if self.positive is None:
            rates += f"\n\n{self.by_class!r}"
        else:
            heading += f"\nPositive class: {predictions.labels[1]}{self._threshold_phrase}"
        return printed([heading, repr(self.table), rates], predictions.cautions, self.notes)

    def tidy(self) -> pd.DataFrame:
        """A row of rates for each class."""
        return Table.of(self.by_class.rename_axis("class").reset_index())

    def glance(self) -> pd.DataFrame:
        """Accuracy and error, and with two classes the positive one's rates."""
        return Table.of(self._figures().to_frame().T)

    def blocks(self) -> list[doc.Block]:
        """The matrix and its rates, for a section of any report."""
        predictions, labels = self.predictions, self.predictions.labels
        rows, truths = pd.Index(labels, name="Predicted"), [f"True {label}" for label in labels]
        counts = pd.DataFrame(self.table.to_numpy(), rows, truths)
        names = ["Sensitivity", "Specificity", "Precision", "NPV", "F1"]
        rates = pd.DataFrame(self.by_class.to_numpy(), rows.rename("Class"), names)
        rates = rates if self.positive is None else rates.iloc[1:]
        caption = (
            f"Predicted against true class{self._threshold_phrase}: {predictions.rows_phrase}."
        )
        meaning = say("classification.confusion.rates")
        return [doc.Tabular(counts, doc.Prose(caption)), doc.Tabular(rates, meaning)]

    def describe(self) -> doc.Description:
        predictions = self.predictions
        headlines = [
            doc.Headline("Error rate", percent(self.error), str(predictions.source)),
            doc.Headline("Baseline", percent(self.baseline_error), "always the commonest class"),
        ]
        if self.positive is not None:
            for name, code in (("sensitivity", 1), ("specificity", 0)):
                rate, label = percent(self._figures()[name]), predictions.labels[code]
                headlines.append(doc.Headline(name.title(), rate, f"of true {label} found"))
        blocks = [*self.blocks(), *charts.probability_panels(predictions)]
        heading = "Predicted and true classes"
        section = doc.Section("confusion", heading, blocks, doc.Part.PERFORMANCE)
        return self.description(headlines, self._findings(), section)

    def _findings(self) -> list[doc.Prose]:
        predictions, missed = self.predictions, 1 - self.by_class["sensitivity"].to_numpy()
        commonest = predictions.labels[int(self._counts.sum(axis=0).argmax())]
        hardest = int(np.nanargmax(missed))
        errors = {"error": self.error, "baseline": self.baseline_error, "commonest": commonest}
        overall = say("classification.confusion.error", rows=predictions.source, **errors)
        label = predictions.labels[hardest]
        worst = say("classification.confusion.worst_class", label=label, missed=missed[hardest])
        return [overall, worst] if self.error else [overall]

    def _chart_makers(self) -> ChartMakers:
        return {
            "matrix": lambda: [charts.matrix_chart(self.table)],
            **charts.by_probability(self.predictions),
        }

    @cached_property
    def _counts(self) -> Floats:
        predictions, size = self.predictions, len(self.predictions.classes)
        cells = predictions.predicted * size + predictions.observed
        counts = np.bincount(cells, predictions.weights_or_ones, size * size)
        return counts.astype(np.float64).reshape(size, size)

    @property
    def _mistakes(self) -> Floats:
        return self._counts - np.diag(np.diag(self._counts))

    @property
    def _threshold_phrase(self) -> str:
        return "" if self.threshold is None else f", at threshold {readable(self.threshold, 6)}"

    def _f_scores(self, beta: float) -> Floats:
        missed, false = self._mistakes.sum(axis=0), self._mistakes.sum(axis=1)
        return _share((1 + beta**2) * np.diag(self._counts), beta**2 * missed + false)

    def _rate(self, by_class: pd.Series) -> float | pd.Series:
        return by_class if self.positive is None else float(by_class.iloc[1])

    def _figures(self) -> pd.Series:
        overall = pd.Series({"accuracy": self.accuracy, "error": self.error})
        return overall if self.positive is None else pd.concat([overall, self.by_class.iloc[1]])


def _share(part: Floats, rest: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return part / (part + rest)
