"""Lessons on tables, resampling and unsupervised fits, and the book's notation."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import islr_py as ip
from islr_py.errors import NotApplicableError
from tests.assess.teaching.calculator import checked_answers, rounds_to

SEATS, ARRESTS = ip.load_data("Carseats"), ip.load_data("USArrests")
FIT = ip.lm("Sales ~ Price * US + ShelveLoc", SEATS)
LOGISTIC = ip.glm("US ~ Price + ShelveLoc", SEATS, family="binomial")


def answers(result, what=None):
    """Every lesson's answers by symbol; the last, where several have one symbol."""
    lessons = ip.explain(result, what).lessons
    return {k: v for lesson in lessons for k, v in checked_answers(lesson).items()}


def assert_gives(result, what, expected):
    found = answers(result, what)
    for symbol, value in expected.items():
        assert rounds_to(value, found[symbol]), symbol


def test_simple_regression_starts_from_the_book_s_formulas():
    fit, line = ip.lm("Sales ~ Price", SEATS), stats.linregress(SEATS.Price, SEATS.Sales)
    assert ip.explain(fit).lessons[0].formula == "β̂ = Σ (x − x̄) (y − ȳ) / Σ (x − x̄)²"
    assert_gives(fit, "Price", {"β̂": line.slope, "SE": line.stderr, "p-value": line.pvalue})
    assert_gives(fit, "(Intercept)", {"β̂": line.intercept, "SE": line.intercept_stderr})
    assert "(400 − 5 − 1)" in ip.explain(FIT, "RSE").lessons[0].worked
    assert not re.search(r"^ *p =|\bb =|\(n − p\)", str(ip.explain(FIT)), re.M)


def test_logistic_regression_starts_from_the_likelihood():
    assert ip.explain(LOGISTIC).lessons[0].name == "Likelihood"
    log_l = stats.bernoulli.logpmf(SEATS.US == "Yes", LOGISTIC.fitted()).sum()
    assert_gives(LOGISTIC, "likelihood", {"log L": log_l})
    b, se = LOGISTIC.tidy().iloc[1, 1:3]
    held = LOGISTIC.update(". ~ . - Price", offset=(b + se) * SEATS.Price)
    fall = float(answers(LOGISTIC, "Price")["fall in log L, one SE higher"])
    assert fall == pytest.approx(log_l - held.log_lik(), abs=2e-3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ip.anova(FIT),
        lambda: ip.anova(FIT, type=2),
        lambda: ip.anova(FIT, type=3),
        lambda: ip.anova(FIT, type=2, vcov="HC3"),
        lambda: ip.anova(FIT.update(". ~ Price"), FIT.update(". ~ Price + US"), FIT),
        lambda: ip.anova(FIT, FIT.update(". ~ Price")),
        lambda: ip.anova(LOGISTIC),
        lambda: ip.anova(ip.glm("Price ~ US + Sales", SEATS, family="Gamma")),
        lambda: ip.anova(LOGISTIC, test="Rao"),
        lambda: ip.anova(LOGISTIC, type=2),
        lambda: ip.anova(LOGISTIC.update(". ~ 1"), LOGISTIC),
        lambda: ip.drop1(LOGISTIC, test="Chisq"),
    ],
)
def test_each_row_of_a_table_of_tests_is_worked_out(make):
    table = make()
    for label, p in table.iloc[:, -1].dropna().items():
        assert_gives(table, label, {"p-value": p})


def test_a_fit_answers_for_its_table_and_a_scaled_test_shows_no_false_sum():
    assert [x.worked for x in ip.explain(FIT, "anova").lessons] == [
        x.worked for x in ip.explain(ip.anova(FIT)).lessons
    ]
    assert_gives(FIT, "ANOVA table", {"TSS": SEATS.Sales.var() * 399})
    scaled = ip.anova(ip.glm("Sales ~ Price", SEATS), test="Chisq")
    assert "Pr(χ²" not in str(ip.explain(scaled))


def test_the_prediction_interval_is_the_book_s_and_the_fit_s():
    fit = ip.lm("mpg ~ horsepower", ip.load_data("Auto"))
    # Exercise 3.8.
    assert_gives(fit, {"horsepower": 98}, {"lower": 14.8094, "upper": 34.12476})
    weighted = FIT.update(weights="Age")
    limits = weighted.predict(SEATS, interval="prediction", weights="Age").loc[7]
    assert_gives(weighted, 7, {"lower": limits.lwr, "upper": limits.upr})
    with pytest.raises(ip.DataError, match="needs an lm"):
        ip.explain(LOGISTIC, {"Price": 1, "ShelveLoc": "Bad"})


def test_cp_is_the_book_s_and_mallows():
    search = ip.regsubsets("Sales ~ .", SEATS)
    chosen, variance = search.glance().iloc[0], ip.lm("Sales ~ .", SEATS).sigma() ** 2
    book = (chosen.rss + 2 * chosen["size"] * variance) / 400
    assert_gives(search, "Cp", {"Cp": book, "Mallows' Cp": chosen.cp})
    assert_gives(FIT, "cp", {"Cp": (FIT.deviance() + 10 * FIT.sigma() ** 2) / 400})


def test_auc_counts_pairs():
    scores, is_us = LOGISTIC.fitted(), SEATS.US == "Yes"
    u = stats.mannwhitneyu(scores[is_us], scores[~is_us]).statistic
    for result in (LOGISTIC, ip.roc(LOGISTIC)):
        assert_gives(result, "auc", {"AUC": u / is_us.sum() / (~is_us).sum()})
    curves = ip.roc(ip.lda("ShelveLoc ~ Sales", SEATS))
    assert_gives(curves, "Good", {"AUC": curves.auc["Good"]})


def test_gini_and_the_lda_boundary():
    def gini(classes):
        return 1 - (classes.value_counts(normalize=True) ** 2).sum()

    tree = ip.tree("ShelveLoc ~ Sales", SEATS, split="gini", mincut=60, minsize=120)
    sides = SEATS.ShelveLoc.groupby(SEATS.Sales < tree._structure.nodes[0].split.threshold)
    after = np.average(sides.agg(gini), weights=sides.size())
    assert_gives(tree, "Gini", {"fall": gini(SEATS.ShelveLoc) - after})
    assert_gives(LOGISTIC, "Gini index", {"G": gini(SEATS.US)})
    fit = ip.lda("US ~ Advertising", SEATS, prior=[0.3, 0.7])
    assert_gives(fit, "boundary", {"x": ip.decision_boundary(fit).Advertising.item()})


@pytest.mark.parametrize(
    ("fit", "options"),
    [(FIT, {}), (FIT, {"k": "loo"}), (FIT, {"k": 3, "loss": "rmse"}), (LOGISTIC, {"k": 7})],
)
def test_cross_validation(fit, options):
    result = ip.cv(fit, seed=1, **options)
    assert_gives(result, None, {"CV": result.error, "SE": result.se})
    assert options or answers(fit, "cv") == answers(result)


def test_the_bootstrap():
    result = ip.boot(ip.lm("Sales ~ Price", SEATS), R=30, seed=1)
    lower, upper = result.boot_ci(type="norm").loc["Price"]
    expected = {"SE of Price": result.se["Price"], "bias of Price": result.bias["Price"]}
    assert_gives(result, None, expected | {"lower for Price": lower, "upper for Price": upper})
    assert ip.explain(result, "standard error").lessons[0].name == "Bootstrap standard error"


@pytest.mark.parametrize("data", [ARRESTS, SEATS.select_dtypes("number")])
def test_components_and_clusters(data):
    fit, variances = ip.prcomp(data, scale=True), np.linalg.eigvalsh(data.corr())
    assert_gives(fit, None, {"z": fit.x.iloc[0, 0], "PVE of PC1": variances[-1] / data.shape[1]})
    fit, x = ip.kmeans(data, 8, scale=True, seed=1, nstart=1), stats.zscore(data, ddof=1)
    x = pd.DataFrame(x, data.index)
    squares = ((x - x.groupby(fit.cluster).transform("mean")) ** 2).sum(axis=1)
    assert_gives(fit, None, {"W": squares.sum(), "to cluster 1": squares.iloc[0]})


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("Sales ~ Price * US", "interaction. That overlap is harmless.*is 1.00: no collinearity"),
        ("Sales ~ Price + I(Price^2) + Age", "made from Price.*harmless.*no collinearity"),
        ("Sales ~ Price * US + I(Price + Age / 9)", "harmless.*which is a sign of collinearity"),
        ("Sales ~ Price + I(Price + Age / 9)", r"√VIF = \S+ A VIF above 5"),
    ],
)
def test_explain_and_check_give_one_account_of_collinearity(formula, words):
    fit = ip.lm(formula, SEATS)
    lesson = ip.explain(fit, "Price").lessons
    assert re.search(words, next(str(x.meaning) for x in lesson if x.name == "VIF of Price"))
    (verdict,) = (v.verdict for v in ip.check(fit).verdicts() if v.id == "collinearity")
    assert (verdict == "ok") == words.endswith("no collinearity")


def test_other_results_are_taught_in_reports_and_say_what_they_lack():
    result = ip.cv(FIT, 3, seed=1)
    assert "held out in turn" in ip.report(result, teach=True).html
    assert "ANOVA row for Price" in ip.explain(ip.anova(FIT)).report().html
    with pytest.raises(ip.DataError, match="There is 'cross-validation' and 'SE'"):
        result.explain("AUC")
    for other in (ip.hclust(ARRESTS, scale=True), SEATS):
        with pytest.raises(NotApplicableError):
            ip.explain(other)


@pytest.mark.parametrize("folds", [7, None])
def test_cv_glm(folds):
    result = ip.cv_glm(SEATS, FIT, K=folds, seed=1)
    assert_gives(result, None, dict(zip(["CV", "adjusted"], result.delta, strict=True)))


def test_tuning():
    result = ip.tune(ip.knn, "Sales ~ Price", SEATS, ranges={"k": [1, 30]}, cross=4, seed=1)
    error, spread = result.performances.iloc[1, 1:]
    assert_gives(result, None, {"CV": error, "limit": error + spread / 2})
    assert "k = 30 did best" in str(ip.explain(result, "choice").lessons[0].meaning)


def test_a_summary_is_explained_with_the_errors_that_it_shows():
    assert str(ip.explain(FIT.summary())) == str(ip.explain(FIT))
    with pytest.raises(ip.DataError, match="leave out vcov"):
        ip.explain(FIT.summary("HC3"))
    fit = ip.aov("Price ~ ShelveLoc", SEATS)
    f = stats.f_oneway(*(rows for _, rows in SEATS.Price.groupby(SEATS.ShelveLoc.to_numpy())))
    assert_gives(fit.summary(), "ShelveLoc", {"F": f.statistic, "p-value": f.pvalue})
    assert "ANOVA row for ShelveLoc" in str(ip.explain(fit))


@pytest.mark.parametrize("psi", ["huber", "bisquare"])
def test_robust_regression(psi):
    fit = ip.rlm("Sales ~ Price", SEATS, psi=psi)
    assert float(answers(fit, "weight")["w"]) == pytest.approx(fit.w.min(), abs=1e-3)
    assert_gives(fit, "anova", {"p-value": fit.tidy()["p.value"].iloc[1]})


def test_many_tests_show_the_step_at_which_each_method_stops():
    fund = ip.load_data("Fund")
    tests, p = ip.multiple_t_tests(fund, level=0.1), np.sort(stats.ttest_1samp(fund, 0).pvalue)
    # The book's figure: Benjamini and Hochberg reject 146 of the 2,000.
    assert_gives(tests, "BH", {"limit 146": 0.0073, "limit 147": 0.00735})
    meaning = str(ip.explain(tests, "BH").lessons[0].meaning)
    for j, shown in re.findall(r"Number (\d+) is (\d\.\d+)", meaning):
        assert rounds_to(p[int(j) - 1], shown)
    assert "Number 147" in meaning
    assert list(answers(tests, "Holm")) == ["limit 1"]
    with pytest.warns(ip.IslrWarning, match="does not count as a test"):
        five = ip.multiple_t_tests(fund.iloc[:, :5].assign(constant=1))
    expected = {"FWER": 0.2262191, "false rejections": 0.25, "limit": 0.01}
    assert_gives(five, None, expected)
    assert_gives(five, "Holm", {"limit 2": 0.05 / 4, "limit 3": 0.05 / 3})
    assert list(answers(ip.multiple_t_tests(fund[["Manager1"]]), "BH")) == ["limit 1"]


@pytest.mark.parametrize(("design", "df"), [("two.sample", 38), ("paired", 19)])
def test_the_shift_of_a_power_calculation_gives_its_power(design, df):
    plan = ip.power_t_test(n=20, delta=1, sd=2.8, type=design)
    shift = float(answers(plan)["shift"])
    assert stats.nct.sf(stats.t.isf(0.025, df), df, shift) == pytest.approx(plan.power, abs=2e-4)


def test_a_plan_for_two_proportions_has_the_binomial_standard_error():
    se = np.hypot(stats.binom.std(50, 0.5), stats.binom.std(50, 0.75)) / 50
    assert_gives(ip.power_prop_test(n=50, p1=0.5, p2=0.75), None, {"SE": se, "shift": 0.25 / se})
