"""Fits whose faults the textbooks describe get the textbook's verdict, figures and advice."""

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, boxcox, check, glm, lm, load_data
from islr_py.results.readable import readable
from tests.assess.checks.helpers import sound_table, with_verdict
from tests.benchmarks.check_rates import run_remedy
from tests.support import dataset, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

R = r_results("checks")
RLM = 'rlm(fit.formula, data, method="MM")'


def table_of(name):
    if name not in R["tables"]:
        return dataset(name)
    return pd.DataFrame(R["tables"][name]["columns"], R["tables"][name]["index"])


def checked(name, formula):
    data = table_of(name)
    return sound_table(lm(formula, data), data)


def followed(name, formula):
    """The model at which the advice ends, and the last advice."""
    data = table_of(name)
    result = lm(formula, data)
    for _ in range(3):
        fit, advice = result, check(result).advice
        if advice is None or not hasattr(result := run_remedy(advice, fit, data), "predict"):
            return fit, advice
    return result, advice


@pytest.mark.parametrize(
    ("name", "formula", "advice"),
    [
        ("Animals", "brain ~ body", 'update(fit, "log(brain) ~ log(body)")'),
        ("Animals", "log(brain) ~ log(body)", RLM),
        ("Auto", "mpg ~ poly(horsepower, 2)", 'update(fit, "log(mpg) ~ .")'),
        ("AirPassengers", "count ~ year + month", 'update(fit, "log(count) ~ .")'),
        ("Wage", "wage ~ ns(age, 5) + education", 'update(fit, "log(wage) ~ .")'),
        ("Default", 'I(default == "Yes") ~ balance', 'glm(fit.formula, data, family="binomial")'),
        ("quine", "Days ~ Eth + Sex + Age + Lrn", "glm_nb(fit.formula, data)"),
        ("Davis", "weight ~ height", RLM),
        ("Duncan", "prestige ~ income + education", RLM),
        ("phones", "calls ~ year", RLM),
        ("stackloss", "stack.loss ~ .", RLM),
        ("Orthodont", "distance ~ age + Sex", 'lmer("distance ~ age + Sex + (1 | Subject)", data)'),
        ("LakeHuron", "level ~ year", 'summary(fit, vcov="NW")'),
        ("iris", "Sepal.Length ~ Petal.Length + Species", None),
        ("Carseats", "Sales ~ Price * US", None),
        ("npk", "yield ~ block + N * P * K", None),
    ],
)
def test_first_advice(name, formula, advice):
    assert check(lm(formula, table_of(name))).advice == advice


def test_following_the_advice_ends_at_the_textbooks_model():
    fit, advice = followed("trees", "Volume ~ Girth + Height")
    assert (fit.formula, advice) == ("log(Volume) ~ log(Girth) + log(Height)", None)
    fit, advice = followed("AirPassengers", "count ~ year + month")
    assert (fit.formula, advice) == (
        "log(count) ~ month + poly(year, 2)",
        'summary(fit, vcov="NW")',
    )
    fit, advice = followed("Animals", "brain ~ body")
    assert (fit.call.function.__name__, advice) == ("rlm", None)
    assert fit.coef()["log(body)"] == pytest.approx(R["animals_slopes"][1], abs=0.01)


@pytest.mark.parametrize(
    ("name", "formula", "rows", "slopes"),
    [
        ("Duncan", "prestige ~ income + education", "minister and conductor", "duncan_slopes"),
        (
            "Animals",
            "log(brain) ~ log(body)",
            "Dipliodocus, Triceratops and Brachiosaurus",
            "animals_slopes",
        ),
    ],
)
def test_rows_that_hide_each_other_are_named_with_their_effect(name, formula, rows, slopes):
    table = checked(name, formula)
    (finding,) = table.finding[table.remedy == RLM]
    assert f"rows {rows}" in finding
    assert "from {} to {}".format(*map(readable, R[slopes])) in finding
    assert table.verdict["nonlinearity"] == "ok"


def test_one_row_that_is_the_fit():
    davis = checked("Davis", "weight ~ height")
    assert f"Cook's distance is {readable(R['davis_distance'])}." in davis.finding["influence"]
    assert "by 10 standard errors" in davis.finding["influence"]
    assert with_verdict(checked("anscombe", "y4 ~ x4")) == ["influence"]
    assert with_verdict(checked("phones", "calls ~ year")) == ["outliers"]


def test_groups_are_found_in_any_row_order():
    table = checked("Orthodont", "distance ~ age + Sex")
    assert with_verdict(table) == ["grouped_rows"]
    assert "from {:.2f} to {:.2f}.".format(*R["children_errors"]) in table.finding["grouped_rows"]


def test_a_group_that_is_missing_in_a_row_is_still_found():
    data = table_of("Orthodont")
    data.loc[data.index[5], "Subject"] = None
    checks = check(lm("distance ~ age + Sex", data))
    assert checks.table.finding["grouped_rows"].endswith("where it is missing, in 1 row.")
    assert checks.corrected_errors.vcov is None


def test_a_predictor_that_was_left_out_is_no_grouping():
    for name, formula in [("Auto", "log(mpg) ~ weight"), ("Wage", "logwage ~ jobclass")]:
        assert check(lm(formula, load_data(name))).table.verdict["grouped_rows"] == "ok"


@pytest.mark.parametrize(
    ("name", "formula", "figure"),
    [
        ("LakeHuron", "level ~ year", "lake_correlation"),
        ("AirPassengers", "count ~ year + month", "passengers_correlation"),
    ],
)
def test_a_series_is_taken_in_order_of_its_years(name, formula, figure):
    checks = check(lm(formula, table_of(name)))
    assert f"correlation of {R[figure]:.2f}" in checks.table.finding["correlated_errors"]
    assert checks.corrected_errors.vcov == "NW"


def test_a_limit_is_named_and_its_rows_are_not_blamed():
    table = checked("Boston", "medv ~ .")
    assert table.finding["response"].startswith("16 of the 506 rows stop at 50")
    assert table.finding["outliers"].endswith("check again after fixing that.")
    assert not table.remedy.str.contains("without_rows|rlm").any()


def test_lost_rows_are_traced_to_their_variable():
    data = table_of("Pima.tr2")
    checks = check(glm("type ~ .", data, "binomial"))
    finding = checks.table.finding["missing_data"]
    assert f"100 of the 300 rows (33.3%). skin is missing in {data.skin.isna().sum()}" in finding
    assert checks.advice == 'update(fit, ". ~ . - skin")'


def test_a_table_of_counts_is_checked_as_its_cases_are():
    counts, formula = table_of("Titanic"), "Survived ~ Class + Sex + Age"
    cases = counts.loc[counts.index.repeat(counts.Freq)].sample(frac=1, random_state=1)
    weighted = check(glm(formula, counts, "binomial", weights="Freq"))
    expanded = check(glm(formula, cases.drop(columns="Freq"), "binomial"))
    assert weighted.advice == expanded.advice == 'update(fit, ". ~ . + Class:Sex")'
    assert weighted.table.finding["nonlinearity"] == expanded.table.finding["nonlinearity"]
    shared = weighted.table.index.drop(["correlated_errors", "grouped_rows"])
    assert weighted.table.verdict[shared].equals(expanded.table.verdict[shared])


def test_box_cox_is_that_of_mass():
    fits = {
        "trees": lm("Volume ~ log(Height) + log(Girth)", dataset("trees")),
        "weighted": lm("dist ~ speed", dataset("cars"), weights="1 / speed"),
    }
    for name, fit in fits.items():
        expected = R["boxcox"][name]
        np.testing.assert_allclose(boxcox(fit, expected["x"]).y, expected["y"], rtol=1e-8)
    low, high = boxcox(fits["trees"]).conf_int
    assert low < 0 < high < 1 / 3
    with pytest.raises(DataError, match="positive response, but Days is as low as 0"):
        boxcox(lm("Days ~ Eth", dataset("quine")))
    with pytest.raises(DataError, match="powers to try"):
        boxcox(fits["trees"], "log")
