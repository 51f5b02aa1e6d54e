"""The result of ``check``: a table, printed text, plots and a section of a report."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.assess.checks.advice import advised_check, corrected_errors, doubts_about
from islr_py.assess.checks.finding import CorrectedErrors, Doubt, Finding, RemedyKind
from islr_py.core.model_info import Topic
from islr_py.core.result import ChartMaker, ChartMakers, Result
from islr_py.errors import count
from islr_py.results import document as doc
from islr_py.results.charts import Chart
from islr_py.results.code import Code, PythonCall, PythonScript
from islr_py.results.document import Grade, Part, Prose, Section, Verdict
from islr_py.results.summary import Printed, wrapped
from islr_py.results.wording import say

_LONGEST_REMEDY = 600
_COLOURS: dict[Grade, str] = {
    "ok": "#00795a",
    "caution": "#a86500",
    "problem": "#c23b00",
    "not assessed": "#777",
}
_CELL = 'style="text-align:left;vertical-align:top"'


class Checks(Result):
    """A verdict on each of a model's assumptions. ``model`` and ``subject`` name the fit."""

    model: str
    _subject: str
    _findings: Mapping[str, Finding]
    _topics: Mapping[str, Topic]

    @property
    def subject(self) -> str:
        return self._subject

    @property
    def title(self) -> str:
        return f"Checks: {self.model}"

    @property
    def table(self) -> pd.DataFrame:
        """A row for each check, with its ``verdict``, ``finding`` and ``remedy``."""
        rows = [(found.verdict, str(found.text), found.remedy) for found in self._findings.values()]
        return pd.DataFrame(rows, list(self._findings), ["verdict", "finding", "remedy"])

    @property
    def advised(self) -> str | None:
        """The check whose remedy is the ``advice``."""
        return advised_check(self._findings)

    @property
    def advice(self) -> str | None:
        """The one line of Python to try first, or None."""
        return None if self.advised is None else self._findings[self.advised].remedy

    @property
    def corrected_errors(self) -> CorrectedErrors | None:
        """The standard errors that findings use, if a problem spoils the model's own."""
        return corrected_errors(self._findings)

    @property
    def _doubts(self) -> dict[str, list[Doubt]]:
        return doubts_about(self._findings)

    def _consequence(self, name: str) -> str:
        return str(self._findings[name].consequence or self._topics[name].consequence)

    def __str__(self) -> str:
        lines = [wrapped(self.title), wrapped(self._subject), *map(wrapped, self.notes), ""]
        for name, found in self._assessed.items():
            verdict = found.verdict.upper() if found.is_flagged else found.verdict
            lines += [f"{verdict:<9}{name}", wrapped(str(found.text), " " * 9, "")]
            if found.is_flagged:
                lines.append(wrapped(self._consequence(name), " " * 9, ""))
            if found.is_flagged and found.remedy not in ("", self.advice):
                # A wrapped string would not run when pasted.
                lines.append(f"    Try: {self._remedy(name).text}")
        lines += [""] if self._assessed else []
        for reason, names in self._skipped.items():
            lines.append(wrapped(f"Not assessed: {', '.join(names)}. {reason}"))
        lines += [*[""] * bool(self._skipped), self._tally]
        if advice := self._advice:
            lines += [wrapped(f"{advice.label}:"), f"    {advice.text}"]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows = []
        for name, found in self._findings.items():
            text = html.escape(str(found.text))
            if found.is_flagged:
                text += f" {html.escape(self._consequence(name))}"
            if found.is_flagged and found.remedy not in ("", self.advice):
                text += f"<br><code>{html.escape(self._remedy(name).text)}</code>"
            style = f"color:{_COLOURS[found.verdict]};white-space:nowrap"
            cells = (
                f'<td {_CELL}><b style="{style}">{found.verdict}</b></td><td {_CELL}>{text}</td>'
            )
            rows.append(f"<tr><th {_CELL}>{name}</th>{cells}</tr>")
        if advice := self._advice:
            rows.append(
                f'<tr><th colspan="2" {_CELL}>{html.escape(str(advice.label))}</th>'
                f"<td {_CELL}><code>{html.escape(advice.text)}</code></td></tr>"
            )
        caption = html.escape(". ".join([f"{self.title}, {self._subject}", *self.notes]))
        # The classes stop notebooks from reading a $ in a name as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption {_CELL}>{caption}</caption>'
            f"{''.join(rows)}</table>"
        )

    def _under_robust_errors(self) -> "Checks":
        """The checks for a reader who has already done what uneven variance calls for."""
        found = self._findings.get(name := "nonconstant_variance")
        if not (found and found.is_flagged and found.kind == RemedyKind.ERRORS) or found.cause:
            return self
        text = Prose(found.text, " ", say("checks.nonconstant_variance.allowed_for"))
        findings = {
            key: replace(each, remedy="") if each.cause == name else each
            for key, each in self._findings.items()
        }
        findings[name] = replace(found, verdict="caution", text=text, remedy="")
        return replace(self, _findings=findings)

    def summary(self) -> Printed:
        """The checks themselves."""
        return self

    def verdicts(self) -> list[Verdict]:
        """The assessed checks, for a report's first page."""
        return [self._verdict(name, found) for name, found in self._assessed.items()]

    def section(self, own: doc.Panels | None = None, predictors: Sequence[str] = ()) -> Section:
        """One figure, the checks that passed in small print, and a subsection for each other.

        The figure is the model's ``own`` panel of diagnostic plots, or else the checks' plots.
        A subsection does not repeat them.
        """
        panel = own or self._panel()
        passed = [verdict for verdict in self.verdicts() if verdict.verdict == "ok"]
        passed = [
            replace(each, finding=Prose(each.finding, f" {self._findings[each.id].marks}".rstrip()))
            for each in passed
        ]
        skipped = [
            Verdict(names[0], self._names(names).capitalize(), "not assessed", Prose(reason))
            for reason, names in self._skipped.items()
        ]
        shown = {_plotted(chart) for chart in panel.charts}
        if len(predictors) == 1 and panel is own:
            # A plot against the only predictor is the one against the fitted values again.
            shown |= {(predictors[0], y) for _, y in shown}
        flagged = [name for name, found in self._findings.items() if found.is_flagged]
        details = [self._subsection(name, shown) for name in flagged]
        small_print = doc.SmallPrint([*passed, *skipped])
        return Section("checks", "Checks", [panel, small_print, *details], Part.CHECKS)

    def describe(self) -> doc.Description:
        grades = [found.verdict for found in self._findings.values()]
        order: list[Grade] = ["problem", "caution", "ok", "not assessed"]
        return doc.Description(
            self.title,
            self._subject,
            headlines=[doc.Headline(g.capitalize(), str(grades.count(g))) for g in order],
            sections=[self.section()],
            notes=self.notes,
            python=PythonScript(PythonCall("check", [Code("fit")])),
            verdicts=self.verdicts(),
            advice=self._advice,
        )

    def _verdict(self, name: str, found: Finding) -> Verdict:
        return Verdict(name, self._topics[name].name, found.verdict, found.text)

    def _names(self, checks: Sequence[str]) -> str:
        return str(doc.joined([self._topics[name].name.lower() for name in checks]))

    @property
    def _advice(self) -> doc.Verbatim | None:
        if self.advised is None:
            return None
        own = {k: f for k, f in self._findings.items() if f.is_flagged and f.cause is None}
        served = [k for k, f in own.items() if f.remedy == self.advice] or [self.advised]
        label = say("report.checks.advice", checks=self._names(served))
        return replace(self._remedy(self.advised), label=str(label))

    def _remedy(self, name: str) -> doc.Verbatim:
        """The remedy, or where to find one that lists too many rows to print."""
        found = self._findings[name]
        pointer = f'# The line is in check(fit).table.remedy["{name}"].'
        text = found.remedy if len(found.remedy) <= _LONGEST_REMEDY else pointer
        return doc.Verbatim(text, "Try", pointer if found.names_rows else None)

    def _panel(self) -> doc.Panels:
        by_check = {name: self._charts(name) for name in self._assessed}
        healthy = [self._topics[name] for name, charts in by_check.items() if charts]
        charts = [chart for charts in by_check.values() for chart in charts]
        caption = say("report.checks.each_plot", topics=healthy)
        return doc.Panels(charts if len(charts) > 1 else [], caption)

    def _subsection(self, name: str, shown: set[tuple[str, str]]) -> Section:
        topic, found = self._topics[name], self._findings[name]
        charts = [replace(c, title="") for c in self._charts(name) if _plotted(c) not in shown]
        is_repeated = found.remedy == self.advice and name != self.advised
        after = say("report.checks.same_advice") if is_repeated else ""
        blocks: list[doc.Block] = [
            self._verdict(name, found),
            doc.Panels(charts, Prose(topic.healthy)),
            Prose(" ".join(filter(None, [self._consequence(name), found.marks, str(after)]))),
            *([self._remedy(name)] if found.remedy and not is_repeated else []),
        ]
        return Section(name, topic.name, blocks, Part.CHECKS)

    def _charts(self, *names: str) -> list[Chart]:
        charts = []
        for name in names:
            found = self._findings[name]
            with np.errstate(all="ignore"):
                drawn = found.charts() if found.charts else []
            title = f"{self._topics[name].name}: {found.verdict}"
            charts += [replace(chart, title=title) for chart in drawn]
        return charts

    def _chart_makers(self) -> ChartMakers:
        drawn = [name for name, found in self._findings.items() if found.charts]
        each: dict[str | int, ChartMaker] = {name: partial(self._charts, name) for name in drawn}
        return {"all": partial(self._charts, *drawn), **each}

    @property
    def _assessed(self) -> dict[str, Finding]:
        return {k: found for k, found in self._findings.items() if found.verdict != "not assessed"}

    @property
    def _skipped(self) -> dict[str, list[str]]:
        """The checks that were not assessed, by reason."""
        by_reason: dict[str, list[str]] = {}
        for name, found in self._findings.items():
            if found.verdict == "not assessed":
                by_reason.setdefault(str(found.text), []).append(name)
        return by_reason

    @property
    def _tally(self) -> str:
        grades = [found.verdict for found in self._assessed.values()]
        problems, cautions = (count(grades.count(grade), grade) for grade in ("problem", "caution"))
        return f"{problems} and {cautions} in {count(len(grades), 'check')}."


def _plotted(chart: Chart) -> tuple[str, str]:
    """What a chart plots against what."""
    return chart.x.label, chart.y.label
