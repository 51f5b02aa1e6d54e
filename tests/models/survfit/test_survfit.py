"""Kaplan-Meier curves and the log-rank test."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import islr_py as islr
from islr_py import DataError, FormulaError, IslrWarning, check, survdiff, survfit
from islr_py.results.charts import AxisRow, Band, Line, Points
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("survfit")
BRAIN = dataset("BrainCancer")
BY_SEX = "Surv(time, status) ~ sex"


def fitted(function, case):
    return function(case["formula"], dataset(case["data"]), **dict(case["arguments"]))


def named(case):
    return f"{case['data']} {case['formula']}"


def body(result, call_lines=1):
    """The text between the call and the line that names the event."""
    text, found, _ = str(result).partition("\nEvent: ")
    assert found
    return lines(text.split("\n", call_lines)[-1])


def assert_columns(result, expected):
    for name, values in expected.items():
        ours = getattr(result, name.replace(".", "_"))
        assert_matches(np.where(np.isinf(ours), np.nan, ours), values, atol=1e-12)


@pytest.mark.filterwarnings("ignore:The weights are not whole")
@pytest.mark.parametrize("case", R["curves"], ids=named)
def test_curves_are_rs(case):
    fit, times = fitted(survfit, case), case["times"]
    assert_columns(fit, case["columns"])
    assert_columns(fit.summary(times, extend=True), case["extended"])
    assert_matches(fit.summary().table, case["table"])
    assert_matches(fit.medians(times[1])[["rmean", "se(rmean)"]], case["means"])
    assert_matches(islr.quantile(fit).iloc[:, : len(case["quantiles"][0])], case["quantiles"])
    assert not case["tidy"] or list(fit.tidy()) == case["tidy"]
    assert body(fit) == lines(case["text"])
    assert body(islr.summary(fit, times=times)) == lines(case["at_times"])
    if case["summary"]:
        assert body(fit.summary()) == lines(case["summary"])


@pytest.mark.parametrize("case", r_results("survfit_clusters")["curves"], ids=named)
def test_clustered_curves_are_rs(case):
    fit = fitted(survfit, case)
    assert_columns(fit.update(case["formula"]), case["columns"])
    assert f"cluster = {case['arguments']['cluster']}" in str(fit.r_call)
    with pytest.raises(FormulaError, match="robust score test"):
        survdiff(fit.formula, dataset(case["data"]))


@pytest.mark.parametrize("case", R["tests"], ids=named)
def test_log_rank_tests_are_rs(case):
    test = fitted(survdiff, case)
    assert_matches(test.glance().iloc[0], case["glance"])
    for name in ("obs", "exp", "var"):
        assert_matches(getattr(test, name), case[name], atol=1e-12)
    assert list(test.tidy()) == list(case["tidy"])
    assert test.tidy().iloc[:, 0].tolist() == next(iter(case["tidy"].values()))
    assert body(test, 2) == lines(case["text"])


@pytest.mark.parametrize(
    ("status", "printed", "quantile"),
    [([1, 1, 1, 1], 3.5, 3.5), ([1, 1, 0, 1], 5.5, 5.5), ([1, 1, 0, 0], 2, 5.5)],
)
def test_a_curve_flat_at_a_half_follows_rs_two_rules(status, printed, quantile):
    fit = survfit("Surv(t, s) ~ 1", {"t": [1, 2, 5, 9], "s": status})
    assert (fit.glance()["median"][0], islr.median(fit)) == (printed, quantile)


def test_the_plot_counts_those_at_risk_after_late_entry():
    heart = dataset("survival_heart")
    (chart,) = survfit("Surv(start, stop, event) ~ transplant", heart).charts()
    assert {Band, Line, Points, AxisRow} == set(map(type, chart.layers))
    rows = [layer for layer in chart.layers if isinstance(layer, AxisRow)]
    for row, (_, group) in zip(rows, heart.groupby("transplant", observed=True), strict=True):
        counts = [((group.start < max(t, 0.01)) & (group.stop >= t)).sum() for t in row.x]
        assert row.texts == list(map(str, counts))


@pytest.mark.parametrize("fun", ["event", "cumhaz", "cloglog"])
def test_the_plot_has_other_scales(fun):
    fit = survfit("Surv(time, status) ~ 1", BRAIN)
    (line,) = [layer for layer in fit.charts(fun=fun)[0].layers if isinstance(layer, Line)]
    s = fit.surv[-1]
    last = {"event": 1 - s, "cumhaz": fit.cumhaz[-1], "cloglog": np.log(-np.log(s))}[fun]
    assert line.y[-1] == pytest.approx(last)


def test_each_curve_takes_its_colour_and_line_type():
    (chart,) = survfit(BY_SEX, BRAIN).charts(col=["red", "blue"], lty=[1, 2])
    for kind in (Line, AxisRow):
        styles = [(layer.colour, layer.dash) for layer in chart.layers if isinstance(layer, kind)]
        assert styles == [("#ff0000", "solid"), ("#0000ff", "dashed")]
    with pytest.raises(DataError, match="lty= must be one of"):
        survfit(BY_SEX, BRAIN).charts(lty=[1, 9])


def test_the_table_is_drawn_except_on_the_users_axes():
    test, ax = survdiff(BY_SEX, BRAIN), Figure().subplots()
    assert {"Number at risk", "45", "43"} <= {t.get_text() for t in test.plot().axes[0].texts}
    test.plot(ax=ax)
    assert [t.get_text() for t in ax.get_legend().get_texts()] == ["sex=Female", "sex=Male"]


def findings(result):
    return " ".join(map(str, result.describe().findings))


def test_reports_state_the_medians_and_the_test():
    for result in (survfit(BY_SEX, BRAIN), survdiff(BY_SEX, BRAIN)):
        text = findings(result)
        assert "the event is status = 1" in text
        assert "the median is 51.0 (95% CI from 46.2, with no upper limit" in text
        assert "do not show that survival differs" in text
        assert "χ² = 1.44 on 1 df, p = 0.230" in text
    page = islr.report(result, teach=True).html
    assert page.index("<figure") < page.index("<h2>Findings") < page.index("(O − E)² / V")
    unreached = findings(survfit("Surv(time, status) ~ diagnosis", BRAIN))
    assert "diagnosis=Meningioma, the median is not reached" in unreached


def test_crossing_curves_are_flagged():
    spread = (np.arange(100) + 0.5) / 100
    data = {"t": np.append(10 * spread, 4 + 2 * spread), "g": np.repeat(["wide", "narrow"], 100)}
    assert check(survdiff("Surv(t) ~ g", data)).table.verdict["crossing"] == "caution"
    text = findings(survfit("Surv(t) ~ g", data))
    assert "Two curves cross: survival is higher for g=narrow at" in text
    assert check(survdiff(BY_SEX, BRAIN)).table.verdict["crossing"] == "ok"


def test_a_curve_that_ends_before_most_rows_enter_is_a_problem():
    data = pd.DataFrame({"a": [0, *[2] * 20], "b": [1, *range(3, 23)], "s": 1})
    assert check(survfit("Surv(a, b, s) ~ 1", data)).table.verdict["few_at_risk"] == "problem"


@pytest.mark.parametrize("function", [survfit, survdiff])
def test_a_measurement_taken_for_groups_is_noted(function):
    with pytest.warns(IslrWarning, match="gtv is a number with"):
        result = function("Surv(time, status) ~ gtv", BRAIN)
    assert check(result).advice == "coxph(fit.formula, data)"
    assert "Note: gtv" in str(result.summary())


def test_the_lessons_work_out_the_results_own_figures():
    fit = survfit(BY_SEX, BRAIN)
    assert "S(3.38) = 1 − 1 / 43 = 0.9767" in str(fit.explain())
    assert str(survdiff(BY_SEX, BRAIN).explain("chisq").lessons[0].worked).count("= 1.44") == 1
    assert fit.update(". ~ 1").n.tolist() == [88]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: survfit("time ~ sex", BRAIN), "needs a survival time"),
        (lambda: survfit("Surv(time, status) ~ sex * loc", BRAIN), "no interaction"),
        (lambda: survfit("Surv(time, status) ~ poly(gtv, 2)", BRAIN), "several columns"),
        (lambda: survfit("Surv(t) ~ t", {"t": range(2000)}), "at most 1,000"),
        (lambda: survfit(BY_SEX), "formula and data="),
        (lambda: survfit(BY_SEX, BRAIN, conf_int=95), "conf_int"),
        (lambda: survfit(BY_SEX, BRAIN).summary(times=365), "past the end"),
        (lambda: survdiff("Surv(time, status) ~ strata(sex)", BRAIN), "two or more groups"),
        (lambda: survdiff("Surv(time, status) ~ sex + strata(sex)", BRAIN), "same stratum"),
        (lambda: survdiff("Surv(0 * time, time, status) ~ sex", BRAIN), "coxph"),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises((DataError, FormulaError), match=cause):
        attempt()
