"""Answers to the R calls that are written another way here."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from islr_py.errors import FormulaError, UnknownArgumentError

_Parameters = ParamSpec("_Parameters")
_Fit = TypeVar("_Fit")

_LEAVE_ONE_OUT = (
    'Fit without it, then call cv(fit.update(prior=fit.prior), "loo"). Its .predictions and '
    ".probabilities are R's $class and $posterior."
)
_ADVICE = {
    "lda": {"CV": _LEAVE_ONE_OUT, "cv": _LEAVE_ONE_OUT},
    "qda": {"CV": _LEAVE_ONE_OUT, "cv": _LEAVE_ONE_OUT},
    "knn": {"prob": 'Fit without it, then call predict(fit, test, type="prob").'},
    "multinom": {
        "trace": "Leave it out: fitting prints nothing.",
        "Hess": "Leave it out: summary() and vcov() always work.",
    },
}


def answering_r_habits(model: Callable[_Parameters, _Fit]) -> Callable[_Parameters, _Fit]:
    """Make R's matrix form, and keywords that have no place here, errors that give advice."""
    name = model.__name__

    @wraps(model)
    def checked(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Fit:
        if arguments and hasattr(arguments[0], "shape") and not isinstance(arguments[0], str):
            raise FormulaError(
                f"The formula comes first. Put the predictors and the classes in one table, fit "
                f'{name}("y ~ .", train), then call predict(fit, test).'
            )
        for keyword in keywords:
            if advice := _ADVICE[name].get(keyword):
                raise UnknownArgumentError(f"{name}() has no argument {keyword!r}. {advice}")
        return model(*arguments, **keywords)

    return checked
