"""polr against MASS, and its own checks and errors."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, IslrWarning, polr
from islr_py.models.polr.checks import proportional_odds
from tests.reporting.fits import content, findings
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("polr")
HOUSING = dataset("housing")
SATISFACTION = "Sat ~ Infl + Type + Cont"


def housing_fit(formula=SATISFACTION, **options):
    return polr(formula, HOUSING, weights="Freq", **options)


def simulated(n, seed, bend=0.0):
    """Four classes. ``bend`` makes the slope of x grow from one threshold to the next."""
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(-1.5, 1.5, n), rng.normal(size=n)
    cuts = np.array([-1.5, 0, 1.5]) - np.outer(x, 0.8 + bend * np.arange(-1, 2)) - z[:, None] / 2
    y = (rng.logistic(size=(n, 1)) > cuts).sum(axis=1)
    return pd.DataFrame({"x": x, "z": z, "y": pd.Categorical(y, ordered=True)})


@pytest.mark.parametrize("r", R["fits"], ids=lambda r: f"{r['formula']} {r['method']}")
def test_agrees_with_mass(r):
    fit = polr(r["formula"], dataset(r["data"]), method=r["method"], weights=r["weights"])
    assert_matches(fit.coef(), r["coef"], 1e-5, 1e-6)
    assert_matches(fit.zeta, r["zeta"], 1e-5, 1e-6)
    # MASS differentiates numerically.
    assert_matches(fit.vcov(), r["vcov"], 1e-4, 1e-6)
    assert_matches(fit.glance().iloc[0], r["glance"])
    assert_matches(fit.fitted(), r["probabilities"], 1e-5)
    assert list(map(str, fit.predict()[:40])) == r["classes"]
    assert fit.predict().cat.ordered
    if "confint" in r:
        # MASS interpolates its profile with a spline.
        assert_matches(fit.confint(), r["confint"], 1e-4, 1e-4)
        assert_matches(fit.drop1(test="Chisq"), r["drop1"], 1e-5)
        assert_matches(fit.anova(type=2)["LR Chisq"].iloc[-1], r["drop1"]["values"][-1][2], 1e-5)
    if "type2" in r:
        assert_matches(fit.anova(type=2), r["type2"], 1e-4)


@pytest.mark.parametrize("r", R["fits"][:4], ids=lambda r: f"{r['formula']} {r['method']}")
def test_the_summary_prints_as_in_r(r):
    ours = str(housing_fit(r["formula"], method=r["method"]).summary())
    assert lines(ours.partition("\n\n")[2]) == lines(r["summary"].partition("\n\n")[2])


def test_the_known_answer():
    assert housing_fit().coef()[["InflMedium", "ContHigh"]].round(4).tolist() == [0.5664, 0.3603]


def test_nested_fits_print_as_in_r():
    table = islr.anova(housing_fit(), housing_fit("Sat ~ Infl + Type"))
    assert lines(table) == lines(R["nested"])


def test_weights_count_as_that_many_rows():
    weighted, repeated = (
        housing_fit(),
        polr(SATISFACTION, HOUSING.loc[HOUSING.index.repeat(HOUSING.Freq)]),
    )
    assert_matches(weighted.vcov(), repeated.vcov().to_numpy(), 1e-7, 1e-12)
    assert_matches(weighted.glance(), repeated.glance().to_numpy())


def test_a_sound_table_of_counts_passes_its_checks():
    assert set(islr.check(housing_fit()).table.verdict) == {"ok", "not assessed"}


def test_units_do_not_matter():
    data = simulated(200, 1)
    plain, far = polr("y ~ x + z", data), polr("y ~ I(1e9 * x + 1e12) + I(z / 1e9)", data)
    assert_matches(far.coef() * [1e9, 1e-9], plain.coef().to_numpy(), 1e-6)
    assert_matches(far.fitted(), plain.fitted().to_numpy(), 1e-6)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("housing", housing_fit),
        ("Wage", lambda: polr("ordered(education) ~ age + jobclass", dataset("Wage"))),
    ],
)
def test_the_score_test_is_that_worked_out_in_r(name, make):
    finding = islr.check(make()).table.finding["proportional_odds"]
    expected = R["score_test"][name]
    statistic, df = re.search(r"χ² = ([\d.]+) on (\d+) df", finding).groups()
    assert (float(statistic), int(df)) == (float(f"{expected[0]:.3g}"), expected[1])


def test_unequal_slopes_are_found_and_equal_ones_pass():
    def verdicts(bend):
        fits = (polr("y ~ x + z", simulated(600, seed, bend)) for seed in range(8))
        return {islr.check(fit).table.verdict["proportional_odds"] for fit in fits}

    assert verdicts(0.0) == {"ok"}
    assert verdicts(0.6) == {"problem"}


def test_rare_classes_and_skewed_predictors_raise_few_false_alarms():
    def verdict(seed):
        rng = np.random.default_rng(seed)
        x, z, g = (
            rng.normal(size=200),
            rng.lognormal(size=200),
            rng.choice(3, 200, p=[0.6, 0.3, 0.1]),
        )
        latent = x + 0.3 * z + (g == 1) + rng.logistic(size=200)
        data = {"x": x, "z": z, "g": g, "y": np.digitize(latent, [-1.5, 0, 1, 3])}
        return proportional_odds(polr("ordered(y) ~ x + z + factor(g)", data)).verdict

    assert [verdict(seed) for seed in range(150)].count("problem") <= 2


def test_the_remedy_runs():
    data = simulated(600, 0, 0.6)
    fit = polr("y ~ x + z", data)
    remedy = islr.check(fit).table.remedy["proportional_odds"]
    assert eval(remedy, vars(islr), {"fit": fit, "data": data}).aic() < fit.aic()


def test_separation_is_named_and_no_size_is_stated():
    data = simulated(200, 2).assign(top=lambda d: (d.y == 3) & (d.z > 0))
    with pytest.warns(IslrWarning, match="Separation"):
        fit = polr("y ~ x + top", data)
    assert islr.check(fit).table.verdict["separation"] == "problem"
    assert "odds of a higher" not in findings(content(fit)).partition(".")[2]


def test_an_aliased_column_has_no_estimate():
    data = simulated(200, 3)
    with pytest.warns(IslrWarning, match="aliased"):
        fit = polr("y ~ x + I(2 * x) + z", data)
    assert_matches(fit.coef().dropna(), polr("y ~ x + z", data).coef().to_numpy())
    assert fit.tidy(conf_int=True)["conf.low"].isna().tolist() == [False, True, False, *[True] * 3]


def test_the_report_states_odds_ratios_of_the_fit():
    fit = housing_fit()
    ratio = np.exp(fit.coef()["ContHigh"])
    assert f"a higher Sat is {ratio:.2f} for Cont = High" in islr.findings(fit, "Cont").sentence[0]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Type ~ Infl", r"no order.*multinom\(\)"),
        ("Freq ~ Infl", r"ordered\(Freq\)"),
        ("ordered(Cont) ~ Infl", "binomial"),
        ("Sat ~ 0 + Infl", "intercepts"),
    ],
)
def test_an_unsuitable_formula_is_refused(formula, message):
    with warnings.catch_warnings(), pytest.raises(DataError, match=message):
        polr(formula, HOUSING)


def test_weights_that_are_shares_are_named_and_not_taken_for_rows():
    with pytest.warns(IslrWarning, match="add up to only 1,"):
        fit = polr("y ~ x + z", simulated(100, 1), weights=np.full(100, 0.01))
    table = islr.check(fit).table
    assert "dimensionality" not in table.index
    assert table.verdict["collinearity"] == "ok"
    assert "10-fold" in table.finding["overfitting"]
