"""The reports of ``survfit`` and ``survdiff``. Both show the curves, their medians and the test."""

from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.core.result import ChartMakers
from islr_py.errors import quietly
from islr_py.models.shared.curves import report as shared
from islr_py.models.survfit import checks
from islr_py.models.survfit.fit import KaplanMeier, curves_by_group
from islr_py.models.survfit.survdiff import LogRankTest
from islr_py.numerics.kaplan_meier import kaplan_meier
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
    if (test := fit._log_rank()) is None:
        findings = [*description.findings, say("survfit.findings.no_test")]
        return replace(description, findings=findings)
    tested, few = _with_test(description, test), checks.few_events(test)
    doubt = paragraph([few.text, say("survdiff.few_events.consequence")])
    return replace(
        tested,
        findings=[*tested.findings, *[doubt] * few.is_flagged],
        python=PythonScript(description.python, Statement(test.call.python, "log_rank")),
        r=RScript(description.r, test.call.r(package="survival")),
    )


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
    if not np.isnan(follow_up := _median_follow_up(fit)):
        findings.append(say("survfit.findings.follow_up", median=follow_up))
    if tails and len(fit._curves) <= _MOST_NAMED:
        findings.append(say("survfit.findings.tail", tails=tails, few=checks.FEW_AT_RISK))
    is_weighted = fit._rows.training.frame.weights is not None
    findings += [say("survfit.findings.weighted")] * is_weighted
    events = Headline("Events", readable(fit.n_event.sum()), "weighted" * is_weighted or fit.event)
    return replace(description, headlines=[events], findings=findings)


def _median_follow_up(fit: KaplanMeier) -> float:
    """The median with censoring as the event. With start times a row need not be a subject."""
    start, stop, event = fit._rows.times
    if start is not None or event.all():
        return np.nan
    curve = kaplan_meier(None, stop, ~event, fit._rows.training.frame.weights_or_ones, None)
    return curve.crossing(curve.surv, 0.5)


def _with_test(description: Description, test: LogRankTest) -> Description:
    """The test goes after the medians. Its direction is read from its own counts."""
    table = pd.DataFrame(test.table)
    gaps = np.sign(table["Observed"] - table["Expected"]) * table["(O-E)^2/V"]
    # Two groups depart equally, in opposite directions.
    worst = table.loc[(gaps if len(table) == 2 else gaps.abs()).idxmax()]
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
