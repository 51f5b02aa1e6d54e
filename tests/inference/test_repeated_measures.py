"""The guide to repeated measures and the tools that it uses, against R's emmeans, car and lme4."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.errors import quietly
from tests.support import REFERENCE, assert_matches, dataset, r_results

R = r_results("repeated_measures")
CALVES = islr.read_data(Path(__file__).parents[2] / "docs" / "guides" / "data" / "calves.csv")
FIT = islr.aov("weight ~ trt * factor(day) + Error(animal)", CALVES)
WOOL = islr.emmeans(
    islr.lm("log(breaks) ~ wool * tension", dataset("warpbreaks")), "wool * tension"
)
NPK = islr.read_data(REFERENCE / "data" / "npk.csv").astype(dict.fromkeys("NPK", "category"))
PEAS = islr.emmeans(islr.lm("yield ~ N * P * K", NPK), "N * P * K")
FIGURES = ["estimate", "std.error", "df", "conf.low", "conf.high", "p.value"]


def unstructured(fit=FIT, **options):
    return islr.emmeans(fit, "~ trt * day", vcov="unstructured", **options)


def gains(means, **options):
    return islr.contrast(means, interaction=["pairwise", "consec"], **options)


def assert_figures(result, name):
    assert_matches(result.tidy()[FIGURES], R[name]["values"], rtol=1e-7, atol=1e-9)


def test_the_guides_tests_are_those_of_aov_and_car():
    assert_matches(FIT.anova()["F value"], R["f"])
    table = FIT.anova(vcov="unstructured")
    assert_matches(table[["GG eps", "Pr(>F)"]].iloc[1:].to_numpy(), R["corrected"]["values"], 1e-7)
    assert_matches(table["Pr(>F)"]["trt"], R["between"])


def test_the_guides_comparisons_are_those_of_a_multivariate_regression():
    means = unstructured()
    assert_figures(means, "means")
    assert_figures(islr.pairs(means, simple="trt"), "each_day")
    assert_figures(gains(means, adjust="holm"), "gains")
    assert_figures(gains(unstructured(at={"day": [0, 133]})), "whole_gain")


@pytest.mark.parametrize(
    ("error", "copies"), [("animal", 1), ("animal/factor(day)", 1), ("animal/factor(day)", 2)]
)
def test_unequal_groups_replicates_and_the_rows_order_are_allowed_for(error, copies):
    fewer = CALVES[~CALVES.animal.isin([f"A{k}" for k in range(1, 13)])]
    shifts = [0] if copies == 1 else [-3, 3]
    rows = pd.concat([fewer.assign(weight=fewer.weight + k) for k in shifts], ignore_index=True)
    with quietly():
        fit = islr.aov(
            f"weight ~ trt*factor(day) + Error({error})", rows.sample(frac=1, random_state=1)
        )
    assert_figures(gains(unstructured(fit)), "unequal")


def test_findings_do_without_sphericity_and_reach_the_last_day():
    table = islr.findings(FIT, focus="trt")
    assert table["p.value"].iloc[0] == pytest.approx(R["corrected"]["values"][1][1])
    assert_matches(table["p.value"].iloc[1:7], np.array(R["each_day"]["values"])[::2, -1])
    assert all("not assuming sphericity" in sentence for sentence in table.sentence)
    assert "Greenhouse and Geisser" in islr.report(FIT).html


def test_errors_that_strata_cannot_have_are_refused():
    for vcov in ("HC3", "~ animal"):
        with pytest.raises(islr.DataError, match='vcov="unstructured"'):
            islr.emmeans(FIT, "trt", vcov=vcov)
    crossed = islr.aov("weight ~ trt + Error(animal + day)", CALVES)
    with pytest.raises(islr.DataError, match="lie within"):
        islr.emmeans(crossed, "trt", vcov="unstructured")


@pytest.mark.parametrize("right", ["trt * day + Error(animal)", "trt * day + Error(animal/day)"])
def test_a_curved_course_in_a_numeric_day_is_found(right):
    fit = islr.aov(f"weight ~ {right}", CALVES)
    checks = islr.check(fit)
    assert checks.table.verdict["nonlinearity"] == "problem"
    mended = eval(checks.advice, {"update": islr.update, "fit": fit})
    assert_matches(mended.anova()["F value"], R["f"])


def test_a_straight_course_is_not_called_curved_even_without_sphericity():
    random, rows = np.random.default_rng(1), CALVES.query("day < 70")
    for _ in range(10):
        walks = random.normal(size=(5, 60)).cumsum(axis=0).ravel()
        fit = islr.aov("y ~ trt * day + Error(animal)", rows.assign(y=rows.day + walks))
        assert islr.check(fit).table.verdict["nonlinearity"] == "ok"


@pytest.mark.parametrize("right", ["size + factor(day)", "size * factor(day)", "size * day"])
def test_a_number_that_differs_for_every_subject_has_no_levels_to_test(right):
    rows = CALVES.assign(size=CALVES.animal.astype(str).str[1:].astype(int)).query("size < 9")
    checks = islr.check(islr.aov(f"weight ~ {right} + Error(animal)", rows))
    assert "factor(size)" not in checks.table.remedy["nonlinearity"]


def test_a_mixed_model_has_clustered_errors():
    gaps = CALVES.drop(index=range(4, 660, 13)).eval("w = 1 + day / 100")
    fit = islr.lmer("weight ~ trt * I(day/100) + (I(day/100) | animal)", gaps, weights="w")
    assert_matches(fit.vcov(cluster="animal").to_numpy(), R["clustered"], rtol=1e-4)
    assert (islr.emmeans(fit, "~ trt | day", vcov="~ animal").tidy()["df"] <= 59).all()
    for vcov in ("HC0", "NW", "~ day"):
        with pytest.raises(islr.DataError, match='vcov="~ animal"'):
            islr.emmeans(fit, "trt", vcov=vcov)


@pytest.mark.parametrize(
    ("name", "means", "options"),
    [
        ("ratios", WOOL, {"interaction": "pairwise", "type": "response"}),
        ("named", WOOL, {"interaction": {"tension": "poly", "wool": "consec"}}),
        ("custom", WOOL, {"interaction": {"wool": {"B": [-1, 1]}, "tension": "eff"}}),
        ("by_method", WOOL, {"method": "consec", "interaction": True}),
        ("recycled", PEAS, {"interaction": ["pairwise", "consec"]}),
        ("grouped", PEAS, {"interaction": "pairwise", "by": "P"}),
        ("simple", PEAS, {"method": "pairwise", "simple": "P"}),
    ],
)
def test_contrasts_of_contrasts_are_those_of_emmeans(name, means, options):
    result = islr.contrast(means, **options)
    assert list(result.labels.columns) == R[name]["columns"]
    assert result.labels.astype(str).to_numpy().tolist() == R[name]["labels"]
    assert_figures(result, name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interaction": ["consec"] * 3}, "for each of"),
        ({"interaction": {"wool": "consec"}}, "for each of"),
        ({"interaction": {"wol": "consec"}}, "wool"),
        ({"interaction": "consec", "reverse": True}, "revpairwise"),
        ({"simple": "wool", "by": "tension"}, "Leave out by="),
    ],
)
def test_a_faulty_contrast_is_explained(options, message):
    with pytest.raises(islr.DataError, match=message):
        islr.contrast(WOOL, **options)


def test_the_vast_vif_of_a_balanced_interaction_is_called_harmless():
    fit = islr.lmer("weight ~ trt * factor(day) + (1 | animal)", CALVES)
    assert fit.vif()["VIF"]["trt:factor(day)"] > 1000
    assert "harmless" in islr.check(fit).table.finding["collinearity"]
