"""Lessons on how well any model predicts: its mean squared error, or its rates and AUC."""

from contextlib import suppress

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.classification.confusion_matrix import Confusion, confusion
from islr_py.assess.classification.predictions import ClassPredictions
from islr_py.assess.classification.roc_curves import Roc
from islr_py.assess.performance import Performance
from islr_py.assess.teaching import arithmetic as maths
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.core.fit import Fit
from islr_py.core.predictions import TRAINING, Predictions, RowSource
from islr_py.core.response import NominalResponse, NumericResponse
from islr_py.errors import DataError, quietly

GINI = "G = Σ p̂ₖ (1 − p̂ₖ), where p̂ₖ is the share of the rows in class k"
_MOST_CLASSES = 6


def error_lessons(fit: Fit, found: Performance | None = None) -> Lessons:
    """The mean squared error, or the error rate and with two classes its parts and AUC.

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
            matrix = confusion(fit)
        else:
            matrix = Confusion.of(ClassPredictions.of(fit, found.rows, found.source))
        lessons = class_error_lessons(matrix)
        if len(response.class_labels) == 2:
            with suppress(DataError):  # Rows of one class have no ROC curve.
                lessons |= auc_lesson(Roc.of(matrix.predictions))
    return lessons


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
    lines = [line("MSE", Number(summed) / n, mean), line("RMSE", maths.root(mean), np.sqrt(mean))]
    words = _on_rows(fit.design.response, rows, weights)
    return lesson("MSE", "mean_squared_error", formula, lines, **words)


def class_error_lessons(matrix: Confusion) -> Lessons:
    """The error rate, and with two classes its parts."""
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


def auc_lesson(curve: Roc) -> Lessons:
    """The area under a ROC curve, as a share of the pairs of a positive and a negative row."""
    predictions, positives, negatives = (
        curve.predictions,
        curve.ranking.positives,
        curve.ranking.negatives,
    )
    tied = float(positives @ negatives)
    right = float(positives @ (negatives.cumsum() - negatives))
    share = (Number(right) + Number(tied) / 2) / (Number(positives.sum()) * negatives.sum())
    formula = "AUC = (pairs ranked correctly + tied pairs / 2) / (P × N)"
    words = _on_rows(predictions.response, predictions.source, predictions.weights_or_ones)
    words |= {"level": predictions.labels[curve.code], "area": curve.auc}
    return lesson("AUC", "auc", formula, [line("AUC", share, curve.auc)], **words)


def gini_lesson(fit: Fit) -> Lessons:
    """How mixed the classes are in the rows used."""
    if fit.classes is None:
        return {}
    sizes = np.bincount(fit.observed(fit.frame), fit.frame.weights)
    lines = [gini_line("G", sizes / sizes.sum())]
    return lesson("Gini", "gini", GINI, lines, response=fit.design.response)


def gini_line(symbol: str, shares: Floats) -> str | None:
    """Σ p̂ (1 − p̂). Of many classes, the last number is the sum for all but the first few."""
    parts = [Number(share) * (ONE - share) for share in shares[:_MOST_CLASSES]]
    if len(rest := shares[_MOST_CLASSES:]):
        parts.append(Number(float(rest @ (1 - rest))))
    return line(symbol, maths.total(parts), float(shares @ (1 - shares)))
