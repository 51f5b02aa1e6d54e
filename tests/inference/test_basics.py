"""The basics of a first course, and many tests at once, against basics.R."""

import re

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, IslrWarning
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("basics")
AIR = dataset("airquality").iloc[:, :4]
NAMES = {
    **vars(islr),
    "TRUE": True,
    "FALSE": False,
    "NULL": None,
    "NA": None,
    "Inf": np.inf,
    "air": AIR,
    "ozone": AIR.Ozone,
    "wind": AIR.Wind,
    "tens": [*range(1, 10), 30],
    "c": lambda *values: list(values),
    "head": lambda frame: frame.head(6),
}


def run(call):
    """R's call, with its dots turned into underscores."""
    return eval(re.sub(r"(?<=[a-z])(?<!air)\.(?=[a-z])", "_", call), NAMES)


@pytest.mark.filterwarnings("ignore:x = 0.4 is not a whole number")
@pytest.mark.parametrize("topic", ["probabilities", "statistics"])
def test_values_are_rs(topic):
    for call, expected in R[topic].items():
        numbers = [float(text.replace("NA", "nan")) for text in expected]
        np.testing.assert_allclose(np.ravel(run(call)), numbers, 1e-8, 1e-300, err_msg=call)


@pytest.mark.parametrize("call", R["draws"])
def test_draws_are_rs_and_leave_the_stream_where_r_does(call):
    islr.set_seed(1)
    assert_matches([*run(call)[-4:], *islr.runif(1)], R["draws"][call])


@pytest.mark.parametrize("call", R["power"])
def test_power_prints_as_in_r(call):
    assert lines(run(call)) == lines(R["power"][call])


def test_a_power_report_rounds_the_size_up():
    result = islr.power_t_test(delta=1, power=0.9)
    assert "a study with 23 in each group" in " ".join(islr.report(result).html.split())
    assert list(islr.tidy(result)) == ["n", "delta", "sd", "sig.level", "power"]


def test_tables_of_more_ways_print_as_in_r():
    cars = dataset("mtcars")
    three = islr.table(cars.cyl, cars.am[::-1], cars.gear)
    two = islr.table(
        cars.loc[cars.gear == 4, "cyl"].astype(pd.CategoricalDtype([4, 6, 8])),
        cars.am[cars.gear == 4],
    )
    ours = {
        "three": three,
        "four": islr.table(cars[["am", "vs", "gear", "cyl"]]),
        "summary": islr.summary(three),
        "shares": islr.prop_table(three, [1, 3]),
        "rows": islr.prop_table(two, 1),
        "columns": islr.prop_table(three.xs(4, level="gear"), "am"),
        "one": islr.prop_table(islr.table(cars.cyl)),
    }
    for name, expected in R["tables"].items():
        assert lines(repr(ours[name])) == lines(expected), name


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize("saved", R["aov"], ids=lambda saved: saved["model"][0])
def test_aov_prints_as_in_r(saved):
    fit = islr.aov(saved["model"][0], dataset(saved["model"][1]))
    assert lines(fit) == lines(saved["fit"])
    assert lines(str(fit.summary()).partition("\n\nNote")[0]) == lines(saved["summary"])
    assert_matches(fit.tidy().iloc[:, 1:], saved["tidy"])


def test_aov_is_an_lm_to_the_rest():
    ours, plain = (f("breaks ~ wool + tension", dataset("warpbreaks")) for f in (islr.aov, islr.lm))
    for verb in (islr.tukey_hsd, islr.check, lambda fit: islr.emmeans(fit, "tension")):
        assert lines(verb(ours))[1:] == lines(verb(plain))[1:]
    assert lines(ours.summary_lm())[2:] == lines(plain.summary())[2:]
    assert lines(ours.summary(vcov="HC3")) != lines(ours.summary())


@pytest.mark.parametrize("call", R["plots"]["histograms"])
def test_histograms_have_rs_breaks_and_counts(call):
    bins = run(f"{call[:-1]}, plot=False)")
    for name, expected in R["plots"]["histograms"][call].items():
        assert_matches(getattr(bins, name), expected)


def test_boxes_and_normal_quantiles_are_rs():
    boxes = islr.boxplot("Ozone ~ I(Day > 15) + Month", dataset("airquality"), plot=False)
    assert list(boxes.stats) == R["plots"]["boxes"]["names"]
    for name in ("stats", "n", "out"):
        assert_matches(getattr(boxes, name), R["plots"]["boxes"][name])
    assert_matches(islr.qqnorm(AIR.Ozone[:12], plot_it=False).x, R["plots"]["qqnorm"])


def test_many_tests_are_rs_t_tests_and_permutations():
    columns, late, saved = AIR[:30], np.arange(30) >= 14, R["many"]
    welch = islr.multiple_t_tests(columns, late, B=200, seed=1).table
    pooled = islr.multiple_t_tests(columns, late, mu=2, alternative="less", var_equal=True).table
    assert_matches(welch[["statistic", "df", "p.value"]], saved["welch"])
    assert_matches(pooled[["statistic", "df", "p.value"]], saved["pooled"])
    assert_matches(welch["p.permutation"], saved["p"])
    size, at_own = welch["statistic"].abs().to_numpy(), np.array(saved["fdr"])
    assert_matches(welch["fdr.permutation"], [min(1, *at_own[size <= t]) for t in size])
    one = islr.multiple_t_tests(columns - [20, 170, 12, 66], alternative="greater", B=200, seed=1)
    assert_matches(one.table["p.permutation"], saved["flipped"])


def test_a_constant_column_is_not_one_of_the_tests():
    with pytest.warns(IslrWarning, match="not tested.*'flat'"):
        tests = islr.multiple_t_tests(AIR.assign(flat=0.1), mu=10, B=9)
    assert tests.m == 4
    assert tests.tidy().iloc[-1].isna().sum() == 9
    assert tests.table.loc["Ozone", "p.bonferroni"] == 4 * tests.p_value["Ozone"]


def test_labels_are_kept_and_matched():
    assert islr.pnorm(AIR.Wind[3:5]).index.tolist() == [3, 4]
    assert islr.cor(AIR.Wind, AIR.Temp[::-1]) == islr.cor(AIR.Wind, AIR.Temp)
    scaled = islr.scale(AIR)
    again = islr.scale(AIR.iloc[:3, ::-1], scaled.attrs["center"], scaled.attrs["scale"])
    assert_matches(again, scaled.iloc[:3, ::-1])


def test_a_star_import_leaves_df_dt_and_the_builtins_alone():
    assert not {"df", "dt", *dir(__import__("builtins"))} & set(islr.__all__)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("sd([1])", "needs 2 values"),
        ("mean([NA], na.rm=TRUE)", "needs 1 value"),
        ("var([1])", "2 complete rows"),
        ("cor([0.1, 0.1, 0.1], [1, 2, 4])", "deviation of 'x' is zero"),
        ("scale([0.1] * 3)[0]", "no spread"),
    ],
)
def test_too_few_or_constant_values_give_nan_and_say_why(call, message):
    with pytest.warns(IslrWarning, match=message):
        assert np.isnan(run(call))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("qnorm(95)", "from 0 to 1, not 95"),
        ("dbinom(1, 10, 1.5)", "prob= must be a probability"),
        ("rbinom(1, 2.5, 0.5)", "whole number"),
        ("pnorm(1, sd=-1)", "sd= must be"),
        ("pt([1, 2], [3, 4, 5])", "2 and 3 values"),
        ("punif(1, 2, 1)", "below max="),
        ("quantile(ozone)", "37 missing values"),
        ("mean(air)", "one column"),
        ("mean(['a'])", "must hold numbers"),
        ("cor(wind)", "two vectors"),
        ("cor(wind, [1, 2])", "153 values and y has 2"),
        ("prop_table([[1, 2], [3, 4]], 0)", "1 stands for the rows"),
        ("prop_table([1, -2])", "must hold counts"),
        ("hist(tens, [0, 10])", "leaves out 1 value"),
        ("hist(air)", "one column"),
        ("boxplot('Wind ~ 1', air)", "numbers and then groups"),
        ("multiple_t_tests(air, 'Temp')", "must have 2 groups"),
        ("multiple_t_tests(air.assign(g='a'))", "'g' of data must hold numbers"),
        ("multiple_t_tests(air[:1])", "No column can be tested"),
        ("multiple_t_tests(air).rejected('permutation')", "B=1000"),
        ("power_t_test(20, 1, power=0.8)", "Exactly one"),
        ("power_t_test(delta=0, power=0.8)", "at most 0.025"),
        ("power_t_test(delta=1, power=80)", "between 0 and 1"),
        ("power_prop_test(5, 0.9, power=0.9)", "No value of p2"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(DataError, match=message):
        run(call)


@pytest.mark.parametrize(
    ("draw", "parameters"),
    [
        (islr.rexp, [2]),
        (islr.rpois, [9.9]),
        (islr.rpois, [[0, 0.1, 7, 3]]),
        (islr.rbinom, [59, 0.5]),
        (islr.rbinom, [[0, 1, 12, 5000], [0.9, 0.004]]),
        (islr.rbinom, [1, [0, 0.3, 0.8, 1]]),
    ],
)
def test_many_draws_at_once_are_those_made_a_few_at_a_time(draw, parameters):
    def drawn(size):
        islr.set_seed(3)
        values = np.concatenate([draw(size, *parameters) for _ in range(9000 // size)])
        return [*values, *islr.rt(3, 4), *islr.sample(99, 40)]

    np.testing.assert_allclose([drawn(9000), drawn(100)], [drawn(20)] * 2, 1e-13)


def test_dates_and_durations_keep_their_kind():
    days = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-03", None, "2020-01-11"]))
    for times in (days, days.dt.tz_localize("Asia/Tokyo"), days - days[0]):
        assert islr.mean(times, na_rm=True) == times.mean()
        assert islr.median(times, na_rm=True) == times[1]
        assert islr.quantile(times, [0.25], na_rm=True).tolist() == [times.quantile(0.25)]
        assert islr.sd(times, na_rm=True) / pd.Timedelta(days=1) == pytest.approx(28**0.5)
        assert islr.mean(times) is pd.NaT


def test_anova_compares_an_aov_with_an_lm():
    def compared(first, second):
        return str(islr.anova(first("Wind ~ Temp", AIR), second("Wind ~ poly(Temp, 3)", AIR)))

    assert compared(islr.aov, islr.lm) == compared(islr.lm, islr.aov) == compared(islr.lm, islr.lm)


def test_keywords_name_a_table_s_variables():
    counts = islr.table(guess=[*"aab"], truth=[*"xyy"])
    assert counts.equals(islr.table([*"aab"], [*"xyy"]))
    assert (counts.index.name, counts.columns.name) == ("guess", "truth")
    with pytest.raises(TypeError, match="use_na"):
        islr.table([1], useNA="ifany")
    with pytest.raises(TypeError, match="freq=False"):
        islr.hist([1, 2], prob=True)
