"""A result's statistics, worked out with its own numbers."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from html import escape
from typing import Any

from islr_py.arguments import known_keywords
from islr_py.assess.provenance import described
from islr_py.assess.teaching.other_results import lessons_of
from islr_py.assess.teaching.rows import prediction_lesson
from islr_py.assess.teaching.syllabus import Syllabus, chosen_lessons
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMakers, Result
from islr_py.errors import DataError, NotApplicableError, quietly
from islr_py.inference.capabilities import has_least_squares
from islr_py.results.document import Description, Lesson, Section
from islr_py.results.summary import Printed, with_notes, wrapped
from islr_py.results.tables import AnovaTable
from islr_py.results.wording import say


@known_keywords
def explain(
    fit: Result | AnovaTable | Printed, what: Hashable | Mapping[str, Any] = None
) -> "Explanation":
    """Work out a fit's statistics: each formula, then its numbers, then what it means.

    The numbers carry enough digits for a calculator to give the answer shown.

    Parameters
    ----------
    fit : a fitted model, or another result
        Such as that of ``summary``, ``anova``, ``cv``, ``tune``, ``boot``, ``roc`` or ``prcomp``.
    what : str, row label or dict, optional
        A coefficient, term or predictor; a row's label; or a statistic such as "R2", "VIF" or
        "anova". A dict of predictors' values gives an ``lm``'s prediction interval there. By
        default each statistic is shown once.

    Notes
    -----
    The model's own names are tried first, then row labels, then statistics. So if a column is
    called F, ask for "F statistic". A ``glm``'s interval here is Wald's, which can be worked by
    hand.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("mpg ~ horsepower", load_data("Auto"))
    >>> print(explain(fit, "RSE").lessons[0].worked)
    RSE = √(9,386 / (392 − 1 − 1)) = 4.906
    """
    of: Any = fit.to_explain() if isinstance(fit, Printed) else fit
    # The result has already warned of its notes, which the lessons should be read with.
    with quietly():
        lessons = _on_fit(of, what) if isinstance(of, Fit) else _on_other(of, what)
        notes = of.notes if isinstance(of, Result) else ()
        return Explanation(lessons=tuple(lessons), notes=notes, _of=of, _what=what)


def _on_fit(fit: Fit, what: Hashable | Mapping[str, Any]) -> list[Lesson]:
    if isinstance(what, Mapping):
        rows = fit.frame_for(what)
        if len(rows) != 1:
            raise DataError('what= takes one value for each predictor, as in {"x": 5}.')
        if not (found := has_least_squares(fit) and prediction_lesson(fit, rows, "the new row")):
            raise DataError("There is no prediction interval for this row. That needs an lm fit.")
        return list(found.values())
    if not isinstance(what, Hashable):
        raise DataError("what= takes one name or row label. Call explain() for each in turn.")
    if what is None and hasattr(fit, "summary_lm"):  # An aov is read term by term.
        what = "anova"
    if what is None:
        return [lesson for part in Syllabus(fit).overview().values() for lesson in part]
    return Syllabus(fit).answer(what)


def _on_other(result: object, what: object) -> list[Lesson]:
    if lessons := lessons_of(result):
        return chosen_lessons(lessons, what if what is None else str(what))
    if isinstance(result, Result):
        raise result.not_applicable("explain", "it has no lessons, as a fit or its cv() has")
    if isinstance(result, AnovaTable):
        raise DataError('This table has no test to explain. Add test="F" or test="Chisq".')
    raise NotApplicableError(
        "explain() takes a fitted model, or a result such as that of anova(), cv() or roc(); "
        f"not {type(result).__name__}."
    )


class Explanation(Result):
    """The result of ``explain``. Each lesson has a name, a formula, its working and a meaning."""

    lessons: tuple[Lesson, ...]
    _of: Result | AnovaTable
    _what: object

    @property
    def title(self) -> str:
        return f"{self._kind}, explained"

    def __str__(self) -> str:
        parts = [wrapped(self._heading), *map(_text, self.lessons)]
        if self._what is None and isinstance(self._of, Fit):
            parts.append(wrapped(str(say("lessons.explanation.more")), hanging=""))
        return with_notes("\n\n".join(parts), self.notes)

    def _repr_html_(self) -> str:
        notes = (f"<p>Note: {escape(note)}</p>" for note in self.notes)
        parts = [f"<p><b>{escape(self._heading)}</b></p>", *map(_html, self.lessons), *notes]
        # These classes stop a notebook from reading $ in a name as maths.
        opening = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:46em">'
        return f"{opening}{''.join(parts)}</div>"

    def describe(self) -> Description:
        description = Description(self.title, self._subject, notes=self.notes)
        if isinstance(self._of, Fit):
            description = described(self, self._of, "explain", {"what": self._what})
        opening = say("lessons.explanation.opening")
        sections = [Section("worked_statistics", "Worked statistics", self.lessons)]
        return replace(description, findings=[opening], sections=sections)

    @property
    def _kind(self) -> str:
        return self._of.title if isinstance(self._of, Result) else "Table of tests"

    @property
    def _subject(self) -> str:
        if isinstance(self._of, Result):
            return self._of.subject
        return "; ".join(filter(None, self._of.heading.splitlines()))

    @property
    def _heading(self) -> str:
        return ": ".join(filter(None, [self._kind, self._subject]))

    def _chart_makers(self) -> ChartMakers:
        raise self.not_applicable("plot", "it is only text")


def _html(lesson: Lesson) -> str:
    sums = escape(f"{lesson.formula}\n{lesson.worked}")
    return (
        '<div style="border-left:3px solid #8886;padding-left:.8em;margin:1.2em 0">'
        f"<b>{escape(lesson.name)}</b>"
        f'<pre style="margin:.4em 1em;white-space:pre-wrap">{sums}</pre>'
        f"{escape(str(lesson.meaning))}</div>"
    )


def _text(lesson: Lesson) -> str:
    sums = [*lesson.formula.splitlines(), *lesson.worked.splitlines()]
    lines = [wrapped(text, "    ", "    ") for text in sums]
    return "\n".join([wrapped(lesson.name), *lines, wrapped(str(lesson.meaning), "  ", "")])
