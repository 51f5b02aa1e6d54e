"""Charts of a classifier's predictions."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Floats
from islr_py.assess.classification.predictions import ClassPredictions
from islr_py.core.result import ChartMakers
from islr_py.errors import DataError
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.roc import Ranking
from islr_py.results.charts import Axis, Chart, Guide, Intervals, Labels, Line, Regions
from islr_py.results.document import Panels
from islr_py.results.printing import axis_labels
from islr_py.results.readable import readable
from islr_py.results.wording import say

_UNIT = (-0.02, 1.02)
_MOST_CALIBRATED_CLASSES = 6
_MOST_LABELLED_CLASSES = 20


def matrix_chart(counts: pd.DataFrame) -> Chart:
    """The confusion matrix, with right answers in one tint and mistakes in another."""
    values, at = counts.to_numpy(dtype=np.float64), np.arange(len(counts))
    tints = np.where(values > 0, 1 - np.eye(len(counts), dtype=np.intp), -1)
    labels = []
    if len(counts) <= _MOST_LABELLED_CLASSES:
        rows, columns = np.divmod(np.arange(values.size), len(counts))
        texts = [readable(value) for value in values.ravel()]
        labels.append(Labels(columns, rows, texts, "centre", colour="ink"))
    across = Axis.of_levels("True class", axis_labels(counts.columns))
    down = Axis.of_levels("Predicted class", axis_labels(counts.index), reverse=True)
    alt = "The number of rows with each predicted and true class."
    return Chart("Confusion matrix", across, down, [Regions(at, at, tints), *labels], alt=alt)


def roc_chart(rankings: Mapping[str, Ranking]) -> Chart:
    """A curve for each label, and the diagonal that guessing gives."""
    curves = [
        Line(1 - r.specificity, r.sensitivity, label=f"{label} (AUC {r.area:.3f})", colour=k)
        for k, (label, r) in enumerate(rankings.items())
    ]
    title = "ROC curve" if len(curves) == 1 else "ROC curves"
    across = Axis("False positive rate (1 − specificity)", limits=_UNIT)
    up = Axis("True positive rate (sensitivity)", limits=_UNIT)
    alt = "True against false positive rate as the threshold varies."
    return Chart(title, across, up, [Guide(slope=1), *curves], alt=alt, equal_scales=True)


def by_probability(predictions: ClassPredictions) -> ChartMakers:
    """The plots that a confusion matrix and a ROC curve both offer."""
    makers = {"threshold": threshold_charts, "calibration": calibration_charts}
    return {which: partial(maker, predictions) for which, maker in makers.items()}


def threshold_charts(predictions: ClassPredictions) -> list[Chart]:
    """The overall error rate, and that within each of two classes, against the threshold."""
    if len(predictions.classes) != 2:
        raise DataError("A plot against the threshold needs a response with two classes.")
    if predictions.probabilities is None:
        scores, axis = predictions.scores_for(1), Axis("Threshold on the score")
        thresholds = np.linspace(scores.min(), scores.max(), 501)
    else:
        scores, thresholds = predictions.probability_matrix[:, 1], np.linspace(0, 1, 501)
        axis = Axis(
            f"Threshold on P({predictions.response} = {predictions.labels[1]})", limits=_UNIT
        )
    # A row is called positive at every threshold before its slot.
    slots, weights = np.searchsorted(thresholds, scores), predictions.weights_or_ones
    cleared, missed = (
        np.bincount(slots, weights * (predictions.observed == k), len(thresholds)).cumsum()
        for k in (0, 1)
    )
    false = cleared[-1] - cleared
    layers = [Line(thresholds, (false + missed) / weights.sum(), label="All rows", colour="ink")]
    for k, (wrong, total) in enumerate([(false, cleared[-1]), (missed, missed[-1])]):
        if total:
            label = f"Truly {predictions.labels[k]}"
            layers.append(Line(thresholds, wrong / total, label=label, colour=k, dash="dashed"))
    alt = "Error rates, overall and within each class, against the threshold."
    return [Chart("Error rates", axis, Axis("Share misclassified", limits=_UNIT), layers, alt=alt)]


def calibration_charts(predictions: ClassPredictions, bins: int = 10) -> list[Chart]:
    """Observed share against mean predicted probability, in bins of equal width.

    Bars are Wilson's 95% intervals. With more than two classes, the first six have a chart each.
    """
    bins = whole_number("bins", bins, 2, 1000)
    n_classes = len(predictions.classes)
    codes = [1] if n_classes == 2 else range(min(n_classes, _MOST_CALIBRATED_CLASSES))
    charts = []
    for code in codes:
        label = predictions.labels[code]
        points = _calibration(predictions, code, bins)
        title = "Calibration" if n_classes == 2 else f"Calibration: {label}"
        across = Axis(f"Predicted P({predictions.response} = {label})", limits=_UNIT)
        up = Axis("Observed share", limits=_UNIT)
        layers = [Guide(slope=1), Intervals(*points, colour=0 if n_classes == 2 else code)]
        alt = f"The observed share of {label} against its predicted probability."
        charts.append(Chart(title, across, up, layers, alt=alt, equal_scales=True))
    return charts


def probability_panels(predictions: ClassPredictions) -> list[Panels]:
    """Calibration, and for two classes the error rates by threshold, as a report's figure."""
    if predictions.probabilities is None:
        return []
    of_two = len(predictions.classes) == 2
    charts = calibration_charts(predictions) + (threshold_charts(predictions) if of_two else [])
    caption = say(
        "classification.calibration.reading", rows=predictions.source, has_threshold=of_two
    )
    return [Panels(charts, caption)]


def _calibration(
    rows: ClassPredictions, code: int, bins: int
) -> tuple[Floats, Floats, Floats, Floats]:
    probabilities, weights = rows.probability_matrix[:, code], rows.weights_or_ones
    outcomes = (rows.observed == code).astype(np.float64)
    slots = np.unique(np.minimum(probabilities * bins // 1, bins - 1), return_inverse=True)[1]
    totals = np.bincount(slots, weights)
    predicted, share = (np.bincount(slots, weights * v) / totals for v in (probabilities, outcomes))
    sizes = totals**2 / np.bincount(slots, weights**2) if (weights % 1).any() else totals
    pull = t_multiplier(0.95, np.inf) ** 2 / sizes
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return predicted, share, centre - margin, centre + margin
