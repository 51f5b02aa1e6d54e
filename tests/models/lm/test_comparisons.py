"""Comparing, changing and testing linear models, against tests/reference/lm.R."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, IslrWarning, lm
from islr_py.formula.parser import parse_formula
from islr_py.formula.terms import expand, updated_formula
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("lm_comparisons")
CARSEATS, CARS = dataset("Carseats"), dataset("mtcars")
BIG = lm("Sales ~ Price * ShelveLoc + Urban", CARSEATS)
SMALL = lm("Sales ~ Price + ShelveLoc", CARSEATS)
DEGREES = [lm(f"wage ~ poly(age, {degree})", dataset("Wage")) for degree in (1, 2, 3, 4)]

PRINTED = {
    "nested": lambda: islr.anova(SMALL, BIG),
    "reversed": lambda: islr.anova(BIG, SMALL),
    "chisq": lambda: islr.anova(SMALL, BIG, test="Chisq"),
    "degrees": lambda: islr.anova(*DEGREES),
    "add1": lambda: islr.add1(BIG, "~ . + Age + US + Urban:Price + Age:US", test="F"),
    "add1_plain": lambda: islr.add1(SMALL, "~ .^2 + Income"),
    "drop1_scope": lambda: islr.drop1(BIG, "~ Price + Urban"),
    "hypothesis": lambda: BIG.linear_hypothesis(["Price = 0", "ShelveLocGood = ShelveLocMedium"]),
    "hypothesis_numbers": lambda: BIG.linear_hypothesis(
        "2*Price - 0.5 UrbanYes + Price:ShelveLocGood = -1"
    ),
    "hypothesis_robust": lambda: BIG.linear_hypothesis("UrbanYes", vcov="HC3", test="Chisq"),
    "hypothesis_poly": lambda: DEGREES[2].linear_hypothesis("poly(age,3)3 = 100"),
    "bptest": lambda: str(islr.bptest(BIG)).replace("fit", "big"),
    "dwtest": lambda: str(islr.dwtest(BIG)).replace("fit", "big"),
    "outliers": lambda: islr.outlier_test(lm("Fertility ~ Education", dataset("swiss"))),
}


@pytest.mark.parametrize("name", PRINTED)
def test_prints_as_r(name):
    actual, expected = ([" ".join(x.split()) for x in lines(t)] for t in (PRINTED[name](), R[name]))
    # A hypothesis has its estimates under R's table.
    assert actual[: len(expected) if name.startswith("hypothesis") else None] == expected


def test_options_of_the_tests():
    for name, test in {
        "bptest_varformula": islr.bptest(BIG, "~ Age + I(Age^2)"),
        "dwtest_ordered": islr.dwtest(BIG, order_by="Population"),
    }.items():
        assert_matches([test.statistic, test.p_value], list(R[name].values()))
    assert_matches(islr.summary(SMALL, vcov="HC3").fstatistic.value, R["robust_f"])


def test_a_hypothesis_is_also_a_test():
    test = islr.linear_hypothesis(BIG, "UrbanYes = 0")
    _, _, t, p = islr.summary(BIG).coefficients.loc["UrbanYes"]
    assert (test.statistic, test.p_value) == pytest.approx((t**2, p))


def test_contrasts_argument():
    fit = lm("Sales ~ ShelveLoc", CARSEATS, contrasts={"ShelveLoc": "contr.helmert"})
    assert_matches(islr.coef(fit), R["helmert"])


def test_a_date_has_one_slope_per_day():
    air = dataset("airquality")
    dates = pd.to_datetime({"year": 1973, "month": air.Month, "day": air.Day})
    fit = lm("Temp ~ date", air.assign(date=dates))
    assert_matches(islr.coef(fit), R["dated"])
    assert islr.predict(fit, {"date": ["1973-05-01"]})[0] == pytest.approx(islr.fitted(fit)[0])
    assert lm("Temp ~ date", air.assign(date=dates), subset='date >= "1973-09-01"').nobs() == 30


@pytest.mark.parametrize(("change", "expected"), R["updates"])
def test_update_rewrites_formulas_as_r(change, expected):
    assert updated_formula(expand(parse_formula("y ~ a * b + offset(w)")), change) == expected


def test_offsets_as_an_argument_equal_offsets_in_the_formula():
    expected = islr.coef(lm("mpg ~ wt + offset(log(hp))", CARS))
    for offset in ("log(hp)", np.log(CARS.hp)[::-1]):
        assert_matches(islr.coef(lm("mpg ~ wt", CARS, offset=offset)), expected)
    with pytest.raises(DataError, match="offset was given as an array"):
        lm("mpg ~ wt", CARS, offset=np.log(CARS.hp)).predict(CARS)


def test_tidy_glance_and_augment_agree_with_the_summary():
    summary, table = islr.summary(BIG), islr.tidy(BIG, conf_int=True)
    assert_matches(table.std_error, summary.coefficients["Std. Error"])
    assert_matches(table[["conf.low", "conf.high"]], islr.confint(BIG))
    assert islr.glance(BIG).r_squared[0] == summary.r_squared
    augmented = islr.augment(BIG)
    assert_matches(augmented[".fitted"] + augmented[".resid"], CARSEATS.Sales, atol=1e-12)
    assert_matches(augmented[".cooksd"], summary.cooks_distance)


def test_deletion_diagnostics_equal_refitting():
    fit, without = (lm("mpg ~ wt + hp", d, weights="qsec") for d in (CARS, CARS.iloc[1:]))
    miss = (CARS.mpg - without.predict(CARS)).iloc[0]
    error = without.predict(CARS, se_fit=True).se_fit.iloc[0]
    expected = miss / np.sqrt(error**2 + without.sigma() ** 2 / CARS.qsec.iloc[0])
    assert islr.rstudent(fit).iloc[0] == pytest.approx(expected)


def test_add1_compares_on_the_same_rows():
    air = dataset("airquality")
    with pytest.warns(IslrWarning, match="146 of the fit's 153"):
        table = islr.add1(lm("Temp ~ Wind", air), "~ . + Solar.R")
    assert table.RSS["<none>"] == pytest.approx(
        lm("Temp ~ Wind", air.dropna(subset="Solar.R")).deviance()
    )


def test_a_row_with_leverage_one_spoils_only_its_own_results():
    fit = lm("mpg ~ wt + factor(carb)", CARS)
    alone = ["Ferrari Dino", "Maserati Bora"]
    assert (islr.hatvalues(fit)[alone] == 1).all()
    assert list(CARS.index[islr.rstudent(fit).isna()]) == alone
    with pytest.warns(IslrWarning, match="leverage 1"):
        errors = islr.summary(fit, vcov="HC3").coefficients["Std. Error"]
    assert list(errors.index[errors.isna()]) == ["factor(carb)6", "factor(carb)8"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: BIG.linear_hypothesis("Prise = 0"), "Did you mean 'Price'"),
        (lambda: BIG.linear_hypothesis("Price * UrbanYes = 0"), "linear"),
        (lambda: BIG.linear_hypothesis(["Price = 0", "2 Price = 0"]), "follows from"),
        (lambda: BIG.drop1("Age"), "not in the model"),
        (lambda: BIG.add1("~ ."), "no term to add"),
        (lambda: BIG.anova(type=4), "type="),
        (lambda: BIG.confint(level=95), "between 0 and 1"),
        (lambda: BIG.confint(0.9), "level=0.9"),
        (lambda: BIG.vcov("HC9"), "HC3"),
        (lambda: BIG.vcov("HC3", lag=2), "NW"),
        (lambda: BIG.summary(vcov=SMALL.vcov()), "a row and a column"),
        (lambda: BIG.predict(interval="confidance"), "confidence"),
        (lambda: islr.predict(BIG, se=True), "se_fit"),
        (lambda: islr.plot(BIG, which="qqq"), "Did you mean 'qq'"),
        (lambda: islr.coef(CARS), "fitted model"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(islr.IslrError, match=message):
        mistake()
