"""From all of a fit's findings: the remedy to try first, and the standard errors to trust."""

from collections.abc import Mapping
from dataclasses import replace

from islr_py.assess.checks.finding import CorrectedErrors, Doubt, Finding, RemedyKind

# Each correction also allows for the faults after it.
_CORRECTIONS = (
    "grouped_rows",
    "small_levels",
    "random_slopes",
    "correlated_errors",
    "overdispersion",
    "nonconstant_variance",
    "response",
    "separation",
    "sphericity",
)
_ALWAYS_SAID = ("time", "levels")


def advised_check(findings: Mapping[str, Finding]) -> str | None:
    """The check whose remedy comes first: problems before cautions, and then by kind of remedy."""
    ranks = {
        name: (found.verdict != "problem", _place(found), found.cause is not None)
        for name, found in findings.items()
        if found.is_flagged and found.remedy
        if found.verdict == "problem" or found.kind != RemedyKind.OTHER
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _place(found: Finding) -> float:
    """Other errors are for a model whose mean is right, and gross errors spoil the mean."""
    is_gross = found.kind == RemedyKind.ROWS and found.verdict == "problem"
    return RemedyKind.ERRORS - 0.5 if is_gross else found.kind


def doubts_about(findings: Mapping[str, Finding]) -> dict[str, list[Doubt]]:
    """The predictors whose effects a problem distorts, or that a few rows sway, and why.

    An effect that changes with time, or that small levels inflate, is always said to.
    """
    doubts: dict[str, list[Doubt]] = {
        name: [doubt]
        for found in reversed(list(findings.values()))
        for name, doubt in found.doubts.items()
        if doubt not in _ALWAYS_SAID
        and (found.verdict == "problem" or found.kind == RemedyKind.ROWS)
    }
    for found in findings.values():
        for name, doubt in found.doubts.items():
            if doubt in _ALWAYS_SAID:
                doubts.setdefault(name, []).append(doubt)
    return doubts


def corrected_errors(findings: Mapping[str, Finding]) -> CorrectedErrors | None:
    """The errors that allow for every problem with the model's own; None if those are sound."""
    broken = {
        name: found.errors
        for name in _CORRECTIONS
        if (found := findings.get(name)) and found.verdict == "problem" and found.errors
    }
    return replace(next(iter(broken.values())), checks=tuple(broken)) if broken else None
