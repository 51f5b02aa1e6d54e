"""The fit that a teaching result starts from."""

from collections.abc import Mapping
from typing import Any

from islr_py.errors import NotApplicableError
from islr_py.models.call import Code, python_call
from islr_py.models.fit import Fit
from islr_py.models.result import Result
from islr_py.results.document import Description


def require_fit(fit: object, verb: str) -> None:
    """Refuse anything but a model fitted from a formula."""
    if isinstance(fit, Fit):
        return
    if isinstance(fit, Result):
        raise fit.not_applicable(verb)
    raise NotApplicableError(
        f"{verb}() takes a model fitted from a formula, not {type(fit).__name__}."
    )


def described(result: Result, fit: Fit, verb: str, keywords: Mapping[str, Any]) -> Description:
    """The frame of a report on what ``verb`` made of the fit, with the code that repeats it."""
    fitting = fit.procedure.python if fit.procedure else f"fit = {fit.call.python}"
    given = {name: value for name, value in keywords.items() if value is not None}
    return Description(
        result.title,
        fit.design.terms.formula.text,
        {"Model": fit.title, "Rows used": f"{fit.nobs():,}"},
        notes=result.notes,
        python_call=f"{fitting}\n{python_call(verb, [Code('fit')], given)}",
    )
