"""Unusual rows for a model that has no leverage: those that it predicts worst."""

import numpy as np
import pandas as pd

from islr_py.assess.performance import Performance
from islr_py.data.vectors import Vector
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.results.document import Part, Prose, Section, Tabular
from islr_py.results.printing import label_text

_MOST_ROWS = 8
_MOST_PREDICTORS = 4


def worst_rows(found: Performance) -> Section:
    """The largest errors; for a classifier, the mistakes in which it was most confident."""
    rows, frame = found.rows, found.frame
    measures = {}
    if rows.classes is None:
        measures["Error"] = rows.observed - rows.predicted
        badness, which = np.abs(measures["Error"]), "with the largest errors"
    else:
        badness, which = 1.0 * (rows.observed != rows.predicted), "that are misclassified"
        if rows.probabilities is not None:
            of_truth = rows.probabilities[np.arange(len(badness)), rows.observed.astype(np.intp)]
            measures["P(observed)"] = of_truth.round(3)
            badness, which = badness * (2 - of_truth), "misclassified with most confidence"
        elif rows.scores is not None:
            badness, which = badness * np.abs(rows.scores), "furthest on the wrong side"
    worst = np.argsort(-badness, kind="stable")[:_MOST_ROWS]
    worst = worst[badness[worst] > 0]
    at, names = found.positions[worst], plottable_predictors(frame)[:_MOST_PREDICTORS]
    values = pd.DataFrame({name: _as_given(frame.sources[name].take(at)) for name in names})
    outcomes = {"Observed": rows.observed, "Predicted": rows.predicted}
    figures = pd.DataFrame(
        {name: rows.labelled(column[worst]) for name, column in outcomes.items()}
        | {name: column[worst] for name, column in measures.items()}
    )
    table = pd.concat([values, figures], axis=1)
    table.index = pd.Index([label_text(label) for label in frame.index[at]], name="Row")
    caption = Prose(
        f"Some of the {found.source}: those {which}, labelled by the data's index. Check them for "
        "mistakes, and for anything that they share and the model lacks."
    )
    blocks = [Tabular(table, caption)] if len(worst) else []
    return Section("unusual_rows", "Unusual rows", blocks, Part.UNUSUAL_ROWS)


def _as_given(column: Vector) -> pd.Series:
    return pd.Series(column.to_pandas())
