"""Checking that a response suits its model."""

import numpy as np

from islr_py.arrays import Floats, Mask
from islr_py.core.model_info import MODELS
from islr_py.data.vectors import Factor, Numeric
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor
from islr_py.results.printing import label_text

_MOST_NUMBERED_CLASSES = 20


def is_categorical(frame: ModelFrame) -> bool:
    """Whether the response is a factor, text or logical."""
    return not isinstance(frame.response, Numeric) or frame.response.kind == "logical"


def numeric_response(frame: ModelFrame, model: str) -> Floats:
    """The response as one column of numbers. A logical counts as 0 and 1."""
    response, label = frame.response, frame.design.response
    if isinstance(response, Factor):
        is_smoother = model in MODELS and MODELS[model].info.area == "Smoothers"
        logistic = f'{"gam" if is_smoother else "glm"}(..., family="binomial")'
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


def refuse_unused(frame: ModelFrame, model: str, *, weights: bool = False) -> None:
    """Refuse an offset, and perhaps weights, that the model would otherwise ignore."""
    if frame.offset is not None:
        raise DataError(f"{model}() cannot use an offset. Remove it from the formula.")
    if weights and frame.weights is not None:
        raise DataError(f"{model}() cannot use weights=. To count a row twice, repeat it.")


def proportions_and_trials(frame: ModelFrame) -> tuple[Floats, Floats | None]:
    """A numeric binomial response as proportions, with the trials if it has two columns."""
    response, label = frame.response, frame.design.response
    if not isinstance(response, Numeric):
        raise DataError(f"{label} must hold numbers, as it did when the model was fitted.")
    values = response.values
    if values.ndim == 1:
        advice = (
            "The binomial family needs two classes, proportions or cbind(successes, failures). "
            f"Make classes with factor({label}) or I({label} > value)."
        )
        refuse_rows(frame, (values < 0) | (values > 1), values, "is outside 0 to 1", advice)
        return values, None
    if values.shape[1] != 2:
        raise DataError(f"{label} must have two columns: cbind(successes, failures).")
    least, trials = values.min(axis=1), values.sum(axis=1)
    refuse_rows(frame, least < 0, least, "is negative", "Write cbind(successes, failures).")
    return values[:, 0] / np.where(trials > 0, trials, 1), trials


def refuse_rows(frame: ModelFrame, wrong: Mask, values: Floats, fault: str, advice: str) -> None:
    """Raise if the response has this fault in any row, and name the first."""
    if wrong.any():
        first = int(wrong.argmax())
        raise DataError(
            f"{frame.design.response} {fault} in {count(int(wrong.sum()), 'row')} "
            f"({values[first]:g} in row {label_text(frame.index[first])}). {advice}"
        )
