"""How far an additive model's other terms could stand in for each smooth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, ratio
from islr_py.formula.frame import ModelFrame
from islr_py.models.gam.smooth_terms import SmoothTerm
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.splines import natural_spline_basis

_KNOT_QUANTILES = np.linspace(0, 1, 6)


def concurvity(
    frame: ModelFrame,
    weights: Floats,
    smooths: Mapping[str, SmoothTerm],
    effects: Mapping[str, Floats],
) -> pd.Series:
    """R² of each fitted smooth on the other terms, with 5-df natural splines for their curves."""
    bends = {
        label: [_spline_columns(x) for x in term.points(frame).T] for label, term in smooths.items()
    }
    shares = {}
    for label in smooths:
        linear = np.delete(frame.matrix, frame.design.term_columns[label], axis=1)
        slopes = linear[:, int(frame.design.terms.intercept) :]
        others = [block for other in bends if other != label for block in bends[other]]
        x = np.column_stack([np.ones(len(frame)), slopes, *others])
        solution = least_squares(x, effects[label], weights, intercept=True)
        explained = float(np.sum(solution.effects[1:] ** 2))
        shares[label] = float(ratio(explained, explained + solution.rss))
    return pd.Series(shares, dtype=float)


def _spline_columns(x: Floats) -> Floats:
    knots = np.unique(np.quantile(x, _KNOT_QUANTILES))
    return natural_spline_basis(x, knots[1:-1], (knots[0], knots[-1]))
