"""The fit that an assessment starts from, and the code that repeats both."""

from collections.abc import Mapping, Sequence
from typing import Any

from islr_py.core.call import Code, python_call, seeded_python, seeded_r
from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.errors import NotApplicableError
from islr_py.results.document import Description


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


def derived_call(
    fit: Fit,
    verb: str,
    keywords: Mapping[str, Any],
    seed: int | None = None,
    before: Sequence[str] = (),
) -> str:
    """Python that makes the fit and applies a verb to it, with the keywords that were given."""
    given = {name: value for name, value in {**keywords, "seed": seed}.items() if value is not None}
    call = python_call(verb, [Code(name) for name in (*before, "fit")], given)
    return f"{fit.python_code}\n{seeded_python(f'result = {call}', seed)}"


def boot_package_call(fit: Fit, code: str, seed: int | None) -> str:
    """R code for package boot; or nothing, unless it would resample the very same lm or glm."""
    inputs = fit.inputs
    is_whole = inputs.subset is None and fit.nobs() == len(inputs.data)
    if not is_whole or fit.procedure or fit.call.function.__name__ not in ("lm", "glm"):
        return ""
    return f"library(boot)\n{fit.r_libraries}{seeded_r(code, seed)}"


def described(
    result: Result, fit: Fit, verb: str, keywords: Mapping[str, Any], seed: int | None = None
) -> Description:
    """The frame of a report on what ``verb`` made of the fit, with the code that repeats it."""
    return Description(
        result.title,
        fit.design.terms.formula.text,
        {"Model": fit.title, "Rows used": f"{fit.nobs():,}"},
        notes=result.notes,
        python_call=derived_call(fit, verb, keywords, seed),
        seed=seed,
    )
