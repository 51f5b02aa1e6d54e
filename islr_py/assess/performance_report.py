"""The part of a report on how well a fit predicts each kind of response, and its worst rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.assessed_rows import Performance, performance_on
from islr_py.assess.classification import charts
from islr_py.assess.classification.confusion_matrix import Confusion
from islr_py.assess.classification.predictions import ClassPredictions
from islr_py.assess.classification.roc_curves import Roc, roc_of
from islr_py.core.predictions import FOR_CLASSES, FOR_NUMBERS, NEW, TRAINING, probabilities_of_truth
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.results.charts import Axis, Chart, Guide, Points
from islr_py.results.document import Block, Headline, Name, Panels, Part, Prose, Section, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_MOST_CLASSES_DRAWN = 12
_MOST_ROWS = 8
_MOST_PREDICTORS = 4


@dataclass(frozen=True, eq=False)
class ErrorDisplay:
    """``measure`` names the headline's figure, and ``sentence`` the wording of the finding."""

    found: Performance

    measure: ClassVar[str]
    sentence: ClassVar[str]

    def figure(self) -> str:
        """The error as a headline gives it."""
        raise NotImplementedError

    def measures(self) -> dict[str, float]:
        """A row of the table of errors."""
        raise NotImplementedError

    def guess(self) -> str | Name:
        """What is predicted without the predictors."""
        raise NotImplementedError

    def badness(self) -> tuple[Floats, str, dict[str, Floats]]:
        """How badly each row is predicted, what that is judged by, and columns that show it."""
        raise NotImplementedError

    def outcomes(self, at: Ints) -> dict[str, Any]:
        """What was observed and predicted in some rows."""
        rows, labelled = self.found.rows, self.found.fit.response.labelled
        return {"Observed": labelled(rows.observed[at]), "Predicted": labelled(rows.predicted[at])}

    def held_out_chart(self) -> Chart:
        """The one chart of a cross-validation's predictions."""
        raise NotImplementedError

    def scatter(self) -> list[Block]:
        """The rows one by one, if a plot can show them."""
        return []

    def breakdown(self) -> list[Block]:
        """The kinds of mistake, if there are kinds."""
        return []


class _Numbers(ErrorDisplay):
    measure, sentence = "RMSE", "report.prediction.numbers"

    def figure(self) -> str:
        return readable(FOR_NUMBERS["rmse"].over(self.found.rows))

    def measures(self) -> dict[str, float]:
        return {name.upper(): loss.over(self.found.rows) for name, loss in FOR_NUMBERS.items()}

    def guess(self) -> str:
        return "the training mean" if self.found.source == NEW else "the mean"

    def badness(self) -> tuple[Floats, str, dict[str, Floats]]:
        errors = self.found.rows.observed - self.found.rows.predicted
        return np.abs(errors), "errors", {"Error": errors}

    def held_out_chart(self) -> Chart:
        rows, response = self.found.rows, self.found.fit.design.response
        layers = [Points(rows.predicted, rows.observed), Guide(slope=1)]
        axes = Axis("Held-out prediction"), Axis(response)
        alt = f"Observed {response} against its held-out prediction."
        return Chart("Observed against predicted", *axes, layers, alt=alt)

    def scatter(self) -> list[Block]:
        outcome, rows, source = self.found.fit.response.outcome, self.found.rows, self.found.source
        layers = [Points(rows.predicted, rows.observed), Guide(slope=1, colour="ink")]
        axes = Axis(f"Predicted {outcome}"), Axis(f"Observed {outcome}")
        alt = f"Observed against predicted {outcome} in the {source}."
        caption = say("report.prediction.scatter", rows=source)
        return [Panels([Chart("", *axes, layers, alt=alt)], caption)]


class _Classes(ErrorDisplay):
    measure, sentence = "error", "report.prediction.classes"

    def figure(self) -> str:
        return percent(self.found.error)

    def measures(self) -> dict[str, float]:
        measures = {"Error rate (%)": 100 * self.found.error}
        if self.found.fit.has_free_probabilities and self.found.rows.probabilities is not None:
            measures["Brier score"] = FOR_CLASSES["brier"].over(self.found.rows)
        return measures

    def guess(self) -> Name:
        commonest = int(self.found.baseline().rows.predicted[0])
        return Name(self.found.fit.response.class_labels[commonest])

    def badness(self) -> tuple[Floats, str, dict[str, Floats]]:
        rows = self.found.rows
        wrong = FOR_CLASSES["misclassification"].of_rows(rows)
        if rows.probabilities is not None:
            of_truth = probabilities_of_truth(rows)
            shown = {"P(observed)": of_truth.round(3)}
            return wrong * (2 - of_truth), "probabilities", shown
        if rows.scores is not None:
            return wrong * np.abs(rows.scores), "scores", {}
        return wrong, "classes", {}

    def held_out_chart(self) -> Chart:
        rows, classes = self.found.rows, self.found.fit.classes or ()
        true, response = rows.observed.astype(np.intp), self.found.fit.response.label
        wrong = np.bincount(true, rows.weights * (rows.predicted != true), len(classes))
        totals = np.bincount(true, rows.weights, len(classes))
        rates = Points(np.arange(len(totals)), wrong / np.where(totals > 0, totals, np.nan), size=2)
        axes = Axis.of_levels(response, classes), Axis("Share wrong", limits=(-0.03, 1.03))
        alt = f"The share of each class of {response} that was misclassified when held out."
        return Chart("Mistakes in each true class", *axes, [rates], alt=alt)

    def breakdown(self) -> list[Block]:
        """The confusion matrix, ROC curves and calibration."""
        found = self.found
        predictions = ClassPredictions.of(found.fit, found.rows, found.source)
        blocks = Confusion.of(predictions).blocks()
        n_present = len(np.unique(predictions.observed))
        if len(predictions.classes) == n_present == 2:
            return [*blocks, _two_class_panel(predictions, found.groups is None)]
        if predictions.probabilities is None or not 2 <= n_present <= _MOST_CLASSES_DRAWN:
            return blocks
        caption = say("classification.roc.each_class", rows=found.source)
        curves = Panels(roc_of(predictions).charts(), caption)
        return [*blocks, curves, *charts.probability_panels(predictions)]


class _Times(ErrorDisplay):
    measure, sentence = "concordance", "report.prediction.times"

    def figure(self) -> str:
        return readable(self.found.error)

    def measures(self) -> dict[str, float]:
        return {"Concordance": self.found.error}

    def guess(self) -> str:
        return "the same risk"

    def badness(self) -> tuple[Floats, str, dict[str, Floats]]:
        parts = self.found.fit.response.default_loss.of_rows(self.found.rows)
        return self.found.error - parts, "pairs", {}

    def outcomes(self, at: Ints) -> dict[str, Any]:
        _, time, event, _ = self.found.rows.observed[at].T
        ends = np.where(event, "event", "censored")
        return {"Time": time, "Ends in": ends, "Risk percentile": self._percentiles()[at].round()}

    def held_out_chart(self) -> Chart:
        (_, time, event, _), risk = self.found.rows.observed.T, self._percentiles()
        layers = [
            Points(risk[event == 0], time[event == 0], "ring", label="censored", colour="muted"),
            Points(risk[event == 1], time[event == 1], label=self.found.fit.response.event),
        ]
        alt = "Each row's time against its held-out risk. A high risk should mean an early event."
        return Chart("Time against risk", Axis("Percentile of risk"), Axis("Time"), layers, alt=alt)

    def _percentiles(self) -> Floats:
        rows = self.found.rows
        compared = pd.DataFrame({"batch": rows.batch, "stratum": rows.observed[:, 3]})
        groups = compared.assign(risk=rows.predicted).groupby(["batch", "stratum"])["risk"]
        return np.asarray(100 * (groups.rank() - 0.5) / groups.transform("size"))


def _two_class_panel(predictions: ClassPredictions, are_independent: bool) -> Panels:
    curve = Roc.of(predictions)
    drawn = [charts.roc_chart({predictions.labels[1]: curve.ranking})]
    drawn += charts.threshold_charts(predictions)
    area, lower, upper = (f"{value:.3f}" for value in (curve.auc, *curve.ci))
    figures: dict[str, object] = {"area": area, "lower": lower, "upper": upper}
    figures["has_interval"] = are_independent and bool(np.isfinite(curve.se))
    figures["has_calibration"] = predictions.probabilities is not None
    drawn += charts.calibration_charts(predictions) if figures["has_calibration"] else []
    return Panels(drawn, say("classification.roc.two_classes", rows=predictions.source, **figures))


def display_of(found: Performance) -> ErrorDisplay:
    """The display that suits the fit's response."""
    if found.fit.response.kind == "survival":
        return _Times(found)
    return _Classes(found) if found.fit.response.is_discrete else _Numbers(found)


def prediction_headline(found: Performance) -> Headline:
    """The error, with the baseline's under it."""
    own, baseline = display_of(found), display_of(found.baseline())
    label = f"{found.source.label} {own.measure}"
    return Headline(label, own.figure(), f"{baseline.figure()} with no predictors")


def prediction_finding(found: Performance) -> Prose:
    """The error against the baseline's, in words."""
    own, baseline = display_of(found), found.baseline()
    are_cases, sign = found.rows.counts is not None, found.fit.response.default_loss.sign
    is_sample = found.source == TRAINING and found.fit.holds_part_of_rows
    source = replace(TRAINING, noun="sampled row") if is_sample else found.source
    return say(
        own.sentence,
        method=found.method,
        rows=source.counted(found.rows.n_cases, are_cases),
        unit="cases" if are_cases else "rows",
        is_weighted=_is_weighted(found),
        response=found.fit.design.response,
        error=own.figure(),
        baseline=display_of(baseline).figure(),
        guess=_guess(found),
        is_no_help=sign * found.error >= sign * baseline.error,
        is_training=found.source == TRAINING,
    )


def prediction_section(found: Performance) -> Section:
    """The errors beside the baseline's, and what shows where the model goes wrong."""
    fit, display = found.fit, display_of(found)
    blocks: list[Block] = []
    if found.source == TRAINING and not found.notes:
        text = say("report.prediction.not_validated", was_searched=bool(fit.procedure))
        blocks.append(say("large_data.not_validated") if fit.holds_part_of_rows else text)
    by_row = {f"This model, {found.source}": found}
    if found.source != TRAINING and fit.fitted_rows == TRAINING:
        by_row[f"This model, {TRAINING}"] = performance_on(fit, fit.frame, TRAINING)
    blocks.append(error_table({**by_row, "No predictors": found.baseline()}, found))
    # The residual plots have already shown how a regression misses its own rows.
    is_new = found.source == NEW or not has_least_squares(fit)
    blocks += [*(display.scatter() if is_new else []), *display.breakdown()]
    return Section("prediction", "How well it predicts", blocks, Part.PERFORMANCE)


def error_table(by_row: Mapping[str, Performance], first: Performance) -> Tabular:
    """A row of errors for each set of predictions. ``first`` says what the rows are."""
    table = pd.DataFrame([display_of(found).measures() for found in by_row.values()], list(by_row))
    words = {"method": first.method, "columns": list(table), "guess": _guess(first)}
    caption = say("report.prediction.errors", is_weighted=_is_weighted(first), **words)
    return Tabular(table.rename_axis("Predictions"), caption)


def _guess(found: Performance) -> str | Name | None:
    """The baseline's one prediction. Under an offset it has many."""
    return display_of(found).guess() if found.frame.offset is None else None


def _is_weighted(found: Performance) -> bool:
    """Whether some rows, or some of the cases that they count, weigh more than others."""
    rows = found.rows
    return bool(np.ptp(rows.weights / (1 if rows.counts is None else rows.counts)) > 0)


def worst_rows(found: Performance, part: Part = Part.UNUSUAL_ROWS) -> Section:
    """Unusual rows for a model that has no leverage: those that it predicts worst."""
    display, frame = display_of(found), found.frame
    badness, judged_by, measures = display.badness()
    worst = np.argsort(-badness, kind="stable")
    # A row that several folds tested is listed once.
    worst = worst[~pd.Index(found.positions[worst]).duplicated()][:_MOST_ROWS]
    worst = worst[badness[worst] > 0]
    at, names = found.positions[worst], plottable_predictors(frame)[:_MOST_PREDICTORS]
    values = pd.DataFrame({n: pd.Series(frame.sources[n].take(at).to_pandas()) for n in names})
    shown = {name: column[worst] for name, column in measures.items()}
    figures = pd.DataFrame(display.outcomes(worst) | shown)
    table = pd.concat([values, figures], axis=1)
    table.index = pd.Index(axis_labels(frame.index[at]), name="Row")
    caption = say("report.prediction.worst_rows", rows=found.source, judged_by=judged_by)
    blocks = [Tabular(table, caption)] if len(worst) else []
    return Section("unusual_rows", "Unusual rows", blocks, part)
