"""A result's own description, with what a report adds to it: checks, errors and lessons."""

from collections.abc import Sequence
from dataclasses import replace

from islr_py.assess import performance_report
from islr_py.assess.checks.finding import SMALL_SAMPLE
from islr_py.assess.checks.panel import diagnostic_panel
from islr_py.assess.checks.prediction_checks import overfitting_on_test
from islr_py.assess.checks.result import Checks
from islr_py.assess.performance import Performance
from islr_py.assess.resampling.tuning_report import choice_of
from islr_py.core.fit import Fit
from islr_py.results import document as doc
from islr_py.results.code import PythonScript
from islr_py.results.wording import say

_MOST_HEADLINES = 4
_CHECKS_OF_ROWS = ("outliers", "influence")
_SECTIONS_ON_ROWS = ("unusual_rows", "added_variable_plots")
_LESSONS = "The statistics, worked out"


def with_checks(
    description: doc.Description, checks: Checks, fit: Fit | None = None
) -> doc.Description:
    """The verdicts and advice on the first page, and the model's own diagnostics in the checks."""
    own = [section for section in description.sections if section.part == doc.Part.CHECKS]
    others = [section for section in description.sections if section.part != doc.Part.CHECKS]
    section = (
        checks.section(diagnostic_panel(fit), fit.design.predictors) if fit else checks.section()
    )
    verdicts = checks.verdicts()
    problems = [verdict for verdict in verdicts if verdict.verdict == "problem"]
    passed = [verdict.name.lower() for verdict in verdicts if verdict.verdict == "ok"]
    few_rows = fit.sample_size if fit and fit.sample_size < SMALL_SAMPLE else 0
    return replace(
        description,
        alert=_alert(problems, checks) if problems else None,
        verdicts=verdicts,
        passed=say("report.checks.passed", names=passed, few_rows=few_rows) if passed else None,
        advice=checks._advice,
        sections=[*others, replace(section, blocks=[*section.blocks, *own])],
    )


def with_test_rows(checks: Checks, test: Performance) -> Checks:
    """A model that is too slow to cross-validate can still be checked for overfitting on these."""
    own = checks._findings.get("overfitting")
    if own is None or own.verdict != "not assessed":
        return checks
    return checks._replaced(
        _findings={**checks._findings, "overfitting": overfitting_on_test(test)}
    )


def _alert(problems: Sequence[doc.Verdict], checks: Checks) -> doc.Prose:
    names = doc.joined([problem.name.lower() for problem in problems])
    if len(problems) > 1:
        return say("report.alert.several_problems", n=len(problems), names=names)
    consequence = checks._consequence(problems[0].id)
    return say("report.alert.one_problem", name=names, consequence=consequence)


def without_sound_rows(description: doc.Description, checks: Checks) -> doc.Description:
    """Without the sections on single rows, if the checks looked at the rows and flagged none."""
    grades = {verdict.verdict for verdict in checks.verdicts() if verdict.id in _CHECKS_OF_ROWS}
    if grades != {"ok"}:
        return description
    kept = [section for section in description.sections if section.id not in _SECTIONS_ON_ROWS]
    return replace(description, sections=kept)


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
        findings=[
            *description.findings,
            *choice_of(found.fit),
            performance_report.prediction_finding(found),
        ],
        sections=[*sections, *description.sections],
        notes=list(dict.fromkeys([*description.notes, *found.notes])),
        python=PythonScript(description.python, found.code),
    )


def with_lessons(description: doc.Description, found: Performance) -> doc.Description:
    """Each lesson after the table that holds its statistic."""
    from islr_py.assess.teaching.syllabus import Syllabus
    from islr_py.assess.teaching.whole_fit import whole_fit_lessons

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


def with_own_lessons(
    description: doc.Description, lessons: Sequence[doc.Lesson]
) -> doc.Description:
    """The lessons on a result that is no formula fit, in a section of their own."""
    section = doc.Section("lessons", _LESSONS, lessons)
    return replace(description, sections=[*description.sections, section])


def _taught(
    section: doc.Section, beside: Sequence[doc.Lesson], after: Sequence[doc.Lesson]
) -> doc.Section:
    blocks = section.blocks
    tables = [i for i, block in enumerate(blocks, 1) if isinstance(block, doc.Tabular)]
    tables = tables or [len(blocks)]
    at = tables[-1] if section.part == doc.Part.PERFORMANCE else tables[0]
    overall = doc.Section("fit_as_a_whole", "The fit as a whole", after)
    return replace(section, blocks=[*blocks[:at], *beside, *blocks[at:], overall])
