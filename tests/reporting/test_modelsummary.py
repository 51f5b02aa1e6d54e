import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, glm, lm, modelsummary
from islr_py.errors import quietly
from islr_py.interface import (
    Assumptions,
    Call,
    CoefficientModel,
    Estimates,
    Fit,
    Inputs,
    Training,
    declare,
    response_of,
    training_frame,
)
from tests.support import assert_matches, dataset, r_results

NUMBERS = ["estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"]


@pytest.fixture(autouse=True)
def _quiet():
    with quietly():
        yield


@pytest.fixture(scope="module")
def teeth():
    return lm("len ~ supp + factor(dose)", dataset("ToothGrowth"))


def rows(table):
    """Each row's label and cells."""
    lines = [line for line in table.to_markdown().splitlines() if line.startswith("|")]
    lines = [line.replace("&emsp;", "").replace("\\|", "/") for line in lines]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def row(table, label, below=0):
    found = rows(table)
    return found[[cells[0] for cells in found].index(label) + below][1:]


def prose(table):
    return " ".join(str(table).split())


@pytest.mark.parametrize("case", r_results("paper_tables")["models"], ids=lambda c: c["data"])
def test_the_numbers_are_rs(case):
    options = {"family": case["family"], "epsilon": 1e-12} if case["family"] else {}
    fit = getattr(islr, case["kind"])(case["formula"], dataset(case["data"]), **options)
    table = modelsummary(
        fit, vcov=case["vcov"], exponentiate=case["exponentiate"], statistic="conf.int"
    ).to_frame()
    ours, figures = table[table.part == "estimates"], table[table.part == "gof"]
    assert list(ours.term) == case["rows"]["term"]
    for name in NUMBERS:
        # R interpolates a profile, and its multinom and polr stop short of the maximum.
        is_exact = case["kind"] == "lm" or (case["kind"] == "glm" and "conf" not in name)
        rtol = 1e-6 if is_exact else 2e-3
        assert_matches(ours[name], case["rows"][name], rtol, 1e-7 * (name == "p.value"))
    expected = pytest.approx(case["figures"], rel=1e-6)
    assert dict(zip(figures.term, figures.estimate, strict=True)) == expected


def test_levels_references_and_labels(teeth):
    labels = {"len": "Length", "dose": "Dose", ("dose", 0.5): "Low", "suppVC": "Acid", "z": "Z"}
    assert rows(modelsummary(teeth, labels=labels, statistic=None))[2:10] == [
        ["Intercept", "12.455***"],
        ["supp", ""],
        ["OJ", "ref."],
        ["Acid", "−3.700***"],
        ["Dose", ""],
        ["Low", "ref."],
        ["1", "9.130***"],
        ["2", "15.495***"],
    ]
    logged = modelsummary(teeth.update("log(len) ~ log(dose)"), labels=labels)
    assert rows(logged)[0] == ["", "log(Length)"]
    assert row(logged, "log(Dose)")


def test_rows_line_up_across_codings_and_orders(teeth):
    other = teeth.update('len ~ relevel(supp, "VC") + C(factor(dose), contr.treatment(3))')
    table = modelsummary([teeth, other])
    assert (row(table, "OJ"), row(table, "VC")) == (["ref.", "3.700***"], ["−3.700***", "ref."])
    assert row(table, "2") == ["15.495***"] * 2
    table = modelsummary([teeth.update("len ~ dose * supp"), teeth.update("len ~ supp * dose")])
    assert row(table, "dose × VC") == ["3.904*"] * 2


def test_contrasts_are_not_shown_as_levels(teeth):
    table = modelsummary([teeth, teeth.update("len ~ C(factor(dose), sum)")])
    assert row(table, "1") == ["9.130***", ""]
    assert row(table, "sum contrast 1") == ["", "−8.208***"]
    assert "compare with supp = OJ" in prose(modelsummary(teeth.update("len ~ dose + dose:supp")))


def test_a_repeated_column_does_not_hide_the_first(teeth):
    table = modelsummary(teeth.update("len ~ supp + factor(supp)"))
    assert [cells[1] for cells in rows(table) if cells[0] == "VC"] == ["−3.700", "aliased"]


def test_statistics_stars_and_level(teeth):
    statistics = ["std.error", "conf.int", "statistic", "p.value"]
    table = modelsummary(teeth, statistic=statistics, level=0.9, stars={"++": 1e-4, "+": 0.1})
    under = [row(table, "VC", k)[0] for k in range(5)]
    assert under == ["−3.700+", "(0.988)", "[−5.353, −2.047]", "(−3.74)", "(< 0.001)"]
    assert "90% confidence" in prose(table)
    assert prose(table).endswith("+ p < 0.1, ++ p < 0.0001")
    assert "*" not in str(modelsummary(teeth, stars=False))


def test_each_covariance_is_named(teeth):
    table = modelsummary(teeth, vcov=[None, "HC3", teeth.vcov() * 4])
    assert row(table, "VC", 1) == ["(0.988)", "(1.023)", "(1.977)"]
    assert "model-based in (1); robust (HC3) in (2); from the covariance matrix" in prose(table)


def test_small_and_large_numbers_keep_their_digits_and_align():
    x = np.tile([-1e6, 1e6], 8)
    data = {"x": x, "y": 45_000 + 3.1e-6 * x + np.repeat([-1.0, 1], 8)}
    table = modelsummary(lm("y ~ x", data), stars=False)
    assert [cells[1] for cells in rows(table)[2:6]] == [
        *["45,000.00", "(0.27)"],
        *["0.00000310", "(0.00000027)"],
    ]
    assert len({line.index(".") for line in str(table).splitlines()[3:7]}) == 1


def test_only_ratios_are_exponentiated():
    data = dataset("Default")
    fits = [glm("default ~ balance", data, family="binomial"), lm("income ~ balance", data)]
    table = modelsummary(fits, exponentiate=True, stars=False)
    assert rows(table)[0][1:] == ["default = Yes: (1): Odds ratio", "income: (2): Estimate"]
    assert row(table, "balance") == ["1.00551", "−4.198"]
    assert row(table, "Intercept")[0] == "0.0000237"
    with pytest.raises(DataError, match="ratio"):
        modelsummary(fits[1], exponentiate=True)


@pytest.mark.parametrize(
    ("model", "response"), [("glm", "I(y == 'c')"), ("multinom", "y"), ("polr", "ordered(y)")]
)
def test_separated_coefficients_have_no_numbers(model, response):
    formula = f"{response} ~ x + g"
    data = {"y": list("abc" * 8 + "aaa"), "g": list("uv" * 12 + "www"), "x": np.sin(np.arange(27))}
    fit = getattr(islr, model)(formula, data, **{"family": "binomial"} if model == "glm" else {})
    table = modelsummary(fit, exponentiate=True, statistic="conf.int")
    numbers = table.to_frame().query("part == 'estimates'")
    assert set(row(table, "w")) == {"separated"}
    assert set(numbers.term[numbers.estimate.isna()]) == {"gw"}
    assert "converge" not in prose(table)


def test_a_fit_that_did_not_converge_says_so():
    fit = glm("low ~ lwt", dataset("birthwt"), family="binomial", maxit=1)
    assert "did not converge" in prose(modelsummary(fit))


def test_a_smooth_has_no_coefficient():
    table = modelsummary(islr.gam("mpg ~ s(hp, 3) + wt", dataset("mtcars")))
    assert row(table, "s(hp, 3)") == ["smooth"]
    assert table.to_frame().set_index("term").loc["s(hp, 3)", NUMBERS[:4]].isna().all()


def test_classes_get_columns_and_thresholds_get_no_stars():
    fits = [f("Sat ~ Infl", dataset("housing"), weights="Freq") for f in (islr.multinom, islr.polr)]
    table = modelsummary(fits)
    assert rows(table)[0][1:] == ["Sat: (1): Medium vs Low", "Sat: (1): High vs Low", "Sat: (2)"]
    assert row(table, "Medium / High") == ["", "", f"{fits[1].zeta.iloc[1]:.3f}"]
    assert "1,681 cases in 72 rows" in prose(table)


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"formula": ". ~ supp"}, None),
        ({"data": dataset("ToothGrowth").iloc[::-1]}, None),
        ({"subset": "len > 6"}, "differ in their rows, so AIC and R² cannot be compared"),
        ({"formula": "log(len) ~ ."}, "differ in their response, so"),
        ({"weights": "dose"}, "differ in their weights, so"),
    ],
)
def test_aic_has_a_note_where_it_cannot_be_compared(teeth, changes, note):
    text = prose(modelsummary([teeth, teeth.update(**changes)]))
    assert note in text if note else "differ" not in text


def test_aic_of_a_density_and_of_counts():
    data = dataset("warpbreaks")
    counts = glm("breaks ~ wool", data, family="poisson")
    table = modelsummary([lm("breaks ~ wool", data), counts, islr.glm_nb("breaks ~ wool", data)])
    assert "kind of likelihood, so compare AIC only between (2) and (3)." in prose(table)


def test_a_search_is_declared():
    assert "search" in prose(modelsummary(islr.step(lm("mpg ~ wt + drat", dataset("mtcars")))))


class MeanFit(CoefficientModel):
    @property
    def estimates(self):
        return Estimates(["(Intercept)", "spread"], np.array([2.0, 5.0]), np.diag([0.25, 4.0]))


class BareFit(Fit):
    def tidy(self):
        return pd.DataFrame({"term": ["(Intercept)"], "estimate": [7.0]})


def test_models_of_a_users_own():
    def made(kind, **declared):
        declare(
            kind, {}, responses=["numeric"], assumptions=Assumptions(["overfitting"]), **declared
        )
        inputs = Inputs.of("y ~ 1", {"y": [1.0, 2, 4]}, None, None, None)
        frame = training_frame(inputs)
        training = Training(inputs, frame)
        return kind(call=Call.of(made, inputs), training=training, response=response_of(frame))

    fits = [made(MeanFit, capabilities=["coefficients"]), made(BareFit)]
    assert rows(modelsummary(fits, statistic="conf.int"))[2:] == [
        ["Intercept", "2.000***", "7.000"],
        ["", "[1.020, 2.980]", ""],
        ["spread", "5.000*", ""],
        ["", "[1.080, 8.920]", ""],
        ["Observations", "3", "3"],
    ]


def test_a_model_without_errors_shows_its_coefficients_alone():
    fit = islr.lasso("mpg ~ wt + drat", dataset("mtcars"), lambda_=2)
    table = modelsummary(fit)
    assert rows(table)[3:5] == [["wt", f"{fit.coef()['wt']:.3f}".replace("-", "−")], ["drat", "0"]]
    assert "Standard errors are not available." in prose(table)
    with pytest.raises(DataError, match="no standard errors"):
        modelsummary(fit, vcov="HC3")


@pytest.mark.parametrize("model", [islr.tree, islr.lda, islr.knn])
def test_a_model_without_coefficients_is_refused(model):
    with pytest.raises(DataError, match="no single set of coefficients"):
        modelsummary(model("Species ~ Sepal.Width + Sepal.Length", dataset("iris")))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fits": []}, "an empty one"),
        ({"fits": pd.DataFrame()}, "table_one"),
        ({"vcov": ["HC3"] * 3}, "3 values for 2 models"),
        ({"vcov": {"a": "HC3"}}, "models' names"),
        ({"statistic": "std_error"}, "Did you mean 'std.error'"),
        ({"stars": {"<b>": 0.05}}, "keys of stars="),
        ({"labels": {"supp": {"OJ": "Juice"}}}, "a variable and a level"),
        ({"level": 95}, "between 0 and 1"),
        ({"exponentiate": "FALSE"}, "True or False"),
        ({"output": "latex"}, r"must end in \.html, \.tex, \.md or \.docx"),
    ],
)
def test_bad_arguments(teeth, options, message):
    with pytest.raises(DataError, match=message):
        modelsummary(**{"fits": [teeth, teeth], **options})
