"""What a resampling result was made from: the fit, the call and the seed."""

from collections.abc import Mapping, Sequence
from typing import Any

from islr_py.errors import NotApplicableError
from islr_py.models.call import Code, python_call
from islr_py.models.fit import Fit
from islr_py.models.result import Result
from islr_py.numerics.random import last_seed


def require_fit(fit: object, verb: str) -> None:
    """Refuse anything but a model fitted from a formula."""
    if isinstance(fit, Fit):
        return
    if isinstance(fit, Result):
        raise fit.not_applicable(verb, "it does not predict a response from a formula")
    kind = type(fit).__name__
    raise NotApplicableError(
        f'{verb}() takes a fitted model, such as lm("y ~ x", data), not {kind}.'
    )


def recorded_seed(seed: int | None) -> int | None:
    """The seed for a report to quote."""
    return last_seed() if seed is None else seed


def fitting_code(fit: Fit) -> str:
    """Python that makes the fit again, and leaves it in ``fit``."""
    return fit.procedure.python if fit.procedure else f"fit = {fit.call.python}"


def derived_call(
    fit: Fit, verb: str, keywords: Mapping[str, Any], before: Sequence[str] = ()
) -> str:
    """Python that makes the fit and applies a verb to it, with the keywords that were given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    leading = [Code(name) for name in (*before, "fit")]
    return f"{fitting_code(fit)}\nresult = {python_call(verb, leading, given)}"
