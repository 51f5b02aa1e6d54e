"""Predictors and response for models that split on variables rather than on dummy columns.

LightGBM keeps some of its input in float32, and treats very small differences as none. Without a
Ruler, timestamps, large offsets and tiny units would lose splits.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from islr_py.arrays import Floats, Ints
from islr_py.core.response import Response, response_of
from islr_py.core.response_checks import class_response, is_categorical, numeric_response
from islr_py.data.vectors import Factor, Level
from islr_py.errors import DataError, FormulaError
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.memory import check_size
from islr_py.numerics.tree_arrays import Trees

Positions = NDArray[np.float32]

# float32 holds every whole number to 2²⁴, which leaves room for the gaps that are widened.
_SPAN_BITS = 22


@dataclass(frozen=True)
class Feature:
    """A column to split on: a numeric variable, one column of a matrix variable, or a factor.

    ``variable`` is the label of the formula's variable that it belongs to. ``levels`` are a
    factor's labels, in the order of its codes, and None for numbers.
    """

    label: str
    variable: str
    levels: tuple[str, ...] | None = None
    ordered: bool = False

    @property
    def is_nominal(self) -> bool:
        """Whether it is a factor whose levels have no order."""
        return self.levels is not None and not self.ordered


@dataclass(frozen=True, eq=False)
class Target:
    """A Response and its observed values: numbers, or positions in ``classes``."""

    response: Response
    values: Floats
    notes: tuple[str, ...] = ()

    @classmethod
    def of_numbers(cls, frame: ModelFrame, model: str) -> "Target":
        """The response read as numbers."""
        return cls(response_of(frame), numeric_response(frame, model))

    @classmethod
    def of_classes(cls, frame: ModelFrame, model: str) -> "Target":
        """The response read as classes."""
        factor = class_response(frame, model)
        return cls(response_of(frame, factor.levels), factor.codes.astype(np.float64))

    @property
    def classes(self) -> tuple[Level, ...] | None:
        """The response's classes, if it has any."""
        return self.response.classes

    @property
    def n_classes(self) -> int:
        """How many classes there are: 0 for numbers."""
        return len(self.classes or ())

    @property
    def codes(self) -> Ints:
        """Each row's position in ``classes``."""
        return self.values.astype(np.intp)


def features_of(frame: ModelFrame, model: str) -> tuple[Feature, ...]:
    """The columns of ``feature_matrix``, described from the training frame."""
    terms = frame.design.terms
    if not terms.terms:
        raise FormulaError(f"{model}() needs at least one predictor.", terms.formula.source)
    if joint := next((term for term in terms.terms if len(term) > 1), None):
        raise FormulaError(
            f"{model}() cannot take the interaction {':'.join(joint)}, and does not need it: "
            f"successive splits find interactions by themselves. Write {' + '.join(joint)}.",
            terms.formula.source,
        )
    ordered = [name for name, v in frame.variables.items() if isinstance(v, Factor) and v.ordered]
    return features_in(frame.design, ordered)


def features_in(design: Design, ordered: Collection[str]) -> tuple[Feature, ...]:
    """The same from a Design, and the names of the factors whose levels have an order."""
    features = []
    for (label,) in design.terms.terms:
        coding = design.codings[label]
        if isinstance(coding, FactorCoding):
            features.append(Feature(label, label, coding.labels, label in ordered))
        else:
            features += [Feature(label + ending, label) for ending in coding.endings]
    return tuple(features)


def feature_matrix(frame: ModelFrame) -> Floats:
    """A column for each Feature, in column-major order. A factor appears as its codes, from 0.

    A missing value is NaN.
    """
    vectors = [frame.variables[label] for (label,) in frame.design.terms.terms]
    blocks = [
        np.atleast_2d((v.positions_from_one() - 1 if isinstance(v, Factor) else v.values).T)
        for v in vectors
    ]
    check_size("The table of predictors", len(frame), sum(map(len, blocks)))
    rows: Floats = np.concatenate(blocks, dtype=np.float64)
    return np.asfortranarray(rows.T)


def target_of(frame: ModelFrame, model: str) -> Target:
    """Classes if the response is a factor, text or logical; otherwise numbers."""
    if is_categorical(frame):
        return Target.of_classes(frame, model)
    target = Target.of_numbers(frame, model)
    values, label = target.values, target.response.label
    low, high = values.min(), values.max()
    if low == high or not ((values == low) | (values == high)).all():
        return target
    note = (
        f"{label} is a number that takes only the values {low:g} and {high:g}, so {model}() is "
        f"fitting a regression. To classify, write factor({label}) in the formula."
    )
    return replace(target, notes=(note,))


@dataclass(frozen=True, eq=False)
class Ruler:
    """An increasing map of each numeric column, under which distinct values stay distinct.

    It is linear, so that a split lies midway between two values as in R, except that any gap
    narrower than about a millionth of the range is widened. A factor keeps its codes.
    """

    marks: dict[int, tuple[Floats, Floats]]

    @classmethod
    def of(cls, matrix: Floats, features: Sequence[Feature]) -> "Ruler":
        """Learn the map from the training rows."""
        numeric = (j for j, feature in enumerate(features) if not feature.is_nominal)
        return cls({j: _marks(matrix[:, j]) for j in numeric})

    def positions(self, matrix: Floats) -> Positions:
        """The mapped rows. A value beyond the training range counts as the nearer end."""
        positions = np.empty(matrix.shape, dtype=np.float32)
        for j, column in enumerate(matrix.T):
            positions[:, j] = np.interp(column, *self.marks[j]) if j in self.marks else column
        return positions

    def undone(self, trees: Trees) -> Trees:
        """Trees grown on positions, with thresholds that divide the data's own values alike."""
        thresholds, splits = trees.thresholds.copy(), np.flatnonzero(trees.is_split)
        columns = trees.columns[splits]
        for j, (values, marks) in self.marks.items():
            at = splits[columns == j]
            cuts, nearest = thresholds[at], thresholds[at].astype(np.float32)
            # A position goes left if it rounds to the last float32 that is not above the cut.
            last = np.where(nearest > cuts, np.nextafter(nearest, np.float32(-np.inf)), nearest)
            edges = last.astype(np.float64) + np.spacing(last) / 2
            # Whatever the rounding, each training value keeps its side.
            n_left = marks.astype(np.float32).searchsorted(last, "right")
            bounds = np.concatenate([[-np.inf], values, [np.inf]])
            highest = np.nextafter(bounds[n_left + 1], -np.inf)
            found = np.interp(edges, marks, values, left=-np.inf, right=np.inf)
            thresholds[at] = np.clip(found, bounds[n_left], highest)
        return replace(trees, thresholds=thresholds)


def centre_and_spread(values: Floats, label: str) -> tuple[float, float]:
    """The mean and standard deviation by which a numeric response is standardised."""
    if np.ptp(values) == 0:
        raise DataError(f"{label} is the same in every row used, so there is nothing to predict.")
    return float(values.mean()), float(values.std())


def _marks(column: Floats) -> tuple[Floats, Floats]:
    values = np.unique(column[~np.isnan(column)])
    # Scaling by a power of two is exact, so evenly spaced values stay evenly spaced.
    _, exponent = np.frexp(values[-1] - values[0])
    gaps = np.maximum(np.ldexp(np.diff(values), _SPAN_BITS - exponent), 1.0)
    # LightGBM always puts a bin's edge at zero, so start above it.
    return values, np.cumsum(np.concatenate([[1.0], gaps]))
