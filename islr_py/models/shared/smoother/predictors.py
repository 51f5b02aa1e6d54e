"""Reading and checking the numbers that a smoother runs along."""

from collections.abc import Mapping, Sequence

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor, Numeric
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.inference.predictor_grids import value_labels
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


def training_ranges(frame: ModelFrame, labels: Sequence[str]) -> dict[str, Numeric]:
    """The least and greatest value of each column of numbers behind these variables."""
    design, ranges = frame.design, {}
    for name in design.sources_of(*(design.terms.variables[label] for label in labels)):
        if not isinstance(source := frame.sources[name], Factor):
            seen = source.values[frame.weights_or_ones > 0]
            ranges[name] = source.with_values(np.array([np.nanmin(seen), np.nanmax(seen)]))
    return ranges


def warn_of_extrapolation(ranges: Mapping[str, Numeric], frame: ModelFrame) -> None:
    """Warn of new rows beyond the ``training_ranges``."""
    for name, ends in ranges.items():
        if isinstance(new := frame.sources[name], Factor):
            continue
        if n := int(np.sum((new.values < ends.values[0]) | (new.values > ends.values[1]))):
            span = " to ".join(value_labels(ends))
            warn(
                f"{name} is outside its training range ({span}) in {count(n, 'row')} of the new "
                "data. The smooth is extrapolated there, and the data cannot check it."
            )
