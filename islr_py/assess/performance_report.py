"""The part of a report on how well a fit predicts: a headline, a sentence and a section."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from islr_py.assess.classification import charts
from islr_py.assess.classification.confusion_matrix import Confusion
from islr_py.assess.classification.predictions import NEW, TRAINING, ClassPredictions
from islr_py.assess.classification.roc_curves import Roc, roc_of
from islr_py.assess.performance import CROSS_VALIDATED, Performance, on_training
from islr_py.data.vectors import level_label
from islr_py.errors import count
from islr_py.results.charts import Axis, Chart, Guide, Points
from islr_py.results.document import (
    Block,
    Headline,
    Name,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
)
from islr_py.results.readable import percent, readable

_MOST_CLASSES_DRAWN = 12
_LABELS = {NEW: "Test", CROSS_VALIDATED: "CV", TRAINING: "Training"}


def prediction_headline(found: Performance) -> Headline:
    """The error, with the baseline's under it."""
    measure = "RMSE" if found.fit.classes is None else "error"
    label = _LABELS.get(found.source, found.source.removesuffix(" rows").capitalize())
    baseline = f"{_error_text(found.baseline())} with no predictors"
    return Headline(f"{label} {measure}", _error_text(found), baseline)


def prediction_finding(found: Performance) -> Prose:
    """The error against the baseline's, in words."""
    baseline, own = found.baseline(), _error_text(found)
    if found.method:
        where = f"In {found.method}"
    else:
        where = f"On {count(len(found.rows.observed), found.source.removesuffix('s'))}"
    if found.fit.classes is None:
        result = Prose(
            "predictions of ",
            Name(found.fit.design.response),
            f" are typically off by {own} (root mean squared error)",
        )
    else:
        result = Prose(f"the model misclassifies {own}", " of the rows" if found.method else "")
    return Prose(
        f"{where}, ",
        result,
        f", against {_error_text(baseline)} for always predicting ",
        _guess(baseline),
        ". By this measure the model is no help." if found.error >= baseline.error else ".",
        " New rows will usually do worse." if found.source == TRAINING else "",
    )


def prediction_section(found: Performance) -> Section:
    """The errors beside the baseline's, and what shows where the model goes wrong."""
    blocks: list[Block] = [*map(Prose, found.notes)]
    if found.source == TRAINING and not found.notes:
        why = "was chosen by a search" if found.fit.procedure else "is slow to refit"
        advice = Prose(
            f"This model {why}, so the report has not cross-validated it. For its error on unseen "
            "rows, run ", Name("cv(fit)"), " or give the report ", Name("test="), ".",
        )  # fmt: skip
        blocks.append(advice)
    by_row = {f"This model, {found.source}": found}
    if found.source != TRAINING and found.fit.fitted_rows == TRAINING:
        by_row[f"This model, {TRAINING}"] = on_training(found.fit)
    blocks.append(error_table({**by_row, "No predictors": found.baseline()}, found))
    blocks += [_scatter(found)] if found.fit.classes is None else class_blocks(found)
    return Section("how_well_it_predicts", "How well it predicts", blocks, Part.PERFORMANCE)


def error_table(by_row: Mapping[str, Performance], first: Performance) -> Tabular:
    """A row of errors for each set of predictions. ``first`` says what the rows are."""
    table = pd.DataFrame([_measures(found) for found in by_row.values()], list(by_row))
    if first.fit.classes is None:
        meaning = "The mean squared error, its root, and the mean absolute error."
    elif "Brier score" in table:
        meaning = "The Brier score is the mean squared error of the probabilities."
    else:
        meaning = "The share of rows put in the wrong class."
    caption = Prose(
        f"Errors in {first.method}. " if first.method else "",
        f"{meaning} Lower is better. With no predictors, every row is given ",
        _guess(first.baseline()),
        ". Rows count by their weights." if np.ptp(first.rows.weights) else ".",
    )
    return Tabular(table.rename_axis("Predictions"), caption)


def _measures(found: Performance) -> dict[str, float]:
    rows = found.rows
    if rows.classes is None:
        absolute = found.mean(np.abs(rows.observed - rows.predicted))
        return {"MSE": found.error, "RMSE": found.error**0.5, "MAE": absolute}
    measures = {"Error rate (%)": 100 * found.error}
    if found.fit.has_free_probabilities and rows.probabilities is not None:
        truth = rows.observed[:, None] == np.arange(len(rows.classes))
        measures["Brier score"] = found.mean(((truth - rows.probabilities) ** 2).sum(axis=1) / 2)
    return measures


def _error_text(found: Performance) -> str:
    return readable(found.error**0.5) if found.fit.classes is None else percent(found.error)


def _guess(baseline: Performance) -> Prose:
    classes, guess = baseline.fit.classes, float(baseline.rows.predicted[0])
    if classes is None:
        return Prose("the training mean" if baseline.source == NEW else "the mean")
    return Prose(Name(level_label(classes[int(guess)])))


def _scatter(found: Performance) -> Panels:
    outcome, rows = found.fit.response.outcome, found.rows
    chart = Chart(
        "",
        Axis(f"Predicted {outcome}"),
        Axis(f"Observed {outcome}"),
        [Points(rows.predicted, rows.observed), Guide(slope=1, colour="ink")],
        alt=f"Observed against predicted {outcome} in the {found.source}.",
    )
    caption = f"The {found.source}. Good predictions lie close to the diagonal, evenly about it."
    return Panels([chart], Prose(caption))


def class_blocks(found: Performance) -> list[Block]:
    """The confusion matrix, ROC curves and calibration."""
    predictions = found.rows.class_predictions(found.fit, found.source)
    blocks = Confusion.of(predictions).blocks()
    n_present = len(np.unique(predictions.observed))
    if len(predictions.classes) == n_present == 2:
        return [*blocks, *_two_class_panels(predictions)]
    if predictions.probabilities is None or not 2 <= n_present <= _MOST_CLASSES_DRAWN:
        return blocks
    caption = Prose(
        f"Each class against the rest, in the {found.source}. The nearer a curve is to the top "
        "left corner, the better the ranking; guessing gives an area (AUC) of 0.5."
    )
    curves = Panels(roc_of(predictions).charts(), caption)
    return [*blocks, curves, *charts.probability_panels(predictions)]


def _two_class_panels(predictions: ClassPredictions) -> list[Panels]:
    curve = Roc.of(predictions)
    drawn = [charts.roc_chart({predictions.labels[1]: curve.ranking})]
    drawn += charts.threshold_charts(predictions)
    lower, upper = curve.ci
    interval = f" (95% interval {lower:.3f} to {upper:.3f})" if np.isfinite(curve.se) else ""
    caption = (
        f"The {predictions.source}. The area under the ROC curve is {curve.auc:.3f}{interval}; "
        "guessing gives 0.5. Moving the threshold trades one class's errors for the other's."
    )
    ranking = Panels(drawn, Prose(caption))
    if predictions.probabilities is None:
        return [ranking]
    calibration = Prose(
        "Where the probabilities can be taken at face value, the 95% intervals of the calibration "
        "plot cross the diagonal. The less the boxes overlap, the better the classes are parted."
    )
    spread = charts.spread_chart(predictions)
    return [ranking, Panels([*charts.calibration_charts(predictions), spread], calibration)]
