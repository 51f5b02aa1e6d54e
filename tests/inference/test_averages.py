"""Average predictions, comparisons and slopes, against marginaleffects and against algebra."""

import json
import pickle
import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special

import islr_py as islr
from islr_py import DataError, IslrWarning, avg_comparisons, avg_predictions, avg_slopes, glm, lm
from islr_py.errors import quietly
from islr_py.results.printing import label_text
from tests.contract.cases import CASES, carseats
from tests.support import dataset, r_results

R = r_results("averages")
CARS = dataset("mtcars").assign(
    straight=lambda d: d.vs == 1, Box=lambda d: d.gear.map({3: "b", 4: "a", 5: "C"})
)
TEETH = dataset("ToothGrowth")


@cache
def fitted(described):
    model = json.loads(described)
    data = CARS if model["data"] == "mtcars" else dataset(model["data"])
    fitter = getattr(islr, model["fitter"].replace(".", "_"))
    return fitter(model["formula"], data, **dict(model["options"])), data


@pytest.mark.parametrize("name", R)
def test_labels_order_and_numbers_are_those_of_r(name):
    case = R[name]
    with quietly():
        fit, data = fitted(json.dumps(case["model"]))
        rows = {"newdata": data.iloc[case["rows"]]} if case["rows"] else {}
        table = getattr(fit, case["verb"])(**dict(case["arguments"]), **rows).tidy()
    labels = table.iloc[:, : list(table).index("estimate")]
    ours = [(column, [label_text(v) for v in labels[column]]) for column in labels]
    assert ours == list(dict(case["labels"]).items())
    theirs = pd.DataFrame(case["numbers"], dtype=float)
    # R differentiates numerically, and these two fits stop at other distances from the optimum.
    rtol = 1e-4 if case["model"]["fitter"] in ("polr", "multinom") else 1e-5
    np.testing.assert_allclose(table["estimate"], theirs["estimate"], rtol=rtol / 10)
    for column in ("std.error", "statistic"):
        np.testing.assert_allclose(table[column], theirs[column], rtol=rtol)
    np.testing.assert_allclose(table["p.value"], theirs["p.value"], atol=rtol)
    for column in ("conf.low", "conf.high"):
        assert (abs(table[column] - theirs[column]) < 10 * rtol * theirs["std.error"]).all()


def test_the_known_risk_difference():
    fit = glm("default ~ balance + student", dataset("Default"), "binomial")
    row = avg_comparisons(fit, "student").tidy().iloc[0]
    assert (round(row["estimate"], 5), round(row["std.error"], 5)) == (-0.01462, 0.00286)


def test_a_straight_line_gives_the_summary_s_test_and_interval():
    fit = lm("mpg ~ hp + wt", CARS)
    columns = ["estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"]
    expected = fit.tidy(conf_int=True, conf_level=0.9, vcov="HC3")[columns][1:]
    for verb in (avg_slopes, avg_comparisons):
        found = verb(fit, vcov="HC3", level=0.9).tidy()[columns]
        np.testing.assert_allclose(found, expected, rtol=1e-7)


def test_grouped_rows_give_the_answer_of_the_cases_behind_them():
    grouped = dataset("esoph").assign(n=lambda d: d.ncases + d.ncontrols)
    long = pd.concat(
        [grouped.assign(y=1, k=grouped.ncases), grouped.assign(y=0, k=grouped.ncontrols)]
    )
    cases = long.iloc[np.repeat(np.arange(len(long)), long.k)]
    expected = avg_comparisons(glm("y ~ agegp + tobgp", cases, "binomial"), "tobgp").coef()
    for response, data, weights in (
        ("cbind(ncases, ncontrols)", grouped, None),
        ("I(ncases / n)", grouped, "n"),
        ("y", long, "k"),
    ):
        fit = glm(f"{response} ~ agegp + tobgp", data, "quasibinomial", weights=weights)
        for newdata in (None, data):
            result = avg_comparisons(fit, "tobgp", newdata=newdata, weights=True)
            np.testing.assert_allclose(result.coef(), expected, rtol=1e-6)
            assert "weighted by" in str(result)
        text = str(avg_comparisons(fit, "tobgp"))
        assert ("each counted once" in text) == ("weights=True" in text) == (weights != "k")
        assert ("weighted by k" in text) == (weights == "k")


def test_a_ratio_in_a_log_linear_model_is_the_exponentiated_coefficient():
    counts = glm("breaks ~ wool + tension", dataset("warpbreaks"), "quasipoisson")
    logged = lm("log10(breaks) ~ wool + tension", dataset("warpbreaks"))
    for fit, base, label in ((counts, np.e, "mean"), (logged, 10, "geomean")):
        result, own = avg_comparisons(fit, "wool", comparison="lnratio"), fit.tidy().iloc[1]
        row = islr.tidy(result, exponentiate=True).iloc[0]
        assert row["contrast"] == f"ln({label}(B) / {label}(A))"
        mean = "average predicted" if fit is counts else "predicted geometric mean of"
        sentence = f"The {mean} breaks is multiplied by {base ** own['estimate']:.4f} when"
        assert str(result.describe().findings[0]).startswith(sentence)
        assert row["estimate"] == pytest.approx(base ** own["estimate"])
        assert row["p.value"] == pytest.approx(own["p.value"])
    assert [row["conf.low"], row["conf.high"]] == pytest.approx(
        list(10 ** logged.confint().iloc[1])
    )
    assert "log10(breaks), not breaks itself" in str(avg_predictions(logged))


def test_a_doubtful_ratio_has_a_note():
    signed = lm("I(mpg - 20) ~ am", CARS)
    with pytest.warns(IslrWarning, match="not of the same sign"):
        avg_comparisons(signed, comparison="ratio")
    with pytest.warns(IslrWarning, match="differ in sign"):
        assert avg_comparisons(signed, comparison="lnratio").coef().isna().all()
    with pytest.warns(IslrWarning, match='reaches 0.*comparison="lnratio"'):
        result = avg_comparisons(glm("vs ~ am", CARS, "binomial"), comparison="ratio", level=0.999)
    assert result.confint().iloc[0, 0] < 0
    assert not result.charts()[0].x.log


@pytest.mark.parametrize("name", ["group", "term", "df", "estimate"])
def test_a_column_may_share_a_name_with_the_result_s(name):
    plain = lm("mpg ~ wt * am", CARS)
    fit = lm(f"mpg ~ wt * {name}", CARS.rename(columns={"am": name}))
    for ask in (lambda f, x: avg_slopes(f, "wt", by=x), avg_predictions):
        result = ask(fit, name)
        np.testing.assert_array_equal(result.tidy(), ask(plain, "am").tidy())
        assert (shown := name if name == "group" else f"{name}.1") in result.tidy()
        assert f"{shown} = 0" in str(result.describe().findings[0])


@pytest.mark.parametrize(
    ("term", "derivative"),
    [
        ("log(x)", lambda x: 1 / x),
        ("sqrt(x)", lambda x: 0.5 / np.sqrt(x)),
        ("I(1 / x)", lambda x: -1 / x**2),
        ("log(1000.001 - x)", lambda x: -1 / (1000.001 - x)),
        ("pmax(x - 5, 0)", lambda x: x > 5),
    ],
)
def test_slopes_are_right_at_the_edge_of_a_function(term, derivative):
    x = np.geomspace(1e-6, 1000, 40)
    fit = lm(f"y ~ {term}", {"x": x, "y": np.log(x) + np.cos(np.arange(40))})
    expected = fit.coef().iloc[1] * np.mean(derivative(x))
    assert avg_slopes(fit).coef().iloc[0] == pytest.approx(expected, rel=2e-5)


@pytest.mark.parametrize(
    ("term", "reason"),
    [
        ("sqrt(hp - 52)", "infinitely steep in 1 row"),
        ("hp + ifelse(hp > 110, 1, 0)", "jumps .* 3 rows, such as where hp is 110"),
        ("cut(hp, 3)", "flat between jumps"),
        ("floor(hp / 77.7)", "flat between jumps"),
    ],
)
def test_a_term_without_a_slope_is_refused(term, reason):
    with pytest.raises(DataError, match=f"{reason}.*avg_comparisons"):
        avg_slopes(lm(f"mpg ~ {term}", CARS))


@pytest.mark.parametrize("model", [islr.tree, islr.knn, islr.random_forest])
def test_a_step_function_has_comparisons_but_no_slope(model):
    fit = model("mpg ~ wt + am", CARS)
    with pytest.raises(DataError, match=r"flat between jumps.*avg_comparisons"):
        avg_slopes(fit)
    result = avg_comparisons(fit, "wt")
    expected = (fit.predict(CARS.assign(wt=CARS.wt + 1)) - fit.predict(CARS)).mean()
    assert result.tidy().to_dict("list") == {
        "term": ["wt"], "contrast": ["+1"], "estimate": [pytest.approx(expected)]
    }  # fmt: skip
    assert 'boot(fit, lambda f: avg_comparisons(f, variables="wt"))' in result.notes[0]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_model_averages_its_own_predictions(case):
    fit = case.fit(data := carseats())
    if case.model is islr.coxph or "Error(" in case.formula:
        with pytest.raises(islr.IslrError, match=r"does not suit a Cox model|is unbalanced"):
            avg_predictions(fit)
        return
    expected = fit.response.expected(fit, fit.frame_for(data.assign(Price=100))).mean(axis=0)
    with quietly():
        np.testing.assert_allclose(
            avg_predictions(fit, {"Price": 100}, weights=False).coef(), expected
        )
        assert fit.is_step_function or avg_slopes(fit).coef().notna().all()


def test_the_bootstrap_names_the_estimates():
    fit = islr.knn("len ~ supp + dose", TEETH, k=5)
    result = islr.boot(fit, lambda f: avg_comparisons(f, "supp", by="dose"), R=5, seed=1)
    assert list(result.t0.index) == [f"supp, VC - OJ, dose = {d}" for d in (0.5, 1, 2)]
    assert result.n_failed == 0
    assert (result.se > 0).all()


def test_a_gam_s_average_has_the_error_of_its_prediction():
    fit = islr.gam("mpg ~ s(hp, 3) + lo(wt)", CARS)
    expected = fit.predict(CARS[:1], se_fit=True).iloc[0, :2]
    found = avg_predictions(fit, newdata=CARS[:1]).tidy().iloc[0, :2]
    np.testing.assert_allclose(found, expected)
    inside = CARS[(CARS.hp > 52) & (CARS.hp < 335)]
    up, down = (fit.predict(inside.assign(hp=inside.hp + h)) for h in (1e-3, -1e-3))
    slope = avg_slopes(fit, "hp", newdata=inside).coef().iloc[0]
    assert slope == pytest.approx((up - down).mean() / 2e-3, rel=1e-6)
    assert avg_slopes(fit).tidy()["std.error"].gt(0).all()


@pytest.mark.parametrize("terms", ["supp * factor(dose)", "interaction(supp, dose)"])
def test_an_empty_cell_spoils_only_the_averages_that_need_it(terms):
    data = TEETH[(TEETH.supp == "OJ") | (TEETH.dose < 2)]
    with quietly():
        fit = lm(f"len ~ {terms}", data)
    with pytest.warns(IslrWarning, match="no estimate for 'supp, VC - OJ, dose = 2'"):
        found = avg_comparisons(fit, "supp", by="dose").coef()
    np.testing.assert_allclose(found, [-5.25, -5.93, np.nan])


def test_an_aliased_column_has_no_slope_however_small_its_part():
    with quietly():
        fit = lm("mpg ~ disp + wt + total + hp", CARS.assign(total=CARS.disp + CARS.wt / 100))
        found = avg_slopes(fit).tidy().set_index("term")["estimate"]
    assert found.dropna().to_dict() == {"hp": pytest.approx(fit.coef()["hp"])}


def test_a_step_out_of_range_leaves_no_estimate():
    with pytest.warns(IslrWarning, match="out of range"):
        assert avg_comparisons(lm("mpg ~ log(wt)", CARS), {"wt": -2}).coef().isna().all()


def test_an_offset_moves_with_its_variable_and_says_so():
    fit = glm("Claims ~ Age + offset(log(Holders))", data := dataset("Insurance"), "quasipoisson")
    with pytest.warns(IslrWarning, match="offset changes with 'Holders'"):
        slope = avg_slopes(fit, "Holders").coef().iloc[0]
    assert slope == pytest.approx((fit.fitted() / data.Holders).mean())


def test_dates_odd_names_and_missing_groups():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(CARS.hp, "D")
    data = CARS.assign(**{"the day": days, "group": CARS.Box.where(CARS.carb < 6)})
    fit, slope = lm("mpg ~ `the day`", data), lm("mpg ~ hp", CARS).coef()["hp"]
    assert avg_slopes(fit).coef().iloc[0] == pytest.approx(slope)
    between = avg_comparisons(fit, {"the day": ["2020-03-01", "2020-03-11"]}).coef()
    assert between.to_dict() == {"the day, 2020-03-11 - 2020-03-01": pytest.approx(10 * slope)}
    table = avg_predictions(fit, by="group").tidy()
    assert len(table) == 4
    assert table["estimate"].iloc[-1] == pytest.approx(fit.fitted()[CARS.carb >= 6].mean())


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda f: avg_slopes(f, "wtt"), "Did you mean 'wt'"),
        (lambda f: avg_slopes(f, by="geer"), "Did you mean 'gear'"),
        (lambda f: avg_slopes(f, {"wt": 2}), "use avg_comparisons"),
        (lambda f: avg_comparisons(f, {"Box": ["a", "z"]}), "Box has no level 'z'"),
        (lambda f: avg_predictions(f, {"cyl": 5}), "cyl has no level '5'"),
        (lambda f: avg_comparisons(f, {"cyl": 2}), "'pairwise'"),
        (lambda f: avg_comparisons(f, {"wt": [1, 2, 3]}), "two different values"),
        (lambda f: avg_comparisons(f, comparison="odds"), "'ratio' and 'lnratio'"),
        (lambda f: avg_predictions(f, weights=-CARS.wt), "0 or more"),
        (lambda f: avg_predictions(f, weights=True), "have none"),
        (lambda f: avg_predictions(f, {"wt": range(10**12)}), "wt is too large"),
        (lambda f: avg_predictions(f, level=95), "between 0 and 1"),
        (lambda f: avg_predictions(f, newdata=CARS[:0]), "no row"),
        (lambda f: avg_predictions(f, {"wt": range(9999), "hp": range(9999)}), "'hp' is too large"),
    ],
)
def test_bad_input_is_named(ask, message):
    with pytest.raises(DataError, match=message):
        ask(lm("mpg ~ wt + hp + Box + factor(cyl)", CARS))


def test_memory_does_not_grow_with_the_grid():
    random = np.random.default_rng(1)
    x, z = random.normal(size=(2, 20_000))
    fit = glm(
        "y ~ x * z", {"x": x, "z": z, "y": random.random(len(x)) < special.expit(x)}, "binomial"
    )

    def peak(points):
        tracemalloc.start()
        try:
            avg_predictions(fit, {"x": np.linspace(-1, 1, points)})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    # One number for each row and point would be 8 MB.
    assert peak(50) - peak(2) < 1e6


def test_the_result_prints_plots_reports_and_is_saved():
    fit = lm("len ~ supp * factor(dose)", TEETH)
    result = avg_comparisons(fit, "supp", by="dose")
    assert "Term: supp\nComparison: VC - OJ\nResponse: len\nAveraged over: 60 rows" in str(result)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    assert str(result.describe().findings[0]) == (
        "Among rows with dose = 0.5, predicted len changes on average by −5.25 when supp goes "
        "from OJ to VC (95% CI −8.51 to −1.99, p = 0.002)."
    )
    np.testing.assert_allclose(result.charts()[0].layers[-1].lower, result.confint().iloc[:, 0])
    np.testing.assert_allclose(np.diag(result.vcov()), result.tidy()["std.error"] ** 2)
