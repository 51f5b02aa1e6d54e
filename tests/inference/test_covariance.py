"""``vcov=`` and ``level=`` in every verb, against sandwich, lmtest, car and broom."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import islr_py as islr
from islr_py import DataError, anova, drop1, glm, lm, multinom, polr
from islr_py.results.charts import Band, Intervals
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("covariance")
CASES = pytest.mark.parametrize(
    "k", range(len(R["fits"])), ids=[f"{r['model']}-{r['data']}" for r in R["fits"]]
)
pytestmark = pytest.mark.filterwarnings("ignore:With only 1. clusters", "ignore:Overdispersion")


def grouped(name):
    rows = np.arange(len(data := dataset(name)))
    return data.assign(run=rows // 3, cycle=rows % 23)


@cache
def case(k):
    """R's results, the fit, and the tolerance that R's optimiser allows."""
    r = R["fits"][k]
    options = {"family": r["family"], "weights": r["counts"]}
    options = {name: value for name, value in options.items() if value}
    fit = getattr(islr, r["model"])(r["formula"], grouped(r["data"]), **options)
    return r, fit, 1e-7 if r["model"] == "lm" else 1e-4


BREAKS = grouped("warpbreaks").iloc[4:]
FIT = lm("breaks ~ wool * tension", BREAKS)
SMALL = FIT.update(". ~ wool")
HOUSING = grouped("housing")
AUTO = dataset("Auto")
MODELS = {
    "lm": FIT,
    "glm": glm("default ~ balance + student", grouped("Default")[:2000], family="binomial"),
    "gam": islr.gam("mpg ~ ns(weight, 2) + year", grouped("Auto")),
    "multinom": multinom("Sat ~ Infl + Cont", HOUSING, weights="Freq"),
    "polr": polr("Sat ~ Infl + Cont", HOUSING, weights="Freq"),
}


@CASES
@pytest.mark.filterwarnings("ignore:Clustering gives")
def test_errors_are_sandwichs_and_a_table_of_counts_has_those_of_its_cases(k):
    r, fit, rtol = case(k)
    for vcov, expected in r["errors"].items():
        assert_matches(fit.tidy(vcov=vcov)["std.error"], expected, rtol)


@CASES
def test_wald_tables_and_predictions(k):
    r, fit, rtol = case(k)
    small = fit.update(r["smaller"])
    nested = anova(small, fit, vcov="run", test="Chisq")
    assert_matches(nested.iloc[1][["Df", "Chisq"]], r["nested"], rtol)
    if "type3_chisq" in r:
        assert_matches(anova(fit, type=3, vcov="run")["Chisq"], r["type3_chisq"], rtol)
        return
    for vcov in ("~ run", islr.vcov(fit, cluster="run").to_numpy()):
        assert_matches(anova(fit, type=2, vcov=vcov, test="Wald"), r["type2"], rtol, 1e-12)
        assert_matches(anova(fit, type=3, vcov=vcov, test="Wald"), r["type3"], rtol, 1e-12)
        assert_matches(anova(small, fit, vcov=vcov), r["waldtest"], rtol, 1e-12)
    dropped, marginal = drop1(fit, vcov="run"), anova(fit, type=2, vcov="run")
    assert_matches(dropped, marginal.loc[dropped.index])
    assert_matches(fit.tidy(vcov="run").iloc[:, 1:], r["tidy"], rtol, 1e-12)
    assert_matches(fit.predict(se_fit=True, vcov="run")["se_fit"], r["link_errors"], rtol)
    test = islr.tidy(fit.linear_hypothesis(" = ".join(fit.coef().index[1:3]), vcov="run"))
    columns = ["estimate", "std.error", "statistic", "p.value"]
    assert_matches(test[columns].iloc[0], r["hypothesis"], rtol, 1e-12)


def test_tables_print_rs_lines_and_then_name_the_covariance():
    fits = [SMALL, FIT.update(". ~ wool + tension"), FIT]
    tables = {"three": anova(*fits, vcov="HC3"), "type2": anova(FIT, type=2, vcov="hc3")}
    for name, table in tables.items():
        assert lines(table) == [*lines(R[name]), "Wald tests. Covariance: robust (HC3)"]


@pytest.mark.parametrize("type", [1, 2, 3])
def test_wald_tests_under_the_models_own_covariance_are_its_f_tests(type):
    fit = lm("Sales ~ ShelveLoc * Urban + Price", dataset("Carseats"), weights="Age")
    assert_matches(anova(fit, type=type, vcov="const")["F"], anova(fit, type=type)["F value"])


@pytest.mark.parametrize("type", [1, 2])
def test_aliased_columns_leave_the_hypotheses_as_they_are(type):
    with pytest.warns(islr.IslrWarning, match="aliased"):
        empty_cell = FIT.update(subset="wool != 'A' | tension != 'L'")
    with pytest.warns(islr.IslrWarning, match="aliased"):
        summed = lm("mpg ~ weight + year + I(weight + year) + horsepower", AUTO)
    for fit in (empty_cell, summed):
        usual = anova(fit, type=type)
        wald = anova(fit, type=type, vcov="const").loc[usual.index]
        assert_matches(wald[["Df", "F"]], usual[["Df", "F value"]])


@pytest.mark.parametrize(
    ("small", "large", "hypotheses"),
    [
        ("weight", "poly(weight, 3)", ["poly(weight, 3)2", "poly(weight, 3)3"]),
        ("I(year + origin)", "year + origin", "year = origin"),
        ("origin + offset(0.5 * year)", "year + origin", "year = 0.5"),
        ("0 + year", "year + origin", ["(Intercept)", "origin"]),
    ],
)
def test_nested_fits_need_not_share_names(small, large, hypotheses):
    small, large = lm(f"mpg ~ {small}", AUTO), lm(f"mpg ~ {large}", AUTO)
    expected = large.linear_hypothesis(hypotheses, vcov="HC3").statistic
    assert anova(small, large, vcov="HC3")["F"].iloc[1] == pytest.approx(expected)
    assert anova(large, small, vcov=large.vcov("HC3"))["F"].iloc[1] == pytest.approx(expected)


def test_type_3_by_wald_for_multinom_and_its_note():
    fit = multinom("Sat ~ Infl * Cont", HOUSING, weights="Freq")
    summed = fit.update(contrasts={"Infl": "sum", "Cont": "sum"})
    expected = summed.linear_hypothesis(["Medium:Cont1", "High:Cont1"]).statistic
    assert anova(fit, type=3, test="Wald").loc["Cont", "Chisq"] == pytest.approx(expected)
    assert "sum contrasts" in str(anova(FIT, type=3))


@pytest.mark.parametrize("name", MODELS)
def test_every_output_names_its_covariance(name):
    fit, asked = MODELS[name], {"vcov": "~ run", "level": 0.9}
    slope = fit.estimates.names[1]
    test = islr.linear_hypothesis(fit, slope, **asked)
    outputs = [
        *(verb(fit, **asked) for verb in (islr.summary, islr.confint, islr.tidy, anova, drop1)),
        islr.predict(fit, interval="confidence", **asked),
        test,
        islr.tidy(test),
        *([] if name in ("lm", "gam") else [islr.odds_ratios(fit, **asked)]),
    ]
    for output in outputs:
        assert "clustered by run" in str(output)
        assert "clustered by run" in output._repr_html_()
    for which in ("effects", "coefficients"):
        assert all("clustered by run" in chart.note for chart in fit.charts(which, **asked))
    assert_matches(outputs[0].conf_int, outputs[1])
    assert_matches(test.conf_int.iloc[0], fit.confint(**asked).loc[slope], 1e-2)


@pytest.mark.parametrize("name", R["exponentiated"])
def test_tidy_exponentiates_as_broom(name):
    poisson = glm("breaks ~ wool + tension", dataset("warpbreaks"), family="poisson")
    fit, expected = poisson if name == "glm" else MODELS[name], R["exponentiated"][name]
    for options in ({"conf_int": True, "conf_level": 0.9}, {"level": 0.9}):
        table = islr.tidy(fit, exponentiate=True, **options)
        # R interpolates its profiles.
        assert_matches(table[["estimate", "std.error", "conf.low", "conf.high"]], expected, 1e-4)


@pytest.mark.parametrize("name", ["multinom", "polr"])
def test_class_probabilities_have_errors(name):
    row = {"Infl": ["Low"], "Cont": ["Low"]}
    table = MODELS[name].predict(row, se_fit=True, interval="confidence", level=0.9)
    p, errors = np.transpose(R["probabilities"][name])
    assert_matches([table["fit"].iloc[0], table["se_fit"].iloc[0]], [p, errors], 1e-5)
    logit = stats.logistic.ppf(p) + stats.norm.ppf(0.95) * errors / (p * (1 - p))
    assert_matches(table["upr"].iloc[0], stats.logistic.cdf(logit), 1e-5)


def test_a_multinom_of_two_classes_is_a_logistic_regression():
    logistic = MODELS["glm"]
    fit, asked = multinom(logistic.formula, logistic.inputs.data), {"vcov": "NW", "se_fit": True}
    expected = logistic.predict(type="response", interval="confidence", **asked)
    table = fit.predict(interval="confidence", **asked).xs("Yes", axis=1, level=1)
    assert_matches(table, expected, 1e-3)


def test_a_hypothesis_gives_its_estimates():
    test = islr.linear_hypothesis(FIT, ["woolB = 1", "tensionM = 0"], vcov="HC3", level=0.8)
    test = pickle.loads(pickle.dumps(test))
    names = ["woolB", "tensionM"]
    assert_matches(test.estimate, FIT.coef()[names])
    assert_matches(test.conf_int, FIT.confint(names, 0.8, vcov="HC3"))
    assert islr.tidy(test)["null.value"].tolist() == [1, 0]
    assert lines(test)[-4].split() == ["Estimate", "Std.", "Error", "10", "%", "90", "%"]


def test_level_names_the_terms_that_pass_it():
    assert lines(anova(FIT, type=2, vcov="HC3", level=0.99))[-1].endswith("(p < 0.01): tension")


def test_plots_draw_the_intervals_asked_for():
    fit, asked = lm("mpg ~ horsepower", AUTO), {"vcov": "HC3", "level": 0.8}
    for which in ("fit", "effects"):
        (chart,) = fit.charts(which, **asked)
        (band,) = (layer for layer in chart.layers if isinstance(layer, Band))
        expected = fit.predict({"horsepower": band.x}, interval="confidence", **asked)
        assert_matches(band.upper, expected["upr"])
        assert not any("prediction" in (getattr(x, "label", "") or "") for x in chart.layers)
    (bars,) = (x for x in fit.charts("coefficients", **asked)[0].layers if type(x) is Intervals)
    assert_matches(bars.upper, fit.confint(**asked).iloc[1:, 1] * AUTO["horsepower"].std())
    texts = [text.get_text() for text in islr.plot(fit, "effects", **asked).axes[0].texts]
    assert "80% intervals. Standard errors: robust (HC3)" in texts


@pytest.mark.parametrize(
    ("vcov", "same"),
    [("NeweyWest", "NW"), ("newey-west", "NW"), ("HC", "HC0"), (lambda f: f.vcov("HC2"), "HC2")],
)
def test_other_spellings(vcov, same):
    assert str(FIT.summary(vcov)) == str(FIT.summary(same))


def test_a_changed_matrix_loses_its_name():
    assert "matrix supplied" in str(FIT.summary(2 * FIT.vcov("HC3")))


@pytest.mark.filterwarnings("ignore:With only")
def test_what_clusters_cannot_judge_is_nan():
    with pytest.warns(islr.IslrWarning, match="joint test is NaN"):
        table = anova(lm("mpg ~ poly(weight, 3) + year", AUTO), type=2, vcov="origin")
    assert table["F"].isna().tolist() == [True, False, True]
    for fit in (FIT, glm("breaks ~ wool", BREAKS, family="poisson")):
        with pytest.warns(islr.IslrWarning, match="each group's own effect"):
            assert fit.tidy(vcov="wool")["std.error"].isna().all()


def test_a_negative_variance_is_nan_and_never_zero():
    fit = lm("breaks ~ wool", BREAKS)
    indefinite = np.array([[1.0, -2.0], [-2.0, 1.0]])
    predicted = fit.predict({"wool": ["A", "B"]}, se_fit=True, vcov=indefinite)
    assert_matches(predicted["se_fit"], [1, np.nan])
    means = islr.tidy(islr.emmeans(fit, "~ wool", vcov=indefinite))
    assert_matches(means["std.error"], [1, np.nan])


SMOOTH = islr.gam("mpg ~ s(weight, 3) + year", AUTO)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: anova(MODELS["glm"], type=2, test="LR", vcov="HC0"), "Leave out test="),
        (lambda: drop1(MODELS["polr"], test="LRT", vcov="HC0"), "Leave out test="),
        (lambda: anova(SMALL, SMALL, FIT, vcov=FIT.vcov()), "only two fits"),
        (lambda: FIT.predict(interval="prediction", vcov="HC3"), 'interval="confidence"'),
        (lambda: MODELS["gam"].predict(interval="prediction", vcov="HC3"), "prediction interval"),
        (lambda: FIT.predict(vcov="HC3"), "se_fit=True"),
        (lambda: MODELS["polr"].predict(type="class", se_fit=True), 'type="prob"'),
        (lambda: MODELS["polr"].summary("HC3"), '"HC0" or "HC1"'),
        (lambda: anova(SMOOTH, type=2, vcov="HC1"), r"without s\(\)"),
        (lambda: SMOOTH.predict(se_fit=True, vcov="~ year"), r"without s\(\)"),
        (lambda: FIT.summary("tensoin"), "tension"),
        (lambda: FIT.summary(BREAKS["run"]), "cluster=groups"),
        (lambda: FIT.summary(np.triu(np.ones((6, 6)))), "not symmetric"),
        (lambda: FIT.tidy(level=0.9, conf_level=0.8), "Give one"),
        (lambda: drop1(FIT, level=0.9), "needs a test"),
        (lambda: islr.tree("mpg ~ weight", AUTO).plot("effects", vcov="HC3"), "no coefficients"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(DataError, match=message):
        call()


def test_add1_keeps_a_list_as_typed():
    fit = polr("Sat ~ Infl + Type + Cont", HOUSING, weights="Freq")
    assert_matches(pd.DataFrame(islr.add1(fit, ["Cont:Type", "Infl:Type"])), R["add1"], 1e-7)
