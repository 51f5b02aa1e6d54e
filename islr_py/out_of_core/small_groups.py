"""Groups so small and so scattered that most of the sample's rows have no fellow in it."""

from dataclasses import replace

import numpy as np

from islr_py.assess.checks.finding import Finding
from islr_py.assess.checks.grouped_rows import grouped_rows
from islr_py.assess.checks.label_columns import groupings
from islr_py.assess.checks.working_regression import Regression
from islr_py.data.columns import is_matrix
from islr_py.inference.linear_model import LinearModel
from islr_py.results.document import Prose
from islr_py.results.wording import say

_FEWEST_ROWS, _FEWEST_A_COLUMN = 40, 5


def small_groups(fit: LinearModel, model: Regression) -> Finding | None:
    """The check, on those rows that share a label with another. Clustered errors use the table.

    These rows are chosen without regard to the response, so the test keeps its error rate.
    """
    if model.levels is not None or model.is_table:
        return None
    positions, fewest = fit.frame.positions[model.rows], _FEWEST_A_COLUMN * model.rank
    for name, column in fit.inputs.data.items():
        if is_matrix(column):
            continue
        labels = column.take(positions)
        try:
            shared = np.flatnonzero(labels.duplicated(keep=False) & labels.notna())
        except TypeError:  # Cells that hold lists.
            continue
        if not max(_FEWEST_ROWS, fewest) <= len(shared) <= len(model) / 2:
            continue
        some = model.take(shared)
        if some.information < _FEWEST_ROWS or all(k.name != name for k in groupings(fit, some)):
            continue
        if (found := grouped_rows(fit, some)).is_flagged:
            return replace(found, text=Prose(say("large_data.shared", name=name), " ", found.text))
    return None
