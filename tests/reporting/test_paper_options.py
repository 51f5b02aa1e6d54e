"""The rows that a table of models shows, and the comparisons in a first table."""

import math

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, coxph, glm, lm, modelsummary, multinom, table_one
from tests.reporting.test_modelsummary import row, rows
from tests.support import assert_matches, dataset, guide_data, r_results, weighted_nhefs

R = r_results("study_guides")


def by_variable(table, column):
    return (
        table.to_frame().dropna(subset="variable").groupby("variable", sort=False)[column].first()
    )


def words(table):
    return " ".join(str(table).split())


def labels_of(table):
    return [cells[0] for cells in rows(table)[2:] if cells[0]]


@pytest.fixture(scope="module")
def fits():
    small = lm("mpg ~ wt", dataset("mtcars"))
    return [small, small.update(". ~ factor(cyl) + wt * hp + I(wt^2) + poly(disp, 2)")]


def test_a_map_chooses_orders_and_labels_and_the_rest_are_named(fits):
    table = modelsummary(fits, coef_map={"wt": "Weight", "factor(cyl)8": "Eight"}, gof_omit="R2|IC")
    assert labels_of(table) == ["Weight", "cyl", "4", "Eight", "Observations"]
    assert row(table, "Weight") == row(modelsummary(fits), "wt")
    hidden = "the rest of cyl, hp, I(Weight^2), disp and Weight × hp."
    assert f"Also in (2), but not shown: {hidden}" in words(table)
    assert set(table.to_frame().term) == {"wt", "factor(cyl)8", "nobs"}


@pytest.mark.parametrize("name", ["cyl", "factor(cyl)"])
def test_a_term_stands_for_its_coefficients_even_if_a_model_lacks_it(fits, name):
    table = modelsummary(fits, coef_map=name)
    assert labels_of(table)[:5] == ["cyl", "4", "6", "8", "Observations"]
    assert row(table, "6") == row(modelsummary(fits), "6")


def test_omitting_the_intercept_drops_the_note_on_it():
    fit = glm("am ~ wt", dataset("mtcars"), "binomial")
    table = modelsummary(fit, exponentiate=True, coef_omit="Intercept", notes=["Mine."])
    assert labels_of(table)[0] == "wt"
    assert "intercept" not in words(table)
    assert "not shown" not in words(table)
    assert "Mine." in str(table).splitlines()


def test_each_class_keeps_its_column():
    fit = multinom("factor(gear) ~ mpg", dataset("mtcars"))
    whole = row(modelsummary(fit), "mpg")
    assert row(modelsummary(fit, coef_map="mpg"), "mpg") == whole
    assert row(modelsummary(fit, coef_omit="Int"), "mpg") == whole


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coef_map": "wtt"}, "'wtt', which is no coefficient"),
        ({"coef_map": [1]}, "takes names"),
        ({"coef_map": []}, "no coefficient to show"),
        ({"coef_omit": "."}, "no coefficient to show"),
        ({"coef_omit": "factor(cyl"}, "not a regular expression"),
        ({"gof_omit": ["AIC"]}, "one regular expression"),
    ],
)
def test_a_bad_choice_of_rows_is_refused(fits, options, message):
    with pytest.raises(DataError, match=message):
        modelsummary(fits, **options)


def test_a_cox_table_names_its_event_its_strata_and_its_kind_once():
    crude = coxph("Surv(time, status) ~ rx", guide_data("colon.csv"))
    models = [crude, crude.update(". ~ . + strata(differ)")]
    text = words(modelsummary(models, labels={"status = 1": "death", "differ": "grade"}))
    assert "Event: death" in text
    assert "regression. 23 incomplete rows left out in (2). Stratified by grade in (2)." in text


def test_a_poisson_model_of_a_yes_or_no_has_risk_ratios():
    cars = dataset("mtcars")
    assert "Risk ratio" in str(modelsummary(glm("am ~ wt", cars, "poisson"), exponentiate=True))
    assert "Rate ratio" in str(modelsummary(glm("carb ~ wt", cars, "poisson"), exponentiate=True))


def test_the_smd_is_rs():
    names = R["nhefs_smd"]["index"]
    table = table_one(guide_data("nhefs.dta"), "qsmk", variables=names, smd=True, test=True)
    assert_matches(by_variable(table, "smd"), R["nhefs_smd"])
    assert_matches(by_variable(table, "p.value")["sex"], R["two_by_two_p"])
    weighted = table_one(weighted_nhefs(), "qsmk", variables=names, smd=True, weights="w")
    assert_matches(by_variable(weighted, "smd"), R["weighted_smd"], rtol=1e-6)


def test_three_groups_are_compared_as_in_r_without_the_rows_of_no_group():
    colon = guide_data("colon.csv")
    data = pd.concat([colon, colon.head(40).assign(rx=None, age=99)], ignore_index=True)
    options = {"median": "nodes", "factors": "differ", "smd": True, "test": True}
    table = table_one(data, "rx", variables=["age", "nodes", "differ", "sex"], **options)
    assert_matches(by_variable(table, "smd"), R["colon_smd"])
    assert_matches(by_variable(table, "p.value"), R["colon_p"])
    assert row(table, "sex, n (%)")[-2:] == ["0.14", "0.028"]
    few = table_one(colon.tail(60), "rx", variables="differ", factors="differ", test=True)
    assert_matches(by_variable(few, "p.value"), [R["small_counts_p"]], rtol=1e-6)
    assert "Fisher's test" in words(few)


def test_groups_that_cannot_be_compared_or_share_nothing():
    data = {
        "g": [*"aaabbb"],
        "same": [2.0] * 6,
        "apart": [*"xxxyyy"],
        "gap": [1, 2, 3] + [None] * 3,
    }
    table = table_one(data, "g", smd=True, test=True)
    assert_matches(by_variable(table, "smd"), [0, math.inf, math.nan])
    assert_matches(by_variable(table, "p.value"), [math.nan, 0.1, math.nan])


def test_a_rare_level_among_very_many_rows_is_tested_by_simulation():
    levels = np.repeat([*"xyz"], [120_000, 80_001, 6])
    table = table_one({"g": np.resize([*"abc"], len(levels)), "f": levels}, "g", test=True)
    assert by_variable(table, "p.value")["f"] > 0.99  # The groups are exactly alike.
    assert "simulations" in words(table)


def test_whole_weights_count_cases():
    data = dataset("mtcars")[["am", "mpg", "vs", "carb"]].assign(carb=lambda d: d.carb - 1)
    repeated = data.loc[data.index.repeat(data.carb)].drop(columns="carb")
    assert rows(table_one(data, "am", weights="carb", smd=True)) == rows(
        table_one(repeated, "am", smd=True)
    )


def test_groups_from_an_expression():
    data = guide_data("colon.csv").assign(rx=lambda d: d.rx.where(d.id > 3))
    kept = data[["nodes", "rx"]].notna().all(axis=1)
    table = table_one(data, "complete.cases(nodes, rx)", variables="age").to_frame()
    assert_matches(table["mean"].dropna()[1:], data.groupby(kept).age.mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "cbind(x, w)"}, "several columns"),
        ({"smd": True}, "need by="),
        ({"by": "g", "weights": "w", "test": True}, "do not allow for weights"),
        ({"weights": "w", "median": "x"}, "no medians"),
        ({"weights": "x"}, "numbers of 0 or more"),
        ({"weights": "g"}, "numbers of 0 or more"),
        ({"weights": np.ones(4)}, "name of one column"),
    ],
)
def test_a_bad_comparison_is_refused(options, message):
    with pytest.raises(DataError, match=message):
        table_one({"g": [*"aabb"], "x": [-1, 2, 3, 5], "w": [0.5, 1, 2, 3]}, **options)
