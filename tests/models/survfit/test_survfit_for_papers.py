"""Survival curves under the reader's names, as a paper needs them."""

import re

import pytest

from islr_py import DataError, coxph, lm, plot, report, summary, survfit, tidy
from tests.support import assert_matches, dataset, guide_data, r_results

R = r_results("study_guides")
LABELS = {"rx": "Arm", ("rx", "Lev"): "Levamisole", "status = 1": "death"}


@pytest.fixture(scope="module")
def colon():
    return guide_data("colon.csv").assign(years=lambda d: d.time / 365.25)


@pytest.fixture(scope="module")
def curves(colon):
    return survfit("Surv(years, status) ~ rx", colon)


def text_of(page):
    return " ".join(re.sub("<[^>]+>", "", page.html).split())


def test_a_summary_is_tidied(curves):
    table = tidy(summary(curves, times=[3, 5])).set_index("strata")
    table = table.loc[["rx=Obs", "rx=Lev", "rx=Lev+5FU"]]
    assert_matches(table[["n.risk", "estimate", "conf.low", "conf.high"]], R["survival"])


def test_the_plot_takes_labels_limits_and_the_test(curves):
    (chart,) = curves.charts(pval=True, labels=LABELS, xlim=(0, 5))
    assert chart.note.startswith(f"Log-rank p = {R['log_rank_p']:.3f}. Event: death.")
    named = dict.fromkeys(layer.label for layer in chart.layers if layer.label)
    assert list(named) == ["Levamisole", "Arm = Lev+5FU", "Arm = Obs"]
    assert list(chart.x.ticks) == [0, 1, 2, 3, 4, 5]
    assert chart.layers[-1].texts[-1] == str(R["survival"][1][0])


def test_any_one_panel_takes_rs_titles(curves):
    fit = lm("mpg ~ wt", dataset("mtcars"))
    for result, which in (curves, None), (fit, "residuals"):
        ax = plot(result, which=which, xlab="Across", ylab="Up", ylim=(0.5, 1)).axes[0]
        assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_ylim()) == ("Across", "Up", (0.5, 1))
    assert curves.charts(main="Mine")[0].title == "Mine"
    with pytest.raises(DataError, match="main= is for one panel"):
        plot(fit, which=[1, 2], main="Mine")


def test_a_plot_refuses_what_would_mislead(curves, colon):
    with pytest.raises(DataError, match="same name"):
        plot(curves, labels={("rx", "Lev"): "Treated", ("rx", "Lev+5FU"): "Treated"})
    for untested in curves.update(". ~ 1"), curves.update(weights="age"):
        with pytest.raises(DataError, match="pval= needs two or more curves"):
            plot(untested, pval=True)
    with pytest.raises(DataError, match="pval= needs observed curves"):
        plot(survfit(coxph("Surv(time, status) ~ age", colon), {"age": [50, 60]}), pval=True)


def test_the_report_names_the_group_that_stands_out_and_the_follow_up(curves):
    text = text_of(report(curves, labels=LABELS))
    assert "shortfall of events is in Arm = Lev+5FU, with 123" in text
    assert f"median follow-up is {R['follow_up']:.2f}" in text
    assert "For Arm = Levamisole, the median" in text
    assert "rx=" not in text


def test_a_levels_label_is_not_taken_for_the_start_of_another(colon):
    fit = coxph("Surv(time, status) ~ rx + age", colon.head(200))
    text = text_of(report(fit, labels={("rx", "Lev"): "Levamisole"}, focus="rx"))
    assert "Levamisole+5FU" not in text
    assert (
        text.index("Lev+5FU against Levamisole")
        < text.index("The other findings")
        < text.index("units of age")
    )
