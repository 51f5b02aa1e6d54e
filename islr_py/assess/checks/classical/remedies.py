"""A test's findings, and their remedies: calls of a better test on the same data."""

from dataclasses import replace
from typing import Any

from islr_py.assess.checks.finding import Finding, RemedyKind
from islr_py.inference.classical.study import Study
from islr_py.results.code import Code, PythonCall
from islr_py.results.document import Grade
from islr_py.results.wording import say


def finding_of(
    name: str, verdict: Grade, remedy: PythonCall | None = None, **values: Any
) -> Finding:
    """A finding in the words of the check so named."""
    text = say(f"tests.check.{name}.text", is_flagged=verdict != "ok", **values)
    advice = "" if verdict == "ok" or remedy is None else str(_runnable(remedy))
    return Finding(verdict, text, advice, kind=RemedyKind.MODEL)


def _runnable(part: Any) -> Any:
    """A call, or a part of one, that needs no names but ``test`` and ``data``."""
    if isinstance(part, PythonCall):
        return replace(part, leading=_runnable([*part.leading]), keywords=_runnable(part.keywords))
    if isinstance(part, list):
        return [*map(_runnable, part)]
    if isinstance(part, dict):
        return {key: _runnable(item) for key, item in part.items()}
    is_kept = type(part) is Code and part.isidentifier() and part != "data"
    return Code(f"test.given.{part}") if is_kept else part


def instead(study: Study, function: str, *kept: str, **options: Any) -> PythonCall:
    """Another test of the same data, with those of the user's options that it shares."""
    given = study.call.keywords
    shared = {name: given[name] for name in (*kept, "subset") if name in given}
    return PythonCall(function, study.call.leading, shared | options)


def sign_test(study: Study) -> PythonCall:
    """The binomial test of how many values lie above mu."""
    gaps = study.values - study.call.keywords.get("mu", 0)
    counts = [int((gaps > 0).sum()), max(int((gaps != 0).sum()), 1)]
    return replace(instead(study, "binom_test", "alternative").without("subset"), leading=counts)
