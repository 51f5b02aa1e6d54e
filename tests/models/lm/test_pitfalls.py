"""Inputs on which other tools go wrong in silence, and where we differ from R on purpose."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, FormulaError, IslrWarning, coef, lm, predict, summary
from tests.support import assert_matches, dataset

AUTO, CARS, AIR, SEATS = map(dataset, ("Auto", "mtcars", "airquality", "Carseats"))


@pytest.mark.parametrize(
    ("formula", "types", "r_squared"),
    [
        ("mpg ~ horsepower + I(horsepower^2)", {"horsepower": "int64"}, 0.688),
        ("mpg ~ I(weight^2)", {"weight": "int16"}, 0.651),
        ("mpg ~ poly(weight, 5, raw=TRUE)", {}, 0.716),
    ],
)
def test_powers_of_integers(formula, types, r_squared):
    assert summary(lm(formula, AUTO.astype(types))).r_squared == pytest.approx(r_squared, abs=5e-4)


def test_anova_keeps_the_order_of_terms():
    table = islr.anova(lm("wage ~ age + maritl", dataset("Wage")))
    assert table.loc["age", "F value"] == pytest.approx(124.7, abs=0.05)


def test_an_aliased_term_is_na_and_leaves_the_rest_right():
    with pytest.warns(IslrWarning, match="aliased"):
        fit = lm("mpg ~ wt + am + I(1 - am)", CARS)
    assert np.isnan(coef(fit)["I(1 - am)"])
    assert summary(fit).coefficients.loc["am", "Pr(>|t|)"] == pytest.approx(0.988, abs=5e-4)
    assert np.isinf(islr.vif(fit).VIF).tolist() == [False, True, True]


@pytest.mark.parametrize(
    "term", ["I(Ozone > 50)", "scale(Ozone)", "poly(Ozone, 2)", "ns(Ozone, 3)"]
)
def test_missing_values_pass_through_functions(term):
    assert lm(f"Temp ~ {term}", AIR).nobs() == 116


def test_an_offset_is_applied_to_new_data():
    fit = lm("mpg ~ wt + offset(log(hp))", CARS)
    doubled = predict(fit, CARS.assign(hp=2 * CARS.hp))
    assert_matches(doubled - islr.fitted(fit), np.full(32, np.log(2)))


def test_weights_and_aic():
    fit = lm("mpg ~ wt", CARS, weights="hp")
    assert (coef(fit)["wt"], islr.cooks_distance(fit).max()) == pytest.approx(
        (-4.569, 0.965), abs=5e-4
    )
    assert islr.aic(lm("mpg ~ wt", CARS)) == pytest.approx(166.03, abs=5e-3)


def test_robust_errors_keep_t_tests():
    assert "Pr(>|t|)" in summary(lm("mpg ~ wt", CARS), vcov="HC3").coefficients


def test_zero_weights_are_as_if_the_rows_were_absent():
    weighted, cut = lm("mpg ~ wt", CARS, weights="am"), lm("mpg ~ wt", CARS[CARS.am == 1])
    assert weighted.df_residual == 11
    for verb in (islr.vcov, islr.drop1, islr.rstudent, islr.aic, lambda f: f.vcov("HC1")):
        assert_matches(verb(weighted), verb(cut))


def test_a_level_emptied_by_filtering_is_dropped():
    fit = lm("Sales ~ ShelveLoc", SEATS[SEATS.ShelveLoc != "Bad"])
    assert list(coef(fit).index) == ["(Intercept)", "ShelveLocMedium"]


@pytest.mark.parametrize(
    "types",
    [
        {"Price": object, "Urban": object, "cheap": object},
        {"Price": "Int64", "Urban": "string", "cheap": "boolean"},
        {"Price": "int64[pyarrow]", "Urban": "string[pyarrow]", "cheap": "bool[pyarrow]"},
    ],
)
def test_every_dtype_fits_as_the_plain_one(types):
    data = SEATS.assign(cheap=SEATS.Price < 100)
    formula = "Sales ~ Price + Urban + cheap"
    pd.testing.assert_series_equal(coef(lm(formula, data.astype(types))), coef(lm(formula, data)))


def test_a_level_spelt_none_is_a_level(tmp_path):
    (tmp_path / "d.csv").write_text("y,g\n1,None\n2,Some\n3,None\n5,Some\n")
    assert coef(lm("y ~ g", tmp_path / "d.csv")).tolist() == pytest.approx([2, 1.5])


def test_levels_sort_as_in_an_english_locale_unless_categorical():
    groups = pd.Series(["b", "C", "a", "D"] * 2)
    assert list(islr.model_matrix("~ 0 + g", {"g": groups})) == ["ga", "gb", "gC", "gD"]
    own = groups.astype(pd.CategoricalDtype(["D", "a", "b", "C"]))
    assert list(islr.model_matrix("~ g", {"g": own}))[1:] == ["ga", "gb", "gC"]


@pytest.mark.parametrize(
    "term",
    [
        "I(wt - mean(wt))",
        "I(poly(wt, 2))",
        "I(log(wt / max(wt))^2)",
        "I(scale(wt)^2)",
        "cut(wt, 3)",
        "cut(wt, quantile(wt), include.lowest = TRUE)",
        "ns(wt, 3):bs(hp, 3)",
        "cr(wt, df = 3, constraints = 'center')",
        "I(wt > median(wt))",
        "as.numeric(factor(cyl))",
        "relevel(factor(cyl), '8')",
        "factor(cyl, labels = c('few', 'some', 'many'))",
        "ordered(gear)",
        "C(gear, sum)",
        "interaction(am, vs)",
        "halved(wt, 2)",
        "I(wt / typical(wt))",
    ],
)
def test_what_was_learnt_in_training_is_kept_at_any_depth(term):
    fit = lm(f"mpg ~ {term}", CARS, env={"halved": lambda x, by: x / by, "typical": np.median})
    one_by_one = [predict(fit, CARS.iloc[[row]]).iloc[0] for row in (0, 4, 19)]
    assert_matches(one_by_one, islr.fitted(fit).iloc[[0, 4, 19]])


def test_a_users_function_that_looks_across_rows_is_not_replayed():
    fit = lm("mpg ~ centred(wt)", CARS, env={"centred": lambda x: x - x.mean()})
    with pytest.raises(DataError, match="depends on the other rows"):
        predict(fit, CARS.iloc[:3])


def test_bases_are_learnt_before_the_subset():
    basis = islr.model_matrix("~ poly(wt, 2)", CARS)
    assert_matches(islr.model_matrix("~ poly(wt, 2)", CARS, subset="am == 1"), basis[CARS.am == 1])


def test_removed_variables_play_no_part():
    fit = lm("Temp ~ . - Ozone - Solar.R", AIR)
    assert fit.nobs() == 153
    assert predict(fit, AIR[["Day", "Wind", "Month"]]).notna().all()


def test_rows_that_a_rank_deficient_fit_cannot_estimate_are_nan():
    with pytest.warns(IslrWarning, match="aliased"):
        fit = lm("mpg ~ wt + lbs", CARS.assign(lbs=1000 * CARS.wt))
    with pytest.warns(IslrWarning, match="NaN for 1 row"):
        predicted = predict(fit, {"wt": [9.0, 3.0], "lbs": [9000, 3001]}, interval="confidence")
    assert predicted.isna().sum(axis=1).tolist() == [0, 3]


def test_values_outside_cuts_breaks_are_reported():
    with pytest.warns(IslrWarning, match="drops 3 rows"):
        fit = lm("mpg ~ cut(wt, c(0, 3, 5))", CARS)
    with pytest.warns(IslrWarning, match="NaN"):
        assert predict(fit, {"wt": [2, 7]}).isna().tolist() == [False, True]


def test_a_bare_square_warns_and_fits_as_r_does():
    with pytest.warns(IslrWarning, match=r"I\(wt\^2\)"):
        assert list(coef(lm("mpg ~ wt + wt^2", CARS)).index) == ["(Intercept)", "wt"]


def test_the_vif_of_a_single_term_is_one():
    assert islr.vif(lm("mpg ~ wt", CARS)).VIF["wt"] == pytest.approx(1)


def test_an_undefined_value_matters_only_in_rows_that_are_used():
    assert lm("mpg ~ poly(log(wt - 2), 2)", CARS, subset="wt > 2").nobs() == 28
    assert lm("mpg ~ ifelse(wt > 2, log(wt - 2), 0)", CARS).nobs() == 32


@pytest.mark.parametrize(
    ("small", "large", "message"),
    [
        ("Temp ~ Wind", "Temp ~ Day + Month", "not nested"),
        ("Temp ~ ns(Wind, 2)", "Temp ~ poly(Wind, 4)", "not nested"),
        ("Temp ~ Wind", "Temp ~ Wind + Ozone", "different rows"),
        ("Temp ~ Wind", "log(Temp) ~ Wind + Day", "responses differ"),
    ],
)
def test_anova_refuses_models_that_cannot_be_compared(small, large, message):
    with pytest.raises(DataError, match=message):
        islr.anova(lm(small, AIR), lm(large, AIR))


@pytest.mark.parametrize(
    ("formula", "data", "options", "message"),
    [
        ("mpg ~ horsepowr", AUTO, {}, "Did you mean 'horsepower'"),
        ("mpg ~ . - nmae", AUTO, {}, "Did you mean 'name'"),
        ("mpg ~ wt", CARS.iloc[:0], {}, "no rows"),
        ("mpg ~ wt", CARS.assign(wt=np.nan), {}, "wt is missing in every row"),
        ("mpg ~ wt", CARS.assign(wt=None), {}, "wt is missing in every row"),
        ("mpg ~ wt", CARS.assign(wt=np.inf), {}, "wt is infinite"),
        ("mpg ~ poly(wt, 2)", CARS.replace(2.62, np.inf), {}, "wt is infinite in 1 row"),
        ("mpg ~ g", CARS.assign(g="a"), {}, "g has only one level, 'a'"),
        ("mpg ~ log(wt - 2)", CARS, {}, r"wt - 2 is negative in 4 rows \('Honda Civic'"),
        ("mpg ~ log(am)", CARS, {}, "am is zero"),
        ("mpg ~ I(1 / am)", CARS, {}, "1/am is infinite"),
        ("mpg ~ .", CARS.iloc[:5], {}, r"more columns \(11\) than rows \(5\)"),
        ("mpg ~ poly(cyl, 3)", CARS, {}, "more than 3 distinct values"),
        ("mpg ~ I(cyl == c(4, 6))", CARS, {}, "%in%"),
        ("Temp ~ I(Ozone - mean(Ozone))", AIR, {}, "na.rm = TRUE"),
        ("Sales ~ log(Urban)", SEATS, {}, "needs numbers"),
        ("Sales ~ I(ShelveLoc > 'Bad')", SEATS, {}, "ordered"),
        ("Urban ~ Sales", SEATS, {}, "glm"),
        ("cbind(mpg, hp) ~ wt", CARS, {}, "one response"),
        ("mpg ~ wt", CARS, {"weights": "-hp"}, "negative"),
        ("mpg ~ wt", CARS, {"weights": [1, 2]}, "2 values"),
        ("mpg ~ wt", CARS, {"weights": pd.Series(np.ones(32))}, "index"),
        ("mpg ~ wt", CARS, {"subset": "wt > 99"}, "no rows"),
        ("mpg ~ wt", CARS, {"subset": "am"}, "not a condition"),
        ("mpg ~ wt", CARS, {"subset": CARS.am}, "True and False"),
        ("mpg ~ wt", CARS, {"subset": [-1]}, "from 0 to 31"),
        ("mpg ~ wt", CARS, {"contrasts": {"wt": "sum"}}, "not a factor"),
        ("mpg ~ wt", CARS.assign(wt=CARS.wt * 1e200), {}, "too large"),
    ],
)
def test_bad_data_is_named(formula, data, options, message):
    with pytest.raises(DataError, match=message):
        lm(formula, data, **options)


@pytest.mark.parametrize(
    ("formula", "message", "column"),
    [
        ("mpg ~ s(wt)", r"gam\(\)", 6),
        ("mpg ~ wt +", "ends where", 10),
        ("mpg = wt", "written with ~", 4),
        ("mpg ~ 2 * wt", r"inside I\(\)", 6),
        ("mpg ~ wt^0.5", r"I\(wt\^0.5\)", 9),
        ("mpg ~ wt hp", "backticks", 9),
        ("mpg ~ CARS$wt", "column alone", 10),
        ("mpg ~ wt + (1 | cyl)", "random effect. Fit it with lmer", 11),
        ("mpg ~ ply(wt, 2)", "Did you mean 'poly'", 6),
        ("mpg ~ poly(wt, dgree = 2)", "Did you mean 'degree'", 6),
        ("mpg ~ eval('1')", "no function 'eval'", 6),
        ("mpg ~ __import__('os')", "no function", 6),
        ("~ wt", "needs a response", 0),
    ],
)
def test_bad_formulas_get_a_caret(formula, message, column):
    with pytest.raises(FormulaError, match=message) as raised:
        lm(formula, CARS)
    *_, shown, caret = str(raised.value).splitlines()
    assert (shown.strip(), caret.index("^") - 2) == (formula, column)


def test_names_that_python_reserves():
    data = CARS.rename(columns={"mpg": "yield", "wt": "class", "hp": "lambda", "am": "重量"})
    fit = lm("log(yield) ~ class + I(lambda^2) + 重量", data)
    assert_matches(coef(fit), coef(lm("log(mpg) ~ wt + I(hp^2) + am", CARS)))
