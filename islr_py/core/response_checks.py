"""Checking that a response suits its model."""

from typing import TYPE_CHECKING

from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Numeric, level_label
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor

if TYPE_CHECKING:
    from islr_py.core.fit import Fit

_MOST_NUMBERED_CLASSES = 20
_SMOOTHERS = ("gam", "loess", "smooth_spline")


def is_categorical(frame: ModelFrame) -> bool:
    """Whether the response is a factor, text or logical."""
    return not isinstance(frame.response, Numeric) or frame.response.kind == "logical"


def numeric_response(frame: ModelFrame, model: str) -> Floats:
    """The response as one column of numbers. A logical counts as 0 and 1."""
    response, label = frame.response, frame.design.response
    if isinstance(response, Factor):
        logistic = f'{"gam" if model in _SMOOTHERS else "glm"}(..., family="binomial")'
        better = logistic if len(response.levels) <= 2 else "multinom()"
        raise DataError(
            f"{model}() needs a numeric response, but {label} has the classes "
            f"{listing(response.labels, 4)}. Use {better} or lda()."
        )
    assert response is not None
    if response.values.ndim != 1:
        raise DataError(f"{model}() takes one response, but {label} has several. Fit each in turn.")
    return response.values


def class_response(frame: ModelFrame, model: str) -> Factor:
    """The response as a factor with two or more classes. Whole numbers may label the classes."""
    response, label = frame.response, frame.design.response
    assert response is not None
    if isinstance(response, Numeric):
        values = numeric_response(frame, model)
        if (values % 1).any() or len(set(values.tolist())) > _MOST_NUMBERED_CLASSES:
            raise DataError(
                f"{model}() needs classes as its response, but {label} is a measurement. Use lm(), "
                f"or make classes with I({label} > value), cut() or factor()."
            )
    factor = as_factor(response)
    if len(factor.levels) < 2:
        raise DataError(
            f"{label} has only one class, {factor.labels[0]!r}, in the rows used, so there is "
            "nothing to tell apart."
        )
    return factor


def class_labels(fit: "Fit") -> list[str]:
    """The classes as text; none for a regression."""
    return [level_label(level) for level in fit.classes or ()]


def refuse_unused(frame: ModelFrame, model: str, *, weights: bool = False) -> None:
    """Refuse an offset, and perhaps weights, that the model would otherwise ignore."""
    if frame.offset is not None:
        raise DataError(f"{model}() cannot use an offset. Remove it from the formula.")
    if weights and frame.weights is not None:
        raise DataError(f"{model}() cannot use weights=. To count a row twice, repeat it.")
