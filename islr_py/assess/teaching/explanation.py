"""A fit's statistics, worked out with its own numbers."""

from collections.abc import Hashable
from dataclasses import replace
from html import escape

from islr_py.arguments import known_keywords
from islr_py.assess.provenance import described, require_fit
from islr_py.assess.teaching.syllabus import Syllabus
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMakers, Result
from islr_py.errors import DataError, quietly
from islr_py.results.document import Description, Lesson, Section
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.wording import say


@known_keywords
def explain(fit: Fit, what: Hashable = None) -> "Explanation":
    """Work out a fit's statistics: each formula, then its numbers, then what it means.

    The numbers carry enough digits for a calculator to give the answer shown.

    Parameters
    ----------
    fit : a fitted model
    what : str or row label, optional
        A coefficient, term or predictor; a row's label; or a statistic such as "R2", "VIF" or
        "leverage". By default each statistic is shown once.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("mpg ~ horsepower", load_data("Auto"))
    >>> print(explain(fit, "RSE").lessons[0].worked)
    RSE = √(9,386 / (392 − 2)) = 4.906
    """
    require_fit(fit, "explain")
    if not isinstance(what, Hashable):
        raise DataError("what= takes one name or row label. Call explain() for each in turn.")
    syllabus = Syllabus(fit)
    # The fit has already warned of its notes, which the lessons should be read with.
    with quietly():
        if what is None:
            lessons = [lesson for part in syllabus.overview().values() for lesson in part]
        else:
            lessons = syllabus.answer(what)
        return Explanation(lessons=tuple(lessons), notes=fit.notes, _fit=fit, _what=what)


class Explanation(Result):
    """The result of ``explain``. Each lesson has a name, a formula, its working and a meaning."""

    lessons: tuple[Lesson, ...]
    _fit: Fit
    _what: Hashable

    @property
    def title(self) -> str:
        return f"{self._fit.title}, explained"

    def __str__(self) -> str:
        parts = [wrapped(self._heading), *map(_text, self.lessons)]
        if self._what is None:
            parts.append(wrapped(str(say("lessons.explanation.more")), hanging=""))
        return with_notes("\n\n".join(parts), self.notes)

    def _repr_html_(self) -> str:
        notes = (f"<p>Note: {escape(note)}</p>" for note in self.notes)
        parts = [f"<p><b>{escape(self._heading)}</b></p>", *map(_html, self.lessons), *notes]
        # These classes stop a notebook from reading $ in a name as maths.
        opening = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:46em">'
        return f"{opening}{''.join(parts)}</div>"

    def describe(self) -> Description:
        description = described(self, self._fit, "explain", {"what": self._what})
        opening = say("lessons.explanation.opening")
        sections = [Section("worked_statistics", "Worked statistics", self.lessons)]
        return replace(description, findings=[opening], sections=sections)

    @property
    def _heading(self) -> str:
        return f"{self._fit.title}: {self._fit.subject}"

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
