"""Lessons on any fit's errors in the rows it was fitted to."""

import numpy as np

from islr_py.assess.classification.confusion_matrix import confusion
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, root
from islr_py.errors import quietly
from islr_py.models.fit import Fit
from islr_py.results.document import Name, Prose
from islr_py.results.readable import percent


def error_lessons(fit: Fit) -> Lessons:
    """The mean squared error, or the error rate and with two classes its parts."""
    return _squared_error(fit) if fit.classes is None else _class_errors(fit)


def _caveat(fit: Fit) -> str:
    weighted = "" if fit.frame.weights is None else " Rows count by their weights."
    if fit.fitted_rows != Fit.fitted_rows:
        return weighted
    return f"{weighted} New rows will usually do worse; cv(fit) estimates how much."


def _squared_error(fit: Fit) -> Lessons:
    frame = fit.frame
    squares = (fit.observed(frame) - fit.predict_mean(frame)) ** 2
    is_known = ~np.isnan(squares)
    weights = frame.weights_or_ones[is_known]
    if not weights.any():
        return {}
    summed, n = float(weights @ squares[is_known]), float(weights.sum())
    return lesson(
        "MSE",
        f"Mean squared error, {fit.fitted_rows}",
        "MSE = Σ (y − ŷ)² / n" if frame.weights is None else "MSE = Σ w (y − ŷ)² / Σ w",
        [
            line("MSE", Number(summed) / n, summed / n),
            line("RMSE", root(summed / n), np.sqrt(summed / n)),
        ],
        "The average squared gap between ",
        Name(fit.design.response),
        f" and its prediction in the {fit.fitted_rows}. Its root is in the response's units.",
        _caveat(fit),
    )


def _class_errors(fit: Fit) -> Lessons:
    with quietly():
        matrix = confusion(fit)
    counts, rows = matrix.table.to_numpy(dtype=float), fit.fitted_rows
    n = counts.sum()
    lessons = lesson(
        "error rate",
        f"Error rate, {rows}",
        "error = rows misclassified / all rows",
        [line("error", Number(counts[~np.eye(len(counts), dtype=bool)].sum()) / n, matrix.error)],
        "The model gets ",
        Name(fit.design.response),
        f" wrong in {percent(matrix.error)} of the {rows}. Always predicting the commonest class "
        f"would be wrong in {percent(matrix.baseline_error)}. Accuracy is 1 − error.",
        _caveat(fit),
    )
    if len(counts) != 2:
        return lessons
    (tn, fn), (fp, tp) = counts
    negative, positive = (
        Name(f"{fit.design.response} = {label}") for label in matrix.predictions.labels
    )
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
