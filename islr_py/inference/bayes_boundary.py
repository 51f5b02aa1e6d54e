"""The classifier that knows the truth, for data simulated from known probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import TypeAliasType

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.rows import per_row
from islr_py.formula.values import numbers
from islr_py.inference.predictor_grids import as_column, plottable_predictors
from islr_py.results.readable import percent

# An R expression in the predictors, or a function of a table of them.
Truth = TypeAliasType("Truth", str | Callable[[pd.DataFrame], Any] | None)


def true_probabilities(fit: Fit, bayes: Truth, rows: ModelFrame) -> Floats:
    """A column for each class, from the user's ``bayes=``."""
    labels = list(fit.response.class_labels)
    table = pd.DataFrame({x: as_column(rows.sources[x]) for x in plottable_predictors(rows)})
    if callable(bayes):
        given = bayes(table)
        if isinstance(given, pd.DataFrame) and set(map(str, given)) == set(labels):
            given = given.rename(columns=str)[labels]
    else:
        inputs = Inputs.of("~ 1", table, env=fit.inputs.whole_env())
        given = numbers(per_row(bayes, "bayes=", inputs)[0]) if isinstance(bayes, str) else None
    p = np.asarray(given)
    if p.dtype.kind in "biuf":
        p = np.column_stack([1.0 - p, p]) if p.ndim == 1 else p.astype(np.float64)
        if p.shape == (len(rows), len(labels)) and p.min() >= 0 and np.allclose(p.sum(axis=1), 1):
            return p
    wanted = f"a column of probabilities for each of {listing(labels)}, adding up to 1"
    raise DataError(
        "bayes= must be an expression in the predictors, or a function of a table of them, that "
        f"gives {f'the probability of {labels[1]!r}, from 0 to 1' if len(labels) == 2 else wanted}."
    )


def bayes_error_note(fit: Fit, bayes: Truth) -> str:
    """1 − E max P(Y = k | X), averaged over the training rows' predictors."""
    if bayes is None:
        return ""
    best = true_probabilities(fit, bayes, fit.frame).max(axis=1)
    error = 1 - float(np.average(best, weights=fit.frame.weights))
    return f"Bayes error rate at these rows: {percent(error)}"
