"""A result's own description, with what a report adds to it: checks, errors and lessons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from islr_py.assess import performance_report
from islr_py.assess.checks.result import Checks
from islr_py.assess.performance import Performance
from islr_py.assess.teaching.syllabus import Syllabus
from islr_py.assess.teaching.whole_fit import whole_fit_lessons
from islr_py.core.predictions import NEW
from islr_py.results import document as doc
from islr_py.results.code import PythonScript
from islr_py.results.document import Prose
from islr_py.results.wording import say

_MOST_HEADLINES = 4
_LESSONS = "The statistics, worked out"


def with_checks(description: doc.Description, checks: Checks) -> doc.Description:
    """The verdicts on the first page, and the model's own diagnostics after the checks."""
    own = [section for section in description.sections if section.part == doc.Part.CHECKS]
    others = [section for section in description.sections if section.part != doc.Part.CHECKS]
    section, verdicts = checks.section(), checks.verdicts()
    problems = [verdict for verdict in verdicts if verdict.verdict == "problem"]
    return replace(
        description,
        alert=_alert(problems, checks) if problems else None,
        verdicts=verdicts,
        sections=[*others, replace(section, blocks=[*section.blocks, *own])],
    )


def with_checks_of_each(
    description: doc.Description, checks: Mapping[str, Checks]
) -> doc.Description:
    """For a comparison's first page, each model's worst verdict."""
    verdicts = [_worst(name, found.verdicts()) for name, found in checks.items()]
    failing = [verdict.name for verdict in verdicts if verdict.verdict == "problem"]
    alert = say("report.alert.several_models", models=failing)
    return replace(description, verdicts=verdicts, alert=alert if failing else None)


def _worst(model: str, verdicts: Sequence[doc.Verdict]) -> doc.Verdict:
    grades: tuple[doc.Grade, ...] = ("problem", "caution")
    flagged = {
        grade: names
        for grade in grades
        if (names := [found.name.lower() for found in verdicts if found.verdict == grade])
    }
    if not flagged:
        passed = say("report.each_model.passed", n=len(verdicts))
        return doc.Verdict(model, model, "ok" if verdicts else "not assessed", passed)
    (grade, names), *lesser = flagged.items()
    cautions = lesser[0][1] if lesser else []
    worst = str(doc.joined(names)).capitalize()
    finding = say("report.each_model.flagged", worst=worst, cautions=cautions)
    return doc.Verdict(model, model, grade, finding)


def _alert(problems: Sequence[doc.Verdict], checks: Checks) -> Prose:
    names = doc.joined([problem.name.lower() for problem in problems])
    if len(problems) > 1:
        return say("report.alert.several_problems", n=len(problems), names=names)
    consequence = checks._topics[problems[0].id].consequence
    return say("report.alert.one_problem", name=names, consequence=consequence)


def with_performance(description: doc.Description, found: Performance) -> doc.Description:
    """The error on the first page and in a section, and the worst rows if none are listed yet."""
    headline = performance_report.prediction_headline(found)
    sections = [performance_report.prediction_section(found)]
    others = [other for other in description.headlines if other.label != headline.label]
    if all(section.part != doc.Part.UNUSUAL_ROWS for section in description.sections):
        sections.append(performance_report.worst_rows(found))
    return replace(
        description,
        headlines=[*others[: _MOST_HEADLINES - 1], headline],
        findings=[*description.findings, performance_report.prediction_finding(found)],
        sections=[*sections, *description.sections],
        notes=[*description.notes, *(found.notes if found.source == NEW else ())],
        python=PythonScript(description.python, found.code),
    )


def with_lessons(description: doc.Description, found: Performance) -> doc.Description:
    """Each lesson after the table that holds its statistic."""
    fit, sections = found.fit, list(description.sections)
    overall = {lesson.name for lesson in whole_fit_lessons(fit).values()}
    for part, lessons in Syllabus(fit).overview(found).items():
        at = next((i for i, section in enumerate(sections) if section.part == part), None)
        if at is None:
            sections.append(doc.Section("lessons", _LESSONS, lessons, part))
        else:
            beside = [lesson for lesson in lessons if lesson.name not in overall]
            after = [lesson for lesson in lessons if lesson.name in overall]
            sections[at] = _taught(sections[at], beside, after)
    return replace(description, sections=sections)


def _taught(
    section: doc.Section, beside: Sequence[doc.Lesson], after: Sequence[doc.Lesson]
) -> doc.Section:
    blocks = section.blocks
    tables = [i for i, block in enumerate(blocks, 1) if isinstance(block, doc.Tabular)]
    tables = tables or [len(blocks)]
    at = tables[-1] if section.part == doc.Part.PERFORMANCE else tables[0]
    overall = doc.Section("fit_as_a_whole", "The fit as a whole", after)
    return replace(section, blocks=[*blocks[:at], *beside, *blocks[at:], overall])
