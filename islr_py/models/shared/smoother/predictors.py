"""Reading and checking the numbers that a smoother runs along."""

from collections.abc import Sequence

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.local_regression import neighbour_count, powers_of


def points_of(frame: ModelFrame, labels: Sequence[str]) -> Floats:
    """These variables' columns, side by side."""
    columns = []
    for label in labels:
        vector = frame.variables[label]
        if isinstance(vector, Factor):
            raise DataError(
                f"Only numbers can be smoothed, but {label} has the levels "
                f"{listing(vector.labels, 3)}. To put a factor beside a smooth, use gam()."
            )
        columns.append(vector.values)
    return np.column_stack(columns)


def smoothed_points(frame: ModelFrame, model: str, most: int) -> Floats:
    """All the predictors, of which the model takes from one to ``most``."""
    labels = list(frame.design.terms.variables)
    points = points_of(frame, labels) if labels else np.empty((len(frame), 0))
    if not 1 <= points.shape[1] <= most:
        allowed = "one predictor" if most == 1 else f"one to {most} predictors"
        found = f"{points.shape[1]}: {listing(labels)}. Use gam()" if labels else "none"
        raise DataError(f"{model}() takes {allowed}, but the formula has {found}.")
    if not frame.design.terms.intercept:
        raise DataError(f"{model}() always fits a level. Remove the - 1 or 0 from the formula.")
    return points


def refuse_small_span(term: str, span: float, points: Floats, degree: int) -> None:
    """Refuse neighbourhoods with too few rows for the polynomial, or with no width."""
    n, width = points.shape
    # The farthest row of a neighbourhood has no weight.
    needed = len(powers_of(width, degree)) + 2
    if (found := neighbour_count(span, n)) < needed:
        fix = f"Use span={np.ceil(1000 * needed / n) / 1000:g} or more"
        raise DataError(
            f"The span of {term} is too small: {span:g} of {count(n, 'point')} is {found}, and a "
            f"local polynomial of degree {degree} needs {needed}. "
            f"{fix if needed <= n else 'Use a lower degree or more data'}."
        )


def refuse_tied_neighbourhood(term: str, span: float, counts: Ints) -> None:
    """Refuse a span whose neighbourhood can lie wholly at one value."""
    n, most = int(counts.sum()), int(counts.max())
    if most == n:
        raise DataError(f"{term} is the same in every row used, so there is nothing to smooth.")
    if neighbour_count(span, n) <= most:
        raise DataError(
            f"The span of {term} is too small: {most:,} rows share one value, which fills a "
            f"neighbourhood. Use span={np.ceil(1000 * (most + 1) / n) / 1000:g} or more."
        )
