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


def test_a_predictor_that_varies_between_groups_is_not_compared_within_one():
    fit = islr.glmer("y ~ trt + (1 | ID)", dataset("bacteria"), family="binomial")
    texts = [*islr.findings(fit).sentence, fit.odds_ratios(method="wald"), islr.modelsummary(fit)]
    for text in (" ".join(str(each).split()) for each in [*texts, islr.explain(fit, "trtdrug")]):
        assert "for the same random effects" in text
        assert "within a group" not in text
    assert "within" not in str(islr.pairs(islr.emmeans(fit, "trt")))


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


@pytest.mark.parametrize(("model", "blocks"), [(islr.lmer, "(1 | B)"), (islr.aov, "Error(B)")])
def test_whole_plots_are_missed_neither_beside_an_interaction_nor_in_strata(model, blocks):
    fit = model(f"Y ~ N * V + {blocks}", data := dataset("oats"))
    found = islr.findings(run_remedy(islr.check(fit).advice, fit, data))
    assert any("levels of V, allowing for N (p = 0.272)" in each for each in found.sentence)


def panel(n, size):
    rng, g = np.random.default_rng(1), np.repeat(np.arange(n), size)
    x, level, error = rng.normal(size=len(g)), rng.normal(size=n)[g], rng.normal(size=len(g))
    return pd.DataFrame({"g": g, "x": x, "level": level, "error": error})


def test_weights_for_the_spread_do_not_follow_the_rows_own_errors():
    data = panel(3000, 3).eval("y = x + level + error * exp(0.35 * (x + level))")
    fit = islr.lmer("y ~ x + (1 | g)", data)
    weighted = fit.update(weights=islr.variance_weights(fit))
    assert list(weighted.fixef()) == pytest.approx([0, 1], abs=0.05)


def test_the_groups_mean_gives_the_slope_within_groups_and_no_false_overlap():
    data = panel(40, 5).eval("x = x + 4 * level").eval("y = 4 * level + error")
    rows = {"weights": 1.0 + data.index % 2, "subset": data.index % 7 > 0}
    fit = islr.lmer("y ~ x + (1 | g)", data.eval("y = y + cos(g)"), **rows)
    assert "blends" in islr.findings(fit).sentence[0]
    mended = run_remedy(islr.check(fit).table.remedy["within_between"], fit, data)
    assert mended.fixef()["x"] == pytest.approx(islr.lm("y ~ x + factor(g)", data, **rows).coef().x)
    verdicts = islr.check(mended).table.verdict
    assert verdicts["within_between"] == "not assessed"
    assert (verdicts["collinearity"] == "ok") == (mended.vif().VIF.max() < 5)


def test_a_factor_is_not_tested_where_a_number_is_zero():
    data = panel(30, 4).eval("y = g % 3 + level + error").assign(arm=lambda d: d.g % 3)
    near, far = (
        islr.findings(
            islr.lmer("y ~ factor(arm) * x + (1 | g)", data.assign(x=data.x + shift)), vcov="const"
        )
        for shift in (0, 100)
    )
    assert any("levels of arm" in each for each in near.sentence)
    assert list(near["p.value"]) == pytest.approx(list(far["p.value"]), abs=1e-5)


def test_a_log_response_takes_the_logs_of_skewed_predictors_with_it():
    data = panel(20, 8).eval("y = exp(x + level / 3 + error / 5)").eval("x = exp(x)")
    remedy = islr.check(islr.lmer("y ~ x + (1 | g)", data)).table.remedy["response"]
    assert remedy == 'update(fit, "log(y) ~ . - x + log(x)")'


def test_the_bootstrap_of_coef_points_to_fixef():
    with pytest.raises(islr.DataError, match=r"boot\(fit, fixef\)"):
        islr.boot(fitted("sleepstudy"), islr.coef)


def test_models_that_predict_alike_have_no_winner():
    fits = [islr.lmer(f"Reaction ~ Days + ({x} | Subject)", SLEEP) for x in ("1", "Days")]
    assert "The models have the same" in islr.report(islr.compare(fits, seed=1)).html


def test_a_missing_intercept_is_not_taken_for_a_curve():
    fit = islr.lmer("Reaction ~ 0 + Days + (Days | Subject)", SLEEP)
    assert islr.check(fit).advice == 'update(fit, ". ~ . + 1")'


def test_another_covariance_does_not_borrow_the_rows_degrees_of_freedom():
    """V is judged on the 10 df between whole plots, as in the split-plot table."""
    fit = islr.lmer("Y ~ N + V + (1 | B/V)", dataset("oats"))
    for covariance in ("const", fit.vcov().to_numpy()):
        p = fit.anova(vcov=covariance).loc["V", "Pr(>F)"]
        assert p == pytest.approx(0.2724, abs=5e-5)
