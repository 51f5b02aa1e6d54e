"""What findings say of textbook fits. The expected figures are R's."""

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, findings, gam, glm, knn, lm, multinom, polr, step, tidy
from islr_py.errors import NotApplicableError
from tests.support import REFERENCE, assert_matches, dataset, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
R = r_results("findings")
FIGURES = ["estimate", "conf.low", "conf.high", "p.value"]
MTCARS = dataset("mtcars")
PEAS = pd.read_csv(REFERENCE / "data" / "npk.csv")


def row(table, phrase):
    (found,) = (k for k, text in table.sentence.items() if phrase in text)
    return table.loc[found]


def printed(table):
    return " ".join(str(table).split())


def days():
    return glm("Days ~ Eth + Sex + Age + Lrn", dataset("quine"), "poisson")


def lake():
    return lm("level ~ year", {"level": R["lake_levels"], "year": range(1875, 1973)})


def ranks():
    """Seniors are all older than juniors, and their pay rises faster."""
    age = np.r_[np.linspace(20, 29, 20), np.linspace(26, 44, 20), np.linspace(40, 65, 20)]
    rank = np.repeat(["a", "b", "c"], 20)
    pay = age * np.repeat([1, 2, 3], 20) + np.random.default_rng(1).normal(size=60)
    return pd.DataFrame({"age": age, "rank": rank, "pay": pay})


KNOWN = {
    "teeth": (
        lambda: findings(lm("len ~ supp * factor(dose)", dataset("ToothGrowth"))),
        "At dose = 2, mean len is 0.08 higher with supp = VC than with OJ (95% CI −3.18 to 3.34",
    ),
    "peas": (
        lambda: findings(lm("yield ~ factor(block) + N * P * K", PEAS)),
        "5.62 higher with N = 1 than with 0, averaged over K and P, with block held fixed",
    ),
    "days": (lambda: findings(days()), "0.976 to 2.06, p = 0.067; quasipoisson errors"),
    "days_uncorrected": (lambda: findings(days(), vcov="const"), "41.8% higher with Lrn = SL"),
    "lake": (
        lambda: findings(lake(), order="year"),
        "p = 0.120; Newey-West errors). Over the range of the data",
    ),
    "cancer": (
        lambda: findings(
            glm("cbind(ncases, ncontrols) ~ agegp + alcgp", dataset("esoph"), "binomial"),
            vcov="const",
        ),
        "for alcgp = 120+ against 0-39g/day",
    ),
    "claims": (
        lambda: findings(
            glm(
                "Claims ~ District + Group + Age + offset(log(Holders))",
                dataset("Insurance"),
                "poisson",
            )
        ),
        "rate of Claims per unit of Holders is 26.4% higher with District = 4",
    ),
    "volume": (
        lambda: findings(lm("log(Volume) ~ log(Girth) + log(Height)", dataset("trees"))),
        "geometric mean of Volume is 20.8% higher for each 10% rise in Girth",
    ),
    "homes": (
        lambda: findings(polr("Sat ~ Infl + Type + Cont", dataset("housing"), weights="Freq")),
        "Cont = High against Low, with Infl and Type held fixed (95% CI 1.19 to 1.73, p < 0.001; "
        "weighted by Freq)",
    ),
    "sprays": (
        lambda: findings(lm("sqrt(count) ~ spray", dataset("InsectSprays"))),
        "the clearest of 15 pairs, with Tukey's adjustment",
    ),
    "cars": (
        lambda: findings(lm("mpg ~ wt + hp", MTCARS), vcov="HC1", level=0.9),
        "for each extra 10 units of hp, with wt held fixed (90% CI",
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_a_sentence_has_the_figures_that_r_gives(name):
    make, phrase = KNOWN[name]
    # R's polr differentiates numerically, and its qtukey stops at four decimals.
    rtol = 1e-4 if name in ("homes", "sprays") else 1e-6
    assert_matches(row(make(), phrase)[FIGURES], R[name], rtol=rtol, atol=1e-12)


def test_a_test_of_a_whole_term_has_no_estimate():
    found = KNOWN["teeth"][0]()
    assert list(found) == ["sentence", *FIGURES, "call"]
    assert_matches(row(found, "depends on")[FIGURES], [*[np.nan] * 3, R["teeth_interaction"]])


def test_only_the_aliased_term_goes_unstated():
    assert "cannot tell N:P:K apart" in printed(KNOWN["peas"][0]())
    data = dataset("ChickWeight").query("Time > 19")
    nested = findings(lm("weight ~ Time + factor(Diet) + factor(Chick)", data), vcov="const")
    assert not nested.sentence.str.contains("Diet =").any()
    assert "Time" in nested.sentence[0]


def test_a_slope_that_is_one_row_is_not_stated():
    y = [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.5, 5.56, 7.91, 6.89]
    found = findings(lm("y ~ x", {"x": [8] * 7 + [19] + [8] * 3, "y": y}))
    assert found.empty
    assert "A single row decides a coefficient of x" in printed(found)


def test_separation_leaves_a_test_and_no_interval():
    found = findings(glm("am ~ hp + gear", MTCARS, "binomial"))
    assert np.isnan(row(found, "varies with gear").estimate)
    assert not found.sentence.str.contains("of gear").any()
    assert "no finite estimate for a coefficient of gear" in printed(found)


def test_a_correction_keeps_the_link():
    fit = glm("cbind(Days, 90 - Days) ~ Eth + Age", dataset("quine"), "binomial(probit)")
    corrected, own = (row(findings(fit, vcov=vcov), "Eth = N") for vcov in (None, "const"))
    assert "quasibinomial errors" in corrected.sentence
    assert corrected.estimate == pytest.approx(own.estimate, rel=1e-9)


def test_a_model_without_corrected_errors_gives_no_interval():
    found = findings(gam("wage ~ s(age, 4) + education", dataset("Wage")))
    assert found.estimate.notna().all()
    assert found[FIGURES[1:]].isna().all(axis=None)
    assert "no intervals or tests are given" in printed(found)


def test_levels_are_compared_only_at_ages_that_both_have():
    found = findings(lm("pay ~ rank * age", ranks()), "rank", vcov="const")
    pattern = r"At age = ([\d.]+), .* with rank = (\w) than with (\w)"
    ages = found.sentence.str.extract(pattern).dropna().astype({0: float}).groupby([1, 2])[0]
    assert list(ages.groups) == [("b", "a"), ("c", "b")]
    assert ages.get_group(("b", "a")).between(26, 29).all()
    assert ages.get_group(("c", "b")).between(40, 44).all()


def test_a_curve_is_read_within_each_group():
    found = findings(lm("pay ~ rank * poly(age, 2)", ranks()), "age", vcov="const")
    ends = found.sentence.str.extract(
        r"At rank = (\w).* age = ([\d.]+) than with ([\d.]+)"
    ).dropna()
    spans = {"a": (20, 29), "b": (26, 44), "c": (40, 65)}
    assert set(ends[0]) == set(spans)
    for rank, high, low in ends.to_numpy():
        assert spans[rank][0] <= float(low) < float(high) <= spans[rank][1]


def test_groups_that_share_no_ages_are_said_to():
    found = findings(lm("pay ~ rank + age", ranks()), vcov="const")
    assert "do not overlap in age" in row(found, "rank = c than with a").sentence
    assert "overlap" not in row(found, "rank = b than with a").sentence


def test_probabilities_are_those_of_the_table_of_counts():
    counts = dataset("housing").pivot_table("Freq", "Cont", "Sat", "sum", observed=True)
    shares = counts.div(counts.sum(axis=1), axis=0)
    found = findings(multinom("Sat ~ Cont", dataset("housing"), weights="Freq"))
    change = row(found, "probability of Sat = Low")
    assert change.estimate == pytest.approx(shares.Low["High"] - shares.Low["Low"])
    error = np.sqrt((shares.Low * (1 - shares.Low) / counts.sum(axis=1)).sum())
    assert change["conf.high"] - change.estimate == pytest.approx(1.959964 * error)


def test_the_reader_chooses_the_order_and_the_names():
    fit, labels = lm("mpg ~ wt + log(drat) + am", MTCARS), {"mpg": "Economy", ("am", 1): "manual"}
    assert "of wt" in fit.findings().sentence[0]
    first, second, _ = findings(fit, ["am", "log(drat)"], labels=labels).sentence
    assert first.startswith("Mean Economy is")
    assert "am = manual than with 0" in first
    assert "rise in drat" in second


def test_of_many_predictors_the_clearest_and_those_in_focus_are_stated():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.integers(0, 2, (300, 30))).add_prefix("x")
    fit = lm("y ~ .", data.assign(y=data.x7 + rng.normal(size=300)))
    found = findings(fit, "x29")
    assert found.estimate[:2].tolist() == pytest.approx(fit.coef()[["x29", "x7"]].tolist())
    assert len(found) == 12
    assert "18 less clear predictors are left out" in printed(found)


def test_a_search_is_owned_up_to():
    chosen = step(lm("mpg ~ wt + qsec + drat", MTCARS), trace=False)
    assert findings(chosen).sentence.str.contains("not allowing for the search").all()


def test_a_table_of_tests_has_brooms_columns():
    table = tidy(lm("mpg ~ wt + hp", MTCARS).anova(type=2))
    assert list(table) == ["term", "sumsq", "df", "statistic", "p.value"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"focus": "wtt"}, "Did you mean 'wt'"), ({"level": 95}, "level"), ({"vcov": "HC9"}, "vcov")],
)
def test_a_bad_question_is_refused(options, message):
    with pytest.raises(DataError, match=message):
        findings(lm("mpg ~ wt", MTCARS), **options)


def test_a_model_without_coefficients_is_sent_elsewhere():
    with pytest.raises(NotApplicableError, match="avg_comparisons"):
        findings(knn("mpg ~ wt", MTCARS))


def test_under_an_inverse_link_a_comparison_stays_clear_of_the_pole():
    fit = glm("stations ~ mag", dataset("quakes"), "Gamma")
    a, b = fit.coef()
    found = row(findings(fit), "higher with mag = 5.2 than with 4.6")
    assert found.estimate == pytest.approx(1 / (a + 5.2 * b) - 1 / (a + 4.6 * b))


def test_the_clearest_pair_may_be_a_difference_of_two_infinite_coefficients():
    yes, no = [20, 30, 25, 5], [0, 10, 25, 45]
    table = pd.DataFrame({"g": [*"abcd"] * 2, "y": np.repeat([1, 0], 4), "n": yes + no})
    fit = glm("y ~ g", table, "binomial", weights="n")
    assert row(findings(fit), "g = d against b").estimate == pytest.approx((5 / 45) / (30 / 10))
    assert "the clearest of 3 pairs" in printed(findings(fit))
    assert "in 20 of 160 cases" in fit.check().table.finding["separation"]
