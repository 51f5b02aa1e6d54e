"""Lessons on any fit's errors."""

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.classification.confusion_matrix import Confusion, confusion
from islr_py.assess.classification.predictions import TRAINING
from islr_py.assess.performance import Performance
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, root
from islr_py.core.fit import Fit
from islr_py.errors import quietly
from islr_py.results.document import Name, Prose
from islr_py.results.readable import percent


def error_lessons(fit: Fit, found: Performance | None = None) -> Lessons:
    """The mean squared error, or the error rate and with two classes its parts.

    They are of the rows in ``found``, or else of those that the model was fitted to.
    """
    if fit.classes is not None:
        with quietly():
            if found is None:
                return _class_errors(confusion(fit))
            return _class_errors(Confusion.of(found.rows.class_predictions(fit, found.source)))
    if found is None:
        gaps = fit.observed(fit.frame) - fit.predict_mean(fit.frame)
        return _squared_error(fit, gaps, fit.response.case_weights(fit.frame), fit.fitted_rows)
    rows = found.rows
    return _squared_error(fit, rows.observed - rows.predicted, rows.weights, found.source)


def _caveat(weights: Floats, rows: str) -> str:
    weighted = " Rows count by their weights." if (weights != 1).any() else ""
    if rows != TRAINING:
        return weighted
    return f"{weighted} New rows will usually do worse; cv(fit) estimates how much."


def _squared_error(fit: Fit, gaps: Floats, weights: Floats, rows: str) -> Lessons:
    is_known = ~np.isnan(gaps)
    weights = weights[is_known]
    if not weights.any():
        return {}
    summed, n = float(weights @ gaps[is_known] ** 2), float(weights.sum())
    return lesson(
        "MSE",
        f"Mean squared error, {rows}",
        "MSE = Σ (y − ŷ)² / n" if (weights == 1).all() else "MSE = Σ w (y − ŷ)² / Σ w",
        [
            line("MSE", Number(summed) / n, summed / n),
            line("RMSE", root(summed / n), np.sqrt(summed / n)),
        ],
        "The average squared gap between ",
        Name(fit.design.response),
        f" and its prediction in the {rows}. Its root is in the response's units.",
        _caveat(weights, rows),
    )


def _class_errors(matrix: Confusion) -> Lessons:
    predictions = matrix.predictions
    counts, rows = matrix.table.to_numpy(dtype=float), predictions.source
    n = counts.sum()
    lessons = lesson(
        "error rate",
        f"Error rate, {rows}",
        "error = rows misclassified / all rows",
        [line("error", Number(counts[~np.eye(len(counts), dtype=bool)].sum()) / n, matrix.error)],
        "The model gets ",
        Name(predictions.response),
        f" wrong in {percent(matrix.error)} of the {rows}. Always predicting the commonest class "
        f"would be wrong in {percent(matrix.baseline_error)}. Accuracy is 1 − error.",
        _caveat(predictions.weights_or_ones, rows),
    )
    if len(counts) != 2:
        return lessons
    (tn, fn), (fp, tp) = counts
    negative, positive = (Name(f"{predictions.response} = {label}") for label in predictions.labels)
    lower = " A lower threshold raises sensitivity and lowers specificity."
    rates = {
        "sensitivity": ("TP / (TP + FN)", tp, fn, Prose("have ", positive), "finds", lower),
        "specificity": ("TN / (TN + FP)", tn, fp, Prose("have ", negative), "finds", ""),
        "precision": ("TP / (TP + FP)", tp, fp, Prose("are called ", positive), "is right in", ""),
    }
    for rate, (formula, right, wrong, which, verb, advice) in rates.items():
        value = float(getattr(matrix, rate))
        lessons |= lesson(
            rate,
            f"{rate.title()}, {rows}",
            f"{rate} = {formula}",
            [line(rate, Number(right) / (Number(right) + wrong), value)],
            f"Of the {rows} that ", which, f", the model {verb} {percent(value)}. T and F mark "
            "true and false predictions; P is ", positive, f" and N is the other class.{advice}",
        )  # fmt: skip
    return lessons
