"""What is printed, checked and found when a factor has very many levels."""

import numpy as np
import pandas as pd
import pytest

from islr_py import (
    aov,
    avg_slopes,
    check,
    drop1,
    explain,
    findings,
    glm,
    glm_nb,
    lm,
    modelsummary,
    odds_ratios,
    report,
)
from islr_py.assess.checks.outlier_groups import hidden_group
from islr_py.assess.checks.stand_ins import own_regression
from islr_py.formula.design import Design
from islr_py.numerics.model_span import ModelSpan
from islr_py.results.charts import Line
from tests.assess.checks.helpers import sound_table, with_verdict

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.errors.IslrWarning")


def panel(firms, years, seed=1, rho=0.0):
    """Sorted by firm and year. x is correlated with each firm's effect; x and e are AR(1)."""
    rng = np.random.default_rng(seed)
    x, e = rng.normal(size=(2, firms, years))
    for t in range(1, years):
        x[:, t], e[:, t] = (rho * v[:, t - 1] + np.sqrt(1 - rho**2) * v[:, t] for v in (x, e))
    effect = np.repeat(rng.normal(size=firms), years)
    data = pd.DataFrame({"x": x.ravel() + effect, "z": rng.normal(size=firms * years)})
    eta = 0.7 * effect + 0.5 * data.x - 0.3 * data.z
    return data.assign(
        firm=np.repeat([f"f{k:03}" for k in range(firms)], years),
        year=np.tile(np.arange(years), firms),
        effect=effect,
        e=e.ravel(),
        y=eta + e.ravel(),
        won=(rng.logistic(size=len(eta)) < eta) * 1,
        count=rng.poisson(np.exp(0.7 * eta)),
    )


def flat(value):
    return " ".join(str(value).split())


def test_the_span_is_that_of_the_dense_columns():
    data = panel(60, 6).sample(300, random_state=1).assign(w=lambda d: np.exp(d.z / 3))
    fit = lm("y ~ x + effect + firm + factor(year + (z > 0)) + z", data, weights="w")
    model = own_regression(fit)
    roots = np.sqrt(data.w.to_numpy())
    x = fit.frame.matrix * roots[:, None]
    hat, span = x @ np.linalg.pinv(x, rtol=1e-10), ModelSpan(model.solution, model.x, roots)
    columns, at = np.random.default_rng(1).normal(size=(300, 3)), np.arange(0, 300, 7)
    assert np.allclose(span.left_of(columns), columns - hat @ columns)
    assert np.allclose(span.hat(at), hat[np.ix_(at, at)])
    assert np.isclose(span.squares(columns.T), np.trace(columns.T @ hat @ columns))
    assert np.allclose(span.pulls_on(np.array([1]))[:, 0], np.linalg.pinv(x, rtol=1e-10)[1])
    dummies = x[:, ~np.isin(fit.design.columns, ["x", "z"])]
    assert np.allclose(
        span.slopes @ span.slopes.T, hat - dummies @ np.linalg.pinv(dummies, rtol=1e-10)
    )


def test_printing_folds_the_factor_and_the_numbers_stay_whole():
    fit = lm("y ~ x + z + firm", panel(60, 4))
    for shown in (fit, fit.summary(), fit.summary("~ firm", level=0.9)):
        assert "firmf001" not in str(shown)
        assert "59 coefficients of firm, which has 60 levels and the baseline f000" in flat(shown)
    assert len(fit.summary().coefficients) == len(fit.summary(level=0.9).conf_int) == 62
    effects = [0, *fit.coef().iloc[3:]]
    assert f"SD of {np.std(effects, ddof=1):.3f}" in flat(fit)
    without = lm("y ~ x + z", panel(60, 4))
    f = (without.deviance() - fit.deviance()) / 59 / fit.sigma() ** 2
    assert f"F test of the term: {f:.4g} on 59 and 178 DF" in flat(fit.summary())
    assert "test of the term" not in flat(fit.summary("HC1"))
    assert "firmf049" in str(lm("y ~ x + firm", panel(50, 4)).summary())


def test_a_glm_has_the_score_test_of_its_factor():
    fit = glm("count ~ x + firm", panel(60, 8), "poisson")
    p = drop1(fit, "firm", test="Rao").iloc[-1, -1]
    assert findings(fit)["p.value"].iloc[-1] == pytest.approx(p, rel=1e-9)


@pytest.mark.parametrize(("firms", "years"), [(300, 2), (100, 5), (60, 30)])
def test_a_sound_panel_has_no_problem(firms, years):
    data = panel(firms, years)
    for fit in (lm("y ~ x + z + firm", data), glm("count ~ x + z + firm", data, "poisson")):
        assert with_verdict(check(fit).table) == []


def test_the_negative_correlation_within_levels_is_expected():
    found = check(lm("y ~ x + z + firm", panel(200, 4))).table.loc["correlated_errors"]
    assert found.verdict == "ok"
    assert "would by itself give −0.25" in found.finding


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("nonlinearity", lambda d: d.y + 0.5 * d.z**2),
        ("nonconstant_variance", lambda d: d.y + d.e * (np.exp(0.5 * d.z) - 1)),
        ("outliers", lambda d: d.y + 25 * (d.index == 17)),
    ],
)
def test_a_planted_fault_is_found(name, change):
    data = panel(150, 5).assign(y=change)
    assert with_verdict(sound_table(lm("y ~ x + z + firm", data), data)) == [name]


def test_an_outlier_does_not_bring_its_level_with_it():
    data = panel(100, 4).assign(y=lambda d: d.y + 60 * (d.index == 17))
    assert "in row 17 is far" in check(lm("y ~ x + z + firm", data)).table.finding["outliers"]


def test_influence_is_judged_on_the_slopes():
    data = panel(100, 6)
    data = data[(data.year == 0) | (data.firm > "f010")]
    assert check(lm("y ~ x + z + firm", data)).table.verdict["influence"] == "ok"
    data = data.assign(z=data.z + 25 * (data.index == 200))
    table = sound_table(lm("y ~ x + z + firm", data), data)
    assert table.verdict["influence"] == "problem"
    assert "coefficient of z" in table.finding["influence"]


def test_errors_that_persist_within_levels_call_for_clustering():
    data = panel(100, 12, rho=0.8).sample(frac=1, random_state=1)
    fit = lm("y ~ x + z + firm", data)
    assert with_verdict(check(fit).table) == ["correlated_errors", "grouped_rows"]
    assert check(fit).advice == 'summary(fit, vcov="~ firm")'
    assert 'vcov="~ firm"' in findings(fit).call[0]


@pytest.mark.parametrize("terms", ["effect + x + firm", "firm + x + effect"])
def test_a_predictor_that_is_constant_within_levels_has_no_effect(terms):
    fit = lm(f"y ~ {terms}", panel(60, 5))
    assert "only one value of 'effect'" in fit.notes[-1]
    assert check(fit).advice == 'update(fit, ". ~ . - effect")'
    assert not findings(fit).sentence.str.contains("unit of effect").any()


def test_overlap_with_the_factor_is_no_collinearity():
    data = panel(80, 5).assign(x=lambda d: d.x + 20 * d.effect)
    fit = lm("y ~ x + z + firm", data)
    assert fit.vif().VIF["x"] > 100
    assert check(fit).table.verdict["collinearity"] == "ok"
    data = data.assign(twin=data.x + data.e[::-1].to_numpy() / 50)
    assert check(lm("y ~ x + twin + firm", data)).table.verdict["collinearity"] == "problem"


def test_separated_levels_leave_the_slopes_and_small_ones_bias_them():
    data = panel(100, 4).assign(won=lambda d: d.won.where(d.firm != "f000", 1))
    fit = glm("won ~ x + z + firm", data, "binomial")
    is_mixed = data.groupby("firm").won.transform("nunique") == 2
    table, found = sound_table(fit, data), findings(fit, focus="x")
    assert f"in {(~is_mixed).sum() // 4} of the 100 levels" in table.finding["separation"]
    assert table.verdict["separation"] == "caution"
    assert table.verdict["small_levels"] == "problem"
    rest = glm("won ~ x + z + firm", data[is_mixed], "binomial")
    assert found.estimate[0] == pytest.approx(np.exp(rest.coef()["x"]), rel=1e-6)
    assert "within a level of firm" in found.sentence[0]
    assert "overstates" in found.sentence[0]
    assert "logistic" not in check(lm("won ~ x + z + firm", data)).table.remedy["response"]


def trial(firms=60):
    """Every other firm is treated, from year 3 on."""
    data = panel(firms, 6)
    data = data.assign(treated=data.index // 6 % 2, post=(data.year >= 3) * 1)
    arm = data.treated.map({0: "control", 1: "treatment"})
    return data.assign(arm=arm, y=data.y + data.treated * data.post)


@pytest.mark.parametrize("firms", [20, 60])
@pytest.mark.parametrize(
    "terms", ["treated * post + firm + factor(year)", "firm + arm * factor(year)", "arm * x + firm"]
)
def test_an_absorbed_margin_is_no_reason_to_drop_its_interaction(terms, firms):
    table = check(lm(f"y ~ x + z + {terms}", trial(firms))).table
    assert table.verdict["collinearity"] == "ok"
    assert "does no harm to the interaction" in table.finding["collinearity"]


@pytest.mark.parametrize("firms", [48, 60])
@pytest.mark.parametrize("left", ["y", "log(wage)"])
def test_the_difference_in_differences_is_stated(left, firms):
    data = trial(firms).assign(wage=lambda d: np.exp(d.y))
    found = findings(lm(f"{left} ~ treated * post + firm + factor(year)", data), vcov="~ firm")
    stated = found.iloc[0]
    changes = data.groupby(["treated", "post"]).y.mean().unstack().diff(axis=1)[1]
    expected = changes[1] - changes[0]
    assert stated.estimate == pytest.approx(expected if left == "y" else np.exp(expected))
    assert "from post = 0 to 1" in stated.sentence
    assert "with treated = 1" in stated.sentence
    assert 'vcov="~ firm"' in stated.call


def test_an_aov_has_the_test_of_the_interaction():
    said = findings(aov("y ~ treated * post + firm", trial())).sentence
    assert said.str.contains("depends on").any()


def test_each_arm_has_its_simple_effect():
    said = findings(lm("y ~ x + arm * post + firm", trial())).sentence
    assert said.str.extract(r"^At arm = (\w+)")[0].dropna().tolist() == ["control", "treatment"]


def test_age_is_dropped_and_not_the_years_effects():
    data = panel(60, 5).assign(age=lambda d: d.year + d.index // 5 % 9)
    fit = lm("y ~ x + z + age + factor(year) + firm", data)
    assert check(fit).advice == 'update(fit, ". ~ . - age")'
    assert check(fit.update(". ~ . + I(age^2)")).table.remedy["collinearity"] == ""


def test_a_logistic_panel_is_not_told_to_lose_its_levels():
    data = panel(100, 4)
    checks = check(glm("won ~ effect + x + z + firm", data, "binomial"))
    assert list(checks.table.verdict[["separation", "overfitting"]]) == ["caution"] * 2
    assert "simpler model" not in flat(checks)
    assert check(lm("won ~ x + z + firm", panel(300, 4))).advice == 'summary(fit, vcov="~ firm")'


def test_small_levels_overstate_theta():
    data, rng = panel(200, 3), np.random.default_rng(1)
    data["visits"] = rng.negative_binomial(2, 2 / (2 + np.exp(1 + 0.5 * data.x)))
    fit = glm_nb("visits ~ x + firm", data)
    assert fit.theta > 2 * 2
    assert "theta is overestimated" in fit.notes[0]
    assert check(fit).advice == 'summary(fit, vcov="~ firm")'
    assert "clustered errors" in findings(fit).sentence[0]


def test_a_table_for_a_paper_has_one_row_for_the_levels():
    data = panel(60, 5).assign(id=lambda d: d.index // 5)
    fits = [lm(f"y ~ x + effect + {term}", data) for term in ("id", "factor(id)")]
    text = flat(modelsummary(fits))
    assert "id fixed effects No Yes" in text
    assert "ref." not in text
    # R drops the last dummy, and prints a number for effect that means nothing.
    assert modelsummary(fits[1]).tidy().set_index("term").status["effect"] == "aliased"
    for options in ({"fold": False}, {"coef_map": "factor(id)"}):
        assert "0 ref." in flat(modelsummary(fits[1], **options))
    assert "fixed effects" not in flat(modelsummary(lm("y ~ firm", data)))


def test_a_large_fit_says_what_it_spares_its_levels():
    fit = glm("won ~ x + firm", panel(400, 8), "binomial")
    assert list(avg_slopes(fit).tidy().term) == ["x"]
    assert "Left out: the many levels of 'firm'" in str(avg_slopes(fit))
    assert "have Wald limits" in str(odds_ratios(fit))
    assert len(avg_slopes(lm("y ~ x + firm", panel(60, 3))).tidy()) == 60


def test_a_sample_takes_whole_levels():
    model = own_regression(lm("y ~ x + firm", panel(500, 6)))
    assert set(np.bincount(model.levels[model.sample(600)])) == {0, 6}


def test_a_report_and_the_plots_never_form_the_dummies(monkeypatch):
    whole = Design.matrix

    def of_few_rows(self, variables, n_rows, copies=None):
        assert n_rows * self.width < 100_000
        return whole(self, variables, n_rows, copies)

    monkeypatch.setattr(Design, "matrix", of_few_rows)
    monkeypatch.setattr("islr_py.numerics.factor_matrix.FactorMatrix.__array__", None)
    fit = glm("count ~ x + z + firm", panel(300, 5), "poisson")
    page = report(fit, teach=True).html
    assert "firmf001" not in page
    assert "effect of firm" in page
    assert "firmf" not in str(explain(fit))
    for which in ("effects", "added_variable", "predictors"):
        assert [chart.title for chart in fit.charts(which)] == ["x", "z"]


@pytest.mark.parametrize("firms", [30, 60])
def test_a_slope_is_not_averaged_over_arms_within_one_firm(firms):
    data = trial(firms)
    found = findings(lm("y ~ x + z * arm + firm", data), focus="z", vcov="const")
    assert not found.sentence.str.contains("averaged over").any()
    stated = found[found.sentence.str.startswith("At arm")]
    dummies = pd.get_dummies(data.firm, dtype=float)
    x = np.column_stack([data.z * (1 - data.treated), data.z * data.treated, data.x, dummies])
    assert np.allclose(stated.estimate[:2], np.linalg.lstsq(x, data.y)[0][:2])


@pytest.mark.parametrize("firms", [30, 60])
def test_effect_plots_have_a_line_beside_what_the_levels_fix(firms):
    for terms, n_lines in (("z + effect + firm", 1), ("z * arm + firm", 2)):
        (chart,) = lm(f"y ~ {terms}", trial(firms)).charts("effects")
        lines = [layer.y for layer in chart.layers if isinstance(layer, Line)]
        assert [np.isfinite(y).mean() > 0.5 for y in lines] == [True] * n_lines


@pytest.mark.parametrize("firms", [25, 50, 51])
def test_a_panel_gets_one_account_on_both_sides_of_fifty_levels(firms):
    data = panel(firms, 20, rho=0.8)
    law = np.where(data.year > 4 + data.index // 20 % 11, "yes", "no")
    fit = lm(
        "y ~ x + law + firm",
        data.assign(law=law, firm_id=data.index // 20, x=data.x + 20 * data.effect),
    )
    checks = check(fit)
    assert checks.advice == 'summary(fit, vcov="~ firm")'
    assert checks.table.verdict["collinearity"] == "ok"
    assert "split-plot" not in flat(checks)
    assert findings(fit).sentence.str.contains("within a level of firm.*clustered errors").all()


def test_a_short_logistic_panel_is_warned_of_its_bias_and_not_sent_back():
    data = panel(40, 4)
    checks = check(glm("won ~ x + z + firm", data, "binomial"))
    assert list(checks.table.verdict[["separation", "small_levels"]]) == ["caution", "problem"]
    assert checks.advice.startswith("lm(")
    assert "glm" not in check(lm("won ~ x + z + firm", data)).advice


def test_the_years_of_a_panel_get_effects_and_no_mixed_model():
    data = panel(40, 12)
    shocks = np.random.default_rng(1).normal(size=12)
    fit = lm("y ~ x + z + firm", data.assign(y=data.y + shocks[data.year]))
    assert check(fit).table.remedy["grouped_rows"] == 'update(fit, ". ~ . + factor(year)")'


def test_a_few_levels_are_compared_when_they_are_the_question():
    fit = lm("y ~ x + z + firm", panel(25, 6))
    assert not findings(fit).sentence.str.contains("with firm = ").any()
    assert findings(fit, focus="firm").sentence.str.contains("with firm = ").any()


def test_the_widest_pair_is_that_where_clustering_leaves_no_errors():
    data = panel(25, 6)
    found = findings(lm("y ~ firm", data), vcov="~ firm").iloc[-1]
    assert "widest" in found.sentence
    assert abs(found.estimate) == pytest.approx(np.ptp(data.groupby("firm").y.mean()))


def test_small_levels_spoil_nothing_where_there_is_no_slope():
    fit = glm("won ~ effect + firm", panel(60, 4), "binomial")
    assert "small_levels" not in check(fit).table.index


@pytest.mark.parametrize("firms", [12, 40, 300])
@pytest.mark.parametrize(("column", "n", "code"), [("x", 50, 9999), ("y", 120, -999)])
def test_a_code_for_missing_values_is_found_however_wide_the_model(firms, column, n, code):
    data = panel(firms, 1_200 // firms).assign(y=lambda d: d.y + d.x + 10 * d.effect)
    noise = np.random.default_rng(2).normal(size=(len(data), 30 * (firms == 12)))
    others = pd.DataFrame(noise).add_prefix("v")
    bad = data.sample(n, random_state=3).index
    data.loc[bad, column] = code
    fit = lm(" + ".join(["y ~ x + z + firm", *others]), data.join(others))
    assert set(hidden_group(fit.frame, own_regression(fit))) == set(bad)
    checks = check(fit)
    assert "problem" in set(checks.table.verdict[["outliers", "influence"]])
    assert checks.advice.startswith(("rlm(", "modelsummary("))


def test_a_factor_of_a_vast_model_is_not_a_grouping_that_it_ignores():
    data = panel(40, 600).rename(columns={"firm": "g"}).sample(frac=1, random_state=1)
    data.loc[data.index[:50], "y"] = 9999
    assert (
        check(lm("y ~ x + z + g", data.drop(columns="year"))).table.verdict["grouped_rows"] == "ok"
    )


def drifting(firms, years, seed):
    """Each firm's predictors and errors have trends of their own, and y is linear in them."""
    rng, data = np.random.default_rng(seed), panel(firms, years, seed, rho=0.6)
    level, trend = rng.normal(size=(2, 3, firms)).repeat(years, axis=2)
    time = data.year / years - 0.5
    x, z = (np.exp(0.7 * (level[k] + trend[k] * time)) for k in (0, 1))
    return data.assign(x=x, z=z, y=x + z + level[2] + 3 * trend[2] * time + 0.5 * data.e)


@pytest.mark.parametrize("seed", range(4))
def test_units_that_drift_apart_are_not_taken_for_a_curve(seed):
    checks = check(lm("y ~ x + z + firm + factor(year)", drifting(51, 23, seed)))
    assert checks.table.verdict["nonlinearity"] == "ok"
    assert checks.advice == 'summary(fit, vcov="~ firm")'


def test_a_curve_that_few_drifting_units_cannot_show_is_not_denied():
    data = drifting(24, 20, 2).assign(y=lambda d: d.y + 2 * np.sin(2 * d.x))
    found = check(lm("y ~ x + z + firm + factor(year)", data)).table
    assert flat(found.finding["nonlinearity"]).startswith("We cannot tell whether a curve")


def test_a_curve_is_still_found_among_units_that_drift():
    data = drifting(200, 10, 1).assign(y=lambda d: d.y + 6 * np.log(d.x))
    found = check(lm("y ~ x + z + firm + factor(year)", data)).table
    assert found.verdict["nonlinearity"] == "problem"
    assert "a curve in x" in flat(found.finding["nonlinearity"])


def test_a_limit_in_small_levels_is_not_sent_to_logistic_regression():
    data = panel(150, 4).assign(y=lambda d: d.y.clip(lower=0))
    remedy = check(lm("y ~ x + z + firm", data)).table.remedy["response"]
    assert remedy.startswith('modelsummary({"Off the limit": lm("I(y > 0) ~ x + z + firm"')
