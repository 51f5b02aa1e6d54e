"""Predictors and response for models that split on variables rather than on dummy columns."""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.core.response_checks import class_response, is_categorical, numeric_response
from islr_py.data.vectors import Factor, Level
from islr_py.errors import FormulaError
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.limits import check_size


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
    """A response as numbers, or as positions in ``classes``, with any notes on that reading."""

    values: Floats
    classes: tuple[Level, ...] | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_classes(cls, factor: Factor) -> "Target":
        """A factor's levels as the classes."""
        return cls(factor.codes.astype(np.float64), factor.levels)

    @property
    def codes(self) -> Ints:
        """Each row's position in ``classes``."""
        return self.values.astype(np.intp)


def features_of(frame: ModelFrame, model: str) -> tuple[Feature, ...]:
    """The columns of ``feature_matrix``, described from the training frame."""
    _require_main_effects(frame.design, model)
    features = []
    for (label,) in frame.design.terms.terms:
        coding, vector = frame.design.codings[label], frame.variables[label]
        if isinstance(coding, FactorCoding):
            ordered = isinstance(vector, Factor) and vector.ordered
            features.append(Feature(label, label, coding.labels, ordered))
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
        return Target.of_classes(class_response(frame, model))
    values, label = numeric_response(frame, model), frame.design.response
    low, high = values.min(), values.max()
    if low == high or not ((values == low) | (values == high)).all():
        return Target(values)
    note = (
        f"{label} is a number that takes only the values {low:g} and {high:g}, so {model}() is "
        f"fitting a regression. To classify, write factor({label}) in the formula."
    )
    return Target(values, notes=(note,))


def _require_main_effects(design: Design, model: str) -> None:
    terms = design.terms
    if not terms.terms:
        raise FormulaError(f"{model}() needs at least one predictor.", terms.formula.source)
    for term in terms.terms:
        if len(term) > 1:
            raise FormulaError(
                f"{model}() cannot take the interaction {':'.join(term)}, and does not need it: "
                f"successive splits find interactions by themselves. Write {' + '.join(term)}.",
                terms.formula.source,
            )
