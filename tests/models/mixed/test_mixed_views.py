"""Mixed models through the interface: effects beside R's, tables, lessons, checks and reports."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from tests.benchmarks import check_mixed
from tests.benchmarks.check_rates import drawn, run_remedy
from tests.support import assert_matches, dataset, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

R = r_results("mixed_effects")
SLEEP = dataset("sleepstudy")


@cache
def fitted(name):
    formula, data = R["formulas"][name], dataset(name)
    return islr.glmer(formula, data, "binomial") if name == "cbpp" else islr.lmer(formula, data)


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["call"])
def test_effects_match_emmeans_and_marginaleffects(case):
    table = pd.DataFrame(run_remedy(case["call"], fitted(case["data"]), None).tidy())
    expected = pd.DataFrame(case["values"], columns=case["columns"])
    if case["call"].startswith("tukey"):
        expected = expected.drop(columns=["std.error", "df"])
    assert_matches(table[expected.columns], expected, rtol=1e-4, atol=1e-8)


def test_an_average_has_its_own_df_and_says_which_groups_it_is_for():
    assert islr.avg_slopes(fitted("sleepstudy")).tidy()["df"][0] == pytest.approx(17, abs=1e-3)
    fit = fitted("cbpp")
    assert "typical group" in str(islr.emmeans(fit, "period", type="response"))
    assert "own groups" in str(islr.avg_predictions(fit))
    assert "typical group" in str(islr.avg_predictions(fit, newdata={"period": ["1"]}))
    assert all("within a group" in sentence for sentence in islr.findings(fit).sentence)


def test_modelsummary_compares_aics_by_maximum_likelihood():
    fit = fitted("sleepstudy")
    text = str(islr.modelsummary([islr.lm("Reaction ~ Days", SLEEP), fit]))
    # lme4's SDs, its AIC by ML, and performance's ICC and R².
    assert all(figure in text for figure in ["24.7", "5.92", "1,763.9", "0.722", "0.279", "0.799"])
    assert "1,755.6" in str(islr.modelsummary(fit))


def test_the_lesson_on_shrinkage_reaches_lme4s_mode():
    fit = islr.lmer("Reaction ~ Days + (1 | Subject)", SLEEP)
    assert islr.explain(fit, "shrinkage").lessons[0].worked.endswith("0.9349 × (−83.27) = −77.85")
    assert islr.explain(fit, "df").lessons[1].worked.endswith("= 161.0")


@pytest.mark.parametrize("formula", ["Y ~ N * V", "Y ~ B + N * V"])
def test_the_advice_on_oats_is_the_split_plot(formula):
    data = dataset("oats").sample(frac=1, random_state=1)
    fit = islr.lm(formula, data)
    assert islr.findings(fit)["p.value"].isna().all()
    mixed = run_remedy(islr.check(fit).advice, fit, data)
    assert mixed.anova().loc["V", "Pr(>F)"] == pytest.approx(0.2724, abs=1e-4)
    assert islr.check(mixed).advice is None


def test_advice_keeps_the_arguments_and_ends_at_the_random_slope():
    data = SLEEP.assign(w=1 + SLEEP.Days % 2, base=SLEEP.Days / 2)
    fit = islr.lm("Reaction ~ Days", data, weights="w", offset="base", subset="Days > 0")
    for _ in range(2):
        fit = run_remedy(islr.check(fit).advice, fit, data)
    assert fit.components[0].columns == ("(Intercept)", "Days")
    used = data[data.Days > 0]
    assert np.array_equal(fit.frame.weights, used.w)
    assert np.array_equal(fit.frame.offset, used.base)


def test_no_mixed_model_is_advised_where_the_slope_reverses_within_groups():
    rng, g = np.random.default_rng(1), np.repeat(np.arange(20), 8)
    x = g / 3 + rng.normal(size=160)
    y = g + rng.normal(0, 2, 20)[g] - x + rng.normal(size=160)
    table = islr.check(islr.lm("y ~ x", {"y": y, "x": x, "state": g})).table
    assert table.remedy["grouped_rows"] == 'summary(fit, vcov="~ state")'


@pytest.mark.parametrize("label", check_mixed.DEFECTIVE)
def test_a_planted_defect_is_found_and_its_remedy_runs(label):
    name, make = check_mixed.DEFECTIVE[label]
    fit, data = drawn(label, make, 20, 1, 0)
    found = islr.check(fit).table.loc[name]
    assert found.verdict == "problem"
    mended = run_remedy(found.remedy, fit, data)
    assert name in ("outliers", "group_effects") or "g" in mended.n_groups


@pytest.mark.parametrize("name", ["oats", "sleepstudy", "cbpp"])
def test_textbook_fits_have_no_problem(name):
    assert "problem" not in set(islr.check(fitted(name)).table.verdict)


def test_a_singular_fit_is_a_caution_with_the_plain_model():
    checks = islr.check(islr.lmer("Yield ~ 1 + (1 | Batch)", dataset("Dyestuff2")))
    assert checks.table.remedy["singular_fit"] == 'lm("Yield ~ 1", data)'
    assert checks.advice is None


def test_a_report_without_rows_names_no_group():
    data = SLEEP.assign(Subject="Zed" + SLEEP.Subject.astype(str))
    data.loc[data.Subject == "Zed308", "Reaction"] += 500
    fit = islr.lmer("Reaction ~ Days + (1 | Subject)", data)
    assert "group Zed308" in islr.check(fit).table.finding["group_effects"]
    page = islr.report(fit, rows=False, teach=True, level=0.9).html
    assert "Zed" not in page
    assert "The fitted line of each group" in page
