"""A cross-validation's plots and report."""

import numpy as np

from islr_py.assess.performance_report import display_of, error_table, worst_rows
from islr_py.assess.resampling.cross_validation import CrossValidation
from islr_py.core.result import NamedCharts
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Histogram, Points
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_FOLDS_LISTED = 30


def description(result: CrossValidation) -> doc.Description:
    """The error in each fold and overall, beside that of no predictors."""
    fit, loss, folds, found = result.fit, result.loss, result.fold_errors, result._performance()
    baseline, measure = found.baseline(), fit.response.default_loss.name
    panels = doc.Panels(result.charts(["folds", "predictions"]), say("resampling.cv.plots"))
    blocks: list[doc.Block] = [panels]
    if len(folds) <= _MOST_FOLDS_LISTED:
        listed = folds.rename(columns={"error": loss}) if result.higher_is_better else folds
        blocks.append(doc.Tabular(listed, say("resampling.cv.folds", loss=loss)))
    table = error_table({"This model": found, "No predictors": baseline}, found)
    beside = [table, *display_of(found).breakdown()]
    headlines = [
        doc.Headline(_heading(result), readable(result.error), f"{loss}, rows held out"),
        doc.Headline("Standard error", readable(result.se), "from the spread between folds"),
        doc.Headline("Folds", f"{result.k:,}", f"{folds['n'].sum():,} predictions in all"),
        doc.Headline("Baseline", readable(baseline.error), f"{measure}, no predictors"),
    ]
    sections = [
        doc.Section("prediction", "How well it predicts", blocks, doc.Part.PERFORMANCE),
        doc.Section("baseline", "Against a baseline", beside, doc.Part.PERFORMANCE),
        worst_rows(found, doc.Part.PERFORMANCE),
    ]
    errors: dict[str, object] = {
        "error": result.error,
        "baseline": baseline.error if loss == measure else None,
    }
    errors["higher"] = result.higher_is_better
    errors["is_repeated"] = result.repeats > 1
    finding = say("resampling.cv.error", response=fit.design.response, loss=loss, **errors)
    facts = {"Model": fit.title, "Method": result.method}
    return result.description(facts, headlines, [finding], *sections)


def _heading(result: CrossValidation) -> str:
    return result.loss[0].upper() + result.loss[1:] if result.higher_is_better else "Error"


def _fold_charts(result: CrossValidation) -> list[Chart]:
    errors, loss = result.fold_errors["error"].to_numpy(), result.loss
    title = f"{_heading(result)} in each fold"
    alt = f"The {loss} of {len(errors):,} folds, around {readable(result.error)}."
    if len(errors) > _MOST_FOLDS_LISTED:
        spread = [Histogram(errors[np.isfinite(errors)]), Guide(x=result.error, label="overall")]
        return [Chart(title, Axis(loss), Axis("Folds", integers=True), spread, alt=alt)]
    layers = [
        Guide(y=result.error, label="overall"),
        Points(np.arange(len(errors)), errors, size=2),
    ]
    folds = Axis.of_levels("Fold", list(result.splits.labels))
    return [Chart(title, folds, Axis(loss), layers, alt=alt)]


CHARTS: NamedCharts = {
    "folds": _fold_charts,
    "predictions": lambda result: [display_of(result._performance()).held_out_chart()],
}
