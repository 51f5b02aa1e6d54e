"""The reports of ``survfit`` and ``survdiff``. Both show the curves, their medians and the test."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.core.result import ChartMakers
from islr_py.errors import DataError, quietly
from islr_py.models.shared.curves import report as shared
from islr_py.models.survfit import checks
from islr_py.models.survfit.fit import KaplanMeier, curves_by_group
from islr_py.models.survfit.survdiff import LogRankTest, survdiff
from islr_py.results.code import PythonScript, RScript, Statement
from islr_py.results.document import Description, Headline, Part, Section, Tabular, paragraph
from islr_py.results.readable import p_text, readable
from islr_py.results.wording import say

_MOST_NAMED = 6


def curves_of(test: LogRankTest) -> KaplanMeier:
    """The curves of the groups that were compared, over all the strata."""
    with quietly():
        return curves_by_group(test._rows, test.call)


def chart_makers(test: LogRankTest) -> ChartMakers:
    """A test is plotted as its curves."""
    return curves_of(test)._chart_makers()


def describe_curves(fit: KaplanMeier) -> Description:
    """The curves, and the log-rank test where it can be made."""
    description = _with_tail(fit)
    if len(fit._curves) == 1:
        median = fit.medians("none")["median"].iloc[0]
        shown = "not reached" if np.isnan(median) else readable(median)
        headlines = [*description.headlines, Headline("Median", shown, "time to the event")]
        return replace(description, headlines=headlines)
    frame, inputs = fit._rows.training.frame, fit.inputs
    if frame.weights is None and not frame.groups:
        with suppress(DataError):
            test = survdiff(inputs.formula, inputs.data, **inputs.keywords())
            tested = _with_test(description, test)
            few = checks.few_events(test)
            doubt = paragraph([few.text, say("survdiff.few_events.consequence")])
            return replace(
                tested,
                findings=[*tested.findings, *[doubt] * few.is_flagged],
                python=PythonScript(description.python, Statement(test.call.python, "log_rank")),
                r=RScript(description.r, test.call.r(package="survival")),
            )
    return replace(description, findings=[*description.findings, say("survfit.findings.no_test")])


def describe_test(test: LogRankTest) -> Description:
    """The same, headed as the test."""
    description = _with_test(_with_tail(curves_of(test)), test)
    pooled = [say("survdiff.findings.pooled")] * (test.strata is not None)
    findings = [*description.findings, *pooled]
    return replace(description, title=test.title, findings=findings, notes=test.notes)


def _with_tail(fit: KaplanMeier) -> Description:
    """The shared description, with the count of events and the time from which few are left."""
    description, tails = shared.describe(fit), []
    for label, curve in checks.headcounts(fit._rows).items():
        enough = curve.time[curve.n_risk >= checks.FEW_AT_RISK]
        if not len(enough) or enough[-1] < curve.time[-1]:
            tails.append((label, enough[-1] if len(enough) else None))
    findings = list(description.findings)
    if tails and len(fit._curves) <= _MOST_NAMED:
        findings.append(say("survfit.findings.tail", tails=tails, few=checks.FEW_AT_RISK))
    is_weighted = fit._rows.training.frame.weights is not None
    findings += [say("survfit.findings.weighted")] * is_weighted
    events = Headline("Events", readable(fit.n_event.sum()), "weighted" * is_weighted or fit.event)
    return replace(description, headlines=[events], findings=findings)


def _with_test(description: Description, test: LogRankTest) -> Description:
    """The test goes after the medians. Its direction is read from its own counts."""
    table = pd.DataFrame(test.table)
    gaps = np.sign(table["Observed"] - table["Expected"]) * table["(O-E)^2/V"]
    worst = table.loc[gaps.idxmax()]
    sentence = say(
        "survdiff.findings.test",
        p=test.p_value,
        statistic=test.chisq,
        df=test.df,
        rho=test.rho,
        n_groups=len(table),
        is_stratified=test.strata is not None,
        group=worst.name,
        observed=worst["Observed"],
        expected=worst["Expected"],
    )
    headlines = [
        Headline("Log-rank χ²", readable(test.chisq), f"on {test.df:,} df"),
        Headline("p-value", p_text(test.p_value), "for equal survival in the groups"),
    ]
    counts = Tabular(table.iloc[:, :3], say("survdiff.captions.counts", rho=test.rho))
    crossing = checks.crossing_curves(test)
    # Among many curves some pair nearly always crosses by chance.
    if crossing.is_flagged or (crossing.remedy and len(table) == 2):
        sentence = paragraph([sentence, crossing.text, say("survdiff.crossing.consequence")])
    return replace(
        description,
        headlines=[*description.headlines, *headlines],
        findings=[*description.findings[:2], sentence, *description.findings[2:]],
        sections=[*description.sections, Section("log_rank", test.title, [counts], Part.ESTIMATES)],
    )
