"""Lessons on any fit's errors."""

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.classification.confusion_matrix import Confusion, confusion
from islr_py.assess.classification.predictions import ClassPredictions
from islr_py.assess.performance import Performance
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, root
from islr_py.core.fit import Fit
from islr_py.core.predictions import TRAINING, Predictions, RowSource
from islr_py.core.response import NominalResponse, NumericResponse
from islr_py.errors import quietly


def error_lessons(fit: Fit, found: Performance | None = None) -> Lessons:
    """The mean squared error, or the error rate and with two classes its parts.

    They are of the rows in ``found``, or else of those that the model was fitted to.
    """
    response = fit.response
    if isinstance(response, NumericResponse):
        if found is None:
            return _squared_error(fit, response.predictions(fit, fit.frame), fit.fitted_rows)
        return _squared_error(fit, found.rows, found.source)
    if not isinstance(response, NominalResponse):
        return {}
    with quietly():
        if found is None:
            return _class_errors(confusion(fit))
        return _class_errors(Confusion.of(ClassPredictions.of(fit, found.rows, found.source)))


def _on_rows(response: str, rows: RowSource, weights: Floats) -> dict[str, object]:
    kind = {"is_training": rows == TRAINING, "is_weighted": (weights != 1).any()}
    return {"response": response, "rows": rows, **kind}


def _squared_error(fit: Fit, predictions: Predictions, rows: RowSource) -> Lessons:
    gaps = predictions.observed - predictions.predicted
    is_known = ~np.isnan(gaps)
    weights = predictions.weights[is_known]
    if not weights.any():
        return {}
    summed, n = float(weights @ gaps[is_known] ** 2), float(weights.sum())
    formula = "MSE = Σ (y − ŷ)² / n" if (weights == 1).all() else "MSE = Σ w (y − ŷ)² / Σ w"
    mean = summed / n
    lines = [line("MSE", Number(summed) / n, mean), line("RMSE", root(mean), np.sqrt(mean))]
    words = _on_rows(fit.design.response, rows, weights)
    return lesson("MSE", "mean_squared_error", formula, lines, **words)


def _class_errors(matrix: Confusion) -> Lessons:
    predictions = matrix.predictions
    counts, rows = matrix.table.to_numpy(dtype=float), predictions.source
    misclassified = Number(counts[~np.eye(len(counts), dtype=bool)].sum())
    lines = [line("error", misclassified / counts.sum(), matrix.error)]
    words = _on_rows(predictions.response, rows, predictions.weights_or_ones)
    words |= {"error": matrix.error, "baseline": matrix.baseline_error}
    formula = "error = rows misclassified / all rows"
    lessons = lesson("error rate", "error_rate", formula, lines, **words)
    if len(counts) != 2:
        return lessons
    (tn, fn), (fp, tp) = counts
    negative, positive = (f"{predictions.response} = {label}" for label in predictions.labels)
    words = {"rows": rows, "negative": negative, "positive": positive}
    for name, formula, right, wrong in [
        ("sensitivity", "TP / (TP + FN)", tp, fn),
        ("specificity", "TN / (TN + FP)", tn, fp),
        ("precision", "TP / (TP + FP)", tp, fp),
    ]:
        rate = float(getattr(matrix, name))
        lines = [line(name, Number(right) / (Number(right) + wrong), rate)]
        lessons |= lesson(name, name, f"{name} = {formula}", lines, rate=rate, **words)
    return lessons
