"""The difference in differences, which is what a panel's ``treated * post`` is fitted to find.

The levels' effects can absorb both margins, and then no simple effect has an estimate.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from islr_py.assess.findings.estimates import FIGURES, Estimator
from islr_py.assess.findings.predictors import Covariate, Value
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.predictor_grids import logged_column


class Switch(NamedTuple):
    """A predictor of two values: ``on`` in the cell that the interaction marks, and ``off``."""

    label: str
    on: Value
    off: Value


class DoubleDifference(NamedTuple):
    """The estimate, its limits and its p-value, and the call that gives them."""

    switches: Sequence[Switch]
    figures: tuple[float, ...]
    call: str


def double_difference(
    estimator: Estimator, label: str, predictors: Sequence[Covariate]
) -> DoubleDifference | None:
    """The coefficient of an interaction, with its margins, that marks one cell of a 2 × 2 table."""
    basis, scale, fit = estimator.basis, estimator.scale, estimator.basis.fit
    design, columns = fit.design, fit.design.term_columns[label]
    if not has_least_squares(fit) or has_family(fit) or fit.has_curves:
        return None
    if len(predictors) != 2 or len(columns) != 1 or fit.solution.in_dependence()[columns[0]]:
        return None
    options: dict[str, Any] = {"conf_int": True}
    options |= {} if estimator.level == 0.95 else {"level": estimator.level}
    if scale.is_ratio:
        node = design.terms.formula.response
        if not (node and (logged := logged_column(node)) and logged[1] == math.e):
            return None
        options["exponentiate"] = True
    marks, switches = fit.frame.regressors[:, int(columns[0])], []
    in_cell = np.ones(len(marks), bool)
    for predictor in predictors:
        codes = predictor.levels_in(np.arange(len(marks))) if predictor.factor else []
        if predictor.factor is None or len(codes) != 2:
            return None
        on = int(predictor.factor.codes[marks.argmax()])
        in_cell &= predictor.factor.codes == on
        switches.append(Switch(predictor.label, *map(predictor.level, (on, sum(codes) - on))))
    if not np.array_equal(marks, in_cell):
        return None
    try:
        table, call = basis.run(type(fit).tidy, **options)
    except DataError:
        return None  # An aov's table lists terms.
    figures = pd.DataFrame(table).set_index("term").loc[[design.columns[columns[0]]], FIGURES]
    return DoubleDifference(switches, tuple(figures.to_numpy(float)[0].tolist()), call)
