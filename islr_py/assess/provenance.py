"""The fit that an assessment starts from, and the code that repeats both."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Any

from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.errors import NotApplicableError
from islr_py.results import code
from islr_py.results.document import Description, Headline, Prose, Section


class Assessment(Result):
    """What resampling or simulation found, with the seed and the code that repeat it."""

    seed: int | None
    python_code: code.PythonScript
    r_code: code.RScript = field(default_factory=code.RScript)
    _subject: str

    @property
    def subject(self) -> str:
        return self._subject

    def description(
        self,
        facts: Mapping[str, str],
        headlines: Sequence[Headline],
        findings: Sequence[Prose],
        *sections: Section,
    ) -> Description:
        """A report under this result's title, with its notes and its code."""
        content = facts, headlines, findings, sections, self.notes
        return Description(
            self.title, self.subject, *content, self.python_code, self.r_code, self.seed
        )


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
) -> code.PythonScript:
    """Python that makes the fit and applies a verb to it, with the keywords that were given."""
    shown = code.without_none(**keywords, seed=seed)
    call = code.PythonCall(verb, [code.Code(name) for name in (*before, "fit")], shown)
    return code.PythonScript(fit.python_code, code.Statement(call, "result", seed))


def boot_package_call(fit: Fit, call: code.RCall, seed: int | None) -> code.RScript:
    """R code for package boot; or nothing, unless it would resample the very same lm or glm."""
    inputs, own = fit.inputs, fit.r_fitting
    is_whole = inputs.subset is None and fit.frame.n_weighted == len(inputs.data)
    if not is_whole or fit.procedure or not own or own.call.function not in ("lm", "glm"):
        return code.RScript()
    call = replace(call, packages=["boot", *own.packages])
    return own.followed_by(lambda _: call).seeded(seed)


def described(
    result: Result, fit: Fit, verb: str, keywords: Mapping[str, Any], seed: int | None = None
) -> Description:
    """The frame of a report on what ``verb`` made of the fit, with the code that repeats it."""
    facts = {"Model": fit.title, "Rows used": f"{fit.frame.n_weighted:,}"}
    own = derived_call(fit, verb, keywords, seed)
    return Description(result.title, fit.subject, facts, notes=result.notes, python=own, seed=seed)
