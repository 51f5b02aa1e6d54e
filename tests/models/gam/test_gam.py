import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, IslrError, IslrWarning, anova, gam, glm, lm, loess, predict, summary
from islr_py.models.gam.summary import CURVATURE
from islr_py.results.charts import Band, Intervals, Line, Points, Rug, Surface
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("gam")
BOOK = "wage ~ s(year, 4) + s(age, 5) + education"


def fit_case(case):
    data = dataset(case["data"])
    return gam(case["formula"], data, case["family"], weights=case.get("weights"))


def in_r_order(values, expected):
    return np.asarray(values)[expected["positions"]]


def simulated(n, family="gaussian", seed=1):
    """The mean is curved in a, and straight in b, with which a is correlated."""
    random = np.random.default_rng(seed)
    a = random.uniform(size=n)
    b = a / 2 + random.uniform(size=n)
    eta = np.sin(5 * a) + b / 2
    y = {
        "gaussian": eta + random.normal(size=n),
        "binomial": random.uniform(size=n) < 1 / (1 + np.exp(-eta)),
        "poisson": random.poisson(np.exp(eta)),
    }[family]
    return pd.DataFrame({"a": a, "b": b, "eta": eta, "y": y})


@pytest.fixture(scope="module")
def book():
    return gam(BOOK, dataset("Wage"))


@pytest.mark.filterwarnings("ignore:Overdispersion")
@pytest.mark.parametrize("case", R["fixed"], ids=lambda case: case["formula"])
def test_agrees_with_package_gam(case):
    fit, scale = fit_case(case), np.std(case["link"]["values"])
    tables = summary(fit)
    assert_matches(predict(fit), case["link"], 0, 1e-4 * scale)
    assert_matches(fit.fitted(), case["fitted"], 1e-4, 1e-4 * np.std(case["fitted"]["values"]))
    assert_matches(predict(fit, type="terms"), case["terms"], 0, 1e-4 * scale)
    assert_matches(predict(fit, case["new"]), case["predicted"], 0, 2e-4 * scale)
    assert_matches(fit.coef(), case["coefficients"], 1e-3)
    assert fit.nl_df.to_dict() == pytest.approx(case["nl_df"], abs=1e-3)
    for name in ("deviance", "aic", "df_residual", "dispersion"):
        assert getattr(tables, name) == pytest.approx(case[name], rel=1e-4), name
    assert_matches(tables.parametric_anova.iloc[:, :4], case["parametric"], 1e-4)
    assert_matches(tables.anova.iloc[:, 1:2], case["curves"], 1e-4)
    # R adds each term's variance as if the curves were independent.
    assert_matches(predict(fit, se_fit=True).se_fit, case["se"], 0.25)


@pytest.mark.parametrize("case", R["tied"], ids=lambda case: case["formula"])
def test_a_surface_over_ties_is_as_near_to_r_as_r_is_to_itself_on_shuffled_rows(case):
    fit, (fitted_spread, deviance_spread) = fit_case(case), case["spread"]
    assert list(fit.coef().index) == case["columns"]
    assert_matches(fit.fitted(), case["fitted"], 0, fitted_spread)
    assert_matches(fit.deviance(), case["deviance"], 0, deviance_spread)
    shuffled = fit.update(data=dataset(case["data"]).sample(frac=1, random_state=1))
    assert_matches(shuffled.fitted().sort_index(), fit.fitted())


def test_the_books_surface_is_rs():
    case = R["tied"][0]
    assert_matches(fit_case(case).fitted(), case["fitted"])


@pytest.mark.parametrize("case", R["reml"], ids=lambda case: case["formula"])
def test_reml_agrees_with_mgcv(case):
    fit = fit_case(case)
    predicted = predict(fit, se_fit=True)
    gaps = in_r_order(predicted.fit, case["link"]) - case["link"]["values"]
    assert (np.abs(gaps) < 0.1 * np.array(case["se"]["values"])).all()
    assert_matches(predicted.se_fit, case["se"], 0.1)
    assert_matches(fit.df, case["df"], 0.04)
    assert fit.deviance() == pytest.approx(case["deviance"], rel=3e-3)
    smooth_terms, curves = summary(fit).smooth_terms, anova(fit).loc[fit.df.index]
    assert set(smooth_terms["Set by"]) == {"REML"}
    assert_matches(curves["Npar Df"], fit.df - 1, 0, 0.05)
    assert_matches(curves.iloc[:, -1], smooth_terms[CURVATURE])


def test_the_book_prints_as_in_r(book):
    assert lines(book)[2:] == lines(R["nested"]["printed"])[2:]
    ours, theirs = lines(summary(book)), lines(R["nested"]["summary"])
    assert ours[1:10] == theirs[1:10]
    assert [line for line in theirs if "Npar" in line or "1.086" in line][:2] == [
        line for line in ours if "Npar" in line or "1.086" in line
    ]


def test_anova_of_nested_fits():
    fits = [gam(formula, dataset("Wage")) for formula in R["nested"]["formulas"]]
    assert_matches(anova(*fits, test="F"), R["nested"]["f"], 1e-3)
    assert_matches(anova(*fits, test="Chi"), R["nested"]["chisq"], 1e-3)


def test_anova_beside_lm_and_its_refusals(book):
    wage = dataset("Wage")
    line = lm("wage ~ year + age + education", wage)
    table = anova(book, line, test="F")
    assert_matches(table.iloc[1, 2:4], [-7, book.deviance() - line.deviance()])
    for other in ("wage ~ s(year, 5) + s(age, 4) + education", "wage ~ s(age, 5) + race"):
        with pytest.raises(DataError, match="not nested"):
            anova(book, gam(other, wage))
    with pytest.warns(IslrWarning, match="REML"):
        table = anova(gam("wage ~ year", wage), gam("wage ~ s(year)", wage))
    assert table.iloc[1, -1] > 0.3


@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        (lm, "wage ~ ns(age, 5) + education", {}),
        (lm, "wage ~ poly(age, 2) * health + year + I(2 * year)", {"weights": "age"}),
        (glm, "I(wage > 150) ~ bs(age, 4) + jobclass", {"family": "binomial"}),
        (glm, "age ~ 0 + race + offset(logwage)", {"family": "quasipoisson"}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*aliased")
def test_without_smooth_terms_it_is_lm_or_glm(model, formula, options):
    data = dataset("Wage").iloc[:400]
    ours, theirs = gam(formula, data, **options), model(formula, data, **options)
    for verb in ("coef", "vcov", "confint", "deviance", "aic", "hatvalues", "rstudent", "vif"):
        assert_matches(getattr(ours, verb)(), getattr(theirs, verb)(), 1e-9, 1e-12)
    asked = {"interval": "prediction" if model is lm else "confidence", "se_fit": True}
    if "weights" not in options:
        assert_matches(predict(ours, data, **asked), predict(theirs, data, **asked), 1e-9)
    assert_matches(predict(ours, type="terms"), predict(theirs, type="terms"), 1e-9, 1e-9)
    if model is lm:
        for name in ("sigma", "r_squared", "adj_r_squared", "fstatistic", "null_deviance"):
            assert_matches(getattr(summary(ours), name), getattr(summary(theirs), name), 1e-9)


def test_one_spline_is_smooth_spline():
    data = dataset("mcycle")
    ours = gam("accel ~ s(times, 7)", data)
    theirs = islr.smooth_spline("accel ~ times", data, df=8)
    asked = {"interval": "prediction", "se_fit": True}
    assert_matches(predict(ours, **asked), predict(theirs, **asked), 1e-6)
    assert_matches(ours.hatvalues(), theirs.hatvalues(), 1e-6)


def test_one_degree_of_freedom_is_a_line():
    cars = dataset("cars")
    ours, theirs = gam("dist ~ s(speed, 1)", cars), lm("dist ~ speed", cars)
    assert_matches(summary(ours).coefficients, summary(theirs).coefficients, 1e-6)
    assert "s(speed, 1)" in str(summary(ours))


@pytest.mark.parametrize("terms", ["lo(a, span=0.15) + lo(b, degree=2)", "lo(a, b, degree=2)"])
def test_leverage_and_errors_are_those_of_the_linear_map(terms):
    data = simulated(30)
    fit = gam(f"y ~ {terms}", data, weights="b")
    hat = np.column_stack([fit.update(data=data.assign(y=unit)).fitted() for unit in np.eye(30)])
    assert_matches(fit.hatvalues(), np.diag(hat), 1e-7)
    errors = np.sqrt(fit.dispersion * (hat**2 @ (1 / data.b)))
    assert_matches(predict(fit, se_fit=True).se_fit, errors, 1e-7)


def test_a_narrow_span_has_the_leverage_of_a_moved_response():
    data = simulated(300)
    fit = gam("y ~ lo(a, span=0.05) + s(b, 3)", data)
    moved = fit.update(data=data.assign(y=data.y + (data.index == 7)))
    assert fit.hatvalues()[7] == pytest.approx((moved.fitted() - fit.fitted())[7])


def test_terms_add_up_and_have_errors(book):
    new = dataset("Wage").iloc[:5].astype({"age": float}).set_axis([3] * 5)
    new.iloc[2, new.columns.get_loc("age")] = np.nan
    terms = predict(book, new, type="terms")
    assert_matches(terms.sum(axis=1, skipna=False) + terms.attrs["constant"], predict(book, new))
    grouped = predict(book, new, type="terms", se_fit=True, interval="confidence")
    assert_matches(grouped["fit"], terms)
    assert_matches(grouped["upr"] - grouped["fit"], 1.96076 * grouped["se_fit"], 1e-5)
    line = gam("wage ~ age", dataset("Wage"))
    errors = predict(line, type="terms", se_fit=True)["se_fit", "age"]
    age = dataset("Wage").age
    assert_matches(errors, (age - age.mean()).abs() * summary(line).coefficients.iloc[1, 1])


@pytest.mark.parametrize(
    ("family", "terms"),
    [
        ("gaussian", "s(a) + s(b, 4)"),
        ("gaussian", "lo(a, span=0.3) + lo(b)"),
        ("poisson", "s(a, 5) + s(b)"),
    ],
)
def test_bands_cover_and_tests_hold_their_level(family, terms):
    covered, p_values = [], []
    for seed in range(40):
        data = simulated(120, family, seed)
        fit = gam(f"y ~ {terms}", data, family)
        band = predict(fit, interval="confidence")
        covered.append(data.eta.between(band.lwr, band.upr).mean())
        p_values.append(summary(fit).smooth_terms[CURVATURE])
    curved, straight = (np.array(p_values) < 0.05).mean(axis=0)
    assert 0.92 < np.mean(covered) < 0.99
    assert straight <= 0.125
    assert curved > 0.7


def test_a_hundred_thousand_distinct_values():
    data = simulated(100_000)
    fit = gam("y ~ s(a) + lo(b)", data)
    assert (fit.fitted() - data.eta).abs().max() < 0.1
    assert fit.hatvalues().sum() == pytest.approx(fit.rank, rel=0.05)


def test_a_logistic_fit_converges_from_a_poor_straight_start():
    random = np.random.default_rng(0)
    a, c = random.normal(size=5_000), random.exponential(size=5_000)
    y = 2 * np.sin(2 * a) + 3 * np.log1p(c) + random.normal(size=5_000) > 2
    fit = gam("y ~ s(a) + s(c)", {"a": a, "c": c, "y": y}, "binomial")
    assert fit.converged
    assert fit.df.between(2, 20).all()


def test_concurvity_sees_a_curved_dependence_that_vif_misses():
    data = simulated(300)
    data["b"] = (data.a - 0.5) ** 2 + data.b / 100
    fit = gam("I(y + 100 * b) ~ s(a, 4) + s(b, 4)", data)
    assert fit.vif().VIF.max() < 1.1
    assert fit.concurvity()["s(b, 4)"] > 0.9


def test_separation_in_the_books_logistic_fit():
    formula = "I(wage > 250) ~ year + s(age, df=5) + education"
    with pytest.warns(IslrWarning, match="separation: 'education'.* 268 rows"):
        fit = gam(formula, dataset("Wage"), family="binomial")
    assert fit.deviance() == pytest.approx(602.4588, abs=1e-3)
    assert anova(fit, type=2).loc["education"].iloc[-1] < 1e-10
    assert "s(age, df = 5)" not in fit.odds_ratios().index
    assert fit.confint().isna().all(axis=1).sum() == 5


def test_a_curve_that_separates_is_noted():
    x = np.linspace(-1, 1, 200)
    with pytest.warns(IslrWarning) as caught:
        gam("I(abs(x) < 0.5) ~ s(x, 4)", {"x": x}, "binomial")
    assert any("form of separation" in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("formula", "note"),
    [("wage ~ lo(year)", r"span of lo\(year\) is too small"), ("I(2 * age) ~ s(age)", "perfectly")],
)
def test_hazards_are_noted(formula, note):
    with pytest.warns(IslrWarning, match=note):
        gam(formula, dataset("Wage"))


def test_the_r_call_fixes_the_smoothness_that_reml_chose():
    fit = gam("accel ~ s(times) + cos(times)", dataset("mcycle"))
    assert f"accel ~ s(times, df = {fit.df.iloc[0]:.3f}) + cos(times)," in str(fit.r_call)


def test_extrapolation_is_noted_and_straight(book):
    new = {"age": [80, 90, 100], "year": [2005] * 3, "education": ["2. HS Grad"] * 3}
    with pytest.warns(IslrWarning, match=r"age is outside its training range \(18 to 80\) in 2"):
        steps = np.diff(predict(book, new))
    assert steps[0] == pytest.approx(steps[1])


@pytest.mark.parametrize("terms", ["lo(a)", "lo(a, b)"])
def test_a_local_term_is_straight_beyond_its_range(terms):
    fit = gam(f"y ~ {terms}", simulated(100))
    with pytest.warns(IslrWarning, match="a is outside"):
        steps = np.diff(predict(fit, {"a": [1.5, 2, 2.5], "b": [0.8] * 3}))
    assert steps[0] == pytest.approx(steps[1])


@pytest.mark.parametrize(
    ("model", "terms"), [(gam, "s(a, 4)"), (loess, "a"), (islr.smooth_spline, "a")]
)
def test_rows_without_weight_do_not_widen_the_training_range(model, terms):
    fit = model(f"y ~ {terms}", simulated(100), weights="1 * (a < 0.5)")
    with pytest.warns(IslrWarning, match="a is outside its training range"):
        predict(fit, {"a": [0.7]})


def test_the_plot_has_a_panel_for_each_term(book):
    def kinds(chart):
        return {type(layer) for layer in chart.layers}

    year, age, education = book.charts(residuals=True)
    assert {Band, Line, Rug, Points} <= kinds(year) & kinds(age)
    assert {Intervals, Points} <= kinds(education)
    (line,) = book.charts(terms="s(age, 5)", se=False, rug=False, scale="response")[0].layers
    terms = predict(book, {"age": line.x, "year": 2005, "education": "2. HS Grad"}, type="terms")
    assert_matches(line.y, terms["s(age, 5)"] + terms.attrs["constant"])
    mixed = gam("mpg ~ lo(wt, hp, span=0.9) + qsec * factor(am)", dataset("mtcars")).charts()
    assert Surface in kinds(mixed[0])
    assert mixed[-1].legend_title == "am"


def test_resampling_refits_the_curves():
    fit = gam("y ~ s(a, 4)", simulated(25))
    rows = np.arange(25)
    errors = [fit.refit(np.delete(rows, k)).predict_mean(fit.frame)[k] for k in rows]
    expected = np.mean((fit.observed(fit.frame) - errors) ** 2)
    assert islr.cv(fit, "loo").error == pytest.approx(expected)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("s(year, 7)", r"s\(year, 7\) asks for 7 .* only 7 distinct values"),
        ("s(education)", r"s\(education\), a factor cannot be smoothed"),
        ("lo(age, race)", r"lo\(age, race\), a factor"),
        ("s(age > 40)", r"s\(age > 40\) needs a variable with at least 4"),
        ("lo(age, span=0.02)", r"span of lo\(age, span = 0.02\) is too small"),
        ("lo(I(age + logwage + year / 7), span=0.003)", "Use larger spans"),
        ("lo(age, 0.5)", "span must be named"),
        ("lo(age, degree=3)", "degree= must be at most 2"),
        ("s(age, 0.5)", "df= must be at least 1"),
        ("s(age, year)", r"use lo\(x, z\)"),
        ("s(age) * race", r"s\(age\) must be a term on its own"),
        ("I(s(age)^2)", r"s\(age\) must be a term on its own"),
    ],
)
def test_bad_terms_are_named(terms, message):
    with pytest.raises(IslrError, match=message):
        gam(f"wage ~ {terms}", dataset("Wage"))


def test_more_degrees_of_freedom_than_rows_are_refused():
    with pytest.raises(DataError, match="only 12 rows"):
        gam("y ~ s(a, 8) + s(b, 8)", simulated(12))


@pytest.mark.parametrize(
    "verb", [islr.drop1, islr.dfbetas, lambda fit: fit.vcov("HC3"), lambda fit: fit.add1("race")]
)
def test_verbs_that_would_ignore_the_curves_refuse(book, verb):
    with pytest.raises(DataError, match=r"without s\(\) or lo\(\)"):
        verb(book)


def test_arguments_are_spelt_as_for_lm_and_glm():
    data = dataset("mtcars")
    fit = gam("mpg ~ s(wt, 3) + hp", data)
    assert anova(fit, type="II").equals(anova(fit, type=2))
    assert predict(fit, type="term", se_fit=True).equals(predict(fit, type="terms", se_fit=True))
    for smooth in (fit, loess("mpg ~ wt", data)):
        assert predict(smooth, interval="pred").equals(predict(smooth, interval="prediction"))
