"""The part of a report on how well a fit predicts, and on the rows that it predicts worst."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from islr_py.assess.assessed_rows import Performance, performance_on
from islr_py.assess.error_displays import display_of
from islr_py.core.predictions import TRAINING
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.results.document import Block, Headline, Part, Prose, Section, Tabular
from islr_py.results.printing import label_text
from islr_py.results.wording import say

_MOST_ROWS = 8
_MOST_PREDICTORS = 4


def prediction_headline(found: Performance) -> Headline:
    """The error, with the baseline's under it."""
    own, baseline = display_of(found), display_of(found.baseline())
    label = f"{found.source.label} {own.measure}"
    return Headline(label, own.figure(), f"{baseline.figure()} with no predictors")


def prediction_finding(found: Performance) -> Prose:
    """The error against the baseline's, in words."""
    own, baseline = display_of(found), found.baseline()
    return say(
        own.sentence,
        method=found.method,
        rows=found.source.counted(len(found.rows)),
        response=found.fit.design.response,
        error=own.figure(),
        baseline=display_of(baseline).figure(),
        guess=own.guess(),
        is_no_help=found.error >= baseline.error,
        is_training=found.source == TRAINING,
    )


def prediction_section(found: Performance) -> Section:
    """The errors beside the baseline's, and what shows where the model goes wrong."""
    fit, display = found.fit, display_of(found)
    blocks: list[Block] = [*map(Prose, found.notes)]
    if found.source == TRAINING and not found.notes:
        blocks.append(say("report.prediction.not_validated", was_searched=bool(fit.procedure)))
    by_row = {f"This model, {found.source}": found}
    if found.source != TRAINING and fit.fitted_rows == TRAINING:
        by_row[f"This model, {TRAINING}"] = performance_on(fit, fit.frame, TRAINING)
    blocks.append(error_table({**by_row, "No predictors": found.baseline()}, found))
    blocks += [*display.scatter(), *display.breakdown()]
    return Section("prediction", "How well it predicts", blocks, Part.PERFORMANCE)


def error_table(by_row: Mapping[str, Performance], first: Performance) -> Tabular:
    """A row of errors for each set of predictions. ``first`` says what the rows are."""
    table = pd.DataFrame([display_of(found).measures() for found in by_row.values()], list(by_row))
    display = display_of(first)
    caption = Prose(
        f"Errors in {first.method}. " if first.method else "",
        f"{display.meaning()} Lower is better. With no predictors, every row is given ",
        display.guess(),
        ". Rows count by their weights." if np.ptp(first.rows.weights) else ".",
    )
    return Tabular(table.rename_axis("Predictions"), caption)


def worst_rows(found: Performance, part: Part = Part.UNUSUAL_ROWS) -> Section:
    """Unusual rows for a model that has no leverage: those that it predicts worst."""
    rows, frame = found.rows, found.frame
    badness, which, measures = display_of(found).badness()
    worst = np.argsort(-badness, kind="stable")[:_MOST_ROWS]
    worst = worst[badness[worst] > 0]
    at, names = found.positions[worst], plottable_predictors(frame)[:_MOST_PREDICTORS]
    values = pd.DataFrame({n: pd.Series(frame.sources[n].take(at).to_pandas()) for n in names})
    outcomes = {"Observed": rows.observed, "Predicted": rows.predicted}
    figures = pd.DataFrame(
        {name: found.fit.response.labelled(column[worst]) for name, column in outcomes.items()}
        | {name: column[worst] for name, column in measures.items()}
    )
    table = pd.concat([values, figures], axis=1)
    table.index = pd.Index([label_text(label) for label in frame.index[at]], name="Row")
    caption = Prose(
        f"Some of the {found.source}: those {which}, labelled by the data's index. Check them for "
        "mistakes, and for anything that they share and the model lacks."
    )
    blocks = [Tabular(table, caption)] if len(worst) else []
    return Section("unusual_rows", "Unusual rows", blocks, part)
