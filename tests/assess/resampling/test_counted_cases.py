"""A table of counts must be assessed as its expanded rows are."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.assess.performance import performance
from islr_py.assess.performance_report import prediction_finding
from tests.support import assert_matches, dataset

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

HOUSING = dataset("housing").assign(
    High=lambda table: table.Sat == "High", Score=lambda table: table.Sat.cat.codes
)
HOUSING.loc[3, "Freq"] = 0
SMALL = HOUSING.head(9).assign(Freq=[3, 1, 2, 0, 4, 2, 1, 2, 5])
MODELS = [
    (islr.glm, "High ~ Infl + Type", {"family": "binomial"}),
    (islr.glm, "cbind(Score, 3 - Score) ~ Infl", {"family": "binomial"}),
    (islr.glm, "Score ~ Infl + Type", {"family": "poisson"}),
    (islr.multinom, "Sat ~ Infl + Cont", {}),
    (islr.polr, "Sat ~ Infl + Cont", {}),
]


def expanded(table):
    return table.loc[table.index.repeat(table.Freq)].reset_index(drop=True)


def both(formula="High ~ Infl", table=HOUSING, model=islr.glm, options=MODELS[0][2]):
    return model(formula, table, weights="Freq", **options), model(
        formula, expanded(table), **options
    )


def assert_same(make, fits, rtol=1e-5):
    assert_matches(*(make(fit) for fit in fits), rtol, atol=1e-9)


@pytest.mark.parametrize(("model", "formula", "options"), MODELS)
def test_the_same_seed_gives_the_same_folds_and_replicates(model, formula, options):
    fits = both(formula, HOUSING, model, options)
    assert_same(lambda fit: islr.cv(fit, 4, seed=1).fold_errors, fits)
    assert_same(lambda fit: islr.boot(fit, R=3, seed=1).t, fits, 1e-4)
    assert_same(lambda fit: performance(fit).baseline().error, fits)


def test_leave_one_out_and_the_jackknife_take_one_case():
    fits = both(table=SMALL)
    assert_same(lambda fit: [(cv := islr.cv(fit, "loo", loss="brier")).error, cv.se], fits)
    # With fewer replicates than rows, the expanded table uses the jackknife too.
    assert_same(lambda fit: islr.boot(fit, R=3, seed=1)._accelerations, fits, 1e-3)


@pytest.mark.parametrize("how", [{"k": 3, "seed": 2}, {"k": None}, {"folds": "Type"}])
def test_compare(how):
    pairs = zip(both("High ~ Cont"), both(), strict=True)
    assert_same(lambda pair: islr.compare(*pair, loss="brier", **how).table.iloc[:, :2], pairs)


def test_searches_are_repeated_on_the_cases():
    options = {"ranges": {"link": ["logit", "cloglog"]}, "cross": 3, "seed": 1, "loss": "brier"}
    tuned = [
        islr.tune(islr.glm, "High ~ Infl + Cont", table, family="binomial", **options, **more)
        for table, more in [(HOUSING, {"weights": "Freq"}), (expanded(HOUSING), {})]
    ]
    assert_same(lambda each: each.performances.iloc[:, 1:], tuned)
    stepped = [islr.step(fit, trace=False) for fit in both("High ~ Infl * Cont")]
    for fits in (stepped, [each.best_model for each in tuned]):
        assert_same(lambda fit: islr.cv(fit, 2, loss="brier", seed=1).error, fits)


def test_a_new_table_brings_its_own_counts():
    new = HOUSING.assign(Freq=HOUSING.Freq.to_numpy()[::-1])
    cases = list(zip(both(), [new, expanded(new)], strict=True))
    assert_same(lambda case: islr.test_error(*case), cases)
    assert_same(lambda case: islr.confusion(*case).table, cases)
    assert_same(lambda case: islr.roc(*case).ci, cases)
    assert_same(lambda case: islr.compare(case[0], case[0], test=case[1]).table.se, cases)
    assert_same(lambda case: performance(*case).error, cases)
    assert f"{new.Freq.sum():,} new cases" in str(islr.confusion(*cases[0]))
    assert not islr.confusion(*cases[0]).notes
    assert islr.confusion(cases[0][0], new.drop(columns="Freq")).table.to_numpy().sum() == 72


def test_sentences_count_cases():
    table, rows = fits = both("Sat == 'Low' ~ Infl")
    said = [str(prediction_finding(performance(fit))) for fit in fits]
    assert said[0] == said[1].replace("rows", "cases")
    assert table.describe().facts["Cases"] == rows.describe().facts["Rows used"]
    n_low = HOUSING.Freq[HOUSING.Sat == "Low"].sum()
    assert f"has {n_low} cases" in islr.check(table).table.finding["class_imbalance"]
    assert "whole rows" in islr.cv_glm(HOUSING, table, K=2).notes[-1]


def test_billions_of_cases_are_not_expanded():
    fit = islr.glm("High ~ Infl", HOUSING, family="binomial", weights="Freq * 1e7")
    assert islr.cv(fit, seed=1).error == pytest.approx(islr.confusion(fit).error)
    assert_matches(islr.boot(fit, R=50, seed=1).se, fit.estimates.standard_errors, 0.25)


@pytest.mark.parametrize(
    ("formula", "family", "weights"),
    [
        ("High ~ Infl", "binomial", "Freq + 0.5"),
        ("High ~ Infl", "binomial", "1 + 4 * High"),
        ("I(Score / 2) ~ Infl", "binomial", "2 * Freq"),
        ("I(Score / 2) ~ Infl", "poisson", "2 * Freq"),
        ("Score ~ Infl", "gaussian", "Freq"),
    ],
)
def test_other_weights_are_not_counts(formula, family, weights):
    assert islr.glm(formula, HOUSING, family=family, weights=weights).frequencies is None


@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        (islr.lm, "Score ~ {} + offset(o)", {}),
        (islr.glm, "Score ~ {} + offset(o)", {"family": "poisson"}),
        (islr.glm, "High ~ {} + offset(o)", {"family": "binomial", "link": "probit"}),
        (islr.polr, "Sat ~ {} + offset(o)", {}),
    ],
)
def test_the_baseline_keeps_the_offset(model, formula, options):
    data = HOUSING.assign(o=np.sin(np.arange(72)) + HOUSING.Score / 2)
    fit, null = (model(formula.format(terms), data, **options) for terms in ("Infl", 1))
    new = pd.concat([data[50:], data[:9]])
    found = performance(fit, new)
    assert_matches(found.baseline().error, islr.test_error(null, new), 1e-6)
    assert "The offset with no predictors" in str(prediction_finding(found))


def test_a_surveys_whole_weights_do_not_put_one_person_on_both_sides():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.normal(size=200), "y": rng.choice(["a", "b"], 200)})
    data["w"] = rng.integers(500, 3000, 200)
    fit = islr.tree("y ~ x", data, weights="w", mindev=0.001, minsize=2)
    assert fit.frequencies is None
    assert islr.cv(fit, seed=1).error > 0.4  # The classes are noise.
