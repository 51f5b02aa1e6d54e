"""Kaplan-Meier curves and the log-rank test."""

from dataclasses import replace

from islr_py.interface import Assumptions, Views, declare
from islr_py.models.survfit import checks, lessons, report, saving
from islr_py.models.survfit.fit import KaplanMeier, survfit
from islr_py.models.survfit.survdiff import LogRankTest, printed, summarise, survdiff

declare(
    KaplanMeier,
    {survfit: "Kaplan-Meier survival curves"},
    area="Survival",
    responses=["survival"],
    assumptions=Assumptions(own={"few_at_risk": checks.few_at_risk, "censoring": checks.censoring}),
    r_package="survival",
    views=replace(KaplanMeier.views, report=report.describe_curves),
    lessons=lessons.curve_lessons,
    saving=saving.CURVES,
)
declare(
    LogRankTest,
    {survdiff: "the log-rank test that groups survive alike"},
    area="Survival",
    takes_weights=False,
    responses=["survival"],
    assumptions=Assumptions(
        own={
            "crossing": checks.crossing_curves,
            "few_events": checks.few_events,
            "censoring": checks.censoring,
        }
    ),
    r_package="survival",
    views=Views(printed, summarise, report.chart_makers, report.describe_test),
    lessons=lessons.log_rank_lessons,
    saving=saving.LOG_RANK,
)
