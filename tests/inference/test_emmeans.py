"""Adjusted means where R has no answer to compare with: other models, bad input, plots, reports."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import islr_py as islr
from islr_py import DataError, IslrError, IslrWarning, contrast, emmeans, emtrends, lm, pairs
from tests.support import dataset, lines, r_results

TEETH, BREAKS, CARS = map(dataset, ["ToothGrowth", "warpbreaks", "mtcars"])
FIT = lm("len ~ supp * factor(dose)", TEETH)
MEANS = emmeans(FIT, "~ supp | dose")


def test_the_published_differences():
    table = islr.tidy(pairs(MEANS))
    assert list(table) == [
        *["contrast", "dose", "estimate", "std.error", "df", "statistic", "p.value"],
        *["conf.low", "conf.high"],
    ]
    assert table["estimate"].round(2).tolist() == [5.25, 5.93, -0.08]
    assert table["p.value"].round(4).tolist() == [0.0021, 0.0006, 0.9609]
    row = islr.tukey_hsd(lm("breaks ~ wool + tension", BREAKS), "tension")["tension"].loc["H-L"]
    np.testing.assert_allclose(row, [-14.722, -24.076, -5.369, 0.00112], rtol=2e-3)


@pytest.mark.parametrize(
    "specs", [["supp", "dose"], "~ supp * dose", "supp + factor(dose)", "~ supp:dose", "~ ."]
)
def test_spellings_of_the_specs(specs):
    pd.testing.assert_frame_equal(FIT.emmeans(specs).tidy(), MEANS.tidy())


def test_a_robust_covariance_gives_each_cell_its_own_variance():
    means = emmeans(FIT, "~ supp | dose", vcov="HC2")
    expected = TEETH.groupby(["dose", "supp"], observed=True)["len"].var() / 10
    np.testing.assert_allclose(means.vcov(), np.diag(expected), atol=1e-12)
    assert "HC2" in str(pairs(means))


def test_tukey_under_a_robust_covariance_has_the_errors_of_each_group():
    result = islr.tukey_hsd(lm("len ~ supp", TEETH), vcov="HC2", level=0.9)
    error = np.sqrt(TEETH.groupby("supp", observed=True)["len"].var().sum() / 30)
    margin = result["supp"]["upr"] - result["supp"]["diff"]
    assert margin.item() == pytest.approx(error * stats.t.ppf(0.95, 58))
    assert "HC2" in str(result)


def test_a_quasi_family_has_the_tests_of_its_summary():
    fit = islr.glm("breaks ~ wool + tension", BREAKS, family="quasipoisson")
    p = pairs(emmeans(fit, "wool")).tidy()["p.value"].item()
    assert p == pytest.approx(fit.tidy()["p.value"][1])


def test_a_gam_has_the_errors_of_its_predictions():
    fit = islr.gam("mpg ~ s(wt, 3) + factor(am)", CARS)
    expected = fit.predict(pd.DataFrame({"wt": CARS["wt"].mean(), "am": [0, 1]}), se_fit=True)
    np.testing.assert_allclose(emmeans(fit, "am").tidy()[["estimate", "std.error"]], expected)


def test_a_logarithm_to_any_base_comes_back_as_the_geometric_mean():
    expected = np.exp(np.log(BREAKS["breaks"]).groupby(BREAKS["wool"], observed=True).mean())
    for response in ["log(breaks, 3)", "I(10 * log10(breaks))"]:
        means = emmeans(lm(f"{response} ~ wool", BREAKS), "wool", type="response")
        np.testing.assert_allclose(means.predict(), expected)
        assert pairs(means).predict()["A / B"] == pytest.approx(expected["A"] / expected["B"])


def test_an_interval_that_passes_the_pole_of_an_inverse_link_is_endless():
    rows = pd.DataFrame({"y": [1, 30, 2, 50.0], "g": list("aabb")})
    table = emmeans(islr.glm("y ~ g", rows, family="Gamma"), "g", type="response").tidy()
    assert (table["conf.low"] > 0).all()
    assert np.isposinf(table["conf.high"]).all()


def test_the_classes_are_never_averaged_over():
    fit = islr.multinom("Sat ~ Infl", dataset("housing"), weights="Freq")
    assert str(emmeans(fit, "Infl")) == str(emmeans(fit, "~ Infl | Sat"))


def test_a_model_without_coefficients_has_estimates_that_can_be_bootstrapped():
    fit = islr.tree("len ~ supp + factor(dose)", TEETH)
    means = emmeans(fit, "supp")
    expected = fit.predict().groupby(TEETH["supp"], observed=True).mean()
    assert list(means.tidy()) == ["supp", "estimate"]
    np.testing.assert_allclose(means.predict(), expected)
    replicates = islr.boot(fit, lambda refit: pairs(emmeans(refit, "supp")), R=10, seed=1)
    np.testing.assert_allclose(replicates.t0, [expected["OJ"] - expected["VC"]])


@pytest.mark.parametrize(
    ("ask", "note"),
    [
        (lambda: emmeans(FIT, "supp"), "involvement in interactions, with 'dose'"),
        (lambda: emmeans(lm("breaks ~ wool/tension", BREAKS), "tension"), "tension %in% wool"),
        (lambda: contrast(MEANS, "consec", adjust="tukey"), 'changed to "sidak"'),
        (lambda: emmeans(lm("I(1/len) ~ supp", TEETH), "supp", type="response"), "not transformed"),
        (lambda: islr.tukey_hsd(lm("mpg ~ wt + factor(cyl)", CARS)), "unbalanced"),
    ],
)
def test_a_hazard_warns_once_and_stays_in_the_summary(ask, note):
    with pytest.warns(IslrWarning, match=note) as caught:
        result = ask()
    assert len(caught) == 1
    assert note in " ".join(repr(result.summary()).split())


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: emmeans(FIT, "sup"), "Did you mean 'supp'"),
        (lambda: emmeans(FIT, "supp", at={"age": 3}), "'age' is not a predictor"),
        (lambda: emmeans(FIT, "supp", at={"dose": 1.5}), "dose has no level '1.5'"),
        (lambda: emmeans(FIT, "dose", at={"supp": "oj"}), "Did you mean 'OJ'"),
        (lambda: emmeans(FIT, "dose", at={"supp": []}), "one or more values"),
        (lambda: emmeans(FIT, "len ~ supp"), "family of contrasts"),
        (lambda: emmeans(lm("mpg ~ log(wt)", CARS), "wt", at={"wt": -1}), "wt is negative"),
        (lambda: pairs(emmeans(lm("mpg ~ wt", CARS), "wt")), "only one mean"),
        (lambda: contrast(MEANS, {"a": [1, -1, 0]}), "has 3 weights.*2 means"),
        (lambda: contrast(MEANS, "trt.vs.ctrl", ref="XX"), "'OJ' and 'VC'"),
        (
            lambda: emmeans(lm("mpg ~ factor(carb)", CARS), "carb").contrast("dunnett", ref=1),
            "a level or a position",
        ),
        (lambda: emtrends(FIT, "supp", var="dose"), "dose is a factor"),
        (lambda: pairs(FIT), "pass their means"),
        (lambda: islr.tukey_hsd(islr.glm("len ~ supp", TEETH)), "takes an lm"),
        (lambda: emmeans(FIT, "supp", weights=[1, 2]), "3 numbers.*'dose'"),
        (lambda: emtrends(islr.tree("len ~ supp + dose", TEETH), "supp", "dose"), "has no slope"),
        (lambda: islr.tukey_hsd(lm("len ~ dose", TEETH)), "no factor"),
        (
            lambda: emmeans(
                lm("mpg ~ wt + hp", CARS), "wt", at=dict.fromkeys(["wt", "hp"], range(2000))
            ),
            "4,000,000 rows.*wt has 2,000 values",
        ),
        (
            lambda: pairs(emmeans(lm("mpg ~ wt", CARS), "wt", at={"wt": range(1000)})),
            "499,500 pairs",
        ),
    ],
)
def test_bad_input_names_its_cause(ask, message):
    with pytest.raises(IslrError, match=message):
        ask()


def test_weighted_tukey_differences_and_another_level_are_those_of_emmeans_in_r():
    with pytest.warns(IslrWarning, match="allow for the weights"):
        result = islr.tukey_hsd(lm("mpg ~ factor(cyl)", CARS, weights="wt"))
    table = result.tidy(level=0.9)[["estimate", "conf.low", "conf.high", "p.value"]]
    np.testing.assert_allclose(table, r_results("emmeans_weights")["tukey"], rtol=1e-5)
    np.testing.assert_allclose(result.confint(level=0.9), table[["conf.low", "conf.high"]])


def test_weights_as_numbers_and_exponentiated_tables_match_r():
    fit = lm("log(mpg) ~ factor(cyl) + am + factor(gear) + wt", CARS)
    means = emmeans(fit, "cyl", weights=[1, 2, 3, 0, 5, 6], vcov="HC3")
    table = means.tidy(level=0.9, exponentiate=True)
    expected = r_results("emmeans_weights")["means"]
    np.testing.assert_allclose(table[["estimate", "conf.low", "conf.high"]], expected)
    assert "robust (HC3)" in repr(table)


def test_a_separated_fit_prints_as_in_r_and_says_that_it_means_nothing():
    with pytest.warns(IslrWarning, match="separation"):
        fit = islr.glm("vs ~ factor(cyl)", CARS, family="binomial")
    with pytest.warns(IslrWarning, match="The fit is separated"):
        means = emmeans(fit, "cyl", type="response")
    table, _, note = str(means).partition("\nThe fit is separated")
    assert lines(table) == lines(r_results("emmeans_weights")["separated"])
    assert "mean nothing" in note


def test_an_empty_cell_of_an_interaction_column_is_not_estimable():
    means = emmeans(lm("mpg ~ interaction(cyl, gear)", CARS), ["cyl", "gear"])
    cells = CARS.pivot_table("mpg", "gear", "cyl")
    np.testing.assert_allclose(means.predict(), cells.to_numpy().ravel())


def test_parallel_slopes_do_not_differ_by_rounding():
    fit = lm("mpg ~ factor(cyl) + factor(gear) + poly(wt, 2)", CARS)
    table = pairs(emtrends(fit, "cyl", "wt", weights="cells")).tidy()
    assert (table[["estimate", "std.error"]] == 0).all(axis=None)
    assert table["p.value"].isna().all()


def test_a_report_says_where_covariates_stand_and_a_plot_names_its_covariance(tmp_path):
    means = emmeans(lm("mpg ~ factor(cyl) + wt + am", CARS), "cyl", at={"am": 1}, vcov="HC3")
    islr.report(means, tmp_path / "means.html")
    assert "at wt = 3.22, am = 1." in (tmp_path / "means.html").read_text(encoding="utf-8")
    texts = islr.plot(means).findobj(lambda artist: hasattr(artist, "get_text"))
    assert any("robust (HC3)" in text.get_text() for text in texts)


def test_names_with_spaces_and_levels_of_every_kind():
    rows = TEETH.assign(**{"a | b": TEETH["supp"].astype(str), "high": TEETH["dose"] > 1})
    rows["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(60) % 7, "D")
    fit = lm("len ~ `a | b` + high + day", rows)
    means = emmeans(fit, "~ `a | b` | high", at={"day": "2020-01-03", "high": "TRUE"})
    new = pd.DataFrame({"a | b": ["OJ", "VC"], "high": True, "day": pd.Timestamp("2020-01-03")})
    np.testing.assert_allclose(means.predict(), fit.predict(new))
    assert str(pickle.loads(pickle.dumps(means))) == str(means)


def test_a_plot_has_a_panel_for_each_group_with_the_intervals_of_the_table():
    contrasts = pairs(MEANS)
    charts = contrasts.charts()
    assert [chart.title for chart in charts] == ["dose = 0.5", "dose = 1", "dose = 2"]
    lower = np.concatenate([chart.layers[-1].lower for chart in charts])
    np.testing.assert_array_equal(lower, contrasts.confint()["lower.CL"])
    with pytest.raises(DataError, match="room for 120"):
        emmeans(lm("mpg ~ wt", CARS), "wt", at={"wt": range(200)}).plot()


@pytest.mark.parametrize(
    "result",
    [
        contrast(emmeans(FIT, "dose", by="supp", level=0.9), "trt.vs.ctrl", ref="2"),
        islr.tukey_hsd(FIT, "dose"),
    ],
)
def test_a_report_has_the_code_that_repeats_it(result, tmp_path):
    *before, last = result.describe().python_call.splitlines()
    names = {"data": TEETH}
    exec("\n".join(before), names)
    assert str(eval(last.removeprefix("means = "), names)) == str(result)
    result.report(tmp_path / "means.html")
    assert "p-value" in (tmp_path / "means.html").read_text(encoding="utf-8")
