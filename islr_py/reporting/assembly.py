"""A result's own description, with what a report adds to it: checks, errors and lessons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from islr_py.assess.checks.result import Checks
from islr_py.assess.checks.topics import TOPICS
from islr_py.assess.classification.predictions import NEW, TRAINING
from islr_py.assess.performance import Performance
from islr_py.assess.teaching import lessons_by_part
from islr_py.assess.teaching.whole_fit import whole_fit_lessons
from islr_py.errors import count
from islr_py.models.fit import Fit
from islr_py.reporting.prediction import (
    prediction_finding,
    prediction_headline,
    prediction_section,
)
from islr_py.results.document import (
    Description,
    Grade,
    Lesson,
    Part,
    Prose,
    Section,
    Tabular,
    Verdict,
)

_MOST_HEADLINES = 4
_LESSONS = "The statistics, worked out"


def with_checks(description: Description, checks: Checks) -> Description:
    """The verdicts on the first page, and the model's own diagnostics after the checks."""
    own = [section for section in description.sections if section.part == Part.CHECKS]
    others = [section for section in description.sections if section.part != Part.CHECKS]
    section, verdicts = checks.section(), checks.verdicts()
    problems = [verdict.name for verdict in verdicts if verdict.verdict == "problem"]
    return replace(
        description,
        alert=_alert(problems) if problems else None,
        verdicts=verdicts,
        sections=[*others, replace(section, blocks=[*section.blocks, *own])],
    )


def with_checks_of_each(description: Description, checks: Mapping[str, Checks]) -> Description:
    """For a comparison's first page, each model's worst verdict."""
    verdicts = [_worst(name, found.verdicts()) for name, found in checks.items()]
    failing = [verdict.name for verdict in verdicts if verdict.verdict == "problem"]
    alert = Prose(
        f"The checks found a problem in {_joined(failing)}. The best of these models need not be "
        "a good one; each model's own report says what to try."
    )
    return replace(description, verdicts=verdicts, alert=alert if failing else None)


def _worst(model: str, verdicts: Sequence[Verdict]) -> Verdict:
    flagged: dict[Grade, list[str]] = {"problem": [], "caution": []}
    for verdict in verdicts:
        flagged.get(verdict.verdict, []).append(verdict.name.lower())
    flagged = {grade: names for grade, names in flagged.items() if names}
    if not flagged:
        passed = Prose(f"Nothing was found in {count(len(verdicts), 'check')}.")
        return Verdict(model, "ok" if verdicts else "not assessed", passed)
    lists = (f"{grade.capitalize()}: {_joined(names)}." for grade, names in flagged.items())
    return Verdict(model, next(iter(flagged)), Prose(" ".join(lists)))


def _alert(problems: Sequence[str]) -> Prose:
    names = _joined([name.lower() for name in problems])
    if len(problems) > 1:
        return Prose(
            f"The checks found {len(problems)} problems: {names}. Do not rely on the figures on "
            "this page until you have read those checks, which say what to try."
        )
    consequence = next(topic.consequence for topic in TOPICS.values() if topic.name == problems[0])
    return Prose(f"The checks found a problem: {names}. {consequence} The check says what to try.")


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def with_performance(description: Description, found: Performance) -> Description:
    """The error on the first page, in place of any fourth headline, and in a section."""
    headlines = description.headlines
    if found.source != TRAINING:
        headlines = [*headlines[: _MOST_HEADLINES - 1], prediction_headline(found)]
    return replace(
        description,
        headlines=headlines,
        findings=[*description.findings, prediction_finding(found)],
        sections=[prediction_section(found), *description.sections],
        notes=[*description.notes, *(found.notes if found.source == NEW else ())],
        python_call="\n".join(filter(None, [description.python_call, found.code])),
    )


def with_lessons(description: Description, fit: Fit) -> Description:
    """Each lesson after the table that holds its statistic."""
    sections = list(description.sections)
    overall = {lesson.name for lesson in whole_fit_lessons(fit).values()}
    for part, lessons in lessons_by_part(fit).items():
        at = next((i for i, section in enumerate(sections) if section.part == part), None)
        if at is None:
            sections.append(Section(_LESSONS, lessons, part))
        else:
            beside = [lesson for lesson in lessons if lesson.name not in overall]
            after = [lesson for lesson in lessons if lesson.name in overall]
            sections[at] = _taught(sections[at], beside, after)
    return replace(description, sections=sections)


def _taught(section: Section, beside: Sequence[Lesson], after: Sequence[Lesson]) -> Section:
    blocks = section.blocks
    tables = [i for i, block in enumerate(blocks, 1) if isinstance(block, Tabular)] or [len(blocks)]
    at = tables[-1] if section.part == Part.PERFORMANCE else tables[0]
    overall = Section("The fit as a whole", after)
    return replace(section, blocks=[*blocks[:at], *beside, *blocks[at:], overall])
